// The durations and the track files of a package's compositions, which may be incomplete or inconsistent.
#pragma once

#include <vector>

#include "container/package/package.h"

namespace j2k::tool {

bool is_picture_or_sound(const package::Sequence& sequence);

// Returns the duration in units of `rate`, which need not be whole.
long double get_sequence_duration(const package::Sequence& sequence, package::EditRate rate);
// Returns the duration of the reel's picture, or 0 if it has none.
uint64_t count_reel_frames(const package::Reel& reel, package::EditRate rate);

struct TrackFileUse {
  const package::Asset* asset;
  const package::Composition* composition;  // The first that uses the file.
};

// Returns each picture and sound file that a composition uses and the asset map lists, in the order of their first use.
std::vector<TrackFileUse> list_track_files(const package::Package& package);

}  // namespace j2k::tool
