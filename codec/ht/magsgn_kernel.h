// The second kernel of HT cleanup decoding: converts MagSgn bits to coefficients (T.814 7.3.7 and 7.3.8). It also
// zeroes the empty blocks that no OccupancyMap covers, and the blocks whose data is invalid.
//
// Parallel:       one warp per code-block, one lane per quad. A prefix sum of the quads' bit counts gives each lane's
//                 bit position.
// Serial:         quad rows, since the bit counts of a row depend on the magnitudes in the row above.
// Memory traffic: the MagSgn bytes and 2 bytes per quad are read once, and each coefficient is written once.
// Shared memory:  the unstuffed bit-stream, refilled 128 bytes at a time, and the exponents of the row above.
// Variants:       16-bit coefficients without refinement passes are computed two to a word. Most such blocks are
//                 regular: a warp covers a quad row, so shuffles give the exponents, and the stores need no checks.
// Preconditions:  HtVlcKernel has run, and so has HtRefinementKernel if a job has more than one pass. Any byte values
//                 are safe.
#pragma once

#include "codec/ht/decode_frame.h"
#include "codec/ht/refinement_kernel.h"
#include "codec/runtime/cpu_dispatch.h"
#include "codec/runtime/simt/bit_ring.h"

namespace j2k {

struct HtMagSgnStorage {
  BitRing<256> ring;
  u8 exponents[2][1024 + 64 + 4];  // Indexed by [quad row % 2][x + 1].
};

// How far the host prefetches ahead in the MagSgn bytes and in the quad words.
inline constexpr size_t kMagSgnPrefetchBytes = 512;

// Fills a ring with the unstuffed bits of a MagSgn stream. All bits after the end of the stream are ones.
class MagSgnUnstuffer {
 public:
  J2K_FN MagSgnUnstuffer(BitRing<256>& ring, const u8* bytes, u32 start, u32 byte_count)
      : ring_(ring),
        words_(bytes + (start & ~3U)),
        start_position_(8 * (start % 4)),
        remaining_byte_count_(static_cast<i32>(start % 4 + byte_count)) {
    run_on_lane0([&] { ring.words[0] = 0; });
    load_next_words();
  }

  J2K_FN u32 get_start_position() const { return start_position_; }

  J2K_FN void fill_until(u32 position) {
    while (end_position_ < position) {
      const Lanes<u32> words = map_lanes([&](u32 lane) {
        const u32 word =
            next_words_[lane] | ~get_low_bits(~0U, 8 * max(remaining_byte_count_ - static_cast<i32>(4 * lane), 0));
        return end_position_ == 0 && lane == 0 ? word >> start_position_ << start_position_ : word;
      });
      words_ += size_t{4} * kWarpSize;
      remaining_byte_count_ = max(remaining_byte_count_ - static_cast<i32>(4 * kWarpSize), 0);
      load_next_words();
      const Lanes<u32> previous_words = shuffle_up(words);
      const Lanes<u32> stuffed_masks = map_lanes([&](u32 lane) {
        return ForwardStuffing::find_stuffed_bits(words[lane], lane == 0 ? previous_word_ : previous_words[lane]);
      });
      end_position_ +=
          ring_.append(end_position_, [&](u32 lane) { return remove_stuffed_bits(words[lane], stuffed_masks[lane]); });
      previous_word_ = broadcast(words, kWarpSize - 1);
    }
  }

 private:
  J2K_FN void load_next_words() {
    prefetch_on_host(words_ + kMagSgnPrefetchBytes);
    prefetch_on_host(words_ + kMagSgnPrefetchBytes + kCacheLine);
    next_words_ = map_lanes([&](u32 lane) {
      return static_cast<i32>(4 * lane) < remaining_byte_count_ ? load<u32>(words_ + size_t{4} * lane) : 0;
    });
  }

  BitRing<256>& ring_;
  const u8* words_;
  u32 start_position_;
  i32 remaining_byte_count_;  // The count starts at `words_`.
  Lanes<u32> next_words_;
  u32 previous_word_ = 0, end_position_ = 0;
};

// Decodes one block. `HasRefinementOrRoi` enables the refinement passes and the region-of-interest shift.
template <bool Is32Bit, bool HasRefinementOrRoi, bool IsRegular = false>
class HtMagSgnDecoder {
 public:
  J2K_FN HtMagSgnDecoder(const HtDecodeFrame& frame, const HtDecodeJob& job, const CodeBlock& block,
                         SubbandParams subband, HtMagSgnStorage& storage)
      : frame_(frame),
        job_(job),
        block_(block),
        subband_(subband),
        block_view_(frame.coefficients, block),
        storage_(storage) {}

