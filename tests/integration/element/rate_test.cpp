// Size limits, the choice of coder and wavelet, and changes to them while playing.
#include <thread>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

GstVideoInfo make_picture_info() { return make_video_info(GST_VIDEO_FORMAT_RGB, 160, 96); }

// Lossless noise is far larger than any limit in these tests, so the size must be 80% to 100% of `size_limit`.
void expect_near_size_limit(const BufferPtr& buffer, size_t size_limit) {
  const size_t size = gst_buffer_get_size(buffer.get());
  fail_unless(size <= size_limit && size >= size_limit * 8 / 10, "size is %zu bytes, expected 80%% to 100%% of %zu",
              size, size_limit);
}

bool has_jp2c_box(const BufferPtr& buffer) { return gst_buffer_memcmp(buffer.get(), 4, "jp2c", 4) == 0; }

bool is_lossless(const std::string& properties) {
  ElementHarness harness("cudaj2kenc " + properties + " ! cudaj2kdec strict=true");
  harness.set_input_caps(make_picture_info());
  harness.push(make_frame(make_picture_info()));
  return harness.pull_samples() == make_noise(make_picture_info(), 0);
}

GST_START_TEST(the_size_limit_includes_every_byte_of_the_buffer) {
  for (const std::string coder : {"ht", "classic"}) {
    for (const bool boxed : {false, true}) {
      ElementHarness harness("cudaj2kenc coder=" + coder);
      harness.set_downstream_caps(boxed ? "image/x-j2c" : "image/x-jpc");
      harness.set_input_caps(make_picture_info());
      for (int i = 0; i < 24; ++i) {
        const guint size_limit = 4000 + 37 * i;
        g_object_set(harness.get_element("cudaj2kenc"), "max-frame-bytes", size_limit, nullptr);
        const BufferPtr buffer = harness.push_and_pull(make_frame(make_picture_info(), i));
        fail_unless_equals_int(has_jp2c_box(buffer), boxed);
        expect_near_size_limit(buffer, size_limit);
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(the_box_header_can_make_the_size_limit_apply) {
  const size_t size = gst_buffer_get_size(encode_test_frame(make_picture_info()).get());
  ElementHarness harness("cudaj2kenc wavelet=5-3 max-frame-bytes=" + std::to_string(size + 7));
  harness.set_downstream_caps("image/x-jpc");
  harness.set_input_caps(make_picture_info());
  fail_unless_equals_uint64(gst_buffer_get_size(harness.push_and_pull(make_frame(make_picture_info())).get()), size);
  harness.drain();
  harness.set_downstream_caps("image/x-j2c");
  const BufferPtr boxed = harness.push_and_pull(make_frame(make_picture_info()));
  fail_unless(has_jp2c_box(boxed));
  expect_near_size_limit(boxed, size + 7);
}
GST_END_TEST

GST_START_TEST(the_smaller_size_limit_applies) {
  expect_near_size_limit(encode_test_frame(make_picture_info(), 0, "bitrate=2000"), 10'000);  // The frame rate is 25/1.
  expect_near_size_limit(encode_test_frame(make_picture_info(), 0, "bitrate=2000 max-frame-bytes=20000"), 10'000);
  expect_near_size_limit(encode_test_frame(make_picture_info(), 0, "bitrate=2000 max-frame-bytes=5000"), 5000);
  expect_near_size_limit(encode_test_frame(make_picture_info(), 0, "quality=100 max-frame-bytes=5000"), 5000);
  expect_near_size_limit(encode_test_frame(make_picture_info(), 0, "qfactor=100 max-frame-bytes=5000"), 5000);
  fail_unless(copy_buffer_bytes(encode_test_frame(make_picture_info(), 0, "qfactor=20 bitrate=200000").get()) ==
              copy_buffer_bytes(encode_test_frame(make_picture_info(), 0, "qfactor=20").get()));
  fail_unless(copy_buffer_bytes(encode_test_frame(make_picture_info(), 0, "quality=20 bitrate=200000").get()) ==
              copy_buffer_bytes(encode_test_frame(make_picture_info(), 0, "quality=20").get()));
}
GST_END_TEST

GST_START_TEST(two_eyes_share_the_size_limit) {
  expect_near_size_limit(encode_test_frame(make_picture_info(), 0, "eyes=2 bitrate=2000"), 5000);
  expect_near_size_limit(encode_test_frame(make_picture_info(), 0, "eyes=2 max-frame-bytes=12000"), 6000);
  GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_GBR_12LE, 256, 256);
  info.fps_n = 240;
  expect_near_size_limit(encode_test_frame(info, 0, "eyes=2 profile=dci xyz=passthrough"), 230'000'000 / 8 / 240 / 2);
  expect_near_size_limit(encode_test_frame(info, 0, "eyes=2 profile=dci xyz=passthrough bitrate=500000"),
                         500'000'000 / 8 / 240 / 2);
}
GST_END_TEST

GST_START_TEST(bitrate_depends_on_the_frame_rate_and_requires_one) {
  ElementHarness harness("cudaj2kenc bitrate=2000");
  GstVideoInfo info = make_picture_info();
  for (const int frame_rate : {25, 50}) {
    info.fps_n = frame_rate;
    harness.set_input_caps(info);
    expect_near_size_limit(harness.push_and_pull(make_frame(info)), 250'000 / frame_rate);
  }
  info.fps_n = 0;
  harness.set_input_caps(info);
  fail_unless_equals_int(harness.try_push(make_frame(info)), GST_FLOW_NOT_NEGOTIATED);
  harness.expect_error("requires a frame rate");
}
GST_END_TEST

GST_START_TEST(the_wavelet_follows_the_rate_unless_it_is_set) {
  fail_unless(is_lossless("coder=classic"));
  fail_unless(is_lossless("profile=imf"));
  fail_unless(is_lossless("profile=imf coder=ht"));
  fail_unless(is_lossless("wavelet=5-3 max-frame-bytes=1000000"));
  fail_if(is_lossless("wavelet=5-3 max-frame-bytes=10000"));
  for (const std::string rate_property : {"max-frame-bytes=10000", "bitrate=2000", "profile=broadcast"}) {
    fail_unless(copy_buffer_bytes(encode_test_frame(make_picture_info(), 0, rate_property).get()) ==
                copy_buffer_bytes(encode_test_frame(make_picture_info(), 0, rate_property + " wavelet=9-7").get()));
  }
}
GST_END_TEST

GST_START_TEST(changes_while_playing_apply_from_the_next_frame) {
  const char* const changes[][2] = {{"bitrate", "2000"},  {"bitrate", "1000"}, {"max-frame-bytes", "3000"},
                                    {"coder", "classic"}, {"tune", "visual"},  {"quality", "1"}};
  ElementHarness harness("cudaj2kenc frames-in-flight=8");
  harness.set_input_caps(make_picture_info());
  for (const auto& [name, value] : changes) {
    gst_util_set_object_arg(G_OBJECT(harness.get_element("cudaj2kenc")), name, value);
    harness.push(make_frame(make_picture_info()));
  }
  std::string properties;
  Bytes previous_bytes;
  for (const auto& [name, value] : changes) {
    properties += std::string(" ") + name + "=" + value;
    const Bytes bytes = copy_buffer_bytes(harness.pull().get());
    fail_unless(bytes == copy_buffer_bytes(encode_test_frame(make_picture_info(), 0, properties).get()) &&
                    bytes != previous_bytes,
                "%s", properties.c_str());
    previous_bytes = bytes;
  }
}
GST_END_TEST

GST_START_TEST(quality_and_qstep_swap_atomically) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_GRAY8, 16, 16);
  const Bytes with_quality = copy_buffer_bytes(encode_test_frame(info, 0, "quality=50").get());
  const Bytes with_qstep = copy_buffer_bytes(encode_test_frame(info, 0, "qstep=0.01").get());
  ElementHarness harness("cudaj2kenc quality=50");
  harness.set_input_caps(info);
  const std::jthread application([encoder = harness.get_element("cudaj2kenc")](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      g_object_set(encoder, "qstep", 0.01, "quality", 0U, nullptr);
      g_object_set(encoder, "quality", 50U, "qstep", 0.0, nullptr);
    }
  });
  for (int i = 0; i < 500; ++i) {
    const Bytes bytes = copy_buffer_bytes(harness.push_and_pull(make_frame(info)).get());
    fail_unless(bytes == with_quality || bytes == with_qstep, "frame %d", i);
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, the_size_limit_includes_every_byte_of_the_buffer);
  tcase_add_test(tests, the_box_header_can_make_the_size_limit_apply);
  tcase_add_test(tests, the_smaller_size_limit_applies);
  tcase_add_test(tests, two_eyes_share_the_size_limit);
  tcase_add_test(tests, bitrate_depends_on_the_frame_rate_and_requires_one);
  tcase_add_test(tests, the_wavelet_follows_the_rate_unless_it_is_set);
  tcase_add_test(tests, changes_while_playing_apply_from_the_next_frame);
  tcase_add_test(tests, quality_and_qstep_swap_atomically);
}

}  // namespace j2k::test
