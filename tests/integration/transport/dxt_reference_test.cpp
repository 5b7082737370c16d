// Decodes the files of cudadxtenc with a reference decoder. The argument selects FFmpeg or Pillow.
#include <algorithm>
#include <cmath>
#include <fstream>

#include "tests/support/gst/pipeline_helpers.h"
#include "tests/support/reference/dds_reader.h"

namespace j2k::test {
namespace {

// Writes `in.rgba` from `in.dds`.
void (*run_reference_decoder)() = nullptr;
// FFmpeg expands 5 and 6 bits to 8 by rounding, and other decoders by bit replication.
int tolerance = 0;

bool try_run_python(const char* program) {
  const char* path = g_getenv("CUDAJ2K_PYTHON");
  const char* arguments[] = {path ? path : "python3", "-c", program, nullptr};
  gint status = 0;
  return g_spawn_sync(nullptr, const_cast<char**>(arguments), nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr,
                      nullptr, &status, nullptr) &&
         status == 0;
}

void run_pillow() {
  fail_unless(try_run_python(
      "from PIL import Image; open('in.rgba', 'wb').write(Image.open('in.dds').convert('RGBA').tobytes())"));
}

// Returns near-grey gradients from black to white, with a small amount of noise.
Samples make_gradient(const GstVideoInfo& info) {
  Samples samples = make_noise(info, 0);
  for (size_t c = 0; c < samples.size(); ++c) {
    for (size_t i = 0; i < samples[c].size(); ++i) {
      const size_t x = i % info.width, y = i / info.width;
      const int triangle_wave = 3 * std::abs(static_cast<int>((x + 2 * y + 20 * (c % 2)) % 200) - 100) - 20;
      samples[c][i] = std::clamp(triangle_wave + samples[c][i] / 32, 0, 255);
    }
  }
  return samples;
}

void expect_reference_decodes(const GstVideoInfo& info, const std::string& properties) {
  const Samples source = make_gradient(info);
  BufferPtr frame = make_frame(info);
  write_samples(frame.get(), info, source);
  ElementHarness harness("cudadxtenc " + properties);
  harness.set_input_caps(info);
  harness.push(std::move(frame));
  const Bytes file = copy_buffer_bytes(harness.finish_stream().at(0).get());
  std::ofstream("in.dds", std::ios::binary).write(reinterpret_cast<const char*>(file.data()), std::ssize(file));
  run_reference_decoder();
  const Bytes reference_rgba = read_file("in.rgba");
  const Texture texture = read_dds(file);
  fail_unless_equals_uint64(reference_rgba.size(), size_t{4} * info.width * info.height);

  const bool is_opaque = source.size() == 3 || texture.fourcc == "DXT1";
  for (size_t c = 0; c < 4; ++c) {
    const bool is_constant_alpha = c == 3 && is_opaque;
    int max_reader_difference = 0;
    double squared_error_sum = 0;
    for (size_t i = 0; i < reference_rgba.size() / 4; ++i) {
      const int value = reference_rgba[4 * i + c], difference = value - (is_constant_alpha ? 255 : source[c][i]);
      max_reader_difference = std::max(max_reader_difference, std::abs(value - texture.rgba[c].samples[i]));
      squared_error_sum += difference * difference;
    }
    const double rms_error = std::sqrt(4 * squared_error_sum / static_cast<double>(reference_rgba.size()));
    // DXT3's 4-bit alpha has the coarsest quantisation, with an error of up to 8.
    fail_unless(max_reader_difference <= (c == 3 ? 0 : tolerance) && rms_error <= (is_constant_alpha ? 0 : 8),
                "%dx%d %s, component %zu: maximum difference from read_dds is %d, RMS error is %.1f", info.width,
                info.height, properties.c_str(), c, max_reader_difference, rms_error);
  }
}

GST_START_TEST(the_reference_decoder_reproduces_the_picture) {
  const std::string format = "format=dxt" + std::to_string(1 + 2 * __i__);
  for (const auto& [width, height] : {std::pair(1, 1), {2, 3}, {4, 4}, {5, 1}, {1, 7}, {67, 35}, {720, 486}}) {
    expect_reference_decodes(make_video_info(GST_VIDEO_FORMAT_RGBA, width, height),
                             format + (width % 2 == 0 ? " effort=best" : " effort=fast"));
    expect_reference_decodes(make_video_info(GST_VIDEO_FORMAT_RGB, width, height),
                             format + (width % 2 == 0 ? " effort=fast" : " effort=best"));
  }
  expect_reference_decodes(make_video_info(GST_VIDEO_FORMAT_BGRA, 3840, 2160), format + " effort=fast");
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments arguments) {
  if (std::string(arguments[0]) == "ffmpeg") {
    require_ffmpeg();
    run_reference_decoder = [] { run_ffmpeg("-i in.dds -f rawvideo -pix_fmt rgba in.rgba"); };
    tolerance = 1;
  } else {
    if (!try_run_python("import PIL"))
      skip_program("Pillow is not installed; set CUDAJ2K_PYTHON to a Python that has it");
    run_reference_decoder = run_pillow;
  }
  enter_temporary_directory();
  tcase_add_loop_test(tests, the_reference_decoder_reproduces_the_picture, 0, 3);
}

}  // namespace j2k::test