  // Returns false if Scup or an exponent bound is out of range.
  J2K_FN bool decode_block() {
    const u8* bytes = frame_.data.get_buffer(job_.offset);
    const u32 scup = read_scup(bytes + job_.offset.get_start(), job_.cleanup_bytes);
    if (scup == 0) return false;
    MagSgnUnstuffer stream(storage_.ring, bytes, job_.offset.get_start(), job_.cleanup_bytes - scup);
    u32 bit_position = stream.get_start_position();
    const u32 exponent_bound_limit = subband_.bit_plane_count - job_.cleanup_bit_plane + 1U;
    if constexpr (!IsRegular)
      for_each_strided(block_.width + 3U, [&](u32 i) { storage_.exponents[0][i] = storage_.exponents[1][i] = 0; });

    const u32 quads_per_row = 2 * block_.get_quad_pair_count_x();
    const u32 quad_row_count = block_.get_quad_row_count();
    const u16* quads = keep_in_register(reinterpret_cast<const u16*>(frame_.quads + u64{4} * block_.first_quad_group));
    const auto load_quad_words = [&](QuadPosition first) {
      Lanes<QuadWord> words = {};
      const u32 first_index = first.row * quads_per_row + first.column;
      prefetch_on_host(quads + first_index + kMagSgnPrefetchBytes / 2);
      for_first_lanes_usually_all(first.row < quad_row_count ? quads_per_row - first.column : 0, [&](u32 lane) {
        words[lane] = {load<u16>(add_lane_index(quads, first_index, lane))};
      });
      return words;
    };
    Lanes<QuadWord> next_words = load_quad_words({});
    Lanes<u32> max_exponent_bounds = {};
    J2K_ROLLED
    for (QuadPosition next; next.row < quad_row_count;) {
      const QuadPosition first = next;
      const Lanes<QuadWord> words = next_words;
      next = IsRegular || first.column + kWarpSize >= quads_per_row ? QuadPosition{0, first.row + 1}
                                                                    : QuadPosition{first.column + kWarpSize, first.row};
      next_words = load_quad_words(next);
      if (ballot([&](u32 lane) { return words[lane].bits != 0; }) == 0) {
        write_samples({}, words, first);
        continue;
      }
      const Lanes<u32> exponents_above = get_max_exponents_above(first);
      Lanes<u32> bounds;
      for_each_lane_nosync([&](u32 lane) {
        const u32 bound = words[lane].get_u() + predict_exponent(words[lane].get_rho(), exponents_above[lane]);
        max_exponent_bounds[lane] = max(max_exponent_bounds[lane], bound);
        bounds[lane] = min(bound, exponent_bound_limit);
      });
      const Lanes<u32> lengths = map_lanes([&](u32 lane) {
        return (get_row_lengths(words[lane], bounds[lane], 0) + get_row_lengths(words[lane], bounds[lane], 1)) *
                   kHalfOnes >>
               16;
      });
      const Lanes<u32> end_offsets = warp_inclusive_sum(lengths);
      const Lanes<u32> positions =
          map_lanes([&](u32 lane) { return bit_position + end_offsets[lane] - lengths[lane]; });
      bit_position += broadcast(end_offsets, kWarpSize - 1);
      stream.fill_until(bit_position);
      const bool has_short_quads = kHostSchedule && ballot([&](u32 lane) { return lengths[lane] > 32; }) == 0;
      write_samples(read_samples(words, bounds, positions, has_short_quads), words, first);
    }
    return ballot([&](u32 lane) { return max_exponent_bounds[lane] > exponent_bound_limit; }) == 0;
  }

 private:
  // Word n of a quad holds its sample n. A packed word also holds sample n + 2, the other one of its row.
  static constexpr bool kIsPacked = !Is32Bit && !HasRefinementOrRoi;
  static constexpr u32 kWordCount = kIsPacked ? 2 : 4, kHalfOnes = 0x10001, kSampleOnes = kIsPacked ? kHalfOnes : 1;
  static_assert(kIsPacked || !IsRegular);

  struct QuadPosition {
    u32 column = 0, row = 0;
  };
  // The samples of each lane's quad. The per-lane functions on them are short and branch-free, so that the host
  // compiler vectorises them.
  struct QuadSamples {
    Lanes<u32> magnitudes[kWordCount];  // Each has one fractional bit.
    Lanes<u32> signs[kWordCount];
    Lanes<u32> exponent_values[kWordCount / 2];  // Their bit lengths are the exponents of the bottom row.
  };

