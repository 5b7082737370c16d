#include "bench/quality/quality_sweep.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <map>
#include <print>
#include <tuple>

#include "bench/quality/ms_ssim.h"
#include "codec/api/runtime.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/patterns.h"

namespace j2k::bench {
namespace {

constexpr double kSweepBitsPerPixel[] = {0.5, 1, 2, 4};
constexpr u32 kSweepWidth = 1920, kSweepHeight = 1080, kMinSweepSize = 64;
constexpr u32 kGenerationCount = 10;
constexpr u64 kMinCinemaFrameBytes = 16384;
constexpr double kMaxReportedDb = 120;  // An exact picture has an infinite PSNR.

struct SweepPicture {
  std::string name;
  test::Image image;
};

struct QualityPoint {
  double psnr_db = 0, ms_ssim_db = 0;  // Of the first generation.
  double generation_loss_db = 0;
  // These three are extremes over all generations.
  size_t min_bytes = SIZE_MAX, max_bytes = 0;
  u32 whole_encoding_count = 0;
};

// The patterns that need a photograph use the last one.
std::vector<SweepPicture> make_sweep_pictures(SourcePictures& sources, const PictureFormat& format) {
  std::vector<SweepPicture> pictures;
  for (const Samples& samples : sources.make_frames(Content::pictures, format, sources.size())) {
    test::Image image = test::make_flat_image(format, 0);
    auto next_sample = samples.begin();
    for (test::Component& component : image)
      next_sample = std::ranges::copy_n(next_sample, std::ssize(component.samples), component.samples.begin()).in;
    pictures.push_back({std::format("photograph-{}", pictures.size() + 1), std::move(image)});
  }
  const test::Image photograph = pictures.back().image;
  for (const test::Pattern& pattern : test::get_patterns())
    pictures.push_back({std::string(pattern.name), test::draw_pattern(pattern, format, photograph)});
  return pictures;
}

QualityPoint measure_generations(const GenerationCoder& coder, const test::Image& source, ColorModel color) {
  QualityPoint point;
  test::Image input = source;
  for (u32 index = 0; index < kGenerationCount; ++index) {
    Generation generation = coder(input);
    const double psnr_db = std::min(test::compute_psnr(generation.decoded, source), kMaxReportedDb);
    if (index == 0) {
      point.psnr_db = psnr_db;
      point.ms_ssim_db = std::min(compute_ms_ssim_db(generation.decoded, source, color), kMaxReportedDb);
    }
    point.generation_loss_db = point.psnr_db - psnr_db;
    point.min_bytes = std::min(point.min_bytes, generation.bytes);
    point.max_bytes = std::max(point.max_bytes, generation.bytes);
    point.whole_encoding_count = std::max(point.whole_encoding_count, generation.whole_encoding_count);
    if (test::compute_peak_error(generation.decoded, input) == 0) break;  // All later generations are the same.
    input = std::move(generation.decoded);
  }
  return point;
}

}  // namespace

bool run_quality_sweep(const Options& options, SourcePictures& pictures) {
  gst_init(nullptr, nullptr);
  std::ofstream json;
  if (!options.json_path.empty()) {
    json.open(options.json_path);
    if (!json) throw Error(ErrorCode::invalid_argument, "cannot write the --json file ", options.json_path);
  }
  const auto scale_dimension = [&](u32 size) { return std::max(size / options.size_divisor / 2 * 2, kMinSweepSize); };
  std::map<std::tuple<std::string, std::string, double>, QualityPoint> points;
  bool meets_all_limits = true;
  std::println("{:13}{:14}{:>5}{:>8}{:>8}{:>9}{:>8}{:>7}{:>8}{:>10}", "codec", "picture", "bpp", "PSNR", "vs ref",
               "MS-SSIM", "vs ref", "loss", "fill", "encodings");
  for (const QualityCodec& codec : options.quality_codecs) {
    const PictureFormat format =
        to_picture_format(codec.video_format, scale_dimension(kSweepWidth), scale_dimension(kSweepHeight));
    for (const SweepPicture& picture : make_sweep_pictures(pictures, format)) {
      for (const double bits_per_pixel : kSweepBitsPerPixel) {
        const auto size_limit = static_cast<u64>(bits_per_pixel * format.width * format.height / 8);
        if (codec.settings.profile == Profile::dci && size_limit < kMinCinemaFrameBytes) continue;
        const QualityPoint point = points[{codec.name, picture.name, bits_per_pixel}] =
            measure_generations(codec.make_coder(format, codec.settings, size_limit), picture.image, format.color);
        const auto reference = points.find({codec.reference_name, picture.name, bits_per_pixel});
        const auto format_gain = [&](double QualityPoint::* metric) {
          return reference != points.end() ? std::format("{:+.2f}", point.*metric - reference->second.*metric) : "";
        };
        const double fill = 1.0 * point.min_bytes / size_limit;
        const bool exceeds_limit = point.whole_encoding_count != 0 && point.max_bytes > size_limit;
        meets_all_limits = meets_all_limits && !exceeds_limit;
        std::println("{:13}{:14}{:5.1f}{:8.2f}{:>8}{:9.2f}{:>8}{:7.2f}{:7.1f}%{:10}{}", codec.name, picture.name,
                     bits_per_pixel, point.psnr_db, format_gain(&QualityPoint::psnr_db), point.ms_ssim_db,
                     format_gain(&QualityPoint::ms_ssim_db), point.generation_loss_db, 100 * fill,
                     point.whole_encoding_count, exceeds_limit ? "  FAILED: over the size limit" : "");
        json << std::format(R"({{"codec": "{}", "picture": "{}", "bits_per_pixel": {}, "psnr_db": {:.3f}, )"
                            R"("ms_ssim_db": {:.3f}, "generation_loss_db": {:.3f}, "fill": {:.4f}, "encodings": {}}})",
                            codec.name, picture.name, bits_per_pixel, point.psnr_db, point.ms_ssim_db,
                            point.generation_loss_db, fill, point.whole_encoding_count)
             << '\n'
             << std::flush;
      }
    }
  }
  return meets_all_limits;
}

}  // namespace j2k::bench
