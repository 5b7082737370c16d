// A serial Part 1 block coder, written from T.800 annexes C and D, as the reference for the kernel tests.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <vector>

#include "codec/syntax/block_style.h"
#include "tests/support/image.h"

namespace j2k::test::part1_reference {

// Table C.2.
struct QeRow {
  u32 qe, next_mps, next_lps, switch_mps;
};
inline constexpr QeRow kQeTable[] = {
    {0x5601, 1, 1, 1},   {0x3401, 2, 6, 0},   {0x1801, 3, 9, 0},   {0x0AC1, 4, 12, 0},  {0x0521, 5, 29, 0},
    {0x0221, 38, 33, 0}, {0x5601, 7, 6, 1},   {0x5401, 8, 14, 0},  {0x4801, 9, 14, 0},  {0x3801, 10, 14, 0},
    {0x3001, 11, 17, 0}, {0x2401, 12, 18, 0}, {0x1C01, 13, 20, 0}, {0x1601, 29, 21, 0}, {0x5601, 15, 14, 1},
    {0x5401, 16, 14, 0}, {0x5101, 17, 15, 0}, {0x4801, 18, 16, 0}, {0x3801, 19, 17, 0}, {0x3401, 20, 18, 0},
    {0x3001, 21, 19, 0}, {0x2801, 22, 19, 0}, {0x2401, 23, 20, 0}, {0x2201, 24, 21, 0}, {0x1C01, 25, 22, 0},
    {0x1801, 26, 23, 0}, {0x1601, 27, 24, 0}, {0x1401, 28, 25, 0}, {0x1201, 29, 26, 0}, {0x1101, 30, 27, 0},
    {0x0AC1, 31, 28, 0}, {0x09C1, 32, 29, 0}, {0x08A1, 33, 30, 0}, {0x0521, 34, 31, 0}, {0x0441, 35, 32, 0},
    {0x02A1, 36, 33, 0}, {0x0221, 37, 34, 0}, {0x0141, 38, 35, 0}, {0x0111, 39, 36, 0}, {0x0085, 40, 37, 0},
    {0x0049, 41, 38, 0}, {0x0025, 42, 39, 0}, {0x0015, 43, 40, 0}, {0x0009, 44, 41, 0}, {0x0005, 45, 42, 0},
    {0x0001, 45, 43, 0}, {0x5601, 46, 46, 0}};

inline constexpr u8 kRunLengthContext = 17, kUniformContext = 18;

struct ContextState {
  u32 index = 0, mps = 0;

  void adapt(u32 decision) {
    const QeRow& row = kQeTable[index];
    index = decision == mps ? row.next_mps : row.next_lps;
    if (decision != mps) mps ^= row.switch_mps;
  }
};
using ContextStates = std::array<ContextState, 19>;

// Table D.7.
inline ContextStates make_initial_contexts() {
  ContextStates contexts;
  contexts[0].index = 4;
  contexts[kRunLengthContext].index = 3;
  contexts[kUniformContext].index = 46;
  return contexts;
}

// C.2.
class ArithmeticEncoder {
 public:
  void encode_decision(ContextState& context, u32 decision) {
    const u32 qe = kQeTable[context.index].qe;
    a_ -= qe;
    if (decision == context.mps ? a_ < qe : a_ >= qe) {
      a_ = qe;
    } else {
      c_ += qe;
    }
    if (a_ < 0x8000) context.adapt(decision);
    while (a_ < 0x8000) {
      a_ <<= 1;
      c_ <<= 1;
      if (--ct_ == 0) write_byte();
    }
  }

  Bytes flush() {
    const u32 interval_top = c_ + a_;
    c_ |= 0xFFFF;
    if (c_ >= interval_top) c_ -= 0x8000;
    for (u32 i = 0; i < 2; ++i) {
      c_ <<= ct_;
      write_byte();
    }
    if (bytes_.back() == 0xFF) bytes_.pop_back();
    return {bytes_.begin() + 1, bytes_.end()};
  }

 private:
  void write_byte() {
    if (bytes_.back() != 0xFF && c_ >= 0x8000000) {
      ++bytes_.back();
      c_ &= 0x7FFFFFF;
    }
    ct_ = bytes_.back() == 0xFF ? 7 : 8;
    bytes_.push_back(static_cast<u8>(c_ >> (27 - ct_)));
    c_ &= (1U << (27 - ct_)) - 1;
  }

  Bytes bytes_ = {0};  // The first byte precedes the segment.
  u32 a_ = 0x8000, c_ = 0, ct_ = 12;
};

// C.3.
class ArithmeticDecoder {
 public:
  explicit ArithmeticDecoder(std::span<const u8> bytes) : bytes_(bytes), c_(get_byte(0) << 16) {
    read_byte();
    c_ <<= 7;
    ct_ -= 7;
  }

