// Lets a demuxer read codestreams directly into the decoder's pinned memory, which saves the decoder a copy. An
// allocation query would make other elements allocate pinned memory for data that the GPU never reads.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "codec/api/runtime.h"

namespace j2k {

// Returns false, and leaves `query` unchanged, if it is another query or `pool` is null.
bool handle_codestream_pool_query(GstQuery* query, const std::shared_ptr<CodestreamPool>& pool);

// The pool of the decoder that is downstream of a source pad. Only the streaming thread uses it.
class DownstreamPool {
 public:
  // Call it for each frame. Returns null if downstream has no pool. An autoplugger links the decoder only after the
  // first frames, and may replace it, so the query is repeated.
  std::shared_ptr<CodestreamPool> query_pool(GstPad* source_pad);

 private:
  std::weak_ptr<CodestreamPool> pool_;
  unsigned frames_until_query_ = 0;
};

}  // namespace j2k
