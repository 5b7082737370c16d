#include "container/mxf/writer.h"

#include "codec/syntax/file_format/boxes.h"
#include "container/mxf/format/header_metadata.h"
#include "container/mxf/format/index_table.h"
#include "container/mxf/format/picture_descriptor.h"
#include "container/mxf/format/sound_descriptor.h"
#include "container/mxf/reading/file_layout.h"
#include "container/mxf/writing/flavor_rules.h"
#include "container/mxf/writing/preface.h"

namespace j2k::mxf {

// A file is a header partition, a body partition with all the essence, the index, and the random index pack. The index
// is in the footer partition, except in IMF, where it has a body partition of its own.
class Writer::State {
 public:
  explicit State(WriterSettings settings) : settings_(std::move(settings)), index_(get_track_count()) {
    settings_.frame_rate = make_rational(settings_.frame_rate.numerator, settings_.frame_rate.denominator);
    check_settings(settings_);
    if (settings_.picture) tracks_.emplace_back();
    for (const SoundTrack& sound : settings_.sounds) {
      const u8 wrapping = is_clip() ? kWaveClip : kWaveFrame;
      const Rational rate = is_clip() ? Rational{static_cast<i32>(sound.sample_rate), 1} : settings_.frame_rate;
      const size_t number = tracks_.size() - get_first_sound_track() + 1;
      tracks_.push_back({kSoundKind, kPcmContainer.with_byte(kWrappingIndex, wrapping),
                         static_cast<u32>(kSoundItem << 24 | settings_.sounds.size() << 16 | wrapping << 8 | number),
                         rate, rate, make_sound_descriptor(sound, settings_.flavor, settings_.title)});
    }
    has_sound_ended_.resize(settings_.sounds.size());
    MetadataSet().add_string(ItemId::package_name, settings_.title);  // Throws for an invalid title.
  }

  Bytes begin_picture(std::span<const u8> codestream) {
    if (!settings_.picture) throw Error(ErrorCode::invalid_argument, "the MXF file has no picture track");
    require_next_track(0);
    if (codestream.size() > kMaxFramePacketBytes) {
      throw Error(ErrorCode::over_limit, "the codestream has ", codestream.size(), " bytes, maximum ",
                  kMaxFramePacketBytes, " in MXF");
    }
    HeaderSegments main_header = HeaderSegments::parse(codestream);
    if (has_started()) {
      main_header_.merge(main_header);
    } else {
      picture_ = resolve_picture(settings_, codestream, main_header.get_rsiz());
      main_header_ = std::move(main_header);
      update_picture_track();
    }
    Bytes output = begin_packet(codestream.size(), codestream_index_ == 0);
    codestream_index_ = (codestream_index_ + 1) % picture_.get_codestreams_per_frame();
    if (codestream_index_ == 0) advance_track();
    return output;
  }

  Bytes begin_sound(size_t sound_index, size_t byte_count) {
    const u32 block_bytes = get_sound(sound_index).get_block_bytes();
    require_next_track(get_first_sound_track() + sound_index);
    if (byte_count % block_bytes != 0) {
      throw Error(ErrorCode::invalid_argument, "byte_count is ", byte_count, ", expected a multiple of ", block_bytes);
    }
    if (is_clip()) {
      Bytes output = has_started() ? Bytes() : make_header(std::nullopt);
      essence_bytes_ += byte_count;
      duration_ += byte_count / block_bytes;
      return output;
    }
    const size_t expected_bytes =
        has_sound_ended_[sound_index] ? 0 : size_t{get_sample_count(sound_index)} * block_bytes;
    if (byte_count > expected_bytes || (byte_count < expected_bytes && settings_.flavor == Flavor::dcp)) {
      throw Error(ErrorCode::invalid_argument, "the packet of sound track ", sound_index, " in frame ", duration_,
                  " has ", byte_count, " bytes, expected ", expected_bytes);
    }
    Bytes output = begin_packet(byte_count, !has_constant_frame_size());
    if (byte_count < expected_bytes) has_sound_ended_[sound_index] = true;
    advance_track();
    return output;
  }

