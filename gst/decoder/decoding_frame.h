// The decoder's frames in flight.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "codec/api/decoder.h"
#include "gst/common/memory/mapped_picture.h"
#include "gst/common/output_queue.h"
#include "gst/decoder/coded_frame.h"
#include "gst/decoder/decode_error_policy.h"
#include "gst/decoder/frame_replacer.h"
#include "gst/decoder/qos_policy.h"

namespace j2k {

// What the frames in flight share. The members from `decoder` on change only while no frame is in flight.
struct DecodeContext {
  GstVideoDecoder* base;
  GstCudaContext* cuda_context;
  Stats& stats;
  QosPolicy& qos_policy;
  DecodeErrorPolicy error_policy;
  FrameReplacer replacer;

  std::unique_ptr<Decoder> decoder = nullptr;
  RawVideo video = {};
  std::optional<GstVideoFieldOrder> flagged_field_order = std::nullopt;  // Set if the frames are pairs of fields.
  bool keeps_samples = true;                                             // See OutputFormat.
};

class DecodingFrame final : public PendingFrame {
 public:
  // Decodes `input` into the frame's output buffer. Takes ownership of `frame` and `input` unless it throws.
  DecodingFrame(DecodeContext& context, FramePtr& frame, FramePosition position, std::unique_ptr<CodedFrame>& input,
                LaunchPolicy launch_policy);

  bool wait() override { return has_waited_ = decoded_->wait(); }
  GstFlowReturn push() override;

 private:
  void submit(GstBuffer* output, const CodedFrame& input, LaunchPolicy launch_policy);
  // Returns the first recoverable error. Throws if there is no picture.
  std::optional<Error> take_result();
  GstFlowReturn push_replacement(const std::exception& error);
  bool try_decode_last_good_frame();

  DecodeContext& context_;
  FramePosition position_;
  bool has_waited_ = false;
  FramePtr frame_;
  std::unique_ptr<CodedFrame> input_;
  std::optional<MappedPicture> pixels_;
  std::optional<FutureGroup<DecodeResult>> decoded_;
};

// A frame that cannot be decoded and has no good frame before it.
class BlackFrame final : public PendingFrame {
 public:
  BlackFrame(DecodeContext& context, FramePtr frame) : context_(context), frame_(std::move(frame)) {}

  bool wait() override { return false; }
  GstFlowReturn push() override;

 private:
  DecodeContext& context_;
  FramePtr frame_;
};

// A frame that QoS skips. It stays in the queue, since its pending events must be pushed in order.
class SkippedFrame final : public PendingFrame {
 public:
  SkippedFrame(GstVideoDecoder* base, FramePtr frame) : base_(base), frame_(std::move(frame)) {}

  bool wait() override { return false; }
  GstFlowReturn push() override { return gst_video_decoder_drop_frame(base_, frame_.release()); }

 private:
  GstVideoDecoder* base_;
  FramePtr frame_;
};

}  // namespace j2k
