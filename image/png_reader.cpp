// Reads PNG files with libpng.
#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <string_view>
#include <vector>

#include "image/color_labels.h"
#include "image/format_reader.h"

namespace j2k {
namespace {

class PngReader final : public FormatReader {
 public:
  explicit PngReader(InputFile& file) : file_(file) {
    handles_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, handle_error, [](png_structp, const char*) {});
    handles_.info = png_create_info_struct(handles_.png);
    if (!handles_.info) throw Error(ErrorCode::out_of_host_memory, "libpng could not be initialised");
    png_structp png = handles_.png;
    png_infop info = handles_.info;
    call_libpng([&] {
      png_set_read_fn(png, this, read_bytes);
      png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      // libpng knows these chunks only from 1.6.46 on.
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<const u8*>("cICP\0mDCV\0cLLI"), 3);
      png_read_info(png, info);
    });
    const FrameSize size{png_get_image_width(png, info), png_get_image_height(png, info)};
    check_image_size(size.width, size.height);
    read_labels();
    call_libpng([&] {
      png_set_expand(png);
      if ((png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0)
        png_set_gray_to_rgb(png);
      png_set_interlace_handling(png);
      png_read_update_info(png, info);
    });
    const u32 channel_count = png_get_channels(png, info), depth = png_get_bit_depth(png, info);
    header_.format = make_interleaved_format(size, channel_count, channel_count, depth);
    header_.format.packing.big_endian = depth == 16;
  }

  Clipping read_samples(const Picture& target) override {
    std::vector<u8*> rows(header_.format.height);
    for (size_t y = 0; y < rows.size(); ++y) rows[y] = get_row(target.planes[0], y);
    call_libpng([&] {
      png_read_image(handles_.png, rows.data());
      png_read_end(handles_.png, nullptr);
    });
    return Clipping::none;
  }

 private:
  struct Handles {
    ~Handles() { png_destroy_read_struct(&png, &info, nullptr); }

    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  // libpng reports an error with longjmp, so `function` must have no local with a destructor.
  template <class Function>
  void call_libpng(const Function& function) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(png_jmpbuf(handles_.png)) != 0) {
      if (is_truncated_) throw Error(ErrorCode::truncated, "the file is truncated: it ends before the IEND chunk");
      throw Error(ErrorCode::malformed, "invalid PNG file: ", error_message_);
    }
    function();
  }

  [[noreturn]] static void handle_error(png_structp png, const char* message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_message_ = message;
    png_longjmp(png, 1);
  }

  // libpng makes three reads for each chunk, and a chunk often has only a few kilobytes.
  static void read_bytes(png_structp png, u8* target, size_t byte_count) {
    PngReader& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    while (byte_count > 0) {
      if (self.unread_bytes_.empty()) {
        self.unread_bytes_ = std::span(self.buffer_).first(self.file_.read(self.file_offset_, self.buffer_));
        self.file_offset_ += self.unread_bytes_.size();
        self.is_truncated_ = self.unread_bytes_.empty();
        if (self.is_truncated_) png_error(png, "truncated");
      }
      const size_t copied_count = std::min(byte_count, self.unread_bytes_.size());
      target = std::copy_n(self.unread_bytes_.begin(), copied_count, target);
      self.unread_bytes_ = self.unread_bytes_.subspan(copied_count);
      byte_count -= copied_count;
    }
  }

  // Returns null unless the file has such a chunk with `byte_count` bytes.
  const u8* find_chunk(std::string_view name, size_t byte_count) const {
    png_unknown_chunkp chunks = nullptr;
    const size_t chunk_count = png_get_unknown_chunks(handles_.png, handles_.info, &chunks);
    for (const png_unknown_chunk& chunk : std::span(chunks, chunk_count)) {
      if (name == reinterpret_cast<const char*>(chunk.name) && chunk.size == byte_count) return chunk.data;
    }
    return nullptr;
  }

  // The order of precedence is that of the PNG specification.
  void read_labels() {
    png_structp png = handles_.png;
    png_infop info = handles_.info;
    ColorLabels& labels = header_.labels;
    char* profile_name = nullptr;
    int profile_compression = 0;
    u8* profile = nullptr;
    png_uint_32 profile_bytes = 0;
    if (const u8* codes = find_chunk("cICP", 4)) {
      labels.metadata.primaries = codes[0];
      labels.metadata.transfer = codes[1];
      labels.metadata.range = codes[3] != 0 ? ColorRange::full : ColorRange::limited;
    } else if (png_get_iCCP(png, info, &profile_name, &profile_compression, &profile, &profile_bytes) != 0) {
      apply_icc_profile(labels, {profile, profile_bytes});
    } else if (png_get_valid(png, info, PNG_INFO_sRGB) == 0) {
      if (double gamma = 0; png_get_gAMA(png, info, &gamma) != 0 && gamma > 0) apply_display_gamma(labels, 1 / gamma);
      if (Chromaticities c{}; png_get_cHRM(png, info, &c[6], &c[7], c.data(), &c[1], &c[2], &c[3], &c[4], &c[5]) != 0)
        apply_chromaticities(labels, c);
    }
    read_hdr_metadata(labels.metadata);
  }

  void read_hdr_metadata(PictureMetadata& metadata) const {
    if (const u8* fields = find_chunk("mDCV", 24)) {
      MasteringDisplay& display = metadata.mastering_display.emplace();
      for (size_t index = 0; index < display.chromaticities.size(); ++index)
        display.chromaticities[index] = png_get_uint_16(fields + 2 * index);
      display.max_luminance = png_get_uint_32(fields + 16);
      display.min_luminance = png_get_uint_32(fields + 20);
    }
    if (const u8* fields = find_chunk("cLLI", 8)) {
      // The chunk's unit is 0.0001 cd/m2.
      const auto read_level = [](const u8* field) -> u16 { return std::min(png_get_uint_32(field) / 10000, 0xFFFFU); };
      metadata.content_light_level = {read_level(fields), read_level(fields + 4)};
    }
  }

  InputFile& file_;
  u64 file_offset_ = 0;
  std::vector<u8> buffer_ = std::vector<u8>(size_t{1} << 16);
  std::span<const u8> unread_bytes_;
  bool is_truncated_ = false;
  std::string error_message_;
  Handles handles_;
};

}  // namespace

std::unique_ptr<FormatReader> make_png_reader(InputFile& file) { return std::make_unique<PngReader>(file); }

}  // namespace j2k
