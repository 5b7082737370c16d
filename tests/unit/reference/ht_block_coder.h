// A serial implementation of the HT block coder (T.814 clause 7 and annex F), which handles one bit at a time.
// It shares only the code tables of annex C with the kernels.
#pragma once

#include <glib.h>

#include <array>
#include <bit>
#include <span>
#include <utility>

#include "codec/ht/cxtvlc_tables.h"
#include "tests/unit/code_block_set.h"

namespace j2k::test::ht_reference {

// MagSgn and SigProp grow forwards, and VLC and MagRef backwards. MEL grows forwards, and is ordered MSB first.
enum class StreamKind : u8 { forward, backward, mel };

// T.814 7.1.
inline u32 get_byte_bit_count(StreamKind kind, u32 previous_byte, u32 byte) {
  const bool is_stuffed =
      kind == StreamKind::backward ? previous_byte > 0x8F && (byte & 0x7F) == 0x7F : previous_byte == 0xFF;
  return is_stuffed ? 7 : 8;
}

// An unstuffed bit-stream. Values are ordered LSB first.
struct BitQueue {
  std::vector<u8> bits;
  u8 fill_bit = 0;  // The value of all bits after the end.
  size_t position = 0;

  void write_bits(u32 value, u32 bit_count) {
    for (u32 index = 0; index < bit_count; ++index) bits.push_back(value >> index & 1);
  }
  u32 peek_bits(u32 bit_count) const {
    u32 value = 0;
    for (u32 index = 0; index < bit_count; ++index)
      value |= u32{position + index < bits.size() ? bits[position + index] : fill_bit} << index;
    return value;
  }
  u32 read_bits(u32 bit_count) {
    const u32 value = peek_bits(bit_count);
    position += bit_count;
    return value;
  }
};

// `bytes` is in codestream order, as is the result of stuff_bits.
inline BitQueue unstuff_bytes(StreamKind kind, Bytes bytes, u8 fill_bit, u32 previous_byte = 0) {
  if (kind == StreamKind::backward) std::ranges::reverse(bytes);
  BitQueue queue{{}, fill_bit};
  for (const u8 byte : bytes) {
    const u32 bit_count = get_byte_bit_count(kind, previous_byte, byte);
    for (u32 index = 0; index < bit_count; ++index)
      queue.write_bits(byte >> (kind == StreamKind::mel ? bit_count - 1 - index : index), 1);
    previous_byte = byte;
  }
  return queue;
}

inline Bytes stuff_bits(StreamKind kind, BitQueue queue) {
  Bytes bytes;
  while (queue.position < queue.bits.size()) {
    const u32 bit_count = get_byte_bit_count(kind, bytes.empty() ? 0 : bytes.back(), queue.peek_bits(8));
    u32 byte = 0;
    for (u32 index = 0; index < bit_count; ++index)
      byte |= queue.read_bits(1) << (kind == StreamKind::mel ? bit_count - 1 - index : index);
    bytes.push_back(byte);
  }
  if (kind == StreamKind::backward) std::ranges::reverse(bytes);
  return bytes;
}

// T.814 7.3.3. An object either encodes or decodes.
class MelCoder {
 public:
  explicit MelCoder(BitQueue queue = {}) : queue_(std::move(queue)) {}

  void encode_symbol(bool symbol) {
    if (!symbol && ++run_length_ < 1U << kExponents[state_]) return;
    queue_.write_bits(symbol ? 0 : 1, 1);
    for (u32 bit = symbol ? kExponents[state_] : 0; bit-- > 0;) queue_.write_bits(run_length_ >> bit, 1);
    run_length_ = 0;
    update_state(symbol);
  }
  Bytes finish_encoding() {
    if (run_length_ != 0) queue_.write_bits(1, 1);
    Bytes bytes = stuff_bits(StreamKind::mel, queue_);
    if (!bytes.empty() && bytes.back() == 0xFF) bytes.push_back(0);
    return bytes;
  }

  bool decode_symbol() {
    if (run_length_ == 0 && !ends_with_one_) {
      ends_with_one_ = queue_.read_bits(1) == 0;
      run_length_ = ends_with_one_ ? 0 : 1;
      for (u32 bit = 0; bit < kExponents[state_]; ++bit)
        run_length_ = 2 * run_length_ + (ends_with_one_ ? queue_.read_bits(1) : 0);
      update_state(ends_with_one_);
    }
    if (run_length_ == 0) return std::exchange(ends_with_one_, false);
    --run_length_;
    return false;
  }

