#include <gst/base/gsttypefindhelper.h>

#include <cstring>
#include <fstream>
#include <string_view>

#include "codec/api/stream_splitter.h"
#include "container/mxf/probe.h"
#include "container/package/package.h"
#include "image/file_sequence.h"
#include "image/image_file.h"
#include "tools/cudaj2k/common/input.h"

namespace j2k::tool {
namespace {

std::vector<uint8_t> read_file_start(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) throw Error(ErrorCode::invalid_argument, path.string(), ": ", error.message());
  if (std::filesystem::is_directory(status)) {
    throw Error(ErrorCode::invalid_argument, path.string(),
                " is a directory without an asset map; name a sequence of files as DIRECTORY/frame%06d.dpx");
  }
  if (!std::filesystem::is_regular_file(status))
    throw Error(ErrorCode::invalid_argument, path.string(), " is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(ErrorCode::invalid_argument, path.string(), ": ", std::strerror(errno));
  std::vector<uint8_t> bytes(mxf::kProbeBytes);
  bytes.resize(file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).gcount());
  if (bytes.empty()) throw Error(ErrorCode::truncated, path.string(), " is empty");
  return bytes;
}

InputKind identify_file(const std::filesystem::path& path) {
  const std::vector<uint8_t> bytes = read_file_start(path);
  // GStreamer identifies neither little-endian DPX nor BigTIFF.
  if (has_image_signature(bytes)) return InputKind::images;
  const CapsPtr caps(gst_type_find_helper_for_data(nullptr, bytes.data(), bytes.size(), nullptr));
  const std::string_view type = caps ? gst_structure_get_name(gst_caps_get_structure(caps.get(), 0)) : "";
  // A Motion JPEG 2000 movie starts with the signature of a JP2 file.
  if (starts_frame(bytes) && !type.starts_with("video/")) return InputKind::codestreams;
  const mxf::ProbeResult mxf_type = mxf::probe(bytes);
  if (mxf_type == mxf::ProbeResult::jpeg2000 || mxf_type == mxf::ProbeResult::encrypted) return InputKind::mxf;
  return type.starts_with("image/") && type != "image/gif" ? InputKind::other_images : InputKind::movie;
}

}  // namespace

std::string escape_percent_signs(std::string_view text) {
  std::string result;
  for (const char character : text) result.append(character == '%' ? 2 : 1, character);
  return result;
}

std::optional<std::string> to_sequence_pattern(const std::string& location) {
  const size_t name_offset = location.rfind('/') + 1;  // 0 without a directory.
  for (size_t offset = location.size(); offset-- > name_offset;) {
    if (location[offset] != '%') continue;
    const size_t end = location[offset + 1] == '0' ? location.find_first_not_of("0123456789", offset + 1) : offset + 1;
    if (end >= location.size() || location[end] != 'd') continue;
    return escape_percent_signs(location.substr(0, offset)) + "%" + escape_percent_signs(location.substr(offset + 1));
  }
  return std::nullopt;
}

Input identify_input(const std::string& location) {
  if (package::is_package_location(location)) return {InputKind::package, location, {location}};
  const std::optional<std::string> pattern = to_sequence_pattern(location);
  if (!pattern || std::filesystem::exists(location)) return {identify_file(location), location, {location}};

  const FileSequence sequence(*pattern, std::nullopt, std::nullopt);
  Input input{identify_file(sequence.get_path(0)), location, {}};
  if (input.kind == InputKind::mxf || input.kind == InputKind::movie)
    throw Error(ErrorCode::unsupported, sequence.get_path(0), " is not an image of a known format");
  input.first_index = sequence.get_start_index();
  for (uint64_t i = 0; i < sequence.get_frame_count(); ++i) {
    if (!std::filesystem::exists(input.files.emplace_back(sequence.get_path(i))))
      throw Error(ErrorCode::truncated, sequence.get_path(i), " is missing from the sequence");
  }
  return input;
}

}  // namespace j2k::tool
