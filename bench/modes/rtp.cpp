#include "bench/modes/rtp.h"

#include <array>
#include <atomic>
#include <format>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "bench/inputs/inputs.h"
#include "bench/runners/pipeline.h"

namespace j2k::bench {
namespace {

constexpr int kVideoClockRate = 90'000, kAudioClockRate = 48'000;
constexpr size_t kRtpWarmUpFrameCount = 60;
constexpr double kRtpMeasuredSeconds = 6;  // The first RTCP sender reports arrive within this time.

// A pipeline whose element "input" is fed from the calling thread.
class FedPipeline {
 public:
  FedPipeline(const std::string& description, bool uses_gpu) : pipeline_(description, uses_gpu) {}

  ParsedPipeline& get_pipeline() { return pipeline_; }

  void start(GstCaps* caps) {
    gst_pad_set_active(source_pad_.get(), TRUE);
    gst_pad_link(source_pad_.get(),
                 ObjectPtr<GstPad>(gst_element_get_static_pad(pipeline_.get_element("input").get(), "sink")).get());
    pipeline_.start();
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (GstEvent* event :
         {gst_event_new_stream_start("rtp"), gst_event_new_caps(caps), gst_event_new_segment(&segment)})
      gst_pad_push_event(source_pad_.get(), event);
  }

  void push(const BufferRef& input, GstClockTime timestamp) {
    GstBuffer* buffer = gst_buffer_copy(input.get());
    GST_BUFFER_PTS(buffer) = timestamp;
    if (const GstFlowReturn flow = gst_pad_push(source_pad_.get(), buffer); flow != GST_FLOW_OK)
      pipeline_.throw_error(gst_flow_get_name(flow));
  }

 private:
  ObjectPtr<GstPad> source_pad_{GST_PAD(gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC)))};
  ParsedPipeline pipeline_;
};

// Calls `on_buffer` for each buffer that passes a pad, singly or in a list.
void observe_buffers(const ParsedPipeline& pipeline, const char* element, const char* pad_name,
                     std::function<void(GstBuffer*)> on_buffer) {
  using Callback = std::function<void(GstBuffer*)>;
  const auto on_data = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
    const Callback& callback = *static_cast<Callback*>(data);
    if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
      callback(GST_PAD_PROBE_INFO_BUFFER(info));
    } else {
      GstBufferList* list = GST_PAD_PROBE_INFO_BUFFER_LIST(info);
      for (guint index = 0; index < gst_buffer_list_length(list); ++index) callback(gst_buffer_list_get(list, index));
    }
    return GST_PAD_PROBE_OK;
  };
  const ObjectPtr<GstPad> pad(gst_element_get_static_pad(pipeline.get_element(element).get(), pad_name));
  gst_pad_add_probe(pad.get(), static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST),
                    on_data, new Callback(std::move(on_buffer)),
                    [](gpointer data) { delete static_cast<Callback*>(data); });
}

std::string describe_rtp_encoder(const Workload& workload) {
  return std::format("cudaj2kenc name=input max-frame-bytes={}", workload.frame_bytes);
}

constexpr const char* kOutputSink = "fakesink name=output sync=false async=false enable-last-sample=false";

std::vector<BufferRef> encode_for_rtp(const Job& job) {
  std::vector<BufferRef> codestreams;
  std::atomic<size_t> output_count = 0;
  FedPipeline encoder(
      std::format("{} ! rtpj2ksclpay name=pay pacing=0 ! {}", describe_rtp_encoder(job.workload), kOutputSink),
      job.machine.has_gpu());
  observe_buffers(encoder.get_pipeline(), "pay", "sink", [&](GstBuffer* buffer) {
    codestreams.push_back(adopt_buffer(gst_buffer_copy_deep(buffer)));
    ++output_count;
    encoder.get_pipeline().notify_waiter();
  });
  encoder.start(CapsPtr(make_raw_caps(job, kLiveFrameRate)).get());
  for (size_t index = 0; index < job.picture_count; ++index)
    encoder.push(wrap_in_buffer(job.frames[index], job), index * GST_SECOND / kLiveFrameRate);
  encoder.get_pipeline().wait_until([&] { return output_count == job.picture_count; }, Seconds(30),
                                    "the encoder did not output all frames");
  return codestreams;
}

