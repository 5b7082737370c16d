#include "gst/mxf/demux/source_pads.h"

#include <algorithm>
#include <string>
#include <utility>

#include "gst/common/error_reporting.h"
#include "gst/common/logging.h"

namespace j2k {
namespace {

MiniObjectPtr<GstTagList> make_track_tags(const mxf::Track& track) {
  MiniObjectPtr<GstTagList> tags(track.sound ? gst_tag_list_new(GST_TAG_AUDIO_CODEC, "PCM", nullptr)
                                             : gst_tag_list_new(GST_TAG_VIDEO_CODEC, "JPEG 2000", nullptr));
  gst_tag_list_add(tags.get(), GST_TAG_MERGE_REPLACE, GST_TAG_CONTAINER_FORMAT, "MXF", nullptr);
  if (track.sound && !track.sound->language.empty() && g_str_is_ascii(track.sound->language.c_str()))
    gst_tag_list_add(tags.get(), GST_TAG_MERGE_REPLACE, GST_TAG_LANGUAGE_CODE, track.sound->language.c_str(), nullptr);
  return tags;
}

}  // namespace

SourcePads::SourcePads(GstElement* element, const mxf::FileDescription& file) : element_(element) {
  u32 video_count = 0, audio_count = 0;
  for (size_t track_index = 0; track_index < file.tracks.size(); ++track_index) {
    const std::optional<mxf::PictureTrack>& picture = file.tracks[track_index].picture;
    for (u32 eye_index = 0; eye_index < (picture && picture->is_stereoscopic ? 2U : 1U); ++eye_index) {
      OutputStream stream(file, track_index, eye_index);
      const std::string name = picture ? concatenate("video_", video_count++) : concatenate("audio_", audio_count++);
      GstPad* pad = gst_pad_new_from_template(
          gst_element_get_pad_template(element, picture ? kVideoPadTemplate : kAudioPadTemplate), name.c_str());
      outputs_.emplace_back(track_index, std::move(stream), ObjectPtr<GstPad>(GST_PAD(gst_object_ref_sink(pad))));
      gst_pad_use_fixed_caps(pad);
      gst_flow_combiner_add_pad(flow_combiner_.get(), pad);
    }
  }
}

void SourcePads::expose_pads(const mxf::FileDescription& file) {
  const guint group_id = gst_util_group_id_next();
  const ObjectPtr<GstStreamCollection> collection(gst_stream_collection_new(nullptr));
  for (const Output& output : outputs_) {
    GstPad* pad = output.pad.get();
    GstCaps* caps = output.stream.get_caps();
    J2K_INFO(element_, "caps of %s: %" GST_PTR_FORMAT, GST_PAD_NAME(pad), caps);
    const StringPtr id(gst_pad_create_stream_id(pad, element_, GST_PAD_NAME(pad)));
    const GstStreamFlags flags =
        g_str_has_suffix(GST_PAD_NAME(pad), "_0") ? GST_STREAM_FLAG_SELECT : GST_STREAM_FLAG_NONE;
    GstStream* stream =
        gst_stream_new(id.get(), caps, output.stream.is_sound() ? GST_STREAM_TYPE_AUDIO : GST_STREAM_TYPE_VIDEO, flags);
    MiniObjectPtr<GstTagList> tags = make_track_tags(file.tracks[output.track_index]);
    gst_stream_set_tags(stream, tags.get());
    gst_stream_collection_add_stream(collection.get(), stream);

    const EventPtr stream_start(gst_event_new_stream_start(id.get()));
    gst_event_set_group_id(stream_start.get(), group_id);
    gst_event_set_stream(stream_start.get(), stream);
    gst_event_set_stream_flags(stream_start.get(), flags);
    gst_pad_set_active(pad, TRUE);
    gst_pad_store_sticky_event(pad, stream_start.get());
    gst_pad_store_sticky_event(pad, EventPtr(gst_event_new_caps(caps)).get());
  }
  gst_element_post_message(element_, gst_message_new_stream_collection(GST_OBJECT(element_), collection.get()));
  for (const Output& output : outputs_) gst_element_add_pad(element_, output.pad.get());
  gst_element_no_more_pads(element_);
  collection_event_.reset(gst_event_new_stream_collection(collection.get()));
}

void SourcePads::remove_pads() {
  for (const Output& output : outputs_) {
    if (gst_object_has_as_parent(GST_OBJECT(output.pad.get()), GST_OBJECT(element_)))
      gst_element_remove_pad(element_, output.pad.get());
  }
}

void SourcePads::start_segment(const GstSegment& segment, guint32 seqnum) {
  segment_ = segment;
  EventPtr event(gst_event_new_segment(&segment));
  gst_event_set_seqnum(event.get(), seqnum);
  push_event(std::move(event));
  if (collection_event_) {
    push_event(std::move(collection_event_));
    for (const Output& output : outputs_) {
      const ObjectPtr<GstStream> stream(gst_pad_get_stream(output.pad.get()));
      if (stream) gst_pad_push_event(output.pad.get(), gst_event_new_tag(gst_stream_get_tags(stream.get())));
    }
  }
  for (Output& output : outputs_) output.is_discontinuous = true;
  gst_flow_combiner_reset(flow_combiner_.get());
}

std::shared_ptr<CodestreamPool> SourcePads::query_pool(size_t track_index) {
  Output& output = *std::ranges::find(outputs_, track_index, &Output::track_index);
  return output.stream.is_sound() ? nullptr : output.pool.query_pool(output.pad.get());
}

GstFlowReturn SourcePads::push_frame(const mxf::Frame& frame) {
  if (frame.error) {
    post_warning(element_, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX,
                 concatenate("Frame ", frame.index, " is damaged").c_str(), *frame.error);
  }
  for (Output& output : outputs_) {
    if (output.track_index != frame.track_index) continue;
    BufferPtr buffer = output.stream.make_buffer(frame);
    if (output.stream.is_sound()) {
      const FrameTimeline& samples = output.stream.get_timeline();
      buffer = output.stream.clip_sound(
          std::move(buffer), samples.count_frames_starting_before(segment_.start),
          GST_CLOCK_TIME_IS_VALID(segment_.stop) ? samples.count_frames_starting_before(segment_.stop) : UINT64_MAX);
      if (!buffer) continue;
    }
    if (std::exchange(output.is_discontinuous, false) || segment_.rate < 0)
      GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
    J2K_LOG(element_, "%s: %" GST_PTR_FORMAT, GST_PAD_NAME(output.pad.get()), buffer.get());
    const GstFlowReturn flow = gst_flow_combiner_update_pad_flow(flow_combiner_.get(), output.pad.get(),
                                                                 gst_pad_push(output.pad.get(), buffer.release()));
    if (flow != GST_FLOW_OK) return flow;
  }
  return GST_FLOW_OK;
}

void SourcePads::push_event(EventPtr event, std::optional<size_t> track_index) {
  for (const Output& output : outputs_) {
    if (track_index.value_or(output.track_index) == output.track_index)
      gst_pad_push_event(output.pad.get(), gst_event_ref(event.get()));
  }
}

}  // namespace j2k
