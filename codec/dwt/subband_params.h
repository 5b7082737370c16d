// Derives the kernels' subband parameters from the quantisation steps in the headers (T.800 annex E).
#pragma once

#include <span>
#include <vector>

#include "codec/layout/layout.h"

namespace j2k {

// Fills `subbands` with one entry per subband of the layout. `quantisation` must have a step for each. Throws
// Error if a subband has more than kMaxBitPlanes bit-planes.
void compute_subband_params(const CodingParameters& parameters, const Layout& layout,
                            const PerTile<TileQuantisation>& quantisation, CodecDirection direction,
                            std::vector<SubbandParams>& subbands);

// Sets the offsets of the subbands, whose storage widths must be final, and returns their total size in bytes. The
// high-pass subbands of a level are consecutive. In the finest level, those of consecutive components are too.
u64 allocate_subbands(const Layout& layout, std::span<SubbandParams> subbands);

}  // namespace j2k
