// A mapped range of a buffer's memories.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <span>

#include "codec/api/runtime.h"

namespace j2k {

// The buffer must outlive the map.
class BufferMap {
 public:
  // A `memory_count` of -1 extends to the last memory. Several memories are merged, which may copy them.
  BufferMap(GstBuffer* buffer, GstMapFlags flags, guint first_memory_index = 0, int memory_count = -1)
      : buffer_(buffer) {
    if (!gst_buffer_map_range(buffer, first_memory_index, memory_count, &info_, flags)) {
      // The device scope makes the decoder fail: an unmappable buffer is not a sign of a corrupt frame.
      throw Error({ErrorCode::invalid_argument, ErrorScope::device}, "a buffer of ", gst_buffer_get_size(buffer),
                  " bytes could not be mapped");
    }
  }
  ~BufferMap() { gst_buffer_unmap(buffer_, &info_); }
  BufferMap(const BufferMap&) = delete;
  BufferMap& operator=(const BufferMap&) = delete;

  std::span<uint8_t> get_bytes() const { return {info_.data, info_.size}; }
  GstMemory* get_memory() const { return info_.memory; }

 private:
  GstBuffer* buffer_;
  GstMapInfo info_ = GST_MAP_INFO_INIT;
};

}  // namespace j2k
