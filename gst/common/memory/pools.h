// Both sides of the allocation query for raw video. `held_count` is the number of buffers that the element holds.
#pragma once

#include <gst/gst.h>

#include "gst/common/memory/backend.h"

namespace j2k {

// Proposes a pool for the memory type in the query's caps, and accepts any strides and offsets.
bool propose_pool(GstQuery* query, const Backend& backend, unsigned held_count);

// Puts an active pool first in the query: downstream's if it is compatible, otherwise a new one. Throws Error if
// neither can be activated.
void decide_pool(GstQuery* query, const Backend& backend, unsigned held_count);

}  // namespace j2k