 private:
  static constexpr u32 kExponents[] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5};

  void update_state(bool ends_with_one) { state_ = std::clamp(state_ + (ends_with_one ? -1 : 1), 0, 12); }

  BitQueue queue_;
  i32 state_ = 0;
  u32 run_length_ = 0;
  bool ends_with_one_ = false;
};

inline u32 get_exponent(i32 value) { return value == 0 ? 0 : std::bit_width(2U * std::abs(value) - 1); }

// In these functions, (x, y) is the top-left sample of a quad.
inline u32 get_context(const CodeBlockSamples& samples, i32 x, i32 y) {
  const auto get_sigma = [&](i32 dx, i32 dy) { return samples.get_value(x + dx, y + dy) != 0 ? 1U : 0U; };
  if (y == 0) return (get_sigma(-2, 0) | get_sigma(-2, 1)) + 2 * get_sigma(-1, 0) + 4 * get_sigma(-1, 1);
  return (get_sigma(-1, -1) | get_sigma(0, -1)) + 2 * (get_sigma(-1, 0) | get_sigma(-1, 1)) +
         4 * (get_sigma(1, -1) | get_sigma(2, -1));
}

inline u32 get_kappa(const CodeBlockSamples& samples, i32 x, i32 y, u32 rho) {
  u32 max_exponent = 2;
  for (i32 dx = -1; dx <= 2; ++dx)
    max_exponent = std::max(max_exponent, get_exponent(samples.get_value(x + dx, y - 1)));
  return std::popcount(rho) > 1 ? max_exponent - 1 : 1;
}

template <class Predicate>
CxtVlcRow find_codeword(i32 y, u32 context, Predicate is_match) {
  const auto code = y == 0 ? std::span<const CxtVlcRow>(kFirstRowCode) : std::span<const CxtVlcRow>(kLaterRowCode);
  const auto rows = std::ranges::equal_range(code, context, {}, [](const CxtVlcRow& row) { return u32{row.context}; });
  const auto row = std::ranges::find_if(rows, is_match);
  g_assert_true(row != rows.end());
  return *row;
}

// The U-VLC code (T.814 table 3), by the number of zeros that its prefix starts with.
inline constexpr u32 kUBases[] = {1, 2, 3, 5}, kUSuffixLengths[] = {0, 0, 1, 5};

// `u` is 0 for a quad that has no residual.
inline void encode_residuals(std::array<u32, 2> u, bool is_first_row, MelCoder& mel, BitQueue& vlc) {
  bool second_is_one_bit = false;
  if (is_first_row && u[0] != 0 && u[1] != 0) {
    const bool both_exceed_2 = u[0] > 2 && u[1] > 2;
    mel.encode_symbol(both_exceed_2);
    second_is_one_bit = !both_exceed_2 && u[0] > 2;
    if (both_exceed_2) u = {u[0] - 2, u[1] - 2};
  }
  const auto get_zero_count = [](u32 value) { return value < 3 ? value - 1 : value < 5 ? 2 : 3; };
  for (u32 q = 0; q < 2; ++q) {
    if (q == 1 && second_is_one_bit) {
      vlc.write_bits(u[1] - 1, 1);
    } else if (u[q] != 0) {
      vlc.write_bits(1U << get_zero_count(u[q]), std::min(get_zero_count(u[q]) + 1, 3U));
    }
  }
  for (const u32 value : u) {
    if (value != 0) vlc.write_bits(value - kUBases[get_zero_count(value)], kUSuffixLengths[get_zero_count(value)]);
  }
}

inline std::array<u32, 2> decode_residuals(std::array<bool, 2> u_off, bool is_first_row, MelCoder& mel, BitQueue& vlc) {
  const bool is_joint = is_first_row && u_off[0] && u_off[1];
  const bool both_exceed_2 = is_joint && mel.decode_symbol();
  std::array<u32, 2> u = {};
  std::array<u32, 2> suffix_lengths = {};
  for (u32 q = 0; q < 2; ++q) {
    if (is_joint && !both_exceed_2 && u[0] > 2) {
      u[q] = 1 + vlc.read_bits(1);
    } else if (u_off[q]) {
      u32 zero_count = 0;
      while (zero_count < 3 && vlc.read_bits(1) == 0) ++zero_count;
      u[q] = kUBases[zero_count] + (both_exceed_2 ? 2 : 0);
      suffix_lengths[q] = kUSuffixLengths[zero_count];
    }
  }
  for (u32 q = 0; q < 2; ++q) u[q] += vlc.read_bits(suffix_lengths[q]);
  return u;
}

