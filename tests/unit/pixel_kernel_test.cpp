// Tests RepackKernel and RemapKernel against references that process one sample at a time.
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "codec/pixel/remap_kernel.h"
#include "codec/pixel/repack_kernel.h"
#include "tests/support/kernel_runner.h"

namespace j2k::test {
namespace {

Bytes make_random_plane(Random& random, size_t byte_count) {
  Bytes plane(byte_count);
  for (u8& byte : plane) byte = random.next_int(0, 255);
  return plane;
}

void expect_equal_planes(u32 seed, const Bytes& actual, const Bytes& expected) {
  const auto [actual_byte, expected_byte] = std::ranges::mismatch(actual, expected);
  if (actual_byte == actual.end()) return;
  g_error("seed %u: byte %td is 0x%02X, expected 0x%02X", seed, actual_byte - actual.begin(), *actual_byte,
          *expected_byte);
}

struct InterleavedFormat {
  struct Component {
    u32 slot_offset, slot_stride, subsampling;
  };

  u32 slot_bits, slots_per_word;
  bool is_big_endian;
  std::vector<Component> components;
};

const InterleavedFormat kInterleavedFormats[] = {
    {8, 4, false, {{0, 2, 1}, {1, 2, 1}}},                         // The chroma plane of NV24.
    {8, 4, false, {{1, 2, 1}, {0, 4, 2}, {2, 4, 2}}},              // UYVY.
    {8, 4, false, {{2, 3, 1}, {1, 3, 1}, {0, 3, 1}}},              // BGR.
    {16, 2, false, {{0, 2, 1}, {1, 4, 2}, {3, 4, 2}}},             // Y210.
    {16, 2, false, {{0, 3, 1}, {1, 3, 1}, {2, 3, 1}}},             // 16-bit RGB.
    {16, 2, false, {{1, 4, 1}, {2, 4, 1}, {3, 4, 1}, {0, 4, 1}}},  // ARGB64.
    {10, 3, false, {{1, 2, 1}, {0, 4, 2}, {2, 4, 2}}},             // v210.
    {10, 3, true, {{2, 3, 1}, {1, 3, 1}, {0, 3, 1}}},              // r210.
    {10, 4, false, {{1, 4, 1}, {0, 4, 1}, {2, 4, 1}, {3, 4, 1}}},  // Y410, whose fourth slot has 2 bits.
};

// Calls bit_fn(sample_bit, byte_offset, byte_bit) for each bit of a slot. `byte_offset` is relative to the row.
template <class BitFn>
void for_each_slot_bit(const InterleavedFormat& format, u32 slot, BitFn bit_fn) {
  const u32 first_bit = slot % format.slots_per_word * format.slot_bits;
  for (u32 bit = first_bit; bit < std::min(first_bit + format.slot_bits, 32U); ++bit) {
    bit_fn(bit - first_bit, 4 * (slot / format.slots_per_word) + (format.is_big_endian ? 3 - bit / 8 : bit / 8),
           bit % 8);
  }
}

// All planes start with random bytes. The whole of each plane is compared, so that a stray write is detected.
template <bool IsPacking>
void check_repack_kernel(u32 seed, const InterleavedFormat& format) {
  Random random(seed);
  KernelRunner runner;
  const u32 width = random.pick({random.next_int(1, 9), random.next_int(1, 1700), 768U, 769U});
  const u32 row_count = random.next_int(1, 3);
  const u32 sample_bytes = format.slot_bits == 8 ? 1 : 2;

  RepackKernel<IsPacking> kernel{};
  kernel.slot_bits = format.slot_bits;
  kernel.slots_per_word = format.slots_per_word;
  kernel.is_big_endian = format.is_big_endian;
  std::vector<Bytes> planes;
  u32 slot_count = 0;
  for (const InterleavedFormat::Component& component : format.components) {
    const u32 sample_count = ceil_div(width, component.subsampling);
    const u32 pitch = round_up(sample_count * sample_bytes, 16);
    planes.push_back(make_random_plane(random, size_t{pitch} * row_count));
    kernel.components[kernel.component_count++] = {runner.upload(planes.back()), pitch, sample_count,
                                                   component.slot_offset, component.slot_stride};
    slot_count = std::max(slot_count, component.slot_offset + (sample_count - 1) * component.slot_stride + 1);
  }
  kernel.row_bytes =
      format.slot_bits == 10 ? 4 * ceil_div(slot_count, format.slots_per_word) : slot_count * sample_bytes;
  kernel.chunks_per_row = ceil_div(slot_count, RepackKernelBase::kChunkSlotCount);
  // The misalignment selects 16-byte, 4-byte or 1-byte accesses.
  const u32 misalignment = random.pick({0U, 4U, 1U});
  kernel.pitch = static_cast<i32>(round_up(kernel.row_bytes, 16) + misalignment);
  Bytes interleaved = make_random_plane(random, misalignment + kernel.pitch * row_count);
  u8* const device_interleaved = runner.upload(interleaved);
  kernel.data = device_interleaved + misalignment;
  runner.launch(kernel, row_count * kernel.chunks_per_row);

  for (u32 y = 0; y < row_count; ++y) {
    u8* const row = &interleaved[misalignment + y * kernel.pitch];
    if (IsPacking) std::fill_n(row, kernel.row_bytes, 0);  // Unused slots and bits are zero.
    for (u32 c = 0; c < kernel.component_count; ++c) {
      const RepackKernelBase::Component& component = kernel.components[c];
      for (u32 x = 0; x < component.sample_count; ++x) {
        u8* const sample = &planes[c][y * component.pitch + x * sample_bytes];
        if (!IsPacking) std::fill_n(sample, sample_bytes, 0);
        const u32 slot = component.slot_offset + x * component.slot_stride;
        for_each_slot_bit(format, slot, [&](u32 sample_bit, u32 byte_offset, u32 byte_bit) {
          if (IsPacking) {
            row[byte_offset] |= (sample[sample_bit / 8] >> sample_bit % 8 & 1) << byte_bit;
          } else {
            sample[sample_bit / 8] |= (row[byte_offset] >> byte_bit & 1) << sample_bit % 8;
          }
        });
      }
    }
  }

  expect_equal_planes(seed, runner.download(device_interleaved, interleaved.size()), interleaved);
  for (u32 c = 0; c < kernel.component_count; ++c) {
    const RepackKernelBase::Component& component = kernel.components[c];
    const Bytes actual = runner.download(component.data, planes[c].size());
    // Unpacking writes pairs of samples, so the sample after a row of odd length is unspecified.
    for (u32 y = 0; !IsPacking && component.sample_count % 2 != 0 && y < row_count; ++y) {
      const u32 offset = y * component.pitch + component.sample_count * sample_bytes;
      std::copy_n(&actual[offset], sample_bytes, &planes[c][offset]);
    }
    expect_equal_planes(seed, actual, planes[c]);
  }
}

template <bool IsPacking>
void check_repack_formats() {
  for (const u32 seed : get_seeds(0, 270)) {
    check_repack_kernel<IsPacking>(seed, kInterleavedFormats[seed / 30]);
  }
}

const TestCase kRepackUnpacks("/kernels/repack/unpack", check_repack_formats<false>);
const TestCase kRepackPacks("/kernels/repack/pack", check_repack_formats<true>);

RemapKernel::Axis make_remap_axis(Random& random, u32 output_count) {
  const u32 output_subsampling = random.next_int(1, 2);
  const u32 source_subsampling = output_subsampling * random.next_int(1, 3);
  const u32 max_source_count = output_count * output_subsampling / source_subsampling + 1;
  return {random.one_in(20) ? 0 : random.next_int((max_source_count + 1) / 2, max_source_count), output_subsampling,
          source_subsampling, random.next_int(0, source_subsampling - 1)};
}

// Returns the index of the last source sample at or before an output sample on the grid, or 0 if there is none.
u32 find_remap_source(const RemapKernel::Axis& axis, u32 output_index) {
  u32 source_index = 0;
  for (u32 i = 0; i < axis.source_count; ++i) {
    if (axis.source_start + i * axis.source_subsampling <= output_index * axis.output_subsampling) source_index = i;
  }
  return source_index;
}

void check_remap_kernel(u32 seed) {
  Random random(seed);
  KernelRunner runner;
  const auto make_samples = [&](size_t count, u32 depth) {
    std::vector<u16> samples(count);
    for (u16& sample : samples) sample = random.next_int(0, (1U << depth) - 1);
    return samples;
  };
  RemapKernel kernel{};
  kernel.width = random.next_int(1, 100);
  const u32 row_count = random.next_int(1, 9);
  kernel.x = make_remap_axis(random, kernel.width);
  kernel.y = make_remap_axis(random, row_count);

  const u8 depth = random.next_int(1, 16);
  kernel.discarded_bit_count = random.one_in(2) ? 0 : random.next_int(0, 16 - depth);
  const u32 unrounded_depth = depth + kernel.discarded_bit_count;
  // The indices have 5 bits, so some are beyond the end of the palette.
  const std::vector<u16> palette = make_samples(random.one_in(3) ? random.next_int(1, 32) : 0, unrounded_depth);
  kernel.palette = runner.upload(palette);
  kernel.palette_size = palette.size();
  const u8 source_depth = palette.empty() ? unrounded_depth : 5;
  const std::vector<u16> source = make_samples(size_t{kernel.x.source_count} * kernel.y.source_count, source_depth);
  kernel.source = {reinterpret_cast<u8*>(runner.upload(source)),
                   static_cast<i32>(2 * kernel.x.source_count),
                   0,
                   2,
                   2,
                   0,
                   source_depth};

  SampleView& target = kernel.target;
  target.depth = depth;
  target.is_signed = random.one_in(3);
  target.bytes = depth > 8 ? 2 : random.next_int(1, 2);
  target.shift = random.next_int(0, 8 * target.bytes - depth);
  target.offset = random.next_int(0, 2);
  target.sample_stride = target.offset + target.bytes;
  target.pitch = static_cast<i32>(kernel.width * target.sample_stride + random.next_int(0, 3));
  Bytes expected = make_random_plane(random, target.pitch * row_count);
  target.data = runner.upload(expected);
  runner.launch(kernel, row_count);

  for (u32 y = 0; y < row_count; ++y) {
    for (u32 x = 0; x < kernel.width; ++x) {
      const u32 source_index = find_remap_source(kernel.y, y) * kernel.x.source_count + find_remap_source(kernel.x, x);
      u32 value = source.empty() ? 1U << (source_depth - 1) : source[source_index];
      if (!palette.empty()) value = value < palette.size() ? palette[value] : palette.back();
      const i64 rounded = std::lround(value / std::exp2(kernel.discarded_bit_count));
      const i64 sample = std::min<i64>(rounded, (1 << depth) - 1) - (target.is_signed ? 1 << (depth - 1) : 0);
      for (u32 byte = 0; byte < target.bytes; ++byte) {
        expected[y * target.pitch + x * target.sample_stride + target.offset + byte] =
            sample << target.shift >> 8 * byte;
      }
    }
  }
  expect_equal_planes(seed, runner.download(target.data, expected.size()), expected);
}

const TestCase kRemapMatchesReference("/kernels/remap/matches-reference", [] {
  for (const u32 seed : get_seeds(0, 300)) check_remap_kernel(seed);
});

}  // namespace
}  // namespace j2k::test
