#include "container/mxf/format/index_table.h"

#include "container/mxf/format/header_metadata.h"

namespace j2k::mxf {
namespace {

// An entry has a temporal offset, a key-frame offset, flags and a stream offset, and then the slice offsets.
constexpr u32 kIndexEntryBytes = 11, kSliceOffsetBytes = 4, kDeltaEntryBytes = 6;

MetadataSet make_index_segment(Rational edit_rate, u64 start, u64 duration, u32 edit_unit_bytes, size_t slice_count) {
  MetadataSet segment = MetadataSet::create(SetId::index_segment);
  segment.add_rational(ItemId::index_edit_rate, edit_rate)
      .add_integer(ItemId::index_start, start)
      .add_integer(ItemId::index_duration, duration)
      .add_integer(ItemId::edit_unit_bytes, edit_unit_bytes)
      .add_integer(ItemId::index_sid, kIndexSid)
      .add_integer(ItemId::body_sid, kBodySid)
      .add_integer(ItemId::slice_count, slice_count)
      .add_integer(ItemId::position_table_count, 0);
  return segment;
}

}  // namespace

Bytes IndexWriter::write_segments(Rational edit_rate) const {
  constexpr u8 kRandomAccessFlag = 0x80;
  constexpr size_t kMaxEntryArrayBytes = 55000;  // An item's length has 16 bits.
  const size_t slice_count = element_count_ - 1, duration = offsets_.size() / element_count_;
  const u32 entry_bytes = kIndexEntryBytes + kSliceOffsetBytes * slice_count;
  const size_t entries_per_segment = kMaxEntryArrayBytes / entry_bytes;
  Bytes deltas, output;
  for (size_t slice = 0; slice < element_count_; ++slice) append_fields(deltas, {{0, 1}, {slice, 1}, {0, 4}});
  for (size_t start = 0; start < duration; start += entries_per_segment) {
    const size_t end = std::min(start + entries_per_segment, duration);
    Bytes entries;
    for (size_t first = start * element_count_; first < end * element_count_; first += element_count_) {
      append_fields(entries, {{0, 2}, {kRandomAccessFlag, 1}, {offsets_[first], 8}});
      for (size_t slice = 1; slice < element_count_; ++slice) {
        append_fields(entries, {{offsets_[first + slice] - offsets_[first], kSliceOffsetBytes}});
      }
    }
    append_local_set(output, make_index_segment(edit_rate, start, end - start, 0, slice_count)
                                 .add_bytes(ItemId::delta_entries, make_batch(kDeltaEntryBytes, deltas))
                                 .add_bytes(ItemId::index_entries, make_batch(entry_bytes, entries)));
  }
  return output;
}

Bytes write_constant_size_index(Rational edit_rate, u64 duration, u32 edit_unit_bytes) {
  Bytes output;
  append_local_set(output, make_index_segment(edit_rate, 0, duration, edit_unit_bytes, 0));
  return output;
}

bool IndexTable::add_segment(std::span<const u8> value) {
  const MetadataSet segment = parse_local_set(SetId::index_segment, value);
  const auto entries = split_batch(segment.get_bytes(ItemId::index_entries), kIndexEntryBytes);
  if (entries.empty()) {
    edit_unit_bytes = std::max(edit_unit_bytes, segment.get_integer(ItemId::edit_unit_bytes).value_or(0));
    return true;
  }
  size_t position = segment.get_integer(ItemId::index_start).value_or(UINT64_MAX);
  if (position > stream_offsets.size()) return false;
  stream_offsets.resize(std::max(stream_offsets.size(), position + entries.size()));
  for (const std::span<const u8> entry : entries)
    stream_offsets[position++] = ByteReader(entry.subspan(3)).read_uint(8);
  return true;
}

}  // namespace j2k::mxf
