#include "codec/api/transcoding/transcoder.h"

#include <algorithm>
#include <utility>

#include "codec/transcoder/transcode_worker.h"

namespace j2k {
namespace {

// Part 1 blocks on either side are slow and fill few warps, so they need many frames in flight. Frames that become HT
// share their coefficient buffers.
Batching choose_transcoder_batching(const Device& device, const ImageInfo& image, BlockCoder coder) {
  u64 sample_count = 0;
  for (const ComponentInfo& component : image.components) sample_count += u64{component.width} * component.height;
  const bool is_ht = coder == BlockCoder::ht;
  return Batching::choose(device, std::max<u64>(sample_count, 1),
                          {.bytes_per_sample = is_ht ? 6U : 8U,
                           .samples_per_batch = 64'000'000,
                           .min_batch_frames = is_ht ? 4U : 5U,
                           .budget_bytes = u64{8} << 30,
                           .gpu_worker_count = is_ht ? 12U : 8U});
}

}  // namespace

struct Transcoder::State {
  State(std::shared_ptr<Device> device, const ImageInfo& image, const TranscoderSettings& settings,
        std::shared_ptr<Stats> stats)
      : device(std::move(device)),
        stats(std::move(stats)),
        batching(choose_transcoder_batching(*this->device, image, settings.coder)),
        pool(std::make_shared<CodestreamPool>(this->device, 3 * batching.get_frames_in_flight())),
        context{*this->device, *this->stats, settings, *pool} {}

  std::shared_ptr<Device> device;
  std::shared_ptr<Stats> stats;
  Batching batching;
  std::shared_ptr<CodestreamPool> pool;
  TranscodeContext context;
  FrameQueue<TranscodeWorker> queue{*device, batching, [this] { return std::make_unique<TranscodeWorker>(context); }};
};

Transcoder::Transcoder(std::shared_ptr<Device> device, const ImageInfo& image, const TranscoderSettings& settings,
                       std::shared_ptr<Stats> stats)
    : state_(std::make_unique<State>(std::move(device), image, settings, std::move(stats))) {}

Transcoder::~Transcoder() = default;

unsigned Transcoder::get_optimal_frames_in_flight() const { return state_->queue.get_optimal_frames_in_flight(); }

std::future<EncodedFrame> Transcoder::submit(std::span<const uint8_t> bytes, LaunchPolicy launch_policy) {
  return state_->queue.submit({.request = bytes}, launch_policy);
}

}  // namespace j2k
