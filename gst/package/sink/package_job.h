// The writing of one package, from the change to PAUSED to the change to READY.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "container/package/writer/package_writer.h"
#include "gst/package/sink/picture_checker.h"
#include "gst/package/sink/track_branch.h"

namespace j2k {

// The sound may not outlast the picture, whose length is unknown until its end. So the sound waits in its queue until
// the picture has passed it. A thread of the job waits for the track files, hashes them and completes the package.
class PackageJob {
 public:
  // The members outlive the job.
  struct Sink {
    GstElement* element;
    TrackBranch &picture_branch, &sound_branch;
    GstElement* sound_queue;
  };

  // Throws if the directory cannot be created.
  PackageJob(Sink sink, package::PackageSettings settings, const std::filesystem::path& location);
  // The branches must have stopped. It removes the directory unless that is complete.
  ~PackageJob();

  // These are called on the source pads of the queues. They throw if the data would make an invalid package.
  void handle_picture(GstPad* pad, GstBuffer* frame, uint32_t eye_index, uint32_t eye_count);
  // Blocks until the sound muxer may have `buffer`, or EOS if that is null. Returns false if it must be dropped.
  bool hold_sound(GstPad* pad, GstBuffer* buffer);
  void set_sound_flushing(bool is_flushing);
  void reject_flush_after_first_frame();

  void handle_end_of_file(const GstObject* file_sink);
  void handle_pipeline_error(const char* text);
  // Ends every wait, and the job's thread.
  void cancel();
  bool is_complete() const { return is_complete_; }

 private:
  template <class Function>
  void update_state(Function function);
  template <class Predicate>
  void wait_or_abort(Predicate is_ready);
  void enlarge_full_sound_queue() const;

  void finish_package();
  std::optional<package::TrackFile> finish_sound(const mxf::Track& picture);
  std::optional<uint32_t> wait_for_sample_rate();
  void send_empty_sound() const;
  void hash_tracks(package::PackageContents& contents);

  const Sink sink_;
  const package::PackageSettings settings_;
  package::StagingDirectory directory_;
  std::optional<PictureChecker> checkers_[2];  // Each belongs to the thread of its eye.
  std::atomic<bool> is_complete_ = false;

  std::mutex mutex_;  // It guards the members below.
  std::condition_variable state_changed_;
  // The running times at which the last frame and the last sound buffer end.
  std::optional<GstClockTime> picture_end_, sound_end_;
  GstClockTime origin_ = 0;
  bool is_picture_written_ = false, is_sound_written_ = false;
  std::optional<uint32_t> sample_rate_;  // It is 0 if the sound ended without a format.
  bool has_sound_length_ = false, is_sound_flushing_ = false;
  bool is_cancelled_ = false;
  std::optional<std::string> pipeline_error_;  // The text of the first one.

  std::thread finisher_;
};

}  // namespace j2k
