// Converts between a plane of interleaved samples and one plane per component. The DWT cannot write samples that share
// bytes, such as those of v210, because several warps would write to one word, and it is slow with large sample
// strides. A slot is the bit field of one sample in the interleaved plane.
//
// Parallel:       one warp per chunk of a row. A lane copies four interleaved words, or two samples of a component.
// Shared memory:  the chunk, as 16 bits per slot.
// Memory traffic: each sample is read once and written once.
// Preconditions:  the rows of each component are aligned to a pair of samples, and padded to an even sample count.
// Variants:       one per word layout and slot stride, because shifts and addressing would otherwise dominate the cost.
#pragma once

#include "codec/runtime/simt/warp.h"

namespace j2k {

struct RepackKernelBase : Kernel {
  static constexpr const char* kName = "repack";
  static constexpr u32 kChunkSlotCount = 1536;  // A chunk has whole words and whole pixels in every format.
  struct alignas(16) SharedStorage : RegisterArray<u16, kChunkSlotCount> {};

  // The plane of one component. A sample has one byte if `slot_bits` is 8, and otherwise two.
  struct Component {
    u8* data;
    u32 pitch;
    u32 sample_count;              // The number of samples in a row.
    u32 slot_offset, slot_stride;  // `slot_stride` is 2, 3 or 4.
  };

  u8* data;
  i32 pitch;
  u32 row_bytes;
  u32 slot_bits, slots_per_word;
  u32 word_shift;  // The unused bits below the first 10-bit slot.
  bool is_big_endian;
  u32 chunks_per_row;
  u32 component_count;
  Component components[4];
};

// Copies a chunk between shared memory and the interleaved plane.
template <bool IsPacking, u32 SlotBits, u32 SlotsPerWord>
class InterleavedChunk {
 public:
  J2K_FN InterleavedChunk(const RepackKernelBase& kernel, u32 row, u32 chunk_index,
                          RepackKernelBase::SharedStorage& storage)
      : start_(kernel.data + i64{row} * kernel.pitch + u64{chunk_index} * kChunkBytes),
        byte_count_(min(kernel.row_bytes - chunk_index * kChunkBytes, kChunkBytes)),
        word_shift_(SlotBits == 10 ? kernel.word_shift : 0),
        is_big_endian_(SlotBits == 10 && kernel.is_big_endian),
        storage_(storage) {}

  // Uses 16-byte or 4-byte accesses as far as the alignment allows, and byte accesses for the remainder.
  J2K_FN void copy_chunk() const {
    const auto address = reinterpret_cast<uintptr_t>(start_);
    const u32 vector_word_count = address % 16 == 0 ? byte_count_ / 16 * 4 : 0;
    const u32 aligned_word_count = address % 4 == 0 ? byte_count_ / 4 : 0;
    copy_words<4>(0, vector_word_count);
    if (4 * vector_word_count == byte_count_) return;
    copy_words<1>(vector_word_count, aligned_word_count);
    if constexpr (IsPacking) {
      for_each_strided(byte_count_ - 4 * aligned_word_count, [&](u32 byte_index) {
        store<u8>(start_ + size_t{4} * aligned_word_count + byte_index,
                  pack_word(aligned_word_count + byte_index / 4) >> 8 * (byte_index % 4));
      });
    } else {
      for_each_strided((byte_count_ + 3) / 4 - aligned_word_count, [&](u32 word_index) {
        const u32 first_byte = 4 * (aligned_word_count + word_index);
        u32 word = 0;
        for (u32 byte_index = first_byte; byte_index < min(first_byte + 4, byte_count_); ++byte_index)
          word |= u32{load<u8>(start_ + byte_index)} << 8 * (byte_index % 4);
        unpack_word(word, aligned_word_count + word_index);
      });
    }
  }

 private:
  static constexpr u32 kChunkBytes = 4 * (RepackKernelBase::kChunkSlotCount / SlotsPerWord),
                       kSlotMask = (1U << SlotBits) - 1;

  template <u32 Count>
  J2K_FN void copy_words(u32 first_word, u32 end_word) const {
    const auto get_address = [&](u32 vector_index) { return start_ + size_t{4} * (first_word + Count * vector_index); };
    const auto read_vector = [&](u32 vector_index) {
      Words<Count> words;
      if constexpr (IsPacking) {
        J2K_UNROLL
        for (u32 i = 0; i < Count; ++i) words.at[i] = pack_word(first_word + Count * vector_index + i);
      } else {
        load_words<Count>(get_address(vector_index), words.at);
      }
      return words;
    };
    for_each_prefetched<kChunkBytes / 16 / kWarpSize>(
        (end_word - first_word) / Count, read_vector, [&](u32 vector_index, const Words<Count>& words) {
          if constexpr (IsPacking) {
            store_words<Count>(get_address(vector_index), words.at);
          } else {
            J2K_UNROLL
            for (u32 i = 0; i < Count; ++i) unpack_word(words.at[i], first_word + Count * vector_index + i);
          }
        });
  }

