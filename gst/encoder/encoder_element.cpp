// cudaj2kenc: raw video to JPEG 2000.
//
//   gst-launch-1.0 videotestsrc num-buffers=10 ! cudaj2kenc quality=85 ! multifilesink location=%02d.j2c
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "codec/api/encoder.h"
#include "codec/api/rsiz.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/video_format.h"
#include "gst/common/downstream_quirks.h"
#include "gst/common/elements.h"
#include "gst/common/encoder_element_base.h"
#include "gst/common/logging.h"
#include "gst/common/memory/extra_chroma_row.h"
#include "gst/common/memory/fields.h"
#include "gst/encoder/coded_size.h"
#include "gst/encoder/container_format.h"
#include "gst/encoder/encoder_properties.h"
#include "gst/encoder/rtp_fragmentation.h"
#include "gst/encoder/sink_caps.h"
#include "gst/encoder/src_caps.h"

namespace j2k {
namespace {

// The fragment offset of RFC 5371 has 24 bits, and rtpj2kpay lets it wrap around.
constexpr gsize kMaxRtpFrameBytes = gsize{1} << 24;

class EncoderElement final : public ElementWithProperties<EncoderProperties, EncoderElementBase> {
 public:
  using Type = ElementType<EncoderElement>;

  explicit EncoderElement(Base* base) : ElementWithProperties(base), sink_caps_(base) {}

  static void init_class(BaseClass* klass);

  void set_format(StatePtr state);
  void prepare_for_sink_event(GstEvent* event) override;
  bool handle_sink_query(GstQuery* query) override;

 private:
  // These values come from the input caps, unless a buffer's crop meta or flags override them.
  struct FrameGeometry {
    uint32_t width = 0, height = 0;
    GstVideoFieldOrder field_order = GST_VIDEO_FIELD_ORDER_UNKNOWN;

    bool operator==(const FrameGeometry&) const = default;
  };

  // These values are the same for all frames in flight.
  struct OutputConfig {
    CodedVideo video;
    ContainerFormat container = ContainerFormat::bare;
    bool has_size_limit = false;
    std::optional<uint64_t> declared_size_limit;  // The value of kSizeLimitField, if downstream reads it.
    size_t chroma_segment_bytes = 0;  // The size of the COM segment with the extra chroma row, or 0 if there is none.

    unsigned get_codestream_count() const { return video.separate_fields ? 2 : 1; }

    RateTarget get_codestream_rate(RateTarget buffer_rate, GstBuffer* file_header) const {
      return compute_codestream_rate(buffer_rate, get_codestream_count(), container, file_header, chroma_segment_bytes);
    }

    bool operator==(const OutputConfig&) const = default;
  };

  // A validated configuration that has not been applied yet.
  struct ConfigurationPlan {
    FrameGeometry geometry;
    RawVideo video;
    EncoderSettings settings;
    RateTarget rate;  // The target for each codestream.
    OutputConfig output;
    MuxerRequirements muxer_requirements;
    std::unique_ptr<Encoder> new_encoder;  // Null if the current encoder is kept.
    std::optional<InputVideo> new_input;   // Unset if the input caps are unchanged.
    BufferPtr file_header;                 // Set if `needs_negotiation` is.
    bool needs_negotiation = false;
  };

  void encode_frame(FramePtr& frame) override;
  void reset_stream() override;
  void configure_input(GstCaps* caps);
  FrameGeometry get_frame_geometry(GstBuffer* buffer) const;
  bool try_update_rate();
  void log_rate_target() const {
    J2K_DEBUG(get_element(),
              "rate target of each codestream: qstep %g, qfactor %u, size limit %" G_GUINT64_FORMAT
              " bytes (0 = unset)",
              rate_.quant_step, rate_.qfactor, rate_.max_bytes);
  }
  void configure(FrameGeometry geometry, std::optional<InputVideo> new_input = std::nullopt) {
    apply_configuration(plan_configuration(get_properties(), geometry, std::move(new_input)));
  }
  ConfigurationPlan plan_configuration(const EncoderProperties& properties, FrameGeometry geometry,
                                       std::optional<InputVideo> new_input) const;
  void apply_configuration(ConfigurationPlan plan);
  bool has_downstream_ts_muxer() const {
    return !list_downstream_elements(get_base()->srcpad, {"mpegtsmux", "atscmux"}).empty();
  }
  auto list_rtp_payloaders() const { return list_downstream_elements(get_base()->srcpad, {"rtpj2kpay"}); }
  bool negotiate();
  bool set_output_state(const DownstreamCaps& downstream);
  void finish_output_buffer(GstBuffer* buffer) const;

