// Parses the boxes that wrap a codestream in JP2, JPH and JPX files (T.800 annex I, T.814 annex D, T.801 annex M).
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "codec/api/image_info.h"
#include "codec/syntax/byte_reader.h"
#include "codec/syntax/file_format/color_specification.h"
#include "codec/syntax/parameters.h"

namespace j2k {

inline constexpr u8 kSignatureBox[] = {0, 0, 0, 12, 'j', 'P', ' ', ' ', 0x0D, 0x0A, 0x87, 0x0A};  // T.800 I.5.1.

struct PaletteColumn {
  u8 depth = 8;
  bool is_signed = false;
  // Signed entries are offset by half their range, so none is negative. So are the samples of a signed component, and
  // `resolve_channels` extends the table to match.
  std::vector<u16> entries;
};

struct Channel {
  u32 component_index = 0;
  std::optional<u32> palette_column = std::nullopt;
};

struct ChannelList {
  std::vector<Channel> channels;  // The colour channels in order, then opacity, then any others.
  AlphaMode alpha = AlphaMode::none;
  size_t extra_count = 0;  // The number of channels that are known to be neither colour nor the opacity.
};

// Returns one channel per component, in codestream order and without a palette.
std::vector<Channel> make_identity_channels(size_t component_count);

// Returns the meaning of channels that no cdef box describes: the one after the colour channels is opacity.
ChannelList make_default_channel_list(std::vector<Channel> channels, ColorModel model);

struct Jp2Container {
  // `bytes` is a file, a single jp2c box or a raw codestream, and must outlive the object. Throws Error if it contains
  // no codestream.
  explicit Jp2Container(std::span<const u8> bytes);

  // `model` is the declared colour model, or unknown. Throws Error if the cmap or cdef box has an index that is out of
  // range. It adapts `palette` to the components, so it may be called only once.
  ChannelList resolve_channels(const SizParameters& siz, ColorModel model);

  ByteReader codestream;
  ColorSpecification color;
  std::vector<PaletteColumn> palette;
  std::optional<ByteReader> cmap_body, cdef_body;
  bool is_premultiplied = false;  // From the opct box.
};

// The header boxes of a JPX file, which apply to several codestreams: jp2h to all, and the nth jpch and jplh to the
// nth.
class JpxHeaders {
 public:
  static bool is_header_box(u32 type);

  // `box` is a whole box for which `is_header_box` holds.
  void add_box(std::span<const u8> box);
  // Returns the boxes that make the next codestream's jp2c box a file of its own.
  std::vector<u8> take_next_header();

 private:
  std::vector<u8> jp2h_box_;
  std::deque<std::vector<u8>> jpch_boxes_, jplh_boxes_;
  size_t queued_bytes_ = 0;
};

}  // namespace j2k
