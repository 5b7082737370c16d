// The commands encode, decode and transcode.
#include <algorithm>
#include <array>
#include <cmath>

#include "codec/api/runtime.h"
#include "tools/cudaj2k/commands.h"
#include "tools/cudaj2k/common/movie_header.h"
#include "tools/cudaj2k/convert/branches.h"
#include "tools/cudaj2k/convert/frame_files.h"

namespace j2k::tool {
namespace {

// The operands of these commands.
struct FileJob {
  std::string input_location, output_location;
  std::string extension;  // That of the output, in lower case.
  PropertySettings properties;
  std::optional<FrameRate> requested_rate = std::nullopt;
  PictureForm picture_form = PictureForm::raw;

  bool has_extension(std::initializer_list<std::string_view> extensions) const {
    return std::ranges::count(extensions, extension) > 0;
  }

  // Removes the settings of the properties `names`, and returns them.
  PropertySettings take_properties(std::initializer_list<std::string_view> names) {
    const auto matches = std::ranges::stable_partition(
        properties, [&](const PropertySetting& setting) { return std::ranges::count(names, setting.name) == 0; });
    PropertySettings result(matches.begin(), matches.end());
    properties.erase(matches.begin(), matches.end());
    return result;
  }

  // Takes the properties that belong to the source.
  Input open_input() {
    Input input = identify_input(input_location);
    input.frame_rate = requested_rate.value_or(input.frame_rate);
    if (input.kind == InputKind::images) input.source_properties = take_properties({"input-colorimetry"});
    if (input.kind == InputKind::mxf || input.kind == InputKind::package)
      input.source_properties = take_properties({"keys", "composition"});
    return input;
  }

