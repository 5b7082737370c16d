// ST 429-7, with the markers and the composition metadata (ST 429-16) that RDD 52 requires.
#include <map>
#include <utility>

#include "container/package/writer/constraints.h"
#include "container/package/writer/playlist_xml.h"
#include "container/package/writer/xml_builder.h"

namespace j2k::package {
namespace {

XmlBuilder append_reel_asset(XmlBuilder list, const char* name, const mxf::Track& track,
                             const mxf::Uuid& id = mxf::Uuid::generate()) {
  return list.append_child(name)
      .add_id(id)
      .add_rational("EditRate", track.edit_rate)
      .add_child("IntrinsicDuration", *track.duration);
}

XmlBuilder append_track_asset(XmlBuilder list, const char* name, const TrackFile& source) {
  return append_reel_asset(list, name, source.track, source.file.id)
      .add_child("EntryPoint", 0)
      .add_child("Duration", *source.track.duration)
      .add_child("Hash", source.file.hash);
}

void append_markers(XmlBuilder list, const PackageContents& contents) {
  XmlBuilder markers = append_reel_asset(list, "MainMarkers", contents.picture.track).append_child("MarkerList");
  const auto append_marker = [&](const char* label, u64 offset) {
    markers.append_child("Marker").add_child("Label", label).add_child("Offset", offset);
  };
  const u64 last_frame = *contents.picture.track.duration - 1;
  append_marker("FFOC", 1);
  if (contents.settings.content_kind == "feature") {
    // The start of the credits is unknown. At the last frame, automation raises the lights only after the film.
    append_marker("FFEC", last_frame);
    append_marker("FFMC", last_frame);
  }
  append_marker("LFOC", last_frame);
}

void append_picture_asset(XmlBuilder list, const TrackFile& source) {
  const mxf::PictureTrack& picture = *source.track.picture;
  const char* name = picture.is_stereoscopic ? "msp-cpl:MainStereoscopicPicture" : "MainPicture";
  const mxf::Rational rate = source.track.edit_rate;
  XmlBuilder asset = append_track_asset(list, name, source);
  asset.add_rational("FrameRate", {rate.numerator * (picture.is_stereoscopic ? 2 : 1), rate.denominator})
      .add_child("ScreenAspectRatio", picture.width, ' ', picture.height);
  if (picture.is_stereoscopic)
    asset.add_attribute("xmlns:msp-cpl", kSmpteUri + "schemas/429-10/2008/Main-Stereo-Picture-CPL");
}

std::string make_sound_configuration(const mxf::SoundTrack& sound) {
  using enum mxf::Channel;
  static const std::map<mxf::Channel, const char*> kSymbols = {
      {left, "L"},
      {right, "R"},
      {center, "C"},
      {lfe, "LFE"},
      {left_surround, "Ls"},
      {right_surround, "Rs"},
      {left_side_surround, "Lss"},
      {right_side_surround, "Rss"},
      {left_rear_surround, "Lrs"},
      {right_rear_surround, "Rrs"},
      {hearing_impaired, "HI"},
      {visually_impaired, "VIN"},
  };
  std::string text = std::ranges::count(sound.channels, left_rear_surround) > 0 ? "71" : "51";
  char separator = '/';
  for (const mxf::Channel channel : sound.channels)
    text += concatenate(std::exchange(separator, ','), kSymbols.contains(channel) ? kSymbols.at(channel) : "-");
  return text;
}

void append_composition_metadata(XmlBuilder list, const PackageContents& contents) {
  const mxf::PictureTrack& picture = *contents.picture.track.picture;
  const mxf::SoundTrack& sound = *contents.sound->track.sound;
  XmlBuilder metadata = append_reel_asset(list, "meta:CompositionMetadataAsset", contents.picture.track);
  metadata.add_attribute("xmlns:meta", kSmpteUri + "schemas/429-16/2014/CPL-Metadata")
      .add_child("meta:FullContentTitleText", contents.settings.title)
      .add_child("meta:VersionNumber", 1)
      .add_child("meta:MainSoundConfiguration", make_sound_configuration(sound))
      .add_child("meta:MainSoundSampleRate", sound.sample_rate, " 1");
  for (const char* name : {"meta:MainPictureStoredArea", "meta:MainPictureActiveArea"})
    metadata.append_child(name).add_child("meta:Width", picture.width).add_child("meta:Height", picture.height);
  if (!is_bv21_picture({{picture.width, picture.height}, contents.picture.track.edit_rate})) return;
  metadata.append_child("meta:ExtensionMetadataList")
      .append_child("meta:ExtensionMetadata")
      .add_attribute("scope", "http://isdcf.com/ns/cplmd/app")
      .add_child("meta:Name", "Application")
      .append_child("meta:PropertyList")
      .append_child("meta:Property")
      .add_child("meta:Name", "DCP Constraints Profile")
      .add_child("meta:Value", "SMPTE-RDD-52:2020-Bv2.1");
}

}  // namespace

std::string make_dcp_playlist(const PackageContents& contents, const mxf::Uuid& id, const std::string& issue_date) {
  const PackageSettings& settings = contents.settings;
  XmlOutputDocument document("CompositionPlaylist", kSmpteUri + "schemas/429-7/2006/CPL");
  XmlBuilder root = document.get_root();
  root.add_id(id)
      .add_child("AnnotationText", settings.title)
      .add_child("IssueDate", issue_date)
      .add_child("Issuer", settings.issuer)
      .add_child("Creator", kCreatorName)
      .add_child("ContentTitleText", settings.title)
      .add_child("ContentKind", settings.content_kind);
  root.append_child("ContentVersion").add_id().add_child("LabelText", settings.title);
  root.append_child("RatingList");
  const XmlBuilder list = root.append_child("ReelList").append_child("Reel").add_id().append_child("AssetList");
  append_markers(list, contents);
  // The assets of other namespaces follow those of ST 429-7.
  const bool is_stereoscopic = contents.picture.track.picture->is_stereoscopic;
  if (!is_stereoscopic) append_picture_asset(list, contents.picture);
  append_track_asset(list, "MainSound", *contents.sound);
  if (is_stereoscopic) append_picture_asset(list, contents.picture);
  append_composition_metadata(list, contents);
  return document.to_string();
}

}  // namespace j2k::package
