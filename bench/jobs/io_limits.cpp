#include "bench/jobs/io_limits.h"

#include <openssl/evp.h>

#include <format>
#include <fstream>
#include <mutex>

#include "bench/jobs/image_files.h"
#include "bench/jobs/rate_meter.h"
#include "bench/parallel.h"
#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k::bench {
namespace {

Measurement measure_track_reading(const JobSource& source, Seconds duration) {
  const std::filesystem::path path = find_track_file(source.location);
  std::string frame(std::filesystem::file_size(path) / source.input.frame_count, '\0');
  RateMeter meter(duration, source.input.frame_count, SIZE_MAX);
  std::ifstream file(path, std::ios::binary);
  while (meter.add_frame(frame.size())) {
    if (!file.read(frame.data(), std::ssize(frame))) throw Error(ErrorCode::device_failure, "cannot read ", path);
  }
  return meter.get_measurement();
}

}  // namespace

Measurement measure_bus_copy(Machine& machine, CopyKind kind, size_t frame_bytes) {
  if (!machine.has_gpu()) throw Error(ErrorCode::unsupported, "the CPU backend uses no bus");
  Measurement result;
  result.cpu_load = result.device_mib = NAN;
  result.validation.mean_bytes = static_cast<double>(frame_bytes);
  result.pcie_gb_s = machine.measure_pcie_bandwidth(kind);
  result.fps = 1e9 * result.pcie_gb_s / result.validation.mean_bytes;
  return result;
}

Measurement measure_file_reading(const JobSource& source, Seconds duration) {
  if (source.files.empty()) return measure_track_reading(source, duration);
  RateMeter meter(duration, SIZE_MAX, SIZE_MAX);
  std::mutex meter_mutex;
  run_in_parallel(g_get_num_processors(), [&](size_t thread_index) {
    ImageFileReader reader;
    for (size_t i = thread_index;; ++i) {
      const size_t byte_count = reader.read_file(source.files[i % source.files.size()]);
      const std::scoped_lock lock(meter_mutex);
      if (!meter.add_frame(byte_count)) return;
    }
  });
  return meter.get_measurement();
}

Measurement measure_file_writing(const RunSpec& spec, const WorkDirectory& directory, Seconds duration) {
  const std::filesystem::path output_directory = directory.make_subdirectory("output");
  const std::string frame(spec.frame_bytes, 'x');
  RateMeter meter(duration, SIZE_MAX, directory.get_max_stream_bytes());
  std::ofstream file;
  for (size_t i = 0; meter.add_frame(frame.size()); ++i) {
    if (i == 0 || spec.output == Storage::codestream_files)
      file = std::ofstream(output_directory / std::format("{:06}", i), std::ios::binary);
    if (!file.write(frame.data(), std::ssize(frame)).flush())
      throw Error(ErrorCode::device_failure, "cannot write frame ", i, " to ", output_directory);
  }
  return meter.get_measurement();
}

Measurement measure_hashing(size_t frame_bytes, Seconds duration) {
  const std::string frame(frame_bytes, 'x');
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  if (EVP_DigestInit(context.get(), EVP_sha1()) != 1) throw Error(ErrorCode::unsupported, "OpenSSL has no SHA-1");
  RateMeter meter(duration, SIZE_MAX, SIZE_MAX);
  while (meter.add_frame(frame.size())) EVP_DigestUpdate(context.get(), frame.data(), frame.size());
  return meter.get_measurement();
}

}  // namespace j2k::bench
