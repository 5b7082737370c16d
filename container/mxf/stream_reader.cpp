#include "container/mxf/stream_reader.h"

#include <deque>
#include <utility>

#include "container/mxf/format/header_metadata.h"
#include "container/mxf/reading/clip_splitter.h"
#include "container/mxf/reading/packet_counter.h"
#include "container/mxf/reading/partitions.h"

namespace j2k::mxf {

// The methods that return bool return false if the input has to wait, and can then be repeated.
class StreamReader::State {
 public:
  explicit State(KeyMap keys) : keys_(std::move(keys)) {}

  void push(std::span<const u8> chunk, bool is_last) { input_.push(chunk, is_last); }

  std::optional<Frame> read_frame() {
    while (true) {
      if (is_description_final_ && !packets_.empty()) {
        if (std::optional<Frame> frame = assemble_frame()) return frame;
      } else if (clip_) {
        if (std::optional<Frame> frame = read_from_clip(*clip_)) return frame;
        if (!clip_->has_ended) return std::nullopt;
        clip_.reset();
      } else if (has_ended_ || !process_next_packet()) {
        return std::nullopt;
      }
    }
  }

  const FileDescription* get_description() const { return is_description_final_ ? &layout_->description : nullptr; }
  bool is_truncated() const { return walker_ && walker_->is_truncated(); }
  std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  // A gap or an essence packet. It is queued until the description is final.
  struct QueuedPacket {
    WalkStep step;
    std::optional<size_t> track_index;  // Unset for a gap.
    Essence value;
    std::optional<u64> packet_index = std::nullopt;
  };
  struct Clip {
    size_t track_index;
    Packet packet;
    ClipSplitter splitter;
    bool has_ended = false;
  };
  struct TrackState {
    Frame frame;  // The one that is being assembled.
    bool has_clip = false;
  };

  bool find_header() {
    std::optional<std::span<const u8>> bytes = input_.peek(0, kKeyBytes);
    if (bytes && !find_header_partition(*bytes)) bytes = input_.peek(0, kMaxRunInBytes + kKeyBytes);
    if (!bytes) return false;
    const std::optional<size_t> offset = find_header_partition(*bytes);
    if (!offset) throw_not_mxf();
    walker_ = std::make_unique<PacketWalker>(input_, *offset);
    return true;
  }

  bool process_next_packet() {
    if (!walker_ && !find_header()) return false;
    if (!step_) step_ = walker_->read_step();
    if (!step_) return false;
    if (const std::optional<Gap> gap = std::exchange(step_->gap, std::nullopt)) {
      warnings_.push_back(gap->describe());
      packets_.push_back({{gap, step_->packet}, std::nullopt, {}});
    }
    if (!layout_ && !step_->packet && walker_->is_truncated()) throw_truncated_metadata();
    if (!layout_ && (!step_->packet || (ends_header_metadata(*step_->packet) && has_metadata_))) create_layout();
    if (!step_->packet) {
      has_ended_ = is_description_final_ = true;
      if (walker_->is_truncated()) warnings_.push_back(describe_truncation());
    } else if (!(layout_ ? process_essence(*step_, *step_->packet) : process_metadata(*step_->packet))) {
      return false;
    }
    step_.reset();
    return true;
  }

  bool process_metadata(const Packet& packet) {
    has_metadata_ |= packet.kind != PacketKind::partition;
    if (!is_header_metadata(packet)) return true;
    const auto value = input_.peek(packet.value_offset, packet.value_bytes);
    if (value) metadata_.add_packet(packet, *value);
    return value.has_value();
  }

  void create_layout() {
    layout_ = std::make_unique<FileLayout>(metadata_.take_preface(), keys_);
    metadata_ = {};
    tracks_.resize(layout_->tracks.size());
    for (size_t index = 0; index < tracks_.size(); ++index) {
      tracks_[index].frame.track_index = index;
      if (layout_->tracks[index].decryptor) layout_->tracks[index].decryptor->require_key();
    }
  }

  bool process_essence(const WalkStep& step, const Packet& packet) {
    constexpr u64 kMaxQueuedBytes = 256 << 20;
    if (!is_description_final_ && !layout_->inspect_packet(packet, input_, pool_)) return false;
    is_description_final_ |= layout_->is_inspected() || queued_bytes_ > kMaxQueuedBytes;
    const std::optional<size_t> track_index = layout_->find_track(packet);
    if (!track_index) return true;
    if (layout_->tracks[*track_index].wrapping == TrackLayout::Wrapping::clip) {
      is_description_final_ = true;
      if (std::exchange(tracks_[*track_index].has_clip, true)) {
        warnings_.push_back(describe_extra_clip());
      } else {
        clip_ = std::make_unique<Clip>(Clip{*track_index, packet, ClipSplitter(packet)});
      }
      return true;
    }
    const size_t byte_count = std::min(packet.value_bytes, kMaxFramePacketBytes);
    std::optional<Essence> value = input_.take(packet.value_offset, byte_count);
    if (!value) return false;
    if (walker_->ends_inside_packet() || value->bytes.size() < byte_count) return true;
    queued_bytes_ += byte_count;
    packets_.push_back({step, track_index, std::move(*value)});
    return true;
  }

