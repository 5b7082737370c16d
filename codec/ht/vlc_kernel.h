// The first kernel of HT cleanup decoding: converts the MEL and VLC streams to one QuadWord per quad (T.814 7.3.4 to
// 7.3.6).
//
// Parallel:       one thread per code-block, since each codeword's context and position depend on the previous one.
// Serial:         quad pairs; a 64x64 block has 512. This dependency chain sets the latency of a single frame, so a
//                 pair is decoded by straight-line code, and MEL symbols are decoded ahead for eight pairs at a time.
// Memory traffic: the last Scup bytes of each cleanup segment are read, and 2 bytes per quad are written.
// Shared memory:  the code tables, since look-ups that differ between lanes serialise in constant memory.
// Preconditions:  each job's bytes lie inside the frame's data. Any byte values are safe.
#pragma once

#include "codec/ht/bit_readers.h"
#include "codec/ht/decode_frame.h"

namespace j2k {

class HtQuadDecoder {
 public:
  J2K_FN HtQuadDecoder(const u8* bytes, u32 start, u32 scup, const HtDecodeTables& tables, u32* output)
      : tables_(tables), mel_(bytes + start, scup), vlc_(bytes, start, scup, 0xFFF), output_(keep_in_register(output)) {
    vlc_.skip(12);
  }

  J2K_FN void decode_block(const CodeBlock& block) {
    // The significance of the previous quad row's bottom samples: one word per 32 columns.
    u32 significance_above[1024 / 32 + 1];
    significance_above[(block.width + 31) / 32] = 0;
    decode_row<true>(block.width, significance_above);
    J2K_ROLLED
    for (u32 quad_row = 1; quad_row < block.get_quad_row_count(); ++quad_row)
      decode_row<false>(block.width, significance_above);
    while (pair_count_ % 4 != 0) append_pair(0);
  }

 private:
  using Entry = HtDecodeTables::Entry;

  // The table entries of a quad pair, and the VLC bits from its U-VLC codes on.
  struct PairCodes {
    u32 entries[2], u_entry, u_bits;

    J2K_FN u32 pack_quad_words() const {
      const u32 bits = shift_right_wrapped(u_bits, u_entry >> 5);
      const u32 suffixes =
          get_low_bits(bits, u_entry >> 24 & 7) | get_low_bits(bits >> (u_entry >> 24 & 7), u_entry >> 27) << 16;
      return join_high_halves(entries[0], entries[1]) + (suffixes << 8) +
             ((u_entry >> 8 & 0x700) | (u_entry << 4 & 0x7000000));
    }
    J2K_FN u32 get_bottom_significance() const { return (entries[0] >> 12 & 3) | (entries[1] >> 10 & 12); }
  };

  template <bool IsFirstRow>
  J2K_FN void decode_row(u32 width, u32* significance_above) {
    u32 previous_entry = 0;
    u32 above_left_bit = 0;
    J2K_ROLLED
    for (u32 first_x = 0; first_x < width; first_x += 32) {
      const u32 current_above = IsFirstRow ? 0 : significance_above[first_x / 32];
      const u32 next_above = IsFirstRow ? 0 : significance_above[first_x / 32 + 1];
      vlc_.prefetch_backward();
      // Bit 24 is a sentinel. Its final position gives the number of symbols consumed.
      u32 mel_symbols = mel_.peek(IsFirstRow ? 24 : 16) | 1U << 24;
      // Bit i is set if the sample above column i - 1 or column i is significant.
      u64 context_above =
          u64{(next_above | current_above >> 31) & 1} << 32 | current_above | current_above << 1 | above_left_bit;
      above_left_bit = current_above >> 31;
      u32 bottom_significance = 0;
      const u32 column_count = min(width - first_x, 32U);
      const auto decode_next_pair = [&](bool has_second_quad) {
        const PairCodes codes =
            decode_pair<IsFirstRow>(static_cast<u32>(context_above), has_second_quad, previous_entry, mel_symbols);
        context_above >>= 4;
        return codes;
      };
      if (!kHostSchedule || IsFirstRow || column_count < 32) {
        J2K_ROLLED
        for (u32 x = 0; x < column_count; x += 4) {
          const PairCodes codes = decode_next_pair(x + 2 < column_count);
          append_pair(codes.pack_quad_words());
          bottom_significance |= codes.get_bottom_significance() << x;
        }
      } else if ((context_above | (previous_entry & Entry::kNextContext) | (mel_symbols & 0xFFFF)) == 0) {
        mel_symbols >>= 16;  // All 16 quads are insignificant.
        for (u32 i = 0; i < 8; ++i) store<u32>(output_ + pair_count_ + i, 0);
        pair_count_ += 8;
      } else {
        bottom_significance = decode_eight_pairs(decode_next_pair);
      }
      significance_above[first_x / 32] = bottom_significance;
      mel_.skip(24 - find_msb(mel_symbols));
    }
  }

