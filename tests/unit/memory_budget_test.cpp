// Codecs on a device with little free memory run with fewer frames in flight, and produce the same bytes.
#include <glib.h>

#include <atomic>
#include <deque>

#include "codec/runtime/limited_device.h"
#include "codec/runtime/scheduling/memory_budget.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"

namespace j2k::test {
namespace {

// A GPU whose free memory the test controls. It allocates from the device under test.
class SmallGpuDevice final : public Device {
 public:
  explicit SmallGpuDevice(i64 free_bytes) : free_bytes(std::make_shared<std::atomic<i64>>(free_bytes)) {}

  bool is_host() const override { return false; }
  unsigned get_optimal_stream_count() const override { return 12; }
  u64 get_total_memory() const override { return u64{80} << 30; }
  u64 get_free_memory() const override {
    return reports_free_memory ? std::max<i64>(*free_bytes, 0) : get_total_memory();
  }
  MemoryBudget* get_memory_budget() const override { return &budget_; }

  Allocation allocate(size_t bytes) override {
    if ((*free_bytes -= static_cast<i64>(bytes)) < 0) {
      *free_bytes += static_cast<i64>(bytes);
      ++failure_count;
      throw Error(ErrorCode::out_of_device_memory, "the small GPU is full");
    }
    const Allocation memory = get_test_device()->allocate(bytes);
    return {memory.get(), [memory, counter = free_bytes, bytes](u8*) { *counter += static_cast<i64>(bytes); }};
  }
  Allocation allocate_pinned(size_t bytes) override { return get_test_device()->allocate_pinned(bytes); }
  std::unique_ptr<Stream> make_stream(Stats& stats) override { return get_test_device()->make_stream(stats); }

  std::shared_ptr<std::atomic<i64>> free_bytes;
  bool reports_free_memory = true;  // If not, only a failed allocation shows that memory is short.
  std::atomic<u32> failure_count = 0;

 private:
  mutable MemoryBudget budget_;
};

constexpr i64 kPlentyBytes = i64{1} << 30;

struct BudgetClip {
  explicit BudgetClip(BlockCoder coder) {
    settings.coder = coder;
    Random random(1);
    image = make_image(format, Content::sparse, random);
    source.write_image(image);
    codestream = encode(image, format, settings);
  }

  void expect_encodes(Encoder& encoder, u32 frame_count) const {
    std::deque<std::future<EncodedFrame>> results;
    while (results.size() < frame_count) results.push_back(encoder.submit(source.get_picture()));
    for (auto& result : results) g_assert_true(to_bytes(result.get()) == codestream);
  }

  void expect_decodes(Decoder& decoder, u32 frame_count) const {
    std::deque<TestPicture> pictures;
    while (pictures.size() < frame_count)
      pictures.emplace_back(*get_test_device(), format, PlaneLayout{.on_device = false});
    std::deque<std::future<DecodeResult>> results;
    for (const TestPicture& picture : pictures) results.push_back(decoder.submit(codestream, picture.get_picture()));
    for (u32 index = 0; index < frame_count; ++index) {
      g_assert_false(results[index].get().codestream_error.has_value());
      g_assert_cmpint(compute_peak_error(pictures[index].read_image(), image), ==, 0);
    }
  }

  // The device memory of an encoder and of a decoder with one frame in flight.
  std::pair<i64, i64> measure_single_frame_bytes() const {
    const auto device = std::make_shared<SmallGpuDevice>(kPlentyBytes);
    Encoder encoder(device, format, settings);
    expect_encodes(encoder, 1);
    const i64 encoder_bytes = kPlentyBytes - *device->free_bytes;
    Decoder decoder(device, read_image_info(codestream), format);
    expect_decodes(decoder, 1);
    return {encoder_bytes, kPlentyBytes - *device->free_bytes - encoder_bytes};
  }

  PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 320, 200);
  EncoderSettings settings;
  Image image;
  TestPicture source{*get_test_device(), format, {.on_device = false}};
  Bytes codestream;
};

const TestCase kBudgetHalf("/memory/slots-take-half-of-the-free-memory", [] {
  MemoryBudget budget;
  g_assert_cmpuint(budget.acquire_slots(1, 3, 100, 1000), ==, 3);
  g_assert_cmpuint(budget.acquire_slots(0, 9, 100, 1000), ==, 2);  // The first three are not allocated yet.
  budget.confirm_allocation(500);
  g_assert_cmpuint(budget.acquire_slots(0, 9, 100, 500), ==, 0);
  g_assert_cmpuint(budget.acquire_slots(0, 9, 100, 900), ==, 2);  // Another process has released memory.
  g_assert_cmpuint(budget.acquire_slots(1, 9, 100, 0), ==, 1);
  budget.confirm_allocation(300);
  budget.release_slots(800);
  g_assert_cmpuint(budget.acquire_slots(0, 9, 100, 1000), ==, 5);
});

const TestCase kBudgetOneFrame("/memory/one-frame-fits", [] {
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    const BudgetClip clip(coder);
    const auto [encoder_bytes, decoder_bytes] = clip.measure_single_frame_bytes();
    for (const bool reports_free_memory : {false, true}) {
      const auto device = std::make_shared<SmallGpuDevice>(encoder_bytes + decoder_bytes);
      device->reports_free_memory = reports_free_memory;
      const auto stats = std::make_shared<Stats>();
      // The decoder grows first, so the encoder's first frame fits only if the decoder releases memory.
      Decoder decoder(device, read_image_info(clip.codestream), clip.format, {}, stats);
      clip.expect_decodes(decoder, 24);
      Encoder encoder(device, clip.format, clip.settings);
      clip.expect_encodes(encoder, 24);
      clip.expect_decodes(decoder, 24);
      g_assert_cmpuint(stats->frame_count, ==, 48);
      g_assert_cmpuint(stats->damaged_frame_count, ==, 0);
      if (reports_free_memory) g_assert_cmpuint(decoder.get_optimal_frames_in_flight(), <=, 8);
      if (!reports_free_memory) g_assert_cmpuint(device->failure_count, >, 0);
    }
  }
});

