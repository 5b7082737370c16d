// Tests DwtLevelKernel and PixelCopyKernel against the scalar transforms in reference/dwt.h.
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "codec/dwt/dwt_launcher.h"
#include "codec/dwt/subband_params.h"
#include "tests/support/kernel_runner.h"
#include "tests/unit/reference/dwt.h"

namespace j2k::test {
namespace {

struct DwtVariant {
  bool is_reversible, has_mct;
};

// An aligned area selects the kernels' variant for regular strips. The largest sizes span several strips and blocks.
CodingParameters make_dwt_parameters(Random& random, DwtVariant variant, u32 level_count) {
  const bool is_aligned = random.one_in(3);
  const auto make_interval = [&](u32 max_size) {
    const i64 start = is_aligned ? 64 * random.next_int(0, 1) : random.next_int(0, 131);
    const i64 size = is_aligned ? 16 * random.next_int(1, max_size / 16)
                                : random.next_int(1, random.pick({2U, 9U, max_size, max_size}));
    return Interval{start, start + size};
  };
  CodingParameters parameters;
  parameters.siz.area = parameters.siz.first_tile = {make_interval(300), make_interval(80)};
  const u32 component_count = variant.has_mct || random.one_in(4) ? 3 : 1;
  parameters.siz.components.assign(component_count, {random.pick<u8>({8, 8, 10, 16}), random.one_in(5)});
  ComponentStyle style;
  style.level_count = level_count;
  style.log2_block_size = {random.pick<u8>({4, 5, 5, 6}), 5};
  style.reversible = variant.is_reversible;
  parameters.styles.main.mct = variant.has_mct;
  parameters.styles.main.components.assign(component_count, style);
  return parameters;
}

// A random single-tile frame, with host copies of its picture and its coefficient buffer.
class DwtFixture {
 public:
  DwtFixture(u32 seed, DwtVariant variant, u32 max_level_count, CodecDirection direction)
      : seed_(seed),
        random_(seed),
        variant_(variant),
        level_count_(random_.next_int(std::min(max_level_count, 1U), max_level_count)),
        parameters_(make_dwt_parameters(random_, variant, level_count_)),
        layout_(parameters_, {area_}, kMaxPixels),
        plan_(layout_, parameters_.siz, {area_}, direction) {
    const bool is_32bit = format_.depth > 10 || random_.one_in(2);
    for (const Band& band : layout_.bands) {
      SubbandParams& subband = subbands_.emplace_back();
      subband.scale_factor = variant.is_reversible ? 1 : static_cast<float>(random_.next_int(2, 16)) / 4;
      subband.is_32bit = is_32bit || band.orientation == 0;
    }
    plane_word_offset_ = allocate_subbands(layout_, subbands_) / 4;
    make_picture_layout();
  }

