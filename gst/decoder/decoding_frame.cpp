#include "gst/decoder/decoding_frame.h"

#include "gst/common/logging.h"
#include "gst/common/memory/extra_chroma_row.h"
#include "gst/common/memory/fields.h"

namespace j2k {
namespace {

GstFlowReturn finish_decoded_frame(const DecodeContext& context, FramePtr frame, bool is_corrupted) {
  GstBuffer* output = frame->output_buffer;
  if (is_corrupted) GST_BUFFER_FLAG_SET(output, GST_BUFFER_FLAG_CORRUPTED);
  const GstVideoInfo& info = context.video.info;
  if (GST_VIDEO_INFO_IS_INTERLACED(&info)) copy_interlace_flags(output, frame->input_buffer);
  if (const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&info); order != GST_VIDEO_FIELD_ORDER_UNKNOWN) {
    GST_BUFFER_FLAG_UNSET(output, GST_VIDEO_BUFFER_FLAG_TFF);
    if (order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST) GST_BUFFER_FLAG_SET(output, GST_VIDEO_BUFFER_FLAG_TFF);
  }
  return gst_video_decoder_finish_frame(context.base, frame.release());
}

}  // namespace

DecodingFrame::DecodingFrame(DecodeContext& context, FramePtr& frame, FramePosition position,
                             std::unique_ptr<CodedFrame>& input, LaunchPolicy launch_policy)
    : context_(context), position_(position) {
  submit(frame->output_buffer, *input, launch_policy);
  frame_ = std::move(frame);
  input_ = std::move(input);
}

void DecodingFrame::submit(GstBuffer* output, const CodedFrame& input, LaunchPolicy launch_policy) {
  const Picture& picture =
      pixels_.emplace(output, context_.video, GST_MAP_WRITE, context_.cuda_context, context_.stats).get_picture();
  decoded_.emplace();
  if (!input.fields) {
    return decoded_->add(context_.decoder->submit(
        input.get_codestream(), get_frame_picture(picture, context_.video.info, input.buffer.get()), launch_policy));
  }
  const GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER(&context_.video.info);
  for (const int field_index : {0, 1}) {
    decoded_->add(context_.decoder->submit(input.get_codestream(field_index),
                                           get_field_picture(picture, order, field_index), launch_policy));
  }
}

std::optional<Error> DecodingFrame::take_result() {
  if (!input_->fields && GST_VIDEO_INFO_IS_INTERLACED(&context_.video.info)) {
    // The row that the codestream stores is not converted, so it fits only unconverted frames.
    restore_extra_chroma_row(pixels_->get_picture(), context_.video.format,
                             context_.keeps_samples ? input_->get_codestream() : std::span<const uint8_t>());
  }
  pixels_.reset();
  std::optional<Error> codestream_error;
  if (input_->fields && input_->fields->is_field_missing)
    codestream_error = Error(ErrorCode::truncated, "one of its fields is missing");
  for (std::future<DecodeResult>& codestream : decoded_->get_futures()) {
    if (DecodeResult decoded = codestream.get(); !codestream_error)
      codestream_error = std::move(decoded.codestream_error);
  }
  return codestream_error;
}

GstFlowReturn DecodingFrame::push() {
  std::optional<Error> codestream_error;
  try {
    codestream_error = take_result();
  } catch (const std::exception& error) {
    return push_replacement(error);
  }
  const bool is_replacement = input_->is_replacement;
  if (!codestream_error && !is_replacement && GST_BUFFER_FLAG_IS_SET(frame_->input_buffer, GST_BUFFER_FLAG_CORRUPTED)) {
    codestream_error = Error(ErrorCode::truncated, "part of its data was lost upstream");
    ++context_.stats.damaged_frame_count;
  }
  input_.reset();
  if (codestream_error) {
    if (const GstFlowReturn flow = context_.error_policy.report_damaged_frame(*codestream_error, position_);
        flow != GST_FLOW_OK) {
      return flow;
    }
  } else if (!is_replacement) {
    context_.replacer.record_good_frame(frame_->input_buffer);
  }
  if (!is_replacement) context_.error_policy.record_output();
  context_.qos_policy.record_output(frame_.get(), has_waited_);
  return finish_decoded_frame(context_, std::move(frame_), is_replacement || codestream_error);
}

GstFlowReturn DecodingFrame::push_replacement(const std::exception& error) {
  const GstFlowReturn flow = context_.error_policy.report_lost_frame(frame_->input_buffer, error, position_);
  if (flow != GST_FLOW_OK) {
    gst_video_decoder_release_frame(context_.base, frame_.release());
    return flow;
  }
  if (!try_decode_last_good_frame()) fill_with_black(frame_->output_buffer, context_.video.info);
  return finish_decoded_frame(context_, std::move(frame_), true);
}

// Later frames are in flight, so the decoder cannot be replaced. This fails if the format has changed since that frame.
bool DecodingFrame::try_decode_last_good_frame() {
  GstBuffer* source = context_.replacer.get_last_good_frame();
  if (!source || FieldPair::from_buffer(source).has_value() != context_.flagged_field_order.has_value()) return false;
  try {
    input_ = std::make_unique<CodedFrame>(source);
    submit(frame_->output_buffer, *input_, LaunchPolicy::async);
    decoded_->wait();
    take_result();
    return true;
  } catch (const std::exception& error) {
    J2K_DEBUG(context_.base, "the last good frame cannot be decoded: %s", error.what());
    decoded_.reset();
    pixels_.reset();
    return false;
  }
}

GstFlowReturn BlackFrame::push() {
  fill_with_black(frame_->output_buffer, context_.video.info);
  return finish_decoded_frame(context_, std::move(frame_), true);
}

}  // namespace j2k
