// Checks every file of a DCP or an IMF package.
#pragma once

#include "container/package/package.h"
#include "tools/cudaj2k/verify/frame_checker.h"

namespace j2k::tool {

void check_package(const package::Package& package, const mxf::KeyMap& keys, FrameChecker& frame_checker,
                   Verification& verification);

}  // namespace j2k::tool
