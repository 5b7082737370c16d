#include "codec/api/dxt_encoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codec/dxt/dxt_worker.h"

namespace j2k {
namespace {

// A frame needs one kernel and one copy, so a few workers saturate both the GPU and the bus.
constexpr Workload kDxtWorkload{.bytes_per_sample = 2, .gpu_worker_count = 4};

PictureFormat validate_dxt_format(const PictureFormat& format) {
  format.validate();
  if (!dxt_accepts_format(format)) {
    throw Error(ErrorCode::invalid_argument,
                "DXT requires RGB or RGBA with 8 bits per sample, one byte each and no subsampling; the format has ",
                format.components.size(), " components, the first of depth ", u32{format.components[0].depth});
  }
  return format;
}

void check_color_weights(const std::array<float, 3>& weights) {
  const auto is_valid = [](float weight) { return std::isfinite(weight) && weight >= 0; };
  if (std::ranges::all_of(weights, is_valid) && std::ranges::max(weights) > 0) return;
  throw Error(ErrorCode::invalid_argument, "the colour weights are ", weights[0], ", ", weights[1], " and ", weights[2],
              ", but none may be negative and at least one must be positive");
}

}  // namespace

bool dxt_accepts_format(const PictureFormat& format) {
  const auto is_8bit_full_size = [](const ComponentFormat& c) {
    return c.word_bytes == 1 && c.depth == 8 && c.sub_x == 1 && c.sub_y == 1;
  };
  const size_t component_count = format.components.size();
  return format.color == ColorModel::rgb && (component_count == 3 || component_count == 4) && !format.is_packed() &&
         std::ranges::all_of(format.components, is_8bit_full_size);
}

struct DxtEncoder::State {
  std::shared_ptr<Device> device;
  PictureFormat format;
  std::shared_ptr<Stats> stats;
  Batching batching = Batching::choose(*device, format.get_sample_count(), kDxtWorkload);
  std::shared_ptr<CodestreamPool> pool = std::make_shared<CodestreamPool>(device, 3 * batching.get_frames_in_flight());
  FrameQueue<DxtWorker> queue{*device, batching,
                              [this] { return std::make_unique<DxtWorker>(*device, *stats, format, *pool); }};
};

DxtEncoder::DxtEncoder(std::shared_ptr<Device> device, const PictureFormat& format, std::shared_ptr<Stats> stats)
    : state_(new State{std::move(device), validate_dxt_format(format), std::move(stats)}) {}

DxtEncoder::~DxtEncoder() = default;

unsigned DxtEncoder::get_optimal_frames_in_flight() const { return state_->queue.get_optimal_frames_in_flight(); }

std::future<EncodedFrame> DxtEncoder::submit(const Picture& picture, const DxtSettings& settings,
                                             LaunchPolicy launch_policy) {
  check_color_weights(settings.color_weights);
  return state_->queue.submit({.request = {prepare_picture(picture, state_->format, *state_->device), settings}},
                              launch_policy);
}

}  // namespace j2k
