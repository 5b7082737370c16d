// Reads the first image of a TIFF file with libtiff.
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <vector>

#include "image/color_labels.h"
#include "image/format_reader.h"

namespace j2k {
namespace {

const char* get_photometric_name(u16 photometric) {
  switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
      return "white-is-zero";
    case PHOTOMETRIC_MINISBLACK:
      return "gray";
    case PHOTOMETRIC_RGB:
      return "RGB";
    case PHOTOMETRIC_PALETTE:
      return "palette";
    case PHOTOMETRIC_SEPARATED:
      return "CMYK";
    case PHOTOMETRIC_YCBCR:
      return "YCbCr";
    case PHOTOMETRIC_CIELAB:
      return "CIELab";
    default:
      return "unknown";
  }
}

class TiffReader final : public FormatReader {
 public:
  explicit TiffReader(InputFile& file) : file_(file) {
    open_file();
    read_format();
    read_labels();
    // Indexed by the tag's value minus 1.
    constexpr Orientation kOrientations[] = {{false, false, false}, {false, true, false}, {false, true, true},
                                             {false, false, true},  {true, false, false}, {true, true, false},
                                             {true, true, true},    {true, false, true}};
    const size_t orientation_index = get_field<u16>(TIFFTAG_ORIENTATION) - 1U;
    if (orientation_index < std::size(kOrientations)) orientation_ = kOrientations[orientation_index];
  }

  Clipping read_samples(const Picture& target) override {
    error_message_.clear();
    if (needs_rgba_interface_) {
      read_with_rgba_interface(target.planes[0]);
    } else {
      // Without planes, the file's one plane is that of the first component.
      for (size_t index = 0; index < target.planes.size(); ++index)
        read_plane(index, target.planes[header_.format.components[index].plane_index]);
    }
    require_success(error_message_.empty());
    return Clipping::none;
  }

 private:
  static TiffReader& get_reader(void* handle) { return *static_cast<TiffReader*>(handle); }

  static tmsize_t read_bytes(thandle_t handle, void* target, tmsize_t byte_count) {
    TiffReader& self = get_reader(handle);
    const size_t read_count =
        self.file_.read(self.file_offset_, {static_cast<u8*>(target), static_cast<size_t>(byte_count)});
    self.file_offset_ += read_count;
    return read_count;
  }

  static toff_t seek_file(thandle_t handle, toff_t offset, int origin) {
    TiffReader& self = get_reader(handle);
    return self.file_offset_ = offset + (origin == SEEK_CUR   ? self.file_offset_
                                         : origin == SEEK_END ? self.file_.get_size()
                                                              : 0);
  }

  static int record_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format, va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (std::string& message = get_reader(handle).error_message_; message.empty()) message = text.data();
    return 1;
  }

  // libjpeg conceals missing or corrupt data, and reports that only as a warning.
  static int handle_warning(TIFF* tiff, void* handle, const char* module, const char* format, va_list arguments) {
    return module && std::strcmp(module, "JPEGLib") == 0 ? record_error(tiff, handle, module, format, arguments) : 1;
  }

  void require_success(bool is_successful) const {
    if (!is_successful) throw Error(ErrorCode::malformed, "invalid or truncated TIFF file: ", error_message_);
  }

