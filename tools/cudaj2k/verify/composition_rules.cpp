#include "tools/cudaj2k/verify/composition_rules.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "container/mxf/writing/flavor_rules.h"
#include "container/package/writer/constraints.h"
#include "tools/cudaj2k/verify/composition_contents.h"
#include "tools/cudaj2k/verify/formatting.h"

namespace j2k::tool {
namespace {

using package::Standard;
using package::TrackKind;

class CompositionChecker {
 public:
  CompositionChecker(const package::Package& package, const package::Composition& composition,
                     const std::map<package::AssetId, TrackFile>& track_files, Verification& verification)
      : package_(package),
        composition_(composition),
        track_files_(track_files),
        verification_(verification),
        cpl_name_(get_asset_name(package, composition.id)) {}

  void check() {
    require(!composition_.reels.empty(), cpl_name_, "the composition has no ", get_reel_noun());
    for (size_t index = 0; index < composition_.reels.size(); ++index) check_reel(index);
    require(picture_sizes_.size() <= 1, cpl_name_, "the picture tracks differ in size");
    require(channel_counts_.size() <= 1 || is_imf(), cpl_name_, "the sound tracks differ in their channel counts");
    if (composition_.is_signed) verification_.add_unchecked("XML signatures and certificates");
    if (composition_.standard == Standard::smpte_dcp && !composition_.reels.empty()) check_bv21_playlist();
    if (!is_imf()) return;
    verification_.add_unchecked("Whether the CPL's essence descriptors equal those of the track files");
    if (!is_app2e()) verification_.add_unchecked("The rules of the IMF application " + composition_.application_id);
  }

 private:
  bool is_imf() const { return composition_.standard == Standard::imf; }
  bool is_app2e() const { return get_required_profile(composition_) == Profile::imf; }
  const char* get_reel_noun() const { return is_imf() ? "segment" : "reel"; }

  // A track file can occur many times in a composition, but each finding is added once.
  void add_finding(Severity severity, const std::string& file_name, const std::string& message) {
    if (added_findings_.emplace(file_name, message).second)
      verification_.findings.push_back({severity, Category::structure, file_name, message});
  }

  template <class... Parts>
  void require(bool condition, const std::string& file_name, const Parts&... parts) {
    if (!condition) add_finding(Severity::error, file_name, concatenate(parts...));
  }

  // For a requirement of Bv2.1 or App 2E. It does not apply to Interop or to other IMF applications.
  template <class... Parts>
  void recommend(bool condition, const std::string& file_name, const Parts&... parts) {
    if (condition || (composition_.standard != Standard::smpte_dcp && !is_app2e())) return;
    add_finding(Severity::warning, file_name,
                concatenate(is_imf() ? "IMF App 2E" : "SMPTE Bv2.1", " requires ", parts...));
  }

  // `check_rule` applies one of the rules of dcpsink and imfsink.
  void warn_if_rejected(const std::string& file_name, const std::string& prefix,
                        const std::function<void()>& check_rule) {
    try {
      check_rule();
    } catch (const Error& error) {
      add_finding(Severity::warning, file_name, prefix + error.what());
    }
  }

  void check_reel(size_t reel_index) {
    const package::Reel& reel = composition_.reels[reel_index];
    const std::string reel_name = concatenate(get_reel_noun(), " ", reel_index + 1);
    const u64 frame_count = count_reel_frames(reel, composition_.edit_rate);
    require(frame_count != 0, cpl_name_, reel_name, " has no picture");
    const mxf::Rational rate = mxf::make_rational(composition_.edit_rate.numerator, composition_.edit_rate.denominator);
    warn_if_rejected(cpl_name_, is_imf() ? "" : "in " + reel_name + ", ", [&] {
      if (is_app2e()) package::check_imf_frame_rate(rate);
      if (!is_imf()) package::check_dcp_duration(frame_count, rate);
    });
    for (const package::Sequence& sequence : reel.sequences) {
      constexpr long double kMaxRoundingError = 1e-6;
      const long double duration = get_sequence_duration(sequence, composition_.edit_rate);
      if (frame_count != 0 && std::abs(duration - frame_count) > kMaxRoundingError) {
        add_finding(is_picture_or_sound(sequence) ? Severity::error : Severity::warning, cpl_name_,
                    concatenate("in ", reel_name, ", ", sequence.element_name, " lasts ", static_cast<double>(duration),
                                " frames, but the picture has ", frame_count));
      }
      for (const package::Resource& resource : sequence.resources) check_resource(sequence, resource);
    }
  }

