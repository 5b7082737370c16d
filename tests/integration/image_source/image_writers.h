// Writes test images as DPX, TIFF, PNG and OpenEXR files.
#pragma once

#include <png.h>
#include <tiffio.h>

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "tests/support/gst/frames.h"

namespace j2k::test {

struct TestImage {
  int width = 0, height = 0, depth = 0;
  Samples samples;
};

// The default size is odd, so that rows need padding, and it spans several tiles.
TestImage make_test_image(int component_count, int depth, int seed = 0, int width = 37, int height = 19);

void write_bytes(const std::string& path, const Bytes& bytes);

struct DpxOptions {
  bool is_big_endian = true;
  int packing = 1;
  int line_padding = 0;
  bool has_aligned_lines = true;  // Whether each line starts at a 32-bit word.
  // Header fields by offset, which replace the defaults.
  std::map<size_t, uint8_t> byte_fields = {};
  std::map<size_t, uint32_t> word_fields = {};
};
Bytes make_dpx(const TestImage& image, const DpxOptions& options = {});

struct TiffOptions {
  const char* mode = "wl";
  int compression = COMPRESSION_NONE;
  bool is_planar = false, is_tiled = false;
  int extra_sample_type = EXTRASAMPLE_UNASSALPHA;
  std::function<void(TIFF*)> set_fields = nullptr;
};
void write_tiff(const std::string& path, const TestImage& image, const TiffOptions& options = {});

struct PngOptions {
  bool is_interlaced = false, has_palette = false;
  std::function<void(png_structp, png_infop)> set_chunks = nullptr;
  std::map<std::string, Bytes> raw_chunks = {};
};
void write_png(const std::string& path, const TestImage& image, const PngOptions& options = {});

struct ExrOptions {
  std::vector<std::string> channel_names = {"R", "G", "B"};
  bool is_half = false, is_tiled = false;
  int compression = 3;  // ZIP.
  float unit = 65535;   // The sample that is written as 1.
  // The data window's origin, and the display window's size if it differs. The latter starts at (0, 0).
  int data_x = 0, data_y = 0, display_width = 0, display_height = 0;
  std::optional<std::array<float, 8>> chromaticities = std::nullopt;
};
void write_exr(const std::string& path, const TestImage& image, const ExrOptions& options = {});

}  // namespace j2k::test
