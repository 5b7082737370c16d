#include "tools/cudaj2k/verify/thumbnail.h"

#include <gst/video/video.h>

#include <algorithm>

#include "codec/api/decoder.h"
#include "gst/common/gst_ptr.h"

namespace j2k::tool {
namespace {

constexpr FrameSize kMaxThumbnailSize{320, 240};
constexpr u8 kThumbnailPixelBytes = 3;

using SamplePtr = MiniObjectPtr<GstSample>;

// Returns an RGB picture.
SamplePtr decode_thumbnail(const std::shared_ptr<Device>& device, std::span<const u8> codestream,
                           const ExternalLabels& labels) {
  DecoderSettings settings;
  settings.omit_extra_channels = true;
  ImageInfo image = read_image_info(codestream, settings);
  OutputConversion conversion{resolve_metadata(image.labels, labels),
                              {.model = ColorModel::rgb, .range = ColorRange::full}};
  PictureMetadata& source = conversion.source;
  if (source.model == ColorModel::unknown) source.model = ColorModel::rgb;
  image.set_color_model(source.model);
  // Other pictures keep their primaries and transfer function, since HDR cannot be converted to SDR.
  if (source.model == ColorModel::xyz) {
    conversion.target.primaries = kPrimariesBt709;
    conversion.target.transfer = kTransferSrgb;
  }
  settings.conversion = conversion;

  const Region area =
      fit_picture({image.width, image.height}, source.unit == PictureUnit::field ? 0.5 : 1, kMaxThumbnailSize);
  PictureFormat format{area.width, area.height, ColorModel::rgb, {}, std::nullopt};
  for (u8 offset = 0; offset < kThumbnailPixelBytes; ++offset)
    format.components.push_back({.offset = offset, .sample_stride = kThumbnailPixelBytes});
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_RGB, format.width, format.height);
  std::vector<u8> pixels(info.size);
  Decoder(device, image, format, settings).submit(codestream, {{{pixels.data(), info.stride[0], pixels.size()}}}).get();
  const BufferPtr buffer(gst_buffer_new_memdup(pixels.data(), pixels.size()));
  return SamplePtr(gst_sample_new(buffer.get(), CapsPtr(gst_video_info_to_caps(&info)).get(), nullptr, nullptr));
}

}  // namespace

std::vector<u8> make_thumbnail(const std::shared_ptr<Device>& device, std::span<const u8> codestream,
                               const ExternalLabels& labels) {
  SamplePtr picture;
  try {
    picture = decode_thumbnail(device, codestream, labels);
  } catch (const Error& error) {
    if (error.get_scope() == ErrorScope::device) throw;
    return {};
  }
  const CapsPtr caps(gst_caps_new_empty_simple("image/jpeg"));
  const SamplePtr sample(gst_video_convert_sample(picture.get(), caps.get(), GST_CLOCK_TIME_NONE, nullptr));
  if (!sample) return {};
  GstBuffer* buffer = gst_sample_get_buffer(sample.get());
  std::vector<u8> jpeg(gst_buffer_get_size(buffer));
  gst_buffer_extract(buffer, 0, jpeg.data(), jpeg.size());
  return jpeg;
}

}  // namespace j2k::tool
