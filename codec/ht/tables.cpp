#include "codec/ht/tables.h"

#include <bit>
#include <span>

#include "codec/ht/cxtvlc_tables.h"

namespace j2k {
namespace {

const std::span<const CxtVlcRow> kCxtVlcCodes[] = {kFirstRowCode, kLaterRowCode};

constexpr UVlcCode kEmptyUVlcCode{0, 0, 0, 0};

// Returns the code whose prefix is in the low bits of `bits`.
UVlcCode find_u_vlc_code(u32 bits) {
  for (const UVlcCode& code : kUVlcCodes) {
    if (bits % (1U << code.prefix_length) == code.prefix) return code;
  }
  return kEmptyUVlcCode;
}

}  // namespace

HtEncodeTables HtEncodeTables::make() {
  HtEncodeTables tables{};
  auto& [cxt_vlc, u_vlc] = tables;
  const auto get_bit_cost = [](u32 entry) { return static_cast<int>(entry >> 4 & 7) - std::popcount(entry & 15); };
  for (u32 table_index = 0; table_index < 2; ++table_index) {
    for (const CxtVlcRow& row : kCxtVlcCodes[table_index]) {
      const u32 entry = row.codeword << 8 | row.length << 4 | row.emb_k;
      for (u32 at_bound_mask = 0; at_bound_mask < 16; ++at_bound_mask) {
        if ((at_bound_mask != 0) != (row.u_off != 0) || (at_bound_mask & row.emb_k) != row.emb_1) continue;
        u16& best_entry = cxt_vlc[table_index][row.context << 8 | (row.rho ^ 15) << 4 | at_bound_mask];
        if (best_entry == 0 || get_bit_cost(entry) < get_bit_cost(best_entry)) best_entry = entry;
      }
    }
  }
  for (u32 u = 0; u < std::size(u_vlc); ++u) u_vlc[u] = make_u_vlc_entry(u);
  return tables;
}

MelTable MelTable::make() {
  const auto get_first_state_index = [](u32 state) {
    u32 state_index = 0;
    while (state-- > 0) state_index += 1U << get_mel_exponent(state);
    return state_index;
  };
  const auto make_transition = [&](u32 state, u32 run_length, u32 symbols, u32 symbol_count) {
    u32 bits = 0;
    u32 length = 0;
    for (; symbol_count > 0; --symbol_count, symbols >>= 1) {
      const bool is_full_run = (symbols & 1) == 0;
      if (is_full_run && ++run_length < 1U << get_mel_exponent(state)) continue;
      const u32 code_length = is_full_run ? 1 : get_mel_exponent(state) + 1;
      bits = bits << code_length | (is_full_run ? 1 : run_length);
      length += code_length;
      run_length = 0;
      state = get_next_mel_state(state, is_full_run);
    }
    return (get_first_state_index(state) + run_length) << 25 | bits << 5 | length;
  };
  MelTable table{};
  for (u32 state = 0, state_index = 0; state_index < kStateCount; ++state) {
    for (u32 run_length = 0; run_length < 1U << get_mel_exponent(state); ++run_length, ++state_index) {
      for (u32 input = 0; input < kEndInput; ++input)
        table.transitions[input][state_index] =
            make_transition(state, run_length, input % kSingleSymbolInput, input < kSingleSymbolInput ? 4 : 1);
      table.transitions[kEndInput][state_index] = run_length == 0 ? 0 : 1U << 5 | 1;  // A partial run is coded as full.
    }
  }
  return table;
}

HtDecodeTables HtDecodeTables::make() {
  HtDecodeTables tables{};
  auto& [cxt_vlc, u_vlc] = tables;
  for (u32 table_index = 0; table_index < 2; ++table_index) {
    for (const CxtVlcRow& row : kCxtVlcCodes[table_index]) {
      for (u32 bits = row.codeword; bits < 128; bits += 1U << row.length) {
        const u32 next_context = table_index != 0 ? (row.rho > 3 ? 2 : 0) : get_first_row_context(row.rho);
        const u32 bottom_significance = (row.rho >> 1 & 1) | (row.rho >> 2 & 2);
        cxt_vlc[table_index][row.context << 7 | bits] = QuadWord::pack_patterns(row.rho, row.emb_k, row.emb_1) << 16 |
                                                        bottom_significance << 12 | next_context << 9 | row.u_off << 8 |
                                                        row.length;
      }
    }
  }
  for (u32 index = 0; index < std::size(u_vlc); ++index) {
    const u32 mode = index >> 6;
    UVlcCode first_code = mode == 0 || mode == 2 ? kEmptyUVlcCode : find_u_vlc_code(index);
    const u32 remaining_bits = index >> first_code.prefix_length;
    UVlcCode second_code = mode < 2 ? kEmptyUVlcCode : find_u_vlc_code(remaining_bits);
    // The two values of u do not both exceed 2, so one bit codes the second.
    if (mode == 4 && first_code.base > 2) second_code = {1 + (remaining_bits & 1), 0, 1, 0};
    if (mode == 5) {
      first_code.base += 2;
      second_code.base += 2;
    }
    const u32 total_prefix_length = first_code.prefix_length + second_code.prefix_length;
    u_vlc[index] = second_code.suffix_length << 27 | first_code.suffix_length << 24 | second_code.base << 20 |
                   first_code.base << 16 | total_prefix_length << 5 |
                   (total_prefix_length + first_code.suffix_length + second_code.suffix_length);
  }
  return tables;
}

}  // namespace j2k
