// What GStreamer's demuxers do not report about a movie file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace j2k::tool {

// Throws Error if a QuickTime, MP4, Matroska, AVI, WAV or MXF file is shorter than its header declares. Their demuxers
// end such a file without a message.
void require_complete_movie(const std::filesystem::path& path);

// Returns the start of a QuickTime or MP4 file's timecode track, as HH:MM:SS:FF, or HH:MM:SS;FF for drop-frame.
std::optional<std::string> read_quicktime_timecode(const std::filesystem::path& path);

// Returns the `field-order` of caps that the `fiel` box of a QuickTime file's first interlaced track states.
std::optional<std::string> read_quicktime_field_order(const std::filesystem::path& path);

// If `bytes` is a `moov` box, replaces each channel layout tag MPEG_5_1_A with the equivalent bitmap. For that tag,
// qtdemux 1.28 swaps the centre and the LFE channel of PCM.
void replace_quicktime_surround_tags(std::span<uint8_t> bytes);

}  // namespace j2k::tool
