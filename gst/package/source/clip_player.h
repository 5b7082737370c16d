// Reads one track of a composition at any position.
#pragma once

#include <map>
#include <memory>

#include "container/mxf/reader.h"
#include "container/package/timeline.h"
#include "gst/common/timeline.h"
#include "gst/mxf/output_stream.h"

namespace j2k {

// Positions count frames in a picture track, and samples in a sound track.
class ClipPlayer {
 public:
  enum class Content : uint8_t { left_eye, right_eye, sound };  // A monoscopic picture serves both eyes.

  struct Range {
    uint64_t begin = 0, end = 0;
  };

  struct Chunk {
    Range range;
    BufferPtr buffer;
    CapsPtr caps;
    std::optional<Error> damage;  // What is wrong with the buffer, if anything.
  };

  // Opens each track file once. Throws if one is missing, has another content or rate, or needs a missing key.
  ClipPlayer(std::vector<package::Clip> clips, Content content, mxf::KeyMap keys);

  const FrameTimeline& get_timeline() const { return timeline_; }
  CapsPtr get_initial_caps() const { return CapsPtr(gst_caps_ref(initial_caps_.get())); }

  // Returns the frame at `position`, or the samples of its packet that are within `bounds` and its clip.
  // A frame is read into `pinned_pool`, unless that is null.
  Chunk read_chunk(uint64_t position, Range bounds, CodestreamPool* pinned_pool);

 private:
  struct OpenTrack {
    mxf::Reader reader;
    size_t track_index;
    OutputStream stream;

    const mxf::Track& get_track() const { return reader.get_description().tracks[track_index]; }
  };

  // A clip, in the units of positions.
  struct PlacedClip {
    std::filesystem::path path;
    uint64_t start = 0, entry_point = 0, duration = 0;
  };

  OpenTrack& open_track(const std::filesystem::path& path);
  std::unique_ptr<OpenTrack> read_track_header(const std::filesystem::path& path) const;
  Chunk read_frame(const std::filesystem::path& path, uint64_t frame_index, CodestreamPool* pinned_pool);
  // The arguments and the result's range count samples of the file. An empty `path` gives silence.
  Chunk read_sound(const std::filesystem::path& path, uint64_t sample_index, Range bounds);

  Content content_;
  mxf::KeyMap keys_;
  std::vector<PlacedClip> clips_;
  FrameTimeline timeline_;
  CapsPtr initial_caps_;
  std::map<std::filesystem::path, std::unique_ptr<OpenTrack>> open_tracks_;
};

}  // namespace j2k