  SinkCaps sink_caps_;
  InputVideo input_;
  CapsPtr pending_caps_;  // The last input caps, until they are applied or rejected.
  FrameGeometry geometry_;
  RawVideo video_;
  EncoderSettings settings_;
  RateTarget rate_;  // The target for each codestream.
  OutputConfig output_;
  MuxerRequirements muxer_requirements_;
  BufferPtr file_header_;
  bool needs_configure_ = false;
  bool has_rtp_size_limit_ = false;  // As of the last negotiation.
  std::unique_ptr<Encoder> encoder_;
};

void EncoderElement::init_class(BaseClass* klass) {
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "CUDA JPEG 2000 encoder", "Codec/Encoder/Video/Hardware",
      "Encodes JPEG 2000, both Part 1 and High-Throughput, with CUDA", "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK, make_raw_caps({Memory::device, Memory::host}));
  Type::add_pad(klass, GST_PAD_SRC, append_file_caps(make_codestream_caps()));

  connect_allocation<EncoderElement>(klass);
  klass->getcaps = [](Base* base, GstCaps* filter) {
    EncoderElement& self = Type::get_impl(base);
    return self.sink_caps_.query_caps(self.get_properties(), filter).release();
  };
  klass->negotiate = [](Base* base) -> gboolean { return Type::get_impl(base).negotiate(); };
  // Boxes are added in pre_push because finishing a frame may renegotiate the container.
  klass->pre_push = [](Base* base, GstVideoCodecFrame* frame) {
    return call_and_post_errors(GST_ELEMENT_CAST(base), [&] {
      Type::get_impl(base).finish_output_buffer(frame->output_buffer);
      return GST_FLOW_OK;
    });
  };
}

bool EncoderElement::handle_sink_query(GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS) return CodecElementBase::handle_sink_query(query);
  GstCaps* caps = nullptr;
  gst_query_parse_accept_caps(query, &caps);
  gst_query_set_accept_caps_result(query, sink_caps_.accepts_caps(caps));
  return true;
}

// The base class skips `set_format` if new caps differ only in fields that it does not compare, such as the HDR
// metadata, the field order or xyz. The next frame applies such caps.
void EncoderElement::prepare_for_sink_event(GstEvent* event) {
  EncoderElementBase::prepare_for_sink_event(event);
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return;
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  pending_caps_.reset(input_.caps && gst_caps_is_equal(caps, input_.caps.get()) ? nullptr : gst_caps_ref(caps));
}

void EncoderElement::set_format(StatePtr state) {
  pending_caps_.reset();
  configure_input(state->caps);
}

void EncoderElement::configure_input(GstCaps* caps) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps))
    throw NegotiationError(std::string("invalid input caps: ") + StringPtr(gst_caps_to_string(caps)).get());
  configure({static_cast<uint32_t>(info.width), static_cast<uint32_t>(info.height), GST_VIDEO_INFO_FIELD_ORDER(&info)},
            InputVideo{info, CapsPtr(gst_caps_ref(caps))});
}

EncoderElement::FrameGeometry EncoderElement::get_frame_geometry(GstBuffer* buffer) const {
  const auto [width, height] = get_visible_size(buffer, video_.info);
  FrameGeometry geometry{width, height, geometry_.field_order};
  // A container has one field order, so the first frame's applies to the stream.
  if (geometry.field_order != GST_VIDEO_FIELD_ORDER_UNKNOWN) return geometry;
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)) {
    if (output_.video.separate_fields || video_.info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED)
      geometry.field_order = GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  } else if (output_.video.separate_fields) {
    geometry.field_order = GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  }
  return geometry;
}

void EncoderElement::encode_frame(FramePtr& frame) {
  if (pending_caps_) {
    configure_input(pending_caps_.get());
    pending_caps_.reset();
  }
  if (take_property_change() && !std::exchange(needs_configure_, true)) needs_configure_ = !try_update_rate();
  if (needs_configure_ || gst_pad_needs_reconfigure(get_base()->srcpad)) configure(geometry_);
  if (const FrameGeometry geometry = get_frame_geometry(frame->input_buffer); geometry != geometry_)
    configure(geometry);
  const GstBuffer* input = frame->input_buffer;
  submit(
      frame, video_, [this, input](const Picture& picture, LaunchPolicy launch_policy, EncodingFrame::Output& output) {
        if (output_.chroma_segment_bytes != 0) output.comment = format_extra_chroma_row(picture, video_.format);
        if (!output_.video.separate_fields)
          return output.codestreams.add(
              encoder_->submit(get_frame_picture(picture, video_.info, input), rate_, launch_policy));
        for (const int field_index : {0, 1})
          output.codestreams.add(
              encoder_->submit(get_field_picture(picture, geometry_.field_order, field_index), rate_, launch_policy));
      });
}

