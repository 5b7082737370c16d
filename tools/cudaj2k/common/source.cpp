// add_source() of input.h.
#include <gst/base/gsttypefindhelper.h>

#include <string_view>

#include "codec/api/runtime.h"
#include "gst/common/memory/buffer_map.h"
#include "tools/cudaj2k/common/damage_detector.h"
#include "tools/cudaj2k/common/input.h"
#include "tools/cudaj2k/common/movie_header.h"
#include "tools/cudaj2k/common/timestamps.h"

namespace j2k::tool {
namespace {

void link_pad_to_sink(GstPad* pad, GstElement* sink) {
  const ObjectPtr<GstPad> sink_pad(gst_element_get_static_pad(sink, "sink"));
  if (gst_pad_link_full(pad, sink_pad.get(), GST_PAD_LINK_CHECK_HIERARCHY) != GST_PAD_LINK_OK)
    throw Error(ErrorCode::unsupported, "the input's streams change while it plays");
}

void configure_jpeg2000_decoder(GstElement* decoder, const Input& input) {
  set_properties(decoder, {{"strict", "true"}});
  set_properties(decoder, input.decoder_properties);
}

// Returns the element that takes the codestreams.
GstElement* add_jpeg2000_decoder(Pipeline& pipeline, const Input& input, PictureForm form, GstElement* sink) {
  if (!sink || form != PictureForm::raw) return sink;
  GstElement* decoder = pipeline.add_element("cudaj2kdec");
  configure_jpeg2000_decoder(decoder, input);
  Pipeline::link_elements({decoder, sink});
  return decoder;
}

bool is_right_eye_pad(GstPad* pad) {
  const CapsPtr caps(gst_pad_query_caps(pad, nullptr));
  return gst_caps_get_size(caps.get()) > 0 &&
         g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "multiview-mode"), "right") == 0;
}

// `demuxer` is j2kmxfdemux or compositionsrc.
void link_track_pads(Pipeline& pipeline, GstElement* demuxer, const Input& input, PictureForm form, StreamSinks sinks) {
  set_properties(demuxer, input.source_properties);
  sinks.video = add_jpeg2000_decoder(pipeline, input, form, sinks.video);
  const auto counts = std::make_shared<StreamCounts>();
  pipeline.add_pad_callback(demuxer, [=, selects_right_eye = input.selects_right_eye](GstPad* pad) {
    const std::string_view name = GST_PAD_NAME(pad);
    GstElement* sink = nullptr;
    if (name.starts_with("audio")) {
      if (const size_t index = counts->audio++; index < sinks.audio.size()) sink = sinks.audio[index];
    } else if (name == "video_right" || is_right_eye_pad(pad)) {
      counts->is_stereoscopic = true;
      if (selects_right_eye) sink = sinks.video;
    } else if (counts->video++ == 0 && !selects_right_eye) {
      sink = sinks.video;
    }
    if (sink) link_pad_to_sink(pad, sink);
  });
  if (sinks.on_streams)
    pipeline.connect_signal(demuxer, "no-more-pads", std::function([=] { sinks.on_streams(*counts); }));
}

BufferPtr read_image_file(const std::filesystem::path& path) {
  gchar* data = nullptr;
  gsize size = 0;
  g_autoptr(GError) error = nullptr;
  if (!g_file_get_contents(path.c_str(), &data, &size, &error))
    throw Error(ErrorCode::invalid_argument, error->message);
  BufferPtr buffer(gst_buffer_new_wrapped_full(GstMemoryFlags{}, data, size + 1, 0, size, data, g_free));
  // jpegdec does not report a truncated file. Coded data cannot contain a marker, so EOI must follow the last SOS.
  const std::string_view bytes(data, size);
  if (bytes.starts_with("\xFF\xD8\xFF") && bytes.find("\xFF\xD9", bytes.rfind("\xFF\xDA")) == std::string_view::npos)
    throw Error(ErrorCode::truncated, path.string(), " is truncated: it has no EOI marker");
  return buffer;
}

