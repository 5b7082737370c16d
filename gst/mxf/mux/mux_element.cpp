// j2kmxfmux: JPEG 2000 and PCM to an OP1a file, or to a DCP or IMF track file.
#include <gst/base/gstaggregator.h>

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "gst/common/caps/coded_caps.h"
#include "gst/common/element_type.h"
#include "gst/mxf/mux/file_assembler.h"
#include "gst/mxf/mxf_elements.h"

namespace j2k {
namespace {

constexpr const char* kSoundPadTemplate = "audio_%u";

// The encoder chooses the first media type.
CapsPtr make_picture_input_caps() { return CapsPtr(gst_caps_from_string("image/x-jpc; image/x-j2c; image/jp2")); }

class MuxElement {
 public:
  using Base = GstAggregator;
  using BaseClass = GstAggregatorClass;
  using Properties = MuxProperties;

  static void init_class(GstAggregatorClass* klass);

  explicit MuxElement(GstAggregator* aggregator) : aggregator_(aggregator), element_(GST_ELEMENT_CAST(aggregator)) {}

  PropertyStore<Properties>& get_property_store() { return property_store_; }

 private:
  using Type = ObjectType<MuxElement>;

  GstAggregatorPad* create_pad(GstPadTemplate* pad_template, const char* requested_name);
  bool has_pad(const std::string& name) const {
    return ObjectPtr<GstPad>(gst_element_get_static_pad(element_, name.c_str())) != nullptr;
  }
  bool handle_sink_query(GstAggregatorPad* pad, GstQuery* query);
  CapsPtr make_sink_caps(GstAggregatorPad* pad) const;
  GstFlowReturn aggregate();
  void reset();

  GstAggregator* aggregator_;
  GstElement* element_;
  PropertyStore<Properties> property_store_;
  std::atomic<bool> has_fixed_pads_ = false;
  std::optional<FileAssembler> assembler_;
  bool is_finished_ = false;
};

void MuxElement::init_class(GstAggregatorClass* klass) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "JPEG 2000 MXF muxer", "Codec/Muxer",
                                        "Writes JPEG 2000 and PCM to OP1a files, and to DCP and IMF track files",
                                        "The gst-cudaj2k authors");
  const auto add_sink_pad = [klass](const char* name, const CapsPtr& caps) {
    Type::add_pad(klass, name, GST_PAD_SINK, GST_PAD_REQUEST, caps, GST_TYPE_AGGREGATOR_PAD);
  };
  add_sink_pad(kLeftPadName, make_picture_input_caps());
  add_sink_pad(kSoundPadTemplate, make_sound_input_caps(mxf::Flavor::op1a));
  add_sink_pad(kRightPadName, make_picture_input_caps());
  Type::add_pad(klass, "src", GST_PAD_SRC, GST_PAD_ALWAYS, CapsPtr(gst_caps_new_empty_simple("application/mxf")),
                GST_TYPE_AGGREGATOR_PAD);

  klass->create_new_pad = [](GstAggregator* self, GstPadTemplate* pad_template, const gchar* name, const GstCaps*) {
    return Type::get_impl(self).create_pad(pad_template, name);
  };
  klass->sink_query = [](GstAggregator* self, GstAggregatorPad* pad, GstQuery* query) -> gboolean {
    return Type::get_impl(self).handle_sink_query(pad, query);
  };
  klass->sink_event = [](GstAggregator* self, GstAggregatorPad* pad, GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event, &caps);
      MuxInput::set_stream_caps(pad, caps);
    }
    return Type::get_parent_class().sink_event(self, pad, event);
  };
  klass->src_event = [](GstAggregator* self, GstEvent* event) -> gboolean {
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return Type::get_parent_class().src_event(self, event);
    gst_event_unref(event);
    return FALSE;
  };
  klass->aggregate = [](GstAggregator* self, gboolean /*timeout*/) { return Type::get_impl(self).aggregate(); };
  // A flush also makes filesink empty its file.
  klass->flush = [](GstAggregator* self) {
    Type::get_impl(self).reset();
    return GST_FLOW_OK;
  };
  klass->stop = [](GstAggregator* self) -> gboolean {
    Type::get_impl(self).reset();
    return TRUE;
  };
}

GstAggregatorPad* MuxElement::create_pad(GstPadTemplate* pad_template, const char* requested_name) {
  if (has_fixed_pads_) {
    GST_ELEMENT_WARNING(element_, STREAM, MUX, ("A track cannot be added after the file has begun"), (nullptr));
    return nullptr;
  }
  std::string name = requested_name ? requested_name : pad_template->name_template;
  if (name == kSoundPadTemplate) {
    unsigned index = 0;
    while (has_pad(name = concatenate("audio_", index))) ++index;
  }
  if (has_pad(name)) return nullptr;
  return GST_AGGREGATOR_PAD(g_object_new(GST_TYPE_AGGREGATOR_PAD, "name", name.c_str(), "direction", GST_PAD_SINK,
                                         "template", pad_template, nullptr));
}

bool MuxElement::handle_sink_query(GstAggregatorPad* pad, GstQuery* query) {
  GstCaps* caps = nullptr;
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    gst_query_parse_caps(query, &caps);
    CapsPtr result = make_sink_caps(pad);
    if (caps) result.reset(gst_caps_intersect_full(caps, result.get(), GST_CAPS_INTERSECT_FIRST));
    gst_query_set_caps_result(query, result.get());
    return true;
  }
  if (GST_QUERY_TYPE(query) != GST_QUERY_ACCEPT_CAPS)
    return Type::get_parent_class().sink_query(aggregator_, pad, query);
  // The flavor's constraints are checked later, with an error that names them.
  gst_query_parse_accept_caps(query, &caps);
  gst_query_set_accept_caps_result(
      query, gst_caps_can_intersect(caps, CapsPtr(gst_pad_get_pad_template_caps(GST_PAD(pad))).get()));
  return true;
}

CapsPtr MuxElement::make_sink_caps(GstAggregatorPad* pad) const {
  const mxf::Flavor flavor = property_store_.get_snapshot().flavor;
  if (std::string_view(GST_PAD_PAD_TEMPLATE(pad)->name_template) == kSoundPadTemplate)
    return make_sound_input_caps(flavor);
  CapsPtr caps = make_picture_input_caps();
  const Profile profile = flavor == mxf::Flavor::dcp   ? Profile::dci
                          : flavor == mxf::Flavor::imf ? Profile::imf
                                                       : Profile::none;
  set_muxer_requirements(caps.get(), {profile, has_pad(kRightPadName)});
  return caps;
}

GstFlowReturn MuxElement::aggregate() {
  if (is_finished_) return GST_FLOW_EOS;
  const GstFlowReturn flow = call_and_post_errors(element_, [this] {
    const Properties properties = property_store_.get_snapshot();
    has_fixed_pads_ = true;
    if (!assembler_) assembler_.emplace(aggregator_, properties);
    return assembler_->write_frames(properties.frame_count);
  });
  is_finished_ = flow != GST_FLOW_OK && flow != GST_FLOW_FLUSHING;
  return flow;
}

void MuxElement::reset() {
  assembler_.reset();
  is_finished_ = false;
  has_fixed_pads_ = false;
  clear_last_error(element_);
}

}  // namespace

GType get_mxf_mux_type() {
  static const GType type = ObjectType<MuxElement>::register_type(GST_TYPE_AGGREGATOR, "GstJ2kMxfMux");
  return type;
}

}  // namespace j2k
