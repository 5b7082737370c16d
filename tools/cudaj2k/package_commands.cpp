// The commands dcp and imf.
#include <algorithm>
#include <array>

#include "container/package/writer/constraints.h"
#include "tools/cudaj2k/commands.h"
#include "tools/cudaj2k/convert/package_job.h"

namespace j2k::tool {
namespace {

// In the order of package::kDcpContainerSizes.
constexpr std::array<std::string_view, 3> kContainerNames = {"flat", "scope", "full"};
constexpr std::array<std::string_view, 2> kResolutionNames = {"2k", "4k"};
constexpr std::array<std::string_view, 2> kCoderNames = {"ht", "classic"};  // In the order of BlockCoder.

// Returns the index of the option's `value` in `names`.
std::optional<size_t> parse_choice(const char* option_name, const std::optional<std::string>& value,
                                   std::span<const std::string_view> names) {
  if (!value) return std::nullopt;
  const auto match = std::ranges::find(names, StringPtr(g_ascii_strdown(value->c_str(), -1)).get());
  if (match != names.end()) return match - names.begin();
  std::string list;
  for (const std::string_view name : names) list += std::format(" {}", name);
  throw UsageError(std::format("--{} is '{}', expected one of:{}", option_name, *value, list));
}

}  // namespace

ExitStatus run_dcp(CommandLine& command_line) {
  PackageOptions options;
  std::optional<std::string> right_eye, container, resolution;
  options.add_to_command_line(command_line);
  command_line.add_option("right-eye", "INPUT", "Make a stereoscopic package, with INPUT as the right eye", right_eye);
  command_line.add_option("container", "flat|scope|full", "The picture's shape (default: from the input)", container);
  command_line.add_option("resolution", "2k|4k", "The picture's size (default: from the input)", resolution);
  command_line.set_details(
      "DIRECTORY must not exist. Every frame is kept: 23.976 frames per second become 24, and the\n"
      "sound is resampled. The default bit rate is 230000 kbit/s. JPEG 2000 frames that meet the\n"
      "cinema profile are wrapped without recoding.\n\n"
      "Example:\n  cudaj2k dcp movie.mov MyFilm --title \"My Film\"");
  const std::vector<std::string> operands = command_line.parse(2, 2);
  const std::optional<size_t> requested_container = parse_choice("container", container, kContainerNames);
  const std::optional<size_t> requested_resolution = parse_choice("resolution", resolution, kResolutionNames);

  // Few cinemas play the higher rates of monoscopic 2K.
  PackageJob job(Profile::dci, options, package::kDcpStereoscopicFrameRates, operands[0], operands[1]);
  job.add_right_eye(right_eye);
  const FrameSize source_size = job.get_left_eye().picture.get_display_size();
  const FrameRate rate = job.get_output_rate();
  package::DcpPicture picture{{source_size.width, source_size.height},
                              mxf::make_rational(rate.numerator, rate.denominator),
                              job.is_stereoscopic()};
  const std::span sizes = package::kDcpContainerSizes;
  const size_t best_index = std::ranges::find(sizes, package::choose_dcp_container(picture)) - sizes.begin();
  const size_t container_index = requested_container.value_or(best_index % kContainerNames.size());
  const size_t resolution_index = requested_resolution.value_or(best_index / kContainerNames.size());
  picture.size = sizes[resolution_index * kContainerNames.size() + container_index];
  package::check_dcp_picture(picture);

  const auto [width, height] = picture.size;
  print_message(std::format("making a {} {} DCP, {}x{} at {} frames per second", resolution_index == 0 ? "2K" : "4K",
                            kContainerNames.at(container_index), width, height, format_frame_rate(rate)));
  if (!package::is_bv21_picture(picture))
    print_message("warning: SMPTE Bv2.1 does not list this container and rate, so some cinemas may not play it");
  if (source_size == FrameSize{width, height} && job.can_wrap_frames()) {
    job.wrap_frames();
  } else {
    job.encode_frames({}, std::format("image/x-jpc,width={},height={},pixel-aspect-ratio=1/1", width, height));
  }
  return ExitStatus::success;
}

ExitStatus run_imf(CommandLine& command_line) {
  PackageOptions options;
  std::optional<std::string> coder;
  options.add_to_command_line(command_line);
  command_line.add_option("coder", "ht|classic", "The block coder (default: classic, which is Part 1)", coder);
  command_line.set_details(
      "DIRECTORY must not exist. The pictures keep their size, colours and frame rate, and are\n"
      "lossless without --bitrate. JPEG 2000 frames that meet the profile are wrapped without\n"
      "recoding.\n\n"
      "Example:\n  cudaj2k imf master.%07d.dpx MyMaster --audio mix.wav --coder ht");
  const std::vector<std::string> operands = command_line.parse(2, 2);
  const std::optional<size_t> coder_index = parse_choice("coder", coder, kCoderNames);

  const PackageJob job(Profile::imf, options, package::kImfFrameRates, operands[0], operands[1]);
  warn_of_omitted_eye(job.get_left_eye().picture);
  if (job.can_wrap_frames(coder_index.transform([](size_t index) { return static_cast<BlockCoder>(index); }))) {
    job.wrap_frames();
  } else {
    job.encode_frames(
        {{"coder", std::string(coder_index ? kCoderNames.at(*coder_index) : "auto")}, {"field-coding", "separate"}},
        "image/x-jpc");
  }
  return ExitStatus::success;
}

}  // namespace j2k::tool
