// Reuses the buffer lists that a pad has pushed, with their buffers and memories. Creating and freeing those takes a
// third of the time for each packet, and so would a GstBufferPool, which recycles one buffer at a time.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <span>
#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k {

using BufferListPtr = MiniObjectPtr<GstBufferList>;

// Only the streaming thread uses it.
class PacketListPool {
 public:
  // Returns a writable list. The caller then calls `write_packet` for each index below `packet_count`, in order.
  BufferListPtr acquire_list(guint packet_count);
  // Call it from a probe on the pad, since the base classes need the only reference until then.
  void retain_list(GstBufferList* list);

  // Calls `write(std::span<uint8_t>)` for the packet's bytes. Returns its buffer, which has no flags.
  template <class Write>
  static GstBuffer* write_packet(GstBufferList* list, guint index, size_t size, Write write) {
    GstBuffer* packet = prepare_packet(list, index, size);
    GstMapInfo info;
    gst_memory_map(gst_buffer_peek_memory(packet, 0), &info, GST_MAP_WRITE);
    write(std::span<uint8_t>(info.data, size));
    gst_memory_unmap(info.memory, &info);
    return packet;
  }

 private:
  static GstBuffer* prepare_packet(GstBufferList* list, guint index, size_t size);

  std::vector<BufferListPtr> lists_;  // The newest is last.
};

}  // namespace j2k
