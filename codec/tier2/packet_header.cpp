#include "codec/tier2/packet_header.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "codec/runtime/cpu_dispatch.h"

namespace j2k {
namespace {

using BlockState = PacketHeaderParser::BlockState;

// The error messages of `read_lengths` repeat these values and kMaxPassCount.
constexpr u32 kMaxZeroBitPlanes = 74;
constexpr u32 kMaxLengthBits = 25;  // A length has up to 7 more bits for its pass count, and must fit in 32 bits.

u32 floor_log2(u32 value) { return 31 ^ __builtin_clz(value); }

// T.800 table B.4.
u32 read_pass_count(HeaderBitReader& bits) {
  struct Code {
    u8 pass_count, bit_count;
  };
  // A lookup by the next 9 bits avoids branches, as the pass counts of neighbouring code-blocks are unpredictable.
  static constexpr auto kCodes = [] {
    std::array<Code, 512> codes{};
    for (u32 prefix = 0; prefix < codes.size(); ++prefix) {
      codes[prefix] = prefix < 0x100   ? Code{1, 1}
                      : prefix < 0x180 ? Code{2, 2}
                      : prefix < 0x1E0 ? Code{static_cast<u8>(3 + (prefix >> 5 & 3)), 4}
                                       : Code{static_cast<u8>(6 + (prefix & 31)), 9};
    }
    return codes;
  }();
  const Code& code = kCodes[bits.peek(9)];
  if (code.pass_count == 0 || code.bit_count > 9) std::unreachable();  // This removes later checks.
  bits.skip(code.bit_count);
  return code.pass_count < 37 ? code.pass_count : 37 + bits.read(7);
}

// Returns the number of passes from `first_pass` to the end of its codeword segment, at most `max_pass_count`.
u32 count_segment_passes(Coder coder, u32 style, u32 first_pass, u32 max_pass_count) {
  if (coder == Coder::ht) return std::min(max_pass_count, first_pass % 3 == 1 ? 2U : 1U);
  if (!has_multiple_segments(style)) return max_pass_count;
  u32 pass_count = 1;
  while (pass_count < max_pass_count && !ends_segment(style, first_pass + pass_count - 1)) ++pass_count;
  return pass_count;
}

// Reads the fields of one code-block that follow its inclusion and zero bit-plane information.
class BlockHeaderReader {
 public:
  BlockHeaderReader(u32 block_index, BlockState& block, ContributionCursor& cursor)
      : block_index_(block_index), block_(block), cursor_(cursor) {}

  // Returns an error message, or null on success.
  const char* read_block(HeaderBitReader& bits, u32 style) {
    // Nearly all HT code-blocks have only a cleanup pass. With a constant `pass_count` of 1, `read_lengths` compiles to
    // a few instructions.
    if (block_.coder == Coder::undecided && block_.pass_count == 0 && bits.peek(1) == 0) {
      bits.skip(1);
      return read_lengths(bits, style, 1);
    }
    return read_lengths(bits, style, read_pass_count(bits));
  }

 private:
  const char* read_lengths(HeaderBitReader& bits, u32 style, u32 pass_count) {
    remaining_pass_count_ = pass_count;
    block_.length_bits += bits.read_run<true>(kMaxLengthBits);
    if (block_.zero_bit_planes > kMaxZeroBitPlanes)
      return "a code-block's zero bit-plane count exceeds the maximum of 74";
    if (block_.pass_count + remaining_pass_count_ > kMaxPassCount)
      return "a code-block's pass count exceeds the maximum of 164";
    if (block_.length_bits > kMaxLengthBits) return "a code-block's Lblock exceeds the maximum of 25";
    if (block_.coder == Coder::undecided && !read_first_length(bits, (style & BlockStyle::kMixed) != 0)) {
      return "an HT code-block has a non-zero length before its first cleanup pass";
    }
    while (remaining_pass_count_ != 0) {
      const u32 segment_pass_count =
          count_segment_passes(block_.coder, style, block_.pass_count, remaining_pass_count_);
      append_contribution(segment_pass_count, bits.read(block_.length_bits + floor_log2(segment_pass_count)));
    }
    return nullptr;
  }

