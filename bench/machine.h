// The hardware under test: CUDA device 0 with its primary context, or the CPU if there is no GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <string>

#include "bench/inputs/samples.h"
#include "bench/inputs/workloads.h"
#include "codec/api/encoder.h"
#include "codec/api/picture.h"
#include "codec/api/runtime.h"

namespace j2k::bench {

void check_cuda(cudaError_t status);

struct Frame {
  std::shared_ptr<void> owner;
  Picture picture;
  PictureFormat format;
};

// A Machine may be used only by the thread that created it, except for `get_used_device_bytes`.
class Machine {
 public:
  explicit Machine(bool use_gpu);

  bool has_gpu() const { return !device_->is_host(); }
  const std::string& get_name() const { return name_; }
  const std::shared_ptr<Device>& get_device() const { return device_; }

  // Returns false after a device error has made CUDA unusable in this process.
  bool is_operational() const { return !has_gpu() || cudaDeviceSynchronize() == cudaSuccess; }

  // Returns the device memory in use by all processes, or 0 on the CPU.
  size_t get_used_device_bytes() const;

  // Returns the throughput of cudaMemcpyAsync to or from pinned memory in GB/s, or 0 on the CPU.
  double measure_pcie_bandwidth(CopyKind copy_kind);

  // Allocates device memory as GStreamer's CUDA allocator does: one allocation and one pitch for all planes.
  Frame allocate_frame(const PictureFormat& format);
  // Writes `samples` to each of `frames`, in host or device memory, repeated `repeat_count` times in x and y.
  void write_frames(const Samples& samples, const std::vector<Frame>& frames, uint32_t repeat_count = 1);
  // Returns the bottom-right subpicture of a frame that repeats its picture `repeat_count` times in x and y.
  Samples read_frame(const Frame& frame, uint32_t repeat_count = 1);

  EncodedFrame copy_codestream(const EncodedFrame& codestream, HostMemory memory);

 private:
  // Returns a picture in `format` that is backed by `staging_`.
  Picture make_staging_picture(const PictureFormat& format);
  void transfer_planes(CopyKind copy_kind, const Picture& staging_picture, const Frame& frame, uint32_t column_index,
                       uint32_t row_index);

  std::string name_;
  std::shared_ptr<Device> device_;
  Stats unused_stats_;
  std::unique_ptr<Stream> stream_;
  EncodedFrame staging_;
};

// Returns the format of one of a frame's `repeat_count` x `repeat_count` subpictures.
PictureFormat get_subpicture_format(PictureFormat format, uint32_t repeat_count);

inline std::span<const uint8_t> get_bytes(const EncodedFrame& codestream) {
  return {codestream.data.get(), codestream.size};
}

// Returns the resident set size of this process.
double get_resident_mib();

}  // namespace j2k::bench
