// The decoder's last step: delivers the decoded components of each frame of a batch to the caller's picture.
#pragma once

#include <deque>
#include <optional>

#include "codec/pixel/channel_mapping.h"
#include "codec/pixel/convert/conversion_step.h"
#include "codec/pixel/device_picture.h"

namespace j2k {

class PictureWriter {
 public:
  PictureWriter(Device& device, Stats& stats, const DecoderConfig& config, Stream& stream)
      : device_(device), stats_(stats), config_(config) {
    if (config.conversion) conversion_.emplace(device, *config.conversion, stream);
  }

  void add_plan_tables(TableUploader& tables) { color_map_ = config_.xyz ? config_.xyz->add_to(tables) : nullptr; }

  // The caller configures the mapping before it calls `begin_frame`.
  ChannelMapping& get_channel_mapping(size_t slot) {
    if (slot == slots_.size())
      slots_.push_back({{device_, config_.get_output_format(), CodecDirection::decode, stats_}, Arena(device_)});
    return slots_[slot].mapping;
  }

  // The picture must outlive the batch.
  void begin_frame(size_t slot_index, const Picture& picture, ScratchPlan& scratch, Stream& stream) {
    Slot& slot = slots_[slot_index];
    slot.picture.attach(picture, stream);
    if (!config_.conversion || !config_.conversion->writes_padding) slot.picture.fill_padding_component(stream);
    slot.mapping.plan_scratch(scratch);
    if (!conversion_) return;
    slot.structure = picture.structure;
    slot.decoded_views =
        conversion_->allocate_coded_planes(slot.picture.get_views(), CodecDirection::decode, slot.decoded_planes);
  }

  // Returns the planes that the inverse transform writes.
  PictureView add_frame(size_t slot_index, TableUploader& tables) {
    Slot& slot = slots_[slot_index];
    return {slot.mapping.connect(conversion_ ? slot.decoded_views : slot.picture.get_views(), tables), color_map_};
  }

  void enqueue_output(size_t slot_index, Stream& stream) {
    Slot& slot = slots_[slot_index];
    slot.mapping.enqueue_remaps(stream);
    if (conversion_) conversion_->enqueue(slot.decoded_views, slot.picture.get_views(), slot.structure, stream);
    slot.picture.enqueue_output(stream);
  }

 private:
  struct Slot {
    DevicePicture picture;
    Arena decoded_planes;  // This and the next two members serve the conversion.
    std::vector<SampleView> decoded_views = {};
    PictureStructure structure = {};
    ChannelMapping mapping = {};
  };

  Device& device_;
  Stats& stats_;
  const DecoderConfig& config_;
  const ColorMap* color_map_ = nullptr;
  std::optional<ConversionStep> conversion_;
  std::deque<Slot> slots_;
};

}  // namespace j2k
