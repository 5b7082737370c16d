// Checks that ClearKernel and ZeroBlocksKernel zero the requested memory, and nothing else.
#include <glib.h>

#include <algorithm>
#include <vector>

#include "codec/dwt/zero_blocks_kernel.h"
#include "codec/runtime/clear_kernel.h"
#include "tests/support/kernel_runner.h"

namespace j2k::test {
namespace {

const TestCase kClearKernelRanges("/kernels/clear/ranges", [] {
  constexpr u32 kWordCount = 5000, kFillWord = 0xA5A5A5A5;
  KernelRunner runner;
  Random random(1);
  std::vector<WordRange> ranges;
  std::vector<u32> offsets;
  for (const u32 word_count : {0U, 1U, 31U, 32U, 33U, 1023U, 1024U, 1025U, 4100U, 2048U}) {
    offsets.push_back(random.next_int(0, 40));
    ranges.push_back({runner.upload(std::vector<u32>(kWordCount, kFillWord)) + offsets.back(), word_count});
  }
  runner.launch(ClearKernel{{}, runner.upload(ranges)}, ceil_div(kWordCount, ClearKernel::kWordsPerWarp),
                ranges.size());
  for (size_t index = 0; index < ranges.size(); ++index) {
    std::vector<u32> expected(kWordCount, kFillWord);
    std::fill_n(expected.begin() + offsets[index], ranges[index].word_count, 0);
    g_assert_true(runner.download(ranges[index].words - offsets[index], kWordCount) == expected);
  }
});

// Each block has a subband plane of its own, so that any write outside the block is detected.
const TestCase kZeroBlocksKernelBlocks("/kernels/clear/blocks", [] {
  constexpr u32 kBlockCount = 12, kFrameCount = 2;
  for (const u32 seed : get_seeds(0, 40)) {
    Random random(seed);
    KernelRunner runner;
    std::vector<CodeBlock> blocks(kBlockCount);
    u32 word_count = 0;
    for (CodeBlock& block : blocks) {
      const u32 max_width = random.pick({4U, 32U, 64U, 1024U}), max_height = std::min(4096 / max_width, 70U);
      block.width = random.one_in(2) ? max_width : random.next_int(1, max_width);
      block.height = random.next_int(1, max_height);
      const u32 left = random.one_in(2) ? 16 : random.next_int(0, 15);
      block.pitch = round_up(left + block.width, 16);
      block.first_coefficient = word_count + block.pitch + left;
      block.band = random.next_int(0, 1);
      word_count += block.pitch * (block.height + 2);
    }

    std::vector<ZeroBlocksFrame> frames;
    std::vector<Bytes> expected_frames;
    for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index) {
      std::vector<SubbandParams> subbands(2);
      subbands[frame_index].is_32bit = true;
      subbands[1].word_offset = word_count;
      Bytes& expected = expected_frames.emplace_back(size_t{8} * word_count, 0xA5);
      const CoefficientBuffer coefficients{runner.upload(expected), runner.upload(subbands)};
      std::vector<u32> block_indices;
      for (u32 index = 0; index < kBlockCount; ++index) {
        if (random.one_in(3)) continue;
        block_indices.push_back(index);
        const CodeBlock& block = blocks[index];
        const u32 sample_bytes = subbands[block.band].is_32bit ? 4 : 2;
        for (u32 y = 0; y < block.height; ++y) {
          const u32 offset =
              4 * subbands[block.band].word_offset + (block.first_coefficient + y * block.pitch) * sample_bytes;
          std::fill_n(&expected[offset], block.width * sample_bytes, 0);
        }
      }
      frames.push_back({coefficients, runner.upload(block_indices), static_cast<u32>(block_indices.size())});
    }

    const DeviceBlockTable table{runner.upload(blocks), kBlockCount};
    runner.launch(ZeroBlocksKernel{table.bind_frames(runner.upload(frames))}, kBlockCount, kFrameCount);
    for (u32 index = 0; index < kFrameCount; ++index) {
      if (runner.download(frames[index].coefficients.data, size_t{8} * word_count) != expected_frames[index])
        g_error("ZeroBlocksKernel differs from the reference: seed %u, frame %u", seed, index);
    }
  }
});

}  // namespace
}  // namespace j2k::test
