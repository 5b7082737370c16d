#include "codec/api/picture.h"

#include <algorithm>

#include "codec/api/size_limits.h"
#include "codec/runtime/error.h"

namespace j2k {
namespace {

void validate_packing(const PictureFormat& format) {
  const auto require = [](bool condition, const auto&... parts) {
    if (!condition) throw Error(ErrorCode::invalid_argument, "invalid packed format: ", parts...);
  };
  const u32 slot_count = format.packing.slots_per_word;
  const u32 period = format.get_period();
  require(slot_count == 3 || slot_count == 4, "slots_per_word is ", slot_count, ", expected 3 or 4");
  require(period >= slot_count && period <= 4, "the largest component step is ", period, ", expected ", slot_count,
          " to 4");
  require(format.packing.shift == 0 || (format.packing.shift == 2 && slot_count == 3), "shift is ",
          +format.packing.shift, ", expected 0, or 2 with three slots");
  require(!format.padding_component, "a padding component is not allowed");
  u32 used_mask = 0;
  for (size_t index = 0; index < format.components.size(); ++index) {
    const ComponentFormat& c = format.components[index];
    const u32 start_mask = c.get_start_mask(period);
    const u32 slot_bits = format.get_slot_bits(c);
    require(start_mask != 0, "component ", index, " has offset=", +c.offset, ", step=", +c.sample_stride,
            "; required: offset < step, and step divides ", period);
    require((start_mask & used_mask) == 0, "component ", index, " (offset=", +c.offset, ", step=", +c.sample_stride,
            ") overlaps another component");
    require(c.plane_index == 0 && c.sub_y == 1, "component ", index, " has plane=", c.plane_index, ", sub_y=", +c.sub_y,
            "; required: plane=0, sub_y=1");
    require(c.depth >= 1 && c.depth <= slot_bits, "component ", index, " has ", +c.depth, " bits, expected 1 to ",
            slot_bits);
    used_mask |= start_mask;
  }
}

}  // namespace

uint32_t ComponentFormat::get_start_mask(uint32_t period) const {
  if (offset >= sample_stride || period % sample_stride != 0) return 0;
  u32 start_mask = 0;
  for (u32 position = offset; position < period; position += sample_stride) start_mask |= 1U << position;
  return start_mask;
}

std::vector<PlaneSize> PictureFormat::get_plane_sizes() const {
  std::vector<PlaneSize> sizes;
  for (const ComponentFormat& c : components) {
    sizes.resize(std::max<size_t>(sizes.size(), c.plane_index + 1U));
    PlaneSize& size = sizes[c.plane_index];
    const size_t last_sample_end =
        is_packed() ? c.offset + 1 : std::max<size_t>(c.sample_stride, c.offset + c.word_bytes);
    size.row_bytes =
        std::max(size.row_bytes, (ceil_div(size_t{width}, c.sub_x) - 1) * c.sample_stride + last_sample_end);
    size.row_count = std::max(size.row_count, ceil_div(size_t{height}, c.sub_y));
  }
  if (is_packed()) sizes[0].row_bytes = 4 * ceil_div(sizes[0].row_bytes, packing.slots_per_word);
  return sizes;
}

uint32_t PictureFormat::get_period() const {
  return std::ranges::max(components, {}, &ComponentFormat::sample_stride).sample_stride;
}

uint32_t PictureFormat::get_slot_bits(const ComponentFormat& component) const {
  return packing.slots_per_word == 4 && (component.get_start_mask(get_period()) & 0b1000) != 0 ? 2 : 10;
}

uint64_t PictureFormat::get_sample_count() const {
  u64 count = 0;
  for (const ComponentFormat& c : components) count += ceil_div(u64{width}, c.sub_x) * ceil_div(u64{height}, c.sub_y);
  return count;
}

bool PictureFormat::has_floats() const { return std::ranges::any_of(components, &ComponentFormat::is_float); }

void PictureFormat::validate() const {
  if (width == 0 || height == 0)
    throw Error(ErrorCode::invalid_argument, "a frame of ", width, "x", height, " is empty: the minimum size is 1x1");
  if (width > kMaxDimension || height > kMaxDimension || u64{width} * height > kMaxPixels) {
    throw Error(ErrorCode::over_limit, "a frame of ", width, "x", height, " is too large: the limits are ",
                kMaxDimension, " per dimension and ", kMaxPixels, " pixels");
  }
  if (components.empty() || components.size() > kMaxComponents) {
    throw Error(ErrorCode::invalid_argument, "a format must have 1 to ", kMaxComponents, " components, not ",
                components.size());
  }
  for (size_t index = 0; index < components.size(); ++index) {
    const ComponentFormat& c = components[index];
    if (c.sub_x == 0 || c.sub_y == 0) {
      throw Error(ErrorCode::invalid_argument, "component ", index, " has subsampling factors ", +c.sub_x, "x",
                  +c.sub_y, ", minimum 1x1");
    }
    if (c.is_float && (c.depth != kHalfFloatDepth || !c.is_signed)) {
      throw Error(ErrorCode::invalid_argument, "component ", index, " has is_float and a depth of ", +c.depth,
                  ", but half floats are signed and have ", kHalfFloatDepth, " bits");
    }
  }
  if (is_packed()) return validate_packing(*this);
  for (size_t index = 0; index < components.size(); ++index) {
    const ComponentFormat& c = components[index];
    if (c.word_bytes < 1 || c.word_bytes > 2 || c.depth < 1 || c.depth + c.shift > 8 * c.word_bytes ||
        c.sample_stride < c.word_bytes) {
      throw Error(ErrorCode::invalid_argument, "component ", index, " has depth=", +c.depth, " bits, shift=", +c.shift,
                  ", bytes=", +c.word_bytes, ", step=", +c.sample_stride,
                  "; required: bytes is 1 or 2, depth >= 1, depth + shift <= 8 * bytes, step >= bytes");
    }
    if (packing.big_endian && (c.word_bytes != 2 || (c.offset | c.sample_stride) % 2 != 0)) {
      throw Error(ErrorCode::invalid_argument, "component ", index, " has bytes=", +c.word_bytes,
                  ", offset=", +c.offset, ", step=", +c.sample_stride,
                  "; big_endian requires bytes=2, and an even offset and step");
    }
  }
}

void Picture::validate(const PictureFormat& format) const {
  const std::vector<PlaneSize> sizes = format.get_plane_sizes();
  if (planes.size() != sizes.size()) {
    throw Error({ErrorCode::invalid_argument, ErrorScope::frame}, "the format has ", sizes.size(), " planes, not ",
                planes.size());
  }
  for (size_t index = 0; index < planes.size(); ++index) {
    const Plane& plane = planes[index];
    const auto [row_bytes, row_count] = sizes[index];
    if (row_count == 0) continue;
    if (plane.data == nullptr)
      throw Error({ErrorCode::invalid_argument, ErrorScope::frame}, "plane ", index, ": the data pointer is null");
    if (plane.pitch < static_cast<ptrdiff_t>(row_bytes)) {
      throw Error({ErrorCode::invalid_argument, ErrorScope::frame}, "plane ", index, ": the pitch of ", plane.pitch,
                  " bytes is shorter than a row of ", row_bytes, " bytes");
    }
    // The check divides, because row_count * pitch can overflow.
    if (plane.size < row_bytes || (plane.size - row_bytes) / plane.pitch < row_count - 1) {
      throw Error({ErrorCode::invalid_argument, ErrorScope::frame}, "plane ", index, " exceeds its buffer: ", row_count,
                  " rows of ", row_bytes, " bytes at a pitch of ", plane.pitch, " do not fit in ", plane.size,
                  " bytes");
    }
    if (plane.pitch > INT32_MAX)
      throw Error(ErrorCode::over_limit, "plane ", index, ": the pitch is ", plane.pitch, " bytes, maximum ",
                  INT32_MAX);
  }
}

}  // namespace j2k
