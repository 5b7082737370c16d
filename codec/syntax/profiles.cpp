#include "codec/syntax/profiles.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <string>

#include "codec/runtime/error.h"
#include "codec/syntax/parameters.h"

namespace j2k {
namespace {

// These tables are indexed by main level - 1. Rates are per second.
constexpr u64 kMaxMegasampleRates[] = {65, 130, 195, 260, 520, 1200, 2400, 4800, 9600, 19200, 38400};
constexpr u64 kMaxBroadcastMegabitRates[] = {200, 200, 200, 400, 800, 1600, 3200, 6400, 12800, 25600, 51200};
constexpr u32 kMaxSubLevels[] = {1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9};
constexpr u32 kMainLevelCount = std::size(kMaxMegasampleRates);

const char* get_profile_name(Profile profile) {
  return profile == Profile::dci ? "dci" : profile == Profile::broadcast ? "broadcast" : "imf";
}

const char* get_progression_name(Progression progression) {
  constexpr const char* kNames[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
  return kNames[static_cast<size_t>(progression)];
}

std::string format_precinct_sizes(const std::vector<PrecinctSize>& sizes) {
  std::string text;
  for (const PrecinctSize& size : sizes) text += concatenate(text.empty() ? "" : ",", size.width, "x", size.height);
  return text;
}

template <class... Parts>
void require_for_profile(const EncoderSettings& settings, bool condition, const Parts&... parts) {
  if (!condition)
    throw Error(ErrorCode::invalid_argument, "profile=", get_profile_name(settings.profile), " requires ", parts...);
}

bool is_ht(const EncoderSettings& settings) {
  const bool is_default = settings.profile == Profile::none && settings.layer_count == 1;
  return settings.coder ? settings.coder == BlockCoder::ht : is_default;
}
bool is_reversible(const EncoderSettings& settings) { return settings.wavelet == Wavelet::reversible_5_3; }

// Returns the profile requirement that `format` violates, or an empty string.
std::string find_format_violation(const EncoderSettings& settings, const PictureFormat& format) {
  const auto& components = format.components;
  if (settings.profile == Profile::none) return "";
  if (std::ranges::any_of(components, &ComponentFormat::is_signed)) return "unsigned samples";
  const bool has_equal_depths =
      std::ranges::all_of(components, [&](const ComponentFormat& c) { return c.depth == components[0].depth; });
  bool is_444 = true;
  bool is_422 = components.size() >= 3;
  for (size_t c = 0; c < components.size(); ++c) {
    is_444 = is_444 && components[c].sub_x == 1 && components[c].sub_y == 1;
    is_422 = is_422 && components[c].sub_x == (c == 1 || c == 2 ? 2 : 1) && components[c].sub_y == 1;
  }
  if (settings.profile == Profile::dci) {
    if (format.color != ColorModel::rgb || components.size() != 3 || !is_444) return "RGB or X'Y'Z' with no alpha";
    return has_equal_depths && (settings.xyz_from || components[0].depth == 12) ? "" : "X'Y'Z' input to have 12 bits";
  }
  const auto [max_component_count, min_depth, max_depth] = get_component_limits(settings);
  if (components.size() > max_component_count)
    return concatenate("at most ", max_component_count, " components, not ", components.size());
  if (!has_equal_depths || components[0].depth < min_depth || components[0].depth > max_depth)
    return concatenate("one depth of ", +min_depth, " to ", +max_depth, " bits for all components; component 0 has ",
                       +components[0].depth);
  return is_444 || is_422 ? "" : "4:4:4 or 4:2:2 sampling";
}

// Returns 0, 1 or 2 for 2K, 4K or 8K.
u32 get_imf_size_class(const PictureFormat& format, const EncoderSettings& settings) {
  const u32 height = is_ht(settings) ? format.height : ceil_div(format.height * 2048, 1556);
  const u32 max_dimension = std::max(format.width, height);
  return max_dimension <= 2048 ? 0 : max_dimension <= 4096 ? 1 : 2;
}

class SettingsResolver {
 public:
  // The first violation throws Error, unless `violations` is given to collect them all.
  SettingsResolver(const PictureFormat& format, EncoderSettings& settings,
                   std::vector<std::string>* violations = nullptr)
      : format_(format),
        settings_(settings),
        violations_(violations),
        frame_max_level_count_(std::bit_width(std::min(format.width, format.height)) - 1) {}

  void apply_profile() {
    if (settings_.profile == Profile::none) return;
    const std::string violation = find_format_violation(settings_, format_);
    require(violation.empty(), violation);
    require(!is_ht(settings_) || settings_.profile == Profile::imf, "the Part 1 coder");
    require(settings_.layer_count == 1, "one quality layer, not ", settings_.layer_count);
    if (const auto max_size = get_max_frame_size(settings_)) {
      require(format_.width <= max_size->width && format_.height <= max_size->height, "a frame of at most ",
              max_size->width, "x", max_size->height, ", not ", format_.width, "x", format_.height);
    }
    if (settings_.profile == Profile::dci) apply_dci();
    if (settings_.profile == Profile::broadcast) apply_broadcast();
    if (settings_.profile == Profile::imf) apply_imf();
    apply_common_constraints();
  }

  void apply_dci() {
    require(!is_reversible(settings_), "the 9/7 wavelet");
    require_tiling(is_single_tile(), "one tile");
    require(settings_.mct != false, "the colour transform");
    require(!settings_.plt, "a codestream without PLT");  // libdcp rejects the marker.
    const u32 level_count = is_cinema_4k(format_, settings_) ? 6 : 5;
    resolve_level_count(level_count, level_count);
    resolve_block_size(32, 32);
  }

  void apply_broadcast() {
    const u32 tile_count_x = ceil_div(format_.width, get_tile_width());
    const u32 tile_count_y = ceil_div(format_.height, get_tile_height());
    const bool has_equal_tiles =
        tile_count_x * get_tile_width() == format_.width && tile_count_y * get_tile_height() == format_.height;
    require_tiling(is_single_tile() || (has_equal_tiles && tile_count_x * tile_count_y == 4 && tile_count_x <= 2),
                   "one tile, or four equal tiles in a 2x2 or 1x4 grid");
    resolve_level_count(1, 5);
    resolve_block_size(128, 64);
  }

  void apply_imf() {
    const u32 size_class = get_imf_size_class(format_, settings_);
    u32 max_level_count = 5 + size_class;
    if (is_ht(settings_) || !is_reversible(settings_)) {
      require_tiling(is_single_tile(), "one tile");
    } else {
      const u32 tile_size = settings_.tile_width;
      require_tiling(is_single_tile() || (tile_size == settings_.tile_height && std::has_single_bit(tile_size) &&
                                          tile_size >= 1024 && tile_size <= 1024U << size_class),
                     "one tile, or square power-of-two tiles of 1024 to ", 1024U << size_class);
      // The profile has no such limit for tiles under 1024, but the encoder applies that of 1024 to them.
      if (get_tile_width() >= 1024 || !violations_)
        max_level_count = std::min<u32>(max_level_count, std::max<u32>(std::bit_width(get_tile_width()), 11) - 7);
    }
    resolve_level_count(1, max_level_count);
    is_ht(settings_) ? resolve_block_size(128, 64) : resolve_block_size(32, 32);
  }

  void apply_common_constraints() {
    require(is_ht(settings_) || settings_.frame_rate.numerator != 0, "a frame rate");
    const Progression order = is_ht(settings_) ? Progression::rpcl : Progression::cprl;
    require(settings_.progression.value_or(order) == order, "the progression ", get_progression_name(order), ", not ",
            get_progression_name(settings_.progression.value_or(order)));
    settings_.progression = order;
    std::vector<PrecinctSize> precincts(settings_.level_count.value_or(0), {256, 256});
    precincts.push_back({128, 128});
    require(settings_.precincts.empty() || settings_.precincts == precincts,
            "precincts of 256x256, and 128x128 at the lowest resolution; got ",
            format_precinct_sizes(settings_.precincts), violations_ ? "" : ". Leave precincts unset");
    settings_.precincts = precincts;
    settings_.tlm = true;
  }

  void apply_defaults() {
    settings_.coder = is_ht(settings_) ? BlockCoder::ht : BlockCoder::part1;
    settings_.level_count = settings_.level_count.value_or(std::min(5U, frame_max_level_count_));
    if (settings_.level_count > frame_max_level_count_) {
      throw Error(ErrorCode::invalid_argument, "too many decomposition levels: requested ", *settings_.level_count,
                  ", maximum ", frame_max_level_count_, " for ", format_.width, "x", format_.height);
    }
    // An unset dimension is 64, or less if the code-block would exceed 4096 samples.
    for (u32* dimension : {&settings_.block_width, &settings_.block_height}) {
      if (*dimension == 0)
        *dimension = std::clamp(4096 / std::max({settings_.block_width, settings_.block_height, 64U}), 4U, 64U);
    }
    settings_.progression =
        settings_.progression.value_or(settings_.layer_count > 1 ? Progression::lrcp : Progression::rpcl);
  }

 private:
  u32 get_tile_width() const { return std::min(settings_.tile_width - 1, format_.width - 1) + 1; }
  u32 get_tile_height() const { return std::min(settings_.tile_height - 1, format_.height - 1) + 1; }
  bool is_single_tile() const { return get_tile_width() == format_.width && get_tile_height() == format_.height; }

  template <class... Parts>
  void require(bool condition, const Parts&... parts) const {
    if (!violations_) return require_for_profile(settings_, condition, parts...);
    if (!condition) violations_->push_back(concatenate(parts...));
  }

  template <class... Parts>
  void require_tiling(bool condition, const Parts&... parts) const {
    require(condition, parts..., "; the tile size is ", get_tile_width(), "x", get_tile_height(), " in a ",
            format_.width, "x", format_.height, " frame");
  }

  void resolve_level_count(u32 min_level_count, u32 max_level_count) {
    require(frame_max_level_count_ >= min_level_count, "a frame of at least ", 1U << min_level_count, "x",
            1U << min_level_count, ", not ", format_.width, "x", format_.height);
    const u32 level_count = settings_.level_count.value_or(
        std::clamp(std::min(5U, frame_max_level_count_), min_level_count, max_level_count));
    require(level_count >= min_level_count && level_count <= max_level_count,
            min_level_count == max_level_count ? "" : "1 to ", max_level_count,
            " decomposition levels for this frame, not ", level_count);
    settings_.level_count = level_count;
  }

  void resolve_block_size(u32 max_width, u32 max_height) {
    if (settings_.block_width == 0) settings_.block_width = is_ht(settings_) ? 64 : 32;
    if (settings_.block_height == 0) settings_.block_height = is_ht(settings_) && settings_.block_width <= 64 ? 64 : 32;
    require(std::min(settings_.block_width, settings_.block_height) >= 32 && settings_.block_width <= max_width &&
                settings_.block_height <= max_height,
            "code-blocks of 32x32", max_width == 32 ? "" : " to 128x64", ", not ", settings_.block_width, "x",
            settings_.block_height);
  }

  const PictureFormat& format_;
  EncoderSettings& settings_;
  std::vector<std::string>* violations_;
  u32 frame_max_level_count_;
};

void check_layers(const EncoderSettings& settings) {
  const std::vector<u64>& sizes = settings.layer_max_bytes;
  if (settings.layer_count < 1 || settings.layer_count > kMaxLayerCount) {
    throw Error(ErrorCode::invalid_argument, "the layer count must be from 1 to ", kMaxLayerCount, ", not ",
                settings.layer_count);
  }
  if (settings.layer_count > 1 && is_ht(settings))
    throw Error(ErrorCode::invalid_argument, settings.layer_count, " layers require the Part 1 coder, not HT");
  if (!sizes.empty() && sizes.size() != settings.layer_count - 1) {
    throw Error(ErrorCode::invalid_argument, settings.layer_count, " layers require ", settings.layer_count - 1,
                " layer sizes, not ", sizes.size());
  }
  if (const auto pair = std::ranges::adjacent_find(sizes, std::greater_equal{}); pair != sizes.end())
    throw Error(ErrorCode::invalid_argument, "the layer sizes must increase, but ", pair[1], " follows ", pair[0]);
}

double get_megasample_rate(const PictureFormat& format, const EncoderSettings& settings) {
  return 1e-6 * format.get_sample_count() * settings.frame_rate.numerator / settings.frame_rate.denominator;
}

// Returns the lowest main level that allows the sample rate and satisfies `allows_bit_rate`.
template <class Predicate>
u32 find_main_level(const PictureFormat& format, const EncoderSettings& settings, Predicate allows_bit_rate) {
  const double megasample_rate = get_megasample_rate(format, settings);
  const double level1_max_rate = settings.profile == Profile::broadcast ? 64 : 65;
  u32 level = 1;
  while (level <= kMainLevelCount &&
         (megasample_rate > (level == 1 ? level1_max_rate : kMaxMegasampleRates[level - 1]) || !allows_bit_rate(level)))
    ++level;
  require_for_profile(settings, level <= kMainLevelCount, "a lower sample rate or bit rate: no level allows ",
                      megasample_rate, " Msamples/s with this size limit");
  return level;
}

constexpr u64 kCinemaKbitRate = 250'000, kCinemaComponentKbitRate = 200'000;

// Returns the bytes of one eye's codestream. Below 24 frames per second, they are those of 24.
u64 get_cinema_frame_bytes(const EncoderSettings& settings, u64 kbit_rate) {
  return std::min(settings.frame_rate.get_bytes_per_frame(kbit_rate), FrameRate{24}.get_bytes_per_frame(kbit_rate)) /
         settings.get_eye_count();
}

void apply_dci_limits(const PictureFormat& format, const EncoderSettings& settings, FrameLimits& limits) {
  const CinemaLimits cinema = get_cinema_limits(format, settings);
  limits.rsiz = is_cinema_4k(format, settings) ? kRsizCinema4k : kRsizCinema2k;
  limits.min_bytes = kMinCinemaFrameBytes;
  if (limits.max_bytes == 0) limits.max_bytes = cinema.default_bytes;
  // A frame within the standard rate keeps the standard limit for a component, which every server supports.
  limits.max_tile_part_bytes = limits.max_bytes > get_cinema_frame_bytes(settings, kCinemaKbitRate)
                                   ? cinema.max_tile_part_bytes
                                   : get_cinema_frame_bytes(settings, kCinemaComponentKbitRate);
  require_for_profile(settings, limits.max_bytes >= limits.min_bytes && limits.max_bytes <= cinema.max_bytes,
                      "a size limit of ", limits.min_bytes, " to ", cinema.max_bytes, " bytes per ",
                      settings.is_stereoscopic ? "eye" : "frame", " at this frame rate, not ", limits.max_bytes);
}

void apply_broadcast_limits(const PictureFormat& format, const EncoderSettings& settings, FrameLimits& limits) {
  const auto get_level_max_bytes = [&](u32 level) {
    return settings.frame_rate.get_bytes_per_frame(get_max_kbit_rate(0x0100 | level));
  };
  if (is_reversible(settings)) {  // Main levels 6 and 7 have one sample rate limit here, and 7 has no bit rate limit.
    constexpr double kMaxReversibleMegasampleRate = 520;
    const double megasample_rate = get_megasample_rate(format, settings);
    require_for_profile(settings, megasample_rate <= kMaxReversibleMegasampleRate, "at most ",
                        kMaxReversibleMegasampleRate, " Msamples/s with the 5/3 wavelet, not ", megasample_rate);
    limits.rsiz = limits.max_bytes != 0 && limits.max_bytes <= get_level_max_bytes(6) ? 0x0306 : 0x0307;
    return;
  }
  const u32 level = find_main_level(format, settings,
                                    [&](u32 candidate) { return limits.max_bytes <= get_level_max_bytes(candidate); });
  if (limits.max_bytes == 0) limits.max_bytes = get_level_max_bytes(level);
  const bool is_tiled = settings.tile_height != 0 && settings.tile_height < format.height;
  limits.rsiz = (is_tiled ? 0x0200 : 0x0100) | level;
}

// Without a size limit, the sub level is one at which even noise keeps the quantiser step, and its bit rate becomes the
// size limit. The result exceeds the last sub level if none allows the size limit.
u32 choose_imf_sub_level(const PictureFormat& format, const EncoderSettings& settings, FrameLimits& limits) {
  constexpr u32 kLastSubLevel = kMaxSubLevels[kMainLevelCount - 1];
  const auto get_sub_level_max_bytes = [&](u32 sub_level) {
    return settings.frame_rate.get_bytes_per_frame(get_max_kbit_rate(0x0400 | sub_level << 4));
  };
  u64 frame_bytes = limits.max_bytes;
  if (frame_bytes == 0 && limits.quant_step >= kMinQuantStep) {
    const double noise_bytes =
        (1 - std::log2(std::min(limits.quant_step, kMaxQuantStep))) * format.get_sample_count() / 8;
    frame_bytes = std::min(static_cast<u64>(noise_bytes) + 1, get_sub_level_max_bytes(kLastSubLevel));
  }
  u32 sub_level = 1;
  while (sub_level <= kLastSubLevel && frame_bytes > get_sub_level_max_bytes(sub_level)) ++sub_level;
  if (limits.max_bytes == 0 && frame_bytes != 0) limits.max_bytes = get_sub_level_max_bytes(sub_level);
  return sub_level;
}

void apply_imf_limits(const PictureFormat& format, const EncoderSettings& settings, FrameLimits& limits) {
  if (is_ht(settings)) {  // Smaller steps would need more bit-planes than IMF App 2E allows.
    // Visual weights give subsampled components smaller steps than the base step.
    const u32 sub_x = std::ranges::max(format.components, {}, &ComponentFormat::sub_x).sub_x;
    limits.min_quant_step *= 2.2 * (settings.visual ? std::sqrt(sub_x) : 1);
    require_for_profile(settings, limits.quant_step == 0 || limits.quant_step >= limits.min_quant_step,
                        "a quantiser step of at least ", limits.min_quant_step, " with HT, not ", limits.quant_step);
    return;
  }
  // The reversible profiles require sub level 0, which has no bit rate limit, and the others do not allow it.
  const u32 sub_level = is_reversible(settings) ? 0 : choose_imf_sub_level(format, settings, limits);
  const u32 level =
      find_main_level(format, settings, [&](u32 candidate) { return sub_level <= kMaxSubLevels[candidate - 1]; });
  limits.rsiz =
      ((is_reversible(settings) ? 7 : 4) + get_imf_size_class(format, settings)) << 8 | sub_level << 4 | level;
}

}  // namespace

uint64_t FrameRate::get_bytes_per_frame(uint64_t kbit_per_second) const {
  if (numerator == 0 || denominator == 0) {
    throw Error(ErrorCode::invalid_argument, "a bit rate of ", kbit_per_second,
                " kbit/s requires a frame rate, but the frame rate is ", numerator, "/", denominator);
  }
  const long double bytes = 125.0L * kbit_per_second * denominator / numerator;
  return std::clamp(bytes, 1.0L, 0x1p62L);  // 0 would mean no size limit.
}

bool profile_accepts_format(const EncoderSettings& settings, const PictureFormat& format) {
  return find_format_violation(settings, format).empty();
}

ComponentLimits get_component_limits(const EncoderSettings& settings) {
  if (settings.profile == Profile::imf) return {is_ht(settings) ? 4U : 3U, 8, 16};
  return {4, 8, 12};
}

std::optional<FrameSize> get_max_frame_size(const EncoderSettings& settings) {
  if (settings.profile == Profile::dci) return FrameSize{4096, 2160};
  if (settings.profile == Profile::imf) return FrameSize{8192, is_ht(settings) ? 8192U : 6224U};
  return {};
}

bool is_cinema_4k(const PictureFormat& format, const EncoderSettings& settings) {
  return settings.profile == Profile::dci && (format.width > 2048 || format.height > 1080);
}

CinemaLimits get_cinema_limits(const PictureFormat& format, const EncoderSettings& settings) {
  // MXF wrapping and encryption add bytes, and DCP validators warn above this rate.
  constexpr u64 kDefaultKbitRate = 230'000;
  const u64 min_high_frame_rate = is_cinema_4k(format, settings) || settings.is_stereoscopic ? 48 : 60;
  const u64 factor = settings.frame_rate.numerator >= min_high_frame_rate * settings.frame_rate.denominator ? 2 : 1;
  return {get_cinema_frame_bytes(settings, factor * kCinemaKbitRate),
          get_cinema_frame_bytes(settings, factor * kCinemaComponentKbitRate),
          get_cinema_frame_bytes(settings, kDefaultKbitRate)};
}

EncoderSettings resolve_settings(const PictureFormat& format, EncoderSettings settings) {
  check_layers(settings);
  SettingsResolver resolver(format, settings);
  resolver.apply_profile();
  resolver.apply_defaults();
  return settings;
}

std::vector<std::string> find_setting_violations(const PictureFormat& format, EncoderSettings settings) {
  std::vector<std::string> violations;
  SettingsResolver(format, settings, &violations).apply_profile();
  return violations;
}

u64 get_max_kbit_rate(u16 rsiz) {
  const RsizFields fields(rsiz);
  if (fields.sub_level) return *fields.sub_level == 0 ? 0 : u64{100'000} << *fields.sub_level;
  const u32 level = fields.main_level.value_or(0);
  const bool has_limit = level >= 1 && level <= kMainLevelCount && rsiz != 0x0307;
  return has_limit ? 1000 * kMaxBroadcastMegabitRates[level - 1] : 0;
}

FrameLimits get_frame_limits(const PictureFormat& format, const EncoderSettings& settings, RateTarget rate) {
  const int depth = std::ranges::max(format.components, {}, &ComponentFormat::depth).depth;
  FrameLimits limits{.rsiz = is_ht(settings) ? kRsizCapabilities : u16{0},
                     .quant_step = is_reversible(settings) ? 0 : rate.quant_step,
                     .min_quant_step = std::ldexp(1, -depth - 1),
                     .max_bytes = rate.max_bytes};
  if (rate.qfactor > 100) throw Error(ErrorCode::invalid_argument, "qfactor must be from 1 to 100, not ", rate.qfactor);
  if (rate.qfactor != 0 && !is_reversible(settings)) {
    limits.qfactor = rate.qfactor;
    limits.quant_step = get_step_for_qfactor(rate.qfactor, depth);
  }
  if (settings.profile == Profile::dci) apply_dci_limits(format, settings, limits);
  if (settings.profile == Profile::broadcast) apply_broadcast_limits(format, settings, limits);
  if (settings.profile == Profile::imf) apply_imf_limits(format, settings, limits);
  const bool needs_step =
      !is_reversible(settings) && limits.qfactor == 0 && (limits.quant_step != 0 || limits.max_bytes == 0);
  if (needs_step &&
      (std::isnan(limits.quant_step) || limits.quant_step < kMinQuantStep || limits.quant_step > kMaxQuantStep)) {
    throw Error(ErrorCode::invalid_argument, "the quantiser step must be from ", kMinQuantStep, " to ", kMaxQuantStep,
                ", not ", limits.quant_step);
  }
  return limits;
}

}  // namespace j2k
