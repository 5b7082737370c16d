#include "bench/output_validator.h"

#include <algorithm>
#include <format>

#include "codec/api/runtime.h"
#include "tests/support/image.h"
#include "tests/support/reference/dds_reader.h"

namespace j2k::bench {
namespace {

std::vector<Samples> decode_textures(const Job& job) {
  std::vector<Samples> frames;
  for (const EncodedFrame& dds_file : job.codestreams) {
    const test::Image image = test::read_dds(get_bytes(dds_file)).rgba;
    Samples& samples = frames.emplace_back();
    for (const test::Component& component : std::span(image).first(job.format.components.size()))
      samples.insert(samples.end(), component.samples.begin(), component.samples.end());
  }
  return frames;
}

}  // namespace

// Falls back to the cudaj2k library if the reference decoder does not support the codestreams.
std::vector<Samples> OutputValidator::decode_with_reference(Job job) const {
  if (job.workload.dxt) return decode_textures(job);
  if (job.format.get_plane_sizes().size() < job.format.components.size())
    job.format = make_planar_format(read_image_info(get_bytes(job.codestreams[0])));
  const auto decode_with = [&](RunnerFactory make_runner) {
    const auto decoder = make_runner(job);
    std::vector<Samples> frames(job.picture_count);
    for (size_t i = 0; i < job.picture_count; ++i)
      frames[i] = job.machine.read_frame(decoder->process_frame(i).frame, job.workload.repeat_count);
    return frames;
  };
  try {
    return decode_with(make_reference_decoder_);
  } catch (const Error& error) {
    if (error.get_code() != ErrorCode::unsupported) throw;
    return decode_with(make_library_runner);
  }
}

ValidationResult OutputValidator::validate(const Job& job, Runner& runner, const std::vector<Output>& outputs) {
  Machine& machine = job.machine;
  const bool is_encoding = job.direction != Direction::decode;

  // The outputs are copied, because the next call to `runner` may overwrite them.
  Job decode_job{machine, job.workload, job.format, Direction::decode, job.picture_count};
  decode_job.codestreams = is_encoding ? std::vector<EncodedFrame>(job.picture_count) : job.codestreams;
  decode_job.codestreams.resize(job.picture_count);
  std::vector<Samples> decoded(job.picture_count);
  std::vector<bool> is_stored(job.picture_count);
  const auto store_output = [&](const Output& output) {
    if (is_stored[output.picture_index]) return;
    is_stored[output.picture_index] = true;
    if (is_encoding) {
      decode_job.codestreams[output.picture_index] = machine.copy_codestream(output.codestream, HostMemory::pageable);
    } else {
      decoded[output.picture_index] = machine.read_frame(output.frame, job.workload.repeat_count);
    }
  };
  std::ranges::for_each(outputs, store_output);
  for (size_t picture_index = 0; picture_index < job.picture_count; ++picture_index) {
    if (!is_stored[picture_index]) store_output(runner.process_frame(picture_index));
  }

  ValidationResult validation;
  for (const EncodedFrame& codestream : decode_job.codestreams)
    validation.mean_bytes += static_cast<double>(codestream.size) / job.picture_count;
  try {
    const int depth = job.format.components[0].depth;
    const bool is_lossless = job.workload.is_lossless();
    if (is_encoding) decoded = decode_with_reference(decode_job);
    if (job.is_transcoding()) {
      Job source_job = job;
      source_job.direction = Direction::decode;
      if (decoded != decode_with_reference(source_job))
        throw Error(ErrorCode::malformed, "transcoding changed a sample");
    }
    if (!is_encoding && reference_frames_.empty())
      reference_frames_ = make_reference_decoder_ ? decode_with_reference(decode_job) : sources_;
    for (size_t picture_index = 0; picture_index < job.picture_count; ++picture_index) {
      const auto make_error = [&](const auto&... message_parts) {
        return Error(ErrorCode::malformed, "picture ", picture_index, message_parts...);
      };
      if (make_reference_decoder_) {
        const auto [peak_error, psnr] = compare_samples(decoded[picture_index], sources_[picture_index], depth);
        validation.psnr.push_back(psnr);
        if (is_lossless ? peak_error > 0 : psnr < kMinPsnr)
          throw make_error(" differs from the source: peak error ", peak_error, ", PSNR ", psnr, " dB; expected ",
                           is_lossless ? "a peak error of 0" : std::format("at least {} dB", kMinPsnr));
        if (const size_t size = decode_job.codestreams[picture_index].size;
            job.direction != Direction::to_ht && job.workload.frame_bytes != 0 && size > job.workload.frame_bytes) {
          throw make_error(" has ", size, " bytes, expected at most ", job.workload.frame_bytes);
        }
      }
      // Each decoder may deviate by the tolerance, so the two may differ by twice that.
      const int peak_error =
          is_encoding ? 0 : compare_samples(decoded[picture_index], reference_frames_[picture_index], depth).peak_error;
      if (peak_error > 2 * test::get_lossy_tolerance(depth))
        throw make_error(" differs from the reference decoder: peak error ", peak_error, ", expected at most ",
                         2 * test::get_lossy_tolerance(depth));
    }
  } catch (const Error& error) {
    validation.error_message = error.what();
  }
  return validation;
}

}  // namespace j2k::bench
