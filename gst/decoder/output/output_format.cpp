#include "gst/decoder/output/output_format.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <string>
#include <vector>

#include "codec/api/conversion.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/video_format.h"
#include "gst/common/error_reporting.h"

namespace j2k {
namespace {

// The members are in order of importance, and the lower value is the better one.
struct OutputCost {
  bool is_scaled = false;
  bool changes_aspect_ratio = false;
  bool drops_color = false;
  bool drops_alpha = false;
  int chroma_loss = 0;
  int lost_bit_count = 0;
  bool needs_converter = false;
  bool changes_color_space = false;
  int model_distance = 0;  // 1 for gray to RGB, which is exact, and 2 for any other change.
  bool changes_samples = false;
  bool adds_alpha = false;
  bool upsamples = false;
  unsigned sample_count = 0;  // In 4x4 pixels, so that a tiny frame gets the same format as a large one.
  unsigned depth = 0, alpha_depth = 0;
  bool is_system_memory = false;
  ptrdiff_t table_index = 0;

  auto operator<=>(const OutputCost&) const = default;
};

// Sets the members that depend on the format alone.
OutputCost compute_format_cost(const SourceVideo& video, const GstVideoFormatInfo& info) {
  const ColorModel model = get_color_model(info), source_model = video.metadata.model;
  const bool has_alpha = GST_VIDEO_FORMAT_INFO_HAS_ALPHA(&info);
  const auto* table_entry = std::ranges::find(kVideoFormats, info.format);
  OutputCost cost{.drops_color = model == ColorModel::gray && source_model != ColorModel::gray,
                  .drops_alpha = video.has_alpha() && !has_alpha,
                  .needs_converter = table_entry == kVideoFormats.end(),
                  .adds_alpha = has_alpha && !video.has_alpha(),
                  .depth = info.depth[0],
                  .alpha_depth = info.depth[GST_VIDEO_COMP_A],
                  .table_index = table_entry - kVideoFormats.begin()};
  if (model != (source_model == ColorModel::xyz ? ColorModel::rgb : source_model))
    cost.model_distance = source_model == ColorModel::gray && model == ColorModel::rgb ? 1 : 2;
  for (size_t c = 0; c < video.frame.components.size(); ++c) {
    const size_t output_index = c < count_color_components(video.metadata.model) ? c : GST_VIDEO_COMP_A;
    if (output_index >= info.n_components) continue;
    const ComponentInfo& component = video.frame.components[c];
    const int sub_x = 1 << info.w_sub[output_index], sub_y = 1 << info.h_sub[output_index];
    cost.chroma_loss += sub_x / std::gcd(sub_x, +component.sub_x) * (sub_y / std::gcd(sub_y, +component.sub_y)) - 1;
    cost.upsamples |= sub_x < component.sub_x || sub_y < component.sub_y;
    cost.lost_bit_count += std::max(component.depth - static_cast<int>(info.depth[output_index]), 0);
  }
  for (guint c = 0; c < info.n_components; ++c) cost.sample_count += 16U >> (info.w_sub[c] + info.h_sub[c]);
  return cost;
}

bool has_exact_format(const SourceVideo& video) {
  return std::ranges::any_of(kVideoFormats, [&](GstVideoFormat format) {
    const OutputCost cost = compute_format_cost(video, *gst_video_format_get_info(format));
    return cost.model_distance == 0 && !cost.drops_alpha && cost.chroma_loss == 0 && cost.lost_bit_count == 0 &&
           !cost.upsamples;
  });
}

// CUDA memory requires the explicit caps feature: a sink with ANY caps would get rows padded to the device's pitch.
std::optional<Memory> get_structure_memory(const GstCaps* caps, guint index, bool has_cuda_memory) {
  if (has_cuda_memory_feature(caps, index)) return has_cuda_memory ? std::optional(Memory::device) : std::nullopt;
  return has_system_memory_feature(caps, index) ? std::optional(Memory::host) : std::nullopt;
}

std::vector<GstVideoFormat> list_structure_formats(const GstStructure* fields) {
  if (!gst_structure_has_field(fields, "format")) return {kVideoFormats.begin(), kVideoFormats.end()};
  std::vector<GstVideoFormat> formats;
  for (const std::string& name : list_field_strings(fields, "format")) {
    const GstVideoFormat format = gst_video_format_from_string(name.c_str());
    if (gst_video_format_get_info(format)->n_components != 0) formats.push_back(format);
  }
  return formats;
}

// Keeps the cheapest output of the structures that it is given, and of equals the first.
class OutputSearch {
 public:
  OutputSearch(const SourceVideo& video, OutputOptions options) : video_(video), options_(options) {}

