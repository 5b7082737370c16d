// Numbers the essence packets of each track in file order, and leaves out the numbers of those that damage has hidden.
#pragma once

#include "container/mxf/reading/file_layout.h"

namespace j2k::mxf {

class PacketCounter {
 public:
  // `next_kind` is that of the packet after the gap.
  void add_gap(const Gap& gap, PacketKind next_kind);
  // Returns the packet's index in its track, or nullopt for the empty packets that follow the end of a sound track.
  std::optional<u64> count_packet(const FileLayout& layout, size_t track_index, const Packet& packet);

 private:
  struct TrackState {
    u64 next_index = 0;
    u64 last_offset = 0, stride = 0;  // The distance between the last two packets with no gap between them.
  };

  u64 estimate_lost_count(const FileLayout& layout, size_t track_index, u64 stride) const;

  std::vector<TrackState> tracks_;
  size_t lead_track_ = 0;   // The other tracks follow its frame index: the first picture track, if there is one.
  std::optional<Gap> gap_;  // The sum of the gaps since the lead track's last packet.
  bool has_damage_ = false;
};

}  // namespace j2k::mxf
