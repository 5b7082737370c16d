// The coded video that the encoder offers downstream.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <optional>

#include "codec/api/conversion.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/gst_ptr.h"
#include "gst/encoder/coded_size.h"
#include "gst/encoder/container_format.h"

namespace j2k {

struct CodedVideo {
  PictureDescription picture;  // A whole frame, even with separate fields.
  PixelGeometry geometry;
  bool separate_fields = false;
  std::optional<uint16_t> rsiz = std::nullopt;  // Unset until the rate is known.

  bool operator==(const CodedVideo&) const = default;
};

// The result of one caps query.
class DownstreamCaps {
 public:
  explicit DownstreamCaps(GstPad* src_pad) : src_pad_(src_pad), caps_(gst_pad_peer_query_caps(src_pad, nullptr)) {}

  MuxerRequirements get_muxer_requirements() const { return read_muxer_requirements(caps_.get()); }
  bool accepts_only_files() const;
  // Changes the size and the pixel aspect ratio of `video` if downstream rejects them. Returns the Encoder's scaling,
  // which is in field units for separate fields.
  std::optional<Scaling> adapt_geometry(CodedVideo& video, std::optional<FrameSize> max_size) const;
  // Returns nullopt if downstream rejects `video`.
  std::optional<ContainerFormat> find_container(const CodedVideo& video) const;
  // Throws NegotiationError if downstream rejects `video`.
  ContainerFormat require_container(const CodedVideo& video) const;
  // Returns the output caps, without the fields that GstVideoEncoder takes from GstVideoInfo.
  CapsPtr make_output_caps(const CodedVideo& video, ContainerFormat container) const;

 private:
  CapsPtr make_offered_caps(const CodedVideo& video) const;
  CapsPtr intersect_caps(const CapsPtr& offered) const;

  GstPad* src_pad_;
  CapsPtr caps_;
};

}  // namespace j2k
