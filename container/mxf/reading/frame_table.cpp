#include "container/mxf/reading/frame_table.h"

#include <ranges>
#include <utility>

#include "container/mxf/reading/clip_splitter.h"
#include "container/mxf/reading/packet_counter.h"

namespace j2k::mxf {
namespace {

class FrameTableBuilder {
 public:
  FrameTableBuilder(FrameTable& table, const FileLayout& layout, SourceInput& input, u64 file_bytes)
      : table_(table), layout_(layout), input_(input), file_bytes_(file_bytes) {}

  enum class IndexResult : u8 { used, wrong, incomplete };

  IndexResult use_index(std::span<const u64> offsets) {
    // Damage can hide the packets of some edit units, so several at each end are tried.
    const size_t probe_count = std::min<size_t>(offsets.size(), 16);
    std::optional<std::vector<u64>> counts_per_unit;
    for (size_t unit = 0; unit < probe_count && !counts_per_unit; ++unit) {
      counts_per_unit =
          count_intact_packets(offsets[unit], unit + 1 < offsets.size() ? offsets[unit + 1] : file_bytes_);
    }
    size_t tail_count = 1;
    while (tail_count <= probe_count && !is_packet_at(offsets[offsets.size() - tail_count])) ++tail_count;
    if (!counts_per_unit || tail_count > probe_count) return IndexResult::wrong;

    PacketWalker walker(input_, offsets[offsets.size() - tail_count]);
    const PacketCounts tail = count_packets(walker);
    table_.is_truncated = walker.is_truncated();
    for (size_t track = 0; track < layout_.tracks.size(); ++track) {
      const u64 unit_count = (*counts_per_unit)[track],
                packets_per_frame = layout_.tracks[track].get_packets_per_frame();
      if (unit_count > packets_per_frame || tail.counts[track] > unit_count * tail_count) return IndexResult::wrong;
      // A sound track can end before the others.
      if (unit_count == 0 || (!tail.has_damage && tail.counts[track] < unit_count * tail_count))
        return IndexResult::incomplete;
    }
    for (size_t track = 0; track < layout_.tracks.size(); ++track) {
      const size_t units_per_frame = layout_.tracks[track].get_packets_per_frame() / (*counts_per_unit)[track];
      FrameTable::TrackFrames& frames = table_.tracks[track];
      frames.offsets.resize(offsets.size() / units_per_frame);
      for (size_t frame = 0; frame < frames.offsets.size(); ++frame)
        frames.offsets[frame] = offsets[frame * units_per_frame];
      frames.frame_count = frames.offsets.size();
      frames.end_offset = file_bytes_;
    }
    return IndexResult::used;
  }

  void walk_packets(u64 start_offset, std::span<const u64> clip_index) {
    constexpr size_t kMaxGapWarningCount = 100;
    PacketWalker walker(input_, start_offset);
    PacketCounter counter;
    while (true) {
      const WalkStep step = walker.read_step().value_or(WalkStep{});
      if (step.gap) {
        counter.add_gap(*step.gap, step.get_kind());
        if (table_.warnings.size() < kMaxGapWarningCount) table_.warnings.push_back(step.gap->describe());
      }
      if (!step.packet) break;
      const std::optional<size_t> track = layout_.find_track(*step.packet);
      if (!track) continue;
      if (layout_.tracks[*track].wrapping == TrackLayout::Wrapping::clip) {
        add_clip(*track, *step.packet, clip_index);
      } else if (!walker.ends_inside_packet()) {
        if (const auto index = counter.count_packet(layout_, *track, *step.packet))
          add_packet(*track, *step.packet, *index);
      }
    }
    table_.is_truncated = walker.is_truncated();
  }

 private:
  struct PacketCounts {
    std::vector<u64> counts;  // By track.
    bool has_damage = false;
  };

  bool is_packet_at(u64 offset) {
    return parse_packet_header(input_.read(offset, kMaxPacketHeaderBytes), offset).has_value();
  }

  PacketCounts count_packets(PacketWalker& walker) const {
    PacketCounts result{std::vector<u64>(layout_.tracks.size())};
    while (true) {
      const WalkStep step = walker.read_step().value_or(WalkStep{});
      result.has_damage |= step.gap.has_value();
      if (!step.packet) return result;
      const std::optional<size_t> track = layout_.find_track(*step.packet);
      if (track && step.packet->value_bytes > 0) ++result.counts[*track];
    }
  }

