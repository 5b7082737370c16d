// Encodes with Part 2's horizontal-only levels (DFS), from the scalar reference implementations.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/unit/reference/dwt.h"
#include "tests/unit/reference/ht_block_coder.h"
#include "tests/unit/reference/packet_reference.h"

namespace j2k::test {

// Writes an HT codestream of one tile, in PCRL order, with 8-bit components.
struct DfsEncoder {
  using Array2d = reference_dwt::Array2d;
  static constexpr u32 kBlockLog2 = 4, kGuardBits = 2;

  struct Resolution {
    Rect area;
    u32 shift_x, shift_y;  // From the resolution to the reference grid.
    char split;            // As in `levels`, or 0 for the lowest resolution.
    std::vector<Array2d> subbands = {};
  };

  Rect area;
  std::string levels;  // From the finest: B for both directions, H for horizontal only, V for vertical only.
  bool is_reversible = true;
  u32 precinct_log2_x = 5, precinct_log2_y = 3;
  u32 exponent = 11;  // Of every subband.

  Bytes encode_image(const Image& image) const {
    std::vector<Array2d> components;
    for (const Component& component : image)
      std::ranges::transform(component.samples, components.emplace_back(area).values.begin(),
                             [](i32 s) { return s - 128; });
    if (image.size() == 3) reference_dwt::transform_colors(components, is_reversible, false);
    std::map<std::tuple<i64, i64, size_t, size_t>, Bytes> packets_by_position;
    for (size_t c = 0; c < components.size(); ++c) {
      std::vector<Resolution> resolutions = analyse_component(components[c]);
      for (size_t r = 0; r < resolutions.size(); ++r) {
        Resolution& resolution = resolutions[r];
        const Rect indices{resolution.area.x.get_partition_range(precinct_log2_x),
                           resolution.area.y.get_partition_range(precinct_log2_y)};
        reference_dwt::for_each_point(indices, [&](i64 x, i64 y) {
          packets_by_position[{std::max(y << precinct_log2_y << resolution.shift_y, area.y.lo),
                               std::max(x << precinct_log2_x << resolution.shift_x, area.x.lo), c, r}] =
              encode_precinct(resolution, x, y);
        });
      }
    }
    std::vector<Bytes> packets;
    packets.reserve(packets_by_position.size());
    for (const auto& [position, packet] : packets_by_position) packets.push_back(packet);
    Bytes stream = write_header(image.size());
    std::ranges::copy(packet_reference::write_tile_part(0, {}, packets), std::back_inserter(stream));
    packet_reference::append_big_endian(stream, 0xFFD9, 2);
    return stream;
  }

  // Returns the resolutions from the lowest, with quantised subbands.
  std::vector<Resolution> analyse_component(Array2d array) const {
    std::vector<Resolution> resolutions;
    u32 shift_x = 0, shift_y = 0;
    const auto quantise = [&](Array2d subband, u32 gain_bits) {
      for (double& value : subband.values) value = is_reversible ? value : std::ldexp(value, exponent - 8 - gain_bits);
      return subband;
    };
    for (const char split : levels) {
      const Rect level_area = array.area;
      const u32 step_y = split == 'B' ? 2 : 1;
      Resolution resolution{level_area, shift_x++, std::exchange(shift_y, shift_y + step_y - 1), split};
      if (split == 'B') reference_dwt::filter_level(array, is_reversible, false);
      for (i64 y = level_area.y.lo; split != 'B' && y < level_area.y.hi; ++y)
        reference_dwt::filter_signal(level_area.x, is_reversible, false,
                                     [&](i64 x) -> double& { return array.at(x, y); });
      const auto extract_subband = [&](u32 orientation) {
        const Rect halved = level_area.to_subband(orientation);
        Array2d subband({halved.x, split == 'B' ? halved.y : level_area.y});
        reference_dwt::for_each_point(subband.area, [&](i64 x, i64 y) {
          subband.at(x, y) = array.at(2 * x + orientation % 2, step_y * y + orientation / 2);
        });
        return subband;
      };
      for (u32 orientation = 1; orientation < 2 * step_y; ++orientation)
        resolution.subbands.push_back(quantise(extract_subband(orientation), std::popcount(orientation)));
      resolutions.push_back(std::move(resolution));
      array = extract_subband(0);
    }
    resolutions.push_back({array.area, shift_x, shift_y, 0, {quantise(array, 0)}});
    std::ranges::reverse(resolutions);
    return resolutions;
  }

