// The encoder's first step: makes the pixels of each frame of a batch available to kernels.
#pragma once

#include <deque>
#include <optional>

#include "codec/pixel/convert/conversion_step.h"
#include "codec/pixel/device_picture.h"
#include "codec/pixel/xyz_tables.h"

namespace j2k {

class PictureReader {
 public:
  // `xyz` is set if the wavelet converts the pixels to X'Y'Z'.
  PictureReader(Device& device, Stats& stats, const PictureFormat& format,
                const std::optional<ConversionPlan>& conversion, const std::optional<XyzTables>& xyz,
                TableUploader& plan_tables, Stream& stream)
      : device_(device), stats_(stats), format_(format), color_map_(xyz ? xyz->add_to(plan_tables) : nullptr) {
    if (conversion) conversion_.emplace(device, *conversion, stream);
  }

  // Enqueues the upload, the unpacking and the conversion, where the picture needs them. The picture must outlive the
  // batch.
  void begin_frame(size_t slot_index, const Picture& picture, Stream& stream) {
    if (slot_index == slots_.size())
      slots_.push_back({{device_, format_, CodecDirection::encode, stats_}, Arena(device_)});
    Slot& slot = slots_[slot_index];
    slot.picture.attach(picture, stream);
    slot.picture.enqueue_input(stream);
    if (!conversion_) return;
    const std::vector<SampleView>& views = slot.picture.get_views();
    slot.converted_views = conversion_->allocate_coded_planes(views, CodecDirection::encode, slot.converted_planes);
    conversion_->enqueue(views, slot.converted_views, picture.structure, stream);
  }

  PictureView add_frame(size_t slot, TableUploader& tables) const {
    return {tables.add(conversion_ ? slots_[slot].converted_views : slots_[slot].picture.get_views()), color_map_};
  }

 private:
  struct Slot {
    DevicePicture picture;
    Arena converted_planes;
    std::vector<SampleView> converted_views = {};
  };

  Device& device_;
  Stats& stats_;
  const PictureFormat& format_;
  const ColorMap* color_map_;
  std::optional<ConversionStep> conversion_;
  std::deque<Slot> slots_;
};

}  // namespace j2k
