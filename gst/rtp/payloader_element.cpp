// rtpj2ksclpay: JPEG 2000 codestreams to RTP packets (RFC 9828).
//
//   gst-launch-1.0 videotestsrc ! cudaj2kenc bitrate=50000 ! rtpj2ksclpay ! udpsink host=127.0.0.1 port=5004
#include <gst/rtp/rtp.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "container/rtp/packetizer.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/element_type.h"
#include "gst/common/timeline.h"
#include "gst/rtp/frame_collector.h"
#include "gst/rtp/pacer.h"
#include "gst/rtp/packet_list_pool.h"
#include "gst/rtp/rtp_elements.h"

namespace j2k {
namespace {

constexpr size_t kRtpFixedHeaderBytes = 12;
constexpr GstClockTime kDefaultFrameDuration = GST_SECOND / 25;

struct PayloaderProperties {
  static PropertyTable<PayloaderProperties> make_table() {
    return {
        {&PayloaderProperties::pacing,
         g_param_spec_double("pacing", "Pacing",
                             "The fraction of a frame's duration over which its packets are spread (0 = one burst)", 0,
                             1, 0.9, kMutableInPlaying)},
        {&PayloaderProperties::is_constant_rate,
         g_param_spec_boolean("constant-rate", "Constant rate", "Pad every frame to the same bytes and packets", FALSE,
                              kMutableInReady)},
        {&PayloaderProperties::bitrate,
         g_param_spec_uint("bitrate", "Bit rate",
                           "The rate in kbit/s to which constant-rate pads (0 = the encoder's size limit)", 0,
                           G_MAXUINT, 0, kMutableInPlaying)},
        {&PayloaderProperties::is_segmented,
         g_param_spec_boolean("segmented", "Segmented", "Send fields as the segments of progressive frames (PsF)",
                              FALSE, kMutableInPlaying)},
    };
  }

  double pacing{};
  bool is_constant_rate{};
  unsigned bitrate{};
  bool is_segmented{};
};

// When the packets of a frame are sent.
struct BurstSchedule {
  BurstSchedule(size_t packet_count, size_t mtu, GstClockTime duration) {
    // A burst is a ninth of Linux's default socket buffer at most, and waits much shorter than this are inaccurate.
    constexpr size_t kMaxBurstBytes = 24'000;
    constexpr GstClockTime kTargetInterval = 500 * GST_USECOND;
    constexpr GstClockTime kMaxPacketInterval = 40 * GST_MSECOND;  // PTSTAMP wraps after 45 ms.
    packet_interval = std::min<GstClockTime>(duration / packet_count, kMaxPacketInterval);
    if (packet_interval == 0) return;
    burst_packet_count = std::max<size_t>(std::min<size_t>(kTargetInterval / packet_interval, kMaxBurstBytes / mtu), 1);
  }

  GstClockTime packet_interval;
  size_t burst_packet_count = 64;  // Without pacing, downstream sends a burst while it is still in the cache.
};

class PayloaderElement {
 public:
  using Base = GstRTPBasePayload;
  using BaseClass = GstRTPBasePayloadClass;
  using Properties = PayloaderProperties;
  using Type = ObjectType<PayloaderElement>;

  explicit PayloaderElement(Base* base);

  static void init_class(BaseClass* klass);
  PropertyStore<Properties>& get_property_store() { return properties_; }

 private:
  // The state that lasts until the element stops.
  struct StreamState {
    CapsPtr caps;
    FrameRate frame_rate;
    std::optional<RtpStreamFormat> format;  // That of the output caps; unset if the input caps have changed.
    FrameCollector collector;
    PacketListPool pool;
    std::optional<GstClockTime> last_timestamp;
    GstClockTime last_duration = 0;
    std::optional<uint32_t> sequence_number;  // That of the last packet, with more than 16 bits.
  };

  GstCaps* query_sink_caps(GstPad* pad, GstCaps* filter) const;
  void set_input_caps(GstCaps* caps);
  bool handle_sink_event(GstEvent* event);
  GstFlowReturn handle_buffer(BufferPtr buffer);
  std::pair<GstClockTime, GstClockTime> take_timestamp_and_duration(const GstBuffer* buffer);
  size_t get_constant_bytes(const Properties& properties, size_t codestream_count) const;
  std::vector<rtp::PlannedPayload> plan_frame(const CollectedFrame& frame, const Properties& properties);
  GstFlowReturn push_frame(std::span<const rtp::PlannedPayload> payloads, const GstBuffer* input, double pacing);
  GstFlowReturn push_burst(std::span<const rtp::PlannedPayload> payloads, GstClockTime pts, GstClockTime dts);
  void complete_first_burst(GstBufferList* burst);
  void write_transmission_fields(uint32_t sequence_number, std::span<uint8_t> payload);

