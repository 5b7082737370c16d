// The sound functions of branches.h.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "codec/api/runtime.h"
#include "gst/common/memory/buffer_map.h"
#include "tools/cudaj2k/convert/branches.h"

namespace j2k::tool {
namespace {

// In these masks, GStreamer's order of the channels starts with SMPTE's: L, R, C, LFE, Ls, Rs.
constexpr uint64_t kStereoMask = 0x3, kSurround51Mask = 0x3F, kSurround71Mask = 0xC3F;

using MixMatrix = std::vector<std::vector<float>>;  // The gains by output channel, then by input channel.

struct ChannelMap {
  std::vector<int> source_indices;  // For each output channel. -1 is silence.
  uint64_t mask = 0;
};

ChannelMap make_identity_map(size_t channel_count, uint64_t mask) {
  ChannelMap map{std::vector<int>(channel_count), mask};
  std::ranges::iota(map.source_indices, 0);
  return map;
}

// Returns the index of the position's channel in 5.1, or -1.
int find_surround_index(GstAudioChannelPosition position) {
  switch (position) {
    case GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT:
      return 0;
    case GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT:
      return 1;
    case GST_AUDIO_CHANNEL_POSITION_FRONT_CENTER:
      return 2;
    case GST_AUDIO_CHANNEL_POSITION_LFE1:
      return 3;
    case GST_AUDIO_CHANNEL_POSITION_REAR_LEFT:
    case GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT:
      return 4;
    case GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT:
    case GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT:
      return 5;
    default:
      return -1;
  }
}

// Returns 0 if the channels have no positions.
uint64_t get_channel_mask(const GstAudioInfo& track) {
  guint64 mask = 0;
  if (!GST_AUDIO_INFO_IS_UNPOSITIONED(&track))
    gst_audio_channel_positions_to_mask(track.position, track.channels, FALSE, &mask);
  // qtdemux gives the 7.1 that FFmpeg writes these positions, although its channels are in GStreamer's order.
  constexpr uint64_t kQuickTime71Mask = 0xC000C0F;
  return mask == kQuickTime71Mask ? kSurround71Mask : mask;
}

// Channels without positions are taken to be in SMPTE's order.
ChannelMap map_channels(const Input& input, const GstAudioInfo& track, bool is_cinema) {
  const int channel_count = track.channels;
  if (channel_count == 1)
    return is_cinema ? ChannelMap{{-1, -1, 0, -1, -1, -1}, kSurround51Mask} : ChannelMap{{0, 0}, kStereoMask};
  if (channel_count == 2)
    return is_cinema ? ChannelMap{{0, 1, -1, -1, -1, -1}, kSurround51Mask} : ChannelMap{{0, 1}, kStereoMask};
  const uint64_t mask = get_channel_mask(track);
  // dcpsink arranges 7.1, and the further channels of a cinema track, such as that for the hearing impaired.
  if (mask == kSurround71Mask || (is_cinema && channel_count > 6 && (mask != 0 || input.kind == InputKind::package)))
    return make_identity_map(channel_count, mask);
  if (mask == 0 && channel_count == 6) return make_identity_map(channel_count, kSurround51Mask);

  ChannelMap map{std::vector(6, -1), kSurround51Mask};
  for (int i = 0; i < channel_count; ++i) {
    const int index = mask == 0 ? -1 : find_surround_index(track.position[i]);
    if (index < 0 || map.source_indices[index] >= 0) {
      throw Error(ErrorCode::unsupported, "the sound of ", input.location, " has ", channel_count,
                  " channels that are not mono, stereo, 5.1 or 7.1; pass a mix with --audio");
    }
    map.source_indices[index] = i;
  }
  return map;
}

MixMatrix make_routing_matrix(const ChannelMap& map, int input_channel_count) {
  MixMatrix matrix;
  for (const int source_index : map.source_indices) {
    matrix.emplace_back(input_channel_count);
    if (source_index >= 0) matrix.back()[source_index] = 1;
  }
  return matrix;
}

// Returns the gains into left and right (ITU-R BS.775). LFE is omitted, and so are the positions that j2kmxfdemux gives
// to channels without a loudspeaker.
std::pair<float, float> get_downmix_gains(GstAudioChannelPosition position) {
  constexpr float kHalfPower = std::numbers::sqrt2_v<float> / 2;
  switch (position) {
    case GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT:
    case GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT_OF_CENTER:
      return {1, 0};
    case GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT:
    case GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT_OF_CENTER:
      return {0, 1};
    case GST_AUDIO_CHANNEL_POSITION_FRONT_CENTER:
      return {kHalfPower, kHalfPower};
    case GST_AUDIO_CHANNEL_POSITION_REAR_LEFT:
    case GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT:
    case GST_AUDIO_CHANNEL_POSITION_TOP_FRONT_LEFT:
    case GST_AUDIO_CHANNEL_POSITION_TOP_REAR_LEFT:
      return {kHalfPower, 0};
    case GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT:
    case GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT:
    case GST_AUDIO_CHANNEL_POSITION_TOP_FRONT_RIGHT:
    case GST_AUDIO_CHANNEL_POSITION_TOP_REAR_RIGHT:
      return {0, kHalfPower};
    case GST_AUDIO_CHANNEL_POSITION_REAR_CENTER:
      return {0.5F, 0.5F};
    default:
      return {0, 0};
  }
}

MixMatrix make_downmix_matrix(uint64_t mask) {
  MixMatrix matrix(2);
  for (; mask != 0; mask &= mask - 1) {
    const auto [left, right] = get_downmix_gains(static_cast<GstAudioChannelPosition>(std::countr_zero(mask)));
    matrix[0].push_back(left);
    matrix[1].push_back(right);
  }
  return matrix;
}

std::string format_mix_matrix(const MixMatrix& matrix) {
  std::string rows;
  for (const std::vector<float>& gains : matrix) {
    std::string row;
    for (const float gain : gains) row += std::format("{}(float){}", row.empty() ? "" : ",", gain);
    rows += std::format("{}<{}>", rows.empty() ? "" : ",", row);
  }
  return "<" + rows + ">";
}

// Editors and broadcast formats store each channel as a track. Otherwise each track is a mix of its own.
size_t count_tracks_of_first_mix(const Input& input, const std::vector<GstAudioInfo>& tracks) {
  const auto is_multichannel = [](const GstAudioInfo& track) { return track.channels > 1; };
  const size_t mono_count = std::ranges::find_if(tracks, is_multichannel) - tracks.begin();
  if (mono_count > 2 && mono_count != 6) {
    throw Error(ErrorCode::unsupported, input.location, " has ", mono_count,
                " mono sound tracks, expected 1, 2 or 6; pass a mix with --audio");
  }
  const size_t track_count = std::max<size_t>(1, mono_count);
  if (track_count < tracks.size())
    print_message(std::format("using the first {} of {} sound tracks", track_count, tracks.size()));
  return track_count;
}

// Without dither and noise shaping, samples of up to 24 bits pass through floating point unchanged.
GstElement* add_sample_converter(Pipeline& pipeline) {
  return pipeline.add_element("audioconvert", {{"dithering", "none"}});
}

// audioconvert's own matrices are normalised, which makes a downmix of 5.1 about 10 dB too low.
GstElement* add_channel_mixer(Pipeline& pipeline, const MixMatrix& matrix) {
  GstElement* mixer = add_sample_converter(pipeline);
  set_properties(mixer, {{"mix-matrix", format_mix_matrix(matrix)}});
  return mixer;
}

// Takes stereo floats. The gain falls at once if a sample exceeds full scale, and then returns to 1 at 6 dB a second.
GstElement* add_peak_limiter(Pipeline& pipeline, int rate) {
  GstElement* element = pipeline.add_caps_filter(
      std::format("audio/x-raw,format=" GST_AUDIO_NE(F32) ",layout=interleaved,channels=2,channel-mask=(bitmask){:#x}",
                  kStereoMask));
  const double decay = std::exp2(-1.0 / rate);
  pipeline.add_probe(element, "src", GST_PAD_PROBE_TYPE_BUFFER,
                     [decay, peak = 1.0](GstPad* /*pad*/, GstPadProbeInfo* info) mutable {
                       info->data = gst_buffer_make_writable(GST_BUFFER(info->data));
                       const BufferMap map(GST_BUFFER(info->data), GST_MAP_READWRITE);
                       using StereoSample = std::array<float, 2>;
                       for (auto& [left, right] : std::span(reinterpret_cast<StereoSample*>(map.get_bytes().data()),
                                                            map.get_bytes().size() / sizeof(StereoSample))) {
                         peak = std::max<double>({1, peak * decay, std::abs(left), std::abs(right)});
                         left = static_cast<float>(left / peak);
                         right = static_cast<float>(right / peak);
                       }
                       return GST_PAD_PROBE_OK;
                     });
  return element;
}

GstElement* add_resampler(Pipeline& pipeline) { return pipeline.add_element("audioresample", {{"quality", "10"}}); }

// One demuxer delivers all tracks, and a file may interleave them coarsely.
GstElement* add_track_queue(Pipeline& pipeline) {
  return pipeline.add_element(
      "queue",
      {{"max-size-buffers", "0"}, {"max-size-bytes", "0"}, {"max-size-time", std::to_string(30 * GST_SECOND)}});
}

// With a fixed channel count, audioconvert never mixes to suit a muxer.
GstElement* add_channel_filter(Pipeline& pipeline, int rate, int channel_count) {
  return pipeline.add_caps_filter(
      std::format("audio/x-raw,layout=interleaved,rate={},channels={}", rate, channel_count));
}

GstElement* add_output_filter(Pipeline& pipeline, int rate, size_t channel_count, uint64_t mask) {
  return pipeline.add_caps_filter(
      std::format("audio/x-raw,format=S24LE,layout=interleaved,rate={},channels={},channel-mask=(bitmask){:#x}", rate,
                  channel_count, mask));
}

}  // namespace

std::vector<GstElement*> add_sound_tracks(Pipeline& pipeline, const Input& input, GstClockTimeDiff start_time,
                                          const SoundLimits& limits) {
  StreamSinks sinks;
  std::vector<GstElement*> outputs;
  for (const GstAudioInfo& track : probe_sound(input).tracks) {
    const uint64_t mask = get_channel_mask(track);
    const int rate = track.rate <= limits.max_rate ? track.rate : 48000;
    std::vector<GstElement*> chain = {add_sample_converter(pipeline)};
    if (rate != track.rate) chain.insert(chain.end(), {add_resampler(pipeline), add_sample_converter(pipeline)});
    if (limits.downmixes_surround && std::popcount(mask) > 2) {
      chain.insert(chain.end(),
                   {add_channel_filter(pipeline, rate, track.channels),
                    add_channel_mixer(pipeline, make_downmix_matrix(mask)), add_peak_limiter(pipeline, rate),
                    add_sample_converter(pipeline), add_output_filter(pipeline, rate, 2, kStereoMask)});
    } else if (track.channels <= limits.max_channel_count) {
      chain.push_back(add_channel_filter(pipeline, rate, track.channels));
    } else {
      throw Error(ErrorCode::unsupported, "the sound of ", input.location, " has ", track.channels,
                  " channels without positions, but the output's format allows ", limits.max_channel_count);
    }
    chain.insert(chain.end(), {add_sound_retimer(pipeline, start_time, 1), add_track_queue(pipeline)});
    Pipeline::link_elements(chain);
    sinks.audio.push_back(chain.front());
    outputs.push_back(chain.back());
  }
  if (!outputs.empty()) add_source(pipeline, input, PictureForm::raw, sinks);
  return outputs;
}

GstElement* add_mixed_sound(Pipeline& pipeline, const Input& input, const SoundInfo& sound, const SoundMix& mix) {
  if (sound.tracks.empty()) {
    const uint64_t mask = mix.is_cinema ? kSurround51Mask : kStereoMask;
    GstElement* output = add_output_filter(pipeline, 48000, std::popcount(mask), mask);
    Pipeline::link_elements(
        {pipeline.add_element("audiotestsrc", {{"wave", "silence"}, {"num-buffers", "1"}, {"samplesperbuffer", "1"}}),
         output});
    return output;
  }

  const size_t track_count = count_tracks_of_first_mix(input, sound.tracks);
  GstAudioInfo combined = sound.tracks[0];
  if (track_count > 1) {
    combined.channels = static_cast<int>(track_count);
    combined.flags = GST_AUDIO_FLAG_UNPOSITIONED;
  }
  const ChannelMap map = map_channels(input, combined, mix.is_cinema);
  const int rate = combined.rate == 96000 && !mix.is_cinema ? 96000 : 48000;
  const std::string float_caps = std::format("audio/x-raw,format=F32LE,layout=interleaved,rate={}", rate);

  GstElement* mixer = add_channel_mixer(pipeline, make_routing_matrix(map, combined.channels));

  GstElement* output = add_output_filter(pipeline, rate, map.source_indices.size(), map.mask);
  GstElement* interleaver = nullptr;
  if (track_count > 1) {
    interleaver = pipeline.add_element("audiointerleave", {{"channel-positions-from-input", "false"}});
    Pipeline::link_elements({interleaver, mixer});
  }
  Pipeline::link_elements({mixer, output});

  StreamSinks sinks;
  for (size_t i = 0; i < track_count; ++i) {
    GstElement* converter = sinks.audio.emplace_back(add_sample_converter(pipeline));
    // The first resampler gives a rate that stays an integer when the retimer multiplies it by the speed.
    Pipeline::link_elements({converter, add_resampler(pipeline), pipeline.add_caps_filter(float_caps),
                             add_sound_retimer(pipeline, mix.start_time, mix.speed), add_resampler(pipeline),
                             pipeline.add_caps_filter(float_caps), add_track_queue(pipeline),
                             interleaver ? interleaver : mixer});
  }
  add_source(pipeline, input, PictureForm::raw, sinks);
  return output;
}

}  // namespace j2k::tool