const TestCase kBudgetNoFrame("/memory/no-frame-fits", [] {
  const BudgetClip clip(BlockCoder::ht);
  const i64 encoder_bytes = clip.measure_single_frame_bytes().first;
  const auto device = std::make_shared<SmallGpuDevice>(encoder_bytes - 1);
  Encoder encoder(device, clip.format, clip.settings);
  expect_error(ErrorCode::out_of_device_memory, "is full", [&] { encoder.submit(clip.source.get_picture()).get(); });
  ++*device->free_bytes;
  clip.expect_encodes(encoder, 4);
});

const TestCase kBudgetLimit("/memory/limit", [] {
  const BudgetClip clip(BlockCoder::part1);
  const i64 encoder_bytes = clip.measure_single_frame_bytes().first;
  const auto device = std::make_shared<SmallGpuDevice>(kPlentyBytes);
  {
    Encoder encoder(limit_device_memory(device, encoder_bytes), clip.format, clip.settings);
    clip.expect_encodes(encoder, 24);
    g_assert_cmpint(kPlentyBytes - *device->free_bytes, <=, encoder_bytes);
  }
  Encoder encoder(limit_device_memory(device, encoder_bytes - 1), clip.format, clip.settings);
  expect_error(ErrorCode::out_of_device_memory, "max-device-memory",
               [&] { encoder.submit(clip.source.get_picture()).get(); });
});

const TestCase kScratchDemand("/memory/scratch-follows-the-content", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY16_LE, 640, 512);
  constexpr double kStep = 0.0002;
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    EncoderSettings settings;
    settings.coder = coder;
    settings.wavelet = Wavelet::irreversible_9_7;
    Random random(1);
    const Image flat = make_flat_image(format, 0.3), noise = make_image(format, Content::noise, random);
    TestPicture picture(*get_test_device(), format, {});
    const auto encode_image = [&](Encoder& encoder, const Image& image) {
      picture.write_image(image);
      return to_bytes(encoder.submit(picture.get_picture(), kStep).get());
    };

    const auto device = std::make_shared<SmallGpuDevice>(kPlentyBytes);
    Encoder encoder(device, format, settings);
    const Bytes flat_stream = encode_image(encoder, flat);
    const i64 flat_bytes = kPlentyBytes - *device->free_bytes;
    g_assert_cmpfloat(compute_psnr(decode(encode_image(encoder, noise)), noise), >, 75);
    g_assert_cmpint(kPlentyBytes - *device->free_bytes, >, flat_bytes);
    g_assert_true(encode_image(encoder, flat) == flat_stream);

    // A frame whose demand does not fit fails alone.
    Encoder limited_encoder(std::make_shared<SmallGpuDevice>(flat_bytes), format, settings);
    g_assert_true(encode_image(limited_encoder, flat) == flat_stream);
    expect_error(ErrorCode::out_of_device_memory, "is full", [&] { encode_image(limited_encoder, noise); });
    g_assert_true(encode_image(limited_encoder, flat) == flat_stream);
  }
});

// Counts the events that are recorded.
class EventRecordingDevice final : public Device {
 public:
  bool is_host() const override { return false; }
  unsigned get_optimal_stream_count() const override { return 1; }
  Allocation allocate(size_t bytes) override { return get_test_device()->allocate(bytes); }
  Allocation allocate_pinned(size_t bytes) override { return get_test_device()->allocate_pinned(bytes); }
  std::unique_ptr<Stream> make_stream(Stats& stats) override { return get_test_device()->make_stream(stats); }
  StreamEvent record_event(void* /*cuda_stream*/) override {
    ++event_count;
    return nullptr;
  }

  std::atomic<u32> event_count = 0;
};

const TestCase kEventAtSubmit("/queues/event-is-recorded-at-submit", [] {
  const BudgetClip clip(BlockCoder::ht);
  const auto device = std::make_shared<EventRecordingDevice>();
  Picture picture = clip.source.get_picture();
  picture.stream = &picture;
  Encoder encoder(device, clip.format, clip.settings);
  auto result = encoder.submit(picture, {}, LaunchPolicy::deferred);  // No worker runs before `get`.
  g_assert_cmpuint(device->event_count, ==, 1);
  g_assert_true(to_bytes(result.get()) == clip.codestream);
  g_assert_cmpuint(device->event_count, ==, 1);
});

}  // namespace
}  // namespace j2k::test
