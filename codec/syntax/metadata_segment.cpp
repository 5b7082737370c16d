#include "codec/syntax/metadata_segment.h"

#include <algorithm>
#include <charconv>
#include <span>

namespace j2k {
namespace {

constexpr std::string_view kMetadataPrefix = "cudaj2k:1";

// Each list is indexed by the values of its enum. Entry 0, unspecified, is never written.
constexpr std::string_view kModelNames[] = {"", "gray", "rgb", "ycbcr", "xyz", "cmyk", "ycck", "cielab"};
constexpr std::string_view kRangeNames[] = {"", "limited", "full"};
constexpr std::string_view kChromaSiteNames[] = {"", "center", "left", "top", "top-left", "alternate"};
constexpr std::string_view kScanNames[] = {"", "progressive", "tff", "bff", "interlaced", "mixed"};
constexpr std::string_view kUnitNames[] = {"", "frame", "field"};

// Calls `visit(key, field)` for each number, and `visit(key, field, names)` for each enum, in the order of the text.
template <class Metadata, class Visit>
void visit_metadata_fields(Metadata& metadata, Visit visit) {
  visit("model", metadata.model, std::span(kModelNames));
  visit("primaries", metadata.primaries);
  visit("transfer", metadata.transfer);
  visit("matrix", metadata.matrix);
  visit("range", metadata.range, std::span(kRangeNames));
  visit("chroma", metadata.chroma_site, std::span(kChromaSiteNames));
  visit("scan", metadata.scan, std::span(kScanNames));
  visit("unit", metadata.unit, std::span(kUnitNames));
  visit("mastering", metadata.mastering_display);
  visit("light", metadata.content_light_level);
}

// Each returns an empty string for an unspecified value.
template <class Enum>
std::string format_value(Enum value, std::span<const std::string_view> names) {
  return std::string(names[static_cast<size_t>(value)]);
}
std::string format_value(uint16_t code) { return code == kUnspecifiedCode ? "" : std::to_string(code); }
std::string format_value(const std::optional<MasteringDisplay>& display) {
  if (!display) return "";
  std::string text;
  for (const uint16_t coordinate : display->chromaticities) text += std::to_string(coordinate) + ':';
  return text + std::to_string(display->max_luminance) + ':' + std::to_string(display->min_luminance);
}
std::string format_value(const std::optional<ContentLightLevel>& level) {
  return level ? std::to_string(level->max_content) + ':' + std::to_string(level->max_frame_average) : "";
}

// Removes the text up to and including the first separator, and returns it without the separator.
std::string_view take_token(std::string_view& text, char separator) {
  const std::string_view token = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(token.size() + 1, text.size()));
  return token;
}

// Whether the text is exactly these numbers, separated by colons.
template <class... Numbers>
bool parse_numbers(std::string_view text, Numbers&... numbers) {
  const auto parse_number = [&](auto& number) {
    const std::string_view token = take_token(text, ':');
    const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
    return error == std::errc{} && end == token.end();
  };
  return (parse_number(numbers) && ...) && text.empty();
}

// Each leaves the field as it is if the text is invalid.
template <class Enum>
void parse_value(std::string_view text, Enum& field, std::span<const std::string_view> names) {
  if (const auto name = std::ranges::find(names, text); name != names.end())
    field = static_cast<Enum>(name - names.begin());
}
void parse_value(std::string_view text, uint16_t& field) {
  if (uint16_t code = 0; parse_numbers(text, code)) field = code;
}
void parse_value(std::string_view text, std::optional<MasteringDisplay>& field) {
  MasteringDisplay display;
  auto& c = display.chromaticities;
  if (parse_numbers(text, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], display.max_luminance,
                    display.min_luminance)) {
    field = display;
  }
}
void parse_value(std::string_view text, std::optional<ContentLightLevel>& field) {
  if (ContentLightLevel level; parse_numbers(text, level.max_content, level.max_frame_average)) field = level;
}

}  // namespace

std::string format_metadata_text(const PictureMetadata& metadata) {
  std::string text;
  visit_metadata_fields(metadata, [&](const char* key, const auto&... field) {
    if (const std::string value = format_value(field...); !value.empty()) text += std::string(" ") + key + '=' + value;
  });
  return text.empty() ? text : std::string(kMetadataPrefix) + text;
}

std::optional<PictureMetadata> parse_metadata_text(std::string_view text) {
  if (take_token(text, ' ') != kMetadataPrefix) return std::nullopt;
  PictureMetadata metadata;
  while (!text.empty()) {
    std::string_view value = take_token(text, ' ');
    const std::string_view key = take_token(value, '=');
    visit_metadata_fields(metadata, [&](std::string_view field_key, auto& field, auto... names) {
      if (key == field_key) parse_value(value, field, names...);
    });
  }
  return metadata;
}

}  // namespace j2k
