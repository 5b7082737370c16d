// The bit reader and tag tree decoder for packet headers (T.800 B.10).
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "codec/layout/jobs.h"

namespace j2k {

// Reads past the end of `bytes` return zeros, so callers need to check `has_overrun` only periodically.
class HeaderBitReader {
 public:
  explicit HeaderBitReader(std::span<const u8> bytes)
      : bytes_(bytes), word_load_end_(std::max<size_t>(bytes.size(), 7) - 7) {}

  // Buffers at least kMinRefillBits bits, so that the reads for one code-block rarely need another refill. Only the
  // bytes that fit are tested for FF, which needs unstuffing; otherwise one FF would slow down several refills.
  void refill() {
    const u32 new_bit_count = ~bit_count_ & 56;
    const u64 word = load_word(byte_offset_) & ((u64{1} << new_bit_count) - 1);
    if (has_ff(word)) [[unlikely]] {
      const BufferState loaded = refill_bytewise(bytes_, {bits_, bit_count_, byte_offset_});
      // Each FF that was loaded has added 15 bits for 2 bytes.
      stuffed_bit_count_ += 8 * (loaded.byte_offset - byte_offset_) - (loaded.bit_count - bit_count_);
      first_ff_bound_ = std::min(first_ff_bound_, byte_offset_ + find_first_ff(word));
      bits_ = loaded.bits;
      bit_count_ = loaded.bit_count;
      byte_offset_ = loaded.byte_offset;
    } else {
      bits_ |= std::byteswap(word) >> bit_count_;
      byte_offset_ += new_bit_count / 8;
      bit_count_ |= 56;
    }
    if (bit_count_ < kMinRefillBits || bit_count_ > 63) std::unreachable();
  }

  // `bit_count` is at most 32.
  u32 peek(u32 bit_count) {
    if (bit_count_ < bit_count) refill();
    return bits_ >> 1 >> (63 - bit_count);
  }
  void skip(u32 bit_count) {
    bits_ <<= bit_count;
    bit_count_ -= bit_count;
  }
  u32 read(u32 bit_count) {
    const u32 value = peek(bit_count);
    skip(bit_count);
    return value;
  }

  // Returns the number of ones before the next zero, or any number from `max_length` on if there are that many.
  // `max_length` is at most 32.
  u32 peek_ones(u32 max_length) {
    if (bit_count_ < max_length) refill();
    return count_leading_bits<true>();
  }

  // Reads a run of bits equal to `Bit` and its terminating bit, and returns the run length. A run that reaches
  // `max_length` has no terminating bit.
  template <bool Bit>
  u32 read_run(u32 max_length) {
    // The only code-block of a PrecinctBand has all its zero bit-planes in one run.
    constexpr u32 kShortRunBits = Bit ? 10 : 20;
    if (bit_count_ < kShortRunBits) refill();
    // A branch is faster than a conditional move here, because the next read would depend on the move's result.
    if (const u32 run_length = count_leading_bits<Bit>(); run_length < kShortRunBits && run_length < max_length)
        [[likely]] {
      skip(1);
      skip(run_length);
      return run_length;
    }
    return read_long_run<Bit>(max_length);
  }

  // Returns a tag tree node's value: `lower_bound` plus one for each zero bit, up to `limit` + 1. `lower_bound` is at
  // most `limit`.
  u32 read_tag_value(u32 lower_bound, u32 limit) { return lower_bound + read_run<false>(limit + 1 - lower_bound); }

  bool has_overrun() const { return byte_offset_ > bytes_.size() + sizeof bits_ + 1; }
  // Returns the header's size in bytes, which can exceed the input size. A header never ends with FF.
  size_t finish() {
    // A short header usually ends before any FF, even if the packet body has one among the buffered bytes.
    if (const u32 size = byte_offset_ - (bit_count_ + stuffed_bit_count_) / 8; size <= first_ff_bound_) return size;
    if (!has_ff(load_word(std::max(byte_offset_, 8U) - 8))) return byte_offset_ - bit_count_ / 8;
    while (bit_count_ >= get_byte_bit_count(byte_offset_ - 1)) bit_count_ -= get_byte_bit_count(--byte_offset_);
    return byte_offset_ + (8 - get_byte_bit_count(byte_offset_));
  }

 private:
  template <bool Bit>
  u32 count_leading_bits() const {
    return __builtin_clzll((Bit ? ~bits_ : bits_) | 1);
  }

