// Parses asset maps, packing lists and CPLs, and checks the paths and timelines that result.
#include <algorithm>
#include <cstdlib>

#include "codec/runtime/error.h"
#include "container/package/asset_path.h"
#include "container/package/document_parser.h"
#include "container/package/timeline.h"
#include "container/package/xml_text.h"

namespace j2k::fuzz {
namespace {

using namespace package;

// In these documents, @ stands for all but the last digit of a UUID.
constexpr std::string_view kAssetMapTemplate =
    "<AssetMap xmlns='digicine.com'><AssetList><Asset><Id>@1</Id><PackingList>true</PackingList><ChunkList><Chunk>"
    "<Path>file:///a/b%20c.mxf</Path><Length>1</Length></Chunk></ChunkList></Asset></AssetList></AssetMap>";
constexpr std::string_view kPackingListTemplate =
    "<p:PackingList><AssetList><Asset><Id>@1</Id><Hash>AA==</Hash><Size>1</Size><Type>text/xml</Type>"
    "<HashAlgorithm Algorithm='#sha256'/></Asset></AssetList></p:PackingList>";
constexpr std::string_view kDcpPlaylistTemplate =
    "<CompositionPlaylist><Id>@1</Id><ContentTitleText>&lt;\xC3\xA9<![CDATA[a]]></ContentTitleText><ReelList><Reel>"
    "<AssetList><MainMarkers><MarkerList><Marker><Label>FFOC</Label><Offset>1</Offset></Marker></MarkerList>"
    "</MainMarkers><MainPicture><Id>@2</Id><EditRate>24 1</EditRate><IntrinsicDuration>48</IntrinsicDuration>"
    "<EntryPoint>1</EntryPoint><KeyId>@3</KeyId></MainPicture><MainSubtitle/></AssetList></Reel><Reel><AssetList>"
    "<MainStereoscopicPicture><Id>@2</Id><EditRate>24 1</EditRate><IntrinsicDuration>9</IntrinsicDuration>"
    "</MainStereoscopicPicture><MainSound><Id>@4</Id><EditRate>25 1</EditRate><IntrinsicDuration>99</IntrinsicDuration>"
    "<Duration>30</Duration><Hash>AA==</Hash></MainSound><CompositionMetadataAsset><ExtensionMetadataList><e>"
    "<PropertyList><p><Name>DCP Constraints Profile</Name></p></PropertyList></e></ExtensionMetadataList>"
    "</CompositionMetadataAsset></AssetList></Reel></ReelList></CompositionPlaylist>";
constexpr std::string_view kImfPlaylistTemplate =
    "<CompositionPlaylist><Id>@1</Id><EditRate>30000 1001</EditRate><SegmentList><Segment><SequenceList>"
    "<MainImageSequence><TrackId>@2</TrackId><ResourceList><Resource><IntrinsicDuration>24</IntrinsicDuration>"
    "<RepeatCount>3</RepeatCount><TrackFileId>@3</TrackFileId></Resource></ResourceList></MainImageSequence>"
    "<MainAudioSequence><TrackId>@4</TrackId><ResourceList><Resource><EditRate>48000 1</EditRate>"
    "<IntrinsicDuration>48000</IntrinsicDuration><EntryPoint>7</EntryPoint><SourceDuration>24000</SourceDuration>"
    "<RepeatCount>9</RepeatCount><TrackFileId>@5</TrackFileId></Resource></ResourceList></MainAudioSequence>"
    "</SequenceList></Segment></SegmentList></CompositionPlaylist>";

// Applies `input` as edits to a valid document, which makes seeds unnecessary. An edit is an offset of two bytes, a
// count of bytes to delete, a count of bytes to insert, and those bytes.
std::string edit_template(std::string_view document_template, std::string_view input) {
  std::string text(document_template);
  while (input.size() >= 4) {
    const auto* fields = reinterpret_cast<const uint8_t*>(input.data());
    const std::string_view inserted = input.substr(4, fields[3]);
    text.replace((fields[0] << 8 | fields[1]) % (text.size() + 1), fields[2], inserted);
    input.remove_prefix(4 + inserted.size());
  }
  std::string document;
  for (const char& character : text)
    document += character == '@' ? "urn:uuid:00000000-0000-4000-8000-00000000000" : std::string_view(&character, 1);
  return document;
}

void require(bool condition) {
  if (!condition) std::abort();
}

void check_asset_map(std::string_view bytes) {
  const std::filesystem::path directory = "/nonexistent/package";
  for (const Asset& asset : parse_asset_map(bytes).assets) {
    const std::filesystem::path path = resolve_asset_path(directory, asset.path).lexically_normal();
    require(std::ranges::mismatch(directory, path).in1 == directory.end());
  }
}

void check_packing_list(std::string_view bytes) { parse_packing_list(bytes); }

uint64_t count_checked_edit_units(const std::vector<Clip>& clips) {
  uint64_t edit_unit_count = 0;
  for (const Clip& clip : clips) {
    const Resource& resource = clip.resource;
    require(resource.duration > 0 && resource.repeat_count > 0 && resource.edit_rate == clips[0].resource.edit_rate);
    require(resource.entry_point + resource.duration <= resource.intrinsic_duration);
    edit_unit_count += resource.duration * resource.repeat_count;
  }
  return edit_unit_count;
}

void check_composition(std::string_view bytes) {
  const Composition composition = parse_composition(bytes);
  require(remove_non_xml_characters(composition.title) == composition.title);
  Package contents;
  for (const Reel& reel : composition.reels) {
    for (const Sequence& sequence : reel.sequences) {
      for (const Resource& resource : sequence.resources) contents.assets[resource.track_file_id].path = "track.mxf";
    }
  }
  const Timeline timeline = make_timeline(contents, composition);
  require(count_checked_edit_units(timeline.picture) == timeline.frame_count);
  for (const std::vector<Clip>& clips : timeline.sound_tracks) {
    const EditRate rate = clips.at(0).resource.edit_rate;
    require(count_checked_edit_units(clips) == timeline.frame_count * timeline.frame_rate.denominator * rate.numerator /
                                                   timeline.frame_rate.numerator / rate.denominator);
  }
}

void check_document(void (*check_bytes)(std::string_view), std::string_view bytes) {
  try {
    check_bytes(bytes);
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace j2k::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace j2k::fuzz;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  j2k::package::identify_document(input);
  for (const auto check_bytes : {check_asset_map, check_packing_list, check_composition})
    check_document(check_bytes, input);
  check_document(check_asset_map, edit_template(kAssetMapTemplate, input));
  check_document(check_packing_list, edit_template(kPackingListTemplate, input));
  check_document(check_composition, edit_template(kDcpPlaylistTemplate, input));
  check_document(check_composition, edit_template(kImfPlaylistTemplate, input));
  return 0;
}