  template <class T>
  T get_field(ttag_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  void open_file() {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    if (!options) throw Error(ErrorCode::out_of_host_memory, "libtiff could not be initialised");
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), handle_warning, this);
    // The mode turns off memory mapping, and the division of a single strip into many small reads.
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", "rmc", this, read_bytes, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek_file,
        [](thandle_t) { return 0; }, [](thandle_t handle) -> toff_t { return get_reader(handle).file_.get_size(); },
        nullptr, nullptr, options.get()));
    require_success(tiff_ != nullptr);
  }

  void read_format() {
    constexpr u32 kMaxSamplesPerPixel = 8;
    const FrameSize size{get_field<u32>(TIFFTAG_IMAGEWIDTH), get_field<u32>(TIFFTAG_IMAGELENGTH)};
    check_image_size(size.width, size.height);
    const bool is_tiled = TIFFIsTiled(tiff_.get()) != 0;
    block_size_ = is_tiled ? FrameSize{get_field<u32>(TIFFTAG_TILEWIDTH), get_field<u32>(TIFFTAG_TILELENGTH)}
                           : FrameSize{size.width, std::min(get_field<u32>(TIFFTAG_ROWSPERSTRIP), size.height)};
    check_image_size(block_size_.width, block_size_.height);

    const u32 depth = get_field<u16>(TIFFTAG_BITSPERSAMPLE), sample_count = get_field<u16>(TIFFTAG_SAMPLESPERPIXEL);
    const u16 photometric = get_field<u16>(TIFFTAG_PHOTOMETRIC), sample_format = get_field<u16>(TIFFTAG_SAMPLEFORMAT);
    if (sample_format != SAMPLEFORMAT_UINT && sample_format != SAMPLEFORMAT_VOID) {
      throw Error(ErrorCode::unsupported, "unsupported TIFF file: its samples are ",
                  sample_format == SAMPLEFORMAT_IEEEFP ? "floating point" : "signed or complex",
                  "; expected unsigned integers");
    }
    const u32 color_count = photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR ? 3 : 1;
    const bool is_plain = (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_MINISBLACK) &&
                          (depth == 8 || depth == 16) && sample_count >= color_count &&
                          sample_count <= kMaxSamplesPerPixel;
    const bool is_gray = photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE;
    needs_rgba_interface_ = !is_plain && depth <= 8 && sample_count == color_count &&
                            (is_gray || photometric == PHOTOMETRIC_PALETTE || photometric == PHOTOMETRIC_YCBCR);
    if (needs_rgba_interface_) {
      header_.format = make_interleaved_format(size, is_gray ? 1 : 3, is_gray ? 1 : 3, 8);
      return;
    }
    if (!is_plain) {
      throw Error(ErrorCode::unsupported, "unsupported TIFF file: it has ", sample_count, " samples of ", depth,
                  " bits per pixel, with the photometric interpretation ", photometric, " (",
                  get_photometric_name(photometric), "); expected gray or RGB of 8 or 16 bits");
    }

    u16 extra_count = 0;
    const u16* extra_types = nullptr;
    TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extra_count, &extra_types);
    const u16 alpha_type = sample_count > color_count && extra_count > 0 ? extra_types[0] : EXTRASAMPLE_UNSPECIFIED;
    header_.has_premultiplied_alpha = alpha_type == EXTRASAMPLE_ASSOCALPHA;
    const u32 component_count = color_count + (alpha_type != EXTRASAMPLE_UNSPECIFIED ? 1 : 0);
    header_.format = get_field<u16>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE
                         ? make_planar_format(size, component_count, depth)
                         : make_interleaved_format(size, component_count, sample_count, depth);
  }

  void read_labels() {
    u32 profile_bytes = 0;
    const u8* profile = nullptr;
    const float *primaries = nullptr, *white = nullptr;
    if (TIFFGetField(tiff_.get(), TIFFTAG_ICCPROFILE, &profile_bytes, &profile) != 0) {
      apply_icc_profile(header_.labels, {profile, profile_bytes});
    } else if (TIFFGetField(tiff_.get(), TIFFTAG_PRIMARYCHROMATICITIES, &primaries) != 0 &&
               TIFFGetField(tiff_.get(), TIFFTAG_WHITEPOINT, &white) != 0) {
      Chromaticities chromaticities{};
      std::copy_n(white, 2, std::copy_n(primaries, 6, chromaticities.begin()));
      apply_chromaticities(header_.labels, chromaticities);
    }
  }

  // A block is a strip or a tile.
  void read_plane(u16 sample_index, const Plane& target) {
    const PictureFormat& format = header_.format;
    const size_t pixel_bytes = format.components[0].sample_stride, block_pitch = block_size_.width * pixel_bytes;
    TIFF* tiff = tiff_.get();
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const bool is_direct = !is_tiled && block_pitch == static_cast<size_t>(target.pitch);
    const auto block = std::make_unique_for_overwrite<u8[]>(is_direct ? 0 : block_pitch * block_size_.height);
    for (u32 y = 0; y < format.height; y += block_size_.height) {
      const size_t row_count = std::min(block_size_.height, format.height - y);
      const tmsize_t byte_count = block_pitch * row_count;
      for (u32 x = 0; x < format.width; x += block_size_.width) {
        u8* bytes = is_direct ? get_row(target, y) : block.get();
        const tmsize_t read_count =
            is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, sample_index), bytes,
                                           block_pitch * block_size_.height)
                     : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, sample_index), bytes, byte_count);
        require_success(read_count >= byte_count);
        for (size_t row_index = 0; row_index < row_count && !is_direct; ++row_index) {
          std::memcpy(get_row(target, y + row_index) + x * pixel_bytes, bytes + row_index * block_pitch,
                      std::min(block_size_.width, format.width - x) * pixel_bytes);
        }
      }
    }
  }

  void read_with_rgba_interface(const Plane& target) {
    const PictureFormat& format = header_.format;
    const size_t component_count = format.components.size();
    std::vector<u32> pixels(size_t{format.width} * format.height);
    // Requesting the file's own orientation keeps the stored order.
    require_success(TIFFReadRGBAImageOriented(tiff_.get(), format.width, format.height, pixels.data(),
                                              get_field<u16>(TIFFTAG_ORIENTATION), 1) != 0);
    for (size_t y = 0; y < format.height; ++y) {
      for (size_t x = 0; x < format.width; ++x)
        std::memcpy(get_row(target, y) + x * component_count, &pixels[y * format.width + x], component_count);
    }
  }

  InputFile& file_;
  u64 file_offset_ = 0;
  std::string error_message_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
  FrameSize block_size_;
  // For palettes, YCbCr and gray of fewer than 8 bits, which that interface converts to 8-bit RGBA.
  bool needs_rgba_interface_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> make_tiff_reader(InputFile& file) { return std::make_unique<TiffReader>(file); }

}  // namespace j2k