  template <bool Bit>
  u32 read_long_run(u32 max_length) {
    for (u32 total_length = 0;; refill()) {
      const u32 chunk_bits = std::min(bit_count_, max_length - total_length);
      const u32 run_length = std::min(count_leading_bits<Bit>(), chunk_bits);
      skip(run_length < chunk_bits ? run_length + 1 : chunk_bits);
      total_length += run_length;
      if (run_length < chunk_bits || total_length == max_length) {
        refill();
        return total_length;
      }
    }
  }

  // A byte has 7 bits if it follows an FF that has 8. FF FF cannot occur in a header, but can follow one.
  u32 get_byte_bit_count(u32 index) const {
    u32 ff_run_start = index;
    while (ff_run_start > 0 && load_byte(bytes_, ff_run_start - 1) == 0xFF) --ff_run_start;
    return 8 - (index - ff_run_start) % 2;
  }

  static u32 load_byte(std::span<const u8> bytes, size_t index) { return index < bytes.size() ? bytes[index] : 0; }
  // Returns all FF bytes if fewer than eight bytes remain.
  u64 load_word(u32 index) const {
    u64 word = ~u64{0};
    if (index < word_load_end_) [[likely]]
      std::memcpy(&word, &bytes_[index], sizeof word);
    return word;
  }
  // The lowest set bit of the result is in the first FF byte of `word`.
  static u64 flag_ff_bytes(u64 word) { return ~(word + 0x0101010101010101) & word & 0x8080808080808080; }
  static bool has_ff(u64 word) { return flag_ff_bytes(word) != 0; }
  static u32 find_first_ff(u64 word) { return std::countr_zero(flag_ff_bytes(word)) / 8; }

  // `refill` guarantees this many bits, so the compiler removes the refill checks of the reads that fit in them.
  static constexpr u32 kMinRefillBits = 49;
  struct BufferState {
    u64 bits;
    u32 bit_count, byte_offset;
  };
  // This function is out of line and takes `state` by value, so that callers keep their state in registers. It loads an
  // FF together with the 7 bits that follow.
  [[gnu::noinline]] static BufferState refill_bytewise(std::span<const u8> bytes, BufferState state) {
    const auto append_byte = [&](u32 bit_count) {
      const u32 byte = load_byte(bytes, state.byte_offset++);
      state.bit_count += bit_count;
      state.bits |= u64{byte % (1U << bit_count)} << (64 - state.bit_count);
      return byte;
    };
    while (state.bit_count < kMinRefillBits) {
      if (append_byte(8) == 0xFF) append_byte(7);
    }
    return state;
  }

  std::span<const u8> bytes_;
  u32 word_load_end_;  // An 8-byte load is in bounds at every offset below this one.
  u32 byte_offset_ = 0;
  u64 bits_ = 0;  // The next bit is the most significant.
  u32 bit_count_ = 0;
  u32 stuffed_bit_count_ = 0;  // In all loaded bytes.
  u32 first_ff_bound_ = ~0U;   // No loaded byte below this offset is FF.
};

// An inner node of a tag tree: 1 + its value, or 0 if that is not known yet.
using TagNode = u16;

// The tag tree (T.800 B.10.2) of a PrecinctBand's zero bit-planes. A leaf is decoded only once, and in full.
class TagTree {
 public:
  TagTree(const PrecinctBand& precinct_band, TagNode* nodes) {
    nodes += precinct_band.first_node;
    for (u32 level = precinct_band.root_level; level > 0; nodes += precinct_band.get_node_count(level--))
      levels_[level] = {nodes, precinct_band.get_node_count_x(level)};
    levels_[precinct_band.root_level + 1] = {&sentinel_, 0};
  }
  TagTree(const TagTree&) = delete;

  // Returns the value of leaf (x, y), or `limit` + 1 if it exceeds `limit`, which is below 65535.
  u32 decode(HeaderBitReader& bits, u32 x, u32 y, u32 limit) {
    u32 level = 1;
    TagNode ancestor = get_node(x, y, level);
    if (ancestor != 0) [[likely]]
      return bits.read_tag_value(ancestor - 1, limit);
    while (ancestor == 0) ancestor = get_node(x, y, ++level);
    for (u32 value = ancestor - 1;;) {
      value = bits.read_tag_value(value, limit);
      if (--level == 0 || value > limit) return value;
      get_node(x, y, level) = value + 1;
    }
  }

 private:
  struct Level {
    TagNode* nodes;
    u32 column_count;
  };

  TagNode& get_node(u32 x, u32 y, u32 level) {
    return levels_[level].nodes[(y >> level) * levels_[level].column_count + (x >> level)];
  }

  TagNode sentinel_ = 1;  // The root's parent.
  std::array<Level, 16> levels_;
};

}  // namespace j2k
