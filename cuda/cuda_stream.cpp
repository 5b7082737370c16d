#include "cuda/cuda_stream.h"

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "codec/runtime/int_math.h"
#include "codec/runtime/kernel.h"
#include "cuda/context.h"
#include "cuda/copy_kernel.h"
#include "cuda/event.h"
#include "cuda/launch_queue.h"
#include "cuda/staging.h"

namespace j2k {
namespace {

using StreamHandle = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

int choose_priority(KernelPriority priority, u64 warp_count) {
  constexpr u64 kLargeLaunchMinWarps = 2500;
  if (priority == KernelPriority::low) return kLowPriority;
  return priority == KernelPriority::high || warp_count < kLargeLaunchMinWarps ? kHighPriority : kMediumPriority;
}

StreamHandle create_stream_handle() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, kHighPriority), "to create a stream");
  return {stream, cudaStreamDestroy};
}

class CudaStream final : public Stream {
 public:
  CudaStream(std::shared_ptr<CudaContext> context, Stats& stats) : context_(std::move(context)), stats_(stats) {
    scope_.reset();
  }
  ~CudaStream() override { scope_.emplace(*context_); }

  void copy(const Transfer& transfer) override {
    enqueue(transfer.direction == CopyKind::to_device ? "upload" : "download",
            [&] { return staging_.copy(transfer, launches_); });
  }

  void fill(void* destination, u8 value, size_t bytes, size_t row_count, size_t pitch) override {
    enqueue("fill", [&] { return cudaMemset2DAsync(destination, pitch, value, bytes, row_count, launches_.flush()); });
  }

  void launch_kernel(const KernelInfo& kernel, const void* arguments, u32 work_item_count, u32 frame_count) override {
    enqueue(kernel.name, [&] {
      launches_.add_launch({.name = kernel.name,
                            .function = kernel.cuda_function,
                            .priority = choose_priority(kernel.priority, u64{work_item_count} * frame_count),
                            .threads_per_block = 32 * kernel.warps_per_block,
                            .block_count_x = ceil_div(work_item_count, kernel.warps_per_block),
                            .block_count_y = frame_count,
                            .arguments = copy_object_bytes(arguments, kernel.argument_bytes),
                            .count = work_item_count});
      return cudaSuccess;
    });
  }

  StreamEvent record_event() override {
    const ContextScope scope(*context_);
    return events_->record_event(launches_.flush());
  }

  void wait_for_event(const StreamEvent& event) override {
    const ContextScope scope(*context_);
    check_cuda(cudaStreamWaitEvent(launches_.flush(), static_cast<cudaEvent_t>(event.get())),
               "to wait for another stream");
  }

  void synchronize(bool low_latency) override {
    const ContextScope scope(*context_);
    launches_.flush();
    // Waking a blocked thread takes up to 0.1 ms, which is significant only for short work.
    constexpr std::chrono::microseconds kMaxSpinDuration{1500};
    const auto deadline = std::chrono::steady_clock::now() + kMaxSpinDuration;
    cudaError_t status = cudaErrorNotReady;
    while (low_latency && status == cudaErrorNotReady && std::chrono::steady_clock::now() < deadline) {
      status = cudaStreamQuery(stream_.get());
    }
    if (status == cudaErrorNotReady) {
      status = cudaEventRecord(completion_event_.get(), stream_.get());
      if (status == cudaSuccess) status = cudaEventSynchronize(completion_event_.get());
    }
    staging_.finish_transfers(status == cudaSuccess);
    const size_t timing_count = std::exchange(timing_count_, 0);
    check_cuda(status, "while processing a frame");
    for (const Timing& timing : std::span(timings_).first(timing_count)) {
      float milliseconds = 0;
      check_cuda(cudaEventElapsedTime(&milliseconds, timing.start.get(), timing.end.get()), "to read a timing event");
      stats_.add_time(timing.name, milliseconds / 1e3);
    }
  }

  // Errors are ignored here, since a persistent error recurs in the next frame.
  void warm_up() noexcept override try {
    const ContextScope scope(*context_);
    cudaPointerAttributes unused{};
    cudaPointerGetAttributes(&unused, &unused);
    cudaEventRecord(warm_up_event_.get(), stream_.get());
    launches_.add_launch(make_copy_launch(nullptr, nullptr, 0));
    cudaStreamQuery(launches_.flush());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }

 private:
  struct Timing {
    const char* name = nullptr;
    Event start = make_event(cudaEventDefault);
    Event end = make_event(cudaEventDefault);
  };

  template <class Call>
  void enqueue(const char* name, Call call) {
    const ContextScope scope(*context_);
    const bool is_timed = stats_.collect_timings;
    if (is_timed) {
      if (timing_count_ == timings_.size()) timings_.emplace_back();
      timings_[timing_count_].name = name;
      check_cuda(cudaEventRecord(timings_[timing_count_].start.get(), launches_.flush()), "to record a timing event");
    }
    if (const cudaError_t status = call(); status != cudaSuccess) {
      check_cuda(status, (std::string("to enqueue the operation ") + name).c_str());
    }
    if (is_timed)
      check_cuda(cudaEventRecord(timings_[timing_count_++].end.get(), launches_.flush()), "to record a timing event");
  }

  std::shared_ptr<CudaContext> context_;
  // Keeps the context current while the members below are constructed and destroyed.
  std::optional<ContextScope> scope_{std::in_place, *context_};
  Stats& stats_;
  StreamHandle stream_ = create_stream_handle();
  LaunchQueue launches_{stream_.get()};
  Event warm_up_event_ = make_event(cudaEventDisableTiming);
  Event completion_event_ = make_event(cudaEventDisableTiming | cudaEventBlockingSync);
  std::shared_ptr<EventPool> events_ = std::make_shared<EventPool>(context_);
  StagingBuffers staging_;
  std::vector<Timing> timings_;
  size_t timing_count_ = 0;
};

}  // namespace

std::unique_ptr<Stream> make_cuda_stream(std::shared_ptr<CudaContext> context, Stats& stats) {
  return std::make_unique<CudaStream>(std::move(context), stats);
}

}  // namespace j2k
