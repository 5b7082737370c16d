#include "gst/common/memory/backend.h"

#include <utility>

#include "codec/api/runtime.h"
#include "cuda/cuda_device.h"
#include "gst/common/error_reporting.h"
#include "gst/common/logging.h"

namespace j2k {
namespace {

class SharedContext final : public CudaContext {
 public:
  explicit SharedContext(GstCudaContext* context) : context_(GST_CUDA_CONTEXT(gst_object_ref(context))) {}

  void push() noexcept override { gst_cuda_context_push(context_.get()); }
  void pop() noexcept override { gst_cuda_context_pop(nullptr); }

 private:
  ObjectPtr<GstCudaContext> context_;
};

// Returns at least 1, or throws an Error that gives the reason.
int count_cuda_devices() {
  if (!gst_cuda_load_library())
    throw Error(ErrorCode::device_failure, "the NVIDIA driver's CUDA library could not be loaded");
  int count = 0;
  CUresult result = CuInit(0);
  if (result == CUDA_SUCCESS) result = CuDeviceGetCount(&count);
  if (result != CUDA_SUCCESS) {
    const char* reason = nullptr;
    CuGetErrorString(result, &reason);
    throw Error(ErrorCode::device_failure, "CUDA initialisation failed: ", reason ? reason : "unknown error");
  }
  if (count == 0) throw Error(ErrorCode::device_failure, "the NVIDIA driver reports no CUDA device");
  return count;
}

}  // namespace

bool is_same_context(GstCudaContext* context, GstCudaContext* element_context) {
  return element_context && gst_cuda_context_get_handle(context) == gst_cuda_context_get_handle(element_context);
}

void Backend::open(BackendChoice choice, int device_id, uint64_t max_memory_bytes) {
  if (choice != BackendChoice::cpu) {
    try {
      open_cuda(device_id);
      device_ = limit_device_memory(std::move(device_), max_memory_bytes);
      J2K_INFO(element_, "backend: CUDA, cuda-device-id=%d, context %" GST_PTR_FORMAT, device_id, context_);
      return;
    } catch (const Error& error) {
      close();
      if (choice == BackendChoice::cuda || error.get_scope() != ErrorScope::device) throw;
      post_warning(element_, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                   "Running on the CPU, which is much slower", error);
    }
  }
  device_ = limit_device_memory(make_cpu_device(), max_memory_bytes);
  J2K_INFO(element_, "backend: CPU (%s)", choice == BackendChoice::cpu ? "backend=cpu" : "CUDA is unavailable");
}

void Backend::open_cuda(int device_id) {
  const int count = count_cuda_devices();
  if (device_id >= count) {
    throw Error(ErrorCode::invalid_argument, "cuda-device-id is ", device_id, ", but the last CUDA device ID is ",
                count - 1);
  }
  if (!find_context(device_id)) throw Error(ErrorCode::device_failure, "a CUDA context could not be created");
  device_ = make_cuda_device(std::make_shared<SharedContext>(context_));
  stream_.reset(gst_cuda_stream_new(context_));
  if (!stream_) throw Error(ErrorCode::device_failure, "a CUDA stream could not be created");
}

bool Backend::find_context(int device_id) {
  const auto set_requested_device_id = [this](std::optional<int> device) {
    const std::scoped_lock lock(mutex_);
    requested_device_id_ = device;
  };
  set_requested_device_id(device_id);
  // A context that was set earlier is checked only here, where device_id is final.
  const MiniObjectPtr<GstContext> existing_context(gst_element_get_context(element_, GST_CUDA_CONTEXT_TYPE));
  if (existing_context) set_context(existing_context.get());
  // mutex_ is not held: the search holds a process-wide lock while it queries peers, which may be searching too.
  const bool found = gst_cuda_ensure_element_context(element_, device_id, &context_);
  set_requested_device_id(std::nullopt);
  return found;
}

void Backend::close() {
  device_.reset();
  stream_.reset();
  const std::scoped_lock lock(mutex_);
  gst_clear_object(&context_);
}

void Backend::set_context(GstContext* context) {
  const std::scoped_lock lock(mutex_);
  if (requested_device_id_) gst_cuda_handle_set_context(element_, context, *requested_device_id_, &context_);
}

bool Backend::handle_context_query(GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT) return false;
  const std::scoped_lock lock(mutex_);
  return gst_cuda_handle_context_query(element_, query, context_);
}

}  // namespace j2k
