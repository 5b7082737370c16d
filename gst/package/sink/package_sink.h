// The pads, the children and the states of dcpsink and imfsink.
#pragma once

#include <memory>

#include "gst/package/sink/package_job.h"

namespace j2k {

struct PackageSinkProperties {
  std::optional<std::string> location, title, content_kind, issuer, language;
};

class PackageSink {
 public:
  PackageSink(GstBin* bin, package::Standard standard, GstPadTemplate* video_template);

  GstPad* request_pad(GstPadTemplate* pad_template);
  void release_pad(GstPad* pad);

  void start_job(const PackageSinkProperties& properties);  // Before the children start. It may throw.
  void cancel_job();                                        // Before they stop.
  void end_job();                                           // After they have stopped.
  bool is_complete() const { return job_ && job_->is_complete(); }

  void handle_end_of_file(const GstObject* file_sink);
  void handle_pipeline_error(GstMessage* message);

 private:
  GstElement* add_input(TrackBranch& branch, const char* template_name);
  GstPad* add_ghost_pad(GstPadTemplate* pad_template, GstElement* queue);
  void restrict_dcp_caps(GstPad* pad, GstQuery* query) const;
  GstPadProbeReturn probe_queue_output(GstPad* pad, GstPadProbeInfo* info);
  bool inspect_queue_output(GstPad* pad, GstPadProbeInfo* info);
  void watch_pipeline_errors();

  GstElement* element_;
  package::Standard standard_;
  TrackBranch picture_branch_, sound_branch_;
  GstElement *picture_queue_, *sound_queue_;
  std::atomic<GstElement*> right_eye_queue_ = nullptr;

  // The children's threads run only while there is a job. The mutex is for other threads, which post errors.
  std::mutex job_mutex_;
  std::unique_ptr<PackageJob> job_;
  ObjectPtr<GstBus> pipeline_bus_;
};

}  // namespace j2k
