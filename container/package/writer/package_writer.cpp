#include "container/package/writer/package_writer.h"

#include <ctime>
#include <future>
#include <iomanip>

#include "container/mxf/reader.h"
#include "container/package/writer/playlist_xml.h"
#include "container/package/writer/xml_builder.h"

namespace j2k::package {
namespace {

constexpr const char* kAssetMapSchema = "schemas/429-9/2007/AM";

std::string format_current_time() {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  return concatenate(std::put_time(gmtime_r(&now, &fields), "%FT%T+00:00"));
}

PackedFile write_listed_document(const StagingDirectory& directory, const char* prefix, const mxf::Uuid& id,
                                 const std::string& text) {
  PackedFile file{id, prefix + id.to_string() + ".xml", hash_text(text), text.size()};
  directory.write_file(file.name, text);
  return file;
}

std::string make_packing_list(const PackageSettings& settings, const std::vector<PackedFile>& files,
                              const mxf::Uuid& id, const std::string& issue_date) {
  const bool is_imf = settings.standard == Standard::imf;
  XmlOutputDocument document("PackingList",
                             kSmpteUri + (is_imf ? "schemas/2067-2/2016/PKL" : "schemas/429-8/2007/PKL"));
  XmlBuilder list = document.get_root()
                        .add_id(id)
                        .add_child("AnnotationText", settings.title)
                        .add_child("IssueDate", issue_date)
                        .add_child("Issuer", settings.issuer)
                        .add_child("Creator", kCreatorName)
                        .append_child("AssetList");
  for (const PackedFile& file : files) {
    XmlBuilder asset = list.append_child("Asset");
    asset.add_id(file.id)
        .add_child("Hash", file.hash)
        .add_child("Size", file.size)
        .add_child("Type", file.name.ends_with(".xml") ? "text/xml" : "application/mxf")
        .add_child("OriginalFileName", file.name);
    if (is_imf)
      asset.append_child("HashAlgorithm").add_attribute("Algorithm", "http://www.w3.org/2000/09/xmldsig#sha1");
  }
  return document.to_string();
}

// The last of `files` is the packing list.
std::string make_asset_map(const PackageSettings& settings, const std::vector<PackedFile>& files,
                           const std::string& issue_date) {
  XmlOutputDocument document("AssetMap", kSmpteUri + kAssetMapSchema);
  XmlBuilder list = document.get_root()
                        .add_id()
                        .add_child("AnnotationText", settings.title)
                        .add_child("Creator", kCreatorName)
                        .add_child("VolumeCount", 1)
                        .add_child("IssueDate", issue_date)
                        .add_child("Issuer", settings.issuer)
                        .append_child("AssetList");
  for (const PackedFile& file : files) {
    XmlBuilder asset = list.append_child("Asset").add_id(file.id);
    if (&file == &files.back()) asset.add_child("PackingList", "true");
    asset.append_child("ChunkList")
        .append_child("Chunk")
        .add_child("Path", file.name)
        .add_child("VolumeIndex", 1)
        .add_child("Offset", 0)
        .add_child("Length", file.size);
  }
  return document.to_string();
}

std::string make_volume_index() {
  XmlOutputDocument document("VolumeIndex", kSmpteUri + kAssetMapSchema);
  document.get_root().add_child("Index", 1);
  return document.to_string();
}

}  // namespace

TrackFile read_track_file(const StagingDirectory& directory, const std::string& name) {
  const auto source = mxf::open_file(directory.get_path() / name);
  const mxf::Reader reader(source);
  const mxf::FileDescription& description = reader.get_description();
  if (reader.is_truncated() || description.tracks[0].duration.value_or(0) == 0)
    throw Error(ErrorCode::truncated, "the track file ", name, " was not written completely");
  return {{description.asset_id, name, {}, source->get_size()}, description.tracks[0]};
}

void hash_and_sync_file(const StagingDirectory& directory, PackedFile& file, const HashProgress& report_progress) {
  std::future<void> sync = std::async(std::launch::async, [&] { directory.sync_file(file.name); });
  file.hash = hash_file(directory.get_path() / file.name, HashAlgorithm::sha1, report_progress);
  sync.get();
}

void write_documents(const StagingDirectory& directory, const PackageContents& contents) {
  const PackageSettings& settings = contents.settings;
  const bool is_imf = settings.standard == Standard::imf;
  const std::string issue_date = format_current_time();
  const mxf::Uuid playlist_id = mxf::Uuid::generate(), packing_list_id = mxf::Uuid::generate();
  const std::string playlist = (is_imf ? make_imf_playlist : make_dcp_playlist)(contents, playlist_id, issue_date);
  std::vector<PackedFile> files = {write_listed_document(directory, "CPL_", playlist_id, playlist),
                                   contents.picture.file};
  if (contents.sound) files.push_back(contents.sound->file);
  const std::string packing_list = make_packing_list(settings, files, packing_list_id, issue_date);
  files.push_back(write_listed_document(directory, "PKL_", packing_list_id, packing_list));
  directory.write_file("ASSETMAP.xml", make_asset_map(settings, files, issue_date));
  if (!is_imf) directory.write_file("VOLINDEX.xml", make_volume_index());
}

}  // namespace j2k::package
