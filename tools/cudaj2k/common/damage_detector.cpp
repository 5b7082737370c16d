#include "tools/cudaj2k/common/damage_detector.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "codec/api/runtime.h"
#include "gst/common/memory/buffer_map.h"
#include "tools/cudaj2k/common/timestamps.h"

namespace j2k::tool {
namespace {

// gst-libav reports concealed errors only by forwarding FFmpeg's log, which does not identify the decoder.
class FfmpegErrorLog {
 public:
  static FfmpegErrorLog& get_instance() {
    static FfmpegErrorLog log;
    return log;
  }

  // Returns the first error since the previous call, or an empty string.
  std::string take_error() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(error_, {});
  }

 private:
  FfmpegErrorLog() {
    if (!g_getenv("GST_DEBUG")) gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(on_log_message, this, nullptr);
    gst_debug_set_threshold_for_name("libav", GST_LEVEL_ERROR);
  }

  static void on_log_message(GstDebugCategory* category, GstDebugLevel level, const gchar* /*file*/,
                             const gchar* /*function*/, gint /*line*/, GObject* object, GstDebugMessage* message,
                             gpointer data) {
    if (level != GST_LEVEL_ERROR || object || std::string_view(gst_debug_category_get_name(category)) != "libav")
      return;
    // Intact files cause these: metadata that FFmpeg cannot parse, and references to pictures before a cut.
    constexpr std::array kHarmlessTexts = {"SEI", "mmco", "co located", "reference frames", "ref with POC", "VUI"};
    const std::string_view text = gst_debug_message_get(message);
    if (std::ranges::any_of(kHarmlessTexts, [&](const char* part) { return text.contains(part); })) return;
    auto& self = *static_cast<FfmpegErrorLog*>(data);
    const std::scoped_lock lock(self.mutex_);
    if (self.error_.empty()) self.error_ = text;
  }

  std::mutex mutex_;
  std::string error_;
};

std::string get_stream_id(GstPad* pad) {
  const StringPtr stream_id(gst_pad_get_stream_id(pad));
  return stream_id ? stream_id.get() : "";
}

// A field, or a frame that is not shown, has a timestamp within this distance of a decoded frame.
GstClockTime get_timestamp_tolerance(GstPad* pad) {
  const CapsPtr caps(gst_pad_get_current_caps(pad));
  gint numerator = 0, denominator = 1;
  if (caps) gst_structure_get_fraction(gst_caps_get_structure(caps.get(), 0), "framerate", &numerator, &denominator);
  return numerator > 0 ? gst_util_uint64_scale(GST_SECOND * 3 / 4, denominator, numerator) : 5 * GST_MSECOND;
}

// FFmpeg conceals invalid slices of ProRes without logging them. Checks their headers in the first picture or in both
// fields (SMPTE RDD 36), which finds a run of zeros that is longer than a slice.
bool has_invalid_prores_slice(std::span<const uint8_t> frame) {
  constexpr size_t kFrameHeaderOffset = 8, kMinPictureHeaderBytes = 8, kMinSliceHeaderBytes = 6;
  if (frame.size() < 28) return true;
  const size_t picture_count = (frame[kFrameHeaderOffset + 12] & 0x0C) != 0 ? 2 : 1;
  size_t offset = kFrameHeaderOffset + GST_READ_UINT16_BE(&frame[kFrameHeaderOffset]);
  for (size_t i = 0; i < picture_count && offset + kMinPictureHeaderBytes <= frame.size(); ++i) {
    const size_t table_offset = offset + frame[offset] / 8, slice_count = GST_READ_UINT16_BE(&frame[offset + 5]);
    size_t slice_offset = table_offset + 2 * slice_count;
    for (size_t slice_index = 0; slice_index < slice_count; ++slice_index) {
      if (slice_offset >= frame.size() || frame[slice_offset] / 8U < kMinSliceHeaderBytes) return true;
      slice_offset += GST_READ_UINT16_BE(&frame[table_offset + 2 * slice_index]);
    }
    offset += GST_READ_UINT32_BE(&frame[offset + 1]);
  }
  return false;
}

constexpr auto kDataProbeType =
    static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM);

}  // namespace

