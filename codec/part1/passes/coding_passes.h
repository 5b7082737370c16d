// The three coding passes of Part 1 over one stripe chunk (T.800 D.3).
//
// Each pass is a loop that codes one sample per iteration and has the same body for all lanes, whatever their data. An
// iteration ends with a branch-free lookup of the next sample, so that those loads overlap the arithmetic. After the
// last sample, the lookup reads the padding columns and its result is unused.
//
// The host's schedule has the same steps, but branches around those that a sample does not need: it loads a column or a
// sample group once, and looks up a sign's context only for a sample that has become significant.
#pragma once

#include "codec/part1/passes/mq_contexts.h"
#include "codec/part1/passes/stripe_chunk.h"

namespace j2k {

// `Coder` is MqDecoder or MqEncoder. Each decision is passed its source bit, which only the encoder has and uses.
template <class Coder>
class CodingPasses {
 public:
  using Decision = typename Coder::Decision;

  J2K_FN CodingPasses(SharedMemory shared_memory, u32 tables_address, u32 contexts_address, u32 orientation,
                      const Coder& mq_coder)
      : shared_memory_(shared_memory),
        tables_address_(tables_address),
        contexts_address_(contexts_address),
        significance_address_(tables_address + offsetof(MqTables, significance) +
                              sizeof MqTables::significance[0] * (orientation == 3 ? 2 : orientation % 2)),
        mq_coder_(mq_coder) {}

  J2K_FN Coder& get_mq_coder() { return mq_coder_; }
  // Returns the number of samples that significance propagation has made significant since the last call. Only the
  // encoder counts them.
  J2K_FN u32 take_new_significant_count() {
    const u32 count = new_significant_count_;
    new_significant_count_ = 0;
    return count;
  }
  J2K_FN void reset_contexts() const { mq_coder_.reset_contexts(contexts_address_); }

  // Magnitude refinement. `work_mask` has a bit for each 4x4 sample group that has samples to refine. The next sample's
  // context does not depend on the current decision, so the two computations overlap.
  J2K_FN void code_refinement(const StripeChunk<Coder::kIsEncoder>& chunk, u32 work_mask) {
    const u32 one = load_constant(offsetof(Constants, one), Constants{}.one);
    const u32 weights =
        load_constant(offsetof(Constants, refinement_context_weights), Constants{}.refinement_context_weights);
    i32 group_index = 0;
    i32 next_index = find_msb(work_mask);
    u32 pending_samples = 0;
    u32 address = 0;
    u32 bit = 0;
    u32 flags = 0;
    u32 context = 0;
    u32 source_bits = 0;
    const auto advance_sample = [&] {
      if (!kHostSchedule || pending_samples == 0) {
        if (pending_samples == 0) group_index = next_index;
        if (kHostSchedule && group_index < 0) return;
        address = chunk.get_column_address(4 * group_index);
        const u32 group_samples = shared_memory_.get<u16>(address + 3 * kLaneEntryStride);
        flags = shared_memory_.get<u16>(address + 2 * kLaneEntryStride) +
                (shared_memory_.get<u16>(address + kLaneEntryStride) << 16);
        if (Coder::kIsEncoder) source_bits = shared_memory_.get<u16>(address);
        next_index = find_next_bit(work_mask, group_index);
        if (pending_samples == 0) pending_samples = group_samples;
      }
      const u32 sample_index = find_nonzero_msb(pending_samples);
      bit = shift_left(one, sample_index);
      pending_samples ^= bit;
      context = dp4a(shift_right(flags, sample_index) & 0x00010001, weights,
                     contexts_address_ + MqContext::kRefinement * kLaneEntryStride);
    };
    advance_sample();
    u32 decoded_bits = 0;
    do {  // NOLINT(bugprone-infinite-loop): advance_sample updates `group_index`.
      const u32 entry = shared_memory_.get<u32>(context);
      const u32 current_address = address;
      const u32 current_bit = bit;
      const u32 current_context = context;
      const bool ends_group = pending_samples == 0;
      const bool source_bit = (source_bits & bit) != 0;
      mq_coder_.transfer_bytes();
      if (!kHostSchedule) advance_sample();
      const Decision decision = mq_coder_.code_decision(entry, 0, source_bit);
      decoded_bits = select_branchless(decision.value, decoded_bits | current_bit, decoded_bits);
      if (!Coder::kIsEncoder) shared_memory_.set<u16>(current_address, decoded_bits);
      if (ends_group) decoded_bits = 0;
      mq_coder_.update_context(decision, current_context);
      if (kHostSchedule) advance_sample();
    } while (group_index >= 0);
  }

