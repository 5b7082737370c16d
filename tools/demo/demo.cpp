// Sends a picture, a video or a test pattern through cudaj2kenc and cudaj2kdec, and reports speed, size and PSNR.
#include <gst/gst.h>
#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

constexpr int kQuality = 85;
constexpr GstClockTime kRepeatDuration = 3 * GST_SECOND;

// Statistics of the buffers that have passed one pad.
struct PadStats {
  std::shared_ptr<GstSample> first_sample;
  uint64_t frame_count = 0, byte_count = 0;
  gint64 first_time_us = 0, last_time_us = 0;
};

struct RoundTripResult {
  PadStats source, encoded, decoded;
  std::string backend;
};

GstPadProbeReturn count_buffer(GstPad* pad, GstPadProbeInfo* info, gpointer data) {
  PadStats& pad_stats = *static_cast<PadStats*>(data);
  GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
  pad_stats.byte_count += gst_buffer_get_size(buffer);
  pad_stats.last_time_us = g_get_monotonic_time();
  if (pad_stats.frame_count++ == 0) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    pad_stats.first_sample.reset(gst_sample_new(buffer, caps, nullptr, nullptr), gst_sample_unref);
    pad_stats.first_time_us = pad_stats.last_time_us;
  }
  return GST_PAD_PROBE_OK;
}

void add_stats_probe(GstElement* element, const char* pad_name, PadStats& pad_stats) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, count_buffer, &pad_stats, nullptr);
}

// With `repeat`, the pipeline repeats its first frame indefinitely.
std::string make_pipeline_description(bool from_file, bool repeat) {
  g_autoptr(GstElementFactory) upload = gst_element_factory_find("cudaupload");  // Null without a GPU.
  std::string description = from_file
                                ? "filesrc name=file ! decodebin"
                                : "videotestsrc num-buffers=1 ! video/x-raw,format=I422_10LE,width=1920,height=1080";
  description += " ! videoconvert";
  if (upload) description += " ! cudaupload";
  if (repeat) description += " ! imagefreeze";
  return description + " ! cudaj2kenc name=encoder quality=" + std::to_string(kQuality) +
         " ! cudaj2kdec name=decoder ! fakesink";
}

RoundTripResult run_round_trip(const char* input_path, bool repeat) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline =
      gst_parse_launch(make_pipeline_description(input_path != nullptr, repeat).c_str(), &error);
  if (error) throw std::runtime_error(error->message);
  if (input_path) gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "file::location", input_path, nullptr);
  g_autoptr(GstElement) encoder = gst_bin_get_by_name(GST_BIN(pipeline), "encoder");
  g_autoptr(GstElement) decoder = gst_bin_get_by_name(GST_BIN(pipeline), "decoder");
  RoundTripResult result;
  add_stats_probe(encoder, "sink", result.source);
  add_stats_probe(encoder, "src", result.encoded);
  add_stats_probe(decoder, "src", result.decoded);

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_get_state(pipeline, nullptr, nullptr, repeat ? GST_CLOCK_TIME_NONE : 0);
  g_autoptr(GstMessage) message =
      gst_bus_timed_pop_filtered(bus, repeat ? kRepeatDuration : GST_CLOCK_TIME_NONE,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
  g_autoptr(GstStructure) stats = nullptr;
  g_object_get(encoder, "stats", &stats, nullptr);
  gst_element_set_state(pipeline, GST_STATE_NULL);

  if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    g_autofree gchar* detail = nullptr;
    gst_message_parse_error(message, &error, &detail);
    throw std::runtime_error(std::string(error->message) + "\n" + (detail ? detail : ""));
  }
  if (result.decoded.frame_count == 0)
    throw std::runtime_error(std::string("no frame was decoded from ") +
                             (input_path ? input_path : "the test pattern"));
  result.backend = gst_structure_get_string(stats, "backend");
  return result;
}

// A frame that is mapped for reading on the host. Mapping downloads a frame that is in GPU memory.
class MappedFrame : public GstVideoFrame {
 public:
  explicit MappedFrame(GstSample* sample) {
    GstVideoInfo format;
    if (!gst_video_info_from_caps(&format, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(this, &format, gst_sample_get_buffer(sample), GST_MAP_READ)) {
      throw std::runtime_error("cannot map a video frame for reading");
    }
  }
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;
  ~MappedFrame() { gst_video_frame_unmap(this); }

  // Returns a sample of component `c`, normalised to the range 0 to 1.
  double get_sample(int c, int x, int y) const {
    const guint8* address = GST_VIDEO_FRAME_COMP_DATA(this, c) + y * GST_VIDEO_FRAME_COMP_STRIDE(this, c) +
                            x * GST_VIDEO_FRAME_COMP_PSTRIDE(this, c);
    const int depth = GST_VIDEO_FRAME_COMP_DEPTH(this, c);
    const int value = depth > 8 ? GST_READ_UINT16_LE(address) >> info.finfo->shift[c] : *address;
    return value / ((1 << depth) - 1.0);
  }
};

// Compares by component, since the decoder's output layout may differ from the source's.
double compute_psnr(const MappedFrame& a, const MappedFrame& b) {
  double squared_error_sum = 0, sample_count = 0;
  for (guint c = 0; c < GST_VIDEO_FRAME_N_COMPONENTS(&a); ++c) {
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(&a, c); ++y) {
      for (int x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH(&a, c); ++x, ++sample_count) {
        squared_error_sum += std::pow(a.get_sample(c, x, y) - b.get_sample(c, x, y), 2);
      }
    }
  }
  return 10 * std::log10(sample_count / squared_error_sum);
}

void print_report(const RoundTripResult& result, bool repeated) {
  const MappedFrame source(result.source.first_sample.get()), decoded(result.decoded.first_sample.get());
  const GstVideoInfo& info = source.info;
  const double bytes_per_frame = static_cast<double>(result.encoded.byte_count) / result.encoded.frame_count;
  const PadStats& output = result.decoded;
  g_print("input    %dx%d %s, %" G_GUINT64_FORMAT " frames%s\n", info.width, info.height, GST_VIDEO_INFO_NAME(&info),
          output.frame_count, repeated ? " (one picture, repeated)" : "");
  g_print("backend  %s\n", result.backend.c_str());
  g_print("speed    %.1f frames per second, %sencoding and decoding concurrently\n",
          1e6 * (output.frame_count - 1) / std::max<gint64>(output.last_time_us - output.first_time_us, 1),
          repeated ? "" : "reading the file, ");
  g_print("size     %.0f bytes per frame at quality %d, %.2f bits per pixel\n", bytes_per_frame, kQuality,
          8 * bytes_per_frame / info.width / info.height);
  g_print("PSNR     %.2f dB on the first frame\n", compute_psnr(source, decoded));
}

}  // namespace

int main(int argc, char** argv) try {
  gst_init(&argc, &argv);
  if (argc > 2)
    throw std::runtime_error("expected at most one argument, a picture or video file, but got " +
                             std::to_string(argc - 1));
  const char* input_path = argv[1];
  const RoundTripResult single_pass = run_round_trip(input_path, false);
  const bool is_still_image = single_pass.decoded.frame_count == 1;
  print_report(is_still_image ? run_round_trip(input_path, true) : single_pass, is_still_image);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  g_printerr("cudaj2k-demo: %s\n", error.what());
  return EXIT_FAILURE;
}
