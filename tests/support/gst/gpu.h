// Support for the tests that need a GPU.
#pragma once

#include <gst/cuda/gstcuda.h>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {

inline constexpr const char* kCudaCaps = "video/x-raw(memory:CUDAMemory)";

// Skips the program if the machine has fewer than `required_count` CUDA devices.
void require_gpus(int required_count);

// These look up CUDA driver functions that GStreamer does not wrap.
void* get_driver_symbol(const char* name);
template <class Function>
Function* get_driver_function(const char* name) {
  return reinterpret_cast<Function*>(get_driver_symbol(name));
}

GstCudaMemory* get_cuda_memory(const BufferPtr& buffer);
CapsPtr make_cuda_caps(const GstVideoInfo& info);

// A CUDA context and stream, as an application would create them.
class Gpu {
 public:
  // Takes ownership of the reference to `context`.
  explicit Gpu(GstCudaContext* context);

  GstCudaContext* get_cuda_context() const { return context_.get(); }
  GstCudaStream* get_stream() const { return stream_.get(); }
  GstContext* get_gst_context() const { return gst_context_.get(); }

  // Returns the frame of `make_frame` in CUDA memory.
  BufferPtr make_cuda_frame(const GstVideoInfo& info, int frame_index, bool has_stream = true) const;
  // Returns an inactive pool that is configured with the stream.
  ObjectPtr<GstBufferPool> make_pool(const GstVideoInfo& info) const;
  // Enqueues a 250 ms delay and then a copy, so that work which does not wait for the stream runs before the copy.
  // If `destination` has no stream, the legacy default stream is used.
  void enqueue_delayed_copy(const BufferPtr& destination, const BufferPtr& source) const;

 private:
  ObjectPtr<GstCudaContext> context_;
  MiniObjectPtr<GstCudaStream> stream_;
  MiniObjectPtr<GstContext> gst_context_;
};

// Returns an instance that all tests share, because creating a context is slow.
const Gpu& get_gpu();

}  // namespace j2k::test
