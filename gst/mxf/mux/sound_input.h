// An audio pad of j2kmxfmux: gives continuous samples in the file's format and channel order.
#pragma once

#include <gst/audio/audio.h>
#include <gst/base/gstadapter.h>

#include <optional>

#include "gst/mxf/channel_layout.h"
#include "gst/mxf/mux/mux_input.h"

namespace j2k {

CapsPtr make_sound_input_caps(mxf::Flavor flavor);

class SoundInput : public MuxInput {
 public:
  // The pad must have caps. Throws Error if the flavor cannot hold its channels.
  SoundInput(MuxInput input, mxf::Flavor flavor);

  const mxf::SoundTrack& get_track() const { return track_; }

  // Returns false if it needs more input to know the file's samples before `end_sample`. Sets `origin` if that is
  // unset.
  bool prepare_samples(u64 end_sample, std::optional<i64>& origin);
  // Counts the prepared samples from the start of the file.
  u64 get_end_sample() const { return end_sample_; }
  // Appends silence after the input has ended, with a warning if it exceeds a rounding difference.
  void pad_samples(u64 end_sample);
  // Returns the prepared samples before `end_sample` that have not been taken, or null if there are none.
  BufferPtr take_samples(u64 end_sample);
  // Returns false if it needs more input. Otherwise it posts a warning if sound that continues after the samples taken
  // is lost.
  bool discard_remainder(std::optional<i64>& origin);

 private:
  void configure_input(GstCaps* caps);
  void add_buffer(BufferPtr buffer, std::optional<i64>& origin);
  // Returns how many of the `sample_count` samples at `position` overlap earlier ones.
  u64 align_to(i64 position, u64 sample_count, bool is_discontinuous);
  BufferPtr convert_samples(BufferPtr buffer, u64 sample_count) const;
  void append_silence(u64 sample_count);
  u64 count_samples_in(u32 milliseconds) const { return u64{track_.sample_rate} * milliseconds / 1000; }
  std::string format_position(u64 sample_index) const;

  mxf::Flavor flavor_;
  mxf::SoundTrack track_;
  ChannelLayout layout_;
  CapsPtr input_caps_;
  GstAudioInfo input_info_{};
  Handle<GstAudioConverter, gst_audio_converter_free> converter_;  // Null if the input has the file's format.

  Handle<GstAdapter, g_object_unref> adapter_{gst_adapter_new()};
  u64 taken_sample_count_ = 0, end_sample_ = 0;
  std::optional<u64> input_end_sample_;  // Set once padding has begun.
  bool has_input_ = false;
  bool is_aligned_ = false;  // Whether the last buffer's samples were used.
  bool has_warned_of_overlap_ = false, has_warned_of_length_ = false;
};

}  // namespace j2k
