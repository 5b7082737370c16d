#include "tools/cudaj2k/convert/source_info.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "codec/api/runtime.h"
#include "gst/common/caps/stated_colorimetry.h"
#include "tools/cudaj2k/common/movie_header.h"
#include "tools/cudaj2k/convert/frame_timing.h"

namespace j2k::tool {
namespace {

constexpr size_t kMaxSoundTrackCount = 64;

// Calls `on_start` once: with the first buffer, or with null at the end of an empty stream. An element's error ends the
// stream too, so `on_start` must not throw for null: its exception would replace the message that names the cause.
GstElement* add_probing_sink(Pipeline& pipeline, const std::function<void(GstPad*, GstBuffer*)>& on_start) {
  GstElement* sink = pipeline.add_element("fakesink", {{"async", "false"}});
  pipeline.add_probe(sink, "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, [=](GstPad* pad, GstPadProbeInfo* info) {
    if (!GST_IS_BUFFER(info->data) && (!GST_IS_EVENT(info->data) || GST_EVENT_TYPE(info->data) != GST_EVENT_EOS))
      return GST_PAD_PROBE_OK;
    on_start(pad, GST_IS_BUFFER(info->data) ? GST_BUFFER(info->data) : nullptr);
    return GST_PAD_PROBE_REMOVE;
  });
  return sink;
}

// A raw frame that straddles the start of the segment is not clipped.
GstClockTimeDiff get_start_time(GstPad* pad, const GstBuffer* buffer) {
  return static_cast<GstClockTimeDiff>(get_running_time(pad, buffer).value_or(get_segment(pad).base));
}

// Returns how much of the frame precedes the segment, if an edit list starts within the frame.
GstClockTimeDiff get_clipped_duration(GstPad* pad, const GstBuffer* buffer, const GstVideoInfo& video) {
  if (video.fps_n <= 0 || buffer->pts != get_segment(pad).start || !GST_BUFFER_DURATION_IS_VALID(buffer)) return 0;
  const GstClockTime frame_duration = gst_util_uint64_scale(GST_SECOND, video.fps_d, video.fps_n);
  // The declared rate may be inaccurate.
  return buffer->duration < frame_duration * 9 / 10 ? GST_CLOCK_DIFF(buffer->duration, frame_duration) : 0;
}

GstVideoOrientationMethod read_orientation(GstPad* pad) {
  GstVideoOrientationMethod orientation = GST_VIDEO_ORIENTATION_IDENTITY;
  for (guint i = 0; const MiniObjectPtr<GstEvent> event{gst_pad_get_sticky_event(pad, GST_EVENT_TAG, i)}; ++i) {
    GstTagList* tags = nullptr;
    gst_event_parse_tag(event.get(), &tags);
    gst_video_orientation_from_tag(tags, &orientation);
  }
  return orientation;
}

// Raw caps often lack the field order, which the buffers or the container then state.
void complete_field_order(PictureInfo& picture, const Input& input, const GstBuffer* buffer) {
  GstVideoFieldOrder& order = GST_VIDEO_INFO_FIELD_ORDER(&picture.video);
  if (picture.video.interlace_mode != GST_VIDEO_INTERLACE_MODE_INTERLEAVED || order != GST_VIDEO_FIELD_ORDER_UNKNOWN)
    return;
  auto name = input.kind == InputKind::movie ? read_quicktime_field_order(input.location) : std::nullopt;
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)) name = "top-field-first";
  if (!name) return;
  order = gst_video_field_order_from_string(name->c_str());
  picture.missing_caps_fields["field-order"] = *name;
}

void complete_color_matrix(PictureInfo& picture, const GstCaps* caps) {
  const std::optional<GstVideoColorimetry> colorimetry = recover_stated_colorimetry(picture.video, caps);
  if (!colorimetry) return;
  picture.video.colorimetry = *colorimetry;
  picture.missing_caps_fields["colorimetry"] = StringPtr(gst_video_colorimetry_to_string(&*colorimetry)).get();
}

std::vector<GstClockTime> list_frame_times(const Input& input, size_t max_count) {
  constexpr size_t kMaxReorderDepth = 16;
  std::vector<GstClockTime> times;
  size_t frame_count = 0;
  Pipeline pipeline;
  GstElement* sink = pipeline.add_element("fakesink");
  pipeline.add_probe(sink, "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad* pad, GstPadProbeInfo* info) {
    if (const auto time = get_running_time(pad, GST_BUFFER(info->data))) times.push_back(*time);
    ++frame_count;
    if (frame_count > kMaxReorderDepth && frame_count - kMaxReorderDepth == max_count) pipeline.finish();
    return GST_PAD_PROBE_OK;
  });
  add_source(pipeline, input, PictureForm::undecoded, {sink});
  pipeline.run();
  std::ranges::sort(times);
  times.resize(std::min(times.size(), max_count));
  return times;
}

}  // namespace

