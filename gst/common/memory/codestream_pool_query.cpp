#include "gst/common/memory/codestream_pool_query.h"

#include "gst/common/gst_ptr.h"

namespace j2k {
namespace {

// Its field points to the caller's std::weak_ptr<CodestreamPool>.
constexpr const char *kPoolQueryName = "cudaj2k-codestream-pool", *kPoolResultField = "result";

}  // namespace

bool handle_codestream_pool_query(GstQuery* query, const std::shared_ptr<CodestreamPool>& pool) {
  const GstStructure* fields = GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM ? gst_query_get_structure(query) : nullptr;
  gpointer result = nullptr;
  if (!pool || !fields || !gst_structure_has_name(fields, kPoolQueryName) ||
      !gst_structure_get(fields, kPoolResultField, G_TYPE_POINTER, &result, nullptr) || !result) {
    return false;
  }
  *static_cast<std::weak_ptr<CodestreamPool>*>(result) = pool;
  return true;
}

std::shared_ptr<CodestreamPool> DownstreamPool::query_pool(GstPad* source_pad) {
  constexpr unsigned kQueryIntervalFrames = 16;
  if (pool_.expired() && frames_until_query_-- == 0) {
    frames_until_query_ = kQueryIntervalFrames;
    const QueryPtr query(gst_query_new_custom(
        GST_QUERY_CUSTOM, gst_structure_new(kPoolQueryName, kPoolResultField, G_TYPE_POINTER, &pool_, nullptr)));
    gst_pad_peer_query(source_pad, query.get());
  }
  return pool_.lock();
}

}  // namespace j2k
