// The MQ encoder of one thread (T.800 C.2). Encoding a decision takes no branch.
//
// While it encodes, it writes the code as one unstuffed number, in 16-bit halfwords, and records the interval at the
// end of each pass. finish_codeword then converts the number to bytes with bit stuffing. The whole number is known by
// then, so each pass is assigned the fewest bytes that decode it.
#pragma once

#include "codec/part1/passes/mq_contexts.h"
#include "codec/part1/passes/truncation_point.h"

namespace j2k {

class MqEncoder : public MqAdaptation {
 public:
  static constexpr bool kIsEncoder = true;

  // `output` has `capacity` bytes. The halfwords start at an offset in it, so that the conversion to bytes works in
  // place.
  J2K_FN MqEncoder(SharedMemory shared_memory, u32 tables_address, u8* output, u32 capacity)
      : MqAdaptation(shared_memory, tables_address),
        output_(assume_global(output)),
        halfwords_(keep_in_register(reinterpret_cast<u16*>(output) + get_halfword_offset(capacity))),
        last_halfword_index_(capacity / 2 - get_halfword_offset(capacity) - 1) {
    halfwords_[0] = 0;
  }

  // Flushes the code register (BYTEOUT). At most two decisions may be encoded between calls.
  J2K_FN void transfer_bytes() {
    while (pending_bit_count_ >= 32) emit_halfword();
  }

  // Encodes `value`, XORed with bit 0 of `flip`, in the context whose state is `entry`. An `entry` of 0 changes
  // nothing.
  J2K_FN Decision code_decision(u32 entry, u32 flip, bool value) {
    const bool is_lps = entry != 0 && ((entry ^ flip) & 1) != (value ? 1U : 0U);
    narrow_interval(entry & 0xFFFF0000, is_lps);
    const Decision decision{value, a_, load_next_entry(a_, entry, is_lps)};
    renormalise();
    return decision;
  }
  J2K_FN bool code_uniform(bool value) {
    narrow_interval(kUniformQe, value);
    renormalise();
    return value;
  }

  J2K_FN TruncationPoint end_pass(u32 new_significant_count) {
    transfer_bytes();
    const u64 written_bits = u64{last_halfword_} << pending_bit_count_;
    return {{16 * halfword_count_ + pending_bit_count_},
            new_significant_count,
            {static_cast<u32>(written_bits + c_ + (a_ >> 16))}};
  }

  // Writes the bytes and sets the byte_count of each truncation point. Returns false if `capacity` was too small.
  J2K_FN bool finish_codeword(TruncationPoint* truncation_points, u32 pass_count) {
    // The decoder appends 1 bits to the data, so the best code in the interval is the one with the most trailing ones.
    const u64 interval_top = c_ + (a_ >> 16);
    const u32 free_bit_count = find_msb(static_cast<u32>((c_ ^ interval_top) >> 32 != 0 ? ~0U : c_ ^ interval_top));
    c_ = (interval_top >> free_bit_count << free_bit_count) - 1;
    J2K_ROLLED
    for (u32 i = 0; i < 4; ++i) {
      c_ = c_ << 16 | 0xFFFF;
      pending_bit_count_ += 16;
      transfer_bytes();
    }
    if (halfword_count_ >= last_halfword_index_) return false;
    for (u32 pass = 0; pass < pass_count; ++pass)
      truncation_points[pass].bit_count = get_required_bit_count(truncation_points[pass]);
    write_stuffed_bytes(truncation_points, pass_count);
    return true;
  }

 private:
  // Bit stuffing adds at most one byte in 15.
  static constexpr u32 get_halfword_offset(u32 capacity) { return capacity / 30 + 2; }

  J2K_FN void narrow_interval(u32 qe, bool is_lps) {
    const u32 remainder = a_ - qe;
    const bool is_lower = is_lps != (remainder < qe);
    a_ = is_lower ? qe : remainder;
    c_ += is_lower ? 0 : qe >> 16;
  }
  J2K_FN void renormalise() {
    const u32 shift = count_leading_zeros(a_);
    a_ <<= shift;
    c_ <<= shift;
    pending_bit_count_ += shift;
  }

  // Halfword 0 is a zero that precedes the number. The last halfword is also held in a register, since a carry may
  // reach it.
  J2K_FN void emit_halfword() {
    pending_bit_count_ -= 16;
    const u32 halfword = static_cast<u32>(c_ >> pending_bit_count_);
    c_ -= u64{halfword} << pending_bit_count_;
    if (halfword >> 16 != 0) {
      for (u32 index = halfword_count_; ++halfwords_[index] == 0 && index > 0; --index) continue;
    }
    halfword_count_ = min(halfword_count_ + 1, last_halfword_index_);
    halfwords_[halfword_count_] = last_halfword_ = halfword & 0xFFFF;
  }

  // A prefix of the code, followed by 1 bits, is below the pass's interval_top if it includes the first bit in which
  // the code and interval_top differ.
  J2K_FN u32 get_required_bit_count(const TruncationPoint& pass) const {
    const u32 last_index = ceil_div(pass.bit_count, 16);
    const u64 halfwords = u64{last_index > 1 ? halfwords_[last_index - 2] : 0U} << 32 |
                          u64{halfwords_[last_index - 1]} << 16 | halfwords_[last_index];
    const u32 code = static_cast<u32>(halfwords >> (16 * last_index - pass.bit_count));
    return pass.bit_count - min<u32>(find_msb(code ^ pass.interval_top), pass.bit_count);
  }

  J2K_FN void write_stuffed_bytes(TruncationPoint* truncation_points, u32 pass_count) const {
    u32 bits = 0;
    u32 buffered_bit_count = 0;
    u32 halfword_index = 0;
    u32 bit_position = 0;
    u32 byte_count = 0;
    bool follows_ff = false;
    for (u32 pass = 0, required_bit_count = truncation_points[0].bit_count; pass < pass_count;) {
      // A trailing 0xFF is omitted, as the decoder supplies it. A block with no bytes would count as absent.
      const u32 length = byte_count - (follows_ff ? 1 : 0);
      if (bit_position >= required_bit_count && length != 0) {
        truncation_points[pass].byte_count = length;
        if (++pass < pass_count) required_bit_count = truncation_points[pass].bit_count;
        continue;
      }
      if (buffered_bit_count < 8) {
        bits = bits << 16 | halfwords_[++halfword_index];
        buffered_bit_count += 16;
      }
      const u32 bit_count = follows_ff ? 7 : 8;
      buffered_bit_count -= bit_count;
      bit_position += bit_count;
      const u32 byte = get_low_bits(bits >> buffered_bit_count, bit_count);
      output_[byte_count++] = byte;
      follows_ff = byte == 0xFF;
    }
  }

  u8* output_;
  u16* halfwords_;
  u32 last_halfword_index_;
  u32 a_ = 1U << 31;            // A, in the top half.
  u64 c_ = 0;                   // The lower end of the interval: the unwritten bits, and a carry above them.
  u32 pending_bit_count_ = 15;  // The number of unwritten bits in `c_`.
  u32 halfword_count_ = 0, last_halfword_ = 0;
};

}  // namespace j2k
