// Reads packet headers (T.800 B.10, T.814 B.3).
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "codec/runtime/cpu_dispatch.h"
#include "codec/tier2/block_index_set.h"
#include "codec/tier2/block_list.h"
#include "codec/tier2/header_bits.h"

namespace j2k {

inline constexpr u32 kMaxPassCount = 164;  // Of one code-block.

// A header's offset is known only after parsing the previous one, so with short packets each header would cause a cache
// miss.
class PacketPrefetcher {
 public:
  // `bytes` starts with the packet that is about to be parsed.
  void prefetch_next_packets(std::span<const u8> bytes) {
    // Each call prefetches the same number of bytes, because the exit of a variable loop would be mispredicted.
    constexpr size_t kStartOffset = 1024, kEndOffset = 2048, kPrefetchBytes = 512;
    if (bytes.size() < kEndOffset) return;
    const auto address = reinterpret_cast<uintptr_t>(bytes.data());
    size_t offset = end_address_ - address;
    offset = offset > kEndOffset ? kStartOffset : std::clamp(offset, kStartOffset, kEndOffset - kPrefetchBytes);
    for (size_t i = 0; i < kPrefetchBytes; i += kCacheLine) __builtin_prefetch(&bytes[offset + i], 0, 2);
    end_address_ = address + offset + kPrefetchBytes;
  }

 private:
  uintptr_t end_address_ = 0;  // That of the bytes that were last prefetched.
};

// A contribution as a packet header describes it. Its offset counts from the start of the packet's body.
struct PacketContribution : SegmentContribution {
  u32 packet_index;
  BlockDescriptor block;
};

// The first `count` elements of `buffer` are valid, and the rest are spare capacity.
struct ContributionList {
  std::vector<PacketContribution> buffer;
  size_t count = 0;

  std::span<PacketContribution> get_elements() { return {buffer.data(), count}; }
};

// The write position for a packet's contributions, and the fields that they share.
struct ContributionCursor {
  PacketContribution* next;
  const PacketContribution* end;  // At or after `end`, the buffer may be too small for another code-block.
  u64 offset;
  u32 packet_index;
  const PrecinctBandTraits& traits;
};

struct PacketHeader {
  size_t header_bytes = 0;              // The size can exceed the input size.
  const char* error_message = nullptr;  // Null if the header is valid.
  u64 body_bytes = 0;
  size_t contribution_count = 0;
};

// Reads the packet headers of frames of one layout, and holds the state that later headers depend on.
class PacketHeaderParser {
 public:
  struct BlockState {
    u8 length_bits;  // Lblock; 0 before the block is first included.
    u8 zero_bit_planes;
    u8 pass_count;
    Coder coder;
  };
  struct PrecinctState {
    u16 layer_count;                // The number of packets read.
    u16 last_nonempty_layer_count;  // The value of `layer_count` after the last non-empty packet.
  };

  explicit PacketHeaderParser(const Layout& layout);

  // `subband_params` must stay alive until the frame's last header has been read.
  void begin_frame(std::span<const SubbandParams> subband_params, bool has_multiple_layers);

  // Writes the packet's contributions after the first `contributions.count` elements. The caller updates that count.
  PacketHeader read_header(std::span<const u8> bytes, u32 precinct_index, u32 packet_index) {
    return read_header_(*this, bytes, precinct_index, packet_index);
  }

  std::vector<PrecinctState> precinct_states;
  ContributionList contributions;

 private:
  class HeaderReader;
  using ReadFunction = PacketHeader (*)(PacketHeaderParser&, std::span<const u8>, u32, u32);

  // The highest node of the inclusion tag tree that starts at a code-block and has no value yet. Once the code-block
  // is included, only `block` is used.
  struct FrontierNode {
    BlockState block;
    u16 x, y;         // The code-block's position in its PrecinctBand.
    u16 lower_bound;  // The value of the node's parent.
    u16 level;
  };

  // The last excluded node of the inclusion tag tree whose first code-block is in a given column.
  struct ExcludedNode {
    u16 end_row, column_count;
  };

  const Layout& layout_;
  const SubbandParams* subband_params_ = nullptr;
  ReadFunction read_header_ = nullptr;
  // Those of the current PrecinctBand. As a local, the compiler would reassemble its bytes for each code-block.
  PrecinctBandTraits band_traits_{};
  std::vector<TagNode> tag_nodes_;
  std::vector<ExcludedNode> excluded_nodes_;  // Only with one layer: by column of the current PrecinctBand.
  // Only with several layers: the code-blocks at which a packet header has inclusion information. They are those that
  // were included before, and the first one under each inclusion node that has no value, but whose parent has.
  BlockIndexSet frontier_;
  std::vector<FrontierNode> frontier_nodes_;  // By code-block, and valid only for those in `frontier_`.
};

}  // namespace j2k
