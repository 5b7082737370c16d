#include "bench/runners/pipeline.h"

#include <sstream>

#include "bench/output_validator.h"
#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

constexpr auto kDrainTimeout = std::chrono::seconds(30);

std::string format_property(const char* name, size_t value) {
  return std::string(" ") + name + "=" + std::to_string(value);
}

template <gboolean kIsLive>
gboolean on_source_query(GstPad* pad, GstObject* parent, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return gst_pad_query_default(pad, parent, query);
  gst_query_set_latency(query, kIsLive, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}

}  // namespace

std::string describe_encoder(const Job& job) {
  const Workload& workload = job.workload;
  if (const auto& dxt = workload.dxt) {
    return "cudadxtenc format=dxt" + std::to_string(static_cast<int>(dxt->format)) +
           (dxt->effort == DxtEffort::best ? " effort=best" : " effort=fast");
  }
  std::string description = workload.coder == Coder::ht ? "cudaj2kenc coder=ht" : "cudaj2kenc coder=classic";
  description +=
      format_property("block-width", workload.block_width) + format_property("block-height", workload.block_height);
  description += format_property("tile-width", workload.tile_size) + format_property("tile-height", workload.tile_size);
  if (workload.precinct_size != 0) {
    description += format_property("precincts", workload.precinct_size) + "x" + std::to_string(workload.precinct_size);
  }
  if (workload.encoded_layer_count != 0) description += format_property("layers", workload.encoded_layer_count);
  if (job.direction == Direction::encode_rate) description += format_property("max-frame-bytes", workload.frame_bytes);
  if (job.direction == Direction::encode_rate && workload.uses_dci_profile)
    description += " profile=dci xyz=passthrough";
  return description + " ! image/x-jpc";
}

std::string describe_decoder(const Job& job) {
  const DecoderSettings settings = job.workload.make_decoder_settings();
  std::ostringstream description;
  description << "cudaj2kdec xyz=passthrough reduce=" << settings.reduce;
  if (job.format.color == ColorModel::yuv) description << " colorspace=yuv";
  if (const auto& region = settings.region) {
    description << " region=\"<" << region->x << "," << region->y << "," << region->width << "," << region->height
                << ">\"";
  }
  description << " ! video/x-raw" << (uses_cuda_memory(job) ? "(memory:CUDAMemory)" : "")
              << ",format=" << gst_video_format_to_string(job.workload.format);
  return description.str();
}

double compute_validated_psnr(const Job& job, const BufferRef& decoded, const Samples& source) {
  const double psnr =
      compare_samples(job.machine.read_frame(map_frame(decoded, job)), source, job.format.components[0].depth).psnr;
  if (psnr < kMinPsnr)
    throw Error(ErrorCode::malformed, "the last decoded frame has a PSNR of ", psnr, " dB, expected at least ",
                kMinPsnr, " dB");
  return psnr;
}

Pipeline::Pipeline(const Job& job, const std::string& elements, bool is_live, OutputCallback output_callback)
    : frame_rate_(is_live ? kLiveFrameRate : kFrameRate),
      output_callback_(std::move(output_callback)),
      pipeline_(elements + " ! fakesink name=sink sync=false async=false enable-last-sample=false",
                job.machine.has_gpu()) {
  g_autoptr(GstPad) output_pad = gst_element_get_static_pad(pipeline_.get_element("sink").get(), "sink");
  gst_pad_add_probe(output_pad, GST_PAD_PROBE_TYPE_BUFFER, on_output, this, nullptr);

  g_autoptr(GstPad) input_pad = gst_bin_find_unlinked_pad(pipeline_.get_bin(), GST_PAD_SINK);
  first_element_.reset(gst_pad_get_parent_element(input_pad));
  gst_pad_set_query_function(source_pad_.get(), is_live ? on_source_query<TRUE> : on_source_query<FALSE>);
  gst_pad_set_active(source_pad_.get(), TRUE);
  gst_pad_link(source_pad_.get(), input_pad);

  caps_.reset(job.is_encoding() ? make_raw_caps(job, frame_rate_)
                                : gst_caps_new_simple("image/x-jpc", "parsed", G_TYPE_BOOLEAN, TRUE, "framerate",
                                                      GST_TYPE_FRACTION, frame_rate_, 1, nullptr));
}

void Pipeline::start() {
  pipeline_.start();
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  for (GstEvent* event :
       {gst_event_new_stream_start("bench"), gst_event_new_caps(caps_.get()), gst_event_new_segment(&segment)}) {
    gst_pad_push_event(source_pad_.get(), event);
  }
}

std::vector<BufferRef> Pipeline::acquire_pool_buffers(size_t buffer_count) {
  const QueryPtr query(gst_query_new_allocation(caps_.get(), TRUE));
  g_autoptr(GstBufferPool) pool = nullptr;
  if (gst_pad_peer_query(source_pad_.get(), query.get()) && gst_query_get_n_allocation_pools(query.get()) > 0) {
    gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, nullptr, nullptr, nullptr);
  }
  if (!pool || !gst_buffer_pool_set_active(pool, TRUE))
    pipeline_.throw_error("the element proposed no usable buffer pool in the allocation query");
  std::vector<BufferRef> buffers(buffer_count);
  for (BufferRef& buffer_ref : buffers) {
    GstBuffer* buffer = nullptr;
    if (gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr) != GST_FLOW_OK)
      pipeline_.throw_error("cannot acquire a buffer from the proposed pool");
    buffer_ref = adopt_buffer(buffer);
  }
  gst_buffer_pool_set_active(pool, FALSE);  // An inactive pool frees each buffer on release.
  return buffers;
}

void Pipeline::push(const BufferRef& input, size_t frame_index) {
  GstBuffer* buffer = gst_buffer_copy(input.get());  // The copy shares the GstMemory.
  GST_BUFFER_DURATION(buffer) = GST_SECOND / frame_rate_;
  GST_BUFFER_PTS(buffer) = frame_index * GST_BUFFER_DURATION(buffer);
  ++input_count_;
  if (const GstFlowReturn flow = gst_pad_push(source_pad_.get(), buffer); flow != GST_FLOW_OK) {
    pipeline_.throw_error(gst_flow_get_name(flow));
  }
}

void Pipeline::drain() {
  pipeline_.wait_until([&] { return output_count_ == input_count_; }, kDrainTimeout,
                       "the pipeline did not output all frames");
}

GstPadProbeReturn Pipeline::on_output(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
  auto& self = *static_cast<Pipeline*>(data);
  GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
  wait_for_device(buffer);
  self.output_callback_(GST_BUFFER_PTS(buffer) / (GST_SECOND / self.frame_rate_),
                        {adopt_buffer(gst_buffer_ref(buffer)), Clock::now()});
  ++self.output_count_;
  self.pipeline_.notify_waiter();
  return GST_PAD_PROBE_OK;
}

}  // namespace j2k::bench
