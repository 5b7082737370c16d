// Checks CoefficientStatsKernel and MagnitudeHistogramKernel against statistics that are computed one sample at a time.
#include "codec/tier1/stats_kernel.h"

#include <glib.h>

#include <cmath>

#include "codec/tier1/magnitude_histogram_kernel.h"
#include "tests/unit/code_block_set.h"

namespace j2k::test {
namespace {

struct StatsKernelInput {
  CodeBlockSet set;
  std::vector<CodeBlockSamples> samples;
  std::vector<Requantiser> requantisers;

  void add_block(Random& random, const CodeBlockSamples& block_samples, bool is_32bit) {
    SubbandParams subband = {};
    subband.is_32bit = is_32bit;
    set.add_block(random, block_samples, subband);
    set.store_samples(samples.size(), block_samples);
    samples.push_back(block_samples);
    const float unit = std::ldexp(1.0F, -static_cast<int>(random.next_int(0, 20)));
    requantisers.push_back({unit, 0, random.pick({1U, 2U, 4U, 8U}), random.one_in(2)});
  }

  CoefficientStatsFrame run_kernel(KernelRunner& runner, bool has_histogram, bool has_block_stats,
                                   u32 blocks_per_warp) const {
    const CoefficientStatsFrame frame = {set.upload_encoder_coefficients(runner), runner.upload(requantisers),
                                         has_histogram ? runner.upload(std::vector<u32>(kHistogramWords)) : nullptr,
                                         has_block_stats ? runner.allocate<BlockStats>(samples.size()) : nullptr};
    const auto arguments = set.upload_blocks(runner).bind_frames(runner.upload(std::vector{frame}));
    runner.launch(CoefficientStatsKernel{arguments, blocks_per_warp}, ceil_div(set.get_block_count(), blocks_per_warp));
    return frame;
  }
};

void expect_stats_histogram(const StatsKernelInput& input, const std::vector<u32>& histogram) {
  std::vector<u32> expected(kHistogramWords);
  for (size_t index = 0; index < input.samples.size(); ++index) {
    const CodeBlockSamples& samples = input.samples[index];
    const Requantiser& requantiser = input.requantisers[index];
    for (i32 y = 0; y < samples.height; y += 2) {
      for (i32 x = 0; x < samples.width; x += 2) {
        i32 quad_max = 0;
        for (i32 n = 0; n < 4; ++n) quad_max = std::max(quad_max, std::abs(samples.get_value(x + n / 2, y + n % 2)));
        if (quad_max == 0) continue;
        const auto bin = static_cast<u32>(kUnitStepBin + 4 * std::log2((quad_max + 0.5) * requantiser.unit));
        ++expected[bin + (requantiser.is_coarse ? kHistogramBins : 0)];
      }
    }
  }
  for (u32 bin = 0; bin < kHistogramWords; ++bin) g_assert_cmpuint(histogram[bin], ==, expected[bin]);
}

const TestCase kStatsAllSamples("/kernels/stats/all-samples", [] {
  for (const u32 seed : get_seeds(0, 40)) {
    Random random(seed);
    StatsKernelInput input;
    for (u32 remaining_count = random.next_int(1, 23); remaining_count > 0; --remaining_count) {
      // With more than 18 bits, single-precision rounding could move a quad to an adjacent bin.
      const bool is_32bit = random.one_in(2);
      input.add_block(random, CodeBlockSamples::make_random(random, random.next_int(1, is_32bit ? 18 : 15)), is_32bit);
    }
    KernelRunner runner;
    const bool has_histogram = !random.one_in(4);
    const CoefficientStatsFrame frame = input.run_kernel(runner, has_histogram, true, random.pick({1U, 4U}));

    if (has_histogram) expect_stats_histogram(input, runner.download(frame.histogram, kHistogramWords));
    const std::vector<BlockStats> block_stats = runner.download(frame.block_stats, input.samples.size());
    for (size_t index = 0; index < block_stats.size(); ++index) {
      double expected_sum = 0;
      for (const i32 value : input.samples[index].values) expected_sum += std::abs(value);
      // Each lane drops the low 8 bits of its sum of 32-bit coefficients.
      const double tolerance = 0.5 + 1e-7 * expected_sum + (input.set.subbands[index].is_32bit ? 256 * kWarpSize : 0);
      g_assert_cmpuint(block_stats[index].max_magnitude, ==, input.samples[index].get_max_magnitude());
      g_assert_cmpfloat_with_epsilon(block_stats[index].magnitude_sum, expected_sum, tolerance);
    }
  }
});

// All quads of a block are equal, so the sampled histogram equals the exact one.
const TestCase kStatsSampled("/kernels/stats/sampled-histogram", [] {
  for (const u32 seed : get_seeds(100, 110)) {
    Random random(seed);
    StatsKernelInput input;
    for (u32 index = 0; index < 11; ++index) {
      CodeBlockSamples samples{random.pick({32, 64}), random.pick({32, 64})};
      std::ranges::fill(samples.values, -static_cast<i32>(random.next_int(0, 5000)));
      input.add_block(random, samples, random.one_in(2));
    }
    KernelRunner runner;
    const CoefficientStatsFrame frame = input.run_kernel(runner, true, false, random.pick({1U, 4U}));
    expect_stats_histogram(input, runner.download(frame.histogram, kHistogramWords));
  }
});

// With a stride above 1, all samples of a block are equal, so the sampled histogram equals the exact one.
const TestCase kStatsMagnitudes("/kernels/stats/magnitude-histogram", [] {
  for (const u32 seed : get_seeds(200, 220)) {
    Random random(seed);
    const u32 stride = seed % 2 == 0 ? 1 : 32;
    constexpr float kScale = 8;
    StatsKernelInput input;
    std::vector<u32> expected(kMagnitudeHistogramWords);
    for (u32 index = 0; index < 11; ++index) {
      CodeBlockSamples samples = stride == 1 ? CodeBlockSamples::make_random(random, 15) : CodeBlockSamples{64, 32};
      if (stride != 1) std::ranges::fill(samples.values, -static_cast<i32>(random.next_int(0, 5000)));
      input.add_block(random, samples, random.one_in(2));
      const Requantiser& requantiser = input.requantisers.back();
      for (const i32 value : samples.values) {
        const double magnitude = (std::abs(value) + 0.5) * requantiser.unit * kScale;
        if (value == 0 || magnitude < 1 || magnitude >= 256) continue;
        const int octave = std::ilogb(magnitude);
        const auto bin = static_cast<u32>(kMagnitudeBinsPerOctave * (octave + std::ldexp(magnitude, -octave) - 1));
        ++expected[bin + (requantiser.is_coarse ? kMagnitudeBins : 0)];
      }
    }
    KernelRunner runner;
    const MagnitudeHistogramFrame frame = {input.set.upload_encoder_coefficients(runner),
                                           runner.upload(input.requantisers), kScale,
                                           runner.upload(std::vector<u32>(kMagnitudeHistogramWords))};
    const auto arguments = input.set.upload_blocks(runner).bind_frames(runner.upload(std::vector{frame}));
    runner.launch(MagnitudeHistogramKernel{arguments, stride}, input.set.get_block_count());
    g_assert_true(runner.download(frame.histogram, kMagnitudeHistogramWords) == expected);
  }
});

}  // namespace
}  // namespace j2k::test
