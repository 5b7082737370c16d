// The HT cleanup pass of the encoder (T.814 annex F).
//
// Parallel:       one warp per code-block, one lane per quad pair. Contexts depend only on input samples, so each lane
//                 computes its codewords independently, and one prefix sum gives their positions in all three streams.
// Serial:         iterations of 32 pairs in raster order; a 64x64 block has 16.
// Memory traffic: each coefficient is read once, one iteration before its use. A block whose magnitude bound quantises
//                 to 0 is not read.
// Host:           each step is a lane function without branches, on LaneStructs, so that it is vectorised.
// Output:         stuffed MagSgn and VLC bytes, and the MEL symbols as uncoded bits for HtTerminateKernel.
// Errors:         a block with a magnitude of 2^bit_plane_count or more, or with more MagSgn bits than its capacity,
//                 sets the frame's `overflow_flag`, and is empty.
#pragma once

#include "codec/ht/encode_frame.h"
#include "codec/ht/tables.h"
#include "codec/layout/block_kernel.h"
#include "codec/runtime/simt/bit_ring.h"
#include "codec/tier1/block_reader.h"

namespace j2k {

// The bytes of a quad pair's state that its neighbours' contexts use: the exponents of its bottom row, and the
// significance of its second quad. The middle exponent is the maximum of the two inner samples.
struct NeighbourState {
  static constexpr u32 kLeftExponent = 0, kMiddleExponent = 1, kRightExponent = 2, kRho = 3;
};

struct HtCleanupStorage {
  // The host loads the neighbours of the first row and column too, and ignores them.
  static constexpr u32 kPaddingCount = kHostSchedule ? 1024 / 4 + 8 : 0;

  PackedBytes neighbour_states[kPaddingCount + 512];
  BitRing<512> magsgn;
  BitRing<64> vlc, mel;
};

// Encodes one block. If `RateControlled` is true, it quantises the stored coefficients, and may discard their least
// significant bit-planes. If `HasMidpoints` is true, they are a block decoder's output: see block_recoder.h.
template <bool Is32Bit, bool RateControlled, bool HasMidpoints = false>
class HtCleanupEncoder {
 public:
  J2K_FN HtCleanupEncoder(const HtEncodeFrame& frame, const CodeBlock& block, u32 block_index,
                          HtCleanupStorage& storage, const HtEncodeTables& tables)
      : reader_(frame.coefficients, block),
        storage_(storage),
        tables_(tables),
        bit_plane_count_(frame.coefficients.get_subband(block.band).bit_plane_count) {
    if constexpr (RateControlled) {
      multiplier_ = frame.get_requantiser(block).multiplier;
      discarded_plane_count_ = frame.count_discarded_planes(block, block_index, frame.discarded_planes_q16);
      // Fixed-point coefficients are quantised at the larger step, to which the rate-distortion thresholds then apply.
      if (multiplier_ != 0) multiplier_ = max(multiplier_ >> discarded_plane_count_, 1U);
    }
  }

  // Encodes the bit-planes from `cleanup_bit_plane` up to, but not including, `bit_plane_count`.
  J2K_FN HtCleanupEncoder(const CoefficientBuffer& coefficients, const CodeBlock& block, u32 cleanup_bit_plane,
                          u32 bit_plane_count, HtCleanupStorage& storage, const HtEncodeTables& tables)
      : reader_(coefficients, block),
        storage_(storage),
        tables_(tables),
        bit_plane_count_(bit_plane_count),
        discarded_plane_count_(cleanup_bit_plane) {}

