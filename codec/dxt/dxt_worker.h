// Runs the DXT kernel for a batch of frames.
#pragma once

#include <deque>
#include <span>

#include "codec/api/dxt_settings.h"
#include "codec/api/encoder.h"
#include "codec/pixel/device_picture.h"
#include "codec/runtime/codestream_pool.h"
#include "codec/runtime/scheduling/frame_queue.h"
#include "codec/runtime/scheduling/worker.h"

namespace j2k {

struct DxtRequest {
  Picture picture;
  DxtSettings settings;
};

// The size of each DDS file is known in advance, so a batch synchronises only once.
class DxtWorker : public Worker {
 public:
  using Task = FrameTask<DxtRequest, EncodedFrame>;

  DxtWorker(Device& device, Stats& stats, const PictureFormat& format, CodestreamPool& pool)
      : Worker(device, stats), device_(device), stats_(stats), format_(format), pool_(pool) {}

  void run(std::span<Task> batch, bool low_latency);

 private:
  struct Slot {
    DevicePicture picture;
    Arena blocks;
  };

  void enqueue_frame(Slot& slot, Task& task);

  Device& device_;
  Stats& stats_;
  const PictureFormat& format_;
  CodestreamPool& pool_;
  std::deque<Slot> slots_;
};

}  // namespace j2k
