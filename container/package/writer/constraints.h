// What a new package may contain, beyond the codestream's profile. The checks throw Error.
#pragma once

#include <span>

#include "container/package/writer/package_contents.h"

namespace j2k::package {

struct ContainerSize {
  u32 width, height;

  bool operator==(const ContainerSize&) const = default;
};

// Flat, scope and full, in 2K and then in 4K.
inline constexpr ContainerSize kDcpContainerSizes[] = {{1998, 1080}, {2048, 858},  {2048, 1080},
                                                       {3996, 2160}, {4096, 1716}, {4096, 2160}};

// ST 429-2.
inline constexpr FrameRate kDcpFrameRates[] = {{24}, {25}, {30}, {48}, {50}, {60}, {96}, {100}, {120}};
inline constexpr auto kDcp4kFrameRates = std::span(kDcpFrameRates).first<3>();
inline constexpr auto kDcpStereoscopicFrameRates = std::span(kDcpFrameRates).first<6>();
// ST 2067-21.
inline constexpr FrameRate kImfFrameRates[] = {{24000, 1001}, {24},          {25}, {30000, 1001}, {30},
                                               {50},          {60000, 1001}, {60}, {120}};

struct DcpPicture {
  ContainerSize size;
  mxf::Rational frame_rate;
  bool is_stereoscopic = false;
};

// Returns the container for a picture of `source.size` in square pixels: itself if it is one, and otherwise flat or
// scope, whichever it fills better, in 4K if it is nearer to 4K and the frame rate allows that.
ContainerSize choose_dcp_container(const DcpPicture& source);

void check_settings(const PackageSettings& settings);
void check_dcp_picture(const DcpPicture& picture);
void check_dcp_duration(u64 frame_count, mxf::Rational frame_rate);
void check_imf_frame_rate(mxf::Rational frame_rate);

// Whether SMPTE RDD 52 (Bv2.1) allows a picture that passes check_dcp_picture.
bool is_bv21_picture(const DcpPicture& picture);

// Rounds `frame_count` up to a duration that is a whole number of samples, as that of an IMF segment must be.
u64 round_up_to_whole_samples(u64 frame_count, mxf::Rational frame_rate, u32 sample_rate);

}  // namespace j2k::package