  template <class Frame>
  J2K_FN HtStreamSizes encode_block(const Frame& frame, const HtBlockStreams& streams) {
    BitStuffer<ForwardStuffing, 512> magsgn(storage_.magsgn, streams.forward);
    BitStuffer<BackwardStuffing, 64> vlc(storage_.vlc, streams.vlc);
    storage_.mel.clear();
    run_on_lane0([&] { storage_.vlc.words[0] = 0xFFF; });  // Reserves the 12 bits of Scup.
    vlc.advance(12);
    u32 mel_symbol_count = 0;

    const auto count_zero_mel_symbols = [&](u32 first_pair) {
      mel_symbol_count += reader_.is_regular()
                              ? 2 * kWarpSize
                              : popcount(ballot([&](u32 lane) { return has_quad(first_pair + lane, 0); })) +
                                    popcount(ballot([&](u32 lane) { return has_quad(first_pair + lane, 1); }));
    };

    // The smallest Quad::values entry of a magnitude that exceeds the coded bit-planes.
    const auto overflow_value = static_cast<i32>(max(2U << bit_plane_count_ >> discarded_plane_count_, 2U) - 2);
    const u32 pair_count = reader_.get_pair_count();
    // From this pair index on, the neighbours above and to the left of an all-zero iteration are zero too.
    u32 zero_context_start = 0;
    const auto fetch_pairs = [&](u32 first_pair) {
      return map_lanes([&](u32 lane) { return reader_.prefetch_pair(first_pair + lane); });
    };
    Lanes<FetchedPair> prefetched;
    if constexpr (!kHostSchedule) prefetched = fetch_pairs(0);
    J2K_ROLLED
    for (u32 first_pair = 0; first_pair < pair_count; first_pair += kWarpSize) {
      const Lanes<FetchedPair> fetched = kHostSchedule ? fetch_pairs(first_pair) : prefetched;
      if constexpr (!kHostSchedule) prefetched = fetch_pairs(first_pair + kWarpSize);
      if (ballot([&](u32 lane) { return may_be_significant(fetched[lane]); }) != 0) {
        zero_context_start = first_pair + kWarpSize + (1U << reader_.get_row_log2()) + 1;
      } else if (first_pair >= zero_context_start) {
        for_each_lane([&](u32 lane) { *get_neighbour_state(first_pair, lane) = {}; });
        count_zero_mel_symbols(first_pair);
        continue;
      }
      LaneStructs<Pair> pairs;
      for_each_lane([&](u32 lane) {
        pairs.set(lane, analyse_pair(fetched[lane], first_pair + lane, *get_neighbour_state(first_pair, lane)));
      });
      for_each_lane([&](u32 lane) {
        pairs.set(lane, add_contexts(pairs.get(lane), first_pair + lane, get_neighbour_state(first_pair, lane)));
      });
      if (ballot([&](u32 lane) { return !pairs.get(lane).is_all_zero_context(); }) == 0) {
        count_zero_mel_symbols(first_pair);
        continue;
      }
      const auto is_first_row = [&](u32 lane) { return reader_.get_row(first_pair + lane) == 0; };
      LaneStructs<PairBounds> bounds;
      for_each_lane_nosync([&](u32 lane) { bounds.set(lane, compute_bounds(pairs.get(lane))); });
      // The look-ups have a lane function of their own, since the host cannot vectorise them.
      LaneStructs<Words<2>> entries;
      for_each_lane_nosync([&](u32 lane) {
        const u16* table = tables_.cxt_vlc[is_first_row(lane) ? 0 : 1];
        entries.set(lane, {table[bounds.get(lane).table_indices[0]], table[bounds.get(lane).table_indices[1]]});
      });
      LaneStructs<PairCode> codes;
      for_each_lane_nosync([&](u32 lane) {
        codes.set(lane, encode_pair(pairs.get(lane), bounds.get(lane), entries.get(lane), is_first_row(lane)));
      });
      const Lanes<u32> end_positions =
          warp_inclusive_sum(map_lanes([&](u32 lane) { return codes.get(lane).bit_counts; }));
      const BitCounts total{broadcast(end_positions, kWarpSize - 1)};
      if (ballot([&](u32 lane) { return bounds.get(lane).max_value >= overflow_value; }) != 0 ||
          magsgn.get_bit_count() + total.get_magsgn_count() > streams.max_magsgn_bits) {
        run_on_lane0([&] { store_relaxed_global(*frame.overflow_flag, 1); });
        return {};
      }
      LaneStructs<MagSgnColumns> columns;
      for_each_lane_nosync([&](u32 lane) { columns.set(lane, join_columns(pairs.get(lane), codes.get(lane))); });
      for_each_lane([&](u32 lane) {
        const PairCode code = codes.get(lane);
        const BitCounts start{end_positions[lane] - code.bit_counts};
        write_magsgn(pairs.get(lane), code, columns.get(lane), magsgn.get_bit_count() + start.get_magsgn_count());
        BitRing<64>::Writer(storage_.vlc, vlc.get_bit_count() + start.get_vlc_count())
            .put(code.vlc, BitCounts{code.bit_counts}.get_vlc_count());
        BitRing<64>::Writer(storage_.mel, mel_symbol_count + start.get_mel_count()).put(code.mel, 3);
      });
      magsgn.advance(total.get_magsgn_count());
      vlc.advance(total.get_vlc_count());
      mel_symbol_count += total.get_mel_count();
    }
    if (magsgn.get_bit_count() == 0) return {};
    for_each_strided(mel_symbol_count / 32 + 1,
                     [&](u32 i) { store<u32>(streams.mel_symbols + size_t{4} * i, storage_.mel.words[i]); });
    return {static_cast<u16>(ceil_div(magsgn.finish(), 8)), static_cast<u16>(vlc.finish()),
            static_cast<u16>(mel_symbol_count), static_cast<u16>(bit_plane_count_ - 1 - discarded_plane_count_)};
  }