// Encodes all of a quad but its residual u, which it returns.
inline u32 encode_quad(const CodeBlockSamples& samples, i32 x, i32 y, MelCoder& mel, BitQueue& vlc, BitQueue& magsgn) {
  const auto get_sample = [&](i32 n) { return samples.get_value(x + n / 2, y + n % 2); };
  u32 rho = 0;
  for (i32 n = 0; n < 4; ++n) rho |= (get_sample(n) != 0 ? 1U : 0U) << n;
  const u32 context = get_context(samples, x, y);
  if (context == 0) mel.encode_symbol(rho != 0);
  if (context == 0 && rho == 0) return 0;

  const u32 kappa = get_kappa(samples, x, y, rho);
  u32 exponent_bound = kappa;
  for (i32 n = 0; n < 4; ++n) exponent_bound = std::max(exponent_bound, get_exponent(get_sample(n)));
  u32 emb = 0;
  for (i32 n = 0; n < 4; ++n) emb |= (get_exponent(get_sample(n)) == exponent_bound ? 1U : 0U) << n;
  const CxtVlcRow row = find_codeword(y, context, [&](const CxtVlcRow& candidate) {
    return candidate.rho == rho && (candidate.u_off != 0) == (exponent_bound > kappa) &&
           (emb & candidate.emb_k) == candidate.emb_1;
  });
  vlc.write_bits(row.codeword, row.length);
  for (i32 n = 0; n < 4; ++n) {
    const i32 sample = get_sample(n);
    if (sample != 0)
      magsgn.write_bits(2 * (std::abs(sample) - 1) + (sample < 0 ? 1 : 0), exponent_bound - (row.emb_k >> n & 1));
  }
  return exponent_bound - kappa;
}

// Returns a cleanup segment. Its MEL and VLC streams never share a byte.
inline Bytes encode_cleanup(const CodeBlockSamples& samples) {
  MelCoder mel;
  BitQueue vlc;
  BitQueue magsgn{{}, 1};
  vlc.write_bits(0xFFF, 12);
  for (i32 y = 0; y < samples.height; y += 2) {
    for (i32 x = 0; x < samples.width; x += 4) {
      std::array<u32, 2> u = {};
      for (i32 q = 0; q < 2 && x + 2 * q < samples.width; ++q)
        u[q] = encode_quad(samples, x + 2 * q, y, mel, vlc, magsgn);
      encode_residuals(u, y == 0, mel, vlc);
    }
  }
  Bytes segment = stuff_bits(StreamKind::forward, magsgn);
  if (!segment.empty() && segment.back() == 0xFF) segment.pop_back();
  const size_t prefix_bytes = segment.size();
  for (const Bytes& bytes : {mel.finish_encoding(), stuff_bits(StreamKind::backward, vlc)})
    segment.insert(segment.end(), bytes.begin(), bytes.end());
  const size_t scup = segment.size() - prefix_bytes;
  segment.end()[-1] = scup >> 4;
  segment.end()[-2] = (segment.end()[-2] & 0xF0) | (scup & 15);
  return segment;
}

