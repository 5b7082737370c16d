#include "bench/jobs/timed_pipeline.h"

#include <sys/times.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <iterator>

#include "bench/jobs/rate_meter.h"
#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k::bench {
namespace {

// Thumbnails average out the coding noise, so the threshold in dB is above kMinPsnr.
constexpr double kMinThumbnailPsnr = 30;
constexpr const char* kContainerName = "container.mxf";  // cudaj2k selects the format of a file by its extension.

// The frames that reach a sink.
struct OutputRecord {
  size_t period;
  size_t frame_count = 0;
  Clip checked_frame = {};  // The last frame that must show the source's first picture.
  size_t checked_index = 0;
  std::vector<GstClockTime> timestamps = {};

  void add_frame(const BufferRef& frame) {
    if (frame_count % period == 0) {
      checked_frame.frames = {frame};
      checked_index = frame_count;
    }
    timestamps.push_back(frame->pts);
    ++frame_count;
  }

  // A lost or repeated frame changes the step between two timestamps.
  void validate_timestamps() const {
    const GstClockTimeDiff frame_period = get_frame_period(checked_frame.caps.get());
    for (size_t i = 1; i < timestamps.size(); ++i) {
      const auto difference = GST_CLOCK_DIFF(timestamps[i - 1], timestamps[i]);
      if (2 * std::abs(difference - frame_period) > frame_period) {
        throw Error(ErrorCode::malformed, "frame ", i, " follows its predecessor after ", difference, " ns, expected ",
                    frame_period, " ns");
      }
    }
  }
};

std::string describe_sink(Storage output, const std::filesystem::path& directory) {
  if (output == Storage::memory) return "fakesink name=output";
  if (output == Storage::codestream_files) return "multifilesink name=output" + format_location(directory / "%06d.j2c");
  return describe_container_writer(output, directory / kContainerName);
}

// Returns the checked frame of `record` as raw video. It is read from the files, if there are any.
Clip read_checked_frame(Storage output, const OutputRecord& record, const PipelineLauncher& launcher,
                        const std::filesystem::path& directory) {
  PipelineInput input{"", record.checked_frame, 1};
  size_t stored_frame_count = record.frame_count;
  if (output != Storage::memory && output != Storage::codestream_files) {
    OutputRecord stored{record.period};
    const auto add_frame = [&](const BufferRef& frame) {
      stored.add_frame(frame);
      return true;
    };
    stored.checked_frame.caps = launcher.run_pipeline({describe_container_reader(output, directory / kContainerName)},
                                                      "fakesink name=output", add_frame);
    input.clip = stored.checked_frame;
    stored_frame_count = stored.frame_count;
  } else if (output == Storage::codestream_files) {
    input.description =
        "filesrc" + format_location(directory / std::format("{:06}.j2c", record.checked_index)) + " blocksize=1048576";
    stored_frame_count = std::distance(std::filesystem::directory_iterator(directory), {});
  } else if (gst_structure_has_name(gst_caps_get_structure(input.clip.caps.get(), 0), "video/x-raw")) {
    return input.clip;
  }
  if (stored_frame_count != record.frame_count)
    throw Error(ErrorCode::malformed, "the output has ", stored_frame_count, " frames, expected ", record.frame_count);
  return launcher.collect_frames(input, "cudaj2kdec strict=true xyz=passthrough", 1);
}

// Returns the PSNR of the thumbnail of `frame`.
double validate_picture(const Clip& frame, FrameSize expected_size, const Thumbnail& expected) {
  if (expected_size == FrameSize{}) expected_size = expected.source_size;
  if (const PictureFormat format = get_raw_video(frame).format;
      FrameSize{format.width, format.height} != expected_size) {
    throw Error(ErrorCode::malformed, "the frames are ", format.width, "x", format.height, ", expected ",
                expected_size.width, "x", expected_size.height);
  }
  const Thumbnail actual = make_thumbnail(frame, expected.source_size, expected.nominal_size);
  const double psnr = compare_samples(actual.samples, expected.samples, 16).psnr;
  if (psnr < kMinThumbnailPsnr) {
    throw Error(ErrorCode::malformed, "the checked frame has a PSNR of ", psnr, " dB, expected at least ",
                kMinThumbnailPsnr, " dB");
  }
  return psnr;
}

void validate_output(const RunSpec& spec, const JobSource& source, const OutputRecord& record,
                     const PipelineLauncher& launcher, const std::filesystem::path& directory, Measurement& result) {
  try {
    if (!record.timestamps.empty()) record.validate_timestamps();
    const Clip frame = read_checked_frame(spec.output, record, launcher, directory);
    result.validation.psnr = {validate_picture(frame, spec.output_size, source.first_picture)};
  } catch (const Error& error) {
    result.validation.error_message = error.what();
  }
}

Seconds get_child_cpu_time() {
  tms counts{};
  times(&counts);
  return Seconds(1.0 * (counts.tms_cutime + counts.tms_cstime) / sysconf(_SC_CLK_TCK));
}

void run_cudaj2k(std::vector<std::string> arguments) {
  const StringPtr program(g_find_program_in_path("cudaj2k"));
  if (!program) throw Error(ErrorCode::unsupported, "cudaj2k is not in the PATH");
  std::vector<char*> argument_pointers = {program.get()};
  for (std::string& argument : arguments) argument_pointers.push_back(argument.data());
  argument_pointers.push_back(nullptr);
  g_autofree gchar* output = nullptr;
  g_autofree gchar* messages = nullptr;
  g_autoptr(GError) error = nullptr;
  gint status = 0;
  if (!g_spawn_sync(nullptr, argument_pointers.data(), nullptr, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, nullptr, nullptr,
                    &output, &messages, &status, &error)) {
    throw Error(ErrorCode::device_failure, error->message);
  }
  if (status != 0)
    throw Error(ErrorCode::device_failure, "cudaj2k failed: ", g_strdelimit(messages, "\n", ' '),
                g_strdelimit(output, "\n", ' '));
}

}  // namespace

