// Checks the packet header, offset, assembly and PLT kernels against a serial writer. The code-blocks are synthetic, so
// no block coder is involved.
#include <glib.h>

#include <algorithm>
#include <vector>

#include "codec/tier2/packet_writer.h"
#include "tests/support/kernel_runner.h"
#include "tests/unit/reference/packet_reference.h"

namespace j2k::test {
namespace {

using PacketBlocks = std::vector<packet_reference::Block>;  // By block of the layout.

EncodePlan make_packet_test_plan(u32 width, u32 height, const EncoderSettings& settings) {
  return {PictureFormat{width, height, ColorModel::gray, {ComponentFormat{}}, {}}, settings};
}

PacketBlocks make_packet_blocks(const Layout& layout, Random& random) {
  const u32 empty_percentage = random.pick({0U, 0U, 30U, 90U, 100U}), max_zero_bit_planes = random.pick({0U, 3U, 30U});
  PacketBlocks blocks(layout.blocks.size());
  for (packet_reference::Block& block : blocks) {
    if (random.next_int(0, 99) < empty_percentage) continue;
    // Lengths of 2^n - 1 and high pass counts produce runs of ones, which need bit stuffing.
    const u32 max_bytes = (1U << random.next_int(1, random.one_in(200) ? 14 : 8)) - 1;
    block.data.resize(random.one_in(2) ? max_bytes : random.next_int(1, max_bytes));
    for (u8& byte : block.data) byte = random.next_int(0, 255);
    block.pass_count = random.one_in(2) ? random.pick({1U, 2U, 3U, 5U, 6U, 36U, 37U}) : random.next_int(1, 88);
    block.zero_bit_planes = random.next_int(0, max_zero_bit_planes);
  }
  return blocks;
}

// Stores the blocks as a block encoder does, and returns the device address of their bytes.
const u8* upload_packet_blocks(KernelRunner& runner, const Layout& layout, const PacketBlocks& blocks,
                               const EncodedBlockSink& sink) {
  Random random(blocks.size());
  Bytes coded_bytes;
  std::vector<EncodedBlock> encoded(blocks.size());
  std::vector<TagTreeNode> nodes(layout.tag_tree_node_count);
  for (u32 index = 0; index < blocks.size(); ++index) {
    const Bytes& data = blocks[index].data;
    if (data.empty()) continue;
    const u32 offset = coded_bytes.size(), forward_bytes = random.next_int(0, data.size());
    coded_bytes.insert(coded_bytes.end(), data.begin(), data.end());
    std::reverse(coded_bytes.begin() + offset + forward_bytes, coded_bytes.end());
    encoded[index] = {offset,
                      offset + forward_bytes,
                      static_cast<u16>(forward_bytes),
                      static_cast<u16>(data.size() - forward_bytes),
                      static_cast<u8>(blocks[index].pass_count),
                      static_cast<u8>(blocks[index].zero_bit_planes)};
    EncodedBlockSink{encoded.data(), nodes.data(), layout.precinct_bands.data()}.include_block(
        index, layout.blocks[index], blocks[index].zero_bit_planes);
  }
  Stream& stream = runner.get_stream();
  stream.copy({.to = sink.blocks, .from = encoded.data(), .bytes = encoded.size() * sizeof(EncodedBlock)});
  if (!nodes.empty())
    stream.copy({.to = sink.nodes, .from = nodes.data(), .bytes = nodes.size() * sizeof(TagTreeNode)});
  stream.synchronize(true);
  return runner.upload(coded_bytes);
}

Bytes run_packet_kernels(const EncodePlan& plan, const PacketBlocks& blocks, const MainHeader& header, u32 min_bytes) {
  KernelRunner runner;
  Stream& stream = runner.get_stream();
  const PacketPlan packet_plan(plan);
  TableUploader tables(runner.get_device());
  PacketWriter writer(plan.layout, packet_plan, {runner.upload(plan.layout.blocks), static_cast<u32>(blocks.size())},
                      tables);

  u64 coded_byte_count = 0;
  for (const packet_reference::Block& block : blocks) coded_byte_count += block.data.size();
  Arena scratch_arena(runner.get_device()), readback_arena(runner.get_device(), Arena::Kind::pinned);
  ScratchPlan scratch, readback;
  u8* dead_bytes = nullptr;
  writer.begin_frame(0, min_bytes, coded_byte_count, scratch.add(dead_bytes, min_bytes), scratch, readback);
  scratch.allocate(scratch_arena);
  readback.allocate(readback_arena);

  writer.begin_round();
  writer.add_frame(0, header, upload_packet_blocks(runner, plan.layout, blocks, writer.get_sink(0)), tables);
  ClearList unused_clear_list;  // The uploaded tag trees must not be cleared.
  writer.request_measurement(unused_clear_list);
  writer.add_tables(tables);
  tables.upload(stream);
  writer.enqueue_measurement(stream);
  writer.enqueue_assembly(stream);
  stream.synchronize(true);
  return runner.download(writer.get_device_codestream(0), writer.get_size(0).bytes);
}

// With one layer, one component and LRCP, the packets are in the order of the layout's precincts.
std::vector<Bytes> write_reference_packets(const Layout& layout, const Tile& tile, const PacketBlocks& blocks) {
  std::vector<Bytes> packets;
  for (const Precinct& precinct : std::span(layout.precincts).subspan(tile.first_precinct, tile.precinct_count)) {
    std::vector<packet_reference::Subband> subbands;
    for (const PrecinctBand& band :
         std::span(layout.precinct_bands).subspan(precinct.first_precinct_band, precinct.precinct_band_count)) {
      const auto first = blocks.begin() + band.first_block;
      subbands.push_back({band.column_count, {first, first + band.get_block_count()}});
    }
    packets.push_back(packet_reference::write_packet(subbands));
  }
  return packets;
}

// The kernels copy the main header without parsing it, so it has only SOC and, with `tlm`, a TLM segment. The
// codestream is padded by a COM segment of `padding_bytes` bytes, which is 0 or at least kMinPaddingBytes.
void expect_packet_kernels_match(const EncodePlan& plan, const PacketBlocks& blocks, u32 padding_bytes = 0) {
  using packet_reference::append_big_endian;
  const u32 tile_count = plan.layout.tiles.size();
  Bytes expected{0xFF, 0x4F};
  if (plan.settings.tlm) {
    for (const u32 field : {0xFF55U, 4 + 4 * tile_count, 0x0040U}) append_big_endian(expected, field, 2);
  }
  MainHeader header{expected, plan.settings.tlm ? 2U : 0U};

  Bytes tile_parts;
  for (u32 index = 0; index < tile_count; ++index) {
    const std::vector<Bytes> packets = write_reference_packets(plan.layout, plan.layout.tiles[index], blocks);
    const Bytes plt = plan.settings.plt ? packet_reference::write_plt(packets, PltLayout::kEntriesPerSegment) : Bytes{};
    Bytes tile_part = packet_reference::write_tile_part(index, plt, packets);
    if (tile_part.size() % 65536 == 0xFFD9) {  // The shortest COM segment keeps EOC out of Psot.
      Bytes segments;
      packet_reference::append_comment(segments, kMinPaddingBytes);
      segments.insert(segments.end(), plt.begin(), plt.end());
      tile_part = packet_reference::write_tile_part(index, segments, packets);
    }
    if (plan.settings.tlm) append_big_endian(expected, tile_part.size(), 4);
    tile_parts.insert(tile_parts.end(), tile_part.begin(), tile_part.end());
  }
  header.bytes.resize(expected.size());
  packet_reference::append_comment(expected, padding_bytes);
  expected.insert(expected.end(), tile_parts.begin(), tile_parts.end());
  append_big_endian(expected, 0xFFD9, 2);

  const Bytes actual = run_packet_kernels(plan, blocks, header, expected.size());
  const size_t first_difference = std::ranges::mismatch(actual, expected).in1 - actual.begin();
  g_assert_cmpuint(first_difference, ==, expected.size());
  g_assert_cmpuint(actual.size(), ==, expected.size());
}

const TestCase kTier2KernelPackets("/kernels/tier2/packets", [] {
  for (const u32 seed : get_seeds(0, 100)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    EncoderSettings settings;
    settings.progression = Progression::lrcp;
    settings.level_count = random.next_int(0, 3);
    settings.block_width = random.pick({4U, 8U, 64U});
    settings.block_height = random.pick({4U, 16U, 64U});
    if (random.one_in(2)) settings.precincts = {{random.pick({8U, 64U}), random.pick({16U, 32U})}};
    if (random.one_in(3)) settings.tile_width = random.next_int(17, 70), settings.tile_height = random.next_int(17, 70);
    settings.tlm = random.one_in(2);
    settings.plt = random.one_in(2);
    const u32 width = random.next_int(8, 200), height = random.next_int(8, 150);
    const EncodePlan plan = make_packet_test_plan(width, height, settings);
    const u32 padding_bytes = random.pick({0U, 0U, 7U, 300U});
    expect_packet_kernels_match(plan, make_packet_blocks(plan.layout, random), padding_bytes);
  }
});

const TestCase kTier2KernelPltSegments("/kernels/tier2/several-plt-segments", [] {
  EncoderSettings settings;
  settings.level_count = 0;
  settings.precincts = {{2, 2}};
  settings.plt = true;
  const EncodePlan plan = make_packet_test_plan(260, 202, settings);
  g_assert_cmpuint(plan.layout.precincts.size(), >, PltLayout::kEntriesPerSegment);
  Random random(0);
  expect_packet_kernels_match(plan, make_packet_blocks(plan.layout, random));
});

// One of these block sizes gives a tile-part length of FF D9.
const TestCase kTier2KernelPsotPadding("/kernels/tier2/psot-padding", [] {
  const EncodePlan plan = make_packet_test_plan(1, 1, {});
  for (u32 byte_count = 0xFFD9 - 24; byte_count < 0xFFD9 - kTilePartHeaderBytes; ++byte_count)
    expect_packet_kernels_match(plan, {{Bytes(byte_count, 1), 1, 0}});
});

}  // namespace
}  // namespace j2k::test
