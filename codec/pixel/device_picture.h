// Makes a caller's picture accessible to kernels, either in place or as a copy in device memory.
#pragma once

#include <span>
#include <vector>

#include "codec/api/picture.h"
#include "codec/layout/layout.h"
#include "codec/pixel/sample_view.h"
#include "codec/runtime/arena.h"

namespace j2k {

// Returns the copy of a submitted picture that a worker uses, with an event for the work that is now pending on its
// stream. Throws Error if the picture does not match the format, or is in memory that the device cannot access.
Picture prepare_picture(Picture picture, const PictureFormat& format, Device& device);

class DevicePicture {
 public:
  DevicePicture(Device& device, const PictureFormat& format, CodecDirection direction, Stats& stats);

  // The picture must outlive the batch.
  void attach(const Picture& picture, Stream& stream);
  // These copy from or to the caller's planes unless kernels use those in place, swap big-endian words, and unpack or
  // pack interleaved samples.
  void enqueue_input(Stream& stream);
  void enqueue_output(Stream& stream);
  // Fills the plane that contains the format's padding component, if there is one, with 0xFF.
  void fill_padding_component(Stream& stream);

  const std::vector<SampleView>& get_views() const { return views_; }

 private:
  std::vector<Plane> allocate_planes(Arena& arena) const;
  void enqueue_byte_swap(const std::vector<Plane>& sources, const std::vector<Plane>& targets, Stream& stream) const;
  void enqueue_copy(CopyKind copy_kind, Stream& stream);
  template <bool IsPacking>
  void enqueue_repack(Stream& stream) const;
  bool uses_caller_planes() const { return is_host_device_ || picture_->memory == Memory::device; }

  bool is_host_device_, needs_repacking_;
  const PictureFormat& format_;
  std::vector<PlaneSize> plane_sizes_;
  std::vector<u8> excess_bit_counts_;  // By component: see SampleView.
  Stats& stats_;
  Arena copy_arena_, swapped_arena_, unpacked_arena_;
  const Picture* picture_ = nullptr;
  std::vector<Plane> device_planes_;  // The caller's planes, or their copy in device memory.
  std::vector<Plane> planes_;         // Equal to `device_planes_`, or their little-endian copy.
  std::vector<SampleView> views_;
};

}  // namespace j2k
