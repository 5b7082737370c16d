// A serial writer of single-layer packets (T.800 B.10) and of tile-parts (T.800 A.4 and A.7.3).
#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "tests/support/image.h"

namespace j2k::test::packet_reference {

struct Block {
  Bytes data;  // A block without data is not included.
  u32 pass_count = 0, zero_bit_planes = 0;
};

// The blocks of one subband in one precinct, in raster order.
struct Subband {
  u32 column_count = 0;
  std::vector<Block> blocks;
};

// T.800 B.10.1.
class StuffingWriter {
 public:
  void write_bits(u32 value, u32 bit_count) {
    while (bit_count-- > 0) {
      if (free_bit_count_ == 0) start_byte();
      bytes_.back() |= (value >> bit_count & 1) << --free_bit_count_;
    }
  }
  Bytes finish() {
    if (bytes_.back() == 0xFF) start_byte();
    return bytes_;
  }

 private:
  void start_byte() {
    free_bit_count_ = !bytes_.empty() && bytes_.back() == 0xFF ? 7 : 8;
    bytes_.push_back(0);
  }

  Bytes bytes_;
  u32 free_bit_count_ = 0;
};

// T.800 B.10.2.
class TagTreeEncoder {
 public:
  static constexpr u32 kInfinity = 1000;

  // Leaves that are not set have the value kInfinity.
  TagTreeEncoder(u32 column_count, u32 row_count)
      : levels_(std::bit_width(std::max(column_count, row_count) - 1) + 1) {}

  void set_leaf(u32 x, u32 y, u32 value) {
    for (u32 level = 0; level < levels_.size(); ++level) {
      Node& node = levels_[level][{x >> level, y >> level}];
      node.value = std::min(node.value, value);
    }
  }

  // Signals the leaf's value if it is below `threshold`, and otherwise that it is not.
  void write_leaf(StuffingWriter& writer, u32 x, u32 y, u32 threshold) {
    u32 parent_bound = 0;
    for (u32 level = levels_.size(); level-- > 0;) {
      Node& node = levels_[level][{x >> level, y >> level}];
      node.lower_bound = std::max(node.lower_bound, parent_bound);
      while (!node.is_known && node.lower_bound < threshold) {
        node.is_known = node.lower_bound == node.value;
        writer.write_bits(node.is_known ? 1 : 0, 1);
        if (!node.is_known) ++node.lower_bound;
      }
      parent_bound = node.lower_bound;
    }
  }

 private:
  struct Node {
    u32 value = kInfinity, lower_bound = 0;
    bool is_known = false;
  };
  std::vector<std::map<std::pair<u32, u32>, Node>> levels_;
};

// T.800 table B.4.
inline void write_pass_count(StuffingWriter& writer, u32 pass_count) {
  if (pass_count == 1) return writer.write_bits(0, 1);
  if (pass_count == 2) return writer.write_bits(0b10, 2);
  if (pass_count <= 5) return writer.write_bits(0b11 << 2 | (pass_count - 3), 4);
  if (pass_count <= 36) return writer.write_bits(0b1111 << 5 | (pass_count - 6), 9);
  writer.write_bits(0b1'1111'1111 << 7 | (pass_count - 37), 16);
}

// T.800 B.10.7.1.
inline void write_block_length(StuffingWriter& writer, const Block& block) {
  u32 bit_count = 3 + std::bit_width(block.pass_count) - 1;
  for (; block.data.size() >> bit_count != 0; ++bit_count) writer.write_bits(1, 1);
  writer.write_bits(0, 1);
  writer.write_bits(block.data.size(), bit_count);
}

// The zero-length bit is used only for a precinct without blocks, which is the encoder's choice.
inline Bytes write_packet(const std::vector<Subband>& subbands) {
  StuffingWriter writer;
  Bytes body;
  writer.write_bits(subbands.empty() ? 0 : 1, 1);
  for (const auto& [column_count, blocks] : subbands) {
    TagTreeEncoder inclusion(column_count, blocks.size() / column_count);
    TagTreeEncoder zero_bit_planes = inclusion;
    for (u32 i = 0; i < blocks.size(); ++i) {
      if (blocks[i].data.empty()) continue;
      inclusion.set_leaf(i % column_count, i / column_count, 0);
      zero_bit_planes.set_leaf(i % column_count, i / column_count, blocks[i].zero_bit_planes);
    }
    for (u32 i = 0; i < blocks.size(); ++i) {
      inclusion.write_leaf(writer, i % column_count, i / column_count, 1);
      if (blocks[i].data.empty()) continue;
      zero_bit_planes.write_leaf(writer, i % column_count, i / column_count, TagTreeEncoder::kInfinity);
      write_pass_count(writer, blocks[i].pass_count);
      write_block_length(writer, blocks[i]);
      body.insert(body.end(), blocks[i].data.begin(), blocks[i].data.end());
    }
  }
  Bytes packet = writer.finish();
  packet.insert(packet.end(), body.begin(), body.end());
  return packet;
}

inline void append_big_endian(Bytes& bytes, u32 value, u32 byte_count) {
  while (byte_count-- > 0) bytes.push_back(value >> 8 * byte_count);
}

// Appends a COM segment of spaces that has `byte_count` bytes with its marker, or nothing if `byte_count` is 0.
inline void append_comment(Bytes& bytes, u32 byte_count) {
  if (byte_count == 0) return;
  for (const u32 field : {0xFF64U, byte_count - 2, 1U}) append_big_endian(bytes, field, 2);
  bytes.insert(bytes.end(), byte_count - 6, ' ');
}

// T.800 A.7.3.
inline Bytes write_plt(const std::vector<Bytes>& packets, size_t entries_per_segment) {
  Bytes segments;
  for (size_t first = 0; first < packets.size(); first += entries_per_segment) {
    Bytes entries;
    for (size_t index = first; index < std::min(first + entries_per_segment, packets.size()); ++index) {
      const size_t length = packets[index].size();
      for (u32 shift = 28; shift > 0; shift -= 7) {
        if (length >> shift != 0) entries.push_back(0x80 | length >> shift);
      }
      entries.push_back(length & 0x7F);
    }
    append_big_endian(segments, 0xFF58, 2);
    append_big_endian(segments, 3 + entries.size(), 2);
    segments.push_back(first / entries_per_segment);
    segments.insert(segments.end(), entries.begin(), entries.end());
  }
  return segments;
}

// Returns the only tile-part of a tile. `header_segments` go between SOT and SOD.
inline Bytes write_tile_part(u32 tile_index, const Bytes& header_segments, const std::vector<Bytes>& packets) {
  Bytes contents = header_segments;
  append_big_endian(contents, 0xFF93, 2);
  for (const Bytes& packet : packets) contents.insert(contents.end(), packet.begin(), packet.end());
  Bytes tile_part;
  for (const u32 field : {0xFF90U, 10U, tile_index}) append_big_endian(tile_part, field, 2);
  append_big_endian(tile_part, 12 + contents.size(), 4);
  append_big_endian(tile_part, 1, 2);  // TPsot is 0, and TNsot is 1.
  tile_part.insert(tile_part.end(), contents.begin(), contents.end());
  return tile_part;
}

}  // namespace j2k::test::packet_reference