  // The first length covers the passes up to the last possible HT cleanup pass if this packet has one, and all passes
  // if they are placeholder or Part 1 passes. In mixed mode, a zero most significant bit identifies HT. Returns false
  // if placeholder passes have a non-zero length.
  bool read_first_length(HeaderBitReader& bits, bool is_mixed) {
    const u32 trailing_pass_count = (block_.pass_count + remaining_pass_count_ - 1) % 3;
    const u32 leading_pass_count = trailing_pass_count < remaining_pass_count_
                                       ? remaining_pass_count_ - trailing_pass_count
                                       : remaining_pass_count_;
    const u32 bit_count = block_.length_bits + floor_log2(leading_pass_count);
    u32 length = bits.read(bit_count);
    if (trailing_pass_count < remaining_pass_count_ && length != 0 &&
        (!is_mixed || (block_.length_bits > 3 && length > 1 && length >> (bit_count - 1) == 0))) {
      block_.coder = Coder::ht;
      block_.pass_count += leading_pass_count - 1;
      remaining_pass_count_ -= leading_pass_count - 1;
      append_contribution(1, length);
      return true;
    }
    const u32 extra_bit_count = floor_log2(remaining_pass_count_) - floor_log2(leading_pass_count);
    length = length << extra_bit_count | bits.read(extra_bit_count);
    if (length != 0) block_.coder = Coder::part1;
    append_contribution(remaining_pass_count_, length);
    return length == 0 || is_mixed;
  }

  void append_contribution(u32 pass_count, u32 length) {
    *cursor_.next++ = {{static_cast<u32>(cursor_.offset), length, block_.pass_count, static_cast<u8>(pass_count),
                        block_.zero_bit_planes, block_.coder},
                       cursor_.packet_index,
                       {block_index_, cursor_.traits}};
    cursor_.offset += length;
    block_.pass_count += pass_count;
    remaining_pass_count_ -= pass_count;
  }

  u32 block_index_;
  BlockState& block_;
  ContributionCursor& cursor_;
  u32 remaining_pass_count_ = 0;
};

const PacketContribution* get_capacity_limit(const std::vector<PacketContribution>& buffer) {
  return buffer.data() + (std::max<size_t>(buffer.size(), kMaxPassCount) - kMaxPassCount);
}

[[gnu::noinline]] PacketContribution* grow_contribution_buffer(std::vector<PacketContribution>& buffer,
                                                               const PacketContribution* next) {
  const size_t used_count = next - buffer.data();
  buffer.resize(2 * (used_count + kMaxPassCount));
  return buffer.data() + used_count;
}

constexpr u32 kRuntimeStyle = ~0U;

}  // namespace

// Reads one packet header. Each function that returns a string returns an error message, or null on success.
class PacketHeaderParser::HeaderReader {
 public:
  template <bool HasMultipleLayers, u32 KnownStyle>
  J2K_HOT static PacketHeader read_header(PacketHeaderParser& parser, std::span<const u8> bytes, u32 precinct_index,
                                          u32 packet_index) {
    PrecinctState& precinct_state = parser.precinct_states[precinct_index];
    HeaderReader reader(parser, bytes, precinct_state, packet_index);
    ++precinct_state.layer_count;
    if (reader.bits_.read(1) == 0) return {reader.bits_.finish()};
    precinct_state.last_nonempty_layer_count = precinct_state.layer_count;
    const Precinct& precinct = parser.layout_.precincts[precinct_index];
    const char* error_message = nullptr;
    for (const PrecinctBand& precinct_band :
         std::span(parser.layout_.precinct_bands).subspan(precinct.first_precinct_band, precinct.precinct_band_count)) {
      const SubbandParams& subband = parser.subband_params_[precinct_band.band];
      error_message = reader.read_band<HasMultipleLayers>(precinct_band, subband,
                                                          KnownStyle == kRuntimeStyle ? subband.style : KnownStyle);
      if (error_message != nullptr) break;
    }
    return {reader.bits_.finish(), error_message, reader.cursor_.offset,
            reader.cursor_.next - parser.contributions.buffer.data() - parser.contributions.count};
  }

 private:
  static constexpr u32 kWordBits = BlockIndexSet::kWordBits;

  HeaderReader(PacketHeaderParser& parser, std::span<const u8> bytes, PrecinctState precinct_state, u32 packet_index)
      : parser_(parser),
        bits_(bytes),
        layer_index_(precinct_state.layer_count),
        first_unread_layer_(precinct_state.last_nonempty_layer_count),
        cursor_{parser.contributions.buffer.data() + parser.contributions.count,
                get_capacity_limit(parser.contributions.buffer), 0, packet_index, parser.band_traits_} {}

