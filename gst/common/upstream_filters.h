// Finds upstream elements, whose behaviour their caps and queries do not show.
#pragma once

#include <gst/gst.h>

#include <string>
#include <string_view>
#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k {

struct UpstreamElement {
  std::string factory;
  ObjectPtr<GstElement> element;
};

// Returns the elements between `sink_pad` and the decoders or sources that feed it, nearest first. An element of
// `stop_factory` counts as a source. Bins are entered, and not listed.
std::vector<UpstreamElement> list_upstream_filters(GstPad* sink_pad, std::string_view stop_factory = {});
// Returns the decoders and sources that feed `sink_pad`.
std::vector<UpstreamElement> list_upstream_sources(GstPad* sink_pad);

}  // namespace j2k
