#include "codec/pixel/convert/conversion_plan.h"

#include <algorithm>
#include <cmath>

namespace j2k {
namespace {

// The samples of a component on one axis.
struct ComponentAxis {
  u32 subsampling = 1;
  double site = 0;  // The position of sample 0 among its pixels.
  u32 sample_count = 0;
};
struct ComponentGeometry {
  ComponentAxis x, y;
};

// How one axis of the source picture maps to the target's pixels.
struct PictureAxis {
  u32 source_origin, source_size, discarded_level_count, target_start, target_size;
};
struct PictureGeometry {
  PictureAxis x, y;
};

ComponentGeometry get_component_geometry(const PictureFormat& format, size_t index, ChromaSite site) {
  const ComponentFormat& component = format.components[index];
  const bool is_left = site != ChromaSite::center && site != ChromaSite::top;
  const bool is_top = site != ChromaSite::center && site != ChromaSite::left;
  const auto make_axis = [](u32 subsampling, bool is_cosited, u32 size) {
    return ComponentAxis{subsampling, is_cosited ? 0 : (subsampling - 1) / 2.0, ceil_div(size, subsampling)};
  };
  return {make_axis(component.sub_x, is_left, format.width), make_axis(component.sub_y, is_top, format.height)};
}

// Positions are in source pixels, with the centre of the first at 0. The wavelet's low-pass samples lie on multiples of
// their spacing on the reference grid. A target sample belongs to the picture if one of its pixels does.
AxisMapping map_axis(const ComponentAxis& source, const ComponentAxis& target, const PictureAxis& picture) {
  const u64 source_spacing = u64{source.subsampling} << picture.discarded_level_count;
  const u64 source_offset = round_up(u64{picture.source_origin}, source_spacing) - picture.source_origin;
  const double pixel_size = static_cast<double>(picture.source_size) / picture.target_size;
  return {{static_cast<double>(source_offset) + source.site, static_cast<double>(source_spacing), source.sample_count},
          {(target.site - picture.target_start + 0.5) * pixel_size - 0.5, target.subsampling * pixel_size,
           target.sample_count},
          picture.target_start / target.subsampling,
          ceil_div(picture.target_start + picture.target_size, target.subsampling)};
}

// A field has every second row of each component of its frame. `rows` are those of the field itself if `is_field`.
AxisMapping map_field_axis(ComponentAxis source, ComponentAxis target, PictureAxis rows, u32 parity, bool is_field) {
  for (ComponentAxis* axis : {&source, &target}) {
    axis->site += parity * axis->subsampling;
    axis->subsampling *= 2;
    if (!is_field) axis->sample_count = (axis->sample_count + 1 - parity) / 2;
  }
  rows.source_origin = is_field ? 2 * (rows.source_origin % (1U << 31)) : 0;
  if (is_field) {
    for (u32* size : {&rows.source_size, &rows.target_start, &rows.target_size}) *size *= 2;
  }
  AxisMapping mapping = map_axis(source, target, rows);
  const u32 subsampling = target.subsampling / 2;
  const auto count_field_rows = [&](u32 frame_row_count) { return (frame_row_count + 1 - parity) / 2; };
  mapping.end_index =
      std::min(ceil_div(count_field_rows(rows.target_start + rows.target_size), subsampling), target.sample_count);
  mapping.first_index = std::min(count_field_rows(rows.target_start) / subsampling, mapping.end_index);
  return mapping;
}

ConversionPlan::SampleScale get_sample_scale(const PictureFormat& format, size_t index,
                                             const PictureMetadata& metadata) {
  const int depth = format.components[index].depth;
  const i32 max_sample = (1 << depth) - 1;
  if (index >= count_color_components(metadata.model)) return {max_sample, static_cast<double>(max_sample)};
  const bool is_chroma = metadata.model == ColorModel::yuv && index != 0;
  const bool is_limited = metadata.range == ColorRange::limited;
  return {is_chroma    ? 1 << (depth - 1)
          : is_limited ? (1 << depth) / 16
                       : 0,
          is_limited ? std::ldexp(is_chroma ? 224 : 219, depth - 8) : max_sample};
}

bool is_padded_rgb8(const PictureFormat& format) {
  return format.color == ColorModel::rgb && format.padding_component && format.components.size() == 3 &&
         std::ranges::all_of(format.components, [&](const ComponentFormat& c) {
           return c.plane_index == format.padding_component->plane_index && c.sample_stride == 4 && c.offset < 4 &&
                  c.word_bytes == 1 && c.depth == 8 && c.sub_x == 1 && c.sub_y == 1 && !c.is_signed &&
                  !format.is_packed();
         });
}

void validate_conversion(const PictureFormat& source, const PictureFormat& target, const ColorEndpoints& colors,
                         const Region& area) {
  source.validate();
  target.validate();
  if (source.has_floats() || target.has_floats()) {
    throw Error(ErrorCode::unsupported,
                "half floats are not converted or scaled: both pictures must have the same size, colours and is_float");
  }
  const u32 source_count = count_color_components(colors.source.model);
  const u32 target_count = count_color_components(colors.target.model);
  if (source.components.size() < source_count || target.components.size() < target_count ||
      target.components.size() > target_count + 1) {
    throw Error(ErrorCode::invalid_argument, "cannot convert ", source.components.size(), " components to ",
                target.components.size(), ": the colour models require at least ", source_count, ", and ", target_count,
                " or ", target_count + 1);
  }
  if (area.width == 0 || area.height == 0 || u64{area.x} + area.width > target.width ||
      u64{area.y} + area.height > target.height) {
    throw Error(ErrorCode::invalid_argument, "the picture area of ", area.width, "x", area.height, " at ", area.x, ",",
                area.y, " is empty or exceeds the frame of ", target.width, "x", target.height);
  }
}

class ConversionPlanBuilder {
  using Input = ConversionPlan::Input;
  using Output = ConversionPlan::Output;

