// Images as plain sample arrays, with seeded generators and error metrics.
#pragma once

#include <random>
#include <span>
#include <vector>

#include "codec/api/picture.h"
#include "codec/syntax/interval.h"

namespace j2k::test {

using Bytes = std::vector<u8>;

struct Component {
  u32 width = 0, height = 0;
  u32 depth = 8;
  std::vector<i32> samples;  // In row-major order. Signed samples are offset by 2^(depth - 1).
};
using Image = std::vector<Component>;

class Random {
 public:
  explicit Random(u32 seed) : engine_(seed) {}

  // Returns a value in [low, high].
  u32 next_int(u32 low, u32 high) { return low + engine_() % (high - low + 1); }
  // Returns true with probability 1 / `count`.
  bool one_in(u32 count) { return next_int(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick(std::span(choices));
  }
  template <class T, size_t N>
  T pick(std::span<const T, N> choices) {
    return choices[next_int(0, choices.size() - 1)];
  }

 private:
  std::mt19937 engine_;
};

enum class Content : u8 { flat, extreme, noise, sparse, scene };
inline constexpr Content kContents[] = {Content::flat, Content::extreme, Content::noise, Content::sparse,
                                        Content::scene};

Component make_component(u32 width, u32 height, u32 depth, Content content, Random& random);
Image make_image(const PictureFormat& format, Content content, Random& random);
// Every sample is `level` times the maximum value. A `level` of 0.5 gives the DC level shift.
Image make_flat_image(const PictureFormat& format, double level);

Component crop_component(const Component& component, const Rect& area);

// The maximum difference between two conforming decoders for a codestream with the 9/7 wavelet.
constexpr i32 get_lossy_tolerance(u32 depth) { return depth <= 12 ? 1 : 4; }

// Returns the maximum absolute sample difference. Fails the test if the images' dimensions differ.
i32 compute_peak_error(const Image& first, const Image& second);
double compute_psnr(const Image& first, const Image& second);

}  // namespace j2k::test
