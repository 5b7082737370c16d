// Scalar operations of one lane. Each has a GPU and a host implementation, which give identical results.
#pragma once

#include <atomic>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>
#include <utility>

#include "codec/runtime/int_math.h"

#ifdef __CUDACC__
#define J2K_FN __device__ __forceinline__
#define J2K_UNROLL _Pragma("unroll")
#define J2K_UNROLL_TWICE _Pragma("unroll 2")
#define J2K_ROLLED _Pragma("unroll 1")
#define J2K_VECTOR J2K_UNROLL
#define J2K_UNROLL_ALWAYS J2K_UNROLL
#else
#define J2K_FN inline
#define J2K_UNROLL
#define J2K_UNROLL_TWICE
#define J2K_ROLLED
// Unrolls a short loop on the host too, where the compiler would not unroll one around a lane function or another loop.
#define J2K_UNROLL_ALWAYS _Pragma("GCC unroll 32")
// Keeps a short loop rolled so that the compiler vectorises it, which it seldom does after unrolling.
#define J2K_VECTOR _Pragma("GCC unroll 1")
#endif

namespace j2k {

// Selects between two schedules of the same operations. A GPU thread avoids branches, on which its warp would diverge,
// and issues its loads early. The host predicts branches and reorders loads itself, so it skips unneeded work instead,
// and groups the lanes' work into loops that it can vectorise. The tests with reversed lanes use the GPU's schedule.
#if defined(__CUDACC__) || defined(J2K_REVERSE_LANES)
inline constexpr bool kHostSchedule = false;
#else
inline constexpr bool kHostSchedule = true;
#endif

template <class T>
constexpr T min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
constexpr T max(T a, T b) {
  return a > b ? a : b;
}

constexpr u32 unsigned_abs(i32 value) { return value < 0 ? 0U - value : value; }

// A fixed-size array that stays in registers, and is loaded or stored as a unit.
template <class T, u32 Count>
struct RegisterArray {
  T at[Count];
};
template <u32 Count>
using Words = RegisterArray<u32, Count>;

// Adding this to an integer below it puts that integer in the low bits of the float.
inline constexpr float kFloatBias = 0x1p23F;

// Returns the alignment that a vector load or store of `bytes` bytes requires.
constexpr u32 get_access_alignment(u32 bytes) { return min(16U, bytes & (0U - bytes)); }

#ifdef __CUDACC__

// Returns the index of the highest bit that differs from the sign, or -1 if there is none.
J2K_FN i32 find_msb(i32 value) {
  i32 bit_index;
  asm("bfind.s32 %0, %1;" : "=r"(bit_index) : "r"(value));
  return bit_index;
}
J2K_FN i32 find_msb(u32 value) {
  i32 bit_index;
  asm("bfind.u32 %0, %1;" : "=r"(bit_index) : "r"(value));
  return bit_index;
}

J2K_FN u32 bit_length(u32 value) { return find_msb(value) + 1; }
// Returns the lowest `count` bits of `value`, or all of them if count >= 32.
J2K_FN u32 get_low_bits(u32 value, u32 count) {
  u32 bits;
  asm("szext.clamp.u32 %0, %1, %2;" : "=r"(bits) : "r"(value), "r"(count));
  return bits;
}
// Both shifts return 0 if count >= 32.
J2K_FN u32 shift_left(u32 value, u32 count) { return __funnelshift_lc(0, value, count); }
J2K_FN u32 shift_right(u32 value, u32 count) { return __funnelshift_rc(value, 0, count); }
// Requires value != 0.
J2K_FN u32 count_leading_zeros(u32 value) {
  u32 count;
  asm("bfind.shiftamt.u32 %0, %1;" : "=r"(count) : "r"(value));
  return count;
}
// Returns `sum` plus the dot product of the two words' bytes. The instruction does not occupy the integer ALU pipeline.
J2K_FN u32 dp4a(u32 first, u32 second, u32 sum) { return __dp4a(first, second, sum); }
// Returns `condition ? if_true : if_false` without a branch, for a condition that is unpredictable.
template <class T>
J2K_FN T select_branchless(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}
// Returns min(first + second, limit).
J2K_FN u32 add_min(u32 first, u32 second, u32 limit) { return __viaddmin_u32(first, second, limit); }
J2K_FN i32 add_min(i32 first, i32 second, i32 limit) { return __viaddmin_s32(first, second, limit); }
J2K_FN u32 reverse_bits(u32 value) { return __brev(value); }
J2K_FN u32 count_trailing_zeros(u32 value) { return __clz(__brev(value)); }
J2K_FN u32 popcount(u32 value) { return __popc(value); }
// Both shift high:low by `count` modulo 32. funnel_left returns the high word, and funnel_right the low word.
J2K_FN u32 funnel_left(u32 low, u32 high, u32 count) { return __funnelshift_l(low, high, count); }
J2K_FN u32 funnel_right(u32 low, u32 high, u32 count) { return __funnelshift_r(low, high, count); }

// A 64-bit shift register, of which arithmetic uses only the high word.
class ShiftRegister {
 public:
  ShiftRegister() = default;
  J2K_FN ShiftRegister(u32 high, u32 low) : high_(high), low_(low) {}