  // The host's schedule for 32 columns, which leaves the steps that no later pair depends on to a vectorised loop.
  // Returns the significance of the bottom row.
  template <class DecodeNextPair>
  J2K_FN u32 decode_eight_pairs(DecodeNextPair decode_next_pair) {
    u32 entries[2][8], u_entries[8], u_bits[8];
    J2K_VECTOR
    for (size_t i = 0; i < 8; ++i) {
      const PairCodes codes = decode_next_pair(true);
      entries[0][i] = codes.entries[0];
      entries[1][i] = codes.entries[1];
      u_entries[i] = codes.u_entry;
      u_bits[i] = codes.u_bits;
    }
    u32* const output = output_ + pair_count_;
    pair_count_ += 8;
    u32 bottom_significance = 0;
    J2K_VECTOR
    for (u32 i = 0; i < 8; ++i) {
      const PairCodes codes{{entries[0][i], entries[1][i]}, u_entries[i], u_bits[i]};
      output[i] = codes.pack_quad_words();
      bottom_significance |= codes.get_bottom_significance() << 4 * i;
    }
    return bottom_significance;
  }

  // `previous_entry` holds the table entry of the previous quad, and is updated to that of the pair's second quad.
  template <bool IsFirstRow>
  J2K_FN PairCodes decode_pair(u32 context_above, bool has_second_quad, u32& previous_entry, u32& mel_symbols) {
    vlc_.refill();
    u32 bits = vlc_.peek();
    u32 entries[2];
    J2K_UNROLL
    for (u32 q = 0; q < 2; ++q) {
      const u32 context = (context_above << (9 - 2 * q) & 5 << 9) | (previous_entry & Entry::kNextContext);
      const u32 entry = load_entry(tables_.cxt_vlc[IsFirstRow ? 0 : 1], context | (bits << 2 & 127 << 2));
      const bool exists = q == 0 || has_second_quad;
      previous_entry = entries[q] = select_branchless(exists & ((context | (mel_symbols & 1)) != 0), entry, 0U);
      mel_symbols >>= (exists & (context == 0)) ? 1 : 0;
      bits = shift_right_wrapped(bits, previous_entry);
    }
    u32 mode = (entries[0] & Entry::kUOff) + 2 * (entries[1] & Entry::kUOff);
    if (IsFirstRow && mode == 3 * Entry::kUOff) {
      mode = (4 + (mel_symbols & 1)) * Entry::kUOff;
      mel_symbols >>= 1;
    }
    const u32 u_entry = load_entry(tables_.u_vlc, mode | (bits << 2 & 63 << 2));
    vlc_.skip((entries[0] + entries[1] + u_entry) & 31);
    return {{entries[0], entries[1]}, u_entry, bits};
  }

  J2K_FN static u32 load_entry(const u32* table, u32 byte_offset) {
    return *reinterpret_cast<const u32*>(reinterpret_cast<const u8*>(table) + byte_offset);
  }

  J2K_FN void append_pair(u32 pair_words) {
    if constexpr (kHostSchedule) {
      store<u32>(output_ + pair_count_++, pair_words);
    } else {
      J2K_UNROLL
      for (u32 i = 0; i < 3; ++i) quad_group_[i] = quad_group_[i + 1];
      quad_group_[3] = pair_words;
      if (++pair_count_ % 4 == 0) store_words<4>(output_ + (pair_count_ - 4), quad_group_);
    }
  }

  const HtDecodeTables& tables_;
  MelDecoder mel_;
  BackwardReader vlc_;
  u32* output_;
  u32 quad_group_[4] = {};
  u32 pair_count_ = 0;
};

struct HtVlcKernel : BlockKernel<HtDecodeFrame> {
  static constexpr const char* kName = "ht-vlc";
  using Tables = HtDecodeTables;

  const Tables* tables;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& shared_tables) const {
    const HtDecodeFrame& frame = frames[frame_index];
    for_each_lane([&](u32 lane) {
      const u32 job_index = work_item * kWarpSize + lane;
      if (job_index >= frame.job_count) return;
      const HtDecodeJob job = frame.jobs[job_index];
      const u8* bytes = keep_in_register(frame.data.get_buffer(job.offset));
      const u32 scup = read_scup(bytes + job.offset.get_start(), job.cleanup_bytes);
      if (scup == 0) return;
      const CodeBlock block = blocks[job.block];
      HtQuadDecoder(bytes, job.offset.get_start() + job.cleanup_bytes - scup, scup, shared_tables,
                    frame.quads + u64{4} * block.first_quad_group)
          .decode_block(block);
    });
  }
};

}  // namespace j2k