// Returns frames per second on the calling thread.
double measure_payloader_pair(const char* payloader, const char* depayloader, const std::vector<BufferRef>& codestreams,
                              Seconds duration) {
  size_t frame_count = 0, output_count = 0;
  FedPipeline pair(std::format("{} name=input ! {} ! {}", payloader, depayloader, kOutputSink), false);
  observe_buffers(pair.get_pipeline(), "output", "sink", [&](GstBuffer* buffer) {
    if (gst_buffer_get_size(buffer) == gst_buffer_get_size(codestreams[frame_count % codestreams.size()].get()))
      ++output_count;
  });
  pair.start(CapsPtr(gst_caps_from_string("image/x-jpc,sampling=YCbCr-4:2:2,framerate=60/1")).get());
  const auto start = Clock::now();
  for (; frame_count < codestreams.size() || Clock::now() - start < duration; ++frame_count)
    pair.push(codestreams[frame_count % codestreams.size()], frame_count * GST_SECOND / kLiveFrameRate);
  if (output_count == 0) pair.get_pipeline().throw_error(std::format("{} output no whole frame", depayloader));
  return frame_count / Seconds(Clock::now() - start).count();
}

std::map<std::string, double> compare_payloader_pairs(const Job& job, Seconds duration) {
  const std::vector<BufferRef> codestreams = encode_for_rtp(job);
  const double fps = measure_payloader_pair("rtpj2ksclpay pacing=0", "rtpj2kscldepay", codestreams, duration);
  const double stock_fps = measure_payloader_pair("rtpj2kpay", "rtpj2kdepay", codestreams, duration);
  return {{"scl_fps", fps}, {"stock_fps", stock_fps}, {"speedup", fps / stock_fps}};
}

// A sender and a receiver on 127.0.0.1. RTP timestamps are the sender's running time, which identifies each frame.
class LoopbackLink {
 public:
  explicit LoopbackLink(const Job& job)
      : job_(job), link_(*job.workload.rtp), receiver_(describe_receiver(), job.machine.has_gpu()) {
    observe_receiver();
    receiver_.start();
    sender_.emplace(describe_sender(), job.machine.has_gpu());
    observe_buffers(sender_->get_pipeline(), "pay", "src", [this](GstBuffer*) { ++sent_packet_count_; });
    caps_.reset(make_raw_caps(job, kLiveFrameRate));
    gst_caps_set_simple(caps_.get(), "framerate", GST_TYPE_FRACTION, get_rate_numerator(), 1001, "colorimetry",
                        G_TYPE_STRING, link_.colorimetry, nullptr);
    if (link_.field_order) {
      gst_caps_set_simple(caps_.get(), "interlace-mode", G_TYPE_STRING, "interleaved", "field-order", G_TYPE_STRING,
                          link_.field_order, nullptr);
    }
    sender_->start(caps_.get());
    for (const Frame& frame : job.frames) inputs_.push_back(wrap_in_buffer(frame, job));
  }

  std::map<std::string, double> measure(uint32_t size_divisor) {
    // The first frames create the codecs.
    for (const auto start = Clock::now(); output_count_ == 0; send_frames(1)) {
      if (Clock::now() - start > Seconds(30))
        receiver_.throw_error("timeout: the receiver output no frame within 30 s");
    }
    send_frames(kRtpWarmUpFrameCount / size_divisor);
    const auto warm_up_lost_count = static_cast<double>(sent_packet_count_ - received_packet_count_);
    const size_t first_packet_count = sent_packet_count_;
    std::unique_lock lock(mutex_);
    latencies_.clear();
    damaged_count_ = 0;
    lock.unlock();

    const size_t frame_count = kRtpMeasuredSeconds * get_rate_numerator() / 1001 / size_divisor;
    send_frames(frame_count);
    check_labels();
    lock.lock();
    std::map<std::string, double> metrics = {
        {"frames", frame_count},
        {"dropped", static_cast<double>(frame_count) - latencies_.size()},
        {"damaged", damaged_count_},
        {"packets", sent_packet_count_ - first_packet_count},
        {"lost_packets", sent_packet_count_ - received_packet_count_ - warm_up_lost_count},
        {"lost_while_settling", warm_up_lost_count},
        {"median_ms", compute_percentile(latencies_, 50)},
        {"p99_ms", compute_percentile(latencies_, 99)}};
    if (link_.has_sound) metrics["sound_offset_ms"] = 1e-6 * (audio_delay_ - video_delay_);
    return metrics;
  }

