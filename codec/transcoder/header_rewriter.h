// Derives the headers of a transcoded codestream from those of its source.
#pragma once

#include <span>
#include <string>

#include "codec/api/transcoding/transcoder.h"
#include "codec/syntax/codestream.h"
#include "codec/syntax/header_writer.h"
#include "codec/tier2/packet_plan.h"

namespace j2k {

// How the output's packets are divided and indexed.
struct PacketOptions {
  TilePartDivision division = TilePartDivision::none;
  bool has_tlm = false, has_plt = false;

  bool operator==(const PacketOptions&) const = default;
};

struct TranscodedHeaders {
  MainHeader main;
  TilePartSegments tile_parts;
  u32 min_bytes = 0;  // A smaller codestream is padded to this size.
};

// Every marker segment that depends on neither the block coder nor the packets is copied.
class HeaderRewriter {
 public:
  // `source` was read from `bytes` without an error, and both must outlive the object. `labels` are the source's.
  // Throws Error if the main header declares a capability that cannot be carried.
  HeaderRewriter(std::span<const u8> bytes, const Codestream& source, const ImageLabels& labels, bool drops_boxes,
                 const TranscoderSettings& settings);

  // The Rsiz that the frame has with Part 1 blocks.
  u16 get_part1_rsiz() const { return part1_rsiz_; }
  const PacketOptions& get_packet_options() const { return options_; }

  // See guard_bits.h. A COM segment records the added bit.
  bool has_added_guard_bit() const { return has_added_guard_bit_; }
  void set_guard_bit_change(int change) { guard_bit_change_ = change; }

  TranscodedHeaders write_headers(const Layout& layout, std::span<const SubbandParams> subbands,
                                  const PacketPlan& packets) const;

 private:
  void write_capabilities(SegmentWriter& writer, const Layout& layout, std::span<const SubbandParams> subbands) const;
  void rewrite_segment(SegmentWriter& writer, Marker marker, ByteReader body) const;
  void write_progression_changes(SegmentWriter& writer, std::vector<PocEntry> entries) const;
  TilePartSegments write_tile_headers(const PacketPlan& packets) const;

  const Codestream& source_;
  std::span<const u8> main_header_;  // From SIZ on. It ends at the first SOT marker.
  BlockCoder coder_;
  u16 part1_rsiz_;
  PacketOptions options_;
  std::string added_comment_;
  bool has_added_guard_bit_ = false;
  int guard_bit_change_ = 0;
};

}  // namespace j2k
