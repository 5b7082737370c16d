// Decodes the input twice on the CPU backend, with different initial memory contents. The pictures must be equal,
// and so must that of the transcoded input.
#include <cstdlib>
#include <vector>

#include "codec/api/decoder.h"
#include "codec/api/transcoding/transcoder.h"
#include "tests/fuzz/settings.h"
#include "tests/support/poisoned_device.h"

namespace j2k::fuzz {
namespace {

// `input` selects the settings and the format.
std::vector<std::vector<uint8_t>> decode_to_planes(std::span<const uint8_t> input, std::span<const uint8_t> bytes,
                                                   uint8_t poison) {
  DecoderSettings settings = derive_settings(input);
  const ImageInfo info = read_image_info(bytes, settings);
  PictureFormat format = make_planar_format(info);
  if (input.size() % 4 == 0) {
    for (ComponentFormat& component : format.components) component.sub_x = component.sub_y = 1;
  } else if (input.size() % 4 == 1) {
    format = {1 + static_cast<uint32_t>(input.size() / 4 % 40), 12, ColorModel::yuv, {}, {}};
    format.components = {{}, {.plane_index = 1, .sub_x = 2, .sub_y = 2}, {.plane_index = 2, .sub_x = 2, .sub_y = 2}};
    settings.conversion = {resolve_metadata(info.labels), {}, std::nullopt, count_discardable_levels(bytes, settings)};
  }
  Decoder decoder(test::make_poisoned_cpu_device(poison), info, format, settings);
  std::vector<std::vector<uint8_t>> planes;
  Picture picture;
  for (const auto& [pitch, row_count] : format.get_plane_sizes()) {
    picture.planes.push_back(
        {planes.emplace_back(pitch * row_count, poison).data(), static_cast<ptrdiff_t>(pitch), pitch * row_count});
  }
  decoder.submit(bytes, picture).get();
  return planes;
}

void check_input(std::span<const uint8_t> input) {
  const auto planes = decode_to_planes(input, input, 0xFF);
  if (planes != decode_to_planes(input, input, 0x11)) std::abort();
  const DecoderSettings settings = derive_settings(input);
  if (settings.max_layers != UINT32_MAX) return;  // Transcoding merges the layers.
  Transcoder transcoder(
      test::make_poisoned_cpu_device(0xFF), read_image_info(input, settings),
      {.coder = input.size() % 3 == 0 ? BlockCoder::part1 : BlockCoder::ht, .max_pixels = settings.max_pixels});
  const EncodedFrame transcoded = transcoder.submit(input).get();
  if (planes != decode_to_planes(input, {transcoded.data.get(), transcoded.size}, 0xFF)) std::abort();
}

}  // namespace
}  // namespace j2k::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  j2k::fuzz::check_input({data, size});
  return 0;
} catch (const j2k::Error&) {
  return 0;
}
