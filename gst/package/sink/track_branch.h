// The elements in a sink's bin that write one track file: a queue for each input, j2kmxfmux and filesink.
#pragma once

#include <filesystem>

#include "gst/common/gst_ptr.h"

namespace j2k {

class TrackBranch {
 public:
  // The bin owns the elements.
  TrackBranch(GstBin* bin, const char* flavor);

  GstElement* get_muxer() const { return muxer_; }
  bool is_file_sink(const GstObject* object) const { return object == GST_OBJECT_CAST(file_sink_); }

  // Returns a new queue before the muxer's pad of this template, or null if the muxer has no such pad.
  GstElement* add_input(const char* template_name);
  void remove_input(GstElement* queue);

  // filesink opens its file in the change to READY, so it exists only while the bin is PAUSED or PLAYING.
  void add_file_sink(const std::filesystem::path& path);
  void remove_file_sink();

 private:
  GstElement* add_element(const char* factory_name);
  void remove_element(GstElement* element);

  GstBin* bin_;
  GstElement* muxer_;
  GstElement* file_sink_ = nullptr;
};

inline ObjectPtr<GstPad> get_static_pad(GstElement* element, const char* name) {
  return ObjectPtr<GstPad>(gst_element_get_static_pad(element, name));
}

}  // namespace j2k
