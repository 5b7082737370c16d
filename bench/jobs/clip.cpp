#include "bench/jobs/clip.h"

#include <string_view>
#include <utility>

#include "bench/runners/parsed_pipeline.h"
#include "codec/api/conversion.h"
#include "codec/api/runtime.h"
#include "gst/common/caps/raw_caps.h"

namespace j2k::bench {
namespace {

constexpr size_t kClipPictureCount = 2;
// Eight UHD frames exceed the L2 cache of a GPU.
constexpr size_t kUploadedFrameCount = 8;

Clip allocate_raw_clip(GstVideoFormat format, FrameSize size, size_t frame_count, const char* rgb_colorimetry) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, format, size.width, size.height);
  info.fps_n = kFrameRate;
  info.chroma_site = GST_VIDEO_CHROMA_SITE_MPEG2;
  gst_video_colorimetry_from_string(&info.colorimetry, GST_VIDEO_INFO_IS_RGB(&info) ? rgb_colorimetry : "bt709");
  Clip clip{{gst_video_info_to_caps(&info), gst_caps_unref}};
  while (clip.frames.size() < frame_count)
    clip.frames.push_back(adopt_buffer(gst_buffer_new_wrapped(g_malloc0(info.size), info.size)));
  return clip;
}

// Maps the frame into system memory. `clip` must outlive the result.
MappedPicture map_clip_frame(const Clip& clip, size_t frame_index, GstMapFlags access) {
  static Stats unused_stats;
  return {clip.frames.at(frame_index).get(), get_raw_video(clip), access, nullptr, unused_stats};
}

BufferRef attach_memory_owner(const BufferRef& buffer, const std::shared_ptr<void>& owner) {
  return {std::make_shared<std::pair<std::shared_ptr<void>, BufferRef>>(owner, buffer), buffer.get()};
}

// The callback of an appsrc that repeats a clip. It runs on the source's streaming thread.
struct ClipFeeder {
  const PipelineInput& input;
  size_t frame_index = 0;

  static void on_need_data(GstElement* source, guint /*byte_count*/, ClipFeeder* self) {
    const Clip& clip = self->input.clip;
    GstFlowReturn flow = GST_FLOW_OK;
    if (self->frame_index == self->input.frame_count) {
      g_signal_emit_by_name(source, "end-of-stream", &flow);
      return;
    }
    const size_t clip_index = self->frame_index % clip.frames.size();
    const BufferPtr buffer(gst_buffer_copy(clip.frames[clip_index].get()));  // The copy shares the GstMemory.
    const GstClockTime period = get_frame_period(clip.caps.get());
    const GstClockTime repetition_offset = (self->frame_index++ - clip_index) * period;
    for (GstClockTime* timestamp : {&buffer->pts, &buffer->dts})
      *timestamp = repetition_offset + (GST_CLOCK_TIME_IS_VALID(*timestamp) ? *timestamp : clip_index * period);
    buffer->duration = period;
    GST_BUFFER_FLAG_UNSET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
    g_signal_emit_by_name(source, "push-buffer", buffer.get(), &flow);
  }
};

struct OutputProbe {
  const PipelineLauncher::FrameCallback& on_frame;
  std::shared_ptr<GstCaps> caps = nullptr;

  static GstPadProbeReturn on_buffer(GstPad* pad, GstPadProbeInfo* info, gpointer data) {
    auto& self = *static_cast<OutputProbe*>(data);
    if (!self.caps) self.caps.reset(gst_pad_get_current_caps(pad), gst_caps_unref);
    if (self.on_frame(adopt_buffer(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info))))) return GST_PAD_PROBE_OK;
    // A demuxer in pull mode does not accept EOS from the application. The pad now refuses further buffers.
    gst_pad_send_event(pad, gst_event_new_eos());
    return GST_PAD_PROBE_DROP;
  }
};

}  // namespace

RawVideo get_raw_video(const Clip& clip) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, clip.caps.get()))
    throw Error(ErrorCode::malformed, "the caps of the decoded frames are not those of raw video");
  return {info, to_picture_format(GST_VIDEO_INFO_FORMAT(&info), info.width, info.height)};
}

GstClockTime get_frame_period(const GstCaps* caps) {
  gint numerator = 0, denominator = 1;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &numerator, &denominator);
  return numerator > 0 ? gst_util_uint64_scale(GST_SECOND, denominator, numerator) : GST_SECOND / kFrameRate;
}

Clip make_raw_clip(SourcePictures& pictures, GstVideoFormat format, FrameSize size) {
  const PictureFormat picture_format = to_picture_format(format, size.width, size.height);
  const std::vector<Samples> frames = pictures.make_frames(Content::pictures, picture_format, kClipPictureCount);
  Clip clip = allocate_raw_clip(format, size, frames.size(), "1:1:5:1");
  for (size_t i = 0; i < frames.size(); ++i)
    pack_samples(frames[i], picture_format, map_clip_frame(clip, i, GST_MAP_WRITE).get_picture());
  return clip;
}