  u32 decode_decision(ContextState& context) {
    const u32 qe = kQeTable[context.index].qe;
    a_ -= qe;
    bool is_mps = a_ >= qe;
    if (c_ >> 16 < qe) {
      is_mps = !is_mps;
      a_ = qe;
    } else {
      c_ -= qe << 16;
    }
    const u32 decision = is_mps ? context.mps : 1 - context.mps;
    if (a_ < 0x8000) context.adapt(decision);
    while (a_ < 0x8000) {
      if (ct_ == 0) read_byte();
      a_ <<= 1;
      c_ <<= 1;
      --ct_;
    }
    return decision;
  }

 private:
  u32 get_byte(size_t index) const { return index < bytes_.size() ? bytes_[index] : 0xFF; }
  void read_byte() {
    const bool follows_ff = get_byte(position_) == 0xFF;
    if (follows_ff && get_byte(position_ + 1) > 0x8F) {
      c_ += 0xFF00;
      ct_ = 8;
    } else {
      c_ += get_byte(++position_) << (follows_ff ? 9 : 8);
      ct_ = follows_ff ? 7 : 8;
    }
  }

  std::span<const u8> bytes_;
  size_t position_ = 0;
  u32 a_ = 0x8000, c_, ct_ = 0;
};

struct Block {
  i32 width = 0, height = 0;
  u32 orientation = 0;  // LL, HL, LH, HH.
  u32 style = 0;
  u32 bit_plane_count = 0;
  std::vector<i32> indices;  // Quantisation indices in row-major order.
};

struct Symbol {
  u8 context, decision;
};

// Pass 0 is the first cleanup pass.
struct CodingPass {
  bool is_raw = false;
  std::vector<Symbol> symbols;
  u32 new_significant_count = 0;
  // By sample: twice the magnitude that a decoder reconstructs after this pass, with r = 1/2 in equation E-6.
  std::vector<u32> doubled_magnitudes;
};

// D.3 to D.7: converts a block to the symbols of each coding pass.
class ContextModeller {
 public:
  explicit ContextModeller(const Block& block) : block_(block), samples_(block.indices.size()) {}

  std::vector<CodingPass> make_passes() {
    std::vector<CodingPass> passes;
    for (u32 pass_index = 0; pass_index < 3 * block_.bit_plane_count - 2; ++pass_index) {
      bit_plane_ = block_.bit_plane_count - 1 - (pass_index + 2) / 3;
      const bool is_cleanup = pass_index % 3 == 0;
      pass_ = {};
      pass_.is_raw = (block_.style & BlockStyle::kBypass) != 0 && pass_index >= 10 && !is_cleanup;
      for (i32 top = 0; top < block_.height; top += 4) {
        for (i32 x = 0; x < block_.width; ++x) {
          for (i32 y = is_cleanup ? code_run(x, top) : top; y < std::min(top + 4, block_.height); ++y)
            code_sample(pass_index % 3, x, y);
        }
      }
      if (is_cleanup && (block_.style & BlockStyle::kSegmentationSymbols) != 0) {
        for (const u32 bit : {1, 0, 1, 0}) add_symbol(kUniformContext, bit);
      }
      for (const Sample& sample : samples_) pass_.doubled_magnitudes.push_back(sample.doubled_magnitude);
      passes.push_back(pass_);
    }
    return passes;
  }

 private:
  struct Sample {
    i32 sign = 0;  // 0 while the sample is insignificant.
    u32 last_coded_bit_plane = ~0U;
    bool was_refined = false;
    u32 doubled_magnitude = 0;
  };

  Sample& get_sample(i32 x, i32 y) { return samples_[y * block_.width + x]; }
  i32 get_index(i32 x, i32 y) const { return block_.indices[y * block_.width + x]; }
  u32 get_bit(i32 x, i32 y) const { return std::abs(get_index(x, y)) >> bit_plane_ & 1; }
  void add_symbol(u32 context, u32 decision) {
    pass_.symbols.push_back({static_cast<u8>(context), static_cast<u8>(decision)});
  }

  i32 get_neighbour_sign(i32 x, i32 y, i32 dx, i32 dy) {
    if (x + dx < 0 || x + dx >= block_.width || y + dy < 0 || y + dy >= block_.height) return 0;
    if ((block_.style & BlockStyle::kCausal) != 0 && y % 4 + dy == 4) return 0;
    return get_sample(x + dx, y + dy).sign;
  }

  // Table D.1. The context is 0 if and only if no neighbour is significant.
  u32 get_significance_context(i32 x, i32 y) {
    const auto count_pair = [&](i32 dx, i32 dy) {
      return std::abs(get_neighbour_sign(x, y, dx, dy)) + std::abs(get_neighbour_sign(x, y, -dx, -dy));
    };
    i32 h = count_pair(1, 0);
    i32 v = count_pair(0, 1);
    const i32 d = count_pair(1, 1) + count_pair(1, -1);
    if (block_.orientation == 3) {
      if (d >= 3) return 8;
      if (d == 2) return h + v >= 1 ? 7 : 6;
      return (d == 1 ? 3 : 0) + std::min(h + v, 2);
    }
    if (block_.orientation == 1) std::swap(h, v);
    if (h == 2) return 8;
    if (h == 1) return v >= 1 ? 7 : d >= 1 ? 6 : 5;
    return v == 2 ? 4 : v == 1 ? 3 : std::min(d, 2);
  }