 public:
  ConversionPlanBuilder(ConversionPlan& plan, const ColorEndpoints& colors, const SourceWindow& window,
                        const Region& area)
      : plan_(plan),
        colors_(colors),
        picture_{{window.area.x, window.area.width, window.discarded_level_count, area.x, area.width},
                 {window.area.y, window.area.height, window.discarded_level_count, area.y, area.height}},
        pixel_grid_{{.sample_count = plan.target_format.width}, {.sample_count = plan.target_format.height}} {}

  void add_color_stage(const ColorTransform& transform) {
    const u32 width = plan_.target_format.width, height = plan_.target_format.height;
    const bool needs_double = transform.linear_stage && colors_.target.model != ColorModel::xyz &&
                              plan_.target_format.components[0].depth > 8;
    ConversionPlan::ColorStage stage{transform, needs_double};
    for (u32 c = 0; c < 3; ++c)
      stage.inputs[c] = make_source_input(c < count_color_components(colors_.source.model), c, pixel_grid_);
    for (u32 c = 0; c < count_color_components(colors_.target.model); ++c) {
      const ComponentGeometry target = get_target_geometry(c);
      if (target.x.subsampling == 1 && target.y.subsampling == 1) {
        stage.outputs.push_back(make_output(c));
        continue;
      }
      const u32 plane_index = plan_.intermediate_plane_count++;
      stage.outputs.push_back({static_cast<u32>(plan_.target_format.components.size()) + plane_index, {}});
      const Input input = make_input(plan_.source_format.components.size() + plane_index, {}, pixel_grid_, target,
                                     {{0, width, 0, 0, width}, {0, height, 0, 0, height}});
      plan_.resamplings.push_back({input, make_output(c)});
    }
    plan_.color_stage = std::move(stage);
  }

