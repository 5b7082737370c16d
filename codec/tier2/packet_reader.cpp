#include "codec/tier2/packet_reader.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "codec/syntax/markers.h"

namespace j2k {

// The data of one tile. No packet spans two tile-parts, but PPM and PPT store the headers apart from the bodies.
class PacketReader::TileSource {
 public:
  // `packet_count` is the number of packets that the tile has in all.
  TileSource(const TileData& tile, u64 packet_count) : remaining_tile_parts_(tile.tile_part_bodies), body_({}) {
    if (tile.packed_headers) {
      packed_headers_.emplace(*tile.packed_headers);
      return;
    }
    // A zero byte is an empty packet. A body of more zeros than that is padding if it follows the last packet, and was
    // overwritten otherwise.
    const auto zeroed = std::ranges::find_if(remaining_tile_parts_, [&](const ByteReader& body) {
      return body.get_remaining_bytes() > packet_count &&
             std::ranges::all_of(body.get_remaining_data(), [](u8 byte) { return byte == 0; });
    });
    if (zeroed != remaining_tile_parts_.end()) zeroed_body_ = &*zeroed;
    remaining_tile_parts_ = {remaining_tile_parts_.begin(), zeroed};
  }

  // Returns the tile-part of zeros at which the data ends, or null.
  const ByteReader* get_zeroed_body() const { return zeroed_body_; }

  bool is_at_tile_part_end() const { return body_.get_remaining_bytes() == 0; }

  ByteReader& get_body_reader() {
    if (body_.get_remaining_bytes() == 0 && !remaining_tile_parts_.empty()) {
      body_ = remaining_tile_parts_.front();
      remaining_tile_parts_ = remaining_tile_parts_.subspan(1);
    }
    return body_;
  }
  ByteReader& get_header_reader() { return packed_headers_ ? *packed_headers_ : get_body_reader(); }

