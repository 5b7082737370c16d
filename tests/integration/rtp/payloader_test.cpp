// Checks the packets of rtpj2ksclpay: every header field, the caps, the pacing and the padding.
#include <gst/check/gsttestclock.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "tests/integration/rtp/rtp_reference.h"
#include "tests/support/gst/streams.h"
#include "tests/support/reference/marker_reader.h"

namespace j2k::test {
namespace {

using namespace rtp_field;

constexpr const char* kCodestreamCaps = "image/x-jpc,framerate=25/1";

void expect_field_values(const RtpPacket& packet, std::initializer_list<std::pair<BitField, size_t>> expected) {
  for (const auto& [field, value] : expected) {
    fail_unless(packet.get_field(field) == value, "the field at bit %zu of packet %u is %u, expected %zu", field.offset,
                packet.get_field(kSequence), packet.get_field(field), value);
  }
}

void expect_body_fields(const RtpPacket& packet, size_t offset, const std::vector<PrecinctInfo>& precincts) {
  const size_t end = offset + packet.get_data_size();
  const PrecinctInfo* first_start = nullptr;
  std::optional<uint32_t> resolution;
  for (const PrecinctInfo& precinct : precincts) {
    if (precinct.offset >= end || precinct.offset + precinct.size <= offset) continue;
    resolution = std::min(resolution.value_or(7), precinct.resolution_code);
    if (!first_start && precinct.offset >= offset) first_start = &precinct;
  }
  const bool has_point = first_start && first_start->offset - offset < 4096;
  expect_field_values(packet, {{kMh, 0},
                               {kRes, resolution.value_or(0)},
                               {kQual, 0},
                               {kOrdb, has_point},
                               {kPos, has_point ? first_start->offset - offset : 0},
                               {kPid, has_point ? first_start->sequential_id : 0}});
}

GST_START_TEST(every_header_field_matches_the_codestream) {
  struct Case {
    const char* encoder_properties;
    size_t mtu, order;
  };
  GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_Y444_10LE, 130, 70);
  gst_video_colorimetry_from_string(&info.colorimetry, "bt2100-pq");
  for (const Case& test_case : {Case{"", 1400, 3},
                                {"coder=classic progression-order=lrcp", 300, 1},
                                {"progression-order=rlcp", 300, 2},
                                {"progression-order=pcrl precincts=32x16", 100, 4},
                                {"profile=broadcast wavelet=5-3", 500, 5},
                                {"profile=imf coder=ht", 500, 3},
                                {"precincts=256x256", 6000, 0}}) {
    const SentStream stream =
        send_frames(info, 2, std::string("plt=true ") + test_case.encoder_properties,
                    "pt=104 ssrc=77 seqnum-offset=65530 timestamp-offset=1000 mtu=" + std::to_string(test_case.mtu));
    const std::vector<RtpPackets> images = group_by_image(stream.packets);
    ck_assert_uint_eq(images.size(), 2);
    size_t sequence_number = 65530;
    for (size_t index = 0; index < images.size(); ++index) {
      const Bytes& codestream = stream.frames[index];
      fail_unless(join_payloads(images[index]) == codestream);
      const std::vector<PrecinctInfo> precincts = list_precincts(codestream);
      const size_t timestamp = 1000 + 3600 * index, header_bytes = precincts[0].offset;
      size_t offset = 0;
      for (const RtpPacket& packet : images[index]) {
        const size_t end = offset + packet.get_data_size();
        fail_unless(packet.bytes.size() <= test_case.mtu);
        expect_field_values(packet, {{kFlags, 0x80},
                                     {kMarker, end == codestream.size()},
                                     {kPayloadType, 104},
                                     {kSequence, sequence_number % 65536},
                                     {kEseq, sequence_number / 65536},
                                     {kTimestamp, timestamp},
                                     {kSsrc, 77},
                                     {kTp, 0},
                                     {kPtstamp, (timestamp + (packet.dts - packet.pts) * 90000 / GST_SECOND) % 4096}});
        if (offset < header_bytes) {
          fail_unless(end <= header_bytes);
          expect_field_values(packet, {{kMh, end < header_bytes ? 1
                                             : offset == 0      ? 3
                                                                : 2},
                                       {kOrdh, test_case.order},
                                       {kP, 1},
                                       {kXtrac, 0},
                                       {kR, 0},
                                       {kS, 1},
                                       {kC, 0},
                                       {kRsvd, 0},
                                       {kRange, 0},
                                       {kPrims, 9},
                                       {kTrans, 16},
                                       {kMat, 9}});
        } else {
          expect_body_fields(packet, offset, precincts);
        }
        offset = end;
        ++sequence_number;
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(tiles_have_no_resync_points_and_bursts_have_no_ptstamp) {
  const SentStream stream =
      send_frames(make_video_info(GST_VIDEO_FORMAT_RGB), 1, "tile-width=32", "pacing=0 timestamp-offset=5");
  fail_unless(join_payloads(stream.packets) == stream.frames[0]);
  expect_field_values(stream.packets[0],
                      {{kOrdh, 0}, {kP, 0}, {kS, 1}, {kRange, 1}, {kPrims, 1}, {kTrans, 13}, {kMat, 0}});
  for (const RtpPacket& packet : std::span(stream.packets).subspan(1)) {
    expect_field_values(packet, {{kRes, 0}, {kOrdb, 0}, {kPos, 0}, {kPid, 0}, {kPtstamp, 0}});
    ck_assert_uint_eq(packet.dts, 0);
  }
}
GST_END_TEST

GST_START_TEST(layers_set_qual_and_unlabelled_components_clear_s) {
  const Bytes codestream = encode_with_openjpeg(make_noise_image({{}, {}, {}}), [](opj_cparameters_t& parameters) {
    parameters.tcp_mct = 0;
    parameters.tcp_numlayers = 3;
    std::ranges::copy(std::array{8.F, 3.F, 0.F}, parameters.tcp_rates);
  });
  const SentStream stream = send_codestreams({codestream}, kCodestreamCaps, "mtu=300");
  expect_field_values(stream.packets[0], {{kOrdh, 1}, {kS, 0}, {kRange, 0}, {kPrims, 0}, {kTrans, 0}, {kMat, 0}});
  std::vector<uint32_t> layers;
  for (const RtpPacket& packet : std::span(stream.packets).subspan(1)) {
    if (layers.empty() || layers.back() != packet.get_field(kQual)) layers.push_back(packet.get_field(kQual));
    fail_if(layers.back() != 0 && packet.get_field(kOrdb) != 0);
  }
  fail_unless(layers == std::vector<uint32_t>({0, 1, 2}));
}
GST_END_TEST

GST_START_TEST(caps_have_the_media_type_parameters) {
  struct Case {
    GstVideoFormat format;
    const char *colorimetry, *fields;
  };
  for (const Case& test_case : {Case{GST_VIDEO_FORMAT_I422_10LE, "bt2100-pq", "pixel=ycbcr422pq,sample=(string)10"},
                                {GST_VIDEO_FORMAT_I422_12LE, "bt2020", "pixel=ycbcr422wcg,sample=(string)12"},
                                {GST_VIDEO_FORMAT_I420, "bt709", "pixel=ycbcr420sdr,sample=(string)8"},
                                {GST_VIDEO_FORMAT_GBR_10LE, "1:1:15:7", "pixel=rgb444hlg"}}) {
    GstVideoInfo info = make_video_info(test_case.format);
    gst_video_colorimetry_from_string(&info.colorimetry, test_case.colorimetry);
    info.fps_n = 60000;
    info.fps_d = 1001;
    const std::string expected = std::string(
                                     "application/x-rtp,encoding-name=JPEG2000-SCL,clock-rate=90000,signal=prog,"
                                     "width=(string)67,height=(string)35,exactframerate=(string)60000/1001,") +
                                 test_case.fields;
    expect_fields(send_frames(info, 1, "", "").caps, expected.c_str());
  }
}
GST_END_TEST

GST_START_TEST(fields_and_segments_keep_their_order_and_labels) {
  struct Case {
    GstVideoFieldOrder order;
    const char* payloader_properties;
    size_t first_type, second_ticks;
    const char *signal, *output_fields;
  };
  constexpr auto kTop = GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST, kBottom = GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  for (const Case& test_case :
       {Case{kTop, "", 1, 1800, "tff", "interlace-mode=interleaved,field-order=top-field-first"},
        {kBottom, "", 3, 1800, "bff", "interlace-mode=interleaved,field-order=bottom-field-first"},
        {kTop, "segmented=true", 5, 0, "psf", "interlace-mode=progressive"},
        {kBottom, "segmented=true", 5, 0, "psf", "interlace-mode=progressive"}}) {
    GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_I422_10LE, 66, 36);
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    GST_VIDEO_INFO_FIELD_ORDER(&info) = test_case.order;
    gst_video_colorimetry_from_string(&info.colorimetry, "bt2100-hlg");
    const SentStream stream =
        send_frames(info, 2, "", std::string("timestamp-offset=0 ") + test_case.payloader_properties);
    expect_fields(stream.caps, (std::string("application/x-rtp,height=(string)18,signal=") + test_case.signal).c_str());
    const std::vector<RtpPackets> images = group_by_image(stream.packets);
    ck_assert_uint_eq(images.size(), 4);
    for (size_t index = 0; index < images.size(); ++index) {
      expect_field_values(images[index].back(), {{kTp, test_case.first_type + index % 2},
                                                 {kMarker, 1},
                                                 {kTimestamp, index / 2 * 3600 + index % 2 * test_case.second_ticks}});
      ck_assert_uint_eq(CodestreamMarkers(join_payloads(images[index])).get_field(kSiz, 6, 4), 18);
    }

    ElementHarness receiver("rtpj2kscldepay ! cudaj2kdec");
    const auto frames =
        receive_packets(receiver, stream.packets, StringPtr(gst_caps_to_string(stream.caps.get())).get());
    expect_fields(
        receiver.get_output_caps(),
        (std::string("video/x-raw,height=36,framerate=25/1,colorimetry=bt2100-hlg,") + test_case.output_fields)
            .c_str());
    ck_assert_uint_eq(frames.size(), 2);
    for (const int index : {0, 1}) {
      fail_unless(read_samples(frames[index].get(), receiver.get_output_info()) == make_noise(info, index));
      ck_assert_uint_eq(frames[index]->pts, index * kFrameDuration);
    }

    // jpeg2000parse gives each field a buffer of its own.
    if (test_case.second_ticks == 0) continue;
    const SentStream resent =
        send_codestreams({join_payloads(images[0]), join_payloads(images[1])}, kCodestreamCaps, "timestamp-offset=0");
    expect_field_values(resent.packets.back(), {{kTp, test_case.first_type + 1}, {kTimestamp, 1800}});
    fail_unless(join_payloads(resent.packets) == stream.frames[0]);
  }
}
GST_END_TEST

GST_START_TEST(the_encoder_uses_small_precincts_unless_they_are_set) {
  const auto get_precinct_sizes = [](const char* properties) {
    const SentStream stream = send_frames(make_video_info(GST_VIDEO_FORMAT_GRAY8, 64, 64), 1, properties, "");
    const Bytes cod = CodestreamMarkers(stream.frames[0]).get_segment_body(kCod);
    return Bytes(cod.begin() + 10, cod.end());
  };
  fail_unless(get_precinct_sizes("") == Bytes({0x55, 0x55, 0x55, 0x66, 0x77, 0x88}));
  fail_unless(get_precinct_sizes("precincts=512x512") == Bytes(6, 0x99));
}
GST_END_TEST

GST_START_TEST(constant_rate_gives_every_frame_the_same_bytes_and_packets) {
  const auto expect_constant = [](const SentStream& stream, size_t full_packet_count) {
    const std::vector<RtpPackets> images = group_by_image(stream.packets);
    const std::vector<BufferPtr> received = depayload_packets(stream.packets);
    fail_unless(images.size() == stream.frames.size() && received.size() == images.size());
    for (size_t index = 0; index < images.size(); ++index) {
      Bytes padded = stream.frames[index];
      padded.resize(full_packet_count * 200);
      fail_unless(join_payloads(images[index]) == padded);
      ck_assert_uint_eq(images[index].size(), full_packet_count + 1);
      size_t offset = 0;
      for (const RtpPacket& packet : images[index]) {
        const size_t start = std::exchange(offset, offset + packet.get_data_size()), size = stream.frames[index].size();
        expect_field_values(packet, {{kMarker, start + 2 <= size && size <= offset}});
      }
      fail_unless(copy_buffer_bytes(received[index].get()) == stream.frames[index]);
    }
  };
  expect_constant(send_frames(make_video_info(), 3, "bitrate=500", "constant-rate=true mtu=220"), 13);
  std::vector<Bytes> frames;
  for (int width = 32; width < 100; ++width)
    frames.push_back(encode_with_openjpeg(make_noise_image({{}}, width, width, 32)));
  expect_constant(send_codestreams(frames, kCodestreamCaps, "constant-rate=true bitrate=800 mtu=220"), 20);

  ElementHarness harness("rtpj2ksclpay constant-rate=true");
  harness.set_input_caps(kCodestreamCaps);
  ck_assert_int_eq(harness.try_push(make_buffer(frames[0])), GST_FLOW_ERROR);
  harness.expect_error("constant-rate requires a size limit");
}
GST_END_TEST

GST_START_TEST(a_buffer_without_a_codestream_costs_no_other_frame) {
  const Bytes codestream = encode_with_openjpeg(make_noise_image({{}}));
  ElementHarness harness("rtpj2ksclpay mtu=9000");
  harness.set_input_caps(kCodestreamCaps);
  for (const Bytes& bytes : {Bytes(100, 1), Bytes(codestream.begin(), codestream.begin() + 50), codestream})
    harness.push(make_buffer(bytes));
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "has 0 JPEG 2000 codestreams"));
  ck_assert_uint_eq(harness.finish_stream().size(), 2);
}
GST_END_TEST

GST_START_TEST(packets_are_paced_on_the_clock_and_catch_up_gradually) {
  constexpr GstClockTime kStart = GST_SECOND;
  const Bytes codestream = encode_with_openjpeg(make_noise_image({{}}));
  const size_t packet_count = send_codestreams({codestream}, kCodestreamCaps, "mtu=300").packets.size();
  const GstClockTime interval = 36 * GST_MSECOND / packet_count;
  ElementHarness harness("rtpj2ksclpay mtu=300 timestamp-offset=0");
  gst_harness_use_testclock(harness.get_gst_harness());
  const ObjectPtr<GstTestClock> clock(gst_harness_get_testclock(harness.get_gst_harness()));
  gst_test_clock_set_time(clock.get(), kStart);
  harness.set_input_caps(kCodestreamCaps);
  std::jthread sender([&] { harness.try_push(make_buffer(codestream)); });

  GstClockTime send_time = kStart;
  for (size_t index = 1; index < 9; ++index) {
    GstClockID id = nullptr;
    gst_test_clock_wait_for_next_pending_id(clock.get(), &id);
    ck_assert_uint_eq(gst_harness_buffers_in_queue(harness.get_gst_harness()), 1);
    const RtpPacket packet{copy_buffer_bytes(harness.pull().get())};
    expect_field_values(packet, {{kPtstamp, (send_time - kStart) * 90000 / GST_SECOND}});
    const bool is_catching_up = index > 2 && index < 6;
    const GstClockTime due_time = is_catching_up ? send_time + interval / 2 : kStart + index * interval;
    ck_assert_uint_eq(gst_clock_id_get_time(id), due_time);
    gst_clock_id_unref(id);
    send_time = due_time + (index == 2 ? 2 * interval - 10 : 0);  // The thread stalls once.
    gst_test_clock_set_time(clock.get(), send_time);
    gst_clock_id_unref(gst_test_clock_process_next_clock_id(clock.get()));
  }
  gst_test_clock_wait_for_next_pending_id(clock.get(), nullptr);
  harness.push_event(gst_event_new_flush_start());  // It must end the wait.
}
GST_END_TEST

}  // namespace

void add_payloader_tests(TCase* tests) {
  tcase_add_test(tests, every_header_field_matches_the_codestream);
  tcase_add_test(tests, tiles_have_no_resync_points_and_bursts_have_no_ptstamp);
  tcase_add_test(tests, layers_set_qual_and_unlabelled_components_clear_s);
  tcase_add_test(tests, caps_have_the_media_type_parameters);
  tcase_add_test(tests, fields_and_segments_keep_their_order_and_labels);
  tcase_add_test(tests, the_encoder_uses_small_precincts_unless_they_are_set);
  tcase_add_test(tests, constant_rate_gives_every_frame_the_same_bytes_and_packets);
  tcase_add_test(tests, a_buffer_without_a_codestream_costs_no_other_frame);
  tcase_add_test(tests, packets_are_paced_on_the_clock_and_catch_up_gradually);
}

}  // namespace j2k::test
