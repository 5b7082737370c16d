#include "codec/syntax/header_writer.h"

#include <algorithm>

#include "codec/syntax/metadata_segment.h"

namespace j2k {
namespace {

class MainHeaderWriter : public SegmentWriter {
 public:
  MainHeaderWriter(const CodingParameters& parameters, u16 rsiz, const TileQuantisation& quantisation,
                   const std::vector<u16>& tile_indices, std::string_view comment)
      : siz_(parameters.siz), tile_(parameters.styles.main), style_(tile_.components[0]) {
    write_uint(static_cast<u16>(Marker::soc), 2);
    if (std::ranges::any_of(siz_.components, &ComponentParameters::is_float))
      rsiz |= kRsizExtensions | kRsizNonlinearTransform;
    write_segment(Marker::siz, [&] { write_siz(rsiz); });
    if ((rsiz & kRsizCapabilities) != 0) write_cap(get_capabilities(quantisation));
    write_segment(Marker::cod, [&] { write_cod(); });
    write_segment(Marker::qcd, [&] { write_quantisation(quantisation[0]); });
    for (size_t c = 1; c < quantisation.size(); ++c) {
      if (quantisation[c] == quantisation[0]) continue;
      write_segment(Marker::qcc, [&] {
        write_uint(c, quantisation.size() > 256 ? 2 : 1);
        write_quantisation(quantisation[c]);
      });
    }
    for (size_t c = 0; c < siz_.components.size(); ++c) {
      if (siz_.components[c].is_float) write_segment(Marker::nlt, [&] { write_nlt(c); });
    }
    write_poc(parameters.progression_changes.main, siz_.components.size());
    write_tlm(tile_indices);
    write_comment(comment);
  }

 private:
  void write_siz(u16 rsiz) {
    write_uint(rsiz, 2);
    const Rect& area = siz_.area;
    const Rect& tile = siz_.first_tile;
    for (const i64 field :
         {area.x.hi, area.y.hi, area.x.lo, area.y.lo, tile.x.size(), tile.y.size(), tile.x.lo, tile.y.lo}) {
      write_uint(field, 4);
    }
    write_uint(siz_.components.size(), 2);
    for (const ComponentParameters& component : siz_.components) {
      write_uint(encode_precision(component.depth, component.is_signed), 1);
      write_uint(component.sub_x, 1);
      write_uint(component.sub_y, 1);
    }
  }

  // T.801 A.3.10.
  void write_nlt(size_t component_index) {
    write_uint(component_index, 2);
    write_uint(encode_precision(siz_.components[component_index].depth, true), 1);
    write_uint(kNltSignMagnitude, 1);
  }

  // The encoder's 9/7 wavelet needs one guard bit, whatever `guard_bits` is.
  HtCapabilities get_capabilities(const TileQuantisation& quantisation) const {
    HtCapabilities capabilities;
    for (const Quantisation& component : quantisation) {
      for (i32 index = 0; index < std::ssize(component.steps); ++index) {
        capabilities.include_subband(
            style_.reversible, component.steps[index].exponent + (style_.reversible ? component.guard_bits - 1 : 0),
            style_.level_count - std::max(index - 1, 0) / 3);
      }
    }
    return capabilities;
  }

  void write_cod() {
    const auto first = style_.log2_precinct_sizes.begin();
    const bool has_precincts =
        std::any_of(first, first + style_.level_count + 1, [](Log2Size s) { return s != Log2Size{}; });
    write_uint(has_precincts ? 1 : 0, 1);
    write_uint(static_cast<u8>(tile_.progression), 1);
    write_uint(tile_.layer_count, 2);
    write_uint(tile_.mct ? 1 : 0, 1);
    write_uint(style_.level_count, 1);
    write_uint(style_.log2_block_size.x - 2U, 1);
    write_uint(style_.log2_block_size.y - 2U, 1);
    write_uint(style_.block_style, 1);
    write_uint(style_.reversible ? 1 : 0, 1);
    for (u32 r = 0; has_precincts && r <= style_.level_count; ++r)
      write_uint(style_.log2_precinct_sizes[r].y << 4 | style_.log2_precinct_sizes[r].x, 1);
  }