  void check_forward() {
    std::vector<Array2d> components(views_.size(), Array2d(area_));
    for_each_sample([&](size_t c, i64 x, i64 y, u8* address) {
      const i32 sample = static_cast<i32>(random_.next_int(0, 2 * half_range_ - 1)) - half_range_;
      components[c].at(x, y) = sample;
      const u32 word = static_cast<u32>(format_.is_signed ? sample : sample + half_range_) << views_[c].shift;
      std::memcpy(address, &word, views_[c].bytes);
    });
    if (variant_.has_mct) reference_dwt::transform_colors(components, variant_.is_reversible, false);
    std::vector<Array2d> expected;
    for (const Array2d& component : components) {
      for (Array2d& subband : reference_dwt::analyse_component(component, level_count_, variant_.is_reversible)) {
        expected.push_back(std::move(subband));
      }
    }

    const std::vector<u32> zero_bounds(size_t{4} * layout_.occupancy_word_count);
    const ForwardDwtFrame frame{upload_coefficients(), upload_picture(), runner_.upload(zero_bounds),
                                plane_word_offset_, random_.one_in(3)};
    launch_transform<false>(frame);
    coefficients_ = runner_.download(frame.coefficients.data, coefficients_.size());
    const std::vector<u32> bounds = runner_.download(frame.magnitude_bounds, zero_bounds.size());

    // A 16-bit LL plane has a precision of 2^-14 of `half_range_`, and later levels amplify that error.
    const double tolerance = variant_.is_reversible ? 0 : half_range_ * (frame.ll1_is_16bit ? 0x1p-11 : 0x1p-16);
    for (size_t block_index = 0; block_index < layout_.blocks.size(); ++block_index) {
      const CodeBlock& block = layout_.blocks[block_index];
      const SubbandParams& subband = subbands_[block.band];
      const u32 bound = bounds[layout_.occupancy_indices[block_index]];
      const bool is_finest_level = level_count_ != 0 && layout_.bands[block.band].resolution == level_count_;
      const bool has_large_blocks = parameters_.styles.main.components[0].log2_block_size.x >= 5;
      g_assert_cmpint(bound != 0, ==, is_finest_level && has_large_blocks);
      for_each_coefficient(block, [&](i64 x, i64 y, const u8* address) {
        i32 actual = 0;
        std::memcpy(&actual, address, subband.is_32bit ? 4 : 2);
        if (!subband.is_32bit) actual = static_cast<i16>(actual);
        const double value = expected[block.band].at(x, y);
        // Quantisation truncates towards zero (T.800 E.2).
        expect_in_range("subband", block.band, x, y, actual, std::trunc((value - tolerance) * subband.scale_factor),
                        std::trunc((value + tolerance) * subband.scale_factor));
        if (bound != 0) g_assert_cmpuint(std::abs(actual), <, bound);
      });
    }
  }

  void check_inverse() {
    std::vector<Array2d> subbands;
    subbands.reserve(layout_.bands.size());
    for (const Band& band : layout_.bands) subbands.emplace_back(band.area);
    std::vector<u8> occupancy(size_t{4} * layout_.occupancy_word_count);
    std::fill_n(&occupancy[size_t{4} * OccupancyMap::kAllSetWordIndex], 4, 1);
    for (u32 block_index = 0; block_index < layout_.blocks.size(); ++block_index) {
      const CodeBlock& block = layout_.blocks[block_index];
      const SubbandParams& subband = subbands_[block.band];
      const bool is_empty = random_.one_in(4);
      occupancy[layout_.occupancy_indices[block_index]] = is_empty ? 0 : 1;
      // An empty block in an OccupancyMap keeps its poison bytes, which the kernel must ignore.
      if (is_empty && !std::ranges::binary_search(layout_.unmapped_blocks, block_index)) continue;
      // With this amplitude, some samples are outside their range and must be clamped.
      const auto amplitude = static_cast<i32>(is_empty ? 0 : half_range_ * 0.7 / subband.scale_factor);
      for_each_coefficient(block, [&](i64 x, i64 y, u8* address) {
        const i32 coefficient = static_cast<i32>(random_.next_int(0, 2 * amplitude)) - amplitude;
        std::memcpy(address, &coefficient, subband.is_32bit ? 4 : 2);
        subbands[block.band].at(x, y) = static_cast<double>(subband.scale_factor) * coefficient;
      });
    }
    std::vector<Array2d> expected;
    expected.reserve(views_.size());
    for (size_t c = 0; c < views_.size(); ++c) {
      expected.push_back(reference_dwt::synthesise_component(&subbands[c * (3 * level_count_ + 1)], area_, level_count_,
                                                             variant_.is_reversible));
    }
    if (variant_.has_mct) reference_dwt::transform_colors(expected, variant_.is_reversible, true);

    launch_transform<true>({upload_coefficients(), upload_picture(), runner_.upload(occupancy), plane_word_offset_});
    picture_ = runner_.download(device_picture_, picture_.size());

    const double tolerance = variant_.is_reversible ? 0 : half_range_ * 0x1p-16;
    const auto to_sample = [&](double value) {
      return std::clamp<double>(std::round(value), -half_range_, half_range_ - 1);
    };
    for_each_sample([&](size_t c, i64 x, i64 y, u8* address) {
      const SampleView& view = views_[c];
      i32 word = 0;
      std::memcpy(&word, address, view.bytes);
      if (format_.is_signed && word >> (8 * view.bytes - 1) != 0) word -= 1 << 8 * view.bytes;
      const double value = expected[c].at(x, y);
      expect_in_range("component", c, x, y, std::ldexp(word, -view.shift) - (format_.is_signed ? 0 : half_range_),
                      to_sample(value - tolerance), to_sample(value + tolerance));
      std::memset(address, kPoison, view.bytes);
    });
    // No other byte is modified, except that the fourth byte of a packed pixel may be set to 0xFF.
    for (size_t index = 0; index < picture_.size(); ++index) {
      if (picture_[index] == kPoison) continue;
      g_assert_cmpuint(views_[0].sample_stride, ==, 4);
      g_assert_cmpuint(picture_[index], ==, 0xFF);
      g_assert_cmpint((index - plane_offsets_[0]) % views_[0].pitch, <, 4 * area_.x.size());
    }
  }

