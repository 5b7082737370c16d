#include "gst/common/memory/buffer_splitter.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "gst/common/caps/coded_caps.h"
#include "gst/common/codestream_box.h"
#include "gst/common/memory/buffer_map.h"

namespace j2k {
namespace {

// Noise in four components of 16 bits takes about 9 bytes a pixel.
constexpr uint64_t kMaxBytesPerPixel = 16, kMaxHeaderBytes = 16U << 20;
constexpr size_t kMaxInputRanges = 4096;
// Fewer bytes can be padding, or the start of a frame that is not recognisable yet. No frame is this small.
constexpr size_t kMinFrameBytes = 64;

void prepend_bytes(BufferPtr& buffer, std::span<const uint8_t> bytes) {
  buffer.reset(gst_buffer_make_writable(buffer.release()));
  gst_buffer_prepend_memory(buffer.get(), gst_allocator_alloc(nullptr, bytes.size(), nullptr));
  gst_buffer_fill(buffer.get(), 0, bytes.data(), bytes.size());
}

bool is_blank_packet(std::span<const uint8_t> bytes) {
  return (bytes.empty() || bytes.size() >= kMinFrameBytes) &&
         std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0; });
}

}  // namespace

void copy_buffer_metadata(GstBuffer* destination, GstBuffer* source) {
  constexpr auto kFlags =
      static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS | GST_BUFFER_COPY_META);
  gst_buffer_copy_into(destination, source, kFlags, 0, -1);
}

BufferFraming choose_buffer_framing(const GstBuffer* buffer, const GstCaps* caps, bool is_file_sequence) {
  const bool has_duration = GST_BUFFER_DURATION_IS_VALID(buffer);
  // Incorrect caps would corrupt every frame, so a duration is required too: chunks of a file have none.
  if (has_duration && caps && is_frame_aligned(caps)) return BufferFraming::aligned;
  return has_duration || is_file_sequence ? BufferFraming::packet : BufferFraming::chunk;
}

BufferSplitter::BufferSplitter(uint64_t max_pixels)
    : splitter_(std::min(std::min(max_pixels, kMaxPixels) * kMaxBytesPerPixel + kMaxHeaderBytes, kMaxCodestreamBytes)) {
}

std::vector<BufferPtr> BufferSplitter::split_buffer(BufferPtr buffer, BufferFraming framing) {
  const guint first_memory_index = splitter_.get_buffered_bytes() == 0 ? get_data_memory_index(buffer.get()) : 0;
  // Only a writable buffer keeps the copy that a map makes of several memories.
  if (gst_buffer_n_memory(buffer.get()) > first_memory_index + 1)
    buffer.reset(gst_buffer_make_writable(buffer.release()));
  std::vector<BufferPtr> frames;
  {
    const BufferMap map(buffer.get(), GST_MAP_READ, first_memory_index);
    const bool is_packet = framing != BufferFraming::chunk && !has_found_mxf_;
    if (is_packet && is_blank_packet(map.get_bytes())) {
      frames = finish();
      frames.emplace_back(gst_buffer_ref(buffer.get()));
      return frames;
    }
    const bool continues_frame = splitter_.get_buffered_bytes() >= kMinFrameBytes;
    const bool has_one_frame_time = is_packet || GST_BUFFER_PTS_IS_VALID(buffer.get());
    const uint64_t begin = std::exchange(stream_offset_, stream_offset_ + map.get_bytes().size());
    const InputRange& input = inputs_.emplace_back(begin, stream_offset_, std::move(buffer));
    splitter_.push(map.get_bytes(), framing == BufferFraming::aligned);
    GstBuffer* first_new_frame = nullptr;
    std::optional<size_t> leading_garbage_index;
    while (const auto frame = splitter_.read_frame()) {
      append_frame(*frame, frames);
      if (frame->offset < begin) continue;
      if (const auto index = std::exchange(leading_garbage_index, std::nullopt)) {
        frames[*index].reset(gst_buffer_make_writable(frames[*index].release()));
        GST_BUFFER_FLAG_SET(frames[*index].get(), GST_BUFFER_FLAG_DECODE_ONLY);
      }
      if (frame->kind == RangeKind::garbage && has_one_frame_time && !first_new_frame && !trailing_bytes_)
        leading_garbage_index = frames.size() - 1;
      if (frame->kind != RangeKind::frame) continue;
      if (first_new_frame) {
        GST_BUFFER_DURATION(first_new_frame) = GST_CLOCK_TIME_NONE;  // The input's duration covers all its frames.
      } else {
        first_new_frame = frames.back().get();
      }
    }
    // The StreamSplitter reports consecutive packets of garbage as one range.
    const bool is_skipped_packet = is_packet && !has_found_mxf_ && map.get_bytes().size() >= kMinFrameBytes &&
                                   !continues_frame && splitter_.get_buffered_bytes() < kMinFrameBytes;
    if (frames.empty() && (framing == BufferFraming::aligned || is_skipped_packet))
      frames.emplace_back(gst_buffer_ref(input.buffer.get()));
  }
  release_memory();
  return frames;
}

