// Checks the HT encoder's kernels against a serial decoder, and the HT decoder's kernels against a serial encoder.
#include <glib.h>

#include "codec/ht/cleanup_kernel.h"
#include "codec/ht/magsgn_kernel.h"
#include "codec/ht/terminate_kernel.h"
#include "codec/ht/vlc_kernel.h"
#include "tests/unit/reference/ht_block_coder.h"

namespace j2k::test {
namespace {

constexpr u32 kHtBlockCount = 37;  // More than a warp, for the kernels that have one thread per block.
constexpr u32 kHtMaxBitPlanes = 23;

SubbandParams make_random_ht_subband(Random& random, u32 max_16bit_planes) {
  SubbandParams subband = {};
  subband.is_32bit = random.one_in(2);
  subband.bit_plane_count = random.next_int(4, subband.is_32bit ? kHtMaxBitPlanes : max_16bit_planes);
  subband.reversible = random.one_in(2);
  return subband;
}

struct HtEncodeOptions {
  u32 multiplier = 0;  // See Requantiser.
  u32 discarded_plane_count = 0;
  u32 expected_shift = 0;  // A coded magnitude is the stored magnitude shifted right by this,
  i32 tolerance = 0;       // to within this difference.
};

Bytes join_ht_segment(const Bytes& streams, const EncodedBlock& encoded) {
  Bytes segment(encoded.get_bytes());
  std::copy_n(streams.begin() + encoded.forward_offset, encoded.forward_bytes, segment.begin());
  std::copy_n(streams.begin() + encoded.reverse_offset, encoded.reverse_bytes, segment.rbegin());
  return segment;
}

template <bool RateControlled>
void check_ht_encode_kernels(u32 seed, HtEncodeOptions options) {
  Random random(seed);
  CodeBlockSet set;
  std::vector<CodeBlockSamples> inputs;
  for (u32 index = 0; index < kHtBlockCount; ++index) {
    const SubbandParams subband = make_random_ht_subband(random, 15);
    const u32 bit_plane_count = random.one_in(2) ? subband.bit_plane_count : random.next_int(1, 4);
    inputs.push_back(CodeBlockSamples::make_random(random, bit_plane_count));
    set.add_block(random, inputs.back(), subband);
    set.store_samples(index, inputs.back());
  }

  KernelRunner runner;
  const u32 quad_group_bytes = BlockCapacity::get_quad_group_bytes(kHtMaxBitPlanes);
  const u64 stream_bytes = set.quad_group_count * quad_group_bytes + kHtBlockCount * BlockCapacity::kFixedBytes;
  const HtEncodeFrame frame = {
      .coefficients = set.upload_encoder_coefficients(runner),
      .requantisers = runner.upload(std::vector(kHtBlockCount, Requantiser{1, options.multiplier, 1, false})),
      .discard_offsets_q16 = runner.upload(std::vector<i32>(kHtBlockCount)),
      .discarded_planes_q16 = options.discarded_plane_count << 16,
      .previous_discarded_planes_q16 = 0,
      .selection = HtBlockSelection::all,
      .streams = runner.upload(Bytes(stream_bytes, CodeBlockSet::kPaddingByte)),
      .capacities = runner.upload(std::vector(kHtBlockCount, SubbandCapacity{0, quad_group_bytes})),
      .stream_sizes = runner.allocate<HtStreamSizes>(kHtBlockCount),
      // A precinct band whose root level is 0 has no tag tree nodes.
      .sink = {runner.allocate<EncodedBlock>(kHtBlockCount), runner.allocate<TagTreeNode>(1),
               runner.upload(std::vector<PrecinctBand>(1))},
      .overflow_flag = runner.upload(std::vector<u32>(1))};
  const auto arguments = set.upload_blocks(runner).bind_frames(runner.upload(std::vector{frame}));
  runner.launch(HtCleanupKernel<RateControlled>{arguments, runner.upload(std::vector{HtEncodeTables::make()})},
                kHtBlockCount);
  runner.launch(HtTerminateKernel{arguments, runner.upload(std::vector{MelTable::make()})},
                ceil_div(kHtBlockCount, kWarpSize));
  g_assert_cmpuint(runner.download(frame.overflow_flag, 1)[0], ==, 0);
  const Bytes streams = runner.download(frame.streams, stream_bytes);
  const std::vector<EncodedBlock> encoded_blocks = runner.download(frame.sink.blocks, kHtBlockCount);

  for (u32 index = 0; index < kHtBlockCount; ++index) {
    const CodeBlockSamples& input = inputs[index];
    const EncodedBlock& encoded = encoded_blocks[index];
    CodeBlockSamples decoded{input.width, input.height};
    if (encoded.pass_count != 0) {
      const Bytes segment = join_ht_segment(streams, encoded);
      // T.814 7.1.1: a segment contains no marker code, and does not end with 0xFF.
      const auto is_marker = [](u8 first, u8 second) { return first == 0xFF && second > 0x8F; };
      g_assert_true(std::ranges::adjacent_find(segment, is_marker) == segment.end());
      decoded = ht_reference::decode_cleanup(segment, input.width, input.height);
      g_assert_cmpuint(segment.back(), !=, 0xFF);
      g_assert_cmpuint(decoded.get_max_magnitude(), !=, 0);
      g_assert_cmpuint(encoded.pass_count, ==, 1);
      g_assert_cmpuint(encoded.zero_bit_planes, ==,
                       set.subbands[index].bit_plane_count - 1 - options.discarded_plane_count);
    }
    for (size_t sample_index = 0; sample_index < input.values.size(); ++sample_index) {
      const i32 expected = input.values[sample_index] / (1 << options.expected_shift);
      if (std::abs(decoded.values[sample_index] - expected) <= options.tolerance) continue;
      g_error("seed %u, block %u (%dx%d), sample %zu: decoded %d, expected %d", seed, index, input.width, input.height,
              sample_index, decoded.values[sample_index], expected);
    }
  }
}

const TestCase kHtCleanupEncode("/kernels/ht/cleanup-terminate/fixed-step", [] {
  for (const u32 seed : get_seeds(0, 20)) check_ht_encode_kernels<false>(seed, {});
});

const TestCase kHtCleanupDiscard("/kernels/ht/cleanup-terminate/discarded-bit-planes", [] {
  for (const u32 seed : get_seeds(100, 106)) {
    const u32 plane_count = std::array{0U, 2U, 3U}[seed % 3];
    check_ht_encode_kernels<true>(seed, {.discarded_plane_count = plane_count, .expected_shift = plane_count});
  }
});

// The rate-distortion thresholds change a quantisation index by at most 1.
const TestCase kHtCleanupRequantise("/kernels/ht/cleanup-terminate/requantised", [] {
  for (const u32 seed : get_seeds(200, 206))
    check_ht_encode_kernels<true>(seed, {.multiplier = 1U << 29, .expected_shift = 3, .tolerance = 1});
});

// Returns the coefficients of a block: the midpoint of each quantisation interval, with one fractional bit unless the
// subband is reversible.
CodeBlockSamples reconstruct_ht_block(const CodeBlockSamples& cleanup, const Bytes& refinement, const HtDecodeJob& job,
                                      SubbandParams subband) {
  const bool is_causal = (subband.style & BlockStyle::kCausal) != 0;
  CodeBlockSamples result = job.pass_count > 1 ? ht_reference::decode_sigprop(cleanup, refinement, is_causal) : cleanup;
  const CodeBlockSamples magref_bits = ht_reference::decode_magref(cleanup, refinement);
  for (size_t index = 0; index < result.values.size(); ++index) {
    i32& value = result.values[index];
    if (value == 0) continue;
    const bool is_from_sigprop = cleanup.values[index] == 0;
    const bool has_magref = !is_from_sigprop && job.pass_count == 3;
    const i32 magnitude = has_magref ? 2 * std::abs(value) + magref_bits.values[index] : std::abs(value);
    const u32 bit_plane = job.cleanup_bit_plane - (is_from_sigprop || has_magref ? 1 : 0);
    value = (value < 0 ? -1 : 1) * ((2 * magnitude + 1) << bit_plane >> (subband.reversible ? 1 : 0));
  }
  return result;
}

// Any bytes are a valid refinement segment if they follow the stuffing rule. Short segments test the zero fill.
Bytes make_random_ht_refinement(Random& random, u32 sample_count) {
  Bytes segment(random.next_int(0, sample_count / 3 + 2));
  u32 previous_byte = 0;
  for (u8& byte : segment) {
    byte = random.one_in(4) ? 0xFF : random.next_int(0, 255);
    if (previous_byte == 0xFF) byte &= 0x7F;
    previous_byte = byte;
  }
  return segment;
}

enum class HtDefect : u8 { none, scup, exponent_bound };

// `defect` makes the first block invalid.
template <bool HasRefinement>
void check_ht_decode_kernels(u32 seed, HtDefect defect = HtDefect::none) {
  Random random(seed);
  CodeBlockSet set;
  std::vector<CodeBlockSamples> expected_blocks;
  std::vector<HtDecodeJob> jobs;
  Bytes codestream(1);
  for (u32 index = 0; index < kHtBlockCount; ++index) {
    const HtDefect block_defect = index == 0 ? defect : HtDefect::none;
    SubbandParams subband = make_random_ht_subband(random, 14);
    subband.style = random.one_in(2) ? BlockStyle::kCausal : 0;
    const u8 pass_count = HasRefinement ? random.next_int(1, 3) : 1;
    const u8 bit_plane = random.next_int(pass_count > 1 ? 1 : 0, random.one_in(2) ? 1 : subband.bit_plane_count - 1);
    CodeBlockSamples samples = CodeBlockSamples::make_random(random, subband.bit_plane_count - bit_plane);
    if (block_defect == HtDefect::exponent_bound) samples.values.back() = 2 << (subband.bit_plane_count - bit_plane);
    Bytes cleanup = ht_reference::encode_cleanup(samples);
    if (block_defect == HtDefect::scup) cleanup.back() = 0xFF;
    const Bytes refinement = pass_count > 1 ? make_random_ht_refinement(random, samples.values.size()) : Bytes{};

    jobs.push_back({index,
                    {static_cast<u32>(codestream.size())},
                    static_cast<u32>(cleanup.size()),
                    static_cast<u32>(refinement.size()),
                    bit_plane,
                    pass_count});
    codestream.insert(codestream.end(), cleanup.begin(), cleanup.end());
    codestream.insert(codestream.end(), refinement.begin(), refinement.end());
    set.add_block(random, samples, subband);
    expected_blocks.push_back(block_defect == HtDefect::none
                                  ? reconstruct_ht_block(samples, refinement, jobs.back(), subband)
                                  : CodeBlockSamples{samples.width, samples.height});
  }
  codestream.resize(codestream.size() + kCodestreamPadding, 0xFF);

  KernelRunner runner;
  const HtDecodeFrame frame = {
      {{runner.upload(codestream), nullptr, runner.upload(std::vector<u32>(1))}, set.upload_coefficients(runner)},
      runner.upload(jobs),
      kHtBlockCount,
      runner.allocate<u32>(size_t{4} * set.quad_group_count),
      runner.allocate<u32>(size_t{4} * set.quad_group_count)};
  const auto arguments = set.upload_blocks(runner).bind_frames(runner.upload(std::vector{frame}));
  const size_t warp_count = ceil_div(kHtBlockCount, kWarpSize);
  runner.launch(HtVlcKernel{arguments, runner.upload(std::vector{HtDecodeTables::make()})}, warp_count);
  if (HasRefinement) runner.launch(HtRefinementKernel{arguments}, warp_count);
  runner.launch(HtMagSgnKernel<HasRefinement>{arguments}, kHtBlockCount);

  g_assert_cmpuint(runner.download(frame.data.invalid_block, 1)[0], ==,
                   defect == HtDefect::none ? 0 : jobs[0].offset.packed);
  // The comparison includes the padding around the blocks.
  for (u32 index = 0; index < kHtBlockCount; ++index) set.store_samples(index, expected_blocks[index]);
  const Bytes actual = runner.download(frame.coefficients.data, set.coefficient_bytes.size());
  const size_t offset = std::ranges::mismatch(actual, set.coefficient_bytes).in1 - actual.begin();
  if (offset == actual.size()) return;
  const CodeBlock& block =
      set.blocks[std::ranges::upper_bound(set.subbands, offset / 4, {}, &SubbandParams::word_offset) -
                 set.subbands.begin() - 1];
  g_error("seed %u, block %u (%ux%u, %u passes): coefficient byte %zu is %u, expected %u", seed, block.band,
          block.width, block.height, jobs[block.band].pass_count,
          offset - size_t{4} * set.subbands[block.band].word_offset, actual[offset], set.coefficient_bytes[offset]);
}

const TestCase kHtCleanupDecode("/kernels/ht/vlc-magsgn/valid-blocks", [] {
  for (const u32 seed : get_seeds(300, 320)) check_ht_decode_kernels<false>(seed);
});

const TestCase kHtInvalidBlock("/kernels/ht/vlc-magsgn/invalid-block", [] {
  for (const u32 seed : get_seeds(400, 402)) {
    for (const HtDefect defect : {HtDefect::scup, HtDefect::exponent_bound})
      check_ht_decode_kernels<false>(seed, defect);
  }
});

const TestCase kHtRefinement("/kernels/ht/refinement/sigprop-magref", [] {
  for (const u32 seed : get_seeds(500, 515)) check_ht_decode_kernels<true>(seed);
});

}  // namespace
}  // namespace j2k::test
