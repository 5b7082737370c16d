#include "codec/part1/passes/mq_tables.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <iterator>

namespace j2k {
namespace {

// T.800 table C.2.
struct MqState {
  u32 qe, next_mps, next_lps, switch_mps;
};
constexpr MqState kMqStates[] = {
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

// T.800 table D.1, for LL and LH. HL swaps the first two counts.
u32 get_significance_context(u32 horizontal, u32 vertical, u32 diagonal) {
  if (horizontal == 2) return 8;
  if (horizontal == 1) return vertical != 0 ? 7 : diagonal != 0 ? 6 : 5;
  return vertical != 0 ? 2 + vertical : std::min(diagonal, 2U);
}

// T.800 table D.1, for HH.
u32 get_hh_significance_context(u32 horizontal_and_vertical, u32 diagonal) {
  if (diagonal >= 3) return 8;
  return 3 * diagonal + std::min(horizontal_and_vertical, diagonal == 2 ? 1U : 2U);
}

}  // namespace

const MqTables& MqTables::get() {
  static const MqTables kTables = make_tables();
  return kTables;
}

MqTables MqTables::make_tables() {
  MqTables tables{};
  for (u32 index = 0; index < 2 * std::size(kMqStates); ++index) {
    const MqState& state = kMqStates[index / 2];
    const u32 mps = index % 2;
    tables.states[index] =
        state.qe << 16 | (2 * state.next_lps + (mps ^ state.switch_mps)) << 8 | (2 * state.next_mps + mps);
  }
  for (u32 index = 0; index < std::size(tables.significance[0]); ++index) {
    const u32 horizontal = std::popcount(index & 0x012);
    const u32 vertical = std::popcount(index & 0x140);
    const u32 diagonal = std::popcount(index & 0x02D);
    tables.significance[0][index] = get_significance_context(horizontal, vertical, diagonal);
    tables.significance[1][index] = get_significance_context(vertical, horizontal, diagonal);
    tables.significance[2][index] = get_hh_significance_context(horizontal + vertical, diagonal);
  }
  for (auto& table : tables.significance) table[kRunModeIndex] = MqContext::kRun;
  for (u32 index = 0; index < std::size(tables.sign); ++index) {  // T.800 tables D.2 and D.3.
    const auto get_contribution = [&](u32 shift) {
      return (index >> shift & 1) != 0 ? 1 - static_cast<i32>(index >> shift & 2) : 0;
    };
    const auto get_pair_contribution = [&](u32 shift) {
      return std::clamp(get_contribution(shift) + get_contribution(shift + 2), -1, 1);
    };
    const i32 sum = 3 * get_pair_contribution(4) + get_pair_contribution(0);
    tables.sign[index] = (MqContext::kSign + std::abs(sum)) << 8 | (sum < 0 ? 1 : 0);
  }
  return tables;
}

}  // namespace j2k