std::vector<BufferPtr> BufferSplitter::finish() {
  std::vector<BufferPtr> frames;
  splitter_.push({}, true);
  while (const auto frame = splitter_.read_frame()) append_frame(*frame, frames);
  if (mxf_data_) frames.push_back(std::move(mxf_data_));
  inputs_.clear();
  trailing_bytes_.reset();
  return frames;
}

void BufferSplitter::append_frame(const StreamSplitter::Frame& frame, std::vector<BufferPtr>& frames) {
  while (!inputs_.empty() && inputs_.front().end <= frame.offset) inputs_.pop_front();
  InputRange* input = !inputs_.empty() && inputs_.front().begin <= frame.offset ? &inputs_.front() : nullptr;
  if (frame.kind == RangeKind::mxf) {
    has_found_mxf_ = true;
    if (last_frame_end_ == 0) mxf_data_.reset(gst_buffer_new_memdup(frame.bytes.data(), frame.bytes.size()));
    return;
  }
  mxf_data_.reset();
  const bool follows_frame = input && input->begin < last_frame_end_;
  if (trailing_bytes_ && input && input->begin != frame.offset) frames.push_back(std::move(trailing_bytes_));
  trailing_bytes_.reset();
  last_frame_end_ = frame.offset + frame.bytes.size();
  if (frame.kind == RangeKind::garbage && follows_frame && !starts_with_soc(frame.bytes)) {
    trailing_bytes_.reset(gst_buffer_copy_deep(make_frame_buffer(frame, input).get()));
  } else {
    frames.push_back(make_frame_buffer(frame, input));
    if (!frame.file_header.empty()) prepend_bytes(frames.back(), frame.file_header);
  }
}

BufferPtr BufferSplitter::make_frame_buffer(const StreamSplitter::Frame& frame, InputRange* input) {
  GstBuffer* source = input ? input->buffer.get() : nullptr;
  const size_t size = frame.bytes.size();

  BufferPtr result;
  if (source && gst_buffer_n_memory(source) != 0) {
    if (size == input->end - input->begin) return BufferPtr(gst_buffer_ref(source));
    const size_t offset = gst_buffer_get_size(source) - (input->end - frame.offset);
    result.reset(gst_buffer_copy_region(source, GST_BUFFER_COPY_MEMORY, offset, size));
  } else {
    result.reset(gst_buffer_new_memdup(frame.bytes.data(), size));
  }
  // Unrecognised bytes do not consume the metadata, but get a copy so that the base class does not infer a later PTS.
  if (source && !input->is_metadata_used) {
    copy_buffer_metadata(result.get(), source);
    input->is_metadata_used = frame.kind == RangeKind::frame;
  }
  return result;
}

// Upstream may need its buffer back before it can send the rest of a frame.
void BufferSplitter::release_memory() {
  while (!inputs_.empty() && inputs_.front().end <= stream_offset_ - splitter_.get_buffered_bytes())
    inputs_.pop_front();
  if (inputs_.empty()) return;
  BufferPtr& latest = inputs_.back().buffer;
  BufferPtr metadata(gst_buffer_new());
  copy_buffer_metadata(metadata.get(), latest.get());
  latest = std::move(metadata);
  // The first entry belongs to the unfinished frame, and the next frame starts in one of the last entries.
  if (inputs_.size() > kMaxInputRanges) inputs_.erase(inputs_.begin() + 1);
}

}  // namespace j2k
