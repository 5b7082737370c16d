#include "container/rtp/depacketizer.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace j2k::rtp {
namespace {

constexpr size_t kMaxSenderCount = 4;
constexpr size_t kTakeoverCodestreamCount = 3;

ReceivedFrame make_frame_from_one_field(const ReceivedCodestream& field) {
  ReceivedCodestream copy = field;
  copy.image_type = get_other_of_pair(field.image_type);
  copy.is_damaged = true;
  return is_first_of_pair(field.image_type) ? ReceivedFrame{field, copy} : ReceivedFrame{copy, field, true};
}

}  // namespace

std::vector<ReceivedFrame> Depacketizer::add_packet(const Packet& packet) {
  std::vector<ReceivedFrame> frames;
  const std::optional<Payload> payload = read_payload(packet.payload);
  if (!payload) return frames;
  Sender& sender = find_sender(packet, *payload);
  sender.assembler.add_packet(packet, *payload, sender.codestreams);
  if (&sender == current_sender_) {
    pair_codestreams(frames);
    for (Sender& other : senders_) {
      other.codestreams.clear();
      other.is_concurrent = true;
    }
  } else if (sender.codestreams.size() >= (current_sender_ ? kTakeoverCodestreamCount : 1)) {
    select_sender(sender, frames);
  }
  return frames;
}

std::vector<ReceivedFrame> Depacketizer::finish() {
  std::vector<ReceivedFrame> frames;
  for (Sender& sender : senders_) {
    if (&sender == current_sender_ || sender.is_concurrent) continue;
    sender.assembler.finish(sender.codestreams);
    if (sender.codestreams.empty()) continue;
    select_sender(sender, frames);
    break;
  }
  finish_current_sender(frames);
  return frames;
}

std::optional<Error> Depacketizer::take_error() { return std::exchange(context_.error, std::nullopt); }

Depacketizer::Sender& Depacketizer::find_sender(const Packet& packet, const Payload& payload) {
  const auto is_match = [&](const Sender& sender) { return sender.assembler.is_same_stream(packet, payload); };
  if (const auto match = std::ranges::find_if(senders_, is_match); match != senders_.end()) {
    senders_.splice(senders_.begin(), senders_, match);
    return *match;
  }
  if (senders_.size() == kMaxSenderCount)
    senders_.erase(std::prev(senders_.end(), &senders_.back() == current_sender_ ? 2 : 1));
  return senders_.emplace_front(CodestreamAssembler(context_, packet, payload));
}

void Depacketizer::select_sender(Sender& sender, std::vector<ReceivedFrame>& frames) {
  finish_current_sender(frames);
  current_sender_ = &sender;
  field_period_ticks_ = 0;
  pair_codestreams(frames);
}

void Depacketizer::finish_current_sender(std::vector<ReceivedFrame>& frames) {
  if (!current_sender_) return;
  current_sender_->assembler.finish(current_sender_->codestreams);
  pair_codestreams(frames);
  if (const auto field = std::exchange(pending_field_, std::nullopt))
    frames.push_back(make_frame_from_one_field(*field));
}

void Depacketizer::pair_codestreams(std::vector<ReceivedFrame>& frames) {
  for (ReceivedCodestream& codestream : current_sender_->codestreams) {
    if (pending_field_) {
      const bool is_pair = completes_pending_field(codestream);
      frames.push_back(is_pair ? ReceivedFrame{*pending_field_, codestream}
                               : make_frame_from_one_field(*pending_field_));
      pending_field_.reset();
      if (is_pair) continue;
    }
    if (codestream.image_type == ImageType::frame) {
      frames.push_back({std::move(codestream)});
    } else if (is_first_of_pair(codestream.image_type)) {
      pending_field_ = std::move(codestream);
    } else {
      frames.push_back(make_frame_from_one_field(codestream));
    }
  }
  current_sender_->codestreams.clear();
}

// If two consecutive fields are lost, the fields around them are three field periods apart.
bool Depacketizer::completes_pending_field(const ReceivedCodestream& codestream) {
  if (codestream.image_type != get_other_of_pair(pending_field_->image_type)) return false;
  const u32 ticks = codestream.timestamp - pending_field_->timestamp;
  if (codestream.image_type == ImageType::segment_2) return ticks == 0;
  const bool is_pair = field_period_ticks_ == 0 || ticks / 2 < field_period_ticks_;
  field_period_ticks_ = is_pair ? ticks : 0;
  return is_pair;
}

}  // namespace j2k::rtp
