#include "tests/integration/rtp/rtp_reference.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tests/support/reference/marker_reader.h"

namespace j2k::test {
namespace {

RtpPackets finish_sending(ElementHarness& harness) {
  RtpPackets packets;
  for (const BufferPtr& buffer : harness.finish_stream())
    packets.push_back({copy_buffer_bytes(buffer.get()), buffer->pts, buffer->dts});
  return packets;
}

}  // namespace

uint32_t RtpPacket::get_field(BitField field) const {
  uint32_t value = 0;
  for (size_t bit = field.offset; bit < field.offset + field.size; ++bit)
    value = value << 1 | (bytes.at(bit / 8) >> (7 - bit % 8) & 1);
  return value;
}

void RtpPacket::set_field(BitField field, uint32_t value) {
  for (size_t bit = field.offset + field.size; bit-- > field.offset; value >>= 1)
    bytes.at(bit / 8) = (bytes.at(bit / 8) & ~(0x80 >> bit % 8)) | (value & 1) << (7 - bit % 8);
}

Bytes join_payloads(const RtpPackets& packets) {
  Bytes bytes;
  for (const RtpPacket& packet : packets)
    bytes.insert(bytes.end(), packet.bytes.begin() + RtpPacket::kHeaderBytes, packet.bytes.end());
  return bytes;
}

std::vector<RtpPackets> group_by_image(const RtpPackets& packets) {
  const auto get_key = [](const RtpPacket& packet) {
    return std::pair(packet.get_field(rtp_field::kTimestamp), packet.get_field(rtp_field::kTp));
  };
  std::vector<RtpPackets> groups;
  for (const RtpPacket& packet : packets) {
    if (groups.empty() || get_key(packet) != get_key(groups.back()[0])) groups.emplace_back();
    groups.back().push_back(packet);
  }
  return groups;
}

SentStream send_frames(const GstVideoInfo& info, int frame_count, const std::string& encoder_properties,
                       const std::string& payloader_properties) {
  SentStream stream;
  ElementHarness harness("cudaj2kenc " + encoder_properties + " ! rtpj2ksclpay " + payloader_properties);
  const auto record_frame = [](GstPad*, GstPadProbeInfo* probe, gpointer sent) {
    static_cast<SentStream*>(sent)->frames.push_back(copy_buffer_bytes(GST_PAD_PROBE_INFO_BUFFER(probe)));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(GST_VIDEO_ENCODER_SRC_PAD(harness.get_element("cudaj2kenc")), GST_PAD_PROBE_TYPE_BUFFER,
                    record_frame, &stream, nullptr);
  harness.set_input_caps(info);
  for (int index = 0; index < frame_count; ++index) harness.push(make_frame(info, index));
  stream.packets = finish_sending(harness);
  stream.caps = harness.get_output_caps();
  return stream;
}

SentStream send_codestreams(const std::vector<Bytes>& frames, const char* caps,
                            const std::string& payloader_properties) {
  ElementHarness harness("rtpj2ksclpay " + payloader_properties);
  harness.set_input_caps(caps);
  for (const Bytes& frame : frames) harness.push(make_buffer(frame));
  return {frames, finish_sending(harness), harness.get_output_caps()};
}

std::vector<BufferPtr> receive_packets(ElementHarness& harness, const RtpPackets& packets, const char* caps) {
  harness.set_input_caps(caps);
  for (const RtpPacket& packet : packets) {
    BufferPtr buffer = make_buffer(packet.bytes);
    buffer->pts = packet.pts;
    harness.push(std::move(buffer));
  }
  return harness.finish_stream();
}

std::vector<BufferPtr> depayload_packets(const RtpPackets& packets) {
  ElementHarness harness("rtpj2kscldepay");
  return receive_packets(harness, packets);
}

std::vector<PrecinctInfo> list_precincts(const Bytes& codestream) {
  const CodestreamMarkers markers(codestream);
  const uint32_t width = markers.get_field(kSiz, 2, 4), height = markers.get_field(kSiz, 6, 4);
  const uint32_t component_count = markers.get_field(kSiz, 34, 2), level_count = markers.get_field(kCod, 5);
  struct Entry {
    std::array<uint32_t, 4> sort_key;
    uint32_t component, resolution, raster_number;
  };
  std::vector<Entry> entries;
  for (uint32_t c = 0; c < component_count; ++c) {
    for (uint32_t r = 0, raster_number = 0; r <= level_count; ++r) {
      const uint32_t log2_sizes = markers.get_field(kCod, 10 + r), shift = level_count - r;
      for (uint32_t y = 0; y < height; y += 1U << (log2_sizes >> 4) << shift) {
        for (uint32_t x = 0; x < width; x += 1U << (log2_sizes & 15) << shift) {
          const std::array<uint32_t, 4> keys[] = {{r, c, y, x}, {r, c, y, x}, {r, y, x, c}, {y, x, c, r}, {c, y, x, r}};
          entries.push_back({keys[markers.get_field(kCod, 1)], c, r, raster_number++});
        }
      }
    }
  }
  std::ranges::sort(entries, {}, &Entry::sort_key);
  std::vector<PrecinctInfo> precincts;
  std::vector<uint32_t> counts(component_count);
  for (const CodestreamMarkers::TilePart& tile_part : markers.tile_parts) {
    size_t offset = tile_part.data_offset;
    for (const uint32_t length : tile_part.packet_lengths) {
      const Entry& entry = entries.at(precincts.size());
      precincts.push_back({std::exchange(offset, offset + length), length, 7 - level_count + entry.resolution,
                           entry.component + counts[entry.component]++ * component_count,
                           entry.component + entry.raster_number * component_count});
    }
  }
  ck_assert_uint_eq(precincts.size(), entries.size());
  return precincts;
}

}  // namespace j2k::test
