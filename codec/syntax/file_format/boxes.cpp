#include "codec/syntax/file_format/boxes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "codec/api/size_limits.h"
#include "codec/syntax/file_format/box_reader.h"
#include "codec/syntax/markers.h"

namespace j2k {
namespace {

// T.800 I.5.3.4.
std::vector<PaletteColumn> read_pclr(ByteReader body) {
  const u32 entry_count = body.read_u16();
  std::vector<PaletteColumn> columns(body.read_u8());
  body.require(entry_count != 0 && !columns.empty(), "pclr has ", entry_count, " entries and ", columns.size(),
               " columns, minimum 1 of each");
  for (PaletteColumn& column : columns) {
    const u32 precision = body.read_u8();
    column.depth = (precision & 127) + 1;
    column.is_signed = precision >= 128;
    if (column.depth > kMaxDepth)
      body.throw_error(ErrorCode::unsupported, "a pclr column has ", +column.depth, " bits, maximum ", kMaxDepth);
  }
  std::array<bool, 3> exceeds_depth{};  // Indexed by the size of an entry in bytes.
  for (u32 entry_index = 0; entry_index < entry_count; ++entry_index) {
    for (PaletteColumn& column : columns) {
      const u32 entry_bytes = ceil_div(column.depth, 8);
      const u32 entry = body.read_uint(entry_bytes);
      if (!column.is_signed && entry >> column.depth != 0) exceeds_depth[entry_bytes] = true;
      column.entries.push_back(column.is_signed ? (entry + (1U << (column.depth - 1))) % (1U << column.depth) : entry);
    }
  }
  // Some writers declare the depth of the indices, and fill the bytes of the entries.
  for (PaletteColumn& column : columns) {
    if (!column.is_signed && exceeds_depth[ceil_div(column.depth, 8)]) column.depth = round_up(column.depth, 8);
  }
  return columns;
}

void read_header_box(u32 type, ByteReader body, Jp2Container& container) {
  constexpr u32 kPremultipliedOpacityType = 1;  // T.801 M.11.7.6.
  if (type == to_box_type("colr")) container.color.merge_colr_box(body);
  if (type == to_box_type("pclr")) container.palette = read_pclr(body);
  if (type == to_box_type("cmap")) container.cmap_body = body;
  if (type == to_box_type("cdef")) container.cdef_body = body;
  if (type == to_box_type("opct")) container.is_premultiplied = body.read_u8() == kPremultipliedOpacityType;
  if (type != to_box_type("cgrp")) return;
  container.color = {};  // A colour group replaces the file's default.
  for_each_box(body, [&](u32 inner_type, const ByteReader& inner_body) {
    if (inner_type == to_box_type("colr")) container.color.merge_colr_box(inner_body);
  });
}

// T.800 I.5.3.5.
std::vector<Channel> read_cmap(ByteReader body, size_t component_count, size_t column_count) {
  std::vector<Channel> channels;
  size_t mapped_count = 0;
  while (body.get_remaining_bytes() != 0 && channels.size() <= kMaxComponents) {
    Channel& channel = channels.emplace_back(Channel{body.read_u16()});
    const bool uses_palette = body.read_u8() != 0;
    const u32 column_index = body.read_u8();
    body.require(channel.component_index < component_count, "cmap component index ", channel.component_index,
                 " is out of range: the component count is ", component_count);
    body.require(!uses_palette || column_index < column_count, "cmap palette column index ", column_index,
                 " is out of range: the column count is ", column_count);
    if (uses_palette) channel.palette_column = column_index;
    mapped_count += uses_palette ? 1 : 0;
  }
  body.require(!channels.empty() && channels.size() <= kMaxComponents, "cmap has ", channels.size(),
               " channels, expected 1 to ", kMaxComponents);
  // Some writers leave entries zero, which would show the indices themselves as colours.
  if (component_count == 1 && channels.size() == column_count && column_count > 1 && mapped_count < column_count) {
    for (u32 index = 0; index < column_count; ++index) channels[index].palette_column = index;
  }
  return channels;
}

// A decoded signed sample is offset by half its range. Copies of the first entry make up for that, and clamp negative
// indices.
void offset_signed_indices(const SizParameters& siz, const std::vector<Channel>& channels,
                           std::vector<PaletteColumn>& palette) {
  std::vector<u8> is_offset(palette.size());
  for (const Channel& channel : channels) {
    const ComponentParameters& component = siz.components[channel.component_index];
    if (!channel.palette_column || !component.is_signed) continue;
    if (std::exchange(is_offset[*channel.palette_column], 1) != 0) continue;
    std::vector<u16>& entries = palette[*channel.palette_column].entries;
    entries.insert(entries.begin(), size_t{1} << (component.depth - 1), u16{entries.front()});
  }
}

// Returns how many of the channels that are not opacity have colour. The declared model can be wrong.
size_t count_color_channels(ColorModel model, size_t candidate_count) {
  if ((model == ColorModel::cmyk || model == ColorModel::ycck) && candidate_count >= 4) return 4;
  return candidate_count >= 3 ? 3 : 1;
}

// T.800 I.5.3.6.
ChannelList apply_cdef(ByteReader body, const std::vector<Channel>& channels, ColorModel model) {
  constexpr u32 kColorType = 0, kOpacityType = 1, kPremultipliedType = 2, kUnspecifiedType = 0xFFFF;
  struct Definition {
    Channel channel;
    u32 type = kUnspecifiedType, association = 0;

    bool is_opacity() const { return type == kOpacityType || type == kPremultipliedType; }
  };
  std::vector<Definition> definitions;
  definitions.reserve(channels.size());
  for (const Channel& channel : channels) definitions.push_back({channel});
  for (u32 remaining_count = body.read_u16(); remaining_count > 0; --remaining_count) {
    const u32 channel_index = body.read_u16();
    body.require(channel_index < channels.size(), "cdef channel index ", channel_index,
                 " is out of range: the channel count is ", channels.size());
    definitions[channel_index].type = body.read_u16();
    definitions[channel_index].association = body.read_u16();
  }
  // Undefined channels follow the colour channels, and stand in for any that the box does not name.
  std::ranges::stable_sort(definitions, {}, [](const Definition& definition) {
    if (definition.type == kColorType) return std::pair(0, definition.association);
    return definition.is_opacity() ? std::pair(2, definition.association) : std::pair(1, 0U);
  });
  const auto opacity = std::ranges::find_if(definitions, &Definition::is_opacity);
  const size_t candidate_count = opacity - definitions.begin();
  if (candidate_count == 0) return make_default_channel_list(channels, model);
  const size_t named_count = std::ranges::count(definitions, kColorType, &Definition::type);
  const bool trusts_named_count =
      model == ColorModel::unknown ? named_count != 0 : model == ColorModel::gray && named_count == 1;
  const size_t color_count = trusts_named_count ? named_count : count_color_channels(model, candidate_count);

  ChannelList list{{}, AlphaMode::none, channels.size() - color_count};
  if (opacity != definitions.end()) {
    list.alpha = opacity->type == kPremultipliedType ? AlphaMode::premultiplied : AlphaMode::straight;
    --list.extra_count;
    std::rotate(definitions.begin() + color_count, opacity, opacity + 1);
  }
  for (const Definition& definition : definitions) list.channels.push_back(definition.channel);
  return list;
}

// The length of a jp2c box is often wrong, and the codestream delimits itself. So it counts only if it leads to EOC.
std::span<const u8> limit_to_box_length(std::span<const u8> bytes, u64 body_bytes) {
  const bool ends_with_eoc = body_bytes >= 2 && body_bytes <= bytes.size() &&
                             ByteReader(bytes.subspan(body_bytes - 2)).starts_with(static_cast<u16>(Marker::eoc));
  return ends_with_eoc ? bytes.first(body_bytes) : bytes;
}

}  // namespace

std::vector<Channel> make_identity_channels(size_t component_count) {
  std::vector<Channel> channels(component_count);
  for (u32 index = 0; index < component_count; ++index) channels[index].component_index = index;
  return channels;
}

ChannelList make_default_channel_list(std::vector<Channel> channels, ColorModel model) {
  const size_t other_count = channels.size() - count_color_channels(model, channels.size());
  // Without a colour model, several further channels may be the bands of a multispectral image.
  const bool has_extras = other_count > 1 && model != ColorModel::unknown && model != ColorModel::gray;
  return {std::move(channels), other_count == 0 || has_extras ? AlphaMode::none : AlphaMode::straight,
          has_extras ? other_count : 0};
}

Jp2Container::Jp2Container(std::span<const u8> bytes) : codestream(bytes) {
  if (bytes.size() > kMaxCodestreamBytes) {
    throw Error(ErrorCode::over_limit, "the frame has ", bytes.size(), " bytes, maximum ", kMaxCodestreamBytes);
  }
  const auto read_inner_box = [&](u32 type, const ByteReader& body) { read_header_box(type, body, *this); };
  ByteReader reader(bytes);
  std::optional<ByteReader> jpch_body, jplh_body;  // The first of each applies to the first codestream.
  u64 codestream_bytes = 0;
  while (!reader.starts_with(static_cast<u16>(Marker::soc))) {
    const BoxHeader box(reader);
    reader.require(box.start_offset != 0 || box.type == to_box_type("jP  ") || box.type == to_box_type("jp2c"),
                   "the data is not JPEG 2000: expected SOC, a signature box or a jp2c box");
    if (box.type == to_box_type("jp2c")) {
      codestream_bytes = box.length - std::min<u64>(box.length, reader.get_offset() - box.start_offset);
      break;
    }
    const ByteReader body = box.read_body(reader);
    if (box.type == to_box_type("jp2h")) for_each_box(body, read_inner_box);
    if (box.type == to_box_type("jpch") && !jpch_body) jpch_body = body;
    if (box.type == to_box_type("jplh") && !jplh_body) jplh_body = body;
    read_inner_box(box.type, body);  // Some writers put header boxes after jp2h instead of inside it.
  }
  for (const std::optional<ByteReader>& body : {jpch_body, jplh_body}) {
    if (body) for_each_box(*body, read_inner_box);
  }
  codestream =
      ByteReader(limit_to_box_length(reader.get_remaining_data(), codestream_bytes), "codestream", reader.get_offset());
}

ChannelList Jp2Container::resolve_channels(const SizParameters& siz, ColorModel model) {
  std::vector<Channel> channels = cmap_body && !palette.empty()
                                      ? read_cmap(*cmap_body, siz.components.size(), palette.size())
                                      : make_identity_channels(siz.components.size());
  if (color.is_inverted_bilevel && palette.empty() && siz.components[0] == ComponentParameters{1}) {
    palette = {{1, false, {1, 0}}};
    channels[0].palette_column = 0;
  }
  offset_signed_indices(siz, channels, palette);
  ChannelList list =
      cdef_body ? apply_cdef(*cdef_body, channels, model) : make_default_channel_list(std::move(channels), model);
  if (is_premultiplied && list.alpha != AlphaMode::none) list.alpha = AlphaMode::premultiplied;
  return list;
}

bool JpxHeaders::is_header_box(u32 type) {
  return type == to_box_type("jp2h") || type == to_box_type("jpch") || type == to_box_type("jplh");
}

void JpxHeaders::add_box(std::span<const u8> box) {
  constexpr size_t kMaxQueuedBytes = 1U << 22;
  ByteReader reader(box);
  const u32 type = BoxHeader(reader).type;
  if (type == to_box_type("jp2h")) {
    jp2h_box_.assign(box.begin(), box.end());
  } else if (queued_bytes_ < kMaxQueuedBytes) {
    (type == to_box_type("jpch") ? jpch_boxes_ : jplh_boxes_).emplace_back(box.begin(), box.end());
    queued_bytes_ += box.size();
  }
}

std::vector<u8> JpxHeaders::take_next_header() {
  std::vector<u8> header(std::begin(kSignatureBox), std::end(kSignatureBox));
  header.insert(header.end(), jp2h_box_.begin(), jp2h_box_.end());
  for (std::deque<std::vector<u8>>* boxes : {&jpch_boxes_, &jplh_boxes_}) {
    if (boxes->empty()) continue;
    header.insert(header.end(), boxes->front().begin(), boxes->front().end());
    queued_bytes_ -= boxes->front().size();
    boxes->pop_front();
  }
  return header;
}

}  // namespace j2k