  template <bool HasMultipleLayers>
  const char* read_band(const PrecinctBand& precinct_band, const SubbandParams& subband, u32 style) {
    parser_.band_traits_ = {subband.bit_plane_count, subband.style, precinct_band.last_stripe,
                            precinct_band.chunk_count};
    if (HasMultipleLayers) return read_frontier(precinct_band, style);
    if (precinct_band.root_level != 0) return read_single_layer(precinct_band, style);
    // Small precincts have one code-block per band.
    if (bits_.read(1) == 0) return nullptr;
    bits_.refill();
    BlockState block = make_block_state(bits_.read_tag_value(0, kMaxZeroBitPlanes));
    return read_block(precinct_band.first_block, block, style);
  }

  // With one layer, each inclusion node has one bit, at its first code-block, unless its parent is excluded.
  const char* read_single_layer(const PrecinctBand& precinct_band, u32 style) {
    TagTree zero_bit_planes(precinct_band, parser_.tag_nodes_.data());
    const u32 column_count = precinct_band.column_count, root_size = 1U << precinct_band.root_level;
    ExcludedNode* const excluded_nodes = parser_.excluded_nodes_.data();
    std::memset(excluded_nodes, 0, column_count * sizeof(ExcludedNode));
    for (u32 y = 0; y < precinct_band.row_count && !bits_.has_overrun(); ++y) {
      const u32 row_start_index = precinct_band.first_block + y * column_count;
      for (u32 x = 0; x < column_count;) {
        if (excluded_nodes[x].end_row > y) {
          x += excluded_nodes[x].column_count;
          continue;
        }
        // The nodes that start here are coded from the highest down, until one is excluded.
        const u32 node_count = __builtin_ctz(x | y | root_size) + 1;
        if (const u32 included_count = bits_.peek_ones(node_count); included_count < node_count) {
          bits_.skip(included_count + 1);
          const u32 size = 1U << (node_count - 1 - included_count);
          if (size == root_size) return nullptr;
          excluded_nodes[x] = {static_cast<u16>(y + size), static_cast<u16>(size)};
          x += size;
          continue;
        }
        bits_.skip(node_count);
        bits_.refill();
        BlockState block = make_block_state(zero_bit_planes.decode(bits_, x, y, kMaxZeroBitPlanes));
        if (const char* error_message = read_block(row_start_index + x, block, style)) return error_message;
        ++x;
      }
    }
    return nullptr;
  }

  // Visits the band's code-blocks that are in the frontier.
  const char* read_frontier(const PrecinctBand& precinct_band, u32 style) {
    TagTree zero_bit_planes(precinct_band, parser_.tag_nodes_.data());
    const BlockIndexSet& frontier = parser_.frontier_;
    FrontierNode* const nodes = parser_.frontier_nodes_.data();
    const u32 first_index = precinct_band.first_block, last_index = first_index + precinct_band.get_block_count() - 1;
    const u32 last_word_index = last_index / kWordBits;
    if (first_unread_layer_ == 0) add_to_frontier(precinct_band, 0, 0, precinct_band.root_level, 0);
    u64 band_mask = ~u64{0} << first_index % kWordBits;
    for (u32 word_index = first_index / kWordBits; word_index <= last_word_index && !bits_.has_overrun();
         word_index = frontier.find_nonzero_word(word_index + 1, last_word_index), band_mask = ~u64{0}) {
      if (word_index == last_word_index) band_mask &= ~u64{0} >> (~last_index % kWordBits);
      u64 unread_flags = frontier.get_word(word_index) & band_mask;
      while ((unread_flags = skip_excluded_nodes(unread_flags)) != 0) {
        const u32 block_index = word_index * kWordBits + std::countr_zero(unread_flags);
        FrontierNode& node = nodes[block_index];
        BlockState block = node.block;
        if (block.length_bits != 0) {
          unread_flags &= unread_flags - 1;
          if (bits_.read(1) == 0) continue;
          bits_.refill();
        } else {
          const bool is_included = descend_inclusion_tree(precinct_band, node);
          unread_flags = frontier.get_word(word_index) & band_mask & ~u64{1} << block_index % kWordBits;
          if (!is_included) continue;
          bits_.refill();
          block = make_block_state(zero_bit_planes.decode(bits_, node.x, node.y, kMaxZeroBitPlanes));
        }
        if (const char* error_message = read_block(block_index, block, style)) return error_message;
        node.block = block;
      }
    }
    return nullptr;
  }

  // Unless the previous packet was empty, each node of the frontier that this layer excludes has one zero bit. Reads
  // a run of these bits, and returns `flags` without that many of its lowest set bits.
  u64 skip_excluded_nodes(u64 flags) {
    if (first_unread_layer_ != layer_index_) return flags;
    for (; flags != 0 && bits_.peek(1) == 0; flags &= flags - 1) bits_.skip(1);
    return flags;
  }

