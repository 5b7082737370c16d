#include "tests/support/reference/openjpeg.h"

#include <glib.h>

#include <algorithm>
#include <utility>

#include "tests/support/reference/openjpeg_calls.h"

namespace j2k::test {
namespace {

void fail_on_message(const char* message, void* /*unused*/) { g_error("OpenJPEG: %s", message); }

}  // namespace

Image openjpeg_decode(const Bytes& stream, const DecoderSettings& settings) {
  const openjpeg::Image decoded = openjpeg::decode(stream, settings, 1, fail_on_message);
  g_assert_true(decoded != nullptr);
  Image image;
  for (const opj_image_comp_t& c : std::span(decoded->comps, decoded->numcomps)) {
    image.push_back({c.w, c.h, c.prec, {c.data, c.data + size_t{c.w} * c.h}});
    for (i32& sample : image.back().samples) sample += c.sgnd != 0 ? 1 << (c.prec - 1) : 0;
  }
  return image;
}

std::optional<Bytes> openjpeg_encode(const Image& image, const SizParameters& siz, opj_cparameters_t parameters,
                                     std::vector<const char*> options) {
  std::vector<opj_image_cmptparm_t> components;
  for (size_t c = 0; c < image.size(); ++c) {
    const ComponentParameters& component = siz.components[c];
    components.push_back({component.sub_x, component.sub_y, image[c].width, image[c].height, 0, 0, component.depth, 0,
                          component.is_signed ? 1U : 0U});
  }
  const openjpeg::Image source(opj_image_create(components.size(), components.data(), OPJ_CLRSPC_UNSPECIFIED),
                               opj_image_destroy);
  source->x0 = siz.area.x.lo;
  source->y0 = siz.area.y.lo;
  source->x1 = siz.area.x.hi;
  source->y1 = siz.area.y.hi;
  for (size_t c = 0; c < image.size(); ++c) {
    const i32 offset = siz.components[c].is_signed ? 1 << (image[c].depth - 1) : 0;
    std::ranges::transform(image[c].samples, source->comps[c].data, [&](i32 sample) { return sample - offset; });
  }
  return openjpeg::encode(source, parameters, 1, std::move(options));
}

Bytes openjpeg_encode_within(const Image& image, const PictureFormat& format, const EncoderSettings& settings,
                             u64 max_bytes) {
  SizParameters siz;
  siz.area = {{0, format.width}, {0, format.height}};
  for (const ComponentFormat& c : format.components) siz.components.push_back({c.depth, false, c.sub_x, c.sub_y});
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.irreversible = settings.wavelet == Wavelet::irreversible_9_7 ? 1 : 0;
  parameters.numresolution = static_cast<int>(settings.level_count.value() + 1);
  parameters.cblockw_init = static_cast<int>(settings.block_width);
  parameters.cblockh_init = static_cast<int>(settings.block_height);
  parameters.tcp_mct = settings.mct == true ? 1 : 0;
  parameters.cp_disto_alloc = 1;
  // OpenJPEG's compression ratio ignores subsampling.
  const double raw_bytes = image.size() * image[0].depth / 8.0 * format.width * format.height;
  for (const u64 bytes : settings.layer_max_bytes)
    parameters.tcp_rates[parameters.tcp_numlayers++] = static_cast<float>(raw_bytes / bytes);
  parameters.tcp_rates[parameters.tcp_numlayers++] = max_bytes != 0 ? static_cast<float>(raw_bytes / max_bytes) : 0;
  return openjpeg_encode(image, siz, parameters).value();
}

}  // namespace j2k::test
