// Compares a decoded image with the output of both reference decoders.
#pragma once

#include <glib.h>

#include "tests/support/reference/openjpeg.h"
#include "tests/support/reference/openjph.h"

namespace j2k::test {

// Each reference decoder that supports the block coder of `stream` must reproduce `actual`, within the tolerance of
// `wavelet`.
inline void expect_matches_reference(const Bytes& stream, const Image& actual, Wavelet wavelet) {
  const i32 tolerance = wavelet == Wavelet::reversible_5_3 ? 0 : get_lossy_tolerance(actual[0].depth);
  g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), actual), <=, tolerance);
  if (!read_image_info(stream).has_part1_blocks)
    g_assert_cmpint(compute_peak_error(openjph_decode(stream), actual), <=, tolerance);
}

}  // namespace j2k::test
