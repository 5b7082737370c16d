// Checks DxtEncodeKernel alone. Its blocks are decoded by read_dds, and their error is compared with a plain range fit.
#include "codec/dxt/dxt_kernel.h"

#include <glib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "codec/dxt/dds.h"
#include "tests/support/kernel_runner.h"
#include "tests/support/reference/dds_reader.h"

namespace j2k::test {
namespace {

using DxtPixel = std::array<i32, 4>;

struct DxtKernelCase {
  Image rgba;
  DxtFormat format;
  bool best_quality;
};

DxtKernelCase make_dxt_kernel_case(u32 seed, u32 width, u32 height, Content content) {
  Random random(seed);
  DxtKernelCase test_case{{}, std::array{DxtFormat::dxt1, DxtFormat::dxt3, DxtFormat::dxt5}[seed % 3], seed % 2 == 0};
  for (u32 c = 0; c < 4; ++c) test_case.rgba.push_back(make_component(width, height, 8, content, random));
  return test_case;
}

// Returns a DDS file. The input is interleaved RGB or RGBA, according to `sample_stride`.
Bytes run_dxt_kernel(const DxtKernelCase& test_case, u32 sample_stride, bool loads_words) {
  const u32 width = test_case.rgba[0].width, height = test_case.rgba[0].height;
  const u32 pitch = loads_words ? round_up(width * sample_stride, 16) : width * sample_stride + 1;
  Bytes pixels(size_t{pitch} * height);
  for (u32 i = 0; i < width * height; ++i) {
    for (u32 c = 0; c < sample_stride; ++c)
      pixels[i / width * pitch + i % width * sample_stride + c] = test_case.rgba[c].samples[i];
  }

  KernelRunner runner;
  const bool with_alpha = test_case.format != DxtFormat::dxt1;
  u8* device_pixels = runner.upload(pixels);
  DxtKernelArguments arguments{};
  for (u32 c = 0; c < sample_stride; ++c) {
    arguments.views[c] = {
        device_pixels, static_cast<i32>(pitch), static_cast<u8>(c), static_cast<u8>(sample_stride), 1, 0, 8};
  }
  arguments.has_alpha = with_alpha && sample_stride == 4;
  arguments.pixel_bytes = loads_words ? sample_stride : 0;
  arguments.width = width;
  arguments.height = height;
  arguments.block_count_x = ceil_div(width, 4);
  arguments.block_count = arguments.block_count_x * ceil_div(height, 4);
  const u32 texture_bytes = arguments.block_count * (with_alpha ? 16 : 8);
  arguments.blocks = runner.allocate<u8>(texture_bytes);
  arguments.metric = {{1, 1, 1}};
  arguments.interpolates_alpha = test_case.format == DxtFormat::dxt5;

  const u32 warp_count = ceil_div(arguments.block_count, kWarpSize);
  if (test_case.best_quality) {
    with_alpha ? runner.launch(DxtEncodeKernel<true, true>{arguments}, warp_count)
               : runner.launch(DxtEncodeKernel<true, false>{arguments}, warp_count);
  } else {
    with_alpha ? runner.launch(DxtEncodeKernel<false, true>{arguments}, warp_count)
               : runner.launch(DxtEncodeKernel<false, false>{arguments}, warp_count);
  }
  Bytes file = runner.download(arguments.blocks, texture_bytes);
  file.insert(file.begin(), kDdsHeaderBytes, 0);
  write_dds_header(file.data(), test_case.format, width, height, texture_bytes);
  return file;
}

// The reference fits either the colour (channels 0 to 2) or the alpha (channel 3).
struct DxtChannelRange {
  u32 first, end;

