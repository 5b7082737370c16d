#include "tools/cudaj2k/verify/track_checker.h"

#include "tools/cudaj2k/verify/formatting.h"

namespace j2k::tool {
namespace {

void check_frame_count(const mxf::Track& track, const StoredFrames& frames, Verification& verification) {
  const u64 declared_count = track.declared_frame_count.value_or(frames.frame_count);
  if (declared_count == frames.frame_count) {
    if (declared_count == 0) verification.add_error(Category::structure, frames.name, "a track has no frames");
    return;
  }
  Finding finding{Severity::error, Category::structure, frames.name,
                  concatenate("the ", track.picture ? "picture" : "sound", " track has ",
                              format_count(frames.frame_count, "frame"), ", but its header declares ", declared_count)};
  if (track.picture && track.picture->metadata.unit == PictureUnit::field && declared_count == 2 * frames.frame_count) {
    finding.severity = Severity::warning;
    finding.message += ", which is the number of fields";
  } else if (declared_count > frames.frame_count) {
    finding.frames = {frames.frame_count, declared_count - 1, frames.start};
  }
  verification.findings.push_back(std::move(finding));
}

// Players that take the format from the codestream are not affected by a difference.
void check_picture_descriptor(const mxf::Track& track, const std::string& file_name, Verification& verification) {
  using mxf::ItemId;
  const mxf::PictureTrack& picture = *track.picture;
  const auto compare_item = [&](const mxf::MetadataSet& set, ItemId id, u64 coded_value) {
    const u64 declared_value = set.get_integer(id).value_or(coded_value);
    if (declared_value == coded_value) return;
    verification.add_warning(Category::structure, file_name, "the descriptor's ", mxf::get_definition(id).symbol,
                             " is ", declared_value, ", but the codestream has ", coded_value);
  };
  if (picture.has_file_boxes)
    verification.add_warning(Category::structure, file_name,
                             "the frames are JP2 files; ST 422 requires bare codestreams");
  if (const auto* coding = track.descriptor.find_child(ItemId::sub_descriptors, mxf::SetId::jpeg2000_sub_descriptor)) {
    compare_item(*coding, ItemId::rsiz, picture.rsiz);
    compare_item(*coding, ItemId::xsiz, picture.width + coding->get_integer(ItemId::xosiz).value_or(0));
    compare_item(*coding, ItemId::csiz, picture.components.size());
  }
  if (picture.components.size() < 3) return;
  compare_item(track.descriptor, ItemId::component_depth, picture.components[0].depth);
  compare_item(track.descriptor, ItemId::horizontal_subsampling, picture.components[1].sub_x);
  compare_item(track.descriptor, ItemId::vertical_subsampling, picture.components[1].sub_y);
}

// A wrong key is an error, but a missing one is not a fault of the file.
bool check_track_key(const mxf::Reader& reader, size_t track_index, const std::string& file_name,
                     const mxf::KeyMap& keys, Verification& verification) {
  try {
    reader.check_key(track_index);
    return true;
  } catch (const Error& error) {
    const mxf::Uuid key_id = reader.get_description().tracks[track_index].key_id.value_or(mxf::Uuid{});
    ++verification.undecrypted_track_count;
    const bool has_key = keys.contains(key_id) || keys.contains(mxf::Uuid{});
    verification.findings.push_back(
        {has_key ? Severity::error : Severity::warning, Category::file, file_name, error.what()});
    verification.add_unchecked(concatenate("The frames of ", file_name, ", which need the key with the ID ",
                                           key_id.to_string(), " in --keys"));
    return false;
  }
}

}  // namespace

void check_mxf_file(const mxf::Reader& reader, const std::string& file_name, const mxf::KeyMap& keys, Profile profile,
                    FrameChecker& frame_checker, Verification& verification) {
  const mxf::FileDescription& file = reader.get_description();
  for (size_t track_index = 0; track_index < file.tracks.size(); ++track_index) {
    const mxf::Track& track = file.tracks[track_index];
    const StoredFrames frames = get_track_frames(reader, track_index, file_name);
    if (check_track_key(reader, track_index, file_name, keys, verification)) {
      if (track.picture) check_picture_descriptor(track, file_name, verification);
      track.picture ? frame_checker.check_pictures(frames, profile) : frame_checker.check_sound(frames);
    }
    check_frame_count(track, frames, verification);
  }
  for (const std::string& message : reader.get_warnings())
    verification.add_error(Category::structure, file_name, message);
  verification.add_unchecked("MXF header metadata that is not needed to read the tracks");
  if (file.skipped_track_count != 0) {
    verification.add_unchecked(concatenate(format_count(file.skipped_track_count, "track"), " of ", file_name,
                                           " with other essence than JPEG 2000 or PCM"));
  }
}

}  // namespace j2k::tool
