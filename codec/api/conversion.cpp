#include "codec/api/conversion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codec/pixel/convert/conversion_worker.h"

namespace j2k {
namespace {

// A frame may need a copy, a byte-swapped copy and an unpacked copy. One frame in a batch keeps the bus busy.
constexpr Workload kConversionWorkload{.bytes_per_sample = 8, .samples_per_batch = 8'000'000};

}  // namespace

Region fit_picture(FrameSize source, double pixel_aspect_ratio, FrameSize target) {
  const double aspect_ratio = pixel_aspect_ratio * source.width / source.height;
  const auto get_margin = [](u32 available, double needed) {
    return std::min(static_cast<u32>(std::lround(std::max(available - needed, 0.0) / 2)), (available - 1) / 2);
  };
  const u32 x = get_margin(target.width, target.height * aspect_ratio);
  const u32 y = get_margin(target.height, target.width / aspect_ratio);
  return {x, y, target.width - 2 * x, target.height - 2 * y};
}

uint16_t scale_chroma_sample(uint16_t sample, unsigned source_depth, unsigned target_depth, ColorRange range) {
  if (target_depth < source_depth) {
    const u32 shift = source_depth - target_depth;
    return static_cast<u16>(std::min((sample + (1U << (shift - 1))) >> shift, (1U << target_depth) - 1));
  }
  const auto added_bit_count = static_cast<u8>(target_depth - source_depth);
  if (range != ColorRange::full || source_depth == 1) return static_cast<u16>(sample << added_bit_count);
  return static_cast<u16>(
      BitReplication::make(added_bit_count, static_cast<u8>(source_depth - 1)).apply(sample, source_depth));
}

struct Converter::State {
  std::shared_ptr<Device> device;
  std::shared_ptr<Stats> stats;
  ConversionPlan plan;
  Batching batching =
      Batching::choose(*device, std::max(plan.source_format.get_sample_count(), plan.target_format.get_sample_count()),
                       kConversionWorkload);
  FrameQueue<ConversionWorker> queue{*device, batching,
                                     [this] { return std::make_unique<ConversionWorker>(*device, *stats, plan); }};
};

Converter::Converter(std::shared_ptr<Device> device, const PictureDescription& source, const PictureDescription& target,
                     std::optional<Region> area, std::shared_ptr<Stats> stats)
    : state_(new State{std::move(device), std::move(stats), {source, target, {.target_area = area}}}) {}

Converter::~Converter() = default;

unsigned Converter::get_optimal_frames_in_flight() const { return state_->queue.get_optimal_frames_in_flight(); }

std::future<std::monostate> Converter::submit(const Picture& source, const Picture& target,
                                              LaunchPolicy launch_policy) {
  return state_->queue.submit({.request = {prepare_picture(source, state_->plan.source_format, *state_->device),
                                           prepare_picture(target, state_->plan.target_format, *state_->device)}},
                              launch_policy);
}

}  // namespace j2k