  // Significance propagation or cleanup. `work_mask` has a bit for each column that has samples to code. An iteration
  // codes one sample with its sign, or one all-zero column in run-length mode.
  template <PassType P>
  J2K_FN void code_significance(const StripeChunk<Coder::kIsEncoder>& chunk, u32 work_mask) {
    // In significance propagation, some lane of a warp nearly always codes a sign, so a branch would save nothing.
    constexpr bool kAlwaysCodesSign = P == PassType::propagation && !kHostSchedule;
    constexpr u32 kSignificant = 0x002;
    constexpr u32 kNegativeOrVisited = 0x200;
    Cursor<P> cursor{*this, chunk, work_mask};
    cursor.advance();
    do {
      const u32 context = contexts_address_ + cursor.context * kLaneEntryStride;
      u32 sign_context = cursor.get_sign_context();
      const u32 entry = shared_memory_.get<u32>(context);
      u32 sign_entry = shared_memory_.get<u32>(sign_context);
      mq_coder_.transfer_bytes();
      const Decision significant =
          mq_coder_.code_decision(entry, 0, (cursor.source_bits & (cursor.is_run_mode ? 15 : cursor.bit)) != 0);
      if (kHostSchedule) mq_coder_.update_context(significant, context);
      Decision negative;
      cursor.pending_samples = cursor.is_run_mode ? 0 : cursor.pending_samples ^ cursor.bit;
      // The column's state gains this value times the sample's bit.
      u32 state_multiplier = P == PassType::propagation ? kNegativeOrVisited : 0;
      if constexpr (kAlwaysCodesSign) {
        negative = mq_coder_.code_decision(significant.value ? sign_entry : 0, cursor.sign, cursor.is_negative());
        if (Coder::kIsEncoder && significant.value) ++new_significant_count_;
        state_multiplier = !significant.value ? kNegativeOrVisited
                           : negative.value   ? kSignificant | kNegativeOrVisited
                                              : kSignificant;
        cursor.add_pending_neighbours(significant.value ? cursor.bit : 0);
      } else if (significant.value) {
        if constexpr (kHostSchedule) {
          cursor.look_up_sign();
          sign_context = cursor.get_sign_context();
          sign_entry = shared_memory_.get<u32>(sign_context);
        }
        if (cursor.is_run_mode) {  // With no significant neighbour, the sign's context is the same for all four rows.
          mq_coder_.transfer_bytes();
          cursor.bit = select_branchless(mq_coder_.code_uniform((cursor.source_bits & 12) == 0), 2U, 8U);
          cursor.bit = select_branchless(mq_coder_.code_uniform((cursor.source_bits & cursor.bit) == 0),
                                         cursor.bit >> 1, cursor.bit);
          cursor.pending_samples = cursor.bit - 1;
        }
        negative = mq_coder_.code_decision(sign_entry, cursor.sign, cursor.is_negative());
        mq_coder_.update_context(negative, sign_context);
        state_multiplier = select_branchless(negative.value, kSignificant | kNegativeOrVisited, kSignificant);
        if constexpr (P == PassType::propagation) {
          if (Coder::kIsEncoder) ++new_significant_count_;
          cursor.add_pending_neighbours(cursor.bit);
        }
      }
      cursor.column += state_multiplier * cursor.bit;
      shared_memory_.set<u16>(cursor.address, cursor.column);
      cursor.advance();
      if (!kHostSchedule) mq_coder_.update_context(significant, context);
      if constexpr (kAlwaysCodesSign) mq_coder_.update_context(negative, sign_context);
    } while (cursor.index >= 0);
  }

  // Decodes the segmentation symbol and returns whether it is 1010 (T.800 D.5).
  J2K_FN bool check_segmentation_symbol() {
    u32 symbol = 0;
    J2K_ROLLED
    for (u32 i = 0; i < 4; ++i) {
      mq_coder_.transfer_bytes();
      symbol = 2 * symbol + (mq_coder_.code_uniform(i % 2 == 0) ? 1 : 0);
    }
    return symbol == 0b1010;
  }

 private:
  using Constants = MqTables::Constants;

  J2K_FN u32 load_constant(u32 offset, u32 value) const {
    return shared_memory_.get_constant(tables_address_ + offset, value);
  }
  // Returns the highest set bit of `work_mask` below bit `index`, or -1 if there is none.
  J2K_FN static i32 find_next_bit(u32 work_mask, i32 index) { return find_msb(get_low_bits(work_mask, index)); }

