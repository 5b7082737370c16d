// Checks rtpj2kscldepay with lost, reordered, duplicated, truncated and foreign packets, and with other senders'
// habits.
#include <algorithm>
#include <random>

#include "tests/integration/rtp/rtp_reference.h"
#include "tests/support/gst/streams.h"
#include "tests/support/reference/marker_reader.h"

namespace j2k::test {
namespace {

using namespace rtp_field;

bool is_flagged_as_damaged(const BufferPtr& buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_CORRUPTED);
}

void expect_exact_frames(const RtpPackets& packets, const std::vector<Bytes>& expected) {
  const std::vector<BufferPtr> frames = depayload_packets(packets);
  ck_assert_uint_eq(frames.size(), expected.size());
  for (size_t index = 0; index < frames.size(); ++index)
    fail_unless(copy_buffer_bytes(frames[index].get()) == expected[index] && !is_flagged_as_damaged(frames[index]));
}

// Returns the packets of the only tile-part, which must have valid lengths.
Bytes get_tile_data(const Bytes& codestream) {
  const CodestreamMarkers markers(codestream);
  ck_assert_uint_eq(markers.tile_parts.size(), 1);
  return {codestream.begin() + markers.tile_parts[0].data_offset, codestream.end() - 2};
}

// Checks that exactly the precincts with a byte in `is_byte_lost` are empty.
void expect_minimal_repair(const BufferPtr& frame, const Bytes& original, const std::vector<bool>& is_byte_lost) {
  Bytes expected;
  bool is_damaged = false;
  for (const PrecinctInfo& precinct : list_precincts(original)) {
    const auto first = is_byte_lost.begin() + precinct.offset;
    if (std::count(first, first + precinct.size, true) != 0) {
      is_damaged = true;
      expected.push_back(0);
    } else {
      expected.insert(expected.end(), &original[precinct.offset], &original[precinct.offset + precinct.size]);
    }
  }
  const Bytes actual = get_tile_data(copy_buffer_bytes(frame.get()));
  fail_unless(actual == expected, "%zu bytes are kept, expected %zu; %td of %zu were lost from byte %td on",
              actual.size(), expected.size(), std::ranges::count(is_byte_lost, true), original.size(),
              std::ranges::find(is_byte_lost, true) - is_byte_lost.begin());
  fail_unless(is_flagged_as_damaged(frame) == is_damaged);
}

void damage_each_body_packet(const RtpPackets& packets, const Bytes& codestream, size_t kept_bytes) {
  size_t offset = 0;
  for (size_t index = 0; index < packets.size(); offset += packets[index++].get_data_size()) {
    if (packets[index].get_field(kMh) != 0 || packets[index].get_data_size() <= kept_bytes + 2) continue;
    RtpPackets arrived = packets;
    arrived[index].bytes.resize(RtpPacket::kHeaderBytes + kept_bytes);
    if (kept_bytes == 0) arrived.erase(arrived.begin() + index);
    std::vector<bool> is_byte_lost(codestream.size());
    std::fill_n(is_byte_lost.begin() + offset + kept_bytes, packets[index].get_data_size() - kept_bytes, true);
    const std::vector<BufferPtr> frames = depayload_packets(arrived);
    ck_assert_uint_eq(frames.size(), 1);
    expect_minimal_repair(frames[0], codestream, is_byte_lost);
  }
}

GST_START_TEST(a_lost_or_truncated_packet_empties_only_its_precincts) {
  for (const std::string properties :
       {"precincts=16x16", "coder=classic progression-order=pcrl precincts=32x8", "profile=broadcast wavelet=5-3"}) {
    const SentStream stream =
        send_frames(make_video_info(GST_VIDEO_FORMAT_Y444), 1, "plt=true " + properties, "mtu=400");
    for (const size_t kept_bytes : {0, 150}) damage_each_body_packet(stream.packets, stream.frames[0], kept_bytes);
  }
}
GST_END_TEST

GST_START_TEST(precinct_ids_may_count_in_raster_order) {
  SentStream stream = send_frames(make_video_info(GST_VIDEO_FORMAT_Y444), 1,
                                  "plt=true progression-order=pcrl precincts=16x8", "mtu=400");
  const std::vector<PrecinctInfo> precincts = list_precincts(stream.frames[0]);
  for (RtpPacket& packet : stream.packets) {
    if (packet.get_field(kMh) == 0 && packet.get_field(kOrdb) != 0)
      packet.set_field(kPid,
                       std::ranges::find(precincts, packet.get_field(kPid), &PrecinctInfo::sequential_id)->raster_id);
  }
  damage_each_body_packet(stream.packets, stream.frames[0], 0);
}
GST_END_TEST

GST_START_TEST(random_loss_delivers_every_frame_whose_header_arrives) {
  const SentStream stream =
      send_frames(make_video_info(GST_VIDEO_FORMAT_Y444), 100, "plt=true precincts=16x16", "mtu=200");
  const std::vector<RtpPackets> images = group_by_image(stream.packets);
  for (const unsigned loss_period : {1000, 100, 10}) {
    std::mt19937 random(loss_period);
    RtpPackets arrived;
    std::vector<std::pair<size_t, std::vector<bool>>> expected;  // A frame's index, and its lost bytes.
    for (size_t index = 0; index < images.size(); ++index) {
      std::vector<bool> is_byte_lost;
      bool has_header = true;
      for (const RtpPacket& packet : images[index]) {
        const bool is_lost = random() % loss_period == 0;
        is_byte_lost.insert(is_byte_lost.end(), packet.get_data_size(), is_lost);
        has_header = has_header && (!is_lost || packet.get_field(kMh) == 0);
        if (!is_lost) arrived.push_back(packet);
      }
      if (has_header) expected.emplace_back(index, is_byte_lost);
    }
    fail_unless(arrived.size() < stream.packets.size());
    const std::vector<BufferPtr> frames = depayload_packets(arrived);
    ck_assert_uint_eq(frames.size(), expected.size());
    for (size_t position = 0; position < frames.size(); ++position) {
      const auto& [index, is_byte_lost] = expected[position];
      ck_assert_uint_eq(frames[position]->pts, index * kFrameDuration);
      expect_minimal_repair(frames[position], stream.frames[index], is_byte_lost);
      if (std::ranges::count(is_byte_lost, true) == 0)
        fail_unless(copy_buffer_bytes(frames[position].get()) == stream.frames[index]);
    }
  }
}
GST_END_TEST

// The lost packet is from the middle of the picture, so the first and the last rows must decode exactly.
GST_START_TEST(openjpeg_decodes_repaired_layers_markers_and_tiles) {
  const PlainImage image = make_noise_image({{}}, 0, 64, 128);
  for (const int tile_height : {128, 32}) {
    const Bytes codestream = encode_with_openjpeg(image, [&](opj_cparameters_t& parameters) {
      parameters.numresolution = parameters.res_spec = 2;
      parameters.prcw_init[0] = parameters.prch_init[0] = parameters.prcw_init[1] = parameters.prch_init[1] = 16;
      parameters.csty = 7;  // Precincts, SOP and EPH.
      parameters.prog_order = OPJ_PCRL;
      parameters.tcp_numlayers = 2;
      std::ranges::copy(std::array{3.F, 0.F}, parameters.tcp_rates);
      parameters.tile_size_on = OPJ_TRUE;
      parameters.cp_tdx = 64;
      parameters.cp_tdy = tile_height;
    });
    RtpPackets packets = send_codestreams({codestream}, "image/x-jpc", "mtu=200").packets;
    expect_exact_frames(packets, {codestream});
    packets.erase(packets.begin() + packets.size() * 3 / 8);
    ElementHarness receiver("rtpj2kscldepay ! cudaj2kdec");
    const std::vector<BufferPtr> decoded = receive_packets(receiver, packets);
    fail_unless(decoded.size() == 1 && is_flagged_as_damaged(decoded[0]));
    ck_assert_uint_eq(receiver.get_counter("cudaj2kdec", "damaged-frames"), 1);
    const std::vector<int> samples = read_samples(decoded[0].get(), receiver.get_output_info())[0];
    const std::vector<int>& expected = image.samples[0];
    constexpr int kRowsSize = 64 * 16;
    fail_unless(samples != expected && std::equal(samples.begin(), samples.begin() + kRowsSize, expected.begin()) &&
                std::equal(samples.rbegin(), samples.rbegin() + kRowsSize, expected.rbegin()));
    if (tile_height != 128) continue;
    fail_unless(receiver.has_posted(GST_MESSAGE_WARNING, "lost upstream"));
    const TemporaryFile file(copy_buffer_bytes(depayload_packets(packets)[0].get()), ".j2c");
    fail_unless(decode_file_with_openjpeg(file.get_path()).samples[0] == samples);
  }
}
GST_END_TEST

GST_START_TEST(a_lost_field_is_replaced_by_the_other) {
  GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_GRAY8, 32, 32);
  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  const std::vector<RtpPackets> fields = group_by_image(send_frames(info, 4, "", "").packets);
  RtpPackets arrived;
  for (const size_t index : {0, 1, 2, 5, 6, 7})
    arrived.insert(arrived.end(), fields[index].begin(), fields[index].end());
  const std::vector<BufferPtr> frames = depayload_packets(arrived);
  const std::pair<size_t, size_t> expected_fields[] = {{0, 1}, {2, 2}, {5, 5}, {6, 7}};
  ck_assert_uint_eq(frames.size(), 4);
  for (size_t index = 0; index < frames.size(); ++index) {
    const auto [first, second] = expected_fields[index];
    Bytes expected = join_payloads(fields[first]);
    std::ranges::copy(join_payloads(fields[second]), std::back_inserter(expected));
    fail_unless(copy_buffer_bytes(frames[index].get()) == expected);
    fail_unless(is_flagged_as_damaged(frames[index]) == (first == second));
    ck_assert_uint_eq(frames[index]->pts, index * kFrameDuration);
  }
}
GST_END_TEST

