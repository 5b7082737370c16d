#include "container/rtp/payload_header.h"

#include "codec/syntax/byte_reader.h"

namespace j2k::rtp {
namespace {

// A field of the header, which is taken as one big-endian 64-bit word.
struct HeaderField {
  u32 shift, bit_count;

  constexpr u32 read(u64 word) const { return word >> shift & ((1U << bit_count) - 1); }
  constexpr u64 write(u32 value) const { return u64{value & ((1U << bit_count) - 1)} << shift; }
};

constexpr HeaderField kMh{62, 2}, kTp{59, 3}, kPtstamp{40, 12}, kEseq{32, 8};
constexpr HeaderField kOrdh{56, 3}, kP{55, 1}, kXtrac{52, 3}, kR{31, 1}, kS{30, 1}, kC{29, 1};
constexpr HeaderField kRange{24, 1}, kPrims{16, 8}, kTrans{8, 8}, kMat{0, 8};
constexpr HeaderField kRes{56, 3}, kOrdb{55, 1}, kQual{52, 3}, kPos{20, 12}, kPid{0, 20};

void store_header_word(u64 word, std::span<u8> payload) {
  for (size_t i = 0; i < kPayloadHeaderBytes; ++i) payload[i] = static_cast<u8>(word >> (56 - 8 * i));
}

}  // namespace

std::optional<Payload> read_payload(std::span<const u8> bytes) {
  if (bytes.size() < kPayloadHeaderBytes) return std::nullopt;
  const u64 word = ByteReader(bytes).read_uint(kPayloadHeaderBytes);
  if (kTp.read(word) > static_cast<u32>(ImageType::segment_2)) return std::nullopt;
  const auto read_byte = [word](HeaderField field) { return static_cast<u8>(field.read(word)); };
  PayloadHeader header{static_cast<PacketKind>(kMh.read(word)), static_cast<ImageType>(kTp.read(word))};
  size_t header_bytes = kPayloadHeaderBytes;
  if (header.kind == PacketKind::body) {
    header.body = {read_byte(kRes), read_byte(kQual)};
    if (kOrdb.read(word) != 0) header.body.resync_point = {kPos.read(word), kPid.read(word)};
  } else {
    header.main = {read_byte(kOrdh), kP.read(word) != 0, kR.read(word) != 0, kC.read(word) != 0};
    if (kS.read(word) != 0)
      header.main.color = {read_byte(kPrims), read_byte(kTrans), read_byte(kMat), kRange.read(word) != 0};
    header_bytes += 4 * kXtrac.read(word);
  }
  if (bytes.size() < header_bytes) return std::nullopt;
  return Payload{header, read_byte(kEseq), bytes.subspan(header_bytes)};
}

void write_payload_header(const PayloadHeader& header, std::span<u8> payload) {
  u64 word = kMh.write(static_cast<u32>(header.kind)) | kTp.write(static_cast<u32>(header.image_type));
  if (header.kind == PacketKind::body) {
    word |= kRes.write(header.body.min_resolution) | kQual.write(header.body.min_layer);
    if (const auto& point = header.body.resync_point)
      word |= kOrdb.write(1) | kPos.write(point->offset) | kPid.write(point->precinct_id);
  } else {
    const MainFields& main = header.main;
    word |= kOrdh.write(main.order) | kP.write(main.has_precision_timestamp) | kR.write(main.is_reusable) |
            kC.write(main.uses_block_caching);
    if (const auto& color = main.color) {
      word |= kS.write(1) | kRange.write(color->is_full_range) | kPrims.write(color->primaries) |
              kTrans.write(color->transfer) | kMat.write(color->matrix);
    }
  }
  store_header_word(word, payload);
}

void write_transmission_fields(u32 extended_sequence_number, u32 precision_timestamp, std::span<u8> payload) {
  store_header_word(ByteReader(payload).read_uint(kPayloadHeaderBytes) | kEseq.write(extended_sequence_number >> 16) |
                        kPtstamp.write(precision_timestamp),
                    payload);
}

}  // namespace j2k::rtp
