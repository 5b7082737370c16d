#include "gst/common/memory/pools.h"

#include <algorithm>

#include "codec/api/runtime.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/logging.h"
#include "gst/common/memory/pinned_memory.h"
#include "gst/common/output_queue.h"

namespace j2k {
namespace {

using PoolPtr = ObjectPtr<GstBufferPool>;

struct PoolRequest {
  GstCaps* caps = nullptr;
  guint size = 0, min_count = 0, max_count = 0;  // A `max_count` of 0 is no limit.
  bool has_video_meta = true;
  ObjectPtr<GstAllocator> allocator;
  GstAllocationParams params;
  bool is_pinned = false;
};

bool parse_pool_request(GstQuery* query, PoolRequest& request) {
  gst_query_parse_allocation(query, &request.caps, nullptr);
  GstVideoInfo info;
  if (!request.caps || !gst_video_info_from_caps(&info, request.caps) || info.size > G_MAXUINT) return false;
  request.size = info.size;
  gst_allocation_params_init(&request.params);
  if (gst_query_get_n_allocation_params(query) > 0) {
    GstAllocator* allocator = nullptr;
    gst_query_parse_nth_allocation_param(query, 0, &allocator, &request.params);
    request.allocator.reset(allocator);
  }
  request.params.align |= 15;  // The CPU backend's pixel kernels then move whole words.
  return true;
}

const char* get_memory_name(const PoolRequest& request) {
  if (has_cuda_memory_feature(request.caps)) return "CUDA";
  return request.is_pinned ? "pinned" : "system";
}

PoolPtr make_pool(const GstCaps* caps, const Backend& backend) {
  if (!has_cuda_memory_feature(caps)) return PoolPtr(gst_video_buffer_pool_new());
  return PoolPtr(backend.get_cuda_context() ? gst_cuda_buffer_pool_new(backend.get_cuda_context()) : nullptr);
}

bool is_pool_compatible(GstBufferPool* pool, const GstCaps* caps, const Backend& backend) {
  if (!GST_IS_CUDA_BUFFER_POOL(pool)) return !has_cuda_memory_feature(caps);
  return is_same_context(GST_CUDA_BUFFER_POOL(pool)->context, backend.get_cuda_context());
}

// On success, `request` holds the pool's final parameters. A CUDA pool, for example, chooses its buffer size.
bool configure_pool(GstBufferPool* pool, PoolRequest& request, const Backend& backend) {
  StructurePtr config(gst_buffer_pool_get_config(pool));
  gst_buffer_pool_config_set_params(config.get(), request.caps, request.size, request.min_count, request.max_count);
  // A pool subclass or a peer's allocator provides memory that the peer depends on, so it is not replaced.
  request.is_pinned =
      !backend.get_device()->is_host() && !request.allocator && G_OBJECT_TYPE(pool) == GST_TYPE_VIDEO_BUFFER_POOL;
  const ObjectPtr<GstAllocator> pinned = request.is_pinned ? make_pinned_allocator(backend.get_device()) : nullptr;
  gst_buffer_pool_config_set_allocator(config.get(), (pinned ? pinned : request.allocator).get(), &request.params);
  if (request.has_video_meta) gst_buffer_pool_config_add_option(config.get(), GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (GST_IS_CUDA_BUFFER_POOL(pool)) {
    const MiniObjectPtr<GstCudaStream> peer_stream(gst_buffer_pool_config_get_cuda_stream(config.get()));
    if (!peer_stream) gst_buffer_pool_config_set_cuda_stream(config.get(), backend.get_cuda_stream());
  }
  if (!gst_buffer_pool_set_config(pool, config.release())) {
    // A pool that rejects a configuration may store an adjusted one.
    config.reset(gst_buffer_pool_get_config(pool));
    if (!gst_buffer_pool_config_validate_params(config.get(), request.caps, request.size, request.min_count,
                                                request.max_count) ||
        !gst_buffer_pool_set_config(pool, config.release())) {
      return false;
    }
  }
  config.reset(gst_buffer_pool_get_config(pool));
  return gst_buffer_pool_config_get_params(config.get(), nullptr, &request.size, &request.min_count,
                                           &request.max_count);
}

bool activate_pool(GstBufferPool* pool) {
  if (gst_buffer_pool_set_active(pool, TRUE)) return true;
  // GStreamer's pools leak the buffers that they allocated before the failed allocation.
  if (G_OBJECT_TYPE(pool) == GST_TYPE_VIDEO_BUFFER_POOL || GST_IS_CUDA_BUFFER_POOL(pool))
    GST_BUFFER_POOL_GET_CLASS(pool)->stop(pool);
  return false;
}

}  // namespace

bool propose_pool(GstQuery* query, const Backend& backend, unsigned held_count) {
  PoolRequest request;
  if (!parse_pool_request(query, request)) return false;
  gboolean need_pool = FALSE;
  gst_query_parse_allocation(query, nullptr, &need_pool);
  const bool needs_pinning = !backend.get_device()->is_host() && !has_cuda_memory_feature(request.caps);
  PoolPtr pool;
  if (need_pool)
    pool = needs_pinning ? make_pinned_pool(backend.get_device(), backend.get_element())
                         : make_pool(request.caps, backend);
  if (pool && !configure_pool(pool.get(), request, backend)) pool.reset();
  J2K_INFO(backend.get_element(), "proposing pool %" GST_PTR_FORMAT ": at least %u buffers of %u bytes", pool.get(),
           held_count, request.size);
  gst_query_add_allocation_pool(query, pool.get(), request.size, held_count, 0);
  if (gst_query_get_n_allocation_params(query) == 0) gst_query_add_allocation_param(query, nullptr, &request.params);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return true;
}

void decide_pool(GstQuery* query, const Backend& backend, unsigned held_count) {
  PoolRequest request;
  if (!parse_pool_request(query, request))
    throw Error(ErrorCode::over_limit, "the output caps are invalid, or a frame exceeds the buffer pool limit of ",
                G_MAXUINT, " bytes");
  request.has_video_meta = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);

