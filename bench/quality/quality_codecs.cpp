#include "bench/quality/quality_codecs.h"

#include <cmath>

#include "bench/inputs/step_search.h"
#include "bench/inputs/workloads.h"
#include "codec/api/runtime.h"
#include "tests/support/backend.h"
#include "tests/support/reference/openjpeg.h"
#include "tests/support/reference/openjph.h"

namespace j2k::bench {
namespace {

// Both backends write the same bytes, so the sweep needs no GPU.
GenerationCoder make_cudaj2k_coder(const PictureFormat& format, const EncoderSettings& settings, u64 max_bytes) {
  return [=, device = make_cpu_device()](const test::Image& image) {
    const test::LoggedEncoding encoding = test::encode_with_log(device, image, format, settings, {0, max_bytes});
    return Generation{test::decode_on_device(device, encoding.stream, format, {}, {}).image, encoding.stream.size(),
                      encoding.whole_encoding_count};
  };
}

GenerationCoder make_openjpeg_coder(const PictureFormat& format, const EncoderSettings& settings, u64 max_bytes) {
  return [=](const test::Image& image) {
    const test::Bytes stream = test::openjpeg_encode_within(image, format, settings, max_bytes);
    return Generation{test::openjpeg_decode(stream), stream.size()};
  };
}

// Returns the step with the highest PSNR within `max_bytes`. On a periodic picture, that is not always the finest.
double find_best_openjph_step(const test::Image& image, const PictureFormat& format, const EncoderSettings& settings,
                              u64 max_bytes) {
  constexpr int kStepsPerOctave = 16;
  const double min_step = std::ldexp(1, -format.components[0].depth - 1);
  const auto get_size = [&](double step) { return test::openjph_encode(image, format, settings, step).size(); };
  const double finest_step = get_size(min_step) <= max_bytes ? min_step : find_quant_step(get_size, max_bytes, 0.01);
  double best_step = finest_step, best_psnr = 0;
  for (int index = 0; index < kStepsPerOctave / 2; ++index) {
    const double step = finest_step * std::exp2(1.0 * index / kStepsPerOctave);
    const test::Bytes stream = test::openjph_encode(image, format, settings, step);
    const double psnr = stream.size() <= max_bytes ? test::compute_psnr(test::openjph_decode(stream), image) : 0;
    if (psnr > best_psnr) std::tie(best_step, best_psnr) = std::pair(step, psnr);
  }
  return best_step;
}

// OpenJPH has no rate control. All generations use the step of the first, so the later ones may exceed `max_bytes`.
GenerationCoder make_openjph_coder(const PictureFormat& format, const EncoderSettings& settings, u64 max_bytes) {
  return [=, step = 0.0](const test::Image& image) mutable {
    if (step == 0) step = find_best_openjph_step(image, format, settings, max_bytes);
    const test::Bytes stream = test::openjph_encode(image, format, settings, step);
    return Generation{test::openjph_decode(stream), stream.size()};
  };
}

}  // namespace

std::vector<QualityCodec> make_quality_codecs() {
  constexpr GstVideoFormat kYcbcr = GST_VIDEO_FORMAT_I422_10LE, kXyz = GST_VIDEO_FORMAT_GBR_12LE;
  const auto make_settings = [](BlockCoder coder, Profile profile = Profile::none, bool visual = false) {
    EncoderSettings settings;
    settings.profile = profile;
    settings.frame_rate = {kFrameRate};
    settings.coder = coder;
    settings.wavelet = Wavelet::irreversible_9_7;
    settings.visual = visual;
    settings.level_count = kDwtLevelCount;
    settings.block_width = settings.block_height = profile == Profile::none ? 64 : 32;
    return settings;
  };
  return {{"openjpeg", kYcbcr, make_settings(BlockCoder::part1), make_openjpeg_coder},
          {"p1", kYcbcr, make_settings(BlockCoder::part1), make_cudaj2k_coder, "openjpeg"},
          {"p1-visual", kYcbcr, make_settings(BlockCoder::part1, Profile::none, true), make_cudaj2k_coder, "p1"},
          {"p1-broadcast", kYcbcr, make_settings(BlockCoder::part1, Profile::broadcast), make_cudaj2k_coder},
          {"p1-dci", kXyz, make_settings(BlockCoder::part1, Profile::dci), make_cudaj2k_coder},
          {"openjph", kYcbcr, make_settings(BlockCoder::ht), make_openjph_coder},
          {"ht", kYcbcr, make_settings(BlockCoder::ht), make_cudaj2k_coder, "openjph"},
          {"ht-visual", kYcbcr, make_settings(BlockCoder::ht, Profile::none, true), make_cudaj2k_coder, "ht"}};
}

}  // namespace j2k::bench
