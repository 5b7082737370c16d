// The decoder's choice of raw format and colorimetry, and the reduce, max-layers and region properties.
#include <algorithm>
#include <random>

#include "gst/common/caps/video_format.h"
#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

const std::vector<ComponentSpec> k420Components = {{}, {8, 2, 2}, {8, 2, 2}};

// Returns row `y` as GStreamer unpacks it: alpha, then the three colour components, for each pixel.
std::vector<int> unpack_row(const GstVideoFrame& frame, int y) {
  const GstVideoFormatInfo* format = frame.info.finfo;
  std::vector<guint16> words(4 * frame.info.width);
  format->unpack_func(format, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, words.data(), frame.data, frame.info.stride, 0, y,
                      frame.info.width);
  if (gst_video_format_get_info(format->unpack_format)->bits == 16) return {words.begin(), words.end()};
  const auto* bytes = reinterpret_cast<const guint8*>(words.data());
  return {bytes, bytes + words.size()};
}

// Returns the sample at `offset` in `row`. The bits above the sample's depth are not masked.
guint32 read_sample(const uint8_t* row, size_t offset, const ComponentFormat& component, Packing packing) {
  if (packing.slots_per_word == 0 && packing.big_endian) return GST_READ_UINT16_BE(row + offset) >> component.shift;
  if (packing.slots_per_word == 0)
    return (component.word_bytes == 2 ? GST_READ_UINT16_LE(row + offset) : row[offset]) >> component.shift;
  const uint8_t* word = row + offset / packing.slots_per_word * 4;
  return (packing.big_endian ? GST_READ_UINT32_BE(word) : GST_READ_UINT32_LE(word)) >>
         offset % packing.slots_per_word * 10;
}

GST_START_TEST(each_format_is_described_as_gstreamer_unpacks_it) {
  const GstVideoInfo info = make_video_info(kVideoFormats[__i__], 12, 8);
  const PictureFormat format = to_picture_format(kVideoFormats[__i__], info.width, info.height);
  Bytes bytes(info.size);
  std::ranges::generate(bytes, std::mt19937());
  const BufferPtr buffer = make_buffer(bytes);
  GstVideoFrame frame;
  fail_unless(gst_video_frame_map(&frame, &info, buffer.get(), GST_MAP_READ));
  fail_unless_equals_int(format.components.size(), GST_VIDEO_INFO_N_COMPONENTS(&info));
  const guint unpacked_bits = gst_video_format_get_info(info.finfo->unpack_format)->bits;
  for (int y = 0; y < info.height; ++y) {
    const std::vector<int> row = unpack_row(frame, y);
    for (size_t component_index = 0; component_index < format.components.size(); ++component_index) {
      const ComponentFormat& component = format.components[component_index];
      for (int x = 0; x < info.width; ++x) {
        const uint8_t* row_start =
            &bytes[info.offset[component.plane_index] + y / component.sub_y * info.stride[component.plane_index]];
        const int actual = read_sample(row_start, component.offset + x / component.sub_x * component.sample_stride,
                                       component, format.packing) %
                           (1 << component.depth);
        fail_unless(actual == row[4 * x + (component_index + 1) % 4] >> (unpacked_bits - component.depth),
                    "%s, component %zu", GST_VIDEO_INFO_NAME(&info), component_index);
      }
    }
  }
  gst_video_frame_unmap(&frame);
}
GST_END_TEST

