#include "gst/autoplug/parser_bypass.h"

#include <string_view>

#include "gst/common/caps/coded_caps.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/logging.h"

namespace j2k {
namespace {

constexpr const char* kBypassCaps = "image/x-jpc; image/x-j2c; image/jp2";
constexpr const char* kSortSignal = "autoplug-sort";

using FactoryList = Handle<GList, gst_plugin_feature_list_free>;

bool is_cudaj2kdec(gpointer factory) { return std::string_view(GST_OBJECT_NAME(factory)) == "cudaj2kdec"; }

// Returns whether the input is one codestream per buffer, with the fields that other decoders require, as from
// j2kmxfdemux.
bool is_input_parsed(GstElement* bypass) {
  const CapsPtr caps(gst_pad_peer_query_caps(GST_PAD_CAST(bypass->sinkpads->data), nullptr));
  if (!gst_caps_is_fixed(caps.get()) || !is_frame_aligned(caps.get())) return false;
  const GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  gint field_count = 1;
  gst_structure_get_int(fields, "fields", &field_count);
  return gst_structure_has_name(fields, "image/x-jpc") && gst_structure_has_field(fields, "sampling") &&
         field_count == 1;
}

bool is_bypass_output(GstPad* pad, GstElement* bypass) {
  const ObjectPtr<GstPad> target(GST_IS_GHOST_PAD(pad) ? gst_ghost_pad_get_target(GST_GHOST_PAD(pad)) : nullptr);
  return target && gst_object_has_as_parent(GST_OBJECT_CAST(target.get()), GST_OBJECT_CAST(bypass));
}

// Other decoders require caps fields that the parser would add, so only the media types are compared.
bool is_cudaj2kdec_preferred() {
  const CapsPtr caps(gst_caps_from_string(kBypassCaps));
  const FactoryList decoders(
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL));
  const FactoryList candidates(
      g_list_sort(gst_element_factory_list_filter(decoders.get(), caps.get(), GST_PAD_SINK, FALSE),
                  gst_plugin_feature_rank_compare_func));
  return candidates && is_cudaj2kdec(candidates->data);
}

// A parsebin decodes nothing unless it is part of one of these bins.
bool is_in_decoding_bin(GstElement* element) {
  for (ObjectPtr<GstObject> bin(gst_element_get_parent(element)); bin; bin.reset(gst_object_get_parent(bin.get()))) {
    const GstElementFactory* factory = gst_element_get_factory(GST_ELEMENT(bin.get()));
    const std::string_view name = factory ? GST_OBJECT_NAME(factory) : "";
    if (name == "decodebin" || name == "decodebin3" || name == "uridecodebin3") return true;
  }
  return false;
}

// The signal's signature has a GValueArray, which GLib has deprecated.
G_GNUC_BEGIN_IGNORE_DEPRECATIONS

// Moves cudaj2kdec to the front for the pad that follows `bypass`. The parser stays in the list, for the case that the
// application skips that decoder. A null result keeps the order.
GValueArray* sort_decoder_first(GstElement* /*bin*/, GstPad* pad, GstCaps* /*caps*/, GValueArray* factories,
                                GstElement* bypass) {
  if (!is_bypass_output(pad, bypass)) return nullptr;
  for (guint i = 0; i < factories->n_values; ++i) {
    if (!is_cudaj2kdec(g_value_get_object(&factories->values[i]))) continue;
    return g_value_array_prepend(g_value_array_remove(g_value_array_copy(factories), i), &factories->values[i]);
  }
  return nullptr;
}

GValueArray* remove_parser(GstElement* /*bin*/, GstPad* pad, GstCaps* /*caps*/, GValueArray* factories,
                           GstElement* bypass) {
  if (!is_bypass_output(pad, bypass)) return nullptr;
  for (guint i = 0; i < factories->n_values; ++i) {
    if (std::string_view(GST_OBJECT_NAME(g_value_get_object(&factories->values[i]))) == "jpeg2000parse")
      return g_value_array_remove(g_value_array_copy(factories), i);
  }
  return nullptr;
}

G_GNUC_END_IGNORE_DEPRECATIONS

// Returns false if the autoplugger should use another parser.
bool attach_to_autoplugger(GstElement* bypass) {
  const ObjectPtr<GstObject> bin(gst_element_get_parent(bypass));
  if (!bin || g_signal_lookup(kSortSignal, G_OBJECT_TYPE(bin.get())) == 0) return true;
  const bool is_for_cudaj2kdec = is_in_decoding_bin(bypass) && is_cudaj2kdec_preferred();
  if (!is_for_cudaj2kdec && !is_input_parsed(bypass)) {
    J2K_DEBUG(bypass, "cudaj2kdec will not decode this stream; declining it");
    return false;
  }
  // The handler is disconnected when the element is finalised.
  g_signal_connect_object(bin.get(), kSortSignal, G_CALLBACK(is_for_cudaj2kdec ? sort_decoder_first : remove_parser),
                          bypass, GConnectFlags{});
  return true;
}

void init_bypass_class(gpointer klass, gpointer /*data*/) {
  auto* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element_class, "JPEG 2000 parser bypass", "Codec/Parser/Video",
                                        "Makes autopluggers link cudaj2kdec without jpeg2000parse",
                                        "The gst-cudaj2k authors");
  const CapsPtr caps(gst_caps_from_string(kBypassCaps));
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(element_class,
                                     gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps.get()));
  gst_element_class_add_pad_template(element_class,
                                     gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps.get()));
  element_class->change_state = [](GstElement* self, GstStateChange transition) {
    if (transition == GST_STATE_CHANGE_NULL_TO_READY && !attach_to_autoplugger(self)) return GST_STATE_CHANGE_FAILURE;
    return GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT))->change_state(self, transition);
  };
}

void init_bypass_instance(GTypeInstance* instance, gpointer klass) {
  for (const char* name : {"sink", "src"}) {
    GstPad* pad = gst_pad_new_from_template(gst_element_class_get_pad_template(GST_ELEMENT_CLASS(klass), name), name);
    GST_PAD_SET_PROXY_CAPS(pad);
    GST_PAD_SET_PROXY_ALLOCATION(pad);
    if (GST_PAD_IS_SINK(pad)) {
      gst_pad_set_chain_function(pad, [](GstPad*, GstObject* self, GstBuffer* buffer) {
        return gst_pad_push(GST_PAD_CAST(GST_ELEMENT_CAST(self)->srcpads->data), buffer);
      });
    }
    gst_element_add_pad(GST_ELEMENT_CAST(instance), pad);
  }
}

}  // namespace

GType get_parser_bypass_type() {
  static const GType type =
      g_type_register_static_simple(GST_TYPE_ELEMENT, "GstCudaJ2kBypass", sizeof(GstElementClass), init_bypass_class,
                                    sizeof(GstElement), init_bypass_instance, GTypeFlags{});
  return type;
}

}  // namespace j2k
