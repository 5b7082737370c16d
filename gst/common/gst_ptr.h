// Owning pointers to GStreamer's reference-counted types.
#pragma once

#include <gst/video/video.h>

#include <memory>

namespace j2k {

template <auto release>
struct FunctionDeleter {
  template <class T>
  void operator()(T* pointer) const {
    release(pointer);
  }
};

template <class T, auto release>
using Handle = std::unique_ptr<T, FunctionDeleter<release>>;

template <class T>
struct MiniObjectDeleter {
  void operator()(T* pointer) const { gst_mini_object_unref(GST_MINI_OBJECT_CAST(pointer)); }
};

template <class T>
using MiniObjectPtr = std::unique_ptr<T, MiniObjectDeleter<T>>;
template <class T>
using ObjectPtr = Handle<T, gst_object_unref>;

using BufferPtr = MiniObjectPtr<GstBuffer>;
using CapsPtr = MiniObjectPtr<GstCaps>;
using EventPtr = MiniObjectPtr<GstEvent>;
using QueryPtr = MiniObjectPtr<GstQuery>;
using FramePtr = Handle<GstVideoCodecFrame, gst_video_codec_frame_unref>;
using StatePtr = Handle<GstVideoCodecState, gst_video_codec_state_unref>;
using StringPtr = Handle<gchar, g_free>;
using StructurePtr = Handle<GstStructure, gst_structure_free>;

}  // namespace j2k