  J2K_FN u32 get_high() const { return high_; }
  J2K_FN bool is_high_below(u32 value) const { return high_ < value; }
  // Subtracts `value` from the high word, unless that is smaller.
  J2K_FN void reduce_high(u32 value) { high_ = add_min(high_, 0U - value, high_); }
  // Both require count < 32.
  J2K_FN void insert(u32 word, u32 count) {
    high_ |= funnel_left(word, 0, count);
    low_ |= j2k::shift_left(word, count);
  }
  J2K_FN void shift_left(u32 count) {
    high_ = funnel_left(low_, high_, count);
    low_ <<= count;
  }

 private:
  u32 high_ = 0, low_ = 0;
};

// Four bytes that are stored together. The GPU loads them separately, and the host as a word, which it can vectorise.
struct alignas(4) PackedBytes {
  u8 bytes[4];

  J2K_FN static PackedBytes make(u32 first, u32 second, u32 third, u32 fourth) {
    return {{static_cast<u8>(first), static_cast<u8>(second), static_cast<u8>(third), static_cast<u8>(fourth)}};
  }
  J2K_FN u32 operator[](u32 index) const { return bytes[index]; }
};

// Nibble i of `selector` is the index, 0 to 7, of the byte of high:low that becomes byte i of the result.
J2K_FN u32 byte_permute(u32 low, u32 high, u32 selector) { return __byte_perm(low, high, selector); }
// If `is_16bit`, sign-extends the first `Count` 16-bit values in `words`; otherwise returns `words` unchanged. The same
// instruction serves both cases.
template <u32 Count>
J2K_FN Words<Count> widen(const Words<Count>& words, bool is_16bit) {
  Words<Count> extended;
  J2K_UNROLL
  for (u32 i = 0; i < Count; ++i) {
    const u32 selector = !is_16bit ? 0x7654 : i % 2 == 0 ? 0x9910 : 0xBB32;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(extended.at[i]) : "r"(words.at[i / 2]), "r"(words.at[i]), "r"(selector));
  }
  return extended;
}
// Packs the low 16 bits of each of `Count` words.
template <u32 Count>
J2K_FN Words<Count / 2> narrow(const u32* words) {
  Words<Count / 2> halves;
  J2K_UNROLL
  for (u32 i = 0; i < Count / 2; ++i) halves.at[i] = byte_permute(words[2 * i], words[2 * i + 1], 0x5410);
  return halves;
}
// Returns even[0], odd[0], even[1], odd[1] and so on.
template <u32 Count, class T>
J2K_FN RegisterArray<T, 2 * Count> interleave(const T* even, const T* odd) {
  RegisterArray<T, 2 * Count> values;
  J2K_UNROLL
  for (u32 i = 0; i < 2 * Count; ++i) values.at[i] = (i % 2 == 0 ? even : odd)[i / 2];
  return values;
}
// Fused multiply-add, which rounds once. The build disables implicit contraction in both compilers.
J2K_FN float multiply_add(float first, float second, float sum) { return __fmaf_rn(first, second, sum); }
J2K_FN double multiply_add(double first, double second, double sum) { return __fma_rn(first, second, sum); }
// Rounds towards zero. Outside the range of i32 the result is unspecified, but the call is safe.
J2K_FN i32 truncate(float value) { return __float2int_rz(value); }
// Returns `low` if `value` is NaN.
J2K_FN float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }
// Clamps to the range from +0 to 1, and returns 0 for NaN. After a multiply-add it takes no instruction.
J2K_FN float saturate(float value) { return __saturatef(value); }
// Returns the smaller of each of the two 16-bit halves.
J2K_FN u32 min_u16x2(u32 first, u32 second) { return __vminu2(first, second); }
// Adds `offset` to each value, rounds the sums to the nearest integers, clamps those to the range from 0 to `limit`,
// which is odd, and packs them as `narrow` does. NaN gives `limit`. The sums are computed as denormals, whose bits are
// integers.
template <u32 Count>
J2K_FN Words<Count / 2> round_to_u16(const float* values, u32 offset, u32 limit) {
  const float unit = __uint_as_float(limit & 1);  // As a constant, it would cost an instruction for each value.
  const auto round = [&](u32 i) { return __float_as_uint(__fmaf_rn(values[i], unit, __uint_as_float(offset))); };
  Words<Count / 2> halves;
  J2K_UNROLL
  for (u32 i = 0; i < Count / 2; ++i) {
    asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(halves.at[i]) : "r"(round(2 * i + 1)), "r"(round(2 * i)));
    halves.at[i] = min_u16x2(halves.at[i], limit * 0x10001);
  }
  return halves;
}
// Returns kFloatBias plus the integer in `byte_count` (1 or 2) bytes of `word`.
J2K_FN float extract_biased_float(u32 word, u32 first_byte, u32 byte_count) {
  return __uint_as_float(__byte_perm(word, __float_as_uint(kFloatBias),
                                     0x7600 | (byte_count == 2 ? first_byte + 1 : 5) << 4 | first_byte));
}
// Returns min(half >> shift & mask, limit) for each of the first `Count` 16-bit halves in `words`.
template <u32 Count>
J2K_FN Words<Count> extract_u16(const u32* words, u32 shift, u32 mask, u32 limit) {
  Words<Count> values;
  J2K_UNROLL
  for (u32 i = 0; i < Count; i += 2) {
    const u32 halves = min_u16x2(words[i / 2] >> shift & mask * 0x10001, limit * 0x10001);
    values.at[i] = halves & 0xFFFF;
    values.at[i + 1] = halves >> 16;
  }
  return values;
}
// The largest magnitude of floats other than NaN, or of two's complement integers, which are added `Count` at a time.
template <class T, u32 Count>
class MaxMagnitude {
 public:
  J2K_FN void update(const T* values) {
    J2K_UNROLL
    for (u32 i = 0; i < Count; ++i) maximum_ = get_larger(maximum_, values[i]);
  }
  J2K_FN T get() const { return maximum_; }

