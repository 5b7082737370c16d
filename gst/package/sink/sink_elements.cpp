// dcpsink and imfsink: coded pictures and sound as a whole package.
#include "gst/common/element_type.h"
#include "gst/package/package_elements.h"
#include "gst/package/package_errors.h"
#include "gst/package/sink/package_sink.h"

namespace j2k {
namespace {

template <package::Standard standard>
class PackageSinkElement {
 public:
  using Base = GstBin;
  using BaseClass = GstBinClass;

  struct Properties : PackageSinkProperties {
    static PropertyTable<Properties> make_table() {
      const auto make_spec = [](const char* name, const char* nick, const char* blurb, const char* value = nullptr) {
        return g_param_spec_string(name, nick, blurb, value, kMutableInReady);
      };
      return {
          {&Properties::location, make_spec("location", "Location", "The package's directory, which must not exist")},
          {&Properties::title, make_spec("title", "Title", "The title (unset = the last component of location)")},
          {&Properties::content_kind,
           make_spec("content-kind", "Content kind", "The CPL's ContentKind, such as trailer or test", "feature")},
          {&Properties::issuer, make_spec("issuer", "Issuer", "The organisation that made the package")},
          {&Properties::language, make_spec("language", "Language", "The RFC 5646 tag of the spoken language")},
      };
    }
  };

  explicit PackageSinkElement(GstBin* bin) : sink_(bin, standard, video_template_) {}

  PropertyStore<Properties>& get_property_store() { return property_store_; }

  static void init_class(GstBinClass* klass) {
    auto* element_class = GST_ELEMENT_CLASS(klass);
    constexpr bool kIsImf = standard == package::Standard::imf;
    gst_element_class_set_static_metadata(
        element_class, kIsImf ? "IMF package sink" : "DCP sink", "Sink/File",
        kIsImf ? "Writes JPEG 2000 and sound as an IMF App 2E package" : "Writes JPEG 2000 and sound as an SMPTE DCP",
        "The gst-cudaj2k authors");
    const CapsPtr picture_caps(gst_caps_new_empty_simple("image/x-jpc"));
    Type::add_pad(klass, "video", GST_PAD_SINK, GST_PAD_ALWAYS, picture_caps, GST_TYPE_GHOST_PAD);
    if (!kIsImf) Type::add_pad(klass, "video_right", GST_PAD_SINK, GST_PAD_REQUEST, picture_caps, GST_TYPE_GHOST_PAD);
    Type::add_pad(klass, "audio", GST_PAD_SINK, GST_PAD_REQUEST, CapsPtr(gst_caps_new_empty_simple("audio/x-raw")),
                  GST_TYPE_GHOST_PAD);
    video_template_ = gst_element_class_get_pad_template(element_class, "video");
    element_class->request_new_pad = [](GstElement* self, GstPadTemplate* pad_template, const gchar*, const GstCaps*) {
      return Type::get_impl(self).sink_.request_pad(pad_template);
    };
    element_class->release_pad = [](GstElement* self, GstPad* pad) { Type::get_impl(self).sink_.release_pad(pad); };
    element_class->change_state = change_state;
    klass->handle_message = handle_message;
  }

 private:
  using Type = ObjectType<PackageSinkElement>;

  static GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
    PackageSinkElement& impl = Type::get_impl(element);
    const bool is_start = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
    const bool is_stop = transition == GST_STATE_CHANGE_PAUSED_TO_READY;
    if (is_start) {
      clear_last_error(element);
      if (!try_package_call(element, [&] { impl.sink_.start_job(impl.property_store_.get_snapshot()); }))
        return GST_STATE_CHANGE_FAILURE;
    }
    if (is_stop) impl.sink_.cancel_job();
    GstElementClass& parent_class = Type::get_parent_class().parent_class;
    const GstStateChangeReturn result = parent_class.change_state(element, transition);
    const bool has_failed_to_start = is_start && result == GST_STATE_CHANGE_FAILURE;
    if (has_failed_to_start) parent_class.change_state(element, GST_STATE_CHANGE_PAUSED_TO_READY);
    if (is_stop || has_failed_to_start) impl.sink_.end_job();
    // A bin forgets its children's EOS in this transition.
    if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING && impl.sink_.is_complete())
      gst_element_post_message(element, gst_message_new_eos(GST_OBJECT_CAST(element)));
    return result;
  }

  // The errors of filesink name no file. It consumes `message`.
  static GstMessage* name_location_in_error(GstBin* bin, GstMessage* message) {
    const MiniObjectPtr<GstMessage> original(message);
    GError* error = nullptr;
    gchar* debug_text = nullptr;
    gst_message_parse_error(message, &error, &debug_text);
    const std::string location = Type::get_impl(bin).property_store_.get_snapshot().location.value_or("");
    g_prefix_error(&error, "cannot write %s: ", location.c_str());
    return gst_message_new_error(GST_OBJECT_CAST(bin), Handle<GError, g_error_free>(error).get(),
                                 StringPtr(debug_text).get());
  }

  static void handle_message(GstBin* bin, GstMessage* message) {
    PackageSink& sink = Type::get_impl(bin).sink_;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS) {
      sink.handle_end_of_file(GST_MESSAGE_SRC(message));
      gst_message_unref(message);
      return;
    }
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
      message = name_location_in_error(bin, message);
      sink.handle_pipeline_error(message);
    }
    Type::get_parent_class().handle_message(bin, message);
  }

  static inline GstPadTemplate* video_template_ = nullptr;

  PropertyStore<Properties> property_store_;
  PackageSink sink_;
};

}  // namespace

GType get_dcp_sink_type() {
  static const GType type =
      ObjectType<PackageSinkElement<package::Standard::smpte_dcp>>::register_type(GST_TYPE_BIN, "GstJ2kDcpSink");
  return type;
}

GType get_imf_sink_type() {
  static const GType type =
      ObjectType<PackageSinkElement<package::Standard::imf>>::register_type(GST_TYPE_BIN, "GstJ2kImfSink");
  return type;
}

}  // namespace j2k