// Returns a source that outputs each file as one buffer.
GstElement* add_file_reader(Pipeline& pipeline, const Input& input) {
  const CapsPtr type(gst_type_find_helper_for_buffer(nullptr, read_image_file(input.files[0]).get(), nullptr));
  std::string caps = type ? gst_structure_get_name(gst_caps_get_structure(type.get(), 0)) : "image/x-jpc";
  if (input.kind == InputKind::codestreams) caps += ",parsed=true,alignment=frame";
  caps += ",framerate=" + format_fraction(input.frame_rate);
  const FrameTimeline timeline{input.frame_rate, input.files.size()};
  GstElement* source = pipeline.add_element(
      "appsrc", {{"caps", caps}, {"format", "time"}, {"duration", std::to_string(timeline.get_duration())}});
  pipeline.connect_signal(source, "need-data", std::function([=, index = size_t{0}](guint /*byte_count*/) mutable {
                            GstFlowReturn flow = GST_FLOW_OK;
                            if (index == input.files.size())
                              return g_signal_emit_by_name(source, "end-of-stream", &flow);
                            const BufferPtr buffer = read_image_file(input.files[index]);
                            timeline.stamp_buffer(buffer.get(), index++);
                            g_signal_emit_by_name(source, "push-buffer", buffer.get(), &flow);
                          }));
  return source;
}

GstElement* add_image_source(Pipeline& pipeline, const Input& input) {
  const bool is_sequence = input.files[0] != input.location;
  GstElement* source =
      pipeline.add_element("cudaimagesrc", {{"location", is_sequence ? to_sequence_pattern(input.location).value_or("")
                                                                     : escape_percent_signs(input.location)},
                                            {"framerate", format_fraction(input.frame_rate)}});
  set_properties(source, input.source_properties);
  return source;
}

GstElement* add_movie_reader(Pipeline& pipeline, const Input& input) {
  require_complete_movie(input.location);
  GstElement* source = pipeline.add_element("filesrc", {{"location", input.location}});
  constexpr auto kProbeType = static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BUFFER);
  pipeline.add_probe(source, "src", kProbeType, [](GstPad* /*pad*/, GstPadProbeInfo* info) {
    GstBuffer* buffer = GST_BUFFER(info->data);
    if (buffer && gst_buffer_is_writable(buffer))
      replace_quicktime_surround_tags(BufferMap(buffer, GST_MAP_READWRITE).get_bytes());
    return GST_PAD_PROBE_OK;
  });
  return source;
}

std::string_view get_media_type(const GstCaps* caps) {
  return gst_caps_get_size(caps) > 0 ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
}

bool is_jpeg2000_type(std::string_view type) {
  return type == "image/x-jpc" || type == "image/x-j2c" || type == "image/jp2";
}

// Adds a decoder for each stream of a parsebin that has a sink. With a stream selection, decodebin3 may look for a
// decoder before the parser has completed the caps, and then finds none.
class StreamLinker {
 public:
  StreamLinker(Pipeline& pipeline, const Input& input, PictureForm form, StreamSinks sinks)
      : pipeline_(pipeline),
        input_(input),
        form_(form),
        sinks_(std::move(sinks)),
        detector_(pipeline, input.location) {}

  void watch_element(GstElement* element) {
    if (form_ == PictureForm::raw) detector_.watch_element(element);
  }