  u32 get_sample_count(size_t sound_index) const {
    const u32 sample_rate = get_sound(sound_index).sample_rate;
    if (is_clip()) throw Error(ErrorCode::invalid_argument, "IMF sound is not divided into frames");
    return static_cast<u32>(get_first_sample(duration_ + 1, settings_.frame_rate, sample_rate) -
                            get_first_sample(duration_, settings_.frame_rate, sample_rate));
  }

  Ending finish() {
    if (next_track_ != 0 || codestream_index_ != 0) {
      throw Error(ErrorCode::invalid_argument, "frame ", duration_, " of the MXF file is incomplete: it lacks ",
                  next_track_ != 0           ? "a sound packet"
                  : picture_.is_stereoscopic ? "the right eye"
                                             : "the second field");
    }
    require_next_track(0);
    if (duration_ == 0) throw Error(ErrorCode::invalid_argument, "an MXF file requires at least one frame or sample");
    if (settings_.picture) update_picture_track();
    const MetadataSet preface = make_preface(settings_, tracks_, duration_);
    description_ = FileLayout(preface).description;
    const Bytes metadata = write_header_metadata(preface);
    Bytes footer = make_footer(metadata);
    return {std::move(footer), make_header(metadata)};
  }

  const FileDescription& get_description() const { return description_; }

 private:
  size_t get_first_sound_track() const { return settings_.picture ? 1 : 0; }
  size_t get_track_count() const { return get_first_sound_track() + settings_.sounds.size(); }
  bool is_clip() const { return settings_.flavor == Flavor::imf && !settings_.picture; }
  bool has_constant_frame_size() const { return settings_.flavor != Flavor::op1a && !settings_.picture; }
  bool has_started() const { return essence_offset_ != 0; }

  const SoundTrack& get_sound(size_t sound_index) const {
    if (sound_index >= settings_.sounds.size()) {
      throw Error(ErrorCode::invalid_argument, "sound_index is ", sound_index, ", but the MXF file has ",
                  settings_.sounds.size(), " sound tracks");
    }
    return settings_.sounds[sound_index];
  }

  void require_next_track(size_t track_index) const {
    if (footer_offset_ != 0) throw Error(ErrorCode::invalid_argument, "the MXF file is already finished");
    if (track_index != next_track_) {
      throw Error(ErrorCode::invalid_argument, "got a packet of track ", track_index, ", expected track ", next_track_);
    }
  }

  void advance_track() {
    next_track_ = (next_track_ + 1) % tracks_.size();
    if (next_track_ == 0) ++duration_;
  }

  void update_picture_track() {
    constexpr u32 kPictureTrackNumber = kPictureItem << 24 | 0x010801;
    const Rational rate = settings_.frame_rate;
    tracks_[0] = {kPictureKind,
                  get_picture_container(picture_, settings_.flavor),
                  kPictureTrackNumber,
                  rate,
                  {picture_.is_stereoscopic ? 2 * rate.numerator : rate.numerator, rate.denominator},
                  make_picture_descriptor(picture_, main_header_, settings_.flavor)};
  }

  Ul get_element_key(size_t track_index) const {
    Ul key = kElementKey;
    std::ranges::copy(write_fields({{tracks_[track_index].track_number, 4}}), key.bytes.end() - 4);
    return key;
  }

  Bytes begin_packet(size_t value_bytes, bool has_index_entry) {
    Bytes output = has_started() ? Bytes() : make_header(std::nullopt);
    const size_t packet_position = output.size();
    append_packet_header(output, get_element_key(next_track_), value_bytes);
    if (has_index_entry) index_.add_element(essence_bytes_);
    essence_bytes_ += output.size() - packet_position + value_bytes;
    return output;
  }

  Partition make_partition(Partition::Kind kind, u64 offset, u64 previous_offset) const {
    return {.kind = kind,
            .status = footer_offset_ != 0 ? Partition::kClosedComplete : Partition::kOpenIncomplete,
            .minor_version = static_cast<u16>(settings_.flavor == Flavor::dcp ? 2 : 3),
            .offset = offset,
            .previous_offset = previous_offset,
            .footer_offset = footer_offset_,
            .operational_pattern = get_operational_pattern(settings_),
            .containers = list_containers(settings_.flavor, tracks_)};
  }

