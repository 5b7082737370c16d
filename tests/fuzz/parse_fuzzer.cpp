// Runs the host's parsing that precedes the kernels. Every byte range for the kernels must lie inside the input.
#include <cstdlib>
#include <string>

#include "codec/decoder/decode_plan.h"
#include "codec/dwt/subband_params.h"
#include "codec/layout/table_sizes.h"
#include "codec/part1/block_scheduler.h"
#include "codec/syntax/file_format/icc_profile.h"
#include "codec/syntax/metadata_segment.h"
#include "codec/tier2/packet_reader.h"
#include "tests/fuzz/settings.h"

namespace j2k::fuzz {
namespace {

// Seeds seldom contain these structures, so the input is also given to their parsers directly.
void parse_labels(std::span<const u8> bytes) {
  identify_icc_profile(bytes);
  ColorSpecification().merge_colr_box(ByteReader(bytes));
  const PictureMetadata metadata = parse_metadata_text("cudaj2k:1 " + std::string(bytes.begin(), bytes.end())).value();
  if (parse_metadata_text(format_metadata_text(metadata)).value_or(PictureMetadata{}) != metadata) std::abort();
}

void parse(std::span<const u8> bytes) {
  const DecoderSettings settings = derive_settings(bytes);
  Jp2Container container(bytes);
  const Codestream codestream = read_codestream(container.codestream, settings.max_pixels);
  const OutputDescription description(container, codestream, settings);
  const DecodePlan plan(codestream.parameters, settings);
  const TableSizes sizes(plan.parameters, plan.window.area, settings.max_pixels);
  if (sizes.block_count != plan.layout.blocks.size() || sizes.precinct_count != plan.layout.precincts.size())
    std::abort();
  std::vector<SubbandParams> subbands;
  compute_subband_params(plan.parameters, plan.layout, codestream.quantisation, CodecDirection::decode, subbands);
  BlockList blocks;
  blocks.begin_frame(plan.layout, bytes);
  PacketReader(plan.layout, plan.packet_orders, settings.max_layers).read_packets(codestream, subbands, blocks);
  blocks.finish_frame();
  std::vector<u8> joined_bytes(blocks.get_joined_size());
  blocks.write_joined_bytes(joined_bytes.data());
  BlockSchedule().build(blocks.part1_jobs, CodecDirection::decode, plan.dwt.coefficient_bytes, bytes.size() % 2 == 0);

  const auto check_job = [&](u32 block, BlockDataOffset offset, u64 length, u32 bit_plane) {
    if (offset.get_start() + length > (offset.is_joined() ? joined_bytes.size() : codestream.end_offset)) std::abort();
    if (!offset.is_joined() && length != 0 && offset.get_start() < codestream.start_offset) std::abort();
    if (bit_plane >= subbands[plan.layout.blocks[block].band].bit_plane_count) std::abort();
  };
  for (const HtDecodeJob& job : blocks.ht_jobs) {
    check_job(job.block, job.offset, u64{job.cleanup_bytes} + job.refinement_bytes, job.cleanup_bit_plane);
  }
  for (const Part1DecodeJob& job : blocks.part1_jobs) check_job(job.block, job.offset, job.bytes, job.top_bit_plane);
}

}  // namespace
}  // namespace j2k::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  j2k::fuzz::parse_labels({data, size});
  j2k::fuzz::parse({data, size});
  return 0;
} catch (const j2k::Error&) {
  return 0;
}