  J2K_FN void unpack_word(u32 word, u32 word_index) const {
    if (is_big_endian_) word = reverse_bytes(word);
    word >>= word_shift_;
    J2K_UNROLL
    for (u32 i = 0; i < SlotsPerWord; ++i)
      storage_.at[word_index * SlotsPerWord + i] = word >> SlotBits * i & kSlotMask;
  }
  J2K_FN u32 pack_word(u32 word_index) const {
    u32 word = 0;
    J2K_UNROLL
    for (u32 i = 0; i < SlotsPerWord; ++i)
      word |= (storage_.at[word_index * SlotsPerWord + i] & kSlotMask) << SlotBits * i;
    word <<= word_shift_;
    return is_big_endian_ ? reverse_bytes(word) : word;
  }

  u8* start_;
  u32 byte_count_, word_shift_;
  bool is_big_endian_;
  RepackKernelBase::SharedStorage& storage_;
};

template <bool IsPacking>
struct RepackKernel : RepackKernelBase {
  static constexpr KernelPriority kPriority = IsPacking ? KernelPriority::high : KernelPriority::by_size;

  J2K_FN void run(u32 work_item, u32 /*frame_index*/, SharedStorage& storage, const Tables& /*tables*/) const {
    const u32 row = work_item / chunks_per_row;
    const u32 chunk_index = work_item % chunks_per_row;
    IsPacking ? clear_slots(storage) : copy_interleaved(row, chunk_index, storage);
    J2K_UNROLL
    for (u32 c = 0; c < 4; ++c) {
      if (c >= component_count) break;
      slot_bits == 8 ? copy_component<u16>(components[c], row, chunk_index, storage)
                     : copy_component<u32>(components[c], row, chunk_index, storage);
    }
    if constexpr (IsPacking) copy_interleaved(row, chunk_index, storage);
  }

  J2K_FN static void clear_slots(SharedStorage& storage) {
    for_each_lane([&](u32 lane) {
      J2K_UNROLL
      for (u32 i = 0; i < kChunkSlotCount / kWarpSize; ++i) storage.at[(i / 8 * kWarpSize + lane) * 8 + i % 8] = 0;
    });
  }

  J2K_FN void copy_interleaved(u32 row, u32 chunk_index, SharedStorage& storage) const {
    if (slot_bits == 8) return InterleavedChunk<IsPacking, 8, 4>(*this, row, chunk_index, storage).copy_chunk();
    if (slot_bits == 16) return InterleavedChunk<IsPacking, 16, 2>(*this, row, chunk_index, storage).copy_chunk();
    if (slots_per_word == 3) return InterleavedChunk<IsPacking, 10, 3>(*this, row, chunk_index, storage).copy_chunk();
    InterleavedChunk<IsPacking, 10, 4>(*this, row, chunk_index, storage).copy_chunk();
  }

  template <class Pair>
  J2K_FN static void copy_component(const Component& component, u32 row, u32 chunk_index, SharedStorage& storage) {
    if (component.slot_stride == 2) return copy_pairs<Pair, 2>(component, row, chunk_index, storage);
    if (component.slot_stride == 3) return copy_pairs<Pair, 3>(component, row, chunk_index, storage);
    copy_pairs<Pair, 4>(component, row, chunk_index, storage);
  }

  template <class Pair, u32 SlotStride>
  J2K_FN static void copy_pairs(const Component& component, u32 row, u32 chunk_index, SharedStorage& storage) {
    constexpr u32 kChunkSampleCount = kChunkSlotCount / SlotStride, kSampleBits = 4 * sizeof(Pair);
    const u32 first_sample = min(chunk_index * kChunkSampleCount, component.sample_count);
    const u32 sample_count = min(component.sample_count - first_sample, kChunkSampleCount);
    Pair* const pairs =
        keep_in_register(reinterpret_cast<Pair*>(component.data + u64{row} * component.pitch) + first_sample / 2);
    u16* const component_slots = storage.at + component.slot_offset;
    if constexpr (IsPacking) {
      for_each_prefetched<kChunkSampleCount / 2 / kWarpSize>(
          (sample_count + 1) / 2, [&](u32 pair_index) -> u32 { return load<Pair>(pairs + pair_index); },
          [&](size_t pair_index, u32 pair_bits) {
            component_slots[2 * pair_index * SlotStride] = pair_bits;
            component_slots[(2 * pair_index + 1) * SlotStride] = pair_bits >> kSampleBits;
          });
      if (sample_count % 2 != 0) run_on_lane0([&] { component_slots[size_t{sample_count} * SlotStride] = 0; });
    } else {
      for_each_prefetched<kChunkSampleCount / 2 / kWarpSize>(
          (sample_count + 1) / 2,
          [&](size_t pair_index) {
            return component_slots[2 * pair_index * SlotStride] |
                   u32{component_slots[(2 * pair_index + 1) * SlotStride]} << kSampleBits;
          },
          [&](u32 pair_index, u32 pair_bits) { store<Pair>(pairs + pair_index, pair_bits); });
    }
  }
};

}  // namespace j2k
