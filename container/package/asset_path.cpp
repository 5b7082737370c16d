#include "container/package/asset_path.h"

#include <algorithm>
#include <charconv>

#include "codec/runtime/error.h"

namespace j2k::package {
namespace {

std::string decode_percent_escapes(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    uint8_t code = 0;
    const bool is_escape = text[0] == '%' && text.size() >= 3 &&
                           std::from_chars(&text[1], &text[1] + 2, code, 16).ptr == &text[1] + 2 && code != 0;
    decoded += is_escape ? static_cast<char>(code) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

std::filesystem::path confine_path(const std::filesystem::path& directory, const std::filesystem::path& relative_path,
                                   const std::string& text) {
  const auto make_error = [&](const char* reason) {
    return Error(ErrorCode::malformed, "the path \"", text, "\" leaves the package's directory: ", reason);
  };
  if (relative_path.is_absolute()) throw make_error("it is absolute");
  if (std::ranges::count(relative_path, "..") > 0) throw make_error("it contains \"..\"");
  std::error_code error;
  std::filesystem::path path = std::filesystem::weakly_canonical(directory / relative_path, error);
  if (error) throw Error(ErrorCode::malformed, "the path \"", text, "\" cannot be resolved: ", error.message());
  if (std::ranges::mismatch(directory, path).in1 != directory.end()) throw make_error("it follows a symbolic link");
  return path;
}

}  // namespace

std::filesystem::path resolve_asset_path(const std::filesystem::path& directory, const std::string& text) {
  constexpr std::string_view kScheme = "file:";
  std::string_view name = text;
  if (name.starts_with(kScheme)) name.remove_prefix(std::min(name.find_first_not_of('/', kScheme.size()), name.size()));
  // The schema makes the text a URI, but most programs write the file's name without escapes.
  std::filesystem::path path = confine_path(directory, name, text);
  std::error_code error;
  if (!name.contains('%') || std::filesystem::exists(path, error)) return path;
  return confine_path(directory, decode_percent_escapes(name), text);
}

}  // namespace j2k::package