 private:
  using FetchedPair = typename PairReader<Is32Bit>::FetchedPair;

  struct Quad {
    i32 values[4];  // 2 * (magnitude - 1) + sign, or -1 if the sample is insignificant.
    u32 insignificant_mask;
    u32 context, max_exponent_above;  // The maximum is over the four samples above the quad.
    u32 exists;

    J2K_FN u32 get_rho() const { return insignificant_mask ^ 15; }
  };
  struct Pair {
    Quad quads[2];

    // If this is true, each quad codes one MEL symbol of 0 and nothing else.
    J2K_FN bool is_all_zero_context() const {
      return (quads[0].get_rho() | quads[1].get_rho() | quads[0].context | quads[1].context) == 0;
    }
  };

  // The bit counts of the three streams, packed into one word so that one prefix sum covers them all.
  struct BitCounts {
    static constexpr u32 kVlcUnit = 1U << 14, kMelUnit = 1U << 24;
    u32 packed;

    J2K_FN u32 get_magsgn_count() const { return packed % kVlcUnit; }
    J2K_FN u32 get_vlc_count() const { return packed % kMelUnit / kVlcUnit; }
    J2K_FN u32 get_mel_count() const { return packed / kMelUnit; }
  };
  struct PairBounds {
    u32 exponent_bounds[2], u[2];
    u32 table_indices[2];  // In a table of HtEncodeTables::cxt_vlc.
    i32 max_value;         // The maximum of Quad::values.
  };
  struct PairCode {
    u32 bit_counts, vlc, mel;
    u32 magsgn_lengths[2];  // By quad: see get_magsgn_lengths.
  };

  // The MagSgn bits and bit counts of each column of a pair. The bits are valid only if they fit in the word.
  struct MagSgnColumns {
    u32 bits[4], lengths[4];
  };

  J2K_FN static u32 get_exponent(i32 value) { return find_msb_vectorised(value | 1) + 1; }

  J2K_FN PackedBytes* get_neighbour_state(u32 first_pair, u32 lane) const {
    return add_lane_index(storage_.neighbour_states + HtCleanupStorage::kPaddingCount, first_pair, lane);
  }

  J2K_FN bool has_quad(u32 pair_index, u32 quad_index) const {
    return reader_.contains(4 * reader_.get_column(pair_index) + 2 * quad_index, 2 * reader_.get_row(pair_index));
  }

  // A cheap early test, since at low rates most coefficients of the finest subbands quantise to 0.
  J2K_FN bool may_be_significant(const FetchedPair& fetched) const {
    u32 max_magnitude = 0;
    J2K_UNROLL_ALWAYS
    for (u32 n = 0; n < 8; ++n) {
      max_magnitude = RateControlled
                          ? max(max_magnitude, unsigned_abs(fetched.at(n / 2, n % 2)))
                          : max_magnitude | fetched.rows[n % 2].at[n / 2 % PairReader<Is32Bit>::kRowWordCount];
    }
    return can_quantise_to_nonzero(max_magnitude, RateControlled ? multiplier_ : 0);
  }

  // Rate-distortion thresholds in 1/256 of the quantiser step, tuned for PSNR on photographs. A quad's largest
  // magnitude must exceed a threshold by kExponentMargin to raise the quad's exponent, and exceed one step by
  // kSingleSampleMargin if it is the pair's only significant sample. The quad's other samples cost fewer bits,
  // especially at a small exponent, so they become significant at
  // kSignificanceThreshold + kThresholdPerExponent * index_bit_count.
  static constexpr i32 kExponentMargin = 56, kSingleSampleMargin = 48, kSignificanceThreshold = 216,
                       kThresholdPerExponent = 4;

