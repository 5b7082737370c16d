// Finds the damage in a movie that GStreamer's demuxers and decoders skip or conceal without a message.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "tools/cudaj2k/common/pipeline.h"

namespace j2k::tool {

// It fails the pipeline for a frame that is demuxed but never decoded, for data that a demuxer skips, for a frame that
// is flagged as corrupt, and for an error that FFmpeg logs. It must exist while the pipeline runs.
class DamageDetector {
 public:
  DamageDetector(Pipeline& pipeline, std::string location) : pipeline_(pipeline), location_(std::move(location)) {}

  // Call it for each demuxer and decoder; it ignores other elements.
  void watch_element(GstElement* element);
  // Call it for each pad of decoded pictures or sound.
  void watch_output(GstPad* pad, bool is_picture);

 private:
  struct DemuxedStream {
    std::optional<GstClockTime> key_frame_time;  // That of the first. Earlier frames cannot be decoded.
    std::set<GstClockTime> pending_times;        // The running times of the frames that are not yet decoded.
  };

  void watch_demuxer_pad(GstPad* pad);
  void match_decoded_frame(GstPad* pad, std::optional<GstClockTime> previous_time, GstClockTime time);
  [[noreturn]] void throw_damage(GstClockTime time, const std::string& cause) const;

  Pipeline& pipeline_;
  std::string location_;
  std::mutex mutex_;
  std::map<std::string, DemuxedStream> streams_;  // The video streams, by stream ID.
  // A transport or program stream may start anywhere, and does not flag its key frames.
  std::atomic<bool> starts_anywhere_ = false;
};

}  // namespace j2k::tool