  PictureTimeline make_timeline(const Input& input, const PictureInfo& picture) const {
    const FrameRate rate = requested_rate ? *requested_rate : probe_frame_rate(input, picture);
    return {{rate, rate, requested_rate.has_value()}, picture.start_time};
  }
};

FileJob parse_file_job(CommandLine& command_line) {
  const std::vector<std::string> operands = command_line.parse(2, SIZE_MAX);
  const StringPtr extension(g_ascii_strdown(std::filesystem::path(operands[1]).extension().c_str(), -1));
  FileJob job{operands[0], operands[1], extension.get(), {}};
  for (const std::string& operand : std::span(operands).subspan(2)) {
    const size_t separator = operand.find('=');
    if (separator == std::string::npos) throw UsageError(std::format("'{}' is not PROPERTY=VALUE", operand));
    job.properties.push_back({operand.substr(0, separator), operand.substr(separator + 1)});
  }
  for (const PropertySetting& setting : job.take_properties({"framerate"}))
    job.requested_rate = parse_frame_rate(setting.value);
  return job;
}

// Checks that the output is JPEG 2000, and sets the coder that its extension implies.
void apply_coded_extension(FileJob& job) {
  if (!job.has_extension({".mxf", ".j2c", ".j2k", ".jpc", ".jhc", ".jp2", ".jph"}))
    throw UsageError(
        std::format("OUTPUT is '{}', expected a name that ends in .mxf, .j2c, .jp2 or .jph", job.output_location));
  if (!job.has_extension({".jp2", ".jph"})) return;
  const std::string coder = job.extension == ".jp2" ? "classic" : "ht";
  for (const PropertySetting& setting : job.take_properties({"coder"})) {
    if (setting.value != coder)
      throw UsageError(std::format("a {} file has coder={}, not {}", job.extension, coder, setting.value));
  }
  job.properties.push_back({"coder", coder});
}

GstElement* add_coded_caps_filter(Pipeline& pipeline, const FileJob& job) {
  return pipeline.add_caps_filter(job.has_extension({".jp2", ".jph"}) ? "image/jp2" : "image/x-jpc");
}

// Passes the frames of `input` through `elements` into one file each. Only an explicit rate repeats or drops any.
void write_frame_files(Pipeline& pipeline, const FileJob& job, const Input& input, const PictureInfo& picture,
                       const StagedOutput& output, std::vector<GstElement*> elements, const FrameWriter& write_frame,
                       const char* label) {
  PictureBranch branch{.form = job.picture_form};
  if (job.requested_rate) branch.timeline = job.make_timeline(input, picture);
  ProgressBar bar(label, ProgressUnit::frames, estimate_frame_count(picture, branch.timeline));
  elements.push_back(add_file_sink(pipeline, output, job.output_location, input.first_index, write_frame));
  count_frames(pipeline, add_picture_branch(pipeline, input, picture, branch, elements), bar);
  pipeline.run();
}

void write_mxf_file(Pipeline& pipeline, const FileJob& job, const Input& input, const PictureInfo& picture,
                    const StagedOutput& output, std::vector<GstElement*> elements,
                    const PropertySettings& muxer_properties, const char* label) {
  GstElement* muxer = pipeline.add_element("j2kmxfmux");
  if (const auto timecode = input.kind == InputKind::movie ? read_quicktime_timecode(input.location) : std::nullopt)
    set_properties(muxer, {{"timecode", *timecode}});
  set_properties(muxer, muxer_properties);
  Pipeline::link_elements({muxer, pipeline.add_element("filesink", {{"location", output.get_path()}})});

  const PictureBranch branch{.form = job.picture_form, .timeline = job.make_timeline(input, picture)};
  ProgressBar bar(label, ProgressUnit::frames, estimate_frame_count(picture, branch.timeline));
  elements.push_back(add_frame_queue(pipeline));
  GstElement* last = add_picture_branch(pipeline, input, picture, branch, elements);
  count_frames(pipeline, last, bar);
  Pipeline::link_to_pad(last, muxer, "video");
  const bool is_track_file = std::ranges::any_of(muxer_properties, [](const PropertySetting& setting) {
    return setting.name == "flavor" && setting.value != "op1a";
  });
  if (!is_track_file) {
    for (GstElement* track : add_sound_tracks(pipeline, input, picture.start_time))
      Pipeline::link_to_pad(track, muxer, "audio_%u");
  }
  pipeline.run();
}

// Returns the caps of the image writers' format that holds the picture, in full range.
std::string make_image_caps(const GstVideoInfo& video) {
  const bool is_deep = GST_VIDEO_INFO_COMP_DEPTH(&video, 0) > 8;
  const char* format = is_deep ? "GBR_16LE" : "RGB";
  if (GST_VIDEO_INFO_HAS_ALPHA(&video)) format = is_deep ? "RGBA64_LE" : "RGBA";
  if (GST_VIDEO_INFO_IS_GRAY(&video)) format = is_deep ? "GRAY16_LE" : "GRAY8";
  std::string caps = std::format("video/x-raw,format={}", format);
  if (!GST_VIDEO_INFO_IS_YUV(&video) && video.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235) {
    GstVideoColorimetry colorimetry = video.colorimetry;
    colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    caps += std::format(",colorimetry=(string){}", StringPtr(gst_video_colorimetry_to_string(&colorimetry)).get());
  }
  return caps;
}

FrameSize choose_proxy_size(FrameSize source) {
  constexpr double kMaxWidth = 1280, kMaxHeight = 720;
  double scale = std::min({1.0, kMaxWidth / source.width, kMaxHeight / source.height});
  // qtmux takes such a size for standard-definition video, and declares a clean aperture that crops it.
  if (const double width = scale * source.width, height = scale * source.height;
      width > 640 && width < 1056 && height > 476 && height < 580) {
    scale = 640.0 / source.width;
  }
  const auto scale_to_even = [&](uint32_t length) {
    return std::max(16U, 2 * static_cast<uint32_t>(std::lround(scale * length / 2)));
  };
  return {scale_to_even(source.width), scale_to_even(source.height)};
}

// cudaj2kdec converts and scales by itself.
std::vector<GstElement*> add_picture_converter(Pipeline& pipeline, const Input& input, const std::string& caps) {
  if (input.is_jpeg2000()) return {pipeline.add_caps_filter(caps)};
  return {
      pipeline.add_element("videoconvertscale", {{"n-threads", "0"}, {"dither", "none"}, {"primaries-mode", "fast"}}),
      pipeline.add_caps_filter(caps)};
}

void write_proxy_movie(Pipeline& pipeline, const FileJob& job, const Input& input, const PictureInfo& picture,
                       const StagedOutput& output) {
  if (picture.is_hdr())
    throw Error(ErrorCode::unsupported, input.location,
                " is HDR, which a proxy movie cannot show; decode it to .png files");
  const bool is_quicktime = job.extension == ".mov";
  // qtmux truncates the sample rate to 16 bits.
  const SoundLimits sound_limits =
      is_quicktime ? SoundLimits{.downmixes_surround = true, .max_rate = UINT16_MAX, .max_channel_count = 16}
                   : SoundLimits{.downmixes_surround = true};
  GstElement* muxer = pipeline.add_element(is_quicktime ? "qtmux" : "matroskamux");
  Pipeline::link_elements({muxer, pipeline.add_element("filesink", {{"location", output.get_path()}})});

  const FrameSize size = choose_proxy_size(picture.get_display_size());
  // The colorimetry is sYCC, which JPEG readers assume.
  std::vector<GstElement*> elements = add_picture_converter(
      pipeline, input,
      std::format("video/x-raw,format=I420,colorimetry=1:4:7:1,pixel-aspect-ratio=1/1,width={},height={}", size.width,
                  size.height));
  elements.insert(elements.end(), {add_frame_queue(pipeline), pipeline.add_element("jpegenc")});
  const PictureBranch branch{.timeline = job.make_timeline(input, picture)};
  ProgressBar bar("Decoding", ProgressUnit::frames, estimate_frame_count(picture, branch.timeline));
  GstElement* last = add_picture_branch(pipeline, input, picture, branch, elements);
  count_frames(pipeline, last, bar);
  Pipeline::link_to_pad(last, muxer, "video_%u");
  for (GstElement* track : add_sound_tracks(pipeline, input, picture.start_time, sound_limits))
    Pipeline::link_to_pad(track, muxer, "audio_%u");
  pipeline.run();
}

// Files that become files are not decoded, so they need not have a GStreamer format.
PictureInfo describe_file_sequence(const Input& input) {
  PictureInfo picture;
  picture.video.fps_n = picture.video.fps_d = 1;
  picture.duration = input.files.size() * GST_SECOND;
  return picture;
}

// A movie is read up to its first picture.
bool has_pictures_for(const Input& input, GstElement* transcoder) {
  if (input.kind != InputKind::movie) return input.is_jpeg2000();
  const CapsPtr supported_caps(gst_pad_template_get_caps(gst_element_get_pad_template(transcoder, "sink")));
  bool is_supported = false;
  Pipeline pipeline;
  GstElement* sink = pipeline.add_element("fakesink", {{"async", "false"}});
  pipeline.add_probe(sink, "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPad* pad, GstPadProbeInfo* /*info*/) {
    const CapsPtr caps(gst_pad_get_current_caps(pad));
    is_supported = caps && gst_caps_can_intersect(caps.get(), supported_caps.get());
    pipeline.finish();
    return GST_PAD_PROBE_REMOVE;
  });
  const auto on_streams = [&](const StreamCounts& counts) {
    if (counts.video == 0) pipeline.finish();
  };
  add_source(pipeline, input, PictureForm::undecoded, {.video = sink, .on_streams = on_streams});
  pipeline.run();
  return is_supported;
}

}  // namespace

