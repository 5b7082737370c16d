// The source pads and the children of compositionsrc and compositiondemux.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "gst/package/source/clip_player.h"

namespace j2k {

struct CompositionProperties {
  std::optional<std::string> composition, keys;
};

// Each track has a source and a thread of its own, so no pad can block another.
class CompositionBin {
 public:
  explicit CompositionBin(GstBin* bin) : element_(GST_ELEMENT_CAST(bin)) {}

  // Adds the pads, and sources in the NULL state. If it throws, it has added none.
  void open_composition(const std::filesystem::path& location, const CompositionProperties& properties);
  void close_composition();

 private:
  struct Output {
    CompositionBin& bin;
    std::string name, stream_id;
    ClipPlayer::Content content;
    GstElement* source = nullptr;  // The bin owns the source and the pad.
    GstPad* pad = nullptr;
    std::atomic<bool> is_linked = true;  // As of the last buffer.
    // Set from the track's flush until a seek has flushed all tracks, so that downstream sees no mix of old and new.
    std::atomic<bool> is_held = false;
  };

  void add_pad(Output& output);
  GstFlowReturn push_buffer(Output& output, GstBuffer* buffer);
  GstEvent* prepare_event(Output& output, GstEvent* event);
  GstEvent* make_stream_start_event(const Output& output) const;
  bool seek(EventPtr event);

  GstElement* element_;
  std::list<Output> outputs_;
  FrameTimeline picture_timeline_;
  guint group_id_ = GST_GROUP_ID_INVALID;

  std::mutex seek_mutex_;
  std::atomic<bool> is_seeking_ = false;
  guint32 last_seek_seqnum_ = GST_SEQNUM_INVALID;
};

}  // namespace j2k
