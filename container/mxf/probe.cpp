#include "container/mxf/probe.h"

#include "container/mxf/format/packet.h"

namespace j2k::mxf {

ProbeResult probe(std::span<const u8> bytes) {
  const std::optional<size_t> offset = find_header_partition(bytes);
  const std::optional<Packet> packet = offset ? parse_packet_header(bytes.subspan(*offset), *offset) : std::nullopt;
  if (!packet) return ProbeResult::not_mxf;
  const std::span<const u8> value = bytes.subspan(packet->value_offset);
  std::vector<Ul> containers;
  try {
    containers = Partition::parse(*packet, value.first(std::min<u64>(value.size(), packet->value_bytes))).containers;
  } catch (const Error&) {
    return ProbeResult::not_mxf;
  }
  for (const Ul& label : containers) {
    if (label.matches(kJpeg2000Container, kWrappingIndex)) return ProbeResult::jpeg2000;
    if (label.matches(kEncryptedContainer, kWrappingIndex)) return ProbeResult::encrypted;
  }
  return ProbeResult::other;
}

}  // namespace j2k::mxf
