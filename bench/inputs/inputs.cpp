#include "bench/inputs/inputs.h"

#include <glib.h>

#include <algorithm>
#include <string>

#include "bench/inputs/step_search.h"
#include "bench/runners/openjpeg_codec.h"
#include "codec/api/runtime.h"
#include "gst/common/caps/video_format.h"
#include "tests/unit/reference/dfs_encoder.h"

namespace j2k::bench {
namespace {

// The total size of the distinct input frames is several times any GPU's L2 cache.
constexpr size_t kMinInputBytes = size_t{256} << 20;
constexpr size_t kMaxFrameCount = 64, kShortRunCodestreamCount = 8;

// Initial quantiser steps of the search, as fractions of the sample range. The baseline takes its step in sample
// values.
constexpr double kCudaj2kInitialStep = 1.0 / 256, kBaselineInitialStep = 1.0 / 128;

// The element uses the steps that are found with the library, and also writes its caps into a COM segment.
constexpr size_t kElementMetadataBytes = 128;

GstVideoFormat find_planar_format(const ImageInfo& image) {
  const auto is_same_component = [](const ComponentFormat& a, const ComponentInfo& b) {
    return a.depth == b.depth && a.sub_x == b.sub_x && a.sub_y == b.sub_y && !b.is_signed;
  };
  for (const GstVideoFormat candidate : kVideoFormats) {
    const PictureFormat format = to_picture_format(candidate, image.width, image.height);
    if (format.color == (image.color == ColorModel::unknown ? ColorModel::rgb : image.color) &&
        format.get_plane_sizes().size() == image.components.size() &&
        std::ranges::equal(format.components, image.components, is_same_component)) {
      return candidate;
    }
  }
  throw Error(ErrorCode::unsupported,
              "no planar video format matches the colour model, bit depths and subsampling of the codestream's ",
              image.components.size(), " components");
}

size_t get_max_picture_count(const Workload& workload) {
  if (workload.needs_openjpeg() || workload.has_horizontal_levels) return 1;
  return workload.is_short_run ? 2 : SIZE_MAX;
}

// The levels are those of low-latency hardware encoders.
EncodedFrame encode_with_horizontal_levels(const Samples& samples, const PictureFormat& format) {
  const size_t pixel_count = size_t{format.width} * format.height;
  test::Image image;
  for (auto first = samples.begin(); first != samples.end(); first += pixel_count)
    image.push_back({format.width, format.height, 8, std::vector<int32_t>(first, first + pixel_count)});
  const test::DfsEncoder encoder{{{0, format.width}, {0, format.height}}, "BBHHH", true, 15, 5};
  const auto bytes = std::make_shared<test::Bytes>(encoder.encode_image(image));
  return {Allocation(bytes, bytes->data()), bytes->size()};
}

EncodedFrame read_codestream(const std::string& path) {
  gchar* bytes = nullptr;
  gsize size = 0;
  g_autoptr(GError) error = nullptr;
  if (!g_file_get_contents(path.c_str(), &bytes, &size, &error))
    throw Error(ErrorCode::invalid_argument, error->message);
  return {Allocation(reinterpret_cast<uint8_t*>(bytes), g_free), size};
}

}  // namespace

Inputs::Inputs(Machine& machine, Workload workload, SourcePictures& pictures, RunnerFactory make_baseline_runner)
    : machine_(machine), workload_(std::move(workload)), make_baseline_runner_(make_baseline_runner) {
  if (workload_.codestream_path.empty()) {
    format_ = to_picture_format(workload_.format, workload_.width, workload_.height);
    PictureFormat sample_format = get_subpicture_format(format_, workload_.repeat_count);
    if (workload_.has_half_floats) {
      // As half floats, the 14-bit integers are the values from 0 to 2.
      for (ComponentFormat& component : sample_format.components) component.depth = 14;
      for (ComponentFormat& component : format_.components) component.is_float = component.is_signed = true;
    }
    expected_samples_ = pictures.make_frames(workload_.content, sample_format, get_max_picture_count(workload_));
    upload_frames();
  }
  if (workload_.has_horizontal_levels) {
    fixed_codestreams_ = {encode_with_horizontal_levels(expected_samples_[0], format_)};
  } else if (workload_.is_decode_only()) {
    prepare_fixed_codestreams();
  }
}

void Inputs::upload_frames() {
  const size_t picture_set_bytes = expected_samples_.size() * format_.get_sample_count() * sizeof(uint16_t);
  const size_t copy_count =
      workload_.is_decode_only()
          ? 1
          : std::min(kMinInputBytes / picture_set_bytes, kMaxFrameCount / expected_samples_.size()) + 1;
  frames_.resize(copy_count * expected_samples_.size());
  for (size_t picture_index = 0; picture_index < expected_samples_.size(); ++picture_index) {
    std::vector<Frame> copies(copy_count);
    for (size_t i = 0; i < copy_count; ++i)
      frames_[i * expected_samples_.size() + picture_index] = copies[i] = machine_.allocate_frame(format_);
    machine_.write_frames(expected_samples_[picture_index], copies, workload_.repeat_count);
  }
}

void Inputs::prepare_fixed_codestreams() {
  const int thread_count = g_get_num_processors();
  if (!workload_.codestream_path.empty()) {
    fixed_codestreams_ = {read_codestream(workload_.codestream_path)};
    workload_.format = find_planar_format(read_image_info(get_bytes(fixed_codestreams_[0])));
  } else if (workload_.needs_openjpeg()) {
    fixed_codestreams_ = {encode_with_openjpeg(expected_samples_[0], format_, workload_, thread_count)};
  } else {
    fixed_codestreams_ = get_cudaj2k_job().codestreams;
  }
  const DecoderSettings settings = workload_.make_decoder_settings();
  const ImageInfo image = read_image_info(get_bytes(fixed_codestreams_[0]), settings);
  format_ = to_picture_format(workload_.format, image.width, image.height);
  expected_samples_.clear();
  for (const EncodedFrame& codestream : fixed_codestreams_)
    expected_samples_.push_back(machine_.read_frame(decode_with_openjpeg(codestream, settings, thread_count)));
}

Job Inputs::make_size_limited_job() const {
  return {machine_, workload_, format_, Direction::encode_rate, expected_samples_.size(), frames_};
}

Job Inputs::make_calibrated_job(RunnerFactory make_encoder, double initial_quant_step, size_t reserved_bytes) {
  Job job{machine_,
          workload_,
          format_,
          Direction::encode,
          expected_samples_.size(),
          frames_,
          std::vector(expected_samples_.size(), 0.0)};
  const auto encoder = make_encoder(job);
  for (size_t picture_index = 0; picture_index < job.picture_count; ++picture_index) {
    const auto get_size_for_step = [&](double quant_step) {
      job.quant_steps[picture_index] = quant_step;
      return encoder->process_frame(picture_index).codestream.size + reserved_bytes;
    };
    if (workload_.frame_bytes != 0)
      job.quant_steps[picture_index] = find_quant_step(get_size_for_step, workload_.frame_bytes, initial_quant_step);
    job.codestreams.push_back(
        machine_.copy_codestream(encoder->process_frame(picture_index).codestream, HostMemory::pageable));
  }
  return job;
}

const Job& Inputs::get_cudaj2k_job() {
  if (!cudaj2k_job_)
    cudaj2k_job_.emplace(make_calibrated_job(make_library_runner, kCudaj2kInitialStep, kElementMetadataBytes));
  return *cudaj2k_job_;
}

const Job& Inputs::get_baseline_job() {
  if (baseline_error_) throw Error(*baseline_error_);
  try {
    if (!baseline_job_)
      baseline_job_.emplace(
          make_calibrated_job(make_baseline_runner_, kBaselineInitialStep * (1 << format_.components[0].depth)));
    return *baseline_job_;
  } catch (const Error& error) {
    baseline_error_ = error;
    throw;
  }
}

const std::vector<EncodedFrame>& Inputs::get_decoder_codestreams() {
  if (!fixed_codestreams_.empty()) return fixed_codestreams_;
  try {
    return (make_baseline_runner_ ? get_baseline_job() : get_cudaj2k_job()).codestreams;
  } catch (const Error&) {
    return get_cudaj2k_job().codestreams;
  }
}

const Job& Inputs::get_decoding_job(HostMemory memory) {
  if (decoding_jobs_.contains(memory)) return decoding_jobs_.at(memory);
  Job job{machine_, workload_, format_, Direction::decode, expected_samples_.size()};
  const size_t codestream_count =
      workload_.is_short_run && workload_.repeat_count == 1 ? kShortRunCodestreamCount : frames_.size();
  for (size_t i = 0; i < codestream_count; ++i)
    job.codestreams.push_back(machine_.copy_codestream(get_decoder_codestreams()[i % job.picture_count], memory));
  return decoding_jobs_.emplace(memory, std::move(job)).first->second;
}

Job Inputs::make_transcoding_source_job() const {
  Job job = make_size_limited_job();
  if (workload_.is_lossless()) {
    job.direction = Direction::encode;
    job.quant_steps.resize(job.picture_count);
  }
  return job;
}

Job Inputs::make_transcoding_job(Direction direction) const {
  const auto process_all = [&](const Job& source_job) {
    const auto runner = make_library_runner(source_job);
    std::vector<EncodedFrame> codestreams;
    codestreams.reserve(frames_.size());
    for (size_t i = 0; i < frames_.size(); ++i) {
      const size_t picture_count = source_job.picture_count;
      codestreams.push_back(machine_.copy_codestream(
          i < picture_count ? runner->process_frame(i).codestream : codestreams[i % picture_count],
          HostMemory::pinned));
    }
    return codestreams;
  };
  Job job{machine_, workload_, format_, Direction::to_ht, expected_samples_.size()};
  job.codestreams = process_all(make_transcoding_source_job());
  if (direction == Direction::to_part1) job.codestreams = process_all(job);
  job.direction = direction;
  return job;
}

}  // namespace j2k::bench
