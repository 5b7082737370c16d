// The state that every element has: backend, frames in flight, statistics and properties.
#pragma once

#include <gst/video/video.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "codec/api/runtime.h"
#include "gst/common/latency.h"
#include "gst/common/memory/backend.h"
#include "gst/common/memory/mapped_picture.h"
#include "gst/common/output_queue.h"
#include "gst/common/properties.h"

namespace j2k {

// The public methods implement the GStreamer base class's virtual functions; element_type.h connects them.
class CodecElementBase {
 public:
  virtual ~CodecElementBase() = default;

  // The read-only `stats` property is computed on each read, so it is not in the PropertyStore.
  static GParamSpec* make_stats_spec();
  StructurePtr make_stats_structure() const;
  // Called after each commit of the property values, and when the element starts.
  virtual void apply_properties();

  void open();
  void close() { backend_.close(); }
  virtual void start();
  void stop();

  void set_context(GstContext* context) { backend_.set_context(context); }
  bool handle_context_query(GstQuery* query) { return backend_.handle_context_query(query); }
  // These two drain or flush the frames in flight before a serialised event or query is handled.
  virtual void prepare_for_sink_event(GstEvent* event);
  void prepare_for_sink_query(GstQuery* query);
  // Returns false to pass the query to the base class.
  virtual bool handle_sink_query(GstQuery* query) { return handle_context_query(query); }

  // The caller of these two holds the stream lock.
  GstFlowReturn drain();
  virtual GstFlowReturn finish();

 protected:
  CodecElementBase(GstElement* element, GstPad* sink_pad, GRecMutex* stream_lock)
      : element_(element), sink_pad_(sink_pad), stream_lock_(stream_lock), backend_(element) {}

  GstElement* get_element() const { return element_; }
  const Backend& get_backend() const { return backend_; }
  const std::shared_ptr<Stats>& get_stats() const { return stats_; }
  OutputQueue& get_queue() { return *queue_; }
  unsigned get_max_frames_in_flight() const { return max_frames_in_flight_; }

  // Returns whether properties were committed since the last call.
  bool take_property_change() { return properties_changed_.exchange(false); }
  // Sets the in-flight limit and the latency for a new codec. No frame may be in flight.
  void configure_latency(const RawVideo& video, Memory memory, unsigned optimal_frames_in_flight,
                         bool has_part1_blocks = false);

 private:
  virtual CommonProperties get_common_properties() const = 0;
  virtual void report_latency(GstClockTime min, GstClockTime max) = 0;
  // Releases the codec and all other per-stream state. No frame is in flight.
  virtual void reset_stream() = 0;

  void publish_latency();
  void call_with_stream_lock(void (OutputQueue::*method)());

  GstElement* element_;
  GstPad* sink_pad_;
  GRecMutex* stream_lock_;

  std::atomic<bool> properties_changed_ = false;
  Backend backend_;

  mutable std::mutex stats_mutex_;  // Guards stats_ and backend_name_ against application threads.
  std::shared_ptr<Stats> stats_ = std::make_shared<Stats>();
  const char* backend_name_ = "none";

  std::atomic<unsigned> max_frames_in_flight_ = 1;
  bool is_live_ = false;
  Latency latency_;
  std::optional<OutputQueue> queue_;
};

// Adds the store of an element's property struct to `Parent`, which is CodecElementBase or derives from it.
template <class PropertyStruct, class Parent>
class ElementWithProperties : public Parent {
 public:
  using Properties = PropertyStruct;

  PropertyStore<Properties>& get_property_store() { return property_store_; }

 protected:
  using Parent::Parent;

  Properties get_properties() const { return property_store_.get_snapshot(); }

 private:
  CommonProperties get_common_properties() const final { return get_properties(); }

  PropertyStore<Properties> property_store_;
};

}  // namespace j2k
