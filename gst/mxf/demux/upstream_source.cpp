#include "gst/mxf/demux/upstream_source.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace j2k {
namespace {

[[noreturn]] void throw_short_read(u64 offset, u64 size) {
  throw std::runtime_error(concatenate("upstream has no data at byte ", offset, ", but reported a size of ", size));
}

}  // namespace

bool UpstreamSource::query_size() {
  gint64 size = 0;
  if (!gst_pad_peer_query_duration(sink_pad_, GST_FORMAT_BYTES, &size) || size < 0) return false;
  size_ = size;
  return true;
}

void PullSource::read(u64 offset, std::span<u8> output) const {
  while (!output.empty()) {
    const auto byte_count = static_cast<guint>(std::min<size_t>(output.size(), G_MAXINT));
    const BufferPtr target(
        gst_buffer_new_wrapped_full(GstMemoryFlags{}, output.data(), byte_count, 0, byte_count, nullptr, nullptr));
    GstBuffer* result = target.get();
    const GstFlowReturn flow = gst_pad_pull_range(get_sink_pad(), offset, byte_count, &result);
    if (flow != GST_FLOW_OK && flow != GST_FLOW_EOS) throw FlowInterruption{flow};
    const size_t read_bytes = flow == GST_FLOW_OK ? gst_buffer_get_size(result) : 0;
    if (read_bytes == 0) throw_short_read(offset, get_size());
    offset += read_bytes;
    output = output.subspan(read_bytes);
  }
}

void PullSource::set_flushing(bool is_flushing) {
  gst_pad_push_event(get_sink_pad(), is_flushing ? gst_event_new_flush_start() : gst_event_new_flush_stop(TRUE));
}

void PushSource::read(u64 offset, std::span<u8> output) const {
  constexpr u64 kMaxSkippedBytes = 1 << 20;  // A seek over a network costs about as much as receiving these.
  std::unique_lock lock(mutex_);
  while (!output.empty()) {
    if (is_flushing_) throw FlowInterruption{GST_FLOW_FLUSHING};
    const u64 buffer_end = buffer_offset_ + (buffer_ ? gst_buffer_get_size(buffer_.get()) : 0);
    const bool is_reachable =
        state_ != State::discarding && offset >= buffer_offset_ && offset <= buffer_end + kMaxSkippedBytes;
    if (!is_reachable && state_ != State::seeking) {
      seek_upstream(offset, lock);
    } else if (!buffer_) {
      if (state_ == State::ended) throw_short_read(offset, get_size());
      changed_.wait(lock);
    } else if (offset < buffer_end) {
      const size_t byte_count =
          gst_buffer_extract(buffer_.get(), offset - buffer_offset_, output.data(), output.size());
      if (byte_count == 0) throw_short_read(offset, get_size());
      offset += byte_count;
      output = output.subspan(byte_count);
    } else {
      buffer_.reset();
      buffer_offset_ = buffer_end;
      changed_.notify_all();
    }
  }
}

void PushSource::seek_upstream(u64 offset, std::unique_lock<std::mutex>& lock) const {
  state_ = State::seeking;
  buffer_.reset();
  buffer_offset_ = offset;
  changed_.notify_all();
  lock.unlock();
  const bool has_succeeded =
      gst_pad_push_event(get_sink_pad(), gst_event_new_seek(1, GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                                                            static_cast<gint64>(offset), GST_SEEK_TYPE_SET, -1));
  lock.lock();
  if (has_succeeded) return;
  state_ = State::discarding;
  if (!is_flushing_) throw std::runtime_error(concatenate("upstream rejected a seek to byte ", offset));
}

void PushSource::set_flushing(bool is_flushing) {
  const std::scoped_lock lock(mutex_);
  is_flushing_ = is_flushing;
  // This releases `handle_buffer`.
  if (is_flushing && state_ != State::seeking) state_ = State::discarding;
  changed_.notify_all();
}

GstFlowReturn PushSource::handle_buffer(BufferPtr buffer) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !buffer_ || state_ != State::receiving; });
  if (state_ != State::receiving) return GST_FLOW_FLUSHING;
  buffer_ = std::move(buffer);
  changed_.notify_all();
  return GST_FLOW_OK;
}

void PushSource::handle_event(GstEventType type) {
  const std::scoped_lock lock(mutex_);
  if (type == GST_EVENT_FLUSH_START && state_ != State::seeking) state_ = State::discarding;
  if (type == GST_EVENT_FLUSH_STOP && state_ == State::seeking)
    state_ = is_flushing_ ? State::discarding : State::receiving;
  if (type == GST_EVENT_EOS && state_ == State::receiving) state_ = State::ended;
  changed_.notify_all();
}

}  // namespace j2k
