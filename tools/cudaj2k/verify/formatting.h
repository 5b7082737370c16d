// Text for the output of `cudaj2k verify` and `cudaj2k info`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "container/package/package.h"
#include "tools/cudaj2k/verify/verification.h"

namespace j2k::tool {

// Returns valid UTF-8 in which each control character has become a space.
std::string make_printable(std::string_view text);

// Returns, for example, "1 frame" or "2 frames".
std::string format_count(u64 count, std::string_view noun);
// Returns `value` with one decimal place, in any locale.
std::string format_decimal(double value);

// Returns "HH:MM:SS:FF", or "HH:MM:SS;FF" for a drop-frame timecode.
std::string format_timecode(const mxf::Timecode& start, u64 frame_index);
// Return the range's first index or timecode, followed by the last one if that differs.
std::string format_frame_indices(const FrameRange& frames);
std::string format_timecodes(const FrameRange& frames);

// Returns a ratio such as "4:2:2", or the subsampling factors if they have no such name.
std::string format_sampling(std::span<const ComponentInfo> components);
// Returns the frame count, the format, the profile and the bit rates.
std::string describe_picture(const PictureSummary& picture);

// Returns the path of the asset relative to the package's directory, or its ID if the asset map omits it.
std::string get_asset_name(const package::Package& package, const package::AssetId& id);

}  // namespace j2k::tool
