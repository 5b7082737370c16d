#include "container/mxf/reading/file_layout.h"

#include <utility>

#include "codec/api/rsiz.h"
#include "codec/api/stream_splitter.h"
#include "container/mxf/format/picture_descriptor.h"
#include "container/mxf/format/sound_descriptor.h"

namespace j2k::mxf {
namespace {

using Wrapping = TrackLayout::Wrapping;

constexpr size_t kMaxTrackCount = 256;

// Returns the first component of kind `id` in a track, whose segment is a sequence or a single component.
const MetadataSet* find_component(const MetadataSet& track, SetId id) {
  const MetadataSet* sequence = track.find_child(ItemId::track_segment, SetId::sequence);
  return sequence ? sequence->find_child(ItemId::components, id) : track.find_child(ItemId::track_segment, id);
}

std::optional<Timecode> find_timecode(const MetadataSet& package) {
  for (const MetadataSet& track : package.get_children(ItemId::tracks)) {
    const MetadataSet* component = find_component(track, SetId::timecode);
    if (!component) continue;
    const u64 start_frame = component->get_integer(ItemId::start_timecode).value_or(0);
    const u64 rounded_rate = component->get_integer(ItemId::timecode_base).value_or(0);
    if (rounded_rate == 0 || start_frame > UINT32_MAX) continue;
    return Timecode{start_frame, static_cast<u16>(rounded_rate), component->get_integer(ItemId::drop_frame) > 0};
  }
  return std::nullopt;
}

std::optional<Uuid> find_key_id(const MetadataSet& package) {
  for (const MetadataSet& track : package.get_children(ItemId::tracks)) {
    const MetadataSet* set = find_component(track, SetId::descriptive_segment);
    if (set) set = set->find_child(ItemId::descriptive_framework, SetId::cryptographic_framework);
    if (set) set = set->find_child(ItemId::cryptographic_context, SetId::cryptographic_context);
    if (set) return set->get_uuid(ItemId::key_id);
  }
  return std::nullopt;
}

// Lists a package's descriptors. `take` removes each, so that no two tracks share one.
class DescriptorList {
 public:
  explicit DescriptorList(const MetadataSet& package) {
    const MetadataSet* multiple = package.find_child(ItemId::descriptor, SetId::multiple_descriptor);
    for (const MetadataSet& descriptor :
         multiple ? multiple->get_children(ItemId::file_descriptors) : package.get_children(ItemId::descriptor)) {
      descriptors_.push_back(&descriptor);
    }
    has_several_ = multiple != nullptr;
  }

  const MetadataSet* take(u64 track_id, bool is_picture) {
    const auto entry = std::ranges::find_if(descriptors_, [&](const MetadataSet* descriptor) {
      const bool is_linked =
          !has_several_ || descriptor->get_integer(ItemId::linked_track_id).value_or(track_id) == track_id;
      return is_linked &&
             is_picture == (descriptor->id == SetId::rgba_descriptor || descriptor->id == SetId::cdci_descriptor);
    });
    if (entry == descriptors_.end()) return nullptr;
    const MetadataSet* descriptor = *entry;
    descriptors_.erase(entry);
    return descriptor;
  }

