// The composition playlist (CPL) of a DCP (ST 429-7, Interop) or an IMF package (ST 2067-3).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace j2k::package {

// A UUID in lower case, without "urn:uuid:".
using AssetId = std::string;

// Accepts a UUID in either case, with or without "urn:uuid:".
std::optional<AssetId> parse_asset_id(std::string_view text);

enum class Standard : uint8_t { smpte_dcp, interop_dcp, imf };

// Edit units per second. Both terms are from 1 to kMaxRateTerm.
struct EditRate {
  uint32_t numerator = 24, denominator = 1;

  bool operator==(const EditRate& other) const {
    return uint64_t{numerator} * other.denominator == uint64_t{other.numerator} * denominator;
  }
};

// A range of one track file. The counts are in units of `edit_rate`, and the range lies within `intrinsic_duration`.
struct Resource {
  AssetId track_file_id;
  EditRate edit_rate;
  uint64_t intrinsic_duration = 0, entry_point = 0;
  uint64_t duration = 0;  // Of one repetition.
  uint64_t repeat_count = 1;
  std::optional<AssetId> key_id;    // Set if the track file is encrypted.
  std::optional<std::string> hash;  // Base64, without white space.
};

enum class TrackKind : uint8_t { picture, stereoscopic_picture, sound, subtitle, other };

// An asset of a DCP reel, which has one resource, or a sequence of an IMF segment.
struct Sequence {
  TrackKind kind = TrackKind::other;
  std::string element_name;  // The local name in the CPL, such as "MainSubtitle".
  AssetId track_id;          // Identifies an IMF virtual track across segments. Empty in a DCP.
  std::vector<Resource> resources;

  bool is_picture() const { return kind == TrackKind::picture || kind == TrackKind::stereoscopic_picture; }
};

// A DCP reel or an IMF segment. Markers and composition metadata, which have no file, are not sequences.
struct Reel {
  std::vector<Sequence> sequences;
  std::map<std::string, uint64_t> markers;  // From Label to Offset, in a DCP.
};

// From a DCP's CompositionMetadataAsset (ST 429-16). An absent value is empty or 0.
struct CompositionMetadata {
  std::string version_number, sound_configuration, constraints_profile;
  uint32_t active_width = 0, active_height = 0;
};

struct Composition {
  AssetId id;
  Standard standard = Standard::smpte_dcp;
  std::string title, annotation_text, content_kind, issuer, creator, issue_date;
  std::string application_id;  // The ApplicationIdentification of an IMF composition.
  std::optional<CompositionMetadata> metadata;
  EditRate edit_rate;  // In a DCP, that of the first picture.
  std::vector<Reel> reels;
  bool is_signed = false;  // The signature is not checked.
};

}  // namespace j2k::package
