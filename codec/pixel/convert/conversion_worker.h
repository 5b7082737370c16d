// Converts a batch of pictures with no codec, for Converter.
#pragma once

#include <deque>
#include <span>
#include <variant>

#include "codec/pixel/convert/conversion_step.h"
#include "codec/pixel/device_picture.h"
#include "codec/runtime/scheduling/frame_queue.h"
#include "codec/runtime/scheduling/worker.h"

namespace j2k {

struct ConversionRequest {
  Picture source, target;
};

class ConversionWorker : public Worker {
 public:
  using Task = FrameTask<ConversionRequest, std::monostate>;

  ConversionWorker(Device& device, Stats& stats, const ConversionPlan& plan)
      : Worker(device, stats), device_(device), stats_(stats), plan_(plan), step_(device, plan, get_stream()) {}

  void run(std::span<Task> batch, bool low_latency) {
    Stream& stream = get_stream();
    while (slots_.size() < batch.size()) {
      slots_.push_back({{device_, plan_.source_format, CodecDirection::encode, stats_},
                        {device_, plan_.target_format, CodecDirection::decode, stats_}});
    }
    for (size_t index = 0; index < batch.size(); ++index) {
      const ConversionRequest& request = batch[index].request;
      auto& [source, target] = slots_[index];
      source.attach(request.source, stream);
      source.enqueue_input(stream);
      target.attach(request.target, stream);
      if (!plan_.writes_padding) target.fill_padding_component(stream);
      step_.enqueue(source.get_views(), target.get_views(), request.source.structure, stream);
      target.enqueue_output(stream);
    }
    stream.synchronize(low_latency);
    stats_.frame_count += batch.size();
  }

 private:
  struct Slot {
    DevicePicture source, target;
  };

  Device& device_;
  Stats& stats_;
  const ConversionPlan& plan_;
  ConversionStep step_;
  std::deque<Slot> slots_;
};

}  // namespace j2k
