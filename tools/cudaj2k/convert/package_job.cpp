#include "tools/cudaj2k/convert/package_job.h"

#include <algorithm>
#include <utility>

#include "codec/api/profile_check.h"
#include "codec/api/stream_splitter.h"
#include "gst/common/memory/buffer_map.h"
#include "tools/cudaj2k/convert/staged_output.h"

namespace j2k::tool {
namespace {

uint32_t parse_bitrate(const std::string& text) {
  guint64 value = 0;
  if (!g_ascii_string_to_unsigned(text.c_str(), 10, 1, G_MAXINT, &value, nullptr))
    throw UsageError(std::format("--bitrate is '{}', expected a number of kbit/s such as 150000", text));
  return static_cast<uint32_t>(value);
}

// Returns whether `message` reports the progress of hashing.
bool show_hash_progress(GstMessage* message, std::optional<ProgressBar>& bar) {
  guint64 hashed_bytes = 0, total_bytes = 0;
  if (!gst_message_has_name(message, "package-progress")) return false;
  gst_structure_get(gst_message_get_structure(message), "hashed-bytes", G_TYPE_UINT64, &hashed_bytes, "total-bytes",
                    G_TYPE_UINT64, &total_bytes, nullptr);
  if (!bar) bar.emplace("Hashing", ProgressUnit::bytes, total_bytes);
  bar->update(hashed_bytes);
  return true;
}

// The retimed pictures have no gaps, so a muxer can warn only of the sound's length.
bool is_padding_warning(GstMessage* message) {
  g_autoptr(GError) error = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) gst_message_parse_warning(message, &error, nullptr);
  return g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_MUX);
}

}  // namespace

void PackageOptions::add_to_command_line(CommandLine& command_line) {
  command_line.add_option("title", "TEXT", "The title (default: the name of DIRECTORY)", title);
  command_line.add_option("audio", "FILE", "Take the sound from FILE instead of INPUT", audio);
  command_line.add_option("frame-rate", "RATE", "The package's frame rate (default: the input's, or 24 for images)",
                          frame_rate);
  command_line.add_option("bitrate", "KBIT_S", "The maximum bit rate of the pictures, in kbit/s", bitrate);
}

PackageJob::PackageJob(Profile profile, PackageOptions options, std::span<const FrameRate> allowed_rates,
                       const std::string& input_location, std::string directory)
    : profile_(profile), options_(std::move(options)), directory_(std::move(directory)) {
  if (options_.title && (options_.title->empty() || !g_utf8_validate(options_.title->c_str(), -1, nullptr)))
    throw UsageError("--title is empty or is not UTF-8");
  if (options_.bitrate) bitrate_ = parse_bitrate(*options_.bitrate);
  if (options_.frame_rate) {
    requested_rate_ = parse_frame_rate(*options_.frame_rate);
    if (std::ranges::count(allowed_rates, *requested_rate_) == 0) {
      std::string names;
      for (const FrameRate rate : allowed_rates) names += " " + format_frame_rate(rate);
      throw UsageError(std::format("--frame-rate is {}, expected one of:{}", *options_.frame_rate, names));
    }
  }
  require_unused_path(directory_);

  const FrameRate source_rate = eyes_.emplace_back(probe_source(input_location)).frame_rate;
  timing_ = requested_rate_ ? make_requested_timing(source_rate, *requested_rate_)
                            : choose_frame_timing(source_rate, allowed_rates);
  if (timing_.source_rate != timing_.output_rate) {
    print_message(std::format("conforming {} frames per second to {}", format_frame_rate(timing_.source_rate),
                              format_frame_rate(timing_.output_rate)));
  }
}

PictureSource PackageJob::probe_source(const std::string& location, bool selects_right_eye) const {
  Input input = identify_input(location);
  input.frame_rate = requested_rate_.value_or(eyes_.empty() ? input.frame_rate : eyes_[0].frame_rate);
  input.selects_right_eye = selects_right_eye;
  const PictureInfo picture = probe_picture(input);
  if (profile_ == Profile::dci && picture.is_hdr()) {
    throw Error(ErrorCode::unsupported, location,
                " is HDR, which a DCP cannot hold; tone-map it to SDR first, or use 'cudaj2k imf'");
  }
  return {input, picture, probe_frame_rate(input, picture)};
}

void PackageJob::add_right_eye(const std::optional<std::string>& location) {
  if (!location && !eyes_[0].picture.streams.is_stereoscopic) return;
  const PictureSource& right_eye =
      eyes_.emplace_back(probe_source(location.value_or(eyes_[0].input.location), !location));
  if (right_eye.frame_rate != eyes_[0].frame_rate) {
    throw Error(ErrorCode::format_mismatch, "the right eye has ", format_frame_rate(right_eye.frame_rate),
                " frames per second, but the left eye has ", format_frame_rate(eyes_[0].frame_rate));
  }
}

PictureTimeline PackageJob::get_timeline(const PictureSource& eye) const {
  // A DCP reel lasts at least one second.
  return {timing_, eye.picture.start_time, profile_ == Profile::dci ? timing_.output_rate.numerator : 1};
}

bool PackageJob::can_wrap_frames(std::optional<BlockCoder> coder) const {
  const auto is_candidate = [&](const PictureSource& eye) {
    return eye.input.is_jpeg2000() && !eye.picture.is_interlaced() &&
           eye.picture.get_display_size() == eyes_[0].picture.get_display_size();
  };
  return std::ranges::all_of(eyes_, is_candidate) &&
         std::ranges::all_of(eyes_, [&](const PictureSource& eye) { return check_frames(eye, coder); });
}

