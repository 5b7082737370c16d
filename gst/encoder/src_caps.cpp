#include "gst/encoder/src_caps.h"

#include <string>
#include <utility>

#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/error_reporting.h"
#include "gst/common/logging.h"

namespace j2k {

bool DownstreamCaps::accepts_only_files() const {
  const CapsPtr acceptable = intersect_caps(append_file_caps(make_codestream_caps()));
  return !gst_caps_is_empty(acceptable.get()) && choose_container(acceptable.get()) == ContainerFormat::file;
}

std::optional<Scaling> DownstreamCaps::adapt_geometry(CodedVideo& video, std::optional<FrameSize> max_size) const {
  const OutputGeometry coded = choose_coded_geometry(video.geometry, video.picture.metadata,
                                                     intersect_caps(make_offered_caps(video)).get(), max_size);
  video.geometry = {coded.size, coded.pixel_aspect_ratio};
  video.picture.format.width = coded.size.width;
  video.picture.format.height = coded.size.height;
  if (!coded.scaled_area) return std::nullopt;
  return Scaling{{coded.size.width, coded.size.height / (video.separate_fields ? 2 : 1)}, *coded.scaled_area};
}

std::optional<ContainerFormat> DownstreamCaps::find_container(const CodedVideo& video) const {
  const CapsPtr acceptable = intersect_caps(set_geometry_fields(make_offered_caps(video), video.geometry));
  if (gst_caps_is_empty(acceptable.get())) return std::nullopt;
  return choose_container(acceptable.get());
}

ContainerFormat DownstreamCaps::require_container(const CodedVideo& video) const {
  if (const std::optional<ContainerFormat> container = find_container(video)) return *container;
  const CapsPtr offered = set_geometry_fields(make_offered_caps(video), video.geometry);
  throw NegotiationError(std::string("downstream accepts none of these caps: ") +
                         StringPtr(gst_caps_to_string(offered.get())).get());
}

CapsPtr DownstreamCaps::make_output_caps(const CodedVideo& video, ContainerFormat container) const {
  CapsPtr caps(gst_caps_copy_nth(make_offered_caps(video).get(), static_cast<guint>(container)));
  if (video.picture.metadata.scan != Scan::progressive)
    gst_caps_set_simple(caps.get(), "fields", G_TYPE_INT, video.separate_fields ? 2 : 1, nullptr);
  set_hdr_fields(caps.get(), video.picture.metadata);
  return caps;
}

// Returns one structure for each possible ContainerFormat. A file holds only one codestream.
CapsPtr DownstreamCaps::make_offered_caps(const CodedVideo& video) const {
  CapsPtr caps = make_codestream_caps(video.picture.format, video.rsiz);
  if (!video.separate_fields) caps = append_file_caps(std::move(caps));
  adapt_sampling_name(caps.get(), caps_.get());
  return caps;
}

CapsPtr DownstreamCaps::intersect_caps(const CapsPtr& offered) const {
  CapsPtr acceptable(gst_caps_intersect_full(caps_.get(), offered.get(), GST_CAPS_INTERSECT_FIRST));
  J2K_DEBUG(GST_PAD_PARENT(src_pad_), "offered %" GST_PTR_FORMAT "; downstream accepts %" GST_PTR_FORMAT, offered.get(),
            acceptable.get());
  return acceptable;
}

}  // namespace j2k
