#include "container/rtp/codestream_assembler.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace j2k::rtp {
namespace {

// A missing packet is overdue after this many packets of later codestreams, or this many of their headers.
constexpr size_t kMaxLaterPackets = 64, kMaxLaterHeaders = 3;
constexpr size_t kMaxPartialCodestreams = 8;
// Beyond these, a packet belongs to a new stream.
constexpr i64 kMaxSequenceDistance = 1 << 15;
constexpr i32 kMaxLateTicks = 2 * kClockRate;

i64 get_24bit_sequence_number(const Packet& packet, const Payload& payload) {
  return payload.sequence_extension << 16 | packet.sequence_number;
}

std::optional<ExtendedHeader> read_header_before_gap(std::span<const u8> bytes, std::span<const Fragment> fragments) {
  return read_extended_header(bytes.first(fragments[find_run_end(fragments, 0) - 1].get_end()));
}

}  // namespace

bool CodestreamAssembler::PartialCodestream::is_complete() const {
  return first_number && last_number && *last_number - *first_number + 1 == std::ssize(fragments);
}

void CodestreamAssembler::PartialCodestream::add_fragment(i64 number, const Payload& payload) {
  const Fragment fragment{number, bytes->size(), payload.data.size(), payload.header.body.resync_point};
  const auto position = fragments.empty() || number > fragments.back().sequence_number
                            ? fragments.end()
                            : std::ranges::lower_bound(fragments, number, {}, &Fragment::sequence_number);
  if (position == fragments.end() || position->sequence_number != number) {
    fragments.insert(position, fragment);
  } else if (position->size < fragment.size) {  // The first copy was truncated.
    *position = fragment;
  } else {
    return;
  }
  bytes->insert(bytes->end(), payload.data.begin(), payload.data.end());
}

CodestreamAssembler::CodestreamAssembler(AssemblyContext& context, const Packet& first_packet, const Payload& payload)
    : context_(&context),
      ssrc_(first_packet.ssrc),
      payload_type_(first_packet.payload_type),
      newest_number_(get_24bit_sequence_number(first_packet, payload)) {}

// Returns the value nearest to `newest_number_` that has the packet's 24 bits.
i64 CodestreamAssembler::extend_sequence_number(const Packet& packet, const Payload& payload) const {
  constexpr i64 kHalfRange = 1 << 23;
  const i64 distance = get_24bit_sequence_number(packet, payload) - newest_number_;
  return newest_number_ + ((distance + kHalfRange) & (2 * kHalfRange - 1)) - kHalfRange;
}

bool CodestreamAssembler::is_same_stream(const Packet& packet, const Payload& payload) const {
  const i64 number = extend_sequence_number(packet, payload);
  if (packet.ssrc != ssrc_ || packet.payload_type != payload_type_ ||
      std::abs(number - newest_number_) > kMaxSequenceDistance) {
    return false;
  }
  if (number > finished_number_) return true;
  const auto late_ticks = static_cast<i32>(finished_image_->timestamp - packet.timestamp);
  return late_ticks >= 0 && late_ticks <= kMaxLateTicks;
}

// Returns null for a packet that is late or holds only padding.
CodestreamAssembler::PartialCodestream* CodestreamAssembler::find_codestream(Image image, i64 number,
                                                                             bool starts_codestream) {
  if (number <= finished_number_) return nullptr;
  bool is_finished_image = image == finished_image_;
  for (PartialCodestream& partial : partials_) {
    if (partial.image != image) continue;
    // The sequence numbers separate codestreams that have the same timestamp.
    const bool is_another_start = starts_codestream && number != partial.first_number.value_or(number);
    if (!is_another_start && number >= partial.first_number.value_or(number) &&
        number <= partial.last_number.value_or(number)) {
      return &partial;
    }
    is_finished_image = true;
  }
  if (is_finished_image && !starts_codestream) return nullptr;
  if (partials_.size() == kMaxPartialCodestreams) {
    partials_.erase(std::ranges::min_element(partials_, {}, [](const PartialCodestream& partial) {
      return std::pair(partial.first_number.has_value(), partial.fragments.size());
    }));
  }
  const auto position = std::ranges::find_if(
      partials_, [&](const PartialCodestream& partial) { return partial.fragments.front().sequence_number > number; });
  return &*partials_.insert(position, {image, context_->pool.acquire_vector()});
}

