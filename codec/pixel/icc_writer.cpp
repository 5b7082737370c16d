#include "codec/pixel/icc_writer.h"

#include <cmath>
#include <string_view>
#include <utility>

#include "codec/pixel/color_matrix.h"
#include "codec/syntax/field_writer.h"
#include "codec/syntax/file_format/boxes.h"

namespace j2k {
namespace {

constexpr ColorVector kIccWhite = {0.9642, 1.0, 0.8249};  // D50, the white of the profile connection space.

void append_icc_xyz(std::vector<u8>& output, const ColorVector& xyz) {
  for (const double value : xyz) append_fields(output, {{static_cast<u32>(std::lround(value * 65536)), 4}});
}

std::vector<u8> make_icc_xyz_tag(const ColorVector& xyz) {
  std::vector<u8> tag = write_fields({{to_box_type("XYZ "), 4}, {0, 4}});
  append_icc_xyz(tag, xyz);
  return tag;
}

// Version 2 has only a gamma or a table.
std::vector<u8> make_icc_curve_tag(double gamma) {
  constexpr size_t kTableSize = 256;
  const bool is_table = gamma == Colorimetry::kSrgbCurve;
  std::vector<u8> tag = write_fields({{to_box_type("curv"), 4}, {0, 4}, {is_table ? kTableSize : 1, 4}});
  const auto append_entry = [&](double value) { append_fields(tag, {{static_cast<size_t>(std::lround(value)), 2}}); };
  if (!is_table) append_entry(gamma * 256);
  for (size_t i = 0; is_table && i < kTableSize; ++i)
    append_entry(UINT16_MAX * apply_eotf(Colorimetry::kSrgbCurve, static_cast<double>(i) / (kTableSize - 1)));
  return tag;
}

std::vector<u8> make_icc_description_tag() {
  constexpr std::string_view kText = "RGB";
  constexpr size_t kUnusedBytes = 78;  // The Unicode and ScriptCode descriptions are empty.
  std::vector<u8> tag = write_fields({{to_box_type("desc"), 4}, {0, 4}, {kText.size() + 1, 4}});
  tag.insert(tag.end(), kText.begin(), kText.end());
  tag.resize(tag.size() + 1 + kUnusedBytes);
  return tag;
}

// The linear Bradford transform (ICC.1 annex E).
ColorVector adapt_to_icc_white(const ColorVector& xyz, const ColorVector& white) {
  constexpr ColorMatrix kBradford = {{{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
  ColorVector cones = apply_matrix(kBradford, xyz);
  const ColorVector source = apply_matrix(kBradford, white), destination = apply_matrix(kBradford, kIccWhite);
  for (size_t i = 0; i < cones.size(); ++i) cones[i] *= destination[i] / source[i];
  return apply_matrix(invert_color_matrix(kBradford), cones);
}

// ICC.1 7.2. The creation date is constant, so that the output is reproducible.
std::vector<u8> make_icc_header(size_t profile_bytes) {
  constexpr size_t kVersion = 0x02100000, kIlluminantOffset = 68, kIccHeaderBytes = 128;
  std::vector<u8> header = write_fields({{profile_bytes, 4}, {0, 4}, {kVersion, 4}});
  append_fields(header, {{to_box_type("scnr"), 4}, {to_box_type("RGB "), 4}, {to_box_type("XYZ "), 4}});
  append_fields(header, {{2000, 2}, {1, 2}, {1, 2}, {0, 6}, {to_box_type("acsp"), 4}});
  header.resize(kIlluminantOffset);
  append_icc_xyz(header, kIccWhite);
  header.resize(kIccHeaderBytes);
  return header;
}

}  // namespace

std::vector<uint8_t> write_icc_profile(const Colorimetry& rgb) {
  const ColorMatrix matrix = compute_rgb_to_xyz_matrix(rgb);
  const auto make_primary_tag = [&](const ColorVector& primary) {
    return make_icc_xyz_tag(adapt_to_icc_white(apply_matrix(matrix, primary), apply_matrix(matrix, {1, 1, 1})));
  };
  // Each entry has the signatures that share the data.
  const std::pair<std::vector<u32>, std::vector<u8>> tags[] = {
      {{to_box_type("desc")}, make_icc_description_tag()},
      {{to_box_type("cprt")}, write_fields({{to_box_type("text"), 4}, {0, 4}, {0, 1}})},
      {{to_box_type("wtpt")}, make_icc_xyz_tag(kIccWhite)},
      {{to_box_type("rXYZ")}, make_primary_tag({1, 0, 0})},
      {{to_box_type("gXYZ")}, make_primary_tag({0, 1, 0})},
      {{to_box_type("bXYZ")}, make_primary_tag({0, 0, 1})},
      {{to_box_type("rTRC"), to_box_type("gTRC"), to_box_type("bTRC")}, make_icc_curve_tag(rgb.gamma)}};
  constexpr size_t kTagCount = 9, kDataOffset = 128 + 4 + 12 * kTagCount;

  std::vector<u8> table = write_fields({{kTagCount, 4}}), data;
  for (const auto& [signatures, bytes] : tags) {
    for (const u32 signature : signatures)
      append_fields(table, {{signature, 4}, {kDataOffset + data.size(), 4}, {bytes.size(), 4}});
    data.insert(data.end(), bytes.begin(), bytes.end());
    data.resize((data.size() + 3) / 4 * 4);
  }
  std::vector<u8> profile = make_icc_header(kDataOffset + data.size());
  profile.insert(profile.end(), table.begin(), table.end());
  profile.insert(profile.end(), data.begin(), data.end());
  return profile;
}

}  // namespace j2k
