// Terminates each HT code-block: encodes its MEL symbols, joins its three streams (T.814 F.3 and F.4), and adds the
// block to its tag trees.
//
// Parallel:       one thread per code-block. The MEL state changes after every run, so more lanes would not help.
// Serial:         MEL symbols, four per table look-up; a sparse 64x64 block has about 1000.
// Memory traffic: the MEL symbols and bytes, and the bytes at the ends of the other two streams.
// Shared memory:  the MelTable.
// Preconditions:  HtCleanupKernel has written the frame's `streams` and `stream_sizes`.
#pragma once

#include "codec/ht/encode_frame.h"
#include "codec/ht/tables.h"
#include "codec/layout/block_kernel.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

class MelEncoder {
 public:
  J2K_FN MelEncoder(const MelTable& table, u8* output) : table_(table), output_(keep_in_register(output)) {}

  // `symbols` has one bit per symbol, LSB first. The byte at symbols[symbol_count / 8] must be readable.
  J2K_FN void encode_symbols(const u8* symbols, u32 symbol_count) {
    u32 next_symbols = load<u8>(symbols);
    J2K_ROLLED
    for (u32 index = 1; index <= symbol_count / 8; ++index) {
      const u32 current_symbols = next_symbols;
      next_symbols = load<u8>(symbols + index);
      encode_input(current_symbols & 15);
      encode_input(current_symbols >> 4);
      flush_bytes();
    }
    J2K_ROLLED
    for (u32 index = 0; index < symbol_count % 8; ++index)
      encode_input(MelTable::kSingleSymbolInput + (next_symbols >> index & 1));
    encode_input(MelTable::kEndInput);
    flush_bytes();
  }

  J2K_FN u8* get_end() const { return output_ + byte_count_; }
  // These return the incomplete last byte, and the mask of its valid bits.
  J2K_FN u32 get_partial_byte() const { return static_cast<u32>(bits_) << (8 - bit_count_); }
  J2K_FN u32 get_partial_byte_mask() const { return 0xFF00 >> bit_count_ & 0xFF; }

 private:
  J2K_FN void encode_input(u32 input) {
    const u32 entry = table_.transitions[input][state_index_];
    state_index_ = entry >> 25;
    bits_ = bits_ << (entry & 31) | get_low_bits(entry >> 5, 20);
    bit_count_ += entry & 31;
  }
  J2K_FN void flush_bytes() {
    J2K_ROLLED
    while (bit_count_ >= 8) {
      bit_count_ -= 8;
      const auto byte = static_cast<u32>(bits_ >> bit_count_);
      store<u8>(output_ + byte_count_++, byte);
      bits_ ^= u64{byte} << bit_count_;
      bit_count_ += byte == 0xFF ? 1 : 0;
    }
  }

  const MelTable& table_;
  u8* output_;
  u32 state_index_ = 0;
  u32 byte_count_ = 0;
  u64 bits_ = 0;
  u32 bit_count_ = 0;
};

struct HtTerminateKernel : BlockKernel<HtEncodeFrame> {
  static constexpr const char* kName = "ht-mel";
  using Tables = MelTable;

  const Tables* tables;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& shared_tables) const {
    const HtEncodeFrame& frame = frames[frame_index];
    for_each_lane([&](u32 lane) {
      const u32 block_index = work_item * kWarpSize + lane;
      if (block_index >= block_count) return;
      const HtStreamSizes sizes = frame.stream_sizes[block_index];
      EncodedBlock encoded = {};
      if (sizes.vlc_bits != 0) {
        const CodeBlock block = blocks[block_index];
        frame.sink.include_block(block_index, block, sizes.zero_bit_planes);
        if (frame.keeps_previous_data(block, block_index)) return;
        encoded = terminate_block(frame.streams, HtBlockStreams(frame, block, block_index), sizes, shared_tables);
      }
      frame.sink.blocks[block_index] = encoded;
    });
  }

  J2K_FN static EncodedBlock terminate_block(const u8* buffer, const HtBlockStreams& streams, HtStreamSizes sizes,
                                             const MelTable& table) {
    u8* const vlc = assume_global(streams.vlc);
    u8* mel_start = assume_global(streams.forward + sizes.magsgn_bytes);
    if (mel_start[-1] == 0xFF) --mel_start;  // The decoder infers a final MagSgn byte of 0xFF.
    MelEncoder mel(table, mel_start);
    J2K_ROLLED
    for (u32 symbol_index = 0; symbol_index < sizes.mel_symbol_count; symbol_index += 256)
      prefetch(streams.mel_symbols + symbol_index / 8);
    mel.encode_symbols(keep_in_register(streams.mel_symbols), sizes.mel_symbol_count);

    u8* mel_end = mel.get_end();
    u32 vlc_bytes = sizes.vlc_bits / 8;
    const u32 vlc_mask = get_low_bits(0xFF, sizes.vlc_bits % 8);
    const u32 vlc_byte = vlc_mask != 0 ? vlc[vlc_bytes] : 0;
    if ((mel.get_partial_byte_mask() | vlc_mask) != 0) {
      // The MEL and VLC streams grow towards each other. Their partial bytes merge if their valid bits agree.
      const u32 merged_byte = mel.get_partial_byte() | vlc_byte;
      const bool can_merge = (merged_byte & mel.get_partial_byte_mask()) == mel.get_partial_byte() &&
                             (merged_byte & vlc_mask) == vlc_byte && merged_byte != 0xFF && vlc_bytes > 1;
      store<u8>(mel_end++, can_merge ? merged_byte : mel.get_partial_byte());
      if (!can_merge) ++vlc_bytes;
    }
    const u32 scup = static_cast<u32>(mel_end - mel_start) + vlc_bytes;
    vlc[0] = scup >> 4;
    vlc[1] = (vlc[1] & 0xF0) | (scup & 15);
    return {static_cast<u32>(streams.forward - buffer),
            static_cast<u32>(streams.vlc - buffer),
            static_cast<u16>(mel_end - streams.forward),
            static_cast<u16>(vlc_bytes),
            1,
            static_cast<u8>(sizes.zero_bit_planes)};
  }
};

}  // namespace j2k