GST_START_TEST(any_stream_decodes_to_the_smallest_lossless_format) {
  const struct {
    std::vector<ComponentSpec> component_specs;
    const char* format;
    const char* downstream_caps = "video/x-raw";
    bool interpolates_chroma = false;
  } cases[] = {
      {{{1}}, "GRAY8"},
      {{{4, 1, 1, true}}, "GRAY8"},
      {{{12, 2, 1}}, "GRAY16_LE"},
      {{{}}, "BGRx", "video/x-raw, format={I420, BGRx}"},
      {{{}, {}}, "RGBA"},
      {{{10}, {1, 4, 1}}, "RGB10A2_LE"},
      {{{10}, {3, 4, 1}}, "GBRA_10LE"},
      {{{5}, {6}, {5}}, "RGB"},
      {{{9}, {}, {11, 1, 1, true}}, "GBR_12LE"},
      {{{}, {8, 2, 1}, {}}, "RGB"},
      {{{16}, {16}, {16}, {}}, "RGBA64_LE"},
      {k420Components, "Y42B", "video/x-raw, format={Y444, Y42B}", true},
      {{{9}, {9, 2, 2}, {9, 2, 2}}, "I420_10LE"},
      {{{14}, {14, 2, 2}, {14, 2, 2}}, "P016_LE"},
      {{{16}, {16, 2, 1}, {16, 2, 1}}, "v216"},
      {{{16}, {16, 2, 1}, {16, 2, 1}}, "Y444_16LE", "video/x-raw, format={I422_12LE, Y444_16LE}", true},
      {{{}, {8, 1, 2}, {8, 1, 2}}, "Y444"},
      {{{}, {8, 3, 3}, {8, 3, 3}}, "Y444"},
      {{{}, {8, 4, 1}, {8, 4, 1}}, "Y41B"},
      {{{10}, {10, 4, 1}, {10, 4, 1}}, "I422_10LE"},
      {{{}, {8, 2, 2}, {8, 4, 2}}, "I420"},
      {{{12}, {12, 2, 1}, {12, 2, 1}, {}}, "A422_12LE"},
  };
  for (const auto& [component_specs, format, downstream_caps, interpolates_chroma] : cases) {
    PlainImage image = make_noise_image(component_specs);
    if (interpolates_chroma) {  // Interpolation and replication agree on constant planes.
      for (const int c : {1, 2}) std::ranges::fill(image.samples[c], 50 * c);
    }
    ElementHarness harness("cudaj2kdec strict=true");
    harness.set_downstream_caps(downstream_caps);
    harness.set_input_caps("image/x-jpc");
    const BufferPtr output = harness.push_and_pull(make_buffer(encode_with_openjpeg(image)));
    const GstVideoInfo info = harness.get_output_info();
    fail_unless_equals_string(GST_VIDEO_INFO_NAME(&info), format);
    fail_unless(read_samples(output.get(), info) == image.convert_to_format(info), "%s differs", format);
  }
}
GST_END_TEST

GST_START_TEST(more_than_four_components_are_rejected_with_a_message) {
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps("image/x-jpc");
  harness.push(make_buffer(encode_with_openjpeg(make_noise_image(std::vector<ComponentSpec>(5)))));
  fail_unless(harness.finish_stream().empty());
  harness.expect_error("5 components");
}
GST_END_TEST

GST_START_TEST(samples_are_rounded_if_downstream_accepts_only_fewer_bits) {
  const GstVideoInfo info_10bit = make_video_info(GST_VIDEO_FORMAT_I422_10LE, 130, 67);
  Samples expected = make_noise(info_10bit, 0);
  for (std::vector<int>& component : expected) {
    for (int& sample : component) sample = std::min((sample + 2) / 4, 255);
  }
  ElementHarness harness("cudaj2kenc ! cudaj2kdec");
  harness.set_downstream_caps("video/x-raw, format={Y444, UYVY}");
  harness.set_input_caps(info_10bit);
  const BufferPtr output = harness.push_and_pull(make_frame(info_10bit));
  expect_fields(harness.get_output_caps(), "video/x-raw, format=UYVY");
  fail_unless(read_samples(output.get(), harness.get_output_info()) == expected);
}
GST_END_TEST

GST_START_TEST(colorimetry_follows_the_stream_if_the_caps_conflict) {
  const Bytes yuv = encode_with_openjpeg(make_noise_image(k420Components));
  const Bytes gray = encode_with_openjpeg(make_noise_image({{}}));
  const Bytes gray_alpha = encode_with_openjpeg(make_noise_image({{}, {}}));
  const Bytes full_resolution = encode_with_openjpeg(make_noise_image({{}, {}, {}}));
  const struct {
    Bytes stream;
    const char *caps, *expected;
  } cases[] = {
      {join({make_file_header("jp2 ", kSyccColrBody), make_jp2_box("jp2c", full_resolution)}), "image/jp2",
       "video/x-raw, format=Y444, colorimetry=1:4:7:1"},
      {join({make_file_header("jp2 ", kSyccColrBody), make_jp2_box("jp2c", yuv)}), "image/jp2, colorimetry=sRGB",
       "video/x-raw, format=I420, colorimetry=1:4:7:1"},
      {yuv, "image/x-jpc, colorimetry=bt709", "video/x-raw, colorimetry=bt709"},
      {encode_with_openjpeg(make_noise_image(k420Components, 0, 32, 720)), "image/x-jpc",
       "video/x-raw, height=360, colorimetry=bt709"},
      {gray, "image/x-jpc, colorspace=sYUV, colorimetry=bt709", "video/x-raw, format=GRAY8, colorimetry=1:4:0:0"},
      {gray, "image/x-jpc, colorspace=GRAY, colorimetry=bt709", "video/x-raw, format=GRAY8, colorimetry=bt709"},
      {gray_alpha, "image/x-jpc, colorspace=GRAY, colorimetry=1:4:0:0", "video/x-raw, format=RGBA, colorimetry=sRGB"},
  };
  for (const auto& [stream, caps, expected] : cases) {
    ElementHarness harness("cudaj2kdec reduce=1");
    harness.set_input_caps(caps);
    harness.push_and_pull(make_buffer(stream));
    expect_fields(harness.get_output_caps(), expected);
  }
}
GST_END_TEST

