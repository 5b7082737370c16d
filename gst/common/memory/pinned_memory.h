// Pinned host memory, which the GPU copies by DMA. Each allocation takes milliseconds, so only pools use it.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// If an allocation fails and `reporter` is not null, that element posts the error and the caller gets pageable memory.
ObjectPtr<GstAllocator> make_pinned_allocator(std::shared_ptr<Device> device, GstElement* reporter = nullptr);

// Returns a video pool for a peer element to configure and activate. It allocates each pinned buffer on first use,
// unless the peer sets another allocator.
ObjectPtr<GstBufferPool> make_pinned_pool(std::shared_ptr<Device> device, GstElement* reporter);

}  // namespace j2k
