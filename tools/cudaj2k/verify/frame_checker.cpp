#include "tools/cudaj2k/verify/frame_checker.h"

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <utility>

#include "codec/api/decoder.h"
#include "codec/api/profile_check.h"
#include "cuda/cuda_device.h"
#include "tools/cudaj2k/common/interruption.h"
#include "tools/cudaj2k/common/progress_bar.h"
#include "tools/cudaj2k/verify/formatting.h"
#include "tools/cudaj2k/verify/thumbnail.h"
#include "tools/cudaj2k/verify/zeroed_sector.h"

namespace j2k::tool {
namespace {

constexpr size_t kMaxErrorsPerTrack = 1000, kMaxWarningsPerTrack = 100;
constexpr u64 kMaxBinCount = 450;
constexpr size_t kMaxThumbnailCount = 24, kMaxConsecutiveThumbnails = 4;

// Adds the findings of one track's frames, which must arrive in order. Consecutive frames with one kind of finding
// become a range.
class FrameFindings {
 public:
  FrameFindings(Verification& verification, const StoredFrames& frames)
      : verification_(verification), frames_(frames) {}

  void add_finding(Severity severity, Category category, u64 frame_index, const std::string& message) {
    // All damage is of one kind, and so are other messages that differ only in their numbers.
    std::string kind = category == Category::damage ? "" : message;
    std::erase_if(kind, [](char character) { return g_ascii_isdigit(character); });
    const auto [entry, is_new] = latest_ranges_.try_emplace(std::move(kind));
    LatestRange& range = entry->second;
    if (is_new || range.last_frame_index + 1 < frame_index)
      range.finding_index = start_range(severity, category, frame_index, message);
    range.last_frame_index = frame_index;
    if (range.finding_index) verification_.findings[*range.finding_index].frames->last_index = frame_index;
  }

 private:
  struct LatestRange {
    u64 last_frame_index = 0;
    std::optional<size_t> finding_index;  // Unset if the finding is omitted.
  };

  std::optional<size_t> start_range(Severity severity, Category category, u64 frame_index, const std::string& message) {
    const bool is_error = severity == Severity::error;
    if (is_error ? ++error_count_ > kMaxErrorsPerTrack : ++warning_count_ > kMaxWarningsPerTrack) {
      ++(is_error ? verification_.omitted_error_count : verification_.omitted_warning_count);
      return std::nullopt;
    }
    verification_.findings.push_back({severity, category,
                                      frames_.get_file_name ? frames_.get_file_name(frame_index) : frames_.name,
                                      message, FrameRange{frame_index, frame_index, frames_.start}});
    return verification_.findings.size() - 1;
  }

  Verification& verification_;
  const StoredFrames& frames_;
  std::map<std::string, LatestRange> latest_ranges_;
  u64 error_count_ = 0, warning_count_ = 0;
};

std::shared_ptr<Device> open_fastest_device() {
  try {
    return make_cuda_device(0);
  } catch (const Error& error) {
    print_message(concatenate("decoding on the CPU, which is much slower: ", error.what()));
    return make_cpu_device();
  }
}

std::string describe_image_format(const ImageInfo& image, bool is_field) {
  return concatenate(image.width, "x", image.height, is_field ? " in each field, " : ", ",
                     format_count(image.components.size(), "component"), " of ", +image.components[0].depth, " bits, ",
                     format_sampling(image.components));
}

std::string get_part_prefix(const StoredFrames& frames, size_t part_index, size_t part_count) {
  if (part_count == 1) return "";
  if (frames.is_stereoscopic) return part_index == 0 ? "left eye: " : "right eye: ";
  return concatenate("codestream ", part_index + 1, ": ");
}

}  // namespace

// Decodes frames of one format into the device's memory, where nothing reads them.
class FrameChecker::DiscardingDecoder {
 public:
  DiscardingDecoder(const std::shared_ptr<Device>& device, const ImageInfo& image)
      : device_(*device), image_(image), decoder_(device, image, make_planar_format(image)) {
    for (const PlaneSize& size : make_planar_format(image).get_plane_sizes()) {
      const size_t pitch = round_up(size.row_bytes, kRowAlignment);
      planes_.push_back({nullptr, static_cast<ptrdiff_t>(pitch), pitch * size.row_count});
      picture_bytes_ += planes_.back().size;
    }
    // All frames in flight write to one picture, which saves gigabytes. On the host that would be a data race.
    if (!device->is_host()) shared_pixels_ = device->allocate(picture_bytes_);
  }