 private:
  J2K_FN static float get_larger(float maximum, float value) { return fmaxf(maximum, fabsf(value)); }
  J2K_FN static u32 get_larger(u32 maximum, u32 value) { return max(maximum, unsigned_abs(static_cast<i32>(value))); }

  T maximum_ = 0;
};
J2K_FN u32 float_to_bits(float value) { return __float_as_uint(value); }
J2K_FN float bits_to_float(u32 bits) { return __uint_as_float(bits); }

// Atomic operations on shared memory, between the lanes of one warp.
// `words` has at least 32 entries. Lanes that access one word are serialised, so a lane without bits accesses the word
// at its own index instead, which costs less than a branch.
J2K_FN void atomic_or(u32* words, u32 byte_offset, u32 bits) {
  atomicOr(reinterpret_cast<u32*>(reinterpret_cast<u8*>(words) + (bits != 0 ? byte_offset : threadIdx.x % 32 * 4)),
           bits);
}
J2K_FN void atomic_add(u32& word, u32 value) { atomicAdd(&word, value); }
// Operations on global memory, between warps. If several warps store to `word`, any one of their values remains.
J2K_FN void atomic_max_global(u32& word, u32 value) { atomicMax(&word, value); }
J2K_FN void atomic_add_global(u32& word, u32 value) { atomicAdd(&word, value); }
J2K_FN void store_relaxed_global(u32& word, u32 value) { word = value; }

