// Turns the RTP packets that arrive at a receiver into the frames of one sender.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "container/rtp/codestream_assembler.h"

namespace j2k::rtp {

inline constexpr size_t kMaxReceivedCodestreamBytes = 256U << 20;

struct ReceivedFrame {
  ReceivedCodestream first;
  // Set for fields and segments. If one of the two is lost, a copy of the other replaces it, and counts as damaged.
  std::optional<ReceivedCodestream> second = std::nullopt;
  bool is_first_lost = false;

  bool is_damaged() const { return first.is_damaged || (second && second->is_damaged); }
};

// It follows the first sender that completes a codestream. Another takes over when it has completed three with no
// packet of the current one between them; none of those is lost.
class Depacketizer {
 public:
  explicit Depacketizer(size_t max_codestream_bytes = kMaxReceivedCodestreamBytes) : context_{max_codestream_bytes} {}

  // Both return the frames that are finished, in order. `finish` waits for no further packet.
  std::vector<ReceivedFrame> add_packet(const Packet& packet);
  std::vector<ReceivedFrame> finish();

  // Returns why a codestream was dropped since the last call, unless the reason is loss.
  std::optional<Error> take_error();

 private:
  struct Sender {
    CodestreamAssembler assembler;
    std::vector<ReceivedCodestream> codestreams = {};
    bool is_concurrent = false;  // The current sender has sent a packet since this one began.
  };

  Sender& find_sender(const Packet& packet, const Payload& payload);
  void select_sender(Sender& sender, std::vector<ReceivedFrame>& frames);
  void finish_current_sender(std::vector<ReceivedFrame>& frames);
  void pair_codestreams(std::vector<ReceivedFrame>& frames);
  bool completes_pending_field(const ReceivedCodestream& codestream);

  AssemblyContext context_;
  std::list<Sender> senders_;  // The one with the latest packet is first.
  Sender* current_sender_ = nullptr;
  std::optional<ReceivedCodestream> pending_field_;
  u32 field_period_ticks_ = 0;  // That of the last pair, or 0.
};

}  // namespace j2k::rtp
