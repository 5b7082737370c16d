// Confines the paths in an asset map to the package's directory.
#pragma once

#include <filesystem>
#include <string>

namespace j2k::package {

// Returns the absolute path, without symbolic links, of the file that `text` names in the canonical `directory`. The
// root of a file URI is `directory`. Throws Error if the path is absolute, has "..", or leaves `directory` by a link.
std::filesystem::path resolve_asset_path(const std::filesystem::path& directory, const std::string& text);

}  // namespace j2k::package