void EncoderElement::reset_stream() {
  encoder_.reset();
  input_ = {};
  pending_caps_.reset();
}

// Applications may change the rate on every frame, so a change that does not affect the caps is applied without a
// downstream query. Returns false for any other change.
bool EncoderElement::try_update_rate() {
  EncoderConfig config = make_encoder_config(apply_muxer_requirements(get_properties(), muxer_requirements_), input_,
                                             geometry_.field_order);
  config.settings.scaling = settings_.scaling;
  if (config.settings != settings_ || config.separate_fields != output_.video.separate_fields ||
      (config.rate.max_bytes != 0) != output_.has_size_limit) {
    return false;
  }
  const RateTarget rate = output_.get_codestream_rate(config.rate, file_header_.get());
  if (encoder_->get_rsiz(rate) != output_.video.rsiz || output_.declared_size_limit) return false;
  rate_ = rate;
  log_rate_target();
  return true;
}

// Throws if the properties, the input and downstream are incompatible. The element's state must stay unchanged then,
// since the base class does not call `set_format` again when the input returns to the previous caps.
EncoderElement::ConfigurationPlan EncoderElement::plan_configuration(const EncoderProperties& properties,
                                                                     FrameGeometry geometry,
                                                                     std::optional<InputVideo> new_input) const {
  const InputVideo& input = new_input ? *new_input : input_;
  const DownstreamCaps downstream(get_base()->srcpad);
  ConfigurationPlan plan;
  plan.muxer_requirements = downstream.get_muxer_requirements();
  const EncoderConfig config =
      make_encoder_config(apply_muxer_requirements(properties, plan.muxer_requirements), input, geometry.field_order);
  const bool separate_fields = config.separate_fields;
  if (separate_fields && (has_downstream_ts_muxer() || !list_rtp_payloaders().empty()))
    throw NegotiationError("mpegtsmux and rtpj2kpay cannot carry separate fields; use field-coding=frame");

  plan.geometry = geometry;
  plan.video = {input.info, to_picture_format(GST_VIDEO_INFO_FORMAT(&input.info), geometry.width, geometry.height)};
  plan.settings = config.settings;
  const PictureFormat& format = plan.video.format;
  CodedVideo& coded = plan.output.video;
  coded = {choose_coded_picture(format, plan.settings),
           {{geometry.width, geometry.height}, {input.info.par_n, input.info.par_d}},
           separate_fields};
  plan.settings.scaling = downstream.adapt_geometry(coded, get_max_frame_size(plan.settings));
  plan.output.container = downstream.require_container(coded);
  plan.output.has_size_limit = config.rate.max_bytes != 0;
  if (GST_VIDEO_INFO_IS_INTERLACED(&input.info) && !separate_fields && !plan.settings.scaling &&
      has_extra_chroma_row(coded.picture.format) && plan.settings.wavelet == Wavelet::reversible_5_3) {
    plan.output.chroma_segment_bytes = get_chroma_segment_size(format);
  }
  if (!encoder_ || format != video_.format || plan.settings != settings_ ||
      separate_fields != output_.video.separate_fields) {
    plan.new_encoder =
        std::make_unique<Encoder>(get_backend().get_device(), separate_fields ? get_field_format(format) : format,
                                  plan.settings, get_stats(), make_codec_logger(get_element()));
  }

  Encoder& encoder = plan.new_encoder ? *plan.new_encoder : *encoder_;
  const auto make_header = [&](uint16_t rsiz) { return make_file_header(coded.picture, RsizFields(rsiz).is_ht); };
  const BufferPtr header =
      plan.output.container == ContainerFormat::file ? make_header(encoder.get_rsiz(config.rate)) : nullptr;
  plan.rate = plan.output.get_codestream_rate(config.rate, header.get());
  const uint16_t rsiz = encoder.get_rsiz(plan.rate);
  coded.rsiz = rsiz;
  if (plan.muxer_requirements.reads_size_limit) plan.output.declared_size_limit = plan.rate.max_bytes;
  downstream.require_container(coded);  // Downstream may require another profile.

  plan.needs_negotiation = new_input || plan.new_encoder || plan.output != output_ || geometry != geometry_;
  // Downstream may switch to files at any frame, so the header is built for every container.
  if (plan.needs_negotiation) plan.file_header = make_header(rsiz);
  plan.new_input = std::move(new_input);
  return plan;
}

