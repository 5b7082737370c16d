#include "container/rtp/codestream_repair.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "codec/syntax/field_writer.h"

namespace j2k::rtp {
namespace {

// A known position of a packet in the received bytes.
struct Anchor {
  size_t packet_index, offset;
  const Fragment* fragment;
  size_t run_end;  // The offset at which the consecutive fragments end.
};

bool has_lost_resync_point(const Fragment& fragment) {
  return fragment.resync_point && fragment.resync_point->offset > fragment.size;
}

bool has_gap_between(const Fragment& first, const Fragment& second) {
  return second.sequence_number != first.sequence_number + 1;
}

// Like find_run_end, but a run also ends with a fragment that is evidently truncated.
size_t find_intact_run_end(std::span<const Fragment> fragments, size_t first_index) {
  size_t index = first_index + 1;
  while (index < fragments.size() && !has_gap_between(fragments[index - 1], fragments[index]) &&
         !has_lost_resync_point(fragments[index - 1])) {
    ++index;
  }
  return index;
}

// Returns the start of the data, and the resync points that ascend if their IDs are `id_member`.
std::vector<Anchor> list_anchors(const ReceivedData& received, std::span<const PacketIdentity> packets,
                                 u32 PacketIdentity::* id_member) {
  std::unordered_map<u32, size_t> packet_indices(packets.size());
  for (size_t index = 0; index < packets.size(); ++index) packet_indices.try_emplace(packets[index].*id_member, index);
  std::vector<Anchor> anchors;
  const auto add_anchor = [&](const Anchor& anchor) {
    if (anchor.offset < received.header.size) return;
    if (anchor.packet_index == 0 && anchors.size() == 1) anchors.clear();
    if (anchors.empty() || anchor.packet_index > anchors.back().packet_index) anchors.push_back(anchor);
  };
  for (size_t index = 0, run_end_index = 0; index < received.fragments.size(); ++index) {
    if (index == run_end_index) run_end_index = find_intact_run_end(received.fragments, index);
    const Fragment& fragment = received.fragments[index];
    const size_t run_end = received.fragments[run_end_index - 1].get_end();
    if (fragment.get_end() < received.header.size) continue;
    if (anchors.empty()) add_anchor({0, received.header.size, &fragment, run_end});
    if (!fragment.resync_point || has_lost_resync_point(fragment)) continue;
    if (const auto entry = packet_indices.find(fragment.resync_point->precinct_id); entry != packet_indices.end())
      add_anchor({entry->second, fragment.offset + fragment.resync_point->offset, &fragment, run_end});
  }
  return anchors;
}

// Senders disagree on how PID counts precincts. With the wrong method, some resync points go backwards.
std::vector<Anchor> choose_anchors(const ReceivedData& received, std::span<const PacketIdentity> packets) {
  std::vector<Anchor> anchors = list_anchors(received, packets, &PacketIdentity::sequential_id);
  if (std::ranges::equal(packets, packets, {}, &PacketIdentity::sequential_id, &PacketIdentity::raster_id))
    return anchors;
  std::vector<Anchor> raster_anchors = list_anchors(received, packets, &PacketIdentity::raster_id);
  return raster_anchors.size() > anchors.size() ? std::move(raster_anchors) : std::move(anchors);
}

// Returns an extent for each packet, which is empty unless the packet arrived whole.
std::vector<PacketExtent> locate_received_packets(const ReceivedData& received, PacketScanner& scanner) {
  const size_t packet_count = scanner.get_packets().size();
  const std::vector<Anchor> anchors = choose_anchors(received, scanner.get_packets());
  std::vector<PacketExtent> extents;
  for (size_t index = 0; index < anchors.size(); ++index) {
    const Anchor& anchor = anchors[index];
    const Anchor* next = index + 1 < anchors.size() ? &anchors[index + 1] : nullptr;
    const bool has_next_in_run = next && next->run_end == anchor.run_end;
    const std::span<const u8> bytes = received.bytes.first(has_next_in_run ? next->offset : anchor.run_end);
    const size_t end_index = next ? next->packet_index : packet_count;
    extents.resize(anchor.packet_index);
    const size_t end_offset = locate_packets(scanner, bytes, anchor.offset, end_index, extents);
    // A truncated RTP packet leaves no gap in the sequence numbers. It shows only in where the packets end.
    bool is_consistent = true;
    if (has_next_in_run) {
      // No precinct starts in a fragment before its resync point.
      is_consistent =
          end_offset == bytes.size() && extents.size() == end_index &&
          (extents.back().begin < next->fragment->offset || scanner.get_packets()[end_index - 1].layer != 0);
    } else if (received.has_last_fragment && bytes.size() == received.bytes.size()) {
      is_consistent = is_at_codestream_end(bytes, end_offset) ||
                      (extents.size() == packet_count && bytes.size() < end_offset + kMarkerBytes);
    }
    while (!is_consistent && extents.size() > anchor.packet_index && extents.back().end > anchor.fragment->get_end())
      extents.pop_back();
  }
  extents.resize(packet_count);
  return extents;
}

void append_bytes(std::span<const u8> bytes, std::vector<u8>& output) {
  output.insert(output.end(), bytes.begin(), bytes.end());
}

// `header` must consist of whole marker segments.
void append_header_without_lengths(std::span<const u8> header, std::vector<u8>& output) {
  std::optional<size_t> size;
  for (size_t offset = 0; (size = measure_segment(header, offset)); offset += *size) {
    const auto is_segment = [&](Marker marker) { return has_marker_at(header, offset, marker); };
    if (!is_segment(Marker::tlm) && !is_segment(Marker::plm) && !is_segment(Marker::plt))
      append_bytes(header.subspan(offset, *size), output);
  }
}

// Sets Psot of the tile-part that ends `output`.
void write_psot(size_t sot_offset, std::vector<u8>& output) {
  std::ranges::copy(write_fields({{output.size() - sot_offset, 4}}), &output[sot_offset + kPsotOffset]);
}

RepairResult append_repaired_tile(const ReceivedData& received, PacketScanner& scanner, std::vector<u8>& output) {
  constexpr size_t kTpsotOffset = 10, kTnsotOffset = 11;
  const ExtendedHeader& header = received.header;
  const size_t sot_offset = output.size();
  append_header_without_lengths(received.bytes.first(header.size).subspan(header.sot_offset), output);
  output[sot_offset + kTpsotOffset] = 0;
  output[sot_offset + kTnsotOffset] = 1;

  const std::vector<PacketExtent> extents = locate_received_packets(received, scanner);
  std::vector<bool> is_precinct_damaged(extents.size());  // A packet header depends on those of earlier layers.
  size_t kept_count = 0;
  for (size_t index = 0; index < extents.size(); ++index) {
    const u32 precinct_index = scanner.get_packets()[index].precinct_index;
    if (extents[index].empty() || is_precinct_damaged[precinct_index]) {
      is_precinct_damaged[precinct_index] = true;
      output.push_back(0);
      if (header.requires_eph) append_fields(output, {{static_cast<u16>(Marker::eph), kMarkerBytes}});
    } else {
      append_bytes(received.bytes.first(extents[index].end).subspan(extents[index].begin), output);
      ++kept_count;
    }
  }
  write_psot(sot_offset, output);
  return kept_count == 0               ? RepairResult::no_data
         : kept_count < extents.size() ? RepairResult::damaged
                                       : RepairResult::exact;
}

// Coded data cannot contain the SOT marker, so a search finds the tile-parts.
RepairResult append_partial_tile_parts(const ReceivedData& received, std::vector<u8>& output) {
  RepairResult result = RepairResult::no_data;
  size_t offset = received.header.sot_offset;
  for (size_t index = 0; index < received.fragments.size();) {
    index = find_run_end(received.fragments, index);
    const std::span<const u8> run = received.bytes.first(received.fragments[index - 1].get_end());
    while (offset < run.size()) {
      const size_t start_offset = offset;
      offset = find_bytes(run, std::max(offset + 1, received.header.size), {0xFF, 0x90, 0x00, 0x0A});
      const std::span<const u8> tile_part = run.first(offset).subspan(start_offset);
      const std::optional<size_t> data_offset = find_tile_part_data(tile_part, 0);
      if (!data_offset) continue;
      const size_t sot_offset = output.size();
      append_header_without_lengths(tile_part.first(*data_offset), output);
      const auto data = tile_part.first(find_bytes(tile_part, *data_offset, {0xFF, 0xD9})).subspan(*data_offset);
      append_bytes(data, output);
      write_psot(sot_offset, output);
      if (!data.empty()) result = RepairResult::damaged;
    }
  }
  return result;
}

}  // namespace

size_t find_run_end(std::span<const Fragment> fragments, size_t first_index) {
  size_t index = first_index + 1;
  while (index < fragments.size() && !has_gap_between(fragments[index - 1], fragments[index])) ++index;
  return index;
}

std::optional<size_t> measure_intact_codestream(const ReceivedData& received, PacketScanner& scanner) {
  if (!received.has_last_fragment || find_run_end(received.fragments, 0) != received.fragments.size())
    return std::nullopt;
  // A sender may divide EOC between two packets.
  const size_t min_eoc_offset = std::max<size_t>(received.fragments.back().offset, 1) - 1;
  const std::optional<CodestreamEnd> end = find_codestream_end(received.bytes, received.header, min_eoc_offset);
  if (!end) return std::nullopt;
  // Without Psot, only the packet headers show that an RTP packet was truncated.
  std::vector<PacketExtent> extents;
  if (!end->is_declared && scanner.begin_codestream(received.bytes.first(received.header.size)) &&
      !locate_all_packets(scanner, received.bytes.first(end->offset), received.header, extents)) {
    return std::nullopt;
  }
  return end->offset;
}

RepairResult repair_codestream(const ReceivedData& received, PacketScanner& scanner, std::vector<u8>& output) {
  output.reserve(received.bytes.size());
  append_header_without_lengths(received.bytes.first(received.header.sot_offset), output);
  const RepairResult result = scanner.begin_codestream(received.bytes.first(received.header.size))
                                  ? append_repaired_tile(received, scanner, output)
                                  : append_partial_tile_parts(received, output);
  append_fields(output, {{static_cast<u16>(Marker::eoc), kMarkerBytes}});
  return result;
}

}  // namespace j2k::rtp