  void write_quantisation(const Quantisation& quantisation) {
    write_uint(quantisation.guard_bits << 5 | static_cast<u8>(quantisation.style), 1);
    for (const Quantisation::Step& step : quantisation.steps) {
      if (quantisation.style == Quantisation::Style::none) {
        write_uint(step.exponent << 3, 1);
      } else {
        write_uint(step.exponent << 11 | step.mantissa, 2);
      }
    }
  }

  const SizParameters& siz_;
  const TileStyle& tile_;
  const ComponentStyle& style_;
};

}  // namespace

void SegmentWriter::write_uint(u64 value, u32 byte_count) {
  header_.bytes.resize(get_size() + byte_count);
  overwrite_uint(get_size() - byte_count, value, byte_count);
}

void SegmentWriter::overwrite_uint(size_t offset, u64 value, u32 byte_count) {
  while (byte_count-- > 0) header_.bytes[offset++] = static_cast<u8>(value >> 8 * byte_count);
}

void SegmentWriter::write_cap(const HtCapabilities& capabilities) {
  const i32 bound = capabilities.magnitude_bound;
  write_segment(Marker::cap, [&] {
    write_uint(HtCapabilities::kPcap, 4);
    write_uint((capabilities.has_roi ? 0x1000 : 0) | (capabilities.has_tile_overrides ? 0x800 : 0) |
                   (capabilities.has_irreversible ? 0x20 : 0) | (bound < 28 ? bound - 8 : 13 + bound / 4),
               2);
  });
}

void SegmentWriter::write_poc(const std::vector<PocEntry>& entries, size_t component_count) {
  if (entries.empty()) return;
  const u32 index_bytes = component_count > 256 ? 2 : 1;
  write_segment(Marker::poc, [&] {
    for (const PocEntry& entry : entries) {
      write_uint(entry.resolutions.lo, 1);
      write_uint(entry.components.lo, index_bytes);
      write_uint(entry.layer_count, 2);
      write_uint(entry.resolutions.hi, 1);
      write_uint(entry.components.hi, index_bytes);  // In one byte, the maximum becomes 0, which means the same.
      write_uint(static_cast<u8>(entry.progression), 1);
    }
  });
}

void SegmentWriter::write_tlm(const std::vector<u16>& tile_indices) {
  if (tile_indices.empty()) return;
  header_.tlm_offset = get_size();
  const TlmLayout layout = get_tlm_layout(tile_indices);
  for (size_t first_index = 0; first_index < tile_indices.size(); first_index += TlmLayout::kEntriesPerSegment) {
    write_segment(Marker::tlm, [&] {
      write_uint(first_index / TlmLayout::kEntriesPerSegment, 1);
      write_uint(0x40 | layout.tile_index_bytes << 4, 1);
      const size_t end_index = std::min(first_index + TlmLayout::kEntriesPerSegment, tile_indices.size());
      for (size_t index = first_index; index < end_index; ++index) {
        write_uint(tile_indices[index], layout.tile_index_bytes);
        write_uint(0, 4);
      }
    });
  }
}

void SegmentWriter::write_comment(std::string_view text) {
  if (text.empty()) return;
  write_segment(Marker::com, [&] {
    write_uint(kLatinTextComment, 2);
    header_.bytes.insert(header_.bytes.end(), text.begin(), text.end());
  });
}

TlmLayout get_tlm_layout(const std::vector<u16>& tile_indices) {
  return {tile_indices.size() > tile_indices.back() + 1U ? 1U : 0U};
}

MainHeader write_main_header(const CodingParameters& parameters, u16 rsiz, const TileQuantisation& quantisation,
                             const std::vector<u16>& tile_indices, std::string_view comment) {
  return MainHeaderWriter(parameters, rsiz, quantisation, tile_indices, comment).take_header();
}

}  // namespace j2k
