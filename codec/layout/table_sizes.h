// Computes the sizes of a Layout's tables from the header alone, so that a small header cannot cause large allocations.
#pragma once

#include "codec/syntax/parameters.h"

namespace j2k {

struct TableSizes {
  // Counts the tiles that intersect `area`, in time proportional to the tile rows plus the tile columns. Throws Error
  // if a count exceeds its limit for `max_pixels`.
  TableSizes(const CodingParameters& parameters, const Rect& area, u64 max_pixels);

  // Throws Error if the tables are out of proportion both to the samples and to `packet_bytes`, the size of the
  // packets.
  void check_against_packet_bytes(u64 packet_bytes) const;
  // Throws Error unless a decoder accepts the tables for any content.
  void check_for_encoding() const;

  u64 sample_count = 0, subband_count = 0, precinct_count = 0, block_count = 0, packet_count = 0;
};

}  // namespace j2k
