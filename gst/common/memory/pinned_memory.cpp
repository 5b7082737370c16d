#include "gst/common/memory/pinned_memory.h"

#include <cstring>
#include <utility>

#include "codec/api/runtime.h"
#include "gst/common/error_reporting.h"

namespace j2k {
namespace {

constexpr const char* kStateKey = "cudaj2k-source";
constexpr const char* kAllocatorKey = "cudaj2k-allocator";

struct PinnedAllocatorState {
  PinnedAllocatorState(std::shared_ptr<Device> device, GstElement* element) : device(std::move(device)) {
    g_weak_ref_init(&reporter, element);
  }
  PinnedAllocatorState(const PinnedAllocatorState&) = delete;
  ~PinnedAllocatorState() { g_weak_ref_clear(&reporter); }

  std::shared_ptr<Device> device;
  GWeakRef reporter;
};

template <class T>
void delete_object(gpointer object) {
  delete static_cast<T*>(object);
}

// The result is ordinary wrapped memory, which GStreamer maps, shares and frees itself.
GstMemory* allocate_pinned_memory(GstAllocator* allocator, gsize size, GstAllocationParams* params) {
  PinnedAllocatorState& state = *static_cast<PinnedAllocatorState*>(g_object_get_data(G_OBJECT(allocator), kStateKey));
  try {
    const gsize total_size = params->prefix + size + params->padding;
    auto owner = std::make_unique<Allocation>(state.device->allocate_pinned(total_size + params->align));
    uint8_t* data = owner->get() + (-reinterpret_cast<uintptr_t>(owner->get()) & params->align);
    std::memset(data, 0, params->prefix);
    std::memset(data + params->prefix + size, 0, params->padding);
    return gst_memory_new_wrapped(params->flags, data, total_size, params->prefix, size, owner.release(),
                                  delete_object<Allocation>);
  } catch (const Error& error) {
    GST_ERROR_OBJECT(allocator, "pinned allocation of %zu bytes failed: %s", size, error.what());
    const ObjectPtr<GstElement> reporter(static_cast<GstElement*>(g_weak_ref_get(&state.reporter)));
    if (!reporter) return nullptr;
    post_error(reporter.get(), error);
    return gst_allocator_alloc(nullptr, size, params);
  }
}

// GStreamer's base classes replace a pool's allocator with the allocation query's. The pinned allocator is not in the
// query, since some elements would then allocate from it for every buffer.
gboolean set_pinned_pool_config(GstBufferPool* pool, GstStructure* config) {
  GstAllocator* peer_allocator = nullptr;
  GstAllocationParams params;
  if (gst_buffer_pool_config_get_allocator(config, &peer_allocator, &params) && !peer_allocator) {
    gst_buffer_pool_config_set_allocator(config, GST_ALLOCATOR(g_object_get_data(G_OBJECT(pool), kAllocatorKey)),
                                         &params);
  }
  return GST_BUFFER_POOL_CLASS(g_type_class_peek(GST_TYPE_VIDEO_BUFFER_POOL))->set_config(pool, config);
}

}  // namespace

ObjectPtr<GstAllocator> make_pinned_allocator(std::shared_ptr<Device> device, GstElement* reporter) {
  static const GType type = g_type_register_static_simple(
      GST_TYPE_ALLOCATOR, "GstCudaJ2kPinnedAllocator", sizeof(GstAllocatorClass),
      [](gpointer klass, gpointer /*data*/) { GST_ALLOCATOR_CLASS(klass)->alloc = allocate_pinned_memory; },
      sizeof(GstAllocator), nullptr, GTypeFlags{});
  ObjectPtr<GstAllocator> allocator(GST_ALLOCATOR(gst_object_ref_sink(g_object_new(type, nullptr))));
  g_object_set_data_full(G_OBJECT(allocator.get()), kStateKey, new PinnedAllocatorState(std::move(device), reporter),
                         delete_object<PinnedAllocatorState>);
  return allocator;
}

ObjectPtr<GstBufferPool> make_pinned_pool(std::shared_ptr<Device> device, GstElement* reporter) {
  static const GType type = g_type_register_static_simple(
      GST_TYPE_VIDEO_BUFFER_POOL, "GstCudaJ2kPinnedPool", sizeof(GstVideoBufferPoolClass),
      [](gpointer klass, gpointer /*data*/) {
        GST_BUFFER_POOL_CLASS(klass)->set_config = set_pinned_pool_config;
        GST_BUFFER_POOL_CLASS(klass)->start = [](GstBufferPool* /*pool*/) -> gboolean { return TRUE; };
      },
      sizeof(GstVideoBufferPool), nullptr, GTypeFlags{});
  ObjectPtr<GstBufferPool> pool(GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(type, nullptr))));
  g_object_set_data_full(G_OBJECT(pool.get()), kAllocatorKey,
                         make_pinned_allocator(std::move(device), reporter).release(), gst_object_unref);
  return pool;
}

}  // namespace j2k
