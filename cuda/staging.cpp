#include "cuda/staging.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>

#include "codec/runtime/cpu_dispatch.h"
#include "codec/runtime/int_math.h"
#include "cuda/copy_kernel.h"

namespace j2k {
namespace {

// An upload is split into chunks, so that the DMA of one chunk overlaps the host's staging of the next.
constexpr size_t kUploadChunkBytes = size_t{1} << 20;

cudaError_t enqueue_memcpy(const Transfer& transfer, cudaStream_t stream) {
  const cudaMemcpyKind kind =
      transfer.direction == CopyKind::to_device ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  return transfer.rows == 1 ? cudaMemcpyAsync(transfer.to, transfer.from, transfer.bytes, kind, stream)
                            : cudaMemcpy2DAsync(transfer.to, transfer.to_pitch, transfer.from, transfer.from_pitch,
                                                transfer.bytes, transfer.rows, kind, stream);
}

// Copies with non-temporal stores, which avoid read-for-ownership and cache snoops during DMA. It reads kRangeCount
// interleaved ranges and prefetches each one kPageBytes ahead, to hide memory latency.
void copy_non_temporal(const Transfer& transfer) {
#ifdef __SSE2__
  constexpr size_t kRangeCount = 4, kPageBytes = 4096;
  const size_t range_bytes = transfer.bytes / (kRangeCount * kCacheLine) * kCacheLine;
  for (size_t row = 0; row < transfer.rows; ++row) {
    auto* to = static_cast<u8*>(transfer.to) + row * transfer.to_pitch;
    const auto* from = static_cast<const u8*>(transfer.from) + row * transfer.from_pitch;
    for (size_t first = 0; first < range_bytes; first += kCacheLine) {
      for (size_t line = first; line < kRangeCount * range_bytes; line += range_bytes) {
        __builtin_prefetch(from + line + kPageBytes, 0, 2);
        for (size_t offset = line; offset < line + kCacheLine; offset += sizeof(__m128i)) {
          _mm_stream_si128(reinterpret_cast<__m128i*>(to + offset),
                           _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + offset)));
        }
      }
    }
    std::memcpy(to + kRangeCount * range_bytes, from + kRangeCount * range_bytes,
                transfer.bytes - kRangeCount * range_bytes);
  }
  _mm_sfence();
#else
  copy_on_host(transfer);
#endif
}

// Returns a subrange of `transfer`. `first` and `count` are in rows, or in bytes if the transfer has one row.
Transfer slice_transfer(Transfer transfer, size_t first, size_t count) {
  const bool is_2d = transfer.rows > 1;
  transfer.to = static_cast<u8*>(transfer.to) + first * (is_2d ? transfer.to_pitch : 1);
  transfer.from = static_cast<const u8*>(transfer.from) + first * (is_2d ? transfer.from_pitch : 1);
  (is_2d ? transfer.rows : transfer.bytes) = count;
  return transfer;
}

}  // namespace

cudaError_t StagingBuffers::copy(const Transfer& transfer, LaunchQueue& launches) {
  cudaPointerAttributes host_attributes{};
  const cudaError_t status = cudaPointerGetAttributes(
      &host_attributes, transfer.direction == CopyKind::to_device ? transfer.from : transfer.to);
  if (status != cudaSuccess || transfer.bytes == 0) return status;
  if (host_attributes.type == cudaMemoryTypeUnregistered) return copy_staged(transfer, launches.flush());
  const bool is_upload = transfer.direction == CopyKind::to_device;
  void* to = is_upload ? transfer.to : host_attributes.devicePointer;
  const void* from = is_upload ? host_attributes.devicePointer : transfer.from;
  if (!transfer.low_latency || transfer.rows != 1 || host_attributes.devicePointer == nullptr ||
      !should_use_copy_kernel(to, from, transfer.bytes)) {
    return enqueue_memcpy(transfer, launches.flush());
  }
  launches.add_launch(make_copy_launch(to, from, transfer.bytes));
  return cudaSuccess;
}

// Allocating or freeing pinned memory stalls the GPU, so each slab at least doubles the capacity and none is freed.
cudaError_t StagingBuffers::allocate_buffer(size_t bytes, void** buffer) {
  auto slab = std::ranges::find_if(
      slabs_, [&](const Slab& candidate) { return candidate.used_bytes + bytes <= candidate.capacity; });
  if (slab == slabs_.end()) {
    size_t total_capacity = 0;
    for (const Slab& candidate : slabs_) total_capacity += candidate.capacity;
    const size_t capacity = std::max(bytes + bytes / 4, total_capacity);
    if (const cudaError_t status = cudaHostAlloc(buffer, capacity, 0); status != cudaSuccess) return status;
    slab = slabs_.insert(slabs_.end(), {{*buffer, cudaFreeHost}, capacity});
  }
  *buffer = static_cast<u8*>(slab->memory.get()) + slab->used_bytes;
  slab->used_bytes += bytes;
  return cudaSuccess;
}

cudaError_t StagingBuffers::copy_staged(const Transfer& transfer, cudaStream_t stream) {
  const size_t pitch = round_up(transfer.bytes, kCacheLine);
  void* buffer = nullptr;
  if (const cudaError_t status = allocate_buffer(pitch * transfer.rows, &buffer); status != cudaSuccess) return status;
  Transfer to_buffer = transfer;
  Transfer from_buffer = transfer;
  from_buffer.from = to_buffer.to = buffer;
  from_buffer.from_pitch = to_buffer.to_pitch = pitch;
  if (transfer.direction == CopyKind::to_host) {
    pending_downloads_.push_back(from_buffer);
    return enqueue_memcpy(to_buffer, stream);
  }
  cudaError_t status = cudaSuccess;
  const size_t unit_count = transfer.rows > 1 ? transfer.rows : transfer.bytes;
  const size_t units_per_chunk = transfer.rows > 1 ? ceil_div(kUploadChunkBytes, transfer.bytes) : kUploadChunkBytes;
  for (size_t first = 0; first < unit_count && status == cudaSuccess; first += units_per_chunk) {
    const size_t count = std::min(units_per_chunk, unit_count - first);
    copy_non_temporal(slice_transfer(to_buffer, first, count));
    status = enqueue_memcpy(slice_transfer(from_buffer, first, count), stream);
  }
  return status;
}

void StagingBuffers::finish_transfers(bool succeeded) {
  for (const Transfer& transfer : pending_downloads_) {
    if (succeeded) copy_on_host(transfer);
  }
  pending_downloads_.clear();
  for (Slab& slab : slabs_) slab.used_bytes = 0;
}

}  // namespace j2k
