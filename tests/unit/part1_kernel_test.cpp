// Checks the Part 1 block coding kernels against a serial block coder, and the truncation kernels against a convex
// hull.
#include <glib.h>

#include <cmath>
#include <cstring>

#include "codec/part1/bit_plane_kernel.h"
#include "codec/part1/block_scheduler.h"
#include "codec/part1/decode_kernel.h"
#include "codec/part1/encode_kernel.h"
#include "codec/part1/reconstruction_kernel.h"
#include "codec/part1/truncation_kernels.h"
#include "tests/support/kernel_runner.h"
#include "tests/unit/reference/part1_block_coder.h"

namespace j2k::test {
namespace {
namespace part1_kernel_test {

using part1_reference::Block;
using part1_reference::CodingPass;
using part1_reference::ContextModeller;

// Returns a block whose largest magnitude has exactly bit_plane_count bits. Block 0 has 4096 samples.
Block make_random_block(Random& random, u32 block_index) {
  Block block;
  block.width = block_index == 0 ? random.pick({4, 32, 64, 128, 1024}) : random.pick({1, 2, 3, 4, 7, 16, 31, 33, 66});
  block.height = block_index == 0 ? 4096 / block.width : random.pick({1, 2, 3, 4, 5, 8, 11});
  block.orientation = random.next_int(0, 3);
  block.bit_plane_count = random.next_int(1, block_index != 0 && random.one_in(4) ? kMaxBitPlanes : 8);
  const u32 sparsity = random.pick({1, 1, 3, 50});
  const u32 max_shift = random.pick({0U, block.bit_plane_count - 1});
  block.indices.resize(block.width * block.height);
  for (i32& index : block.indices) {
    if (!random.one_in(sparsity)) continue;
    index = random.next_int(0, (1U << block.bit_plane_count) - 1);
    index >>= random.next_int(0, max_shift);
  }
  block.indices[random.next_int(0, block.indices.size() - 1)] |= 1 << (block.bit_plane_count - 1);
  for (i32& index : block.indices) index = random.one_in(2) ? -index : index;
  return block;
}

// A coefficient buffer with one subband for each block. Every byte outside the blocks is kPaddingByte.
struct BlockFrame {
  static constexpr u8 kPaddingByte = 0x5A;

  std::vector<CodeBlock> blocks;
  std::vector<SubbandParams> subbands;
  Bytes coefficient_bytes;

  void add_block(Random& random, const Block& block, bool is_reversible, std::span<const i32> coefficients) {
    SubbandParams subband{};
    subband.is_32bit =
        random.one_in(2) || std::ranges::any_of(coefficients, [](i32 value) { return std::abs(value) > 0x7FFF; });
    subband.reversible = is_reversible;
    subband.style = block.style;
    subband.orientation = block.orientation;
    CodeBlock code_block{};
    code_block.band = subbands.size();
    subband.word_offset = coefficient_bytes.size() / 4;
    code_block.first_coefficient = random.pick({0, 0, 1, 2, 4});
    code_block.pitch = 16 * ceil_div(code_block.first_coefficient + block.width, 16);
    code_block.width = block.width;
    code_block.height = block.height;
    const size_t sample_bytes = subband.is_32bit ? 4 : 2;
    const size_t start = coefficient_bytes.size() + code_block.first_coefficient * sample_bytes;
    coefficient_bytes.resize(coefficient_bytes.size() + code_block.pitch * (block.height + 1) * 4, kPaddingByte);
    for (size_t i = 0; i < coefficients.size(); ++i) {
      const size_t offset = i / block.width * code_block.pitch + i % block.width;
      std::memcpy(&coefficient_bytes[start + offset * sample_bytes], &coefficients[i], sample_bytes);
    }
    blocks.push_back(code_block);
    subbands.push_back(subband);
  }

