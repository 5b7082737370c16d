// Thousands of damaged frames through one decoder. CUDAJ2K_MUTATIONS sets the frame count.
#include <algorithm>
#include <map>
#include <random>

#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

constexpr int kWidth = 40, kHeight = 24;
// A change of coder or format recreates the decoder, so each seed frame is used for many consecutive mutations.
constexpr int kMaxRunLength = 250;
constexpr int kValidFrameInterval = 10;

struct SeedFrame {
  Bytes bytes;
  Samples samples;
};

Samples decode_on_cpu(const Bytes& bytes) {
  ElementHarness harness("cudaj2kdec backend=cpu strict=true");
  harness.set_input_caps("image/x-jpc");
  harness.push(make_buffer(bytes));
  return harness.pull_samples();
}

SeedFrame make_ht_seed(GstVideoFormat video_info, const std::string& properties) {
  const GstVideoInfo info = make_video_info(video_info, kWidth, kHeight);
  const Bytes bytes = copy_buffer_bytes(encode_test_frame(info, 0, properties).get());
  return {bytes, properties.starts_with("quality") ? decode_on_cpu(bytes) : make_noise(info, 0)};
}

SeedFrame make_part1_seed(int block_style, bool has_optional_features) {
  const PlainImage image = make_noise_image({{}, {}, {}}, block_style, kWidth, kHeight);
  const auto adjust_parameters = [&](opj_cparameters_t& parameters) {
    parameters.mode = block_style;
    parameters.cblockw_init = parameters.cblockh_init = 16;
    if (!has_optional_features) return;
    parameters.csty |= 6;  // SOP and EPH.
    parameters.tcp_mct = 1;
    parameters.tcp_numlayers = 2;
    parameters.tcp_rates[0] = 6;
    parameters.tile_size_on = OPJ_TRUE;
    parameters.cp_tdx = parameters.cp_tdy = 32;
    parameters.tp_on = 1;
    parameters.tp_flag = 'R';
  };
  return {encode_with_openjpeg(image, adjust_parameters), image.samples};
}

std::vector<SeedFrame> make_seed_frames() {
  SeedFrame jp2_file = make_part1_seed(0x22, false);
  jp2_file.bytes = join({make_file_header(), make_jp2_box("jp2c", jp2_file.bytes)});
  return {make_ht_seed(GST_VIDEO_FORMAT_I420, ""),
          make_part1_seed(0, false),
          make_ht_seed(GST_VIDEO_FORMAT_RGB, "quality=70 block-width=16 block-height=8"),
          make_part1_seed(0x3F, true),
          make_ht_seed(GST_VIDEO_FORMAT_I422_10LE, "tile-width=16 tile-height=16 precincts=16x16 tlm=true"),
          make_part1_seed(0x01, false),
          make_part1_seed(0x1C, true),
          jp2_file};
}

Bytes mutate_bytes(Bytes bytes, std::mt19937& random) {
  constexpr size_t kHeaderBytes = 200;
  const size_t offset = random() % (random() % 8 == 0 ? kHeaderBytes : bytes.size());
  const auto start = bytes.begin() + offset;
  const size_t length = std::min<size_t>(1 + random() % 40, bytes.size() - offset);
  switch (random() % 6) {
    case 0:
      bytes.resize(offset);
      break;
    case 1:
      *start ^= 1 << random() % 8;
      break;
    case 2:
      std::generate_n(start, length, std::ref(random));
      break;
    case 3:
      std::fill_n(start, length, random() % 2 == 0 ? 0 : 0xFF);
      break;
    case 4:
      bytes.erase(start, start + length);
      break;
    default:
      for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = random();
  }
  return bytes;
}

GST_START_TEST(valid_frames_among_damaged_ones_keep_their_samples_and_timestamps) {
  const char* count_text = g_getenv("CUDAJ2K_MUTATIONS");
  const int mutation_count = count_text ? std::stoi(count_text) : 10'000;
  const std::vector<SeedFrame> seed_frames = make_seed_frames();
  const int run_length = std::clamp<int>(mutation_count / seed_frames.size(), 1, kMaxRunLength);

  // The probe consumes every buffer, on the decoder's output thread.
  struct OutputStats {
    std::map<GstClockTime, const Samples*> expected_by_pts;
    size_t exact_count = 0, corrupted_count = 0;
  } output_stats;
  std::vector<BufferPtr> frames;
  std::mt19937 random(1);
  const auto add_frame = [&](const Bytes& bytes) {
    frames.push_back(make_buffer(bytes));
    set_timestamps(frames.back().get(), frames.size());
    return GST_BUFFER_PTS(frames.back().get());
  };
  for (int i = 0; i < mutation_count; ++i) {
    const SeedFrame& seed_frame = seed_frames[i / run_length % seed_frames.size()];
    add_frame(mutate_bytes(seed_frame.bytes, random));
    if (i % kValidFrameInterval == 0 || i == mutation_count - 1)
      output_stats.expected_by_pts[add_frame(seed_frame.bytes)] = &seed_frame.samples;
  }

  ElementHarness harness("cudaj2kdec backend=auto");
  const auto check_output = [](GstPad* pad, GstPadProbeInfo* info, gpointer data) {
    auto& [expected_by_pts, exact_count, corrupted_count] = *static_cast<OutputStats*>(data);
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    GstVideoInfo video_info;
    gst_video_info_from_caps(&video_info, CapsPtr(gst_pad_get_current_caps(pad)).get());
    if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED)) {
      ++corrupted_count;
    } else if (const auto expected = expected_by_pts.find(GST_BUFFER_PTS(buffer)); expected != expected_by_pts.end()) {
      exact_count += read_samples(buffer, video_info) == *expected->second ? 1 : 0;
    }
    return GST_PAD_PROBE_DROP;
  };
  gst_pad_add_probe(harness.get_gst_harness()->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, check_output, &output_stats,
                    nullptr);
  for (size_t i = 0; i < frames.size(); ++i) {
    // Without parsed=true, the decoder must find the end of each damaged frame.
    if (i == 0 || i == frames.size() / 2) harness.set_input_caps(i == 0 ? "image/x-jpc" : "image/x-jpc, parsed=true");
    harness.push(std::move(frames[i]));
  }
  harness.finish_stream();
  fail_if(harness.has_posted(GST_MESSAGE_ERROR));
  fail_unless_equals_int(output_stats.exact_count, output_stats.expected_by_pts.size());
  fail_unless(output_stats.corrupted_count >= mutation_count / 4U,
              "%zu frames are flagged CORRUPTED, expected at least a quarter", output_stats.corrupted_count);
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, valid_frames_among_damaged_ones_keep_their_samples_and_timestamps);
}

}  // namespace j2k::test
