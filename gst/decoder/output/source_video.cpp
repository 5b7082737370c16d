#include "gst/decoder/output/source_video.h"

#include "gst/decoder/stream_metadata.h"

namespace j2k {

SourceVideo describe_source_video(const ImageInfo& header, const CodedFrame& input, const DecoderStreamConfig& config,
                                  const GstVideoCodecState* input_state, bool is_in_mxf) {
  const unsigned codestream_count = input.fields ? 2 : 1;
  SourceVideo video;
  video.labels = resolve_stream_metadata(header, config.overrides,
                                         {input_state ? input_state->caps : nullptr, is_in_mxf, input.fields});
  DecoderSettings full_size_settings;
  full_size_settings.max_pixels = config.settings.max_pixels;
  video.metadata = fill_default_metadata(
      video.labels, read_image_info(input.get_codestream(), full_size_settings).height * codestream_count);
  video.frame = header;
  video.frame.set_color_model(video.metadata.model);
  video.frame.height *= codestream_count;
  if (input_state && input_state->info.par_n > 0)
    video.pixel_aspect_ratio = {input_state->info.par_n, input_state->info.par_d};
  video.may_convert_xyz = config.xyz == XyzChoice::automatic;
  return video;
}

}  // namespace j2k