  J2K_FN void quantise_pair(const FetchedPair& fetched, u32 pair_index, Pair& pair) const {
    // The dither differs from pair to pair, which keeps the coded size a smooth function of the quantiser step.
    const u32 dither = (pair_index * 8 + pair_index / kWarpSize * 88 + 4) % 256;
    const bool is_exact = multiplier_ == 0;
    const u32 index_shift = is_exact ? discarded_plane_count_ : 0;
    i32 magnitudes_q8[2][4];
    i32 maxima_q8[2] = {};
    i32 index_sum = 0;
    J2K_UNROLL_ALWAYS
    for (u32 n = 0; n < 8; ++n) {
      const u32 magnitude = unsigned_abs(fetched.at(n / 2, n % 2));
      const i32 magnitude_q8 = magnitudes_q8[n / 4][n % 4] =
          is_exact ? 256 * magnitude : requantise(magnitude, dither, multiplier_);
      maxima_q8[n / 4] = max(maxima_q8[n / 4], magnitude_q8);
      index_sum += magnitude_q8 >> 8;
    }
    J2K_UNROLL_ALWAYS
    for (u32 q = 0; q < 2; ++q) {
      const i32 margin = is_exact              ? 0
                         : maxima_q8[q] >= 512 ? kExponentMargin
                         : index_sum == 1      ? kSingleSampleMargin
                                               : 0;
      const i32 max_index = (maxima_q8[q] - margin) >> 8;
      const i32 index_bit_count = find_msb_vectorised(max(2 * max_index - 1, 1));
      const i32 index_limit = max_index > 0 ? 1 << index_bit_count : 0;
      const i32 threshold_q8 = is_exact ? 256 : kSignificanceThreshold + kThresholdPerExponent * index_bit_count;
      J2K_UNROLL_ALWAYS
      for (u32 n = 0; n < 4; ++n) {
        const i32 magnitude_q8 = magnitudes_q8[q][n];
        const i32 magnitude =
            (magnitude_q8 < threshold_q8 ? 0 : min(max(magnitude_q8 >> 8, 1), index_limit)) >> index_shift;
        pair.quads[q].values[n] = max(2 * magnitude - 2 + (fetched.at(2 * q + n / 2, n % 2) < 0 ? 1 : 0), -1);
      }
    }
  }

  // Computes the MagSgn values and the significance of a pair, and stores its NeighbourState in `state`.
  J2K_FN Pair analyse_pair(const FetchedPair& fetched, u32 pair_index, PackedBytes& state) const {
    Pair pair = {};
    if constexpr (RateControlled) quantise_pair(fetched, pair_index, pair);
    J2K_UNROLL_ALWAYS
    for (u32 q = 0; q < 2; ++q) {
      Quad& quad = pair.quads[q];
      quad.insignificant_mask = 0;
      J2K_UNROLL_ALWAYS
      for (i32 n = 3; n >= 0; --n) {
        const i32 sample = fetched.at(2 * q + n / 2, n % 2);
        if constexpr (HasMidpoints) {
          const auto magnitude = static_cast<i32>(unsigned_abs(sample) >> (discarded_plane_count_ + 1));
          quad.values[n] = max(2 * (magnitude - 1) + (sample < 0 ? 1 : 0), -1);
        }
        if constexpr (!RateControlled && !HasMidpoints) quad.values[n] = max(2 * sample - 2, -2 * sample - 1);
        quad.insignificant_mask = shift_in_top_bit(quad.insignificant_mask, quad.values[n]);
      }
      quad.exists = has_quad(pair_index, q);
    }
    const i32* first_values = pair.quads[0].values;
    const i32* second_values = pair.quads[1].values;
    state = PackedBytes::make(get_exponent(first_values[1]), get_exponent(max(first_values[3], second_values[1])),
                              get_exponent(second_values[3]), pair.quads[1].get_rho());
    return pair;
  }

