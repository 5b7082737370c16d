// compositionsrc, and compositiondemux, by which autopluggers play an asset map or a CPL.
#include <utility>

#include "gst/common/element_type.h"
#include "gst/mxf/keys.h"
#include "gst/package/package_elements.h"
#include "gst/package/package_errors.h"
#include "gst/package/source/demuxer_handoff.h"

namespace j2k {
namespace {

template <class Properties>
PropertyTable<Properties> make_composition_table() {
  return {
      {&Properties::composition,
       g_param_spec_string("composition", "Composition", "The Id or the title of the CPL to play (unset = the first)",
                           nullptr, kMutableInReady)},
      {&Properties::keys, make_keys_spec()},
  };
}

template <class Type>
void add_composition_pads(GstBinClass* klass) {
  const CapsPtr picture_caps = make_picture_output_caps();
  Type::add_pad(klass, "video", GST_PAD_SRC, GST_PAD_SOMETIMES, picture_caps, GST_TYPE_GHOST_PAD);
  Type::add_pad(klass, "video_right", GST_PAD_SRC, GST_PAD_SOMETIMES, picture_caps, GST_TYPE_GHOST_PAD);
  Type::add_pad(klass, "audio_%u", GST_PAD_SRC, GST_PAD_SOMETIMES, make_sound_output_caps(), GST_TYPE_GHOST_PAD);
}

class CompositionSourceElement {
 public:
  using Base = GstBin;
  using BaseClass = GstBinClass;
  using Type = ObjectType<CompositionSourceElement>;

  struct Properties : CompositionProperties {
    static PropertyTable<Properties> make_table() {
      PropertyTable<Properties> table = make_composition_table<Properties>();
      table.emplace_back(
          &Properties::location,
          g_param_spec_string("location", "Location", "The package's directory, its asset map or one of its CPLs",
                              nullptr, kMutableInReady));
      return table;
    }

    std::optional<std::string> location;
  };

  explicit CompositionSourceElement(GstBin* bin) : bin_(bin) {
    gst_bin_set_suppressed_flags(bin, GST_ELEMENT_FLAG_SOURCE);
    GST_OBJECT_FLAG_SET(bin, GST_ELEMENT_FLAG_SOURCE);
  }

  PropertyStore<Properties>& get_property_store() { return property_store_; }

  static void init_class(GstBinClass* klass) {
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "DCP and IMF source", "Source/File",
                                          "Reads the timeline of a DCP or an IMF package", "The gst-cudaj2k authors");
    add_composition_pads<Type>(klass);
    Type::add_pad(klass, kAssetMapPadName, GST_PAD_SRC, GST_PAD_SOMETIMES,
                  CapsPtr(gst_caps_new_empty_simple(kCompositionMediaType)), GST_TYPE_GHOST_PAD);
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
  }

  static void init_uri_handler(gpointer table, gpointer /*data*/) {
    auto& handler = *static_cast<GstURIHandlerInterface*>(table);
    handler.get_type = [](GType) { return GST_URI_SRC; };
    handler.get_protocols = [](GType) {
      static constexpr const gchar* kProtocols[] = {"dcp", "imf", nullptr};
      return static_cast<const gchar* const*>(kProtocols);
    };
    handler.get_uri = [](GstURIHandler* self) -> gchar* {
      const std::optional<std::string> location = Type::get_impl(self).property_store_.get_snapshot().location;
      if (!location) return nullptr;
      return g_strconcat("dcp://", StringPtr(g_uri_escape_string(location->c_str(), "/", FALSE)).get(), nullptr);
    };
    handler.set_uri = [](GstURIHandler* self, const gchar* uri, GError** /*error*/) -> gboolean {
      g_object_set(self, "location", StringPtr(gst_uri_get_location(uri)).get(), nullptr);
      return TRUE;
    };
  }

 private:
  static GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
    CompositionSourceElement& impl = Type::get_impl(element);
    const auto open_location = [&] {
      clear_last_error(element);
      const Properties properties = impl.property_store_.get_snapshot();
      if (properties.location.value_or("").empty()) throw Error(ErrorCode::invalid_argument, "location is not set");
      if (is_in_uri_source_bin(element)) {
        add_asset_map_pad(element, {*properties.location, properties});
      } else {
        impl.bin_.open_composition(*properties.location, properties);
      }
    };
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !try_package_call(element, open_location))
      return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result = Type::get_parent_class().parent_class.change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      impl.bin_.close_composition();
      remove_asset_map_pad(element);
    }
    return result;
  }

  PropertyStore<Properties> property_store_;
  CompositionBin bin_;
};

