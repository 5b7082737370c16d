// The source pads of j2kmxfdemux.
#pragma once

#include <gst/base/gstflowcombiner.h>

#include <memory>
#include <optional>
#include <vector>

#include "gst/common/memory/codestream_pool_query.h"
#include "gst/mxf/output_stream.h"

namespace j2k {

inline constexpr const char *kVideoPadTemplate = "video_%u", *kAudioPadTemplate = "audio_%u";

// Only the streaming thread uses it.
class SourcePads {
 public:
  struct Output {
    size_t track_index;
    OutputStream stream;
    ObjectPtr<GstPad> pad;
    bool is_discontinuous = true;
    DownstreamPool pool = {};
  };

  // Creates a pad for each stream of `file`, without adding it to `element`.
  SourcePads(GstElement* element, const mxf::FileDescription& file);

  const std::vector<Output>& get_outputs() const { return outputs_; }
  // Adds the pads to the element, with their caps and the stream collection.
  void expose_pads(const mxf::FileDescription& file);
  void remove_pads();

  void start_segment(const GstSegment& segment, guint32 seqnum);
  // Returns the pool to read the track's next frame into, or null.
  std::shared_ptr<CodestreamPool> query_pool(size_t track_index);
  // Clips sound to the segment, and posts the frame's error as a warning. Returns the combined flow of all pads.
  GstFlowReturn push_frame(const mxf::Frame& frame);
  // Pushes `event` on the pads of one track, or of all.
  void push_event(EventPtr event, std::optional<size_t> track_index = std::nullopt);

 private:
  GstElement* element_;
  std::vector<Output> outputs_;
  Handle<GstFlowCombiner, gst_flow_combiner_unref> flow_combiner_{gst_flow_combiner_new()};
  GstSegment segment_{};
  EventPtr collection_event_;  // Held until the first segment, which must precede it and the tags.
};

}  // namespace j2k
