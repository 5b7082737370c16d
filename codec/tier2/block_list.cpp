#include "codec/tier2/block_list.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "codec/runtime/cpu_dispatch.h"

namespace j2k {
namespace {

// A layer's contributions are short and of unpredictable length, so copies of this constant size avoid mispredicted
// branches. They write past the end of a range.
constexpr size_t kShortCopyBytes = 128;
static_assert(kShortCopyBytes >= kCodestreamPadding);

// The prefetch distances. Nothing has read the packet bodies before, so they are seldom in the cache.
constexpr size_t kPrefetchRangeCount = 16, kPrefetchOutputBytes = 1024;

// The address may be outside the buffer.
void prefetch_short_copy(const u8* buffer, size_t offset) {
  for (size_t i = 0; i < kShortCopyBytes; i += kCacheLine)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(buffer) + offset + i));
}

J2K_HOT void concatenate_ranges(std::span<const u8> frame, std::span<const BlockList::ByteRange> ranges, u8* output) {
  for (size_t index = 0; index < ranges.size(); ++index) {
    if (index + kPrefetchRangeCount < ranges.size()) {
      prefetch_short_copy(frame.data(), ranges[index + kPrefetchRangeCount].offset);
      prefetch_short_copy(output, kPrefetchOutputBytes);
    }
    const BlockList::ByteRange range = ranges[index];
    if (range.length <= kShortCopyBytes && range.offset + kShortCopyBytes <= frame.size()) {
      std::memcpy(output, frame.data() + range.offset, kShortCopyBytes);
    } else {
      std::memcpy(output, frame.data() + range.offset, range.length);
    }
    output += range.length;
  }
}

}  // namespace

void BlockList::begin_frame(const Layout& layout, std::span<const u8> bytes) {
  layout_ = &layout;
  bytes_ = bytes;
  first_error_.reset();
  joined_byte_count_ = joined_range_count_ = 0;
  segment_lengths_.clear();
  joined_offsets_.clear();
  occupancy.assign(size_t{4} * layout.occupancy_word_count, 0);
  std::fill_n(&occupancy[size_t{4} * OccupancyMap::kAllSetWordIndex], 4, 1);
}

void BlockList::reserve_jobs(std::span<const SubbandParams> subbands, size_t max_block_count) {
  ht_has_refinement_or_roi = part1_has_mode_switches = false;
  for (const SubbandParams& subband : subbands) {
    const bool has_ht = (subband.style & BlockStyle::kHt) != 0;
    const bool has_part1 = !has_ht || (subband.style & BlockStyle::kMixed) != 0;
    if (has_ht && ht_job_buffer_.size() < max_block_count) ht_job_buffer_.resize(max_block_count);
    if (has_part1 && part1_job_buffer_.size() < max_block_count) part1_job_buffer_.resize(max_block_count);
    ht_has_refinement_or_roi |= has_ht && subband.roi_shift != 0;
    part1_has_mode_switches |= has_part1 && (subband.style & BlockStyle::kDecoderModeMask) != 0;
  }
}

std::optional<Error> BlockList::finish_frame() {
  empty_blocks.resize(layout_->unmapped_blocks.size());
  size_t empty_count = 0;
  for (const u32 block_index : layout_->unmapped_blocks) {
    empty_blocks[empty_count] = block_index;
    empty_count += 1 - occupancy[layout_->occupancy_indices[block_index]];
  }
  empty_blocks.resize(empty_count);
  return first_error_;
}

// Appends the contributions to the joined bytes, unless they are contiguous and need no segment lengths between them.
BlockList::ByteRange BlockList::join_contributions(std::span<const SegmentContribution> contributions, u32 style) {
  const bool has_segments = has_multiple_segments(style);
  const auto first = std::ranges::find_if(contributions.begin(), contributions.end() - 1, &SegmentContribution::length);
  ByteRange range{first->offset, 0};
  const auto extend_range = [&](const SegmentContribution& contribution) {
    if (contribution.offset != range.offset + range.length && contribution.length != 0) return false;
    range.length += contribution.length;
    return true;
  };
  if (!has_segments && std::all_of(first, contributions.end(), extend_range)) return range;

  if (const size_t max_range_count = joined_range_count_ + 2 * contributions.size();
      joined_ranges_.size() < max_range_count)
    joined_ranges_.resize(2 * max_range_count);
  ByteRange* next_range = &joined_ranges_[joined_range_count_];
  size_t length = 0, end_offset = joined_byte_count_;
  for (const SegmentContribution& contribution : contributions) {
    if (has_segments) {
      if (contribution.first_pass == 0 || ends_segment(style, contribution.first_pass - 1U)) {
        segment_lengths_.push_back({static_cast<u32>(end_offset + length), 0});
        *next_range++ = {0, kSegmentLengthBytes};
        end_offset += kSegmentLengthBytes;
      }
      segment_lengths_.back().length += contribution.length;
    }
    *next_range++ = {contribution.offset, contribution.length};
    length += contribution.length;
  }
  if (joined_byte_count_ + length + contributions.size() * kSegmentLengthBytes > kMaxCodestreamBytes) {
    throw Error(ErrorCode::over_limit, "the frame's codeword segments and their lengths exceed the limit of ",
                kMaxCodestreamBytes, " bytes");
  }
  const u32 joined_offset = BlockDataOffset::kJoinedFlag | joined_byte_count_;
  joined_offsets_.emplace_back(joined_offset, range.offset);
  joined_byte_count_ = end_offset + length;
  joined_range_count_ = next_range - joined_ranges_.data();
  return {joined_offset, static_cast<u32>(length)};
}

size_t BlockList::get_joined_size() const { return joined_byte_count_ == 0 ? 0 : joined_byte_count_ + kShortCopyBytes; }

void BlockList::write_joined_bytes(u8* output) const {
  concatenate_ranges(bytes_, std::span(joined_ranges_).first(joined_range_count_), output);
  for (const auto [joined_offset, length] : segment_lengths_) {
    for (u32 i = 0; i < kSegmentLengthBytes; ++i) output[joined_offset + i] = length >> 8 * i;
  }
}

void BlockList::record_excess_passes(u32 offset) {
  if (first_error_) return;
  first_error_.emplace(ErrorCode::malformed, "malformed code-block at byte ", offset,
                       ": its pass count exceeds the maximum for its bit-planes");
}

u32 BlockList::get_codestream_offset(BlockDataOffset offset) const {
  return offset.is_joined() ? std::ranges::lower_bound(joined_offsets_, std::pair{offset.packed, 0U})->second
                            : offset.packed;
}

}  // namespace j2k
