#include "container/mxf/format/picture_descriptor.h"

#include "codec/api/rsiz.h"
#include "container/mxf/format/packet.h"

namespace j2k::mxf {
namespace {

struct ColorLabel {
  ItemId item_id;
  u16 code;
  Ul label;
};

// Of several rows with one label, reading takes the first.
constexpr ColorLabel kColorLabels[] = {
    {ItemId::primaries, kPrimariesBt601, make_ul("04010106.04010101.03010000")},
    {ItemId::primaries, 7, make_ul("04010106.04010101.03010000")},  // SMPTE 240M.
    {ItemId::primaries, kPrimariesBt470, make_ul("04010106.04010101.03020000")},
    {ItemId::primaries, kPrimariesBt709, make_ul("04010106.04010101.03030000")},
    {ItemId::primaries, kPrimariesBt2020, make_ul("0401010d.04010101.03040000")},
    {ItemId::primaries, kPrimariesXyz, make_ul("0401010d.04010101.03050000")},
    {ItemId::primaries, kPrimariesDisplayP3, make_ul("0401010d.04010101.03060000")},
    {ItemId::transfer, kTransferGamma22, make_ul("04010101.04010101.01010000")},
    {ItemId::transfer, kTransferBt709, make_ul("04010101.04010101.01020000")},
    {ItemId::transfer, kTransferBt601, make_ul("04010101.04010101.01020000")},
    {ItemId::transfer, 7, make_ul("04010101.04010101.01030000")},  // SMPTE 240M.
    {ItemId::transfer, kTransferLinear, make_ul("04010106.04010101.01060000")},
    {ItemId::transfer, kTransferSt428, make_ul("04010108.04010101.01070000")},
    {ItemId::transfer, kTransferXvycc, make_ul("0401010d.04010101.01080000")},
    {ItemId::transfer, kTransferBt2020, make_ul("0401010e.04010101.01090000")},
    {ItemId::transfer, kTransferBt2020At12Bits, make_ul("0401010e.04010101.01090000")},
    {ItemId::transfer, kTransferPq, make_ul("0401010d.04010101.010a0000")},
    {ItemId::transfer, kTransferHlg, make_ul("0401010d.04010101.010b0000")},
    {ItemId::transfer, kTransferGamma26, make_ul("0401010d.04010101.010c0000")},
    {ItemId::transfer, kTransferSrgb, make_ul("0401010d.04010101.010d0000")},
    {ItemId::matrix, kMatrixBt601, make_ul("04010101.04010101.02010000")},
    {ItemId::matrix, kMatrixBt470, make_ul("04010101.04010101.02010000")},
    {ItemId::matrix, kMatrixIdentity, make_ul("0401010d.04010101.02050000")},
    {ItemId::matrix, kMatrixBt709, make_ul("04010101.04010101.02020000")},
    {ItemId::matrix, 7, make_ul("04010106.04010101.02030000")},  // SMPTE 240M.
    {ItemId::matrix, kMatrixBt2020, make_ul("0401010d.04010101.02060000")},
};

// The ColorSiting values of each site. Reading takes the first row.
struct SitingRow {
  u8 siting;
  ChromaSite site;
};
constexpr SitingRow kSitings[] = {{0, ChromaSite::top_left}, {1, ChromaSite::center},    {3, ChromaSite::center},
                                  {4, ChromaSite::top_left}, {5, ChromaSite::alternate}, {6, ChromaSite::left}};
constexpr u8 kUnknownSiting = 0xFF;

// The last two bytes of a coding label give the profile and the level.
constexpr size_t kCodingPrefixBytes = 14;
constexpr Ul kPart1Coding = make_ul("04010107.04010202.03010100"),
             kCinemaCoding = make_ul("04010109.04010202.03010100"),
             kProfileCoding = make_ul("0401010d.04010202.03010100"), kHtCoding = make_ul("0401010d.04010202.03010801");
constexpr u8 kLayoutCodeX = 0xD8;  // Y and Z follow.

void add_color_label(MetadataSet& descriptor, ItemId item_id, u16 code) {
  for (const ColorLabel& row : kColorLabels) {
    if (row.item_id == item_id && row.code == code) descriptor.add_label(item_id, row.label);
  }
}

u16 get_color_code(const MetadataSet& descriptor, ItemId item_id) {
  const Ul label = descriptor.get_label(item_id).value_or(Ul{});
  for (const ColorLabel& row : kColorLabels) {
    if (row.item_id == item_id && row.label.matches(label)) return row.code;
  }
  return kUnspecifiedCode;
}

Ul get_coding_label(u16 rsiz) {
  const RsizFields fields(rsiz);
  if (fields.is_ht) return kHtCoding;
  if (is_cinema_profile(rsiz)) return kCinemaCoding.with_byte(15, rsiz);
  const u32 main_level = fields.main_level.value_or(0);
  if (fields.sub_level) {
    // An IMF profile's labels count through the sublevels of each main level.
    constexpr u8 kFirstLabelOfLevel[] = {0x01, 0x02, 0x04, 0x06, 0x08, 0x0B, 0x0F, 0x14, 0x1A, 0x21, 0x29, 0x32, 0x3C};
    if (main_level + 1 >= std::size(kFirstLabelOfLevel)) return kPart1Coding;
    const u32 level = kFirstLabelOfLevel[main_level] + *fields.sub_level;
    if (level >= kFirstLabelOfLevel[main_level + 1]) return kPart1Coding;
    return kProfileCoding.with_byte(14, (rsiz >> 8) - 2).with_byte(15, level);
  }
  // Levels 1 to 5 have labels in the single-tile broadcast profile, and levels 6 and 7 in the reversible one.
  const bool has_broadcast_label = (rsiz >= 0x0101 && rsiz <= 0x0105) || rsiz == 0x0306 || rsiz == 0x0307;
  return has_broadcast_label ? kProfileCoding.with_byte(15, 0x10 + main_level) : kPart1Coding;
}

Bytes make_pixel_layout(const PictureTrack& picture) {
  const ColorModel model = picture.metadata.model;
  const std::string_view codes = model == ColorModel::yuv    ? "YUVA"
                                 : model == ColorModel::gray ? "YA"
                                 : model == ColorModel::xyz  ? "\xD8\xD9\xDA\x41"
                                                             : "RGBA";
  Bytes layout(16);
  for (size_t index = 0; index < std::min(codes.size(), picture.components.size()); ++index) {
    layout[2 * index] = codes[index];
    layout[2 * index + 1] = picture.components[index].depth;
  }
  return layout;
}

// The first lines of the two fields have an odd sum if the top field is stored first, and an even sum otherwise.
Bytes make_line_map(const PictureTrack& picture) {
  u32 first_line = 0, second_line = 0;
  if (picture.metadata.scan > Scan::progressive) {
    const bool is_625_line = picture.height == 576, is_525_line = picture.height == 486 || picture.height == 480;
    first_line = is_625_line ? 23 : 21;
    second_line = is_625_line ? 336 : is_525_line ? 284 : 584;
    if (picture.metadata.scan == Scan::bottom_field_first) --second_line;
  }
  return make_batch(4, write_fields({{first_line, 4}, {second_line, 4}}));
}

Scan parse_scan(const MetadataSet& descriptor) {
  const u64 layout = descriptor.get_integer(ItemId::frame_layout).value_or(UINT8_MAX);
  if (layout == kFullFrame || layout == kSegmentedFrame) return Scan::progressive;
  if (layout != kSeparateFields && layout != kMixedFields) return Scan::unspecified;
  bool is_top_stored_first = true;
  if (const auto lines = split_batch(descriptor.get_bytes(ItemId::video_line_map), 4); lines.size() == 2) {
    const u32 first_line = ByteReader(lines[0]).read_u32(), second_line = ByteReader(lines[1]).read_u32();
    if (first_line != 0 && second_line != 0) is_top_stored_first = (first_line + second_line) % 2 == 1;
  }
  const bool is_second_shown_first = descriptor.get_integer(ItemId::field_dominance) == 2;
  return is_top_stored_first != is_second_shown_first ? Scan::top_field_first : Scan::bottom_field_first;
}

void add_mastering_display(MetadataSet& descriptor, const MasteringDisplay& display) {
  Bytes coordinates;
  for (const u16 coordinate : display.chromaticities) append_fields(coordinates, {{coordinate, 2}});
  descriptor.add_bytes(ItemId::mastering_primaries, std::span(coordinates).first(12))
      .add_bytes(ItemId::mastering_white_point, std::span(coordinates).last(4))
      .add_integer(ItemId::mastering_max_luminance, display.max_luminance)
      .add_integer(ItemId::mastering_min_luminance, display.min_luminance);
}

std::optional<MasteringDisplay> parse_mastering_display(const MetadataSet& descriptor) {
  ByteReader primaries(descriptor.get_bytes(ItemId::mastering_primaries));
  ByteReader white_point(descriptor.get_bytes(ItemId::mastering_white_point));
  if (primaries.get_remaining_bytes() != 12 || white_point.get_remaining_bytes() != 4) return std::nullopt;
  using Point = std::array<u16, 2>;
  std::array<Point, 3> points = {};
  for (Point& point : points) point = {primaries.read_u16(), primaries.read_u16()};
  // ST 2067-21 recommends green, blue, red, but other orders occur. Red has the largest x, and green the larger y.
  std::ranges::sort(points, std::greater());
  if (points[1][1] < points[2][1]) std::swap(points[1], points[2]);
  return MasteringDisplay{{points[0][0], points[0][1], points[1][0], points[1][1], points[2][0], points[2][1],
                           white_point.read_u16(), white_point.read_u16()},
                          static_cast<u32>(descriptor.get_integer(ItemId::mastering_max_luminance).value_or(0)),
                          static_cast<u32>(descriptor.get_integer(ItemId::mastering_min_luminance).value_or(0))};
}

void add_sample_items(MetadataSet& descriptor, const PictureTrack& picture, Flavor flavor) {
  const PictureMetadata& metadata = picture.metadata;
  const u32 depth = picture.components[0].depth;
  const bool is_ycbcr = descriptor.id == SetId::cdci_descriptor;
  const bool is_limited = metadata.range == ColorRange::limited || (is_ycbcr && metadata.range != ColorRange::full);
  const auto scale_level = [&](u32 level_at_8_bits) { return level_at_8_bits << depth >> 8; };
  const u32 black = is_limited ? scale_level(16) : 0, white = is_limited ? scale_level(235) : (1U << depth) - 1;
  if (!is_ycbcr) {
    descriptor.add_integer(ItemId::component_max_ref, white).add_integer(ItemId::component_min_ref, black);
    if (flavor != Flavor::dcp) descriptor.add_integer(ItemId::scanning_direction, 0);
    descriptor.add_bytes(ItemId::pixel_layout, flavor == Flavor::dcp ? Bytes(16) : make_pixel_layout(picture));
    return;
  }
  const ComponentInfo& chroma = picture.components[1];
  // Without vertical subsampling, only the horizontal position counts.
  ChromaSite site = metadata.chroma_site;
  if (chroma.sub_y == 1) {
    const bool is_centered = chroma.sub_x > 1 && (site == ChromaSite::center || site == ChromaSite::top);
    site = is_centered ? ChromaSite::center : ChromaSite::top_left;
  }
  const SitingRow* siting = std::ranges::find(kSitings, site, &SitingRow::site);
  add_color_label(descriptor, ItemId::matrix, metadata.matrix);
  descriptor.add_integer(ItemId::component_depth, depth)
      .add_integer(ItemId::horizontal_subsampling, chroma.sub_x)
      .add_integer(ItemId::vertical_subsampling, chroma.sub_y)
      .add_integer(ItemId::color_siting, siting == std::end(kSitings) ? kUnknownSiting : siting->siting)
      .add_integer(ItemId::black_level, black)
      .add_integer(ItemId::white_level, white)
      .add_integer(ItemId::color_range, is_limited ? scale_level(224) + 1 : 1U << depth);
  if (picture.components.size() > 3) descriptor.add_integer(ItemId::alpha_depth, picture.components[3].depth);
}

PictureMetadata parse_color_items(const MetadataSet& descriptor, const PictureTrack& picture) {
  const Ul coding = descriptor.get_label(ItemId::picture_coding).value_or(Ul{});
  const bool has_cinema_label = coding.matches(kCinemaCoding, 15) && is_cinema_profile(coding.bytes[15]);
  const std::span<const u8> layout = descriptor.get_bytes(ItemId::pixel_layout);
  const u8 first_code = layout.empty() ? 0 : layout[0];
  if (first_code == kLayoutCodeX) return kXyzMetadata;
  if (has_cinema_label && (picture.components.empty() || picture.components[0].depth == 12)) return kXyzMetadata;

  PictureMetadata metadata;
  const bool is_cdci = descriptor.id == SetId::cdci_descriptor;
  const bool is_gray = !picture.components.empty() && picture.components.size() < 3;
  // FFmpeg describes RGB by a CDCI descriptor with the identity matrix.
  const u16 matrix = get_color_code(descriptor, ItemId::matrix);
  const bool is_ycbcr = is_cdci ? matrix != kMatrixIdentity : first_code == 'Y';
  metadata.model = is_gray ? ColorModel::gray : is_ycbcr ? ColorModel::yuv : ColorModel::rgb;
  metadata.primaries = get_color_code(descriptor, ItemId::primaries);
  metadata.transfer = get_color_code(descriptor, ItemId::transfer);
  if (const auto black = descriptor.get_integer(is_cdci ? ItemId::black_level : ItemId::component_min_ref)) {
    metadata.range = *black > 0 ? ColorRange::limited : ColorRange::full;
  }
  if (metadata.model == ColorModel::yuv) metadata.matrix = matrix;
  const u64 siting_value = descriptor.get_integer(ItemId::color_siting).value_or(kUnknownSiting);
  const SitingRow* siting = std::ranges::find(kSitings, siting_value, &SitingRow::siting);
  if (siting != std::end(kSitings) && descriptor.get_integer(ItemId::horizontal_subsampling) > 1) {
    const bool has_full_height = descriptor.get_integer(ItemId::vertical_subsampling) <= 1;
    metadata.chroma_site = siting->site == ChromaSite::top_left && has_full_height ? ChromaSite::left : siting->site;
  }
  metadata.mastering_display = parse_mastering_display(descriptor);
  return metadata;
}

}  // namespace

Ul get_picture_container(const PictureTrack& picture, Flavor flavor) {
  if (picture.metadata.unit == PictureUnit::field) {
    return kJpeg2000Container.with_byte(kWrappingIndex, kWrappingFieldPerPacket);
  }
  if (flavor == Flavor::imf) return kJpeg2000Container.with_byte(kWrappingIndex, kWrappingProgressive);
  // This is the only frame wrapping that cinema servers and GStreamer's mxfdemux know.
  return kJpeg2000Container.with_byte(Ul::kVersionIndex, 7).with_byte(kWrappingIndex, kWrappingUndefined);
}

MetadataSet make_picture_descriptor(const PictureTrack& picture, const HeaderSegments& main_header, Flavor flavor) {
  const PictureMetadata& metadata = picture.metadata;
  MetadataSet descriptor =
      MetadataSet::create(metadata.model == ColorModel::yuv ? SetId::cdci_descriptor : SetId::rgba_descriptor);
  // FFmpeg and MediaInfo recognise interlace only from SeparateFields, even if a codestream interleaves the fields.
  const bool is_interlaced = metadata.scan > Scan::progressive;
  const u32 stored_height = is_interlaced ? ceil_div(picture.height, 2U) : picture.height;
  descriptor.add_integer(ItemId::frame_layout, is_interlaced ? kSeparateFields : kFullFrame)
      .add_integer(ItemId::stored_width, picture.width)
      .add_integer(ItemId::stored_height, stored_height)
      .add_rational(ItemId::aspect_ratio, picture.aspect_ratio)
      .add_label(ItemId::picture_coding, get_coding_label(picture.rsiz));
  MetadataSet sub_descriptor = main_header.make_sub_descriptor();
  if (flavor != Flavor::dcp) {
    descriptor.add_bytes(ItemId::video_line_map, make_line_map(picture));
    if (is_interlaced) descriptor.add_integer(ItemId::field_dominance, 1).add_integer(ItemId::display_f2_offset, 0);
    add_color_label(descriptor, ItemId::transfer, metadata.transfer);
    add_color_label(descriptor, ItemId::primaries, metadata.primaries);
    if (metadata.mastering_display) add_mastering_display(descriptor, *metadata.mastering_display);
    sub_descriptor.add_bytes(ItemId::j2c_layout, make_pixel_layout(picture));
  }
  add_sample_items(descriptor, picture, flavor);
  descriptor.add_child(ItemId::sub_descriptors, std::move(sub_descriptor));
  if (picture.is_stereoscopic) {
    descriptor.add_child(ItemId::sub_descriptors, MetadataSet::create(SetId::stereoscopic_sub_descriptor));
  }
  return descriptor;
}

bool is_jpeg2000_descriptor(const MetadataSet& descriptor) {
  if (descriptor.id != SetId::rgba_descriptor && descriptor.id != SetId::cdci_descriptor) return false;
  return descriptor.get_label(ItemId::container_format).value_or(Ul{}).matches(kJpeg2000Container, kWrappingIndex) ||
         descriptor.get_label(ItemId::picture_coding).value_or(Ul{}).matches(kPart1Coding, kCodingPrefixBytes) ||
         descriptor.find_child(ItemId::sub_descriptors, SetId::jpeg2000_sub_descriptor);
}

PictureTrack parse_picture_descriptor(const MetadataSet& descriptor) {
  PictureTrack picture;
  const auto get_size = [&](ItemId id) {
    return static_cast<u32>(std::min<u64>(descriptor.get_integer(id).value_or(0), kMaxDimension));
  };
  picture.width = get_size(ItemId::stored_width);
  picture.height = get_size(ItemId::stored_height);
  if (const MetadataSet* j2k = descriptor.find_child(ItemId::sub_descriptors, SetId::jpeg2000_sub_descriptor)) {
    picture.rsiz = static_cast<u16>(j2k->get_integer(ItemId::rsiz).value_or(0));
    for (const std::span<const u8> sizing : split_batch(j2k->get_bytes(ItemId::component_sizing), 3)) {
      const u8 sub_x = std::max<u8>(sizing[1], 1), sub_y = std::max<u8>(sizing[2], 1);
      picture.components.push_back({ceil_div(picture.width, sub_x), ceil_div(picture.height, sub_y),
                                    static_cast<u8>((sizing[0] & 0x7F) + 1), sizing[0] >= 0x80, sub_x, sub_y});
    }
  }
  if (descriptor.get_integer(ItemId::frame_layout) == kSeparateFields) picture.height *= 2;
  const Rational aspect_ratio = descriptor.get_rational(ItemId::aspect_ratio).value_or(Rational{});
  picture.aspect_ratio = make_rational(aspect_ratio.numerator, aspect_ratio.denominator);
  picture.is_stereoscopic =
      descriptor.find_child(ItemId::sub_descriptors, SetId::stereoscopic_sub_descriptor) != nullptr;
  picture.metadata = parse_color_items(descriptor, picture);
  picture.metadata.scan = parse_scan(descriptor);
  return picture;
}

}  // namespace j2k::mxf
