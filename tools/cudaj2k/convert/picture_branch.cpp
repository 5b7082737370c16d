// The picture functions of branches.h.
#include <algorithm>
#include <cmath>

#include "tools/cudaj2k/convert/branches.h"

namespace j2k::tool {
namespace {

// Passes through the formats that the next stock filter takes, and otherwise repacks the samples.
GstElement* add_format_adapter(Pipeline& pipeline) {
  return pipeline.add_element("videoconvert", {{"dither", "none"}, {"n-threads", "0"}});
}

// Unlike capssetter, it passes caps queries through, which tell a decoder that it may output CUDA memory.
GstElement* add_caps_setter(Pipeline& pipeline, const std::map<std::string, std::string>& fields) {
  GstElement* element = add_frame_queue(pipeline);
  pipeline.add_probe(element, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [=](GstPad* /*pad*/, GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
    const MiniObjectPtr<GstEvent> event(GST_EVENT(info->data));
    GstCaps* input_caps = nullptr;
    gst_event_parse_caps(event.get(), &input_caps);
    const CapsPtr caps(gst_caps_copy(input_caps));
    for (const auto& [name, value] : fields)
      gst_caps_set_simple(caps.get(), name.c_str(), G_TYPE_STRING, value.c_str(), nullptr);
    info->data = gst_event_new_caps(caps.get());
    return GST_PAD_PROBE_OK;
  });
  return element;
}

}  // namespace

GstElement* add_frame_queue(Pipeline& pipeline) {
  return pipeline.add_element("queue", {{"max-size-buffers", "4"}, {"max-size-bytes", "0"}, {"max-size-time", "0"}});
}

GstElement* add_picture_branch(Pipeline& pipeline, const Input& input, const PictureInfo& picture,
                               const PictureBranch& branch, const std::vector<GstElement*>& elements) {
  std::vector<GstElement*> chain;
  if (!picture.missing_caps_fields.empty()) chain.push_back(add_caps_setter(pipeline, picture.missing_caps_fields));
  if (branch.deinterlaces && picture.is_interlaced()) {
    // The first field of each frame has the frame's timestamp.
    const char* field =
        GST_VIDEO_INFO_FIELD_ORDER(&picture.video) == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST ? "bottom" : "top";
    chain.push_back(add_format_adapter(pipeline));
    // deinterlace passes other formats, and CUDA memory, through unchanged.
    chain.push_back(pipeline.add_caps_filter(
        "video/x-raw,format={I420,Y42B,Y444,I420_10LE,I422_10LE,Y444_10LE,I420_12LE,I422_12LE,Y444_12LE,Y444_16LE}"));
    chain.push_back(pipeline.add_element("deinterlace", {{"method", "yadif"}, {"fields", field}}));
  }
  if (picture.orientation != GST_VIDEO_ORIENTATION_IDENTITY) {
    chain.push_back(add_format_adapter(pipeline));
    chain.push_back(pipeline.add_element("videoflip", {{"video-direction", std::to_string(picture.orientation)}}));
  }
  if (branch.timeline) chain.push_back(add_picture_retimer(pipeline, *branch.timeline));
  chain.insert(chain.end(), elements.begin(), elements.end());
  Pipeline::link_elements(chain);
  add_source(pipeline, input, branch.form, {chain.front()});
  return chain.back();
}

void warn_of_omitted_eye(const PictureInfo& picture) {
  if (picture.streams.is_stereoscopic) print_message("warning: the input is stereoscopic; only its left eye is read");
}

void count_frames(Pipeline& pipeline, GstElement* element, ProgressBar& bar) {
  pipeline.add_probe(element, "sink", GST_PAD_PROBE_TYPE_BUFFER,
                     [&bar, frame_count = uint64_t{0}](GstPad* /*pad*/, GstPadProbeInfo* /*info*/) mutable {
                       bar.update(++frame_count);
                       return GST_PAD_PROBE_OK;
                     });
}

uint64_t estimate_frame_count(const PictureInfo& picture, const std::optional<PictureTimeline>& timeline) {
  const double rate = timeline ? to_double(timeline->timing.source_rate)
                               : static_cast<double>(picture.video.fps_n) / picture.video.fps_d;
  const auto count = static_cast<uint64_t>(std::llround(rate * static_cast<double>(picture.duration) / GST_SECOND));
  return count > 0 && timeline ? std::max(count, timeline->min_frame_count) : count;
}

}  // namespace j2k::tool