  // Returns everything before the essence. The first call has no `final_metadata`, and fixes the size.
  Bytes make_header(const std::optional<Bytes>& final_metadata) {
    constexpr size_t kHeaderAlignment = 16384;
    const Bytes metadata =
        final_metadata ? *final_metadata : write_header_metadata(make_preface(settings_, tracks_, std::nullopt));
    Partition header = make_partition(Partition::Kind::header, 0, 0);
    const size_t pack_bytes = header.serialize().size();
    const size_t used_bytes = pack_bytes + metadata.size() + kShortPacketHeaderBytes;
    if (!final_metadata) body_offset_ = round_up(used_bytes, kHeaderAlignment);
    header.header_bytes = body_offset_ - pack_bytes;
    Bytes output = header.serialize();
    append_bytes(output, metadata);
    append_packet(output, kFillKey, Bytes(body_offset_ - used_bytes));

    Partition body = make_partition(Partition::Kind::body, body_offset_, 0);
    body.body_sid = kBodySid;
    append_bytes(output, body.serialize());
    // Until the clip's length is known, it is the maximum, so that the samples of an unfinished file can be read.
    constexpr u64 kMaxClipBytes = (u64{1} << 56) - 1;
    if (is_clip())
      append_packet_header(output, get_element_key(0), final_metadata ? essence_bytes_ : kMaxClipBytes, true);
    essence_offset_ = output.size();
    return output;
  }

  Bytes make_footer(const Bytes& metadata) {
    const Rational rate = tracks_[0].edit_rate;
    const Bytes segments =
        has_constant_frame_size()
            ? write_constant_size_index(rate, duration_, static_cast<u32>(essence_bytes_ / duration_))
            : index_.write_segments(rate);
    const bool has_index_partition = settings_.flavor == Flavor::imf;
    const u64 index_offset = essence_offset_ + essence_bytes_;
    footer_offset_ = index_offset;
    if (has_index_partition) footer_offset_ += make_partition({}, 0, 0).serialize().size() + segments.size();

    Partition partition = make_partition(has_index_partition ? Partition::Kind::body : Partition::Kind::footer,
                                         index_offset, body_offset_);
    partition.index_sid = kIndexSid;
    partition.index_bytes = segments.size();
    // This copy completes a file whose header cannot be rewritten.
    const bool has_metadata = settings_.flavor == Flavor::op1a;
    if (has_metadata) partition.header_bytes = metadata.size();
    Bytes output = partition.serialize();
    if (has_metadata) append_bytes(output, metadata);
    append_bytes(output, segments);

    Bytes entries = write_fields({{0, 4}, {0, 8}, {kBodySid, 4}, {body_offset_, 8}, {0, 4}, {index_offset, 8}});
    if (has_index_partition) {
      append_bytes(output, make_partition(Partition::Kind::footer, footer_offset_, index_offset).serialize());
      append_fields(entries, {{0, 4}, {footer_offset_, 8}});
    }
    append_fields(entries, {{kShortPacketHeaderBytes + entries.size() + 4, 4}});
    append_packet(output, kRandomIndexKey, entries);
    return output;
  }

  WriterSettings settings_;
  IndexWriter index_;
  std::vector<EssenceTrack> tracks_;
  PictureTrack picture_;
  HeaderSegments main_header_;
  std::vector<bool> has_sound_ended_;
  FileDescription description_;

  size_t next_track_ = 0;
  u32 codestream_index_ = 0;                                      // Within the frame.
  u64 duration_ = 0;                                              // The complete edit units.
  u64 essence_bytes_ = 0;                                         // From `essence_offset_`.
  u64 body_offset_ = 0, essence_offset_ = 0, footer_offset_ = 0;  // Each is 0 until it is known.
};

Writer::Writer(WriterSettings settings) : state_(std::make_unique<State>(std::move(settings))) {}
Writer::~Writer() = default;
Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;

Bytes Writer::begin_picture(std::span<const u8> codestream) { return state_->begin_picture(codestream); }
Bytes Writer::begin_sound(size_t sound_index, size_t byte_count) {
  return state_->begin_sound(sound_index, byte_count);
}
u32 Writer::get_sample_count(size_t sound_index) const { return state_->get_sample_count(sound_index); }
Writer::Ending Writer::finish() { return state_->finish(); }
const FileDescription& Writer::get_description() const { return state_->get_description(); }

std::span<const u8> find_codestream(std::span<const u8> frame) {
  return Jp2Container(frame).codestream.get_remaining_data();
}

}  // namespace j2k::mxf
