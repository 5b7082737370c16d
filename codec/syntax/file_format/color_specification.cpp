#include "codec/syntax/file_format/color_specification.h"

#include <utility>

#include "codec/syntax/file_format/icc_profile.h"

namespace j2k {
namespace {

constexpr u32 kEnumeratedMethod = 1, kRestrictedIccMethod = 2, kAnyIccMethod = 3, kParameterizedMethod = 5;

// T.801 table M.25.
void set_enumerated_color_space(u32 code, ColorSpecification& color) {
  using enum ColorModel;
  using enum ColorRange;
  switch (code) {
    case 0:  // Bi-level.
      color.is_inverted_bilevel = true;
      [[fallthrough]];
    case 15:  // Bi-level(2).
    case 17:  // Greyscale.
      color.metadata = {.model = gray, .range = full};
      return;
    case 1:   // YCbCr(1).
    case 23:  // YPbPr(1250/50).
      color.metadata = {yuv, kPrimariesBt709, kTransferBt709, kMatrixBt601, limited};
      return;
    case 3:  // YCbCr(2).
      color.metadata = {yuv, kPrimariesBt709, kTransferBt709, kMatrixBt601, full};
      return;
    case 4:  // YCbCr(3).
      color.metadata = {yuv, kPrimariesBt601, kTransferBt709, kMatrixBt601, limited};
      return;
    case 22:  // YPbPr(1125/60).
      color.metadata = {yuv, kPrimariesBt709, kTransferBt709, kMatrixBt709, limited};
      return;
    case 18:  // sYCC.
    case 24:  // e-sYCC.
      color.metadata = {yuv, kPrimariesBt709, kTransferSrgb, kMatrixBt601, full};
      return;
    case 16:  // sRGB.
      color.metadata = {rgb, kPrimariesBt709, kTransferSrgb, kMatrixIdentity, full};
      return;
    case 21:  // ROMM-RGB.
      color.metadata = {rgb};
      color.icc_profile = get_romm_profile();
      return;
    case 12:
      color.metadata = {cmyk};
      return;
    case 13:
      color.metadata = {ycck};
      return;
    case 14:
      color.metadata = {cielab};
      return;
    default:
      color.other_color_space = code == 9    ? "PhotoYCC"
                                : code == 11 ? "CMY"
                                : code == 19 ? "CIEJab"
                                : code == 20 ? "e-sRGB"
                                             : "";
  }
}

ColorSpecification read_color_specification(ByteReader body) {
  ColorSpecification color;
  if (body.get_remaining_bytes() < 7) return color;
  const u32 method = body.read_u8();
  color.precedence = static_cast<int8_t>(body.read_u8());
  body.read_u8();
  if (method == kEnumeratedMethod) set_enumerated_color_space(body.read_u32(), color);
  if (method == kRestrictedIccMethod || method == kAnyIccMethod) {
    color.icc_profile = body.get_remaining_data();
    color.metadata = identify_icc_profile(color.icc_profile);
  }
  if (method == kParameterizedMethod && body.get_remaining_bytes() >= 7) {  // The box has H.273 code points.
    PictureMetadata& metadata = color.metadata;
    for (u16* code : {&metadata.primaries, &metadata.transfer, &metadata.matrix}) *code = body.read_u16();
    metadata.range = body.read_u8() >= 0x80 ? ColorRange::full : ColorRange::limited;
    if (metadata.matrix != kUnspecifiedCode)
      metadata.model = metadata.matrix == kMatrixIdentity ? ColorModel::rgb : ColorModel::yuv;
  }
  return color;
}

// Returns 2 if the specification has metadata, 1 if it has only a name or a profile, and otherwise 0.
int get_usability_rank(const ColorSpecification& color) {
  if (color.metadata != PictureMetadata{}) return 2;
  return color.other_color_space.empty() && color.icc_profile.empty() ? 0 : 1;
}

}  // namespace

void ColorSpecification::merge_colr_box(ByteReader body) {
  ColorSpecification other = read_color_specification(body);
  if (std::pair(get_usability_rank(other), other.precedence) > std::pair(get_usability_rank(*this), precedence))
    std::swap(*this, other);
  // A parameterised box with an unspecified matrix does not give the model.
  if (metadata.model == ColorModel::unknown) metadata.model = other.metadata.model;
}

}  // namespace j2k