 private:
  using Array2d = reference_dwt::Array2d;
  static constexpr u8 kPoison = 0x5A;

  // Chooses planar or packed samples, with aligned or unaligned rows.
  void make_picture_layout() {
    const size_t component_count = parameters_.siz.components.size();
    const u8 bytes = format_.depth > 8 ? 2 : 1;
    const u8 shift = random_.one_in(2) ? 8 * bytes - format_.depth : 0;
    const u8 stride = component_count == 3 && bytes == 1 ? random_.pick<u8>({1, 3, 4}) : bytes;
    const bool is_planar = stride == bytes;
    const u32 misalignment = random_.one_in(4) ? 1 : 0;
    const auto pitch = static_cast<i32>(round_up(stride * area_.x.size(), 16) + misalignment);
    const size_t plane_bytes = pitch * area_.y.size();
    for (size_t c = 0; c < component_count; ++c) {
      const u8 offset = is_planar ? 0 : 2 - c;
      views_.push_back({nullptr, pitch, offset, stride, bytes, shift, format_.depth, format_.is_signed});
      plane_offsets_.push_back(misalignment + (is_planar ? c * plane_bytes : 0));
    }
    picture_.assign(plane_offsets_.back() + plane_bytes, kPoison);
  }

  // Calls sample_fn(component, x, y, address) with absolute coordinates and an address in `picture_`.
  template <class SampleFn>
  void for_each_sample(SampleFn sample_fn) {
    for (size_t c = 0; c < views_.size(); ++c) {
      const SampleView& view = views_[c];
      reference_dwt::for_each_point(area_, [&](i64 x, i64 y) {
        const i64 offset = (y - area_.y.lo) * view.pitch + (x - area_.x.lo) * view.sample_stride + view.offset;
        sample_fn(c, x, y, &picture_[plane_offsets_[c] + offset]);
      });
    }
  }

  // Calls coefficient_fn(x, y, address) with absolute subband coordinates and an address in `coefficients_`.
  template <class CoefficientFn>
  void for_each_coefficient(const CodeBlock& block, CoefficientFn coefficient_fn) {
    const Band& band = layout_.bands[block.band];
    const i64 offset = block.first_coefficient - band.storage.get_index(band.area.x.lo, band.area.y.lo);
    const i64 bytes = subbands_[block.band].is_32bit ? 4 : 2;
    reference_dwt::for_each_point({{0, block.width}, {0, block.height}}, [&](i64 x, i64 y) {
      const i64 index = block.first_coefficient + y * block.pitch + x;
      coefficient_fn(band.area.x.lo + offset % block.pitch + x, band.area.y.lo + offset / block.pitch + y,
                     &coefficients_[i64{4} * subbands_[block.band].word_offset + bytes * index]);
    });
  }

  CoefficientBuffer upload_coefficients() { return {runner_.upload(coefficients_), runner_.upload(subbands_)}; }

  PictureView upload_picture() {
    device_picture_ = runner_.upload(picture_);
    for (size_t c = 0; c < views_.size(); ++c) views_[c].data = device_picture_ + plane_offsets_[c];
    return {runner_.upload(views_), nullptr};
  }