GST_START_TEST(reordered_duplicated_and_foreign_packets_cost_nothing) {
  const SentStream stream = send_frames(make_video_info(), 10, "", "mtu=200 ssrc=1");
  const SentStream foreign = send_frames(make_video_info(GST_VIDEO_FORMAT_GRAY8), 20, "", "mtu=200 ssrc=2");
  std::mt19937 random(1);
  RtpPackets packets = stream.packets;
  for (uint32_t number = 0xFFFFFF - 50; RtpPacket& packet : packets) {  // The 24 bits wrap around.
    packet.set_field(kSequence, number);
    packet.set_field(kEseq, number++ >> 16);
  }
  for (size_t index = 0; index + 20 <= packets.size(); index += 20)
    std::shuffle(packets.begin() + index, packets.begin() + index + 20, random);
  RtpPackets arrived;
  for (size_t index = 0; index < packets.size(); ++index) {
    RtpPacket other = packets[random() % (index + 1)];
    switch (random() % 6) {
      case 0:
        other.bytes.resize(random() % other.bytes.size());
        break;
      case 1:
        other.set_field(kSsrc, random());
        break;
      case 2:
        other.set_field(kTp, 7);
        break;
      case 3:
        other.set_field(kEseq, 100);
        break;
      case 4:
        other.set_field(kPayloadType, 100);
        break;
      default:
        break;
    }
    arrived.push_back(packets[index]);
    if (index < 50) continue;  // The receiver follows the sender that completes a frame first.
    arrived.push_back(other);
    arrived.push_back(foreign.packets.at(index));
  }
  expect_exact_frames(arrived, stream.frames);
}
GST_END_TEST