  void add_structure(const GstStructure* fields, Memory memory) {
    const std::optional<OutputGeometry> geometry = choose_output_geometry(
        {{video_.frame.width, video_.frame.height}, video_.pixel_aspect_ratio}, video_.metadata, fields);
    if (!geometry) return;
    std::vector<std::string> colorimetry_names = list_field_strings(fields, "colorimetry");
    if (colorimetry_names.empty()) colorimetry_names.emplace_back();
    for (const GstVideoFormat format : list_structure_formats(fields)) {
      const GstVideoFormatInfo& info = *gst_video_format_get_info(format);
      const OutputCost cost = compute_format_cost(video_, info);
      if (cost.needs_converter && !options_.defers_to_converter) continue;
      if (memory == Memory::device && !is_cuda_memory_format(format)) continue;
      for (const std::string& name : colorimetry_names) {
        if (auto color = choose_output_color(video_, get_color_model(info), cost.lost_bit_count == 0, fields, name))
          add_candidate({format, memory, *geometry, std::move(*color)}, cost);
      }
    }
  }

  std::optional<OutputFormat> get_result() const {
    if (!best_ && !color_error_.empty()) throw NegotiationError(color_error_);
    return best_cost_.needs_converter ? std::nullopt : best_;
  }

 private:
  void add_candidate(OutputFormat output, OutputCost cost) {
    const OutputColor& color = output.color;
    cost.is_scaled = output.geometry.scaled_area.has_value();
    cost.changes_aspect_ratio = output.geometry.pixel_aspect_ratio != video_.pixel_aspect_ratio;
    cost.changes_color_space = color.changes_color_space();
    cost.changes_samples = color.changes_samples();
    cost.is_system_memory = output.memory == Memory::host;
    if (best_ && cost >= best_cost_) return;
    if (const auto error = cost.changes_samples ? check_color_conversion(color.source, color.target) : std::nullopt) {
      if (color_error_.empty()) {
        color_error_ = std::format(
            "downstream requires {}, but {}",
            color.colorimetry_name.empty() ? "another colour model" : "colorimetry=" + color.colorimetry_name,
            error->what());
      }
      return;
    }
    const bool copies_gray =
        cost.model_distance == 1 && !cost.changes_color_space && color.source.range == color.target.range;
    output.keeps_samples = !cost.is_scaled && cost.chroma_loss == 0 && (!cost.changes_samples || copies_gray);
    output.replicates_samples =
        output.keeps_samples && cost.upsamples && !cost.adds_alpha && !cost.drops_alpha && !has_exact_format(video_);
    best_ = std::move(output);
    best_cost_ = cost;
  }

  const SourceVideo& video_;
  OutputOptions options_;
  std::optional<OutputFormat> best_;
  OutputCost best_cost_;
  std::string color_error_;
};

}  // namespace

std::optional<OutputFormat> choose_output_format(const SourceVideo& video, const GstCaps* caps, OutputOptions options) {
  OutputSearch search(video, options);
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstStructure* fields = gst_caps_get_structure(caps, i);
    const std::optional<Memory> memory = get_structure_memory(caps, i, options.has_cuda_memory);
    if (memory && gst_structure_has_name(fields, "video/x-raw")) search.add_structure(fields, *memory);
  }
  return search.get_result();
}

}  // namespace j2k