  if (gst_query_get_n_allocation_pools(query) == 0) gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
  GstBufferPool* offered = nullptr;
  guint offered_size = 0;
  gst_query_parse_nth_allocation_pool(query, 0, &offered, &offered_size, &request.min_count, &request.max_count);
  PoolPtr pool(offered);
  request.size = std::max(request.size, offered_size);
  // The pool grows on demand. Pinning is slow, so a system-memory pool starts with even fewer buffers.
  request.min_count += std::min(held_count, has_cuda_memory_feature(request.caps) ? kInitialFramesInFlight : 2U);
  if (request.max_count != 0) request.max_count = std::max(request.max_count + held_count, request.min_count);

  const auto try_start_pool = [&] {
    return pool && is_pool_compatible(pool.get(), request.caps, backend) &&
           configure_pool(pool.get(), request, backend) && activate_pool(pool.get());
  };
  if (!try_start_pool()) {
    J2K_DEBUG(backend.get_element(), "downstream's pool %" GST_PTR_FORMAT " is missing or unusable", pool.get());
    pool = make_pool(request.caps, backend);
    const bool is_cuda = has_cuda_memory_feature(request.caps);
    bool is_started = try_start_pool();
    if (!is_started && is_cuda) {
      // A shared GPU may have memory for only a few frames. The pool still grows on demand.
      request.min_count = 1;
      pool = make_pool(request.caps, backend);
      is_started = try_start_pool();
    }
    if (!is_started) {
      throw Error(is_cuda ? ErrorCode::out_of_device_memory : ErrorCode::out_of_host_memory, request.min_count,
                  " output buffers of ", request.size, " bytes could not be allocated in ", get_memory_name(request),
                  " memory");
    }
  }
  J2K_INFO(backend.get_element(),
           "output pool %" GST_PTR_FORMAT ": %u bytes in %s memory, min-buffers=%u, max-buffers=%u", pool.get(),
           request.size, get_memory_name(request), request.min_count, request.max_count);
  gst_query_set_nth_allocation_pool(query, 0, pool.get(), request.size, request.min_count, request.max_count);
}

}  // namespace j2k
