// udpbatchsrc: outputs the UDP datagrams that have arrived as one buffer list.
//
//   gst-launch-1.0 udpbatchsrc address=127.0.0.1 port=5004 ! fakesink dump=true
#include <gst/base/gstbasesrc.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "gst/common/element_type.h"
#include "gst/rtp/packet_list_pool.h"
#include "gst/rtp/rtp_elements.h"
#include "gst/rtp/udp_socket.h"

namespace j2k {

using SharedCaps = std::shared_ptr<const GstCaps>;

template <>
struct ValueTraits<SharedCaps> {
  static GType get_type() { return GST_TYPE_CAPS; }
  static SharedCaps read_value(const GValue* value) { return CapsPtr(static_cast<GstCaps*>(g_value_dup_boxed(value))); }
  static void write_value(GValue* value, const SharedCaps& member) { gst_value_set_caps(value, member.get()); }
};

namespace {

struct UdpSourceProperties {
  static PropertyTable<UdpSourceProperties> make_table() {
    return {
        {&UdpSourceProperties::address,
         g_param_spec_string("address", "Address", "The local address to listen on, or a multicast group", "0.0.0.0",
                             kMutableInReady)},
        {&UdpSourceProperties::port, g_param_spec_int("port", "Port", "The port to listen on (0 = any free port)", 0,
                                                      G_MAXUINT16, kDefaultRtpPort, kMutableInReady)},
        {&UdpSourceProperties::caps,
         g_param_spec_boxed("caps", "Caps", "The caps of the datagrams", GST_TYPE_CAPS, kMutableInReady)},
    };
  }

  std::optional<std::string> address;
  int port{};
  SharedCaps caps;
};

class UdpSourceElement {
 public:
  using Base = GstBaseSrc;
  using BaseClass = GstBaseSrcClass;
  using Properties = UdpSourceProperties;
  using Type = ObjectType<UdpSourceElement>;

  explicit UdpSourceElement(Base* base);

  static void init_class(BaseClass* klass);
  PropertyStore<Properties>& get_property_store() { return properties_; }

 private:
  void open_socket();
  GstFlowReturn submit_datagrams();

  Base* base_;
  GstElement* element_;
  PropertyStore<Properties> properties_;
  GObjectPtr<GCancellable> cancellable_{g_cancellable_new()};
  std::optional<UdpReceiver> receiver_;
  PacketListPool pool_;
};

UdpSourceElement::UdpSourceElement(Base* base) : base_(base), element_(GST_ELEMENT_CAST(base)) {
  gst_base_src_set_live(base, TRUE);
  gst_base_src_set_format(base, GST_FORMAT_TIME);
  const auto on_list = [](GstPad*, GstPadProbeInfo* info, gpointer pool) {
    static_cast<PacketListPool*>(pool)->retain_list(GST_PAD_PROBE_INFO_BUFFER_LIST(info));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(base->srcpad, GST_PAD_PROBE_TYPE_BUFFER_LIST, on_list, &pool_, nullptr);
}

void UdpSourceElement::init_class(BaseClass* klass) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "UDP batch receiver", "Source/Network",
                                        "Receives UDP datagrams with receive offload", "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SRC, CapsPtr(gst_caps_new_any()));
  klass->get_caps = [](Base* base, GstCaps* filter) {
    const SharedCaps property = Type::get_impl(base).properties_.get_snapshot().caps;
    CapsPtr caps(property ? gst_caps_copy(property.get()) : gst_caps_new_any());
    return filter ? gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST) : caps.release();
  };
  klass->start = [](Base* base) -> gboolean {
    return try_call(GST_ELEMENT_CAST(base), [&] { Type::get_impl(base).open_socket(); });
  };
  klass->stop = [](Base* base) -> gboolean {
    Type::get_impl(base).receiver_.reset();
    Type::get_impl(base).pool_ = {};
    return TRUE;
  };
  klass->unlock = [](Base* base) -> gboolean {
    g_cancellable_cancel(Type::get_impl(base).cancellable_.get());
    return TRUE;
  };
  klass->unlock_stop = [](Base* base) -> gboolean {
    g_cancellable_reset(Type::get_impl(base).cancellable_.get());
    return TRUE;
  };
  klass->create = [](Base* base, guint64, guint, GstBuffer**) {
    return call_and_post_errors(GST_ELEMENT_CAST(base), [&] { return Type::get_impl(base).submit_datagrams(); });
  };
}

void UdpSourceElement::open_socket() {
  clear_last_error(element_);
  const Properties properties = properties_.get_snapshot();
  receiver_.emplace(properties.address.value_or(""), properties.port);
  if (properties.port == 0) g_object_set(element_, "port", int{receiver_->get_port()}, nullptr);
}

GstFlowReturn UdpSourceElement::submit_datagrams() {
  const auto datagrams = receiver_->receive_datagrams(cancellable_.get());
  if (datagrams.empty()) return GST_FLOW_FLUSHING;
  const GstClockTime arrival_time = gst_element_get_current_running_time(element_);
  BufferListPtr list = pool_.acquire_list(datagrams.size());
  for (guint index = 0; index < datagrams.size(); ++index) {
    const auto copy_datagram = [&](std::span<uint8_t> bytes) { std::ranges::copy(datagrams[index], bytes.begin()); };
    GstBuffer* packet = PacketListPool::write_packet(list.get(), index, datagrams[index].size(), copy_datagram);
    GST_BUFFER_PTS(packet) = GST_BUFFER_DTS(packet) = arrival_time;
  }
  gst_base_src_submit_buffer_list(base_, list.release());
  return GST_FLOW_OK;
}

}  // namespace

GType get_udp_source_type() {
  static const GType type = UdpSourceElement::Type::register_type(GST_TYPE_BASE_SRC, "GstUdpBatchSrc");
  return type;
}

}  // namespace j2k