  void add_stream(GstPad* pad) {
    // parsebin does not emit no-more-pads, but adds all pads before any has data.
    pipeline_.add_probe(pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, [this](GstPad* /*pad*/, GstPadProbeInfo* info) {
      if (GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) != GST_EVENT_EOS) return GST_PAD_PROBE_OK;
      if (sinks_.on_streams) sinks_.on_streams(counts_);
      return GST_PAD_PROBE_REMOVE;
    });
    const CapsPtr possible_caps(gst_pad_query_caps(pad, nullptr));
    const std::string_view type = get_media_type(possible_caps.get());
    const bool is_picture = type.starts_with("video/") || type.starts_with("image/");
    GstElement* sink = nullptr;
    if (is_picture && counts_.video++ == 0) sink = sinks_.video;
    if (type.starts_with("audio/") && counts_.audio++ < sinks_.audio.size()) sink = sinks_.audio[counts_.audio - 1];
    if (!sink) return;
    if (const CapsPtr caps{gst_pad_get_current_caps(pad)}) return link_stream(pad, caps.get(), is_picture, sink);
    pipeline_.add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [=, this](GstPad* source_pad, GstPadProbeInfo* info) {
      if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
      GstCaps* caps = nullptr;
      gst_event_parse_caps(GST_EVENT(info->data), &caps);
      link_stream(source_pad, caps, is_picture, sink);
      return GST_PAD_PROBE_REMOVE;
    });
  }

 private:
  void link_stream(GstPad* pad, GstCaps* caps, bool is_picture, GstElement* sink) {
    const std::string_view type = get_media_type(caps);
    const bool needs_no_decoder = type.ends_with("/x-raw") || (is_picture && form_ == PictureForm::undecoded) ||
                                  (is_jpeg2000_type(type) && form_ == PictureForm::stored);
    if (needs_no_decoder) {
      if (form_ == PictureForm::raw) detector_.watch_output(pad, is_picture);
      return link_pad_to_sink(pad, sink);
    }
    GstElement* decoder = add_decoder(caps);
    GstElement* queue = pipeline_.add_element("queue");
    watch_element(decoder);
    if (form_ == PictureForm::raw)
      detector_.watch_output(ObjectPtr<GstPad>(gst_element_get_static_pad(decoder, "src")).get(), is_picture);
    Pipeline::link_elements({queue, decoder, sink});
    for (GstElement* element : {decoder, queue}) gst_element_sync_state_with_parent(element);
    link_pad_to_sink(pad, queue);
  }

  // Returns the decoder of the highest rank that opens and accepts `caps`.
  GstElement* add_decoder(GstCaps* caps) {
    g_autolist(GstElementFactory) decoders =
        gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL);
    g_autolist(GstElementFactory) factories = g_list_sort(
        gst_element_factory_list_filter(decoders, caps, GST_PAD_SINK, TRUE), gst_plugin_feature_rank_compare_func);
    for (const GList* entry = factories; entry; entry = entry->next) {
      const std::string name = GST_OBJECT_NAME(entry->data);
      GstElement* decoder = pipeline_.add_element(name.c_str());
      if (name == "cudaj2kdec") configure_jpeg2000_decoder(decoder, input_);
      const ObjectPtr<GstPad> pad(gst_element_get_static_pad(decoder, "sink"));
      if (pad && gst_element_set_state(decoder, GST_STATE_READY) != GST_STATE_CHANGE_FAILURE &&
          gst_pad_query_accept_caps(pad.get(), caps)) {
        return decoder;
      }
      gst_element_set_state(decoder, GST_STATE_NULL);
      gst_bin_remove(GST_BIN(pipeline_.get_element()), decoder);
    }
    throw Error(ErrorCode::unsupported, input_.location, ": no GStreamer decoder is installed for ",
                get_media_type(caps), "; most are in gst-libav");
  }

  Pipeline& pipeline_;
  Input input_;
  PictureForm form_;
  StreamSinks sinks_;
  DamageDetector detector_;
  StreamCounts counts_;
};

void add_autoplugger(Pipeline& pipeline, GstElement* source, const Input& input, PictureForm form,
                     const StreamSinks& sinks) {
  GstElement* parser_bin = pipeline.add_element("parsebin");
  Pipeline::link_elements({source, parser_bin});
  const auto linker = std::make_shared<StreamLinker>(pipeline, input, form, sinks);
  // This keeps out jpeg2000parse, which damages some streams.
  pipeline.connect_signal(parser_bin, "autoplug-continue",
                          std::function([](GstPad* /*pad*/, GstCaps* caps) -> gboolean {
                            return is_jpeg2000_type(get_media_type(caps)) ? FALSE : TRUE;
                          }));
  pipeline.connect_signal(parser_bin, "element-added",
                          std::function([=](GstElement* element) { linker->watch_element(element); }));
  pipeline.add_pad_callback(parser_bin, [=](GstPad* pad) { linker->add_stream(pad); });
}

}  // namespace

void add_source(Pipeline& pipeline, const Input& input, PictureForm form, const StreamSinks& sinks) {
  const PropertySettings location = {{"location", input.location}};
  switch (input.kind) {
    case InputKind::package:
      return link_track_pads(pipeline, pipeline.add_element("compositionsrc", location), input, form, sinks);
    case InputKind::mxf: {
      GstElement* demuxer = pipeline.add_element("j2kmxfdemux");
      Pipeline::link_elements({pipeline.add_element("filesrc", location), demuxer});
      return link_track_pads(pipeline, demuxer, input, form, sinks);
    }
    case InputKind::codestreams:
    case InputKind::images:
      if (sinks.on_streams) sinks.on_streams({.video = 1});
      if (!sinks.video) return;
      if (input.kind == InputKind::images)
        return Pipeline::link_elements({add_image_source(pipeline, input), sinks.video});
      return Pipeline::link_elements(
          {add_file_reader(pipeline, input), add_jpeg2000_decoder(pipeline, input, form, sinks.video)});
    case InputKind::other_images:
      return add_autoplugger(pipeline, add_file_reader(pipeline, input), input, form, sinks);
    case InputKind::movie:
      return add_autoplugger(pipeline, add_movie_reader(pipeline, input), input, form, sinks);
  }
}

}  // namespace j2k::tool