void CodestreamAssembler::add_packet(const Packet& packet, const Payload& payload,
                                     std::vector<ReceivedCodestream>& output) {
  const i64 number = extend_sequence_number(packet, payload);
  newest_number_ = std::max(newest_number_, number);
  const bool starts_codestream = payload.header.kind != PacketKind::body &&
                                 has_marker_at(payload.data, 0, Marker::soc) &&
                                 has_marker_at(payload.data, kMarkerBytes, Marker::siz);
  PartialCodestream* partial =
      find_codestream({packet.timestamp, payload.header.image_type}, number, starts_codestream);
  if (!partial) return;
  partial->add_fragment(number, payload);
  partial->local_time = packet.local_time;
  if (starts_codestream) {
    partial->first_number = number;
    partial->main = payload.header.main;
    std::erase_if(partial->fragments, [&](const Fragment& fragment) { return fragment.sequence_number < number; });
  }
  if (packet.has_marker) {
    partial->last_number = number;
    while (partial->fragments.back().sequence_number > number) partial->fragments.pop_back();
  }
  if (std::max(partial->bytes->size(), partial->fragments.size() * sizeof(Fragment)) > context_->max_codestream_bytes) {
    context_->error.emplace(ErrorCode::over_limit, "a codestream exceeds the limit of ", context_->max_codestream_bytes,
                            " bytes");
    finished_image_ = partial->image;
    partials_.erase(partials_.begin() + (partial - partials_.data()));
  }
  while (!partials_.empty() && (partials_.front().is_complete() || is_oldest_overdue())) finish_oldest(output);
}

void CodestreamAssembler::finish(std::vector<ReceivedCodestream>& output) {
  while (!partials_.empty()) finish_oldest(output);
}

bool CodestreamAssembler::is_oldest_overdue() const {
  size_t packet_count = 0, header_count = 0;
  for (const PartialCodestream& later : std::span(partials_).subspan(1)) {
    packet_count += later.fragments.size();
    header_count += later.first_number ? 1 : 0;
  }
  return packet_count >= kMaxLaterPackets || header_count >= kMaxLaterHeaders;
}

// Makes the fragments cover the bytes in order, after `substitute_header` and a gap unless that is empty.
void CodestreamAssembler::put_in_order(PartialCodestream& partial, std::span<const u8> substitute_header) {
  std::vector<Fragment>& fragments = partial.fragments;
  const auto is_apart = [](const Fragment& first, const Fragment& second) { return first.get_end() != second.offset; };
  if (substitute_header.empty() && fragments.front().offset == 0 &&
      std::ranges::adjacent_find(fragments, is_apart) == fragments.end()) {
    partial.bytes->resize(fragments.back().get_end());
    return;
  }
  PooledBytes ordered = context_->pool.acquire_vector();
  ordered->reserve(substitute_header.size() + partial.bytes->size());
  ordered->assign(substitute_header.begin(), substitute_header.end());
  for (Fragment& fragment : fragments) {
    const auto data = partial.bytes->begin() + std::exchange(fragment.offset, ordered->size());
    ordered->insert(ordered->end(), data, data + fragment.size);
  }
  if (!substitute_header.empty())
    fragments.insert(fragments.begin(), {fragments.front().sequence_number - 2, 0, substitute_header.size()});
  partial.bytes = std::move(ordered);
}

void CodestreamAssembler::finish_oldest(std::vector<ReceivedCodestream>& output) {
  PartialCodestream partial = std::move(partials_.front());
  partials_.erase(partials_.begin());
  put_in_order(partial, {});
  std::optional<ExtendedHeader> header =
      partial.first_number ? read_header_before_gap(*partial.bytes, partial.fragments) : std::nullopt;
  const bool has_received_header = header.has_value();
  if (has_received_header) {
    reusable_header_.assign(partial.bytes->data(),
                            partial.bytes->data() + (partial.main.is_reusable ? header->size : 0));
    reusable_fields_ = partial.main;
  } else if (reusable_header_.empty()) {
    return;
  } else {
    put_in_order(partial, reusable_header_);
    header = read_extended_header(reusable_header_);
    partial.main = reusable_fields_;
  }
  if (partial.main.uses_block_caching) {
    context_->error.emplace(ErrorCode::unsupported,
                            "the sender uses code-block caching (C = 1), which is not supported");
    return;
  }

  const ReceivedData received{*partial.bytes, partial.fragments, *header, partial.last_number.has_value()};
  ReceivedCodestream codestream{partial.bytes, partial.image.type, partial.main.color, partial.image.timestamp,
                                partial.local_time};
  if (const std::optional<size_t> size = measure_intact_codestream(received, context_->scanner)) {
    codestream.bytes->resize(*size);
  } else {
    codestream.bytes = context_->pool.acquire_vector();
    const RepairResult result = repair_codestream(received, context_->scanner, *codestream.bytes);
    if (result == RepairResult::no_data && !has_received_header) return;
    codestream.is_damaged = result != RepairResult::exact;
  }
  output.push_back(std::move(codestream));
  finished_image_ = partial.image;
  finished_number_ = std::max(finished_number_, partial.fragments.back().sequence_number);
}

}  // namespace j2k::rtp