  bool accepts_image(const ImageInfo& image) const {
    return image.width == image_.width && image.height == image_.height && image.components == image_.components;
  }
  size_t get_optimal_frames_in_flight() const { return decoder_.get_optimal_frames_in_flight(); }

  // Blocks until the frame is decoded. It is thread-safe.
  DecodeResult decode_codestream(std::span<const u8> codestream) {
    const Allocation pixels = shared_pixels_ ? shared_pixels_ : device_.allocate(picture_bytes_);
    Picture picture{planes_, device_.is_host() ? Memory::host : Memory::device};
    for (size_t offset = 0; Plane& plane : picture.planes)
      plane.data = pixels.get() + std::exchange(offset, offset + plane.size);
    return decoder_.submit(codestream, picture).get();
  }

 private:
  static constexpr size_t kRowAlignment = 256;

  Device& device_;
  ImageInfo image_;
  std::vector<Plane> planes_;
  size_t picture_bytes_ = 0;
  Allocation shared_pixels_;
  Decoder decoder_;
};

struct FrameChecker::CheckedFrame {
  u64 byte_count = 0;
  std::string damage;               // The first error, or empty.
  mxf::Essence damaged_codestream;  // It is empty if the frame is lost.
  // The rest is valid only without damage.
  std::string format;
  bool has_trailing_data = false;
  std::vector<ProfileReport> reports;  // One for each codestream.
};

std::shared_ptr<FrameChecker::DiscardingDecoder> FrameChecker::get_decoder(const ImageInfo& image) {
  const std::scoped_lock lock(decoder_mutex_);
  if (!decoder_ || !decoder_->accepts_image(image)) {
    decoder_ = std::make_shared<DiscardingDecoder>(device_, image);
    // The extra frames are being read from the file.
    max_frames_in_flight_ = ceil_div(5 * decoder_->get_optimal_frames_in_flight(), 4);
  }
  return decoder_;
}

FrameChecker::CheckedFrame FrameChecker::check_frame(const StoredFrames& frames, u64 frame_index, Profile profile) {
  const StoredFrame frame = frames.read_frame(frame_index);
  ProfileTarget target{profile, frames.frame_rate, frames.is_stereoscopic ? 2U : 1U};
  if (!frames.is_stereoscopic) target.frame_rate.numerator *= frame.parts.size();
  CheckedFrame checked;
  checked.has_trailing_data = frame.has_trailing_data;
  for (const mxf::Essence& part : frame.parts) checked.byte_count += part.bytes.size();
  for (size_t part_index = 0; part_index < frame.parts.size() && checked.damage.empty(); ++part_index) {
    const std::span<const u8> codestream = frame.parts[part_index].bytes;
    std::optional<Error> damage;
    try {
      const ImageInfo image = read_image_info(codestream);
      checked.format = describe_image_format(image, !frames.is_stereoscopic && frame.parts.size() == 2);
      checked.reports.push_back(check_profile(codestream, target));
      damage = get_decoder(image)->decode_codestream(codestream).codestream_error;
      if (!damage && !image.has_part1_blocks) damage = find_zeroed_sector(codestream);
    } catch (const Error& error) {
      if (error.get_scope() == ErrorScope::device) throw;
      damage = error;
    }
    if (!damage) continue;
    checked.damage = get_part_prefix(frames, part_index, frame.parts.size()) + damage->what();
    checked.damaged_codestream = frame.parts[part_index];
  }
  if (frame.error && checked.damage.empty()) {
    checked.damage = frame.error->what();
    if (!frame.parts.empty()) checked.damaged_codestream = frame.parts[0];
  }
  return checked;
}

void FrameChecker::check_pictures(const StoredFrames& frames, Profile profile) {
  if (!device_) device_ = open_fastest_device();
  const bool has_frame_rate = frames.frame_rate.numerator != 0;
  PictureSummary summary{.file_name = frames.name,
                         .frame_rate = has_frame_rate ? frames.frame_rate : FrameRate{frames.start.rounded_rate},
                         .start = frames.start,
                         .frame_count = frames.frame_count,
                         .frames_per_bin = std::max<u64>(ceil_div(frames.frame_count, kMaxBinCount), 1)};
  summary.bins.resize(ceil_div(frames.frame_count, summary.frames_per_bin));
  FrameFindings findings(verification_, frames);
  size_t consecutive_damaged_count = 0;

  const auto record_damage = [&](u64 index, const CheckedFrame& frame) {
    ++summary.damaged_frame_count;
    findings.add_finding(Severity::error, Category::damage, index, frame.damage);
    if (!makes_thumbnails_ || consecutive_damaged_count > kMaxConsecutiveThumbnails ||
        thumbnail_count_ == kMaxThumbnailCount)
      return;
    ++thumbnail_count_;
    summary.thumbnails.push_back({index, make_thumbnail(device_, frame.damaged_codestream.bytes, frames.labels)});
  };
  const auto record_first_intact_frame = [&](const CheckedFrame& frame) {
    const ProfileReport& report = frame.reports[0];
    summary.format = frame.format;
    summary.profile_name = describe_rsiz(report.rsiz);
    summary.limit_bytes = report.max_bytes * frame.reports.size();
    if (report.profile == Profile::none) {
      verification_.add_unchecked(concatenate("Profile constraints and size limits of ", frames.name,
                                              ", whose codestreams declare no cinema, broadcast or IMF profile"));
    } else if (!has_frame_rate) {
      verification_.add_unchecked(report.profile == Profile::dci
                                      ? "Size limits at other frame rates than 24, since --frame-rate is not given"
                                      : "The level's sample rate and bit rate, since --frame-rate is not given");
    }
  };
  const auto record_conformance = [&](u64 index, const CheckedFrame& frame) {
    if (summary.format.empty()) record_first_intact_frame(frame);
    if (frame.format != summary.format) {
      findings.add_finding(
          Severity::error, Category::structure, index,
          concatenate("the format is ", frame.format, ", but that of the first frame is ", summary.format));
    }
    if (frame.has_trailing_data)
      findings.add_finding(Severity::warning, Category::structure, index,
                           "the file has other data after the codestream");
    for (const ProfileReport& report : frame.reports) {
      for (const std::string& text : report.violations)
        findings.add_finding(Severity::error, Category::profile, index, text);
      for (const std::string& text : report.warnings)
        findings.add_finding(Severity::warning, Category::profile, index, text);
    }
  };

  // Each frame in flight has a thread, so reading, decryption and parsing are as parallel as decoding.
  std::deque<std::future<CheckedFrame>> pending_frames;
  ProgressBar progress("Decoding", ProgressUnit::frames, frames.frame_count);
  for (u64 index = 0; index < frames.frame_count; ++index) {
    throw_if_interrupted();
    while (pending_frames.size() < std::min<u64>(max_frames_in_flight_, frames.frame_count - index)) {
      pending_frames.push_back(std::async(std::launch::async, &FrameChecker::check_frame, this, std::cref(frames),
                                          index + pending_frames.size(), profile));
    }
    const CheckedFrame frame = pending_frames.front().get();
    pending_frames.pop_front();
    const bool is_damaged = !frame.damage.empty();
    consecutive_damaged_count = is_damaged ? consecutive_damaged_count + 1 : 0;
    is_damaged ? record_damage(index, frame) : record_conformance(index, frame);
    SizeBin& bin = summary.bins[index / summary.frames_per_bin];
    bin = {bin.frame_count + 1, bin.total_bytes + frame.byte_count, std::max(bin.max_frame_bytes, frame.byte_count),
           bin.has_damage || is_damaged};
    progress.update(index + 1);
  }
  verification_.pictures.push_back(std::move(summary));
  verification_.add_unchecked("What the pictures show, and changes to coded data that leave it decodable");
}

void FrameChecker::check_sound(const StoredFrames& frames) {
  FrameFindings findings(verification_, frames);
  ProgressBar progress("Reading sound", ProgressUnit::frames, frames.frame_count);
  for (u64 index = 0; index < frames.frame_count; ++index) {
    throw_if_interrupted();
    if (const auto error = frames.read_frame(index).error)
      findings.add_finding(Severity::error, Category::damage, index, concatenate("sound: ", error->what()));
    progress.update(index + 1);
  }
  verification_.add_unchecked("The values of the sound samples, loudness and synchronisation");
}

}  // namespace j2k::tool