 private:
  int get_rate_numerator() const { return link_.field_order ? 30'000 : 60'000; }

  std::string describe_receiver() const {
    const char* source = "udpsrc address=127.0.0.1 port=0 reuse=false";
    const std::string video_source = std::format(
        "{} name=video caps=application/x-rtp,media=video,clock-rate={},encoding-name=JPEG2000-SCL,payload=96",
        link_.is_batched ? "udpbatchsrc address=127.0.0.1 port=0" : std::format("{} mtu=9000", source),
        kVideoClockRate);
    const std::string video_sink =
        std::format("rtpj2kscldepay name=depay ! {} ! {}", describe_decoder(job_), kOutputSink);
    if (!link_.has_sound) return video_source + " ! " + video_sink;
    return std::format(
        "rtpbin name=bin latency=80 {1} ! bin.recv_rtp_sink_0 {0} name=video_rtcp caps=application/x-rtcp ! "
        "bin.recv_rtcp_sink_0 "
        "{0} name=audio caps=application/x-rtp,media=audio,clock-rate={3},encoding-name=L24,channels=2,payload=97 ! "
        "bin.recv_rtp_sink_1 {0} name=audio_rtcp caps=application/x-rtcp ! bin.recv_rtcp_sink_1 bin. ! {2} "
        "bin. ! rtpL24depay name=audio_depay ! fakesink sync=false async=false",
        source, video_source, video_sink, kAudioClockRate);
  }

  std::string describe_sink(const char* source_name) const {
    gint port = 0;
    g_object_get(receiver_.get_element(source_name).get(), "port", &port, nullptr);
    return std::format("{} host=127.0.0.1 port={} sync=false async=false",
                       link_.is_batched ? "udpbatchsink" : "udpsink", port);
  }

  std::string describe_sender() const {
    const std::string video =
        std::format("{} ! rtpj2ksclpay name=pay timestamp-offset=0 mtu={}{}", describe_rtp_encoder(job_.workload),
                    link_.mtu, link_.is_paced ? "" : " pacing=0");
    if (!link_.has_sound) return video + " ! " + describe_sink("video");
    return std::format(
        "rtpbin name=bin {} ! bin.send_rtp_sink_0 bin.send_rtp_src_0 ! {} bin.send_rtcp_src_0 ! {} "
        "audiotestsrc is-live=true samplesperbuffer=192 ! audio/x-raw,rate={},channels=2 ! audioconvert ! "
        "rtpL24pay pt=97 timestamp-offset=0 perfect-rtptime=false ! bin.send_rtp_sink_1 bin.send_rtp_src_1 ! {} "
        "bin.send_rtcp_src_1 ! {}",
        video, describe_sink("video"), describe_sink("video_rtcp"), kAudioClockRate, describe_sink("audio"),
        describe_sink("audio_rtcp"));
  }

  // Returns the sender's running time of the packet, and whether it has the marker bit.
  static std::pair<GstClockTime, bool> read_packet_time(GstBuffer* packet, int clock_rate) {
    std::array<uint8_t, 8> header{};
    gst_buffer_extract(packet, 0, header.data(), header.size());
    return {uint64_t{GST_READ_UINT32_BE(&header[4])} * GST_SECOND / clock_rate, header[1] >= 0x80};
  }

