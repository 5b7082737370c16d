// The base class of the elements that encode raw video.
#pragma once

#include <utility>

#include "gst/common/element_type.h"
#include "gst/common/encoding_frame.h"

namespace j2k {

class EncoderElementBase : public CodecElementBase {
 public:
  using Base = GstVideoEncoder;
  using BaseClass = GstVideoEncoderClass;

  // Calls `encode_frame`. If that throws, pushes the earlier frames, drops `frame` and rethrows.
  GstFlowReturn handle_frame(FramePtr frame);

 protected:
  explicit EncoderElementBase(Base* base)
      : CodecElementBase(GST_ELEMENT_CAST(base), base->sinkpad, &base->stream_lock), base_(base) {}

  // Proposes a buffer pool and GstVideoCropMeta support to upstream.
  template <class Element>
  static void connect_allocation(BaseClass* klass) {
    using Type = ElementType<Element>;
    klass->propose_allocation = [](Base* base, GstQuery* query) -> gboolean {
      return Type::get_impl(base).propose_allocation(query);
    };
    // The crop must not be applied again after decoding.
    klass->transform_meta = [](Base* base, GstVideoCodecFrame* frame, GstMeta* meta) -> gboolean {
      return meta->info->api != GST_VIDEO_CROP_META_API_TYPE &&
             Type::get_parent_class().transform_meta(base, frame, meta);
    };
  }

  Base* get_base() const { return base_; }
  // Returns the width and height to encode: those of the buffer's crop meta if it has one, otherwise those of `info`.
  static std::pair<uint32_t, uint32_t> get_visible_size(GstBuffer* buffer, const GstVideoInfo& info);
  // Waits for queue capacity, and takes ownership of `frame` unless it throws. `video.format` has the visible size.
  void submit(FramePtr& frame, const RawVideo& video, const EncodingFrame::Submit& submit_to_codec);

 private:
  // Configures the element for the frame, and calls `submit`.
  virtual void encode_frame(FramePtr& frame) = 0;

  void report_latency(GstClockTime min, GstClockTime max) override { gst_video_encoder_set_latency(base_, min, max); }
  bool propose_allocation(GstQuery* query) const;

  Base* base_;
};

}  // namespace j2k