// It ignores the bytes that it gets, and opens the file that upstream's URI names.
class CompositionDemuxerElement {
 public:
  using Base = GstBin;
  using BaseClass = GstBinClass;
  using Type = ObjectType<CompositionDemuxerElement>;

  struct Properties : CompositionProperties {
    static PropertyTable<Properties> make_table() { return make_composition_table<Properties>(); }
  };

  explicit CompositionDemuxerElement(GstBin* bin)
      : element_(GST_ELEMENT_CAST(bin)), sink_pad_(gst_pad_new_from_template(sink_template_, "sink")), bin_(bin) {
    gst_bin_set_suppressed_flags(bin, GST_ELEMENT_FLAG_SOURCE);
    // An autoplugger would hide an error that is posted before the first buffer.
    gst_pad_set_chain_function(sink_pad_, [](GstPad* /*pad*/, GstObject* self, GstBuffer* buffer) {
      gst_buffer_unref(buffer);
      const auto open_file = [&] { Type::get_impl(self).open_upstream_file(); };
      return try_package_call(GST_ELEMENT_CAST(self), open_file) ? GST_FLOW_EOS : GST_FLOW_FLUSHING;
    });
    gst_pad_set_event_function(sink_pad_, [](GstPad* /*pad*/, GstObject* /*self*/, GstEvent* event) -> gboolean {
      gst_event_unref(event);
      return TRUE;
    });
    gst_element_add_pad(element_, sink_pad_);
  }

  PropertyStore<Properties>& get_property_store() { return property_store_; }

  static void init_class(GstBinClass* klass) {
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "DCP and IMF demuxer", "Codec/Demuxer",
                                          "Reads the timeline of the asset map or CPL that upstream has opened",
                                          "The gst-cudaj2k authors");
    Type::add_pad(klass, GST_PAD_SINK, CapsPtr(gst_caps_new_empty_simple(kCompositionMediaType)));
    sink_template_ = gst_element_class_get_pad_template(GST_ELEMENT_CLASS(klass), "sink");
    add_composition_pads<Type>(klass);
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
  }

 private:
  static GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
    CompositionDemuxerElement& impl = Type::get_impl(element);
    const bool is_stop = transition == GST_STATE_CHANGE_PAUSED_TO_READY;
    if (is_stop) gst_pad_set_active(impl.sink_pad_, FALSE);  // It waits for the chain function.
    const GstStateChangeReturn result = Type::get_parent_class().parent_class.change_state(element, transition);
    if (is_stop) {
      impl.bin_.close_composition();
      impl.is_open_ = false;
      clear_last_error(element);
    }
    return result;
  }

  void open_upstream_file() {
    if (std::exchange(is_open_, true)) return;
    const CompositionRequest request = query_composition_request(sink_pad_, property_store_.get_snapshot());
    bin_.open_composition(request.location, request.properties);
    gst_bin_sync_children_states(GST_BIN_CAST(element_));
  }

  static inline GstPadTemplate* sink_template_ = nullptr;

  GstElement* element_;
  GstPad* sink_pad_;
  PropertyStore<Properties> property_store_;
  CompositionBin bin_;
  bool is_open_ = false;
};

}  // namespace

GType get_composition_source_type() {
  static const GType type = [] {
    const GType source_type = CompositionSourceElement::Type::register_type(GST_TYPE_BIN, "GstJ2kCompositionSrc");
    const GInterfaceInfo uri_handler{CompositionSourceElement::init_uri_handler, nullptr, nullptr};
    g_type_add_interface_static(source_type, GST_TYPE_URI_HANDLER, &uri_handler);
    return source_type;
  }();
  return type;
}

GType get_composition_demuxer_type() {
  static const GType type = CompositionDemuxerElement::Type::register_type(GST_TYPE_BIN, "GstJ2kCompositionDemux");
  return type;
}

}  // namespace j2k
