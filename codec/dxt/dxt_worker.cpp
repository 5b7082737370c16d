#include "codec/dxt/dxt_worker.h"

#include <algorithm>

#include "codec/dxt/dds.h"
#include "codec/dxt/dxt_kernel.h"
#include "codec/runtime/kernel.h"

namespace j2k {
namespace {

// Returns the value of DxtKernelArguments::pixel_bytes.
u32 get_aligned_pixel_bytes(std::span<const SampleView> views) {
  const SampleView& red = views[0];
  const auto is_interleaved = [&](const SampleView& view) {
    return view.data == red.data && view.pitch == red.pitch && view.sample_stride == red.sample_stride &&
           view.offset < red.sample_stride;
  };
  if ((red.sample_stride != 3 && red.sample_stride != 4) || !std::ranges::all_of(views, is_interleaved)) return 0;
  return (reinterpret_cast<uintptr_t>(red.data) | red.pitch) % get_access_alignment(4 * red.sample_stride) == 0
             ? red.sample_stride
             : 0;
}

DxtKernelArguments make_dxt_arguments(const PictureFormat& format, std::span<const SampleView> views,
                                      const DxtSettings& settings) {
  DxtKernelArguments arguments{};
  std::ranges::copy(views, arguments.views);
  arguments.has_alpha = views.size() == 4 && settings.stores_alpha();
  arguments.pixel_bytes = get_aligned_pixel_bytes(views);
  arguments.width = format.width;
  arguments.height = format.height;
  arguments.block_count_x = ceil_div(format.width, 4);
  arguments.block_count = arguments.block_count_x * ceil_div(format.height, 4);
  const float max_weight = std::ranges::max(settings.color_weights);
  std::ranges::transform(settings.color_weights, arguments.metric.at,
                         [&](float weight) { return weight / max_weight; });
  arguments.alpha_weighted = settings.alpha_weighted;
  arguments.interpolates_alpha = settings.format == DxtFormat::dxt5;
  return arguments;
}

template <bool BestQuality>
void launch_dxt(Stream& stream, const DxtKernelArguments& arguments, bool with_alpha) {
  const u32 work_item_count = ceil_div(arguments.block_count, kWarpSize);
  with_alpha ? launch(stream, DxtEncodeKernel<BestQuality, true>{arguments}, work_item_count, 1)
             : launch(stream, DxtEncodeKernel<BestQuality, false>{arguments}, work_item_count, 1);
}

}  // namespace

void DxtWorker::run(std::span<Task> batch, bool low_latency) {
  while (slots_.size() < batch.size())
    slots_.push_back({{device_, format_, CodecDirection::encode, stats_}, Arena(device_)});
  for (size_t index = 0; index < batch.size(); ++index) enqueue_frame(slots_[index], batch[index]);
  get_stream().synchronize(low_latency);
  for (const Task& task : batch) stats_.codestream_bytes += task.result.size;
  stats_.frame_count += batch.size();
}

void DxtWorker::enqueue_frame(Slot& slot, Task& task) {
  const DxtSettings& settings = task.request.settings;
  slot.picture.attach(task.request.picture, get_stream());
  slot.picture.enqueue_input(get_stream());
  DxtKernelArguments arguments = make_dxt_arguments(format_, slot.picture.get_views(), settings);
  const size_t texture_bytes = size_t{arguments.block_count} * (settings.stores_alpha() ? 16 : 8);
  arguments.blocks = slot.blocks.reserve(texture_bytes);
  (settings.effort == DxtEffort::best ? launch_dxt<true> : launch_dxt<false>)(get_stream(), arguments,
                                                                              settings.stores_alpha());

  task.result = {pool_.acquire_buffer(kDdsHeaderBytes + texture_bytes), kDdsHeaderBytes + texture_bytes};
  u8* file = task.result.data.get();
  write_dds_header(file, settings.format, format_.width, format_.height, texture_bytes);
  get_stream().copy({CopyKind::to_host, file + kDdsHeaderBytes, arguments.blocks, texture_bytes});
}

}  // namespace j2k
