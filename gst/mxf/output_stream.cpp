#include "gst/mxf/output_stream.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "container/mxf/writer.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/mxf/channel_layout.h"
#include "gst/mxf/timecode.h"

namespace j2k {
namespace {

constexpr u64 kMaxSilenceBytes = 1 << 26;  // A damaged header can declare any frame duration.

GstMemory* wrap_essence(const mxf::Essence& essence, std::span<const u8> bytes) {
  using Storage = std::shared_ptr<u8[]>;
  return gst_memory_new_wrapped(GstMemoryFlags{}, essence.bytes.data(), essence.bytes.size(),
                                bytes.data() - essence.bytes.data(), bytes.size(), new Storage(essence.storage),
                                [](gpointer storage) { delete static_cast<Storage*>(storage); });
}

std::span<const u8> strip_file_boxes(std::span<const u8> bytes) {
  try {
    return mxf::find_codestream(bytes);
  } catch (const Error&) {
    return bytes;  // The decoder reports it.
  }
}

// Returns a format whose colour model fits the number of components.
PictureFormat describe_track_format(const mxf::PictureTrack& picture, ColorModel model) {
  PictureFormat format;
  for (const ComponentInfo& component : picture.components)
    format.components.push_back({.sub_x = component.sub_x, .sub_y = component.sub_y});
  format.color = format.components.size() < 3 ? ColorModel::gray : model == ColorModel::yuv ? model : ColorModel::rgb;
  return format;
}

mxf::Rational get_pixel_aspect_ratio(const mxf::PictureTrack& picture) {
  constexpr double kRoundingTolerance = 0.005;  // Descriptors give 2048x858 as 2.39.
  const mxf::Rational ratio = mxf::make_rational(i64{picture.aspect_ratio.numerator} * picture.height,
                                                 i64{picture.aspect_ratio.denominator} * picture.width);
  const bool is_square =
      !ratio.is_positive() || std::abs(1.0 * ratio.numerator / ratio.denominator - 1) < kRoundingTolerance;
  return is_square ? mxf::Rational{1, 1} : ratio;
}

CapsPtr make_picture_track_caps(const mxf::PictureTrack& picture, mxf::Rational frame_rate) {
  PictureMetadata metadata =
      resolve_metadata(picture.labels, {.overrides = {}, .container = picture.metadata, .is_still_file = false});
  metadata.unit = picture.metadata.unit;
  CapsPtr caps = make_codestream_caps(describe_track_format(picture, metadata.model), picture.rsiz);
  caps.reset(gst_caps_truncate(caps.release()));
  const mxf::Rational pixel_aspect_ratio = get_pixel_aspect_ratio(picture);
  gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, frame_rate.numerator, frame_rate.denominator,
                      "pixel-aspect-ratio", GST_TYPE_FRACTION, pixel_aspect_ratio.numerator,
                      pixel_aspect_ratio.denominator, nullptr);
  if (const int width = static_cast<int>(picture.width), height = static_cast<int>(picture.height);
      width > 0 && height > 0)
    gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, nullptr);
  set_metadata_fields(caps.get(), metadata);
  return caps;
}

GstAudioInfo make_audio_info(const mxf::SoundTrack& sound, std::vector<GstAudioChannelPosition> positions) {
  constexpr GstAudioFormat kFormats[] = {GST_AUDIO_FORMAT_U8, GST_AUDIO_FORMAT_S16LE, GST_AUDIO_FORMAT_S24LE,
                                         GST_AUDIO_FORMAT_S32LE};
  const size_t format_index = ceil_div(sound.bit_depth, 8U) - 1;
  const auto channel_count = static_cast<int>(sound.channels.size());
  if (format_index >= std::size(kFormats) || channel_count == 0 || sound.sample_rate == 0 ||
      sound.sample_rate > G_MAXINT) {
    throw Error(ErrorCode::unsupported, "raw audio has no format for ", channel_count, " channels of ", sound.bit_depth,
                " bits at ", sound.sample_rate, " Hz");
  }
  if (positions.empty()) {
    positions.assign(channel_count, GST_AUDIO_CHANNEL_POSITION_NONE);
  } else {
    gst_audio_channel_positions_to_valid_order(positions.data(), channel_count);
  }
  GstAudioInfo info;
  gst_audio_info_set_format(&info, kFormats[format_index], static_cast<int>(sound.sample_rate), channel_count,
                            channel_count <= 64 ? positions.data() : nullptr);
  return info;
}

}  // namespace

CapsPtr make_picture_output_caps() { return CapsPtr(gst_caps_truncate(make_codestream_caps().release())); }

