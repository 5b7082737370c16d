#include "codec/api/file_header.h"

#include <algorithm>
#include <optional>

#include "codec/pixel/icc_writer.h"
#include "codec/syntax/field_writer.h"
#include "codec/syntax/file_format/box_writer.h"
#include "codec/syntax/file_format/boxes.h"
#include "codec/syntax/markers.h"

namespace j2k {
namespace {

// T.800 I.5.3.1 and I.5.3.2.
void append_ihdr(std::vector<u8>& output, const PictureFormat& format) {
  constexpr u32 kJpeg2000Compression = 7, kDepthsVary = 255;
  std::vector<u8> depths(format.components.size());
  std::ranges::transform(format.components, depths.begin(),
                         [](const ComponentFormat& c) { return encode_precision(c.depth, c.is_signed); });
  const bool depths_vary = std::ranges::min(depths) != std::ranges::max(depths);
  append_box(output, to_box_type("ihdr"),
             write_fields({{format.height, 4},
                           {format.width, 4},
                           {depths.size(), 2},
                           {depths_vary ? kDepthsVary : depths[0], 1},
                           {kJpeg2000Compression, 1},
                           {0, 2}}));
  if (depths_vary) append_box(output, to_box_type("bpcc"), depths);
}

bool is_enumerated_space_exact(const PictureMetadata& metadata) {
  return metadata.primaries == kPrimariesBt709 && metadata.transfer == kTransferSrgb &&
         metadata.range == ColorRange::full &&
         (metadata.matrix == kMatrixIdentity || metadata.matrix == kMatrixBt470 || metadata.matrix == kMatrixBt601);
}

std::optional<Colorimetry> try_get_display_colorimetry(const PictureMetadata& metadata) {
  if (metadata.model != ColorModel::rgb || metadata.primaries == kPrimariesXyz) return std::nullopt;
  try {
    return to_colorimetry(metadata);
  } catch (const Error&) {
    return std::nullopt;  // The transfer function is not a display gamma.
  }
}

PictureMetadata apply_rgb_defaults(PictureMetadata metadata) {
  if (metadata.model != ColorModel::rgb) return metadata;
  if (metadata.primaries == kUnspecifiedCode) metadata.primaries = kPrimariesBt709;
  if (metadata.transfer == kUnspecifiedCode) metadata.transfer = kTransferSrgb;
  if (metadata.range == ColorRange::unspecified) metadata.range = ColorRange::full;
  metadata.matrix = kMatrixIdentity;
  return metadata;
}

u16 to_h273_code(u16 code) { return code <= UINT8_MAX ? code : kUnspecifiedCode; }

// T.800 I.5.3.3, T.801 M.11.7.2 and T.814 D.4. The methods, in order of preference, are an enumerated colour space, an
// ICC profile and H.273 codes. Readers that lack the last method skip its box, and use the nearest enumerated colour
// space from the next one.
void append_colr_boxes(std::vector<u8>& output, ColorModel model, const PictureMetadata& metadata, bool is_ht) {
  if (model != ColorModel::gray && !is_enumerated_space_exact(metadata)) {
    const std::optional<Colorimetry> display = try_get_display_colorimetry(metadata);
    if (display && !display->limited_range && !is_ht) {
      std::vector<u8> body = write_icc_profile(*display);
      body.insert(body.begin(), {kColrRestrictedIcc, 0, 0});
      return append_box(output, to_box_type("colr"), body);
    }
    const u32 precedence = is_ht ? 0 : 1;  // JPH readers select a box by order, and JPX readers by precedence.
    append_box(output, to_box_type("colr"),
               write_fields({{kColrParameterized, 1},
                             {precedence, 1},
                             {0, 1},
                             {to_h273_code(metadata.primaries), 2},
                             {to_h273_code(metadata.transfer), 2},
                             {metadata.matrix, 2},
                             {metadata.range == ColorRange::full ? 0x80U : 0U, 1}}));
    if (is_ht && model != ColorModel::yuv) return;  // RGB is what readers assume.
  }
  append_enumerated_colr_box(output, model);
}

// T.800 I.5.3.6: the colour channels in order, then one opacity channel for the whole image.
std::vector<u8> make_cdef_body(size_t color_count) {
  std::vector<u8> body = write_fields({{color_count + 1, 2}});
  for (size_t channel_index = 0; channel_index < color_count; ++channel_index)
    append_fields(body, {{channel_index, 2}, {0, 2}, {channel_index + 1, 2}});
  append_fields(body, {{color_count, 2}, {1, 2}, {0, 2}});
  return body;
}

}  // namespace

std::vector<uint8_t> write_file_header(const PictureDescription& picture, bool is_ht) {
  constexpr u32 kSignature = 0x0D0A870A;
  const PictureFormat& format = picture.format;
  const size_t color_count = count_color_components(format.color);
  std::vector<u8> header;
  append_ihdr(header, format);
  append_colr_boxes(header, format.color, apply_rgb_defaults(picture.metadata), is_ht);
  if (format.components.size() == color_count + 1) append_box(header, to_box_type("cdef"), make_cdef_body(color_count));

  const u32 brand = is_ht ? to_box_type("jph ") : to_box_type("jp2 ");
  std::vector<u8> file;
  append_box(file, to_box_type("jP  "), write_fields({{kSignature, 4}}));
  append_box(file, to_box_type("ftyp"), write_fields({{brand, 4}, {0, 4}, {brand, 4}}));
  append_box(file, to_box_type("jp2h"), header);
  return file;
}

std::vector<uint8_t> write_codestream_box_header(size_t codestream_bytes) {
  const size_t length = kBoxHeaderBytes + codestream_bytes;
  return write_fields({{length <= UINT32_MAX ? length : 0, 4}, {to_box_type("jp2c"), 4}});  // 0 means "to the end".
}

}  // namespace j2k