 private:
  std::span<const ByteReader> remaining_tile_parts_;
  ByteReader body_;
  const ByteReader* zeroed_body_ = nullptr;
  std::optional<ByteReader> packed_headers_;
};

namespace {

// The parts are passed by value, so that the caller need not keep them in memory.
template <class... Parts>
[[noreturn, gnu::noinline]] void throw_packet_error(size_t offset, ErrorCode code, Parts... parts) {
  ByteReader({}, "packet", offset).throw_error(code, parts...);
}

// Returns how many of a packet's contributions lie within the first `available_bytes` of its body.
size_t count_complete_contributions(std::span<const PacketContribution> contributions, u64 available_bytes) {
  const auto is_truncated = [&](const SegmentContribution& contribution) {
    return u64{contribution.offset} + contribution.length > available_bytes;
  };
  return std::ranges::find_if(contributions, is_truncated) - contributions.begin();
}

}  // namespace

std::optional<Error> PacketReader::read_packets(const Codestream& codestream,
                                                std::span<const SubbandParams> subband_params, BlockList& list) {
  subband_params_ = subband_params;
  const bool has_multiple_layers =
      std::ranges::any_of(std::views::iota(0UZ, layout_.tiles.size()),
                          [&](size_t tile_index) { return codestream.parameters.styles[tile_index].layer_count > 1; });
  header_parser_.begin_frame(subband_params, has_multiple_layers);
  packets_.clear();
  std::optional<Error> first_error;
  for (u32 tile_index = 0; tile_index < layout_.tiles.size(); ++tile_index) {
    try {
      read_tile(codestream, tile_index);
    } catch (const Error& error) {
      if (!first_error) first_error = error;
    }
  }
  build_block_list(list);
  return first_error;
}

void PacketReader::read_tile(const Codestream& codestream, u32 tile_index) {
  const Tile& tile = layout_.tiles[tile_index];
  const PacketOrder& order = orders_[tile_index];
  const u32 layer_count = std::min(max_layers_, codestream.parameters.styles[tile_index].layer_count);
  const std::span precincts = std::span(layout_.precincts).subspan(tile.first_precinct, tile.precinct_count);
  u64 remaining_packet_count = u64{layer_count} * std::ranges::count_if(precincts, &Precinct::is_selected);
  const TileData& data = codestream.tiles[tile_index];
  TileSource source(data, u64{codestream.parameters.styles[tile_index].layer_count} * precincts.size());
  for (const PacketRun& run : order.runs) {
    for (u32 layer_index = 0; layer_index < run.layer_count; ++layer_index) {
      for (const u32 precinct_index : std::span(order.precinct_indices).subspan(run.first_index, run.precinct_count)) {
        if (header_parser_.precinct_states[precinct_index].layer_count != layer_index) continue;
        if (remaining_packet_count == 0) return;
        if (source.get_header_reader().get_remaining_bytes() == 0) {
          if (const ByteReader* body = source.get_zeroed_body())
            body->throw_error(ErrorCode::malformed, "all ", body->get_remaining_bytes(), " bytes after SOD are zero");
          if (data.may_omit_packets) return;
          throw Error(ErrorCode::truncated, "truncated codestream at byte ", codestream.end_offset, ": tile ",
                      tile_index, " is missing ", u64{remaining_packet_count}, " packets");
        }
        const u32 kept_layer_count = layout_.precincts[precinct_index].is_selected ? layer_count : 0;
        read_packet(source, precinct_index, kept_layer_count);
        remaining_packet_count -= layer_index < kept_layer_count ? 1 : 0;
      }
    }
  }
  // When it divides a tile with POC into tile-parts, OpenJPEG appends tile-parts that repeat earlier packets.
  if (source.is_at_tile_part_end() && !codestream.parameters.progression_changes[tile_index].empty()) return;
  // A header with a corrupt length can still parse, and only the unused bytes reveal it. Filler, or a single repeated
  // byte value, is accepted as padding.
  ByteReader trailing_reader = source.get_body_reader();
  const std::span<const u8> trailing_bytes = trailing_reader.get_remaining_data();
  skip_filler(trailing_reader);
  if (tile.is_selected && trailing_reader.get_remaining_bytes() != 0 &&
      std::ranges::adjacent_find(trailing_bytes, std::ranges::not_equal_to{}) != trailing_bytes.end()) {
    ByteReader({}, "tile-part", source.get_body_reader().get_offset())
        .throw_error(ErrorCode::malformed, trailing_bytes.size(), " bytes remain after the last packet");
  }
}

[[gnu::always_inline]] inline void PacketReader::read_packet(TileSource& source, u32 precinct_index,
                                                             u32 kept_layer_count) {
  const size_t packet_offset = source.get_body_reader().get_offset();
  if (source.get_body_reader().starts_with(static_cast<u16>(Marker::sop))) source.get_body_reader().read_bytes(6);
  ByteReader& headers = source.get_header_reader();
  prefetcher_.prefetch_next_packets(headers.get_remaining_data());
  const PacketHeader header = header_parser_.read_header(headers.get_remaining_data(), precinct_index, packets_.size());
  if (header.header_bytes > headers.get_remaining_bytes()) {
    throw_packet_error(packet_offset, ErrorCode::truncated, "the packet header exceeds the remaining ",
                       headers.get_remaining_bytes(), " bytes");
  }
  if (header.error_message != nullptr) throw_packet_error(packet_offset, ErrorCode::malformed, header.error_message);
  headers.read_bytes(header.header_bytes);
  if (headers.starts_with(static_cast<u16>(Marker::eph))) headers.read_bytes(2);

  ByteReader& body = source.get_body_reader();
  const u32 layer_count = header_parser_.precinct_states[precinct_index].layer_count;
  const bool is_complete = header.body_bytes <= body.get_remaining_bytes();
  if (layer_count <= kept_layer_count && header.contribution_count != 0) {
    packets_.push_back({static_cast<u32>(body.get_offset()), layer_count == kept_layer_count});
    ContributionList& contributions = header_parser_.contributions;
    contributions.count += is_complete ? header.contribution_count
                                       : count_complete_contributions(
                                             {&contributions.buffer[contributions.count], header.contribution_count},
                                             body.get_remaining_bytes());
  }
  if (!is_complete) {
    throw_packet_error(packet_offset, ErrorCode::truncated, "the packet body has ", header.body_bytes,
                       " bytes, but only ", body.get_remaining_bytes(), " remain in the tile-part");
  }
  body.read_bytes(header.body_bytes);
}

[[gnu::flatten]] void PacketReader::build_block_list(BlockList& list) {
  const std::span contributions = header_parser_.contributions.get_elements();
  const size_t max_block_count = std::min(contributions.size(), layout_.blocks.size());
  BlockList::Builder builder(list, subband_params_, max_block_count);
  for (const BlockDescriptor block : get_deferred_blocks()) sort_positions_[block.index] = 0;
  deferred_block_count_ = 0;
  if (deferred_blocks_.size() <= max_block_count) deferred_blocks_.resize(max_block_count + 1);
  const u32* occupancy_indices = layout_.occupancy_indices.data();
  const PacketInfo* packets = packets_.data();
  u32* contribution_counts = sort_positions_.data();
  BlockDescriptor* deferred_blocks = deferred_blocks_.data();
  size_t deferred_count = 0;
  for (PacketContribution& contribution : contributions) {
    const BlockDescriptor block = contribution.block;
    const u32 occupancy_index = occupancy_indices[block.index];
    if (occupancy_index == 0) continue;
    const PacketInfo packet = packets[contribution.packet_index];
    contribution.offset += packet.body_offset;
    if (packet.is_last && (deferred_count == 0 || contribution_counts[block.index] == 0) &&
        (&contribution == &contributions.back() || (&contribution)[1].block.index != block.index)) [[likely]] {
      builder.add_block(block, {static_cast<const SegmentContribution*>(&contribution), 1}, occupancy_index);
      continue;
    }
    // A block is appended at its first contribution, without a branch.
    deferred_blocks[deferred_count] = block;
    deferred_count += contribution_counts[block.index]++ == 0 ? 1 : 0;
    deferred_block_count_ = deferred_count;  // `add_block` can throw.
  }
  if (deferred_count != 0) sort_deferred_contributions();
  for (u32 first = 1; const BlockDescriptor block : get_deferred_blocks()) {
    const u32 end = sort_positions_[block.index];
    builder.add_block(block, {&sorted_contributions_[first], end - first}, occupancy_indices[block.index]);
    first = end;
  }
  builder.publish_jobs();
}

// The scatter step of a counting sort by code-block.
void PacketReader::sort_deferred_contributions() {
  u32* positions = sort_positions_.data();
  u32 end = 1;
  for (const BlockDescriptor block : get_deferred_blocks()) {
    const u32 contribution_count = std::exchange(positions[block.index], end);
    end += contribution_count;
  }
  if (sorted_contributions_.size() < end) sorted_contributions_.resize(end);
  SegmentContribution* sorted = sorted_contributions_.data();
  for (const PacketContribution& contribution : header_parser_.contributions.get_elements()) {
    if (u32& position = positions[contribution.block.index]; position != 0) sorted[position++] = contribution;
  }
}

}  // namespace j2k
