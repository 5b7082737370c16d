// Converts the segment contributions of a frame's packets into jobs for the block decoders.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/layout/layout.h"
#include "codec/runtime/error.h"
#include "codec/tier2/block_jobs.h"

namespace j2k {

// A block with the HT style is undecided until its first non-zero length. Earlier passes are placeholder passes.
enum class Coder : u8 { undecided, ht, part1 };

// The properties that all blocks of a PrecinctBand share.
struct PrecinctBandTraits {
  u8 bit_plane_count, style;    // As in SubbandParams.
  u8 last_stripe, chunk_count;  // As in PrecinctBand.
};

struct BlockDescriptor {
  u32 index;
  PrecinctBandTraits traits;
};

// The contribution of one packet to one codeword segment of a block.
struct SegmentContribution {
  u32 offset, length;  // BlockList takes offsets from the start of the frame's buffer.
  u8 first_pass, pass_count;
  u8 zero_bit_planes;
  Coder coder;
};

// The selected blocks of a frame. The list reuses its buffers between frames.
class BlockList {
 public:
  class Builder;
  struct ByteRange {
    u32 offset, length;
  };

  void begin_frame(const Layout& layout, std::span<const u8> bytes);
  // Returns the first error in the blocks that were added.
  std::optional<Error> finish_frame();

  // Returns the offset of a block's first byte in the frame's buffer, even if its bytes were joined.
  u32 get_codestream_offset(BlockDataOffset offset) const;

  // The joined bytes are the concatenated data of the blocks that cannot be read in place, and some padding.
  size_t get_joined_size() const;
  // `output` has `get_joined_size()` bytes. The frame's buffer must still be valid.
  void write_joined_bytes(u8* output) const;

  std::span<const HtDecodeJob> ht_jobs;
  std::span<const Part1DecodeJob> part1_jobs;
  std::vector<u8> occupancy;              // The flag at Layout::occupancy_indices is 1 for each block that has a job.
  std::vector<u32> empty_blocks;          // The unmapped blocks that have no job.
  u32 unstuffed_word_count = 0;           // The total over all Part 1 jobs.
  bool ht_has_refinement_or_roi = false;  // HT blocks may have refinement passes or a region of interest.
  bool part1_has_mode_switches = false;   // Part 1 blocks may have a style that changes their decoding.

 private:
  struct SegmentLength {
    u32 joined_offset, length;
  };
  void reserve_jobs(std::span<const SubbandParams> subbands, size_t max_block_count);
  ByteRange join_contributions(std::span<const SegmentContribution> contributions, u32 style);
  void record_excess_passes(u32 offset);

  const Layout* layout_ = nullptr;
  std::span<const u8> bytes_;
  std::vector<HtDecodeJob> ht_job_buffer_;
  std::vector<Part1DecodeJob> part1_job_buffer_;
  // The first `joined_range_count_` are the ranges of the frame's buffer that form the joined bytes. Each segment
  // length has a placeholder range, and overwrites its bytes.
  std::vector<ByteRange> joined_ranges_;
  size_t joined_range_count_ = 0;
  std::vector<SegmentLength> segment_lengths_;
  size_t joined_byte_count_ = 0;
  std::optional<Error> first_error_;
  // For each joined block, in ascending order: its BlockDataOffset::packed, and its offset in the frame's buffer.
  std::vector<std::pair<u32, u32>> joined_offsets_;
};

// Adds all of a frame's blocks, each at most once. It is separate from the list so that a loop can keep it in
// registers.
class BlockList::Builder {
 public:
  Builder(BlockList& list, std::span<const SubbandParams> subbands, size_t max_block_count)
      : list_(&list), occupancy_(list.occupancy.data()) {
    list.reserve_jobs(subbands, max_block_count);
    next_ht_job_ = list.ht_job_buffer_.data();
    next_part1_job_ = list.part1_job_buffer_.data();
  }