  void check_resource(const package::Sequence& sequence, const package::Resource& resource) {
    const package::AssetId& id = resource.track_file_id;
    const auto asset = package_.assets.find(id);
    if (asset == package_.assets.end()) {
      add_finding(Severity::warning, cpl_name_,
                  concatenate("the ", sequence.element_name, " file ", id,
                              " is not in the package, so this is a version file"));
      verification_.add_unchecked("The track files that a version file takes from another package");
      return;
    }
    const std::string name = get_asset_name(package_, id);
    const std::optional<package::PackingListEntry>& entry = asset->second.packing_list_entry;
    if (resource.hash && entry && *resource.hash != entry->hash)
      verification_.add_error(Category::hash, name, "the CPL has the hash ", *resource.hash, ", but the PKL has ",
                              entry->hash);
    recommend(is_imf() || resource.hash, name, "a Hash for each asset in the CPL");
    if (!is_picture_or_sound(sequence))
      return verification_.add_unchecked("The content of the " + sequence.element_name + " tracks");
    (resource.key_id ? has_encrypted_track_ : has_clear_track_) = true;
    if (const auto file = track_files_.find(id); file != track_files_.end())
      check_track_file(sequence, resource, file->second, name);
  }

  void check_track_file(const package::Sequence& sequence, const package::Resource& resource, const TrackFile& file,
                        const std::string& name) {
    const mxf::Track& track = file.description.tracks[0];
    const std::string file_id = file.description.asset_id.to_string();
    require(file_id == resource.track_file_id, name, "the file has the asset ID ", file_id, ", but the CPL has ",
            resource.track_file_id);
    const bool has_expected_essence =
        track.picture
            ? sequence.kind == (track.picture->is_stereoscopic ? TrackKind::stereoscopic_picture : TrackKind::picture)
            : sequence.kind == TrackKind::sound;
    require(has_expected_essence, name, "the CPL uses the file as ", sequence.element_name, ", but its essence is ",
            !track.picture                   ? "sound"
            : track.picture->is_stereoscopic ? "a stereoscopic picture"
                                             : "a single picture");
    if (!has_expected_essence) return;
    require(file.description.tracks.size() == 1, name, "a track file must have 1 track, not ",
            file.description.tracks.size());
    require(file.description.is_op_atom != is_imf(), name, "a track file must have the operational pattern ",
            is_imf() ? "OP1a" : "OP-Atom");
    const std::string key_id = track.key_id ? track.key_id->to_string() : "none";
    require(key_id == resource.key_id.value_or(is_imf() ? key_id : "none"), name, "the file's key ID is ", key_id,
            ", but that in the CPL is ", resource.key_id.value_or("none"));

    const package::EditRate rate = resource.edit_rate;
    const mxf::Rational file_rate = track.frame_rate;
    require((track.sound && is_imf()) ||
                i64{file_rate.numerator} * rate.denominator == i64{file_rate.denominator} * rate.numerator,
            name, "the file's edit rate is ", file_rate.numerator, "/", file_rate.denominator, ", but the CPL has ",
            rate.numerator, "/", rate.denominator);
    const u64 duration =
        track.sound && is_imf()
            ? std::llround(1.0L * file.sample_count * rate.numerator / rate.denominator / track.sound->sample_rate)
            : file.frame_count;
    require(duration == resource.intrinsic_duration, name, "the file has ", format_count(duration, "edit unit"),
            ", but its IntrinsicDuration in the CPL is ", resource.intrinsic_duration);
    if (track.sound) return check_sound_format(track, name);
    picture_sizes_.emplace(track.picture->width, track.picture->height);
    is_imf() ? check_app2e_picture(track, name) : check_dcp_picture(track, name);
  }

  void check_sound_format(const mxf::Track& track, const std::string& name) {
    const mxf::SoundTrack& sound = *track.sound;
    channel_counts_.insert(sound.channels.size());
    require(sound.bit_depth == 24 && (sound.sample_rate == 48000 || sound.sample_rate == 96000), name,
            "the sound must have 24 bits at 48000 or 96000 Hz, not ", sound.bit_depth, " bits at ", sound.sample_rate,
            " Hz");
    if (is_imf()) {
      recommend(track.descriptor.find_child(mxf::ItemId::sub_descriptors, mxf::SetId::soundfield_label_sub_descriptor),
                name, "MCA labels");
      return;
    }
    recommend(sound.sample_rate == 48000, name, "sound at 48000 Hz, not ", sound.sample_rate);
    recommend(sound.channels.size() % 2 == 0, name, "an even channel count, not ", sound.channels.size());
    if (!composition_.metadata) return;
    const std::string& configuration = composition_.metadata->sound_configuration;
    recommend(std::ranges::count(configuration, ',') + 1 == std::ssize(sound.channels), name,
              "as many channels as MainSoundConfiguration lists; it is \"", configuration, "\", but the file has ",
              sound.channels.size());
  }

