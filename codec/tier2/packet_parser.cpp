#include "codec/tier2/packet_parser.h"

#include <algorithm>

#include "codec/runtime/stopwatch.h"

namespace j2k {

void PacketParser::set_plan(const Layout& layout, const std::vector<PacketOrder>& orders, u32 max_layers) {
  layout_ = &layout;
  reader_.emplace(layout, orders, max_layers);
}

std::optional<Error> PacketParser::parse_frame(size_t slot_index, std::span<const u8> bytes,
                                               const Codestream& codestream, std::span<const SubbandParams> subbands,
                                               Stream& stream) {
  if (slot_index == slots_.size()) slots_.push_back({Arena(device_, codestream_peak_)});
  Slot& slot = slots_[slot_index];

  // Boxes are not uploaded. The offsets of the block jobs count from the start of `bytes`, so the device address is
  // biased by the bytes that are left out. The upload overlaps the parsing.
  constexpr size_t kUploadAlignment = 256;
  const size_t start_offset = codestream.start_offset / kUploadAlignment * kUploadAlignment;
  const size_t upload_bytes = codestream.end_offset - start_offset;
  u8* device_bytes = slot.codestream_arena.reserve(upload_bytes + kCodestreamPadding);
  stream.copy(
      {.direction = CopyKind::to_device, .to = device_bytes, .from = &bytes[start_offset], .bytes = upload_bytes});
  slot.device_codestream = reinterpret_cast<const u8*>(reinterpret_cast<uintptr_t>(device_bytes) - start_offset);

  const Stopwatch stopwatch(stats_, "parse");
  slot.blocks.begin_frame(*layout_, bytes);
  const std::optional<Error> packet_error = reader_->read_packets(codestream, subbands, slot.blocks);
  const std::optional<Error> block_error = slot.blocks.finish_frame();
  return packet_error ? packet_error : block_error;
}

void PacketParser::begin_batch(size_t frame_count) {
  invalid_block_words_ = reinterpret_cast<u32*>(invalid_blocks_.reserve(frame_count * sizeof(u32)));
  std::fill_n(invalid_block_words_, frame_count, 0);
}

CodedData PacketParser::add_frame(size_t slot, TableUploader& tables) {
  const BlockList& blocks = slots_[slot].blocks;
  const TableUploader::Table joined_bytes = tables.allocate(blocks.get_joined_size());
  if (blocks.get_joined_size() != 0) {
    const Stopwatch stopwatch(stats_, "parse");
    blocks.write_joined_bytes(joined_bytes.host);
  }
  return {slots_[slot].device_codestream, joined_bytes.device, &invalid_block_words_[slot]};
}

std::optional<Error> PacketParser::get_block_error(size_t slot) const {
  const BlockDataOffset offset{invalid_block_words_[slot]};
  if (offset.packed == 0) return std::nullopt;
  return Error(ErrorCode::malformed, "invalid code-block at byte ", slots_[slot].blocks.get_codestream_offset(offset),
               ": Scup is out of range, an exponent bound exceeds Mb, a segmentation symbol is wrong, or its passes do "
               "not consume its bytes");
}

}  // namespace j2k
