#include "bench/runners/openjpeg_codec.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codec/api/runtime.h"
#include "tests/support/reference/openjpeg_calls.h"

namespace j2k::bench {
namespace {

opj_cparameters_t make_openjpeg_parameters(const PictureFormat& format, const Workload& workload) {
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = kDwtLevelCount + 1;
  parameters.irreversible = !workload.is_lossless();
  parameters.tcp_mct = format.color == ColorModel::rgb;
  parameters.cblockw_init = workload.block_width;
  parameters.cblockh_init = workload.block_height;
  parameters.mode = workload.bypass;
  parameters.cp_disto_alloc = 1;
  parameters.tcp_numlayers = workload.layer_count;
  // OpenJPEG's compression ratios ignore subsampling, and its output may exceed the target by the header size.
  const double raw_bytes = format.components.size() * format.components[0].depth / 8.0 * format.width * format.height;
  for (uint32_t layer_index = 0; layer_index < workload.layer_count && !workload.is_lossless(); ++layer_index) {
    parameters.tcp_rates[layer_index] =
        raw_bytes / (workload.frame_bytes - 200) * std::pow(1.4, workload.layer_count - 1 - layer_index);
  }
  return parameters;
}

}  // namespace

EncodedFrame encode_with_openjpeg(const Samples& samples, const PictureFormat& format, const Workload& workload,
                                  int thread_count) {
  if (workload.coder == Coder::ht) throw Error(ErrorCode::unsupported, "OpenJPEG does not encode HT");
  std::vector<opj_image_cmptparm_t> component_parameters(format.components.size());
  std::ranges::transform(format.components, component_parameters.begin(), [&](const ComponentFormat& component) {
    return opj_image_cmptparm_t{component.sub_x,
                                component.sub_y,
                                format.width / component.sub_x,
                                format.height / component.sub_y,
                                0,
                                0,
                                component.depth,
                                0,
                                0};
  });
  const openjpeg::Image image(
      opj_image_create(component_parameters.size(), component_parameters.data(), OPJ_CLRSPC_UNKNOWN),
      opj_image_destroy);
  image->x1 = format.width;
  image->y1 = format.height;
  const uint16_t* next_sample = samples.data();
  for (const opj_image_comp_t& opj_component : std::span(image->comps, image->numcomps)) {
    next_sample = std::ranges::copy_n(next_sample, opj_component.w * opj_component.h, opj_component.data).in;
  }

  auto codestream = openjpeg::encode(image, make_openjpeg_parameters(format, workload), thread_count);
  if (!codestream) throw Error(ErrorCode::malformed, "OpenJPEG failed to encode");
  const auto owner = std::make_shared<std::vector<uint8_t>>(std::move(*codestream));
  return {{owner, owner->data()}, owner->size()};
}

Frame decode_with_openjpeg(const EncodedFrame& codestream, const DecoderSettings& settings, int thread_count) {
  const std::shared_ptr<opj_image_t> image = openjpeg::decode(get_bytes(codestream), settings, thread_count);
  if (!image) throw Error(ErrorCode::malformed, "OpenJPEG failed to decode");
  Frame frame{image, {}, make_planar_format(read_image_info(get_bytes(codestream), settings))};

  // The region is cropped from the full image, because OpenJPEG 2.5's region decoding of HT codestreams can differ from
  // a full decode.
  const Region region = settings.region.value_or(Region{});
  for (ComponentFormat& component : frame.format.components) {
    const opj_image_comp_t& opj_component = image->comps[component.plane_index];
    const size_t pitch = sizeof(OPJ_INT32) * opj_component.w;
    const size_t region_offset = region.y / component.sub_y * pitch + region.x / component.sub_x * sizeof(OPJ_INT32);
    component.sample_stride = sizeof(OPJ_INT32);
    frame.picture.planes.push_back({reinterpret_cast<uint8_t*>(opj_component.data) + region_offset,
                                    static_cast<ptrdiff_t>(pitch), pitch * opj_component.h - region_offset});
  }
  frame.picture.validate(frame.format);
  return frame;
}

}  // namespace j2k::bench