// Tells the compiler that `pointer` is in global memory, which avoids an address space test at each access.
template <class T>
J2K_FN T* assume_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// Returns pointer + count * step. The compiler would otherwise multiply 64-bit values.
J2K_FN u8* add_product(u8* pointer, i32 count, i32 step) {
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(pointer) : "r"(count), "r"(step));
  return assume_global(pointer);
}

// Prefetches global memory into the L1 cache.
J2K_FN void prefetch(const void* pointer) { asm volatile("prefetch.global.L1 [%0];" ::"l"(pointer)); }

// Prefetches into the host's L2 cache. `pointer` may be outside any object.
J2K_FN void prefetch_on_host(const void* /*pointer*/) {}

// Optimiser barrier: keeps a global memory pointer in registers, so that it is not recomputed at each use.
template <class T>
J2K_FN T* keep_in_register(T* pointer) {
  asm("" : "+l"(pointer));
  return assume_global(pointer);
}

// Loads through the read-only cache, so the running kernel must not write the source.
template <u32 Count>
J2K_FN void load_words(const void* source, u32* destination) {
  constexpr u32 kWordsPerAccess = get_access_alignment(4 * Count) / 4;
  J2K_UNROLL
  for (u32 i = 0; i < Count; i += kWordsPerAccess) {
    const u32* address = static_cast<const u32*>(source) + i;
    if constexpr (kWordsPerAccess == 4) {
      const uint4 v = __ldg(reinterpret_cast<const uint4*>(address));
      destination[i] = v.x, destination[i + 1] = v.y, destination[i + 2] = v.z, destination[i + 3] = v.w;
    } else if constexpr (kWordsPerAccess == 2) {
      const uint2 v = __ldg(reinterpret_cast<const uint2*>(address));
      destination[i] = v.x, destination[i + 1] = v.y;
    } else {
      destination[i] = __ldg(address);
    }
  }
}

template <u32 Count>
J2K_FN void store_words(void* destination, const u32* source) {
  constexpr u32 kWordsPerAccess = get_access_alignment(4 * Count) / 4;
  J2K_UNROLL
  for (u32 i = 0; i < Count; i += kWordsPerAccess) {
    u32* address = assume_global(static_cast<u32*>(destination) + i);
    if constexpr (kWordsPerAccess == 4) {
      *reinterpret_cast<uint4*>(address) = {source[i], source[i + 1], source[i + 2], source[i + 3]};
    } else if constexpr (kWordsPerAccess == 2) {
      *reinterpret_cast<uint2*>(address) = {source[i], source[i + 1]};
    } else {
      *address = source[i];
    }
  }
}

template <class T>
J2K_FN T load(const void* source) {
  return __ldg(static_cast<const T*>(source));
}
template <class T>
J2K_FN void store(void* destination, T value) {
  *assume_global(static_cast<T*>(destination)) = value;
}

#else

