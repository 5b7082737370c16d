// Positional reads from the element upstream of a sink pad.
#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <mutex>
#include <optional>

#include "container/mxf/byte_source.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// What `read` throws if upstream is flushing or has failed. It is no std::exception, so that nothing reports it.
struct FlowInterruption {
  GstFlowReturn flow;
};

class UpstreamSource : public mxf::ByteSource {
 public:
  explicit UpstreamSource(GstPad* sink_pad) : sink_pad_(sink_pad) {}

  // Call it before `get_size`. Returns false if upstream does not know the size.
  bool query_size();
  u64 get_size() const final { return size_; }

  // While flushing, `read` throws FlowInterruption instead of blocking.
  virtual void set_flushing(bool is_flushing) = 0;

 protected:
  GstPad* get_sink_pad() const { return sink_pad_; }

 private:
  GstPad* sink_pad_;
  u64 size_ = 0;
};

// In pull mode, upstream reads directly into the output.
class PullSource final : public UpstreamSource {
 public:
  using UpstreamSource::UpstreamSource;

  void read(u64 offset, std::span<u8> output) const override;
  void set_flushing(bool is_flushing) override;
};

// In push mode, `read` seeks upstream in bytes, and waits for the data. It must not run in upstream's thread.
class PushSource final : public UpstreamSource {
 public:
  using UpstreamSource::UpstreamSource;

  void read(u64 offset, std::span<u8> output) const override;
  void set_flushing(bool is_flushing) override;

  // Blocks until the previous buffer has been read.
  GstFlowReturn handle_buffer(BufferPtr buffer);
  void handle_event(GstEventType type);

 private:
  enum class State : u8 {
    discarding,  // The position of the incoming data is unknown.
    seeking,     // A seek has been sent, and its flush has not ended.
    receiving,
    ended,
  };

  void seek_upstream(u64 offset, std::unique_lock<std::mutex>& lock) const;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  mutable State state_ = State::discarding;
  mutable BufferPtr buffer_;
  mutable u64 buffer_offset_ = 0;  // The offset of `buffer_`, or of the next buffer if that is null.
  bool is_flushing_ = false;
};

}  // namespace j2k