  // Computes the context of each quad, and the largest exponent above it (T.814 7.3.5). `state` is that of `pair`.
  J2K_FN Pair add_contexts(Pair pair, u32 pair_index, const PackedBytes* state) const {
    const u32 pairs_per_row = 1U << reader_.get_row_log2();
    const u32 column = reader_.get_column(pair_index);
    const auto load_unless = [](bool is_outside, const PackedBytes* neighbour, u32 byte_index) {
      return kHostSchedule ? (*neighbour)[byte_index] & (u32{is_outside} - 1)
             : is_outside  ? 0
                           : (*neighbour)[byte_index];
    };
    const u32 previous_rho[] = {load_unless(column == 0, state - 1, NeighbourState::kRho), pair.quads[0].get_rho()};
    const bool is_first_row = pair_index < pairs_per_row;
    // The first row loads other states and ignores them, which avoids a branch.
    const PackedBytes* above = state - (is_first_row && !kHostSchedule ? 0 : pairs_per_row);
    const u32 exponents_above[] = {
        max(above[0][NeighbourState::kLeftExponent],
            load_unless(column == 0, above - 1, NeighbourState::kRightExponent)),
        above[0][NeighbourState::kMiddleExponent],
        max(above[0][NeighbourState::kRightExponent],
            load_unless(column == pairs_per_row - 1, above + 1, NeighbourState::kLeftExponent))};
    J2K_UNROLL_ALWAYS
    for (u32 q = 0; q < 2; ++q) {
      Quad& quad = pair.quads[q];
      quad.max_exponent_above = select_vectorised(is_first_row, 0, max(exponents_above[q], exponents_above[q + 1]));
      const u32 first_row_context = get_first_row_context(previous_rho[q]);
      const u32 context =
          min(exponents_above[q], 1U) + 2 * min(previous_rho[q] / 4, 1U) + 4 * min(exponents_above[q + 1], 1U);
      quad.context =
          select_vectorised(quad.exists == 0, 0, select_vectorised(is_first_row, first_row_context, context));
    }
    return pair;
  }

  J2K_FN static PairBounds compute_bounds(const Pair& pair) {
    PairBounds bounds = {};
    J2K_UNROLL_ALWAYS
    for (u32 q = 0; q < 2; ++q) {
      const Quad& quad = pair.quads[q];
      const i32* values = quad.values;
      const u32 kappa = predict_exponent(quad.get_rho(), quad.max_exponent_above);
      const i32 max_value = max(max(values[0], values[1]), max(values[2], values[3]));
      bounds.max_value = q == 0 ? max_value : max(bounds.max_value, max_value);
      const u32 exponent_bound = bounds.exponent_bounds[q] = max(get_exponent(max_value), kappa);
      bounds.u[q] = exponent_bound - kappa;
      // If u is nonzero, the codeword also signals which samples reach the exponent bound.
      const u32 max_value_below_bound =
          get_low_bits(~0U, select_vectorised(bounds.u[q] != 0, exponent_bound - 1, exponent_bound));
      u32 table_index = quad.context << 4 | quad.insignificant_mask;
      J2K_UNROLL_ALWAYS
      for (i32 n = 3; n >= 0; --n) table_index = shift_in_top_bit(table_index, max_value_below_bound - values[n]);
      bounds.table_indices[q] = table_index;
    }
    return bounds;
  }

  J2K_FN u32 get_u_code(u32 u) const {
    if constexpr (kHostSchedule) return HtEncodeTables::make_u_vlc_entry(u);
    return tables_.u_vlc[u];
  }

  J2K_FN PairCode encode_pair(const Pair& pair, const PairBounds& bounds, Words<2> entries, bool is_first_row) const {
    PairCode code = {};
    u32 vlc_bit_count = 0;
    u32 mel_symbol_count = 0;
    const auto put_vlc = [&](u32 bits, u32 bit_count) {
      code.vlc |= bits << vlc_bit_count;
      vlc_bit_count += bit_count;
    };
    const auto put_mel = [&](bool is_coded, bool symbol) {
      if (!kHostSchedule && !is_coded) return;
      code.mel |= (u32{is_coded} & u32{symbol}) << mel_symbol_count;
      mel_symbol_count += u32{is_coded};
    };
    const u32* u = bounds.u;
    J2K_UNROLL_ALWAYS
    for (u32 q = 0; q < 2; ++q) {
      const Quad& quad = pair.quads[q];
      const u32 entry = entries.at[q];
      put_vlc(entry >> 8, entry >> 4 & 7);
      put_mel((quad.exists != 0) & (quad.context == 0), quad.get_rho() != 0);
      code.magsgn_lengths[q] = get_magsgn_lengths(quad.get_rho(), entry & 15, bounds.exponent_bounds[q]);
    }
    u32 first_u_code = get_u_code(u[0]);
    u32 second_u_code = get_u_code(u[1]);
    const bool has_u_symbol = is_first_row & (min(u[0], u[1]) != 0);  // T.814 7.3.6.
    if (kHostSchedule || has_u_symbol) {
      const bool both_exceed_2 = has_u_symbol & (min(u[0], u[1]) > 2);
      put_mel(has_u_symbol, both_exceed_2);
      const u32 u_offset = select_vectorised(both_exceed_2, 2, 0);
      first_u_code = get_u_code(u[0] - u_offset);
      second_u_code =
          select_vectorised(has_u_symbol & (u[0] > 2) & (u[1] <= 2), 1U << 8 | (u[1] - 1), get_u_code(u[1] - u_offset));
    }
    put_vlc(first_u_code & 0xFF, first_u_code >> 8 & 0xFF);
    put_vlc(second_u_code & 0xFF, second_u_code >> 8 & 0xFF);
    put_vlc(first_u_code >> 16 & 0xFF, first_u_code >> 24);
    put_vlc(second_u_code >> 16 & 0xFF, second_u_code >> 24);
    code.bit_counts = sum_bytes(code.magsgn_lengths[0] + code.magsgn_lengths[1]) + vlc_bit_count * BitCounts::kVlcUnit +
                      mel_symbol_count * BitCounts::kMelUnit;
    return code;
  }

