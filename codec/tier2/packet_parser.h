// The decoder's Tier-2 step: uploads the codestream of each frame of a batch, and parses its packets into block jobs.
#pragma once

#include <deque>
#include <optional>
#include <span>

#include "codec/runtime/table_uploader.h"
#include "codec/tier2/packet_reader.h"

namespace j2k {

class PacketParser {
 public:
  PacketParser(Device& device, Stats& stats, PeakCapacity& codestream_peak)
      : device_(device),
        stats_(stats),
        codestream_peak_(codestream_peak),
        invalid_blocks_(device, Arena::Kind::pinned) {}

  // The arguments must stay alive until the next call.
  void set_plan(const Layout& layout, const std::vector<PacketOrder>& orders, u32 max_layers);

  // `codestream` was read from `bytes`. Returns the first error in the packets; the valid blocks are listed regardless.
  std::optional<Error> parse_frame(size_t slot, std::span<const u8> bytes, const Codestream& codestream,
                                   std::span<const SubbandParams> subbands, Stream& stream);
  const BlockList& get_block_list(size_t slot) const { return slots_[slot].blocks; }

  void begin_batch(size_t frame_count);
  // The frame's `bytes` must still be valid.
  CodedData add_frame(size_t slot, TableUploader& tables);
  // After the batch has completed: the error that a block decoder reported, if any.
  std::optional<Error> get_block_error(size_t slot) const;

 private:
  struct Slot {
    Arena codestream_arena;
    BlockList blocks = {};
    const u8* device_codestream = nullptr;
  };

  Device& device_;
  Stats& stats_;
  PeakCapacity& codestream_peak_;
  const Layout* layout_ = nullptr;
  std::optional<PacketReader> reader_;
  std::deque<Slot> slots_;
  Arena invalid_blocks_;
  u32* invalid_block_words_ = nullptr;  // By slot: see CodedData::invalid_block.
};

}  // namespace j2k
