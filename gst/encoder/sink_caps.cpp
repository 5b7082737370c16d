#include "gst/encoder/sink_caps.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/xyz_caps.h"
#include "gst/common/upstream_filters.h"
#include "gst/encoder/coded_size.h"
#include "gst/encoder/src_caps.h"

namespace j2k {
namespace {

using FormatPredicate = std::function<bool(const PictureFormat&)>;

bool has_coded_sampling(GstVideoFormat video_format, const EncoderSettings& settings) {
  const PictureFormat input = to_picture_format(video_format, 1, 1);
  const PictureFormat coded = choose_coded_picture(input, settings).format;
  const auto get_subsampling = [](const ComponentFormat& component) {
    return std::pair(component.sub_x, component.sub_y);
  };
  return input.color == coded.color &&
         std::ranges::equal(input.components, coded.components, {}, get_subsampling, get_subsampling);
}

// Converters compare formats by GstVideoFormatInfo::bits, which is 16 for Y212, and choose the first of equals.
bool has_nominal_depth(GstVideoFormat format) {
  const GstVideoFormatInfo& info = *gst_video_format_get_info(format);
  return info.depth[0] == info.bits;
}

// Lists first the formats whose colour model and sampling the profile keeps, since a source chooses the first.
CapsPtr make_profile_caps(const EncoderSettings& settings, const FormatPredicate& is_selected) {
  std::vector<GstVideoFormat> formats = filter_video_formats(is_selected);
  std::ranges::stable_partition(formats, [&](GstVideoFormat format) { return has_coded_sampling(format, settings); });
  std::ranges::stable_partition(formats, has_nominal_depth);
  return make_raw_caps({Memory::device, Memory::host}, formats);
}

// Returns the formats that every reader of JP2 files displays correctly. sYCC is limited to 8 bits, since a converter
// would relabel HDR video as sYCC without changing its transfer function.
CapsPtr make_file_preferred_caps(const EncoderSettings& settings) {
  CapsPtr caps =
      make_profile_caps(settings, [](const PictureFormat& format) { return format.color != ColorModel::yuv; });
  CapsPtr sycc = make_profile_caps(settings, [](const PictureFormat& format) {
    return format.color == ColorModel::yuv && format.components[0].depth == 8;
  });
  const StringPtr name(gst_video_colorimetry_to_string(&kSyccColorimetry));
  gst_caps_set_simple(sycc.get(), "colorimetry", G_TYPE_STRING, name.get(), nullptr);
  gst_caps_append(caps.get(), sycc.release());
  return caps;
}

bool is_format_converter(const UpstreamElement& filter) {
  constexpr auto kConverters = std::to_array<std::string_view>(
      {"videoconvert", "videoconvertscale", "cudaconvert", "cudaconvertscale", "glcolorconvert"});
  return std::ranges::count(kConverters, filter.factory) != 0;
}

// A request for X'Y'Z' passes through converters, but the format between two of them might not hold it.
bool has_intermediate_format(GstPad* sink_pad) {
  return std::ranges::count_if(list_upstream_filters(sink_pad), is_format_converter) > 1;
}

// Returns the pad that is linked to the sink pad of `filter`, or null.
ObjectPtr<GstPad> get_upstream_pad(const UpstreamElement& filter) {
  const ObjectPtr<GstPad> filter_pad(gst_element_get_static_pad(filter.element.get(), "sink"));
  return ObjectPtr<GstPad>(gst_pad_get_peer(filter_pad.get()));
}

// Returns whether a converter directly upstream has video for which sYCC differs only in matrix and range. A converter
// leaves the transfer function and the primaries of the samples unchanged, whatever its output caps say.
bool can_upstream_convert_to_sycc(GstPad* sink_pad) {
  const std::vector<UpstreamElement> filters = list_upstream_filters(sink_pad);
  const auto nearest =
      std::ranges::find_if(filters, [](const UpstreamElement& filter) { return filter.factory != "queue"; });
  if (nearest == filters.end() || !is_format_converter(*nearest)) return false;
  // The converter's own pad has no caps until it has negotiated.
  const ObjectPtr<GstPad> source_pad = get_upstream_pad(*nearest);
  const CapsPtr caps(source_pad ? gst_pad_get_current_caps(source_pad.get()) : nullptr);
  GstVideoInfo info;
  if (!caps || !gst_video_info_from_caps(&info, caps.get())) return false;
  constexpr std::array kTransfers = {GST_VIDEO_TRANSFER_UNKNOWN, GST_VIDEO_TRANSFER_BT601, GST_VIDEO_TRANSFER_BT709,
                                     GST_VIDEO_TRANSFER_SRGB};
  constexpr std::array kPrimaries = {GST_VIDEO_COLOR_PRIMARIES_UNKNOWN, GST_VIDEO_COLOR_PRIMARIES_BT709,
                                     GST_VIDEO_COLOR_PRIMARIES_BT470BG, GST_VIDEO_COLOR_PRIMARIES_SMPTE170M};
  return std::ranges::count(kTransfers, info.colorimetry.transfer) != 0 &&
         std::ranges::count(kPrimaries, info.colorimetry.primaries) != 0;
}

// Requests X'Y'Z' only in the format that holds its samples unchanged.
CapsPtr add_lossless_xyz(CapsPtr caps) {
  CapsPtr result = add_xyz_field(std::move(caps));
  for (guint i = 0; i < gst_caps_get_size(result.get()); ++i) {
    if (GstStructure* fields = gst_caps_get_structure(result.get(), i); accepts_xyz(fields))
      gst_structure_set(fields, "format", G_TYPE_STRING, "GBR_12LE", nullptr);
  }
  return result;
}

FormatRequest choose_format_request(EncoderProperties properties, GstVideoEncoder* encoder) {
  const DownstreamCaps downstream(encoder->srcpad);
  properties = apply_muxer_requirements(std::move(properties), downstream.get_muxer_requirements());
  FormatRequest request{make_profile_settings(properties)};
  const EncoderSettings& settings = request.profile_settings;
  const std::string colorimetry = properties.input_colorimetry.value_or("");
  const bool may_be_xyz = colorimetry.empty() || colorimetry == "xyz";
  if (settings.profile == Profile::dci) {
    request.requests_xyz = may_be_xyz;
  } else if (downstream.accepts_only_files()) {
    // A converter ignores the order if it can pass its input through, and plain JP2 has no label for other YCbCr.
    const bool is_required = settings.profile == Profile::none && settings.coder == BlockCoder::part1 &&
                             colorimetry.empty() && can_upstream_convert_to_sycc(encoder->sinkpad);
    request.file_formats = is_required ? FormatRequest::FileFormats::required : FormatRequest::FileFormats::preferred;
  } else {
    // The other profiles imply video colorimetry, and decoders convert X'Y'Z' only under the colour transform.
    request.requests_xyz = may_be_xyz && settings.profile == Profile::none && properties.mct != MctChoice::off &&
                           !has_intermediate_format(encoder->sinkpad);
  }
  return request;
}

CapsPtr make_format_caps(const FormatRequest& request) {
  const EncoderSettings& settings = request.profile_settings;
  if (request.file_formats == FormatRequest::FileFormats::required) return make_file_preferred_caps(settings);
  CapsPtr caps = make_profile_caps(settings, [](const PictureFormat&) { return true; });
  if (request.file_formats == FormatRequest::FileFormats::preferred)
    return CapsPtr(gst_caps_merge(make_file_preferred_caps(settings).release(), caps.release()));
  return request.requests_xyz ? add_lossless_xyz(std::move(caps)) : std::move(caps);
}

// Returns downstream's sizes, frame rates and colorimetries as raw caps with no format and any memory.
CapsPtr query_downstream_constraints(GstVideoEncoder* encoder) {
  const CapsPtr raw_video(gst_caps_from_string("video/x-raw(ANY)"));
  return CapsPtr(gst_video_encoder_proxy_getcaps(encoder, raw_video.get(), nullptr));
}

CapsPtr remove_geometry_fields(const CapsPtr& caps) {
  CapsPtr result(gst_caps_copy(caps.get()));
  for (guint i = 0; i < gst_caps_get_size(result.get()); ++i)
    gst_structure_remove_fields(gst_caps_get_structure(result.get(), i), "width", "height", "pixel-aspect-ratio",
                                nullptr);
  return result;
}

// Returns whether a scaler upstream has a source that cannot produce `caps`. The scaler would then scale to the first
// size that it is offered, even if it could pass its input through.
bool would_upstream_scale(GstPad* sink_pad, const CapsPtr& caps) {
  constexpr auto kScalers =
      std::to_array<std::string_view>({"videoscale", "videoconvertscale", "cudascale", "cudaconvertscale"});
  return std::ranges::any_of(list_upstream_filters(sink_pad), [&](const UpstreamElement& filter) {
    if (std::ranges::count(kScalers, filter.factory) == 0) return false;
    const ObjectPtr<GstPad> source_pad = get_upstream_pad(filter);
    if (!source_pad) return false;
    const CapsPtr source_caps(gst_pad_query_caps(source_pad.get(), nullptr));
    // A source with ANY caps does not negotiate.
    return gst_caps_is_any(source_caps.get()) || !gst_caps_can_intersect(source_caps.get(), caps.get());
  });
}

// Returns whether downstream accepts a frame that exceeds `size` in both dimensions, so that it is not scaled.
bool accepts_larger_frame(const CapsPtr& constraints, FrameSize size) {
  const CapsPtr larger(gst_caps_copy(constraints.get()));
  gst_caps_set_simple(larger.get(), "width", GST_TYPE_INT_RANGE, static_cast<int>(size.width + 1), G_MAXINT, "height",
                      GST_TYPE_INT_RANGE, static_cast<int>(size.height + 1), G_MAXINT, nullptr);
  return gst_caps_can_intersect(constraints.get(), larger.get());
}

// Returns the sizes that need no scaling, and then the others.
CapsPtr make_size_caps(GstVideoEncoder* encoder, std::optional<FrameSize> max_coded_size) {
  CapsPtr unscaled = query_downstream_constraints(encoder);
  CapsPtr scaled = remove_geometry_fields(unscaled);
  if (max_coded_size) {
    if (accepts_larger_frame(unscaled, *max_coded_size)) scaled = limit_frame_size(scaled.get(), *max_coded_size);
    unscaled = limit_frame_size(unscaled.get(), *max_coded_size);
  }
  if (would_upstream_scale(encoder->sinkpad, unscaled)) return scaled;
  return CapsPtr(gst_caps_merge(unscaled.release(), scaled.release()));
}

}  // namespace

CapsPtr SinkCaps::query_caps(const EncoderProperties& properties, GstCaps* filter) {
  const FormatRequest request = choose_format_request(properties, encoder_);
  const CapsPtr sizes = make_size_caps(encoder_, get_max_frame_size(request.profile_settings));
  CapsPtr caps(gst_caps_intersect_full(sizes.get(), get_format_caps(request).get(), GST_CAPS_INTERSECT_FIRST));
  if (filter) caps.reset(gst_caps_intersect_full(caps.get(), filter, GST_CAPS_INTERSECT_FIRST));
  return move_format_field_last(caps);
}

bool SinkCaps::accepts_caps(const GstCaps* caps) const {
  return gst_caps_is_subset(caps, CapsPtr(gst_pad_get_pad_template_caps(encoder_->sinkpad)).get()) &&
         gst_caps_is_subset(caps, remove_geometry_fields(query_downstream_constraints(encoder_)).get());
}

CapsPtr SinkCaps::get_format_caps(const FormatRequest& request) {
  const std::scoped_lock lock(mutex_);
  if (!cached_caps_ || request != cached_request_) {
    cached_caps_ = make_format_caps(request);
    cached_request_ = request;
  }
  return CapsPtr(gst_caps_ref(cached_caps_.get()));
}

}  // namespace j2k
