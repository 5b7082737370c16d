// cudadxtenc: 8-bit RGB video to DDS files with DXT1, DXT3 or DXT5 textures.
//
//   gst-launch-1.0 videotestsrc num-buffers=10 ! cudadxtenc format=dxt5 ! multifilesink location=%02d.dds
#include <optional>
#include <sstream>

#include "codec/api/dxt_encoder.h"
#include "codec/api/runtime.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/elements.h"
#include "gst/common/encoder_element_base.h"
#include "gst/common/logging.h"

namespace j2k {
namespace {

constexpr const char* kMediaType = "image/x-dds";

std::array<float, 3> parse_weights(const std::string& text) {
  std::istringstream fields(text);
  fields.imbue(std::locale::classic());
  std::array<float, 3> weights{};
  char first_separator = 0, second_separator = 0, extra = 0;
  if (!(fields >> weights[0] >> first_separator >> weights[1] >> second_separator >> weights[2]) ||
      first_separator != ',' || second_separator != ',' || fields >> extra) {
    throw Error(ErrorCode::invalid_argument, "color-weights must be three numbers such as 0.3,0.6,0.1, not \"", text,
                "\"");
  }
  return weights;
}

struct DxtProperties : CommonProperties {
  static PropertyTable<DxtProperties> make_table();

  DxtFormat format{};
  DxtEffort effort{};
  std::optional<std::string> color_weights;
  bool alpha_weighted{};
};

DxtSettings make_dxt_settings(const DxtProperties& properties) {
  return {properties.format, properties.effort, parse_weights(properties.color_weights.value_or("")),
          properties.alpha_weighted};
}

class DxtElement final : public ElementWithProperties<DxtProperties, EncoderElementBase> {
 public:
  using Type = ElementType<DxtElement>;

  explicit DxtElement(Base* base) : ElementWithProperties(base) {}

  static void init_class(BaseClass* klass);

  void set_format(StatePtr state) {
    configure(*state, state->info.width, state->info.height);
    input_state_ = std::move(state);
  }

 private:
  void encode_frame(FramePtr& frame) override;
  void reset_stream() override {
    encoder_.reset();
    input_state_.reset();
  }
  void configure(GstVideoCodecState& input, uint32_t width, uint32_t height);

  StatePtr input_state_;
  RawVideo video_;
  std::optional<DxtSettings> settings_;  // Unset until the properties have been read without an error.
  std::unique_ptr<DxtEncoder> encoder_;
};

PropertyTable<DxtProperties> DxtProperties::make_table() {
  return {
      {&DxtProperties::format,
       make_enum_spec<DxtFormat>("format", "Format", "The texture format", "GstCudaDxtFormat",
                                 {{DxtFormat::dxt1, "dxt1", "Opaque, 4 bits a pixel"},
                                  {DxtFormat::dxt3, "dxt3", "With explicit alpha, 8 bits a pixel"},
                                  {DxtFormat::dxt5, "dxt5", "With interpolated alpha, 8 bits a pixel"}},
                                 kMutableInPlaying)},
      {&DxtProperties::effort,
       make_enum_spec<DxtEffort>("effort", "Effort", "How hard to search for each block's colours", "GstCudaDxtEffort",
                                 {{DxtEffort::best, "best", "Cluster fit along the principal axis"},
                                  {DxtEffort::fast, "fast", "Range fit, refined by least squares"}},
                                 kMutableInPlaying)},
      {&DxtProperties::color_weights,
       g_param_spec_string("color-weights", "Colour weights",
                           "The weights of the squared errors of red, green and blue", "1,1,1", kMutableInPlaying)},
      {&DxtProperties::alpha_weighted,
       g_param_spec_boolean("alpha-weighted", "Alpha weighted",
                            "In DXT3 and DXT5, weigh each pixel's colour error by its alpha", FALSE,
                            kMutableInPlaying)},
  };
}

void DxtElement::init_class(BaseClass* klass) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "CUDA DXT encoder", "Codec/Encoder/Image/Hardware",
                                        "Compresses DXT1, DXT3 and DXT5 textures with CUDA", "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK,
                make_raw_caps({Memory::device, Memory::host}, filter_video_formats(dxt_accepts_format)));
  Type::add_pad(klass, GST_PAD_SRC, CapsPtr(gst_caps_new_empty_simple(kMediaType)));
  connect_allocation<DxtElement>(klass);
  klass->getcaps = [](Base* base, GstCaps* filter) {
    return move_format_field_last(CapsPtr(gst_video_encoder_proxy_getcaps(base, nullptr, filter))).release();
  };
}

// Each DDS header stores its format, so new settings need neither new caps nor a drain.
void DxtElement::encode_frame(FramePtr& frame) {
  if (take_property_change()) settings_.reset();
  const DxtSettings settings = settings_ ? *settings_ : settings_.emplace(make_dxt_settings(get_properties()));
  const auto [width, height] = get_visible_size(frame->input_buffer, video_.info);
  if (width != video_.format.width || height != video_.format.height) configure(*input_state_, width, height);
  submit(frame, video_, [&](const Picture& picture, LaunchPolicy launch_policy, EncodingFrame::Output& output) {
    output.codestreams.add(encoder_->submit(picture, settings, launch_policy));
  });
}

// If the encoder rejects the format, the element's state is unchanged.
void DxtElement::configure(GstVideoCodecState& input, uint32_t width, uint32_t height) {
  const RawVideo video{input.info, to_picture_format(GST_VIDEO_INFO_FORMAT(&input.info), width, height)};
  auto encoder = std::make_unique<DxtEncoder>(get_backend().get_device(), video.format, get_stats());
  get_queue().drain();
  encoder_ = std::move(encoder);
  video_ = video;
  configure_latency(video_, get_memory_type(input.caps), encoder_->get_optimal_frames_in_flight());
  const StatePtr output(gst_video_encoder_set_output_state(get_base(), gst_caps_new_empty_simple(kMediaType), &input));
  if (!output) throw NegotiationError("the image/x-dds output caps could not be derived from the input caps");
  output->info.width = static_cast<gint>(width);
  output->info.height = static_cast<gint>(height);
  J2K_INFO(get_element(), "output: %ux%u DDS from %s", width, height, GST_VIDEO_INFO_NAME(&input.info));
  gst_video_encoder_negotiate(get_base());  // If this fails, the base class tries again with the next frame.
}

}  // namespace

GType get_dxt_element_type() {
  static const GType type = DxtElement::Type::register_type(GST_TYPE_VIDEO_ENCODER, "GstCudaDxtEnc");
  return type;
}

}  // namespace j2k
