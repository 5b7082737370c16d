#include "codec/api/packets/packet_scanner.h"

#include <utility>
#include <vector>

#include "codec/layout/packet_order.h"
#include "codec/layout/table_sizes.h"
#include "codec/syntax/codestream.h"
#include "codec/syntax/markers.h"
#include "codec/tier2/packet_header.h"

namespace j2k {
namespace {

// A header of a few bytes can declare any size, so these bound the scanner's memory. They also keep IDs in 32 bits.
constexpr u64 kMaxScannedTableSize = 1U << 19, kMaxScannedComponents = 256;
constexpr u64 kMaxScannedPixels = 1U << 27;

bool is_scannable(const Codestream& codestream) {
  const SizParameters& siz = codestream.parameters.siz;
  if (codestream.tiles.size() != 1 || codestream.tiles[0].packed_headers) return false;
  if (siz.components.size() > kMaxScannedComponents) return false;
  const TableSizes sizes(codestream.parameters, siz.area, kMaxScannedPixels);
  const u64 volume_count = std::max<size_t>(codestream.parameters.progression_changes[0].size(), 1);
  return sizes.packet_count * volume_count <= kMaxScannedTableSize && sizes.block_count <= kMaxScannedTableSize;
}

std::vector<PacketIdentity> list_packet_identities(const CodingParameters& parameters, const Layout& layout) {
  const u32 component_count = parameters.siz.components.size();
  std::vector<PacketIdentity> next_packets;  // By precinct.
  next_packets.reserve(layout.precincts.size());
  std::vector<u32> precinct_counts(component_count);
  const auto take_next_id = [&](u32 component) { return component + precinct_counts[component]++ * component_count; };
  for (const Precinct& precinct : layout.precincts) {
    const u32 level_count = parameters.styles[0].components[precinct.component].level_count;
    next_packets.push_back({.precinct_index = static_cast<u32>(next_packets.size()),
                            .raster_id = take_next_id(precinct.component),
                            .higher_resolution_count = static_cast<u8>(level_count - precinct.resolution)});
  }
  precinct_counts.assign(component_count, 0);
  std::vector<PacketIdentity> packets;
  const PacketOrder order = std::move(order_packets(parameters, layout, kMaxScannedPixels)[0]);
  for (const PacketRun& run : order.runs) {
    for (u32 layer = 0; layer < run.layer_count; ++layer) {
      for (const u32 index : std::span(order.precinct_indices).subspan(run.first_index, run.precinct_count)) {
        PacketIdentity& packet = next_packets[index];
        if (packet.layer != layer) continue;
        if (layer == 0) packet.sequential_id = take_next_id(layout.precincts[index].component);
        packets.push_back(packet);
        ++packet.layer;
      }
    }
  }
  return packets;
}

}  // namespace

struct PacketScanner::State {
  explicit State(CodingParameters coding_parameters)
      : parameters(std::move(coding_parameters)),
        layout(parameters, {parameters.siz.area}, kMaxScannedPixels),
        packets(list_packet_identities(parameters, layout)),
        subbands(layout.bands.size()) {
    for (size_t i = 0; i < subbands.size(); ++i) subbands[i].style = layout.bands[i].block_style;
  }

  CodingParameters parameters;
  Layout layout;
  std::vector<PacketIdentity> packets;
  std::vector<SubbandParams> subbands;  // Lengths depend only on the style.
  PacketHeaderParser header_parser{layout};
  PacketPrefetcher prefetcher;
};

PacketScanner::PacketScanner() = default;
PacketScanner::~PacketScanner() = default;

bool PacketScanner::begin_codestream(std::span<const uint8_t> header) try {
  Codestream codestream = read_codestream(ByteReader(header), kMaxScannedPixels);
  if (!is_scannable(codestream)) return false;
  if (!state_ || state_->parameters != codestream.parameters)
    state_ = std::make_unique<State>(std::move(codestream.parameters));
  const Layout& layout = state_->layout;
  state_->header_parser.begin_frame(state_->subbands, state_->parameters.styles[0].layer_count > 1);
  return state_->packets.size() >= layout.precincts.size();  // POC may omit precincts.
} catch (const Error&) {
  return false;
}

std::span<const PacketIdentity> PacketScanner::get_packets() const { return state_->packets; }

std::optional<Progression> PacketScanner::get_progression() const {
  if (!state_->parameters.progression_changes[0].empty()) return std::nullopt;
  return state_->parameters.styles[0].progression;
}

std::optional<size_t> PacketScanner::measure_packet(size_t packet_index, std::span<const uint8_t> bytes) {
  const PacketIdentity& packet = state_->packets[packet_index];
  PacketHeaderParser::PrecinctState& precinct_state = state_->header_parser.precinct_states[packet.precinct_index];
  if (precinct_state.layer_count != packet.layer) return std::nullopt;
  state_->prefetcher.prefetch_next_packets(bytes);
  const PacketHeader header = state_->header_parser.read_header(bytes, packet.precinct_index, 0);
  if (header.error_message == nullptr && header.header_bytes <= bytes.size()) {
    const bool has_eph = ByteReader(bytes.subspan(header.header_bytes)).starts_with(static_cast<u16>(Marker::eph));
    if (const u64 size = header.header_bytes + (has_eph ? 2 : 0) + header.body_bytes; size <= bytes.size()) return size;
  }
  precinct_state.layer_count = UINT16_MAX;  // No layer has this index.
  return std::nullopt;
}

}  // namespace j2k
