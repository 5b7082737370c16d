// Frames in memory, and the pipelines that consume and produce them.
#pragma once

#include <gst/video/video.h>

#include <functional>
#include <string>
#include <vector>

#include "bench/inputs/pictures.h"
#include "bench/runners/buffers.h"
#include "gst/common/memory/mapped_picture.h"

namespace j2k::bench {

// Raw or coded frames, in decoding order. They have timestamps only if they come from a pipeline.
struct Clip {
  std::shared_ptr<GstCaps> caps;
  std::vector<BufferRef> frames = {};
};

RawVideo get_raw_video(const Clip& clip);
// Uses kFrameRate if `caps` has no frame rate.
GstClockTime get_frame_period(const GstCaps* caps);

// Returns the first and the last picture, as BT.709 in system memory. RGB is full-range.
Clip make_raw_clip(SourcePictures& pictures, GstVideoFormat format, FrameSize size);
// Returns `clip`, which is BT.709 YCbCr, in `format` on the CPU backend. An RGB `format` contains X'Y'Z'.
Clip convert_clip(const Clip& clip, GstVideoFormat format);
// Returns copies of the frames as the codec reads them fastest: pixels in device memory, codestreams in pinned memory.
Clip upload_clip(const Clip& clip, Machine& machine);
// Reads the frame from system or CUDA memory.
Samples read_samples(const Clip& clip, size_t frame_index);

// The source of a pipeline, and any demuxer.
struct PipelineInput {
  std::string description = {};  // Elements that read files. If it is empty, the source repeats `clip`.
  Clip clip = {};
  size_t frame_count = 0;  // The frames before EOS.
};

// Runs pipelines until EOS. Its methods may run concurrently, and throw the errors of ParsedPipeline.
struct PipelineLauncher {
  // It runs on a streaming thread. If it returns false, EOS replaces `frame`.
  using FrameCallback = std::function<bool(const BufferRef& frame)>;

  bool uses_gpu = false;
  Seconds timeout{};

  // Runs `input ! elements`. One of the elements is named `output`: its input frames are passed to `on_frame`, and its
  // input caps are returned.
  std::shared_ptr<GstCaps> run_pipeline(const PipelineInput& input, std::string elements,
                                        const FrameCallback& on_frame) const;
  // Returns the output of `input ! elements`, up to the first key frame after `min_frame_count` frames.
  Clip collect_frames(const PipelineInput& input, const std::string& elements, size_t min_frame_count) const;
};

}  // namespace j2k::bench
