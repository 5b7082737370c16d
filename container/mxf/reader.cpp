#include "container/mxf/reader.h"

#include "container/mxf/reading/frame_table.h"

namespace j2k::mxf {
namespace {

FileLayout read_file_layout(PartitionList& partitions, SourceInput& input, const BufferPool& pool, const KeyMap& keys) {
  const auto make_layout = [&] {
    try {
      return FileLayout(partitions.read_preface(MetadataCopy::preferred), keys);
    } catch (const Error&) {
      return FileLayout(partitions.read_preface(MetadataCopy::other), keys);
    }
  };
  FileLayout layout = make_layout();
  PacketWalker walker(input, partitions.get_header_offset());
  while (!layout.is_inspected()) {
    const std::optional<Packet> packet = walker.read_packet();
    if (!packet) break;
    layout.inspect_packet(*packet, input, pool);
  }
  return layout;
}

}  // namespace

class Reader::State {
 public:
  State(std::shared_ptr<const ByteSource> source, BufferPool pool, FileLayout layout, FrameTable table)
      : source_(std::move(source)), pool_(std::move(pool)), layout_(std::move(layout)), table_(std::move(table)) {}

  const FileLayout& get_layout() const { return layout_; }
  bool is_truncated() const { return table_.is_truncated; }

  const FrameTable::TrackFrames& get_frames(size_t track_index) const {
    if (track_index >= table_.tracks.size()) {
      throw Error(ErrorCode::invalid_argument, "track_index is ", track_index, ", but the MXF file has ",
                  table_.tracks.size(), " tracks");
    }
    return table_.tracks[track_index];
  }

  std::vector<std::string> get_warnings() const {
    std::vector<std::string> warnings = table_.warnings;
    if (const u64 frame_index = wrong_entry_index_; frame_index != UINT64_MAX) {
      warnings.push_back(
          concatenate("the MXF file's index entry for frame ", frame_index, " does not lead to its packet"));
    }
    return warnings;
  }

  u64 get_sample_count(size_t track_index) const {
    const FrameTable::TrackFrames& frames = get_frames(track_index);
    const Track& track = layout_.description.tracks[track_index];
    if (!track.sound || frames.frame_count == 0) return 0;
    const u32 block_bytes = track.sound->get_block_bytes();
    if (frames.clip_offset != 0) return (frames.end_offset - frames.clip_offset) / block_bytes;
    const auto get_start = [&](u64 index) {
      return get_first_sample(index, track.frame_rate, track.sound->sample_rate);
    };
    // Only cinema sound is encrypted, and its frames are all complete.
    if (track.key_id) return get_start(frames.frame_count);
    const Frame last = read_frame(track_index, frames.frame_count - 1);
    return last.parts.empty() ? get_start(frames.frame_count)
                              : get_start(last.index) + last.parts[0].bytes.size() / block_bytes;
  }

  void check_key(size_t track_index) const {
    const FrameTable::TrackFrames& frames = get_frames(track_index);
    const Decryptor* decryptor = layout_.tracks[track_index].decryptor.get();
    if (!decryptor) return;
    decryptor->require_key();
    for (u64 index = 0; index < frames.frame_count && !decryptor->is_key_verified(); ++index)
      read_frame(track_index, index);
  }

  Frame read_frame(size_t track_index, u64 frame_index, CodestreamPool* pinned_pool = nullptr) const {
    const FrameTable::TrackFrames& frames = get_frames(track_index);
    if (frame_index >= frames.frame_count) {
      throw Error(ErrorCode::invalid_argument, "frame_index is ", frame_index, ", but the MXF track has ",
                  frames.frame_count, " frames");
    }
    if (const auto& decryptor = layout_.tracks[track_index].decryptor) decryptor->require_key();
    Frame frame{track_index, frame_index, 0, {}, std::nullopt};
    SourceInput input(*source_, pool_, pinned_pool);
    if (frames.clip_offset != 0) {
      read_from_clip(frame, frames, input);
    } else {
      read_from_packets(frame, frames, input);
    }
    layout_.complete_frame(frame);
    return frame;
  }