ExitStatus run_encode(CommandLine& command_line) {
  command_line.set_details(
      "OUTPUT ends in .mxf, which also gets the sound and the timecode, or in .j2c, .jp2 or .jph.\n"
      "For several frames, put %06d in the name. The encoding is lossless by default.\n\n"
      "PROPERTY is one of cudaj2kenc (see 'gst-inspect-1.0 cudaj2kenc'), or framerate, timecode,\n"
      "keys or composition.\n\n"
      "Examples:\n  cudaj2k encode tape.mov archive.mxf coder=classic\n"
      "  cudaj2k encode scan%06d.dpx frames/%06d.jph quality=90");
  FileJob job = parse_file_job(command_line);
  apply_coded_extension(job);
  const bool is_mxf = job.extension == ".mxf";
  const PropertySettings muxer_properties = is_mxf ? job.take_properties({"timecode"}) : PropertySettings();
  const Input input = job.open_input();

  StagedOutput output(job.output_location);
  const PictureInfo picture = probe_picture(input);
  warn_of_omitted_eye(picture);
  Pipeline pipeline;
  GstElement* encoder = pipeline.add_element("cudaj2kenc", job.properties);
  if (is_mxf) {
    write_mxf_file(pipeline, job, input, picture, output, {add_frame_queue(pipeline), encoder}, muxer_properties,
                   "Encoding");
  } else {
    write_frame_files(pipeline, job, input, picture, output,
                      {add_frame_queue(pipeline), encoder, add_coded_caps_filter(pipeline, job)}, write_buffer_file,
                      "Encoding");
  }
  output.commit();
  return ExitStatus::success;
}

