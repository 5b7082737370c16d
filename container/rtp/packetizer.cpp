#include "container/rtp/packetizer.h"

#include <algorithm>

#include "codec/syntax/file_format/boxes.h"

namespace j2k::rtp {
namespace {

void append_main_payloads(std::span<const u8> bytes, const PacketizerSettings& settings,
                          std::vector<PlannedPayload>& payloads) {
  const MainFields fields{.has_precision_timestamp = settings.has_precision_timestamp, .color = settings.color};
  for (size_t offset = 0; offset < bytes.size(); offset += settings.max_data_bytes) {
    const size_t size = std::min(settings.max_data_bytes, bytes.size() - offset);
    const PacketKind kind = offset + size < bytes.size() ? PacketKind::continued_main
                            : offset == 0                ? PacketKind::only_main
                                                         : PacketKind::last_main;
    payloads.push_back({{kind, settings.image_type, fields}, bytes.subspan(offset, size)});
  }
}

void append_body_payloads(std::span<const u8> bytes, const PacketizerSettings& settings,
                          std::vector<PlannedPayload>& payloads) {
  do {
    size_t size = std::min(settings.max_data_bytes, bytes.size());
    if (size + 1 == bytes.size()) --size;  // Both bytes of EOC go into the last payload.
    payloads.push_back({{PacketKind::body, settings.image_type}, bytes.first(size)});
    bytes = bytes.subspan(size);
  } while (!bytes.empty());
  payloads.back().has_eoc = true;
}

// The last main packet is not full, so the payloads are one more than the bytes need.
void append_padding(size_t codestream_bytes, const PacketizerSettings& settings, size_t main_index,
                    std::vector<PlannedPayload>& payloads) {
  const size_t full_count = ceil_div(settings.constant_bytes, settings.max_data_bytes);
  size_t padding_bytes = full_count * settings.max_data_bytes - codestream_bytes;
  const size_t eoc_index = payloads.size() - 1;
  payloads.resize(main_index + full_count + 1, {{PacketKind::body, settings.image_type}, {}});
  for (PlannedPayload& payload : std::span(payloads).subspan(eoc_index)) {
    payload.padding_bytes = std::min(padding_bytes, settings.max_data_bytes - payload.data.size());
    padding_bytes -= payload.padding_bytes;
  }
}

}  // namespace

void PlannedPayload::write(std::span<u8> output) const {
  write_payload_header(header, output);
  std::fill_n(std::ranges::copy(data, output.begin() + kPayloadHeaderBytes).out, padding_bytes, 0);
}

void Packetizer::append_payloads(std::span<const u8> bytes, const PacketizerSettings& settings,
                                 std::vector<PlannedPayload>& payloads) {
  bytes = Jp2Container(bytes).codestream.get_remaining_data();
  const std::optional<ExtendedHeader> header = read_extended_header(bytes);
  if (!header) {
    throw Error(ErrorCode::malformed, "the ", bytes.size(),
                " bytes are not a JPEG 2000 codestream: expected marker segments from SOC to SOD");
  }
  if (const std::optional<CodestreamEnd> end = find_codestream_end(bytes, *header)) bytes = bytes.first(end->offset);

  const size_t main_index = payloads.size();
  payloads.reserve(main_index + std::max(bytes.size(), settings.constant_bytes) / settings.max_data_bytes + 2);
  append_main_payloads(bytes.first(header->size), settings, payloads);
  const size_t body_index = payloads.size();
  append_body_payloads(bytes.subspan(header->size), settings, payloads);
  if (scanner_.begin_codestream(bytes.first(header->size)) && locate_all_packets(scanner_, bytes, *header, extents_)) {
    const u8 order = describe_body_payloads(std::span(payloads).subspan(body_index), header->size);
    for (PlannedPayload& payload : std::span(payloads).first(body_index).subspan(main_index))
      payload.header.main.order = order;
  }
  if (bytes.size() <= settings.constant_bytes) append_padding(bytes.size(), settings, main_index, payloads);
}

// Sets the BodyFields of consecutive payloads, of which the first is at `offset`. Returns ORDH.
u8 Packetizer::describe_body_payloads(std::span<PlannedPayload> payloads, size_t offset) const {
  bool is_fully_signalled = true;
  size_t first_index = 0;
  for (PlannedPayload& payload : payloads) {
    BodyFields& fields = payload.header.body;
    const size_t end_offset = offset + payload.data.size();
    while (first_index < extents_.size() && extents_[first_index].end <= offset) ++first_index;
    std::optional<ResyncPoint> point;
    for (size_t index = first_index; index < extents_.size() && extents_[index].begin < end_offset; ++index) {
      const PacketIdentity& packet = scanner_.get_packets()[index];
      const u8 resolution = std::max(BodyFields::kMaxValue - packet.higher_resolution_count, 0);
      const u8 layer = std::min<u16>(packet.layer, BodyFields::kMaxValue);
      fields.min_resolution = index == first_index ? resolution : std::min(fields.min_resolution, resolution);
      fields.min_layer = index == first_index ? layer : std::min(fields.min_layer, layer);
      if (!point && packet.layer == 0 && extents_[index].begin >= offset)
        point = {static_cast<u32>(extents_[index].begin - offset), packet.sequential_id};
    }
    if (point && (point->offset > ResyncPoint::kMaxOffset || point->precinct_id > ResyncPoint::kMaxPrecinctId)) {
      is_fully_signalled = false;
    } else {
      fields.resync_point = point;
    }
    offset = end_offset;
  }
  if (!is_fully_signalled) return MainFields::kUnspecifiedOrder;
  const std::optional<Progression> progression = scanner_.get_progression();
  return progression ? static_cast<u8>(*progression) + 1 : MainFields::kVaryingOrder;
}

}  // namespace j2k::rtp
