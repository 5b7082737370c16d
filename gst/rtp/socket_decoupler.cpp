#include "gst/rtp/socket_decoupler.h"

#include <memory>
#include <utility>

#include "gst/common/error_reporting.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/upstream_filters.h"
#include "gst/rtp/udp_socket.h"

namespace j2k {
namespace {

constexpr size_t kMaxQueuedFrameCount = 32;

// The pad whose queue this thread serves, or null.
thread_local const GstPad* pad_of_output_thread = nullptr;

class QueuedBuffer final : public PendingFrame {
 public:
  QueuedBuffer(GstPad* pad, BufferPtr buffer) : pad_(pad), buffer_(std::move(buffer)) {}

  bool wait() override { return false; }
  GstFlowReturn push() override {
    pad_of_output_thread = pad_;
    return gst_pad_push(pad_, buffer_.release());
  }

 private:
  GstPad* pad_;
  BufferPtr buffer_;
};

// A size that the application has set is kept.
void enlarge_udpsrc_buffer(GstElement* udpsrc) {
  gint requested_bytes = 0;
  GSocket* used_socket = nullptr;
  g_object_get(udpsrc, "buffer-size", &requested_bytes, "used-socket", &used_socket, nullptr);
  if (const GObjectPtr<GSocket> socket{used_socket}; socket && requested_bytes == 0)
    enlarge_receive_buffer(socket.get());
}

}  // namespace

// GstRTPBaseDepayload can push only on its streaming thread, so a probe takes each buffer after that.
SocketDecoupler::SocketDecoupler(GstElement* element, GstPad* source_pad) : element_(element) {
  const auto on_buffer = [](GstPad* pad, GstPadProbeInfo* info, gpointer self) {
    return pad == pad_of_output_thread ? GST_PAD_PROBE_OK
                                       : static_cast<SocketDecoupler*>(self)->queue_buffer(pad, *info);
  };
  gst_pad_add_probe(source_pad, GST_PAD_PROBE_TYPE_BUFFER, on_buffer, this, nullptr);
}

void SocketDecoupler::start(GstPad* sink_pad) {
  for (const UpstreamElement& source : list_upstream_sources(sink_pad)) {
    if (source.factory != "udpsrc" && source.factory != "udpbatchsrc") continue;
    if (source.factory == "udpsrc") enlarge_udpsrc_buffer(source.element.get());
    if (!queue_) queue_.emplace(element_, nullptr, nullptr);
  }
}

void SocketDecoupler::drain() {
  if (queue_) queue_->drain();
}

void SocketDecoupler::flush() {
  if (queue_) queue_->flush();
}

GstPadProbeReturn SocketDecoupler::queue_buffer(GstPad* pad, GstPadProbeInfo& info) {
  if (!queue_) return GST_PAD_PROBE_OK;
  BufferPtr buffer(GST_PAD_PROBE_INFO_BUFFER(&info));
  GST_PAD_PROBE_INFO_FLOW_RETURN(&info) = call_and_post_errors(element_, [&] {
    queue_->submit(kMaxQueuedFrameCount,
                   [&](LaunchPolicy) { return std::make_unique<QueuedBuffer>(pad, std::move(buffer)); });
    return queue_->take_flow();
  });
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace j2k
