#include "gst/common/codec_element_base.h"

#include <algorithm>
#include <chrono>

#include "gst/common/error_reporting.h"
#include "gst/common/logging.h"

namespace j2k {
namespace {

// This many frames absorb one slow frame. More would only accumulate delay under overload.
constexpr unsigned kLiveFramesInFlight = 4;
constexpr unsigned kMaxFramesInFlight = 1024;
// Frames in system memory are pinned, and PCIe bandwidth limits their throughput at any in-flight count.
constexpr size_t kMaxPinnedBytes = size_t{1} << 30;

bool is_upstream_live(GstPad* sink_pad) {
  const QueryPtr query(gst_query_new_latency());
  gboolean is_live = FALSE;
  if (gst_pad_peer_query(sink_pad, query.get())) gst_query_parse_latency(query.get(), &is_live, nullptr, nullptr);
  return is_live;
}

}  // namespace

PropertyTable<CommonProperties> CommonProperties::make_table() {
  return {
      {&CommonProperties::backend,
       make_enum_spec<BackendChoice>(
           "backend", "Backend", "Where the codec runs", "GstCudaJ2kBackend",
           {{BackendChoice::automatic, "auto", "CUDA, or the CPU with a warning if no CUDA device is usable"},
            {BackendChoice::cuda, "cuda", "CUDA"},
            {BackendChoice::cpu, "cpu", "The CPU"}},
           kMutableInNull)},
      {&CommonProperties::cuda_device_id,
       g_param_spec_int("cuda-device-id", "CUDA device ID", "The CUDA device to use (-1 = follow the pipeline)", -1,
                        G_MAXINT, -1, kMutableInNull)},
      {&CommonProperties::frames_in_flight,
       g_param_spec_uint(
           "frames-in-flight", "Frames in flight",
           "The maximum number of frames coded concurrently (0 = few when live, otherwise what is fastest)", 0,
           kMaxFramesInFlight, 0, kMutableInReady)},
      {&CommonProperties::max_device_memory,
       g_param_spec_uint64("max-device-memory", "Maximum device memory",
                           "The bytes of device memory that the codec may allocate (0 = a share of the free memory)", 0,
                           G_MAXUINT64, 0, kMutableInNull)},
      {&CommonProperties::collect_timings,
       g_param_spec_boolean("collect-timings", "Collect timings", "Add the time of each kernel to the statistics",
                            FALSE, kMutableInPlaying)},
  };
}

GParamSpec* CodecElementBase::make_stats_spec() {
  return g_param_spec_boxed("stats", "Statistics", "Totals since the element last started", GST_TYPE_STRUCTURE,
                            static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

void CodecElementBase::apply_properties() {
  properties_changed_ = true;
  clear_last_error(element_);
  const std::scoped_lock lock(stats_mutex_);
  stats_->collect_timings = get_common_properties().collect_timings;
}

StructurePtr CodecElementBase::make_stats_structure() const {
  const std::scoped_lock lock(stats_mutex_);
  StructurePtr result(gst_structure_new("application/x-cudaj2k-stats", "backend", G_TYPE_STRING, backend_name_,
                                        "frames-in-flight", G_TYPE_UINT, get_max_frames_in_flight(), nullptr));
  const auto add_total = [&](const char* name, guint64 total) {
    gst_structure_set(result.get(), name, G_TYPE_UINT64, total, nullptr);
  };
  add_total("frames", stats_->frame_count);
  add_total("bytes", stats_->codestream_bytes);
  add_total("damaged-frames", stats_->damaged_frame_count);
  add_total("raw-bytes-copied", stats_->raw_bytes_copied);

  const StructurePtr timings(gst_structure_new_empty("timings"));
  for (const auto& [kernel_name, seconds] : stats_->get_timings()) {
    gst_structure_set(timings.get(), kernel_name.c_str(), G_TYPE_DOUBLE, seconds, nullptr);
  }
  gst_structure_set(result.get(), "timings", GST_TYPE_STRUCTURE, timings.get(), nullptr);
  return result;
}

void CodecElementBase::open() {
  const CommonProperties properties = get_common_properties();
  backend_.open(properties.backend, properties.cuda_device_id, properties.max_device_memory);
  const std::scoped_lock lock(stats_mutex_);
  backend_name_ = backend_.get_cuda_context() ? "cuda" : "cpu";
}

void CodecElementBase::start() {
  {
    const std::scoped_lock lock(stats_mutex_);
    stats_ = std::make_shared<Stats>();
  }
  apply_properties();
  max_frames_in_flight_ = 1;
  queue_.emplace(element_, stream_lock_, [this](std::chrono::nanoseconds frame_time) {
    J2K_LOG(element_, "frame coded in %" GST_TIME_FORMAT, GST_TIME_ARGS(frame_time.count()));
    if (is_live_ && latency_.record_frame_time(frame_time.count())) publish_latency();
  });
}

void CodecElementBase::stop() {
  queue_.reset();
  reset_stream();
}

void CodecElementBase::configure_latency(const RawVideo& video, Memory memory, unsigned optimal_frames_in_flight,
                                         bool has_part1_blocks) {
  is_live_ = is_upstream_live(sink_pad_);
  const auto requested_count = get_common_properties().frames_in_flight;
  unsigned max_count = is_live_ ? kLiveFramesInFlight : kMaxFramesInFlight;
  if (memory == Memory::host && !backend_.get_device()->is_host())
    max_count = std::clamp<size_t>(kMaxPinnedBytes / video.info.size, kLiveFramesInFlight, max_count);
  max_frames_in_flight_ = requested_count != 0 ? requested_count : std::clamp(optimal_frames_in_flight, 1U, max_count);
  queue_->reset_adaptive_limit(requested_count == 0);
  queue_->set_frame_period(std::chrono::nanoseconds(is_live_ ? get_frame_duration(video.info).value_or(0) : 0),
                           is_live_ ? backend_.get_device()->make_stream(*stats_) : nullptr);
  const FrameCost cuda_cost = has_part1_blocks ? kCudaPart1Cost : kCudaHtCost;
  latency_ = Latency(backend_.get_device()->is_host() ? kHostCost : cuda_cost, video.format.get_sample_count(),
                     video.info, max_frames_in_flight_);
  // A GPU that needs at most half of the frame period catches up after a stall with one frame at a time.
  queue_->set_backlog_queued(is_live_ && requested_count == 0 && !backend_.get_device()->is_host() &&
                             2 * latency_.get_min() <= get_frame_duration(video.info).value_or(0));
  J2K_INFO(element_, "frames in flight: %u (frames-in-flight=%u, codec optimum %u, automatic limit %u, %s source)",
           get_max_frames_in_flight(), requested_count, optimal_frames_in_flight, max_count,
           is_live_ ? "live" : "non-live");
  publish_latency();
}

void CodecElementBase::publish_latency() {
  const GstClockTime min_latency = latency_.get_min(), max_latency = latency_.get_max();
  J2K_INFO(element_, "latency: min %" GST_TIME_FORMAT ", max %" GST_TIME_FORMAT, GST_TIME_ARGS(min_latency),
           GST_TIME_ARGS(max_latency));
  report_latency(min_latency, max_latency);
}

void CodecElementBase::prepare_for_sink_event(GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_STOP:
      // GstVideoDecoder::flush is called too late: by then a frame that is being pushed has lost its segment.
      call_with_stream_lock(&OutputQueue::flush);
      clear_last_error(element_);
      break;
    case GST_EVENT_GAP:
      call_with_stream_lock(&OutputQueue::drain);
      break;
    case GST_EVENT_SEGMENT:
      call_with_stream_lock(&OutputQueue::drain);
      queue_->take_flow();  // An EOS that downstream returned for the old segment must not end the new one.
      break;
    default:
      break;
  }
}

void CodecElementBase::prepare_for_sink_query(GstQuery* query) {
  // Upstream sends these queries to reclaim its buffers.
  const GstQueryType type = GST_QUERY_TYPE(query);
  if (type == GST_QUERY_DRAIN || type == GST_QUERY_ALLOCATION) call_with_stream_lock(&OutputQueue::drain);
}

void CodecElementBase::call_with_stream_lock(void (OutputQueue::*method)()) {
  if (stream_lock_) g_rec_mutex_lock(stream_lock_);
  (get_queue().*method)();
  if (stream_lock_) g_rec_mutex_unlock(stream_lock_);
}

GstFlowReturn CodecElementBase::drain() {
  queue_->drain();
  return queue_->take_flow();
}

GstFlowReturn CodecElementBase::finish() {
  const GstFlowReturn flow = drain();
  // Upstream posts an error when a push returns this flow, but no push follows the last buffer.
  if (flow == GST_FLOW_NOT_NEGOTIATED) post_error(element_, NegotiationError("downstream rejected the output caps"));
  return flow;
}

}  // namespace j2k
