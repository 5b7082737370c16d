#include "gst/package/source/demuxer_handoff.h"

namespace j2k {
namespace {

constexpr const char* kRequestQueryName = "cudaj2k-composition-request";

// The query's `request` field points to the result.
gboolean handle_request_query(GstPad* pad, GstObject* parent, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM ||
      !gst_structure_has_name(gst_query_get_structure(query), kRequestQueryName)) {
    return gst_pad_query_default(pad, parent, query);
  }
  void* result = g_value_get_pointer(gst_structure_get_value(gst_query_get_structure(query), "request"));
  *static_cast<CompositionRequest*>(result) = *static_cast<const CompositionRequest*>(pad->querydata);
  return TRUE;
}

}  // namespace

bool is_in_uri_source_bin(GstElement* element) {
  const ObjectPtr<GstObject> parent(gst_element_get_parent(element));
  const GstElementFactory* factory = parent ? gst_element_get_factory(GST_ELEMENT_CAST(parent.get())) : nullptr;
  return factory && std::string_view(GST_OBJECT_NAME(factory)) == "urisourcebin";
}

void add_asset_map_pad(GstElement* bin, const CompositionRequest& request) {
  const std::filesystem::path path = package::read_package(request.location).asset_map_path;
  GstElement* source =
      gst_element_factory_make_full("filesrc", "name", kAssetMapPadName, "location", path.c_str(), nullptr);
  gst_bin_add(GST_BIN_CAST(bin), source);
  GstPad* pad = gst_ghost_pad_new_from_template(kAssetMapPadName, GST_PAD_CAST(source->srcpads->data),
                                                gst_element_get_pad_template(bin, kAssetMapPadName));
  gst_pad_set_query_function_full(pad, handle_request_query, new CompositionRequest(request),
                                  [](gpointer data) { delete static_cast<CompositionRequest*>(data); });
  // A typefinder that is plugged for the pad may pull from it at once.
  gst_element_set_state(source, GST_STATE_READY);
  gst_pad_set_active(pad, TRUE);
  gst_element_add_pad(bin, pad);
  gst_element_no_more_pads(bin);
}

void remove_asset_map_pad(GstElement* bin) {
  const ObjectPtr<GstElement> source(gst_bin_get_by_name(GST_BIN_CAST(bin), kAssetMapPadName));
  if (!source) return;
  gst_element_remove_pad(bin, ObjectPtr<GstPad>(gst_element_get_static_pad(bin, kAssetMapPadName)).get());
  gst_element_set_state(source.get(), GST_STATE_NULL);
  gst_bin_remove(GST_BIN_CAST(bin), source.get());
}

CompositionRequest query_composition_request(GstPad* sink_pad, const CompositionProperties& properties) {
  CompositionRequest request{{}, properties};
  GstStructure* fields = gst_structure_new(kRequestQueryName, "request", G_TYPE_POINTER, &request, nullptr);
  if (gst_pad_peer_query(sink_pad, QueryPtr(gst_query_new_custom(GST_QUERY_CUSTOM, fields)).get())) {
    if (properties.composition) request.properties.composition = properties.composition;
    if (properties.keys) request.properties.keys = properties.keys;
    return request;
  }
  const QueryPtr query(gst_query_new_uri());
  gchar* uri_text = nullptr;
  if (gst_pad_peer_query(sink_pad, query.get())) gst_query_parse_uri(query.get(), &uri_text);
  const StringPtr uri(uri_text), path(uri ? g_filename_from_uri(uri.get(), nullptr, nullptr) : nullptr);
  if (!path) throw Error(ErrorCode::unsupported, "an asset map or a CPL can be played only from a file:// URI");
  return {path.get(), properties};
}

}  // namespace j2k
