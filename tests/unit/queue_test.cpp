// Tests the frame queues with concurrent callers, early destruction and injected faults. tests/sanitize runs this file
// under TSan.
#include <glib.h>
#include <sched.h>

#include <deque>
#include <thread>

#include "codec/runtime/cpu/cpu_device.h"
#include "codec/runtime/scheduling/frame_queue.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/faulty_device.h"
#include "tests/support/stub_device.h"

namespace j2k::test {
namespace {

constexpr u32 kCallerCount = 4, kFramesPerCaller = 12, kStreamCount = 4;

// Each caller has a different picture, so that a result delivered to the wrong caller is detected.
struct QueueFixture {
  explicit QueueFixture(BlockCoder coder) {
    settings.coder = coder;
    Random random(0);
    for (u32 caller_index = 0; caller_index < kCallerCount; ++caller_index) {
      const Image image = make_image(format, Content::noise, random);
      pictures.emplace_back(*get_test_device(), format, PlaneLayout{.on_device = false}).write_image(image);
      streams.push_back(encode(image, format, settings, rate));
      decoded.push_back(decode(streams.back()));
    }
  }

  PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_I420, 24, 12);
  EncoderSettings settings;
  RateTarget rate{0, 400};
  std::deque<TestPicture> pictures;
  std::vector<Bytes> streams;
  std::vector<Image> decoded;
};

void run_on_caller_threads(auto body) {
  std::vector<std::jthread> threads;
  threads.reserve(kCallerCount);
  for (u32 caller_index = 0; caller_index < kCallerCount; ++caller_index) threads.emplace_back(body, caller_index);
}

// Shares one encoder and one decoder between all callers. Returns the number of frames that failed with the injected
// fault; all others must be exact. `deferred_per_four` of every four frames use LaunchPolicy::deferred.
u32 run_shared_codecs(const QueueFixture& fixture, const std::shared_ptr<FaultInjector>& injector,
                      u32 deferred_per_four, u32 stream_count = kStreamCount) {
  const auto device = std::make_shared<FaultyDevice>(get_test_device(), injector, stream_count);
  const auto stats = std::make_shared<Stats>();
  stats->collect_timings = true;
  struct PendingFrame {
    TestPicture picture;
    std::future<EncodedFrame> encoded = {};
    std::future<DecodeResult> decoded = {};
  };
  std::deque<PendingFrame> frames[kCallerCount];
  std::atomic<u32> failed_count = 0;
  const auto check_or_count_failure = [&](auto check) {
    try {
      check();
    } catch (const Error& error) {
      g_assert_cmpstr(error.what(), ==, kInjectedFault);
      ++failed_count;
    }
  };
  const auto check_oldest_frame = [&](u32 caller_index) {
    PendingFrame& frame = frames[caller_index].front();
    check_or_count_failure([&] { g_assert_true(to_bytes(frame.encoded.get()) == fixture.streams[caller_index]); });
    check_or_count_failure([&] {
      g_assert_false(frame.decoded.get().codestream_error.has_value());
      g_assert_cmpint(compute_peak_error(frame.picture.read_image(), fixture.decoded[caller_index]), ==, 0);
    });
    frames[caller_index].pop_front();
  };
  {
    Encoder encoder(device, fixture.format, fixture.settings, stats);
    Decoder decoder(device, read_image_info(fixture.streams[0]), fixture.format, {}, stats);
    run_on_caller_threads([&](u32 caller_index) {
      for (u32 index = 0; index < kFramesPerCaller; ++index) {
        PendingFrame& frame =
            frames[caller_index].emplace_back(TestPicture(*get_test_device(), fixture.format, {.on_device = false}));
        const LaunchPolicy launch_policy =
            (index + caller_index) % 4 < deferred_per_four ? LaunchPolicy::deferred : LaunchPolicy::async;
        frame.encoded = encoder.submit(fixture.pictures[caller_index].get_picture(), fixture.rate, launch_policy);
        frame.decoded = decoder.submit(fixture.streams[caller_index], frame.picture.get_picture(), launch_policy);
        if (index % 3 == 1) check_oldest_frame(caller_index);
        stats->get_timings();
      }
    });
  }  // Destroys the encoder and the decoder with frames in flight.
  run_on_caller_threads([&](u32 caller_index) {
    while (!frames[caller_index].empty()) check_oldest_frame(caller_index);
  });
  return failed_count;
}

const TestCase kQueuesShared("/queues/shared", [] {
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1})
    g_assert_cmpuint(run_shared_codecs(QueueFixture(coder), std::make_shared<FaultInjector>(INT32_MAX), 0), ==, 0);
});

const TestCase kQueuesDeferredLaunch("/queues/deferred-launch", [] {
  const QueueFixture fixture(BlockCoder::ht);
  for (const u32 stream_count : {1U, kStreamCount}) {
    for (const u32 deferred_per_four : {2, 4})
      g_assert_cmpuint(
          run_shared_codecs(fixture, std::make_shared<FaultInjector>(INT32_MAX), deferred_per_four, stream_count), ==,
          0);
  }
});

