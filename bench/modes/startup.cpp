#include "bench/modes/startup.h"

#include <cuda.h>
#include <dlfcn.h>
#include <gst/gst.h>

#include "codec/api/runtime.h"
#include "gst/common/caps/video_format.h"

namespace j2k::bench {
namespace {

// Uses the driver API, because a runtime API query would create a context.
bool has_cuda_context() {
  // A GstCudaContext is neither primary nor left current, but creating the first one initialises its GType class.
  const GType context_type = g_type_from_name("GstCudaContext");
  if (context_type != G_TYPE_INVALID && g_type_class_peek(context_type)) return true;
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!driver) return false;
  const auto get_current_context = reinterpret_cast<CUresult (*)(CUcontext*)>(dlsym(driver, "cuCtxGetCurrent"));
  const auto get_primary_context_state =
      reinterpret_cast<CUresult (*)(CUdevice, unsigned*, int*)>(dlsym(driver, "cuDevicePrimaryCtxGetState"));
  CUcontext current_context = nullptr;
  unsigned flags = 0;
  int is_primary_active = 0;
  // Both calls fail without writing their outputs if the driver is not initialised.
  get_current_context(&current_context);
  get_primary_context_state(0, &flags, &is_primary_active);
  return current_context != nullptr || is_primary_active != 0;
}

// Encodes on the CPU, so that the element launches the first kernel of the process.
EncodedFrame encode_on_cpu(const Job& job, const Samples& samples) {
  Machine cpu_machine(false);
  const Frame frame = cpu_machine.allocate_frame(job.format);
  cpu_machine.write_frames(samples, {frame});
  return Encoder(cpu_machine.get_device(), job.format, make_encoder_settings(job))
      .submit(frame.picture, RateTarget(0, job.workload.frame_bytes))
      .get();
}

double to_milliseconds(Clock::duration duration) { return 1e3 * Seconds(duration).count(); }

}  // namespace

bool run_startup(Session& session, const Workload& workload, Direction direction) {
  const auto load_start = Clock::now();
  g_autoptr(GstPlugin) plugin = gst_plugin_load_by_name("cudaj2k");
  if (!plugin)
    throw Error(ErrorCode::invalid_argument, "GStreamer cannot load the plugin cudaj2k; check GST_PLUGIN_PATH");
  const double load_ms = to_milliseconds(Clock::now() - load_start);
  const bool has_context_after_load = has_cuda_context();

  Machine& machine = session.get_machine();
  const PictureFormat format = to_picture_format(workload.format, workload.width, workload.height);
  const std::vector<Samples> sources = session.get_pictures().make_frames(workload.content, format, 1);
  Job job{machine, workload, format, direction, 1, {machine.allocate_frame(format)}};
  machine.write_frames(sources[0], job.frames);
  if (direction == Direction::decode)
    job.codestreams = {machine.copy_codestream(encode_on_cpu(job, sources[0]), HostMemory::pageable)};

  const auto start = Clock::now();
  const auto runner = make_element_runner(job);
  const Output first_output = runner->process_frame(0);
  const ValidationResult validation =
      OutputValidator(sources, make_library_runner).validate(job, *runner, {first_output});
  if (!validation.error_message.empty()) throw Error(ErrorCode::malformed, validation.error_message);

  CaseResult result{workload.name, get_name(direction)};
  result.metrics = {{"first_frame_ms", to_milliseconds(first_output.completion_time - start)},
                    {"plugin_load_ms", load_ms},
                    {"context_on_load", has_context_after_load}};
  session.record_result(result);
  return !has_context_after_load;
}

}  // namespace j2k::bench
