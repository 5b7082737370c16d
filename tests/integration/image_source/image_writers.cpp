#include "tests/integration/image_source/image_writers.h"

#include <ImfChannelList.h>
#include <ImfChromaticitiesAttribute.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfTiledOutputFile.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>
#include <span>
#include <utility>

#include "tests/support/gst/element_main.h"

namespace j2k::test {
namespace {

// Returns the samples of row `y`, pixel by pixel.
std::vector<uint32_t> interleave_row(const TestImage& image, int y) {
  std::vector<uint32_t> row;
  for (int x = 0; x < image.width; ++x) {
    for (const std::vector<int>& component : image.samples) row.push_back(component[y * image.width + x]);
  }
  return row;
}

void append_integer(Bytes& bytes, uint32_t value, int byte_count, bool is_big_endian) {
  for (int index = 0; index < byte_count; ++index)
    bytes.push_back(value >> 8 * (is_big_endian ? byte_count - 1 - index : index));
}

void append_dpx_samples(Bytes& bytes, const std::vector<uint32_t>& samples, const TestImage& image,
                        const DpxOptions& options) {
  const size_t depth = image.depth;
  if (depth % 8 == 0 || (depth == 12 && options.packing != 0)) {
    const int shift = depth == 12 && options.packing == 1 ? 4 : 0;
    for (const uint32_t sample : samples)
      append_integer(bytes, sample << shift, depth > 8 ? 2 : 1, options.is_big_endian);
    return;
  }
  std::vector<uint32_t> words;
  for (size_t index = 0; index < samples.size(); ++index) {
    const size_t slot = image.samples.size() == 1 ? index % 3 : 2 - index % 3;
    const size_t first_bit =
        options.packing == 0 ? index * depth : index / 3 * 32 + slot * 10 + (options.packing == 1 ? 2 : 0);
    words.resize((first_bit + depth - 1) / 32 + 1);
    for (size_t bit = 0; bit < depth; ++bit)
      words[(first_bit + bit) / 32] |= (samples[index] >> bit & 1) << (first_bit + bit) % 32;
  }
  for (const uint32_t word : words) append_integer(bytes, word, 4, options.is_big_endian);
}

// Returns one strip or tile of `components`, in native byte order.
Bytes make_tiff_block(const TestImage& image, std::span<const std::vector<int>> components, int left, int top,
                      int width, int height) {
  Bytes bytes;
  for (int y = top; y < top + height; ++y) {
    for (int x = left; x < left + width; ++x) {
      for (const std::vector<int>& component : components) {
        const int sample = x < image.width && y < image.height ? component[y * image.width + x] : 0;
        append_integer(bytes, sample, image.depth / 8, false);
      }
    }
  }
  return bytes;
}

}  // namespace

TestImage make_test_image(int component_count, int depth, int seed, int width, int height) {
  std::mt19937 random(seed);
  TestImage image{width, height, depth, Samples(component_count, std::vector<int>(size_t{1} * width * height))};
  for (std::vector<int>& component : image.samples) {
    for (int& sample : component) sample = random() % (1U << depth);
  }
  return image;
}

void write_bytes(const std::string& path, const Bytes& bytes) {
  fail_unless(g_file_set_contents_full(path.c_str(), reinterpret_cast<const char*>(bytes.data()), bytes.size(),
                                       G_FILE_SET_CONTENTS_NONE, 0644, nullptr));
}

Bytes make_dpx(const TestImage& image, const DpxOptions& options) {
  constexpr size_t kHeaderBytes = 2048;
  Bytes bytes(kHeaderBytes, 0xFF);
  std::vector<uint32_t> pending_samples;
  for (int y = 0; y < image.height; ++y) {
    std::ranges::copy(interleave_row(image, y), std::back_inserter(pending_samples));
    if (!options.has_aligned_lines && y + 1 < image.height) continue;
    const size_t line_offset = bytes.size();
    append_dpx_samples(bytes, std::exchange(pending_samples, {}), image, options);
    if (options.has_aligned_lines)
      bytes.resize(line_offset + GST_ROUND_UP_4(bytes.size() - line_offset) + options.line_padding, kPoison);
  }
  const auto set_field = [&](size_t offset, uint32_t value, int byte_count) {
    Bytes field;
    append_integer(field, value, byte_count, options.is_big_endian);
    std::ranges::copy(field, bytes.begin() + offset);
  };
  set_field(0, 0x53445058, 4);
  set_field(4, kHeaderBytes, 4);
  std::memcpy(&bytes[8], "V2.0", 5);
  set_field(16, bytes.size(), 4);
  set_field(768, 0, 2);
  set_field(770, 1, 2);
  set_field(772, image.width, 4);
  set_field(776, image.height, 4);
  set_field(800, image.samples.size() == 1 ? 6 : 47 + image.samples.size(), 1);
  set_field(803, image.depth, 1);
  set_field(804, options.packing, 2);
  set_field(806, 0, 2);
  set_field(812, options.line_padding, 4);
  for (const auto& [offset, value] : options.byte_fields) set_field(offset, value, 1);
  for (const auto& [offset, value] : options.word_fields) set_field(offset, value, 4);
  return bytes;
}

void write_tiff(const std::string& path, const TestImage& image, const TiffOptions& options) {
  const Handle<TIFF, TIFFClose> file(TIFFOpen(path.c_str(), options.mode));
  TIFF* tiff = file.get();
  const int component_count = image.samples.size();
  const int block_width = options.is_tiled ? 16 : image.width, block_height = options.is_tiled ? 16 : 8;
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, image.depth);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, component_count);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, component_count < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, options.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, options.compression);
  if (options.compression == COMPRESSION_LZW) TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  if (options.is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, block_width);
  TIFFSetField(tiff, options.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, block_height);
  const uint16_t extra_sample_type = options.extra_sample_type;
  if (component_count % 2 == 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &extra_sample_type);
  if (options.set_fields) options.set_fields(tiff);

  uint32_t block_index = 0;
  for (int plane_index = 0; plane_index < (options.is_planar ? component_count : 1); ++plane_index) {
    const auto components = std::span(image.samples).subspan(plane_index, options.is_planar ? 1 : component_count);
    for (int y = 0; y < image.height; y += block_height) {
      for (int x = 0; x < image.width; x += block_width) {
        Bytes block = make_tiff_block(image, components, x, y, block_width,
                                      options.is_tiled ? block_height : std::min(block_height, image.height - y));
        const auto write_block = options.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
        fail_unless(write_block(tiff, block_index++, block.data(), block.size()) > 0);
      }
    }
  }
}