  // A block with more passes than its bit-planes allow is truncated or omitted, and the list records an error.
  void add_block(BlockDescriptor block, std::span<const SegmentContribution> contributions, u32 occupancy_index) {
    const SegmentContribution& last = contributions.back();
    const i32 top_bit_plane = block.traits.bit_plane_count - 1 - last.zero_bit_planes;
    if (last.coder == Coder::undecided) return;
    if (last.coder == Coder::ht ? add_ht_job(block, contributions, top_bit_plane)
                                : add_part1_job(block, contributions, top_bit_plane)) {
      occupancy_[occupancy_index] = 1;
    }
  }
  void publish_jobs() {
    list_->ht_jobs = {list_->ht_job_buffer_.data(), next_ht_job_};
    list_->part1_jobs = {list_->part1_job_buffer_.data(), next_part1_job_};
    list_->unstuffed_word_count = unstuffed_word_count_;
    list_->ht_has_refinement_or_roi &= !list_->ht_jobs.empty();
  }

 private:
  // Each HT set recodes the block one bit-plane lower, so only the last non-empty set is decoded (T.814 B.1).
  bool add_ht_job(BlockDescriptor block, std::span<const SegmentContribution> contributions, i32 top_bit_plane) {
    auto end = contributions.end();
    auto cleanup = end;
    do {
      if (cleanup == contributions.begin()) return false;
      --cleanup;
      if (cleanup->first_pass % 3 == 0 && cleanup->length == 0) end = cleanup;
    } while (cleanup == end || cleanup->first_pass % 3 != 0);
    const i32 bit_plane = top_bit_plane - cleanup->first_pass / 3;
    if (bit_plane < 0) [[unlikely]] {
      list_->record_excess_passes(cleanup->offset);
      return false;
    }
    if (bit_plane == 0) end = cleanup + 1;
    const ByteRange range = locate_data({cleanup, end}, 0);
    const u32 refinement_bytes = range.length - cleanup->length;
    const u32 pass_count = refinement_bytes == 0 ? 1 : end[-1].first_pass + end[-1].pass_count - cleanup->first_pass;
    if (refinement_bytes != 0) list_->ht_has_refinement_or_roi = true;
    *next_ht_job_++ = {block.index,
                       {range.offset},
                       cleanup->length,
                       refinement_bytes,
                       static_cast<u8>(bit_plane),
                       static_cast<u8>(pass_count)};
    return true;
  }

  bool add_part1_job(BlockDescriptor block, std::span<const SegmentContribution> contributions, i32 top_bit_plane) {
    const SegmentContribution& last = contributions.back();
    i32 pass_count = last.first_pass + last.pass_count;
    if (pass_count > 3 * top_bit_plane + 1) [[unlikely]] {
      list_->record_excess_passes(contributions[0].offset);
      pass_count = 3 * top_bit_plane + 1;
      if (pass_count <= 0) return false;
    }
    const ByteRange range = locate_data(contributions, block.traits.style);
    *next_part1_job_++ = {block.index,
                          {range.offset},
                          range.length,
                          unstuffed_word_count_,
                          static_cast<u8>(top_bit_plane),
                          static_cast<u8>(pass_count),
                          block.traits.last_stripe,
                          block.traits.chunk_count};
    unstuffed_word_count_ += Part1DecodeJob::get_unstuffed_word_count(range.length);
    return true;
  }

  ByteRange locate_data(std::span<const SegmentContribution> contributions, u32 style) {
    if (contributions.size() == 1 && !has_multiple_segments(style)) [[likely]]
      return {contributions[0].offset, contributions[0].length};
    return list_->join_contributions(contributions, style);
  }

  BlockList* list_;
  HtDecodeJob* next_ht_job_;
  Part1DecodeJob* next_part1_job_;
  u8* occupancy_;
  u32 unstuffed_word_count_ = 0;
};

}  // namespace j2k
