#include "gst/package/source/clip_player.h"

#include <gst/audio/audio.h>

#include <set>

#include "gst/common/memory/buffer_map.h"

namespace j2k {
namespace {

BufferPtr make_silent_buffer(const GstCaps* caps, uint64_t sample_count) {
  GstAudioInfo format;
  gst_audio_info_from_caps(&format, caps);
  BufferPtr buffer(gst_buffer_new_allocate(nullptr, sample_count * format.bpf, nullptr));
  const BufferMap map(buffer.get(), GST_MAP_WRITE);
  gst_audio_format_info_fill_silence(format.finfo, map.get_bytes().data(), map.get_bytes().size());
  return buffer;
}

}  // namespace

ClipPlayer::ClipPlayer(std::vector<package::Clip> clips, Content content, mxf::KeyMap keys)
    : content_(content), keys_(std::move(keys)) {
  const package::EditRate edit_rate = clips[0].resource.edit_rate;
  timeline_.rate = {edit_rate.numerator, edit_rate.denominator};
  std::set<std::filesystem::path> checked_paths;
  for (const package::Clip& clip : clips) {
    if (clip.path.empty() || !checked_paths.insert(clip.path).second) continue;
    const OpenTrack& track = open_track(clip.path);
    const std::optional<mxf::SoundTrack>& sound = track.get_track().sound;
    if (!initial_caps_) {
      initial_caps_.reset(gst_caps_ref(track.stream.get_caps()));
      if (sound) timeline_.rate = {sound->sample_rate, 1};
    } else if (sound && sound->sample_rate != timeline_.rate.numerator) {
      throw Error(ErrorCode::unsupported, clip.path.string(), ": the sample rate is ", sound->sample_rate,
                  " Hz, but the track starts with ", timeline_.rate.numerator, " Hz");
    }
  }
  const auto to_positions = [&](uint64_t edit_unit_count) {
    return gst_util_uint64_scale(edit_unit_count, uint64_t{timeline_.rate.numerator} * edit_rate.denominator,
                                 uint64_t{timeline_.rate.denominator} * edit_rate.numerator);
  };
  for (package::Clip& clip : clips) {
    const package::Resource& resource = clip.resource;
    const uint64_t duration = to_positions(resource.duration);
    if (duration == 0) continue;
    clips_.push_back({std::move(clip.path), timeline_.frame_count, to_positions(resource.entry_point), duration});
    timeline_.frame_count += duration * resource.repeat_count;
  }
}

ClipPlayer::Chunk ClipPlayer::read_chunk(uint64_t position, Range bounds, CodestreamPool* pinned_pool) {
  const PlacedClip& clip = *(std::ranges::upper_bound(clips_, position, {}, &PlacedClip::start) - 1);
  const uint64_t repeat_start = position - (position - clip.start) % clip.duration;
  const auto to_file_index = [&](uint64_t value) {
    return std::clamp(value, repeat_start, repeat_start + clip.duration) - repeat_start + clip.entry_point;
  };
  Chunk chunk = content_ == Content::sound ? read_sound(clip.path, to_file_index(position),
                                                        {to_file_index(bounds.begin), to_file_index(bounds.end)})
                                           : read_frame(clip.path, to_file_index(position), pinned_pool);
  const uint64_t count = chunk.range.end - chunk.range.begin;
  chunk.range.begin += repeat_start - clip.entry_point;
  chunk.range.end = chunk.range.begin + count;
  timeline_.stamp_buffer(chunk.buffer.get(), chunk.range.begin, count);
  if (content_ != Content::sound) GST_BUFFER_DTS(chunk.buffer.get()) = GST_BUFFER_PTS(chunk.buffer.get());
  return chunk;
}

ClipPlayer::OpenTrack& ClipPlayer::open_track(const std::filesystem::path& path) {
  constexpr size_t kMaxOpenFileCount = 8;
  if (const auto entry = open_tracks_.find(path); entry != open_tracks_.end()) return *entry->second;
  if (open_tracks_.size() == kMaxOpenFileCount) open_tracks_.clear();
  try {
    return *open_tracks_.emplace(path, read_track_header(path)).first->second;
  } catch (const Error& error) {
    throw Error({error.get_code(), error.get_location()}, path.string(), ": ", error.what());
  }
}

std::unique_ptr<ClipPlayer::OpenTrack> ClipPlayer::read_track_header(const std::filesystem::path& path) const {
  mxf::Reader reader(mxf::open_file(path), keys_);
  const mxf::FileDescription& file = reader.get_description();
  const bool is_sound = content_ == Content::sound;
  const auto track =
      std::ranges::find(file.tracks, is_sound, [](const mxf::Track& item) { return item.sound.has_value(); });
  if (track == file.tracks.end()) throw Error(ErrorCode::malformed, "the file has no ", is_sound ? "sound" : "picture");
  const size_t track_index = track - file.tracks.begin();
  reader.check_key(track_index);
  OutputStream stream(file, track_index, content_ == Content::right_eye ? 1 : 0);
  return std::make_unique<OpenTrack>(std::move(reader), track_index, std::move(stream));
}

ClipPlayer::Chunk ClipPlayer::read_frame(const std::filesystem::path& path, uint64_t frame_index,
                                         CodestreamPool* pinned_pool) {
  const OpenTrack& track = open_track(path);
  if (const uint64_t frame_count = track.reader.get_frame_count(track.track_index); frame_index >= frame_count) {
    throw Error(ErrorCode::truncated, path.string(), " ends after ", frame_count, " frames, but the CPL needs frame ",
                frame_index);
  }
  const mxf::Frame frame = track.reader.read_frame(track.track_index, frame_index, pinned_pool);
  Chunk chunk{{frame_index, frame_index + 1},
              track.stream.make_buffer(frame),
              CapsPtr(gst_caps_ref(track.stream.get_caps())),
              std::nullopt};
  if (frame.error)
    chunk.damage.emplace(frame.error->get_code(), path.string(), ", frame ", frame_index, ": ", frame.error->what());
  // It counts from the start of the track file, not of the composition.
  if (GstVideoTimeCodeMeta* timecode = gst_buffer_get_video_time_code_meta(chunk.buffer.get()))
    gst_buffer_remove_meta(chunk.buffer.get(), &timecode->meta);
  return chunk;
}

ClipPlayer::Chunk ClipPlayer::read_sound(const std::filesystem::path& path, uint64_t sample_index, Range bounds) {
  const uint32_t sample_rate = timeline_.rate.numerator;
  constexpr mxf::Rational kSilencePacketRate{25, 1};
  const mxf::Rational rate = path.empty() ? kSilencePacketRate : open_track(path).get_track().frame_rate;
  const auto get_first_sample = [&](uint64_t index) { return mxf::get_first_sample(index, rate, sample_rate); };
  // A packet's first sample is rounded, so the estimate can be one packet too early or too late.
  uint64_t frame_index = gst_util_uint64_scale(sample_index, rate.numerator, uint64_t{sample_rate} * rate.denominator);
  while (get_first_sample(frame_index + 1) <= sample_index) ++frame_index;
  if (get_first_sample(frame_index) > sample_index) --frame_index;
  Range range{std::max(bounds.begin, get_first_sample(frame_index)),
              std::min(bounds.end, get_first_sample(frame_index + 1))};
  if (path.empty())
    return {range, make_silent_buffer(initial_caps_.get(), range.end - range.begin), get_initial_caps(), std::nullopt};

  Chunk chunk = read_frame(path, frame_index, nullptr);
  const uint64_t packet_end = GST_BUFFER_OFFSET_END(chunk.buffer.get());
  if (sample_index < packet_end) {
    range.end = std::min(range.end, packet_end);
    chunk.buffer = open_track(path).stream.clip_sound(std::move(chunk.buffer), range.begin, range.end);
  } else {
    range.begin = std::max(range.begin, packet_end);
    chunk.buffer = make_silent_buffer(chunk.caps.get(), range.end - range.begin);
  }
  chunk.range = range;
  return chunk;
}

}  // namespace j2k
