// Copies host tables to the device. In a steady state that takes one transfer and no allocation.
#pragma once

#include <iterator>
#include <span>
#include <vector>

#include "codec/runtime/arena.h"

namespace j2k {

class TableUploader {
 public:
  explicit TableUploader(Device& device, PeakCapacity* shared_peak = nullptr)
      : device_(device), peak_(shared_peak != nullptr ? *shared_peak : private_peak_) {}

  // Discards all tables. The stream must have finished with them.
  void reset();

  struct Table {
    u8* host;
    const u8* device;
  };
  // Adds an uninitialised table, which the caller writes through `host` before `upload`.
  Table allocate(size_t bytes);

  // Copies the items, and returns the address that they have on the device after `upload`.
  template <class Items>
  const auto* add(const Items& items) {
    using Item = std::iter_value_t<decltype(std::data(items))>;
    return reinterpret_cast<const Item*>(add_bytes(std::data(items), std::size(items) * sizeof(Item)));
  }
  template <class T>
  const T* add_object(const T& object) {
    return add(std::span(&object, 1));
  }

  void upload(Stream& stream) const;

 private:
  struct Chunk {
    Allocation host, device;
    size_t capacity = 0, used = 0;
  };

  const u8* add_bytes(const void* data, size_t bytes);

  Device& device_;
  PeakCapacity private_peak_ = 0;
  PeakCapacity& peak_;
  // Addresses that `add` has returned must stay valid, so tables that do not fit go into a further chunk. The next
  // `reset` replaces all chunks by one.
  std::vector<Chunk> chunks_;
  size_t total_bytes_ = 0;
};

// The per-frame arguments of one launch.
template <class Frame>
class FrameTable {
 public:
  void clear() { frames_.clear(); }
  void push_back(const Frame& frame) { frames_.push_back(frame); }
  size_t size() const { return frames_.size(); }
  std::span<const Frame> get_host_frames() const { return frames_; }

  void add_to(TableUploader& tables) { device_frames_ = tables.add(frames_); }
  const Frame* get_device_frames() const { return device_frames_; }

 private:
  std::vector<Frame> frames_;
  const Frame* device_frames_ = nullptr;
};

}  // namespace j2k