Clip convert_clip(const Clip& clip, GstVideoFormat format) {
  const PictureDescription source{get_raw_video(clip).format, {}};
  Clip result = allocate_raw_clip(format, {source.format.width, source.format.height}, clip.frames.size(), "1:1:0:9");
  PictureDescription target{get_raw_video(result).format, {}};
  if (target.format.color == ColorModel::rgb) {
    target.metadata = kXyzMetadata;
    gst_caps_set_simple(result.caps.get(), "xyz", G_TYPE_BOOLEAN, TRUE, nullptr);
  }
  Converter converter(make_cpu_device(), source, target);
  for (size_t i = 0; i < clip.frames.size(); ++i) {
    const MappedPicture input = map_clip_frame(clip, i, GST_MAP_READ),
                        output = map_clip_frame(result, i, GST_MAP_WRITE);
    converter.submit(input.get_picture(), output.get_picture()).get();
  }
  return result;
}

Clip upload_clip(const Clip& clip, Machine& machine) {
  Clip result{{gst_caps_copy(clip.caps.get()), gst_caps_unref}};
  result.frames.resize(kUploadedFrameCount);
  if (!gst_structure_has_name(gst_caps_get_structure(clip.caps.get(), 0), "video/x-raw")) {
    for (size_t i = 0; i < kUploadedFrameCount; ++i) {
      const EncodedFrame copy =
          machine.copy_codestream(map_codestream(clip.frames[i % clip.frames.size()]), HostMemory::pinned);
      result.frames[i] = attach_memory_owner(wrap_in_buffer(copy), copy.data);
    }
    return result;
  }
  const RawVideo video = get_raw_video(clip);
  const Workload workload{.name = "", .format = GST_VIDEO_INFO_FORMAT(&video.info)};
  const Job job{machine, workload, video.format};
  if (machine.has_gpu()) set_memory(result.caps.get(), Memory::device);
  for (size_t picture_index = 0; picture_index < clip.frames.size(); ++picture_index) {
    std::vector<Frame> copies;
    for (size_t i = picture_index; i < kUploadedFrameCount; i += clip.frames.size()) {
      copies.push_back(machine.allocate_frame(video.format));
      result.frames[i] = attach_memory_owner(wrap_in_buffer(copies.back(), job), copies.back().owner);
    }
    machine.write_frames(read_samples(clip, picture_index), copies);
  }
  return result;
}

Samples read_samples(const Clip& clip, size_t frame_index) {
  return unpack_samples(get_raw_video(clip).format, map_clip_frame(clip, frame_index, GST_MAP_READ).get_picture());
}

std::shared_ptr<GstCaps> PipelineLauncher::run_pipeline(const PipelineInput& input, std::string elements,
                                                        const FrameCallback& on_frame) const {
  constexpr std::string_view kCudaFeature = "(memory:CUDAMemory)";
  if (!uses_gpu && elements.contains(kCudaFeature)) elements.erase(elements.find(kCudaFeature), kCudaFeature.size());
  const bool repeats_clip = input.description.empty();
  ClipFeeder feeder{input};
  OutputProbe probe{on_frame};
  ParsedPipeline pipeline((repeats_clip ? "appsrc name=input format=time" : input.description) + " ! " + elements,
                          uses_gpu);
  if (repeats_clip) {
    const ObjectPtr<GstElement> source = pipeline.get_element("input");
    g_object_set(source.get(), "caps", input.clip.caps.get(), nullptr);
    g_signal_connect(source.get(), "need-data", G_CALLBACK(ClipFeeder::on_need_data), &feeder);
    // With reordered frames, the first presentation time is not 0.
    if (const GstClockTime first_time = input.clip.frames.at(0)->pts; GST_CLOCK_TIME_IS_VALID(first_time))
      gst_pad_set_offset(GST_PAD(source->srcpads->data), -static_cast<gint64>(first_time));
  }
  gst_pad_add_probe(GST_PAD(pipeline.get_element("output")->sinkpads->data), GST_PAD_PROBE_TYPE_BUFFER,
                    OutputProbe::on_buffer, &probe, nullptr);
  pipeline.start();
  pipeline.wait_until([&] { return pipeline.has_reached_eos(); }, timeout, "the pipeline did not reach EOS");
  if (!probe.caps) pipeline.throw_error("the pipeline reached EOS without a frame");
  return probe.caps;
}

Clip PipelineLauncher::collect_frames(const PipelineInput& input, const std::string& elements,
                                      size_t min_frame_count) const {
  Clip clip;
  clip.caps = run_pipeline(input, elements + " ! fakesink name=output", [&](const BufferRef& frame) {
    if (clip.frames.size() >= min_frame_count && !GST_BUFFER_FLAG_IS_SET(frame.get(), GST_BUFFER_FLAG_DELTA_UNIT))
      return false;
    clip.frames.push_back(frame);
    return true;
  });
  return clip;
}

}  // namespace j2k::bench
