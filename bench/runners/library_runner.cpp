// Runs cudaj2k through Encoder, DxtEncoder, Decoder and Transcoder. One thread keeps their optimal number of frames in
// flight.
#include <algorithm>
#include <deque>
#include <future>

#include "bench/runners/runner.h"
#include "codec/api/decoder.h"
#include "codec/api/dxt_encoder.h"
#include "codec/api/encoder.h"
#include "codec/api/transcoding/transcoder.h"

namespace j2k::bench {
namespace {

class LibraryRunner : public Runner {
 public:
  explicit LibraryRunner(const Job& job) : job_(job) {}

  Output process_frame(size_t input_index) override {
    submit_frame(input_index);
    return wait_for_output(input_index);
  }

  ThroughputRun run_saturated(Seconds duration) override {
    const auto deadline = Clock::now() + duration;
    const size_t max_frames_in_flight = get_optimal_frames_in_flight();
    std::vector<Output> last_outputs(job_.picture_count);
    size_t submitted_count = 0, collected_count = 0;
    for (;; ++collected_count) {
      while (submitted_count < collected_count + max_frames_in_flight &&
             (submitted_count < job_.picture_count || Clock::now() < deadline)) {
        submit_frame(submitted_count++ % job_.get_input_count());
      }
      if (collected_count == submitted_count) return {collected_count, last_outputs};
      last_outputs[collected_count % job_.picture_count] = wait_for_output(collected_count % job_.get_input_count());
    }
  }

  Stats* get_stats() override { return stats_.get(); }

 protected:
  const Job& job_;
  std::shared_ptr<Stats> stats_ = std::make_shared<Stats>();

 private:
  virtual unsigned get_optimal_frames_in_flight() const = 0;
  virtual void submit_frame(size_t input_index) = 0;
  // Waits for the oldest frame in flight, which must be the one submitted for `input_index`.
  virtual Output wait_for_output(size_t input_index) = 0;
};

template <class T>
T take_front(std::deque<T>& queue) {
  T front = std::move(queue.front());
  queue.pop_front();
  return front;
}

template <class Codec>
class EncoderRunner : public LibraryRunner {
 public:
  template <class... Settings>
  explicit EncoderRunner(const Job& job, const Settings&... settings)
      : LibraryRunner(job), encoder_(job.machine.get_device(), job.format, settings..., stats_) {}

 private:
  unsigned get_optimal_frames_in_flight() const override { return encoder_.get_optimal_frames_in_flight(); }

  auto get_frame_settings(size_t input_index) const {
    if constexpr (std::is_same_v<Codec, DxtEncoder>) {
      return job_.workload.dxt.value_or(DxtSettings{});
    } else {
      return job_.direction == Direction::encode_rate ? RateTarget(0, job_.workload.frame_bytes)
                                                      : job_.quant_steps[input_index % job_.picture_count];
    }
  }

  void submit_frame(size_t input_index) override {
    pending_.push_back(encoder_.submit(job_.frames[input_index].picture, get_frame_settings(input_index)));
  }

  Output wait_for_output(size_t input_index) override {
    return {.picture_index = input_index % job_.picture_count, .codestream = take_front(pending_).get()};
  }

  std::deque<std::future<EncodedFrame>> pending_;
  Codec encoder_;
};

class DecoderRunner : public LibraryRunner {
 public:
  explicit DecoderRunner(const Job& job)
      : LibraryRunner(job),
        decoder_(job.machine.get_device(),
                 read_image_info(get_bytes(job.codestreams[0]), job.workload.make_decoder_settings()), job.format,
                 job.workload.make_decoder_settings(), stats_) {
    // `target_count` must not be a multiple of `picture_count`: a target that the decoder failed to write would then
    // still contain the expected picture.
    size_t target_count = std::max<size_t>(decoder_.get_optimal_frames_in_flight(), job.get_input_count());
    if (target_count % job.picture_count == 0) ++target_count;
    while (targets_.size() < target_count) targets_.push_back(job.machine.allocate_frame(job.format));
  }

 private:
  unsigned get_optimal_frames_in_flight() const override { return decoder_.get_optimal_frames_in_flight(); }

  void submit_frame(size_t input_index) override {
    const Frame& target = targets_[submitted_count_++ % targets_.size()];
    pending_.push_back(decoder_.submit(get_bytes(job_.codestreams[input_index]), target.picture));
  }

  Output wait_for_output(size_t input_index) override {
    const Frame& target = targets_[(submitted_count_ - pending_.size()) % targets_.size()];
    if (const DecodeResult decoded = take_front(pending_).get(); decoded.codestream_error)
      throw Error(*decoded.codestream_error);
    return {.picture_index = input_index % job_.picture_count, .frame = target};
  }

  std::vector<Frame> targets_;
  size_t submitted_count_ = 0;
  std::deque<std::future<DecodeResult>> pending_;
  Decoder decoder_;  // Declared last, so that the decoder finishes before `targets_` is freed.
};

class TranscoderRunner : public LibraryRunner {
 public:
  explicit TranscoderRunner(const Job& job)
      : LibraryRunner(job),
        transcoder_(job.machine.get_device(), read_image_info(get_bytes(job.codestreams[0])),
                    {.coder = job.get_transcoded_coder(), .frame_rate = {kFrameRate, 1}}, stats_) {}

 private:
  unsigned get_optimal_frames_in_flight() const override { return transcoder_.get_optimal_frames_in_flight(); }

  void submit_frame(size_t input_index) override {
    pending_.push_back(transcoder_.submit(get_bytes(job_.codestreams[input_index])));
  }

  Output wait_for_output(size_t input_index) override {
    return {.picture_index = input_index % job_.picture_count, .codestream = take_front(pending_).get()};
  }

  std::deque<std::future<EncodedFrame>> pending_;
  Transcoder transcoder_;
};

}  // namespace

EncoderSettings make_encoder_settings(const Job& job) {
  const Workload& workload = job.workload;
  EncoderSettings settings;
  if (job.direction == Direction::encode_rate && workload.uses_dci_profile) settings.profile = Profile::dci;
  settings.frame_rate = {kFrameRate, 1};
  settings.coder = workload.coder == Coder::ht ? BlockCoder::ht : BlockCoder::part1;
  settings.wavelet = workload.is_lossless() ? Wavelet::reversible_5_3 : Wavelet::irreversible_9_7;
  settings.block_width = workload.block_width;
  settings.block_height = workload.block_height;
  settings.tile_width = settings.tile_height = workload.tile_size;
  settings.layer_count = std::max(workload.encoded_layer_count, 1U);
  if (workload.precinct_size != 0) settings.precincts = {{workload.precinct_size, workload.precinct_size}};
  return settings;
}

std::unique_ptr<Runner> make_library_runner(const Job& job) {
  if (job.workload.dxt) return std::make_unique<EncoderRunner<DxtEncoder>>(job);
  if (job.is_encoding()) return std::make_unique<EncoderRunner<Encoder>>(job, make_encoder_settings(job));
  if (job.is_transcoding()) return std::make_unique<TranscoderRunner>(job);
  return std::make_unique<DecoderRunner>(job);
}

}  // namespace j2k::bench
