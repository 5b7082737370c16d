// The MQ decoder of one thread (T.800 C.3). Decoding a decision takes no branch.
#pragma once

#include "codec/part1/passes/mq_contexts.h"
#include "codec/tier2/block_jobs.h"

namespace j2k {

// Rewrites a codeword segment as one big-endian number, with the bit stuffing removed and 1 bits appended, so that the
// decoder refills 32 bits at a time and never tests a byte. Returns the index of the last word, which is all ones. The
// word after it is the number of 1 bits that were appended before it, or 0 if a marker ended the data well before
// `length`.
J2K_FN u32 unstuff_segment(const u8* bytes, u32 start, u32 length, u32* words) {
  const u32 min_bit_count = length / 2 * 15;  // Stuffing removes at most one bit in 16.
  u32 word_count = 0;
  u32 pending_bit_count = 0;
  u64 bits = 0;
  const auto append_bits = [&](u32 value, u32 bit_count) {
    bits = (bits << bit_count) + value;
    pending_bit_count += bit_count;
    if (pending_bit_count < 32) return;
    pending_bit_count -= 32;
    if (bits >> pending_bit_count >> 32 != 0) {  // A stuffed bit carries into the words already written.
      for (u32 index = word_count; index-- > 0;) {
        if (++words[index] != 0) break;
      }
    }
    words[word_count++] = static_cast<u32>(bits >> pending_bit_count);
    bits = get_low_bits(static_cast<u32>(bits), pending_bit_count);
  };
  const u8* source = bytes + (start & ~3U);
  u32 next_word = load<u32>(source);
  u32 previous_byte = 0;
  for (i32 first_index = -static_cast<i32>(start % 4); first_index < static_cast<i32>(length); first_index += 4) {
    const u32 word = next_word;
    source += 4;
    next_word = load<u32>(source);
    J2K_UNROLL
    for (i32 i = 0; i < 4; ++i) {
      const u32 byte = word >> 8 * i & 0xFF;
      if (previous_byte == 0xFF && byte > 0x8F) length = 0;  // A marker ends the data.
      if (static_cast<u32>(first_index + i) >= length) continue;
      append_bits(byte, previous_byte == 0xFF ? 7 : 8);
      previous_byte = byte;
    }
  }
  const u32 bit_count = 32 * word_count + pending_bit_count;
  append_bits(~0U >> pending_bit_count, 32 - pending_bit_count);
  J2K_UNROLL
  for (u32 i = 0; i <= Part1DecodeJob::kPaddingWordCount; ++i) words[word_count + i] = ~0U;
  const u32 last_index = word_count + Part1DecodeJob::kPaddingWordCount;
  words[last_index + 1] = bit_count + 16 < min_bit_count ? 0 : 32 * last_index - bit_count;
  return last_index;
}

// `HasBypass` enables raw segments (T.800 D.6). A raw bit is a decision that halves the interval and never adapts.
template <bool HasBypass>
class MqDecoder : public MqAdaptation {
 public:
  static constexpr bool kIsEncoder = false;

  J2K_FN MqDecoder(SharedMemory shared_memory, u32 tables_address) : MqAdaptation(shared_memory, tables_address) {}

  J2K_FN void start_segment(const u8* bytes, u32 start, u32 length, u32* words, bool is_raw) {
    const u32 last_index = unstuff_segment(bytes, start, length, words);
    last_word_ = keep_in_register(words + last_index);
    next_word_index_ = 1 - static_cast<i32>(last_index);
    next_word_ = last_word_[next_word_index_];
    a_ = 1U << 31;
    c_ = {words[0] >> 1, words[0] << 31};
    refill_shift_ = -1;
    is_raw_ = is_raw;
  }

  // Whether the decisions since `start_segment` consumed about as many bits as the segment has. Corrupt data decodes to
  // other decisions, which almost always consume far fewer or far more.
  J2K_FN bool is_segment_length_plausible(bool allows_overrun = false) const {
    return last_word_[1] != 0 && count_excess_bits() >= -kToleranceBits && (allows_overrun || !has_overrun());
  }
  J2K_FN bool has_overrun() const {
    // An encoder may omit any number of trailing 1 bits. The code then stays at the top of the interval.
    return count_excess_bits() > kToleranceBits && a_ - c_.get_high() > 0x10000;
  }

  // Refills the code register (BYTEIN). At most two decisions may be decoded between calls.
  J2K_FN void transfer_bytes() {
    if (refill_shift_ <= 1) return;
    c_.insert(next_word_, refill_shift_);
    refill_shift_ -= 32;
    next_word_index_ = add_min(next_word_index_, 1, 0);
    next_word_ = last_word_[next_word_index_];
  }

  // Decodes a decision in the context whose state is `entry`, and XORs it with bit 0 of `flip`. An `entry` of 0 changes
  // nothing, so a lane can skip a decision without a branch. The caller stores the new entry with update_context, after
  // its own loads.
  J2K_FN Decision code_decision(u32 entry, u32 flip, bool /*source_bit*/) {
    const bool is_raw = HasBypass && is_raw_;
    const u32 context_entry = entry;
    if (is_raw) {
      entry = entry != 0 ? 0x40000001 : 0;
      flip = 0;
    }
    const bool is_lps = split_interval(entry & 0xFFFF0000);
    const u32 interval = is_raw ? ~0U : a_;
    // The host's schedule stores the context even for a raw bit, so it needs the original entry.
    const Decision decision{((entry ^ flip) & 1) != (is_lps ? 1U : 0U), interval,
                            load_next_entry(interval, kHostSchedule ? context_entry : entry, is_lps)};
    renormalise();
    return decision;
  }

  J2K_FN bool code_uniform(bool /*source_bit*/) {
    const bool is_lps = split_interval(kUniformQe);
    renormalise();
    return is_lps;
  }

 private:
  // An encoder's flush and length estimate leave up to 5 bytes unread.
  static constexpr i32 kToleranceBits = 64;
  // So the count exceeds the tolerance before `next_word_index_` stops at the last word.
  static_assert(32 * Part1DecodeJob::kPaddingWordCount >= kToleranceBits + 64);

  // Returns the number of bits that the decisions have consumed, minus the segment's.
  J2K_FN i32 count_excess_bits() const {
    return 32 * (next_word_index_ - 1) + refill_shift_ + 1 + static_cast<i32>(last_word_[1]);
  }

  // Selects the subinterval that contains the code, and returns true for an LPS.
  J2K_FN bool split_interval(u32 qe) {
    const u32 remainder = a_ - qe;
    const bool is_lower = c_.is_high_below(qe);
    a_ = is_lower ? qe : remainder;
    c_.reduce_high(qe);
    return is_lower != (remainder < qe);
  }
  J2K_FN void renormalise() {
    const u32 shift = count_leading_zeros(a_);
    a_ <<= shift;
    c_.shift_left(shift);
    refill_shift_ += static_cast<i32>(shift);
  }

  u32 a_ = 0;                // A, in the top half.
  ShiftRegister c_;          // The code register; Chigh is its top 16 bits.
  i32 refill_shift_ = 0;     // The left shift that aligns `next_word_` with the code register.
  u32 next_word_ = 0;        // This is loaded one refill ahead.
  i32 next_word_index_ = 0;  // Relative to `last_word_`. It stops at 0, so the last word repeats.
  const u32* last_word_ = nullptr;
  bool is_raw_ = false;
};

}  // namespace j2k
