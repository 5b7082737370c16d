// The frames and codestreams of a workload, and the jobs that use them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "bench/inputs/pictures.h"
#include "bench/runners/runner.h"
#include "codec/api/runtime.h"

namespace j2k::bench {

// Jobs are created on first use, and must not outlive this object.
class Inputs {
 public:
  // `make_baseline_runner` may be null.
  Inputs(Machine& machine, Workload workload, SourcePictures& pictures, RunnerFactory make_baseline_runner);

  const Workload& get_workload() const { return workload_; }
  // Returns the source of each picture, or OpenJPEG's output for a decode-only workload that it supports.
  const std::vector<Samples>& get_expected_samples() const { return expected_samples_; }

  Job make_size_limited_job() const;
  // Returns a job with the quantiser steps that reach the workload's `frame_bytes`, and the resulting codestreams.
  const Job& get_cudaj2k_job();
  // Like get_cudaj2k_job(), for the baseline. If the baseline cannot encode, every call throws its Error.
  const Job& get_baseline_job();
  // All decoders read the baseline's codestreams, or cudaj2k's if the baseline cannot encode the workload.
  const Job& get_decoding_job(HostMemory memory);
  // The input is cudaj2k's Part 1 codestreams, or those as HT. Lossy ones have a size limit, so their blocks end after
  // any pass.
  Job make_transcoding_job(Direction direction) const;
  // Returns the job that encodes those Part 1 codestreams.
  Job make_transcoding_source_job() const;

 private:
  void upload_frames();
  void prepare_fixed_codestreams();
  Job make_calibrated_job(RunnerFactory make_encoder, double initial_quant_step, size_t reserved_bytes = 0);
  const std::vector<EncodedFrame>& get_decoder_codestreams();

  Machine& machine_;
  Workload workload_;
  RunnerFactory make_baseline_runner_;
  PictureFormat format_;
  std::vector<Samples> expected_samples_;
  std::vector<Frame> frames_;
  std::vector<EncodedFrame> fixed_codestreams_;
  std::optional<Job> cudaj2k_job_, baseline_job_;
  std::optional<Error> baseline_error_;
  std::map<HostMemory, Job> decoding_jobs_;
};

}  // namespace j2k::bench
