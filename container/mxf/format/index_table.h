// Index table segments (SMPTE ST 377-1, clause 11).
#pragma once

#include <deque>

#include "container/mxf/types.h"

namespace j2k::mxf {

inline constexpr u32 kBodySid = 1, kIndexSid = 129;  // Of the files that this library writes.

// Collects the stream offset of each element of each edit unit. Each element is a slice of its own.
class IndexWriter {
 public:
  explicit IndexWriter(size_t element_count) : element_count_(element_count) {}

  void add_element(u64 stream_offset) { offsets_.push_back(stream_offset); }
  Bytes write_segments(Rational edit_rate) const;

 private:
  size_t element_count_;
  std::deque<u64> offsets_;
};

Bytes write_constant_size_index(Rational edit_rate, u64 duration, u32 edit_unit_bytes);

// The index of one essence container.
struct IndexTable {
  // Segments may repeat. Returns false if `value` is malformed, or leaves a gap after the earlier segments.
  bool add_segment(std::span<const u8> value);

  u64 edit_unit_bytes = 0;  // If it is not 0, there are no entries.
  std::vector<u64> stream_offsets;
};

}  // namespace j2k::mxf
