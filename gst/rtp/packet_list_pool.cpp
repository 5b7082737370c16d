#include "gst/rtp/packet_list_pool.h"

#include <utility>

namespace j2k {
namespace {

// A buffer has a header extension if it has several memories.
bool is_reusable_packet(GstBuffer* packet, size_t size) {
  if (GST_MINI_OBJECT_REFCOUNT_VALUE(packet) != 1 || gst_buffer_n_memory(packet) != 1) return false;
  const GstMemory* memory = gst_buffer_peek_memory(packet, 0);
  return GST_MINI_OBJECT_REFCOUNT_VALUE(memory) == 1 && !memory->parent && memory->maxsize - memory->offset >= size;
}

}  // namespace

BufferListPtr PacketListPool::acquire_list(guint packet_count) {
  for (auto entry = lists_.end(); entry != lists_.begin();) {
    --entry;
    if (GST_MINI_OBJECT_REFCOUNT_VALUE(entry->get()) != 1) continue;
    BufferListPtr list = std::move(*entry);
    lists_.erase(entry);
    if (const guint length = gst_buffer_list_length(list.get()); length > packet_count)
      gst_buffer_list_remove(list.get(), packet_count, length - packet_count);
    return list;
  }
  return BufferListPtr(gst_buffer_list_new_sized(packet_count));
}

void PacketListPool::retain_list(GstBufferList* list) {
  constexpr size_t kMaxListCount = 4;  // A sink keeps its last list.
  if (lists_.size() == kMaxListCount) lists_.erase(lists_.begin());
  lists_.emplace_back(gst_buffer_list_ref(list));
}

GstBuffer* PacketListPool::prepare_packet(GstBufferList* list, guint index, size_t size) {
  if (index < gst_buffer_list_length(list)) {
    if (GstBuffer* packet = gst_buffer_list_get(list, index); is_reusable_packet(packet, size)) {
      if (gst_buffer_peek_memory(packet, 0)->size != size) gst_buffer_set_size(packet, size);
      GST_BUFFER_FLAGS(packet) = 0;
      return packet;
    }
    gst_buffer_list_remove(list, index, 1);
  }
  GstBuffer* packet = gst_buffer_new_allocate(nullptr, size, nullptr);
  gst_buffer_list_insert(list, index, packet);
  return packet;
}

}  // namespace j2k