  Base* base_;
  GstElement* element_;
  PropertyStore<Properties> properties_;
  Pacer pacer_;
  rtp::Packetizer packetizer_;
  StreamState stream_;
  // These describe the burst that is being pushed.
  std::optional<uint32_t> transmission_ticks_;  // TOFF, if P is set.
  bool is_first_burst_ =
      true;  // It is the first with its PTS, so its sequence numbers and timestamp are not known yet.
};

PayloaderElement::PayloaderElement(Base* base) : base_(base), element_(GST_ELEMENT_CAST(base)), pacer_(element_) {
  gst_rtp_base_payload_set_options(base, "video", TRUE, kRtpEncodingName, rtp::kClockRate);
  GST_PAD_SET_ACCEPT_TEMPLATE(base->sinkpad);
  // The base class assigns sequence numbers and timestamps as it pushes, and has no virtual function after that.
  const auto on_burst = [](GstPad*, GstPadProbeInfo* info, gpointer self) {
    auto& element = *static_cast<PayloaderElement*>(self);
    element.complete_first_burst(GST_PAD_PROBE_INFO_BUFFER_LIST(info));
    element.stream_.pool.retain_list(GST_PAD_PROBE_INFO_BUFFER_LIST(info));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(base->srcpad, GST_PAD_PROBE_TYPE_BUFFER_LIST, on_burst, this, nullptr);
}

void PayloaderElement::init_class(BaseClass* klass) {
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "RTP JPEG 2000 payloader (RFC 9828)", "Codec/Payloader/Network/RTP",
      "Sends JPEG 2000 in RTP packets, paced and with resync points", "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK, CapsPtr(gst_caps_from_string("image/x-jpc; image/x-j2c")));
  const CapsPtr rtp_caps = make_rtp_template_caps();
  gst_caps_set_simple(rtp_caps.get(), "payload", GST_TYPE_INT_RANGE, 96, 127, nullptr);
  Type::add_pad(klass, GST_PAD_SRC, rtp_caps);

  klass->get_caps = [](Base* base, GstPad* pad, GstCaps* filter) {
    return Type::get_impl(base).query_sink_caps(pad, filter);
  };
  klass->set_caps = [](Base* base, GstCaps* caps) -> gboolean {
    Type::get_impl(base).set_input_caps(caps);
    return TRUE;
  };
  klass->sink_event = [](Base* base, GstEvent* event) -> gboolean {
    return Type::get_impl(base).handle_sink_event(event);
  };
  klass->handle_buffer = [](Base* base, GstBuffer* buffer) {
    return call_and_post_errors(GST_ELEMENT_CAST(base),
                                [&] { return Type::get_impl(base).handle_buffer(BufferPtr(buffer)); });
  };
  GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* element, GstStateChange transition) {
    PayloaderElement& self = Type::get_impl(element);
    self.pacer_.set_playing(GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PLAYING);
    const GstStateChangeReturn result = Type::get_parent_class().parent_class.change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      self.stream_ = {};
      self.pacer_.set_flushing(false);
      clear_last_error(element);
    }
    return result;
  };
}

GstCaps* PayloaderElement::query_sink_caps(GstPad* pad, GstCaps* filter) const {
  CapsPtr caps(gst_caps_make_writable(gst_pad_get_pad_template_caps(pad)));
  const Properties properties = properties_.get_snapshot();
  set_muxer_requirements(caps.get(), {.has_packet_loss = true, .reads_size_limit = properties.is_constant_rate});
  return filter ? gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST) : caps.release();
}

// The output caps depend on the first codestream. The base class must not negotiate before it.
void PayloaderElement::set_input_caps(GstCaps* caps) {
  stream_.caps.reset(gst_caps_ref(caps));
  stream_.frame_rate = read_frame_rate(caps);
  stream_.format.reset();
  gst_pad_check_reconfigure(base_->srcpad);
}

bool PayloaderElement::handle_sink_event(GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) pacer_.set_flushing(type == GST_EVENT_FLUSH_START);
  if (type == GST_EVENT_FLUSH_STOP) stream_.collector.reset();
  if (type == GST_EVENT_SEGMENT) {
    stream_.last_timestamp.reset();
    GstSegment segment;
    gst_event_copy_segment(event, &segment);
    if (segment.format != GST_FORMAT_TIME) {  // File sources count bytes.
      gst_segment_init(&segment, GST_FORMAT_TIME);
      const MiniObjectPtr<GstEvent> original(std::exchange(event, gst_event_new_segment(&segment)));
      gst_event_set_seqnum(event, gst_event_get_seqnum(original.get()));
    }
  }
  return Type::get_parent_class().sink_event(base_, event);
}

