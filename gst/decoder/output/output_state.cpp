#include "gst/decoder/output/output_state.h"

#include <utility>

#include "codec/api/runtime.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/xyz_caps.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/logging.h"
#include "gst/decoder/stream_metadata.h"

namespace j2k {
namespace {

GstVideoColorimetry get_output_colorimetry(const SourceVideo& video, const OutputColor& color) {
  if (color.target.model == ColorModel::xyz) return kXyzColorimetry;
  PictureMetadata labels = color.target;
  // GStreamer has no default primaries or transfer function for gray, and they would contradict an ICC profile.
  const bool omits_defaults = !video.frame.icc_profile.empty() ||
                              (color.source.model == ColorModel::gray && color.target.model == ColorModel::gray);
  if (omits_defaults && !color.changes_color_space()) {
    labels.primaries = video.labels.primaries;
    labels.transfer = video.labels.transfer;
  }
  return to_gst_colorimetry(labels);
}

GstVideoChromaSite get_output_chroma_site(const SourceVideo& video, const OutputFormat& output) {
  if (output.color.target.model != ColorModel::yuv) return GST_VIDEO_CHROMA_SITE_UNKNOWN;
  return to_gst_chroma_site(output.keeps_samples ? video.labels.chroma_site : output.color.target.chroma_site);
}

// The base class copies these fields from the sink pad's caps to the output caps. The input state still has them.
void remove_sink_hdr_fields(GstVideoDecoder* decoder) {
  const CapsPtr caps(gst_pad_get_current_caps(decoder->sinkpad));
  if (!caps) return;
  const CapsPtr stripped(gst_caps_copy(caps.get()));
  gst_structure_remove_fields(gst_caps_get_structure(stripped.get(), 0), "mastering-display-info",
                              "content-light-level", nullptr);
  if (!gst_caps_is_strictly_equal(caps.get(), stripped.get()))
    gst_pad_store_sticky_event(decoder->sinkpad, MiniObjectPtr<GstEvent>(gst_event_new_caps(stripped.get())).get());
}

}  // namespace

std::optional<OutputConversion> make_output_conversion(const OutputFormat& output, uint32_t discardable_level_count) {
  if (output.replicates_samples) return std::nullopt;
  return OutputConversion{output.color.source, output.color.target, output.geometry.scaled_area,
                          discardable_level_count};
}

GstVideoInfo set_output_state(GstVideoDecoder* decoder, GstVideoCodecState* input, const SourceVideo& video,
                              const OutputFormat& output) {
  const auto [width, height] = output.geometry.size;
  const OutputColor& color = output.color;
  const StatePtr state(gst_video_decoder_set_interlaced_output_state(
      decoder, output.format, to_gst_interlace_mode(video.metadata.scan), width, height, input));
  if (!state) throw Error(ErrorCode::over_limit, "an image of ", width, "x", height, " is too large for raw video");
  GstVideoInfo& info = state->info;
  GST_VIDEO_INFO_FIELD_ORDER(&info) = to_gst_field_order(video.metadata.scan);
  info.par_n = output.geometry.pixel_aspect_ratio.numerator;
  info.par_d = output.geometry.pixel_aspect_ratio.denominator;
  info.colorimetry = get_output_colorimetry(video, color);
  info.chroma_site = get_output_chroma_site(video, output);
  state->caps = gst_video_info_to_caps(&info);
  // Caps are compared as text, and one value can have several names.
  for (const auto& [field, name] :
       {std::pair("colorimetry", &color.colorimetry_name), std::pair("chroma-site", &color.chroma_site_name)}) {
    if (!name->empty()) gst_caps_set_simple(state->caps, field, G_TYPE_STRING, name->c_str(), nullptr);
  }
  set_hdr_fields(state->caps, color.target);
  if (color.changes_color_space()) remove_sink_hdr_fields(decoder);
  // GStreamer has a GstVideoInfo flag for this, but no caps field that carries it.
  if (video.frame.alpha == AlphaMode::premultiplied && GST_VIDEO_INFO_HAS_ALPHA(&info))
    gst_caps_set_simple(state->caps, "alpha-mode", G_TYPE_STRING, "premultiplied", nullptr);
  if (color.target.model == ColorModel::xyz) set_xyz_field(state->caps);
  set_memory(state->caps, output.memory);
  J2K_INFO(decoder, "output caps: %" GST_PTR_FORMAT, state->caps);
  return info;
}

std::span<const uint8_t> get_output_icc_profile(const SourceVideo& video, const OutputFormat& output) {
  const OutputColor& color = output.color;
  const bool drops_color = color.target.model == ColorModel::gray && color.source.model != ColorModel::gray;
  if (drops_color || color.changes_color_space()) return {};
  return video.frame.icc_profile;
}

void set_icc_profile_tag(GstVideoDecoder* decoder, std::span<const uint8_t> profile) {
  constexpr const char* kMediaType = "application/vnd.iccprofile";
  if (profile.empty()) {
    // The base class sends no empty list, which would leave the previous tag event in effect.
    const MiniObjectPtr<GstTagList> tags(gst_tag_list_new(GST_TAG_VIDEO_CODEC, "JPEG 2000", nullptr));
    return gst_video_decoder_merge_tags(decoder, tags.get(), GST_TAG_MERGE_KEEP);
  }
  const BufferPtr buffer(gst_buffer_new_memdup(profile.data(), profile.size()));
  const CapsPtr caps(gst_caps_new_empty_simple(kMediaType));
  const MiniObjectPtr<GstSample> sample(
      gst_sample_new(buffer.get(), caps.get(), nullptr, gst_structure_new_empty(kMediaType)));
  const MiniObjectPtr<GstTagList> tags(gst_tag_list_new(GST_TAG_ATTACHMENT, sample.get(), nullptr));
  gst_video_decoder_merge_tags(decoder, tags.get(), GST_TAG_MERGE_APPEND);
}

}  // namespace j2k