 private:
  std::vector<const MetadataSet*> descriptors_;
  bool has_several_;
};

std::optional<u64> get_duration(const MetadataSet& set, ItemId id) {
  const std::optional<u64> duration = set.get_integer(id);
  return duration > 0 && duration < u64{1} << 48 ? duration : std::nullopt;
}

bool is_frame_rate(Rational rate) {
  return rate.is_positive() && static_cast<u32>(rate.numerator / rate.denominator) < kMinSampleRate &&
         rate.denominator / rate.numerator <= 3600;
}

u8 get_wrapping_code(const Track& track) { return track.container_label.bytes[kWrappingIndex]; }

// Returns up to `max_count` of the codestreams or JP2 files in `bytes`.
std::vector<std::span<const u8>> find_codestreams(std::span<const u8> bytes, size_t max_count) {
  std::vector<std::span<const u8>> codestreams;
  StreamSplitter splitter;
  splitter.push(bytes, true);
  while (codestreams.size() < max_count) {
    const std::optional<StreamSplitter::Frame> frame = splitter.read_frame();
    if (!frame) break;
    if (frame->kind == RangeKind::frame) codestreams.push_back(bytes.subspan(frame->offset, frame->bytes.size()));
  }
  return codestreams;
}

void set_frame_error(Frame& frame, std::string_view reason) {
  if (!frame.error) frame.error = Error(ErrorCode::malformed, "frame ", frame.index, " of the MXF track ", reason);
}

}  // namespace

std::string describe_truncation() { return "the MXF file is truncated: it ends before the end of its footer"; }

std::string describe_extra_clip() { return "an MXF track has several clip-wrapped packets; only the first is read"; }

FileLayout::FileLayout(const MetadataSet& preface, const KeyMap& keys) {
  description.operational_pattern = preface.get_label(ItemId::operational_pattern).value_or(Ul{});
  description.is_op_atom = description.operational_pattern.matches(kOpAtom, 13);
  description.is_interop = description.is_op_atom && description.operational_pattern.bytes[Ul::kVersionIndex] == 1;
  if (const MetadataSet* identification = preface.find_child(ItemId::identifications, SetId::identification)) {
    description.company_name = identification->get_string(ItemId::company_name);
    description.product_name = identification->get_string(ItemId::product_name);
  }
  const MetadataSet* storage = preface.find_child(ItemId::content_storage, SetId::content_storage);
  if (!storage) throw Error(ErrorCode::malformed, "the MXF header metadata has no content storage");
  if (const MetadataSet* material = storage->find_child(ItemId::packages, SetId::material_package)) {
    description.timecode = find_timecode(*material);
  }
  // Other source packages describe where the essence came from.
  const std::span<const MetadataSet> containers = storage->get_children(ItemId::essence_data);
  for (const MetadataSet& package : storage->get_children(ItemId::packages)) {
    const bool has_essence = containers.empty() || std::ranges::any_of(containers, [&](const MetadataSet& container) {
                               return std::ranges::equal(container.get_bytes(ItemId::linked_package_id),
                                                         package.get_bytes(ItemId::package_id));
                             });
    if (package.id == SetId::source_package && has_essence) add_package(package, keys);
  }
  if (tracks.empty()) throw Error(ErrorCode::unsupported, "the MXF file has no JPEG 2000 or PCM track");

  // The edit unit of sound can be a sample.
  const std::optional<size_t> picture_index = find_picture_track();
  const Rational default_rate = picture_index ? description.tracks[*picture_index].frame_rate : Rational{25, 1};
  for (size_t index = 0; index < tracks.size(); ++index) {
    Track& track = description.tracks[index];
    if (track.picture) {
      set_wrapping(index, get_wrapping_code(track) == kWrappingTwoFields ? 2 : 1, 0);
    } else if (!is_frame_rate(track.edit_rate)) {
      track.frame_rate = default_rate;
      if (!track.duration) continue;
      const __uint128_t dividend = __uint128_t{*track.duration} * default_rate.numerator * track.edit_rate.denominator;
      track.declared_frame_count =
          static_cast<u64>(ceil_div(dividend, __uint128_t{1} * track.edit_rate.numerator * default_rate.denominator));
    }
  }
}

void FileLayout::add_package(const MetadataSet& package, const KeyMap& keys) {
  const std::optional<Uuid> key_id = find_key_id(package);
  DescriptorList descriptors(package);
  for (const MetadataSet& track_set : package.get_children(ItemId::tracks)) {
    const std::span<const MetadataSet> segments = track_set.get_children(ItemId::track_segment);
    if (track_set.id != SetId::timeline_track || segments.empty()) continue;
    const Ul kind = segments[0].get_label(ItemId::data_definition).value_or(Ul{});
    if (!kind.matches(kPictureKind, 12)) continue;  // The kinds of essence share these bytes.
    const bool is_picture = kind.matches(kPictureKind);
    const MetadataSet* descriptor =
        is_picture || kind.matches(kSoundKind)
            ? descriptors.take(track_set.get_integer(ItemId::track_id).value_or(0), is_picture)
            : nullptr;
    Track track;
    if (descriptor && is_jpeg2000_descriptor(*descriptor)) track.picture = parse_picture_descriptor(*descriptor);
    if (descriptor && !is_picture) track.sound = parse_sound_descriptor(*descriptor, description.is_op_atom);
    if ((!track.picture && !track.sound) || tracks.size() == kMaxTrackCount) {
      ++description.skipped_track_count;
      continue;
    }
    const Rational rate = track_set.get_rational(ItemId::edit_rate).value_or(Rational{});
    track.frame_rate = track.edit_rate = make_rational(rate.numerator, rate.denominator);
    if (!rate.is_positive() || (is_picture && !is_frame_rate(rate))) {
      throw Error(ErrorCode::malformed, "an MXF track has the invalid edit rate ", rate.numerator, "/",
                  rate.denominator);
    }
    track.duration = get_duration(segments[0], ItemId::duration);
    if (!track.duration) track.duration = get_duration(*descriptor, ItemId::essence_length);
    track.declared_frame_count = track.duration;
    track.track_number = static_cast<u32>(track_set.get_integer(ItemId::track_number).value_or(0));
    track.container_label = descriptor->get_label(ItemId::container_format).value_or(Ul{});
    track.key_id = key_id;
    track.descriptor = *descriptor;

    TrackLayout& layout = tracks.emplace_back();
    if (key_id) layout.decryptor = std::make_unique<Decryptor>(*key_id, keys, description.is_interop);
    if (track.sound) {
      layout.is_inspected = true;
      const u8 code = get_wrapping_code(track);
      // FFmpeg's OP-Atom clips have the label of frame wrapping, but their edit unit is a sample.
      const bool is_clip = code == kWaveClip || code == kAes3Clip || (description.is_op_atom && !is_frame_rate(rate));
      if (is_clip && !key_id) layout.wrapping = Wrapping::clip;
    }
    if (description.tracks.empty()) {
      const std::span<const u8> umid = package.get_bytes(ItemId::package_id);
      if (umid.size() == 32) std::ranges::copy(umid.last(16), description.asset_id.bytes.begin());
      if (!description.timecode) description.timecode = find_timecode(package);
    }
    description.tracks.push_back(std::move(track));
  }
  if (key_id && tracks.size() > 1) {
    throw Error(ErrorCode::unsupported, "the MXF file is encrypted and has ", tracks.size(), " tracks, maximum 1");
  }
}

// `codestream_count` is that of the first packet, up to 3. `codestream_height` is 0 if it is unknown.
void FileLayout::set_wrapping(size_t track_index, u32 codestream_count, u32 codestream_height) {
  Track& track = description.tracks[track_index];
  PictureTrack& picture = track.picture.value();
  TrackLayout& layout = tracks[track_index];
  const u8 code = get_wrapping_code(track);
  const bool has_separate_fields = track.descriptor.get_integer(ItemId::frame_layout) == kSeparateFields;
  const Rational rate = track.edit_rate;
  // Interop marks stereoscopic tracks only by the descriptor's rate.
  const Rational sample_rate = track.descriptor.get_rational(ItemId::sample_rate).value_or(Rational{});
  picture.is_stereoscopic |= description.is_op_atom && !has_separate_fields &&
                             make_rational(sample_rate.numerator, i64{2} * sample_rate.denominator) == rate;

  // A codestream as high as the descriptor's field is a field, unless that is the height of a video frame.
  constexpr u32 kFrameHeights[] = {480, 486, 576, 720, 1080};
  const bool has_field_height = has_separate_fields && codestream_height != 0 &&
                                codestream_height <= track.descriptor.get_integer(ItemId::stored_height) &&
                                std::ranges::count(kFrameHeights, codestream_height) == 0;
  const bool has_field_label = code == kWrappingFieldPerPacket || code == kWrappingFieldPerEditUnit;
  // FFmpeg's OP-Atom files are clips with the label of frame wrapping.
  const bool is_clip = code == kWrappingClip || codestream_count > 2 ||
                       (codestream_count == 2 && description.is_op_atom && code != kWrappingTwoFields);
  layout.wrapping = Wrapping::frame;
  if (is_clip && !layout.decryptor) {
    layout.wrapping = Wrapping::clip;
    picture.is_stereoscopic = false;
  } else if (codestream_count == 2 && !picture.is_stereoscopic) {
    layout.wrapping = Wrapping::two_fields;
  } else if (picture.is_stereoscopic || has_field_label || has_field_height) {
    layout.wrapping = Wrapping::two_packets;
  }

  const bool has_fields =
      !picture.is_stereoscopic && (layout.wrapping == Wrapping::two_packets || layout.wrapping == Wrapping::two_fields);
  PictureMetadata& metadata = picture.metadata;
  metadata.unit = has_fields ? PictureUnit::field : PictureUnit::frame;
  if (has_fields && metadata.scan <= Scan::progressive) metadata.scan = Scan::top_field_first;
  layout.reverses_fields = has_fields && track.descriptor.get_integer(ItemId::field_dominance) == 2;
  if (codestream_height != 0) picture.height = codestream_height * (has_fields ? 2 : 1);

  // No interlaced video has more than 30 frames a second, so without a label that says otherwise, such a rate counts
  // fields.
  const bool counts_fields = has_fields && layout.wrapping == Wrapping::two_packets &&
                             code != kWrappingFieldPerPacket &&
                             (code == kWrappingFieldPerEditUnit || rate.numerator / rate.denominator > 30);
  const Rational half_rate = make_rational(rate.numerator, i64{2} * rate.denominator);
  track.frame_rate = counts_fields && half_rate.is_positive() ? half_rate : rate;
  if (track.duration) track.declared_frame_count = *track.duration / (counts_fields ? 2 : 1);
}

std::optional<size_t> FileLayout::find_track(const Packet& packet) const {
  if (packet.kind == PacketKind::encrypted && tracks[0].decryptor) return 0;
  if (packet.kind != PacketKind::element) return std::nullopt;
  const u32 track_number = get_track_number(packet.key);
  const auto track = std::ranges::find(description.tracks, track_number, &Track::track_number);
  if (track != description.tracks.end()) return track - description.tracks.begin();
  // The number of a file's only track can differ from the key.
  const bool is_only_track = tracks.size() == 1 && description.skipped_track_count == 0;
  if (is_only_track && track_number >> 24 == (description.tracks[0].picture ? kPictureItem : kSoundItem)) return 0;
  return std::nullopt;
}

std::optional<size_t> FileLayout::find_picture_track() const {
  for (size_t index = 0; index < tracks.size(); ++index) {
    if (description.tracks[index].picture) return index;
  }
  return std::nullopt;
}

bool FileLayout::is_inspected() const {
  constexpr u32 kMaxInspectedPacketCount = 256;
  return inspected_packet_count_ >= kMaxInspectedPacketCount || std::ranges::all_of(tracks, &TrackLayout::is_inspected);
}

bool FileLayout::inspect_packet(const Packet& packet, Input& input, const BufferPool& pool) {
  const std::optional<size_t> track_index = find_track(packet);
  if (!track_index) return true;
  const bool is_needed = !tracks[*track_index].is_inspected;
  const auto value = input.peek(packet.value_offset, is_needed ? std::min(packet.value_bytes, kMaxInspectedBytes) : 0);
  if (!value) return false;
  ++inspected_packet_count_;
  if (!is_needed) return true;
  TrackLayout& layout = tracks[*track_index];
  PictureTrack& picture = description.tracks[*track_index].picture.value();
  try {
    Essence plaintext;
    if (packet.kind == PacketKind::encrypted) {
      plaintext = pool.copy(*value);
      layout.decryptor->decrypt(plaintext);
    }
    const auto codestreams = find_codestreams(packet.kind == PacketKind::encrypted ? plaintext.bytes : *value, 3);
    if (codestreams.empty()) return true;
    const ImageInfo image = read_image_info(codestreams[0], {.max_pixels = kMaxPixels, .region = std::nullopt});
    picture.rsiz = HeaderSegments::parse(find_codestream(codestreams[0])).get_rsiz();
    picture.has_file_boxes = !starts_with_soc(codestreams[0]);
    picture.width = image.width;
    picture.components = image.components;
    picture.labels = image.labels;
    // FFmpeg describes X'Y'Z' as YCbCr.
    if (is_cinema_profile(picture.rsiz) && picture.metadata.model == ColorModel::yuv) {
      const Scan scan = std::exchange(picture.metadata, kXyzMetadata).scan;
      picture.metadata.scan = scan;
    }
    set_wrapping(*track_index, static_cast<u32>(codestreams.size()), image.height);
    layout.is_inspected = true;
  } catch (const Error& error) {
    // After damage, the next packet may be usable. With a missing or wrong key, none is.
    layout.is_inspected = error.get_code() == ErrorCode::invalid_argument;
  }
  return true;
}

void FileLayout::append_packet(Frame& frame, const WalkStep& step, Essence value) const {
  const TrackLayout& layout = tracks[frame.track_index];
  const Packet& packet = step.packet.value();
  if (frame.parts.empty()) frame.file_offset = packet.offset;
  if (step.is_cut) set_frame_error(frame, concatenate("is cut short at byte ", packet.get_end_offset()));
  if (packet.kind == PacketKind::encrypted) {
    try {
      if (!layout.decryptor->decrypt(value)) set_frame_error(frame, "fails its integrity check (MIC)");
    } catch (const Error& error) {
      if (error.get_code() == ErrorCode::invalid_argument) throw;
      set_frame_error(frame, concatenate("cannot be decrypted: ", error.what()));
      return;
    }
  }
  if (const std::optional<SoundTrack>& sound = description.tracks[frame.track_index].sound) {
    value.bytes = value.bytes.first(value.bytes.size() - value.bytes.size() % sound->get_block_bytes());
  }
  if (layout.wrapping != Wrapping::two_fields) {
    if (!value.bytes.empty()) frame.parts.push_back(std::move(value));
    return;
  }
  for (const std::span<const u8> field : find_codestreams(value.bytes, 2)) {
    frame.parts.push_back({value.storage, value.bytes.subspan(field.data() - value.bytes.data(), field.size())});
  }
}

void FileLayout::complete_frame(Frame& frame) const {
  const std::optional<PictureTrack>& picture = description.tracks[frame.track_index].picture;
  if (frame.parts.size() != (picture ? picture->get_codestreams_per_frame() : 1)) {
    frame.parts.clear();
    set_frame_error(frame, concatenate("is lost: the file is damaged near byte ", frame.file_offset));
  }
  if (tracks[frame.track_index].reverses_fields) std::ranges::reverse(frame.parts);
}

u64 FileLayout::get_clip_offset(size_t track_index, u64 frame_index) const {
  const Track& track = description.tracks[track_index];
  const SoundTrack& sound = track.sound.value();
  return get_first_sample(frame_index, track.frame_rate, sound.sample_rate) * sound.get_block_bytes();
}

}  // namespace j2k::mxf