GST_START_TEST(a_restarted_sender_loses_no_frame) {
  for (const char* properties : {"ssrc=2", "ssrc=1 seqnum-offset=0 timestamp-offset=1000000"}) {
    SentStream stream = send_frames(make_video_info(), 5, "", "ssrc=1 seqnum-offset=0 timestamp-offset=0");
    const SentStream restarted = send_frames(make_video_info(GST_VIDEO_FORMAT_GRAY8), 4, "", properties);
    stream.packets.insert(stream.packets.end(), restarted.packets.begin(), restarted.packets.end());
    stream.frames.insert(stream.frames.end(), restarted.frames.begin(), restarted.frames.end());
    expect_exact_frames(stream.packets, stream.frames);
  }
}
GST_END_TEST

// A hardware sender has Psot = 0, R = 1, padding after EOC and no COM segment with labels.
GST_START_TEST(other_senders_labels_extensions_and_reusable_headers_are_read) {
  std::vector<Bytes> frames;
  for (const int index : {0, 1}) {
    Bytes& frame = frames.emplace_back(encode_with_openjpeg(make_noise_image({{10}, {10, 2}, {10, 2}}, index)));
    std::fill_n(&frame[find_sot(frame) + 6], 4, 0);
  }
  RtpPackets packets = send_codestreams(frames, "image/x-jpc,colorimetry=bt2100-pq", "").packets;
  for (RtpPacket& packet : packets) {
    if (packet.get_field(kMarker) != 0) packet.bytes.insert(packet.bytes.end(), {0, 0xFF, 0xD9, 7});
    if (packet.get_field(kMh) == 0) continue;
    packet.set_field(kR, 1);
    packet.set_field(kXtrac, 2);
    packet.bytes.insert(packet.bytes.begin() + RtpPacket::kHeaderBytes, 8, 0xEE);
  }
  expect_exact_frames(packets, frames);
  const auto expect_output_fields = [&](const std::string& rtp_fields, const char* expected) {
    ElementHarness receiver("rtpj2kscldepay ! cudaj2kdec");
    receive_packets(receiver, packets, (kMinimalRtpCaps + rtp_fields).c_str());
    expect_fields(receiver.get_output_caps(), expected);
  };
  expect_output_fields(",exactframerate=(string)30000/1001", "video/x-raw,colorimetry=bt2100-pq,framerate=30000/1001");

  RtpPackets arrived = packets;
  arrived.erase(arrived.begin() + group_by_image(packets)[0].size());
  arrived[2].bytes.resize(100);
  const std::vector<BufferPtr> received = depayload_packets(arrived);
  fail_unless(received.size() == 2 && is_flagged_as_damaged(received[0]) && !is_flagged_as_damaged(received[1]));
  fail_unless(get_tile_data(copy_buffer_bytes(received[1].get())) ==
              Bytes(frames[1].begin() + find_sot(frames[1]) + 14, frames[1].end() - 2));

  for (RtpPacket& packet : packets) {
    if (packet.get_field(kMh) != 0) packet.set_field(kS, 0);
  }
  expect_output_fields(",pixel=ycbcr422hlg,exactframerate=50", "video/x-raw,colorimetry=bt2100-hlg,framerate=50/1");
}
GST_END_TEST