  // The sample that is to be coded next, and its contexts.
  template <PassType P>
  struct Cursor {
    const CodingPasses& passes;
    const StripeChunk<Coder::kIsEncoder>& chunk;
    u32 work_mask;
    u32 one = passes.load_constant(offsetof(Constants, one), Constants{}.one);
    u32 significance_side_weights =
        passes.load_constant(offsetof(Constants, significance_side_weights), Constants{}.significance_side_weights);
    u32 significance_centre_weights =
        passes.load_constant(offsetof(Constants, significance_centre_weights), Constants{}.significance_centre_weights);
    u32 sign_side_weights = passes.load_constant(offsetof(Constants, sign_side_weights), Constants{}.sign_side_weights);
    u32 sign_centre_weights =
        passes.load_constant(offsetof(Constants, sign_centre_weights), Constants{}.sign_centre_weights);
    u32 sign_context_weights =
        passes.load_constant(offsetof(Constants, sign_context_weights), Constants{}.sign_context_weights);

    i32 index = 0, next_index = find_msb(work_mask);  // The current column, and the next one in `work_mask`.
    u32 pending_samples = 0;                          // The current column's rows that are still to be coded.
    u32 address = 0, column = 0, side_columns = 0, row = 0, bit = 0;
    u32 uncoded_rows = 0, right_uncoded_rows = 0;  // Rows that are neither significant nor visited.
    u32 context = 0, sign = 0;
    u32 source_bits = 0;
    bool is_run_mode = false;

    J2K_FN bool is_negative() const { return (source_bits >> 8 & bit) != 0; }

    J2K_FN u32 get_sign_context() const { return dp4a(sign, sign_context_weights, passes.contexts_address_); }

    J2K_FN void advance() {
      const bool starts_column = pending_samples == 0;
      if (starts_column) index = next_index;
      is_run_mode = false;
      if (kHostSchedule && index < 0) return;
      if (!kHostSchedule || starts_column) load_column(starts_column);
      row = find_nonzero_msb(pending_samples);
      bit = shift_left(one, row);
      const u32 table =
          is_run_mode ? passes.significance_address_ + MqTables::kRunModeIndex : passes.significance_address_;
      context =
          kHostSchedule && is_run_mode
              ? MqContext::kRun
              : passes.shared_memory_.template get<u8>(dp4a(get_sides() & 0x00070007, significance_side_weights,
                                                            dp4a(get_centre(), significance_centre_weights, table)));
      if (!kHostSchedule) look_up_sign();
    }

    // The GPU's schedule reloads the column for each of its samples, which avoids a branch.
    J2K_FN void load_column(bool starts_column) {
      const SharedMemory shared_memory = passes.shared_memory_;
      address = chunk.get_column_address(index);
      const u32 left = shared_memory.get<u16>(address + kLaneEntryStride);
      const u32 right = shared_memory.get<u16>(address - kLaneEntryStride);
      column = shared_memory.get<u16>(address);
      if (Coder::kIsEncoder) source_bits = shared_memory.get<u16>(address + 2);
      const i32 following_index = find_next_bit(work_mask, index);
      if (starts_column || P == PassType::cleanup) next_index = following_index;
      const u32 neighbourhood = left | column | right;
      uncoded_rows = ~(column >> 1 | column >> 9) & 15;
      if (starts_column)
        pending_samples = P == PassType::propagation
                              ? uncoded_rows & (neighbourhood | neighbourhood >> 1 | neighbourhood >> 2)
                              : uncoded_rows;
      right_uncoded_rows = ~(right | right >> 8) & 0x1E;
      is_run_mode = P == PassType::cleanup && starts_column && ((neighbourhood & 0x3F) | (uncoded_rows ^ 15)) == 0;
      side_columns = left + (right << 16);
    }

    J2K_FN u32 get_sides() const { return shift_right(side_columns, row); }
    J2K_FN u32 get_centre() const { return shift_right(column, row) & 0x0505; }
    J2K_FN void look_up_sign() {
      sign = passes.shared_memory_.template get<u16>(
          dp4a(get_sides() & 0x02020202, sign_side_weights,
               dp4a(get_centre(), sign_centre_weights, passes.tables_address_)) +
          offsetof(MqTables, sign));
    }

    // A sample that has become significant adds its later neighbours to the significance propagation pass.
    J2K_FN void add_pending_neighbours(u32 sample_bit) {
      pending_samples |= sample_bit >> 1 & uncoded_rows;
      next_index = select_branchless((right_uncoded_rows & 7 * sample_bit) != 0, index - 1, next_index);
    }
  };

  SharedMemory shared_memory_;
  u32 tables_address_, contexts_address_, significance_address_;  // In shared memory.
  Coder mq_coder_;
  u32 new_significant_count_ = 0;
};

}  // namespace j2k
