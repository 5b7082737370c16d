#include "codec/pixel/device_picture.h"

#include <algorithm>
#include <utility>

#include "codec/pixel/byte_swap_kernel.h"
#include "codec/pixel/repack_kernel.h"
#include "codec/runtime/error.h"
#include "codec/runtime/kernel.h"
#include "codec/runtime/scratch_plan.h"

namespace j2k {
namespace {

// Returns true if the plane of the last component has two to four components, which use all of its bytes.
bool is_interleaved(const PictureFormat& format) {
  const ComponentFormat& last = format.components.back();
  const u32 sample_bytes = last.word_bytes;
  const u32 period = format.get_period();
  if (period > 4 * sample_bytes) return false;
  u32 component_count = 0;
  u32 used_byte_mask = 0;
  for (const ComponentFormat& c : format.components) {
    if (c.plane_index != last.plane_index) continue;
    if (c.word_bytes != sample_bytes || c.sub_y != last.sub_y || (c.offset | c.sample_stride) % sample_bytes != 0)
      return false;
    const u32 component_mask = c.get_start_mask(period) * ((1U << sample_bytes) - 1);
    if (component_mask == 0 || (component_mask & used_byte_mask) != 0) return false;
    used_byte_mask |= component_mask;
    ++component_count;
  }
  return component_count >= 2 && component_count <= 4 && used_byte_mask == (1U << period) - 1;
}

// The DWT reads pixels of up to 4 bytes with vector accesses, but writes only 8-bit RGB with them.
bool needs_repacking(const PictureFormat& format, CodecDirection direction) {
  const bool is_rgb = format.color == ColorModel::rgb && format.components.size() == 3;
  const bool is_direct = format.get_period() <= 4 && (direction == CodecDirection::encode || is_rgb);
  return format.is_packed() || (!is_direct && is_interleaved(format));
}

// Returns SampleView::excess_bit_count for each component. Those bits end with the sample's word or slot, or at the
// next component in the word.
std::vector<u8> count_excess_bits(const PictureFormat& format) {
  const auto get_position = [](const ComponentFormat& c) { return std::pair(c.plane_index, 8U * c.offset + c.shift); };
  std::vector<std::pair<u16, u32>> positions(format.components.size());
  std::ranges::transform(format.components, positions.begin(), get_position);
  if (format.padding_component) positions.push_back(get_position(*format.padding_component));
  std::ranges::sort(positions);
  std::vector<u8> counts;
  counts.reserve(format.components.size());
  for (const ComponentFormat& c : format.components) {
    u32 field_bits = format.is_packed() ? format.get_slot_bits(c) : 8U * c.word_bytes - c.shift;
    const auto next = std::ranges::upper_bound(positions, get_position(c));
    if (!format.is_packed() && next != positions.end() && next->first == c.plane_index)
      field_bits = std::min(field_bits, next->second - get_position(c).second);
    counts.push_back(std::max<u32>(field_bits, c.depth) - c.depth);
  }
  return counts;
}

}  // namespace

Picture prepare_picture(Picture picture, const PictureFormat& format, Device& device) {
  picture.validate(format);
  if (device.is_host() && picture.memory == Memory::device) {
    throw Error(ErrorCode::invalid_argument,
                "the picture is in device memory, but the CPU backend requires host memory");
  }
  if (picture.stream != nullptr) picture.ready_event = device.record_event(picture.stream);
  return picture;
}

DevicePicture::DevicePicture(Device& device, const PictureFormat& format, CodecDirection direction, Stats& stats)
    : is_host_device_(device.is_host()),
      needs_repacking_(needs_repacking(format, direction)),
      format_(format),
      plane_sizes_(format.get_plane_sizes()),
      excess_bit_counts_(count_excess_bits(format)),
      stats_(stats),
      copy_arena_(device),
      swapped_arena_(device),
      unpacked_arena_(device) {}

std::vector<Plane> DevicePicture::allocate_planes(Arena& arena) const {
  std::vector<Plane> planes(plane_sizes_.size());
  ScratchPlan scratch;
  for (size_t index = 0; index < planes.size(); ++index) {
    planes[index].pitch = static_cast<ptrdiff_t>(round_up(plane_sizes_[index].row_bytes, 128));
    scratch.add(planes[index].data, planes[index].pitch * plane_sizes_[index].row_count);
  }
  scratch.allocate(arena);
  return planes;
}

void DevicePicture::attach(const Picture& picture, Stream& stream) {
  picture_ = &picture;
  device_planes_ = picture.planes;
  if (picture.ready_event) stream.wait_for_event(picture.ready_event);
  if (!uses_caller_planes()) device_planes_ = allocate_planes(copy_arena_);
  planes_ = device_planes_;
  if (format_.has_big_endian_samples()) planes_ = allocate_planes(swapped_arena_);
  views_.clear();
  for (const ComponentFormat& c : format_.components) {
    views_.push_back({planes_[c.plane_index].data, static_cast<i32>(planes_[c.plane_index].pitch), c.offset,
                      c.sample_stride, c.word_bytes, c.shift, c.depth, c.is_signed, excess_bit_counts_[views_.size()],
                      c.is_float});
  }
  if (!needs_repacking_) return;
  ScratchPlan scratch;
  for (size_t index = 0; index < views_.size(); ++index) {
    const ComponentFormat& c = format_.components[index];
    if (c.plane_index != format_.components.back().plane_index) continue;
    SampleView& view = views_[index];
    view = make_plane_view(ceil_div(format_.width, c.sub_x), format_.is_packed() ? u8{2} : c.word_bytes, c.depth);
    view.shift = format_.is_packed() ? u8{0} : c.shift;
    view.is_signed = c.is_signed;
    view.is_float = c.is_float;
    view.excess_bit_count = excess_bit_counts_[index];
    scratch.add(view.data, view.pitch * plane_sizes_[c.plane_index].row_count);
  }
  scratch.allocate(unpacked_arena_);
}

template <bool IsPacking>
void DevicePicture::enqueue_repack(Stream& stream) const {
  if (!needs_repacking_) return;
  const size_t plane_index = format_.components.back().plane_index;
  // The unit is that of ComponentFormat::offset and sample_stride.
  const u32 slot_size = format_.is_packed() ? 1 : format_.components.back().word_bytes;
  RepackKernel<IsPacking> kernel{};
  kernel.data = planes_[plane_index].data;
  kernel.pitch = planes_[plane_index].pitch;
  kernel.row_bytes = plane_sizes_[plane_index].row_bytes;
  kernel.slot_bits = format_.is_packed() ? 10 : 8 * slot_size;
  kernel.slots_per_word = format_.is_packed() ? format_.packing.slots_per_word : 4 / slot_size;
  kernel.word_shift = format_.packing.shift;
  kernel.is_big_endian = format_.packing.big_endian && format_.is_packed();
  kernel.chunks_per_row = ceil_div(ceil_div(kernel.row_bytes, 4) * kernel.slots_per_word, kernel.kChunkSlotCount);
  for (size_t index = 0; index < views_.size(); ++index) {
    const ComponentFormat& c = format_.components[index];
    if (c.plane_index != plane_index) continue;
    kernel.components[kernel.component_count++] = {views_[index].data, static_cast<u32>(views_[index].pitch),
                                                   ceil_div(format_.width, c.sub_x), c.offset / slot_size,
                                                   c.sample_stride / slot_size};
  }
  launch(stream, kernel, plane_sizes_[plane_index].row_count * kernel.chunks_per_row, 1);
}

void DevicePicture::enqueue_byte_swap(const std::vector<Plane>& sources, const std::vector<Plane>& targets,
                                      Stream& stream) const {
  if (!format_.has_big_endian_samples()) return;
  for (size_t index = 0; index < plane_sizes_.size(); ++index) {
    ByteSwapKernel kernel{};
    kernel.source = sources[index].data;
    kernel.target = targets[index].data;
    kernel.source_pitch = static_cast<i32>(sources[index].pitch);
    kernel.target_pitch = static_cast<i32>(targets[index].pitch);
    kernel.row_bytes = plane_sizes_[index].row_bytes;
    launch(stream, kernel, plane_sizes_[index].row_count, 1);
  }
}

void DevicePicture::enqueue_input(Stream& stream) {
  if (!uses_caller_planes()) enqueue_copy(CopyKind::to_device, stream);
  enqueue_byte_swap(device_planes_, planes_, stream);
  enqueue_repack<false>(stream);
}

void DevicePicture::enqueue_output(Stream& stream) {
  enqueue_repack<true>(stream);
  enqueue_byte_swap(planes_, device_planes_, stream);
  if (!uses_caller_planes()) enqueue_copy(CopyKind::to_host, stream);
}

void DevicePicture::enqueue_copy(CopyKind copy_kind, Stream& stream) {
  for (size_t index = 0; index < planes_.size(); ++index) {
    const Plane& destination = copy_kind == CopyKind::to_device ? device_planes_[index] : picture_->planes[index];
    const Plane& source = copy_kind == CopyKind::to_device ? picture_->planes[index] : device_planes_[index];
    const Transfer transfer{.direction = copy_kind,
                            .to = destination.data,
                            .from = source.data,
                            .bytes = plane_sizes_[index].row_bytes,
                            .rows = plane_sizes_[index].row_count,
                            .to_pitch = static_cast<size_t>(destination.pitch),
                            .from_pitch = static_cast<size_t>(source.pitch)};
    if (transfer.rows != 0) stream.copy(transfer);
    stats_.raw_bytes_copied += transfer.bytes * transfer.rows;
  }
}

void DevicePicture::fill_padding_component(Stream& stream) {
  if (!format_.padding_component) return;
  const size_t index = format_.padding_component->plane_index;
  stream.fill(planes_[index].data, 0xFF, plane_sizes_[index].row_bytes, plane_sizes_[index].row_count,
              planes_[index].pitch);
}

}  // namespace j2k