  std::optional<std::vector<u64>> count_intact_packets(u64 offset, u64 end_offset) {
    PacketWalker walker(input_, offset, end_offset);
    PacketCounts result = count_packets(walker);
    return result.has_damage ? std::nullopt : std::optional(std::move(result.counts));
  }

  void add_packet(size_t track, const Packet& packet, u64 packet_index) {
    FrameTable::TrackFrames& frames = table_.tracks[track];
    const u32 packets_per_frame = layout_.tracks[track].get_packets_per_frame();
    frames.offsets.resize((packet_index / packets_per_frame) + 1, packet.offset);
    frames.frame_count = (packet_index + 1) / packets_per_frame;
    frames.end_offset = packet.get_end_offset();
  }

  void add_clip(size_t track, const Packet& packet, std::span<const u64> clip_index) {
    FrameTable::TrackFrames& frames = table_.tracks[track];
    if (frames.clip_offset != 0) {
      if (!std::exchange(has_extra_clip_, true)) table_.warnings.push_back(describe_extra_clip());
      return;
    }
    frames.clip_offset = packet.value_offset;
    frames.end_offset = std::min(packet.get_end_offset(), file_bytes_);
    if (const std::optional<SoundTrack>& sound = layout_.description.tracks[track].sound) {
      const u64 clip_bytes = frames.end_offset - frames.clip_offset;
      const u64 whole_bytes = clip_bytes - clip_bytes % sound->get_block_bytes();
      frames.end_offset = frames.clip_offset + whole_bytes;
      frames.frame_count = *std::ranges::partition_point(std::views::iota(u64{0}, whole_bytes + 1), [&](u64 frame) {
        return layout_.get_clip_offset(track, frame) < whole_bytes;
      });
      return;
    }
    if (packet.get_end_offset() > file_bytes_ || !use_clip_index(frames, clip_index)) {
      frames.offsets.clear();
      ClipSplitter splitter(packet);
      while (const auto codestream = splitter.read_codestream(input_)) {
        frames.offsets.push_back(codestream->offset);
        frames.end_offset = codestream->offset + codestream->bytes.size();
      }
    }
    frames.frame_count = frames.offsets.size();
  }

  // Writers differ in whether the offsets count the clip's key and length, so the first entry is the origin.
  bool use_clip_index(FrameTable::TrackFrames& frames, std::span<const u64> clip_index) {
    constexpr size_t kFrameStartBytes = 256;
    if (clip_index.empty() || std::ranges::adjacent_find(clip_index, std::greater_equal()) != clip_index.end() ||
        clip_index.back() - clip_index[0] >= frames.end_offset - frames.clip_offset) {
      return false;
    }
    for (const u64 offset : clip_index) frames.offsets.push_back(offset - clip_index[0] + frames.clip_offset);
    return starts_frame(input_.read(frames.offsets.back(), kFrameStartBytes));
  }

  FrameTable& table_;
  const FileLayout& layout_;
  SourceInput& input_;
  u64 file_bytes_;
  bool has_extra_clip_ = false;
};

}  // namespace

FrameTable::FrameTable(const FileLayout& layout, PartitionList& partitions, SourceInput& input, u64 file_bytes)
    : tracks(layout.tracks.size()) {
  using IndexResult = FrameTableBuilder::IndexResult;
  FrameTableBuilder builder(*this, layout, input, file_bytes);
  const bool has_clip = std::ranges::count(layout.tracks, TrackLayout::Wrapping::clip, &TrackLayout::wrapping) > 0;
  const std::optional<std::vector<u64>> index = partitions.read_index(has_clip);
  const IndexResult result = index && !has_clip ? builder.use_index(*index) : IndexResult::incomplete;
  is_from_index = result == IndexResult::used;
  if (!is_from_index)
    builder.walk_packets(partitions.get_header_offset(), index && has_clip ? *index : std::span<const u64>());
  if (is_truncated) {
    warnings.push_back(describe_truncation());
  } else if (!index) {
    warnings.emplace_back("the MXF file has no usable index table");
  } else if (result == IndexResult::wrong) {
    warnings.emplace_back("the MXF file's index table does not match its essence packets");
  }
}

}  // namespace j2k::mxf
