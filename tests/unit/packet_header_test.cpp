// Checks the packet header parser against a reference tag tree encoder that visits every code-block in every layer.
#include "codec/tier2/packet_header.h"

#include <glib.h>

#include <vector>

#include "tests/support/backend.h"
#include "tests/unit/reference/packet_reference.h"

namespace j2k::test {
namespace {

// Returns a layout of 4x4 code-blocks, in which each of `precinct_count` components has one precinct with one band.
Layout make_block_grid_layout(u32 column_count, u32 row_count, u32 precinct_count) {
  const Rect area{{0, i64{4} * column_count}, {0, i64{4} * row_count}};
  CodingParameters parameters;
  parameters.siz = {0, area, area, std::vector(precinct_count, ComponentParameters{8})};
  parameters.styles.main.components.assign(precinct_count, {.log2_block_size = {2, 2}, .log2_precinct_sizes = {}});
  return {parameters, {area}, kDefaultMaxPixels};
}

// Writes the packets of one precinct with random contents, and checks what the parser reads from each.
class RandomPrecinct {
 public:
  RandomPrecinct(Random& random, const PrecinctBand& band, u32 layer_count)
      : band_(band), inclusion_(band.column_count, band.row_count), zero_bit_planes_(inclusion_) {
    const u32 sparsity = random.pick({1U, 3U, 50U, 3000U});
    for (u32 index = 0; index < band.get_block_count(); ++index) {
      const BlockState block{random.one_in(sparsity) ? random.next_int(0, layer_count - 1) : layer_count,
                             random.next_int(0, random.pick({3U, 74U}))};
      inclusion_.set_leaf(index % band.column_count, index / band.column_count, block.first_layer);
      zero_bit_planes_.set_leaf(index % band.column_count, index / band.column_count, block.zero_bit_planes);
      blocks_.push_back(block);
    }
  }

  void check_next_packet(Random& random, PacketHeaderParser& parser, u32 precinct_index, u32 layer) {
    packet_reference::StuffingWriter writer;
    const bool is_empty = random.one_in(4);
    writer.write_bits(is_empty ? 0 : 1, 1);
    std::vector<PacketContribution> expected;
    u32 body_bytes = 0;
    for (u32 index = 0; index < blocks_.size() && !is_empty; ++index) {
      if (!write_inclusion(random, writer, index, layer)) continue;
      const u32 length = random.next_int(0, 7);
      packet_reference::write_pass_count(writer, 1);
      packet_reference::write_block_length(writer, {Bytes(length), 1});
      BlockState& block = blocks_[index];
      expected.push_back(
          {{body_bytes, length, block.pass_count++, 1, static_cast<u8>(block.zero_bit_planes), Coder::part1},
           0,
           {band_.first_block + index, {}}});
      body_bytes += length;
    }
    Bytes bytes = writer.finish();
    const size_t header_bytes = bytes.size();
    bytes.resize(header_bytes + random.next_int(0, 20), random.pick({0x00, 0xFF}));

    const PacketHeader header = parser.read_header(bytes, precinct_index, 0);
    g_assert_null(header.error_message);
    g_assert_cmpuint(header.header_bytes, ==, header_bytes);
    g_assert_cmpuint(header.body_bytes, ==, body_bytes);
    g_assert_cmpuint(header.contribution_count, ==, expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      const PacketContribution& actual = parser.contributions.buffer[i];
      g_assert_cmpuint(actual.block.index, ==, expected[i].block.index);
      g_assert_cmpuint(actual.offset, ==, expected[i].offset);
      g_assert_cmpuint(actual.length, ==, expected[i].length);
      g_assert_cmpuint(actual.first_pass, ==, expected[i].first_pass);
      g_assert_cmpuint(actual.zero_bit_planes, ==, expected[i].zero_bit_planes);
    }
  }

 private:
  struct BlockState {
    u32 first_layer, zero_bit_planes;
    u8 pass_count = 0;
  };

  // Returns whether the block is included. If the packet of its first layer was empty, the next packet includes it.
  bool write_inclusion(Random& random, packet_reference::StuffingWriter& writer, u32 index, u32 layer) {
    if (blocks_[index].pass_count != 0) {
      const bool is_included = random.one_in(2);
      writer.write_bits(is_included ? 1 : 0, 1);
      return is_included;
    }
    const u32 x = index % band_.column_count, y = index / band_.column_count;
    inclusion_.write_leaf(writer, x, y, layer + 1);
    if (blocks_[index].first_layer > layer) return false;
    zero_bit_planes_.write_leaf(writer, x, y, packet_reference::TagTreeEncoder::kInfinity);
    return true;
  }

  PrecinctBand band_;
  packet_reference::TagTreeEncoder inclusion_, zero_bit_planes_;
  std::vector<BlockState> blocks_;
};

// The precincts share words of the parser's BlockIndexSet, and the largest need several words of its second level.
const TestCase kPacketHeaderRandomInclusion("/packet-header/random-inclusion", [] {
  constexpr u32 kPrecinctCount = 2, kFrameCount = 2;
  for (const u32 seed : get_seeds(0, 200)) {
    Random random(seed);
    const u32 max_side = seed % 20 == 0 ? 150 : random.pick({1U, 4U, 20U});
    const u32 column_count = random.next_int(1, max_side), row_count = random.next_int(1, max_side);
    const Layout layout = make_block_grid_layout(column_count, row_count, kPrecinctCount);
    const std::vector<SubbandParams> subbands(layout.bands.size());
    PacketHeaderParser parser(layout);
    for (u32 frame = 0; frame < kFrameCount; ++frame) {
      const u32 layer_count = random.pick({1U, 2U, 9U});
      parser.begin_frame(subbands, layer_count > 1);
      std::vector<RandomPrecinct> precincts;
      precincts.reserve(kPrecinctCount);
      for (const PrecinctBand& band : layout.precinct_bands) precincts.emplace_back(random, band, layer_count);
      for (u32 layer = 0; layer < layer_count; ++layer) {
        for (u32 index = 0; index < kPrecinctCount; ++index)
          precincts[index].check_next_packet(random, parser, index, layer);
      }
    }
  }
});

}  // namespace
}  // namespace j2k::test
