#include "tools/cudaj2k/verify/html_report.h"

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <span>
#include <sstream>

#include "gst/common/gst_ptr.h"
#include "tools/cudaj2k/verify/formatting.h"

namespace j2k::tool {
namespace {

constexpr size_t kMaxReportRowCount = 300;

// It has no character that XML escapes, since HTML does not unescape a style element.
constexpr const char* kReportStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2330; background: #fff; max-width: 64em; margin: 2em auto; padding: 0 1em }
h1, h3, p, li, .text { overflow-wrap: anywhere }
h2 { margin-top: 1.8em; border-bottom: 1px solid #d5d9e0 }
.outcome { padding: .7em 1em; font-weight: 600; border-left: 6px solid }
.valid { color: #14632e; background: #e7f5eb } .partial { color: #6b4600; background: #fff4d6 } .invalid { color: #a3160e; background: #fdecea }
table { border-collapse: collapse; width: 100%; font-size: 14px }
th, td { text-align: left; vertical-align: top; padding: .3em .6em; border-bottom: 1px solid #e4e7ec }
.text { min-width: 12em } .error { color: #a3160e; font-weight: 600 } .warning { color: #8a5a00 }
svg { width: 100% }
figure { display: inline-block; width: 320px; vertical-align: top; margin: 0 .8em .8em 0 } figcaption, .note { font-size: 13px; color: #4a5364 }
img, .lost { display: block; max-width: 100% } .lost { line-height: 160px; text-align: center; background: #e4e7ec }
)";

using HtmlAttributes = std::initializer_list<std::pair<const char*, std::string>>;

pugi::xml_node append_element(pugi::xml_node parent, const char* name, HtmlAttributes attributes = {}) {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [attribute, value] : attributes) element.append_attribute(attribute) = value.c_str();
  return element;
}

// The element has an end tag even if `text` is empty, as HTML requires.
void append_text_element(pugi::xml_node parent, const char* name, std::string_view text,
                         HtmlAttributes attributes = {}) {
  append_element(parent, name, attributes).append_child(pugi::node_pcdata).set_value(make_printable(text).c_str());
}

// The bit rate of a picture track over time, as inline SVG.
class BitRatePlot {
 public:
  BitRatePlot(pugi::xml_node parent, const PictureSummary& picture)
      : picture_(picture),
        svg_(append_element(parent, "svg",
                            {{"viewBox", "0 0 1000 290"}, {"role", "img"}, {"aria-label", "Bit rate over time"}})) {
    constexpr double kMinMegabitRate = 0.5;
    const double max_rate = 1.05 * std::max({picture.get_peak_megabit_rate(),
                                             picture.to_megabit_rate(picture.limit_bytes), kMinMegabitRate});
    // The step is 1, 2 or 5 times a power of ten, and gives at most 6 intervals.
    const double power = std::pow(10, std::floor(std::log10(max_rate / 6)));
    const double multiple = max_rate / 6 / power;
    rate_step_ = power * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
    step_count_ = static_cast<int>(std::ceil(max_rate / rate_step_));
  }

  void draw() {
    draw_axes();
    draw_rates();
    if (picture_.limit_bytes == 0) return;
    const double limit = picture_.to_megabit_rate(picture_.limit_bytes);
    draw_horizontal_line(limit, kLimitStyle);
    draw_label(kRight, to_y(limit) - 6, "end", "Limit " + format_decimal(limit) + " Mbit/s");
  }

 private:
  static constexpr double kLeft = 60, kRight = 945, kTop = 30, kBottom = 250;
  static constexpr const char* kGridStyle = "stroke:#e4e7ec";
  static constexpr const char* kPeakStyle = "fill:#9cc2ec";
  static constexpr const char* kMeanStyle = "fill:none;stroke:#17569e;stroke-width:1.5";
  static constexpr const char* kLimitStyle = "stroke:#1d2330;stroke-width:1.5;stroke-dasharray:7 5";
  static constexpr const char* kDamageStyle = "fill:#d92d20";

  double to_x(u64 frame_index) const { return kLeft + (kRight - kLeft) * frame_index / picture_.frame_count; }
  double to_y(double megabit_rate) const {
    return kBottom - (kBottom - kTop) * megabit_rate / (rate_step_ * step_count_);
  }

  void draw_label(double x, double y, const char* anchor, const std::string& text) {
    append_text_element(
        svg_, "text", text,
        {{"x", format_decimal(x)}, {"y", format_decimal(y)}, {"text-anchor", anchor}, {"font-size", "13"}});
  }

  void draw_path(const char* style, const std::string& commands) {
    if (!commands.empty()) append_element(svg_, "path", {{"style", style}, {"d", commands}});
  }

  void draw_horizontal_line(double megabit_rate, const char* style) {
    draw_path(style, concatenate("M", kLeft, " ", format_decimal(to_y(megabit_rate)), "H", kRight));
  }

  void draw_axes() {
    draw_label(kLeft - 8, kTop - 16, "end", "Mbit/s");
    for (int index = 0; index <= step_count_; ++index) {
      draw_horizontal_line(index * rate_step_, kGridStyle);
      draw_label(kLeft - 8, to_y(index * rate_step_) + 4, "end", concatenate(index * rate_step_));
    }
    const u64 interval_count = std::min<u64>(picture_.frame_count, 6);
    for (u64 index = 0; index <= interval_count; ++index) {
      const u64 frame_index = picture_.frame_count * index / interval_count;
      draw_path(kGridStyle, concatenate("M", format_decimal(to_x(frame_index)), " ", kTop, "V", kBottom));
      draw_label(to_x(frame_index), kBottom + 30, "middle", format_timecode(picture_.start, frame_index));
    }
  }

  void draw_rates() {
    std::string peak_steps, mean_steps, damage_marks;
    for (u64 first_frame = 0; const SizeBin& bin : picture_.bins) {
      const std::string left = format_decimal(to_x(first_frame));
      const std::string right = format_decimal(to_x(first_frame + bin.frame_count));
      const std::string mean_y =
          format_decimal(to_y(picture_.to_megabit_rate(1.0 * bin.total_bytes / bin.frame_count)));
      peak_steps += concatenate("V", format_decimal(to_y(picture_.to_megabit_rate(bin.max_frame_bytes))), "H", right);
      mean_steps += concatenate(first_frame == 0 ? "M" + left + " " : "V", mean_y, "H", right);
      if (bin.has_damage) damage_marks += concatenate("M", left, " ", kBottom + 2, "H", right, "v10H", left, "Z");
      first_frame += bin.frame_count;
    }
    draw_path(kPeakStyle, concatenate("M", kLeft, " ", kBottom, peak_steps, "V", kBottom, "Z"));
    draw_path(kMeanStyle, mean_steps);
    draw_path(kDamageStyle, damage_marks);
  }

  const PictureSummary& picture_;
  pugi::xml_node svg_;
  double rate_step_;
  int step_count_;
};

void append_findings_table(pugi::xml_node body, const Verification& verification) {
  append_text_element(body, "h2", "Findings");
  const pugi::xml_node table = append_element(body, "table");
  const pugi::xml_node header = append_element(table, "tr");
  for (const char* title : {"Severity", "Check", "File", "Frames", "Timecode", "Finding"})
    append_text_element(header, "th", title);
  const auto findings =
      std::span(verification.findings).first(std::min(verification.findings.size(), kMaxReportRowCount));
  for (const Finding& finding : findings) {
    const pugi::xml_node row = append_element(table, "tr");
    append_text_element(row, "td", get_severity_name(finding.severity),
                        {{"class", get_severity_name(finding.severity)}});
    append_text_element(row, "td", get_category_name(finding.category));
    append_text_element(row, "td", finding.file_name, {{"class", "text"}});
    append_text_element(row, "td", finding.frames ? format_frame_indices(*finding.frames) : "");
    append_text_element(row, "td", finding.frames ? format_timecodes(*finding.frames) : "");
    append_text_element(row, "td", finding.message, {{"class", "text"}});
  }
  const u64 omitted_count =
      verification.count_findings(Severity::error) + verification.count_findings(Severity::warning) - findings.size();
  if (omitted_count != 0)
    append_text_element(body, "p", "Not listed: " + format_count(omitted_count, "more finding") + ".");
}

void append_thumbnail(pugi::xml_node parent, const Thumbnail& thumbnail, const mxf::Timecode& start) {
  const pugi::xml_node figure = append_element(parent, "figure");
  if (thumbnail.jpeg.empty()) {
    append_text_element(figure, "span", "No picture", {{"class", "lost"}});
  } else {
    const StringPtr base64(g_base64_encode(thumbnail.jpeg.data(), thumbnail.jpeg.size()));
    append_element(figure, "img",
                   {{"src", concatenate("data:image/jpeg;base64,", base64.get())}, {"alt", "A damaged frame"}});
  }
  append_text_element(
      figure, "figcaption",
      concatenate("Frame ", thumbnail.frame_index, ", ", format_timecode(start, thumbnail.frame_index)));
}

void append_picture_section(pugi::xml_node body, const PictureSummary& picture) {
  append_text_element(body, "h3", picture.file_name);
  append_text_element(body, "p", describe_picture(picture));
  if (picture.frame_count == 0) return;
  BitRatePlot(body, picture).draw();
  append_text_element(body, "p",
                      concatenate(picture.frames_per_bin == 1
                                      ? "Each step is one frame."
                                      : concatenate("The area shows the largest of every ", picture.frames_per_bin,
                                                    " frames, and the line shows their mean."),
                                  picture.damaged_frame_count == 0 ? "" : " Red marks below the plot show damage."),
                      {{"class", "note"}});
  for (const Thumbnail& thumbnail : picture.thumbnails) append_thumbnail(body, thumbnail, picture.start);
}

}  // namespace

std::string make_html_report(const Verification& verification) {
  const std::string& title = verification.titles.empty() ? verification.input : verification.titles[0];
  pugi::xml_document document;
  document.append_child(pugi::node_doctype).set_value("html");
  const pugi::xml_node html = append_element(document, "html", {{"lang", "en"}});
  const pugi::xml_node head = append_element(html, "head");
  append_element(head, "meta", {{"charset", "utf-8"}});
  append_element(head, "meta", {{"name", "viewport"}, {"content", "width=device-width, initial-scale=1"}});
  append_text_element(head, "title", title);
  append_element(head, "style").text() = kReportStyle;

  const pugi::xml_node body = append_element(html, "body");
  append_text_element(body, "h1", title);
  append_text_element(body, "p", "cudaj2k verify " + verification.input, {{"class", "note"}});
  for (size_t index = 1; index < verification.titles.size(); ++index)
    append_text_element(body, "p", "Also in this package: " + verification.titles[index]);
  append_text_element(body, "p", verification.describe_outcome(),
                      {{"class", !verification.is_valid()                    ? "outcome invalid"
                                 : verification.undecrypted_track_count == 0 ? "outcome valid"
                                                                             : "outcome partial"}});
  if (!verification.findings.empty()) append_findings_table(body, verification);
  if (!verification.pictures.empty()) append_text_element(body, "h2", "Pictures");
  for (const PictureSummary& picture : verification.pictures) append_picture_section(body, picture);
  if (!verification.unchecked.empty()) {
    append_text_element(body, "h2", "Not checked");
    const pugi::xml_node list = append_element(body, "ul");
    for (const std::string& text : verification.unchecked) append_text_element(list, "li", text);
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_indent | pugi::format_no_declaration);
  return std::move(text).str();
}

}  // namespace j2k::tool
