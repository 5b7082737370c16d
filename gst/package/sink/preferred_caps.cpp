#include "gst/package/sink/preferred_caps.h"

#include <optional>

#include "container/package/writer/constraints.h"
#include "gst/encoder/coded_size.h"

namespace j2k {
namespace {

// Returns the first pad that is linked to `pad` inside its element or ghost pad, or null.
ObjectPtr<GstPad> get_internal_link(GstPad* pad) {
  const Handle<GstIterator, gst_iterator_free> links(gst_pad_iterate_internal_links(pad));
  GValue item = G_VALUE_INIT;
  if (!links || gst_iterator_next(links.get(), &item) != GST_ITERATOR_OK) return nullptr;
  ObjectPtr<GstPad> link(GST_PAD_CAST(g_value_dup_object(&item)));
  g_value_unset(&item);
  return link;
}

// While an encoder negotiates, its input caps are on the source pad before it.
std::optional<GstVideoInfo> find_upstream_raw_video(GstPad* sink_pad) {
  for (ObjectPtr<GstPad> source_pad(gst_pad_get_peer(sink_pad)); source_pad;) {
    const CapsPtr caps(gst_pad_get_current_caps(source_pad.get()));
    GstVideoInfo info;
    if (caps && gst_structure_has_name(gst_caps_get_structure(caps.get(), 0), "video/x-raw"))
      return gst_video_info_from_caps(&info, caps.get()) ? std::optional(info) : std::nullopt;
    const ObjectPtr<GstPad> link = get_internal_link(source_pad.get());
    source_pad.reset(link ? gst_pad_get_peer(link.get()) : nullptr);
  }
  return std::nullopt;
}

CapsPtr make_container_caps(package::ContainerSize size) {
  return set_geometry_fields(CapsPtr(gst_caps_new_empty_simple("image/x-jpc")), {{size.width, size.height}, {}});
}

}  // namespace

CapsPtr make_dcp_picture_caps(GstPad* sink_pad, bool is_stereoscopic) {
  CapsPtr caps(gst_caps_new_empty());
  if (const std::optional<GstVideoInfo> video = find_upstream_raw_video(sink_pad)) {
    const auto width = static_cast<uint32_t>(gst_util_uint64_scale_int(video->width, video->par_n, video->par_d));
    caps = make_container_caps(package::choose_dcp_container(
        {{width, static_cast<uint32_t>(video->height)}, {video->fps_n, video->fps_d}, is_stereoscopic}));
  }
  for (const package::ContainerSize size : package::kDcpContainerSizes)
    caps.reset(gst_caps_merge(caps.release(), make_container_caps(size).release()));
  return caps;
}

void prefer_caps(GstQuery* query, const CapsPtr& preferred) {
  GstCaps* result = nullptr;
  gst_query_parse_caps_result(query, &result);
  const CapsPtr restricted(gst_caps_intersect_full(preferred.get(), result, GST_CAPS_INTERSECT_FIRST));
  if (!gst_caps_is_empty(restricted.get())) gst_query_set_caps_result(query, restricted.get());
}

}  // namespace j2k
