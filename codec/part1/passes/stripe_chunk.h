// Moves a stripe chunk, 4 rows by 32 columns of a Part 1 block, between the block's bitmaps and shared memory.
//
// For significance propagation and cleanup, a column is 16 bits: significance in the low byte and negative-or-visited
// in the high byte, each for six rows. Bit 5 is the row above, bits 4 to 1 the stripe and bit 0 the row below. Samples
// outside the stripe chunk or the block are marked visited, so the passes test no bounds. The encoder has 16 more bits
// for the source bits: the bit-plane's bits in the low nibble of one byte, and the signs in that of the next.
//
// For refinement, the same memory holds each 4x4 sample group as four masks: the bit-plane's bits; first refinements
// with no significant neighbour; first refinements; and all samples to refine.
#pragma once

#include "codec/part1/passes/mq_tables.h"
#include "codec/part1/passes/state_bitmaps.h"
#include "codec/runtime/simt/shared_memory.h"

namespace j2k {

enum class PassType : u8 { propagation, refinement, cleanup };

struct StripeChunkPosition {
  u32 plane_index;  // 0 is the block's top bit-plane.
  u32 stripe_index, chunk_index;
  i32 remaining_rows, remaining_columns;  // From the stripe chunk's top left corner to the block's edges.
  bool is_causal;
};

template <bool IsEncoder>
class StripeChunk {
 public:
  // `columns_address` is the address of column 0. There are three padding columns before it, and one after the last.
  J2K_FN StripeChunk(SharedMemory shared_memory, u32 columns_address, const BlockStateBitmaps& bitmaps,
                     u32 sign_bitmap_index)
      : shared_memory_(shared_memory),
        columns_address_(columns_address),
        bitmaps_(bitmaps),
        sign_bitmap_index_(sign_bitmap_index) {}

  J2K_FN u32 get_column_address(i32 index) const { return columns_address_ + index * kLaneEntryStride; }

  // Returns a bit for each column that has samples to code, or in refinement for each 4x4 sample group.
  template <PassType P>
  J2K_FN u32 load(const StripeChunkPosition& position) const {
    const bool has_below = position.remaining_rows > 4 && !position.is_causal;
    const u32 rows_outside = (position.remaining_rows < 4 ? 15U >> position.remaining_rows : 0) * kByteOnes;
    u32 significant[kChunkWords + 2];  // Six rows, with a word of each neighbouring chunk, right first.
    u32 eligible[kChunkWords];         // The samples that the pass may code.
    u32 refined[kChunkWords];
    J2K_UNROLL
    for (u32 half = 0; half < 2; ++half) {
      const BitmapVector current = bitmaps_.get_vector(0, position.stripe_index, position.chunk_index, half);
      const BitmapVector above = position.stripe_index != 0
                                     ? bitmaps_.get_vector(0, position.stripe_index - 1, position.chunk_index, half)
                                     : BitmapVector{};
      const BitmapVector below =
          has_below ? bitmaps_.get_vector(0, position.stripe_index + 1, position.chunk_index, half) : BitmapVector{};
      BitmapVector plane_vector =
          P == PassType::refinement
              ? bitmaps_.get_vector(position.plane_index, position.stripe_index, position.chunk_index, half)
              : BitmapVector{};
      const BitmapVector previous_plane_vector =
          P == PassType::refinement && position.plane_index > 1
              ? bitmaps_.get_vector(position.plane_index - 1, position.stripe_index, position.chunk_index, half)
              : BitmapVector{};
      J2K_UNROLL
      for (u32 i = 0; i < 4; ++i) {
        const u32 word_index = 4 * half + i;
        const StateWords state{above.words[i], current.words[i], below.words[i]};
        significant[word_index + 1] = state.get_significance();
        refined[word_index] = previous_plane_vector.words[i];
        if constexpr (P == PassType::refinement) {
          eligible[word_index] = plane_vector.words[i];
        } else {
          const i32 outside_column_count =
              static_cast<i32>(kChunkColumns - 4 * word_index) - position.remaining_columns;
          const u32 flags =
              state.get_flags((rows_outside | get_low_bits(kLowNibbles, 8 * max(outside_column_count, 0))) << 1);
          J2K_UNROLL
          for (u32 byte_index = 0; byte_index < 4; ++byte_index)
            store_column(static_cast<i32>(4 * word_index + byte_index), state.get_significance(), flags, byte_index);
          eligible[word_index] = ~(state.current | flags >> 1) & kLowNibbles;
          plane_vector.words[i] = state.current & kLowNibbles;
        }
      }
      if constexpr (IsEncoder && P != PassType::refinement) load_source_bits(position, half);
      if constexpr (!IsEncoder && P == PassType::propagation)
        bitmaps_.get_vector(position.plane_index, position.stripe_index, position.chunk_index, half) = plane_vector;
    }
    const bool has_right = position.remaining_columns > static_cast<i32>(kChunkColumns);
    const StateWords right =
        has_right ? load_edge(position, position.chunk_index + 1, kChunkWords - 1, has_below) : StateWords{};
    const StateWords left =
        position.chunk_index != 0 ? load_edge(position, position.chunk_index - 1, 0, has_below) : StateWords{};
    significant[0] = right.get_significance();
    significant[kChunkWords + 1] = left.get_significance();
    if constexpr (P != PassType::refinement) {
      store_column(-1, right.get_significance(), right.get_flags(~right.get_significance()), 3);
      store_column(kChunkColumns, left.get_significance(), left.get_flags(0), 0);
    }
    return compute_work_mask<P>(significant + 1, eligible, refined);
  }

