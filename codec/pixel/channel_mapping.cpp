#include "codec/pixel/channel_mapping.h"

#include <algorithm>
#include <utility>

#include "codec/runtime/kernel.h"

namespace j2k {
namespace {

// The result adds no bits if a shift gives the same samples.
BitReplication choose_replication(DepthScaling scaling, u8 source_depth, u8 target_depth) {
  const u8 repeated_bit_count = scaling == DepthScaling::full_range_chroma ? source_depth - 1 : source_depth;
  if (scaling == DepthScaling::shift || source_depth == target_depth || repeated_bit_count == 0) return {};
  return BitReplication::make(target_depth - source_depth, repeated_bit_count);
}

}  // namespace

void ChannelMapping::configure(const DecoderConfig& config, const SizParameters& siz, const DecodeWindow& window,
                               const std::vector<Channel>& channels, std::vector<PaletteColumn> palette) {
  const PictureFormat& format = config.format;
  palette_ = std::move(palette);
  areas_.clear();
  views_.clear();
  for (const ComponentParameters& component : siz.components) {
    areas_.push_back(window.get_component_area(component));
    views_.push_back(make_plane_view(areas_.back().x.size(), 2, component.depth));
  }

  const Rect image_area = window.get_component_area({});
  const auto make_axis = [](Interval source, Interval image, u32 output_subsampling, u32 source_subsampling) {
    const auto offset = static_cast<u32>(source.lo * source_subsampling - image.lo);
    return RemapKernel::Axis{
        static_cast<u32>(source.size()), output_subsampling, source_subsampling,
        output_subsampling == source_subsampling ? 0 : offset / output_subsampling * output_subsampling};
  };
  outputs_.clear();
  is_direct_ = format.components.size() == siz.components.size();
  std::vector<bool> is_used(siz.components.size());
  for (size_t c = 0; c < format.components.size(); ++c) {
    const ComponentFormat& target = format.components[c];
    const size_t source_index = get_source_component(c, config.image, format);
    const ComponentInfo& source = config.image.components[source_index];
    const u8 depth = config.xyz ? target.depth : std::min(source.depth, target.depth);
    Output output{channels[source_index],
                  depth,
                  choose_replication(config.depth_scalings[source_index], depth, target.depth),
                  ceil_div(format.height, target.sub_y),
                  {}};
    const Rect& area = areas_[output.channel.component_index];
    output.remap.x = make_axis(area.x, image_area.x, target.sub_x, source.sub_x);
    output.remap.y = make_axis(area.y, image_area.y, target.sub_y, source.sub_y);
    output.remap.width = ceil_div(format.width, target.sub_x);
    output.remap.discarded_bit_count = config.xyz ? 0 : source.depth - output.depth;
    is_direct_ = is_direct_ && output.remap.discarded_bit_count == 0 && !output.channel.palette_column &&
                 !is_used[output.channel.component_index] && source.width == output.remap.width &&
                 source.height == output.row_count;
    is_used[output.channel.component_index] = true;
    outputs_.push_back(output);
  }
}

void ChannelMapping::plan_scratch(ScratchPlan& scratch) {
  if (is_direct_) return;
  for (size_t c = 0; c < views_.size(); ++c) scratch.add(views_[c].data, views_[c].pitch * areas_[c].y.size());
}

const SampleView* ChannelMapping::connect(std::span<const SampleView> picture, TableUploader& tables) {
  std::vector<const u16*> device_columns;
  device_columns.reserve(palette_.size());
  for (const PaletteColumn& column : palette_) device_columns.push_back(tables.add(column.entries));

  for (size_t c = 0; c < outputs_.size(); ++c) {
    Output& output = outputs_[c];
    SampleView& target = output.remap.target = picture[c];
    target.shift += target.depth - output.depth - output.replication.added_bit_count;
    target.depth = output.depth;
    target.replication = output.replication;
    if (is_direct_) views_[output.channel.component_index] = target;
    output.remap.source = views_[output.channel.component_index];
    if (const auto column = output.channel.palette_column) {
      output.remap.palette = device_columns[*column];
      output.remap.palette_size = palette_[*column].entries.size();
    }
  }
  return tables.add(views_);
}

void ChannelMapping::enqueue_remaps(Stream& stream) const {
  if (is_direct_) return;
  for (const Output& output : outputs_) launch(stream, output.remap, output.row_count, 1);
}

}  // namespace j2k