  void observe_receiver() {
    observe_buffers(receiver_, "video", "src", [this](GstBuffer*) { ++received_packet_count_; });
    observe_buffers(receiver_, "depay", "sink", [this](GstBuffer* packet) {
      const auto [sender_time, has_marker] = read_packet_time(packet, kVideoClockRate);
      if (!has_marker) return;
      const std::scoped_lock lock(mutex_);
      sender_times_[packet->pts] = sender_time;
      video_delay_ = GST_CLOCK_DIFF(sender_time, packet->pts);
    });
    observe_buffers(receiver_, "output", "sink", [this](GstBuffer* frame) {
      wait_for_device(frame);
      record_output(frame);
      ++output_count_;
    });
    if (!link_.has_sound) return;
    observe_buffers(receiver_, "audio_depay", "sink", [this](GstBuffer* packet) {
      audio_delay_ = GST_CLOCK_DIFF(read_packet_time(packet, kAudioClockRate).first, packet->pts);
    });
  }

  void record_output(const GstBuffer* frame) {
    const std::scoped_lock lock(mutex_);
    const auto sender_time = sender_times_.find(frame->pts);
    if (GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED)) ++damaged_count_;
    if (sender_time == sender_times_.end()) return;
    const auto input = input_times_.lower_bound(sender_time->second);  // The RTP timestamp is rounded down.
    if (input != input_times_.end()) latencies_.push_back(1e3 * Seconds(Clock::now() - input->second).count());
  }

  // Sends in real time, then waits until all frames are output or none follows.
  void send_frames(size_t frame_count) {
    const size_t end_count = output_count_ + frame_count;
    const auto start = Clock::now();
    const GstClockTime start_time =
        gst_element_get_current_running_time(GST_ELEMENT(sender_->get_pipeline().get_bin()));
    for (size_t index = 0; index < frame_count; ++index) {
      const GstClockTime offset = gst_util_uint64_scale(index * GST_SECOND, 1001, get_rate_numerator());
      std::this_thread::sleep_until(start + std::chrono::nanoseconds(offset));
      std::unique_lock lock(mutex_);
      input_times_[start_time + offset] = Clock::now();
      lock.unlock();
      sender_->push(inputs_[index % inputs_.size()], start_time + offset);
    }
    for (size_t count = SIZE_MAX; output_count_ < end_count && std::exchange(count, output_count_) != output_count_;)
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }

  void check_labels() const {
    const ObjectPtr<GstPad> pad(gst_element_get_static_pad(receiver_.get_element("output").get(), "sink"));
    const CapsPtr output_caps(gst_pad_get_current_caps(pad.get()));
    for (const char* name : {"colorimetry", "interlace-mode", "field-order"}) {
      const char* expected = gst_structure_get_string(gst_caps_get_structure(caps_.get(), 0), name);
      if (expected &&
          g_strcmp0(expected, gst_structure_get_string(gst_caps_get_structure(output_caps.get(), 0), name)) != 0)
        throw Error(ErrorCode::malformed, "the output caps lack ", name, "=", expected);
    }
  }

  const Job& job_;
  const RtpLink& link_;
  CapsPtr caps_;
  std::vector<BufferRef> inputs_;
  std::atomic<size_t> sent_packet_count_ = 0, received_packet_count_ = 0, output_count_ = 0;
  // The receiver's timestamp minus the sender's, in the last packet of each stream.
  std::atomic<GstClockTimeDiff> video_delay_ = 0, audio_delay_ = 0;

  std::mutex mutex_;
  std::map<GstClockTime, Clock::time_point> input_times_;  // By the sender's timestamp.
  std::map<GstClockTime, GstClockTime> sender_times_;      // By the receiver's timestamp.
  std::vector<double> latencies_;
  size_t damaged_count_ = 0;

  // Declared last, so that the pipelines stop before the members that their callbacks use are destroyed.
  ParsedPipeline receiver_;
  std::optional<FedPipeline> sender_;
};

}  // namespace

bool run_rtp_case(Session& session, const Workload& workload) {
  const Inputs inputs(session.get_machine(), workload, session.get_pictures(), nullptr);
  const Job job = inputs.make_size_limited_job();
  const Options& options = session.get_options();
  CaseResult result{workload.name, "both"};
  result.metrics = workload.rtp->uses_udp ? LoopbackLink(job).measure(options.size_divisor)
                                          : compare_payloader_pairs(job, options.duration);
  session.record_result(result);
  return true;
}

}  // namespace j2k::bench