  // Returns the MagSgn bit counts of the two samples in `row` of a quad, as 16-bit halves.
  J2K_FN static u32 get_row_lengths(QuadWord quad, u32 exponent_bound, u32 row) {
    const QuadWord::Patterns patterns = quad.get_patterns(row, kHalfOnes);
    return patterns.rho * exponent_bound - patterns.emb_k;
  }

  J2K_FN Lanes<u32> get_max_exponents_above(QuadPosition first) const {
    if constexpr (IsRegular) {
      const Lanes<u32> left = shuffle_up(values_above_), right = shuffle_down(values_above_);
      return map_lanes([&](u32 lane) {
        const u32 halves = values_above_[lane] | funnel_left(left[lane], right[lane], 16);
        return bit_length((halves | halves << 16) >> 16);
      });
    } else {
      return map_lanes([&](u32 lane) {
        const u8* exponents = storage_.exponents[first.row % 2] + size_t{2} * (first.column + lane);
        return max(max<u32>(exponents[0], exponents[1]), max<u32>(exponents[2], exponents[3]));
      });
    }
  }

  // `has_short_quads` means that each quad has at most 32 bits, which saves the host from gathering more words.
  J2K_FN QuadSamples read_samples(const Lanes<QuadWord>& quads, const Lanes<u32>& bounds, Lanes<u32> positions,
                                  bool has_short_quads) const {
    const Lanes<u32> start_positions = positions;
    Lanes<u32> bits[4];  // Each starts with the bits of that sample.
    J2K_UNROLL_ALWAYS
    for (u32 n = 0; n < 4; ++n) {
      if ((Is32Bit || n % 2 == 0) && n != 0 && has_short_quads) {
        bits[n] = map_lanes(
            [&](u32 lane) { return shift_right_wrapped(bits[0][lane], positions[lane] - start_positions[lane]); });
      } else if (Is32Bit || n % 2 == 0) {
        bits[n] = storage_.ring.peek_lanes(positions);
      }
      for_each_lane_nosync([&](u32 lane) {
        const u32 length = get_row_lengths(quads[lane], bounds[lane], n % 2) >> 16 * (n / 2) & 0xFFFF;
        if (!Is32Bit && n % 2 == 0) bits[n | 1][lane] = bits[n][lane] >> length % 32;
        positions[lane] += length;
      });
    }
    QuadSamples samples;
    J2K_UNROLL_ALWAYS
    for (u32 n = 0; n < kWordCount; ++n) {
      for_each_lane_nosync([&](u32 lane) {
        const auto [rho, emb_k, emb_1] = quads[lane].get_patterns(n % 2 + 16 * (n / 2), kSampleOnes);
        const u32 word = kIsPacked ? narrow<2>(Words<2>{bits[n][lane], bits[n | 2][lane]}.at).at[0] : bits[n][lane];
        const u32 top_bit = 1U << (bounds[lane] - 1);
        // `value` is 2 * (magnitude - 1) + sign, or 0 if the sample is insignificant.
        const u32 value = (word & (rho * (2 * top_bit - 1) - emb_k * top_bit)) + emb_1 * top_bit;
        samples.magnitudes[n][lane] = (value | rho) + 2 * rho;
        samples.signs[n][lane] = value & kSampleOnes;
        if (n % 2 != 0) samples.exponent_values[n / 2][lane] = value | rho;
      });
    }
    return samples;
  }

