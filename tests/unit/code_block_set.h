// Random code-blocks and their coefficient buffer, for tests of kernels that process one code-block at a time.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "codec/dwt/coefficient_buffer.h"
#include "codec/layout/block_kernel.h"
#include "tests/support/kernel_runner.h"

namespace j2k::test {

struct CodeBlockSamples {
  i32 width, height;
  std::vector<i32> values = std::vector<i32>(width * height);  // In raster order.

  bool contains(i32 x, i32 y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  // Returns 0 for a position outside the block.
  i32 get_value(i32 x, i32 y) const { return contains(x, y) ? values[y * width + x] : 0; }
  void set_value(i32 x, i32 y, i32 value) { values.at(y * width + x) = value; }
  u32 get_max_magnitude() const {
    return std::abs(std::ranges::max(values, {}, [](i32 value) { return std::abs(value); }));
  }

  // Returns a block of any legal size, whose magnitudes are below 2^bit_plane_count.
  static CodeBlockSamples make_random(Random& random, u32 bit_plane_count) {
    const u32 width_log2 = random.one_in(3) ? 6 : random.next_int(2, 10);
    const auto choose_size = [&](u32 max_size) -> i32 {
      return random.one_in(3) ? max_size : random.next_int(1, random.one_in(4) ? 4 : max_size);
    };
    CodeBlockSamples samples{choose_size(1U << width_log2), choose_size(4096U >> width_log2)};
    const u32 sparsity = random.pick({1U, 1U, 3U, 30U, 1000U});
    const u32 min_bit_count = random.next_int(1, bit_plane_count);
    const bool is_saturated = random.one_in(5);  // Long runs of one bits exercise the bit stuffing.
    for (i32& value : samples.values) {
      if (!random.one_in(sparsity)) continue;
      const u32 max_magnitude = (1U << random.next_int(min_bit_count, bit_plane_count)) - 1;
      const i32 magnitude = is_saturated ? max_magnitude : random.next_int(0, max_magnitude);
      value = is_saturated || random.one_in(2) ? -magnitude : magnitude;
    }
    return samples;
  }
};

// Each block is in a subband of its own, and is surrounded by nonzero padding.
struct CodeBlockSet {
  static constexpr u8 kPaddingByte = 0x5A;

  std::vector<CodeBlock> blocks;
  std::vector<SubbandParams> subbands;
  Bytes coefficient_bytes;
  u32 quad_group_count = 0;

  u32 get_block_count() const { return blocks.size(); }

  // Appends a block whose coefficients are all padding.
  void add_block(Random& random, const CodeBlockSamples& samples, SubbandParams subband) {
    const u32 first_column = random.one_in(2) ? 0 : random.next_int(1, 15);
    subband.word_offset = coefficient_bytes.size() / 4;
    blocks.push_back({.first_coefficient = first_column,
                      .pitch = round_up(first_column + samples.width, 16U),
                      .band = get_block_count(),
                      .precinct_band = 0,
                      .first_quad_group = quad_group_count,
                      .width = static_cast<u16>(samples.width),
                      .height = static_cast<u16>(samples.height)});
    subbands.push_back(subband);
    quad_group_count += blocks.back().get_quad_group_count();
    const size_t subband_bytes = size_t{blocks.back().pitch} * (samples.height + 1) * (subband.is_32bit ? 4 : 2);
    coefficient_bytes.resize(coefficient_bytes.size() + subband_bytes, kPaddingByte);
  }

  void store_samples(u32 block_index, const CodeBlockSamples& samples) {
    const CodeBlock& block = blocks[block_index];
    const size_t value_bytes = subbands[block_index].is_32bit ? 4 : 2;
    for (i32 y = 0; y < samples.height; ++y) {
      for (i32 x = 0; x < samples.width; ++x) {
        const i32 value = samples.get_value(x, y);
        const size_t index = block.first_coefficient + y * block.pitch + x;
        std::memcpy(&coefficient_bytes[size_t{4} * subbands[block_index].word_offset + value_bytes * index], &value,
                    value_bytes);
      }
    }
    // The forward transform reports a bound plus 1, or 0 if it has none.
    magnitude_bounds_.resize(blocks.size());
    magnitude_bounds_[block_index] = block_index % 2 == 0 ? samples.get_max_magnitude() + 1 : 0;
  }

  DeviceBlockTable upload_blocks(KernelRunner& runner) const { return {runner.upload(blocks), get_block_count()}; }
  CoefficientBuffer upload_coefficients(KernelRunner& runner) const {
    return {runner.upload(coefficient_bytes), runner.upload(subbands)};
  }
  EncoderCoefficients upload_encoder_coefficients(KernelRunner& runner) const {
    std::vector<u32> bound_indices(blocks.size());
    for (u32 index = 0; index < bound_indices.size(); ++index) bound_indices[index] = index;
    return {upload_coefficients(runner), runner.upload(magnitude_bounds_), runner.upload(bound_indices)};
  }

 private:
  std::vector<u32> magnitude_bounds_;
};

}  // namespace j2k::test