void DamageDetector::watch_element(GstElement* element) {
  const GstElementFactory* factory = gst_element_get_factory(element);
  const std::string_view name = factory ? GST_OBJECT_NAME(factory) : "";
  if (name.starts_with("avdec_")) FfmpegErrorLog::get_instance();
  if (name == "avdec_prores") {
    pipeline_.add_probe(element, "sink", GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, GstPadProbeInfo* info) {
      GstBuffer* frame = GST_BUFFER(info->data);
      if (has_invalid_prores_slice(BufferMap(frame, GST_MAP_READ).get_bytes()))
        throw_damage(get_running_time(pad, frame).value_or(0), "a ProRes slice has an invalid header");
      return GST_PAD_PROBE_OK;
    });
  }
  if (name == "tsdemux" || name == "mpegpsdemux") starts_anywhere_ = true;
  if (has_property(element, "max-errors")) set_properties(element, {{"max-errors", "0"}});
  if (!GST_IS_BIN(element) && name.ends_with("demux")) {
    pipeline_.add_pad_callback(element, [this](GstPad* pad) {
      if (std::string_view(GST_PAD_NAME(pad)).starts_with("video")) watch_demuxer_pad(pad);
    });
  }
}

void DamageDetector::watch_demuxer_pad(GstPad* pad) {
  pipeline_.add_probe(
      pad, kDataProbeType,
      [this, previous_time = std::optional<GstClockTime>()](GstPad* source_pad, GstPadProbeInfo* info) mutable {
        if (GST_IS_EVENT(info->data)) {
          if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) previous_time.reset();
          return GST_PAD_PROBE_OK;
        }
        GstBuffer* buffer = GST_BUFFER(info->data);
        const std::optional<GstClockTime> time = get_running_time(source_pad, buffer);
        if (!time) return GST_PAD_PROBE_OK;
        if (previous_time && GST_BUFFER_IS_DISCONT(buffer)) throw_damage(*previous_time, "the demuxer skipped data");
        previous_time = time;
        const std::scoped_lock lock(mutex_);
        DemuxedStream& stream = streams_[get_stream_id(source_pad)];
        if (!stream.key_frame_time && !GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT))
          stream.key_frame_time = time;
        if (stream.key_frame_time && time >= stream.key_frame_time) stream.pending_times.insert(*time);
        return GST_PAD_PROBE_OK;
      });
}

void DamageDetector::watch_output(GstPad* pad, bool is_picture) {
  // The sound must not take the errors that precede the first picture.
  const bool reads_log = !starts_anywhere_ || is_picture;
  pipeline_.add_probe(pad, kDataProbeType,
                      [this, reads_log, previous_time = std::optional<GstClockTime>()](GstPad* source_pad,
                                                                                       GstPadProbeInfo* info) mutable {
                        GstBuffer* buffer = GST_IS_BUFFER(info->data) ? GST_BUFFER(info->data) : nullptr;
                        if (!buffer && GST_EVENT_TYPE(info->data) != GST_EVENT_EOS) return GST_PAD_PROBE_OK;
                        const std::optional<GstClockTime> time =
                            buffer ? get_running_time(source_pad, buffer) : GST_CLOCK_TIME_NONE;
                        const GstClockTime reported_time = buffer && time ? *time : previous_time.value_or(0);
                        const std::string error = reads_log ? FfmpegErrorLog::get_instance().take_error() : "";
                        if (previous_time || !starts_anywhere_) {
                          if (!error.empty()) throw_damage(reported_time, "the decoder reports \"" + error + "\"");
                          if (time) match_decoded_frame(source_pad, previous_time, *time);
                        }
                        if (buffer && GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED))
                          throw_damage(reported_time, "the decoder flags a frame as corrupt");
                        if (time) previous_time = time;
                        return GST_PAD_PROBE_OK;
                      });
}

// `time` is GST_CLOCK_TIME_NONE, the greatest value, at the end of the stream.
void DamageDetector::match_decoded_frame(GstPad* pad, std::optional<GstClockTime> previous_time, GstClockTime time) {
  const GstClockTime tolerance = get_timestamp_tolerance(pad);
  const std::scoped_lock lock(mutex_);
  std::set<GstClockTime>& times = streams_[get_stream_id(pad)].pending_times;
  for (; !times.empty() && *times.begin() <= time; times.erase(times.begin())) {
    const GstClockTime demuxed_time = *times.begin();
    if (demuxed_time + tolerance < time && (!previous_time || demuxed_time > *previous_time + tolerance))
      throw_damage(demuxed_time, "a frame cannot be decoded");
  }
}

void DamageDetector::throw_damage(GstClockTime time, const std::string& cause) const {
  throw Error(ErrorCode::malformed, location_, " is damaged near ", format_time(time), ": ", cause);
}

}  // namespace j2k::tool
