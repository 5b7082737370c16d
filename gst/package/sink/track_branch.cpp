#include "gst/package/sink/track_branch.h"

#include <utility>

namespace j2k {

TrackBranch::TrackBranch(GstBin* bin, const char* flavor) : bin_(bin), muxer_(add_element("j2kmxfmux")) {
  gst_util_set_object_arg(G_OBJECT(muxer_), "flavor", flavor);
}

GstElement* TrackBranch::add_input(const char* template_name) {
  const ObjectPtr<GstPad> muxer_pad(gst_element_request_pad_simple(muxer_, template_name));
  if (!muxer_pad) return nullptr;
  GstElement* queue = add_element("queue");
  g_object_set(queue, "max-size-buffers", 0U, "max-size-time", guint64{0}, "max-size-bytes", 32U << 20, "silent", TRUE,
               nullptr);
  gst_pad_link(get_static_pad(queue, "src").get(), muxer_pad.get());
  return queue;
}

void TrackBranch::remove_input(GstElement* queue) {
  const ObjectPtr<GstPad> muxer_pad(gst_pad_get_peer(get_static_pad(queue, "src").get()));
  gst_element_release_request_pad(muxer_, muxer_pad.get());
  remove_element(queue);
}

void TrackBranch::add_file_sink(const std::filesystem::path& path) {
  file_sink_ = add_element("filesink");
  // The sound is held back until there are pictures, so it cannot preroll.
  g_object_set(file_sink_, "location", path.c_str(), "async", FALSE, "enable-last-sample", FALSE, nullptr);
  gst_element_link(muxer_, file_sink_);
}

void TrackBranch::remove_file_sink() {
  if (file_sink_) remove_element(std::exchange(file_sink_, nullptr));
}

// The factories are this plugin's or GStreamer's core elements.
GstElement* TrackBranch::add_element(const char* factory_name) {
  GstElement* element = gst_element_factory_make(factory_name, nullptr);
  gst_bin_add(bin_, element);
  return element;
}

void TrackBranch::remove_element(GstElement* element) {
  gst_element_set_state(element, GST_STATE_NULL);
  gst_bin_remove(bin_, element);
}

}  // namespace j2k
