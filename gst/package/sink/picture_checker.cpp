#include "gst/package/sink/picture_checker.h"

#include "codec/api/image_info.h"
#include "container/package/writer/constraints.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/error_reporting.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/mxf/codestream_split.h"

namespace j2k {

PictureChecker::PictureChecker(package::Standard standard, uint32_t eye_count, const GstCaps* caps,
                               GstBuffer* first_frame) {
  mxf::Rational rate;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &rate.numerator, &rate.denominator);
  if (!rate.is_positive())
    throw NegotiationError("the video caps have no frame rate; set one upstream, as videorate does");
  const bool is_imf = standard == package::Standard::imf;
  target_ = {is_imf ? Profile::imf : Profile::dci,
             {static_cast<uint32_t>(rate.numerator), static_cast<uint32_t>(rate.denominator)},
             eye_count};
  const BufferMap map(first_frame, GST_MAP_READ);
  const ImageInfo image = read_image_info(map.get_bytes());
  metadata_ = resolve_metadata(image.labels, {{}, read_caps_metadata(caps), false});
  if (is_imf) {
    package::check_imf_frame_rate(rate);
  } else {
    package::check_dcp_picture({{image.width, image.height}, rate, eye_count == 2});
  }
}

void PictureChecker::check_frame(GstBuffer* frame) {
  const std::vector<BufferPtr> codestreams = split_codestreams(frame);
  ProfileTarget target = target_;
  target.frame_rate.numerator *= codestreams.size();
  for (const BufferPtr& codestream : codestreams) {
    const ProfileReport report = check_profile(BufferMap(codestream.get(), GST_MAP_READ).get_bytes(), target);
    if (report.violations.empty()) continue;
    throw Error(ErrorCode::invalid_argument, "frame ", frame_index_, " cannot be in ",
                target.profile == Profile::imf ? "an IMF package: " : "a DCP: ", report.violations[0]);
  }
  ++frame_index_;
}

}  // namespace j2k