  // Without a source, the component's value is 0.
  void add_resampling(bool has_source, u32 source_index, u32 target_index) {
    ConversionPlan::Resampling resampling{
        make_source_input(has_source, source_index, get_target_geometry(target_index)), make_output(target_index)};
    const Input& input = resampling.input;
    resampling.is_identity = input.scale == resampling.output.scale &&
                             plan_.filters[input.horizontal_filter].is_identity() &&
                             plan_.filters[input.vertical_filters[0]].is_identity();
    plan_.resamplings.push_back(resampling);
  }

 private:
  ComponentGeometry get_target_geometry(u32 index) const {
    return get_component_geometry(plan_.target_format, index, colors_.target.chroma_site);
  }
  Output make_output(u32 index) const { return {index, get_sample_scale(plan_.target_format, index, colors_.target)}; }

  Input make_source_input(bool has_source, u32 index, const ComponentGeometry& target) {
    if (!has_source) index = 0;
    const PictureFormat& format = plan_.source_format;
    Input input = make_input(index, get_sample_scale(format, index, colors_.source),
                             get_component_geometry(format, index, colors_.source.chroma_site), target, picture_);
    if (has_source) return input;
    AxisMapping empty_mapping = plan_.filters[input.horizontal_filter].mapping;
    empty_mapping.end_index = empty_mapping.first_index;
    input.horizontal_filter = add_filter(empty_mapping);
    return input;
  }

  Input make_input(u32 index, ConversionPlan::SampleScale scale, const ComponentGeometry& source,
                   const ComponentGeometry& target, const PictureGeometry& picture) {
    Input input{index, scale, add_filter(map_axis(source.x, target.x, picture.x))};
    input.vertical_filters.fill(add_filter(map_axis(source.y, target.y, picture.y)));
    if (!plan_.has_interleaved_fields && !plan_.is_field) return input;
    for (u32 parity = 0; parity < 2; ++parity)
      input.vertical_filters[1 + parity] =
          add_filter(map_field_axis(source.y, target.y, picture.y, parity, plan_.is_field));
    return input;
  }

  // Components share equal filters, which saves their computation and cache space.
  u32 add_filter(const AxisMapping& mapping) {
    const auto index = std::ranges::find(plan_.filters, mapping, &ResamplingFilter::mapping) - plan_.filters.begin();
    if (index == std::ssize(plan_.filters)) plan_.filters.emplace_back(mapping);
    return index;
  }

  ConversionPlan& plan_;
  const ColorEndpoints& colors_;
  PictureGeometry picture_;
  ComponentGeometry pixel_grid_;
};

}  // namespace

ConversionPlan::ConversionPlan(const PictureDescription& source, const PictureDescription& target,
                               const ConversionOptions& options)
    : source_format(source.format), target_format(target.format), is_field(source.metadata.unit == PictureUnit::field) {
  ColorEndpoints colors(get_metadata_with_model(source), get_metadata_with_model(target));
  colors.source_colorimetry = options.source_colorimetry;
  const Region area = options.target_area.value_or(Region{0, 0, target_format.width, target_format.height});
  validate_conversion(source_format, target_format, colors, area);
  const auto has_two_rows = [&](const ComponentFormat& c) { return source_format.height > c.sub_y; };
  has_interleaved_fields = has_interlaced_frames(source.metadata) && target_format.height > 1 &&
                           std::ranges::all_of(source_format.components, has_two_rows);

  ConversionPlanBuilder builder(
      *this, colors, options.source_window.value_or(SourceWindow{{0, 0, source_format.width, source_format.height}}),
      area);
  const u32 source_count = count_color_components(colors.source.model);
  const u32 target_count = count_color_components(colors.target.model);
  const ColorTransform transform(colors);
  if (const auto sources = transform.find_component_sources()) {
    for (u32 c = 0; c < target_count; ++c) builder.add_resampling((*sources)[c] < source_count, (*sources)[c], c);
  } else {
    builder.add_color_stage(transform);
    writes_padding = is_padded_rgb8(target_format) && colors.target.model == ColorModel::rgb;
  }
  if (target_format.components.size() > target_count)
    builder.add_resampling(source_format.components.size() > source_count, source_count, target_count);
}

}  // namespace j2k