GST_START_TEST(refused_frames_get_a_warning_and_cost_no_other) {
  const SentStream stream = send_frames(make_video_info(), 3, "", "seqnum-offset=0");
  std::vector<RtpPackets> images = group_by_image(stream.packets);
  images[0][0].set_field(kC, 1);
  ElementHarness harness("rtpj2kscldepay");
  harness.set_input_caps(kMinimalRtpCaps);
  uint32_t number = 0;
  const auto push_packet = [&](RtpPacket packet) {
    packet.set_field(kSequence, number++);
    harness.push(make_buffer(packet.bytes));
  };
  std::ranges::for_each(images[0], push_packet);
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "code-block caching"));
  push_packet(images[1][0]);
  images[1][1].bytes.resize(65000);
  for (int count = 0; count < 4200; ++count) push_packet(images[1][1]);
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "exceeds the limit of 268435456 bytes"));
  std::ranges::for_each(images[2], push_packet);
  const std::vector<BufferPtr> frames = harness.finish_stream();
  fail_unless(frames.size() == 1 && copy_buffer_bytes(frames[0].get()) == stream.frames[2]);
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  add_payloader_tests(tests);
  add_udp_tests(tests);
  tcase_add_test(tests, a_lost_or_truncated_packet_empties_only_its_precincts);
  tcase_add_test(tests, precinct_ids_may_count_in_raster_order);
  tcase_add_test(tests, random_loss_delivers_every_frame_whose_header_arrives);
  tcase_add_test(tests, openjpeg_decodes_repaired_layers_markers_and_tiles);
  tcase_add_test(tests, a_lost_field_is_replaced_by_the_other);
  tcase_add_test(tests, reordered_duplicated_and_foreign_packets_cost_nothing);
  tcase_add_test(tests, a_restarted_sender_loses_no_frame);
  tcase_add_test(tests, other_senders_labels_extensions_and_reusable_headers_are_read);
  tcase_add_test(tests, refused_frames_get_a_warning_and_cost_no_other);
}

}  // namespace j2k::test
