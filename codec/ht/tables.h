// Look-up tables of the HT cleanup pass (T.814 clause 7.3).
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

// Returns the MEL run exponent for a `state` from 0 to 12 (T.814 table 2).
constexpr u32 get_mel_exponent(u32 state) { return 0x5433222111000ULL >> 4 * state & 15; }

constexpr u32 get_next_mel_state(u32 state, bool is_full_run) {
  const i32 next = static_cast<i32>(state) + (is_full_run ? 1 : -1);
  return next < 0 ? 0 : next > 12 ? 12 : next;
}

// The U-VLC code (T.814 table 3), without the extension that only more than 32 bit-planes need.
struct UVlcCode {
  u32 base, prefix, prefix_length, suffix_length;
};
inline constexpr UVlcCode kUVlcCodes[] = {{1, 1, 1, 0}, {2, 2, 2, 0}, {3, 4, 3, 1}, {5, 0, 3, 5}};

struct alignas(16) HtEncodeTables {
  // [0 in the first quad row, else 1][context << 8 | (rho ^ 15) << 4 | mask of samples that reach the exponent bound]
  //   = codeword << 8 | codeword length << 4 | emb_k
  u16 cxt_vlc[2][2048];
  // [u] = suffix length << 24 | suffix << 16 | prefix length << 8 | prefix
  u32 u_vlc[36];

  static HtEncodeTables make();

  // Returns u_vlc[u]. The host computes it in vectors faster than it would load it lane by lane.
  static constexpr u32 make_u_vlc_entry(u32 u) {
    const auto get_entry = [u](UVlcCode code, u32 entry_below_base) {
      const u32 entry = code.suffix_length << 24 | (u - code.base) << 16 | code.prefix_length << 8 | code.prefix;
      const auto below_mask = static_cast<u32>(static_cast<i32>(u - code.base) >> 31);
      return entry ^ ((entry ^ entry_below_base) & below_mask);
    };
    return get_entry(kUVlcCodes[3], get_entry(kUVlcCodes[2], get_entry(kUVlcCodes[1], get_entry(kUVlcCodes[0], 0))));
  }
};

// The MEL encoder as a state machine. A state index combines the state of T.814 table 2 with the current run length.
struct alignas(16) MelTable {
  static constexpr u32 kStateCount = 85;
  // Inputs 0 to 15 are four symbols, LSB first. kSingleSymbolInput + s is the one symbol s. kEndInput ends the stream.
  static constexpr u32 kSingleSymbolInput = 16, kEndInput = 18;

  // [input][state index] = next state index << 25 | code bits << 5 | code bit count
  u32 transitions[kEndInput + 1][kStateCount];

  static MelTable make();
};

struct alignas(16) HtDecodeTables {
  // The fields of a `cxt_vlc` entry are at the bit positions that they have in the byte offset of the next look-up.
  struct Entry {
    static constexpr u32 kUOff = 1U << 8;
    static constexpr u32 kNextContext = 7U << 9;  // This quad's contribution to the context of the next quad.
  };

  // [0 in the first quad row, else 1][context << 7 | next 7 bits]
  //   = QuadWord's low byte << 16 | significance of the bottom row << 12 | the fields of Entry | codeword length
  u32 cxt_vlc[2][1024];
  // [mode << 6 | next 6 bits] = second suffix length << 27 | first suffix length << 24 | second base << 20 |
  //   first base << 16 | length of both prefixes << 5 | total length
  // The mode is the first quad's u_off plus twice the second's. In the first quad row, 3 becomes 4 plus a MEL symbol.
  u32 u_vlc[6 * 64];

  static HtDecodeTables make();
};

// The decoded VLC codewords of one quad, packed into 16 bits for HtMagSgnKernel: the significance pattern rho, the EMB
// patterns emb_k and emb_1, and the unsigned residual u.
struct QuadWord {
  u32 bits;

  // A sample has one of four states, so the three patterns fit in two nibbles.
  static constexpr u32 pack_patterns(u32 rho, u32 emb_k, u32 emb_1) { return emb_k << 4 | (rho & ~emb_1); }
  constexpr u32 get_rho() const { return (bits | bits >> 4) & 15; }

  struct Patterns {
    u32 rho, emb_k, emb_1;
  };
  // Returns the patterns with samples 0 and 1 in bits 0 and 1, and samples 2 and 3 in bits 16 and 17. Each is then
  // shifted right by `shift`, and masked.
  constexpr Patterns get_patterns(u32 shift, u32 mask) const {
    const u32 spread = (bits & 0xFF) * 0x4001;
    const u32 low = spread >> shift, high = spread >> (shift + 4);
    return {(low | high) & mask, high & mask, high & ~low & mask};
  }
  constexpr u32 get_u() const { return bits >> 8; }
};

// Returns the MagSgn bit counts of a quad's samples, one per byte. A significant sample has `exponent_bound` bits, or
// one fewer if its bit in `emb_k` is set.
constexpr u32 get_magsgn_lengths(u32 rho, u32 emb_k, u32 exponent_bound) {
  constexpr u32 kBitsToBytes = 0x00204081;
  return (rho * kBitsToBytes & 0x01010101) * exponent_bound - (emb_k * kBitsToBytes & 0x01010101);
}
constexpr u32 sum_bytes(u32 word) { return word * 0x01010101 >> 24; }

// Returns the context of a quad in the first quad row, from the previous quad's significance (T.814 equation 1).
constexpr u32 get_first_row_context(u32 previous_rho) { return previous_rho >> 1 | (previous_rho & 1); }
// Returns the exponent predictor kappa, from the largest exponent of the four samples above (T.814 equation 5).
constexpr u32 predict_exponent(u32 rho, u32 max_exponent_above) {
  return (rho & (rho - 1)) == 0 ? 1 : (max_exponent_above > 2 ? max_exponent_above : 2) - 1;
}

}  // namespace j2k
