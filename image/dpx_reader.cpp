#include "image/dpx_reader.h"

#include <array>
#include <bit>
#include <cstring>

#include "image/format_reader.h"

namespace j2k {
namespace {

// Returns consecutive samples from 32-bit words.
class DpxSampleReader {
 public:
  DpxSampleReader(const DpxHeader& header, const u8* words)
      : words_(words),
        is_big_endian_(header.is_big_endian),
        depth_(header.image.format.components[0].depth),
        fill_bit_count_(header.packing == DpxPacking::filled_method_a ? 2 : 0) {}

  // The samples start at the least significant bit, and continue in the next word.
  u16 read_packed_sample() {
    if (bit_count_ < depth_) {
      bits_ |= u64{read_word()} << bit_count_;
      bit_count_ += 32;
    }
    const u16 sample = bits_ & ((1U << depth_) - 1);
    bits_ >>= depth_;
    bit_count_ -= depth_;
    return sample;
  }

  // A word has three samples of 10 bits.
  u16 read_filled_sample(bool is_msb_first) {
    if (bit_count_ == 0) {
      bits_ = read_word() >> fill_bit_count_;
      bit_count_ = 30;
    }
    bit_count_ -= 10;
    return bits_ >> (is_msb_first ? bit_count_ : 20 - bit_count_) & 0x3FF;
  }

 private:
  u32 read_word() {
    u32 word = 0;
    std::memcpy(&word, words_, sizeof(word));
    words_ += sizeof(word);
    return is_big_endian_ ? std::byteswap(word) : word;
  }

  const u8* words_;
  bool is_big_endian_;
  u32 depth_, fill_bit_count_;
  u64 bits_ = 0;
  u32 bit_count_ = 0;
};

class DpxReader final : public FormatReader {
 public:
  explicit DpxReader(InputFile& file) : file_(file) {
    std::array<u8, kDpxHeaderBytes> bytes{};
    dpx_ = parse_dpx_header(std::span(bytes).first(file.read(0, bytes)), file.get_size());
    header_ = dpx_.image;
    orientation_ = dpx_.orientation;
  }

  Clipping read_samples(const Picture& target) override {
    const Plane& plane = target.planes[0];
    const auto [row_bytes, row_count] = header_.format.get_plane_sizes()[0];
    if (dpx_.needs_unpacking) {
      const auto data = std::make_unique_for_overwrite<u8[]>(dpx_.data_bytes);
      file_.read_exactly(dpx_.data_offset, {data.get(), dpx_.data_bytes});
      unpack_dpx_samples(dpx_, {data.get(), dpx_.data_bytes}, plane);
    } else if (dpx_.line_pitch == static_cast<u64>(plane.pitch)) {
      file_.read_exactly(dpx_.data_offset, {plane.data, (row_count - 1) * plane.pitch + row_bytes});
    } else {
      for (size_t y = 0; y < row_count; ++y)
        file_.read_exactly(dpx_.data_offset + y * dpx_.line_pitch, {get_row(plane, y), row_bytes});
    }
    return Clipping::none;
  }

 private:
  InputFile& file_;
  DpxHeader dpx_;
};

}  // namespace

void unpack_dpx_samples(const DpxHeader& header, std::span<const u8> data, const Plane& target) {
  const PictureFormat& format = header.image.format;
  const size_t line_sample_count = format.width * format.components.size();
  const bool is_packed = header.packing == DpxPacking::packed, is_msb_first = format.color == ColorModel::rgb;
  DpxSampleReader reader(header, data.data());
  for (size_t y = 0; y < format.height; ++y) {
    if (header.line_pitch != 0) reader = DpxSampleReader(header, &data[y * header.line_pitch]);
    u8* row = get_row(target, y);
    for (size_t index = 0; index < line_sample_count; ++index) {
      const u16 sample = is_packed ? reader.read_packed_sample() : reader.read_filled_sample(is_msb_first);
      std::memcpy(row + index * sizeof(sample), &sample, sizeof(sample));
    }
  }
}

std::unique_ptr<FormatReader> make_dpx_reader(InputFile& file) { return std::make_unique<DpxReader>(file); }

}  // namespace j2k
