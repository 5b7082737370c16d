// The caps and the samples that enter the encoder leave the decoder, whatever the carrier discards. The argument names
// the carrier.
#include <map>

#include "tests/support/gst/pipeline_helpers.h"

namespace j2k::test {
namespace {

constexpr int kFrameCount = 2;

struct Carrier {
  std::string elements;
  std::string writer;                // Empty if the readers are linked directly to the encoder.
  std::vector<std::string> readers;  // Each ends with a decoder.
  bool carries_gray = true, carries_separate_fields = true;
};

Carrier make_file_carrier(const std::string& muxer, const std::string& demuxer, bool carries_gray,
                          bool carries_separate_fields) {
  return {muxer + " " + demuxer,
          muxer + " ! filesink location=file",
          {"filesrc location=file ! " + demuxer + " ! cudaj2kdec strict=true", "filesrc location=file ! decodebin",
           "filesrc location=file ! decodebin3"},
          carries_gray,
          carries_separate_fields};
}

Carrier make_sequence_carrier(const std::string& media_type, const std::string& pattern, bool carries_separate_fields) {
  return {"multifilesink multifilesrc imagesequencesrc",
          media_type + " ! multifilesink location=" + pattern,
          {"multifilesrc location=" + pattern + " ! cudaj2kdec strict=true",
           "imagesequencesrc location=" + pattern + " ! decodebin",
           "imagesequencesrc location=" + pattern + " ! decodebin3"},
          true,
          carries_separate_fields};
}

const std::map<std::string, Carrier> kCarriers = {
    {"mxf", make_file_carrier("mxfmux", "mxfdemux", false, true)},
    {"mj2", make_file_carrier("mj2mux", "qtdemux", true, true)},
    {"ts", make_file_carrier("mpegtsmux", "tsdemux", true, false)},
    {"rtp",
     {"rtpj2kpay rtpj2kdepay",
      "",
      {"rtpj2kpay ! rtpj2kdepay ! cudaj2kdec strict=true", "rtpj2kpay ! rtpj2kdepay ! decodebin"},
      true,
      false}},
    {"codestreams", make_sequence_carrier("image/x-jpc", "%d.j2c", true)},
    {"files", make_sequence_carrier("image/jp2", "%d.jp2", false)},
};
const Carrier* carrier = nullptr;

// `fields` has the format that the decoder prefers for its sampling and depth, since downstream accepts any caps.
void expect_same_video(const std::string& fields, const std::string& properties = "") {
  std::string caps = "video/x-raw, width=64, height=36, " + fields;
  if (!fields.contains("interlace-mode")) caps += ", interlace-mode=progressive";
  const std::string source =
      "videotestsrc pattern=colors horizontal-speed=3 num-buffers=" + std::to_string(kFrameCount) + " ! " + caps +
      ", framerate=25/1";
  const PipelineResult original = play_frames(source, kFrameCount);
  const std::string encoder = source + " ! cudaj2kenc " + properties + " ! ";
  if (!carrier->writer.empty()) run_pipeline(encoder + carrier->writer);
  for (const std::string& reader : carrier->readers) {
    const PipelineResult result = play_frames(carrier->writer.empty() ? encoder + reader : reader, kFrameCount);
    fail_unless(gst_caps_is_subset(result.caps.get(), CapsPtr(gst_caps_from_string(caps.c_str())).get()),
                "%s, %s: expected %s, got %s", properties.c_str(), reader.c_str(), caps.c_str(),
                StringPtr(gst_caps_to_string(result.caps.get())).get());
    fail_unless(result.frames == original.frames, "%s%s differs", encoder.c_str(), reader.c_str());
  }
}

GST_START_TEST(the_colour_model_and_the_range_are_preserved) {
  for (const char* fields :
       {"format=Y444, colorimetry=bt709", "format=Y444, colorimetry=1:3:5:1", "format=Y444_10LE, colorimetry=bt2020-10",
        "format=I420, colorimetry=bt601, chroma-site=mpeg2", "format=I420, colorimetry=1:4:7:1, chroma-site=jpeg",
        "format=RGB, colorimetry=sRGB", "format=GBR_10LE, colorimetry=2:1:5:1", "format=RGB, colorimetry=1:1:12:8"}) {
    expect_same_video(fields);
  }
  expect_same_video("format=Y444, colorimetry=bt709", "coder=classic");
  if (carrier->carries_gray) expect_same_video("format=GRAY8, colorimetry=bt709");
}
GST_END_TEST

GST_START_TEST(hdr_is_preserved) {
  expect_same_video(
      "format=I422_10LE, colorimetry=bt2100-pq, content-light-level=(string)1000:400, "
      "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:50");
  expect_same_video("format=I420_10LE, colorimetry=bt2100-hlg, chroma-site=cosited", "coder=classic");
  expect_same_video("format=GBR_12LE, colorimetry=1:1:14:7");
}
GST_END_TEST

GST_START_TEST(the_field_order_is_preserved) {
  for (const std::string order : {"top-field-first", "bottom-field-first"}) {
    const std::string fields = "format=Y42B, colorimetry=bt709, interlace-mode=interleaved, field-order=" + order;
    expect_same_video(fields);
    if (carrier->carries_separate_fields) expect_same_video(fields, "field-coding=separate");
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments arguments) {
  if (arguments.size() != 1 || !kCarriers.contains(arguments[0])) g_error("usage: caps_transport_test CARRIER");
  carrier = &kCarriers.at(arguments[0]);
  require_elements("videotestsrc decodebin decodebin3 " + carrier->elements);
  enter_temporary_directory();
  tcase_add_test(tests, the_colour_model_and_the_range_are_preserved);
  tcase_add_test(tests, hdr_is_preserved);
  tcase_add_test(tests, the_field_order_is_preserved);
}

}  // namespace j2k::test
