#include "container/mxf/reading/input.h"

namespace j2k::mxf {

Essence BufferPool::allocate(size_t byte_count) const {
  constexpr size_t kMinPooledBytes = 64 << 10, kMaxFreeBytes = 256 << 20;
  if (byte_count < kMinPooledBytes) {
    std::shared_ptr<u8[]> storage = std::make_shared_for_overwrite<u8[]>(byte_count);
    const std::span<u8> bytes(storage.get(), byte_count);
    return {std::move(storage), bytes};
  }
  const size_t capacity = round_up(byte_count, std::bit_floor(byte_count) / 4);
  std::unique_ptr<u8[]> buffer;
  {
    const std::scoped_lock lock(free_list_->mutex);
    if (auto node = free_list_->buffers.extract(capacity)) {
      buffer = std::move(node.mapped());
      free_list_->total_bytes -= capacity;
    }
  }
  if (!buffer) buffer = std::make_unique_for_overwrite<u8[]>(capacity);
  const auto recycle = [free_list = free_list_, capacity](u8* data) {
    std::unique_ptr<u8[]> owner(data);
    const std::scoped_lock lock(free_list->mutex);
    if (free_list->total_bytes + capacity > kMaxFreeBytes) return;
    free_list->buffers.emplace(capacity, std::move(owner));
    free_list->total_bytes += capacity;
  };
  const std::span<u8> bytes(buffer.get(), byte_count);
  return {std::shared_ptr<u8[]>(buffer.release(), recycle), bytes};
}

Essence BufferPool::copy(std::span<const u8> bytes) const {
  Essence essence = allocate(bytes.size());
  std::ranges::copy(bytes, essence.bytes.begin());
  return essence;
}

size_t SourceInput::limit_to_file(u64 offset, size_t byte_count) const {
  const u64 size = source_.get_size();
  return std::min<u64>(byte_count, size - std::min(offset, size));
}

Essence SourceInput::allocate_essence(size_t byte_count) const try {
  if (!pinned_pool_) return pool_.allocate(byte_count);
  const Allocation memory = pinned_pool_->acquire_buffer(byte_count);
  return {{memory, memory.get()}, {memory.get(), byte_count}};
} catch (const Error&) {
  return pool_.allocate(byte_count);  // The decoder reports a failure of its device.
}

// Takes the first bytes from the cache if possible, so that consecutive reads of the source do not overlap.
void SourceInput::fill(u64 offset, std::span<u8> output) const {
  size_t cached_bytes = 0;
  if (offset >= cache_offset_ && offset - cache_offset_ < cache_.size()) {
    const std::span<const u8> cached = std::span(cache_).subspan(offset - cache_offset_);
    cached_bytes = std::min(cached.size(), output.size());
    std::ranges::copy(cached.first(cached_bytes), output.begin());
  }
  if (cached_bytes < output.size()) source_.read(offset + cached_bytes, output.subspan(cached_bytes));
}

std::span<const u8> SourceInput::read(u64 offset, size_t byte_count) {
  byte_count = limit_to_file(offset, byte_count);
  if (byte_count == 0) return {};
  if (offset < cache_offset_ || offset + byte_count > cache_offset_ + cache_.size()) {
    Bytes bytes(byte_count);
    fill(offset, bytes);
    cache_ = std::move(bytes);
    cache_offset_ = offset;
  }
  return std::span(cache_).subspan(offset - cache_offset_, byte_count);
}

Essence SourceInput::read_essence(u64 offset, size_t byte_count) {
  Essence essence = allocate_essence(limit_to_file(offset, byte_count));
  fill(offset, essence.bytes);
  return essence;
}

void ChunkInput::push(std::span<const u8> chunk, bool is_last) {
  chunk_ = chunk;
  is_last_ = is_last;
}

void ChunkInput::buffer_until(u64 end_offset) {
  if (released_offset_ > end_offset_) {
    const size_t skipped_bytes = std::min<u64>(released_offset_ - end_offset_, chunk_.size());
    chunk_ = chunk_.subspan(skipped_bytes);
    buffer_offset_ = end_offset_ += skipped_bytes;
    buffer_ = {};
  }
  if (end_offset <= end_offset_ || chunk_.empty()) return;
  const size_t new_bytes = std::min<u64>(end_offset - end_offset_, chunk_.size());
  if (end_offset_ - buffer_offset_ + new_bytes > buffer_.bytes.size()) {
    // A length field can be wrong, so the capacity is bounded by what the file has really delivered.
    constexpr size_t kSpareBytes = 1024;
    const auto kept = buffer_.bytes.subspan(released_offset_ - buffer_offset_, end_offset_ - released_offset_);
    max_used_bytes_ = std::max(max_used_bytes_, kept.size() + new_bytes);
    const size_t needed_bytes = std::min<u64>(end_offset - released_offset_, 2 * max_used_bytes_);
    Essence buffer = pool_.allocate(std::max(needed_bytes, kept.size() * 3 / 2) + kSpareBytes);
    std::ranges::copy(kept, buffer.bytes.begin());
    buffer_ = std::move(buffer);
    buffer_offset_ = released_offset_;
  }
  std::ranges::copy(chunk_.first(new_bytes), buffer_.bytes.subspan(end_offset_ - buffer_offset_).begin());
  chunk_ = chunk_.subspan(new_bytes);
  end_offset_ += new_bytes;
}

std::optional<Essence> ChunkInput::take(u64 offset, size_t byte_count) {
  buffer_until(offset + byte_count);
  if (end_offset_ < offset + byte_count && !is_last_) return std::nullopt;
  if (offset >= end_offset_) return Essence{};
  return Essence{buffer_.storage,
                 buffer_.bytes.subspan(offset - buffer_offset_, std::min<u64>(byte_count, end_offset_ - offset))};
}

std::optional<std::span<const u8>> ChunkInput::peek(u64 offset, size_t byte_count) {
  const std::optional<Essence> essence = take(offset, byte_count);
  return essence ? std::optional<std::span<const u8>>(essence->bytes) : std::nullopt;
}

}  // namespace j2k::mxf
