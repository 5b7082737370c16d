#include "codec/api/headers/image_info_cache.h"

#include <optional>

#include "codec/syntax/byte_reader.h"
#include "codec/syntax/markers.h"

namespace j2k {
namespace {

// Appends the main header's segments that can affect ImageInfo, and returns the bytes after that header. Returns
// nullopt unless `bytes` is a bare codestream with whole segments up to its first SOT marker.
std::optional<size_t> append_image_segments(std::span<const u8> bytes, std::vector<u8>& output) {
  if (!ByteReader(bytes).starts_with(static_cast<u16>(Marker::soc))) return std::nullopt;
  for (bytes = bytes.subspan(2); bytes.size() >= 4;) {
    ByteReader reader(bytes);
    const auto marker = static_cast<Marker>(reader.read_u16());
    if (marker == Marker::sot) return bytes.size();
    const size_t size = 2 + size_t{reader.read_u16()};
    if (marker < Marker::cap || size < 4 || size > bytes.size()) break;
    if (marker != Marker::qcd && marker != Marker::qcc && marker != Marker::tlm && marker != Marker::plm)
      output.insert(output.end(), bytes.begin(), bytes.begin() + size);
    bytes = bytes.subspan(size);
  }
  return std::nullopt;
}

}  // namespace

const ImageInfo& ImageInfoCache::read_image_info(std::span<const uint8_t> bytes, const DecoderSettings& settings) {
  new_segments_.clear();
  const std::optional<size_t> body_bytes = append_image_segments(bytes, new_segments_);
  if (body_bytes && !segments_.empty() && new_segments_ == segments_ && settings == settings_ &&
      *body_bytes >= min_body_bytes_) {
    return image_;
  }
  image_ = j2k::read_image_info(bytes, settings);
  segments_.swap(new_segments_);
  if (!body_bytes) segments_.clear();
  settings_ = settings;
  min_body_bytes_ = body_bytes.value_or(0);
  return image_;
}

}  // namespace j2k
