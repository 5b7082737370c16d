#include "codec/part1/block_scheduler.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "codec/part1/encode_frame.h"

namespace j2k {
namespace {

constexpr u32 kLengthClassCount = 64;
constexpr u32 kSortClassCount = kPassesPerPlane * kMaxBitPlanes * kLengthClassCount;
// The stripe chunks of the largest block. Without this limit, blocks of different shapes could multiply a group's
// bitmaps.
constexpr u32 kMaxStripeChunks = 256;

// Lanes diverge least if they have the same pass count, and then a similar length: eight classes to a doubling.
u32 get_sort_class(const Part1BlockShape& shape) {
  const u32 log_length = std::bit_cast<u32>(static_cast<float>(static_cast<i32>(shape.bytes | 1) + 31)) >> 20;
  const u32 min_log_length = std::bit_cast<u32>(32.0F) >> 20;
  return kSortClassCount - 1 -
         (shape.pass_count * kLengthClassCount + std::min(log_length - min_log_length, kLengthClassCount - 1));
}

// The maxima over some blocks.
struct ShapeBounds {
  u32 bytes = 0;
  u8 last_stripe = 0, chunk_count = 0;

  void include(const Part1BlockShape& shape) {
    bytes = std::max(bytes, shape.bytes);
    last_stripe = std::max(last_stripe, shape.last_stripe);
    chunk_count = std::max(chunk_count, shape.chunk_count);
  }
  u32 get_stripe_chunk_count() const { return (last_stripe + 1U) * chunk_count; }
  // Estimated loop iterations for a block with `pass_count` passes in a warp that runs `warp_pass_count` passes: 8 per
  // coded byte, plus, per stripe chunk, 10 per coded pass and 38 per idle pass.
  u64 estimate_cost(u32 pass_count, u32 warp_pass_count) const {
    return u64{8} * bytes + get_stripe_chunk_count() * (10 * pass_count + 38 * (warp_pass_count - pass_count));
  }
};

}  // namespace

template <class Job>
u64 BlockSchedule::sort_jobs(std::span<const Job> jobs) {
  u64 max_cost = 0;
  class_starts_.assign(kSortClassCount, 0);
  sort_keys_.resize(jobs.size());
  SortKey* key = sort_keys_.data();
  for (const Job& job : jobs) {
    const Part1BlockShape shape = job.get_shape();
    const u32 sort_class = get_sort_class(shape);
    *key++ = {sort_class, class_starts_[sort_class]++};
    const ShapeBounds bounds{shape.bytes, shape.last_stripe, shape.chunk_count};
    max_cost = std::max(max_cost, bounds.estimate_cost(shape.pass_count, shape.pass_count));
  }
  std::exclusive_scan(class_starts_.begin(), class_starts_.end(), class_starts_.begin(), 0U);
  order.resize(jobs.size());
  for (u32 index = 0; const auto [sort_class, rank] : sort_keys_) order[class_starts_[sort_class] + rank] = index++;
  return max_cost;
}

template <class Job>
void BlockSchedule::build(std::span<const Job> jobs, CodecDirection direction, u64 coefficient_bytes,
                          bool low_latency) {
  order.clear();
  groups.clear();
  batches.clear();
  bitmap_vector_count = 0;
  if (jobs.empty()) return;

  // The cost limit for one warp, in units of 1/20 of the most expensive block's cost. Divergence adds 3/20 to a warp's
  // cost for each doubling of its active lanes.
  const u64 cost_limit = sort_jobs(jobs) * (low_latency ? 16 : 26);
  // The bitmaps of a natural picture are smaller than its coefficients. Any other frame is coded in several batches.
  const u64 max_batch_vectors = std::max<u64>(coefficient_bytes, 32 << 20) / sizeof(BitmapVector);
  const auto get_shape = [&](u32 position) { return jobs[order[position]].get_shape(); };
  for (u32 first = 0; first < order.size();) {
    const u8 pass_count = get_shape(first).pass_count;
    const u32 max_lane_count = std::min<u32>(kWarpSize, order.size() - first);
    ShapeBounds bounds;
    bounds.include(get_shape(first));
    u32 lane_count = 1;
    while (lane_count < max_lane_count) {
      const u32 doubled_count = std::min(2 * lane_count, max_lane_count);
      ShapeBounds doubled_bounds = bounds;
      for (u32 lane = lane_count; lane < doubled_count; ++lane) doubled_bounds.include(get_shape(first + lane));
      const u64 cost = doubled_bounds.estimate_cost(get_shape(first + doubled_count - 1).pass_count, pass_count);
      if (cost * (20 + 3 * std::bit_width(lane_count)) > cost_limit ||
          doubled_bounds.get_stripe_chunk_count() > kMaxStripeChunks) {
        break;
      }
      bounds = doubled_bounds;
      lane_count = doubled_count;
    }
    const BlockGroup group{first,      0,         static_cast<u16>(bounds.last_stripe + 1), bounds.chunk_count,
                           pass_count, lane_count};
    const u32 bitmap_count = group.get_sign_bitmap_index() + (direction == CodecDirection::encode ? 1 : 0);
    add_group(group, bitmap_count * group.get_vectors_per_bitmap(), max_batch_vectors);
    first += lane_count;
  }
}

template void BlockSchedule::build(std::span<const Part1EncodeJob>, CodecDirection, u64, bool);
template void BlockSchedule::build(std::span<const Part1DecodeJob>, CodecDirection, u64, bool);

void BlockSchedule::add_group(BlockGroup group, u32 vector_count, u64 max_batch_vectors) {
  if (batches.empty() || u64{batch_vector_count_} + vector_count > max_batch_vectors) {
    batches.push_back({static_cast<u32>(groups.size()), 0, group.first_block, 0});
    batch_vector_count_ = 0;
  }
  group.first_vector = batch_vector_count_;
  batch_vector_count_ += vector_count;
  bitmap_vector_count = std::max(bitmap_vector_count, batch_vector_count_);
  ++batches.back().group_count;
  batches.back().block_count += group.lane_count;
  groups.push_back(group);
}

void GroupBatchTable::build(std::span<const BlockSchedule* const> frames, TableUploader& tables) {
  frame_count_ = frames.size();
  batches_.clear();
  for (size_t frame = 0; frame < frame_count_; ++frame) {
    const std::vector<GroupBatch>& frame_batches = frames[frame]->batches;
    batches_.resize(std::max(batches_.size(), frame_batches.size() * frame_count_));
    for (size_t batch = 0; batch < frame_batches.size(); ++batch) {
      batches_[batch * frame_count_ + frame] = frame_batches[batch];
    }
  }
  device_batches_ = tables.add(batches_);
}

GroupBatchTable::LaunchRange GroupBatchTable::get_launch_range(size_t batch_index, size_t first_frame,
                                                               size_t frame_count) const {
  const size_t first = batch_index * frame_count_ + first_frame;
  const std::span<const GroupBatch> batches = std::span(batches_).subspan(first, frame_count);
  return {device_batches_ + first, std::ranges::max(batches, {}, &GroupBatch::group_count).group_count,
          std::ranges::max(batches, {}, &GroupBatch::block_count).block_count};
}

}  // namespace j2k
