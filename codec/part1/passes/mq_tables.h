// Look-up tables of the Part 1 block coder (T.800 annexes C and D).
#pragma once

#include "codec/runtime/simt/shared_memory.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

// The bytes between consecutive shared memory entries of a lane, so that each GPU lane uses only its own bank.
inline constexpr u32 kLaneEntryStride = 4 * count_resident_threads(kWarpSize);

struct MqContext {
  static constexpr u32 kSign = 9;
  static constexpr u32 kRefinement =
      14;  // Offsets: 0 not the first; 1 the first; 2 the first, with no significant neighbour.
  static constexpr u32 kRun = 17;
  static constexpr u32 kCount = 18;  // The uniform context never adapts, so it needs no entry.

  // T.800 table D.7.
  static constexpr u32 get_initial_state(u32 context) { return context == 0 ? 4 : context == kRun ? 3 : 0; }
};

struct alignas(16) MqTables {
  static constexpr u32 kRunModeIndex = 128;

  // Weights that convert neighbourhood bits to table indices and addresses by a dot product of bytes. The GPU loads
  // them from this table so that they stay in registers: its compiler would rematerialise literals in every loop
  // iteration.
  struct Constants {
    constexpr explicit Constants(u32 lane_entry_stride = kLaneEntryStride)
        : sign_context_weights(lane_entry_stride << 8), refinement_context_weights(lane_entry_stride * 0x00010001) {}

    u32 one = 1;
    u32 lps_weights = 4 << 8;
    u32 significance_side_weights = 0x00080001, significance_centre_weights = 64;
    u32 sign_side_weights = 0x80402010, sign_centre_weights = 0x0402;
    u32 sign_context_weights, refinement_context_weights;
  };
  Constants constants{4 * kWarpSize};  // With the GPU's stride. The host uses literals.
  // [2 * state + MPS] = Qe << 16 | index after an LPS << 8 | index after an MPS. So bit 0 is the MPS.
  u32 states[96];
  // [LL and LH, HL, HH][above << 8 | run mode << 7 | below << 6 | right three rows << 3 | left three rows] = context
  u8 significance[3][384];
  // [two bits, significant and negative, for each of below, above, left and right] = context << 8 | flip
  u16 sign[256];

  static const MqTables& get();

 private:
  static MqTables make_tables();
};

}  // namespace j2k
