#include "image/dpx_header.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>

#include "image/color_labels.h"

namespace j2k {
namespace {

constexpr size_t kDpxGenericHeaderBytes = 1664;
constexpr u32 kDpxUndefined = 0xFFFFFFFF;

// The values are byte offsets. The fields from `data_sign` to `line_padding` are those of the first image element.
enum class DpxField : u16 {
  data_offset = 4,
  version = 8,
  file_size = 16,
  creator = 160,
  encryption_key = 660,
  datum_direction = 668,
  orientation = 768,
  element_count = 770,
  width = 772,
  height = 776,
  data_sign = 780,
  reference_low_code = 784,
  reference_high_code = 792,
  descriptor = 800,
  transfer = 801,
  colorimetric = 802,
  depth = 803,
  packing = 804,
  encoding = 806,
  line_padding = 812,
  aspect_ratio_x = 1628,
  aspect_ratio_y = 1632,
  black_level_code = 1952,
  white_level_code = 1964,
};

class DpxFields {
 public:
  explicit DpxFields(std::span<const u8> bytes) : bytes_(bytes) {}

  bool is_big_endian() const { return bytes_[0] == 'S'; }
  u32 get_u8(DpxField field) const { return get_integer(field, 1); }
  u32 get_u16(DpxField field) const { return get_integer(field, 2); }
  u32 get_u32(DpxField field) const { return get_integer(field, 4); }
  u32 get_u32_or_zero(DpxField field) const { return get_u32(field) == kDpxUndefined ? 0 : get_u32(field); }
  float get_float(DpxField field) const { return std::bit_cast<float>(get_u32(field)); }
  bool has_text(DpxField field, std::string_view text) const {
    return std::ranges::equal(bytes_.subspan(static_cast<size_t>(field), text.size()), text);
  }

 private:
  u32 get_integer(DpxField field, size_t byte_count) const {
    u32 value = 0;
    for (size_t index = 0; index < byte_count; ++index)
      value = value << 8 | bytes_[static_cast<size_t>(field) + (is_big_endian() ? index : byte_count - 1 - index)];
    return value;
  }

