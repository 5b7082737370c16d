// Divides codestreams into the payloads of RFC 9828.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "container/rtp/codestream_outline.h"
#include "container/rtp/payload_header.h"

namespace j2k::rtp {

struct PacketizerSettings {
  size_t max_data_bytes = 0;  // Of one payload, without its header. At least 4.
  ImageType image_type = ImageType::frame;
  std::optional<ColorFields> color = std::nullopt;
  bool has_precision_timestamp = false;
  // Codestreams up to this size get zeros after EOC, so that they all have the same bytes and the same payload count.
  size_t constant_bytes = 0;
};

struct PlannedPayload {
  PayloadHeader header;
  std::span<const u8> data;
  size_t padding_bytes = 0;
  bool has_eoc = false;  // The value of the RTP marker bit.

  size_t get_size() const { return kPayloadHeaderBytes + data.size() + padding_bytes; }
  // `output` has `get_size()` bytes.
  void write(std::span<u8> output) const;
};

// Main packets hold only the extended header. Body packets are full, so they may span precincts.
class Packetizer {
 public:
  // `bytes` is a codestream, bare or in a box. The payloads point into it. Throws Error if it has no extended header.
  void append_payloads(std::span<const u8> bytes, const PacketizerSettings& settings,
                       std::vector<PlannedPayload>& payloads);

 private:
  u8 describe_body_payloads(std::span<PlannedPayload> payloads, size_t offset) const;

  PacketScanner scanner_;
  std::vector<PacketExtent> extents_;
};

}  // namespace j2k::rtp