GstFlowReturn PayloaderElement::handle_buffer(BufferPtr buffer) {
  const Properties properties = properties_.get_snapshot();
  std::unique_ptr<CollectedFrame> frame;
  std::vector<rtp::PlannedPayload> payloads;
  try {
    frame = stream_.collector.add_buffer(std::move(buffer), stream_.caps.get(), properties.is_segmented);
    if (!frame) return GST_FLOW_OK;
    payloads = plan_frame(*frame, properties);
  } catch (const Error& error) {
    if (error.get_scope() != ErrorScope::frame) throw;
    post_warning(element_, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "Frame not sent", error);
    return GST_FLOW_OK;
  }
  if (stream_.format != frame->format) {
    if (!gst_rtp_base_payload_set_outcaps_structure(base_, make_rtp_fields(frame->format, stream_.frame_rate).get()))
      return GST_PAD_IS_FLUSHING(base_->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    stream_.format = frame->format;
  }
  return push_frame(payloads, frame->buffers[0].get(), properties.pacing);
}

// Returns the size to which each codestream is padded, or 0.
size_t PayloaderElement::get_constant_bytes(const Properties& properties, size_t codestream_count) const {
  if (!properties.is_constant_rate) return 0;
  guint64 bytes = 0;
  gst_structure_get_uint64(gst_caps_get_structure(stream_.caps.get(), 0), kSizeLimitField, &bytes);
  if (properties.bitrate != 0) bytes = stream_.frame_rate.get_bytes_per_frame(properties.bitrate) / codestream_count;
  if (bytes == 0 || bytes > kMaxCodestreamBytes) {
    throw Error(ErrorCode::invalid_argument, "constant-rate requires a size limit of 1 to ", kMaxCodestreamBytes,
                " bytes, not ", bytes, "; set bitrate or max-frame-bytes on cudaj2kenc, or bitrate on this element");
  }
  return bytes;
}

std::vector<rtp::PlannedPayload> PayloaderElement::plan_frame(const CollectedFrame& frame,
                                                              const Properties& properties) {
  rtp::PacketizerSettings settings{base_->mtu - kRtpFixedHeaderBytes - rtp::kPayloadHeaderBytes,
                                   frame.format.image_type, frame.format.color, properties.pacing != 0,
                                   get_constant_bytes(properties, frame.codestreams.size())};
  std::vector<rtp::PlannedPayload> payloads;
  for (const std::span<const uint8_t> codestream : frame.codestreams) {
    if (settings.constant_bytes != 0 && codestream.size() > settings.constant_bytes) {
      post_warning(element_, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "Constant rate exceeded",
                   Error(ErrorCode::over_limit, "a codestream has ", codestream.size(), " bytes, but the rate allows ",
                         settings.constant_bytes));
    }
    if (!payloads.empty()) settings.image_type = rtp::get_other_of_pair(settings.image_type);
    packetizer_.append_payloads(codestream, settings, payloads);
  }
  return payloads;
}

std::pair<GstClockTime, GstClockTime> PayloaderElement::take_timestamp_and_duration(const GstBuffer* buffer) {
  const std::optional<GstClockTime> last = stream_.last_timestamp;
  const GstClockTime timestamp = GST_BUFFER_PTS_IS_VALID(buffer) ? buffer->pts
                                 : last                          ? *last + stream_.last_duration
                                                                 : base_->segment.start;
  GstClockTime duration = kDefaultFrameDuration;
  if (stream_.frame_rate.numerator != 0) {
    duration = FrameTimeline{stream_.frame_rate}.get_timestamp(1);
  } else if (GST_BUFFER_DURATION_IS_VALID(buffer)) {
    duration = buffer->duration;
  } else if (last && timestamp > *last) {
    duration = std::min(duration, timestamp - *last);
  }
  stream_.last_timestamp = timestamp;
  stream_.last_duration = duration;
  return {timestamp, duration};
}

// The DTS of a burst is its transmission time, so a sink that synchronises paces the bursts too, even after a queue.
GstFlowReturn PayloaderElement::push_frame(std::span<const rtp::PlannedPayload> payloads, const GstBuffer* input,
                                           double pacing) {
  const GstSegment& segment = base_->segment;
  const auto [timestamp, duration] = take_timestamp_and_duration(input);
  if (!gst_segment_clip(&segment, GST_FORMAT_TIME, timestamp, timestamp + duration, nullptr, nullptr))
    return GST_FLOW_OK;
  // A sink would drop the bursts outside the segment.
  const auto clamp_to_segment = [&](GstClockTime time) {
    return std::max(std::min(time, segment.stop - 1), segment.start);
  };
  const BurstSchedule schedule(payloads.size(), base_->mtu, pacing * duration / std::abs(segment.rate));
  const rtp::ImageType first_type = payloads[0].header.image_type;
  GstClockTime last_pts = GST_CLOCK_TIME_NONE, first_offset_with_pts = 0;
  for (size_t index = 0; index < payloads.size();) {
    const rtp::ImageType type = payloads[index].header.image_type;
    const auto is_other_image = [&](const rtp::PlannedPayload& payload) { return payload.header.image_type != type; };
    auto burst = payloads.subspan(index, std::min(schedule.burst_packet_count, payloads.size() - index));
    burst = {burst.begin(), std::ranges::find_if(burst, is_other_image)};

    const bool is_second_field = type != first_type && type != rtp::ImageType::segment_2;
    const GstClockTime pts = clamp_to_segment(timestamp + (is_second_field ? duration / 2 : 0));
    const GstClockTime planned_offset = index * schedule.packet_interval;
    const GstClockTime offset = planned_offset == 0 ? 0 : pacer_.wait_for_burst(planned_offset);
    is_first_burst_ = std::exchange(last_pts, pts) != pts;
    if (is_first_burst_) first_offset_with_pts = offset;
    const auto ticks =
        static_cast<uint32_t>(gst_util_uint64_scale(offset - first_offset_with_pts, rtp::kClockRate, GST_SECOND));
    transmission_ticks_ = pacing != 0 ? std::optional(ticks) : std::nullopt;
    const GstFlowReturn flow = push_burst(
        burst, pts, clamp_to_segment(timestamp + static_cast<GstClockTime>(planned_offset * std::abs(segment.rate))));
    if (flow != GST_FLOW_OK) return flow;
    if (index == 0) pacer_.begin_frame(gst_segment_to_running_time(&segment, GST_FORMAT_TIME, pts));
    index += burst.size();
  }
  return GST_FLOW_OK;
}

// Copying a payload costs less than sharing the input's memory, which takes a second GstMemory for each packet.
GstFlowReturn PayloaderElement::push_burst(std::span<const rtp::PlannedPayload> payloads, GstClockTime pts,
                                           GstClockTime dts) {
  constexpr uint8_t kRtpVersion2 = 0x80, kRtpMarker = 0x80;
  BufferListPtr burst = stream_.pool.acquire_list(payloads.size());
  for (guint index = 0; index < payloads.size(); ++index) {
    const rtp::PlannedPayload& payload = payloads[index];
    const auto write_bytes = [&](std::span<uint8_t> bytes) {
      bytes[0] = kRtpVersion2;  // The base class writes the other fields of the fixed header.
      bytes[1] = payload.has_eoc ? kRtpMarker : 0;
      const std::span payload_bytes = bytes.subspan(kRtpFixedHeaderBytes);
      payload.write(payload_bytes);
      if (!is_first_burst_) write_transmission_fields(stream_.sequence_number.value_or(0) + 1, payload_bytes);
    };
    GstBuffer* packet =
        PacketListPool::write_packet(burst.get(), index, kRtpFixedHeaderBytes + payload.get_size(), write_bytes);
    GST_BUFFER_PTS(packet) = pts;
    GST_BUFFER_DTS(packet) = dts;
    if (payload.has_eoc) GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_MARKER);
  }
  return gst_rtp_base_payload_push_list(base_, burst.release());
}