 private:
  static u64 get_frame_end(const FrameTable::TrackFrames& frames, u64 frame_index) {
    return frame_index + 1 < frames.offsets.size() ? frames.offsets[frame_index + 1] : frames.end_offset;
  }

  void read_from_clip(Frame& frame, const FrameTable::TrackFrames& frames, SourceInput& input) const {
    const bool is_sound = frames.offsets.empty();
    const auto get_sound_offset = [&](u64 index) {
      return std::min(frames.clip_offset + layout_.get_clip_offset(frame.track_index, index), frames.end_offset);
    };
    frame.file_offset = is_sound ? get_sound_offset(frame.index) : frames.offsets[frame.index];
    const u64 end_offset = is_sound ? get_sound_offset(frame.index + 1) : get_frame_end(frames, frame.index);
    frame.parts.push_back(
        input.read_essence(frame.file_offset, std::min(end_offset - frame.file_offset, kMaxFramePacketBytes)));
  }

  // Returns up to `max_count` of the track's packets.
  std::vector<WalkStep> find_packets(size_t track_index, PacketWalker walker, size_t max_count) const {
    std::vector<WalkStep> steps;
    while (steps.size() < max_count) {
      const WalkStep step = walker.read_step().value_or(WalkStep{});
      if (!step.packet) break;
      if (layout_.find_track(*step.packet) == track_index) steps.push_back(step);
    }
    return steps;
  }

  void read_from_packets(Frame& frame, const FrameTable::TrackFrames& frames, SourceInput& input) const {
    const size_t packet_count = layout_.tracks[frame.track_index].get_packets_per_frame();
    const u64 end_offset = get_frame_end(frames, frame.index);
    frame.file_offset = frames.offsets[frame.index];
    std::vector<WalkStep> steps =
        find_packets(frame.track_index, {input, frame.file_offset, end_offset, table_.is_from_index}, packet_count);
    if (table_.is_from_index && frame.index > 0 && (steps.size() < packet_count || steps[0].gap)) {
      // If the packets follow those of the previous frame without a gap, the index entry is wrong, not the essence.
      const std::vector<WalkStep> both =
          find_packets(frame.track_index, {input, frames.offsets[frame.index - 1], end_offset}, 2 * packet_count);
      if (both.size() == 2 * packet_count &&
          std::ranges::none_of(both, [](const WalkStep& step) { return step.gap.has_value(); })) {
        steps.assign(both.begin() + static_cast<ptrdiff_t>(packet_count), both.end());
        wrong_entry_index_ = frame.index;
      }
    }
    for (const WalkStep& step : steps) {
      const Packet& packet = step.packet.value();
      layout_.append_packet(
          frame, step, input.read_essence(packet.value_offset, std::min(packet.value_bytes, kMaxFramePacketBytes)));
    }
  }

  std::shared_ptr<const ByteSource> source_;
  BufferPool pool_;
  FileLayout layout_;
  FrameTable table_;
  mutable std::atomic<u64> wrong_entry_index_ = UINT64_MAX;
};

Reader::Reader(std::shared_ptr<const ByteSource> source, const KeyMap& keys) {
  const BufferPool pool;
  SourceInput input(*source, pool);
  PartitionList partitions(input, source->get_size());
  FileLayout layout = read_file_layout(partitions, input, pool, keys);
  FrameTable table(layout, partitions, input, source->get_size());
  state_ = std::make_unique<State>(std::move(source), pool, std::move(layout), std::move(table));
}

Reader::~Reader() = default;
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;

const FileDescription& Reader::get_description() const { return state_->get_layout().description; }
u64 Reader::get_frame_count(size_t track_index) const { return state_->get_frames(track_index).frame_count; }
u64 Reader::get_sample_count(size_t track_index) const { return state_->get_sample_count(track_index); }
bool Reader::is_truncated() const { return state_->is_truncated(); }
std::vector<std::string> Reader::get_warnings() const { return state_->get_warnings(); }
void Reader::check_key(size_t track_index) const { state_->check_key(track_index); }
Frame Reader::read_frame(size_t track_index, u64 frame_index, CodestreamPool* pinned_pool) const {
  return state_->read_frame(track_index, frame_index, pinned_pool);
}

}  // namespace j2k::mxf
