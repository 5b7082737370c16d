// Compresses 8-bit RGB or RGBA to DXT1 blocks, or with `WithAlpha` to DXT3 or DXT5 blocks.
//
// Parallel:       a lane per block of 4x4 pixels, which stays in registers. A colour fit has no data-dependent branch.
// Memory traffic: each pixel is read once, so arithmetic is the bound.
// Preconditions:  the largest weight in `metric` is 1, and `blocks` is aligned to the size of a block.
// Boundary:       a partial block at the edge of the picture is padded by repeating its own pixels.
#pragma once

#include "codec/dxt/alpha_block.h"
#include "codec/dxt/color_block.h"
#include "codec/pixel/sample_view.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

struct DxtKernelArguments : Kernel {
  static constexpr const char* kName = "dxt";

  SampleView views[4];  // R, G, B, and A if `has_alpha`.
  bool has_alpha;
  // The pixel size, 3 or 4, if the components are interleaved and block rows are aligned for word loads. Otherwise 0.
  u32 pixel_bytes;
  u32 width, height;
  u32 block_count_x, block_count;
  u8* blocks;
  dxt::Rgb metric;  // The weight of each channel's squared error.
  bool alpha_weighted;
  bool interpolates_alpha;  // True for DXT5.

  J2K_FN dxt::Pixels load_block(u32 block_index) const {
    const u32 left = block_index % block_count_x * 4, top = block_index / block_count_x * 4;
    dxt::Pixels pixels;
    if (pixel_bytes == 0 || left + 4 > width || top + 4 > height) {
      load_block_bytewise(left, top, pixels);
    } else if (pixel_bytes == 3) {
      load_block_wordwise<3>(left, top, pixels);
    } else {
      load_block_wordwise<4>(left, top, pixels);
    }
    J2K_UNROLL
    for (u32& pixel : pixels.at) pixel |= has_alpha ? 0 : 0xFF000000;
    return pixels;
  }

  template <u32 PixelBytes>
  J2K_FN void load_block_wordwise(u32 left, u32 top, dxt::Pixels& pixels) const {
    const u32 byte_selector = views[0].offset | views[1].offset << 4 | views[2].offset << 8 | views[3].offset << 12;
    J2K_UNROLL
    for (u32 y = 0; y < 4; ++y) {
      u32 words[PixelBytes + 1] = {};
      load_words<PixelBytes>(views[0].data + i64{top + y} * views[0].pitch + size_t{left} * PixelBytes, words);
      J2K_UNROLL
      for (u32 x = 0; x < 4; ++x) {
        const u32 byte_offset = x * PixelBytes;
        pixels.at[4 * y + x] =
            byte_permute(words[byte_offset / 4], words[byte_offset / 4 + 1], byte_selector + byte_offset % 4 * 0x1111);
      }
    }
  }

  J2K_FN void load_block_bytewise(u32 left, u32 top, dxt::Pixels& pixels) const {
    const auto wrap_index = [](u32 index, u32 count) { return index < count ? index : count == 2 ? index - 2 : 0; };
    pixels = {};
    J2K_UNROLL
    for (u32 c = 0; c < 4; ++c) {
      if (c == 3 && !has_alpha) break;
      J2K_UNROLL
      for (u32 i = 0; i < dxt::kPixelCount; ++i) {
        const u8* row = views[c].data + i64{top + wrap_index(i / 4, height - top)} * views[c].pitch + views[c].offset;
        pixels.at[i] |= u32{load<u8>(row + size_t{left + wrap_index(i % 4, width - left)} * views[c].sample_stride)}
                        << 8 * c;
      }
    }
  }
};

template <bool BestQuality, bool WithAlpha>
struct DxtEncodeKernel : DxtKernelArguments {
  static constexpr u32 kMinBlocksPerSm = BestQuality && WithAlpha ? 3 : 4;  // The maximum without register spills.

  J2K_FN void run(u32 work_item, u32 /*frame_index*/, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    for_first_lanes(block_count - work_item * kWarpSize, [&](u32 lane) { encode_block(work_item * kWarpSize + lane); });
  }

  J2K_FN void encode_block(u32 block_index) const {
    const dxt::Pixels pixels = load_block(block_index);
    Words<2> alpha{};
    if (WithAlpha)
      alpha =
          interpolates_alpha ? dxt::AlphaFit<BestQuality>(pixels).encode_block() : dxt::encode_explicit_alpha(pixels);
    const Words<2> color = dxt::ColorFit<BestQuality, WithAlpha>(pixels, metric, alpha_weighted).encode_block();
    const Words<4> alpha_and_color{alpha.at[0], alpha.at[1], color.at[0], color.at[1]};
    constexpr u32 kWordCount = WithAlpha ? 4 : 2;
    store_words<kWordCount>(blocks + size_t{block_index} * 4 * kWordCount, WithAlpha ? alpha_and_color.at : color.at);
  }
};

}  // namespace j2k
