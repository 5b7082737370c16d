#include "gst/mxf/channel_layout.h"

#include <algorithm>
#include <array>

#include "gst/common/gst_ptr.h"

namespace j2k {
namespace {

using mxf::Channel;
using ChannelPosition = GstAudioChannelPosition;

// Caps cannot mix positioned and unpositioned channels. A channel that feeds no loudspeaker, such as the
// hearing-impaired one, therefore gets a position from this range, which audioconvert leaves out of a downmix.
constexpr int kFirstSparePosition = GST_AUDIO_CHANNEL_POSITION_TOP_SIDE_LEFT;
constexpr int kLastSparePosition = GST_AUDIO_CHANNEL_POSITION_SURROUND_RIGHT;

// The first channels of a DCP sound track, and the index of the rear pair of 7.1.
constexpr std::array kCinemaChannels = {Channel::left, Channel::right,         Channel::center,
                                        Channel::lfe,  Channel::left_surround, Channel::right_surround};
constexpr size_t kCinemaRearIndex = 10;

// The surround pair is the rear one, unless there is another rear pair.
std::optional<ChannelPosition> find_position(Channel channel, bool has_rear_pair) {
  switch (channel) {
    case Channel::left:
    case Channel::left_total:
      return GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT;
    case Channel::right:
    case Channel::right_total:
      return GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT;
    case Channel::center:
    case Channel::mono:
      return GST_AUDIO_CHANNEL_POSITION_FRONT_CENTER;
    case Channel::lfe:
      return GST_AUDIO_CHANNEL_POSITION_LFE1;
    case Channel::left_surround:
      return has_rear_pair ? GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT : GST_AUDIO_CHANNEL_POSITION_REAR_LEFT;
    case Channel::right_surround:
      return has_rear_pair ? GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT : GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT;
    case Channel::left_side_surround:
      return GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT;
    case Channel::right_side_surround:
      return GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT;
    case Channel::left_rear_surround:
      return GST_AUDIO_CHANNEL_POSITION_REAR_LEFT;
    case Channel::right_rear_surround:
      return GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT;
    default:
      return std::nullopt;
  }
}

Channel to_channel(ChannelPosition position, bool has_two_surround_pairs) {
  switch (position) {
    case GST_AUDIO_CHANNEL_POSITION_MONO:
      return Channel::mono;
    case GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT:
      return Channel::left;
    case GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT:
      return Channel::right;
    case GST_AUDIO_CHANNEL_POSITION_FRONT_CENTER:
      return Channel::center;
    case GST_AUDIO_CHANNEL_POSITION_LFE1:
      return Channel::lfe;
    case GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT:
      return has_two_surround_pairs ? Channel::left_side_surround : Channel::left_surround;
    case GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT:
      return has_two_surround_pairs ? Channel::right_side_surround : Channel::right_surround;
    case GST_AUDIO_CHANNEL_POSITION_REAR_LEFT:
      return has_two_surround_pairs ? Channel::left_rear_surround : Channel::left_surround;
    case GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT:
      return has_two_surround_pairs ? Channel::right_rear_surround : Channel::right_surround;
    default:
      return Channel::unknown;
  }
}

bool has_no_labels(const std::vector<Channel>& channels) {
  return std::ranges::all_of(channels, [](Channel channel) { return channel == Channel::unknown; });
}

// In a DCP, a channel's index says what it is.
void apply_cinema_defaults(std::vector<Channel>& channels) {
  if (channels.size() >= kCinemaChannels.size() && has_no_labels(channels))
    std::ranges::copy(kCinemaChannels, channels.begin());
}

std::optional<size_t> find_cinema_index(Channel channel) {
  switch (channel) {
    case Channel::mono:
      return find_cinema_index(Channel::center);
    case Channel::left_side_surround:
      return find_cinema_index(Channel::left_surround);
    case Channel::right_side_surround:
      return find_cinema_index(Channel::right_surround);
    case Channel::left_rear_surround:
      return kCinemaRearIndex;
    case Channel::right_rear_surround:
      return kCinemaRearIndex + 1;
    default:
      const auto* entry = std::ranges::find(kCinemaChannels, channel);
      return entry != kCinemaChannels.end() ? std::optional<size_t>(entry - kCinemaChannels.begin()) : std::nullopt;
  }
}

// Returns 5.1 or 7.1, with silence for the missing channels. Channels at spare positions fill the unused indices.
ChannelLayout arrange_cinema_channels(const std::vector<Channel>& channels, const GstAudioInfo& input) {
  ChannelLayout layout{{kCinemaChannels.begin(), kCinemaChannels.end()}, {}};
  const auto assign_channel = [&](size_t index, size_t input_index) {
    layout.channels.resize(std::max(layout.channels.size(), index + 1));
    layout.input_indices.resize(layout.channels.size());
    if (channels[input_index] != Channel::mono) layout.channels[index] = channels[input_index];
    layout.input_indices[index] = input_index;
  };
  for (size_t input_index = 0; input_index < channels.size(); ++input_index) {
    if (const std::optional<size_t> index = find_cinema_index(channels[input_index]))
      assign_channel(*index, input_index);
  }
  size_t index = kCinemaChannels.size();
  for (size_t input_index = 0; input_index < channels.size(); ++input_index) {
    if (channels[input_index] != Channel::unknown) continue;
    if (input.position[input_index] < kFirstSparePosition) {
      const StringPtr name(gst_audio_channel_positions_to_string(&input.position[input_index], 1));
      throw Error(ErrorCode::unsupported, "flavor=dcp has no channel for the position ", name.get(),
                  "; convert the sound to 5.1 or 7.1");
    }
    while (index < layout.input_indices.size() && layout.input_indices[index]) ++index;
    assign_channel(index, input_index);
  }
  return layout;
}

}  // namespace

std::vector<ChannelPosition> to_channel_positions(std::vector<Channel> channels, bool is_cinema) {
  if (channels.size() == 1) return {GST_AUDIO_CHANNEL_POSITION_MONO};
  if (channels.size() == 2 && has_no_labels(channels)) channels = {Channel::left, Channel::right};
  if (is_cinema) apply_cinema_defaults(channels);
  if (has_no_labels(channels)) return {};
  const bool has_rear_pair = std::ranges::count(channels, Channel::left_rear_surround) != 0;
  std::vector<ChannelPosition> positions;
  int spare_position = kFirstSparePosition;
  for (const Channel channel : channels) {
    const std::optional<ChannelPosition> position = find_position(channel, has_rear_pair);
    const bool is_spare = !position || std::ranges::count(positions, *position) != 0;
    if (is_spare && spare_position > kLastSparePosition) return {};
    positions.push_back(is_spare ? static_cast<ChannelPosition>(spare_position++) : *position);
  }
  return positions;
}

ChannelLayout choose_channel_layout(const GstAudioInfo& input, mxf::Flavor flavor) {
  const std::span<const ChannelPosition> positions(input.position, input.channels);
  const bool has_two_surround_pairs = std::ranges::count(positions, GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT) != 0 &&
                                      std::ranges::count(positions, GST_AUDIO_CHANNEL_POSITION_REAR_LEFT) != 0;
  ChannelLayout layout;
  for (const ChannelPosition position : positions) {
    layout.input_indices.emplace_back(layout.channels.size());
    layout.channels.push_back(to_channel(position, has_two_surround_pairs));
  }
  if (positions.size() == 1 && has_no_labels(layout.channels)) layout.channels = {Channel::mono};
  if (flavor != mxf::Flavor::dcp) return layout;

  if (has_no_labels(layout.channels)) {
    apply_cinema_defaults(layout.channels);
  } else if (layout.channels != std::vector{Channel::left, Channel::right}) {
    layout = arrange_cinema_channels(layout.channels, input);
  }
  layout.channels.resize(round_up(layout.channels.size(), 2));
  layout.input_indices.resize(layout.channels.size());
  return layout;
}

}  // namespace j2k
