#include "gst/transcoder/transcoder_caps.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "codec/api/profile_check.h"
#include "codec/api/stream_splitter.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/error_reporting.h"

namespace j2k {
namespace {

constexpr std::array kTranscoderWrappings = {Wrapping::none, Wrapping::box, Wrapping::file};

const char* get_wrapping_media_type(Wrapping wrapping) {
  return wrapping == Wrapping::none ? "image/x-jpc" : wrapping == Wrapping::box ? "image/x-j2c" : "image/jp2";
}

bool accepts_wrapping(const GstCaps* caps, Wrapping wrapping) {
  return gst_caps_can_intersect(caps, CapsPtr(gst_caps_new_empty_simple(get_wrapping_media_type(wrapping))).get());
}

// Some MXF files and movies have a whole JP2 file in each frame. Its boxes do not describe the video, as they would
// with the media type image/jp2.
Wrapping detect_wrapping(std::span<const uint8_t> frame, const GstCaps* caps) {
  if (caps && is_movie_caps(caps)) return has_codestream_box(caps) ? Wrapping::box : Wrapping::none;
  if (starts_with_soc(frame)) return Wrapping::none;
  const std::string_view text(reinterpret_cast<const char*>(frame.data()), frame.size());
  return text.size() >= 8 && text.substr(4, 4) == "jp2c" ? Wrapping::box : Wrapping::file;
}

Wrapping negotiate_wrapping(GstPad* source_pad, Wrapping input_wrapping) {
  const CapsPtr downstream(gst_pad_peer_query_caps(source_pad, nullptr));
  if (accepts_wrapping(downstream.get(), input_wrapping)) return input_wrapping;
  for (const Wrapping wrapping : kTranscoderWrappings) {
    if (accepts_wrapping(downstream.get(), wrapping)) return wrapping;
  }
  throw NegotiationError("downstream accepts none of image/x-jpc, image/x-j2c and image/jp2");
}

void copy_unchanged_fields(const GstStructure* source, GstStructure* destination) {
  constexpr auto kReplacedFields =
      std::to_array<std::string_view>({"profile", "main-level", "sub-level", "parsed", "alignment", kSizeLimitField});
  for (gint index = 0; index < gst_structure_n_fields(source); ++index) {
    const char* name = gst_structure_nth_field_name(source, index);
    if (std::ranges::count(kReplacedFields, name) == 0)
      gst_structure_set_value(destination, name, gst_structure_get_value(source, name));
  }
}

}  // namespace

CapsPtr make_transcoder_caps() {
  CapsPtr caps(gst_caps_new_empty());
  for (const Wrapping wrapping : kTranscoderWrappings)
    gst_caps_append(caps.get(), gst_caps_new_empty_simple(get_wrapping_media_type(wrapping)));
  return caps;
}

void apply_stream_settings(TranscoderSettings& settings, const GstCaps* input_caps, GstPad* source_pad,
                           std::span<const uint8_t> frame, bool is_field) {
  settings.wrapping = negotiate_wrapping(source_pad, detect_wrapping(frame, input_caps));
  if (!input_caps) return;
  const GstStructure* fields = gst_caps_get_structure(input_caps, 0);
  if (gint numerator = 0, denominator = 1;
      gst_structure_get_fraction(fields, "framerate", &numerator, &denominator) && numerator > 0)
    settings.frame_rate = {static_cast<uint32_t>(numerator) * (is_field ? 2 : 1), static_cast<uint32_t>(denominator)};
  const char* view = gst_structure_get_string(fields, "multiview-mode");
  settings.is_stereoscopic = g_strcmp0(view, "left") == 0 || g_strcmp0(view, "right") == 0;
  settings.container_metadata = read_caps_metadata(input_caps);
  settings.container_metadata.model = get_caps_color_model(input_caps);
  settings.is_still_file = !is_movie_caps(input_caps);
}

CapsPtr make_transcoded_caps(const GstCaps* input_caps, Wrapping wrapping, std::span<const uint8_t> frame,
                             const DecoderSettings& parsing) {
  const ImageInfo image = read_image_info(frame, parsing);
  PictureFormat format = make_planar_format(image);
  if (format.color == ColorModel::unknown) {
    const bool is_yuv = input_caps && get_caps_color_model(input_caps) == ColorModel::yuv;
    format.color = is_yuv ? ColorModel::yuv : ColorModel::rgb;
  }
  if (format.components.size() < 3) format.color = ColorModel::gray;
  CapsPtr caps(gst_caps_truncate(make_codestream_caps(format, check_profile(frame).rsiz).release()));
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  gst_structure_set_name(fields, get_wrapping_media_type(wrapping));
  gst_structure_set(fields, "width", G_TYPE_INT, static_cast<gint>(image.width), "height", G_TYPE_INT,
                    static_cast<gint>(image.height), nullptr);
  if (input_caps) copy_unchanged_fields(gst_caps_get_structure(input_caps, 0), fields);
  return caps;
}

}  // namespace j2k
