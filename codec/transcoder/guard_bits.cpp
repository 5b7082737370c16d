#include "codec/transcoder/guard_bits.h"

#include <algorithm>

namespace j2k {
namespace {

// Calls `visit` for each Quantisation in the main header and in the tiles.
void for_each_quantisation(auto& quantisation, const auto& visit) {
  std::ranges::for_each(quantisation.main, visit);
  for (auto& entry : quantisation.overrides) std::ranges::for_each(entry.second, visit);
}

}  // namespace

int choose_guard_bit_change(const Codestream& source, const Layout& layout, std::span<const SubbandParams> subbands,
                            const BlockList& blocks, bool is_output_ht, bool has_added_guard_bit) {
  constexpr u8 kMaxGuardBits = 7;
  u8 min_guard_bits = kMaxGuardBits, max_guard_bits = 0;
  for_each_quantisation(source.quantisation, [&](const Quantisation& component) {
    min_guard_bits = std::min(min_guard_bits, component.guard_bits);
    max_guard_bits = std::max(max_guard_bits, component.guard_bits);
  });
  if (has_added_guard_bit) return !is_output_ht && blocks.part1_jobs.empty() && min_guard_bits != 0 ? -1 : 0;
  // An HT block does not signal its top bit-plane.
  if (!is_output_ht || !blocks.ht_jobs.empty() || max_guard_bits == kMaxGuardBits) return 0;
  const auto uses_top_bit_plane = [&](const Part1DecodeJob& job) {
    return job.top_bit_plane + 1 == subbands[layout.blocks[job.block].band].bit_plane_count;
  };
  const auto is_at_limit = [](const SubbandParams& subband) { return subband.bit_plane_count == kMaxBitPlanes; };
  return std::ranges::any_of(blocks.part1_jobs, uses_top_bit_plane) && std::ranges::none_of(subbands, is_at_limit) ? 1
                                                                                                                   : 0;
}

PerTile<TileQuantisation> add_guard_bits(PerTile<TileQuantisation> quantisation, int count) {
  for_each_quantisation(quantisation, [&](Quantisation& component) { component.guard_bits += count; });
  return quantisation;
}

}  // namespace j2k