// The extra bit avoids a test for 0.
inline i32 find_msb(u32 value) { return 62 - __builtin_clzll(2 * u64{value} + 1); }
inline i32 find_msb(i32 value) { return find_msb(static_cast<u32>(value < 0 ? ~value : value)); }
// Uses the exponent of a float, because that conversion has a vector instruction. The bit below the leading one is
// cleared, so the conversion cannot round up to the next power of two.
inline u32 bit_length(u32 value) {
  const auto half = static_cast<float>(static_cast<i32>(value >> 1 & ~(value >> 2)));
  return (std::bit_cast<u32>(half + 0.25F * static_cast<float>(1 + static_cast<i32>(value & 1))) >> 23) - 125;
}
inline u32 get_low_bits(u32 value, u32 count) { return count >= 32 ? value : value & ~(~0U << count); }
inline u32 shift_left(u32 value, u32 count) { return count < 32 ? value << count : 0; }
inline u32 shift_right(u32 value, u32 count) { return count < 32 ? value >> count : 0; }
inline u32 count_leading_zeros(u32 value) { return __builtin_clz(value); }
inline u32 dp4a(u32 first, u32 second, u32 sum) {
  J2K_UNROLL
  for (u32 shift = 0; shift < 32; shift += 8) sum += (first >> shift & 255) * (second >> shift & 255);
  return sum;
}
template <class T>
T select_branchless(bool condition, T if_true, T if_false) {
  T mask = T{0} - condition;
  asm("" : "+r"(mask));  // Otherwise g++ recognises the selection, and may branch.
  return if_false ^ ((if_false ^ if_true) & mask);
}
template <class T>
T add_min(T first, T second, T limit) {
  return min<T>(first + second, limit);
}
inline u32 reverse_bits(u32 value) {
  value = (value >> 1 & 0x55555555) | (value & 0x55555555) << 1;
  value = (value >> 2 & 0x33333333) | (value & 0x33333333) << 2;
  return __builtin_bswap32((value >> 4 & 0x0F0F0F0F) | (value & 0x0F0F0F0F) << 4);
}
inline u32 count_trailing_zeros(u32 value) { return std::countr_zero(value); }
inline u32 popcount(u32 value) { return std::popcount(value); }
inline u32 funnel_left(u32 low, u32 high, u32 count) {
  // With a constant count, this form is one instruction, and is vectorised without widening.
  if (__builtin_constant_p(count)) return high << count % 32 | low >> 1 >> (31 - count % 32);
  return (u64{high} << 32 | low) << (count & 31) >> 32;
}
inline u32 funnel_right(u32 low, u32 high, u32 count) { return (u64{high} << 32 | low) >> (count & 31); }

class ShiftRegister {
 public:
  ShiftRegister() = default;
  ShiftRegister(u32 high, u32 low) : bits_(u64{high} << 32 | low) {}

  u32 get_high() const { return bits_ >> 32; }
  bool is_high_below(u32 value) const { return bits_ < u64{value} << 32; }
  void reduce_high(u32 value) { bits_ = min(bits_, bits_ - (u64{value} << 32)); }
  void insert(u32 word, u32 count) { bits_ |= u64{word} << count; }
  void shift_left(u32 count) { bits_ <<= count; }

 private:
  u64 bits_ = 0;
};

struct PackedBytes {
  u32 word;

  static PackedBytes make(u32 first, u32 second, u32 third, u32 fourth) {
    return {first | second << 8 | third << 16 | fourth << 24};
  }
  u32 operator[](u32 index) const { return word >> 8 * index & 0xFF; }
};

