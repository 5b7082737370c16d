#include "tests/support/gst/streams.h"

#include <algorithm>
#include <random>
#include <span>

#include "codec/runtime/int_math.h"
#include "tests/support/gst/element_harness.h"
#include "tests/support/reference/openjpeg.h"
#include "tests/support/reference/openjpeg_calls.h"

namespace j2k::test {
namespace {

int get_sign_offset(const ComponentSpec& spec) { return spec.is_signed ? 1 << (spec.depth - 1) : 0; }

}  // namespace

int scale_to_format(int sample, int depth, const GstVideoInfo& info, size_t component_index) {
  const int shifted = sample << (info.finfo->depth[component_index] - depth);
  if (GST_VIDEO_INFO_IS_YUV(&info) && component_index < 3) return shifted;
  int scaled = 0;
  for (int bits = shifted; bits != 0; bits >>= depth) scaled |= bits;
  return scaled;
}

Samples PlainImage::convert_to_format(const GstVideoInfo& info) const {
  Samples converted(GST_VIDEO_INFO_N_COMPONENTS(&info));
  for (size_t c = 0; c < converted.size(); ++c) {
    const size_t source_index = converted.size() == component_specs.size() ? c : std::max<size_t>(c, 2) - 2;
    const ComponentSpec& spec = component_specs.at(source_index);
    for (int y = 0; y < height; y += 1 << info.finfo->h_sub[c]) {
      for (int x = 0; x < width; x += 1 << info.finfo->w_sub[c]) {
        const int sample = samples[source_index].at(y / spec.sub_y * ceil_div(width, spec.sub_x) + x / spec.sub_x);
        converted[c].push_back(scale_to_format(sample, spec.depth, info, c));
      }
    }
  }
  return converted;
}

PlainImage make_noise_image(const std::vector<ComponentSpec>& component_specs, int frame_index, int width, int height) {
  std::mt19937 random(frame_index);
  PlainImage image{width, height, component_specs, {}};
  for (const ComponentSpec& spec : component_specs) {
    std::ranges::generate(image.samples.emplace_back(ceil_div(width, spec.sub_x) * ceil_div(height, spec.sub_y)),
                          [&] { return random() >> (32 - spec.depth); });
  }
  return image;
}

Bytes encode_with_openjpeg(const PlainImage& image, const std::function<void(opj_cparameters_t&)>& adjust_parameters) {
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = 3;
  parameters.tcp_numlayers = 1;
  parameters.cp_disto_alloc = 1;
  parameters.tcp_mct = 0;
  if (adjust_parameters) adjust_parameters(parameters);

  Image components;
  SizParameters siz{0, {{0, image.width}, {0, image.height}}, {}, {}};
  for (const ComponentSpec& spec : image.component_specs) {
    components.emplace_back(ceil_div(image.width, spec.sub_x), ceil_div(image.height, spec.sub_y), spec.depth,
                            image.samples[components.size()]);
    siz.components.emplace_back(spec.depth, spec.is_signed, spec.sub_x, spec.sub_y);
  }
  return openjpeg_encode(components, siz, parameters).value();
}

PlainImage decode_file_with_openjpeg(const std::string& path, unsigned reduce, unsigned max_layers) {
  g_autofree gchar* bytes = nullptr;
  gsize size = 0;
  fail_unless(g_file_get_contents(path.c_str(), &bytes, &size, nullptr));
  DecoderSettings settings;
  settings.reduce = reduce;
  if (max_layers != 0) settings.max_layers = max_layers;
  const openjpeg::Image decoded = openjpeg::decode({reinterpret_cast<const u8*>(bytes), size}, settings, 1, nullptr,
                                                   path.ends_with(".jp2") ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
  fail_unless(decoded != nullptr);

  PlainImage image{static_cast<int>(decoded->comps->w), static_cast<int>(decoded->comps->h), {}, {}};
  for (const opj_image_comp_t& c : std::span(decoded->comps, decoded->numcomps)) {
    const ComponentSpec& spec = image.component_specs.emplace_back(c.prec, c.dx, c.dy, c.sgnd != 0);
    for (int& sample : image.samples.emplace_back(c.data, c.data + size_t{c.w} * c.h)) sample += get_sign_offset(spec);
  }
  return image;
}

Bytes make_file_header(std::string_view brand, const Bytes& colr) {
  // The default size of make_video_info, three components of 8 bits, and the compression type of JPEG 2000.
  const Bytes ihdr = join({to_big_endian_bytes(35, 4), to_big_endian_bytes(67, 4), {0, 3, 7, 7, 0, 0}});
  return join({make_jp2_box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}),
               make_jp2_box("ftyp", join({to_ascii_bytes(brand), Bytes(4), to_ascii_bytes(brand)})),
               make_jp2_box("jp2h", join({make_jp2_box("ihdr", ihdr), make_jp2_box("colr", colr)}))});
}

size_t find_sot(const Bytes& codestream) {
  size_t offset = 2;
  while (codestream.at(offset + 1) != 0x90) offset += 2 + GST_READ_UINT16_BE(&codestream.at(offset + 2));
  return offset;
}

}  // namespace j2k::test
