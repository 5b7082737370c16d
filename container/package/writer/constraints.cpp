#include "container/package/writer/constraints.h"

#include <numeric>

#include "container/package/xml_text.h"

namespace j2k::package {
namespace {

bool is_4k_container(ContainerSize size) { return size.width > 2048; }

void check_label_text(const char* name, const std::string& text) {
  constexpr size_t kMaxBytes = 1024;
  if (text.size() > kMaxBytes)
    throw Error(ErrorCode::invalid_argument, name, " has ", text.size(), " bytes, maximum ", kMaxBytes);
  if (remove_non_xml_characters(text) != text)
    throw Error(ErrorCode::invalid_argument, name, " has a control character or invalid UTF-8, which XML cannot hold");
  if (text.find_first_not_of(" \t\n") == std::string::npos) throw Error(ErrorCode::invalid_argument, name, " is empty");
}

void check_language_tag(const std::string& tag) {
  constexpr size_t kMaxBytes = 64;
  const auto is_tag_character = [](char code) {
    return code == '-' || (code >= '0' && code <= '9') || ((code | 32) >= 'a' && (code | 32) <= 'z');
  };
  if (tag.size() > kMaxBytes || !std::ranges::all_of(tag, is_tag_character))
    throw Error(ErrorCode::invalid_argument, "language is not an RFC 5646 tag, such as en or pt-BR");
}

// `subject` completes "but ... must have".
void check_choice(const char* name, const std::string& value, const char* subject,
                  const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, value) > 0) return;
  std::string list;
  for (const std::string& choice : choices) list += (list.empty() ? "" : ", ") + choice;
  throw Error(ErrorCode::invalid_argument, name, " is ", value, ", but ", subject, " must have one of ", list);
}

std::string format_frame_rate(mxf::Rational rate) {
  rate = mxf::make_rational(rate.numerator, rate.denominator);
  return rate.denominator == 1 ? concatenate(rate.numerator) : concatenate(rate.numerator, '/', rate.denominator);
}

void check_frame_rate(mxf::Rational frame_rate, const char* subject, std::span<const FrameRate> allowed_rates) {
  std::vector<std::string> names;
  for (const FrameRate rate : allowed_rates)
    names.push_back(format_frame_rate(mxf::make_rational(rate.numerator, rate.denominator)));
  check_choice("the frame rate", format_frame_rate(frame_rate), subject, names);
}

std::string format_container_size(ContainerSize size) { return concatenate(size.width, 'x', size.height); }

}  // namespace

ContainerSize choose_dcp_container(const DcpPicture& source) {
  const bool allows_4k =
      !source.is_stereoscopic && source.frame_rate.numerator <= i64{30} * source.frame_rate.denominator;
  const auto [width, height] = source.size;
  if (std::ranges::count(kDcpContainerSizes, source.size) > 0 && (allows_4k || !is_4k_container(source.size)))
    return source.size;
  constexpr double kScopeThreshold = 2.1;  // The geometric mean of 1.85 and 2.39.
  const ContainerSize size = kDcpContainerSizes[width > kScopeThreshold * height ? 1 : 0];
  const bool is_4k = allows_4k && (width > 1.5 * size.width || height > 1.5 * size.height);
  return is_4k ? ContainerSize{2 * size.width, 2 * size.height} : size;
}

void check_settings(const PackageSettings& settings) {
  check_label_text("title", settings.title);
  check_label_text("issuer", settings.issuer);
  check_language_tag(settings.language);
  std::vector<std::string> kinds = {"feature", "short",  "trailer", "teaser",      "advertisement",
                                    "test",    "rating", "psa",     "transitional"};
  const bool is_imf = settings.standard == Standard::imf;
  if (is_imf) kinds.insert(kinds.end(), {"episode", "highlights", "event", "supplemental", "documentary"});
  if (!is_imf) kinds.emplace_back("policy");
  check_choice("content-kind", settings.content_kind, is_imf ? "an IMF package" : "a DCP", kinds);
}

void check_dcp_picture(const DcpPicture& picture) {
  std::vector<std::string> sizes;
  for (const ContainerSize size : kDcpContainerSizes) {
    if (!picture.is_stereoscopic || !is_4k_container(size)) sizes.push_back(format_container_size(size));
  }
  const char* subject = picture.is_stereoscopic ? "a stereoscopic DCP" : "a DCP";
  check_choice("the picture size", format_container_size(picture.size), subject, sizes);
  if (is_4k_container(picture.size)) return check_frame_rate(picture.frame_rate, "a 4K DCP", kDcp4kFrameRates);
  if (picture.is_stereoscopic) return check_frame_rate(picture.frame_rate, subject, kDcpStereoscopicFrameRates);
  check_frame_rate(picture.frame_rate, subject, kDcpFrameRates);
}

void check_dcp_duration(u64 frame_count, mxf::Rational frame_rate) {
  if (frame_count * frame_rate.denominator >= static_cast<u64>(frame_rate.numerator)) return;
  throw Error(ErrorCode::invalid_argument, "the picture has ", frame_count,
              " frames, but a DCP must last at least one second (", format_frame_rate(frame_rate), " frames)");
}

void check_imf_frame_rate(mxf::Rational frame_rate) {
  check_frame_rate(frame_rate, "an IMF App 2E package", kImfFrameRates);
}

bool is_bv21_picture(const DcpPicture& picture) {
  const bool is_full_container = picture.size == kDcpContainerSizes[2] || picture.size == kDcpContainerSizes[5];
  const i32 rate = picture.frame_rate.numerator / picture.frame_rate.denominator;
  return !is_full_container && (rate == 24 || (!is_4k_container(picture.size) && (rate == 25 || rate == 48)));
}

u64 round_up_to_whole_samples(u64 frame_count, mxf::Rational frame_rate, u32 sample_rate) {
  const u64 numerator = frame_rate.numerator;
  const u64 period = numerator / std::gcd(numerator, u64{sample_rate} * frame_rate.denominator);
  return ceil_div(frame_count, period) * period;
}

}  // namespace j2k::package
