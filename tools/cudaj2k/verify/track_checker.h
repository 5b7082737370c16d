// Checks the structure and the frames of an MXF file.
#pragma once

#include <string>

#include "container/mxf/reader.h"
#include "tools/cudaj2k/verify/frame_checker.h"

namespace j2k::tool {

// `keys` are those of `reader`. Profile::none selects the profile that each frame declares.
void check_mxf_file(const mxf::Reader& reader, const std::string& file_name, const mxf::KeyMap& keys, Profile profile,
                    FrameChecker& frame_checker, Verification& verification);

}  // namespace j2k::tool
