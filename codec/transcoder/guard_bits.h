// FFmpeg drops an HT code-block that uses the most significant bit-plane of its subband. A frame with such a block
// therefore has one more guard bit while it is HT, which changes no coefficient.
#pragma once

#include <span>

#include "codec/syntax/codestream.h"
#include "codec/tier2/block_list.h"

namespace j2k {

// Returns the number of guard bits to add to every quantiser of a frame: 1, 0 or -1. `has_added_guard_bit` is true if
// an earlier transcoding has added one.
int choose_guard_bit_change(const Codestream& source, const Layout& layout, std::span<const SubbandParams> subbands,
                            const BlockList& blocks, bool is_output_ht, bool has_added_guard_bit);

PerTile<TileQuantisation> add_guard_bits(PerTile<TileQuantisation> quantisation, int count);

}  // namespace j2k