  template <class Frame>
  BlockKernel<Frame> upload_arguments(KernelRunner& runner, const Frame& frame) const {
    return {{}, runner.upload(std::vector{frame}), runner.upload(blocks), static_cast<u32>(blocks.size())};
  }
};

template <class Job>
Job make_job(u32 block_index, const Block& block, size_t pass_count) {
  Job job{};
  job.block = block_index;
  job.top_bit_plane = block.bit_plane_count - 1;
  job.pass_count = pass_count;
  job.last_stripe = (block.height - 1) / 4;
  job.chunk_count = (block.width + kChunkColumns - 1) / kChunkColumns;
  return job;
}

template <class Job>
ScheduledJobs<Job> schedule_jobs(KernelRunner& runner, BlockSchedule& schedule, const std::vector<Job>& jobs,
                                 CodecDirection direction, bool low_latency) {
  schedule.build(std::span(jobs), direction, 0, low_latency);
  g_assert_cmpuint(schedule.batches.size(), ==, 1);
  return {runner.upload(jobs), runner.upload(schedule.order), runner.upload(schedule.groups),
          runner.allocate<BitmapVector>(schedule.bitmap_vector_count)};
}

struct EncoderInput {
  Block block;
  bool is_reversible = false;
  u32 multiplier = 0;
  std::vector<i32> coefficients;
  std::vector<double> magnitudes;  // Before quantisation, in quantiser steps.

