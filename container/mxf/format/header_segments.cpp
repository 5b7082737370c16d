#include "container/mxf/format/header_segments.h"

#include "codec/syntax/markers.h"
#include "container/mxf/format/packet.h"

namespace j2k::mxf {
namespace {

constexpr size_t kFixedSizBytes = 36, kPcapBytes = 4;

std::string describe_siz(std::span<const u8> siz) {
  ByteReader reader(siz);
  const std::string rsiz = to_hex(reader.read_bytes(2));
  const u32 width = reader.read_u32(), height = reader.read_u32();
  return concatenate(width, "x", height, " with Rsiz 0x", rsiz, " and component parameters ",
                     to_hex(siz.subspan(kFixedSizBytes)));
}

}  // namespace

HeaderSegments HeaderSegments::parse(std::span<const u8> codestream) {
  HeaderSegments header;
  ByteReader reader(codestream);
  reader.require(static_cast<Marker>(reader.read_u16()) == Marker::soc, "expected the SOC marker");
  for (Marker marker{}; (marker = static_cast<Marker>(reader.read_u16())) != Marker::sot;) {
    const std::span<const u8> body = reader.read_segment("marker segment").get_remaining_data();
    if (marker == Marker::siz) header.siz.assign(body.begin(), body.end());
    if (marker == Marker::cap) header.cap.assign(body.begin(), body.end());
    if (marker == Marker::cod) header.cod.assign(body.begin(), body.end());
    if (marker == Marker::qcd) header.qcd.assign(body.begin(), body.end());
  }
  reader.require(header.siz.size() > kFixedSizBytes && !header.cod.empty(), "the main header lacks SIZ or COD");
  return header;
}

void HeaderSegments::merge(const HeaderSegments& other) {
  if (siz != other.siz) {
    throw Error(ErrorCode::format_mismatch, "all codestreams of an MXF track must have the same SIZ segment, but it ",
                "changes from ", describe_siz(siz), " to ", describe_siz(other.siz));
  }
  if (cod != other.cod) cod.clear();
  if (qcd != other.qcd) qcd.clear();
  if (cap == other.cap) return;
  // Each field of Ccap15 is an upper bound on what a decoder needs (T.814 A.3).
  constexpr u8 kMagnitudeBoundMask = 0x1F;
  const auto has_only_ccap15 = [](const Bytes& body) {
    return body.size() == kPcapBytes + 2 && ByteReader(body).read_u32() == 1U << (32 - 15);
  };
  if (!has_only_ccap15(cap) || !has_only_ccap15(other.cap)) {
    cap.clear();
    return;
  }
  const int magnitude_bound = std::max(cap.back() & kMagnitudeBoundMask, other.cap.back() & kMagnitudeBoundMask);
  cap[kPcapBytes] |= other.cap[kPcapBytes];
  cap.back() = static_cast<u8>(((cap.back() | other.cap.back()) & ~kMagnitudeBoundMask) | magnitude_bound);
}

MetadataSet HeaderSegments::make_sub_descriptor() const {
  MetadataSet set = MetadataSet::create(SetId::jpeg2000_sub_descriptor);
  ByteReader reader(siz);
  for (const ItemId id : {ItemId::rsiz, ItemId::xsiz, ItemId::ysiz, ItemId::xosiz, ItemId::yosiz, ItemId::xtsiz,
                          ItemId::ytsiz, ItemId::xtosiz, ItemId::ytosiz, ItemId::csiz}) {
    set.add_bytes(id, reader.read_bytes(get_definition(id).byte_count));
  }
  set.add_bytes(ItemId::component_sizing, make_batch(3, reader.get_remaining_data()));
  if (!cod.empty()) set.add_bytes(ItemId::coding_style, cod);
  if (!qcd.empty()) set.add_bytes(ItemId::quantisation, qcd);
  if (cap.size() >= kPcapBytes) {
    Bytes capabilities(cap.begin(), cap.begin() + kPcapBytes);
    append_bytes(capabilities, make_batch(2, std::span(cap).subspan(kPcapBytes)));
    set.add_bytes(ItemId::extended_capabilities, capabilities);
  }
  return set;
}

}  // namespace j2k::mxf
