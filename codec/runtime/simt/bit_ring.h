// A bit stream in shared memory, to which all lanes of a warp append concurrently.
#pragma once

#include "codec/runtime/simt/stuffing.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

// A ring buffer whose bits are ordered LSB first. Bit positions increase without bound, and are taken modulo the
// ring's size. A word must be zero before it is written.
template <u32 WordCount>
struct BitRing {
  static_assert(std::has_single_bit(WordCount) && WordCount >= kWarpSize);
  u32 words[WordCount + (kHostSchedule ? 1 : 0)];  // The host's `peek_lanes` repeats the first word after the last.

  J2K_FN u32& get_word(u32 index) { return words[index % WordCount]; }
  // Returns the byte offset of the word that contains bit `position`, or of the one `distance` words after it.
  static constexpr u32 get_word_offset(u32 position, u32 distance) {
    return (position / 8 + 4 * distance) & 4 * (WordCount - 1);
  }
  J2K_FN u32 peek(u32 position) const {
    const auto load_word = [&](u32 distance) {
      return *reinterpret_cast<const u32*>(reinterpret_cast<const u8*>(words) + get_word_offset(position, distance));
    };
    return funnel_right(load_word(0), load_word(1), position);
  }
  // Returns peek(positions[lane]) for each lane.
  J2K_FN Lanes<u32> peek_lanes(const Lanes<u32>& positions) {
#if defined(__CUDACC__) || defined(J2K_REVERSE_LANES)
    return map_lanes([&](u32 lane) { return peek(positions[lane]); });
#else
    // The indices and shifts are vectorised, so that a lane needs only one load and one shift. The barriers keep that
    // loop scalar, since moving each value between a vector and a register would be slower.
    words[WordCount] = words[0];
    Lanes<u32> indices = map_lanes([&](u32 lane) { return positions[lane] / 32 % WordCount; });
    Lanes<u32> shifts = map_lanes([&](u32 lane) { return positions[lane] % 32; });
    asm("" : "+m"(indices), "+m"(shifts));
    Lanes<u32> bits;
    J2K_UNROLL_ALWAYS
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      u64 word_pair;
      std::memcpy(&word_pair, words + indices[lane], sizeof word_pair);
      u32 value = word_pair >> shifts[lane];
      asm("" : "+r"(value));
      bits[lane] = value;
    }
    asm("" : "+m"(bits));
    return bits;
#endif
  }
  // Appends the UnstuffedBits that get_bits(lane) returns for each lane at `position`, and returns their total count.
  // The bits of that word from `position` on must be zero, but the later words may hold anything.
  template <class GetBits>
  J2K_FN u32 append(u32 position, GetBits get_bits) {
    if constexpr (kHostSchedule) {
      u32 end_position = position;
      u32 partial_word = get_word(position / 32);
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const UnstuffedBits bits = get_bits(lane);
        const u64 word_pair = u64{bits.value} << end_position % 32 | partial_word;
        get_word(end_position / 32) = word_pair;
        partial_word = word_pair >> ((end_position % 32 + bits.count) & 32);
        end_position += bits.count;
      }
      get_word(end_position / 32) = partial_word;
      return end_position - position;
    } else {
      const Lanes<UnstuffedBits> bits = map_lanes(get_bits);
      const Lanes<u32> end_offsets = warp_inclusive_sum(map_lanes([&](u32 lane) { return bits[lane].count; }));
      for_each_lane([&](u32 lane) { get_word(position / 32 + 1 + lane) = 0; });
      for_each_lane([&](u32 lane) {
        Writer(*this, position + end_offsets[lane] - bits[lane].count).put(bits[lane].value, bits[lane].count);
      });
      return broadcast(end_offsets, kWarpSize - 1);
    }
  }
  J2K_FN void clear() {
    for_each_lane([&](u32 lane) {
      J2K_UNROLL
      for (u32 index = 0; index < WordCount; index += kWarpSize) words[index + lane] = 0;
    });
  }

  // Writes one lane's contiguous range of the stream. The start `position` comes from a prefix sum over the lanes.
  class Writer {
   public:
    J2K_FN Writer(BitRing& ring, u32 position) : ring_(ring), position_(position) {}

    // Requires bit_count <= 32, and that no higher bit of `bits` is set.
    J2K_FN void put(u32 bits, u32 bit_count) {
      atomic_or(ring_.words, get_word_offset(position_, 0), funnel_left(0, bits, position_));
      atomic_or(ring_.words, get_word_offset(position_, 1), funnel_left(bits, 0, position_));
      position_ += bit_count;
    }

   private:
    BitRing& ring_;
    u32 position_;
  };
};

