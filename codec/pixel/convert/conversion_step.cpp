#include "codec/pixel/convert/conversion_step.h"

#include <cmath>
#include <numbers>

#include "codec/runtime/kernel.h"
#include "codec/runtime/scratch_plan.h"

namespace j2k {
namespace {

// Returns the cubic that equals `function` at the Chebyshev nodes of the segment.
template <class Function>
std::array<double, 4> fit_cubic(Function function, double start, double length) {
  std::array<double, 4> nodes{}, coefficients{};
  for (int i = 0; i < 4; ++i) {
    nodes[i] = start + length * (1 - std::cos(std::numbers::pi * (2 * i + 1) / 8)) / 2;
    coefficients[i] = function(nodes[i]);
  }
  for (int order = 1; order < 4; ++order) {  // Newton's divided differences.
    for (int i = 3; i >= order; --i)
      coefficients[i] = (coefficients[i] - coefficients[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  for (int node = 2; node >= 0; --node) {  // Expands the Newton form into powers.
    for (int i = node; i < 3; ++i) coefficients[i] -= nodes[node] * coefficients[i + 1];
  }
  return coefficients;
}

// The curve is 0 below the range that ColorMap covers, and its last segment is 1.
template <class Real>
Curve<Real> add_curve(double (*apply)(double gamma, double argument), double gamma, TableUploader& tables) {
  const auto get_start = [](u32 index) -> double { return bits_to_float(index << Curve<Real>::kSegmentShift); };
  std::vector<typename Curve<Real>::Coefficients> segments(Curve<Real>::kSegmentCount);
  for (u32 index = (ColorMap::kMinLinearBits >> Curve<Real>::kSegmentShift) + 1; index + 1 < segments.size(); ++index) {
    const auto cubic = fit_cubic([&](double argument) { return apply(gamma, argument); }, get_start(index),
                                 get_start(index + 1) - get_start(index));
    std::ranges::copy(cubic, segments[index].at);
  }
  segments.back().at[0] = 1;
  return {tables.add(segments)};
}

template <class Real>
PixelMatrix<Real> to_pixel_matrix(const ColorMatrix& matrix) {
  PixelMatrix<Real> result{};
  for (size_t row = 0; row < 3; ++row) std::ranges::copy(matrix[row], result.at[row]);
  return result;
}

template <class Real>
PixelTransform<Real> add_pixel_transform(const ColorTransform& transform, TableUploader& tables) {
  PixelTransform<Real> result{};
  result.input_matrix = to_pixel_matrix<Real>(transform.input_matrix);
  if (const auto& stage = transform.linear_stage) {
    result.linear_matrix = to_pixel_matrix<Real>(stage->linear_matrix);
    result.output_matrix = to_pixel_matrix<Real>(stage->output_matrix);
    result.eotf = add_curve<Real>(apply_eotf, stage->source_gamma, tables);
    result.inverse_eotf = add_curve<Real>(apply_inverse_eotf, stage->target_gamma, tables);
  }
  return result;
}

u32 find_vector_layout(const SampleView& view) {
  const bool is_aligned =
      (reinterpret_cast<uintptr_t>(view.data) | view.pitch) % get_access_alignment(kQuadSize * view.sample_stride) == 0;
  const bool owns_word =
      view.offset % view.bytes == 0 && view.offset < view.sample_stride &&
      (view.bytes == 1 ? view.depth == 8 : view.bytes == 4 || view.shift + view.depth + view.excess_bit_count == 16);
  return is_aligned && owns_word && !view.is_signed ? get_vector_layout(view.bytes, view.sample_stride) : 0;
}

template <class K>
void launch_conversion(Stream& stream, K& kernel, u32 width, u32 row_count) {
  kernel.width = width;
  kernel.row_count = row_count;
  kernel.chunks_per_row = ceil_div(width, kChunkColumnCount);
  launch(stream, kernel, round_up(size_t{row_count}, K::kWarpsPerBlock) * kernel.chunks_per_row, 1);
}

}  // namespace

ConversionStep::ConversionStep(Device& device, const ConversionPlan& plan, Stream& stream)
    : plan_(plan), tables_(device), intermediate_arena_(device) {
  const bool needs_double = plan.color_stage && plan.color_stage->needs_double;
  for (const ResamplingFilter& filter : plan.filters) {
    filters_.push_back({tables_.add(filter.first_taps),
                        tables_.add(std::vector<float>(filter.weights.begin(), filter.weights.end())),
                        needs_double ? tables_.add(filter.weights) : nullptr});
  }
  if (needs_double) {
    transform_ = add_pixel_transform<double>(plan.color_stage->transform, tables_);
  } else if (plan.color_stage) {
    transform_ = add_pixel_transform<float>(plan.color_stage->transform, tables_);
  }
  tables_.upload(stream);
}

std::vector<SampleView> ConversionStep::allocate_coded_planes(std::span<const SampleView> picture,
                                                              CodecDirection direction, Arena& arena) const {
  const bool is_encoding = direction == CodecDirection::encode;
  const PictureFormat& format = is_encoding ? plan_.target_format : plan_.source_format;
  std::vector<SampleView> views(format.components.size());
  for (const auto& [input, output, is_identity] : plan_.resamplings) {
    if (!is_identity) continue;
    views[is_encoding ? output.component_index : input.component_index] =
        picture[is_encoding ? input.component_index : output.component_index];
  }
  ScratchPlan scratch;
  for (size_t index = 0; index < views.size(); ++index) {
    if (views[index].data != nullptr) continue;
    const ComponentFormat& c = format.components[index];
    views[index] = make_plane_view(ceil_div(format.width, c.sub_x), c.depth > 8 ? 2 : 1, c.depth);
    views[index].excess_bit_count = 8 * views[index].bytes - c.depth;
    scratch.add(views[index].data, size_t{ceil_div(format.height, c.sub_y)} * views[index].pitch);
  }
  scratch.allocate(arena);
  return views;
}

void ConversionStep::enqueue(std::span<const SampleView> source, std::span<const SampleView> target,
                             PictureStructure structure, Stream& stream) {
  sources_.assign(source.begin(), source.end());
  targets_.assign(target.begin(), target.end());
  SampleView plane = make_plane_view(plan_.target_format.width, sizeof(float), 1);
  const size_t plane_bytes = size_t{plan_.target_format.height} * plane.pitch;
  if (plan_.intermediate_plane_count != 0)
    plane.data = intermediate_arena_.reserve(plan_.intermediate_plane_count * plane_bytes);
  for (u32 index = 0; index < plan_.intermediate_plane_count; ++index, plane.data += plane_bytes) {
    sources_.push_back(plane);
    targets_.push_back(plane);
  }
  if (plan_.has_interleaved_fields && structure != PictureStructure::progressive) {
    for (u32 parity = 0; parity < 2; ++parity) enqueue_pass({1 + parity, parity, 2}, stream);
  } else {
    enqueue_pass({structure == PictureStructure::top_field      ? 1U
                  : structure == PictureStructure::bottom_field ? 2U
                                                                : 0U,
                  0, 1},
                 stream);
  }
}

void ConversionStep::enqueue_pass(const Pass& pass, Stream& stream) const {
  if (plan_.color_stage)
    std::visit([&](const auto& transform) { enqueue_color_stage(transform, pass, stream); }, transform_);
  for (const auto& [input, output, is_identity] : plan_.resamplings) {
    const SampleView &source = sources_[input.component_index], &target = targets_[output.component_index];
    if (is_identity && source.data == target.data && source.offset == target.offset) continue;
    ResampleKernel kernel{};
    kernel.input = make_resampler<float>(input, pass);
    kernel.output = make_writer<float>(output, pass);
    launch_conversion(stream, kernel, kernel.input.horizontal.target_count, kernel.input.vertical.filter.target_count);
  }
}

template <class Real>
void ConversionStep::enqueue_color_stage(const PixelTransform<Real>& transform, const Pass& pass,
                                         Stream& stream) const {
  const ConversionPlan::ColorStage& stage = *plan_.color_stage;
  ColorKernel<Real> kernel{};
  for (u32 c = 0; c < 3; ++c) kernel.inputs[c] = make_resampler<Real>(stage.inputs[c], pass);
  kernel.transform = transform;
  kernel.has_padded_pixels = plan_.writes_padding;
  for (const ConversionPlan::Output& output : stage.outputs)
    kernel.outputs[kernel.output_count++] = make_writer<Real>(output, pass);
  launch_conversion(stream, kernel, plan_.target_format.width, kernel.inputs[0].vertical.filter.target_count);
}

template <class Real>
FilterView<Real> ConversionStep::make_filter_view(u32 index) const {
  const ResamplingFilter& filter = plan_.filters[index];
  const DeviceFilter& tables = filters_[index];
  return {tables.first_taps,
          std::get<const Real*>(std::tuple(tables.float_weights, tables.double_weights)),
          filter.mapping.target.sample_count,
          filter.mapping.first_index,
          filter.mapping.end_index,
          filter.tap_count,
          filter.kind,
          filter.copy_offset};
}

template <class Real>
RowResampler<Real> ConversionStep::make_resampler(const ConversionPlan::Input& input, const Pass& pass) const {
  const ResamplingFilter& horizontal = plan_.filters[input.horizontal_filter];
  RowResampler<Real> resampler{
      {pass.select_rows(sources_[input.component_index], input.scale), static_cast<Real>(1 / input.scale.range),
       make_filter_view<Real>(input.vertical_filters[pass.filter_index])},
      make_filter_view<Real>(input.horizontal_filter),
      {},
      horizontal.first_interior_index,
      horizontal.interior_count};
  std::ranges::copy(horizontal.periodic_weights, resampler.periodic_weights);
  return resampler;
}

template <class Real>
RowWriter<Real> ConversionStep::make_writer(const ConversionPlan::Output& output, const Pass& pass) const {
  const SampleView& view = targets_[output.component_index];
  const double max_sample = (1U << view.depth) - 1;
  return {pass.select_rows(view, output.scale),
          {static_cast<Real>(output.scale.range / max_sample), static_cast<Real>(output.scale.zero_sample / max_sample),
           static_cast<float>(max_sample)}};
}

ValuePlane ConversionStep::Pass::select_rows(SampleView view, ConversionPlan::SampleScale scale) const {
  view.data += i64{first_row} * view.pitch;
  return {view, i64{row_step} * view.pitch, scale.zero_sample, find_vector_layout(view)};
}

}  // namespace j2k
