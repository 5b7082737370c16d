// Assigns a frame's Part 1 blocks to warps.
#pragma once

#include <span>
#include <vector>

#include "codec/layout/layout.h"
#include "codec/part1/passes/state_bitmaps.h"
#include "codec/runtime/table_uploader.h"
#include "codec/tier2/block_jobs.h"

namespace j2k {

// A schedule keeps its memory from frame to frame.
class BlockSchedule {
 public:
  // The most expensive blocks come first. With `low_latency` the most expensive block determines the frame's time, so
  // expensive blocks then get warps with fewer active lanes, which diverge less.
  // `coefficient_bytes`, the size of the frame's coefficient buffer, bounds the bitmaps of one group batch.
  template <class Job>
  void build(std::span<const Job> jobs, CodecDirection direction, u64 coefficient_bytes, bool low_latency);

  template <class Job>
  ScheduledJobs<Job> add_to(TableUploader& tables, std::span<const Job> jobs, BitmapVector* bitmaps) const {
    return {tables.add(jobs), tables.add(order), tables.add(groups), bitmaps};
  }

  std::vector<u32> order;  // Job indices. Groups and group batches are ranges of it.
  std::vector<BlockGroup> groups;
  std::vector<GroupBatch> batches;
  u32 bitmap_vector_count = 0;  // The maximum over the batches.

 private:
  // The counting pass of the sort records each job's rank in its class, so the scatter pass has no serial dependency.
  struct SortKey {
    u32 sort_class, rank;
  };

  // Returns the cost of the most expensive job.
  template <class Job>
  u64 sort_jobs(std::span<const Job> jobs);
  void add_group(BlockGroup group, u32 vector_count, u64 max_batch_vectors);

  std::vector<SortKey> sort_keys_;
  std::vector<u32> class_starts_;
  u32 batch_vector_count_ = 0;
};

// The group batches of several frames, arranged so that one launch covers the same batch of each frame.
class GroupBatchTable {
 public:
  struct LaunchRange {
    const GroupBatch* device_batches;  // By frame.
    u32 max_group_count, max_block_count;
  };

  void build(std::span<const BlockSchedule* const> frames, TableUploader& tables);

  size_t get_batch_count() const { return batches_.empty() ? 0 : batches_.size() / frame_count_; }
  LaunchRange get_launch_range(size_t batch_index, size_t first_frame, size_t frame_count) const;

 private:
  std::vector<GroupBatch> batches_;  // [batch][frame]
  size_t frame_count_ = 0;
  const GroupBatch* device_batches_ = nullptr;
};

}  // namespace j2k