  static EncoderInput make_random(Random& random, u32 block_index) {
    EncoderInput input;
    input.block = make_random_block(random, block_index);
    input.is_reversible = random.one_in(2);
    const bool requantises = !input.is_reversible && input.block.bit_plane_count <= 16 && random.one_in(2);
    const u32 shift = requantises ? random.next_int(1, 6) : 0;
    input.multiplier = requantises ? 1U << (32 - shift) : 0;
    for (const i32 index : input.block.indices) {
      const i32 magnitude = std::abs(index) << shift | random.next_int(0, (1U << shift) - 1);
      input.coefficients.push_back(index < 0 ? -magnitude : magnitude);
      input.magnitudes.push_back((magnitude + (input.is_reversible ? 0 : 0.5)) / (1U << shift));
    }
    return input;
  }
};

// Compares the reductions with the squared errors of the reference's reconstruction after each pass.
void expect_distortion_reductions(const EncoderInput& input, std::span<const CodingPass> passes,
                                  std::span<const DistortionReduction> actual) {
  const u32 plane_count = input.block.bit_plane_count;
  std::vector<double> errors = input.magnitudes;
  for (u32 plane_index = 0; plane_index < plane_count; ++plane_index) {
    const bool is_lossless = input.is_reversible && plane_index + 1 == plane_count;
    const double weight = is_lossless ? ExtractBitPlanesKernel::kLastPlaneWeight : 1;
    double significance = 0, refinement = 0;
    u32 new_significant_count = 0, refined_count = 0;
    for (size_t i = 0; i < errors.size(); ++i) {
      const u32 doubled_magnitude = passes[3 * plane_index].doubled_magnitudes[i];
      if (doubled_magnitude == 0) continue;
      const bool is_new = plane_index == 0 || passes[3 * plane_index - 3].doubled_magnitudes[i] == 0;
      const double error = is_lossless ? 0 : input.magnitudes[i] - doubled_magnitude / 2.0;
      (is_new ? significance : refinement) += weight * (errors[i] * errors[i] - error * error);
      ++(is_new ? new_significant_count : refined_count);
      errors[i] = error;
    }
    // The kernel truncates each magnitude to 1/256 of the bit-plane's step.
    const double tolerance = std::ldexp(1.0, 2 * static_cast<i32>(plane_count - 1 - plane_index) - 8);
    g_assert_cmpuint(actual[plane_index].new_significant_count, ==, new_significant_count);
    g_assert_cmpfloat_with_epsilon(actual[plane_index].significance, significance,
                                   (3 * new_significant_count + 1) * tolerance);
    g_assert_cmpfloat_with_epsilon(actual[plane_index].refinement, refinement, (refined_count + 1) * tolerance);
  }
}

void expect_truncation_points_decode(std::span<const CodingPass> passes, std::span<const TruncationPoint> points,
                                     std::span<const u8> bytes) {
  u32 byte_count = 1;
  for (size_t index = 0; index < passes.size(); ++index) {
    g_assert_cmpuint(points[index].byte_count, >=, byte_count);
    byte_count = points[index].byte_count;
    g_assert_cmpuint(byte_count, <=, bytes.size());
    g_assert_cmpuint(bytes[byte_count - 1], !=, 0xFF);
    g_assert_true(part1_reference::decodes_to_passes(bytes.first(byte_count), passes.first(index + 1)));
    if (index % 3 == 1) g_assert_cmpuint(points[index].new_significant_count, ==, passes[index].new_significant_count);
  }
  for (u32 i = 1; i < byte_count; ++i) g_assert_false(bytes[i - 1] == 0xFF && bytes[i] > 0x8F);
  g_assert_cmpuint(byte_count, <=, part1_reference::encode_segments(passes, 0)[0].size());
}

const TestCase kEncode("/kernels/part1/extract-and-encode", [] {
  for (const u32 seed : get_seeds(0, 12)) {
    Random random(seed);
    BlockFrame block_frame;
    std::vector<EncoderInput> inputs;
    std::vector<Requantiser> requantisers;
    std::vector<Part1EncodeJob> jobs;
    u32 plane_count = 0, output_capacity = 0;
    for (u32 index = 0, block_count = random.next_int(1, 70); index < block_count; ++index) {
      const EncoderInput& input = inputs.emplace_back(EncoderInput::make_random(random, index));
      block_frame.add_block(random, input.block, input.is_reversible, input.coefficients);
      requantisers.emplace_back().multiplier = input.multiplier;
      jobs.push_back(make_job<Part1EncodeJob>(index, input.block, 3 * input.block.bit_plane_count - 2));
      jobs.back().first_plane_index = plane_count;
      jobs.back().output_offset = output_capacity;
      plane_count += input.block.bit_plane_count;
      output_capacity +=
          Part1EncodeJob::get_worst_case_capacity(block_frame.blocks.back(), input.block.bit_plane_count);
    }

    KernelRunner runner;
    BlockSchedule schedule;
    Part1EncodeFrame frame{};
    frame.coefficients = {runner.upload(block_frame.coefficient_bytes), runner.upload(block_frame.subbands)};
    frame.requantisers = runner.upload(requantisers);
    frame.has_size_limit = seed % 3 != 2;
    frame.schedule = schedule_jobs(runner, schedule, jobs, CodecDirection::encode, seed % 2 != 0);
    std::vector<u32> group_indices;
    for (u32 index = 0; index < schedule.groups.size(); ++index)
      group_indices.insert(group_indices.end(), schedule.groups[index].lane_count, index);
    frame.group_indices = runner.upload(group_indices);
    frame.distortion_reductions = runner.allocate<DistortionReduction>(plane_count);
    frame.truncation_points = runner.allocate<TruncationPoint>(3 * plane_count);
    frame.coded_bytes = runner.allocate<u8>(output_capacity);
    frame.overflow_flag = runner.upload(std::vector<u32>{0});
    const auto arguments = block_frame.upload_arguments(runner, frame);
    const GroupBatch* batches = runner.upload(schedule.batches);
    runner.launch(ExtractBitPlanesKernel{arguments, batches}, jobs.size());
    runner.launch(Part1EncodeKernel{arguments, batches, runner.upload(std::vector{MqTables::get()})},
                  schedule.groups.size());

    g_assert_cmpuint(runner.download(frame.overflow_flag, 1)[0], ==, 0);
    const auto reductions = runner.download(frame.distortion_reductions, plane_count);
    const auto points = runner.download(frame.truncation_points, 3 * plane_count);
    const Bytes bytes = runner.download(frame.coded_bytes, output_capacity);
    for (const Part1EncodeJob& job : jobs) {
      const EncoderInput& input = inputs[job.block];
      const std::vector<CodingPass> passes = ContextModeller(input.block).make_passes();
      if (frame.has_size_limit)
        expect_distortion_reductions(input, passes, std::span(reductions).subspan(job.first_plane_index));
      expect_truncation_points_decode(passes, std::span(points).subspan(3 * job.first_plane_index),
                                      std::span(bytes).subspan(job.output_offset));
    }

    // The jobs' estimates are 0, so a block that exceeds one bit for each sample overflows. It writes only its
    // capacity.
    frame.trusts_estimates = true;
    frame.coded_bytes = runner.upload(Bytes(output_capacity, 0xA5));
    const auto trusting_arguments = block_frame.upload_arguments(runner, frame);
    runner.launch(ExtractBitPlanesKernel{trusting_arguments, batches}, jobs.size());
    runner.launch(Part1EncodeKernel{trusting_arguments, batches, runner.upload(std::vector{MqTables::get()})},
                  schedule.groups.size());
    const Bytes trusting_bytes = runner.download(frame.coded_bytes, output_capacity);
    for (const Part1EncodeJob& job : jobs) {
      const CodeBlock& block = block_frame.blocks[job.block];
      const u32 capacity = job.get_output_capacity(block, true);
      if (points[3 * job.first_plane_index + job.pass_count - 1].byte_count > capacity)
        g_assert_cmpuint(runner.download(frame.overflow_flag, 1)[0], ==, 1);
      for (u32 index = capacity; index < job.get_output_capacity(block, false); ++index)
        g_assert_cmphex(trusting_bytes[job.output_offset + index], ==, 0xA5);
    }
  }
});

// Appends the codeword segments of `passes` in the format that Part1DecodeJob describes.
void append_segments(Bytes& codestream, std::span<const CodingPass> passes, u32 style) {
  for (const Bytes& segment : part1_reference::encode_segments(passes, style)) {
    for (u32 i = 0; has_multiple_segments(style) && i < kSegmentLengthBytes; ++i)
      codestream.push_back(static_cast<u8>(segment.size() >> 8 * i));
    codestream.insert(codestream.end(), segment.begin(), segment.end());
  }
}

template <bool HasModeSwitches>
Part1DecodeFrame decode_jobs(KernelRunner& runner, const BlockFrame& blocks, const std::vector<Part1DecodeJob>& jobs,
                             Bytes codestream, bool low_latency) {
  codestream.resize(codestream.size() + kCodestreamPadding);
  const u32 word_count = jobs.back().first_unstuffed_word + Part1DecodeJob::get_unstuffed_word_count(jobs.back().bytes);
  BlockSchedule schedule;
  Part1DecodeFrame frame{};
  frame.data = {runner.upload(codestream), nullptr, runner.upload(std::vector<u32>{0})};
  frame.coefficients = {runner.upload(Bytes(blocks.coefficient_bytes.size(), BlockFrame::kPaddingByte)),
                        runner.upload(blocks.subbands)};
  frame.schedule = schedule_jobs(runner, schedule, jobs, CodecDirection::decode, low_latency);
  frame.unstuffed_words = runner.allocate<u32>(word_count);
  frame.results = runner.allocate<Part1DecodeResult>(jobs.size());
  const auto arguments = blocks.upload_arguments(runner, frame);
  const GroupBatch* batches = runner.upload(schedule.batches);
  runner.launch(Part1DecodeKernel<HasModeSwitches>{arguments, batches, runner.upload(std::vector{MqTables::get()})},
                schedule.groups.size());
  runner.launch(ReconstructCoefficientsKernel{arguments, batches}, jobs.size());
  return frame;
}

template <bool HasModeSwitches>
void test_decode() {
  for (const u32 seed : get_seeds(0, 12)) {
    Random random(seed);
    BlockFrame expected;
    std::vector<Part1DecodeJob> jobs;
    Bytes codestream(1);  // No job has offset 0, which CodedData::invalid_block reserves.
    u32 word_count = 0;
    for (u32 index = 0, block_count = random.next_int(1, 70); index < block_count; ++index) {
      Block block = make_random_block(random, index);
      if (HasModeSwitches) block.style = random.next_int(0, 255) & BlockStyle::kDecoderModeMask;
      std::vector<CodingPass> passes = ContextModeller(block).make_passes();
      if (random.one_in(2)) passes.resize(random.next_int(1, passes.size()));
      Part1DecodeJob& job = jobs.emplace_back(make_job<Part1DecodeJob>(index, block, passes.size()));
      job.offset = {static_cast<u32>(codestream.size())};
      append_segments(codestream, passes, block.style);
      job.bytes = codestream.size() - job.offset.packed;
      job.first_unstuffed_word = word_count;
      word_count += Part1DecodeJob::get_unstuffed_word_count(job.bytes);

      // An irreversible coefficient has one fractional bit.
      const bool is_reversible = random.one_in(2);
      std::vector<i32> coefficients;
      for (size_t i = 0; i < block.indices.size(); ++i) {
        const i32 magnitude = passes.back().doubled_magnitudes[i] >> (is_reversible ? 1 : 0);
        coefficients.push_back(block.indices[i] < 0 ? -magnitude : magnitude);
      }
      expected.add_block(random, block, is_reversible, coefficients);
    }

    KernelRunner runner;
    const Part1DecodeFrame frame = decode_jobs<HasModeSwitches>(runner, expected, jobs, codestream, seed % 2 != 0);
    const size_t buffer_bytes = expected.coefficient_bytes.size();
    g_assert_cmpuint(runner.download(frame.data.invalid_block, 1)[0], ==, 0);
    const Bytes actual = runner.download(frame.coefficients.data, buffer_bytes);
    g_assert_cmpmem(actual.data(), buffer_bytes, expected.coefficient_bytes.data(), buffer_bytes);
  }
}

const TestCase kDecode("/kernels/part1/decode-and-reconstruct", test_decode<false>);
const TestCase kDecodeModeSwitches("/kernels/part1/decode-and-reconstruct-with-mode-switches", test_decode<true>);

// OpenJPEG may truncate a block early, so data that ends within the last pass of a truncated block is no error.
const TestCase kDecodeEarlyTruncation("/kernels/part1/early-truncation", [] {
  Random random(1);
  Block block{.width = 32, .height = 32, .bit_plane_count = 3, .indices = std::vector<i32>(1024)};
  for (i32& index : block.indices) index = static_cast<i32>(random.next_int(0, 14)) - 7;
  BlockFrame blocks;
  blocks.add_block(random, block, true, block.indices);
  const std::vector<CodingPass> passes = ContextModeller(block).make_passes();
  const auto encode_passes = [&](size_t pass_count) {
    Bytes codestream(1);
    append_segments(codestream, {passes.begin(), passes.begin() + static_cast<ptrdiff_t>(pass_count)}, block.style);
    return codestream;
  };
  // The data ends 20 bytes before the end of the first `available_pass_count` passes.
  const auto is_reported = [&](size_t pass_count, size_t available_pass_count) {
    auto job = make_job<Part1DecodeJob>(0, block, pass_count);
    job.offset = {1};
    job.bytes = encode_passes(available_pass_count).size() - 21;
    KernelRunner runner;
    const Part1DecodeFrame frame = decode_jobs<false>(runner, blocks, {job}, encode_passes(pass_count), false);
    return runner.download(frame.data.invalid_block, 1)[0] != 0;
  };
  g_assert_false(is_reported(3, 3));
  g_assert_true(is_reported(3, 2));
  g_assert_true(is_reported(passes.size(), passes.size()));
});

// The line between two truncation points.
struct HullSegment {
  double reduction;
  u32 byte_count, pass_count;

