// Validates the output of a measured run, so that incorrect output is never reported as a result.
#pragma once

#include <string>
#include <vector>

#include "bench/runners/runner.h"

namespace j2k::bench {

// The threshold in dB is far below any correct picture at these bit rates, and above any corrupt one.
inline constexpr double kMinPsnr = 25;

struct ValidationResult {
  double mean_bytes = 0;      // Mean codestream size.
  std::vector<double> psnr;   // PSNR of each picture over all samples; infinite for an exact match.
  std::string error_message;  // Empty if the output is valid.
};

class OutputValidator {
 public:
  // `make_reference_decoder` decodes the encoders' output and produces the reference frames for the decoders. If it is
  // null, `sources` must be an independent decoder's output for the job's codestreams.
  OutputValidator(const std::vector<Samples>& sources, RunnerFactory make_reference_decoder)
      : sources_(sources), make_reference_decoder_(make_reference_decoder) {}

  // Validates one output per picture. `runner` processes any picture that is missing from `outputs`.
  ValidationResult validate(const Job& job, Runner& runner, const std::vector<Output>& outputs);

 private:
  std::vector<Samples> decode_with_reference(Job job) const;

  const std::vector<Samples>& sources_;
  RunnerFactory make_reference_decoder_;
  std::vector<Samples> reference_frames_;  // Cached, because all decoding jobs have the same codestreams.
};

}  // namespace j2k::bench
