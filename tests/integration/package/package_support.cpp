#include "tests/integration/package/package_support.h"

#include <fstream>

namespace j2k::test {
namespace {

GstPadProbeReturn record_probe_data(GstPad* pad, GstPadProbeInfo* info, gpointer data) {
  RecordedStream& stream = *static_cast<RecordedStream*>(data);
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    std::string& bytes = stream.buffers.emplace_back(gst_buffer_get_size(buffer), '\0');
    gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
    stream.timestamps.push_back(GST_BUFFER_PTS(buffer));
    stream.caps.reset(gst_pad_get_current_caps(pad));
  } else if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_FLUSH_STOP) {
    stream = {};
  }
  return GST_PAD_PROBE_OK;
}

}  // namespace

void write_text(const std::filesystem::path& path, const std::string& text) {
  std::ofstream(path, std::ios::binary) << text;
}

std::string read_text(const std::filesystem::path& path) {
  const Bytes bytes = read_file(path.c_str());
  return {bytes.begin(), bytes.end()};
}

std::string make_sound(int marker, int first_index, int sample_count) {
  std::string bytes;
  for (int index = first_index; index < first_index + sample_count; ++index) {
    for (const int value : {index, index >> 8, index >> 16, marker, 0, 0}) bytes += static_cast<char>(value);
  }
  return bytes;
}

std::string make_silence(int sample_count) { return std::string(6 * sample_count, '\0'); }

std::string make_sound_source(const std::string& samples) {
  write_text("sound.raw", samples);
  return "filesrc location=sound.raw blocksize=6000 ! rawaudioparse pcm-format=s24le sample-rate=48000 num-channels=2";
}

std::string make_video_source(int frame_count, const char* frame_rate, int speed) {
  return "videotestsrc horizontal-speed=" + std::to_string(speed) + " num-buffers=" + std::to_string(frame_count) +
         " ! video/x-raw,format=I422_10LE,colorimetry=bt709,width=128,height=32,framerate=" + frame_rate;
}

std::string RecordedStream::join_buffers() const {
  std::string bytes;
  for (const std::string& buffer : buffers) bytes += buffer;
  return bytes;
}

RecordingPipeline::RecordingPipeline(const std::string& description) : pipeline_(parse_pipeline(description)) {
  for (const char* name : {"video", "video_right", "audio"}) {
    if (const ObjectPtr<GstElement> element = get_element(name)) record_sink_pad(element.get(), name);
  }
}

ObjectPtr<GstElement> RecordingPipeline::get_element(const char* name) const {
  return ObjectPtr<GstElement>(gst_bin_get_by_name(GST_BIN(get_pipeline()), name));
}

void RecordingPipeline::record_sink_pad(GstElement* element, const char* stream_name) {
  gst_pad_add_probe(ObjectPtr<GstPad>(gst_element_get_static_pad(element, "sink")).get(),
                    static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH),
                    record_probe_data, &streams[stream_name], nullptr);
}

void RecordingPipeline::preroll() {
  gst_element_set_state(get_pipeline(), GST_STATE_PAUSED);
  fail_unless_equals_int(gst_element_get_state(get_pipeline(), nullptr, nullptr, GST_CLOCK_TIME_NONE),
                         GST_STATE_CHANGE_SUCCESS);
}

std::string RecordingPipeline::play_to_end() {
  gst_element_set_state(get_pipeline(), GST_STATE_PLAYING);
  while (true) {
    const MiniObjectPtr<GstMessage> message(gst_bus_timed_pop(GST_ELEMENT_BUS(get_pipeline()), GST_CLOCK_TIME_NONE));
    if (message->type == GST_MESSAGE_EOS) return "";
    if (message->type == GST_MESSAGE_ERROR) return get_message_text(message.get());
    if (message->type == GST_MESSAGE_WARNING) warnings += get_message_text(message.get()) + '\n';
    if (message->type == GST_MESSAGE_ELEMENT)
      element_messages.emplace_back(gst_structure_copy(gst_message_get_structure(message.get())));
  }
}

void RecordingPipeline::expect_success() {
  const std::string error = play_to_end();
  fail_unless(error.empty(), "%s", error.c_str());
}

}  // namespace j2k::test
