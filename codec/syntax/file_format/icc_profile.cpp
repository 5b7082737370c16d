#include "codec/syntax/file_format/icc_profile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "codec/syntax/byte_reader.h"

namespace j2k {
namespace {

constexpr size_t kIccHeaderBytes = 128, kIccColorSpaceOffset = 16, kIccTagEntryBytes = 12;
constexpr u32 kIccColorantTags[] = {to_box_type("rXYZ"), to_box_type("gXYZ"), to_box_type("bXYZ")};
constexpr u32 kIccCurveTags[] = {to_box_type("rTRC"), to_box_type("gTRC"), to_box_type("bTRC")};
// Profiles of one colour space differ by rounding. The closest pair of known curves differs by four times this much.
constexpr double kIccTolerance = 0.002;

using IccColorants = std::array<double, 9>;     // X, Y and Z of red, green and blue, adapted to D50.
using IccCurveSamples = std::array<double, 7>;  // The output for the inputs 1/8 to 7/8.

constexpr std::pair<u16, IccColorants> kKnownColorants[] = {
    {kPrimariesBt709, {0.4360, 0.2225, 0.0139, 0.3851, 0.7169, 0.0971, 0.1430, 0.0606, 0.7139}},
    {kPrimariesBt470, {0.4552, 0.2323, 0.0145, 0.3676, 0.7078, 0.1049, 0.1414, 0.0599, 0.7055}},
    {kPrimariesBt601, {0.4163, 0.2217, 0.0136, 0.3932, 0.7033, 0.0913, 0.1547, 0.0750, 0.7199}},
    {kPrimariesAdobeRgb, {0.6097, 0.3111, 0.0195, 0.2053, 0.6257, 0.0609, 0.1492, 0.0632, 0.7446}},
    {kPrimariesBt2020, {0.6735, 0.2790, -0.0019, 0.1657, 0.6753, 0.0300, 0.1250, 0.0456, 0.7969}},
    {kPrimariesDciP3, {0.4862, 0.2267, -0.0008, 0.3239, 0.7103, 0.0432, 0.1542, 0.0630, 0.7825}},
    {kPrimariesDisplayP3, {0.5151, 0.2412, -0.0011, 0.2920, 0.6922, 0.0419, 0.1571, 0.0666, 0.7841}}};

// The most general form of parametricCurveType.
struct IccParametricCurve {
  double gamma = 1, a = 1, b = 0, c = 0, d = 0, e = 0, f = 0;

