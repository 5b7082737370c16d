#include "container/package/package.h"

#include <algorithm>

#include "container/mxf/byte_source.h"
#include "container/package/asset_path.h"
#include "container/package/document_parser.h"
#include "container/package/reader_limits.h"

namespace j2k::package {
namespace {

namespace fs = std::filesystem;

std::string read_text_prefix(const mxf::ByteSource& file, u64 max_bytes) {
  std::string text(std::min(file.get_size(), max_bytes), '\0');
  file.read(0, {reinterpret_cast<u8*>(text.data()), text.size()});
  return text;
}

DocumentKind identify_file(const fs::path& path) {
  return identify_document(read_text_prefix(*mxf::open_file(path), kDocumentPrefixBytes));
}

// Returns the name of the asset map in `directory`, or null.
const char* find_asset_map_name(const fs::path& directory) {
  for (const char* name : {"ASSETMAP.xml", "ASSETMAP", "assetmap.xml", "assetmap"}) {
    std::error_code error;
    if (fs::exists(directory / name, error)) return name;
  }
  return nullptr;
}

class PackageReader {
 public:
  Package read_location(const fs::path& location) {
    const fs::path path = fs::canonical(location);
    const bool is_directory = fs::is_directory(path);
    const DocumentKind kind = is_directory ? DocumentKind::other : identify_file(path);
    if (!is_directory && kind == DocumentKind::other)
      throw Error(ErrorCode::invalid_argument, location.string(), " is neither an asset map nor a CPL");
    package_.directory = is_directory ? path : path.parent_path();
    if (kind == DocumentKind::composition) {
      package_.compositions.push_back(parse_file(path, parse_composition));
      // Some packages have a subdirectory for each composition.
      if (!find_asset_map_name(package_.directory) && find_asset_map_name(package_.directory.parent_path()))
        package_.directory = package_.directory.parent_path();
    }
    package_.asset_map_path = kind == DocumentKind::asset_map ? path : get_asset_map_path();
    const std::vector<AssetId> ids = read_asset_map();
    for (const AssetId& id : ids) read_document(id, &PackageReader::read_if_packing_list);
    if (kind != DocumentKind::composition) {
      for (const AssetId& id : ids) read_document(id, &PackageReader::read_if_composition);
    }
    if (!package_.compositions.empty()) package_.standard = package_.compositions[0].standard;
    return std::move(package_);
  }

 private:
  fs::path get_asset_map_path() const {
    if (const char* name = find_asset_map_name(package_.directory)) return resolve_asset_path(package_.directory, name);
    throw Error(ErrorCode::invalid_argument, package_.directory.string(), " has no ASSETMAP.xml or ASSETMAP");
  }

  // Returns the assets' IDs in the document's order.
  std::vector<AssetId> read_asset_map() {
    AssetMap map = parse_file(package_.asset_map_path, parse_asset_map);
    package_.standard = map.standard;
    std::vector<AssetId> ids;
    for (Asset& asset : map.assets) {
      asset.path = resolve_asset_path(package_.directory, asset.path.string());
      if (package_.assets.emplace(asset.id, asset).second) ids.push_back(asset.id);
    }
    return ids;
  }

  void read_document(const AssetId& id, void (PackageReader::*read_asset)(const Asset&)) {
    try {
      (this->*read_asset)(package_.assets.at(id));
    } catch (const std::runtime_error& error) {
      if (xml_byte_count_ > kMaxPackageXmlBytes) throw;
      package_.document_errors.push_back({id, error.what()});
    }
  }

  void read_if_packing_list(const Asset& asset) {
    if (!asset.is_packing_list) return;
    for (auto& [id, entry] : parse_file(asset.path, parse_packing_list)) {
      Asset& listed_asset = package_.assets[id];
      listed_asset.id = id;
      listed_asset.packing_list_entry = std::move(entry);
    }
  }

  // The type of a CPL is that of any XML file, so its root element identifies it.
  void read_if_composition(const Asset& asset) {
    const bool is_xml =
        asset.packing_list_entry ? asset.packing_list_entry->type.contains("xml") : asset.path.extension() == ".xml";
    if (is_xml && !asset.is_packing_list && identify_file(asset.path) == DocumentKind::composition)
      package_.compositions.push_back(parse_file(asset.path, parse_composition));
  }

  template <class Document>
  Document parse_file(const fs::path& path, Document (*parse_bytes)(std::string_view)) {
    const auto file = mxf::open_file(path);
    try {
      if (file->get_size() > kMaxDocumentBytes)
        throw Error(ErrorCode::over_limit, "the file has ", file->get_size(), " bytes, maximum ", kMaxDocumentBytes);
      xml_byte_count_ += file->get_size();
      if (xml_byte_count_ > kMaxPackageXmlBytes)
        throw Error(ErrorCode::over_limit, "the package has more than ", kMaxPackageXmlBytes, " bytes of XML");
      return parse_bytes(read_text_prefix(*file, kMaxDocumentBytes));
    } catch (const Error& error) {
      throw Error({error.get_code(), error.get_location()}, path.string(), ": ", error.what());
    }
  }

  Package package_;
  u64 xml_byte_count_ = 0;
};

}  // namespace

bool is_package_location(const fs::path& location) {
  try {
    if (fs::is_directory(location)) return find_asset_map_name(location) != nullptr;
    return fs::is_regular_file(location) && identify_file(location) != DocumentKind::other;
  } catch (const std::system_error&) {
    return false;
  }
}

Package read_package(const fs::path& location) {
  try {
    return PackageReader().read_location(location);
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorCode::invalid_argument, location.string(), ": ", error.code().message());
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::invalid_argument, error.what());
  }
}

}  // namespace j2k::package
