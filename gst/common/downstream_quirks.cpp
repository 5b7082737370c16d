#include "gst/common/downstream_quirks.h"

#include <gst/video/video.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace j2k {

ObjectPtr<GstElement> get_peer_element(GstPad* source) {
  const ObjectPtr<GstPad> peer(gst_pad_get_peer(source));
  return ObjectPtr<GstElement>(peer ? gst_pad_get_parent_element(peer.get()) : nullptr);
}

std::vector<ObjectPtr<GstPad>> list_next_source_pads(GstPad* source) {
  std::vector<ObjectPtr<GstPad>> pads;
  const auto add_pad = [](GstPad* pad, gpointer data) -> gboolean {
    if (gst_pad_is_linked(pad)) static_cast<decltype(pads)*>(data)->emplace_back(GST_PAD(gst_object_ref(pad)));
    return FALSE;
  };
  if (const ObjectPtr<GstPad> peer{gst_pad_get_peer(source)}) gst_pad_forward(peer.get(), add_pad, &pads);
  return pads;
}

std::vector<ObjectPtr<GstElement>> list_downstream_elements(GstPad* source,
                                                            std::initializer_list<std::string_view> factories) {
  std::vector<ObjectPtr<GstElement>> elements;
  if (ObjectPtr<GstElement> element = get_peer_element(source)) {
    if (GST_IS_VIDEO_DECODER(element.get())) return elements;
    const GstElementFactory* factory = gst_element_get_factory(element.get());
    if (factory && std::ranges::count(factories, GST_OBJECT_NAME(factory)) != 0) {
      elements.push_back(std::move(element));
      return elements;
    }
  }
  for (const ObjectPtr<GstPad>& next : list_next_source_pads(source))
    std::ranges::move(list_downstream_elements(next.get(), factories), std::back_inserter(elements));
  return elements;
}

}  // namespace j2k
