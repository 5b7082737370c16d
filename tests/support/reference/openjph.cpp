#include "tests/support/reference/openjph.h"

#include <malloc.h>
#include <openjph/ojph_arch.h>
#include <openjph/ojph_codestream.h>
#include <openjph/ojph_file.h>
#include <openjph/ojph_mem.h>
#include <openjph/ojph_params.h>

#include <algorithm>
#include <cstdlib>

namespace j2k::test {
namespace {

// Disables malloc's fill pattern within a scope. Meson enables it with MALLOC_PERTURB_, which is slow here because
// OpenJPH allocates hundreds of megabytes that it does not use.
struct ScopedMallocPerturbDisabler {
  ScopedMallocPerturbDisabler() { mallopt(M_PERTURB, 0); }
  ~ScopedMallocPerturbDisabler() {
    if (const char* value = std::getenv("MALLOC_PERTURB_"))
      mallopt(M_PERTURB, static_cast<int>(std::strtol(value, nullptr, 10)));
  }
};

}  // namespace

Image openjph_decode(const Bytes& stream) {
  const ScopedMallocPerturbDisabler perturb_disabler;
  ojph::mem_infile file;
  file.open(stream.data(), stream.size());
  ojph::codestream codestream;
  codestream.read_headers(&file);
  codestream.set_planar(!codestream.access_cod().is_using_color_transform());
  codestream.create();
  const ojph::param_siz siz = codestream.access_siz();
  Image image;
  u32 row_count = 0;
  for (u32 c = 0; c < siz.get_num_components(); ++c) {
    image.push_back({siz.get_recon_width(c), siz.get_recon_height(c), siz.get_bit_depth(c), {}});
    row_count += image.back().height;
  }
  for (u32 c = 0; row_count > 0; --row_count) {
    const i32* line = codestream.pull(c)->i32;
    const i32 offset = siz.is_signed(c) ? 1 << (image[c].depth - 1) : 0;
    for (u32 x = 0; x < image[c].width; ++x)
      image[c].samples.push_back(std::clamp(line[x] + offset, 0, (1 << image[c].depth) - 1));
  }
  return image;
}

Bytes openjph_encode(const Image& image, const PictureFormat& format, const EncoderSettings& settings,
                     RateTarget rate) {
  const ScopedMallocPerturbDisabler perturb_disabler;
  ojph::codestream codestream;
  ojph::param_siz siz = codestream.access_siz();
  siz.set_image_extent(ojph::point(format.width, format.height));
  siz.set_tile_size(ojph::size(settings.tile_width == 0 ? format.width : settings.tile_width,
                               settings.tile_height == 0 ? format.height : settings.tile_height));
  siz.set_num_components(image.size());
  for (u32 c = 0; c < image.size(); ++c) {
    const ComponentFormat& component = format.components[c];
    siz.set_component(c, ojph::point(component.sub_x, component.sub_y), image[c].depth, component.is_float);
    if (component.is_float)
      codestream.access_nlt().set_nonlinear_transform(c, ojph::param_nlt::OJPH_NLT_BINARY_COMPLEMENT_NLT);
  }
  ojph::param_cod cod = codestream.access_cod();
  cod.set_num_decomposition(settings.level_count.value_or(0));
  cod.set_block_dims(settings.block_width, settings.block_height);
  std::vector<ojph::size> precincts;
  precincts.reserve(settings.precincts.size());
  for (const PrecinctSize& size : settings.precincts) precincts.emplace_back(size.width, size.height);
  if (!precincts.empty()) cod.set_precinct_size(static_cast<int>(precincts.size()), precincts.data());
  constexpr const char* kProgressionNames[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
  cod.set_progression_order(kProgressionNames[static_cast<size_t>(settings.progression.value_or(Progression::rpcl))]);
  cod.set_color_transform(settings.mct == true);
  cod.set_reversible(settings.wavelet == Wavelet::reversible_5_3);
  if (rate.qfactor != 0) {
    codestream.access_qcd().set_qfactor(rate.qfactor);
  } else if (settings.wavelet != Wavelet::reversible_5_3) {
    codestream.access_qcd().set_irrev_quant(static_cast<float>(rate.quant_step));
  }
  codestream.set_planar(settings.mct != true);
  codestream.request_tlm_marker(settings.tlm);

  ojph::mem_outfile file;
  file.open();
  codestream.write_headers(&file);
  std::vector<size_t> next_row(image.size());
  u32 c = 0;
  for (ojph::line_buf* line = codestream.exchange(nullptr, c); line != nullptr; line = codestream.exchange(line, c)) {
    const i32 offset = format.components[c].is_float ? 1 << (image[c].depth - 1) : 0;
    std::ranges::transform(std::span(image[c].samples).subspan(next_row[c]++ * image[c].width, image[c].width),
                           line->i32, [&](i32 sample) { return sample - offset; });
  }
  codestream.flush();
  return {file.get_data(), file.get_data() + file.tell()};
}

}  // namespace j2k::test
