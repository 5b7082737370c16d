#include "gst/decoder/frame_replacer.h"

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "codec/api/runtime.h"

namespace j2k {
namespace {

// The base class's work for each frame is linear in the number of pending frames.
constexpr size_t kMaxHeldFrames = 4096;
// The pack functions of formats such as v210 read whole groups of pixels.
constexpr size_t kMaxPixelGroupSize = 48;

// `Sample` is that of the format's unpacked form, which is AYUV or ARGB with 8 or 16 bits.
template <class Sample>
void pack_black_rows(GstVideoFrame& frame) {
  constexpr int kShift = 8 * (sizeof(Sample) - 1);
  const GstVideoInfo& info = frame.info;
  const Sample black = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ? 16 << kShift : 0;
  const Sample chroma = GST_VIDEO_INFO_IS_RGB(&info) ? black : 128 << kShift;
  std::vector<std::array<Sample, 4>> row(info.width + kMaxPixelGroupSize,
                                         {static_cast<Sample>(-1), black, chroma, chroma});
  for (int y = 0; y < info.height; ++y) {
    info.finfo->pack_func(info.finfo, GST_VIDEO_PACK_FLAG_NONE, row.data(), 0, frame.data, info.stride,
                          info.chroma_site, y, info.width);
  }
}

}  // namespace

void FrameReplacer::record_good_frame(GstBuffer* input) {
  constexpr auto kCopyFlags = static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_MEMORY);
  // A bounded upstream pool needs its buffer back. It replaces a buffer whose memory is still shared.
  last_good_frame_.reset(input->pool ? gst_buffer_copy_region(input, kCopyFlags, 0, -1) : gst_buffer_ref(input));
}

void FrameReplacer::hold_frame(FramePtr frame) {
  const BufferPtr metadata(gst_buffer_new());
  gst_buffer_copy_into(metadata.get(), frame->input_buffer, GST_BUFFER_COPY_METADATA, 0, -1);
  gst_buffer_replace(&frame->input_buffer, metadata.get());
  held_frames_.push_back(std::move(frame));
  if (held_frames_.size() > kMaxHeldFrames) release_oldest_frame();
}

void FrameReplacer::release_held_frames() {
  while (!held_frames_.empty()) release_oldest_frame();
}

void FrameReplacer::release_oldest_frame() {
  gst_video_decoder_release_frame(base_, held_frames_.front().release());
  held_frames_.pop_front();
}

void fill_with_black(GstBuffer* buffer, const GstVideoInfo& info) {
  GstVideoFrame frame;
  if (!gst_video_frame_map(&frame, &info, buffer, GST_MAP_WRITE))
    throw Error(ErrorCode::invalid_argument, "an output buffer of ", gst_buffer_get_size(buffer),
                " bytes could not be mapped");
  const Handle<GstVideoFrame, gst_video_frame_unmap> mapping(&frame);
  if (gst_video_format_get_info(info.finfo->unpack_format)->bits == 8) {
    pack_black_rows<uint8_t>(frame);
  } else {
    pack_black_rows<uint16_t>(frame);
  }
}

}  // namespace j2k
