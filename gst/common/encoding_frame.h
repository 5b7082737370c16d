// An encoder's frame in flight.
#pragma once

#include <gst/video/video.h>

#include <functional>
#include <optional>
#include <string>

#include "codec/api/encoder.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/memory/mapped_picture.h"
#include "gst/common/output_queue.h"

namespace j2k {

// Unless `comment` is empty, it is added as a COM segment, which copies the codestream.
GstMemory* wrap_encoded_frame(EncodedFrame encoded, const std::string& comment = {});

// The output buffer has one GstMemory for each codestream.
class EncodingFrame final : public PendingFrame {
 public:
  struct Output {
    FutureGroup<EncodedFrame> codestreams;
    std::string comment;  // Unless it is empty, it is added to each codestream as a COM segment.
  };
  // Submits the picture, whole or as two fields, to a codec.
  using Submit = std::function<void(const Picture& picture, LaunchPolicy launch_policy, Output& output)>;

  // Takes ownership of `frame` unless it throws.
  EncodingFrame(GstVideoEncoder* base, FramePtr& frame, const RawVideo& video, GstCudaContext* context, Stats& stats,
                const Submit& submit, LaunchPolicy launch_policy);

  bool wait() override { return output_.codestreams.wait(); }
  GstFlowReturn push() override;

 private:
  GstVideoEncoder* base_;
  FramePtr frame_;
  std::optional<MappedPicture> pixels_;
  Output output_;
};

}  // namespace j2k