void write_png(const std::string& path, const TestImage& image, const PngOptions& options) {
  constexpr int kColorTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  Bytes bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append_bytes = [](png_structp writer, uint8_t* data, size_t byte_count) {
    std::copy_n(data, byte_count, std::back_inserter(*static_cast<Bytes*>(png_get_io_ptr(writer))));
  };
  png_set_write_fn(png, &bytes, append_bytes, [](png_structp) {});
  png_set_IHDR(png, info, image.width, image.height, image.depth,
               options.has_palette ? PNG_COLOR_TYPE_PALETTE : kColorTypes[image.samples.size() - 1],
               options.is_interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
  if (options.set_chunks) options.set_chunks(png, info);
  png_write_info(png, info);
  for (const auto& [name, data] : options.raw_chunks)
    png_write_chunk(png, reinterpret_cast<const uint8_t*>(name.c_str()), data.data(), data.size());
  png_set_packing(png);
  for (int pass_count = png_set_interlace_handling(png); pass_count > 0; --pass_count) {
    for (int y = 0; y < image.height; ++y) {
      Bytes row;
      for (const uint32_t sample : interleave_row(image, y)) append_integer(row, sample, image.depth > 8 ? 2 : 1, true);
      png_write_row(png, row.data());
    }
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  write_bytes(path, bytes);
}

void write_exr(const std::string& path, const TestImage& image, const ExrOptions& options) {
  Imf::Header header(options.display_width != 0 ? options.display_width : image.width,
                     options.display_height != 0 ? options.display_height : image.height);
  const Imath::V2i origin(options.data_x, options.data_y);
  header.dataWindow() = {origin, origin + Imath::V2i(image.width - 1, image.height - 1)};
  header.compression() = static_cast<Imf::Compression>(options.compression);
  if (const auto& c = options.chromaticities) {
    const auto get_point = [&](size_t index) { return Imath::V2f((*c)[2 * index], (*c)[2 * index + 1]); };
    header.insert("chromaticities",
                  Imf::ChromaticitiesAttribute({get_point(0), get_point(1), get_point(2), get_point(3)}));
  }
  const Imf::PixelType type = options.is_half ? Imf::HALF : Imf::FLOAT;
  Imf::FrameBuffer frame;
  std::deque<std::vector<float>> float_planes;
  std::deque<std::vector<Imath::half>> half_planes;
  for (size_t index = 0; index < image.samples.size(); ++index) {
    std::vector<float>& floats = float_planes.emplace_back(image.samples[index].begin(), image.samples[index].end());
    for (float& value : floats) value /= options.unit;
    const std::vector<Imath::half>& halves = half_planes.emplace_back(floats.begin(), floats.end());
    const void* data = options.is_half ? static_cast<const void*>(halves.data()) : floats.data();
    header.channels().insert(options.channel_names[index], Imf::Channel(type));
    frame.insert(options.channel_names[index], Imf::Slice::Make(type, data, header.dataWindow()));
  }
  if (options.is_tiled) {
    header.setTileDescription(Imf::TileDescription(16, 8));
    Imf::TiledOutputFile file(path.c_str(), header);
    file.setFrameBuffer(frame);
    file.writeTiles(0, file.numXTiles() - 1, 0, file.numYTiles() - 1);
  } else {
    Imf::OutputFile file(path.c_str(), header);
    file.setFrameBuffer(frame);
    file.writePixels(image.height);
  }
}

}  // namespace j2k::test
