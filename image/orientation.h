// Turns stored images upright.
#pragma once

#include "codec/api/picture.h"

namespace j2k {

// The steps from the stored image to the upright one: first the transposition, then the mirroring.
struct Orientation {
  bool is_transposed = false, is_mirrored_x = false, is_mirrored_y = false;

  bool operator==(const Orientation&) const = default;
};

// `format` is that of `upright`. In each plane, a pixel must occupy whole bytes of its own.
void copy_upright(const Picture& stored, Orientation orientation, const PictureFormat& format, const Picture& upright);

}  // namespace j2k