void PayloaderElement::complete_first_burst(GstBufferList* burst) {
  for (guint index = 0; is_first_burst_ && index < gst_buffer_list_length(burst); ++index) {
    GstRTPBuffer packet = GST_RTP_BUFFER_INIT;
    if (!gst_rtp_buffer_map(gst_buffer_list_get(burst, index), GST_MAP_READWRITE, &packet)) continue;
    const uint16_t low_bits = gst_rtp_buffer_get_seq(&packet);
    const uint32_t last = stream_.sequence_number.value_or(low_bits);
    write_transmission_fields(last + static_cast<uint16_t>(low_bits - last),
                              {static_cast<uint8_t*>(gst_rtp_buffer_get_payload(&packet)), rtp::kPayloadHeaderBytes});
    gst_rtp_buffer_unmap(&packet);
  }
}

void PayloaderElement::write_transmission_fields(uint32_t sequence_number, std::span<uint8_t> payload) {
  stream_.sequence_number = sequence_number;
  rtp::write_transmission_fields(sequence_number, transmission_ticks_ ? base_->timestamp + *transmission_ticks_ : 0,
                                 payload);
}

}  // namespace

GType get_rtp_payloader_type() {
  static const GType type = PayloaderElement::Type::register_type(GST_TYPE_RTP_BASE_PAYLOAD, "GstRtpJ2kSclPay");
  return type;
}

}  // namespace j2k
