// Chooses an element's Device, and shares its CUDA context with the pipeline.
#pragma once

#include <gst/cuda/gstcuda.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

enum class BackendChoice : uint8_t { automatic, cuda, cpu };

// Compares the CUcontext handles, since an application may wrap one more than once. `element_context` may be null.
bool is_same_context(GstCudaContext* context, GstCudaContext* element_context);

class Backend {
 public:
  explicit Backend(GstElement* element) : element_(element) {}
  ~Backend() { close(); }

  // A `device_id` of -1 selects the pipeline's device. A `max_memory_bytes` of 0 is no limit. Throws Error if the
  // requested backend is unavailable.
  void open(BackendChoice choice, int device_id, uint64_t max_memory_bytes);
  void close();

  GstElement* get_element() const { return element_; }

  // Any thread may call these two.
  void set_context(GstContext* context);
  bool handle_context_query(GstQuery* query);

  // These are valid while the backend is open. The context and the stream are null on the CPU backend.
  const std::shared_ptr<Device>& get_device() const { return device_; }
  GstCudaContext* get_cuda_context() const { return context_; }
  // This stream orders other elements' work on buffers from this element's pools.
  GstCudaStream* get_cuda_stream() const { return stream_.get(); }

 private:
  void open_cuda(int device_id);
  bool find_context(int device_id);

  GstElement* element_;
  std::mutex mutex_;
  std::optional<int> requested_device_id_;  // Set only during `find_context`.
  GstCudaContext* context_ = nullptr;
  MiniObjectPtr<GstCudaStream> stream_;
  std::shared_ptr<Device> device_;
};

}  // namespace j2k
