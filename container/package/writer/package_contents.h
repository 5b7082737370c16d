// What the XML of a new package describes: one reel with a picture track, and at most one sound track.
#pragma once

#include "container/mxf/track.h"
#include "container/package/composition.h"

namespace j2k::package {

inline constexpr const char* kCreatorName = "gst-cudaj2k";

struct PackageSettings {
  Standard standard = Standard::smpte_dcp;  // Not Interop.
  std::string title, content_kind, issuer;
  std::string language = {};  // An RFC 5646 tag, or empty.
};

// A file of the package.
struct PackedFile {
  mxf::Uuid id;
  std::string name, hash;
  u64 size = 0;
};

struct TrackFile {
  PackedFile file;
  mxf::Track track;  // It has a `duration`.
};

struct PackageContents {
  PackageSettings settings;
  TrackFile picture;
  std::optional<TrackFile> sound;  // A DCP has one.
  std::optional<ContentLightLevel> content_light_level;
};

}  // namespace j2k::package