Measurement measure_pipeline(const RunSpec& spec, const JobSource& source, const Machine& machine,
                             const PipelineLauncher& launcher, const WorkDirectory& directory, Seconds duration) {
  const std::filesystem::path output_directory = directory.make_subdirectory("output");
  PipelineInput input = source.input;
  if (!source.files.empty())
    input.description.insert(0, spec.source.storage == Storage::image_files ? spec.source_element : "imagesequencesrc");
  if (spec.is_synchronized) duration = std::max(duration, Seconds(1));  // The clock allows few frames.
  RateMeter meter(duration, input.frame_count,
                  spec.output == Storage::memory ? SIZE_MAX : directory.get_max_stream_bytes());
  OutputRecord record{source.period};
  const double initial_device_bytes = machine.get_used_device_bytes();
  double final_device_bytes = NAN;
  const auto on_frame = [&](const BufferRef& frame) {
    if (!meter.add_frame(gst_buffer_get_size(frame.get()))) {
      final_device_bytes = machine.get_used_device_bytes();
      return false;
    }
    record.add_frame(frame);
    return true;
  };
  const std::string sink = describe_sink(spec.output, output_directory) + (spec.is_synchronized ? " sync=true" : "");
  record.checked_frame.caps = launcher.run_pipeline(input, spec.elements + " ! " + sink, on_frame);

  Measurement result = meter.get_measurement();
  result.device_mib = (final_device_bytes - initial_device_bytes) / (1 << 20);
  validate_output(spec, source, record, launcher, output_directory, result);
  return result;
}

Measurement measure_command(const RunSpec& spec, const JobSource& source, const PipelineLauncher& launcher,
                            const WorkDirectory& directory) {
  const std::filesystem::path output_directory = directory.make_subdirectory("output");
  const bool has_output = spec.output != Storage::memory;
  const std::filesystem::path container = has_output ? output_directory / kContainerName : source.location;
  std::vector<std::string> arguments = {spec.elements, source.location};
  if (has_output) arguments.push_back(container);
  const Seconds start_cpu_time = get_child_cpu_time();
  const auto start = Clock::now();
  run_cudaj2k(arguments);
  const Seconds elapsed = Clock::now() - start;

  const size_t frame_count = source.input.frame_count;
  Measurement result;
  result.fps = frame_count / elapsed.count();
  result.cpu_load = (get_child_cpu_time() - start_cpu_time) / elapsed;
  result.device_mib = NAN;
  result.validation.mean_bytes = 1.0 * std::filesystem::file_size(find_track_file(container)) / frame_count;
  if (has_output) validate_output(spec, source, {source.period, frame_count}, launcher, output_directory, result);
  return result;
}

}  // namespace j2k::bench
