// The caps and buffers of a track that is read from an MXF file.
#pragma once

#include <gst/audio/audio.h>

#include <optional>
#include <vector>

#include "container/mxf/frame.h"
#include "container/mxf/track.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/timeline.h"

namespace j2k {

// These contain every OutputStream's caps.
CapsPtr make_picture_output_caps();
CapsPtr make_sound_output_caps();

// A sound track, or one eye of a picture track.
class OutputStream {
 public:
  // `eye_index` is 1 for the right eye. Throws Error for sound that raw audio cannot describe.
  OutputStream(const mxf::FileDescription& file, size_t track_index, u32 eye_index = 0);

  GstCaps* get_caps() const { return caps_.get(); }
  bool is_sound() const { return audio_info_.has_value(); }
  // It counts frames, or samples of sound, and has no length.
  const FrameTimeline& get_timeline() const { return timeline_; }

  // Returns a buffer that shares the frame's bytes, whose channels it may reorder. It has the offsets and timestamps of
  // get_timeline(). A lost picture gives an empty buffer, which a decoder counts as damaged, and lost sound silence.
  BufferPtr make_buffer(const mxf::Frame& frame) const;
  // Returns the samples of a sound buffer from offset `first_sample` to before `end_sample`, or null if there are none.
  BufferPtr clip_sound(BufferPtr buffer, u64 first_sample, u64 end_sample) const;

 private:
  BufferPtr make_picture_buffer(const mxf::Frame& frame) const;
  BufferPtr make_sound_buffer(const mxf::Frame& frame) const;

  CapsPtr caps_;
  mxf::Rational frame_rate_;
  FrameTimeline timeline_;

  std::optional<u32> eye_index_;  // Set for a stereoscopic track.
  bool has_file_boxes_ = false;
  std::optional<mxf::Timecode> timecode_;

  std::optional<GstAudioInfo> audio_info_;
  std::vector<GstAudioChannelPosition> file_positions_;  // Empty if the channels need no reordering.
};

}  // namespace j2k