inline CodeBlockSamples decode_cleanup(Bytes segment, i32 width, i32 height) {
  g_assert_cmpuint(segment.size(), >=, 2);
  const u32 scup = segment.end()[-1] << 4 | (segment.end()[-2] & 15);
  g_assert_true(scup >= 2 && scup <= segment.size() && scup <= 4079);
  segment.end()[-1] = 0xFF;
  segment.end()[-2] |= 15;
  const auto suffix = segment.end() - scup;
  BitQueue magsgn = unstuff_bytes(StreamKind::forward, {segment.begin(), suffix}, 1);
  MelCoder mel(unstuff_bytes(StreamKind::mel, {suffix, segment.end()}, 1));
  BitQueue vlc = unstuff_bytes(StreamKind::backward, {suffix, segment.end()}, 0);
  vlc.read_bits(12);

  CodeBlockSamples samples{width, height};
  for (i32 y = 0; y < height; y += 2) {
    for (i32 pair_x = 0; pair_x < width; pair_x += 4) {
      CxtVlcRow rows[2] = {};
      // Sets each significant sample n of quad q to `get_value(n)`.
      const auto set_significant = [&](i32 q, auto get_value) {
        for (i32 n = 0; n < 4; ++n) {
          if ((rows[q].rho >> n & 1) == 0) continue;
          g_assert_true(samples.contains(pair_x + 2 * q + n / 2, y + n % 2));
          samples.set_value(pair_x + 2 * q + n / 2, y + n % 2, get_value(n));
        }
      };
      for (i32 q = 0; q < 2 && pair_x + 2 * q < width; ++q) {
        const u32 context = get_context(samples, pair_x + 2 * q, y);
        if (context == 0 && !mel.decode_symbol()) continue;
        rows[q] = find_codeword(y, context, [&](CxtVlcRow row) { return vlc.peek_bits(row.length) == row.codeword; });
        vlc.read_bits(rows[q].length);
        set_significant(q, [](i32) { return 1; });  // The next context needs only the significance.
      }
      const auto u = decode_residuals({rows[0].u_off != 0, rows[1].u_off != 0}, y == 0, mel, vlc);
      for (i32 q = 0; q < 2; ++q) {
        const u32 exponent_bound = get_kappa(samples, pair_x + 2 * q, y, rows[q].rho) + u[q];
        g_assert_cmpuint(exponent_bound, <, 32);
        set_significant(q, [&](i32 n) {
          const u32 bit_count = exponent_bound - (rows[q].emb_k >> n & 1);
          const i32 value = magsgn.read_bits(bit_count) | (rows[q].emb_1 >> n & 1) << bit_count;
          return value % 2 != 0 ? -(value / 2 + 1) : value / 2 + 1;
        });
      }
    }
  }
  return samples;
}

// Decodes SigProp (T.814 7.4). Returns the cleanup pass's `samples`, with 1 or -1 at each sample that becomes
// significant.
inline CodeBlockSamples decode_sigprop(CodeBlockSamples samples, const Bytes& segment, bool is_causal) {
  BitQueue sigprop = unstuff_bytes(StreamKind::forward, segment, 0);
  const auto has_significant_neighbour = [&](i32 x, i32 y) {
    for (i32 dy = -1; dy <= (is_causal && y % 4 == 3 ? 0 : 1); ++dy) {
      for (i32 dx = -1; dx <= 1; ++dx) {
        if (samples.get_value(x + dx, y + dy) != 0) return true;
      }
    }
    return false;
  };
  for (i32 stripe_y = 0; stripe_y < samples.height; stripe_y += 4) {
    for (i32 group_x = 0; group_x < samples.width; group_x += 4) {
      std::vector<std::pair<i32, i32>> new_positions;
      for (i32 n = 0; n < 16; ++n) {
        const i32 x = group_x + n / 4;
        const i32 y = stripe_y + n % 4;
        if (!samples.contains(x, y) || samples.get_value(x, y) != 0 || !has_significant_neighbour(x, y)) continue;
        if (sigprop.read_bits(1) == 0) continue;
        samples.set_value(x, y, 1);
        new_positions.emplace_back(x, y);
      }
      for (const auto& [x, y] : new_positions) samples.set_value(x, y, sigprop.read_bits(1) != 0 ? -1 : 1);
    }
  }
  return samples;
}

// Decodes MagRef (T.814 7.5). Returns the refinement bit of each sample that is significant in `cleanup`.
inline CodeBlockSamples decode_magref(const CodeBlockSamples& cleanup, const Bytes& segment) {
  BitQueue magref = unstuff_bytes(StreamKind::backward, segment, 0, 0xFF);
  CodeBlockSamples bits{cleanup.width, cleanup.height};
  for (i32 stripe_y = 0; stripe_y < cleanup.height; stripe_y += 4) {
    for (i32 x = 0; x < cleanup.width; ++x) {
      for (i32 y = stripe_y; y < stripe_y + 4; ++y) {
        if (cleanup.get_value(x, y) != 0) bits.set_value(x, y, magref.read_bits(1));
      }
    }
  }
  return bits;
}

}  // namespace j2k::test::ht_reference
