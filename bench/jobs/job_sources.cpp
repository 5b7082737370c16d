#include "bench/jobs/job_sources.h"

#include <algorithm>
#include <format>
#include <fstream>

#include "bench/jobs/image_files.h"
#include "bench/parallel.h"
#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k::bench {
namespace {

// Without a decoder, decodebin3 outputs the coded frames and reports no missing plugin.
void require_movie_decoder(const GstCaps* caps) {
  g_autolist(GstElementFactory) decoders =
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL);
  g_autolist(GstElementFactory) matches = gst_element_factory_list_filter(decoders, caps, GST_PAD_SINK, FALSE);
  if (!matches) {
    throw Error(ErrorCode::unsupported, "no decoder is installed for ",
                gst_structure_get_name(gst_caps_get_structure(caps, 0)));
  }
}

}  // namespace

std::string describe_container_writer(Storage storage, const std::filesystem::path& location) {
  if (storage == Storage::package) return "identity name=output ! dcpsink" + format_location(location);
  const char* muxer = storage == Storage::movie ? "qtmux" : storage == Storage::mxf ? "j2kmxfmux" : "mxfmux";
  return std::format("{} name=output ! filesink{}", muxer, format_location(location));
}

std::string describe_container_reader(Storage storage, const std::filesystem::path& location) {
  if (storage == Storage::package) return "compositionsrc" + format_location(location) + " name=package package.video";
  const char* demuxer = storage == Storage::movie ? "decodebin3" : storage == Storage::mxf ? "j2kmxfdemux" : "mxfdemux";
  return std::format("filesrc{} ! {}", format_location(location), demuxer);
}

std::filesystem::path find_track_file(const std::filesystem::path& location) {
  if (!std::filesystem::is_directory(location)) return location;
  const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(location), {});
  return std::ranges::max(files, {},
                          [](const std::filesystem::path& file) { return std::filesystem::file_size(file); });
}

JobSource SourceGenerator::generate_source(const SourceSpec& spec) {
  if (spec.storage == Storage::movie) return generate_movie(spec);
  Clip clip = make_pictures(spec);
  JobSource source{{}, clip.frames.size(), make_thumbnail(clip, spec.size, spec.size)};
  if (spec.converted_format != GST_VIDEO_FORMAT_UNKNOWN) clip = convert_clip(clip, spec.converted_format);
  if (spec.is_interlaced) {
    gst_caps_set_simple(clip.caps.get(), "interlace-mode", G_TYPE_STRING, "interleaved", "field-order", G_TYPE_STRING,
                        "top-field-first", nullptr);
  }
  if (!spec.encoder.empty()) clip = launcher_.collect_frames({"", clip, source.period}, spec.encoder, source.period);

  if (spec.storage == Storage::memory) {
    source.input = {"", clip, SIZE_MAX};
  } else if (spec.storage == Storage::codestream_files || spec.storage == Storage::image_files) {
    write_sequence(spec, clip, source);
  } else {
    write_container(spec, clip, source);
  }
  return source;
}

Clip SourceGenerator::make_pictures(const SourceSpec& spec) {
  const std::scoped_lock lock(pictures_mutex_);
  return make_raw_clip(pictures_, spec.format, spec.size);
}

Clip SourceGenerator::make_movie_clip(const SourceSpec& spec) {
  if (!options_.movie_directory.empty()) {
    constexpr size_t kMinClipFrameCount = 48;
    const auto path = std::filesystem::path(options_.movie_directory) / spec.file_name;
    if (!std::filesystem::exists(path)) throw Error(ErrorCode::unsupported, "the movie ", path, " does not exist");
    return launcher_.collect_frames({"filesrc" + format_location(path) + " ! qtdemux name=demuxer demuxer.video_0"},
                                    "identity", kMinClipFrameCount);
  }
  for (const std::string encoder : {"nvh264enc", "x264enc", "openh264enc"}) {
    if (!ObjectPtr<GstElementFactory>(gst_element_factory_find(encoder.c_str()))) continue;
    Clip still = make_pictures(spec);
    still.frames.resize(1);
    return launcher_.collect_frames({"", still, kFrameRate},
                                    "videoconvert ! " + encoder + " ! h264parse ! video/x-h264,stream-format=avc",
                                    kFrameRate);
  }
  throw Error(ErrorCode::unsupported, "no H.264 encoder is installed; pass --movies with a directory that has ",
              spec.file_name);
}

