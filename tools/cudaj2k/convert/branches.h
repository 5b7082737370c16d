// The parts that the commands' pipelines share. Each branch reads its input with its own demuxer, so no interleaving of
// a file can make the pictures and the sound wait for each other.
#pragma once

#include <climits>
#include <optional>
#include <string>
#include <vector>

#include "tools/cudaj2k/common/progress_bar.h"
#include "tools/cudaj2k/convert/retimers.h"
#include "tools/cudaj2k/convert/source_info.h"

namespace j2k::tool {

struct PictureBranch {
  PictureForm form = PictureForm::raw;
  bool deinterlaces = false;
  std::optional<PictureTimeline> timeline = std::nullopt;  // Without it, the frames keep their timestamps.
};

// Reads the upright pictures of `input`, and passes them through `elements`. Returns the last of those.
GstElement* add_picture_branch(Pipeline& pipeline, const Input& input, const PictureInfo& picture,
                               const PictureBranch& branch, const std::vector<GstElement*>& elements);

void warn_of_omitted_eye(const PictureInfo& picture);

// Decouples the threads of two elements, with a few frames between them.
GstElement* add_frame_queue(Pipeline& pipeline);

// Shows the count of the frames that reach `element` in `bar`.
void count_frames(Pipeline& pipeline, GstElement* element, ProgressBar& bar);
// Returns the output's estimated length for a ProgressBar.
uint64_t estimate_frame_count(const PictureInfo& picture, const std::optional<PictureTimeline>& timeline);

// What an output can hold. The defaults change no track.
struct SoundLimits {
  bool downmixes_surround = false;
  int max_rate = INT_MAX;           // A higher rate becomes 48 kHz.
  int max_channel_count = INT_MAX;  // More channels are an error.
};

// Returns the last element for each sound track, whose samples start at `start_time`.
std::vector<GstElement*> add_sound_tracks(Pipeline& pipeline, const Input& input, GstClockTimeDiff start_time,
                                          const SoundLimits& limits = {});

struct SoundMix {
  GstClockTimeDiff start_time = 0;
  double speed = 1;
  bool is_cinema = false;  // The output is at least 5.1, and always has 48 kHz.
};

// Returns the last element of one track of 24-bit samples in stereo, 5.1 or 7.1. If `sound` has no track, the output is
// a moment of silence.
GstElement* add_mixed_sound(Pipeline& pipeline, const Input& input, const SoundInfo& sound, const SoundMix& mix);

}  // namespace j2k::tool
