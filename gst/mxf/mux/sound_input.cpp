#include "gst/mxf/mux/sound_input.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "gst/common/error_reporting.h"
#include "gst/common/memory/buffer_map.h"

namespace j2k {
namespace {

// Timestamp errors up to these are jitter, and correcting them would cause a click.
constexpr u32 kJitterMilliseconds = 20, kDiscontinuityMilliseconds = 2;
// Compressed sound ends on a packet boundary, so its length differs from that of the pictures by up to this.
constexpr u32 kLengthToleranceMilliseconds = 50;

u32 choose_bit_depth(const GstAudioInfo& input, mxf::Flavor flavor) {
  if (flavor != mxf::Flavor::op1a || GST_AUDIO_INFO_IS_FLOAT(&input)) return 24;
  return std::max(round_up(static_cast<u32>(GST_AUDIO_INFO_DEPTH(&input)), 8), 16U);
}

bool keeps_channels(const ChannelLayout& layout) {
  return std::ranges::is_sorted(layout.input_indices) &&
         std::ranges::count(layout.input_indices, std::optional<size_t>()) == 0;
}

BufferPtr make_zeroed_buffer(size_t byte_count) {
  return BufferPtr(gst_buffer_new_wrapped(g_malloc0(byte_count), byte_count));
}

}  // namespace

CapsPtr make_sound_input_caps(mxf::Flavor flavor) {
  CapsPtr caps(gst_caps_from_string(
      "audio/x-raw, format={ S24LE, S32LE, S16LE, S24_32LE, S24BE, S32BE, S16BE, S24_32BE, F32LE, F64LE, F32BE, F64BE, "
      "U8, S8 }, layout=interleaved, channels=[ 1, 64 ], rate=[ 1, 768000 ]"));
  if (flavor == mxf::Flavor::op1a) return caps;
  return CapsPtr(
      gst_caps_intersect(caps.get(), CapsPtr(gst_caps_from_string("audio/x-raw, rate={ 48000, 96000 }")).get()));
}

SoundInput::SoundInput(MuxInput input, mxf::Flavor flavor) : MuxInput(std::move(input)), flavor_(flavor) {
  configure_input(get_caps());
}

void SoundInput::configure_input(GstCaps* caps) {
  if (!gst_audio_info_from_caps(&input_info_, caps))
    throw NegotiationError(concatenate("invalid sound caps: ", StringPtr(gst_caps_to_string(caps)).get()));
  ChannelLayout layout = choose_channel_layout(input_info_, flavor_);
  const auto sample_rate = static_cast<u32>(input_info_.rate);
  if (!input_caps_) {
    track_ = {sample_rate, choose_bit_depth(input_info_, flavor_), layout.channels};
  } else if (sample_rate != track_.sample_rate || layout.channels != track_.channels) {
    throw NegotiationError(concatenate("the sample rate or the channels on pad ", get_name(),
                                       " changed, which a track does not allow; fix them with a capsfilter"));
  }
  layout_ = std::move(layout);
  input_caps_.reset(gst_caps_ref(caps));

  GstAudioInfo output_info;
  const auto bit_depth = static_cast<gint>(track_.bit_depth);
  gst_audio_info_set_format(&output_info, gst_audio_format_build_integer(TRUE, G_LITTLE_ENDIAN, bit_depth, bit_depth),
                            input_info_.rate, input_info_.channels, input_info_.position);
  output_info.flags = input_info_.flags;
  converter_.reset();
  if (output_info.finfo == input_info_.finfo) return;
  converter_.reset(gst_audio_converter_new(GST_AUDIO_CONVERTER_FLAG_NONE, &input_info_, &output_info, nullptr));
  if (!converter_)
    throw NegotiationError(concatenate("cannot convert the sound on pad ", get_name(), " to ", bit_depth, " bits"));
}

bool SoundInput::prepare_samples(u64 end_sample, std::optional<i64>& origin) {
  while (end_sample_ < end_sample) {
    BufferPtr buffer = pop_buffer();
    if (!buffer) return is_pad_ended();
    add_buffer(std::move(buffer), origin);
  }
  return true;
}

void SoundInput::add_buffer(BufferPtr buffer, std::optional<i64>& origin) {
  if (get_caps() != input_caps_.get()) configure_input(get_caps());
  const bool is_gap = is_gap_buffer(buffer.get());
  const bool is_discontinuous = GST_BUFFER_IS_DISCONT(buffer.get());
  if (const GstSegment* segment = get_time_segment(); segment && !is_gap)
    buffer.reset(gst_audio_buffer_clip(buffer.release(), segment, input_info_.rate, input_info_.bpf));
  if (!buffer || (is_gap && !GST_BUFFER_DURATION_IS_VALID(buffer.get()))) return;
  if (gst_buffer_get_size(buffer.get()) % input_info_.bpf != 0) {
    throw Error(ErrorCode::malformed, "a buffer on pad ", get_name(), " has ", gst_buffer_get_size(buffer.get()),
                " bytes; expected a multiple of ", input_info_.bpf);
  }
  const u64 sample_count = gst_buffer_get_size(buffer.get()) / input_info_.bpf;
  const std::optional<i64> running_time = to_running_time(is_gap ? buffer->pts + buffer->duration : buffer->pts);
  if (!origin) origin = to_running_time(buffer->pts).value_or(0);
  u64 skipped_count = 0;
  if (running_time) {
    const double seconds = (static_cast<double>(*running_time) - static_cast<double>(*origin)) / GST_SECOND;
    const i64 position = std::llround(seconds * track_.sample_rate);
    if (is_gap && std::cmp_less_equal(position, end_sample_)) return;
    skipped_count = align_to(position, sample_count, is_discontinuous);
  }
  has_input_ = has_input_ || !is_gap;
  is_aligned_ = skipped_count < sample_count;
  if (!is_aligned_) return;
  has_warned_of_overlap_ = false;
  const size_t block_bytes = track_.get_block_bytes();
  gst_adapter_push(adapter_.get(), gst_buffer_copy_region(convert_samples(std::move(buffer), sample_count).get(),
                                                          GST_BUFFER_COPY_MEMORY, skipped_count * block_bytes,
                                                          (sample_count - skipped_count) * block_bytes));
  end_sample_ += sample_count - skipped_count;
}

u64 SoundInput::align_to(i64 position, u64 sample_count, bool is_discontinuous) {
  const i64 delay = position - static_cast<i64>(end_sample_);
  const u64 distance = std::abs(delay);
  const bool is_jitter =
      distance <= count_samples_in(is_discontinuous ? kDiscontinuityMilliseconds : kJitterMilliseconds);
  if (is_jitter && is_aligned_) return 0;
  if (delay >= 0) {
    check_gap_length(static_cast<double>(delay) / track_.sample_rate);
    if (!is_jitter)
      post_sync_warning(
          concatenate("no input for ", distance, " samples at ", format_position(end_sample_), "; inserting silence"));
    append_silence(distance);
    return 0;
  }
  if (!is_jitter && !std::exchange(has_warned_of_overlap_, true)) {
    post_sync_warning(end_sample_ == 0 ? concatenate("dropping ", distance, " samples that precede the first frame")
                                       : concatenate("dropping ", distance, " samples that overlap those before ",
                                                     format_position(end_sample_)));
  }
  return std::min(distance, sample_count);
}

BufferPtr SoundInput::convert_samples(BufferPtr buffer, u64 sample_count) const {
  const size_t sample_bytes = track_.bit_depth / 8;
  const size_t input_block_bytes = sample_bytes * input_info_.channels;
  BufferPtr converted;
  if (converter_) {
    const BufferMap input(buffer.get(), GST_MAP_READ);
    gpointer output = nullptr;
    gsize output_bytes = 0;
    if (!gst_audio_converter_convert(converter_.get(), GST_AUDIO_CONVERTER_FLAG_NONE, input.get_bytes().data(),
                                     input.get_bytes().size(), &output, &output_bytes)) {
      throw Error(ErrorCode::internal, "the conversion of the sound on pad ", get_name(), " failed");
    }
    converted.reset(gst_buffer_new_wrapped(output, output_bytes));
  }
  if (converted) buffer = std::move(converted);
  if (keeps_channels(layout_)) return buffer;

  const size_t block_bytes = track_.get_block_bytes();
  BufferPtr result = make_zeroed_buffer(sample_count * block_bytes);
  const BufferMap input(buffer.get(), GST_MAP_READ), output(result.get(), GST_MAP_WRITE);
  for (size_t channel = 0; channel < layout_.input_indices.size(); ++channel) {
    const std::optional<size_t> input_channel = layout_.input_indices[channel];
    for (u64 sample = 0; input_channel && sample < sample_count; ++sample) {
      std::memcpy(&output.get_bytes()[sample * block_bytes + channel * sample_bytes],
                  &input.get_bytes()[sample * input_block_bytes + *input_channel * sample_bytes], sample_bytes);
    }
  }
  return result;
}

// The buffers share one memory, so that a long gap takes little.
void SoundInput::append_silence(u64 sample_count) {
  if (sample_count == 0) return;
  const u64 chunk_sample_count = std::min<u64>(sample_count, track_.sample_rate);
  const BufferPtr silence = make_zeroed_buffer(chunk_sample_count * track_.get_block_bytes());
  for (u64 index = 0; index < sample_count; index += chunk_sample_count) {
    const u64 byte_count = std::min(chunk_sample_count, sample_count - index) * track_.get_block_bytes();
    gst_adapter_push(adapter_.get(), gst_buffer_copy_region(silence.get(), GST_BUFFER_COPY_MEMORY, 0, byte_count));
  }
  end_sample_ += sample_count;
}

void SoundInput::pad_samples(u64 end_sample) {
  if (end_sample_ >= end_sample) return;
  if (!input_end_sample_) input_end_sample_ = end_sample_;
  append_silence(end_sample - end_sample_);
  if (has_input_ && end_sample - *input_end_sample_ > count_samples_in(kLengthToleranceMilliseconds) &&
      !std::exchange(has_warned_of_length_, true)) {
    post_sync_warning(
        concatenate("the sound ends at ", format_position(*input_end_sample_), "; padding it with silence"));
  }
}

BufferPtr SoundInput::take_samples(u64 end_sample) {
  const u64 sample_count = std::min(end_sample, end_sample_) - taken_sample_count_;
  taken_sample_count_ += sample_count;
  if (sample_count == 0) return nullptr;
  return BufferPtr(gst_adapter_take_buffer_fast(adapter_.get(), sample_count * track_.get_block_bytes()));
}

bool SoundInput::discard_remainder(std::optional<i64>& origin) {
  // An archive is expected to hold every sample.
  const u64 tolerated_end =
      taken_sample_count_ + (flavor_ == mxf::Flavor::op1a ? 0 : count_samples_in(kLengthToleranceMilliseconds));
  if (!prepare_samples(tolerated_end + 1, origin)) return false;
  if (end_sample_ > tolerated_end && !std::exchange(has_warned_of_length_, true))
    post_sync_warning(
        concatenate("dropping the sound after the last frame, from ", format_position(taken_sample_count_)));
  return true;
}

std::string SoundInput::format_position(u64 sample_index) const {
  return StringPtr(g_strdup_printf("%.3f s", static_cast<double>(sample_index) / track_.sample_rate)).get();
}

}  // namespace j2k
