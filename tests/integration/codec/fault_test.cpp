// A failure of any single device call fails only the current frame, and reports the device's error.
#include <glib.h>

#include "codec/api/transcoding/transcoder.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/faulty_device.h"

namespace j2k::test {
namespace {

// `make_codec` creates a codec on the given device, and returns a function that codes and checks one frame with it.
void fail_at_each_call(auto make_codec) {
  for (i32 call_index = 0;; ++call_index) {
    const auto injector = std::make_shared<FaultInjector>(call_index);
    const auto code_frame = make_codec(std::make_shared<FaultyDevice>(get_test_device(), injector));
    try {
      code_frame();
      g_assert_false(injector->was_injected());
      g_assert_cmpint(call_index, >, 10);
      return;
    } catch (const Error& error) {
      g_assert_true(error.get_code() == ErrorCode::device_failure);
      g_assert_cmpstr(error.what(), ==, kInjectedFault);
    }
    code_frame();
  }
}

const TestCase kFaultEachCall("/fault/each-call", [] {
  Random random(0);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_v210, 70, 40);
  const Image image = make_image(format, Content::noise, random);
  const RateTarget rate(0, 3000);
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    EncoderSettings settings;
    settings.coder = coder;
    const Bytes stream = encode(image, format, settings, rate);
    const Image decoded = decode(stream);
    TestPicture picture(*get_test_device(), format, {.on_device = false});
    picture.write_image(image);
    fail_at_each_call([&](const auto& device) {
      return [&, encoder = std::make_shared<Encoder>(device, format, settings)] {
        g_assert_true(to_bytes(encoder->submit(picture.get_picture(), rate).get()) == stream);
      };
    });
    fail_at_each_call([&](const auto& device) {
      return [&, decoder = std::make_shared<Decoder>(device, read_image_info(stream), format)] {
        picture.write_image(image);
        g_assert_false(decoder->submit(stream, picture.get_picture()).get().codestream_error.has_value());
        g_assert_cmpint(compute_peak_error(picture.read_image(), decoded), ==, 0);
      };
    });
    const TranscoderSettings other_coder{.coder = coder == BlockCoder::ht ? BlockCoder::part1 : BlockCoder::ht};
    const Bytes transcoded =
        to_bytes(Transcoder(get_test_device(), read_image_info(stream), other_coder).submit(stream).get());
    fail_at_each_call([&](const auto& device) {
      return [&, transcoder = std::make_shared<Transcoder>(device, read_image_info(stream), other_coder)] {
        g_assert_true(to_bytes(transcoder->submit(stream).get()) == transcoded);
      };
    });
  }
});

}  // namespace
}  // namespace j2k::test