// Flushes a ring's bits to global memory, and inserts the stuffed bits that `Rule` requires.
//
// A stuffed bit shifts all later bits, but is rare. So the warp loads a window of 128 bytes, inserts the first missing
// stuffed bit, and repeats the search from there.
template <class Rule, u32 WordCount>
class BitStuffer {
 public:
  static constexpr u32 kWindowBits = 32 * kWarpSize;

  // `output` must be aligned to 4 bytes, and is written in whole words. The stream starts as if it followed
  // `previous_word`.
  J2K_FN BitStuffer(BitRing<WordCount>& ring, u8* output, u32 previous_word = 0)
      : ring_(ring), output_(output), previous_word_(previous_word) {
    ring.clear();
  }

  J2K_FN u32 get_bit_count() const { return end_position_; }
  // Records that the lanes have appended `bit_count` bits. Fewer than kWindowBits remain in the ring afterwards.
  J2K_FN void advance(u32 bit_count) {
    end_position_ += bit_count;
    while (end_position_ - start_position_ >= kWindowBits) flush_window();
  }
  // Flushes the remaining bits with zero padding. Returns the stream's length in bits, including stuffed bits.
  J2K_FN u32 finish() {
    for (;;) {
      const u32 bit_count = flush_window();
      if (bit_count < kWindowBits) return (window_count_ - 1) * kWindowBits + bit_count;
    }
  }

 private:
  // Writes one window. Returns the number of bits that were pending, plus those stuffed into this window.
  J2K_FN u32 flush_window() {
    Lanes<u32> words = map_lanes([&](u32 lane) { return ring_.peek(start_position_ + 32 * lane); });
    u32 bit_count = end_position_ - start_position_;
    u32 consumed_bit_count = kWindowBits;
    for (i32 search_start = 0;;) {
      const Lanes<u32> previous_words = shuffle_up(words);
      const auto to_lane_offset = [&](i32 position, u32 lane) {
        return max(position - static_cast<i32>(32 * lane), 0);
      };
      const Lanes<u32> stuffed_masks = map_lanes([&](u32 lane) {
        return Rule::find_stuffed_bits(words[lane], lane == 0 ? previous_word_ : previous_words[lane]) &
               ~get_low_bits(~0U, to_lane_offset(search_start, lane));
      });
      const u32 lane_mask = ballot([&](u32 lane) { return stuffed_masks[lane] != 0; });
      if (lane_mask == 0) break;
      const u32 first_lane = count_trailing_zeros(lane_mask);
      const u32 stuffed_position = 32 * first_lane + count_trailing_zeros(broadcast(stuffed_masks, first_lane));
      if (stuffed_position >= bit_count + (Rule::kIsMsbFirst ? 1 : 0)) break;
      search_start = static_cast<i32>(stuffed_position) + 1;
      words = map_lanes([&](u32 lane) {
        return get_low_bits(words[lane], to_lane_offset(search_start - 1, lane)) |
               (funnel_left(previous_words[lane], words[lane], 1) &
                ~get_low_bits(~0U, to_lane_offset(search_start, lane)));
      });
      ++bit_count;
      --consumed_bit_count;
    }
    previous_word_ = broadcast(words, kWarpSize - 1);
    for_each_lane([](u32) {});  // Barrier: all lanes must read the ring before any lane clears it.
    for_each_lane([&](u32 lane) {
      const u32 word = Rule::kIsMsbFirst ? reverse_bytes(reverse_bits(words[lane])) : words[lane];
      if (32 * lane < bit_count) store<u32>(output_ + 4 * size_t{window_count_ * kWarpSize + lane}, word);
      if (start_position_ / 32 + lane < (start_position_ + consumed_bit_count) / 32)
        ring_.get_word(start_position_ / 32 + lane) = 0;
    });
    start_position_ += consumed_bit_count;
    ++window_count_;
    return bit_count;
  }

  BitRing<WordCount>& ring_;
  u8* output_;
  u32 start_position_ = 0, end_position_ = 0;
  u32 window_count_ = 0;
  u32 previous_word_;
};

}  // namespace j2k