// If only the rate changes, the frames in flight are not drained.
void EncoderElement::apply_configuration(ConfigurationPlan plan) {
  const uint16_t rsiz = plan.output.video.rsiz.value_or(0);
  const FrameSize coded_size = plan.output.video.geometry.size;
  J2K_INFO(get_element(),
           "configuring %s encoder: %ux%u %s to %ux%u, %s, Rsiz 0x%04X, %u codestream(s) per frame, %s caps",
           plan.new_encoder ? "a new" : "the current", plan.geometry.width, plan.geometry.height,
           GST_VIDEO_INFO_NAME(&plan.video.info), coded_size.width, coded_size.height,
           plan.settings.wavelet == Wavelet::reversible_5_3 ? "5/3" : "9/7", unsigned{rsiz},
           plan.output.get_codestream_count(), plan.needs_negotiation ? "new" : "unchanged");
  needs_configure_ = false;
  if (plan.needs_negotiation) {
    get_queue().drain();
    file_header_ = std::move(plan.file_header);
    output_ = plan.output;
  }
  const bool needs_new_latency = plan.new_input || plan.new_encoder;
  if (plan.new_encoder) encoder_ = std::move(plan.new_encoder);
  if (plan.new_input) input_ = std::move(*plan.new_input);
  geometry_ = plan.geometry;
  muxer_requirements_ = plan.muxer_requirements;
  video_ = std::move(plan.video);
  settings_ = std::move(plan.settings);
  rate_ = plan.rate;
  log_rate_target();
  if (needs_new_latency) {
    configure_latency(video_, get_memory_type(input_.caps.get()),
                      ceil_div(encoder_->get_optimal_frames_in_flight(), output_.get_codestream_count()),
                      !RsizFields(rsiz).is_ht);
  }
  // If this fails, as it does during a flush, the base class tries again with the next frame.
  if (plan.needs_negotiation && set_output_state(DownstreamCaps(get_base()->srcpad)))
    gst_video_encoder_negotiate(get_base());
}

// A new size takes effect with the next input frame. So does a new container with a size limit, since the frames in
// flight may have no bytes left for a box. Until then the caps are unchanged.
bool EncoderElement::negotiate() {
  const DownstreamCaps downstream(get_base()->srcpad);
  if (!output_.has_size_limit) output_.container = downstream.find_container(output_.video).value_or(output_.container);
  needs_configure_ = true;
  const auto payloaders = list_rtp_payloaders();
  for (const ObjectPtr<GstElement>& payloader : payloaders) avoid_false_soc_packets(payloader.get());
  has_rtp_size_limit_ = !payloaders.empty();
  return set_output_state(downstream) && Type::get_parent_class().negotiate(get_base());
}

bool EncoderElement::set_output_state(const DownstreamCaps& downstream) {
  GstCaps* caps = downstream.make_output_caps(output_.video, output_.container).release();
  if (const auto limit = output_.declared_size_limit)
    gst_caps_set_simple(caps, kSizeLimitField, G_TYPE_UINT64, guint64{*limit}, nullptr);
  J2K_INFO(get_element(), "output caps: %" GST_PTR_FORMAT, caps);
  GstVideoCodecState reference{};
  reference.info = input_.info;
  const StatePtr state(gst_video_encoder_set_output_state(get_base(), caps, &reference));
  if (!state) return false;
  GstVideoInfo& info = state->info;
  const PixelGeometry& geometry = output_.video.geometry;
  info.width = static_cast<gint>(geometry.size.width);
  info.height = static_cast<gint>(geometry.size.height);
  info.par_n = geometry.pixel_aspect_ratio.numerator;
  info.par_d = geometry.pixel_aspect_ratio.denominator;
  info.colorimetry = to_gst_colorimetry(output_.video.picture.metadata);
  info.chroma_site = to_gst_chroma_site(output_.video.picture.metadata.chroma_site);
  if (output_.video.separate_fields) {
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    GST_VIDEO_INFO_FIELD_ORDER(&info) = geometry_.field_order;
  }
  // mpegtsmux would signal fields but write frames, and tsdemux rejects such a stream.
  if (has_downstream_ts_muxer()) info.interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  return true;
}

void EncoderElement::finish_output_buffer(GstBuffer* buffer) const {
  wrap_codestreams(buffer, output_.container, file_header_.get());
  if (const gsize size = gst_buffer_get_size(buffer); has_rtp_size_limit_ && size > kMaxRtpFrameBytes) {
    throw Error(ErrorCode::over_limit, "a frame has ", size, " bytes, but rtpj2kpay can send at most ",
                kMaxRtpFrameBytes, "; set max-frame-bytes or bitrate");
  }
}

}  // namespace

GType get_encoder_element_type() {
  static const GType type = EncoderElement::Type::register_type(GST_TYPE_VIDEO_ENCODER, "GstCudaJ2kEnc");
  return type;
}

}  // namespace j2k
