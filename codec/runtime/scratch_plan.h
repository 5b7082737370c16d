// Suballocates several arrays from one arena.
#pragma once

#include <algorithm>
#include <vector>

#include "codec/runtime/arena.h"

namespace j2k {

// Collects the sizes of arrays, and the pointers that are to receive their addresses. The pointers must stay where they
// are until `allocate`. Each array is aligned to 256 bytes, and is not initialised.
class ScratchPlan {
 public:
  enum class Region : size_t {};

  template <class T>
  Region add(T*& pointer, size_t count) {
    const Region region{regions_.size()};
    regions_.emplace_back();
    add_alias(region, pointer, count);
    return region;
  }

  // Adds an array that shares the memory of `region`. The two must not be live at the same time.
  template <class T>
  void add_alias(Region region, T*& pointer, size_t count) {
    const auto index = static_cast<size_t>(region);
    regions_[index].bytes = std::max(regions_[index].bytes, count * sizeof(T));
    bindings_.push_back({index, &pointer,
                         [](void* target, u8* address) { *static_cast<T**>(target) = reinterpret_cast<T*>(address); }});
  }

  size_t get_region_bytes(Region region) const { return regions_[static_cast<size_t>(region)].bytes; }
  size_t get_total_bytes() const {
    size_t total_bytes = 0;
    for (const ByteRange& region : regions_) total_bytes = round_up(total_bytes, kAlignment) + region.bytes;
    return total_bytes;
  }

  // Both set all the pointers. `base` must be aligned to 256 bytes.
  void allocate(Arena& arena) { assign_addresses(arena.reserve(get_total_bytes())); }
  void assign_addresses(u8* base) {
    for (size_t offset = 0; ByteRange& region : regions_) {
      region.offset = offset;
      offset = round_up(offset + region.bytes, kAlignment);
    }
    for (const Binding& binding : bindings_) binding.assign(binding.target, base + regions_[binding.region].offset);
  }

 private:
  static constexpr size_t kAlignment = 256;

  struct ByteRange {
    size_t offset = 0, bytes = 0;
  };
  struct Binding {
    size_t region;
    void* target;
    void (*assign)(void* target, u8* address);
  };

  std::vector<ByteRange> regions_;
  std::vector<Binding> bindings_;
};

}  // namespace j2k
