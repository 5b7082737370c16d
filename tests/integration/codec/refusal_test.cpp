// Invalid settings and buffers are rejected before any device call, with an error that gives the reason.
#include <glib.h>

#include <cmath>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/stub_device.h"

namespace j2k::test {
namespace {

Encoder make_stub_encoder(GstVideoFormat video_format, u32 width, u32 height, const EncoderSettings& settings = {}) {
  return {std::make_shared<StubDevice>(), to_picture_format(video_format, width, height), settings};
}

const TestCase kRefusalSettings("/refusal/settings", [] {
  const auto expect_rejected = [](const char* substring, auto modify,
                                  GstVideoFormat video_format = GST_VIDEO_FORMAT_RGB) {
    EncoderSettings settings;
    modify(settings);
    expect_error(ErrorCode::invalid_argument, substring, [&] { make_stub_encoder(video_format, 7, 9, settings); });
  };
  expect_rejected("requested 3, maximum 2 for 7x9", [](auto& s) { s.level_count = 3; });
  expect_rejected("block width must be a power of two from 4 to 1024, not 48", [](auto& s) { s.block_width = 48; });
  expect_rejected("block height must be a power of two from 4 to 1024, not 2", [](auto& s) { s.block_height = 2; });
  expect_rejected("128x64 has more than 4096", [](auto& s) { s.block_width = 128, s.block_height = 64; });
  expect_rejected("precinct height", [](auto& s) { s.precincts = {{64, 1}}; });
  expect_rejected("colour transform", [](auto& s) { s.mct = true; }, GST_VIDEO_FORMAT_I420);
  expect_rejected("colour transform", [](auto& s) { s.mct = true; }, GST_VIDEO_FORMAT_GRAY8);
});

const TestCase kRefusalSizes("/refusal/sizes", [] {
  expect_error(ErrorCode::invalid_argument, "0x4 is empty", [] { make_stub_encoder(GST_VIDEO_FORMAT_GRAY8, 0, 4); });
  expect_error(ErrorCode::over_limit, "too large",
               [] { make_stub_encoder(GST_VIDEO_FORMAT_RGBA, UINT32_MAX, UINT32_MAX); });
  expect_error(ErrorCode::over_limit, "too large", [] { make_stub_encoder(GST_VIDEO_FORMAT_RGBA, 65536, 65536); });
  EncoderSettings settings;
  settings.tile_width = settings.tile_height = 2;
  expect_error(ErrorCode::over_limit, "518400 tiles",
               [&] { make_stub_encoder(GST_VIDEO_FORMAT_GRAY8, 1920, 1080, settings); });
});

const TestCase kRefusalPlanes("/refusal/planes", [] {
  Bytes memory(1000);
  const auto expect_rejected = [&](const char* substring, std::vector<Plane> planes) {
    const Picture picture{std::move(planes)};
    expect_error(ErrorCode::invalid_argument, substring,
                 [&] { make_stub_encoder(GST_VIDEO_FORMAT_NV12, 7, 9).submit(picture); });
    const ImageInfo info{7, 9, ColorModel::yuv, {{7, 9}, {4, 5, 8, false, 2, 2}, {4, 5, 8, false, 2, 2}}};
    Decoder decoder(std::make_shared<StubDevice>(), info, to_picture_format(GST_VIDEO_FORMAT_NV12, 7, 9));
    expect_error(ErrorCode::invalid_argument, substring, [&] { decoder.submit(memory, picture); });
  };
  const Plane luma{memory.data(), 7, 63};
  expect_rejected("2 planes, not 1", {luma});
  expect_rejected("plane 1: the data pointer is null", {luma, {nullptr, 8, 40}});
  expect_rejected("plane 1: the pitch of 7 bytes is shorter than a row of 8", {luma, {memory.data(), 7, 100}});
  expect_rejected("shorter than a row", {luma, {memory.data(), -8, 100}});
  expect_rejected("plane 1 exceeds its buffer", {luma, {memory.data(), 8, 39}});
  expect_rejected("plane 1 exceeds its buffer", {luma, {memory.data(), ptrdiff_t{1} << 62, SIZE_MAX}});
});

const TestCase kRefusalStep("/refusal/step", [] {
  Bytes memory(1);
  EncoderSettings settings;
  settings.wavelet = Wavelet::irreversible_9_7;
  for (const double quant_step : {0.0, 0.6, std::nan("")}) {
    expect_error(ErrorCode::invalid_argument, "the quantiser step must be", [&] {
      make_stub_encoder(GST_VIDEO_FORMAT_GRAY8, 1, 1, settings).submit({{{memory.data(), 1, 1}}}, quant_step);
    });
  }
});

const TestCase kRefusalOutputFormat("/refusal/output-format", [] {
  const ImageInfo info{8, 8, ColorModel::gray, {{8, 8, 10}}};
  const auto expect_rejected = [&](const char* substring, GstVideoFormat video_format) {
    expect_error(ErrorCode::invalid_argument, substring,
                 [&] { Decoder(std::make_shared<StubDevice>(), info, to_picture_format(video_format, 8, 8)); });
  };
  expect_rejected("not a multiple of the output format's 2x2", GST_VIDEO_FORMAT_I420);
  expect_rejected("1 components", GST_VIDEO_FORMAT_RGBA);
});

}  // namespace
}  // namespace j2k::test
