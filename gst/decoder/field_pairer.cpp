#include "gst/decoder/field_pairer.h"

#include <utility>

#include "codec/api/image_info.h"
#include "gst/common/caps/video_format.h"
#include "gst/common/codestream_box.h"
#include "gst/common/logging.h"
#include "gst/common/memory/buffer_map.h"

namespace j2k {
namespace {

// These buffer flags are private to the decoder. They survive the base class's queues for reverse playback.
constexpr guint kFieldPairFlag = GST_VIDEO_BUFFER_FLAG_LAST, kBottomFirstFlag = kFieldPairFlag << 1,
                kFieldMissingFlag = kFieldPairFlag << 2;

std::optional<ImageInfo> try_read_field_header(GstBuffer* codestream) {
  try {
    return read_image_info(BufferMap(codestream, GST_MAP_READ, get_data_memory_index(codestream)).get_bytes());
  } catch (const Error&) {
    return std::nullopt;  // The decoder reports it.
  }
}

// Returns whether the buffer is flagged as the bottom field, or nullopt if it is not flagged as a field.
std::optional<bool> get_bottom_field_flag(const GstBuffer* field) {
  if (!GST_BUFFER_FLAG_IS_SET(field, GST_VIDEO_BUFFER_FLAG_ONEFIELD)) return std::nullopt;
  return !GST_BUFFER_FLAG_IS_SET(field, GST_VIDEO_BUFFER_FLAG_TFF);
}

}  // namespace

std::optional<FieldPair> FieldPair::from_buffer(const GstBuffer* buffer) {
  if (!GST_BUFFER_FLAG_IS_SET(buffer, kFieldPairFlag)) return std::nullopt;
  const GstVideoFieldOrder order =
      GST_BUFFER_FLAG_IS_SET(buffer, kBottomFirstFlag)            ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
      : GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF) ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
                                                                  : GST_VIDEO_FIELD_ORDER_UNKNOWN;
  return FieldPair{order, GST_BUFFER_FLAG_IS_SET(buffer, kFieldMissingFlag)};
}

std::vector<BufferPtr> FieldPairer::pair_fields(std::vector<BufferPtr> codestreams, const GstVideoCodecState* input,
                                                bool is_packet) {
  if (mode_ == Mode::frames) return codestreams;
  std::vector<BufferPtr> frames;
  for (BufferPtr& codestream : codestreams) {
    if (mode_ == Mode::unknown) {
      detect_mode(codestream.get(), input);
      log_mode(choice_ == FieldCoding::automatic ? "the first header and the caps" : "the field-coding property");
    }
    add_codestream(std::move(codestream), frames);
  }
  if (is_packet && !pending_ && frames.size() == 1) has_pair_per_packet_ = codestreams.size() == 2;
  // An unreadable packet stands for both fields, and must not be paired with the first field of the next packet.
  if (is_packet && has_pair_per_packet_ && pending_ && !try_read_field_header(pending_.get())) finish(frames);
  return frames;
}

void FieldPairer::log_mode(const char* evidence) const {
  J2K_INFO(element_, "field detection from %s: %s", evidence,
           mode_ == Mode::fields   ? "codestreams are fields"
           : mode_ == Mode::frames ? "codestreams are frames"
                                   : "undecided");
}

void FieldPairer::finish(std::vector<BufferPtr>& frames) {
  if (!pending_) return;
  if (mode_ == Mode::fields) J2K_DEBUG(element_, "a field has no matching field; duplicating it");
  BufferPtr unpaired = std::move(pending_);
  frames.push_back(mode_ == Mode::fields ? join_fields(unpaired.get(), nullptr) : std::move(unpaired));
}

