// rtpj2kscldepay: RTP packets (RFC 9828) to JPEG 2000 codestreams.
//
//   gst-launch-1.0 filesrc location=stream.sdp ! sdpdemux ! rtpj2kscldepay ! cudaj2kdec ! autovideosink
#include <gst/rtp/rtp.h>

#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "container/rtp/depacketizer.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/element_type.h"
#include "gst/common/timeline.h"
#include "gst/rtp/rtp_caps.h"
#include "gst/rtp/rtp_elements.h"
#include "gst/rtp/socket_decoupler.h"

namespace j2k {
namespace {

struct DepayloaderProperties {
  static PropertyTable<DepayloaderProperties> make_table() { return {}; }
};

GstMemory* wrap_pooled_bytes(const rtp::PooledBytes& bytes) {
  return gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, bytes->data(), bytes->size(), 0, bytes->size(),
                                new rtp::PooledBytes(bytes),
                                [](gpointer owner) { delete static_cast<rtp::PooledBytes*>(owner); });
}

class DepayloaderElement {
 public:
  using Base = GstRTPBaseDepayload;
  using BaseClass = GstRTPBaseDepayloadClass;
  using Properties = DepayloaderProperties;
  using Type = ObjectType<DepayloaderElement>;

  explicit DepayloaderElement(Base* base);

  static void init_class(BaseClass* klass);
  PropertyStore<Properties>& get_property_store() { return properties_; }

 private:
  void set_input_caps(GstCaps* caps);
  void handle_packet(GstRTPBuffer* packet);
  bool handle_sink_event(GstEvent* event);
  bool handle_source_query(GstPad* pad, GstQuery* query);
  void push_frames(const std::vector<rtp::ReceivedFrame>& frames);
  void push_frame(const rtp::ReceivedFrame& frame);
  void update_latency(const rtp::ReceivedFrame& frame);

  Base* base_;
  GstElement* element_;
  PropertyStore<Properties> properties_;
  std::optional<rtp::Depacketizer> depacketizer_{std::in_place};
  CapsPtr input_caps_;
  GstClockTime frame_period_ = GST_CLOCK_TIME_NONE;
  std::optional<RtpStreamFormat> format_;  // That of the output caps; unset if the input caps have changed.
  std::optional<ErrorCode> last_warning_code_;
  std::atomic<GstClockTime> field_period_ = 0;  // The wait for a frame's second field.
  SocketDecoupler decoupler_;
};

DepayloaderElement::DepayloaderElement(Base* base)
    : base_(base), element_(GST_ELEMENT_CAST(base)), decoupler_(element_, base->srcpad) {
  base->clock_rate = rtp::kClockRate;
  g_object_set(base, "max-reorder", 0, nullptr);  // The base class would drop the packets that arrive out of order.
  gst_pad_set_query_function(base->srcpad, [](GstPad* pad, GstObject* self, GstQuery* query) -> gboolean {
    return Type::get_impl(self).handle_source_query(pad, query);
  });
}

void DepayloaderElement::init_class(BaseClass* klass) {
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "RTP JPEG 2000 depayloader (RFC 9828)", "Codec/Depayloader/Network/RTP",
      "Extracts JPEG 2000 from RTP packets, and repairs frames that lost some", "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK, make_rtp_template_caps());
  Type::add_pad(klass, GST_PAD_SRC, CapsPtr(gst_caps_truncate(make_codestream_caps().release())));

  klass->set_caps = [](Base* base, GstCaps* caps) -> gboolean {
    return try_call(GST_ELEMENT_CAST(base), [&] { Type::get_impl(base).set_input_caps(caps); });
  };
  klass->process_rtp_packet = [](Base* base, GstRTPBuffer* packet) -> GstBuffer* {
    try_call(GST_ELEMENT_CAST(base), [&] { Type::get_impl(base).handle_packet(packet); });
    return nullptr;
  };
  klass->handle_event = [](Base* base, GstEvent* event) -> gboolean {
    return Type::get_impl(base).handle_sink_event(event);
  };
  // The base class would send a gap event, although the frame is still output.
  klass->packet_lost = [](Base*, GstEvent*) -> gboolean { return TRUE; };
  GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* element, GstStateChange transition) {
    const GstStateChangeReturn result = Type::get_parent_class().parent_class.change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      DepayloaderElement& self = Type::get_impl(element);
      self.decoupler_.stop();
      self.depacketizer_.emplace();
      self.last_warning_code_.reset();
      self.field_period_ = 0;
    }
    return result;
  };
}

void DepayloaderElement::set_input_caps(GstCaps* caps) {
  input_caps_.reset(gst_caps_ref(caps));
  const FrameRate rate = read_frame_rate(caps);
  frame_period_ = rate.numerator != 0 ? FrameTimeline{rate}.get_timestamp(1) : GST_CLOCK_TIME_NONE;
  format_.reset();
  decoupler_.start(base_->sinkpad);
}