  static Frame take_frame(TrackState& track) {
    return std::exchange(track.frame, {track.frame.track_index, track.frame.index + 1, 0, {}, std::nullopt});
  }

  // Consumes the first queued packet, unless a lost frame precedes it.
  std::optional<Frame> assemble_frame() {
    QueuedPacket& queued = packets_.front();
    if (queued.step.gap) counter_.add_gap(*queued.step.gap, queued.step.get_kind());
    if (queued.track_index && queued.step.packet && !queued.packet_index) {
      queued.packet_index = counter_.count_packet(*layout_, *queued.track_index, *queued.step.packet);
    }
    if (!queued.track_index || !queued.step.packet || !queued.packet_index) {
      packets_.pop_front();
      return std::nullopt;
    }
    TrackState& track = tracks_[*queued.track_index];
    const u64 packet_index = *queued.packet_index;
    const u32 packets_per_frame = layout_->tracks[*queued.track_index].get_packets_per_frame();
    if (track.frame.index < packet_index / packets_per_frame) {
      if (track.frame.parts.empty()) track.frame.file_offset = queued.step.packet->offset;
    } else {
      layout_->append_packet(track.frame, queued.step, std::move(queued.value));
      packets_.pop_front();
      if ((packet_index + 1) % packets_per_frame != 0) return std::nullopt;
    }
    layout_->complete_frame(track.frame);
    return take_frame(track);
  }

  std::optional<Frame> read_from_clip(Clip& clip) {
    TrackState& track = tracks_[clip.track_index];
    const std::optional<SoundTrack>& sound = layout_->description.tracks[clip.track_index].sound;
    if (!sound) {
      const std::optional<StreamSplitter::Frame> codestream = clip.splitter.read_codestream(input_);
      clip.has_ended = clip.splitter.has_ended();
      if (!codestream) return std::nullopt;
      track.frame.file_offset = codestream->offset;
      track.frame.parts.push_back(pool_.copy(codestream->bytes));
      return take_frame(track);
    }
    const auto get_offset = [&](u64 frame_index) {
      return clip.packet.value_offset +
             std::min(layout_->get_clip_offset(clip.track_index, frame_index), clip.packet.value_bytes);
    };
    const u64 offset = get_offset(track.frame.index);
    input_.release(offset);
    std::optional<Essence> samples =
        input_.take(offset, std::min(get_offset(track.frame.index + 1) - offset, kMaxFramePacketBytes));
    if (!samples) return std::nullopt;
    samples->bytes = samples->bytes.first(samples->bytes.size() - samples->bytes.size() % sound->get_block_bytes());
    clip.has_ended = samples->bytes.empty();
    if (clip.has_ended) return std::nullopt;
    track.frame.file_offset = offset;
    track.frame.parts.push_back(std::move(*samples));
    return take_frame(track);
  }

  KeyMap keys_;
  BufferPool pool_;
  ChunkInput input_{pool_};
  std::unique_ptr<PacketWalker> walker_;
  std::optional<WalkStep> step_;  // Read from `walker_`, but not yet processed.
  HeaderMetadataParser metadata_;
  std::unique_ptr<FileLayout> layout_;
  std::vector<TrackState> tracks_;
  PacketCounter counter_;
  std::deque<QueuedPacket> packets_;
  std::unique_ptr<Clip> clip_;
  u64 queued_bytes_ = 0;
  bool has_metadata_ = false, is_description_final_ = false, has_ended_ = false;
  std::vector<std::string> warnings_;
};

StreamReader::StreamReader(const KeyMap& keys) : state_(std::make_unique<State>(keys)) {}
StreamReader::~StreamReader() = default;
StreamReader::StreamReader(StreamReader&&) noexcept = default;
StreamReader& StreamReader::operator=(StreamReader&&) noexcept = default;

void StreamReader::push(std::span<const u8> chunk, bool is_last) { state_->push(chunk, is_last); }
std::optional<Frame> StreamReader::read_frame() { return state_->read_frame(); }
const FileDescription* StreamReader::get_description() const { return state_->get_description(); }
bool StreamReader::is_truncated() const { return state_->is_truncated(); }
std::vector<std::string> StreamReader::take_warnings() { return state_->take_warnings(); }

}  // namespace j2k::mxf
