// What the commands dcp and imf share.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/cudaj2k/common/command_line.h"
#include "tools/cudaj2k/convert/branches.h"

namespace j2k::tool {

// The options of both commands.
struct PackageOptions {
  std::optional<std::string> title, audio, frame_rate, bitrate;

  void add_to_command_line(CommandLine& command_line);
};

struct PictureSource {
  Input input;
  PictureInfo picture;
  FrameRate frame_rate;
};

class PackageJob {
 public:
  // Validates `options` and the directory's name, and probes the input. `profile` is Profile::dci or Profile::imf.
  PackageJob(Profile profile, PackageOptions options, std::span<const FrameRate> allowed_rates,
             const std::string& input_location, std::string directory);

  // Makes the picture stereoscopic if there is a `location`, or if the input has a right eye.
  void add_right_eye(const std::optional<std::string>& location);

  const PictureSource& get_left_eye() const { return eyes_[0]; }
  bool is_stereoscopic() const { return eyes_.size() > 1; }
  FrameRate get_output_rate() const { return timing_.output_rate; }

  // Returns whether the input is JPEG 2000 that the package can hold as it is, with `coder` if that is set. It decodes
  // every frame that conforms, and throws Error for a damaged one.
  bool can_wrap_frames(std::optional<BlockCoder> coder = std::nullopt) const;

  // Each of these writes the package. `coded_caps` follow the encoder.
  void wrap_frames() const;
  void encode_frames(PropertySettings encoder_properties, const std::string& coded_caps) const;

 private:
  // Returns the elements between an eye's source and the sink.
  using CoderFactory = std::function<std::vector<GstElement*>(Pipeline&)>;

  PictureSource probe_source(const std::string& location, bool selects_right_eye = false) const;
  PictureTimeline get_timeline(const PictureSource& eye) const;
  bool check_frames(const PictureSource& eye, std::optional<BlockCoder> coder) const;
  // Returns false if there is no sound, and the sink gets silence.
  bool link_sound(Pipeline& pipeline, GstElement* sink) const;
  void write_package(PictureForm form, const CoderFactory& add_coder) const;

  Profile profile_;
  PackageOptions options_;
  std::string directory_;
  std::optional<FrameRate> requested_rate_;
  std::optional<uint32_t> bitrate_;  // In kbit/s.
  std::vector<PictureSource> eyes_;
  FrameTiming timing_;
};

}  // namespace j2k::tool