  template <bool IsInverse>
  void launch_transform(const DwtFrame<IsInverse>& frame) {
    TableUploader tables(runner_.get_device());
    const DwtLauncher<IsInverse> launcher(plan_, tables);
    const DwtFrame<IsInverse>* device_frame = tables.add_object(frame);
    tables.upload(runner_.get_stream());
    launcher.enqueue(runner_.get_stream(), device_frame, 1);
    runner_.get_stream().synchronize(true);
  }

  void expect_in_range(const char* array_name, size_t index, i64 x, i64 y, double actual, double min_expected,
                       double max_expected) const {
    if (actual >= min_expected && actual <= max_expected) return;
    g_error("seed %u: %s %zu has %g at (%d, %d), expected %g to %g", seed_, array_name, index, actual,
            static_cast<int>(x), static_cast<int>(y), min_expected, max_expected);
  }

  u32 seed_;
  Random random_;
  DwtVariant variant_;
  u32 level_count_;
  CodingParameters parameters_;
  Rect area_ = parameters_.siz.area;
  ComponentParameters format_ = parameters_.siz.components[0];
  i32 half_range_ = 1 << (format_.depth - 1);
  Layout layout_;
  DwtPlan plan_;
  std::vector<SubbandParams> subbands_;
  u32 plane_word_offset_ = 0;
  std::vector<u8> coefficients_ = std::vector<u8>(plan_.coefficient_bytes, kPoison);
  std::vector<u8> picture_;
  std::vector<SampleView> views_;
  std::vector<size_t> plane_offsets_;
  KernelRunner runner_;
  u8* device_picture_ = nullptr;
};

void check_dwt_variant(CodecDirection direction, DwtVariant variant, u32 max_level_count = 5) {
  for (const u32 seed : get_seeds(0, max_level_count == 0 ? 15 : 60)) {
    DwtFixture fixture(seed, variant, max_level_count, direction);
    direction == CodecDirection::encode ? fixture.check_forward() : fixture.check_inverse();
  }
}

void check_dwt_zero_levels(CodecDirection direction) {
  for (const bool is_reversible : {false, true}) {
    for (const bool has_mct : {false, true}) check_dwt_variant(direction, {is_reversible, has_mct}, 0);
  }
}

constexpr DwtVariant kDwt53{.is_reversible = true, .has_mct = false};
constexpr DwtVariant kDwt53Rct{.is_reversible = true, .has_mct = true};
constexpr DwtVariant kDwt97{.is_reversible = false, .has_mct = false};
constexpr DwtVariant kDwt97Ict{.is_reversible = false, .has_mct = true};

const TestCase kDwtForward53("/kernels/dwt/forward-53", [] { check_dwt_variant(CodecDirection::encode, kDwt53); });
const TestCase kDwtForward53Rct("/kernels/dwt/forward-53-rct",
                                [] { check_dwt_variant(CodecDirection::encode, kDwt53Rct); });
const TestCase kDwtForward97("/kernels/dwt/forward-97", [] { check_dwt_variant(CodecDirection::encode, kDwt97); });
const TestCase kDwtForward97Ict("/kernels/dwt/forward-97-ict",
                                [] { check_dwt_variant(CodecDirection::encode, kDwt97Ict); });
const TestCase kDwtForwardZeroLevels("/kernels/dwt/forward-zero-levels",
                                     [] { check_dwt_zero_levels(CodecDirection::encode); });

const TestCase kDwtInverse53("/kernels/dwt/inverse-53", [] { check_dwt_variant(CodecDirection::decode, kDwt53); });
const TestCase kDwtInverse53Rct("/kernels/dwt/inverse-53-rct",
                                [] { check_dwt_variant(CodecDirection::decode, kDwt53Rct); });
const TestCase kDwtInverse97("/kernels/dwt/inverse-97", [] { check_dwt_variant(CodecDirection::decode, kDwt97); });
const TestCase kDwtInverse97Ict("/kernels/dwt/inverse-97-ict",
                                [] { check_dwt_variant(CodecDirection::decode, kDwt97Ict); });
const TestCase kDwtInverseZeroLevels("/kernels/dwt/inverse-zero-levels",
                                     [] { check_dwt_zero_levels(CodecDirection::decode); });

}  // namespace
}  // namespace j2k::test
