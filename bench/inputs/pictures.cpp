#include "bench/inputs/pictures.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <random>
#include <set>

// libjpeg is used directly, because GStreamer's jpegdec would subsample the chroma of 4:4:4 files. jpeglib.h requires
// <cstdio> to be included first.
#include <jpeglib.h>

#include "bench/parallel.h"
#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

// If the file is invalid, libjpeg prints an error and exits the process.
RgbPicture load_jpeg(const std::filesystem::path& path) {
  g_autofree gchar* bytes = nullptr;
  gsize size = 0;
  if (!g_file_get_contents(path.c_str(), &bytes, &size, nullptr))
    throw Error(ErrorCode::invalid_argument, "cannot read the JPEG file ", path);
  jpeg_error_mgr error_manager;
  jpeg_decompress_struct jpeg;
  jpeg.err = jpeg_std_error(&error_manager);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<uint8_t*>(bytes), size);
  jpeg_read_header(&jpeg, TRUE);
  jpeg.out_color_space = JCS_RGB;
  jpeg_start_decompress(&jpeg);

  RgbPicture picture;
  for (Raster& channel : picture) {
    channel.width = jpeg.output_width;
    channel.height = jpeg.output_height;
    channel.values.reserve(size_t{jpeg.output_width} * jpeg.output_height);
  }
  std::vector<uint8_t> row(3 * jpeg.output_width);
  for (uint8_t* data = row.data(); jpeg.output_scanline < jpeg.output_height;) {
    jpeg_read_scanlines(&jpeg, &data, 1);
    for (size_t i = 0; i < row.size(); ++i) picture[i % 3].values.push_back(row[i] / 255.F);
  }
  jpeg_destroy_decompress(&jpeg);
  return picture;
}

// Returns nine octaves of noise, 4096x2304 in total. Each octave has `roughness` times the amplitude of the next
// coarser one.
Raster generate_fractal_noise(float amplitude, float roughness, std::minstd_rand& generator) {
  Raster raster{8, 5, std::vector<float>(40)};
  for (int octave = 0; octave < 9; ++octave, amplitude *= roughness) {
    raster = resample_raster(raster, 16 << octave, 9 << octave, 1);
    for (float& value : raster.values) value += amplitude * (generator() / 0x1p30F - 1);
  }
  return raster;
}

RgbPicture generate_picture(float roughness) {
  std::minstd_rand generator(1000 * roughness);
  const Raster luminance = generate_fractal_noise(0.2F, roughness, generator),
               tint = generate_fractal_noise(0.1F, 0.5F, generator);
  RgbPicture picture{luminance, luminance, luminance};
  for (int channel_index = 0; channel_index < 3; ++channel_index) {
    for (size_t i = 0; i < tint.values.size(); ++i)
      picture[channel_index].values[i] += 0.5F + (channel_index - 1) * tint.values[i];
  }
  return picture;
}

uint16_t round_to_sample(float value) { return static_cast<uint32_t>(2 * value + 1) / 2; }

// YCbCr output is limited-range BT.709, and gray output is its luma.
Samples convert_from_rgb(const RgbPicture& picture, const PictureFormat& format) {
  constexpr float kFromRgb[3][3] = {{219 * 0.2126F, 219 * 0.7152F, 219 * 0.0722F},
                                    {224 * -0.2126F / 1.8556F, 224 * -0.7152F / 1.8556F, 112},
                                    {112, 224 * -0.7152F / 1.5748F, 224 * -0.0722F / 1.5748F}};
  Samples samples(format.get_sample_count());
  uint16_t* output = samples.data();
  std::vector<float> row(format.width);
  for (size_t component_index = 0; component_index < format.components.size(); ++component_index) {
    const ComponentFormat component = format.components[component_index];
    const size_t color_index = component_index % 3;  // Alpha is a copy of component 0.

    const bool is_rgb = format.color == ColorModel::rgb;
    const float scale = is_rgb ? (1 << component.depth) - 1 : 1 << (component.depth - 8), offset = is_rgb ? 0
                                                                                                   : color_index == 0
                                                                                                       ? 16
                                                                                                       : 128;
    for (size_t y = 0; y < format.height; y += component.sub_y) {
      std::ranges::fill(row, offset / component.sub_x);
      for (size_t line = 0; line < 3 * component.sub_y; ++line) {
        const size_t channel = line % 3;
        const float weight =
            (is_rgb ? channel == color_index : kFromRgb[color_index][channel]) / (component.sub_x * component.sub_y);
        const float* input = &picture[channel].values[(y + line / 3) * format.width];
        for (float& sum : row) sum += weight * *input++;
      }
      for (size_t x = 0; x < format.width; x += component.sub_x)
        *output++ = round_to_sample(scale * (component.sub_x == 2 ? row[x] + row[x + 1] : row[x]));
    }
  }
  return samples;
}

Samples synthesise_samples(Content content, const PictureFormat& format, size_t picture_index) {
  const uint32_t range = 1U << format.components[0].depth;
  Samples samples(format.get_sample_count(), range / (3 + picture_index));
  std::minstd_rand generator(1 + picture_index);
  if (content == Content::noise) std::ranges::generate(samples, [&] { return (generator() >> 8) % range; });
  return samples;
}

}  // namespace

SourcePictures::SourcePictures(const std::string& directory) {
  if (directory.empty()) {
    originals_.resize(4);
    run_in_parallel(size(),
                    [&](size_t i) { originals_[i] = generate_picture(std::array{0.55F, 0.6F, 0.65F, 0.7F}[i]); });
    return;
  }
  std::set<std::filesystem::path> paths;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(directory)) {
    const std::string extension = path.extension();
    if (!g_ascii_strcasecmp(extension.c_str(), ".jpg") || !g_ascii_strcasecmp(extension.c_str(), ".jpeg")) {
      paths.insert(path);
    }
  }
  if (paths.empty()) throw Error(ErrorCode::invalid_argument, "no JPEG files in the --pictures directory ", directory);
  originals_.resize(paths.size());
  run_in_parallel(size(), [&](size_t i) { originals_[i] = load_jpeg(*std::next(paths.begin(), i)); });
}

std::vector<Samples> SourcePictures::make_frames(Content content, const PictureFormat& format, size_t picture_count) {
  std::vector<Samples> result(std::min(picture_count, size()));
  if (content != Content::pictures) {
    run_in_parallel(result.size(), [&](size_t i) { result[i] = synthesise_samples(content, format, i); });
    return result;
  }
  const auto get_original_index = [&](size_t i) { return i == 0 ? 0 : i * (size() - 1) / (result.size() - 1); };
  std::vector<RgbPicture*> scaled(result.size());
  for (size_t i = 0; i < result.size(); ++i)
    scaled[i] = &resampled_[{get_original_index(i), format.width, format.height}];
  run_in_parallel(3 * result.size(), [&](size_t i) {
    Raster& channel = (*scaled[i / 3])[i % 3];
    if (!channel.values.empty()) return;
    channel = resample_raster(originals_[get_original_index(i / 3)][i % 3], format.width, format.height, 0.99);
    for (float& value : channel.values) value = std::clamp(value, 0.F, 1.F);
  });
  run_in_parallel(result.size(), [&](size_t i) { result[i] = convert_from_rgb(*scaled[i], format); });
  return result;
}

}  // namespace j2k::bench