  void check_dcp_picture(const mxf::Track& track, const std::string& name) {
    const mxf::PictureTrack& picture = *track.picture;
    warn_if_rejected(name, "", [&] {
      const package::DcpPicture format{{picture.width, picture.height}, track.frame_rate, picture.is_stereoscopic};
      package::check_dcp_picture(format);
      recommend(package::is_bv21_picture(format), name,
                "a flat or scope picture at 24 frames a second, or in 2K at 25 or 48; this one is ", picture.width, "x",
                picture.height, " at ", track.frame_rate.numerator, "/", track.frame_rate.denominator);
    });
    if (!composition_.metadata) return;
    const u32 width = composition_.metadata->active_width;
    const u32 height = composition_.metadata->active_height;
    recommend(width % 2 == 0 && height % 2 == 0 && width <= picture.width && height <= picture.height, cpl_name_,
              "an even MainPictureActiveArea within the ", picture.width, "x", picture.height, " picture, not ", width,
              "x", height);
  }

  void check_app2e_picture(const mxf::Track& track, const std::string& name) {
    constexpr size_t kWrappingIndex = 14;
    constexpr u8 kFieldWrapping = 3, kFrameWrapping = 6;
    const mxf::PictureTrack& picture = *track.picture;
    const bool has_fields = picture.metadata.unit == PictureUnit::field;
    recommend(track.container_label.bytes[kWrappingIndex] == (has_fields ? kFieldWrapping : kFrameWrapping), name,
              "the wrapping ", has_fields ? "I1" : "P1", " of ST 422, not ", track.container_label.to_urn());
    if (picture.components.empty()) return;
    recommend(mxf::is_imf_color_system(picture.metadata, picture.components[0].depth), name,
              "one of its colour systems; the descriptor has the H.273 primaries ", picture.metadata.primaries,
              " and transfer function ", picture.metadata.transfer, " with ", +picture.components[0].depth, " bits");
  }

  void check_bv21_playlist() {
    recommend(composition_.annotation_text == composition_.title, cpl_name_,
              "an AnnotationText that equals ContentTitleText");
    recommend(!has_encrypted_track_ || !has_clear_track_, cpl_name_, "that all tracks or none are encrypted");
    recommend(!has_encrypted_track_ || composition_.is_signed, cpl_name_, "a signature in the CPL of encrypted tracks");
    const auto& metadata = composition_.metadata;
    recommend(
        metadata && !metadata->version_number.empty() && metadata->constraints_profile == "SMPTE-RDD-52:2020-Bv2.1",
        cpl_name_, "a CompositionMetadataAsset with VersionNumber and the DCP Constraints Profile");

    const auto has_marker = [](const package::Reel& reel, const char* label, u64 offset) {
      return reel.markers.contains(label) && reel.markers.at(label) == offset;
    };
    const package::Reel& last_reel = composition_.reels.back();
    recommend(has_marker(composition_.reels.front(), "FFOC", 1), cpl_name_, "the marker FFOC at offset 1");
    recommend(has_marker(last_reel, "LFOC", count_reel_frames(last_reel, composition_.edit_rate) - 1), cpl_name_,
              "the marker LFOC at the last reel's duration minus 1");
    for (const char* label : {"FFEC", "FFMC"}) {
      const auto has_label = [&](const package::Reel& reel) { return reel.markers.contains(label); };
      recommend(composition_.content_kind != "feature" || std::ranges::any_of(composition_.reels, has_label), cpl_name_,
                "the marker ", label, " in a feature");
    }
  }

  const package::Package& package_;
  const package::Composition& composition_;
  const std::map<package::AssetId, TrackFile>& track_files_;
  Verification& verification_;
  std::string cpl_name_;
  std::set<std::pair<std::string, std::string>> added_findings_;
  std::set<std::pair<u32, u32>> picture_sizes_;
  std::set<size_t> channel_counts_;
  bool has_encrypted_track_ = false, has_clear_track_ = false;
};

}  // namespace

Profile get_required_profile(const package::Composition& composition) {
  if (composition.standard != Standard::imf) return Profile::dci;
  const std::string& application = composition.application_id;
  return application.empty() || application.contains("/2067-20/") || application.contains("/2067-21/") ? Profile::imf
                                                                                                       : Profile::none;
}

void check_composition(const package::Package& package, const package::Composition& composition,
                       const std::map<package::AssetId, TrackFile>& track_files, Verification& verification) {
  CompositionChecker(package, composition, track_files, verification).check();
}

}  // namespace j2k::tool
