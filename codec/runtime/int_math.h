// Integer type aliases and rounding functions.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace j2k {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

// Requires divisor > 0 and dividend > -divisor.
template <class T, class U>
constexpr T ceil_div(T dividend, U divisor) {
  return (dividend + static_cast<T>(divisor) - 1) / static_cast<T>(divisor);
}

template <class T, class U>
constexpr T round_up(T value, U multiple) {
  return ceil_div(value, multiple) * static_cast<T>(multiple);
}

// Requires -1022 <= exponent <= 1023. Unlike ldexp, it needs no library call.
constexpr double get_power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<u64>(1023 + exponent) << 52);
}

}  // namespace j2k