void DepayloaderElement::handle_packet(GstRTPBuffer* packet) {
  const auto* payload = static_cast<const uint8_t*>(gst_rtp_buffer_get_payload(packet));
  push_frames(depacketizer_->add_packet({.ssrc = gst_rtp_buffer_get_ssrc(packet),
                                         .timestamp = gst_rtp_buffer_get_timestamp(packet),
                                         .sequence_number = gst_rtp_buffer_get_seq(packet),
                                         .payload_type = gst_rtp_buffer_get_payload_type(packet),
                                         .has_marker = gst_rtp_buffer_get_marker(packet) != FALSE,
                                         .payload = {payload, payload ? gst_rtp_buffer_get_payload_len(packet) : 0},
                                         .local_time = GST_BUFFER_PTS(packet->buffer)}));
}

bool DepayloaderElement::handle_sink_event(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) try_call(element_, [&] { push_frames(depacketizer_->finish()); });
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
    depacketizer_.emplace();
    decoupler_.flush();
  } else if ((gst_event_type_get_flags(event->type) & GST_EVENT_TYPE_SERIALIZED) != 0) {
    decoupler_.drain();
  }
  return Type::get_parent_class().handle_event(base_, event);
}

bool DepayloaderElement::handle_source_query(GstPad* pad, GstQuery* query) {
  if (!gst_pad_query_default(pad, GST_OBJECT_CAST(base_), query)) return false;
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return true;
  gboolean is_live = FALSE;
  GstClockTime min = 0, max = 0;
  gst_query_parse_latency(query, &is_live, &min, &max);
  const GstClockTime latency = field_period_;
  gst_query_set_latency(query, is_live, min + latency, GST_CLOCK_TIME_IS_VALID(max) ? max + latency : max);
  return true;
}

void DepayloaderElement::push_frames(const std::vector<rtp::ReceivedFrame>& frames) {
  if (const std::optional<Error> error = depacketizer_->take_error();
      error && std::exchange(last_warning_code_, error->get_code()) != error->get_code()) {
    post_warning(element_, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE, "Frames are dropped", *error);
  }
  for (const rtp::ReceivedFrame& frame : frames) push_frame(frame);
}

void DepayloaderElement::push_frame(const rtp::ReceivedFrame& frame) {
  const rtp::ReceivedCodestream& first = frame.first;
  if (RtpStreamFormat format{first.image_type, try_read_image_info(*first.bytes), first.color}; format != format_) {
    const CapsPtr caps = make_depayloaded_caps(format, input_caps_.get());
    J2K_INFO(base_, "output caps: %" GST_PTR_FORMAT, caps.get());
    decoupler_.drain();
    gst_pad_set_caps(base_->srcpad, caps.get());  // If this fails, so does the push.
    format_ = std::move(format);
  }
  GstBuffer* buffer = gst_buffer_new();
  gst_buffer_append_memory(buffer, wrap_pooled_bytes(first.bytes));
  GstClockTime time = first.local_time;
  if (frame.second) gst_buffer_append_memory(buffer, wrap_pooled_bytes(frame.second->bytes));
  if (frame.second && first.image_type != rtp::ImageType::segment_1) {
    update_latency(frame);
    // A copy of the second field has that field's time.
    if (frame.is_first_lost && GST_CLOCK_TIME_IS_VALID(time)) time -= std::min<GstClockTime>(time, field_period_);
    GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
    if (first.image_type == rtp::ImageType::top_field_1) GST_BUFFER_FLAG_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF);
  }
  GST_BUFFER_PTS(buffer) = GST_BUFFER_DTS(buffer) = time;
  GST_BUFFER_DURATION(buffer) = frame_period_;
  if (frame.is_damaged()) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
  J2K_LOG(base_, "RTP timestamp %u: %zu bytes%s", first.timestamp, gst_buffer_get_size(buffer),
          frame.is_damaged() ? ", damaged" : "");
  gst_rtp_base_depayload_push(base_, buffer);  // The base class returns its flow upstream.
}

void DepayloaderElement::update_latency(const rtp::ReceivedFrame& frame) {
  const GstClockTime period =
      gst_util_uint64_scale(frame.second->timestamp - frame.first.timestamp, GST_SECOND, rtp::kClockRate);
  // The shortest period counts, since a pair can span lost fields. Rounding changes it by less than 1 ms.
  if (period == 0 || period > GST_SECOND || (field_period_ != 0 && period + GST_MSECOND > field_period_)) return;
  field_period_ = period;
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT_CAST(element_)));
}

}  // namespace

GType get_rtp_depayloader_type() {
  static const GType type = DepayloaderElement::Type::register_type(GST_TYPE_RTP_BASE_DEPAYLOAD, "GstRtpJ2kSclDepay");
  return type;
}

}  // namespace j2k
