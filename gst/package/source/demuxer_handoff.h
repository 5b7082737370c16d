// How compositionsrc passes a package to the compositiondemux that urisourcebin plugs.
//
// urisourcebin announces the streams of each source pad separately, so playbin3 could start with only the first of
// them. In that bin, compositionsrc therefore has one pad, with the asset map.
#pragma once

#include "gst/package/source/composition_bin.h"

namespace j2k {

inline constexpr const char* kAssetMapPadName = "asset_map";

struct CompositionRequest {
  std::string location;
  CompositionProperties properties;
};

bool is_in_uri_source_bin(GstElement* element);

// Adds a file source and its pad to `bin`. Throws Error if the package is invalid.
void add_asset_map_pad(GstElement* bin, const CompositionRequest& request);
void remove_asset_map_pad(GstElement* bin);

// Returns the request of a compositionsrc upstream, or else upstream's file with `properties`. Throws Error if upstream
// is no local file.
CompositionRequest query_composition_request(GstPad* sink_pad, const CompositionProperties& properties);

}  // namespace j2k
