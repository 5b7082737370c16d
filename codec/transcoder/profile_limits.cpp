#include "codec/transcoder/profile_limits.h"

#include <algorithm>

#include "codec/api/profile_check.h"
#include "codec/syntax/profiles.h"

namespace j2k {

ProfileLimits::ProfileLimits(u16 rsiz, const SizParameters& siz, const TranscoderSettings& settings) : rsiz_(rsiz) {
  const bool has_frame_rate = settings.frame_rate.numerator != 0;
  if (!is_cinema_profile(rsiz)) {
    if (has_frame_rate && get_max_kbit_rate(rsiz) != 0)
      max_bytes_ = settings.frame_rate.get_bytes_per_frame(get_max_kbit_rate(rsiz));
    return;
  }
  PictureFormat format;
  format.width = siz.area.x.size();
  format.height = siz.area.y.size();
  EncoderSettings cinema;
  cinema.profile = Profile::dci;
  cinema.frame_rate = has_frame_rate ? settings.frame_rate : FrameRate{24};
  cinema.is_stereoscopic = settings.is_stereoscopic;
  const CinemaLimits limits = get_cinema_limits(format, cinema);
  max_bytes_ = limits.max_bytes;
  max_tile_part_bytes_ = limits.max_tile_part_bytes;
}

void ProfileLimits::check_size(const CodestreamSize& size) const {
  const auto check = [&](u64 bytes, u64 max_bytes, const char* part_name) {
    if (max_bytes == 0 || bytes <= max_bytes) return;
    throw Error(ErrorCode::over_limit, "with Part 1 code-blocks ", part_name, " has ", bytes,
                " bytes, which exceeds the size limit of ", max_bytes, " bytes of its profile (", describe_rsiz(rsiz_),
                ")");
  };
  check(size.bytes, max_bytes_, "the frame");
  check(std::ranges::max(size.tile_part_bytes), max_tile_part_bytes_, "a component of the 2K image");
}

}  // namespace j2k