struct ThreadIdWorker {
  using Task = FrameTask<int, std::thread::id>;

  static void run(std::span<Task> batch, bool /*low_latency*/) {
    for (Task& task : batch) task.result = std::this_thread::get_id();
  }
  static void synchronize_after_error() noexcept {}
};

const TestCase kQueuesExecutingThread("/queues/executing-thread", [] {
  FrameQueue<ThreadIdWorker> queue(*get_test_device(), {}, [] { return std::make_unique<ThreadIdWorker>(); });
  g_assert_true(queue.submit({0}, LaunchPolicy::deferred).get() == std::this_thread::get_id());
  g_assert_true(queue.submit({0}, LaunchPolicy::async).get() != std::this_thread::get_id());
});

struct BatchSizeWorker {
  using Task = FrameTask<std::shared_future<void>, size_t>;

  static void run(std::span<Task> batch, bool /*low_latency*/) {
    for (Task& task : batch) {
      task.request.wait();
      task.result = batch.size();
    }
  }
  static void synchronize_after_error() noexcept {}
};

const TestCase kQueuesQueuedLaunch("/queues/queued-frames-add-no-slot", [] {
  std::atomic<u32> worker_count = 0;
  FrameQueue<BatchSizeWorker> queue(*get_test_device(), {.worker_count = 4, .max_batch_frames = 4}, [&] {
    ++worker_count;
    worker_count.notify_all();
    return std::make_unique<BatchSizeWorker>();
  });
  std::promise<void> stall_end;
  const std::shared_future<void> stall = stall_end.get_future();
  std::deque<std::future<size_t>> results;
  results.push_back(queue.submit({stall}, LaunchPolicy::queued));
  worker_count.wait(0);
  while (results.size() < 12) results.push_back(queue.submit({stall}, LaunchPolicy::queued));
  stall_end.set_value();
  for (auto& batch_size : results) g_assert_cmpuint(batch_size.get(), ==, 1);
  g_assert_cmpuint(worker_count, ==, 1);
});

const TestCase kQueuesFaults("/queues/faults", [] {
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    const QueueFixture fixture(coder);
    for (const u32 seed : get_seeds(0, 10)) {
      const i32 call_index = 11 * static_cast<i32>(seed);
      const auto injector = std::make_shared<FaultInjector>(call_index, call_index % 2 == 1);
      g_assert_cmpuint(run_shared_codecs(fixture, injector, seed % 5), >, 0);
      g_assert_cmpint(injector.use_count(), ==, 1);
    }
  }
});

struct FakeGpuDevice final : StubDevice {
  explicit FakeGpuDevice(u64 total_bytes) : total_bytes(total_bytes) {}
  unsigned get_optimal_stream_count() const override { return 12; }
  u64 get_total_memory() const override { return total_bytes; }

  u64 total_bytes;
};

const TestCase kQueuesMemoryBudget("/queues/memory-budget", [] {
  const auto count_batched_frames = [](u64 memory_gib, u64 sample_count, u64 min_frame_count = 1) {
    const Workload workload{.bytes_per_sample = 10,
                            .min_batch_frames = min_frame_count,
                            .budget_bytes = u64{6} << 30,
                            .gpu_worker_count = 8};
    const Batching batching = Batching::choose(FakeGpuDevice(memory_gib << 30), sample_count, workload);
    return batching.worker_count * batching.max_batch_frames;
  };
  constexpr u64 kUhdSampleCount = u64{3840} * 2160 * 2;
  g_assert_cmpuint(count_batched_frames(80, kUhdSampleCount), ==, 24);
  g_assert_cmpuint(count_batched_frames(80, kUhdSampleCount, 4), ==, 32);
  g_assert_cmpuint(count_batched_frames(80, 3 * kUhdSampleCount, 4), ==, 8);  // The budget overrides the minimum.
  g_assert_cmpuint(count_batched_frames(4, kUhdSampleCount), ==, 6);
  g_assert_cmpuint(count_batched_frames(80, 16 * kUhdSampleCount), ==, 6);  // Exceeds the budget.
  g_assert_cmpuint(count_batched_frames(4, 16 * kUhdSampleCount), ==, 1);
});

const TestCase kQueuesCpuAffinity("/queues/cpu-affinity", [] {
  std::thread([] {
    cpu_set_t single_cpu{};
    CPU_SET(sched_getcpu(), &single_cpu);
    g_assert_cmpint(sched_setaffinity(0, sizeof single_cpu, &single_cpu), ==, 0);
    g_assert_cmpuint(make_cpu_device()->get_optimal_stream_count(), ==, 1);
  }).join();
});

}  // namespace
}  // namespace j2k::test
