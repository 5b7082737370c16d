// Maps the components of one decoded frame to the components of the caller's picture.
#pragma once

#include <span>
#include <vector>

#include "codec/layout/output_description.h"
#include "codec/pixel/decoder_config.h"
#include "codec/pixel/remap_kernel.h"
#include "codec/runtime/scratch_plan.h"

namespace j2k {

// Where the two match sample for sample, the inverse transform writes directly into the picture. Otherwise it writes
// intermediate planes, and RemapKernel fills the picture from those.
class ChannelMapping {
 public:
  void configure(const DecoderConfig& config, const SizParameters& siz, const DecodeWindow& window,
                 const std::vector<Channel>& channels, std::vector<PaletteColumn> palette);
  void plan_scratch(ScratchPlan& scratch);
  // `picture` has a view of each component of the format. Returns the device address of the views that the inverse
  // transform writes, by component of the codestream.
  const SampleView* connect(std::span<const SampleView> picture, TableUploader& tables);
  void enqueue_remaps(Stream& stream) const;

 private:
  struct Output {
    Channel channel;
    u8 depth;  // The bits that are kept of each decoded sample.
    BitReplication replication;
    u32 row_count;
    RemapKernel remap;
  };

  bool is_direct_ = true;
  std::vector<Output> outputs_;
  std::vector<PaletteColumn> palette_;
  // These two are indexed by component of the codestream.
  std::vector<SampleView> views_;
  std::vector<Rect> areas_;
};

}  // namespace j2k