  Bytes encode_precinct(Resolution& resolution, i64 precinct_x, i64 precinct_y) const {
    const Rect precinct{
        Interval::get_partition_element(precinct_x, precinct_log2_x - (resolution.split != 0 ? 1 : 0)),
        Interval::get_partition_element(precinct_y, precinct_log2_y - (resolution.split == 'B' ? 1 : 0))};
    std::vector<packet_reference::Subband> coded_subbands;
    for (Array2d& subband : resolution.subbands) {
      const Rect part = precinct.intersect(subband.area);
      if (part.empty()) continue;
      const Rect indices{part.x.get_partition_range(kBlockLog2), part.y.get_partition_range(kBlockLog2)};
      packet_reference::Subband& coded = coded_subbands.emplace_back(indices.x.size());
      reference_dwt::for_each_point(indices, [&](i64 block_x, i64 block_y) {
        const Rect block = part.intersect({Interval::get_partition_element(block_x, kBlockLog2),
                                           Interval::get_partition_element(block_y, kBlockLog2)});
        CodeBlockSamples samples{static_cast<i32>(block.x.size()), static_cast<i32>(block.y.size())};
        reference_dwt::for_each_point(block, [&](i64 x, i64 y) {
          samples.set_value(x - block.x.lo, y - block.y.lo, static_cast<i32>(subband.at(x, y)));
        });
        coded.blocks.push_back({samples.get_max_magnitude() == 0 ? Bytes() : ht_reference::encode_cleanup(samples), 1,
                                kGuardBits + exponent - 2});
      });
    }
    return packet_reference::write_packet(coded_subbands);
  }

  Bytes write_header(u32 component_count) const {
    using packet_reference::append_big_endian;
    Bytes stream = {0xFF, 0x4F};
    const auto append_segment = [&](u32 marker, const Bytes& body) {
      for (const u32 field : {marker, static_cast<u32>(body.size() + 2)}) append_big_endian(stream, field, 2);
      stream.insert(stream.end(), body.begin(), body.end());
    };
    Bytes siz = {0xC0, 0x20};
    for (const i64 field : {area.x.hi, area.y.hi, area.x.lo, area.y.lo, area.x.hi, area.y.hi, 0L, 0L})
      append_big_endian(siz, field, 4);
    append_big_endian(siz, component_count, 2);
    for (u32 c = 0; c < component_count; ++c) append_big_endian(siz, 0x070101, 3);
    append_segment(0xFF51, siz);
    append_segment(0xFF50, {0, 2, 0, 0, 0, static_cast<u8>(is_reversible ? 10 : 0x20 + 10)});
    const auto append_style = [&](Bytes body, u32 level_field) {
      for (const u32 field : {level_field, kBlockLog2 - 2, kBlockLog2 - 2, 0x40U, is_reversible ? 1U : 0U})
        body.push_back(field);
      for (size_t r = 0; r <= levels.size(); ++r) body.push_back(precinct_log2_y << 4 | precinct_log2_x);
      return body;
    };
    append_segment(0xFF52, append_style({1, 3, 0, 1, static_cast<u8>(component_count == 3)}, levels.size()));
    for (u32 c = 0; c < component_count; ++c) append_segment(0xFF53, append_style({static_cast<u8>(c), 1}, 0x81));
    u32 directions = 0, subband_count = 1;
    for (size_t level = 0; level < levels.size(); ++level) {
      directions |= (1 + std::string_view("BHV").find(levels[level])) << (14 - 2 * level);
      subband_count += levels[level] == 'B' ? 3 : 1;
    }
    Bytes dfs = {0, 1, static_cast<u8>(levels.size()), static_cast<u8>(directions >> 8)};
    if (levels.size() > 4) dfs.push_back(directions);
    append_segment(0xFF72, dfs);
    Bytes qcd = {static_cast<u8>(kGuardBits << 5 | (is_reversible ? 0 : 2))};
    while (subband_count-- > 0) append_big_endian(qcd, exponent << (is_reversible ? 3 : 11), is_reversible ? 1 : 2);
    append_segment(0xFF5C, qcd);
    return stream;
  }
};

}  // namespace j2k::test
