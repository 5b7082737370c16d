// Joins the packets of one sender into codestreams.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "container/rtp/byte_pool.h"
#include "container/rtp/codestream_repair.h"

namespace j2k::rtp {

// An RTP packet whose fixed header the caller has parsed.
struct Packet {
  u32 ssrc = 0, timestamp = 0;
  u16 sequence_number = 0;
  u8 payload_type = 0;
  bool has_marker = false;
  std::span<const u8> payload = {};
  u64 local_time = 0;  // Any value; it is only passed on.
};

struct ReceivedCodestream {
  PooledBytes bytes;
  ImageType image_type = ImageType::frame;
  std::optional<ColorFields> color;
  u32 timestamp = 0;
  u64 local_time = 0;  // That of the packet that arrived last.
  bool is_damaged = false;
};

// What the assemblers of one receiver share.
struct AssemblyContext {
  size_t max_codestream_bytes;
  BytePool pool = {};
  PacketScanner scanner = {};
  std::optional<Error> error = std::nullopt;  // Set when a codestream is dropped for a reason other than loss.
};

class CodestreamAssembler {
 public:
  CodestreamAssembler(AssemblyContext& context, const Packet& first_packet, const Payload& payload);

  // Returns false if the packet is from another sender, or if its sender has restarted.
  bool is_same_stream(const Packet& packet, const Payload& payload) const;
  // Appends the codestreams that are complete, or whose missing packets are overdue, in order.
  void add_packet(const Packet& packet, const Payload& payload, std::vector<ReceivedCodestream>& output);
  // Appends all remaining codestreams.
  void finish(std::vector<ReceivedCodestream>& output);

 private:
  struct Image {
    u32 timestamp = 0;
    ImageType type = ImageType::frame;

    bool operator==(const Image&) const = default;
  };

  struct PartialCodestream {
    Image image;
    PooledBytes bytes;                     // In order of arrival.
    std::vector<Fragment> fragments = {};  // In order of sequence number, and never empty.
    // The sequence numbers of the packets with SOC and with EOC, once they have arrived.
    std::optional<i64> first_number = std::nullopt, last_number = std::nullopt;
    MainFields main = {};
    u64 local_time = 0;

    bool is_complete() const;
    void add_fragment(i64 number, const Payload& payload);
  };

  i64 extend_sequence_number(const Packet& packet, const Payload& payload) const;
  PartialCodestream* find_codestream(Image image, i64 number, bool starts_codestream);
  bool is_oldest_overdue() const;
  void finish_oldest(std::vector<ReceivedCodestream>& output);
  void put_in_order(PartialCodestream& partial, std::span<const u8> substitute_header);

  AssemblyContext* context_;
  u32 ssrc_;
  u8 payload_type_;
  i64 newest_number_;
  std::vector<PartialCodestream> partials_;  // In order of sequence number.
  // The last codestream that was output or refused, and the last sequence number that is known to belong to it.
  std::optional<Image> finished_image_;
  i64 finished_number_ = INT64_MIN;
  // The last extended header that may stand in for a lost one, or empty.
  std::vector<u8> reusable_header_;
  MainFields reusable_fields_;
};

}  // namespace j2k::rtp
