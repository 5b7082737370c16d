#include "codec/api/decoder.h"

#include <algorithm>
#include <utility>

#include "codec/decoder/decode_worker.h"
#include "codec/dwt/subband_params.h"

namespace j2k {
namespace {

// The kernels of one buffer run in sequence, and some are small. With two buffers, HT decoding is up to a tenth slower.
constexpr unsigned kGpuCoefficientBufferCount = 3;

u64 count_decoded_samples(const DecoderConfig& config) {
  u64 sample_count = 0;
  for (const ComponentInfo& component : config.image.components)
    sample_count += u64{component.width} * component.height;
  return std::max(sample_count, config.get_output_format().get_sample_count());
}

Workload get_decoder_workload(const DecoderConfig& config) {
  const u64 bytes_per_sample = config.conversion ? 8 : 6;
  if (!config.image.has_part1_blocks) {
    return {.bytes_per_sample = bytes_per_sample,
            .samples_per_batch = 32'000'000,
            .budget_bytes = u64{5} << 29,
            .gpu_worker_count = 8};
  }
  // Part 1 blocks are slow and fill few warps, so they need many more frames in flight. Parsing more blocks takes
  // longer too.
  return {.bytes_per_sample = bytes_per_sample,
          .samples_per_batch = 48'000'000,
          .min_batch_frames = count_decoded_samples(config) > 20'000'000 ? 4U : 3U,
          .budget_bytes = u64{8} << 30,
          .gpu_worker_count = 12};
}

// Sub-batches save most of a Part 1 batch's memory. They would cost HT a tenth of its speed, through smaller launches.
size_t choose_sub_batch_frames(const DecoderConfig& config, const Batching& batching) {
  return config.image.has_part1_blocks ? ceil_div(u64{16'000'000}, count_decoded_samples(config))
                                       : batching.max_batch_frames;
}

}  // namespace

struct Decoder::State {
  State(std::shared_ptr<Device> device, DecoderConfig config, std::shared_ptr<Stats> stats)
      : device(std::move(device)), stats(std::move(stats)), config(std::move(config)) {}

  std::shared_ptr<Device> device;
  std::shared_ptr<Stats> stats;
  DecoderConfig config;
  Batching batching = Batching::choose(*device, count_decoded_samples(config), get_decoder_workload(config));
  PeakCapacities peak_capacities;
  SharedBufferPool coefficient_pool{*device, device->is_host() ? batching.worker_count : kGpuCoefficientBufferCount};
  FrameQueue<DecodeWorker> queue{*device, batching, [this] {
                                   return std::make_unique<DecodeWorker>(*device, *stats, config, peak_capacities,
                                                                         coefficient_pool,
                                                                         choose_sub_batch_frames(config, batching));
                                 }};
};

bool is_consistent(std::span<const uint8_t> bytes, uint64_t max_pixels) {
  const Codestream codestream = read_codestream(Jp2Container(bytes).codestream, max_pixels);
  if (codestream.error) return false;
  DecoderSettings settings;
  settings.max_pixels = max_pixels;
  const DecodePlan plan(codestream.parameters, settings);
  std::vector<SubbandParams> subbands;
  compute_subband_params(plan.parameters, plan.layout, codestream.quantisation, CodecDirection::decode, subbands);
  BlockList blocks;
  blocks.begin_frame(plan.layout, bytes);
  return !PacketReader(plan.layout, plan.packet_orders, settings.max_layers)
              .read_packets(codestream, subbands, blocks) &&
         !blocks.finish_frame();
}

Decoder::Decoder(std::shared_ptr<Device> device, const ImageInfo& image, const PictureFormat& format,
                 const DecoderSettings& settings, std::shared_ptr<Stats> stats)
    : state_(std::make_unique<State>(std::move(device), DecoderConfig{image, format, settings}, std::move(stats))) {}

Decoder::~Decoder() = default;

unsigned Decoder::get_optimal_frames_in_flight() const { return state_->queue.get_optimal_frames_in_flight(); }

std::future<DecodeResult> Decoder::submit(std::span<const uint8_t> bytes, const Picture& picture,
                                          LaunchPolicy launch_policy) {
  return state_->queue.submit(
      {.request = {bytes, prepare_picture(picture, state_->config.get_output_format(), *state_->device)}},
      launch_policy);
}

}  // namespace j2k
