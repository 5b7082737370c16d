#include "codec/api/encoder.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "codec/encoder/encode_worker.h"
#include "codec/ht/block_coder.h"
#include "codec/part1/block_coder.h"

namespace j2k {
namespace {

Workload get_encoder_workload(const EncodePlan& plan) {
  if (plan.settings.coder == BlockCoder::ht) {
    const u64 sample_count = plan.format.get_sample_count();
    if (plan.is_reversible() && sample_count >= 16'000'000)  // The bus limits the rate.
      return {.bytes_per_sample = 6, .samples_per_batch = 1, .gpu_worker_count = 6};
    // Waking a worker takes longer than encoding a small frame, so fewer workers take larger batches.
    const bool is_small = sample_count <= 1'000'000;
    return {.bytes_per_sample = 6,
            .samples_per_batch = 32'000'000,
            .budget_bytes = u64{15} << 27,
            .gpu_worker_count = is_small ? 6U : 13U,
            .max_batch_frames = is_small ? 32U : 16U};
  }
  // Part 1 blocks are slow and fill few warps, so they need many more frames in flight. Their scratch memory grows with
  // their bit-planes, all of which the 5/3 wavelet keeps.
  return {.bytes_per_sample = plan.is_reversible() ? 6U : 4U,
          .samples_per_batch = 56'000'000,
          .min_batch_frames = 5,
          .budget_bytes = u64{29} << 27,
          .gpu_worker_count = 8};
}

Batching choose_encoder_batching(const Device& device, const EncoderPlans& plans) {
  Workload workload = get_encoder_workload(plans.encode);
  if (plans.input.conversion) {  // The converted planes must not cost frames in flight.
    workload.budget_bytes += workload.budget_bytes / workload.bytes_per_sample * 2;
    workload.bytes_per_sample += 2;
  }
  return Batching::choose(
      device, std::max(plans.input.format.get_sample_count(), plans.encode.format.get_sample_count()), workload);
}

// A caller that sets the rate of each frame mostly alternates among a few values.
constexpr size_t kMaxCachedRatePlans = 8;

}  // namespace

struct Encoder::State {
  State(std::shared_ptr<Device> device, const PictureFormat& format, const EncoderSettings& settings,
        std::shared_ptr<Stats> stats, Logger logger)
      : device(std::move(device)), stats(std::move(stats)), logger(std::move(logger)), plans(format, settings) {}

  std::unique_ptr<EncodeWorker> make_worker() {
    const auto make_block_encoder = [&](DeviceBlockTable blocks, TableUploader& plan_tables) {
      if (plans.encode.settings.coder == BlockCoder::ht) return make_ht_block_encoder(context, blocks, plan_tables);
      return make_part1_block_encoder(*stats, context, plans.dwt.coefficient_bytes, blocks, plan_tables);
    };
    return std::make_unique<EncodeWorker>(*device, *stats, plans, make_block_encoder, *pool, table_peak,
                                          scratch_demand);
  }

  std::shared_ptr<const RatePlan> get_rate_plan(RateTarget target) {
    const std::scoped_lock lock(rate_plans_mutex);
    const auto cached = std::ranges::find(rate_plans, target, &RatePlan::target);
    if (cached != rate_plans.end()) return *cached;
    rate_plans.push_front(std::make_shared<RatePlan>(plans.encode, plans.packets, target));
    if (rate_plans.size() > kMaxCachedRatePlans) rate_plans.pop_back();
    return rate_plans.front();
  }

  std::shared_ptr<Device> device;
  std::shared_ptr<Stats> stats;
  Logger logger;
  EncoderPlans plans;
  RateControlContext context{plans.encode, logger};
  Batching batching = choose_encoder_batching(*device, plans);
  std::shared_ptr<CodestreamPool> pool = std::make_shared<CodestreamPool>(device, 3 * batching.get_frames_in_flight(),
                                                                          plans.encode.settings.headroom_bytes);
  std::mutex rate_plans_mutex;
  std::deque<std::shared_ptr<const RatePlan>> rate_plans;  // The newest is first.
  PeakCapacity table_peak = 0;
  SharedScratchDemand scratch_demand;
  FrameQueue<EncodeWorker> queue{*device, batching, [this] { return make_worker(); }};
};

Encoder::Encoder(std::shared_ptr<Device> device, const PictureFormat& format, const EncoderSettings& settings,
                 std::shared_ptr<Stats> stats, Logger logger)
    : state_(std::make_unique<State>(std::move(device), format, settings, std::move(stats), std::move(logger))) {}

Encoder::~Encoder() = default;

unsigned Encoder::get_optimal_frames_in_flight() const { return state_->queue.get_optimal_frames_in_flight(); }

std::future<EncodedFrame> Encoder::submit(const Picture& picture, RateTarget rate, LaunchPolicy launch_policy) {
  Picture submitted = prepare_picture(picture, state_->plans.input.format, *state_->device);
  return state_->queue.submit({.request = {std::move(submitted), state_->get_rate_plan(rate)}}, launch_policy);
}

uint16_t Encoder::get_rsiz(RateTarget rate) { return state_->get_rate_plan(rate)->limits.rsiz; }

}  // namespace j2k
