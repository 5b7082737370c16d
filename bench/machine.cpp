#include "bench/machine.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>

#include "codec/api/runtime.h"
#include "cuda/cuda_device.h"

namespace j2k::bench {

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw Error(ErrorCode::device_failure, "CUDA call failed: ", cudaGetErrorString(status));
}

PictureFormat get_subpicture_format(PictureFormat format, uint32_t repeat_count) {
  format.width /= repeat_count;
  format.height /= repeat_count;
  return format;
}

Machine::Machine(bool use_gpu) {
  cudaDeviceProp properties{};
  if (!use_gpu) {
    device_ = make_cpu_device();
    name_ = "CPU backend";
  } else if (const cudaError_t status = cudaGetDeviceProperties(&properties, 0); status == cudaSuccess) {
    check_cuda(cudaSetDevice(0));
    device_ = make_cuda_device(0);
    name_ = properties.name;
  } else {
    device_ = make_cpu_device();
    name_ = std::string("CPU backend (") + cudaGetErrorString(status) + ")";
  }
  name_ += ", " + std::to_string(g_get_num_processors()) + " cores";
  stream_ = device_->make_stream(unused_stats_);
}

size_t Machine::get_used_device_bytes() const {
  size_t free_bytes = 0, total_bytes = 0;
  if (has_gpu()) check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
  return total_bytes - free_bytes;
}

double Machine::measure_pcie_bandwidth(CopyKind copy_kind) {
  if (!has_gpu()) return 0;
  constexpr size_t kCopyBytes = size_t{32} << 20, kCopyCount = 8;
  const Allocation host_buffer = device_->allocate_pinned(kCopyBytes), device_buffer = device_->allocate(kCopyBytes);
  const bool is_upload = copy_kind == CopyKind::to_device;
  double max_gb_s = 0;
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < kCopyCount; ++i) {
      check_cuda(cudaMemcpyAsync((is_upload ? device_buffer : host_buffer).get(),
                                 (is_upload ? host_buffer : device_buffer).get(), kCopyBytes, cudaMemcpyDefault));
    }
    check_cuda(cudaStreamSynchronize(nullptr));
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    max_gb_s = std::max(max_gb_s, kCopyCount * kCopyBytes / elapsed.count());
  }
  return max_gb_s;
}

Frame Machine::allocate_frame(const PictureFormat& format) {
  constexpr size_t kPitchAlignment = 512;
  const std::vector<PlaneSize> sizes = format.get_plane_sizes();
  const size_t pitch = round_up(std::ranges::max(sizes, {}, &PlaneSize::row_bytes).row_bytes, kPitchAlignment);
  size_t row_count = 0;
  for (const PlaneSize& plane : sizes) row_count += plane.row_count;

  const Allocation memory = device_->allocate(row_count * pitch);
  // Clearing removes stale pictures, and keeps page faults out of the measurement.
  stream_->fill(memory.get(), 0, pitch, row_count, pitch);
  stream_->synchronize(true);
  Picture picture;
  picture.memory = has_gpu() ? Memory::device : Memory::host;
  uint8_t* data = memory.get();
  for (const PlaneSize& plane : sizes) {
    const size_t size = plane.row_count * pitch;
    picture.planes.push_back({data, static_cast<ptrdiff_t>(pitch), size});
    data += size;
  }
  return {memory, picture, format};
}

void Machine::write_frames(const Samples& samples, const std::vector<Frame>& frames, uint32_t repeat_count) {
  const PictureFormat subpicture_format = get_subpicture_format(frames[0].format, repeat_count);
  const Picture staging_picture = make_staging_picture(subpicture_format);
  for (const Plane& plane : staging_picture.planes) std::fill_n(plane.data, plane.size, 0);
  pack_samples(samples, subpicture_format, staging_picture);
  for (const Frame& frame : frames) {
    for (uint32_t i = 0; i < repeat_count * repeat_count; ++i)
      transfer_planes(CopyKind::to_device, staging_picture, frame, i % repeat_count, i / repeat_count);
  }
}

Samples Machine::read_frame(const Frame& frame, uint32_t repeat_count) {
  if (frame.picture.memory == Memory::host && repeat_count == 1) return unpack_samples(frame.format, frame.picture);
  const PictureFormat subpicture_format = get_subpicture_format(frame.format, repeat_count);
  const Picture staging_picture = make_staging_picture(subpicture_format);
  transfer_planes(CopyKind::to_host, staging_picture, frame, repeat_count - 1, repeat_count - 1);
  return unpack_samples(subpicture_format, staging_picture);
}

EncodedFrame Machine::copy_codestream(const EncodedFrame& codestream, HostMemory memory) {
  const Allocation data = memory == HostMemory::pinned
                              ? device_->allocate_pinned(codestream.size)
                              : Allocation(static_cast<uint8_t*>(g_malloc(codestream.size)), g_free);
  std::copy_n(codestream.data.get(), codestream.size, data.get());
  return {data, codestream.size};
}

Picture Machine::make_staging_picture(const PictureFormat& format) {
  size_t bytes = 0;
  for (const auto [row_bytes, row_count] : format.get_plane_sizes()) bytes += row_bytes * row_count;
  if (staging_.size < bytes) staging_ = {device_->allocate_pinned(bytes), bytes};
  Picture picture;
  uint8_t* data = staging_.data.get();
  for (const auto [row_bytes, row_count] : format.get_plane_sizes()) {
    picture.planes.push_back({data, static_cast<ptrdiff_t>(row_bytes), row_bytes * row_count});
    data += row_bytes * row_count;
  }
  return picture;
}

void Machine::transfer_planes(CopyKind copy_kind, const Picture& staging_picture, const Frame& frame,
                              uint32_t column_index, uint32_t row_index) {
  for (size_t plane_index = 0; plane_index < staging_picture.planes.size(); ++plane_index) {
    const Plane &staging_plane = staging_picture.planes[plane_index], &frame_plane = frame.picture.planes[plane_index];
    const size_t bytes = staging_plane.pitch, row_count = staging_plane.size / bytes, pitch = frame_plane.pitch;
    uint8_t* const subpicture = frame_plane.data + row_index * row_count * pitch + column_index * bytes;
    const Transfer plane_copy =
        copy_kind == CopyKind::to_device
            ? Transfer{copy_kind, subpicture, staging_plane.data, bytes, row_count, pitch, bytes}
            : Transfer{copy_kind, staging_plane.data, subpicture, bytes, row_count, bytes, pitch};
    frame.picture.memory == Memory::host ? copy_on_host(plane_copy) : stream_->copy(plane_copy);
  }
  stream_->synchronize(true);
}

double get_resident_mib() {
  double total_page_count = NAN, resident_page_count = NAN;
  std::ifstream("/proc/self/statm") >> total_page_count >> resident_page_count;
  return resident_page_count * sysconf(_SC_PAGESIZE) / (1 << 20);
}

}  // namespace j2k::bench
