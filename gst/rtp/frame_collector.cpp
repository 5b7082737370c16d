#include "gst/rtp/frame_collector.h"

#include <utility>

#include "container/rtp/media_type.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/codestream_box.h"

namespace j2k {
namespace {

PictureMetadata resolve_coded_metadata(const std::optional<ImageInfo>& image, const GstCaps* caps) {
  PictureMetadata container = read_caps_metadata(caps);
  container.model = get_caps_color_model(caps);
  if (g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "interlace-mode"), "alternate") == 0)
    container.unit = PictureUnit::field;
  return resolve_metadata(image ? image->labels : ImageLabels{}, {.overrides = {}, .container = container});
}

bool is_flagged_as_field(const GstBuffer* buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD);
}

bool is_flagged_as_bottom_field(const GstBuffer* buffer) {
  return is_flagged_as_field(buffer) && !GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
}

}  // namespace

std::unique_ptr<CollectedFrame> FrameCollector::add_buffer(BufferPtr buffer, const GstCaps* caps, bool is_segmented) {
  BufferPtr first_field = std::move(first_field_);
  auto frame = std::make_unique<CollectedFrame>();
  append_codestreams(std::move(buffer), *frame);
  RtpStreamFormat& format = frame->format;
  format.image = try_read_image_info(frame->codestreams[0]);
  const PictureMetadata metadata = resolve_coded_metadata(format.image, caps);
  if (format.image) format.color = rtp::to_color_fields(*format.image, metadata);

  if (frame->codestreams.size() == 1) {
    if (metadata.unit != PictureUnit::field) return frame;
    const GstBuffer* field = frame->buffers[0].get();
    const bool has_order = metadata.scan == Scan::top_field_first || metadata.scan == Scan::bottom_field_first;
    const bool is_first = has_order && is_flagged_as_field(field)
                              ? is_flagged_as_bottom_field(field) == (metadata.scan == Scan::bottom_field_first)
                              : !first_field;
    if (is_first) first_field_.reset(gst_buffer_ref(frame->buffers[0].get()));
    if (is_first || !first_field) return nullptr;
    append_codestreams(std::move(first_field), *frame);
    std::swap(frame->buffers[0], frame->buffers[1]);
    std::swap(frame->codestreams[0], frame->codestreams[1]);
  }
  const bool has_segments = gst_structure_has_field(gst_caps_get_structure(caps, 0), kSegmentedField);
  const bool is_bottom_first = !has_segments && (metadata.scan == Scan::bottom_field_first ||
                                                 is_flagged_as_bottom_field(frame->buffers[0].get()));
  if (is_segmented && is_bottom_first) std::swap(frame->codestreams[0], frame->codestreams[1]);
  format.image_type = is_segmented || has_segments ? rtp::ImageType::segment_1
                      : is_bottom_first            ? rtp::ImageType::bottom_field_1
                                                   : rtp::ImageType::top_field_1;
  return frame;
}

void FrameCollector::append_codestreams(BufferPtr buffer, CollectedFrame& frame) {
  GstBuffer* input = frame.buffers.emplace_back(std::move(buffer)).get();
  const std::span<const uint8_t> bytes =
      frame.maps.emplace_back(input, GST_MAP_READ, get_data_memory_index(input)).get_bytes();
  const size_t earlier_count = frame.codestreams.size();
  splitter_.push(bytes, true);
  while (const auto range = splitter_.read_frame()) {
    if (range->kind == RangeKind::frame) frame.codestreams.push_back(range->bytes);
  }
  if (frame.codestreams.size() == earlier_count || frame.codestreams.size() > 2) {
    throw Error(ErrorCode::malformed, "a buffer of ", bytes.size(), " bytes has ",
                frame.codestreams.size() - earlier_count, " JPEG 2000 codestreams, expected a frame or its two fields");
  }
}

}  // namespace j2k
