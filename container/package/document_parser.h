// Parses the XML documents of a package from memory. The parsers throw Error for an invalid document.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "container/package/package.h"

namespace j2k::package {

enum class DocumentKind : uint8_t { asset_map, composition, other };

inline constexpr size_t kDocumentPrefixBytes = 4096;

// Identifies a document by its root element. `prefix` is the first kDocumentPrefixBytes bytes of any file.
DocumentKind identify_document(std::string_view prefix);

struct AssetMap {
  Standard standard = Standard::smpte_dcp;  // An IMF package has the asset map of an SMPTE DCP.
  std::vector<Asset> assets;                // Each `path` is the text in the document.
};

AssetMap parse_asset_map(std::string_view bytes);
std::vector<std::pair<AssetId, PackingListEntry>> parse_packing_list(std::string_view bytes);
Composition parse_composition(std::string_view bytes);

}  // namespace j2k::package
