// Builds the header metadata of a file: a material package, and a file package with the essence tracks.
#pragma once

#include "container/mxf/writer.h"

namespace j2k::mxf {

struct EssenceTrack {
  Ul kind, container;
  u32 track_number = 0;
  Rational edit_rate;
  Rational sample_rate;    // The descriptor's rate, which counts each eye.
  MetadataSet descriptor;  // Without the items that all file descriptors have.
};

Ul get_operational_pattern(const WriterSettings& settings);
std::vector<Ul> list_containers(Flavor flavor, std::span<const EssenceTrack> tracks);

// All tracks have one edit rate. `duration` is nullopt while it is unknown, which does not make the result smaller.
MetadataSet make_preface(const WriterSettings& settings, std::span<const EssenceTrack> tracks,
                         std::optional<u64> duration);

}  // namespace j2k::mxf
