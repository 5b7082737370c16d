#include "cuda/cuda_device.h"

#include <map>
#include <mutex>
#include <utility>

#include "codec/runtime/scheduling/memory_budget.h"
#include "cuda/context.h"
#include "cuda/copy_kernel.h"
#include "cuda/cuda_stream.h"
#include "cuda/event.h"

namespace j2k {
namespace {

// All contexts of one GPU share its memory.
std::shared_ptr<MemoryBudget> get_gpu_memory_budget(int ordinal) {
  static std::mutex mutex;
  static std::map<int, std::shared_ptr<MemoryBudget>> budgets;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<MemoryBudget>& budget = budgets[ordinal];
  if (!budget) budget = std::make_shared<MemoryBudget>();
  return budget;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(std::shared_ptr<CudaContext> context) : context_(std::move(context)) {
    const ContextScope scope(*context_);
    check_cuda(load_copy_kernel(), "to load the kernels for this GPU");
    size_t free_bytes = 0;
    check_cuda(cudaMemGetInfo(&free_bytes, &total_memory_bytes_), "to query the GPU's memory size");
    int ordinal = 0;
    check_cuda(cudaGetDevice(&ordinal), "to identify the context's GPU");
    budget_ = get_gpu_memory_budget(ordinal);
  }

  bool is_host() const override { return false; }
  // Streams beyond the GPU's 8 hardware channels serialise, so they help only while their threads do host work.
  unsigned get_optimal_stream_count() const override { return 13; }

  uint64_t get_total_memory() const override { return total_memory_bytes_; }
  // If the query fails, the result is 0, and the next allocation reports the error.
  uint64_t get_free_memory() const override {
    const ContextScope scope(*context_);
    size_t free_bytes = 0, total_bytes = 0;
    return cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess ? free_bytes : 0;
  }
  MemoryBudget* get_memory_budget() const override { return budget_.get(); }

  Allocation allocate(size_t bytes) override {
    return allocate_with(
        bytes, ErrorCode::out_of_device_memory, "device",
        [](void** data, size_t size) { return cudaMalloc(data, size); }, cudaFree);
  }
  Allocation allocate_pinned(size_t bytes) override {
    const auto allocate_portable = [](void** data, size_t size) {
      return cudaHostAlloc(data, size, cudaHostAllocPortable);
    };
    return allocate_with(bytes, ErrorCode::out_of_host_memory, "pinned", allocate_portable, cudaFreeHost);
  }

  std::unique_ptr<Stream> make_stream(Stats& stats) override { return make_cuda_stream(context_, stats); }
  StreamEvent record_event(void* cuda_stream) override {
    const ContextScope scope(*context_);
    const auto stream = static_cast<cudaStream_t>(cuda_stream);
    // A query submits nothing to the GPU, and saves the worker its wait. An event on the legacy stream also covers
    // other streams.
    if (stream != cudaStreamLegacy && cudaStreamQuery(stream) == cudaSuccess) return nullptr;
    return events_->record_event(stream);
  }

 private:
  Allocation allocate_with(size_t bytes, ErrorCode out_of_memory_code, const char* memory_kind,
                           cudaError_t (*allocate_fn)(void**, size_t), cudaError_t (*free_fn)(void*)) {
    const ContextScope scope(*context_);
    void* memory = nullptr;
    if (const cudaError_t status = allocate_fn(&memory, bytes); status != cudaSuccess) {
      throw Error(status == cudaErrorMemoryAllocation ? out_of_memory_code : ErrorCode::device_failure,
                  "cannot allocate ", bytes, " bytes of ", memory_kind, " memory: ", cudaGetErrorString(status));
    }
    return {static_cast<uint8_t*>(memory), [context = context_, free_fn](uint8_t* data) {
              const ContextScope free_scope(*context);
              free_fn(data);
            }};
  }

  std::shared_ptr<CudaContext> context_;
  size_t total_memory_bytes_ = 0;
  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<EventPool> events_ = std::make_shared<EventPool>(context_);
};

}  // namespace

std::shared_ptr<Device> make_cuda_device(std::shared_ptr<CudaContext> context) {
  return std::make_shared<CudaDevice>(std::move(context));
}

std::shared_ptr<Device> make_cuda_device(int ordinal) {
  check_cuda(cudaSetDevice(ordinal), concatenate("to select GPU ", ordinal).c_str());
  return make_cuda_device(borrow_context(nullptr));
}

}  // namespace j2k
