#include "bench/jobs/image_files.h"

#include <glib.h>
#include <png.h>
#include <tiffio.h>

#include <cstring>
#include <fstream>
#include <memory>

#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

template <class Sample>
std::vector<Sample> interleave_rgb(const Samples& samples) {
  const size_t pixel_count = samples.size() / 3;
  std::vector<Sample> pixels(samples.size());
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = samples[i % 3 * pixel_count + i / 3];
  return pixels;
}

// The offsets are those of SMPTE ST 268.
bool write_dpx_file(const std::filesystem::path& path, const Samples& samples, FrameSize size) {
  constexpr size_t kHeaderBytes = 2048;
  const size_t pixel_count = samples.size() / 3;
  std::vector<char> bytes(kHeaderBytes + 4 * pixel_count);
  const auto write_word = [&](size_t offset, uint32_t value) {
    value = GUINT32_TO_BE(value);
    std::memcpy(&bytes[offset], &value, sizeof(value));
  };
  write_word(0, 0x53445058);     // "SDPX"
  write_word(4, kHeaderBytes);   // Offset of the image data
  write_word(8, 0x56322E30);     // "V2.0"
  write_word(16, bytes.size());  // File size
  write_word(24, 1664);          // Size of the generic header
  write_word(28, 384);           // Size of the industry header
  write_word(660, UINT32_MAX);   // Not encrypted
  write_word(768, 1);            // Top-left orientation, one image element
  write_word(772, size.width);
  write_word(776, size.height);
  write_word(792, 1023);                              // Reference high code; the low code is 0
  write_word(800, 50 << 24 | 6 << 16 | 6 << 8 | 10);  // RGB, BT.709 transfer and colorimetry, 10 bits
  write_word(804, 1 << 16);                           // Filled 32-bit words (method A), no run-length encoding
  write_word(808, kHeaderBytes);                      // Offset of the element's data
  for (size_t i = 0; i < pixel_count; ++i) {
    write_word(kHeaderBytes + 4 * i,
               uint32_t{samples[i]} << 22 | samples[pixel_count + i] << 12 | samples[2 * pixel_count + i] << 2);
  }
  return std::ofstream(path, std::ios::binary).write(bytes.data(), bytes.size()).flush().good();
}

bool write_tiff_file(const std::filesystem::path& path, const Samples& samples, FrameSize size) {
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen(path.c_str(), "w"), TIFFClose);
  if (!tiff) return false;
  const std::pair<uint32_t, uint32_t> fields[] = {{TIFFTAG_IMAGEWIDTH, size.width},
                                                  {TIFFTAG_IMAGELENGTH, size.height},
                                                  {TIFFTAG_ROWSPERSTRIP, size.height},
                                                  {TIFFTAG_SAMPLESPERPIXEL, 3},
                                                  {TIFFTAG_BITSPERSAMPLE, 16},
                                                  {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
                                                  {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}};
  for (const auto& [tag, value] : fields) TIFFSetField(tiff.get(), tag, value);
  std::vector<uint16_t> pixels = interleave_rgb<uint16_t>(samples);
  return TIFFWriteEncodedStrip(tiff.get(), 0, pixels.data(), pixels.size() * sizeof(uint16_t)) >= 0;
}

bool write_png_file(const std::filesystem::path& path, const Samples& samples, FrameSize size) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = size.width;
  image.height = size.height;
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;  // The default compression takes several seconds for a 4K frame.
  return png_image_write_to_file(&image, path.c_str(), 0, interleave_rgb<uint8_t>(samples).data(), 0, nullptr);
}

}  // namespace

void write_image_file(const std::filesystem::path& path, const Samples& samples, FrameSize size) {
  const auto write_file = path.extension() == ".dpx"   ? write_dpx_file
                          : path.extension() == ".tif" ? write_tiff_file
                                                       : write_png_file;
  if (!write_file(path, samples, size)) throw Error(ErrorCode::device_failure, "cannot write ", path);
}

size_t ImageFileReader::read_file(const std::filesystem::path& path) {
  file_bytes_.resize(std::filesystem::file_size(path));
  if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(file_bytes_.data()), file_bytes_.size()))
    throw Error(ErrorCode::device_failure, "cannot read ", path);
  if (path.extension() != ".png") return file_bytes_.size();

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_memory(&image, file_bytes_.data(), file_bytes_.size())) {
    pixels_.resize(PNG_IMAGE_SIZE(image));
    if (png_image_finish_read(&image, nullptr, pixels_.data(), 0, nullptr)) return file_bytes_.size();
  }
  throw Error(ErrorCode::malformed, "cannot decode ", path, ": ", image.message);
}

}  // namespace j2k::bench