inline u32 byte_permute(u32 low, u32 high, u32 selector) {
  u32 result = 0;
  J2K_UNROLL
  for (u32 i = 0; i < 4; ++i) result |= ((u64{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}
template <class T, u32 Count>
using Vector [[gnu::vector_size(sizeof(T) * Count)]] = T;
template <u32 Count>
Words<Count> widen(const Words<Count>& words, bool is_16bit) {
  if (!is_16bit) return words;
  Vector<i16, Count> halves;
  std::memcpy(&halves, words.at, sizeof halves);
  return std::bit_cast<Words<Count> >(__builtin_convertvector(halves, Vector<i32, Count>));
}
template <u32 Count>
Words<Count / 2> narrow(const u32* words) {
  if constexpr (Count == 2) {  // Scalar code lets the compiler vectorise the loop over lanes.
    return {(words[0] & 0xFFFF) | words[1] << 16};
  } else {
    Vector<u32, Count> vector;
    std::memcpy(&vector, words, sizeof vector);
    return std::bit_cast<Words<Count / 2> >(__builtin_convertvector(vector, Vector<u16, Count>));
  }
}
// The result is one vector, since a load that spans two recent stores stalls.
template <u32 Count, class T>
RegisterArray<T, 2 * Count> interleave(const T* even, const T* odd) {
  Vector<T, Count> first, second;
  std::memcpy(&first, even, sizeof first);
  std::memcpy(&second, odd, sizeof second);
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    const auto vector = __builtin_shufflevector(first, second, (Index / 2 + Index % 2 * Count)...);
    return std::bit_cast<RegisterArray<T, 2 * Count> >(vector);
  }(std::make_index_sequence<size_t{2} * Count>());
}
inline float multiply_add(float first, float second, float sum) { return __builtin_fmaf(first, second, sum); }
inline double multiply_add(double first, double second, double sum) { return __builtin_fma(first, second, sum); }
inline float clamp(float value, float low, float high) { return min(max(value, low), high); }
inline i32 truncate(float value) { return static_cast<i32>(clamp(value, -0x1p31F, 0x1.fffffep30F)); }
inline float saturate(float value) { return clamp(value, 0, 1); }
inline u32 min_u16x2(u32 first, u32 second) {
  return min(first & 0xFFFF, second & 0xFFFF) | min(first & 0xFFFF0000, second & 0xFFFF0000);
}
template <u32 Count>
Words<Count / 2> round_to_u16(const float* values, u32 offset, u32 limit) {
  const auto float_offset = static_cast<float>(offset);
  const float max_value = static_cast<float>(limit) - float_offset;
  u32 words[Count];
  J2K_VECTOR
  for (u32 i = 0; i < Count; ++i)
    words[i] = std::bit_cast<u32>(max(min(values[i], max_value), -float_offset) + (kFloatBias + float_offset));
  return narrow<Count>(words);
}
inline float extract_biased_float(u32 word, u32 first_byte, u32 byte_count) {
  return std::bit_cast<float>(get_low_bits(word >> 8 * first_byte, 8 * byte_count) | std::bit_cast<u32>(kFloatBias));
}
template <u32 Count>
Words<Count> extract_u16(const u32* words, u32 shift, u32 mask, u32 limit) {
  Vector<u16, Count> halves;
  std::memcpy(&halves, words, sizeof halves);
  halves = halves >> static_cast<u16>(shift) & static_cast<u16>(mask);
  halves = halves < static_cast<u16>(limit) ? halves : static_cast<u16>(limit);
  return std::bit_cast<Words<Count> >(__builtin_convertvector(halves, Vector<u32, Count>));
}
// Keeps a maximum for each vector element, and compares floats by their bits.
template <class T, u32 Count>
class MaxMagnitude {
 public:
  void update(const T* values) {
    J2K_VECTOR
    for (u32 i = 0; i < Count; ++i) maxima_[i] = max(maxima_[i], get_magnitude_bits(values[i]));
  }
  T get() const {
    u32 maximum = 0;
    for (const u32 bits : maxima_) maximum = max(maximum, bits);
    return std::bit_cast<T>(maximum);
  }

 private:
  static u32 get_magnitude_bits(float value) { return std::bit_cast<u32>(value) & 0x7FFFFFFF; }
  static u32 get_magnitude_bits(u32 value) { return unsigned_abs(static_cast<i32>(value)); }

  u32 maxima_[Count] = {};
};
inline u32 float_to_bits(float value) { return std::bit_cast<u32>(value); }
inline float bits_to_float(u32 bits) { return std::bit_cast<float>(bits); }

// On the host one thread runs all the lanes of a warp, so these need not be atomic.
inline void atomic_or(u32* words, u32 byte_offset, u32 bits) { words[byte_offset / 4] |= bits; }
inline void atomic_add(u32& word, u32 value) { word += value; }
inline void atomic_max_global(u32& word, u32 value) {
  const std::atomic_ref atomic_word(word);
  u32 current = atomic_word.load(std::memory_order_relaxed);
  while (current < value && !atomic_word.compare_exchange_weak(current, value, std::memory_order_relaxed)) continue;
}
inline void atomic_add_global(u32& word, u32 value) {
  std::atomic_ref(word).fetch_add(value, std::memory_order_relaxed);
}
inline void store_relaxed_global(u32& word, u32 value) {
  std::atomic_ref(word).store(value, std::memory_order_relaxed);
}

template <class T>
T* assume_global(T* pointer) {
  return pointer;
}

template <class T>
T* keep_in_register(T* pointer) {
  return pointer;
}

inline u8* add_product(u8* pointer, i32 count, i32 step) { return pointer + i64{count} * step; }

inline void prefetch(const void* /*pointer*/) {}
inline void prefetch_on_host(const void* pointer) { __builtin_prefetch(pointer, 0, 2); }

// Asserts the alignment of `device_address`, since a misaligned access works on the host but faults on the GPU.
inline void copy_aligned(void* destination, const void* source, u32 bytes,
                         [[maybe_unused]] const void* device_address) {
  assert(reinterpret_cast<uintptr_t>(device_address) % get_access_alignment(bytes) == 0);
  std::memcpy(destination, source, bytes);
}
template <u32 Count>
void load_words(const void* source, u32* destination) {
  // Prefetches the data of the next warp.
  __builtin_prefetch(static_cast<const u8*>(source) + size_t{128} * Count, 0, 2);
  copy_aligned(destination, source, 4 * Count, source);
}
template <u32 Count>
void store_words(void* destination, const u32* source) {
  __builtin_prefetch(static_cast<u8*>(destination) + size_t{128} * Count, 1, 2);
  copy_aligned(destination, source, 4 * Count, destination);
}
template <class T>
T load(const void* source) {
  T value;
  copy_aligned(&value, source, sizeof value, source);
  return value;
}
template <class T>
void store(void* destination, T value) {
  copy_aligned(destination, &value, sizeof value, destination);
}

#endif

J2K_FN double saturate(double value) { return min(max(value, 0.0), 1.0); }

J2K_FN u32 reverse_bytes(u32 value) { return byte_permute(value, 0, 0x0123); }

// Shifts by `count` modulo 32.
J2K_FN u32 shift_right_wrapped(u32 value, u32 count) {
  return kHostSchedule ? value >> count % 32 : funnel_right(value, 0, count);
}
// Returns the high half of `first`, with that of `second` above it.
J2K_FN u32 join_high_halves(u32 first, u32 second) {
  return kHostSchedule ? first >> 16 | (second & 0xFFFF0000) : byte_permute(first, second, 0x7632);
}

// As select_branchless, in a form that the host vectorises. Several `?:` on related conditions may instead become
// nested branches.
J2K_FN u32 select_vectorised(bool condition, u32 if_true, u32 if_false) {
  const u32 mask = 0U - u32{condition};
  return kHostSchedule ? (if_true & mask) | (if_false & ~mask) : condition ? if_true : if_false;
}
// As find_msb. The host's schedule requires value != 0.
J2K_FN u32 find_nonzero_msb(u32 value) { return kHostSchedule ? 31 ^ count_leading_zeros(value) : find_msb(value); }
// As find_msb, in a form that the host vectorises.
J2K_FN i32 find_msb_vectorised(i32 value) {
  return kHostSchedule ? static_cast<i32>(bit_length(value ^ value >> 31)) - 1 : find_msb(value);
}
// Returns `bits` shifted left by one, with the top bit of `source` as the new low bit.
J2K_FN u32 shift_in_top_bit(u32 bits, u32 source) {
  return kHostSchedule ? 2 * bits + (source >> 31) : funnel_left(source, bits, 1);
}

// Extracts the four bytes at a fixed offset, 0 to 3, of two consecutive words, optionally in reverse order.
template <bool IsReversed>
class WordExtractor {
 public:
  J2K_FN explicit WordExtractor(u32 byte_offset)
      : control_(kHostSchedule ? 8 * byte_offset : (IsReversed ? 0x0123 : 0x3210) + 0x1111 * byte_offset) {}

  J2K_FN u32 extract(u32 low, u32 high) const {
    if constexpr (!kHostSchedule) return byte_permute(low, high, control_);
    return IsReversed ? reverse_bytes(funnel_right(low, high, control_)) : funnel_right(low, high, control_);
  }

 private:
  u32 control_;  // A shift on the host, and a selector for byte_permute on the GPU.
};

// Returns element `index` of the signed 16-bit values that are packed in `words`.
J2K_FN i32 extract_i16(const u32* words, u32 index) {
  return index % 2 != 0 ? static_cast<i32>(words[index / 2]) >> 16 : static_cast<i16>(words[index / 2]);
}

}  // namespace j2k