bool PackageJob::check_frames(const PictureSource& eye, std::optional<BlockCoder> coder) const {
  const ProfileTarget target{profile_, timing_.output_rate, static_cast<uint32_t>(eyes_.size())};
  const uint64_t max_bytes = bitrate_ ? timing_.output_rate.get_bytes_per_frame(*bitrate_) / eyes_.size() : UINT64_MAX;
  const auto find_reason_to_encode = [&](std::span<const uint8_t> bytes) -> std::string {
    if (!starts_with_soc(bytes)) return "it is not a raw codestream";
    const ProfileReport report = check_profile(bytes, target);
    if (!report.violations.empty()) return report.violations[0];
    if (coder && report.coding.coder != coder) return "it has the other block coder";
    return bytes.size() > max_bytes ? "it exceeds --bitrate" : "";
  };

  std::string reason;
  uint64_t frame_index = 0;
  ProgressBar bar("Checking", ProgressUnit::frames, estimate_frame_count(eye.picture, std::nullopt));
  Pipeline pipeline;
  GstElement* decoder = pipeline.add_element("cudaj2kdec", {{"strict", "true"}, {"xyz", "passthrough"}});
  GstElement* sink = pipeline.add_element("fakesink");
  pipeline.add_probe(decoder, "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad* /*pad*/, GstPadProbeInfo* info) {
    if (!reason.empty()) return GST_PAD_PROBE_DROP;
    try {
      reason = find_reason_to_encode(BufferMap(GST_BUFFER(info->data), GST_MAP_READ).get_bytes());
    } catch (const Error& error) {
      throw Error(error.get_code(), "frame ", frame_index, " of ", eye.input.location, ": ", error.what());
    }
    if (!reason.empty()) pipeline.finish();
    frame_index += reason.empty() ? 1 : 0;
    return reason.empty() ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
  });
  count_frames(pipeline, sink, bar);
  Pipeline::link_elements({decoder, pipeline.add_caps_filter("video/x-raw(memory:CUDAMemory);video/x-raw"), sink});
  add_source(pipeline, eye.input, PictureForm::stored, {decoder});
  pipeline.run();
  if (!reason.empty()) print_message(std::format("recoding, because of frame {}: {}", frame_index, reason));
  return reason.empty();
}

bool PackageJob::link_sound(Pipeline& pipeline, GstElement* sink) const {
  SoundMix mix{eyes_[0].picture.start_time, to_double(timing_.output_rate) / to_double(timing_.source_rate),
               profile_ == Profile::dci};
  const Input input = options_.audio ? identify_input(*options_.audio) : eyes_[0].input;
  const SoundInfo sound = probe_sound(input);
  if (options_.audio) {
    if (sound.tracks.empty()) throw Error(ErrorCode::invalid_argument, input.location, " has no sound");
    mix.start_time = sound.has_picture ? probe_picture(input).start_time : sound.start_time;
  }
  Pipeline::link_to_pad(add_mixed_sound(pipeline, input, sound, mix), sink, "audio");
  return !sound.tracks.empty();
}

void PackageJob::wrap_frames() const {
  print_message("the frames meet the profile, and are wrapped without recoding");
  write_package(PictureForm::stored, [](Pipeline& pipeline) { return std::vector{add_frame_queue(pipeline)}; });
}

void PackageJob::encode_frames(PropertySettings encoder_properties, const std::string& coded_caps) const {
  encoder_properties.push_back({"profile", profile_ == Profile::dci ? "dci" : "imf"});
  encoder_properties.push_back({"eyes", std::to_string(eyes_.size())});
  if (bitrate_) encoder_properties.push_back({"bitrate", std::to_string(*bitrate_)});
  write_package(PictureForm::raw, [&](Pipeline& pipeline) {
    return std::vector{add_frame_queue(pipeline), pipeline.add_element("cudaj2kenc", encoder_properties),
                       pipeline.add_caps_filter(coded_caps)};
  });
}

void PackageJob::write_package(PictureForm form, const CoderFactory& add_coder) const {
  // The sink stages the package too, but would complete it although a probe or a warning has reported damage.
  StagedOutput output(directory_);
  ProgressBar frame_bar(form == PictureForm::raw ? "Encoding" : "Wrapping", ProgressUnit::frames,
                        estimate_frame_count(eyes_[0].picture, get_timeline(eyes_[0])));
  std::optional<ProgressBar> hash_bar;
  Pipeline pipeline;
  GstElement* sink =
      pipeline.add_element(profile_ == Profile::dci ? "dcpsink" : "imfsink", {{"location", output.get_path()}});
  if (options_.title) set_properties(sink, {{"title", *options_.title}});
  for (size_t i = 0; i < eyes_.size(); ++i) {
    const PictureSource& eye = eyes_[i];
    GstElement* last = add_picture_branch(pipeline, eye.input, eye.picture,
                                          {form, profile_ == Profile::dci, get_timeline(eye)}, add_coder(pipeline));
    Pipeline::link_to_pad(last, sink, i == 0 ? "video" : "video_right");
    if (i == 0) count_frames(pipeline, last, frame_bar);
  }
  const bool has_sound = link_sound(pipeline, sink);
  pipeline.run([&](GstMessage* message) {
    return show_hash_progress(message, hash_bar) || (!has_sound && is_padding_warning(message));
  });
  output.commit();
}

}  // namespace j2k::tool
