// Steps through the packets of a file, and resynchronises at the next known key after damage.
#pragma once

#include "container/mxf/format/packet.h"
#include "container/mxf/reading/input.h"

namespace j2k::mxf {

// A longer packet is a clip, or has a damaged length.
inline constexpr u64 kMaxFramePacketBytes = 512 << 20;
// How much of the first packet is read to tell a clip from a frame.
inline constexpr u64 kMaxInspectedBytes = 64 << 20;

// Bytes that belong to no packet.
struct Gap {
  std::string describe() const;

  u64 offset = 0, byte_count = 0;
  bool follows_eoc = false, ends_with_eoc = false;
};

struct WalkStep {
  PacketKind get_kind() const { return packet ? packet->kind : PacketKind::other; }

  std::optional<Gap> gap;        // It precedes the packet.
  std::optional<Packet> packet;  // Unset at the end.
  // The packet's length overruns the next key or the end of the file, and `packet` has the length that remains.
  bool is_cut = false;
};

class PacketWalker {
 public:
  // It returns the packets that start before `end_offset`. With `trusts_lengths`, it does not check the length of those
  // that also end there, so it reads the file in ascending order.
  PacketWalker(Input& input, u64 offset, u64 end_offset = UINT64_MAX, bool trusts_lengths = false)
      : input_(input), offset_(offset), end_offset_(end_offset), trusts_lengths_(trusts_lengths) {}

  // Returns nullopt if the input has to wait for bytes; the call can then be repeated. The packet's value remains
  // available until the next call. It can extend past the end of the file only if its length is trusted, or it is
  // clip-wrapped sound, or it is long and may be a clip.
  std::optional<WalkStep> read_step();
  // For an input that never waits. Returns nullopt at the end.
  std::optional<Packet> read_packet() { return read_step().value_or(WalkStep{}).packet; }

  bool ends_inside_packet() const { return ends_inside_packet_; }  // The last packet is cut by the end of the file.
  // The file ends inside a packet or before the footer partition. Valid at the end of the file.
  bool is_truncated() const { return ends_inside_packet_ || !has_footer_; }

 private:
  enum class SearchResult : u8 { waiting, found, not_found };

  SearchResult search_key(u64 end_offset);
  bool skip_gap();
  bool is_length_trusted(const Packet& packet) const;
  bool check_length(WalkStep& step);

  Input& input_;
  u64 offset_;  // Of the next packet, or of the gap.
  u64 end_offset_;
  bool trusts_lengths_;
  std::optional<u64> search_offset_;  // Set during a search. No key starts between the search's start and here.
  std::optional<Gap> gap_;
  bool is_in_gap_ = false, follows_eoc_ = false, has_seen_element_ = false;
  bool has_footer_ = false, ends_inside_packet_ = false;
};

bool ends_with_eoc(std::span<const u8> bytes);

}  // namespace j2k::mxf
