// Runs the coding passes of one Part 1 block in one thread, synchronised with the other blocks of its group.
#pragma once

#include "codec/part1/passes/coding_passes.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

// In the decoder, two warps share this storage: one uses the low halves of the words of `columns` and the other the
// high halves, so 16-bit entries cause no bank conflict. In the encoder, one warp uses it and keeps the source bits in
// the high halves. In the host's schedule it holds the entries of one thread.
template <u32 WarpCount>
struct Part1PassStorage {
  static constexpr u32 kWarpCount = count_resident_threads(WarpCount), kLaneCount = count_resident_threads(kWarpSize);

  u32 contexts[kWarpCount][MqContext::kCount][kLaneCount];
  u16 columns[3 + kChunkColumns + 1][kLaneCount][2];

  J2K_FN const u32* get_contexts(u32 work_item, u32 lane) const {
    return &contexts[work_item % kWarpCount][0][lane % kLaneCount];
  }
  J2K_FN const u16* get_columns(u32 work_item, u32 lane) const {
    return &columns[3][lane % kLaneCount][work_item % kWarpCount];
  }
};

// Calls `visitor(group, lane, job)` in one lane for each block of group `group_index` of `batch`, if that group exists.
template <class Job, class Visitor>
J2K_FN void for_each_block_in_group(const ScheduledJobs<Job>& jobs, GroupBatch batch, u32 group_index,
                                    Visitor visitor) {
  if (group_index >= batch.group_count) return;
  const BlockGroup group = jobs.groups[batch.first_group + group_index];
  for_each_lane([&](u32 lane) {
    if (lane < group.lane_count) visitor(group, lane, jobs.get_job(group.first_block + lane));
  });
}

template <class Coder>
class Part1PassDriver {
 public:
  // `make_coder(shared_memory, tables_address)` returns the MQ coder.
  template <u32 WarpCount, class MakeCoder>
  J2K_FN Part1PassDriver(Part1PassStorage<WarpCount>& storage, const MqTables& tables, u32 work_item, u32 lane,
                         BitmapVector* bitmaps, const BlockGroup& group, const CodeBlock& block, u32 orientation,
                         MakeCoder make_coder)
      : shared_memory_(&storage),
        group_(group),
        chunk_(shared_memory_, shared_memory_.get_address(storage.get_columns(work_item, lane)), {bitmaps, group, lane},
               group.get_sign_bitmap_index()),
        passes_(shared_memory_, shared_memory_.get_address(&tables),
                shared_memory_.get_address(storage.get_contexts(work_item, lane)), orientation,
                make_coder(shared_memory_, shared_memory_.get_address(&tables))),
        width_(block.width),
        height_(block.height) {
    const BlockStateBitmaps block_bitmaps(bitmaps, group, lane);
    for (u32 vector_index = 0; vector_index < 2U * group.stripe_count * group.chunk_count; ++vector_index)
      block_bitmaps.get_vector(0, 0, 0, vector_index) = {};
    passes_.reset_contexts();
  }

  J2K_FN CodingPasses<Coder>& get_passes() { return passes_; }

  // Calls `visitor.operator()<PassType>(plane_index, pass_index)` for at least the largest pass count of the group.
  template <class Visitor>
  J2K_FN void for_each_pass(Visitor visitor) const {
    J2K_ROLLED
    for (u32 plane_index = 0, pass_index = 0;; ++plane_index, pass_index += 3) {
      visitor.template operator()<PassType::cleanup>(plane_index, pass_index);
      if (pass_index + 1 >= group_.pass_count) return;
      visitor.template operator()<PassType::propagation>(plane_index + 1, pass_index + 1);
      visitor.template operator()<PassType::refinement>(plane_index + 1, pass_index + 2);
    }
  }

  // A lane for which `is_active` is false only takes part in the synchronisation.
  template <PassType P>
  J2K_FN void code_pass(u32 plane_index, bool is_active, bool is_causal) {
    const u32 lane_mask = get_low_bits(~0U, group_.lane_count);
    sync_lanes(lane_mask);
    J2K_ROLLED
    for (u32 stripe_index = 0, chunk_index = 0; stripe_index < group_.stripe_count;) {
      const StripeChunkPosition position{plane_index,
                                         stripe_index,
                                         chunk_index,
                                         height_ - static_cast<i32>(4 * stripe_index),
                                         width_ - static_cast<i32>(kChunkColumns * chunk_index),
                                         is_causal};
      const bool is_inside = is_active && position.remaining_rows > 0 && position.remaining_columns > 0;
      const u32 work_mask = is_inside ? chunk_.template load<P>(position) : 0;
      if (work_mask != 0) {
        if constexpr (P == PassType::refinement) {
          passes_.code_refinement(chunk_, work_mask);
        } else {
          passes_.template code_significance<P>(chunk_, work_mask);
        }
      }
      sync_lanes(lane_mask);
      if (P == PassType::cleanup ? is_inside : work_mask != 0 && (P == PassType::propagation || !Coder::kIsEncoder))
        chunk_.template store<P>(position);
      if (++chunk_index == group_.chunk_count) {
        chunk_index = 0;
        ++stripe_index;
      }
    }
  }

 private:
  SharedMemory shared_memory_;
  BlockGroup group_;
  StripeChunk<Coder::kIsEncoder> chunk_;
  CodingPasses<Coder> passes_;
  i32 width_, height_;
};

}  // namespace j2k
