// The format and memory layout of uncompressed pictures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace j2k {

inline constexpr uint32_t kHalfFloatDepth = 16;

// The layout of one component's samples in its plane. Packing::big_endian gives the byte order of a word.
struct ComponentFormat {
  uint16_t plane_index = 0;
  uint8_t offset = 0;         // Bytes from the start of a row to its first sample.
  uint8_t sample_stride = 1;  // Bytes from one sample to the next.
  uint8_t word_bytes = 1;     // The size of the word that contains a sample: 1 or 2.
  uint8_t depth = 8;          // The encoder clamps a value that exceeds it.
  uint8_t shift = 0;          // Bits below the sample in its word.
  uint8_t sub_x = 1, sub_y = 1;
  // Signed samples are two's complement, with 0 at the middle of the range, and are sign-extended to the word or slot.
  bool is_signed = false;
  // The samples are IEEE 754 half floats. This requires `is_signed` and a depth of 16.
  bool is_float = false;

  // Returns a mask of the bytes, or slots, within `period` at which a sample starts. Returns 0 if the sample positions
  // do not repeat with `period`.
  uint32_t get_start_mask(uint32_t period) const;

  bool operator==(const ComponentFormat&) const = default;
};

// The layout of samples that share bytes, as in v210 and RGB10A2. The single plane consists of 32-bit words, each with
// three 10-bit slots from the least significant bit up and an optional fourth slot of 2 bits. A component's `offset`
// and `sample_stride` count slots, in a pattern that repeats after 3 or 4 slots.
struct Packing {
  uint8_t slots_per_word = 0;  // 3 or 4, or 0 for an unpacked format.
  // The byte order of the 32-bit words, or of an unpacked format's words, which must then all have 2 bytes.
  bool big_endian = false;
  uint8_t shift = 0;  // Unused bits below the first slot: 0, or 2 with three slots, as in DPX.

  bool operator==(const Packing&) const = default;
};

// A PictureFormat has one of the first four. The others occur only in metadata.
enum class ColorModel : uint8_t { unknown, gray, rgb, yuv, xyz, cmyk, ycck, cielab };

struct FrameSize {
  uint32_t width = 0, height = 0;

  bool operator==(const FrameSize&) const = default;
};

// A rectangle in pixels, relative to the picture's top-left corner.
struct Region {
  uint32_t x = 0, y = 0, width = 0, height = 0;

  bool operator==(const Region&) const = default;
};

struct PlaneSize {
  size_t row_bytes = 0, row_count = 0;
};

struct PictureFormat {
  uint32_t width = 0, height = 0;
  ColorModel color = ColorModel::unknown;
  std::vector<ComponentFormat> components;  // In codestream order: R, G, B or Y, Cb, Cr, then alpha.
  // The x of BGRx. The encoder ignores it, and the decoder sets all its bits.
  std::optional<ComponentFormat> padding_component;
  Packing packing = {};

  std::vector<PlaneSize> get_plane_sizes() const;
  uint64_t get_sample_count() const;
  bool has_floats() const;
  bool is_packed() const { return packing.slots_per_word != 0; }
  // Returns the number of slots after which a packed format's pattern repeats.
  uint32_t get_period() const;
  // Returns the size of a component's slots in a packed format: 10 bits, or 2 if it uses the fourth slot of a word.
  uint32_t get_slot_bits(const ComponentFormat& component) const;
  // Returns true for an unpacked format with big-endian words.
  bool has_big_endian_samples() const { return packing.big_endian && !is_packed(); }

  // Throws Error unless the fields are consistent and every size computed from them fits its type.
  void validate() const;

  bool operator==(const PictureFormat&) const = default;
};

struct Plane {
  uint8_t* data = nullptr;  // The first row, at any alignment.
  ptrdiff_t pitch = 0;      // Bytes from one row to the next, at any alignment.
  size_t size = 0;          // Bytes from `data` to the end of the buffer.
};

enum class Memory : uint8_t { host, device };

// How a conversion filters a picture vertically. `from_metadata` filters the two fields of an interlaced frame
// separately.
enum class PictureStructure : uint8_t { from_metadata, progressive, top_field, bottom_field };

struct Picture {
  std::vector<Plane> planes;
  Memory memory = Memory::host;
  // A CUDA stream whose work, as of the submit call, must complete before the planes are accessed; or null.
  void* stream = nullptr;
  std::shared_ptr<void> ready_event = nullptr;  // In the codec's copy: the state of `stream` at the submit call.
  PictureStructure structure = PictureStructure::from_metadata;  // A field requires metadata with PictureUnit::field.

  // Throws Error with ErrorScope::frame if a plane is missing, has a pitch below its row size or exceeds its buffer.
  void validate(const PictureFormat& format) const;
};

}  // namespace j2k