  std::span<const u8> bytes_;
};

template <class... Parts>
void require_dpx_support(bool is_supported, const Parts&... parts) {
  if (!is_supported) throw Error(ErrorCode::unsupported, "unsupported DPX file: ", parts...);
}

constexpr u32 kDpxLuma = 6, kDpxAbgr = 52;

// ST 268-2 has descriptors of its own for RGB and RGBA. In its files, the older ones imply another component order.
u32 count_dpx_components(u32 descriptor, bool is_st268_2) {
  const u32 rgb_descriptor = is_st268_2 ? 56 : 50, rgba_descriptor = rgb_descriptor + 1;
  if (descriptor == rgb_descriptor) return 3;
  if (descriptor == rgba_descriptor || (descriptor == kDpxAbgr && !is_st268_2)) return 4;
  const bool is_ycbcr = descriptor >= 100 && descriptor <= 105;
  // 1 to 4 are a single red, green, blue or alpha component.
  require_dpx_support(descriptor == kDpxLuma || (descriptor >= 1 && descriptor <= 4), "the descriptor is ", descriptor,
                      is_ycbcr ? " (YCbCr)" : "", "; expected luma (", kDpxLuma, "), RGB (", rgb_descriptor,
                      ") or RGBA (", rgba_descriptor, ")");
  return 1;
}

void check_dpx_encoding(const DpxFields& fields) {
  const u32 element_count = fields.get_u16(DpxField::element_count), depth = fields.get_u8(DpxField::depth);
  require_dpx_support(fields.get_u32_or_zero(DpxField::encryption_key) == 0, "it is encrypted");
  require_dpx_support(element_count <= 1, "it has ", element_count, " image elements; expected 1");
  require_dpx_support(fields.get_u16(DpxField::encoding) != 1, "it is run-length encoded");
  require_dpx_support(depth == 8 || depth == 10 || depth == 12 || depth == 16, "the depth is ", depth,
                      depth >= 32 ? " bits (floating point)" : " bits", "; expected 8, 10, 12 or 16");
  require_dpx_support(fields.get_u32(DpxField::data_sign) != 1, "its samples are signed");
}

void read_dpx_format(const DpxFields& fields, DpxHeader& header) {
  const FrameSize size{fields.get_u32(DpxField::width), fields.get_u32(DpxField::height)};
  check_image_size(size.width, size.height);
  const u32 descriptor = fields.get_u8(DpxField::descriptor), depth = fields.get_u8(DpxField::depth);
  const bool is_st268_2 = fields.has_text(DpxField::version, "V2.0HDR");
  const u32 component_count = count_dpx_components(descriptor, is_st268_2);
  // Its 12-bit luma and RGBA samples are not stored as the header states.
  require_dpx_support(depth != 12 || component_count == 3 || !fields.has_text(DpxField::creator, "https://imagemagick"),
                      "ImageMagick writes invalid 12-bit luma and RGBA; use 16 bits");
  const bool is_whole_bytes = depth % 8 == 0;
  const u32 packing = is_whole_bytes ? 0 : fields.get_u16(DpxField::packing);
  require_dpx_support(packing <= 2, "the packing is ", packing, "; expected 0, 1 or 2");
  header.packing = static_cast<DpxPacking>(packing);
  const bool is_filled = header.packing != DpxPacking::packed;
  const bool is_method_a = header.packing == DpxPacking::filled_method_a;

  // ST 268-2 states which end of a word has the first sample. Before it, that followed from the other fields.
  if (is_st268_2) {
    const bool is_msb_first =
        is_filled && depth == 10 ? component_count > 1 : (is_filled || is_whole_bytes) && header.is_big_endian;
    const u32 direction = fields.get_u8(DpxField::datum_direction);
    require_dpx_support(direction == u32{is_msb_first}, "the datum mapping direction is ", direction, "; expected ",
                        u32{is_msb_first}, " for this depth, packing and byte order");
  }

  PictureFormat& format = header.image.format = make_interleaved_format(size, component_count, component_count, depth);
  if (depth == 10 && is_filled && component_count == 3) {
    format.packing = {.slots_per_word = 3, .big_endian = header.is_big_endian};
    format.packing.shift = is_method_a ? 2 : 0;
    for (u8 index = 0; index < 3; ++index) {
      format.components[index].offset = 2 - index;
      format.components[index].sample_stride = 3;
    }
  } else if (is_whole_bytes || (depth == 12 && is_filled)) {
    format.packing.big_endian = header.is_big_endian && depth > 8;
    for (ComponentFormat& component : format.components) component.shift = is_method_a ? 4 : 0;
  } else {
    header.needs_unpacking = true;
  }
  if (descriptor == kDpxAbgr) std::ranges::reverse(format.components);
}

// The standard starts each line at a 32-bit word. Several writers do not, which only the file's size reveals.
void locate_dpx_lines(const DpxFields& fields, u64 file_size, DpxHeader& header) {
  const PictureFormat& format = header.image.format;
  const u64 line_sample_count = u64{format.width} * format.components.size(), depth = format.components[0].depth;
  const bool has_three_samples_per_word = depth == 10 && header.packing != DpxPacking::packed;
  const u64 line_bytes = has_three_samples_per_word ? 4 * ceil_div(line_sample_count, 3)
                         : header.needs_unpacking   ? 4 * ceil_div(line_sample_count * depth, 32)
                                                    : format.get_plane_sizes()[0].row_bytes;
  const u64 line_padding = fields.get_u32_or_zero(DpxField::line_padding);
  const auto get_end_offset = [&] { return header.data_offset + header.data_bytes; };
  const auto set_line_bytes = [&](u64 bytes) {
    header.line_pitch = bytes + line_padding;
    header.data_bytes = header.line_pitch * format.height - line_padding;
  };

  set_line_bytes(round_up(line_bytes, 4));
  const u64 standard_file_size = get_end_offset();
  if (standard_file_size <= file_size) return;
  if (has_three_samples_per_word && header.needs_unpacking && line_padding == 0) {
    header.line_pitch = 0;
    header.data_bytes = 4 * ceil_div(line_sample_count * format.height, 3);
  } else {
    set_line_bytes(line_bytes);
  }
  const u64 stated_file_size = fields.get_u32(DpxField::file_size);
  const bool is_complete =
      stated_file_size == file_size || (get_end_offset() == file_size && stated_file_size != standard_file_size);
  if (get_end_offset() > file_size || !is_complete) {
    throw Error(ErrorCode::truncated, "the file is truncated: it has ", file_size, " bytes, but its DPX header needs ",
                standard_file_size);
  }
}

// The codes are those of ST 268-1 up to 13, and of ST 268-2 after that.
u16 to_h273_transfer(u32 transfer, u32 colorimetric) {
  switch (transfer) {
    case 1:   // Printing density.
    case 3:   // Logarithmic.
    case 13:  // ADX.
      return kTransferLogarithmic;
    case 2:
      // The colorimetric code 2 is not defined. GraphicsMagick and older FFmpeg write this pair for any picture.
      return colorimetric == 2 ? kUnspecifiedCode : kTransferLinear;
    case 5:
    case 6:
    case 16:
      return kTransferBt709;
    case 7:
    case 8:
    case 9:
      return kTransferBt601;
    case 10:
      return kTransferGamma28;
    case 14:
    case 15:
      return 14;  // BT.2020.
    case 17:
    case 18:
      return 16;  // PQ.
    case 19:
    case 20:
      return 18;  // HLG.
    case 21:
      return kTransferGamma26;
    case 22:
      return kTransferSrgb;
    default:
      return kUnspecifiedCode;
  }
}

u16 to_h273_primaries(u32 colorimetric) {
  switch (colorimetric) {
    case 5:
    case 6:
      return kPrimariesBt709;
    case 7:
    case 10:
      return kPrimariesBt470;
    case 8:
    case 9:
      return kPrimariesBt601;
    case 14:
      return kPrimariesBt2020;
    case 15:
      return kPrimariesDisplayP3;
    case 16:
      return kPrimariesDciP3;
    default:
      return kUnspecifiedCode;
  }
}

ColorLabels read_dpx_labels(const DpxFields& fields, bool has_industry_header) {
  const u32 colorimetric = fields.get_u8(DpxField::colorimetric), depth = fields.get_u8(DpxField::depth);
  ColorLabels labels{{.primaries = to_h273_primaries(colorimetric),
                      .transfer = to_h273_transfer(fields.get_u8(DpxField::transfer), colorimetric)}};
  if (colorimetric == 17) labels.unidentified_color_space = "the P3-D60 primaries";
  if (colorimetric == 18) labels.unidentified_color_space = "the ACES primaries";

  const u32 low_code = fields.get_u32(DpxField::reference_low_code);
  const u32 high_code = fields.get_u32(DpxField::reference_high_code);
  const bool has_cineon_levels = depth >= 10 && low_code >> (depth - 10) == 95 && high_code >> (depth - 10) == 685;
  if (has_cineon_levels && labels.metadata.transfer == kUnspecifiedCode)
    labels.metadata.transfer = kTransferLogarithmic;
  // Writers extend the 8-bit levels in different ways: white is 940 or 943 in 10 bits.
  const auto is_limited_range = [scale = 1 << (depth - 8)](double black, double white) {
    return std::floor(black / scale) == 16 && std::floor(white / scale) == 235;
  };
  if (is_limited_range(low_code, high_code) ||
      (has_industry_header &&
       is_limited_range(fields.get_float(DpxField::black_level_code), fields.get_float(DpxField::white_level_code)))) {
    labels.metadata.range = ColorRange::limited;
  }
  return labels;
}

}  // namespace

DpxHeader parse_dpx_header(std::span<const u8> bytes, u64 file_size) {
  if (bytes.size() < kDpxGenericHeaderBytes) {
    throw Error(ErrorCode::truncated, "the file is truncated: it has ", bytes.size(), " bytes, but a DPX header needs ",
                kDpxGenericHeaderBytes);
  }
  const DpxFields fields(bytes);
  DpxHeader header;
  header.is_big_endian = fields.is_big_endian();
  header.data_offset = fields.get_u32(DpxField::data_offset);
  if (header.data_offset < kDpxGenericHeaderBytes) {
    throw Error(ErrorCode::malformed, "the DPX image data offset is ", header.data_offset, ", minimum ",
                kDpxGenericHeaderBytes);
  }
  check_dpx_encoding(fields);
  read_dpx_format(fields, header);
  locate_dpx_lines(fields, file_size, header);
  header.image.labels = read_dpx_labels(fields, std::min<u64>(header.data_offset, bytes.size()) >= kDpxHeaderBytes);

  if (const u32 code = fields.get_u16(DpxField::orientation); code < 8)
    header.orientation = {(code & 4) != 0, (code & 1) != 0, (code & 2) != 0};
  const double aspect_x = fields.get_u32_or_zero(DpxField::aspect_ratio_x);
  const double aspect_y = fields.get_u32_or_zero(DpxField::aspect_ratio_y);
  if (aspect_x > 0 && aspect_y > 0) header.image.pixel_aspect_ratio = aspect_x / aspect_y;
  return header;
}

}  // namespace j2k
