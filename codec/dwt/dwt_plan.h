// The kernel launches of the DWT, and the strips that each launch covers.
#pragma once

#include <compare>
#include <vector>

#include "codec/layout/layout.h"

namespace j2k {

struct DwtPass {
  enum class Kind : u8 {
    mct_pixel_level,   // A level between the pixels and the subbands of three components, with the colour transform.
    pixel_level,       // A level between the pixels and the subbands of one component.
    plane_level,       // A level between an intermediate LL plane and its subbands.
    horizontal_level,  // Like `plane_level`, without the vertical filter. Only synthesis has it.
    mct_copy,          // Zero levels: the colour transform between the pixels and the LL subbands of three components.
    copy,              // Zero levels: a conversion between the pixels and the LL subband of one component.
  };
  struct Key {
    i32 order = 0;  // Synthesis runs the passes in ascending order of their keys, and analysis in descending order.
    Kind kind = Kind::plane_level;
    bool reversible = true;

    auto operator<=>(const Key&) const = default;
  };

  Key key;
  u32 first_strip = 0, strip_count = 0;
};

struct DwtPlan {
  // `has_tall_strips` gives small levels tall strips too, for a device that has few cores to distribute them over.
  DwtPlan(const Layout& layout, const SizParameters& siz, const DecodeWindow& window, CodecDirection direction,
          bool has_tall_strips = false);

  u64 plane_bytes = 0;    // The size of the intermediate LL planes.
  u64 coefficient_bytes;  // An upper bound on the size of those planes and the subbands.
  std::vector<DwtLevelParams> levels;
  std::vector<Strip> strips;
  std::vector<DwtPass> passes;  // The passes are in launch order.
};

}  // namespace j2k
