#include "codec/runtime/cpu/cpu_device.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "codec/runtime/cpu/thread_pool.h"
#include "codec/runtime/error.h"
#include "codec/runtime/kernel.h"
#include "codec/runtime/stopwatch.h"

namespace j2k {
namespace {

// Executes each call synchronously. With many frames each core has a stream; with few, the thread pool uses the rest.
class CpuStream final : public Stream {
 public:
  CpuStream(ThreadPool& thread_pool, Stats& stats) : thread_pool_(thread_pool), stats_(stats) {}

  void copy(const Transfer& transfer) override { copy_on_host(transfer); }
  void fill(void* device, u8 value, size_t bytes, size_t rows, size_t pitch) override {
    for (size_t row = 0; row < rows; ++row) std::memset(static_cast<u8*>(device) + row * pitch, value, bytes);
  }
  void launch_kernel(const KernelInfo& kernel, const void* arguments, u32 work_item_count, u32 frame_count) override {
    constexpr u32 kMaxChunks = 128;  // Work items differ in cost, so each core should get several chunks.
    const Stopwatch stopwatch(stats_, kernel.name);
    const u32 chunk_size = round_up(ceil_div(work_item_count, kMaxChunks), kernel.warps_per_block);
    const u32 chunk_count = ceil_div(work_item_count, chunk_size);
    thread_pool_.parallel_for(chunk_count * frame_count, [&](u32 chunk) {
      const u32 first = chunk % chunk_count * chunk_size;
      kernel.run_on_host(arguments, first, std::min(first + chunk_size, work_item_count), chunk / chunk_count);
    });
  }
  StreamEvent record_event() override { return nullptr; }
  void wait_for_event(const StreamEvent& /*event*/) override {}
  void synchronize(bool /*low_latency*/) override {}

 private:
  ThreadPool& thread_pool_;
  Stats& stats_;
};

class CpuDevice final : public Device {
 public:
  bool is_host() const override { return true; }
  unsigned get_optimal_stream_count() const override { return thread_pool_.get_core_count(); }

  Allocation allocate(size_t bytes) override {
    constexpr std::align_val_t kAlignment{256};
    void* memory = ::operator new(bytes, kAlignment, std::nothrow);
    if (memory == nullptr)
      throw Error(ErrorCode::out_of_host_memory, "cannot allocate ", bytes, " bytes of host memory");
    return {static_cast<u8*>(memory), [](u8* data) { ::operator delete(data, kAlignment); }};
  }
  Allocation allocate_pinned(size_t bytes) override { return allocate(bytes); }

  std::unique_ptr<Stream> make_stream(Stats& stats) override {
    return std::make_unique<CpuStream>(thread_pool_, stats);
  }

 private:
  ThreadPool thread_pool_{count_usable_cores()};
};

}  // namespace

std::shared_ptr<Device> make_cpu_device() { return std::make_shared<CpuDevice>(); }

}  // namespace j2k
