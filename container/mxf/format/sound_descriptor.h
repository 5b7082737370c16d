// Converts between SoundTrack and the wave descriptor (SMPTE ST 382) with its MCA labels (ST 377-4).
#pragma once

#include "container/mxf/writer.h"

namespace j2k::mxf {

inline constexpr u32 kMinSampleRate = 1000, kMaxSampleRate = 768000, kMaxChannelCount = 1024, kMaxSoundDepth = 32;

// The result lacks the items that all file descriptors have.
MetadataSet make_sound_descriptor(const SoundTrack& sound, Flavor flavor, const std::string& title);

// Returns nullopt unless `descriptor` describes PCM within the limits above.
std::optional<SoundTrack> parse_sound_descriptor(const MetadataSet& descriptor, bool is_op_atom);

}  // namespace j2k::mxf
