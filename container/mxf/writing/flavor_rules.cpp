#include "container/mxf/writing/flavor_rules.h"

#include <format>

#include "codec/api/rsiz.h"
#include "container/mxf/format/picture_descriptor.h"
#include "container/mxf/format/sound_descriptor.h"

namespace j2k::mxf {
namespace {

template <class... Parts>
void require_for_flavor(bool condition, Flavor flavor, const Parts&... parts) {
  constexpr const char* kNames[] = {"an OP1a file", "a DCP track file", "an IMF track file"};
  if (!condition) throw Error(ErrorCode::invalid_argument, kNames[static_cast<size_t>(flavor)], " requires ", parts...);
}

void check_sound(const SoundTrack& sound, Flavor flavor, Rational frame_rate) {
  const size_t channel_count = sound.channels.size(), max_channel_count = flavor == Flavor::dcp ? 16 : 64;
  require_for_flavor(channel_count >= 1 && channel_count <= max_channel_count, flavor, "1 to ", max_channel_count,
                     " sound channels, but the track has ", channel_count);
  if (flavor == Flavor::op1a) {
    require_for_flavor(sound.bit_depth >= 8 && sound.bit_depth <= kMaxSoundDepth && sound.bit_depth % 8 == 0, flavor,
                       "sound of 8, 16, 24 or 32 bits, but it has ", sound.bit_depth);
    require_for_flavor(sound.sample_rate >= kMinSampleRate && sound.sample_rate <= kMaxSampleRate, flavor,
                       "a sample rate from ", kMinSampleRate, " to ", kMaxSampleRate, " Hz, but it is ",
                       sound.sample_rate);
    return;
  }
  require_for_flavor(sound.bit_depth == 24 && (sound.sample_rate == 48000 || sound.sample_rate == 96000), flavor,
                     "24-bit sound at 48000 or 96000 Hz, but it has ", sound.bit_depth, " bits at ", sound.sample_rate,
                     " Hz");
  if (flavor == Flavor::imf) return;
  require_for_flavor(channel_count % 2 == 0, flavor, "an even number of sound channels, but the track has ",
                     channel_count);
  require_for_flavor(sound.sample_rate % frame_rate.numerator == 0, flavor,
                     "a frame rate that divides the sample rate ", sound.sample_rate, ", but it is ",
                     frame_rate.numerator);
}

void check_cinema_picture(const PictureTrack& picture) {
  require_for_flavor(is_cinema_profile(picture.rsiz), Flavor::dcp,
                     std::format("the 2K or 4K cinema profile (profile=dci), but Rsiz is {:#06x}", picture.rsiz));
  require_for_flavor(picture.metadata.scan <= Scan::progressive, Flavor::dcp,
                     "progressive frames, but the video is interlaced");
  require_for_flavor(!picture.is_stereoscopic || picture.rsiz == kRsizCinema2k, Flavor::dcp,
                     "2K for a stereoscopic track, but the codestream has the 4K profile");
}

// The colour systems of ST 2067-21, table 4.
struct ImfColorSystem {
  u16 primaries, transfer, matrix;  // The matrix is kMatrixIdentity if only RGB is allowed.
  u8 min_depth, max_depth;
};
constexpr ImfColorSystem kImfColorSystems[] = {
    {kPrimariesBt470, kTransferBt709, kMatrixBt601, 8, 10},
    {kPrimariesBt601, kTransferBt709, kMatrixBt601, 8, 10},
    {kPrimariesBt709, kTransferBt709, kMatrixBt709, 8, 16},
    {kPrimariesBt709, kTransferXvycc, kMatrixBt709, 8, 10},
    {kPrimariesBt2020, kTransferBt2020, kMatrixBt2020, 10, 12},
    {kPrimariesDisplayP3, kTransferPq, kMatrixIdentity, 10, 16},
    {kPrimariesBt2020, kTransferPq, kMatrixBt2020, 10, 16},
    {kPrimariesBt2020, kTransferHlg, kMatrixBt2020, 10, 12},
};

bool has_bt709_curve(u16 transfer) {
  return transfer == kTransferBt709 || transfer == kTransferBt601 || transfer == kTransferBt2020 ||
         transfer == kTransferBt2020At12Bits;
}

// IMF has one label for each group of equivalent codes, and none for unspecified colour or for sRGB's transfer
// function. The latter two take BT.709, the system for standard dynamic range.
void normalize_imf_color(PictureMetadata& metadata) {
  if (metadata.primaries == kUnspecifiedCode) metadata.primaries = kPrimariesBt709;
  if (metadata.transfer == kUnspecifiedCode || metadata.transfer == kTransferSrgb ||
      has_bt709_curve(metadata.transfer)) {
    metadata.transfer = metadata.primaries == kPrimariesBt2020 ? kTransferBt2020 : kTransferBt709;
  }
  if (metadata.matrix == kMatrixBt470) metadata.matrix = kMatrixBt601;
}

void resolve_imf_color(PictureTrack& picture) {
  PictureMetadata& metadata = picture.metadata;
  normalize_imf_color(metadata);
  const bool is_ycbcr = metadata.model == ColorModel::yuv;
  const ImfColorSystem* system = std::ranges::find_if(kImfColorSystems, [&](const ImfColorSystem& row) {
    const bool has_matrix =
        row.matrix != kMatrixIdentity && (metadata.matrix == row.matrix || metadata.matrix == kUnspecifiedCode);
    return row.primaries == metadata.primaries && row.transfer == metadata.transfer && (!is_ycbcr || has_matrix);
  });
  require_for_flavor(system != std::end(kImfColorSystems), Flavor::imf,
                     "BT.601, BT.709, BT.2020, BT.2100 or P3-D65 PQ colour, but the H.273 codes are primaries ",
                     metadata.primaries, ", transfer ", metadata.transfer, " and matrix ", metadata.matrix);
  if (is_ycbcr) metadata.matrix = system->matrix;
  const u32 depth = picture.components[0].depth;
  require_for_flavor(depth >= system->min_depth && depth <= system->max_depth && depth % 2 == 0 && depth != 14,
                     Flavor::imf, "8, 10, 12 or 16 bits, and ", +system->min_depth, " to ", +system->max_depth,
                     " for this colorimetry, but the picture has ", depth);
  require_for_flavor(!is_ycbcr || metadata.range != ColorRange::full, Flavor::imf,
                     "limited range for YCbCr, but the picture has full range");
}

void check_imf_picture(const PictureTrack& picture) {
  const RsizFields profile(picture.rsiz);
  require_for_flavor(profile.is_ht || profile.main_level, Flavor::imf,
                     std::format("HT or an IMF or broadcast profile (profile=imf), but Rsiz is {:#06x}", picture.rsiz));
  const ColorModel model = picture.metadata.model;
  require_for_flavor((model == ColorModel::rgb || model == ColorModel::yuv) && picture.components.size() == 3,
                     Flavor::imf, "three RGB or YCbCr components, but the picture has ", picture.components.size(),
                     model == ColorModel::xyz ? " of X'Y'Z'" : "");
  const ComponentInfo& chroma = picture.components[1];
  require_for_flavor(chroma.sub_x <= 2 && chroma.sub_y == 1, Flavor::imf,
                     "4:4:4 or 4:2:2 sampling, but the chroma is subsampled by ", +chroma.sub_x, "x", +chroma.sub_y);
  require_for_flavor(!has_interlaced_frames(picture.metadata), Flavor::imf,
                     "a codestream for each field of interlaced video, but each codestream holds both fields");
}

}  // namespace

bool is_imf_color_system(const PictureMetadata& metadata, u32 depth) {
  return std::ranges::any_of(kImfColorSystems, [&](const ImfColorSystem& system) {
    const bool has_transfer = system.transfer == metadata.transfer ||
                              (has_bt709_curve(system.transfer) && has_bt709_curve(metadata.transfer));
    return system.primaries == metadata.primaries && has_transfer && depth >= system.min_depth &&
           depth <= system.max_depth;
  });
}

void check_settings(const WriterSettings& settings) {
  constexpr size_t kMaxSoundTrackCount = 64;
  const Flavor flavor = settings.flavor;
  const size_t track_count = settings.sounds.size() + (settings.picture ? 1 : 0);
  if (flavor == Flavor::op1a) {
    require_for_flavor(track_count > 0 && settings.sounds.size() <= kMaxSoundTrackCount, flavor,
                       "at least one track and at most ", kMaxSoundTrackCount, " sound tracks, but has ", track_count);
  } else {
    require_for_flavor(track_count == 1, flavor, "exactly one picture or sound track, but has ", track_count);
  }
  const Rational rate = settings.frame_rate;
  if (flavor != Flavor::imf || settings.picture) {
    require_for_flavor(rate.is_positive() && static_cast<u32>(rate.numerator / rate.denominator) < kMinSampleRate,
                       flavor, "a constant frame rate below ", kMinSampleRate, ", but it is ", rate.numerator, "/",
                       rate.denominator);
  }
  require_for_flavor(flavor != Flavor::dcp || rate.denominator == 1, flavor, "an integer frame rate, but it is ",
                     rate.numerator, "/", rate.denominator);
  require_for_flavor(flavor == Flavor::dcp || !settings.picture || !settings.picture->is_stereoscopic, flavor,
                     "one view; only a DCP track file can be stereoscopic");
  for (const SoundTrack& sound : settings.sounds) check_sound(sound, flavor, rate);
}

PictureTrack resolve_picture(const WriterSettings& settings, std::span<const u8> codestream, u16 rsiz) {
  PictureTrack picture = settings.picture.value_or(PictureTrack{});
  const ImageInfo image = read_image_info(codestream, {.max_pixels = kMaxPixels, .region = std::nullopt});
  PictureMetadata& metadata = picture.metadata;
  metadata = resolve_metadata(image.labels, {.overrides = {}, .container = metadata});
  if (image.components.size() < 3) metadata.model = ColorModel::gray;
  if (metadata.model == ColorModel::unknown) metadata.model = ColorModel::rgb;
  if (metadata.unit == PictureUnit::field && metadata.scan <= Scan::progressive) metadata.scan = Scan::interlaced;
  require_for_flavor(metadata.model <= ColorModel::xyz, settings.flavor,
                     "gray, RGB, YCbCr or X'Y'Z' pictures, but the codestream has another colour model");
  picture.width = image.width;
  picture.height = image.height * (metadata.unit == PictureUnit::field ? 2 : 1);
  picture.components = image.components;
  picture.rsiz = rsiz;
  if (!picture.aspect_ratio.is_positive()) picture.aspect_ratio = make_rational(picture.width, picture.height);
  if (settings.flavor == Flavor::dcp) {
    check_cinema_picture(picture);
    metadata = kXyzMetadata;
  } else if (settings.flavor == Flavor::imf) {
    check_imf_picture(picture);
    resolve_imf_color(picture);
  }
  return picture;
}

}  // namespace j2k::mxf
