#include "bench/inputs/workloads.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>

namespace j2k::bench {
namespace {

constexpr GstVideoFormat kFormat422 = GST_VIDEO_FORMAT_I422_10LE, kFormatRgb = GST_VIDEO_FORMAT_GBR_12LE;

const Workload kHtHd{"ht-hd", kFormat422, 1920, 1080, Coder::ht, 64, 64, 518'400};
const Workload kHtUhd{"ht-uhd", kFormat422, 3840, 2160, Coder::ht, 64, 64, 2'073'600};
const Workload kPart1Hd{"p1-hd", kFormat422, 1920, 1080, Coder::part1, 32, 32, 518'400};
const Workload kPart1Uhd{"p1-uhd", kFormat422, 3840, 2160, Coder::part1, 32, 32, 2'073'600};
const Workload kPart1UhdLossless{"p1-uhd-lossless", kFormat422, 3840, 2160, Coder::part1, 64, 64, 0, false, true};

Workload make_dxt_workload(const char* name, GstVideoFormat format, DxtSettings settings) {
  return {.name = name, .format = format, .width = 3840, .height = 2160, .dxt = settings};
}

std::vector<Workload> make_main_workloads() {
  return {kHtHd,
          kHtUhd,
          {"ht-uhd-lossless", kFormat422, 3840, 2160, Coder::ht, 64, 64, 0},
          {"ht-4k", kFormatRgb, 4096, 2160, Coder::ht, 64, 64, 1'105'920},
          {"ht-4k-lossless", kFormatRgb, 4096, 2160, Coder::ht, 64, 64, 0},
          kPart1Hd,
          kPart1Uhd,
          kPart1UhdLossless,
          {"p1-dci-2k", kFormatRgb, 2048, 1080, Coder::part1, 32, 32, 1'302'083, true},
          {"p1-dci-4k", kFormatRgb, 4096, 2160, Coder::part1, 32, 32, 1'302'083, true, true},
          make_dxt_workload("dxt1-fast", GST_VIDEO_FORMAT_RGBx, {DxtFormat::dxt1, DxtEffort::fast}),
          make_dxt_workload("dxt1-best", GST_VIDEO_FORMAT_RGBx, {DxtFormat::dxt1, DxtEffort::best})};
}

void resize_workload(Workload& workload, uint32_t width, uint32_t height) {
  workload.frame_bytes = workload.frame_bytes * width * height / workload.width / workload.height;
  workload.width = width;
  workload.height = height;
}

// A list of workloads, each a copy of a base workload with one parameter changed.
struct WorkloadList {
  std::vector<Workload> workloads;

  // The returned reference is valid until the next call.
  Workload& add_variant(const Workload& base, const std::string& name) {
    workloads.push_back(base);
    workloads.back().name = name;
    return workloads.back();
  }
};

void add_coder_variants(WorkloadList& list, const std::string& prefix, const Workload& hd, const Workload& uhd) {
  list.add_variant(hd, hd.name);
  resize_workload(list.add_variant(hd, prefix + "256x256"), 256, 256);
  resize_workload(list.add_variant(hd, prefix + "720x486"), 720, 486);
  Workload lossless = hd;
  lossless.frame_bytes = 0;
  list.add_variant(lossless, prefix + "noise").content = Content::noise;
  list.add_variant(lossless, prefix + "flat").content = Content::flat;
  list.add_variant(hd, prefix + "0.25bpp").frame_bytes /= 8;
  list.add_variant(hd, prefix + "8bpp").frame_bytes *= 4;
  list.add_variant(hd, prefix + "tiles-1024").tile_size = 1024;
  list.add_variant(hd, prefix + "tiles-256").tile_size = 256;
  list.add_variant(hd, prefix + "precincts-64").precinct_size = 64;
  list.add_variant(hd, prefix + "reduce").reduce = 1;
  list.add_variant(hd, prefix + "region").decodes_region = true;
  list.add_variant(hd, prefix + "pageable").codestream_memory = HostMemory::pageable;
  list.add_variant(uhd, uhd.name);
  for (const auto& [name, repeat_count] : {std::pair("8k", 2U), std::pair("16k", 4U)}) {
    Workload& large = list.add_variant(uhd, prefix + name);
    resize_workload(large, repeat_count * uhd.width, repeat_count * uhd.height);
    large.repeat_count = repeat_count;
    large.reference_workload = uhd.name;
  }
}

std::vector<Workload> make_extended_workloads(const std::string& vector_directory) {
  WorkloadList list;
  const auto add_blocks = [&](const Workload& base, const char* name, uint32_t width, uint32_t height) {
    Workload& workload = list.add_variant(base, name);
    workload.block_width = width;
    workload.block_height = height;
  };
  const auto add_format = [&](const char* name, GstVideoFormat format, const char* planar_workload = "") {
    Workload& workload = list.add_variant(kHtUhd, name);
    workload.format = format;
    workload.reference_workload = planar_workload;
  };
  add_coder_variants(list, "ht-", kHtHd, kHtUhd);
  Workload& pageable_lossless = list.add_variant(kHtUhd, "ht-pageable-lossless");
  pageable_lossless.frame_bytes = 0;
  pageable_lossless.codestream_memory = HostMemory::pageable;
  list.workloads.push_back({"ht-gbr16-lossless", GST_VIDEO_FORMAT_GBR_16LE, 1920, 1080, Coder::ht, 64, 64});
  Workload& half_floats = list.add_variant(Workload(list.workloads.back()), "ht-half-floats");
  half_floats.has_half_floats = true;
  half_floats.reference_workload = "ht-gbr16-lossless";
  list.add_variant({"", GST_VIDEO_FORMAT_RGBP, 1920, 1080}, "ht-dfs").has_horizontal_levels = true;
  add_blocks(kHtHd, "ht-blocks-32x32", 32, 32);
  add_blocks(kHtHd, "ht-blocks-128x32", 128, 32);
  add_format("format-v210", GST_VIDEO_FORMAT_v210, "ht-uhd");
  add_format("format-rgbp", GST_VIDEO_FORMAT_RGBP);
  add_format("format-rgb", GST_VIDEO_FORMAT_RGB, "format-rgbp");
  add_format("format-i420", GST_VIDEO_FORMAT_I420);
  add_format("format-nv12", GST_VIDEO_FORMAT_NV12, "format-i420");
  add_format("format-gbr16", GST_VIDEO_FORMAT_GBR_16LE);
  add_format("format-y42b", GST_VIDEO_FORMAT_Y42B);
  add_format("format-uyvy", GST_VIDEO_FORMAT_UYVY, "format-y42b");
  add_format("format-nv16", GST_VIDEO_FORMAT_NV16, "format-y42b");
  add_format("format-y210", GST_VIDEO_FORMAT_Y210, "ht-uhd");
  add_format("format-i420-10", GST_VIDEO_FORMAT_I420_10LE);
  add_format("format-p010", GST_VIDEO_FORMAT_P010_10LE, "format-i420-10");
  add_format("format-y444", GST_VIDEO_FORMAT_Y444);
  add_format("format-nv24", GST_VIDEO_FORMAT_NV24, "format-y444");
  add_format("format-v308", GST_VIDEO_FORMAT_v308, "format-y444");
  add_format("format-bgrx", GST_VIDEO_FORMAT_BGRx, "format-rgbp");

  add_format("format-gbra", GST_VIDEO_FORMAT_GBRA);
  add_format("format-rgba", GST_VIDEO_FORMAT_RGBA, "format-gbra");
  add_format("format-vuya", GST_VIDEO_FORMAT_VUYA, "format-gbra");
  add_format("format-gbra12", GST_VIDEO_FORMAT_GBRA_12LE);
  add_format("format-rgba64", GST_VIDEO_FORMAT_RGBA64_LE, "format-gbra12");
  add_format("format-gray8", GST_VIDEO_FORMAT_GRAY8);
  add_coder_variants(list, "p1-", kPart1Hd, kPart1Uhd);
  std::ranges::find(list.workloads, kPart1Hd.name, &Workload::name)->is_transcoded = true;
  add_blocks(kPart1Hd, "p1-blocks-64x64", 64, 64);
  list.add_variant(kPart1Hd, "p1-bypass").bypass = true;
  list.add_variant(kPart1Hd, "p1-layers-12").layer_count = 12;
  for (Workload base : {kPart1Hd, kPart1UhdLossless}) {
    base.is_transcoded = false;
    list.add_variant(base, base.name + "-layers-1").encoded_layer_count = 1;
    Workload& layered = list.add_variant(base, base.name + "-layers-8");
    layered.encoded_layer_count = 8;
    layered.reference_workload = base.name + "-layers-1";
  }
  list.workloads.insert(
      list.workloads.end(),
      {make_dxt_workload("dxt1-fast-rgb", GST_VIDEO_FORMAT_RGB, {DxtFormat::dxt1, DxtEffort::fast}),
       make_dxt_workload("dxt1-fast-planar", GST_VIDEO_FORMAT_RGBP, {DxtFormat::dxt1, DxtEffort::fast}),
       make_dxt_workload("dxt5-fast", GST_VIDEO_FORMAT_RGBA, {DxtFormat::dxt5, DxtEffort::fast}),
       make_dxt_workload("dxt5-best", GST_VIDEO_FORMAT_RGBA, {DxtFormat::dxt5, DxtEffort::best})});
  if (!vector_directory.empty()) {
    list.add_variant({}, "ht-refinement").codestream_path = vector_directory + "/ht-conformance/hifi_ht1_02.j2k";
    const std::filesystem::directory_iterator field_directory(vector_directory + "/field");
    for (const auto& path : std::set<std::filesystem::path>(begin(field_directory), end(field_directory))) {
      list.add_variant({}, "field-" + path.stem().string()).codestream_path = path;
    }
  }
  for (Workload& workload : list.workloads) workload.is_short_run = true;
  return list.workloads;
}

std::vector<Workload> make_live_workloads() {
  WorkloadList list;
  list.add_variant(kHtHd, "pairs-hd").live_pair_count = 32;
  list.add_variant(kHtUhd, "pair-uhd").live_pair_count = 1;
  list.add_variant(kHtUhd, "rtp-speed").rtp = RtpLink{.uses_udp = false};
  list.add_variant(kHtUhd, "rtp-paced").rtp = RtpLink{};
  list.add_variant(kHtUhd, "rtp-burst").rtp = RtpLink{.is_paced = false};
  list.add_variant(kHtUhd, "rtp-burst-batched").rtp = RtpLink{.is_paced = false, .is_batched = true};
  list.add_variant(kHtUhd, "rtp-burst-jumbo").rtp = RtpLink{.is_paced = false, .mtu = 8972};
  constexpr size_t k400MbitFrameBytes = 834'000, k100MbitInterlacedFrameBytes = 417'000;
  const auto add_contribution_link = [&](const Workload& base, const char* name, size_t frame_bytes, RtpLink link) {
    Workload& workload = list.add_variant(base, name);
    workload.frame_bytes = frame_bytes;
    workload.rtp = link;
  };
  add_contribution_link(kHtUhd, "rtp-burst-400", k400MbitFrameBytes, {.is_paced = false});
  add_contribution_link(kHtUhd, "rtp-sound-pq", k400MbitFrameBytes, {.has_sound = true, .colorimetry = "bt2100-pq"});
  add_contribution_link(kHtHd, "rtp-sound-tff", k100MbitInterlacedFrameBytes,
                        {.has_sound = true, .field_order = "top-field-first"});
  add_contribution_link(kHtHd, "rtp-sound-bff", k100MbitInterlacedFrameBytes,
                        {.has_sound = true, .field_order = "bottom-field-first"});
  list.add_variant(kHtUhd, "bus-v210").format = GST_VIDEO_FORMAT_v210;
  list.add_variant(kHtHd, "start-ht").is_startup = true;
  list.add_variant(kPart1Hd, "start-p1").is_startup = true;
  Workload& in_system_memory = list.add_variant(kPart1Hd, "start-p1-v210");
  in_system_memory.is_startup = true;
  in_system_memory.format = GST_VIDEO_FORMAT_v210;
  list.add_variant(kHtHd, "soak-hd").soak_frame_count = 1'000'000;
  return list.workloads;
}

}  // namespace

DecoderSettings Workload::make_decoder_settings() const {
  DecoderSettings settings;
  settings.reduce = reduce;
  settings.accepts_floats = has_half_floats;
  if (decodes_region) settings.region = Region{width / 8 * 2, height / 4, width / 4 * 2, height / 2};
  return settings;
}

Workload Workload::make_downscaled(uint32_t divisor) const {
  if (!codestream_path.empty() || divisor == 1) return *this;
  const auto scale_dimension = [&](uint32_t dimension) {
    return std::max(dimension / repeat_count / divisor / 2 * 2, 4U << kDwtLevelCount) * repeat_count;
  };
  Workload downscaled = *this;
  resize_workload(downscaled, scale_dimension(width), scale_dimension(height));
  return downscaled;
}

std::vector<Workload> make_workloads(Mode mode, const std::string& vector_directory) {
  if (mode == Mode::extended) return make_extended_workloads(vector_directory);
  if (mode == Mode::live) return make_live_workloads();
  return mode == Mode::cpu ? std::vector{kHtHd, kPart1Hd} : make_main_workloads();
}

}  // namespace j2k::bench
