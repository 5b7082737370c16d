#include "gst/common/upstream_filters.h"

#include <gst/video/video.h>

#include <utility>

namespace j2k {
namespace {

struct UpstreamSearch {
  std::string_view stop_factory;
  std::vector<UpstreamElement> filters = {}, sources = {};
};

// Returns FALSE, so that gst_pad_forward visits every pad.
gboolean visit_upstream_peer(GstPad* sink_pad, gpointer data) {
  UpstreamSearch& search = *static_cast<UpstreamSearch*>(data);
  const ObjectPtr<GstPad> peer(gst_pad_get_peer(sink_pad));
  if (!peer) return FALSE;
  ObjectPtr<GstElement> element(gst_pad_get_parent_element(peer.get()));
  if (element && !GST_IS_BIN(element.get())) {
    const GstElementFactory* factory = gst_element_get_factory(element.get());
    const char* name = factory ? GST_OBJECT_NAME(factory) : G_OBJECT_TYPE_NAME(element.get());
    if (GST_IS_VIDEO_DECODER(element.get()) || GST_OBJECT_FLAG_IS_SET(element.get(), GST_ELEMENT_FLAG_SOURCE) ||
        name == search.stop_factory) {
      search.sources.push_back({name, std::move(element)});
      return FALSE;
    }
    search.filters.push_back({name, std::move(element)});
  }
  return gst_pad_forward(peer.get(), visit_upstream_peer, data);
}

}  // namespace

std::vector<UpstreamElement> list_upstream_filters(GstPad* sink_pad, std::string_view stop_factory) {
  UpstreamSearch search{stop_factory};
  visit_upstream_peer(sink_pad, &search);
  return std::move(search.filters);
}

std::vector<UpstreamElement> list_upstream_sources(GstPad* sink_pad) {
  UpstreamSearch search{};
  visit_upstream_peer(sink_pad, &search);
  return std::move(search.sources);
}

}  // namespace j2k
