// Corrupt Part 1 code-blocks are detected, although the format has no checksum.
#include <glib.h>

#include <algorithm>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"

namespace j2k::test {
namespace {

// Blocks of 64x64 with noise are long, so most corruption lies in code-block data and leaves the packet headers intact.
Image make_grainy_image(const PictureFormat& format, Random& random) {
  Image image = make_image(format, Content::scene, random);
  for (Component& component : image) {
    for (i32& sample : component.samples)
      sample = std::min<i32>(sample + random.next_int(0, 255), (1 << component.depth) - 1);
  }
  return image;
}

const TestCase kPart1Corruption("/damage/part1-corrupt-blocks", [] {
  constexpr size_t kHeaderBytes = 200;
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 128, 128);
  for (const RateTarget rate : {RateTarget{}, RateTarget{0, 16'000}}) {
    Random random(1);
    EncoderSettings settings;
    settings.coder = BlockCoder::part1;
    settings.wavelet = get_default_wavelet(Profile::none, rate);
    settings.level_count = 1;
    const Bytes intact = encode(make_grainy_image(format, random), format, settings, rate);
    g_assert_false(decode(intact, format).codestream_error.has_value());

    for (const bool is_zeroed : {true, false}) {
      const size_t length = is_zeroed ? 4096 : 512;
      const std::vector<u32> seeds = get_seeds(0, 100);
      size_t detected_count = 0;
      for (const u32 seed : seeds) {
        Random corruption(seed);
        Bytes corrupt = intact;
        const auto first = corrupt.begin() + corruption.next_int(kHeaderBytes, intact.size() - 2 - length);
        std::generate_n(first, length, [&] { return is_zeroed ? 0 : corruption.next_int(0, 255); });
        detected_count += decode(corrupt, format).codestream_error.has_value() ? 1 : 0;
      }
      g_test_message("size limit %u, %s: %zu of %zu detected", static_cast<u32>(rate.max_bytes),
                     is_zeroed ? "zeros" : "random bytes", detected_count, seeds.size());
      g_assert_cmpuint(100 * detected_count, >=, 95 * seeds.size());
    }
  }
});

// Such blocks end in long runs of the more probable symbol, whose bits the encoder omits.
const TestCase kPart1NoFalseAlarm("/damage/part1-omitted-trailing-bits", [] {
  for (const u32 seed : get_seeds(0, 60)) {
    Random random(seed);
    const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY16_LE, 64, 64);
    Image image = make_image(format, random.pick({Content::flat, Content::extreme, Content::sparse}), random);
    for (i32& sample : image[0].samples) sample &= 0xFF00;
    EncoderSettings settings;
    settings.coder = BlockCoder::part1;
    settings.level_count = seed % 3;
    g_assert_false(decode(encode(image, format, settings), format).codestream_error.has_value());
  }
});

}  // namespace
}  // namespace j2k::test