bool PictureInfo::is_hdr() const {
  const GstVideoTransferFunction transfer = video.colorimetry.transfer;
  return transfer == GST_VIDEO_TRANSFER_SMPTE2084 || transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

FrameSize PictureInfo::get_display_size() const {
  const double pixel_aspect_ratio = video.par_n > 0 ? static_cast<double>(video.par_n) / video.par_d : 1;
  const FrameSize size{static_cast<uint32_t>(std::clamp(std::round(video.width * pixel_aspect_ratio), 1.0, 1e9)),
                       static_cast<uint32_t>(video.height)};
  const bool is_transposed = orientation == GST_VIDEO_ORIENTATION_90R || orientation == GST_VIDEO_ORIENTATION_90L ||
                             orientation == GST_VIDEO_ORIENTATION_UL_LR || orientation == GST_VIDEO_ORIENTATION_UR_LL;
  return is_transposed ? FrameSize{size.height, size.width} : size;
}

PictureInfo probe_picture(Input input) {
  input.decoder_properties.push_back({"frames-in-flight", "1"});
  if (input.kind == InputKind::images) input.source_properties.push_back({"frames-in-flight", "1"});
  PictureInfo picture;
  bool has_frame = false;
  Pipeline pipeline;
  GstElement* sink = add_probing_sink(pipeline, [&](GstPad* pad, GstBuffer* buffer) {
    const CapsPtr caps(gst_pad_get_current_caps(pad));
    has_frame = buffer && caps && gst_video_info_from_caps(&picture.video, caps.get());
    if (!has_frame) return pipeline.finish();
    if (picture.video.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
      throw Error(ErrorCode::unsupported, input.location, " stores each field as a picture; weave the fields first");
    complete_field_order(picture, input, buffer);
    complete_color_matrix(picture, caps.get());
    picture.orientation = read_orientation(pad);
    picture.start_time = get_start_time(pad, buffer) - get_clipped_duration(pad, buffer, picture.video);
    if (gint64 duration = 0; gst_pad_peer_query_duration(pad, GST_FORMAT_TIME, &duration) && duration > 0)
      picture.duration = duration;
    pipeline.finish();
  });
  const auto on_streams = [&](const StreamCounts& counts) {
    picture.streams = counts;
    if (counts.video == 0) pipeline.finish();
  };
  add_source(pipeline, input, PictureForm::raw, {.video = sink, .on_streams = on_streams});
  pipeline.run();
  if (has_frame) return picture;
  if (picture.streams.video == 0) throw Error(ErrorCode::unsupported, input.location, " has no picture");
  throw Error(ErrorCode::malformed, input.location, " has no frame that can be decoded");
}

FrameRate probe_frame_rate(const Input& input, const PictureInfo& picture) {
  const FrameRate declared_rate{static_cast<uint32_t>(picture.video.fps_n), static_cast<uint32_t>(picture.video.fps_d)};
  constexpr size_t kSampleFrameCount = 32;
  const auto first_times =
      input.kind == InputKind::movie ? list_frame_times(input, kSampleFrameCount) : std::vector<GstClockTime>();
  if (first_times.size() < 2) return declared_rate.numerator > 0 ? declared_rate : input.frame_rate;
  // qtdemux declares an average, which is wrong for a movie that was cut without recoding.
  const FrameRate initial_rate = find_exact_rate(first_times).value_or(declared_rate);
  if (is_common_frame_rate(declared_rate) && follows_rate(first_times, initial_rate)) return initial_rate;
  const std::vector<GstClockTime> times = list_frame_times(input, SIZE_MAX);
  if (follows_rate(times, initial_rate)) return initial_rate;
  if (const std::optional<FrameRate> rate = find_rate_for_all_frames(times)) return *rate;
  throw Error(ErrorCode::unsupported, input.location, " has a variable frame rate that exceeds 120 frames per second");
}

SoundInfo probe_sound(const Input& input) {
  if (input.kind != InputKind::movie && input.kind != InputKind::mxf && input.kind != InputKind::package) return {};
  SoundInfo sound{std::vector<GstAudioInfo>(kMaxSoundTrackCount)};
  std::mutex mutex;
  size_t track_count = SIZE_MAX, started_track_count = 0;
  std::optional<size_t> failed_track_index;
  Pipeline pipeline;
  StreamSinks sinks;
  sinks.on_streams = [&](const StreamCounts& counts) {
    if (counts.audio > kMaxSoundTrackCount) {
      throw Error(ErrorCode::over_limit, input.location, " has ", counts.audio, " sound tracks, expected at most ",
                  kMaxSoundTrackCount);
    }
    const std::scoped_lock lock(mutex);
    sound.has_picture = counts.video > 0;
    track_count = counts.audio;
    if (started_track_count == track_count) pipeline.finish();
  };
  for (size_t i = 0; i < kMaxSoundTrackCount; ++i) {
    sinks.audio.push_back(add_probing_sink(pipeline, [&, i](GstPad* pad, GstBuffer* buffer) {
      const CapsPtr caps(gst_pad_get_current_caps(pad));
      const std::scoped_lock lock(mutex);
      if (!caps || !gst_audio_info_from_caps(&sound.tracks[i], caps.get())) {
        failed_track_index = i;
        return pipeline.finish();
      }
      if (i == 0 && buffer) sound.start_time = get_start_time(pad, buffer);
      if (++started_track_count == track_count) pipeline.finish();
    }));
  }
  add_source(pipeline, input, PictureForm::raw, sinks);
  pipeline.run();
  if (failed_track_index)
    throw Error(ErrorCode::malformed, "sound track ", *failed_track_index + 1, " of ", input.location,
                " cannot be decoded");
  sound.tracks.resize(started_track_count);
  return sound;
}

}  // namespace j2k::tool