CapsPtr make_sound_output_caps() {
  return CapsPtr(gst_caps_from_string(GST_AUDIO_CAPS_MAKE("{ S24LE, S16LE, S32LE, U8 }") ", layout=interleaved"));
}

OutputStream::OutputStream(const mxf::FileDescription& file, size_t track_index, u32 eye_index)
    : frame_rate_(file.tracks[track_index].frame_rate), timeline_{to_frame_rate(frame_rate_)} {
  const mxf::Track& track = file.tracks[track_index];
  if (track.sound) {
    file_positions_ = to_channel_positions(track.sound->channels, file.is_op_atom);
    audio_info_ = make_audio_info(*track.sound, file_positions_);
    if (std::ranges::equal(file_positions_, std::span(audio_info_->position, file_positions_.size())))
      file_positions_.clear();
    caps_.reset(gst_audio_info_to_caps(&*audio_info_));
    timeline_.rate = {track.sound->sample_rate};
    return;
  }
  caps_ = make_picture_track_caps(*track.picture, frame_rate_);
  has_file_boxes_ = track.picture->has_file_boxes;
  timecode_ = file.timecode;
  if (!track.picture->is_stereoscopic) return;
  eye_index_ = eye_index;
  gst_caps_set_simple(caps_.get(), "multiview-mode", G_TYPE_STRING, eye_index == 0 ? "left" : "right", nullptr);
}

BufferPtr OutputStream::make_buffer(const mxf::Frame& frame) const {
  BufferPtr buffer = is_sound() ? make_sound_buffer(frame) : make_picture_buffer(frame);
  if (frame.error) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_CORRUPTED);
  return buffer;
}

BufferPtr OutputStream::make_picture_buffer(const mxf::Frame& frame) const {
  BufferPtr buffer(gst_buffer_new());
  for (size_t index = 0; index < frame.parts.size(); ++index) {
    const mxf::Essence& part = frame.parts[index];
    if (eye_index_.value_or(index) != index || part.bytes.empty()) continue;
    gst_buffer_append_memory(buffer.get(),
                             wrap_essence(part, has_file_boxes_ ? strip_file_boxes(part.bytes) : part.bytes));
  }
  timeline_.stamp_buffer(buffer.get(), frame.index);
  GST_BUFFER_DTS(buffer.get()) = GST_BUFFER_PTS(buffer.get());
  if (timecode_) add_timecode_meta(buffer.get(), *timecode_, timeline_.rate, frame.index);
  return buffer;
}

BufferPtr OutputStream::make_sound_buffer(const mxf::Frame& frame) const {
  const GstAudioInfo& info = *audio_info_;
  const u64 first_sample = mxf::get_first_sample(frame.index, frame_rate_, info.rate);
  BufferPtr buffer(gst_buffer_new());
  if (frame.parts.empty() && frame.error) {
    const u64 sample_count = mxf::get_first_sample(frame.index + 1, frame_rate_, info.rate) - first_sample;
    buffer.reset(gst_buffer_new_allocate(
        nullptr, std::min<u64>(sample_count * info.bpf, kMaxSilenceBytes / info.bpf * info.bpf), nullptr));
    const BufferMap map(buffer.get(), GST_MAP_WRITE);
    gst_audio_format_info_fill_silence(info.finfo, map.get_bytes().data(), map.get_bytes().size());
  } else if (!frame.parts.empty() && !frame.parts[0].bytes.empty()) {
    const mxf::Essence& samples = frame.parts[0];
    if (!file_positions_.empty()) {
      gst_audio_reorder_channels(samples.bytes.data(), samples.bytes.size(), info.finfo->format, info.channels,
                                 file_positions_.data(), info.position);
    }
    gst_buffer_append_memory(buffer.get(), wrap_essence(samples, samples.bytes));
  }
  timeline_.stamp_buffer(buffer.get(), first_sample, gst_buffer_get_size(buffer.get()) / info.bpf);
  return buffer;
}

BufferPtr OutputStream::clip_sound(BufferPtr buffer, u64 first_sample, u64 end_sample) const {
  first_sample = std::max(first_sample, buffer->offset);
  end_sample = std::min(end_sample, buffer->offset_end);
  if (first_sample >= end_sample) return nullptr;
  buffer.reset(gst_buffer_make_writable(buffer.release()));
  gst_buffer_resize(buffer.get(), static_cast<gssize>((first_sample - buffer->offset) * audio_info_->bpf),
                    static_cast<gssize>((end_sample - first_sample) * audio_info_->bpf));
  timeline_.stamp_buffer(buffer.get(), first_sample, end_sample - first_sample);
  return buffer;
}

}  // namespace j2k