  // Decodes the inclusion nodes from `node` down to its first code-block, and returns whether that is included. The
  // other children of each node that gets a value join the frontier.
  bool descend_inclusion_tree(const PrecinctBand& precinct_band, FrontierNode& node) {
    u32 value = std::max<u32>(node.lower_bound, first_unread_layer_);
    const u32 x = node.x, y = node.y;
    for (u32 level = node.level;;) {
      if (value != layer_index_) [[unlikely]] {  // The previous packet was empty.
        value = bits_.read_tag_value(value, layer_index_);
        if (value > layer_index_) return false;
      } else if (bits_.read(1) == 0) {
        return false;
      }
      if (level == 0) return true;
      node.level = --level;
      const u32 right_x = x + (1U << level), lower_y = y + (1U << level);
      add_to_frontier(precinct_band, right_x, y, level, value);
      add_to_frontier(precinct_band, x, lower_y, level, value);
      add_to_frontier(precinct_band, right_x, lower_y, level, value);
    }
  }

  // Does nothing if code-block (x, y) is outside the band.
  void add_to_frontier(const PrecinctBand& precinct_band, u32 x, u32 y, u32 level, u32 lower_bound) {
    if (x >= precinct_band.column_count || y >= precinct_band.row_count) return;
    const u32 block_index = precinct_band.first_block + y * precinct_band.column_count + x;
    parser_.frontier_.insert(block_index);
    parser_.frontier_nodes_[block_index] = {
        {}, static_cast<u16>(x), static_cast<u16>(y), static_cast<u16>(lower_bound), static_cast<u16>(level)};
  }

  // Returns the state of a code-block that is included for the first time.
  static BlockState make_block_state(u32 zero_bit_planes) {
    return {3, static_cast<u8>(zero_bit_planes), 0, Coder::undecided};
  }

  const char* read_block(u32 block_index, BlockState& block, u32 style) {
    if ((style & BlockStyle::kHt) == 0) block.coder = Coder::part1;  // A constant, if `style` is one.
    if (cursor_.next >= cursor_.end) [[unlikely]] {
      cursor_.next = grow_contribution_buffer(parser_.contributions.buffer, cursor_.next);
      cursor_.end = get_capacity_limit(parser_.contributions.buffer);
    }
    return BlockHeaderReader(block_index, block, cursor_).read_block(bits_, style);
  }

  PacketHeaderParser& parser_;
  HeaderBitReader bits_;
  u32 layer_index_;
  u32 first_unread_layer_;  // The layer after the last non-empty packet: a lower bound for all nodes without a value.
  ContributionCursor cursor_;
};

PacketHeaderParser::PacketHeaderParser(const Layout& layout) : layout_(layout) {
  for (const PrecinctBand& precinct_band : layout.precinct_bands) {
    if (excluded_nodes_.size() < precinct_band.column_count) excluded_nodes_.resize(precinct_band.column_count);
  }
}

void PacketHeaderParser::begin_frame(std::span<const SubbandParams> subband_params, bool has_multiple_layers) {
  const auto zero_fill = []<class T>(std::vector<T>& items, size_t count) {
    items.resize(count);
    if (count != 0) std::memset(items.data(), 0, count * sizeof(T));
  };
  zero_fill(precinct_states, layout_.precincts.size());
  zero_fill(tag_nodes_, layout_.tag_tree_node_count);
  frontier_nodes_.resize(has_multiple_layers ? layout_.blocks.size() : 0);
  frontier_.reset(frontier_nodes_.size());
  contributions.count = 0;
  subband_params_ = subband_params.data();

  // Specialising the most common cases at compile time reduces parsing time by a third.
  u32 any_flags = 0, common_flags = ~0U;
  for (const SubbandParams& subband : subband_params) {
    any_flags |= subband.style;
    common_flags &= subband.style;
  }
  if ((any_flags & BlockStyle::kHt) == 0 && !has_multiple_segments(any_flags)) {
    read_header_ = has_multiple_layers ? HeaderReader::read_header<true, 0> : HeaderReader::read_header<false, 0>;
  } else if (has_multiple_layers) {
    read_header_ = HeaderReader::read_header<true, kRuntimeStyle>;
  } else if ((common_flags & BlockStyle::kHt) != 0 && (any_flags & BlockStyle::kMixed) == 0) {
    read_header_ = HeaderReader::read_header<false, BlockStyle::kHt>;
  } else {
    read_header_ = HeaderReader::read_header<false, kRuntimeStyle>;
  }
}

}  // namespace j2k
