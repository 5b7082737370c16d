#include "codec/runtime/table_uploader.h"

#include <algorithm>
#include <cstring>

namespace j2k {

void TableUploader::reset() {
  if (chunks_.size() > 1) {
    peak_ = std::max(peak_.load(), total_bytes_ + total_bytes_ / 4);
    chunks_.clear();
  }
  if (!chunks_.empty()) chunks_[0].used = 0;
  total_bytes_ = 0;
}

TableUploader::Table TableUploader::allocate(size_t bytes) {
  constexpr size_t kMinChunkBytes = size_t{512} << 10;
  const size_t padded_bytes = round_up(bytes, 256);
  if (chunks_.empty() || chunks_.back().used + padded_bytes > chunks_.back().capacity) {
    const size_t capacity = std::max({padded_bytes, total_bytes_, peak_.load(), kMinChunkBytes});
    Allocation host = device_.allocate_pinned(capacity);
    chunks_.push_back({std::move(host), device_.allocate(capacity), capacity});
  }
  Chunk& chunk = chunks_.back();
  const Table table{chunk.host.get() + chunk.used, chunk.device.get() + chunk.used};
  chunk.used += padded_bytes;
  total_bytes_ += padded_bytes;
  return table;
}

const u8* TableUploader::add_bytes(const void* data, size_t bytes) {
  const Table table = allocate(bytes);
  if (bytes != 0) std::memcpy(table.host, data, bytes);
  return table.device;
}

void TableUploader::upload(Stream& stream) const {
  for (const Chunk& chunk : chunks_) {
    stream.copy({.to = chunk.device.get(), .from = chunk.host.get(), .bytes = chunk.used, .low_latency = true});
  }
}

}  // namespace j2k
