// The end of one coding pass of a Part 1 block.
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

// In each union, the MQ encoder writes the first member while it codes. The second replaces it afterwards.
struct TruncationPoint {
  union {
    u32 bit_count;   // The code bits up to this point, without bit stuffing.
    u32 byte_count;  // The bytes that a decoder needs for the passes up to this point.
  };
  u32 new_significant_count;  // The samples that a significance propagation pass makes significant.
  union {
    u32 interval_top;  // The low bits of the upper end of the coding interval.
    u32 slope_key;     // slope bin << 16 | tie breaker. The pass is sent if this reaches the frame's threshold.
  };
};

}  // namespace j2k
