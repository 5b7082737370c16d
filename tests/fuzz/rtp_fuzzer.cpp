// Feeds the depayloader's format code. The input is both the data of a generated codestream and a program of network
// faults, so the target needs no seeds. An input that starts with SOC is the codestream itself.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "codec/syntax/field_writer.h"
#include "container/rtp/depacketizer.h"
#include "container/rtp/packetizer.h"

namespace j2k::fuzz {
namespace {

using Bytes = std::vector<u8>;

constexpr size_t kReceiverLimitBytes = 8192;

// Returns zeros after the end of the input.
class Choices {
 public:
  explicit Choices(std::span<const u8> bytes) : bytes_(bytes) {}

  u32 take_below(u32 limit) { return (index_ < bytes_.size() ? bytes_[index_++] : 0U) % limit; }
  size_t take_index(size_t count) {
    const size_t high_bits = take_below(256);
    return (high_bits << 8 | take_below(256)) % count;
  }

 private:
  std::span<const u8> bytes_;
  size_t index_ = 0;
};

Bytes write_extended_header(Choices& choices) {
  const u32 size = 1 + choices.take_below(48), component_count = 1 + choices.take_below(3);
  const u32 level_count = choices.take_below(4), tile_size = choices.take_below(8) == 7 ? 16 : size;
  Bytes bytes = write_fields({{0xFF4FFF51, 4}, {38 + 3 * component_count, 2}, {0, 2}, {size, 4}, {size, 4}, {0, 8}});
  append_fields(bytes, {{tile_size, 4}, {tile_size, 4}, {0, 8}, {component_count, 2}});
  for (u32 c = 0; c < component_count; ++c) append_fields(bytes, {{c == 0 ? 0x070101U : 0x070201U, 3}});
  append_fields(bytes,
                {{0xFF52, 2}, {13 + level_count, 2}, {1 | choices.take_below(8), 1}, {choices.take_below(5), 1}});
  append_fields(bytes, {{1 + choices.take_below(3), 2}, {0, 1}, {level_count, 1}, {0x0101, 2}});
  append_fields(bytes, {{choices.take_below(128), 1}, {1, 1}});
  bytes.insert(bytes.end(), level_count + 1, 0x44 + 0x11 * choices.take_below(3));
  append_fields(bytes, {{0xFF5C0005, 4}, {0x414000, 3}, {0xFF90000A, 4}, {0, 6}, {0x0001FF93, 4}});
  return bytes;
}

// Each packet has a header of arbitrary bits, and the body that this header declares.
Bytes generate_codestream(Choices& choices, PacketScanner& scanner) {
  Bytes bytes = write_extended_header(choices);
  const size_t sot_offset = bytes.size() - kSotBytes - rtp::kMarkerBytes;
  const size_t packet_count = scanner.begin_codestream(bytes) ? scanner.get_packets().size() : 0;
  for (size_t index = 0; index < packet_count; ++index) {
    Bytes packet(64);
    packet[0] = choices.take_below(255);
    packet[1] = choices.take_below(255);
    const std::optional<size_t> size = scanner.measure_packet(index, packet);
    if (!size) break;
    bytes.insert(bytes.end(), packet.begin(), packet.begin() + *size);
  }
  if (choices.take_below(2) == 0)
    std::ranges::copy(write_fields({{bytes.size() - sot_offset, 4}}), &bytes[sot_offset + rtp::kPsotOffset]);
  append_fields(bytes, {{0xFFD9, 2}});
  return bytes;
}

struct OwnedPacket {
  rtp::Packet fields;
  Bytes payload;  // A separate allocation, so that ASan detects over-reads.
};

std::vector<OwnedPacket> make_packets(const Bytes& codestream, Choices& choices) {
  rtp::PacketizerSettings settings{8 + choices.take_below(256) + codestream.size() / 64,
                                   static_cast<rtp::ImageType>(choices.take_below(7))};
  settings.constant_bytes = choices.take_below(4) == 3 ? codestream.size() + choices.take_below(256) : 0;
  const bool is_reusable = choices.take_below(2) == 1;
  u32 sequence_number = 0xFFFFFF - choices.take_below(64);
  std::vector<OwnedPacket> packets;
  rtp::Packetizer packetizer;
  for (u32 index = 0, count = 1 + choices.take_below(5); index < count; ++index) {
    std::vector<rtp::PlannedPayload> payloads;
    packetizer.append_payloads(codestream, settings, payloads);
    for (rtp::PlannedPayload& payload : payloads) {
      payload.header.main.is_reusable = is_reusable;
      OwnedPacket& packet =
          packets.emplace_back(rtp::Packet{1, 1500 * index, static_cast<u16>(sequence_number), 96, payload.has_eoc},
                               Bytes(payload.get_size()));
      payload.write(packet.payload);
      rtp::write_transmission_fields(sequence_number++, 0, packet.payload);
    }
    if (settings.image_type != rtp::ImageType::frame) settings.image_type = rtp::get_other_of_pair(settings.image_type);
  }
  return packets;
}

void apply_fault(Choices& choices, std::vector<OwnedPacket>& packets) {
  const size_t index = choices.take_index(packets.size());
  OwnedPacket& packet = packets[index];
  Bytes& payload = packet.payload;
  switch (choices.take_below(10)) {
    case 0:
      packets.erase(packets.begin() + index);
      break;
    case 1:
      std::swap(packet, packets[choices.take_index(packets.size())]);
      break;
    case 2:
      packets.insert(packets.begin() + choices.take_index(packets.size()), OwnedPacket(packet));
      break;
    case 3:
      payload = Bytes(payload.begin(), payload.begin() + choices.take_index(payload.size() + 1));
      break;
    case 4:
      payload.resize(payload.size() + 64 * choices.take_below(256));
      break;
    case 5:
      packet.fields.has_marker = !packet.fields.has_marker;
      break;
    case 6:
      packet.fields.sequence_number += choices.take_index(65536);
      break;
    case 7:
      packet.fields.timestamp += 750 * (choices.take_below(256) - 4);
      break;
    case 8:
      for (OwnedPacket& changed : std::span(packets).subspan(index, choices.take_index(packets.size() - index)))
        changed.fields.ssrc = index % 8;
      break;
    default:
      if (!payload.empty()) payload[choices.take_index(payload.size())] = choices.take_below(256);
  }
}

std::vector<rtp::ReceivedFrame> receive_packets(std::vector<OwnedPacket>& packets) {
  rtp::Depacketizer depacketizer(kReceiverLimitBytes);
  std::vector<rtp::ReceivedFrame> frames;
  for (OwnedPacket& packet : packets) {
    packet.fields.payload = packet.payload;
    std::ranges::move(depacketizer.add_packet(packet.fields), std::back_inserter(frames));
  }
  std::ranges::move(depacketizer.finish(), std::back_inserter(frames));
  return frames;
}

// The tile-part lengths of every output must lead to its end.
void check_codestream(const rtp::ReceivedCodestream& codestream) {
  const std::optional<rtp::ExtendedHeader> header = rtp::read_extended_header(*codestream.bytes);
  if (!header || !rtp::has_marker_at(*codestream.bytes, codestream.bytes->size() - rtp::kMarkerBytes, Marker::eoc))
    std::abort();
  const std::optional<rtp::CodestreamEnd> end = rtp::find_codestream_end(*codestream.bytes, *header);
  if (!end || (end->is_declared && end->offset != codestream.bytes->size())) std::abort();
}

void run_input(std::span<const u8> input) try {
  const bool is_codestream = rtp::has_marker_at(input, 0, Marker::soc);
  Choices choices(is_codestream ? input.last(std::min<size_t>(input.size(), 64)) : input);
  Choices fault_choices(input.subspan(input.size() - input.size() / 4));
  PacketScanner scanner;
  const Bytes codestream = is_codestream ? Bytes(input.begin(), input.end()) : generate_codestream(choices, scanner);
  std::vector<OwnedPacket> packets = make_packets(codestream, choices);
  const u32 fault_count = fault_choices.take_below(16);
  for (u32 i = 0; i < fault_count && !packets.empty(); ++i) apply_fault(fault_choices, packets);
  const std::vector<rtp::ReceivedFrame> frames = receive_packets(packets);
  for (const rtp::ReceivedFrame& frame : frames) {
    check_codestream(frame.first);
    if (frame.second) check_codestream(*frame.second);
  }
  if (is_codestream || fault_count != 0 || codestream.size() > kReceiverLimitBytes / 4) return;
  // Without faults, a codestream whose Psot is known arrives unchanged.
  const bool has_psot = rtp::find_codestream_end(codestream, *rtp::read_extended_header(codestream))->is_declared;
  if (frames.empty() || (has_psot && *frames[0].first.bytes != codestream)) std::abort();
} catch (const Error&) {
  if (!rtp::has_marker_at(input, 0, Marker::soc)) std::abort();  // The packetizer refuses only invalid headers.
}

}  // namespace
}  // namespace j2k::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  j2k::fuzz::run_input({data, size});
  return 0;
}