  // Tables D.2 and D.3.
  void code_sign(i32 x, i32 y) {
    constexpr u32 kContexts[3][3] = {{13, 12, 11}, {10, 9, 10}, {11, 12, 13}};
    constexpr u32 kXorBits[3][3] = {{1, 1, 1}, {1, 0, 0}, {0, 0, 0}};
    const i32 h = 1 + std::clamp(get_neighbour_sign(x, y, -1, 0) + get_neighbour_sign(x, y, 1, 0), -1, 1);
    const i32 v = 1 + std::clamp(get_neighbour_sign(x, y, 0, -1) + get_neighbour_sign(x, y, 0, 1), -1, 1);
    const u32 sign_bit = get_index(x, y) < 0 ? 1 : 0;
    add_symbol(kContexts[h][v], pass_.is_raw ? sign_bit : sign_bit ^ kXorBits[h][v]);
    get_sample(x, y).sign = sign_bit != 0 ? -1 : 1;
    ++pass_.new_significant_count;
  }

  void finish_sample(i32 x, i32 y) {
    Sample& sample = get_sample(x, y);
    sample.last_coded_bit_plane = bit_plane_;
    const u32 high_bits = std::abs(get_index(x, y)) >> bit_plane_;
    if (high_bits != 0) sample.doubled_magnitude = (2 * high_bits + 1) << bit_plane_;
  }

  // `pass_type` is 0 for cleanup, 1 for significance propagation and 2 for magnitude refinement.
  void code_sample(u32 pass_type, i32 x, i32 y) {
    Sample& sample = get_sample(x, y);
    if (sample.last_coded_bit_plane == bit_plane_ || (sample.sign != 0) != (pass_type == 2)) return;
    const u32 context = get_significance_context(x, y);
    if (pass_type == 1 && context == 0) return;
    if (pass_type == 2) {
      add_symbol(sample.was_refined ? 16 : context != 0 ? 15 : 14, get_bit(x, y));  // Table D.4.
      sample.was_refined = true;
    } else {
      add_symbol(context, get_bit(x, y));
      if (get_bit(x, y) != 0) code_sign(x, y);
    }
    finish_sample(x, y);
  }

  // Codes a column in run-length mode if it qualifies (D.3.4). Returns the first row that remains to be coded.
  i32 code_run(i32 x, i32 top) {
    if (top + 4 > block_.height) return top;
    for (i32 y = top; y < top + 4; ++y) {
      const Sample& sample = get_sample(x, y);
      if (sample.sign != 0 || sample.last_coded_bit_plane == bit_plane_ || get_significance_context(x, y) != 0)
        return top;
    }
    i32 run_length = 0;
    while (run_length < 4 && get_bit(x, top + run_length) == 0) ++run_length;
    add_symbol(kRunLengthContext, run_length < 4 ? 1 : 0);
    if (run_length == 4) return top + 4;
    add_symbol(kUniformContext, run_length / 2);
    add_symbol(kUniformContext, run_length % 2);
    code_sign(x, top + run_length);
    finish_sample(x, top + run_length);
    return top + run_length + 1;
  }

  const Block& block_;
  std::vector<Sample> samples_;
  u32 bit_plane_ = 0;
  CodingPass pass_;
};

// Returns the codeword segments of `passes` (D.4 and D.6).
inline std::vector<Bytes> encode_segments(std::span<const CodingPass> passes, u32 style) {
  std::vector<Bytes> segments;
  ContextStates contexts = make_initial_contexts();
  ArithmeticEncoder encoder;
  Bytes raw_bytes;
  u32 free_bit_count = 0;
  for (size_t index = 0; index < passes.size(); ++index) {
    const CodingPass& pass = passes[index];
    for (const auto [context, decision] : pass.symbols) {
      if (!pass.is_raw) {
        encoder.encode_decision(contexts[context], decision);
        continue;
      }
      if (free_bit_count == 0) {
        free_bit_count = !raw_bytes.empty() && raw_bytes.back() == 0xFF ? 7 : 8;
        raw_bytes.push_back(0);
      }
      raw_bytes.back() |= decision << --free_bit_count;
    }
    if ((style & BlockStyle::kResetContexts) != 0) contexts = make_initial_contexts();
    if (index + 1 == passes.size() || (style & BlockStyle::kTerminateAll) != 0 ||
        passes[index + 1].is_raw != pass.is_raw) {
      segments.push_back(pass.is_raw ? raw_bytes : encoder.flush());
      encoder = {};
      raw_bytes.clear();
      free_bit_count = 0;
    }
  }
  return segments;
}

// Returns whether the single codeword segment `bytes` decodes to all symbols of `passes`.
inline bool decodes_to_passes(std::span<const u8> bytes, std::span<const CodingPass> passes) {
  ContextStates contexts = make_initial_contexts();
  ArithmeticDecoder decoder(bytes);
  for (const CodingPass& pass : passes) {
    for (const auto [context, decision] : pass.symbols) {
      if (decoder.decode_decision(contexts[context]) != decision) return false;
    }
  }
  return true;
}

}  // namespace j2k::test::part1_reference