GST_START_TEST(reduce_and_max_layers_agree_with_openjpeg) {
  const Bytes stream = encode_with_openjpeg(make_noise_image(k420Components), [](opj_cparameters_t& parameters) {
    parameters.tcp_numlayers = 3;
    parameters.tcp_rates[0] = 8;
    parameters.tcp_rates[1] = 4;
  });
  const TemporaryFile file(stream);
  std::vector<Samples> previous_outputs;
  for (const auto& [reduce, max_layers] : {std::pair(0, 0), {1, 0}, {2, 9}, {0, 1}, {0, 2}, {1, 1}}) {
    ElementHarness harness("cudaj2kdec strict=true reduce=" + std::to_string(reduce) +
                           " max-layers=" + std::to_string(max_layers));
    harness.set_input_caps("image/x-jpc");
    harness.push(make_buffer(stream));
    const Samples samples = harness.pull_samples();
    fail_unless(samples == decode_file_with_openjpeg(file.get_path(), reduce, max_layers).samples);
    fail_unless(std::ranges::find(previous_outputs, samples) == previous_outputs.end());
    previous_outputs.push_back(samples);
  }
}
GST_END_TEST

GST_START_TEST(a_region_is_in_full_resolution_pixels_and_clipped_to_the_picture) {
  const GstVideoInfo gray = make_video_info(GST_VIDEO_FORMAT_GRAY8);
  for (const int reduce : {0, 1}) {
    const auto decode_region = [&](const std::string& region) {
      ElementHarness harness("cudaj2kdec reduce=" + std::to_string(reduce) + region);
      harness.set_input_caps("image/x-jpc");
      harness.push(encode_test_frame(gray));
      const Samples samples = harness.pull_samples();
      return std::pair(samples[0], harness.get_output_info().width);
    };
    const auto [full_picture, pitch] = decode_region("");
    const int width = 20 >> reduce;
    std::vector<int> expected;
    for (auto row = full_picture.begin() + (12 >> reduce) * pitch; row != full_picture.end(); row += pitch) {
      std::copy_n(row + (10 >> reduce), width, std::back_inserter(expected));
    }
    fail_unless(decode_region(" region=<10,12,20,1000>") == std::pair(expected, width));
  }
}
GST_END_TEST

GST_START_TEST(invalid_region_and_reduce_are_errors) {
  const std::pair<const char*, const char*> cases[] = {
      {"region=<1,2,3>", "<x,y,width,height>"},
      {"region=<1,2,0,4>", "at least 1"},
      {"region=<67,0,8,8>", "selects no pixels of the 67x35 image"},
      {"reduce=6", "5"},
  };
  for (const auto& [property, expected_message] : cases) {
    ElementHarness harness(std::string("cudaj2kdec ") + property);
    harness.set_input_caps("image/x-jpc");
    harness.try_push(encode_test_frame(make_video_info()));
    fail_unless(harness.finish_stream().empty());
    harness.expect_error(expected_message);
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, each_format_is_described_as_gstreamer_unpacks_it, 0, kVideoFormats.size());
  tcase_add_test(tests, any_stream_decodes_to_the_smallest_lossless_format);
  tcase_add_test(tests, more_than_four_components_are_rejected_with_a_message);
  tcase_add_test(tests, samples_are_rounded_if_downstream_accepts_only_fewer_bits);
  tcase_add_test(tests, colorimetry_follows_the_stream_if_the_caps_conflict);
  tcase_add_test(tests, reduce_and_max_layers_agree_with_openjpeg);
  tcase_add_test(tests, a_region_is_in_full_resolution_pixels_and_clipped_to_the_picture);
  tcase_add_test(tests, invalid_region_and_reduce_are_errors);
}

}  // namespace j2k::test
