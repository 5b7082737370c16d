#include "bench/inputs/samples.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "bench/parallel.h"
#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

// Calls `visit(index, word, shift, mask)` for each sample, with a pointer to the word that holds it.
void for_each_sample(const PictureFormat& format, const Picture& picture, const auto& visit) {
  constexpr size_t kStripCount = 8;
  const size_t slots_per_word = format.packing.slots_per_word;
  run_in_parallel(kStripCount, [&](size_t strip_index) {
    size_t component_start = 0;
    for (const ComponentFormat component : format.components) {
      const size_t width = ceil_div(format.width, component.sub_x), height = ceil_div(format.height, component.sub_y);
      const uint32_t mask = (1U << component.depth) - 1;
      for (size_t y = height * strip_index / kStripCount; y < height * (strip_index + 1) / kStripCount; ++y) {
        uint8_t* const row =
            picture.planes[component.plane_index].data + y * picture.planes[component.plane_index].pitch;
        for (size_t x = 0, sample_offset = component.offset, index = component_start + y * width; x < width;
             ++x, ++index, sample_offset += component.sample_stride) {
          if (slots_per_word != 0) {
            visit(index, reinterpret_cast<uint32_t*>(row) + sample_offset / slots_per_word,
                  sample_offset % slots_per_word * 10, mask);
          } else if (component.word_bytes == 2) {
            visit(index, reinterpret_cast<uint16_t*>(row + sample_offset), component.shift, mask);
          } else {
            visit(index, row + sample_offset, component.shift, mask);
          }
        }
      }
      component_start += width * height;
    }
  });
}

}  // namespace

void pack_samples(const Samples& samples, const PictureFormat& format, const Picture& picture) {
  for_each_sample(format, picture, [&](size_t index, auto* word, uint32_t shift, uint32_t /*mask*/) {
    *word |= uint32_t{samples[index]} << shift;
  });
}

Samples unpack_samples(const PictureFormat& format, const Picture& picture) {
  Samples samples(format.get_sample_count());
  for_each_sample(format, picture, [&](size_t index, const auto* word, uint32_t shift, uint32_t mask) {
    samples[index] = *word >> shift & mask;
  });
  return samples;
}

Difference compare_samples(const Samples& actual, const Samples& expected, int depth) {
  if (actual.size() != expected.size())
    throw Error(ErrorCode::malformed, "the frame has ", actual.size(), " samples, expected ", expected.size());
  int peak_error = 0;
  uint64_t squared_error_sum = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const int error = std::abs(actual[i] - expected[i]);
    peak_error = std::max(peak_error, error);
    squared_error_sum += static_cast<uint32_t>(error) * static_cast<uint32_t>(error);
  }
  const double max_value = (1 << depth) - 1;
  return {peak_error, 10 * std::log10(max_value * max_value * actual.size() / squared_error_sum)};
}

}  // namespace j2k::bench
