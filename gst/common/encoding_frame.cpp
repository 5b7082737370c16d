#include "gst/common/encoding_frame.h"

#include <utility>

#include "codec/api/comment_segment.h"
#include "gst/common/logging.h"
#include "gst/common/memory/fields.h"

namespace j2k {

GstMemory* wrap_encoded_frame(EncodedFrame encoded, const std::string& comment) {
  if (!comment.empty()) {
    auto* bytes = new std::vector(insert_comment({encoded.data.get(), encoded.size}, comment));
    return gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, bytes->data(), bytes->size(), 0, bytes->size(), bytes,
                                  [](gpointer data) { delete static_cast<std::vector<uint8_t>*>(data); });
  }
  auto* owner = new Allocation(std::move(encoded.data));
  return gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, owner->get(), encoded.size, 0, encoded.size, owner,
                                [](gpointer data) { delete static_cast<Allocation*>(data); });
}

EncodingFrame::EncodingFrame(GstVideoEncoder* base, FramePtr& frame, const RawVideo& video, GstCudaContext* context,
                             Stats& stats, const Submit& submit, LaunchPolicy launch_policy)
    : base_(base), pixels_(std::in_place, frame->input_buffer, video, GST_MAP_READ, context, stats) {
  submit(pixels_->get_picture(), launch_policy, output_);
  frame_ = std::move(frame);
}

GstFlowReturn EncodingFrame::push() {
  pixels_.reset();
  frame_->output_buffer = gst_buffer_new();
  for (std::future<EncodedFrame>& codestream : output_.codestreams.get_futures())
    gst_buffer_append_memory(frame_->output_buffer, wrap_encoded_frame(codestream.get(), output_.comment));
  J2K_LOG(base_, "frame %u: %zu codestream bytes", frame_->system_frame_number,
          gst_buffer_get_size(frame_->output_buffer));
  copy_interlace_flags(frame_->output_buffer, frame_->input_buffer);
  GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame_.get());
  return gst_video_encoder_finish_frame(base_, frame_.release());
}

}  // namespace j2k
