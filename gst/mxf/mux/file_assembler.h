// Interleaves the inputs of j2kmxfmux into one file.
#pragma once

#include <gst/base/gstaggregator.h>

#include <optional>
#include <vector>

#include "container/mxf/writer.h"
#include "gst/mxf/mux/mux_properties.h"
#include "gst/mxf/mux/picture_input.h"
#include "gst/mxf/mux/sound_input.h"

namespace j2k {

inline constexpr const char *kLeftPadName = "video", *kRightPadName = "video_right";

class FileAssembler {
 public:
  // Each sink pad must have a buffer or EOS. Throws Error if the flavor does not allow the pads or the sink.
  FileAssembler(GstAggregator* aggregator, MuxProperties properties);

  // Writes all that the queued input allows. Returns GST_FLOW_EOS when the file is complete. `frame_count` is the
  // current value of that property.
  GstFlowReturn write_frames(u64 frame_count);

 private:
  bool prepare_pictures();
  mxf::WriterSettings make_writer_settings() const;
  u64 get_end_sample(const SoundInput& sound, u64 frame_count) const;
  GstFlowReturn write_frame(bool pads_sound);
  GstFlowReturn finish_file();
  void rewind_output();

  GstAggregator* aggregator_;
  MuxProperties properties_;
  bool is_seekable_;
  std::vector<PictureInput> pictures_;  // The left eye is first.
  std::vector<SoundInput> sounds_;

  std::optional<i64> origin_;
  FrameRate frame_rate_;
  std::optional<mxf::Writer> writer_;  // Created with the first frame.
  u64 frame_index_ = 0;
};

}  // namespace j2k