// Without a label in the codestream, the caps alone are not sufficient. jpeg2000parse gives a field's height and drops
// `fields`, mxfmux drops all but the height, and qtdemux sets `fields=2` for interlaced frames that are coded whole.
void FieldPairer::detect_mode(GstBuffer* first, const GstVideoCodecState* input) {
  mode_ = choice_ == FieldCoding::separate ? Mode::fields : Mode::frames;
  is_bottom_first_.reset();
  frame_duration_ = input ? get_frame_duration(input->info).value_or(GST_CLOCK_TIME_NONE) : GST_CLOCK_TIME_NONE;
  if (choice_ != FieldCoding::automatic) return;
  const std::optional<ImageInfo> image = try_read_field_header(first);
  const PictureUnit unit = image ? resolve_metadata(image->labels).unit : PictureUnit::unspecified;
  mode_ = unit == PictureUnit::field ? Mode::fields : image ? Mode::frames : Mode::unknown;
  if (!input || unit != PictureUnit::unspecified) return;

  const GstVideoInfo& info = input->info;
  const GstStructure* caps_fields = gst_caps_get_structure(input->caps, 0);
  gint field_count = 0;
  gboolean interlaced = FALSE;
  gst_structure_get_int(caps_fields, "fields", &field_count);
  gst_structure_get_boolean(caps_fields, "interlaced", &interlaced);
  if (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE || (field_count == 2 && info.height == 0)) {
    mode_ = Mode::fields;
  }
  const bool has_interlaced_caps =
      field_count == 2 || interlaced || (field_count != 1 && GST_VIDEO_INFO_IS_INTERLACED(&info));
  if (mode_ != Mode::frames) return;
  J2K_DEBUG(element_, "field detection: caps are %dx%d with fields=%d, interlaced=%d; codestream is %ux%u", info.width,
            info.height, field_count, has_interlaced_caps, image->width, image->height);
  const bool is_half_height =
      std::cmp_equal(info.width, image->width) && std::cmp_equal(info.height / 2, image->height);
  if (has_interlaced_caps && is_half_height) {
    mode_ = Mode::fields;
  } else if ((has_interlaced_caps || is_half_height) && GST_BUFFER_PTS_IS_VALID(first)) {
    mode_ = Mode::probing;
  }
}

void FieldPairer::add_codestream(BufferPtr codestream, std::vector<BufferPtr>& frames) {
  if (mode_ == Mode::probing && pending_) {
    const GstClockTime time = GST_BUFFER_PTS(codestream.get());
    mode_ = !GST_CLOCK_TIME_IS_VALID(time) || time == GST_BUFFER_PTS(pending_.get()) ? Mode::fields : Mode::frames;
    log_mode("the first two timestamps");
  }
  if (mode_ == Mode::fields && pending_ && completes_frame(codestream.get())) {
    frames.push_back(join_fields(pending_.get(), codestream.get()));
    pending_.reset();
    return;
  }
  finish(frames);
  if (mode_ == Mode::fields || mode_ == Mode::probing) {
    pending_ = std::move(codestream);
  } else {
    frames.push_back(std::move(codestream));
  }
}

// After data loss, timestamps and flags prevent pairing the fields of different frames.
bool FieldPairer::completes_frame(const GstBuffer* field) const {
  const std::optional<bool> is_bottom = get_bottom_field_flag(field);
  if (is_bottom && is_bottom == get_bottom_field_flag(pending_.get())) return false;
  const GstClockTime first = GST_BUFFER_PTS(pending_.get());
  const GstClockTime second = GST_BUFFER_PTS(field);
  if (!GST_CLOCK_TIME_IS_VALID(second)) return true;
  return GST_CLOCK_TIME_IS_VALID(first) && second >= first && second - first < frame_duration_ / 4 * 3;
}

// `second` is null if it was lost.
BufferPtr FieldPairer::join_fields(GstBuffer* first, GstBuffer* second) {
  BufferPtr pair(gst_buffer_new());
  gst_buffer_copy_into(pair.get(), first, GST_BUFFER_COPY_METADATA, 0, -1);
  for (GstBuffer* field : {first, second ? second : first}) {
    gst_buffer_append_memory(pair.get(), gst_buffer_get_size(field) != 0
                                             ? gst_buffer_get_memory_range(field, get_data_memory_index(field), -1)
                                             : gst_allocator_alloc(nullptr, 0, nullptr));
  }
  GST_BUFFER_DURATION(pair.get()) = frame_duration_;
  if (second) is_bottom_first_ = get_bottom_field_flag(first);
  GST_BUFFER_FLAG_UNSET(pair.get(), GST_VIDEO_BUFFER_FLAG_TFF);
  if (second && !GST_BUFFER_FLAG_IS_SET(second, GST_BUFFER_FLAG_DECODE_ONLY))
    GST_BUFFER_FLAG_UNSET(pair.get(), GST_BUFFER_FLAG_DECODE_ONLY);
  GST_BUFFER_FLAG_SET(pair.get(), kFieldPairFlag | GST_VIDEO_BUFFER_FLAG_INTERLACED | (second ? 0 : kFieldMissingFlag));
  if (is_bottom_first_)
    GST_BUFFER_FLAG_SET(pair.get(), *is_bottom_first_ ? kBottomFirstFlag : guint{GST_VIDEO_BUFFER_FLAG_TFF});
  return pair;
}

}  // namespace j2k