ExitStatus run_decode(CommandLine& command_line) {
  command_line.set_details(
      "OUTPUT ends in .tif or .png for images at full depth, with %06d in the name for several\n"
      "frames, or in .mov or .mkv for a Motion JPEG proxy of up to 1280x720 with the sound.\n\n"
      "PROPERTY is one of cudaj2kdec (see 'gst-inspect-1.0 cudaj2kdec'), or framerate, keys or\n"
      "composition.\n\n"
      "Examples:\n  cudaj2k decode MyFilm proxy.mov\n"
      "  cudaj2k decode MyFilm frames/%06d.tif xyz=passthrough");
  FileJob job = parse_file_job(command_line);
  if (!job.has_extension({".tif", ".tiff", ".png", ".mov", ".mkv"}))
    throw UsageError(
        std::format("OUTPUT is '{}', expected a name that ends in .tif, .png, .mov or .mkv", job.output_location));
  Input input = job.open_input();
  input.decoder_properties = job.properties;
  Pipeline().add_element("cudaj2kdec", job.properties);  // Validates them, even if the input is not JPEG 2000.

  StagedOutput output(job.output_location);
  const PictureInfo picture = probe_picture(input);
  warn_of_omitted_eye(picture);
  Pipeline pipeline;
  if (job.has_extension({".mov", ".mkv"})) {
    write_proxy_movie(pipeline, job, input, picture, output);
  } else {
    write_frame_files(pipeline, job, input, picture, output,
                      add_picture_converter(pipeline, input, make_image_caps(picture.video)),
                      job.extension == ".png" ? write_png_file : write_tiff_file, "Decoding");
  }
  output.commit();
  return ExitStatus::success;
}

ExitStatus run_transcode(CommandLine& command_line) {
  std::optional<std::string> coder, eye;
  command_line.add_option("coder", "ht|classic", "The block coder of the output (default: ht, or classic for .jp2)",
                          coder);
  command_line.add_option("eye", "left|right", "The eye of a stereoscopic input to transcode", eye);
  command_line.set_details(
      "No coefficient changes. OUTPUT ends in .mxf, which also gets the sound and the timecode, or in\n"
      ".j2c, .jp2 or .jph. For several frames, put %06d in the name.\n\n"
      "PROPERTY is one of cudaj2ktranscode (see 'gst-inspect-1.0 cudaj2ktranscode'), or flavor,\n"
      "framerate, timecode, keys or composition.\n\n"
      "Examples:\n  cudaj2k transcode archive.mxf fast.mxf\n"
      "  cudaj2k transcode fast.mxf frames/%06d.j2c --coder classic");
  FileJob job = parse_file_job(command_line);
  job.picture_form = PictureForm::stored;
  if (coder) job.properties.push_back({"coder", *coder});
  if (eye && eye != "left" && eye != "right")
    throw UsageError(std::format("--eye is '{}', expected left or right", *eye));
  apply_coded_extension(job);
  const bool is_mxf = job.extension == ".mxf";
  const PropertySettings muxer_properties = is_mxf ? job.take_properties({"timecode", "flavor"}) : PropertySettings();
  Input input = job.open_input();

  Pipeline pipeline;
  GstElement* transcoder = pipeline.add_element("cudaj2ktranscode", job.properties);
  if (!has_pictures_for(input, transcoder))
    throw Error(ErrorCode::unsupported, input.location, " has no JPEG 2000 pictures; use 'cudaj2k encode'");
  StagedOutput output(job.output_location);
  const bool is_file_job = input.kind == InputKind::codestreams && !is_mxf;
  // Files store no rate. At this one, a frame gets its profile's largest size limit.
  if (is_file_job && !job.requested_rate) input.frame_rate = {1, 1};
  const PictureInfo picture = is_file_job ? describe_file_sequence(input) : probe_picture(input);
  if (picture.streams.is_stereoscopic && !eye)
    throw Error(ErrorCode::unsupported, input.location,
                " is stereoscopic; transcode each eye with --eye left and --eye right");
  input.selects_right_eye = eye == "right";
  if (input.selects_right_eye && !picture.streams.is_stereoscopic)
    throw Error(ErrorCode::invalid_argument, input.location, " has no right eye");
  if (picture.orientation != GST_VIDEO_ORIENTATION_IDENTITY)
    throw Error(ErrorCode::unsupported, input.location,
                " has a rotation, which the output cannot store; use 'cudaj2k encode'");

  const std::vector elements{add_frame_queue(pipeline), transcoder, add_coded_caps_filter(pipeline, job)};
  if (is_mxf) {
    write_mxf_file(pipeline, job, input, picture, output, elements, muxer_properties, "Transcoding");
  } else {
    write_frame_files(pipeline, job, input, picture, output, elements, write_buffer_file, "Transcoding");
  }
  output.commit();
  return ExitStatus::success;
}

}  // namespace j2k::tool
