// What each flavor allows.
#pragma once

#include "container/mxf/writer.h"

namespace j2k::mxf {

// Returns whether ST 2067-21 has a colour system with these primaries, transfer function and depth.
bool is_imf_color_system(const PictureMetadata& metadata, u32 depth);

// This function and the next throw Error for anything that the flavor does not allow.
void check_settings(const WriterSettings& settings);

// Returns `settings.picture` with every field set, from the track's first codestream.
PictureTrack resolve_picture(const WriterSettings& settings, std::span<const u8> codestream, u16 rsiz);

}  // namespace j2k::mxf
