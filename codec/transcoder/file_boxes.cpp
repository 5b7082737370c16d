#include "codec/transcoder/file_boxes.h"

#include <algorithm>

#include "codec/api/file_header.h"
#include "codec/syntax/field_writer.h"
#include "codec/syntax/file_format/box_reader.h"
#include "codec/syntax/file_format/box_writer.h"

namespace j2k {
namespace {

// The brand and the compatibility list (T.800 I.5.2, T.814 D.3).
std::vector<u8> rewrite_file_type(ByteReader body, BlockCoder coder) {
  std::vector<u8> output;
  while (body.get_remaining_bytes() >= 4) {
    u32 field = body.read_u32();
    if (field == to_box_type("jp2 ") || field == to_box_type("jph "))
      field = coder == BlockCoder::ht ? to_box_type("jph ") : to_box_type("jp2 ");
    append_fields(output, {{field, 4}});
  }
  return output;
}

// JP2 requires an enumerated colour space or a restricted ICC profile (T.800 I.5.3.3), and JPH does not. The nearest
// enumerated one is added after the others, so readers that know their methods still prefer them.
std::vector<u8> add_missing_jp2_color(ByteReader body, ColorModel color) {
  const size_t start_offset = body.get_offset();
  std::vector<u8> output(body.get_remaining_data().begin(), body.get_remaining_data().end());
  size_t insert_offset = 0;
  bool has_jp2_color = false;
  for_each_box(body, [&](u32 type, ByteReader inner_body) {
    if (type != to_box_type("ihdr") && type != to_box_type("bpcc") && type != to_box_type("colr")) return;
    insert_offset = inner_body.get_offset() + inner_body.get_remaining_bytes() - start_offset;
    if (type != to_box_type("colr") || inner_body.get_remaining_bytes() == 0) return;
    const u32 method = inner_body.read_u8();
    has_jp2_color |= method == kColrEnumerated || method == kColrRestrictedIcc;
  });
  if (has_jp2_color) return output;
  std::vector<u8> box;
  append_enumerated_colr_box(box, color);
  output.insert(output.begin() + insert_offset, box.begin(), box.end());
  return output;
}

// Returns the feature that only a file's boxes can express, or null.
const char* find_essential_box(const Jp2Container& container, const OutputDescription& description) {
  const ImageInfo& image = description.image;
  if (!container.palette.empty()) return "a palette";
  if (!std::ranges::is_sorted(description.channels, {}, &Channel::component_index)) return "reordered channels";
  if (image.alpha == AlphaMode::premultiplied) return "premultiplied opacity";
  if (!image.other_color_space.empty()) return image.other_color_space.data();
  const bool has_color_codes =
      image.labels.segment.transfer != kUnspecifiedCode || image.labels.boxes.transfer != kUnspecifiedCode;
  return image.icc_profile.empty() || has_color_codes ? nullptr : "an ICC profile";
}

PictureDescription describe_file_picture(const ImageInfo& image, const TranscoderSettings& settings) {
  PictureDescription picture{make_planar_format(image),
                             resolve_metadata(image.labels, {{}, settings.container_metadata})};
  for (size_t c = 0; c < image.components.size(); ++c)
    picture.format.components[c].is_signed = image.components[c].is_signed;
  PictureMetadata& metadata = picture.metadata;
  if (metadata.model == ColorModel::unknown) metadata.model = ColorModel::rgb;
  if (metadata.model > ColorModel::xyz) {
    throw Error(
        ErrorCode::unsupported,
        "new file boxes require a gray, RGB, YCbCr or X'Y'Z' picture, but the codestream has another colour model");
  }
  picture.format.color = metadata.model == ColorModel::xyz ? ColorModel::rgb : metadata.model;
  return picture;
}

}  // namespace

FileBoxes::FileBoxes(std::span<const u8> source, const Jp2Container& container, const OutputDescription& description,
                     const TranscoderSettings& settings) {
  const bool is_raw = container.codestream.get_offset() == 0;
  const bool is_file = !is_raw && ByteReader(source.subspan(4)).read_u32() != to_box_type("jp2c");
  const Wrapping source_wrapping = is_raw ? Wrapping::none : is_file ? Wrapping::file : Wrapping::box;
  const Wrapping wrapping = settings.wrapping == Wrapping::as_source ? source_wrapping : settings.wrapping;
  if (wrapping == Wrapping::file && is_file) {
    copy_file_boxes(source, container.codestream, description.image.color, settings.coder);
  } else if (wrapping == Wrapping::file) {
    leading_boxes_ =
        write_file_header(describe_file_picture(description.image, settings), settings.coder == BlockCoder::ht);
  } else if (is_file) {
    drops_source_boxes_ = true;
    if (const char* feature = find_essential_box(container, description)) {
      throw Error(ErrorCode::unsupported, "a file with ", feature,
                  " cannot be transcoded to a codestream without boxes; write a JP2 or JPH file");
    }
  }
  if (wrapping != Wrapping::none) leading_boxes_.resize(leading_boxes_.size() + kBoxHeaderBytes);
}

void FileBoxes::copy_file_boxes(std::span<const u8> source, const ByteReader& codestream, ColorModel color,
                                BlockCoder coder) {
  bool becomes_jp2 = false;
  for (ByteReader reader(source); reader.get_offset() < codestream.get_offset();) {
    const BoxHeader box(reader);
    if (box.type == to_box_type("jp2c")) break;
    const ByteReader body = box.read_body(reader);
    if (box.type == to_box_type("ftyp")) {
      becomes_jp2 = coder == BlockCoder::part1 && body.get_remaining_bytes() >= 4 &&
                    ByteReader(body).read_u32() == to_box_type("jph ");
      append_box(leading_boxes_, box.type, rewrite_file_type(body, coder));
    } else if (box.type == to_box_type("jp2h") && becomes_jp2) {
      append_box(leading_boxes_, box.type, add_missing_jp2_color(body, color));
    } else if (box.type != to_box_type("iptr")) {  // It points to an index of the source's bytes (T.808 I.3.4).
      append_box(leading_boxes_, box.type, body.get_remaining_data());
    }
  }
  trailing_boxes_ = source.subspan(codestream.get_offset() + codestream.get_remaining_bytes());
}

void FileBoxes::write_boxes(u8* file, size_t codestream_bytes) const {
  if (leading_boxes_.empty()) return;
  u8* const codestream = std::ranges::copy(leading_boxes_, file).out;
  std::ranges::copy(write_codestream_box_header(codestream_bytes), codestream - kBoxHeaderBytes);
  std::ranges::copy(trailing_boxes_, codestream + codestream_bytes);
}

}  // namespace j2k