  double operator()(double x) const { return x >= d ? std::pow(std::max(a * x + b, 0.0), gamma) + e : c * x + f; }
};

template <class Curve>
IccCurveSamples sample_icc_curve(const Curve& curve) {
  IccCurveSamples samples{};
  for (size_t index = 0; index < samples.size(); ++index) samples[index] = curve((index + 1.0) / (samples.size() + 1));
  return samples;
}

// Returns the code of the first entry of `table` that is within the tolerance of `values`.
template <class Table, class Values>
u16 find_matching_code(const Table& table, const Values& values) {
  const auto is_close = [](double first, double second) { return std::abs(first - second) <= kIccTolerance; };
  for (const auto& [code, known_values] : table) {
    if (std::ranges::equal(known_values, values, is_close)) return code;
  }
  return kUnspecifiedCode;
}

double read_s15_fixed16(ByteReader& reader) { return static_cast<i32>(reader.read_u32()) / 65536.0; }

// Reads a curveType or a parametricCurveType.
IccCurveSamples read_icc_curve(ByteReader tag) {
  const u32 type = tag.read_u32();
  tag.read_u32();
  if (type == to_box_type("para")) {
    const u32 function_type = tag.read_u16();
    tag.read_u16();
    tag.require(function_type <= 4, "the curve function type is ", function_type, ", maximum 4");
    constexpr size_t kParameterCounts[] = {1, 3, 4, 5, 7};
    IccParametricCurve curve;
    const std::array parameters{&curve.gamma, &curve.a, &curve.b, &curve.c, &curve.d, &curve.e, &curve.f};
    for (double* parameter : std::span(parameters).first(kParameterCounts[function_type]))
      *parameter = read_s15_fixed16(tag);
    if (function_type == 2) curve.e = curve.c;  // Its fourth parameter is an offset.
    return sample_icc_curve(curve);
  }
  tag.require(type == to_box_type("curv"), "a curve has the type ", type, ", expected curv or para");
  const size_t entry_count = tag.read_u32();
  if (entry_count < 2) return sample_icc_curve(IccParametricCurve{entry_count == 0 ? 1 : tag.read_u16() / 256.0});
  const std::span<const u8> entries = tag.read_bytes(2 * entry_count);
  return sample_icc_curve([&](double x) {
    const double position = x * (entry_count - 1);
    ByteReader pair(entries.subspan(2 * static_cast<size_t>(position)));
    const double low = pair.read_u16();
    return std::lerp(low, pair.read_u16(), position - std::floor(position)) / 65535;
  });
}

u16 identify_icc_curve(const ByteReader& tag) {
  const auto sample = sample_icc_curve<IccParametricCurve>;
  static const std::pair<u16, IccCurveSamples> kKnownCurves[] = {
      {kTransferSrgb, sample({2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045})},
      {kTransferBt709, sample({1 / 0.45, 1 / 1.099, 0.099 / 1.099, 1 / 4.5, 0.081})},
      {kTransferBt709, sample({2.4})},  // The BT.1886 display.
      {kTransferLinear, sample({1})},
      {kTransferGamma18, sample({1.8})},
      {kTransferGamma20, sample({2})},
      {kTransferGamma22, sample({2.2})},
      {kTransferGamma26, sample({2.6})},
      {kTransferGamma28, sample({2.8})}};
  return find_matching_code(kKnownCurves, read_icc_curve(tag));
}

// Throws Error if the tag table is invalid.
std::optional<ByteReader> find_icc_tag(std::span<const u8> profile, u32 signature) {
  ByteReader table(profile, "ICC profile");
  table.read_bytes(kIccHeaderBytes);
  for (u32 remaining_count = table.read_u32(); remaining_count > 0; --remaining_count) {
    ByteReader entry(table.read_bytes(kIccTagEntryBytes));
    if (entry.read_u32() != signature) continue;
    ByteReader data(profile, "ICC profile");
    data.read_bytes(entry.read_u32());
    return data.read_nested(entry.read_u32(), "ICC tag", data.get_offset());
  }
  return std::nullopt;
}

PictureMetadata identify_rgb_profile(std::span<const u8> profile) {
  if (std::optional<ByteReader> cicp = find_icc_tag(profile, to_box_type("cicp"))) {
    cicp->read_bytes(8);
    return {ColorModel::rgb, cicp->read_u8(), cicp->read_u8()};
  }
  IccColorants colorants{};
  std::array<u16, 3> transfers{};
  for (size_t c = 0; c < 3; ++c) {
    std::optional<ByteReader> colorant = find_icc_tag(profile, kIccColorantTags[c]);
    const std::optional<ByteReader> curve = find_icc_tag(profile, kIccCurveTags[c]);
    if (!colorant || !curve) return {ColorModel::rgb};
    colorant->read_bytes(8);
    for (double& value : std::span(colorants).subspan(3 * c, 3)) value = read_s15_fixed16(*colorant);
    transfers[c] = identify_icc_curve(*curve);
  }
  const u16 primaries = find_matching_code(kKnownColorants, colorants);
  if (primaries == kUnspecifiedCode || transfers[0] == kUnspecifiedCode ||
      std::ranges::count(transfers, transfers[0]) != 3)
    return {ColorModel::rgb};
  const bool is_adobe_rgb = primaries == kPrimariesAdobeRgb && transfers[0] == kTransferGamma22;
  return {ColorModel::rgb, primaries, is_adobe_rgb ? kTransferAdobeRgb : transfers[0]};
}

ColorModel get_icc_color_model(std::span<const u8> profile) {
  if (profile.size() < kIccColorSpaceOffset + 4) return ColorModel::unknown;
  switch (ByteReader(profile.subspan(kIccColorSpaceOffset)).read_u32()) {
    case to_box_type("GRAY"):
      return ColorModel::gray;
    case to_box_type("RGB "):
      return ColorModel::rgb;
    case to_box_type("YCbr"):
      return ColorModel::yuv;
    case to_box_type("CMYK"):
      return ColorModel::cmyk;
    case to_box_type("Lab "):
      return ColorModel::cielab;
    default:
      return ColorModel::unknown;
  }
}

// Builds a display profile of version 2.1, as 32-bit words.
std::vector<u8> make_romm_profile() {
  constexpr u32 kXyzType = to_box_type("XYZ "), kD50X = 0xF6D6, kD50Y = 0x10000, kD50Z = 0xD32D;
  const std::vector<u32> curve{to_box_type("curv"), 0, 1, 0x01CD0000};  // A gamma of 1.8.
  std::vector<u32> description{to_box_type("desc"), 0, 12, to_box_type("ROMM"), to_box_type("-RGB")};
  description.resize(26);  // The Unicode and ScriptCode descriptions are empty.
  const std::pair<u32, std::vector<u32>> tags[] = {
      {to_box_type("desc"), description},
      {to_box_type("cprt"), {to_box_type("text"), 0, to_box_type("None"), 0}},
      {to_box_type("wtpt"), {kXyzType, 0, kD50X, kD50Y, kD50Z}},
      {kIccColorantTags[0], {kXyzType, 0, 0xCC34, 0x49BD, 0}},
      {kIccColorantTags[1], {kXyzType, 0, 0x229C, 0xB63D, 0}},
      {kIccColorantTags[2], {kXyzType, 0, 0x0806, 0x0006, kD50Z}},
      {kIccCurveTags[0], curve},
      {kIccCurveTags[1], curve},
      {kIccCurveTags[2], curve}};
  std::vector<u32> words{0, 0, 0x02100000, to_box_type("mntr"), to_box_type("RGB "), kXyzType,
                         0, 0, 0,          to_box_type("acsp")};
  words.resize(17);
  words.insert(words.end(), {kD50X, kD50Y, kD50Z});
  words.resize(kIccHeaderBytes / 4);
  words.push_back(std::size(tags));
  u32 end_offset = 4 * words.size() + kIccTagEntryBytes * std::size(tags);
  for (const auto& [signature, data] : tags) {
    const u32 data_bytes = 4 * data.size();
    words.insert(words.end(), {signature, end_offset, data_bytes});
    end_offset += data_bytes;
  }
  for (const auto& [signature, data] : tags) words.insert(words.end(), data.begin(), data.end());
  words[0] = end_offset;
  std::vector<u8> bytes(end_offset);
  for (size_t index = 0; index < bytes.size(); ++index) bytes[index] = words[index / 4] >> (24 - index % 4 * 8);
  return bytes;
}

}  // namespace

PictureMetadata identify_icc_profile(std::span<const u8> profile) {
  const ColorModel model = get_icc_color_model(profile);
  try {
    // A lookup table takes precedence over the matrix and the curves, and can describe anything.
    if (find_icc_tag(profile, to_box_type("A2B0")) && !find_icc_tag(profile, to_box_type("cicp"))) return {model};
    if (model == ColorModel::rgb) return identify_rgb_profile(profile);
    const std::optional<ByteReader> curve = find_icc_tag(profile, to_box_type("kTRC"));
    return {.model = model,
            .transfer = model == ColorModel::gray && curve ? identify_icc_curve(*curve) : kUnspecifiedCode};
  } catch (const Error&) {
    return {model};  // The picture is decodable without its profile.
  }
}

std::span<const u8> get_romm_profile() {
  static const std::vector<u8> kProfile = make_romm_profile();
  return kProfile;
}

}  // namespace j2k
