// The jobs and buffers of one frame in the Part 1 encoder's kernels. The encoder and the transcoder both use them.
#pragma once

#include <vector>

#include "codec/part1/bit_plane_kernel.h"
#include "codec/part1/block_coder.h"
#include "codec/part1/block_scheduler.h"
#include "codec/part1/encode_job_list.h"
#include "codec/part1/encode_kernel.h"

namespace j2k {

struct Part1EncodeSlot {
  // Assigns the jobs of `job_list` to warps. Returns the buffers whose size depends on them, which the caller
  // allocates.
  ScratchPlan schedule_jobs(u64 coefficient_bytes, bool low_latency) {
    schedule.build(std::span<const Part1EncodeJob>(job_list.jobs), CodecDirection::encode, coefficient_bytes,
                   low_latency);
    group_indices.clear();
    for (u32 group = 0; group < schedule.groups.size(); ++group) {
      group_indices.insert(group_indices.end(), schedule.groups[group].lane_count, group);
    }

    ScratchPlan scratch;
    scratch.add(frame.schedule.bitmaps, schedule.bitmap_vector_count);
    scratch.add(frame.distortion_reductions, job_list.bit_plane_count);
    scratch.add(frame.truncation_points, size_t{kPassesPerPlane} * job_list.bit_plane_count);
    scratch.add(frame.coded_bytes, job_list.output_capacity);
    return scratch;
  }

  // Adds the schedule to `tables`, and updates `frame`.
  void add_schedule_tables(TableUploader& tables) {
    frame.schedule = schedule.add_to(tables, std::span<const Part1EncodeJob>(job_list.jobs), frame.schedule.bitmaps);
    frame.job_count = job_list.jobs.size();
    frame.trusts_estimates = job_list.trusts_estimates;
    frame.group_indices = tables.add(group_indices);
  }

  Part1EncodeJobList job_list;
  BlockSchedule schedule;
  std::vector<u32> group_indices;
  Part1EncodeFrame frame = {};
};

// Launches the kernels that turn coefficients into bytes. `group_batches` has the schedules of `frames`.
inline void enqueue_part1_encoding(Stream& stream, DeviceBlockTable blocks, const FrameTable<Part1EncodeFrame>& frames,
                                   const GroupBatchTable& group_batches, const MqTables* mq_tables) {
  const auto arguments = blocks.bind_frames(frames.get_device_frames());
  for (size_t batch = 0; batch < group_batches.get_batch_count(); ++batch) {
    const auto range = group_batches.get_launch_range(batch, 0, frames.size());
    launch(stream, ExtractBitPlanesKernel{arguments, range.device_batches}, range.max_block_count, frames.size());
    launch(stream, Part1EncodeKernel{arguments, range.device_batches, mq_tables}, range.max_group_count, frames.size());
  }
}

}  // namespace j2k
