// A DCP or an IMF package on disk: its asset map, packing lists (PKLs) and compositions.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "container/package/composition.h"

namespace j2k::package {

enum class HashAlgorithm : uint8_t { sha1, sha256, unknown };

// What a packing list says about an asset.
struct PackingListEntry {
  std::string hash;  // Base64, without white space.
  HashAlgorithm hash_algorithm = HashAlgorithm::sha1;
  uint64_t size = 0;
  std::string type;  // The MIME type, with any parameters.
};

// An asset that the asset map, a packing list or both name. Its file need not exist.
struct Asset {
  AssetId id;
  // Absolute, without symbolic links, and inside the package's directory. Empty if the asset map omits the asset.
  std::filesystem::path path;
  std::optional<uint64_t> length;  // The size according to the asset map.
  bool is_packing_list = false;
  std::optional<PackingListEntry> packing_list_entry;
};

// An XML file of the package that is missing or invalid.
struct DocumentError {
  AssetId asset_id;
  std::string message;  // It names the file.
};

struct Package {
  std::filesystem::path directory, asset_map_path;  // Absolute.
  Standard standard = Standard::smpte_dcp;
  std::map<AssetId, Asset> assets;
  // In the order of the asset map; or, if read_package was given a CPL, only that one.
  std::vector<Composition> compositions;
  std::vector<DocumentError> document_errors;

  // Returns null if the asset map does not list `id`, as for a track that a version file takes from another package.
  const Asset* find_mapped_asset(const AssetId& id) const {
    const auto entry = assets.find(id);
    return entry == assets.end() || entry->second.path.empty() ? nullptr : &entry->second;
  }
};

// Whether `location` is a directory with an asset map, or a file that starts like an asset map or a CPL.
bool is_package_location(const std::filesystem::path& location);

// `location` is a package's directory, its asset map or one of its CPLs. Opens no track file. Throws Error if the asset
// map or the given CPL is missing or invalid, or if a path leaves the directory; other XML errors are in
// `document_errors`.
Package read_package(const std::filesystem::path& location);

}  // namespace j2k::package
