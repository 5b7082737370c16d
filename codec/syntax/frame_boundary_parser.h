// Finds frame boundaries in a byte stream that arrives in chunks.
//
// The parser skips by the length fields of boxes, marker segments and tile-parts (T.800 A.1, A.4.2, I.4). A length can
// be corrupt or cover lost bytes, so the parser also searches the skipped bytes for the start of another frame, unless
// the expected marker follows them. Between frames it parses MXF packets, to know where a picture must start.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "codec/api/stream_splitter.h"
#include "codec/syntax/file_format/boxes.h"

namespace j2k {

class FrameBoundaryParser {
 public:
  // The buffered part of the stream. All offsets are relative to the start of the stream.
  struct Window {
    u64 offset = 0;
    std::span<const u8> bytes;
    bool is_last = false;

    u64 get_end_offset() const { return offset + bytes.size(); }
    std::span<const u8> get_bytes_from(u64 position) const {
      return bytes.subspan(std::min(position, get_end_offset()) - offset);
    }
  };
  struct ByteRange {
    u64 begin = 0, end = 0;
    RangeKind kind = RangeKind::frame;
    std::span<const u8> file_header = {};  // See StreamSplitter::Frame.
  };

  explicit FrameBoundaryParser(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Returns the next range, or nullopt if `window` has no more. `window` must start at or before
  // `get_first_needed_offset()`. After consuming a window with `is_last`, the parser restarts at that window's end.
  std::optional<ByteRange> find_next_range(const Window& window);

  u64 get_first_needed_offset() const { return is_in_frame() ? frame_offset_ : search_offset_; }
  // Returns whether a frame that starts directly after `window` would terminate everything in `window`.
  bool can_end_at_window_boundary(const Window& window) const;

 private:
  // The syntax element expected at `parse_offset_`. `box` and all later values are inside a frame.
  enum class Expected : u8 {
    frame,
    mxf_packet_end,
    garbage,
    trailing_box,
    box,
    soc,
    segment,
    tile_part,
    coded_data,
    none
  };

  // The result of parsing the element at `parse_offset_`. A `terminal` step ends the frame or its trailing boxes.
  struct ParseStep {
    enum Kind : u8 { incomplete, invalid, valid, terminal } kind = incomplete;
    u64 length = 0;
    Expected next_expected = Expected::none;
    // The element can contain any bytes, even a frame, so it is searched only if the next step is invalid.
    bool is_opaque = false;
    // The marker is EOC, or an SOT whose Isot and TPsot follow the previous tile-part's. The preceding Psot is then
    // trusted, and the tile-part body is not searched for a frame start.
    bool is_in_sequence = false;
  };

  bool is_in_frame() const { return expected_ >= Expected::box; }
  std::optional<ByteRange> seek_frame_start(const Window& window);
  std::optional<ByteRange> enter_mxf_packet(const Window& window);
  ByteRange enter_garbage(const Window& window);
  bool parse_length_fields(const Window& window);
  void record_box(std::span<const u8> bytes, u64 length);
  bool find_frame_start(const Window& window, u64 end_offset);
  void restart_at(u64 position, Expected expected);

  ParseStep read_step(std::span<const u8> bytes);
  ParseStep read_box(std::span<const u8> bytes) const;
  ParseStep read_marker(std::span<const u8> bytes);
  ParseStep read_sot(std::span<const u8> bytes);

  size_t max_bytes_;
  Expected expected_ = Expected::frame;
  u64 frame_offset_ = 0;
  u64 parse_offset_ = 0;
  u64 search_offset_ = 0;  // No other frame starts between `frame_offset_` and this offset.
  bool is_opaque_ = false;
  bool is_in_file_ = false;
  u64 file_end_ = 0;                       // A jp2c box at this offset belongs to the same file as the last frame.
  std::optional<JpxHeaders> jpx_headers_;  // Set within a JPX file.
  std::vector<u8> file_header_;
  u64 mxf_packet_end_ = 0;            // 0 before the first MXF packet.
  std::optional<u64> tile_part_end_;  // Unset if the current tile-part's Psot is 0.
  u32 tile_index_ = 0, tile_part_index_ = 0;
};

}  // namespace j2k
