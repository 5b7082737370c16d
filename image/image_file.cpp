#include "image/image_file.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace j2k {
namespace {

constexpr size_t kSignatureBytes = 4;

// Returns null if `file_start` has none of the signatures.
decltype(&make_dpx_reader) find_reader_factory(std::span<const u8> file_start) {
  using namespace std::string_view_literals;
  const std::string_view signature(reinterpret_cast<const char*>(file_start.data()),
                                   std::min(file_start.size(), kSignatureBytes));
  if (signature == "SDPX" || signature == "XPDS") return make_dpx_reader;
  if (signature == "\x89PNG") return make_png_reader;
  if (signature == "v/1\x01") return make_exr_reader;
  if (signature == "II*\0"sv || signature == "MM\0*"sv || signature == "II+\0"sv || signature == "MM\0+"sv)
    return make_tiff_reader;
  return nullptr;
}

std::unique_ptr<FormatReader> make_format_reader(InputFile& file) {
  std::array<u8, kSignatureBytes> bytes{};
  file.read_exactly(0, bytes);
  if (const auto make_reader = find_reader_factory(bytes)) return make_reader(file);
  throw Error(ErrorCode::unsupported, "the file is not DPX, TIFF, PNG or OpenEXR");
}

void apply_srgb_defaults(PictureMetadata& metadata) {
  if (metadata.primaries == kUnspecifiedCode) metadata.primaries = kPrimariesBt709;
  if (metadata.transfer == kUnspecifiedCode) metadata.transfer = kTransferSrgb;
  if (metadata.range == ColorRange::unspecified) metadata.range = ColorRange::full;
}

}  // namespace

bool has_image_signature(std::span<const u8> file_start) { return find_reader_factory(file_start) != nullptr; }

ImageFile::ImageFile(const std::string& path, std::stop_token stop_token) : file_(path, std::move(stop_token)) {
  try {
    reader_ = make_format_reader(file_);
  } catch (const Error& error) {
    rethrow_with_path(error);
  }
  file_.throw_if_failed();  // libtiff omits a tag that it cannot read.
  header_ = reader_->get_header();
  if (reader_->get_orientation().is_transposed) std::swap(header_.format.width, header_.format.height);
  header_.labels.metadata.model = header_.format.color;
  apply_srgb_defaults(header_.labels.metadata);
}

Clipping ImageFile::read_samples(const Picture& target) {
  try {
    target.validate(header_.format);
    if (reader_->get_orientation() == Orientation{}) return reader_->read_samples(target);
    const PictureFormat& stored_format = reader_->get_header().format;
    const auto memory = std::make_unique_for_overwrite<u8[]>(get_contiguous_picture_bytes(stored_format));
    const Picture stored = make_contiguous_picture(stored_format, memory.get());
    const Clipping clipping = reader_->read_samples(stored);
    copy_upright(stored, reader_->get_orientation(), header_.format, target);
    return clipping;
  } catch (const Error& error) {
    rethrow_with_path(error);
  }
}

void ImageFile::rethrow_with_path(const Error& error) const {
  file_.throw_if_failed();  // To a reader, a failed read looks like the end of the file.
  throw Error({error.get_code(), error.get_scope(), error.get_location()}, file_.get_path(), ": ", error.what());
}

}  // namespace j2k
