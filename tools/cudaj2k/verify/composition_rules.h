// Checks a composition against its track files, and against the rules of SMPTE Bv2.1 (RDD 52) or IMF App 2E.
#pragma once

#include <map>

#include "container/mxf/track.h"
#include "container/package/package.h"
#include "tools/cudaj2k/verify/verification.h"

namespace j2k::tool {

// The counts are those of the first track.
struct TrackFile {
  mxf::FileDescription description;
  u64 frame_count = 0, sample_count = 0;
};

// Returns Profile::none for an IMF application other than 2 and 2E.
Profile get_required_profile(const package::Composition& composition);

// `track_files` has those that could be opened. A violation of Bv2.1 or App 2E that players tolerate is a warning.
void check_composition(const package::Package& package, const package::Composition& composition,
                       const std::map<package::AssetId, TrackFile>& track_files, Verification& verification);

}  // namespace j2k::tool
