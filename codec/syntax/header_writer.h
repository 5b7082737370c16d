// Writes the headers of a codestream (T.800 annex A, T.814 annex A).
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "codec/syntax/markers.h"
#include "codec/syntax/parameters.h"

namespace j2k {

struct MainHeader {
  std::vector<u8> bytes;
  u32 tlm_offset = 0;  // The offset of the first TLM segment, or 0 if there is none. Its Ptlm fields are written later.
};

// The marker segments of the tile-part headers, other than SOT and PLT.
struct TilePartSegments {
  std::vector<u8> bytes;
  std::vector<u32> offsets;  // In `bytes`: the start of each tile-part's segments, and then the end of the last.
};

// `tile_indices` has the tile index of each tile-part.
TlmLayout get_tlm_layout(const std::vector<u16>& tile_indices);

// What the CAP segment declares about HT code-blocks (T.814 A.3).
struct HtCapabilities {
  static constexpr u32 kPcap = 0x00020000;  // The bit of Part 15.

  i32 magnitude_bound = 8;
  bool has_irreversible = false, has_roi = false, has_tile_overrides = false;

  // `level` is the subband's decomposition level, to which the bound of an irreversible subband is relative (8.7.3).
  void include_subband(bool is_reversible, i32 bit_plane_count, i32 level) {
    has_irreversible |= !is_reversible;
    magnitude_bound = std::max(magnitude_bound, bit_plane_count - (is_reversible ? 0 : std::max(level - 1, 0)));
  }
};

// Appends marker segments to a header.
class SegmentWriter {
 public:
  void write_uint(u64 value, u32 byte_count);
  void write_bytes(std::span<const u8> bytes) { header_.bytes.insert(header_.bytes.end(), bytes.begin(), bytes.end()); }
  void overwrite_uint(size_t offset, u64 value, u32 byte_count);

  template <class BodyWriter>
  void write_segment(Marker marker, BodyWriter write_body) {
    write_uint(static_cast<u16>(marker), 2);
    const size_t length_offset = get_size();
    write_uint(0, 2);
    write_body();
    overwrite_uint(length_offset, get_size() - length_offset, 2);
  }

  void write_cap(const HtCapabilities& capabilities);
  // These three write nothing if their first argument is empty.
  void write_poc(const std::vector<PocEntry>& entries, size_t component_count);
  void write_tlm(const std::vector<u16>& tile_indices);
  void write_comment(std::string_view text);

  size_t get_size() const { return header_.bytes.size(); }
  MainHeader take_header() { return std::move(header_); }

 private:
  MainHeader header_;
};

// Writes the first component's style for all components, and no tile overrides. Writes no TLM if `tile_indices` is
// empty.
MainHeader write_main_header(const CodingParameters& parameters, u16 rsiz, const TileQuantisation& quantisation,
                             const std::vector<u16>& tile_indices, std::string_view comment);

}  // namespace j2k
