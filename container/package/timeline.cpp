#include "container/package/timeline.h"

#include <algorithm>
#include <map>
#include <set>

#include "codec/runtime/error.h"
#include "container/package/reader_limits.h"

namespace j2k::package {
namespace {

std::string describe_rate(EditRate rate) { return concatenate(rate.numerator, '/', rate.denominator); }

struct SoundClipList {
  std::vector<Clip> clips;
  std::optional<EditRate> edit_rate;
  uint64_t edit_unit_count = 0;
};

class TimelineBuilder {
 public:
  TimelineBuilder(const Package& package, const Composition& composition)
      : package_(package), composition_(composition) {
    timeline_.frame_rate = composition.edit_rate;
  }

  Timeline build_timeline() {
    for (size_t index = 0; index < composition_.reels.size(); ++index) add_reel(index);
    if (timeline_.frame_count == 0) throw Error(ErrorCode::unsupported, "CPL ", composition_.id, " has no picture");
    for (SoundClipList& track : sound_tracks_) {
      pad_sound(track, timeline_.frame_count);
      timeline_.sound_tracks.push_back(std::move(track.clips));
    }
    // A track whose resources all have the duration 0 has no format.
    std::erase_if(timeline_.sound_tracks, [](const std::vector<Clip>& clips) {
      return std::ranges::all_of(clips, [](const Clip& clip) { return clip.path.empty(); });
    });
    timeline_.skipped_element_names.assign(skipped_names_.begin(), skipped_names_.end());
    return std::move(timeline_);
  }

 private:
  void add_reel(size_t index) {
    const std::vector<Sequence>& sequences = composition_.reels[index].sequences;
    const auto picture = std::ranges::find_if(sequences, &Sequence::is_picture);
    if (picture == sequences.end()) {
      throw Error(ErrorCode::unsupported, "reel ", index + 1, " of CPL ", composition_.id,
                  " has no picture; a version file needs the tracks of its original version");
    }
    const uint64_t start_frame = timeline_.frame_count;
    timeline_.is_stereoscopic |= picture->kind == TrackKind::stereoscopic_picture;
    for (const Resource& resource : picture->resources) add_picture(resource);
    for (const Sequence& sequence : sequences) {
      if (sequence.kind == TrackKind::sound) {
        add_sound(sequence, start_frame);
      } else if (&sequence != &*picture) {
        skipped_names_.insert(sequence.element_name);
      }
    }
  }

  void add_picture(const Resource& resource) {
    require_edit_rate(resource, timeline_.frame_rate);
    if (resource.duration == 0) return;
    timeline_.picture.push_back({resource, get_track_path(resource)});
    timeline_.frame_count += resource.duration * resource.repeat_count;
    const EditRate rate = timeline_.frame_rate;
    if (timeline_.frame_count > kMaxTimelineHours * 3600 * rate.numerator / rate.denominator) {
      throw Error(ErrorCode::over_limit, "CPL ", composition_.id, " lasts longer than the maximum of ",
                  kMaxTimelineHours, " hours");
    }
  }

  // Cuts the sequence at the end of the reel's picture.
  void add_sound(const Sequence& sequence, uint64_t start_frame) {
    SoundClipList& track = get_sound_track(sequence.track_id);
    for (Resource resource : sequence.resources) {
      if (!track.edit_rate) track.edit_rate = resource.edit_rate;
      require_edit_rate(resource, *track.edit_rate);
      if (resource.duration == 0) continue;
      pad_sound(track, start_frame);
      const std::filesystem::path path = get_track_path(resource);
      const uint64_t remaining = count_edit_units(timeline_.frame_count, *track.edit_rate) - track.edit_unit_count;
      const bool is_cut = resource.duration * resource.repeat_count > remaining;
      if (is_cut) resource.repeat_count = remaining / resource.duration;
      append_clip(track, {resource, path});
      if (!is_cut) continue;
      resource.duration = remaining % resource.duration;
      resource.repeat_count = 1;
      append_clip(track, {resource, path});
    }
  }

  SoundClipList& get_sound_track(const AssetId& track_id) {
    const auto [entry, is_new] = sound_track_indices_.try_emplace(track_id, sound_tracks_.size());
    if (is_new) sound_tracks_.emplace_back();
    if (sound_tracks_.size() > kMaxSoundTrackCount) {
      throw Error(ErrorCode::over_limit, "CPL ", composition_.id, " has more than the maximum of ", kMaxSoundTrackCount,
                  " sound tracks");
    }
    return sound_tracks_[entry->second];
  }

  // Appends silence up to the start of frame `frame_index`.
  void pad_sound(SoundClipList& track, uint64_t frame_index) const {
    Resource silence;
    silence.edit_rate = track.edit_rate.value_or(timeline_.frame_rate);
    const uint64_t end = std::max(count_edit_units(frame_index, silence.edit_rate), track.edit_unit_count);
    silence.intrinsic_duration = silence.duration = end - track.edit_unit_count;
    append_clip(track, {silence, {}});
  }

  static void append_clip(SoundClipList& track, Clip clip) {
    const uint64_t edit_unit_count = clip.resource.duration * clip.resource.repeat_count;
    track.edit_unit_count += edit_unit_count;
    if (edit_unit_count > 0) track.clips.push_back(std::move(clip));
  }

  // The limit on the duration keeps the first product under 2^39.
  uint64_t count_edit_units(uint64_t frame_count, EditRate rate) const {
    return frame_count * timeline_.frame_rate.denominator * rate.numerator /
           (uint64_t{timeline_.frame_rate.numerator} * rate.denominator);
  }

  static void require_edit_rate(const Resource& resource, EditRate expected) {
    if (resource.edit_rate == expected) return;
    throw Error(ErrorCode::unsupported, "track file ", resource.track_file_id, " has the EditRate ",
                describe_rate(resource.edit_rate), ", but its track has ", describe_rate(expected));
  }

  std::filesystem::path get_track_path(const Resource& resource) const {
    if (const Asset* asset = package_.find_mapped_asset(resource.track_file_id)) return asset->path;
    throw Error(ErrorCode::unsupported, "track file ", resource.track_file_id, " of CPL ", composition_.id,
                " is not in the asset map of ", package_.directory.string(),
                ": a version file or a supplemental package needs the tracks of its original version");
  }

  const Package& package_;
  const Composition& composition_;
  Timeline timeline_;
  std::vector<SoundClipList> sound_tracks_;
  std::map<AssetId, size_t> sound_track_indices_;
  std::set<std::string> skipped_names_;
};

}  // namespace

const Composition& select_composition(const Package& package, const std::string& selector) {
  const std::optional<AssetId> id = parse_asset_id(selector);
  std::string details;
  for (const Composition& composition : package.compositions) {
    if (selector.empty() || composition.id == id || composition.title == selector) return composition;
    details += concatenate("; it has ", composition.id, " \"", composition.title, '"');
  }
  for (const DocumentError& error : package.document_errors) details += "; " + error.message;
  throw Error(ErrorCode::invalid_argument, package.directory.string(), " has no valid composition",
              selector.empty() ? "" : " with the Id or title \"" + selector + '"', details);
}

Timeline make_timeline(const Package& package, const Composition& composition) {
  return TimelineBuilder(package, composition).build_timeline();
}

}  // namespace j2k::package
