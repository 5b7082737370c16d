#include "tests/integration/mxf_element/test_pipeline.h"

#include <format>
#include <random>
#include <string_view>

namespace j2k::test {
namespace {

TestInput make_noise_file(size_t byte_count, uint32_t word_mask) {
  static unsigned file_count = 0;
  std::mt19937 generator(++file_count);
  TestInput input;
  while (input.bytes.size() < byte_count) {
    const uint32_t word = generator() & word_mask;
    for (const int shift : {0, 8, 16, 24}) input.bytes.push_back(static_cast<uint8_t>(word >> shift));
  }
  input.bytes.resize(byte_count);
  const std::string path = std::format("input{}.raw", file_count);
  write_file(path, input.bytes);
  input.source = "filesrc location=" + path;
  return input;
}

}  // namespace

Bytes Recording::join_buffers() const {
  Bytes result;
  for (const BufferPtr& buffer : buffers) {
    const Bytes bytes = copy_buffer_bytes(buffer.get());
    result.insert(result.end(), bytes.begin(), bytes.end());
  }
  return result;
}

std::vector<guint64> Recording::list_offsets() const {
  std::vector<guint64> offsets;
  offsets.reserve(buffers.size());
  for (const BufferPtr& buffer : buffers) offsets.push_back(buffer->offset);
  return offsets;
}

TestPipeline::TestPipeline(const std::string& description) : pipeline_(parse_pipeline(description)) {
  if (g_str_has_prefix(description.c_str(), "playbin3")) {
    for (const std::string name : {"video", "audio"}) {
      GstElement* sink = gst_element_factory_make("fakesink", name.c_str());
      record_sink(sink);
      g_object_set(get_element(), (name + "-sink").c_str(), sink, nullptr);
    }
    return;
  }
  for (const GList* child = GST_BIN_CHILDREN(get_element()); child; child = child->next) {
    if (std::string_view(G_OBJECT_TYPE_NAME(child->data)) == "GstFakeSink") record_sink(GST_ELEMENT(child->data));
  }
}

void TestPipeline::record_sink(GstElement* element) {
  const auto record_buffer = +[](GstElement*, GstBuffer* buffer, GstPad* pad, Recording* recording) {
    recording->caps.reset(gst_pad_get_current_caps(pad));
    recording->buffers.emplace_back(gst_buffer_copy_deep(buffer));
  };
  g_object_set(element, "signal-handoffs", TRUE, nullptr);
  g_signal_connect(element, "handoff", G_CALLBACK(record_buffer), &recordings_[GST_OBJECT_NAME(element)]);
}

void TestPipeline::preroll() {
  gst_element_set_state(get_element(), GST_STATE_PAUSED);
  fail_unless_equals_int(gst_element_get_state(get_element(), nullptr, nullptr, GST_CLOCK_TIME_NONE),
                         GST_STATE_CHANGE_SUCCESS);
}

void TestPipeline::seek(gint64 start, gint64 stop, int extra_flags, GstFormat format, double rate) {
  fail_unless(gst_element_seek(get_element(), rate, format,
                               static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | extra_flags), GST_SEEK_TYPE_SET, start,
                               GST_SEEK_TYPE_SET, stop));
  preroll();
  for (auto& [name, recording] : recordings_) recording.buffers.clear();
}

std::string TestPipeline::try_play() {
  const ObjectPtr<GstBus> bus(gst_element_get_bus(get_element()));
  gst_element_set_state(get_element(), GST_STATE_PLAYING);
  while (true) {
    const MiniObjectPtr<GstMessage> message(gst_bus_timed_pop(bus.get(), GST_CLOCK_TIME_NONE));
    if (message->type == GST_MESSAGE_ERROR) return get_message_text(message.get());
    if (message->type == GST_MESSAGE_WARNING && !get_message_text(message.get()).contains("Running on the CPU"))
      warnings_ += get_message_text(message.get()) + "\n";
    if (message->type == GST_MESSAGE_EOS) preroll();
    if (message->type == GST_MESSAGE_EOS || message->type == GST_MESSAGE_SEGMENT_DONE) return "";
  }
}

void TestPipeline::play() {
  const std::string error = try_play();
  fail_unless(error.empty(), "%s", error.c_str());
}

TestInput make_test_video(const std::string& format, int frame_count, const std::string& caps_fields) {
  const std::string caps = std::format("video/x-raw,format={},width=96,height=64,{}", format, caps_fields);
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, CapsPtr(gst_caps_from_string(caps.c_str())).get()));
  const uint32_t depth = GST_VIDEO_INFO_COMP_DEPTH(&info, 0);
  TestInput input = make_noise_file(info.size * frame_count, format == "v210" ? 0x3FFFFFFF
                                                             : depth == 8     ? UINT32_MAX
                                                                              : ((1U << depth) - 1) * 0x10001);
  input.source +=
      std::format(" ! rawvideoparse format={} width={} height={} framerate={}/{} ! capssetter replace=true caps=\"{}\"",
                  static_cast<int>(info.finfo->format), info.width, info.height, info.fps_n, info.fps_d, caps);
  return input;
}

TestInput make_test_sound(const std::string& format, int channel_count, guint64 channel_mask, int sample_count,
                          int sample_rate) {
  TestInput input = make_noise_file(std::stoi(format.substr(1)) / 8 * channel_count * sample_count, UINT32_MAX);
  // The queue selects push mode, in which the parser gets the caps.
  input.source += std::format(
      " ! audio/x-raw,format={},layout=interleaved,channels={},rate={},channel-mask=(bitmask){:#x} ! queue ! "
      "rawaudioparse use-sink-caps=true",
      format, channel_count, sample_rate, channel_mask);
  return input;
}

void expect_text(const std::string& actual, const std::string& expected) {
  fail_unless(actual == expected, "got \"%s\", expected \"%s\"", actual.c_str(), expected.c_str());
}

void write_file(const std::string& path, const Bytes& bytes) {
  fail_unless(g_file_set_contents_full(path.c_str(), reinterpret_cast<const gchar*>(bytes.data()), bytes.size(),
                                       G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

Bytes slice_bytes(const Bytes& bytes, size_t offset, size_t byte_count) {
  fail_unless(offset + byte_count <= bytes.size());
  return {bytes.begin() + offset, bytes.begin() + offset + byte_count};
}

std::string write_mxf(const std::string& path, const std::string& mux_properties,
                      const std::vector<std::string>& branches) {
  std::string description = std::format("j2kmxfmux name=mux {} ! filesink location={}", mux_properties, path);
  for (const std::string& branch : branches) description += " " + branch + (branch.contains("mux.") ? "" : " ! mux.");
  TestPipeline pipeline(description);
  pipeline.play();
  return pipeline.get_warnings();
}

std::string describe_playback(const std::string& path, bool has_video, bool has_audio,
                              const std::string& before_demuxer) {
  return std::format("filesrc location={} ! {} j2kmxfdemux name=demux {} {}", path, before_demuxer,
                     has_video ? "demux.video_0 ! queue ! cudaj2kdec ! fakesink name=video" : "",
                     has_audio ? "demux.audio_0 ! queue ! fakesink name=audio" : "");
}

void add_tests(TCase* tests, Arguments arguments) {
  require_elements("j2kmxfmux rawvideoparse rawaudioparse capssetter playbin3");
  enter_temporary_directory();
  const std::string_view group = arguments.empty() ? "" : arguments.back();
  (group == "mux" ? add_mux_tests : group == "demux" ? add_demux_tests : add_interop_tests)(tests);
}

}  // namespace j2k::test
