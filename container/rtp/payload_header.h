// The payload headers of RFC 9828's main packets and body packets.
#pragma once

#include <optional>
#include <span>

#include "codec/runtime/int_math.h"

namespace j2k::rtp {

inline constexpr size_t kPayloadHeaderBytes = 8;
inline constexpr u32 kClockRate = 90'000;

// MH.
enum class PacketKind : u8 { body, continued_main, last_main, only_main };

// TP. The numbers in the names give the temporal order.
enum class ImageType : u8 { frame, top_field_1, bottom_field_2, bottom_field_1, top_field_2, segment_1, segment_2 };

constexpr bool is_first_of_pair(ImageType type) { return static_cast<u8>(type) % 2 == 1; }
// `type` must be a field or a segment.
constexpr ImageType get_other_of_pair(ImageType type) {
  return static_cast<ImageType>(static_cast<u8>(type) + (is_first_of_pair(type) ? 1 : -1));
}

// PRIMS, TRANS, MAT and RANGE, which are H.273 code points.
struct ColorFields {
  u8 primaries = 0, transfer = 0, matrix = 0;
  bool is_full_range = false;

  bool operator==(const ColorFields&) const = default;
};

struct MainFields {
  static constexpr u8 kUnspecifiedOrder = 0, kVaryingOrder = 7;

  u8 order = kUnspecifiedOrder;                     // ORDH. The values 1 to 5 are a Progression plus 1.
  bool has_precision_timestamp = false;             // P.
  bool is_reusable = false;                         // R.
  bool uses_block_caching = false;                  // C.
  std::optional<ColorFields> color = std::nullopt;  // S says whether it is set.
};

// The first byte of the first packet header of a precinct.
struct ResyncPoint {
  static constexpr u32 kMaxOffset = (1U << 12) - 1, kMaxPrecinctId = (1U << 20) - 1;

  u32 offset = 0;       // POS, which counts from the end of the payload header.
  u32 precinct_id = 0;  // PID.
};

struct BodyFields {
  static constexpr u8 kMaxValue = 7;  // Of RES and QUAL.

  u8 min_resolution = 0;                                   // RES: 7 is the full resolution, and 0 says nothing.
  u8 min_layer = 0;                                        // QUAL.
  std::optional<ResyncPoint> resync_point = std::nullopt;  // ORDB says whether it is set.
};

struct PayloadHeader {
  PacketKind kind = PacketKind::body;
  ImageType image_type = ImageType::frame;
  MainFields main = {};  // Only in main packets.
  BodyFields body = {};  // Only in body packets.
};

struct Payload {
  PayloadHeader header;
  u8 sequence_extension = 0;  // ESEQ.
  std::span<const u8> data;
};

// Returns nullopt if `bytes` is shorter than its header, or if TP has the extension value.
std::optional<Payload> read_payload(std::span<const u8> bytes);

// Writes all fields but ESEQ and PTSTAMP.
void write_payload_header(const PayloadHeader& header, std::span<u8> payload);
// Writes ESEQ and PTSTAMP, which are known only when the packet is sent. Excess high bits are ignored.
void write_transmission_fields(u32 extended_sequence_number, u32 precision_timestamp, std::span<u8> payload);

}  // namespace j2k::rtp
