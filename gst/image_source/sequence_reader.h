// Reads the files of a sequence into video buffers, each on a thread of its own.
#pragma once

#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "codec/api/conversion.h"
#include "gst/common/memory/backend.h"
#include "gst/common/memory/mapped_picture.h"
#include "gst/common/timeline.h"
#include "image/file_sequence.h"
#include "image/image_header.h"

namespace j2k {

// The files of a sequence, and the header that all of them must have.
struct ImageSequence {
  // Reads the header of the first file.
  ImageSequence(FileSequence file_sequence, const PictureMetadata& color_overrides);

  FileSequence files;
  PictureMetadata overrides;
  ImageHeader header;
  PictureMetadata metadata;  // The header's, with the overrides.
};

struct ImageFrame {
  BufferPtr buffer;
  Clipping clipping = Clipping::none;
};

// One thread at a time may call the methods. It must be destroyed, which waits for its threads, before `sequence` and
// `backend`.
class SequenceReader {
 public:
  // `caps` is one of list_image_caps. A `max_frames_in_flight` of 0 is chosen from the core count and the frame size.
  SequenceReader(const ImageSequence& sequence, const Backend& backend, const GstCaps* caps,
                 unsigned max_frames_in_flight);
  ~SequenceReader() { discard_pending_reads(); }

  unsigned get_max_frames_in_flight() const { return staging_memory_.size(); }

  // Starts reading the first frames of `range`, which is not empty, into buffers of `pool`, unless earlier calls have.
  // Returns the pool's failure, if any.
  GstFlowReturn start_reads(const FrameRange& range, GstBufferPool* pool);
  // Waits for the first frame of that range, and throws its error. A stop request on `stop_token` cancels all reads,
  // which throws too.
  ImageFrame finish_read(const std::stop_token& stop_token);

 private:
  struct PendingRead {
    i64 frame_number;
    std::future<ImageFrame> frame;
  };

  void discard_pending_reads();
  ImageFrame read_frame(i64 frame_number, BufferPtr buffer, const std::stop_token& stop_token);

  const ImageSequence& sequence_;
  const Backend& backend_;
  RawVideo video_;
  Stats stats_;
  std::optional<Converter> converter_;  // Unset if the files are read into the output buffers.
  // The converter's pinned input, allocated on first use. Frames in flight have consecutive numbers, so the frame
  // number modulo the size selects one.
  std::vector<Allocation> staging_memory_;
  std::stop_source stop_source_;
  std::deque<PendingRead> pending_reads_;
};

}  // namespace j2k
