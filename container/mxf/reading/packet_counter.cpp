#include "container/mxf/reading/packet_counter.h"

namespace j2k::mxf {

void PacketCounter::add_gap(const Gap& gap, PacketKind next_kind) {
  const bool is_in_header =
      tracks_.empty() && (next_kind == PacketKind::partition || next_kind == PacketKind::local_set);
  if (is_in_header) return;
  const u64 earlier_bytes = gap_ ? gap_->byte_count : 0;
  if (!gap_ || gap.ends_with_eoc) gap_ = gap;
  gap_->byte_count = earlier_bytes + gap.byte_count;
  has_damage_ = true;
}

// Packets have no numbers, so the estimate comes from the gap's size. A gap that hides a picture ends with its EOC,
// unless something else can follow the codestream.
u64 PacketCounter::estimate_lost_count(const FileLayout& layout, size_t track_index, u64 stride) const {
  if (!gap_) return 0;
  const u64 nearest_count = (gap_->byte_count + stride / 2) / stride;
  const bool has_only_codestreams = layout.tracks.size() == 1 && layout.description.tracks[track_index].picture &&
                                    !layout.tracks[track_index].decryptor;
  if (!gap_->ends_with_eoc) return has_only_codestreams ? 0 : nearest_count;
  // If the last picture has no EOC, the gap can be just the rest of it.
  const bool can_continue_picture = has_only_codestreams && !gap_->follows_eoc && tracks_[track_index].next_index > 0;
  return can_continue_picture ? nearest_count : std::max<u64>(nearest_count, 1);
}

std::optional<u64> PacketCounter::count_packet(const FileLayout& layout, size_t track_index, const Packet& packet) {
  const Track& track = layout.description.tracks[track_index];
  if (track.sound && packet.value_bytes == 0) return std::nullopt;
  if (tracks_.empty()) {
    tracks_.resize(layout.tracks.size());
    lead_track_ = layout.find_picture_track().value_or(0);
  }
  TrackState& state = tracks_[track_index];
  if (track_index == lead_track_) {
    if (!gap_ && state.next_index > 0) state.stride = packet.offset - state.last_offset;
    state.next_index += estimate_lost_count(layout, track_index,
                                            state.stride != 0 ? state.stride : packet.get_end_offset() - packet.offset);
    state.last_offset = packet.offset;
    gap_.reset();
  } else if (has_damage_ && track.frame_rate == layout.description.tracks[lead_track_].frame_rate) {
    const u64 frame_index =
        (std::max<u64>(tracks_[lead_track_].next_index, 1) - 1) / layout.tracks[lead_track_].get_packets_per_frame();
    state.next_index = std::max(state.next_index, frame_index * layout.tracks[track_index].get_packets_per_frame());
  }
  return state.next_index++;
}

}  // namespace j2k::mxf
