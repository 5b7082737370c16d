// The bit-stuffing rules that keep marker codes out of coded data, four bytes at a time.
//
// Streams are ordered LSB first. A rule's find_stuffed_bits(word, previous_word) returns a mask of the bit positions in
// `word` at which the rule requires a stuffed zero.
#pragma once

#include "codec/runtime/simt/scalar.h"

namespace j2k {

// Returns 0x80 in each byte of `word` whose low seven bits are all ones, and 0 in the others.
J2K_FN u32 find_7f_bytes(u32 word) { return ((word & 0x7F7F7F7F) + 0x01010101) & 0x80808080; }

// MagSgn and SigProp: a byte that follows 0xFF carries seven bits (T.814 7.1.2).
struct ForwardStuffing {
  J2K_FN static u32 find_stuffed_bits(u32 word, u32 previous_word) {
    const u32 previous_bytes = funnel_left(previous_word, word, 8);
    return find_7f_bytes(previous_bytes) & previous_bytes;
  }
  static constexpr bool kIsMsbFirst = false;
};

// VLC and MagRef, which grow backwards: after a byte above 0x8F, a byte whose low seven bits are all ones carries only
// those seven (T.814 7.1.4).
struct BackwardStuffing {
  J2K_FN static u32 find_stuffed_bits(u32 word, u32 previous_word) {
    const u32 previous_bytes = funnel_left(previous_word, word, 8);
    return find_7f_bytes(word) & previous_bytes & ((previous_bytes & 0x70707070) + 0x70707070);
  }
  static constexpr bool kIsMsbFirst = false;
};

// Packet headers: a byte that follows 0xFF starts with a zero bit, even at the end of the header (T.800 B.10.1).
struct HeaderStuffing {
  J2K_FN static u32 find_stuffed_bits(u32 word, u32 previous_word) {
    return ForwardStuffing::find_stuffed_bits(word, previous_word) >> 7;
  }
  static constexpr bool kIsMsbFirst = true;
};

struct UnstuffedBits {
  u32 value, count;
};

// Removes the bits of `word` that are set in `stuffed_mask`.
J2K_FN UnstuffedBits remove_stuffed_bits(u32 word, u32 stuffed_mask) {
  UnstuffedBits bits{word, 32};
  for (; stuffed_mask != 0; --bits.count) {
    const u32 lower_mask = get_low_bits(~0U, find_msb(stuffed_mask));
    bits.value = (bits.value & lower_mask) | (bits.value >> 1 & ~lower_mask);
    stuffed_mask &= lower_mask;
  }
  return bits;
}

}  // namespace j2k
