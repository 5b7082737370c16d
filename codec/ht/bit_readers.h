// Per-thread readers for the bit-streams of an HT code-block (T.814 7.1). For any byte values, they load only from the
// frame's data and its padding.
#pragma once

#include <type_traits>

#include "codec/ht/tables.h"
#include "codec/runtime/simt/stuffing.h"

namespace j2k {

// Returns Scup, the length of the MEL and VLC suffix of a cleanup segment, or 0 if Scup is out of range.
J2K_FN u32 read_scup(const u8* segment, u32 byte_count) {
  if (byte_count < 2) return 0;
  const u32 scup = load<u8>(segment + byte_count - 1) << 4 | (load<u8>(segment + byte_count - 2) & 15);
  return scup >= 2 && scup <= min(byte_count, 4079U) ? scup : 0;
}

// Reads a bit-stream one word at a time, and removes its stuffed bits. Reads past the end return zeros.
template <bool IsBackward>
class WordReader {
 public:
  // A backward stream starts as if it followed a byte above 0x8F, unless `forced_ones` is nonzero. The bits of
  // `forced_ones` are set in the first word.
  J2K_FN WordReader(const u8* bytes, u32 start, u32 byte_count, u32 forced_ones = 0)
      : words_(bytes),
        remaining_bit_count_(8 * static_cast<i32>(byte_count)),
        previous_word_(IsBackward && forced_ones == 0 ? ~0U : 0) {
    const u32 initial_offset = IsBackward ? start + byte_count : start;
    word_index_ = initial_offset / 4;
    extractor_ = WordExtractor<IsBackward>(initial_offset % 4);
    current_word_ = load<u32>(words_ + size_t{word_index_} * 4);
    load_next_word(true);
    refill(forced_ones);
  }

  // Makes at least 30 bits available. The GPU's only branch is for a stuffed bit, since some lane of a warp always
  // needs a word.
  J2K_FN void refill(u32 forced_ones = 0) {
    const bool needs_word = bit_count_ < 32;
    if (kHostSchedule && !needs_word) return;
    const u32 bytes =
        IsBackward ? extractor_.extract(next_word_, current_word_) : extractor_.extract(current_word_, next_word_);
    const u32 word = needs_word ? get_low_bits(bytes, remaining_bit_count_) | forced_ones : 0;
    using Rule = std::conditional_t<IsBackward, BackwardStuffing, ForwardStuffing>;
    const UnstuffedBits bits =
        remove_stuffed_bits(word, Rule::find_stuffed_bits(word, needs_word ? previous_word_ : 0));
    bits_ |= u64{bits.value} << bit_count_;
    bit_count_ += needs_word ? static_cast<i32>(bits.count) : 0;
    previous_word_ = needs_word ? word : previous_word_;
    remaining_bit_count_ = needs_word ? max(remaining_bit_count_ - 32, 0) : remaining_bit_count_;
    current_word_ = needs_word ? next_word_ : current_word_;
    load_next_word(needs_word);
  }
  J2K_FN u32 peek() const { return static_cast<u32>(bits_); }
  J2K_FN void skip(u32 bit_count) {
    bits_ >>= bit_count;
    bit_count_ = max(bit_count_ - static_cast<i32>(bit_count), 0);
  }

  // Prefetches 64 bytes ahead in a backward stream. Call it at least once per 32 bytes read.
  J2K_FN void prefetch_backward() const { prefetch(words_ + size_t{max(word_index_, 16U) - 16} * 4); }

 private:
  J2K_FN void load_next_word(bool advances) {
    word_index_ = IsBackward ? word_index_ - (advances && word_index_ != 0 ? 1 : 0)
                             : word_index_ + (advances && remaining_bit_count_ > 0 ? 1 : 0);
    if (advances) next_word_ = load<u32>(words_ + size_t{word_index_} * 4);
  }

  const u8* words_;
  i32 remaining_bit_count_;
  u32 previous_word_;
  u32 word_index_ = 0;
  WordExtractor<IsBackward> extractor_{0};
  u32 current_word_ = 0, next_word_ = 0;  // Both are aligned words. `next_word_` is loaded one refill ahead.
  u64 bits_ = 0;
  i32 bit_count_ = 0;
};
using ForwardReader = WordReader<false>;
using BackwardReader = WordReader<true>;

// The MEL symbol decoder (T.814 7.3.3).
class MelDecoder {
 public:
  // `start` points to the last `scup` bytes of the cleanup segment. The 12 bits that store Scup, and all bits after
  // them, read as ones.
  J2K_FN MelDecoder(const u8* start, u32 scup)
      : end_(keep_in_register(start + scup - 1)), remaining_byte_count_(static_cast<i32>(scup) - 1) {
    load_next_byte(true);
  }

  // Returns the next `symbol_count` symbols, LSB first. Requires symbol_count <= 32.
  J2K_FN u32 peek(u32 symbol_count) {
    while (symbol_count_ < symbol_count) decode_run();
    return get_low_bits(static_cast<u32>(symbols_), symbol_count);
  }
  J2K_FN void skip(u32 symbol_count) {
    symbols_ >>= symbol_count;
    symbol_count_ -= symbol_count;
  }

 private:
  J2K_FN void load_next_byte(bool advances) {
    if (advances) next_byte_ = 0xFF;
    if (advances && remaining_byte_count_ > 0) next_byte_ = load<u8>(end_ - remaining_byte_count_);
    remaining_byte_count_ -= advances ? 1 : 0;
  }
  J2K_FN void decode_run() {
    const bool needs_byte = bit_count_ < 6;
    const u32 byte = remaining_byte_count_ == 0 ? next_byte_ | 15 : next_byte_;
    const u32 added_bit_count = needs_byte ? next_byte_bit_count_ : 0;
    bits_ = bits_ << added_bit_count | get_low_bits(byte, added_bit_count);
    bit_count_ += added_bit_count;
    next_byte_bit_count_ = !needs_byte ? next_byte_bit_count_ : byte == 0xFF ? 7 : 8;
    load_next_byte(needs_byte);

    const u32 exponent = get_mel_exponent(state_);
    const bool is_full_run = (bits_ >> --bit_count_ & 1) != 0;
    bit_count_ -= is_full_run ? 0 : exponent;
    symbol_count_ += is_full_run ? 1U << exponent : get_low_bits(bits_ >> bit_count_, exponent) + 1;
    symbols_ |= u64{is_full_run ? 0U : 1U} << (symbol_count_ - 1);
    state_ = get_next_mel_state(state_, is_full_run);
  }

  const u8* end_;
  i32 remaining_byte_count_;
  u32 next_byte_ = 0, next_byte_bit_count_ = 8;  // The byte is loaded one refill ahead.
  u32 bits_ = 0, bit_count_ = 0;
  u32 state_ = 0;
  u64 symbols_ = 0;
  u32 symbol_count_ = 0;
};

}  // namespace j2k
