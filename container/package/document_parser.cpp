#include "container/package/document_parser.h"

#include <algorithm>
#include <charconv>

#include "codec/runtime/error.h"
#include "container/package/reader_limits.h"
#include "container/package/xml_element.h"
#include "container/package/xml_text.h"

namespace j2k::package {
namespace {

Standard get_dcp_standard(const XmlElement& root) {
  return root.get_namespace_of_root().contains("digicine.com") ? Standard::interop_dcp : Standard::smpte_dcp;
}

Asset parse_mapped_asset(const XmlElement& element) {
  Asset asset;
  asset.id = element.get_child("Id").get_id();
  if (const auto flag = element.find_child("PackingList")) {
    const std::string text = flag->get_trimmed_text();  // It is empty in Interop.
    asset.is_packing_list = text != "false" && text != "0";
  }
  const XmlElement chunk_list = element.get_child("ChunkList");
  if (chunk_list.list_children("Chunk", kMaxAssetCount).size() > 1)
    throw Error(ErrorCode::unsupported, "asset ", asset.id, " is split into several chunks, which is not supported");
  const XmlElement chunk = chunk_list.get_child("Chunk");
  const std::string path = chunk.get_child("Path").get_trimmed_text();
  if (path.empty() || path.size() > kMaxPathBytes) {
    throw Error(ErrorCode::malformed, "the Path of asset ", asset.id, " has ", path.size(), " bytes, expected 1 to ",
                kMaxPathBytes);
  }
  asset.path = path;
  if (const auto length = chunk.find_child("Length")) asset.length = length->get_integer(0, INT64_MAX);
  return asset;
}

HashAlgorithm parse_hash_algorithm(const XmlElement& asset) {
  const auto element = asset.find_child("HashAlgorithm");
  const std::string_view uri = element ? element->get_attribute("Algorithm") : "#sha1";
  if (uri.ends_with("#sha1")) return HashAlgorithm::sha1;
  return uri.ends_with("#sha256") ? HashAlgorithm::sha256 : HashAlgorithm::unknown;
}

TrackKind get_track_kind(std::string_view name) {
  if (name == "MainPicture" || name == "MainImageSequence") return TrackKind::picture;
  if (name == "MainStereoscopicPicture") return TrackKind::stereoscopic_picture;
  if (name == "MainSound" || name == "MainAudioSequence") return TrackKind::sound;
  return name.contains("Subtitle") || name.contains("Caption") ? TrackKind::subtitle : TrackKind::other;
}

// Playback needs neither markers nor metadata, so an invalid number in them counts as 0.
uint32_t get_integer_or_zero(const XmlElement& parent, std::string_view name) {
  const std::string text = parent.get_child_or_empty(name).get_trimmed_text();
  uint32_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::map<std::string, uint64_t> parse_markers(const XmlElement& element) {
  std::map<std::string, uint64_t> markers;
  for (const XmlElement& marker : element.get_child_or_empty("MarkerList").list_children("Marker", kMaxResourceCount))
    markers[marker.get_child_or_empty("Label").get_trimmed_text()] = get_integer_or_zero(marker, "Offset");
  return markers;
}

CompositionMetadata parse_composition_metadata(const XmlElement& element) {
  CompositionMetadata metadata;
  metadata.version_number = element.get_child_or_empty("VersionNumber").get_trimmed_text();
  metadata.sound_configuration = element.get_child_or_empty("MainSoundConfiguration").get_trimmed_text();
  const XmlElement area = element.get_child_or_empty("MainPictureActiveArea");
  metadata.active_width = get_integer_or_zero(area, "Width");
  metadata.active_height = get_integer_or_zero(area, "Height");
  const XmlElement extensions = element.get_child_or_empty("ExtensionMetadataList");
  for (const XmlElement& extension : extensions.list_children({}, kMaxResourceCount)) {
    const XmlElement properties = extension.get_child_or_empty("PropertyList");
    for (const XmlElement& property : properties.list_children({}, kMaxResourceCount)) {
      if (property.get_child_or_empty("Name").get_trimmed_text() == "DCP Constraints Profile")
        metadata.constraints_profile = property.get_child_or_empty("Value").get_trimmed_text();
    }
  }
  return metadata;
}

class CompositionParser {
 public:
  explicit CompositionParser(const XmlElement& root) : root_(root), is_imf_(root.find_child("SegmentList")) {}

  Composition parse_document() {
    composition_.id = root_.get_child("Id").get_id();
    composition_.standard = is_imf_ ? Standard::imf : get_dcp_standard(root_);
    composition_.title = root_.get_child_or_empty(is_imf_ ? "ContentTitle" : "ContentTitleText").get_text();
    composition_.content_kind = root_.get_child_or_empty("ContentKind").get_text();
    composition_.issuer = root_.get_child_or_empty("Issuer").get_text();
    composition_.creator = root_.get_child_or_empty("Creator").get_text();
    composition_.issue_date = root_.get_child_or_empty("IssueDate").get_text();
    composition_.annotation_text = root_.get_child_or_empty(is_imf_ ? "Annotation" : "AnnotationText").get_text();
    composition_.application_id = root_.get_child_or_empty("ExtensionProperties")
                                      .get_child_or_empty("ApplicationIdentification")
                                      .get_trimmed_text();
    composition_.is_signed = root_.find_child("Signature").has_value();
    if (is_imf_) composition_.edit_rate = root_.get_child("EditRate").get_edit_rate();
    const XmlElement list = root_.get_child(is_imf_ ? "SegmentList" : "ReelList");
    for (const XmlElement& reel : list.list_children(is_imf_ ? "Segment" : "Reel", kMaxReelCount))
      composition_.reels.push_back(parse_reel(reel));
    return std::move(composition_);
  }

 private:
  Reel parse_reel(const XmlElement& element) {
    Reel reel;
    const XmlElement list = element.get_child(is_imf_ ? "SequenceList" : "AssetList");
    for (const XmlElement& child : list.list_children({}, kMaxResourceCount)) {
      const std::string_view name = child.get_name();
      if (name == "MainMarkers") {
        reel.markers = parse_markers(child);
      } else if (name == "CompositionMetadataAsset") {
        composition_.metadata = parse_composition_metadata(child);
      } else if (name != "MarkerSequence") {
        reel.sequences.push_back(parse_sequence(child));
      }
    }
    return reel;
  }

  Sequence parse_sequence(const XmlElement& element) {
    Sequence sequence;
    sequence.element_name = remove_non_xml_characters(std::string(element.get_name()));
    sequence.kind = get_track_kind(sequence.element_name);
    const bool is_played = sequence.is_picture() || sequence.kind == TrackKind::sound;
    std::vector<XmlElement> resources = {element};
    if (is_imf_) {
      sequence.track_id = element.get_child("TrackId").get_id();
      resources = element.get_child("ResourceList").list_children("Resource", kMaxResourceCount);
    }
    resource_count_ += std::max<size_t>(resources.size(), 1);
    if (resource_count_ > kMaxResourceCount)
      throw Error(ErrorCode::over_limit, "the CPL has more than the maximum of ", kMaxResourceCount, " resources");
    const std::string_view id_name = is_imf_ ? "TrackFileId" : "Id";
    for (const XmlElement& resource : resources) {
      if (resource.find_child("LeftEye"))
        throw Error(ErrorCode::unsupported, "stereoscopic IMF compositions are not supported");
      // An extension need not refer to a file.
      if (!is_played && !(resource.find_child(id_name) && resource.find_child("IntrinsicDuration"))) continue;
      sequence.resources.push_back(parse_resource(resource, resource.get_child(id_name).get_id(), is_played));
    }
    if (!is_imf_ && sequence.is_picture() && !std::exchange(has_picture_, true))
      composition_.edit_rate = sequence.resources[0].edit_rate;
    return sequence;
  }

  Resource parse_resource(const XmlElement& element, const AssetId& id, bool is_played) const {
    Resource resource;
    resource.track_file_id = id;
    const auto rate = is_played && !is_imf_ ? element.get_child("EditRate") : element.find_child("EditRate");
    resource.edit_rate = rate ? rate->get_edit_rate() : composition_.edit_rate;
    resource.intrinsic_duration = element.get_child("IntrinsicDuration").get_integer(0, kMaxEditUnitCount);
    if (const auto entry = element.find_child("EntryPoint"))
      resource.entry_point = entry->get_integer(0, kMaxEditUnitCount);
    const auto duration = element.find_child(is_imf_ ? "SourceDuration" : "Duration");
    resource.duration = duration ? duration->get_integer(0, kMaxEditUnitCount)
                                 : std::max(resource.intrinsic_duration, resource.entry_point) - resource.entry_point;
    if (const uint64_t end = resource.entry_point + resource.duration; end > resource.intrinsic_duration) {
      if (is_played) {
        throw Error(ErrorCode::malformed, "track file ", id, " has the EntryPoint ", resource.entry_point,
                    " and the duration ", resource.duration, ", which exceed its IntrinsicDuration of ",
                    resource.intrinsic_duration);
      }
      resource.intrinsic_duration = end;  // Some programs give the time of the last subtitle.
    }
    if (const auto repeat = element.find_child("RepeatCount"))
      resource.repeat_count = repeat->get_integer(1, kMaxRepeatCount);
    if (const auto key_id = element.find_child("KeyId")) resource.key_id = key_id->get_id();
    if (const auto hash = element.find_child("Hash")) resource.hash = hash->get_base64();
    return resource;
  }

  XmlElement root_;
  bool is_imf_;
  Composition composition_;
  bool has_picture_ = false;
  uint64_t resource_count_ = 0;
};

}  // namespace

DocumentKind identify_document(std::string_view prefix) {
  // After an error, the document has the nodes up to it. In a fragment, text before the first element is a node too.
  pugi::xml_document document;
  document.load_buffer(prefix.data(), prefix.size(), pugi::parse_minimal | pugi::parse_fragment);
  const std::string_view name = XmlElement(document.first_child()).get_name();
  if (name == "AssetMap") return DocumentKind::asset_map;
  return name == "CompositionPlaylist" ? DocumentKind::composition : DocumentKind::other;
}

AssetMap parse_asset_map(std::string_view bytes) {
  pugi::xml_document document;
  const XmlElement root = XmlElement::parse_root(document, bytes, "AssetMap");
  AssetMap map{get_dcp_standard(root), {}};
  for (const XmlElement& asset : root.get_child("AssetList").list_children("Asset", kMaxAssetCount))
    map.assets.push_back(parse_mapped_asset(asset));
  return map;
}

std::vector<std::pair<AssetId, PackingListEntry>> parse_packing_list(std::string_view bytes) {
  pugi::xml_document document;
  const XmlElement root = XmlElement::parse_root(document, bytes, "PackingList");
  std::vector<std::pair<AssetId, PackingListEntry>> entries;
  for (const XmlElement& asset : root.get_child("AssetList").list_children("Asset", kMaxAssetCount)) {
    PackingListEntry entry{asset.get_child("Hash").get_base64(), parse_hash_algorithm(asset),
                           asset.get_child("Size").get_integer(0, INT64_MAX),
                           asset.get_child("Type").get_trimmed_text()};
    entries.emplace_back(asset.get_child("Id").get_id(), std::move(entry));
  }
  return entries;
}

Composition parse_composition(std::string_view bytes) {
  pugi::xml_document document;
  return CompositionParser(XmlElement::parse_root(document, bytes, "CompositionPlaylist")).parse_document();
}

}  // namespace j2k::package
