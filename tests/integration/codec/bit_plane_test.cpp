// The bit-planes of lossless codestreams hold every coefficient, and the encoder reports a coefficient that they do
// not.
#include <glib.h>

#include <algorithm>

#include "codec/dwt/reversible_bound.h"
#include "codec/encoder/encode_worker.h"
#include "codec/ht/block_coder.h"
#include "codec/part1/block_coder.h"
#include "tests/support/backend.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/reference_decoders.h"

namespace j2k::test {
namespace {

PictureFormat make_bit_plane_format(u32 width, u32 height, u16 component_count, u8 depth) {
  PictureFormat format{width, height, component_count == 3 ? ColorModel::rgb : ColorModel::gray, {}, {}};
  for (u16 c = 0; c < component_count; ++c) format.components.push_back({c, 0, 2, 2, depth});
  return format;
}

// Returns the taps of the 5/3 analysis filter that gives a low-pass or high-pass coefficient of `level`.
std::vector<double> get_iterated_53_taps(u32 level, bool is_high_pass) {
  std::vector<double> taps{1};
  for (u32 index = 0; index < level; ++index) {
    const std::vector<double> filter = is_high_pass && index + 1 == level
                                           ? std::vector{-0.5, 1.0, -0.5}
                                           : std::vector{-0.125, 0.25, 0.75, 0.25, -0.125};
    std::vector<double> product(taps.size() + ((filter.size() - 1) << index));
    for (size_t i = 0; i < taps.size(); ++i) {
      for (size_t k = 0; k < filter.size(); ++k) product[i + (k << index)] += taps[i] * filter[k];
    }
    taps = std::move(product);
  }
  return taps;
}

// The samples follow the signs of one coefficient's filter taps. Green is the inverse of red and blue, which maximises
// the chroma of the colour transform. The format must be 6 << level samples wide and high.
Image make_max_coefficient_image(const PictureFormat& format, u32 level, u32 orientation) {
  const auto get_signs = [&](bool is_high_pass) {
    const std::vector<double> taps = get_iterated_53_taps(level, is_high_pass);
    const size_t first_position = (2U << level) + (is_high_pass ? 1U << (level - 1) : 0) - taps.size() / 2;
    std::vector<bool> is_negative(format.width);
    for (size_t i = 0; i < taps.size(); ++i) is_negative[first_position + i] = taps[i] < 0;
    return is_negative;
  };
  const std::vector<bool> x_signs = get_signs(orientation % 2 != 0), y_signs = get_signs(orientation >= 2);
  Image image = make_flat_image(format, 0);
  for (size_t c = 0; c < image.size(); ++c) {
    for (u32 i = 0; i < image[c].samples.size(); ++i) {
      if ((x_signs[i % format.width] == y_signs[i / format.width]) != (c == 1))
        image[c].samples[i] = (1 << image[c].depth) - 1;
    }
  }
  return image;
}

// Returns Mb of T.800 equation E-2.
u32 read_bit_plane_count(const CodestreamMarkers& markers, u32 step_index) {
  return (markers.get_field(kQcd, 0) >> 5) + (markers.get_field(kQcd, 1 + step_index) >> 3) - 1;
}

// Returns the largest magnitude in a subband of the gray component, or of Cr. The image must be square.
u32 compute_max_magnitude(const Image& image, u32 level, u32 orientation) {
  const u32 size = image[0].width;
  std::vector<i32> values = image[0].samples;
  for (u32 i = 0; i < values.size(); ++i)
    values[i] -= image.size() == 3 ? image[1].samples[i] : 1 << (image[0].depth - 1);
  // T.800 F.4.8.2, in place: vertical lifting, then horizontal.
  for (u32 spacing = 1; spacing < 1U << level; spacing *= 2) {
    for (const u32 along : {size, 1U}) {
      const u32 across = size / along;
      for (u32 line = 0; line < size; line += spacing) {
        const auto at = [&](u32 position) -> i32& { return values[line * across + position * along]; };
        for (u32 i = spacing; i < size; i += 2 * spacing)
          at(i) -= (at(i - spacing) + at(i + spacing < size ? i + spacing : i - spacing)) >> 1;
        for (u32 i = 0; i < size; i += 2 * spacing)
          at(i) += (at(i == 0 ? spacing : i - spacing) + at(i + spacing) + 2) >> 2;
      }
    }
  }
  u32 max_magnitude = 0;
  for (u32 y = orientation / 2 << (level - 1); y < size; y += 1U << level) {
    for (u32 x = orientation % 2 << (level - 1); x < size; x += 1U << level)
      max_magnitude = std::max<u32>(max_magnitude, std::abs(values[y * size + x]));
  }
  return max_magnitude;
}

// Rounding errors accumulate over the levels, and at small depths exceed the nominal range of LL.
const TestCase kBitPlanesSmallDepths("/bit-planes/small-depths", [] {
  for (const u32 seed : get_seeds(0, 120)) {
    Random random(seed);
    const PictureFormat format =
        make_bit_plane_format(128, 128, seed % 8 == 7 ? 3 : 1, random.pick<u8>({1, 1, 1, 2, 3}));
    EncoderSettings settings;
    settings.coder = seed % 3 == 0 ? BlockCoder::ht : BlockCoder::part1;
    settings.level_count = random.pick({5U, 6U, 7U, random.next_int(0, 7)});
    const Image image = make_image(format, Content::noise, random);
    const Bytes stream = encode(image, format, settings);
    g_assert_cmpint(compute_peak_error(decode(stream), image), ==, 0);
    expect_matches_reference(stream, image, settings.wavelet);
  }
});

// With HT, no magnitude exceeds half the range of its bit-planes, which is the limit of FFmpeg's decoder.
const TestCase kBitPlanesMaxCoefficients("/bit-planes/max-coefficients", [] {
  for (const u32 seed : get_seeds(0, 64)) {
    const u32 level = seed / 12 + 1, orientation = seed % 4, size = 6U << level;
    const u8 depth = std::array<u8, 3>{12, 8, 2}[seed / 4 % 3];
    const PictureFormat format = make_bit_plane_format(size, size, depth == 8 ? 3 : 1, depth);
    const Image image = make_max_coefficient_image(format, level, orientation);
    const u32 magnitude = compute_max_magnitude(image, level, orientation);
    g_assert_cmpuint(magnitude, <=, get_reversible_magnitude_bound(depth + (image.size() == 3), level, orientation));
    for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
      EncoderSettings settings;
      settings.coder = coder;
      settings.level_count = level;
      const Bytes stream = encode(image, format, settings);
      const u32 range = 1U << read_bit_plane_count(CodestreamMarkers(stream), orientation);
      g_assert_cmpuint(magnitude, <=, coder == BlockCoder::ht ? range / 2 : range - 1);
      g_assert_cmpint(compute_peak_error(decode(stream), image), ==, 0);
    }
  }
});

const TestCase kBitPlanesNominalExponents("/bit-planes/nominal-exponents", [] {
  for (const u8 depth : {8, 10, 12, 16}) {
    const PictureFormat format = make_bit_plane_format(64, 64, 1, depth);
    EncoderSettings settings;
    settings.level_count = 5;
    settings.coder = BlockCoder::part1;
    const CodestreamMarkers part1(encode(make_flat_image(format, 0), format, settings));
    settings.coder = BlockCoder::ht;
    const CodestreamMarkers ht(encode(make_flat_image(format, 0), format, settings));
    for (u32 index = 0; index <= 15; ++index) {
      g_assert_cmpuint(read_bit_plane_count(part1, index), ==, depth + (index == 0 ? 1 : index % 3 == 0 ? 3 : 2));
      // The four finest levels of 12-bit samples fit the 15 bit-planes of 16-bit storage.
      if (index > 3 && depth >= 10) g_assert_cmpuint(read_bit_plane_count(ht, index), <=, depth + 3);
    }
  }
});

// LL is -128 for black and 127 for white, and the test limits it to 7 bit-planes.
const TestCase kBitPlanesOverflow("/bit-planes/overflow-is-an-error", [] {
  Device& device = *get_test_device();
  const PictureFormat format = make_bit_plane_format(64, 64, 1, 8);
  TestPicture picture(device, format, {});
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    EncoderSettings settings;
    settings.coder = coder;
    const EncoderPlans plans(format, settings);
    const Logger logger;
    const RateControlContext context{plans.encode, logger};
    Stats stats;
    PeakCapacity table_peak = 0;
    SharedScratchDemand demand;
    const auto pool = std::make_shared<CodestreamPool>(get_test_device(), 1);
    const auto make_block_encoder = [&](DeviceBlockTable blocks, TableUploader& tables) {
      return coder == BlockCoder::ht
                 ? make_ht_block_encoder(context, blocks, tables)
                 : make_part1_block_encoder(stats, context, plans.dwt.coefficient_bytes, blocks, tables);
    };
    EncodeWorker worker(device, stats, plans, make_block_encoder, *pool, table_peak, demand);
    const auto rate = std::make_shared<RatePlan>(plans.encode, plans.packets, RateTarget{});
    rate->initial_quantisation.subbands[0].bit_plane_count = 7;
    for (const double level : {0.0, 1.0}) {
      picture.write_image(make_flat_image(format, level));
      EncodeWorker::Task task{.request = {picture.get_picture(), rate}};
      worker.run({&task, 1}, false);
      g_assert_true((task.error != nullptr) == (level == 0));
      if (task.error)
        expect_error(ErrorCode::internal, "exceeds the bit-planes", [&] { std::rethrow_exception(task.error); });
    }
  }
});

}  // namespace
}  // namespace j2k::test