JobSource SourceGenerator::generate_movie(const SourceSpec& spec) {
  const Clip clip = make_movie_clip(spec);
  require_movie_decoder(clip.caps.get());
  JobSource source{{}, clip.frames.size(), {}};
  write_container(spec, clip, source);
  const Clip first_frame = launcher_.collect_frames(source.input, "video/x-raw", 1);
  const PictureFormat format = get_raw_video(first_frame).format;
  const FrameSize size{format.width, format.height};
  if (options_.size_divisor == 1 && size != spec.size) {
    throw Error(ErrorCode::invalid_argument, spec.file_name, " is ", size.width, "x", size.height, ", expected ",
                spec.size.width, "x", spec.size.height);
  }
  source.first_picture = make_thumbnail(first_frame, size, spec.size);
  return source;
}

// The factor covers the warm-up. A run that exhausts its input is shorter, but still valid.
size_t SourceGenerator::get_frame_count() const {
  constexpr double kMaxFrameRate = 3000, kDurationFactor = 1.5;
  constexpr size_t kMinFrameCount = 12, kMaxLinkCount = 60'000;
  return std::clamp<size_t>(kMaxFrameRate * kDurationFactor * options_.duration.count(), kMinFrameCount, kMaxLinkCount);
}

size_t SourceGenerator::get_stored_frame_count(const SourceSpec& spec, const Clip& clip) const {
  constexpr size_t kMaxCinemaFrameBytes = 1'302'083;
  size_t clip_bytes = 0;
  for (const BufferRef& frame : clip.frames) clip_bytes += gst_buffer_get_size(frame.get());
  // A command reads or writes a package with as many frames.
  const size_t max_repetition_count =
      spec.frame_count > 0 ? directory_.get_max_package_bytes() / (kMaxCinemaFrameBytes * clip.frames.size())
                           : directory_.get_max_stream_bytes() / clip_bytes;
  // Whole repetitions keep the groups of pictures of a movie complete.
  const size_t repetition_count =
      ceil_div(spec.frame_count > 0 ? spec.frame_count : get_frame_count(), clip.frames.size());
  const size_t frame_count = std::min(repetition_count, max_repetition_count) * clip.frames.size();
  if (frame_count < 3)
    throw Error(ErrorCode::over_limit, "the temporary directory has no space for 3 frames of the source ", spec.name);
  return frame_count;
}

void SourceGenerator::write_container(const SourceSpec& spec, const Clip& clip, JobSource& source) const {
  const size_t frame_count = get_stored_frame_count(spec, clip);
  source.location = directory_.make_subdirectory(spec.name) / "input";
  // The media type selects the muxer's pad template.
  const std::string media_type = gst_structure_get_name(gst_caps_get_structure(clip.caps.get(), 0));
  launcher_.run_pipeline({"", clip, frame_count},
                         media_type + " ! " + describe_container_writer(spec.storage, source.location),
                         [](const BufferRef&) { return true; });
  source.input = {describe_container_reader(spec.storage, source.location), {}, frame_count};
}

void SourceGenerator::write_sequence(const SourceSpec& spec, const Clip& clip, JobSource& source) const {
  const std::filesystem::path directory = directory_.make_subdirectory(spec.name);
  const std::string extension = spec.storage == Storage::image_files ? spec.file_name : ".j2c";
  const auto get_path = [&](size_t frame_index) { return directory / std::format("{:06}{}", frame_index, extension); };
  for (size_t i = 0; i < clip.frames.size(); ++i) source.files.push_back(get_path(i));
  run_in_parallel(clip.frames.size(), [&](size_t i) {
    if (spec.storage == Storage::image_files) return write_image_file(get_path(i), read_samples(clip, i), spec.size);
    const EncodedFrame codestream = map_codestream(clip.frames[i]);
    std::ofstream file(get_path(i), std::ios::binary);
    if (!file.write(reinterpret_cast<const char*>(codestream.data.get()), codestream.size).flush())
      throw Error(ErrorCode::device_failure, "cannot write ", get_path(i));
  });
  const size_t frame_count = get_frame_count();
  for (size_t i = clip.frames.size(); i < frame_count; ++i)
    std::filesystem::create_hard_link(source.files[i % clip.frames.size()], get_path(i));
  source.input = {std::format("{} start-index=0 stop-index={} framerate={}/1",
                              format_location(directory / ("%06d" + extension)), frame_count - 1, kFrameRate),
                  {},
                  frame_count};
}

}  // namespace j2k::bench
