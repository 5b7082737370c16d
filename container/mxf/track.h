// What an MXF file and its tracks contain.
#pragma once

#include <map>

#include "codec/api/encoder_settings.h"
#include "codec/api/image_info.h"
#include "container/mxf/metadata_set.h"

namespace j2k::mxf {

// A rate that is not positive becomes unknown.
inline FrameRate to_frame_rate(Rational rate) {
  return rate.is_positive() ? FrameRate{static_cast<u32>(rate.numerator), static_cast<u32>(rate.denominator)}
                            : FrameRate{};
}

struct PictureTrack {
  // A frame has two codestreams if `is_stereoscopic` is set (left eye, then right) or `metadata.unit` is `field` (in
  // display order; `metadata.scan` says which field that makes first). Otherwise it has one.
  u32 get_codestreams_per_frame() const { return is_stereoscopic || metadata.unit == PictureUnit::field ? 2 : 1; }

  // The reader gives what the descriptor states, for ExternalLabels::container. For the writer it is the container's
  // part of resolve_metadata, so the codestream's own labels take precedence.
  PictureMetadata metadata;
  Rational aspect_ratio;  // Of the whole frame. 0/1 means unknown, for which the writer assumes square pixels.
  bool is_stereoscopic = false;

  // The writer ignores the rest. The reader takes it from the first codestream, or if that is unreadable, from the
  // descriptor.
  u32 width = 0, height = 0;                   // Of a frame, so the height counts both fields.
  std::vector<ComponentInfo> components = {};  // Of one codestream.
  u16 rsiz = 0;
  ImageLabels labels = {};
  bool has_file_boxes = false;  // Each codestream is inside a JP2 or JPH file.
};

// The loudspeaker or purpose of a sound channel (ST 428-12, ST 2067-8).
enum class Channel : u8 {
  unknown,
  left,
  right,
  center,
  lfe,
  left_surround,
  right_surround,
  left_side_surround,
  right_side_surround,
  left_rear_surround,
  right_rear_surround,
  hearing_impaired,
  visually_impaired,
  mono,
  left_total,
  right_total,
};

// Interleaved little-endian PCM. Samples are signed, except those of 8 bits.
struct SoundTrack {
  u32 get_block_bytes() const { return static_cast<u32>(channels.size()) * ceil_div(bit_depth, 8U); }

  u32 sample_rate = 48000;
  u32 bit_depth = 24;
  std::vector<Channel> channels;  // One for each channel; `unknown` for one without an MCA label.
  std::string language = {};      // An RFC 5646 tag, or empty.
};

// Returns the index of the first sample of frame `frame_index`. At 30000/1001, frames have 1602, 1601, 1602... samples.
u64 get_first_sample(u64 frame_index, Rational frame_rate, u32 sample_rate);

struct Timecode {
  u64 start_frame = 0;   // The frames from 00:00:00:00 to the first frame. Dropped numbers are not counted.
  u16 rounded_rate = 0;  // The writer uses the rounded frame rate if it is 0.
  bool is_drop_frame = false;

  bool operator==(const Timecode&) const = default;
};

// Exactly one of `picture` and `sound` is set.
struct Track {
  std::optional<PictureTrack> picture;
  std::optional<SoundTrack> sound;

  // The reader divides every track into frames. For sound, a frame is one packet; clip-wrapped sound is divided at the
  // picture's rate, or else at 25 frames a second.
  Rational frame_rate;
  std::optional<u64> declared_frame_count;  // From the header metadata, which can be wrong.

  // As in the header metadata, for comparison with a playlist. IMF sound counts samples.
  Rational edit_rate;
  std::optional<u64> duration;
  u32 track_number = 0;  // The last four bytes of the essence key.
  Ul container_label;

  std::optional<Uuid> key_id;  // Set if the track is encrypted.
  MetadataSet descriptor;      // With its sub-descriptors.
};

struct FileDescription {
  Uuid asset_id;  // From the file package's UMID. It is the Id in a playlist and a packing list.
  Ul operational_pattern;
  bool is_op_atom = false, is_interop = false;
  std::string company_name, product_name;  // Of the program that wrote the file.
  std::optional<Timecode> timecode;
  std::vector<Track> tracks;    // The JPEG 2000 and PCM tracks, in the file's order. There is at least one.
  u32 skipped_track_count = 0;  // Essence tracks of any other kind.
};

using AesKey = std::array<u8, 16>;
using KeyMap = std::map<Uuid, AesKey>;  // By key ID. The key under the nil UUID is used for any other ID.

// `text` is a comma-separated list of KEY_ID:KEY, with at most one KEY alone. A key has 32 hexadecimal digits. Throws
// Error, whose message does not contain a key.
KeyMap parse_keys(std::string_view text);

}  // namespace j2k::mxf
