// The bitmaps in device memory that hold a block during Part 1 coding. No magnitudes are stored.
//
// A bitmap has a byte for each column of a stripe. The layout is mirrored, so that the next sample in scan order is the
// highest set bit: column x of a chunk is byte 31 - x, and row r of a stripe is bit 3 - r of a nibble. The contexts are
// symmetric, so mirroring does not change them.
//   Bitmap 0 (state): low nibble significant; high nibble negative if significant, else visited in this bit-plane.
//   Bitmap i:         low nibble significant before bit-plane i (0 is the top one); high nibble its refinement bits.
//
// In the encoder, bitmap i holds all bits of its bit-plane from the start, and one more bitmap holds the signs and the
// bits of the top bit-plane.
#pragma once

#include "codec/layout/jobs.h"
#include "codec/part1/passes/block_group.h"
#include "codec/runtime/simt/scalar.h"

namespace j2k {

inline constexpr u32 kChunkWords = kChunkColumns / 4;
inline constexpr u32 kByteOnes = 0x01010101, kLowNibbles = 0x0F0F0F0F;

struct alignas(16) BitmapVector {
  u32 words[4];
};

// The bitmaps of one lane's block. The order is [bitmap][stripe][chunk][half of the chunk][lane], so a warp's accesses
// are contiguous.
class BlockStateBitmaps {
 public:
  J2K_FN BlockStateBitmaps(BitmapVector* vectors, const BlockGroup& group, u32 lane)
      : first_vector_(assume_global(vectors + group.first_vector + lane)),
        lane_count_(group.lane_count),
        vectors_per_stripe_(2U * group.chunk_count * group.lane_count),
        vectors_per_bitmap_(group.get_vectors_per_bitmap()) {}

  J2K_FN BitmapVector& get_vector(u32 bitmap_index, u32 stripe_index, u32 chunk_index, u32 half) const {
    return first_vector_[bitmap_index * vectors_per_bitmap_ + stripe_index * vectors_per_stripe_ +
                         (2 * chunk_index + half) * lane_count_];
  }
  J2K_FN u32& get_word(u32 bitmap_index, u32 stripe_index, u32 chunk_index, u32 word_index) const {
    return get_vector(bitmap_index, stripe_index, chunk_index, word_index / 4).words[word_index % 4];
  }

 private:
  BitmapVector* first_vector_;
  u32 lane_count_, vectors_per_stripe_, vectors_per_bitmap_;
};

// The device's view of a frame's jobs and their BlockSchedule.
template <class Job>
struct ScheduledJobs {
  const Job* jobs;
  const u32* order;
  const BlockGroup* groups;
  BitmapVector* bitmaps;

  // `position` is an index into `order`.
  J2K_FN Job get_job(u32 position) const { return jobs[order[position]]; }
  J2K_FN BlockStateBitmaps get_bitmaps(u32 position, const BlockGroup& group) const {
    return {bitmaps, group, position - group.first_block};
  }
};

}  // namespace j2k