  template <PassType P>
  J2K_FN void store(const StripeChunkPosition& position) const {
    J2K_UNROLL
    for (u32 half = 0; half < 2; ++half) {
      BitmapVector vector;
      J2K_UNROLL
      for (u32 i = 0; i < 4; ++i) {
        const auto load_column = [&](u32 index) {
          return shared_memory_.get<u16>(get_column_address(static_cast<i32>(16 * half + 4 * i + index)));
        };
        if constexpr (P == PassType::refinement) {
          const u32 samples = load_column(3);
          const u32 bits = load_column(0);
          vector.words[i] = byte_permute((samples & 0x0F0F) | (bits << 4 & 0xF0F0),
                                         (samples >> 4 & 0x0F0F) | (bits & 0xF0F0), 0x5140);
        } else {
          const u32 low = byte_permute(load_column(0), load_column(1), 0x5140);
          const u32 high = byte_permute(load_column(2), load_column(3), 0x5140);
          const u32 significant = byte_permute(low, high, 0x5410);
          const u32 flags = byte_permute(low, high, 0x7632) &
                            (P == PassType::cleanup ? significant : ~0U);  // Clears the visited flags.
          vector.words[i] = (significant >> 1 & kLowNibbles) | (flags << 3 & ~kLowNibbles);
        }
      }
      bitmaps_.get_vector(P == PassType::refinement ? position.plane_index : 0, position.stripe_index,
                          position.chunk_index, half) = vector;
    }
  }

 private:
  // Four columns of the state bitmap, in three consecutive stripes.
  struct StateWords {
    u32 above = 0, current = 0, below = 0;

    J2K_FN u32 get_significance() const {
      return (above & kByteOnes) << 5 | (current & kLowNibbles) << 1 | (below >> 3 & kByteOnes);
    }
    J2K_FN u32 get_flags(u32 visited) const {
      return (above << 1 & kByteOnes << 5) | ((current >> 3 | visited) & kLowNibbles << 1) | (below >> 7 & kByteOnes);
    }
  };

  J2K_FN StateWords load_edge(const StripeChunkPosition& position, u32 chunk_index, u32 word_index,
                              bool has_below) const {
    return {position.stripe_index != 0 ? bitmaps_.get_word(0, position.stripe_index - 1, chunk_index, word_index) : 0,
            bitmaps_.get_word(0, position.stripe_index, chunk_index, word_index),
            has_below ? bitmaps_.get_word(0, position.stripe_index + 1, chunk_index, word_index) : 0};
  }

  J2K_FN void load_source_bits(const StripeChunkPosition& position, u32 half) const {
    const BitmapVector signs =
        bitmaps_.get_vector(sign_bitmap_index_, position.stripe_index, position.chunk_index, half);
    const BitmapVector bits = bitmaps_.get_vector(position.plane_index == 0 ? sign_bitmap_index_ : position.plane_index,
                                                  position.stripe_index, position.chunk_index, half);
    J2K_UNROLL
    for (u32 i = 0; i < 16; ++i) {
      shared_memory_.set<u16>(get_column_address(static_cast<i32>(16 * half + i)) + 2,
                              byte_permute(bits.words[i / 4] >> 4, signs.words[i / 4], 0x40 + 0x11 * (i % 4)));
    }
  }

  J2K_FN void store_column(i32 index, u32 significant, u32 flags, u32 byte_index) const {
    shared_memory_.set<u16>(get_column_address(index), byte_permute(significant, flags, 0x40 + 0x11 * byte_index));
  }

  template <PassType P>
  J2K_FN u32 compute_work_mask(const u32* significant, const u32* eligible, const u32* refined) const {
    const auto dilate_vertically = [&](i32 word_index) {
      return significant[word_index] | significant[word_index] >> 1 | significant[word_index] >> 2;
    };
    u32 work_mask = 0;
    J2K_UNROLL
    for (i32 word_index = 0; word_index < static_cast<i32>(kChunkWords); ++word_index) {
      const u32 neighbours = significant[word_index] | significant[word_index] >> 2 |
                             funnel_left(dilate_vertically(word_index - 1), dilate_vertically(word_index), 8) |
                             funnel_left(dilate_vertically(word_index), dilate_vertically(word_index + 1), 24);
      const u32 samples = eligible[word_index] & (P == PassType::propagation ? neighbours : kLowNibbles);
      if constexpr (P == PassType::refinement) {
        const u32 first_refinements = samples & ~refined[word_index];
        const u32 masks[] = {eligible[word_index] >> 4 & kLowNibbles, first_refinements & ~neighbours,
                             first_refinements, samples};
        J2K_UNROLL
        for (i32 i = 0; i < 4; ++i)
          shared_memory_.set<u16>(get_column_address(4 * word_index + i),
                                  byte_permute(masks[i] | masks[i] >> 4, 0, 0x20));
        if (samples != 0) work_mask |= 1U << word_index;
      } else {
        work_mask |= dp4a((samples + kLowNibbles) >> 4 & kByteOnes, 0x08040201, 0) << 4 * word_index;
      }
    }
    return work_mask;
  }

  SharedMemory shared_memory_;
  u32 columns_address_;
  BlockStateBitmaps bitmaps_;
  u32 sign_bitmap_index_;
};

}  // namespace j2k