  J2K_FN void write_samples(QuadSamples&& samples, const Lanes<QuadWord>& quads, QuadPosition first) {
    const u32 first_x = 2 * first.column;
    if constexpr (IsRegular) {
      values_above_ = samples.exponent_values[0];
    } else {
      for_each_lane([&](u32 lane) {
        u8* exponents = storage_.exponents[(first.row + 1) % 2] + first_x + size_t{2} * lane + 1;
        const u32 left_word = samples.exponent_values[0][lane];
        exponents[0] = bit_length(kIsPacked ? left_word & 0xFFFF : left_word);
        exponents[1] = bit_length(kIsPacked ? left_word >> 16 : samples.exponent_values[kWordCount / 2 - 1][lane]);
      });
    }
    u32 bit_plane = job_.cleanup_bit_plane;
    if constexpr (HasRefinementOrRoi) {
      if (job_.pass_count > 1) {
        for_first_lanes((block_.width - first_x + 1) / 2,
                        [&](u32 lane) { refine_quad(samples, lane, quads[lane], first_x + 2 * lane, first.row); });
        --bit_plane;
      }
    }
    const SubbandParams subband = subband_;
    J2K_UNROLL_ALWAYS
    for (u32 n = 0; n < 2; ++n) {
      const auto make_coefficients = [&](u32 index) {
        return map_lanes([&](u32 lane) {
          return make_coefficient<HasRefinementOrRoi, kIsPacked>(samples.magnitudes[index][lane] << bit_plane,
                                                                 samples.signs[index][lane], subband);
        });
      };
      const u32 y = 2 * first.row + n;
      const Lanes<u32> words = make_coefficients(n);
      if constexpr (IsRegular) {
        u8* const row = block_view_.at(0, y);
        prefetch_on_host(row + 2 * kCacheLine);  // The same row of the next block.
        prefetch_on_host(row + 3 * kCacheLine);
        for_first_lanes_usually_all(block_.width / 2, [&](u32 lane) {
          store<u32>(kHostSchedule ? row + size_t{4} * lane : add_product(lane_columns_[lane], y, block_view_.pitch),
                     words[lane]);
        });
      } else if constexpr (kIsPacked) {
        block_view_.store_pairs(block_, first_x, y, words, map_lanes([&](u32 lane) { return words[lane] >> 16; }));
      } else {
        block_view_.store_pairs(block_, first_x, y, words, make_coefficients(n + 2));
      }
    }
  }

  // Extends the quad's magnitudes by one bit-plane, with the results of SigProp and MagRef.
  J2K_FN void refine_quad(QuadSamples& samples, u32 lane, QuadWord quad, u32 x, u32 quad_row) const {
    const RefinementWord word{load<u32>(frame_.refinements + u64{4} * block_.first_quad_group +
                                        size_t{quad_row / 2} * block_.get_quad_pair_count_x() + x / 4)};
    J2K_UNROLL
    for (u32 n = 0; n < 4; ++n) {
      const u32 sample_index = 4 * (x % 4 + n / 2) + 2 * (quad_row % 2) + n % 2;
      u32& magnitude = samples.magnitudes[n][lane];
      if ((quad.get_rho() >> n & 1) == 0) {
        magnitude = word.get_magnitude_bit(sample_index) ? 3 : 0;
        samples.signs[n][lane] = word.is_negative(sample_index) ? 1 : 0;
      } else {
        magnitude = job_.pass_count == 2                   ? 2 * magnitude
                    : word.get_magnitude_bit(sample_index) ? 2 * magnitude + 1
                                                           : 2 * magnitude - 1;
      }
    }
  }

  const HtDecodeFrame& frame_;
  HtDecodeJob job_;
  CodeBlock block_;
  SubbandParams subband_;
  BlockView<Is32Bit> block_view_;
  HtMagSgnStorage& storage_;
  // In a regular block: the address of each lane's coefficients in row 0, and the previous quad row's exponent_values.
  Lanes<u8*> lane_columns_ = map_lanes([&](u32 lane) { return keep_in_register(block_view_.at(2 * lane, 0)); });
  Lanes<u32> values_above_ = {};
};

template <bool HasRefinementOrRoi>
struct HtMagSgnKernel : BlockKernel<HtDecodeFrame> {
  static constexpr const char* kName = "ht-magsgn";
  using SharedStorage = HtMagSgnStorage;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& storage, const Tables& /*tables*/) const {
    const HtDecodeFrame& frame = frames[frame_index];
    if (work_item >= frame.job_count) return;
    const HtDecodeJob job = assume_global(frame.jobs)[work_item];
    const CodeBlock block = blocks[job.block];
    const SubbandParams subband = frame.coefficients.get_subband(block.band);
    const auto decode_block = [&] {
      if (subband.is_32bit)
        return HtMagSgnDecoder<true, HasRefinementOrRoi>(frame, job, block, subband, storage).decode_block();
      if constexpr (!HasRefinementOrRoi) {
        if (block.width <= 2 * kWarpSize && block.height % 2 == 0 && BlockView<false>::is_aligned<2>(block))
          return HtMagSgnDecoder<false, false, true>(frame, job, block, subband, storage).decode_block();
      }
      return HtMagSgnDecoder<false, HasRefinementOrRoi>(frame, job, block, subband, storage).decode_block();
    };
    if (decode_block()) return;
    run_on_lane0([&] { frame.data.report_invalid_block(job.offset); });
    zero_block(frame.coefficients, block);
  }
};

}  // namespace j2k
