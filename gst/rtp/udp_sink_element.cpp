// udpbatchsink: sends each buffer as a UDP datagram, and each buffer list in few system calls.
//
//   gst-launch-1.0 videotestsrc ! cudaj2kenc bitrate=50000 ! rtpj2ksclpay ! udpbatchsink host=127.0.0.1 port=5004
#include <gst/base/gstbasesink.h>

#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gst/common/element_type.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/rtp/rtp_elements.h"
#include "gst/rtp/udp_socket.h"

namespace j2k {
namespace {

struct UdpSinkProperties {
  static PropertyTable<UdpSinkProperties> make_table() {
    return {
        {&UdpSinkProperties::host,
         g_param_spec_string("host", "Host", "The name or address of the receiver or multicast group", "localhost",
                             kMutableInReady)},
        {&UdpSinkProperties::port,
         g_param_spec_int("port", "Port", "The receiver's port", 1, G_MAXUINT16, kDefaultRtpPort, kMutableInReady)},
        {&UdpSinkProperties::multicast_ttl,
         g_param_spec_int("ttl-mc", "Multicast TTL", "The time to live of multicast datagrams", 0, G_MAXUINT8, 1,
                          kMutableInReady)},
    };
  }

  std::optional<std::string> host;
  int port{};
  int multicast_ttl{};
};

class UdpSinkElement {
 public:
  using Base = GstBaseSink;
  using BaseClass = GstBaseSinkClass;
  using Properties = UdpSinkProperties;
  using Type = ObjectType<UdpSinkElement>;

  explicit UdpSinkElement(Base* base) : element_(GST_ELEMENT_CAST(base)) {}

  static void init_class(BaseClass* klass);
  PropertyStore<Properties>& get_property_store() { return properties_; }

 private:
  void open_socket();
  template <class GetBuffer>
  GstFlowReturn send_buffers(guint buffer_count, GetBuffer get_buffer);

  GstElement* element_;
  PropertyStore<Properties> properties_;
  std::optional<UdpSender> sender_;
  int last_warning_errno_ = 0;
};

void UdpSinkElement::init_class(BaseClass* klass) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "UDP batch sender", "Sink/Network",
                                        "Sends UDP datagrams with segmentation offload", "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK, CapsPtr(gst_caps_new_any()));
  klass->start = [](Base* base) -> gboolean {
    return try_call(GST_ELEMENT_CAST(base), [&] { Type::get_impl(base).open_socket(); });
  };
  klass->stop = [](Base* base) -> gboolean {
    Type::get_impl(base).sender_.reset();
    return TRUE;
  };
  klass->render = [](Base* base, GstBuffer* buffer) {
    return Type::get_impl(base).send_buffers(1, [&](guint) { return buffer; });
  };
  klass->render_list = [](Base* base, GstBufferList* list) {
    return Type::get_impl(base).send_buffers(gst_buffer_list_length(list),
                                             [&](guint index) { return gst_buffer_list_get(list, index); });
  };
}

void UdpSinkElement::open_socket() {
  clear_last_error(element_);
  last_warning_errno_ = 0;
  const Properties properties = properties_.get_snapshot();
  sender_.emplace(properties.host.value_or(""), properties.port, properties.multicast_ttl);
}

// A network that is down for a moment does not end the stream.
template <class GetBuffer>
GstFlowReturn UdpSinkElement::send_buffers(guint buffer_count, GetBuffer get_buffer) {
  return call_and_post_errors(element_, [&] {
    std::deque<BufferMap> maps;
    std::vector<iovec> datagrams(buffer_count);
    for (guint index = 0; index < buffer_count; ++index) {
      const std::span<uint8_t> bytes = maps.emplace_back(get_buffer(index), GST_MAP_READ).get_bytes();
      datagrams[index] = {bytes.data(), bytes.size()};
    }
    if (const int error = sender_->send_datagrams(datagrams);
        error != 0 && std::exchange(last_warning_errno_, error) != error) {
      post_warning(element_, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE, "Datagrams not sent",
                   Error(ErrorCode::invalid_argument, g_strerror(error)));
    }
    return GST_FLOW_OK;
  });
}

}  // namespace

GType get_udp_sink_type() {
  static const GType type = UdpSinkElement::Type::register_type(GST_TYPE_BASE_SINK, "GstUdpBatchSink");
  return type;
}

}  // namespace j2k
