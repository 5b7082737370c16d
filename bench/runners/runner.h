// The unit that the benchmark measures: one codec, through one interface, in one direction.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "bench/inputs/workloads.h"
#include "bench/machine.h"
#include "codec/api/encoder.h"
#include "codec/api/runtime.h"

namespace j2k::bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

enum class Direction : uint8_t { encode, encode_rate, decode, to_ht, to_part1 };

// The inputs that a Runner processes cyclically. Input i contains picture i % picture_count.
struct Job {
  Machine& machine;
  const Workload& workload;
  PictureFormat format;
  Direction direction = Direction::encode;
  size_t picture_count = 0;
  std::vector<Frame> frames = {};  // Encoder inputs.
  // Quantiser step of each picture, on the codec's own scale. Runners read it for every lossy frame.
  std::vector<double> quant_steps = {};
  // Decoder and transcoder inputs or, in an encoding job, the known output for each picture.
  std::vector<EncodedFrame> codestreams = {};

  bool is_encoding() const { return direction < Direction::decode; }
  bool is_transcoding() const { return direction > Direction::decode; }
  BlockCoder get_transcoded_coder() const { return direction == Direction::to_ht ? BlockCoder::ht : BlockCoder::part1; }
  size_t get_input_count() const { return is_encoding() ? frames.size() : codestreams.size(); }
};

// An Output is valid until the next call to its Runner.
struct Output {
  size_t picture_index = 0;
  EncodedFrame codestream = {};  // Set by encoders and transcoders.
  Frame frame = {};              // Set by decoders.
  Clock::time_point completion_time = Clock::now();
};

struct ThroughputRun {
  size_t frame_count = 0;
  std::vector<Output> last_outputs;  // A subset of the final outputs of the run.
};

// The Job must outlive its Runner. Methods throw Error on failure.
class Runner {
 public:
  virtual ~Runner() = default;

  // Encodes or decodes one input with no other frame in flight.
  virtual Output process_frame(size_t input_index) = 0;
  // Keeps the codec saturated for `duration`, then waits for all frames in flight.
  virtual ThroughputRun run_saturated(Seconds duration) = 0;

  // Selects the settings with the highest throughput, measuring each for `duration`, and returns their description.
  virtual std::string tune(Seconds /*duration*/) { return {}; }
  // Returns the codec's stage timings, or null if it does not expose them.
  virtual Stats* get_stats() { return nullptr; }
};

using RunnerFactory = std::unique_ptr<Runner> (*)(const Job&);

EncoderSettings make_encoder_settings(const Job& job);

std::unique_ptr<Runner> make_library_runner(const Job& job);
std::unique_ptr<Runner> make_element_runner(const Job& job);

struct Baseline {
  std::string name;
  // The factory is null in a build without the baseline library. Its runners throw Error with ErrorCode::unsupported
  // for a job that the baseline does not support.
  RunnerFactory make_runner = nullptr;
};

Baseline get_nvjpeg2000_baseline();
// The OpenJPEG baseline requires frames in host memory.
Baseline get_openjpeg_baseline();

}  // namespace j2k::bench