  double get_slope() const { return reduction / byte_count; }
  // Bins divide each octave linearly into 16, and bin 0 starts at 2^-16.
  u32 get_bin(double weight) const {
    if (reduction <= 0) return 0;
    int exponent = 0;
    const double mantissa = std::frexp(get_slope() * weight, &exponent);
    return std::clamp<i32>(16 * (exponent + 14) + static_cast<i32>(32 * mantissa), 0, kSlopeBinCount - 1);
  }
};

// Merges consecutive segments until their slopes decrease (T.800 J.14).
std::vector<HullSegment> compute_convex_hull(std::span<const HullSegment> passes) {
  std::vector<HullSegment> hull;
  for (HullSegment segment : passes) {
    for (; !hull.empty() && hull.back().get_slope() <= segment.get_slope(); hull.pop_back()) {
      segment = {hull.back().reduction + segment.reduction, hull.back().byte_count + segment.byte_count,
                 hull.back().pass_count + segment.pass_count};
    }
    hull.push_back(segment);
  }
  return hull;
}

// Appends the encoder's output for a block, and returns a segment for each pass. All reductions are small integers, so
// the kernel's float sums are exact.
std::vector<HullSegment> append_random_passes(Random& random, u32 plane_count, std::vector<TruncationPoint>& points,
                                              std::vector<DistortionReduction>& reductions) {
  std::vector<HullSegment> passes;
  u32 byte_count = 0;
  const auto add_pass = [&](double reduction, u32 new_significant_count) {
    const u32 pass_bytes = random.next_int(1, 60);
    byte_count += pass_bytes;
    points.push_back({{.byte_count = byte_count}, new_significant_count, {}});
    passes.push_back({reduction, pass_bytes + (passes.empty() ? ComputeRdSlopesKernel::kHeaderBytes : 0), 1});
  };
  for (u32 plane_index = 0; plane_index < plane_count; ++plane_index) {
    const u32 max_reduction = 4096 >> std::min(plane_index, 10U);
    const auto sample_reduction = static_cast<float>(random.next_int(0, max_reduction));
    const float refinement = plane_index == 0 ? 0 : static_cast<float>(random.next_int(0, max_reduction)) - 3;
    const u32 propagation_count = plane_index == 0 ? 0 : random.next_int(0, 4);
    reductions.push_back({4 * sample_reduction, refinement, 4});
    if (plane_index != 0) {
      add_pass(propagation_count * sample_reduction, propagation_count);
      add_pass(refinement, 0);
    }
    add_pass((4 - propagation_count) * sample_reduction, 0);
  }
  points.resize(3 * reductions.size());
  return passes;
}

const TestCase kTruncation("/kernels/part1/slopes-and-truncation", [] {
  for (const u32 seed : get_seeds(0, 40)) {
    Random random(seed);
    BlockFrame block_frame;
    std::vector<Part1EncodeJob> jobs;
    std::vector<SlopeParams> slope_params;
    std::vector<TruncationPoint> points;
    std::vector<DistortionReduction> reductions;
    std::vector<std::vector<HullSegment>> hulls;
    for (u32 index = 0, block_count = random.next_int(1, 70); index < block_count; ++index) {
      const u32 plane_count = random.next_int(1, kMaxBitPlanes);
      Part1EncodeJob& job = jobs.emplace_back();
      job.block = block_frame.blocks.emplace_back().band = index;
      job.first_plane_index = reductions.size();
      job.output_offset = 10'000 * index;
      job.top_bit_plane = plane_count - 1;
      job.pass_count = 3 * plane_count - 2;
      block_frame.subbands.emplace_back().bit_plane_count = plane_count + index % 3;
      slope_params.push_back(
          {random.pick({0x1p-16F, 0.25F, 1.0F, 0x1p42F}), random.next_int(0, kLimitedTilePartCount)});
      hulls.push_back(compute_convex_hull(append_random_passes(random, plane_count, points, reductions)));
    }

    KernelRunner runner;
    Part1EncodeFrame frame{};
    frame.coefficients.subbands = runner.upload(block_frame.subbands);
    frame.slope_params = runner.upload(slope_params);
    for (u32& threshold : frame.slope_thresholds) threshold = random.one_in(5) ? 0 : random.next_int(150, 400) << 16;
    frame.schedule.jobs = runner.upload(jobs);
    frame.job_count = jobs.size();
    frame.distortion_reductions = runner.upload(reductions);
    frame.truncation_points = runner.upload(points);
    std::vector<u32> expected_histogram(kSlopeHistogramWords);
    frame.slope_histogram = runner.upload(expected_histogram);
    // The precinct has no inner tag tree nodes, which the Tier-2 tests cover.
    frame.sink = {runner.allocate<EncodedBlock>(jobs.size()), runner.allocate<TagTreeNode>(1),
                  runner.upload(std::vector<PrecinctBand>(1))};
    const auto arguments = block_frame.upload_arguments(runner, frame);
    runner.launch(ComputeRdSlopesKernel{arguments}, ceil_div(frame.job_count, kWarpSize));
    runner.launch(SelectTruncationKernel{arguments}, ceil_div(frame.job_count, kWarpSize));

    const auto actual_points = runner.download(frame.truncation_points, points.size());
    const auto encoded_blocks = runner.download(frame.sink.blocks, jobs.size());
    for (const Part1EncodeJob& job : jobs) {
      const auto [weight, limit_index] = slope_params[job.block];
      const u32 first_point = 3 * job.first_plane_index;
      u32 point_index = first_point, previous_key = ~0U, expected_pass_count = 0;
      for (const HullSegment& segment : hulls[job.block]) {
        const u32 bin = segment.get_bin(weight);
        expected_histogram[limit_index * kSlopeBinCount + bin] += segment.byte_count;
        if (bin << 16 >= frame.slope_thresholds[limit_index]) expected_pass_count += segment.pass_count;
        for (u32 i = 0; i < segment.pass_count; ++i) {
          const u32 key = actual_points[point_index++].slope_key;
          g_assert_cmpuint(key >> 16, ==, bin);
          g_assert_cmpuint(key, <, previous_key);
          previous_key = key;
        }
      }
      const EncodedBlock& encoded = encoded_blocks[job.block];
      g_assert_cmpuint(encoded.pass_count, ==, expected_pass_count);
      g_assert_cmpuint(encoded.get_bytes(), ==,
                       expected_pass_count == 0 ? 0 : points[first_point + expected_pass_count - 1].byte_count);
      g_assert_cmpuint(encoded.forward_offset, ==, job.output_offset);
      g_assert_cmpuint(encoded.zero_bit_planes, ==, job.block % 3);
    }
    g_assert_true(runner.download(frame.slope_histogram, kSlopeHistogramWords) == expected_histogram);
  }
});

}  // namespace part1_kernel_test
}  // namespace
}  // namespace j2k::test
