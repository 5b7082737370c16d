// The bytes of a file as the packet walker sees them: from a ByteSource, or from pushed chunks.
#pragma once

#include <map>
#include <mutex>

#include "codec/api/runtime.h"
#include "container/mxf/byte_source.h"
#include "container/mxf/frame.h"

namespace j2k::mxf {

// Recycles large buffers, which malloc would map and fault in for each frame. It is thread-safe, and buffers may
// outlive it.
class BufferPool {
 public:
  Essence allocate(size_t byte_count) const;
  Essence copy(std::span<const u8> bytes) const;

 private:
  struct FreeList {
    std::mutex mutex;
    std::multimap<size_t, std::unique_ptr<u8[]>> buffers;  // By capacity.
    size_t total_bytes = 0;
  };
  std::shared_ptr<FreeList> free_list_ = std::make_shared<FreeList>();
};

// Both methods return fewer bytes only at the end of the file, and nullopt if the bytes have not arrived yet.
class Input {
 public:
  virtual ~Input() = default;

  // The span is valid until the next call.
  virtual std::optional<std::span<const u8>> peek(u64 offset, size_t byte_count) = 0;
  virtual std::optional<Essence> take(u64 offset, size_t byte_count) = 0;
  // Declares that no later call starts before `offset`.
  virtual void release(u64 offset) = 0;
};

// It never returns nullopt.
class SourceInput final : public Input {
 public:
  SourceInput(const ByteSource& source, const BufferPool& pool, CodestreamPool* pinned_pool = nullptr)
      : source_(source), pool_(pool), pinned_pool_(pinned_pool) {}

  std::optional<std::span<const u8>> peek(u64 offset, size_t byte_count) override { return read(offset, byte_count); }
  std::optional<Essence> take(u64 offset, size_t byte_count) override { return read_essence(offset, byte_count); }
  void release(u64 /*offset*/) override {}

  std::span<const u8> read(u64 offset, size_t byte_count);
  Essence read_essence(u64 offset, size_t byte_count);

 private:
  size_t limit_to_file(u64 offset, size_t byte_count) const;
  Essence allocate_essence(size_t byte_count) const;
  void fill(u64 offset, std::span<u8> output) const;

  const ByteSource& source_;
  const BufferPool& pool_;
  CodestreamPool* pinned_pool_;
  u64 cache_offset_ = 0;
  Bytes cache_;
};

// Copies each byte from its chunk once, into a buffer that `take` then shares.
class ChunkInput final : public Input {
 public:
  explicit ChunkInput(const BufferPool& pool) : pool_(pool) {}

  // The previous chunk must have been consumed, which it is once a call has returned nullopt.
  void push(std::span<const u8> chunk, bool is_last);

  std::optional<std::span<const u8>> peek(u64 offset, size_t byte_count) override;
  std::optional<Essence> take(u64 offset, size_t byte_count) override;
  void release(u64 offset) override { released_offset_ = std::max(released_offset_, offset); }

 private:
  void buffer_until(u64 end_offset);

  const BufferPool& pool_;
  std::span<const u8> chunk_;  // The part that is not yet buffered. It starts at `end_offset_`.
  bool is_last_ = false;
  Essence buffer_;  // It holds the file from `buffer_offset_` to `end_offset_`.
  u64 buffer_offset_ = 0, end_offset_ = 0, released_offset_ = 0;
  size_t max_used_bytes_ = 0;
};

}  // namespace j2k::mxf
