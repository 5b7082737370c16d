#include "gst/common/encoder_element_base.h"

#include <algorithm>
#include <array>

#include "gst/common/memory/crop.h"
#include "gst/common/memory/pools.h"
#include "gst/common/upstream_filters.h"

namespace j2k {
namespace {

// Overlays and other in-place filters forward the allocation query, but ignore GstVideoCropMeta. These elements either
// do not access the pixels, or remove the meta from the query when they do.
bool is_crop_meta_safe(const UpstreamElement& filter) {
  constexpr auto kFactories = std::to_array<std::string_view>(
      {"capsfilter", "clocksync", "identity", "input-selector", "multiqueue", "output-selector", "queue", "queue2",
       "tee", "valve", "videoconvert", "videoconvertscale", "videorate", "videoscale"});
  return std::ranges::count(kFactories, filter.factory) != 0;
}

}  // namespace

GstFlowReturn EncoderElementBase::handle_frame(FramePtr frame) {
  try {
    encode_frame(frame);
  } catch (const std::exception&) {
    get_queue().drain();
    gst_video_encoder_finish_frame(base_, frame.release());  // A frame with no output buffer is dropped.
    throw;
  }
  return get_queue().take_flow();
}

std::pair<uint32_t, uint32_t> EncoderElementBase::get_visible_size(GstBuffer* buffer, const GstVideoInfo& info) {
  if (const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer)) return {crop->width, crop->height};
  return {info.width, info.height};
}

void EncoderElementBase::submit(FramePtr& frame, const RawVideo& video, const EncodingFrame::Submit& submit_to_codec) {
  get_queue().submit(get_max_frames_in_flight(), [&](LaunchPolicy launch_policy) {
    return std::make_unique<EncodingFrame>(base_, frame, video, get_backend().get_cuda_context(), *get_stats(),
                                           submit_to_codec, launch_policy);
  });
}

bool EncoderElementBase::propose_allocation(GstQuery* query) const {
  // Upstream needs one more buffer for the frame that waits for queue capacity.
  if (!propose_pool(query, get_backend(), get_max_frames_in_flight() + 1)) return false;
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  if (GstVideoInfo info; gst_video_info_from_caps(&info, caps) && can_crop_at_any_column(info) &&
                         std::ranges::all_of(list_upstream_filters(base_->sinkpad, "videocrop"), is_crop_meta_safe)) {
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr);
  }
  return true;
}

}  // namespace j2k