  i32 get_squared_distance(const DxtPixel& a, const DxtPixel& b) const {
    i32 sum = 0;
    for (u32 c = first; c < end; ++c) sum += (a[c] - b[c]) * (a[c] - b[c]);
    return sum;
  }
};

DxtPixel get_dxt_pixel(const Image& image, u32 index) {
  return {image[0].samples[index], image[1].samples[index], image[2].samples[index], image[3].samples[index]};
}

// Rounds the colour to RGB565, and expands it to 8 bits as a decoder does.
DxtPixel round_to_rgb565(DxtPixel pixel) {
  for (u32 c = 0; c < 3; ++c) {
    const i32 bit_count = c == 1 ? 6 : 5, code = (pixel[c] * ((1 << bit_count) - 1) + 127) / 255;
    pixel[c] = code << (8 - bit_count) | code >> (2 * bit_count - 8);
  }
  return pixel;
}

// Returns the squared error of a block whose endpoints are its two most distant pixels, with `step_count` + 1 levels.
i64 compute_range_fit_error(const std::vector<DxtPixel>& block, DxtChannelRange channels, i32 step_count) {
  DxtPixel low = block[0], high = block[0];
  for (const DxtPixel& a : block) {
    for (const DxtPixel& b : block) {
      if (channels.get_squared_distance(a, b) > channels.get_squared_distance(low, high)) low = a, high = b;
    }
  }
  low = round_to_rgb565(low), high = round_to_rgb565(high);
  i64 error = 0;
  for (const DxtPixel& pixel : block) {
    i32 min_error = INT32_MAX;
    for (i32 step = 0; step <= step_count; ++step) {
      DxtPixel level{};
      for (u32 c = 0; c < 4; ++c) level[c] = (low[c] * (step_count - step) + high[c] * step) / step_count;
      min_error = std::min(min_error, channels.get_squared_distance(pixel, level));
    }
    error += min_error;
  }
  return error;
}

void expect_dxt_beats_range_fit(const Image& source, const Image& decoded, DxtChannelRange channels, i32 step_count) {
  const u32 width = source[0].width, height = source[0].height;
  i64 error = 0, reference_error = 0;
  for (u32 top = 0; top < height; top += 4) {
    for (u32 left = 0; left < width; left += 4) {
      std::vector<DxtPixel> block;
      for (u32 y = top; y < std::min(top + 4, height); ++y) {
        for (u32 x = left; x < std::min(left + 4, width); ++x) {
          block.push_back(get_dxt_pixel(source, y * width + x));
          error += channels.get_squared_distance(block.back(), get_dxt_pixel(decoded, y * width + x));
        }
      }
      reference_error += compute_range_fit_error(block, channels, step_count);
    }
  }
  g_assert_cmpint(error, <=, reference_error);
}

const TestCase kDxtKernelError("/kernels/dxt/error", [] {
  for (const u32 seed : get_seeds(0, 60)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    const u32 width = random.next_int(30, 70), height = random.next_int(20, 40);
    const DxtKernelCase test_case = make_dxt_kernel_case(seed, width, height, kContents[seed % 5]);
    const Image decoded = read_dds(run_dxt_kernel(test_case, 4, true)).rgba;
    expect_dxt_beats_range_fit(test_case.rgba, decoded, {0, 3}, 3);
    if (test_case.format == DxtFormat::dxt5) {
      expect_dxt_beats_range_fit(test_case.rgba, decoded, {3, 4}, 7);
      continue;
    }
    for (u32 i = 0; i < width * height; ++i) {
      const i32 nearest_4bit_alpha = (test_case.rgba[3].samples[i] * 15 + 127) / 255 * 17;
      g_assert_cmpint(decoded[3].samples[i], ==, test_case.format == DxtFormat::dxt1 ? 255 : nearest_4bit_alpha);
    }
  }
});

const TestCase kDxtKernelLoads("/kernels/dxt/word-loads-match-byte-loads", [] {
  for (const u32 seed : get_seeds(0, 36)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    const u32 width = random.pick({1U, 3U, 4U, 6U, 32U, 133U}), height = random.pick({1U, 4U, 7U, 10U});
    DxtKernelCase test_case = make_dxt_kernel_case(seed, width, height, Content::noise);
    g_assert_true(run_dxt_kernel(test_case, 4, true) == run_dxt_kernel(test_case, 4, false));
    // RGB is encoded as opaque RGBA.
    std::ranges::fill(test_case.rgba[3].samples, 255);
    const Bytes expected = run_dxt_kernel(test_case, 4, false);
    g_assert_true(run_dxt_kernel(test_case, 3, true) == expected);
    g_assert_true(run_dxt_kernel(test_case, 3, false) == expected);
  }
});

}  // namespace
}  // namespace j2k::test