  // `index` is 4 * quad + sample.
  J2K_FN static u32 get_sample_length(const PairCode& code, u32 index) {
    return code.magsgn_lengths[index / 4] >> 8 * (index % 4) & 0xFF;
  }
  J2K_FN static u32 get_sample_bits(const Pair& pair, const PairCode& code, u32 index) {
    return get_low_bits(pair.quads[index / 4].values[index % 4], get_sample_length(code, index));
  }

  J2K_FN static MagSgnColumns join_columns(const Pair& pair, const PairCode& code) {
    MagSgnColumns columns;
    J2K_UNROLL_ALWAYS
    for (u32 x = 0; x < 4; ++x) {
      columns.bits[x] = get_sample_bits(pair, code, 2 * x) |
                        shift_left(get_sample_bits(pair, code, 2 * x + 1), get_sample_length(code, 2 * x));
      columns.lengths[x] = get_sample_length(code, 2 * x) + get_sample_length(code, 2 * x + 1);
    }
    return columns;
  }

  J2K_FN void write_magsgn(const Pair& pair, const PairCode& code, const MagSgnColumns& columns,
                           u32 bit_position) const {
    BitRing<512>::Writer writer(storage_.magsgn, bit_position);
    J2K_UNROLL_ALWAYS
    for (u32 q = 0; q < 2; ++q) {
      const u32 left_length = columns.lengths[2 * q], right_length = columns.lengths[2 * q + 1];
      if (left_length + right_length <= 32) {
        writer.put(columns.bits[2 * q] | shift_left(columns.bits[2 * q + 1], left_length), left_length + right_length);
      } else if constexpr (Is32Bit) {
        J2K_UNROLL_ALWAYS
        for (u32 n = 4 * q; n < 4 * q + 4; ++n) writer.put(get_sample_bits(pair, code, n), get_sample_length(code, n));
      } else {
        writer.put(columns.bits[2 * q], left_length);
        writer.put(columns.bits[2 * q + 1], right_length);
      }
    }
  }

  PairReader<Is32Bit> reader_;
  HtCleanupStorage& storage_;
  const HtEncodeTables& tables_;
  u32 bit_plane_count_;
  u32 multiplier_ = 0, discarded_plane_count_ = 0;
};

template <bool RateControlled>
struct HtCleanupKernel : BlockKernel<HtEncodeFrame> {
  static constexpr const char* kName = "ht-cleanup";
  using SharedStorage = HtCleanupStorage;
  using Tables = HtEncodeTables;
  static constexpr u32 kWarpsPerBlock = 8;

  const Tables* tables;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& storage, const Tables& shared_tables) const {
    const HtEncodeFrame& frame = frames[frame_index];
    const CodeBlock block = blocks[work_item];
    if (RateControlled && frame.keeps_previous_data(block, work_item)) return;
    if (!can_quantise_to_nonzero(frame.coefficients.get_magnitude_bound(work_item),
                                 RateControlled ? frame.get_requantiser(block).multiplier : 0))
      return run_on_lane0([&] { frame.stream_sizes[work_item] = {}; });
    const HtBlockStreams streams(frame, block, work_item);
    const HtStreamSizes sizes =
        frame.coefficients.get_subband(block.band).is_32bit
            ? HtCleanupEncoder<true, RateControlled>(frame, block, work_item, storage, shared_tables)
                  .encode_block(frame, streams)
            : HtCleanupEncoder<false, RateControlled>(frame, block, work_item, storage, shared_tables)
                  .encode_block(frame, streams);
    run_on_lane0([&] { frame.stream_sizes[work_item] = sizes; });
  }
};

}  // namespace j2k
