// Converts between MCA channel labels and GStreamer's channel positions.
#pragma once

#include <gst/audio/audio.h>

#include <optional>
#include <vector>

#include "container/mxf/writer.h"

namespace j2k {

// Returns the position of each channel, in the file's order, or nothing if the channels are unpositioned.
std::vector<GstAudioChannelPosition> to_channel_positions(std::vector<mxf::Channel> channels, bool is_cinema);

// The channels of a sound track that is to be written.
struct ChannelLayout {
  std::vector<mxf::Channel> channels;
  std::vector<std::optional<size_t>> input_indices;  // For each of `channels`; unset for a silent one.

  bool operator==(const ChannelLayout&) const = default;
};

// Throws Error if a DCP has no channel for one of the positions.
ChannelLayout choose_channel_layout(const GstAudioInfo& input, mxf::Flavor flavor);

}  // namespace j2k
