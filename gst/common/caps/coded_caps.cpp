#include "gst/common/caps/coded_caps.h"

#include "codec/api/rsiz.h"

namespace j2k {
namespace {

// jpeg2000parse and openjpegdec use the first name, and the RTP elements the second.
constexpr const char *kYuvaSampling = "YCbCrA-4:4:4:4", *kRtpYuvaSampling = "YCbCrA";

constexpr const char *kRequiredProfileField = "required-profile", *kRequiredEyesField = "required-eyes";
constexpr const char *kPacketLossField = "packet-loss", *kRequiredSizeLimitField = "required-size-limit";

const char* get_colorspace_name(ColorModel color) {
  return color == ColorModel::rgb ? "sRGB" : color == ColorModel::yuv ? "sYUV" : "GRAY";
}

// The name gives the codestream's component order, which is R, G, B for every RGB format. Returns null if GStreamer has
// no name for the sampling.
const char* get_sampling_name(const PictureFormat& format) {
  if (format.color == ColorModel::gray) return "GRAYSCALE";
  if (format.color == ColorModel::rgb) return format.components.size() == 4 ? "RGBA" : "RGB";
  const ComponentFormat& chroma = format.components[1];
  if (format.components.size() == 4) return chroma.sub_x == 1 ? kYuvaSampling : nullptr;
  if (chroma.sub_x == 4) return chroma.sub_y == 4 ? "YCbCr-4:1:0" : "YCbCr-4:1:1";
  return chroma.sub_y == 2 ? "YCbCr-4:2:0" : chroma.sub_x == 2 ? "YCbCr-4:2:2" : "YCbCr-4:4:4";
}

// The fields match jpeg2000parse's, except that main-level is unsigned, as mpegtsmux requires.
void set_profile_fields(GstCaps* caps, uint16_t rsiz) {
  const RsizFields fields(rsiz);
  gst_caps_set_simple(caps, "profile", G_TYPE_INT, gint{fields.profile}, nullptr);
  if (fields.main_level) gst_caps_set_simple(caps, "main-level", G_TYPE_UINT, guint{*fields.main_level}, nullptr);
  if (fields.sub_level) gst_caps_set_simple(caps, "sub-level", G_TYPE_INT, gint{*fields.sub_level}, nullptr);
}

}  // namespace

CapsPtr make_codestream_caps() {
  CapsPtr caps(gst_caps_from_string("image/x-jpc; image/x-j2c"));
  gst_caps_set_simple(caps.get(), "alignment", G_TYPE_STRING, "frame", "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
  return caps;
}

CapsPtr make_codestream_caps(const PictureFormat& format, std::optional<uint16_t> rsiz) {
  CapsPtr caps = make_codestream_caps();
  gst_caps_set_simple(caps.get(), "colorspace", G_TYPE_STRING, get_colorspace_name(format.color), "num-components",
                      G_TYPE_INT, static_cast<int>(format.components.size()), nullptr);
  if (rsiz) set_profile_fields(caps.get(), *rsiz);
  if (const char* sampling = get_sampling_name(format))
    gst_caps_set_simple(caps.get(), "sampling", G_TYPE_STRING, sampling, nullptr);
  return caps;
}

CapsPtr make_decoder_sink_caps() {
  CapsPtr caps(gst_caps_from_string("image/x-jpc; image/x-j2c; image/jp2; video/x-unknown, codec-id=V_JPEG2000"));
  // matroskademux and avidemux do not know JPEG 2000, and give only the track's FourCC.
  for (const char* fourcc : {"mjp2", "MJP2", "MJ2C", "LJ2C", "LJ2K", "IPJ2", "AVj2"}) {
    gst_caps_append(caps.get(), gst_caps_new_simple("video/x-unknown", "fourcc", G_TYPE_STRING, fourcc, nullptr));
    gst_caps_append(caps.get(),
                    gst_caps_new_simple("video/x-avi-unknown", "fourcc", G_TYPE_INT, GST_STR_FOURCC(fourcc), nullptr));
  }
  return caps;
}

void set_muxer_requirements(GstCaps* caps, MuxerRequirements requirements) {
  if (requirements.profile != Profile::none)
    gst_caps_set_simple(caps, kRequiredProfileField, G_TYPE_INT, static_cast<int>(requirements.profile), nullptr);
  if (requirements.is_stereoscopic) gst_caps_set_simple(caps, kRequiredEyesField, G_TYPE_INT, 2, nullptr);
  if (requirements.has_packet_loss) gst_caps_set_simple(caps, kPacketLossField, G_TYPE_BOOLEAN, TRUE, nullptr);
  if (requirements.reads_size_limit) gst_caps_set_simple(caps, kRequiredSizeLimitField, G_TYPE_BOOLEAN, TRUE, nullptr);
}

MuxerRequirements read_muxer_requirements(const GstCaps* caps) {
  if (gst_caps_get_size(caps) == 0) return {};
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  int profile = 0;
  gst_structure_get_int(fields, kRequiredProfileField, &profile);
  return {profile >= 0 && profile <= static_cast<int>(Profile::imf) ? static_cast<Profile>(profile) : Profile::none,
          gst_structure_has_field(fields, kRequiredEyesField) != FALSE,
          gst_structure_has_field(fields, kPacketLossField) != FALSE,
          gst_structure_has_field(fields, kRequiredSizeLimitField) != FALSE};
}

ColorModel get_caps_color_model(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  for (const ColorModel color : {ColorModel::rgb, ColorModel::yuv, ColorModel::gray}) {
    if (g_strcmp0(gst_structure_get_string(fields, "colorspace"), get_colorspace_name(color)) == 0) return color;
  }
  const char* sampling = gst_structure_get_string(fields, "sampling");
  return sampling && g_str_has_prefix(sampling, "YCbCr") ? ColorModel::yuv : ColorModel::unknown;
}

void adapt_sampling_name(GstCaps* caps, const GstCaps* downstream) {
  if (g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "sampling"), kYuvaSampling) == 0 &&
      !gst_caps_can_intersect(caps, downstream)) {
    gst_caps_set_simple(caps, "sampling", G_TYPE_STRING, kRtpYuvaSampling, nullptr);
  }
}

bool is_frame_aligned(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  gboolean parsed = FALSE;
  gst_structure_get_boolean(fields, "parsed", &parsed);
  return parsed || g_strcmp0(gst_structure_get_string(fields, "alignment"), "frame") == 0;
}

bool is_movie_caps(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  if (gst_structure_has_name(fields, "image/jp2")) return false;
  return g_str_has_prefix(gst_structure_get_name(fields), "video/") || gst_structure_has_field(fields, "width") ||
         get_caps_color_model(caps) != ColorModel::unknown;
}

bool has_codestream_box(const GstCaps* caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), "image/x-j2c");
}

}  // namespace j2k
