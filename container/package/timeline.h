// One track of a composition as a list of clips that play in order.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "container/package/package.h"

namespace j2k::package {

struct Clip {
  Resource resource;
  std::filesystem::path path;  // Of the track file. Empty for the silence in a reel that has no sound.
};

struct Timeline {
  EditRate frame_rate;
  uint64_t frame_count = 0;  // Each pair of a stereoscopic picture counts once.
  bool is_stereoscopic = false;
  // Each clip of `picture` has the edit rate `frame_rate`.
  std::vector<Clip> picture;
  // One list for each sound track, in the order of the CPL. In each reel it lasts as long as the picture.
  std::vector<std::vector<Clip>> sound_tracks;
  std::vector<std::string> skipped_element_names;  // Of the subtitle and other tracks, without repetition.
};

// Returns the composition whose Id or title is `selector`, or the first one if `selector` is empty. Throws Error, which
// lists the compositions, if there is none.
const Composition& select_composition(const Package& package, const std::string& selector = {});

// Throws Error if the composition has no picture, or a track file of its picture or sound is not in the package.
Timeline make_timeline(const Package& package, const Composition& composition);

}  // namespace j2k::package
