// Makes a valid codestream from the payloads that arrived.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "container/rtp/codestream_outline.h"
#include "container/rtp/payload_header.h"

namespace j2k::rtp {

// The data of one RTP packet.
struct Fragment {
  i64 sequence_number = 0;
  size_t offset = 0, size = 0;  // A range of the received bytes.
  std::optional<ResyncPoint> resync_point = std::nullopt;

  size_t get_end() const { return offset + size; }
};

struct ReceivedData {
  std::span<const u8> bytes;
  std::span<const Fragment> fragments;  // They cover `bytes` in order, and their sequence numbers ascend.
  ExtendedHeader header;                // It lies before the first gap in the sequence numbers.
  bool has_last_fragment = false;
};

// Returns the end of the fragments from `first_index` on that have consecutive sequence numbers.
size_t find_run_end(std::span<const Fragment> fragments, size_t first_index);

// Returns the size of the codestream without padding, or nullopt if any of it is missing.
std::optional<size_t> measure_intact_codestream(const ReceivedData& received, PacketScanner& scanner);

enum class RepairResult : u8 { no_data, damaged, exact };

// Appends the codestream to `output`, without TLM, PLM and PLT. If `scanner` supports it, it has one tile-part, in
// which each packet that is incomplete or cannot be located is empty. Otherwise it has each tile-part up to its first
// gap.
RepairResult repair_codestream(const ReceivedData& received, PacketScanner& scanner, std::vector<u8>& output);

}  // namespace j2k::rtp
