// Keeps the socket upstream of a depayloader from overflowing. At 1 Gbit/s, the default socket buffer is full after
// 1 ms, and a decoder takes much longer than that to start.
#pragma once

#include <gst/gst.h>

#include <optional>

#include "gst/common/output_queue.h"

namespace j2k {

class SocketDecoupler {
 public:
  SocketDecoupler(GstElement* element, GstPad* source_pad);

  // Does nothing unless a UDP source feeds `sink_pad`. It enlarges that socket's buffer, and from then on the buffers
  // that the source pad pushes go downstream on another thread.
  void start(GstPad* sink_pad);
  void stop() { queue_.reset(); }

  // The caller of these two is about to push a serialised event. `flush` is for GST_EVENT_FLUSH_STOP.
  void drain();
  void flush();

 private:
  GstPadProbeReturn queue_buffer(GstPad* pad, GstPadProbeInfo& info);

  GstElement* element_;
  std::optional<OutputQueue> queue_;
};

}  // namespace j2k
