#include "bench/modes/soak.h"

#include <algorithm>

#include "bench/inputs/inputs.h"
#include "bench/runners/pipeline.h"

namespace j2k::bench {
namespace {

constexpr double kBytesPerMib = 1 << 20;

}  // namespace

bool run_soak(Session& session, const Workload& workload) {
  Machine& machine = session.get_machine();
  const Inputs inputs(machine, workload, session.get_pictures(), nullptr);
  const Job job = inputs.make_size_limited_job();
  std::vector<BufferRef> buffers(job.frames.size());
  std::ranges::transform(job.frames, buffers.begin(), [&](const Frame& input) { return wrap_in_buffer(input, job); });
  BufferRef last_output;
  Pipeline pipeline(job, describe_encoder(job) + " ! " + describe_decoder(job), false,
                    [&](size_t /*frame_index*/, PipelineOutput output) { last_output = std::move(output.buffer); });
  pipeline.start();

  const size_t size_divisor = session.get_options().size_divisor;
  const size_t frame_count = ceil_div(workload.soak_frame_count, size_divisor * size_divisor * size_divisor);
  CaseResult result{workload.name, "both"};
  size_t frame_index = 0;
  for (const auto& [checkpoint_name, end_index] :
       {std::pair("tenth", frame_count / 10), std::pair("half", frame_count / 2), std::pair("end", frame_count)}) {
    for (; frame_index < end_index; ++frame_index) pipeline.push(buffers[frame_index % buffers.size()], frame_index);
    pipeline.drain();
    result.metrics[std::string("host_mib_") + checkpoint_name] = get_resident_mib();
    result.metrics[std::string("device_mib_") + checkpoint_name] = machine.get_used_device_bytes() / kBytesPerMib;
  }
  result.metrics["frames"] = frame_count;
  result.metrics["psnr"] = compute_validated_psnr(
      job, last_output, inputs.get_expected_samples()[(frame_count - 1) % buffers.size() % job.picture_count]);
  session.record_result(result);
  return true;
}

}  // namespace j2k::bench
