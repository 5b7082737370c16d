// Finds downstream elements, to work around limitations of stock elements that their caps do not show.
#pragma once

#include <gst/gst.h>

#include <initializer_list>
#include <string_view>
#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k {

// Returns null if `source` is unlinked, or if its peer is the inner side of a ghost pad.
ObjectPtr<GstElement> get_peer_element(GstPad* source);

// Returns the linked source pads on which the data from `source` continues, one element or ghost pad downstream.
std::vector<ObjectPtr<GstPad>> list_next_source_pads(GstPad* source);

// Returns the first element of one of `factories` in each branch downstream of `source`, with no decoder in between.
std::vector<ObjectPtr<GstElement>> list_downstream_elements(GstPad* source,
                                                            std::initializer_list<std::string_view> factories);

}  // namespace j2k
