#include "tests/support/reference/part1_streams.h"

#include <glib.h>

#include <algorithm>

namespace j2k::test {

Part1Stream::Part1Stream(u32 seed) {
  g_test_message("seed %u", seed);
  Random random(seed);
  while (bytes.empty()) {  // OpenJPEG rejects some options, such as too many levels for the tile size.
    opj_set_default_encoder_parameters(&parameters);
    parameters.mode = static_cast<int>(seed % 64);
    choose_image(random);
    choose_coding_style(random);
    choose_progression(random);
    if (!is_supported_by_openjpeg()) continue;
    // OpenJPEG's default guard bits omit the bit that the MCT adds, so full-scale images overflow them.
    const char* guard_bits = parameters.tcp_mct != 0 ? "GUARD_BITS=3" : random.pick({"GUARD_BITS=2", "GUARD_BITS=5"});
    bytes = openjpeg_encode(source, siz, parameters,
                            {guard_bits, random.pick({"PLT=YES", "PLT=NO"}), random.pick({"TLM=YES", "TLM=NO"})})
                .value_or(Bytes{});
  }
}

// OpenJPEG's encoder overruns its buffers if the origin changes a component's width, or if a resolution is empty.
bool Part1Stream::is_supported_by_openjpeg() const {
  const i64 min_tile_size = i64{1} << (parameters.numresolution - 1);
  for (const ComponentParameters& c : siz.components) {
    if (siz.area.x.subsample(c.sub_x).size() != ceil_div(siz.area.x.size(), c.sub_x)) return false;
    for (i64 tile_index = 0; tile_index < siz.get_tile_count(); ++tile_index) {
      const Rect area = siz.get_tile_area(tile_index).subsample(c.sub_x, c.sub_y);
      if (std::min(area.x.size(), area.y.size()) < min_tile_size) return false;
    }
  }
  return true;
}

void Part1Stream::choose_image(Random& random) {
  const u32 max_size = random.pick({16U, 70U, 200U});
  const auto draw_interval = [&](u32 max_length) {
    const i64 origin = random.pick({0U, random.next_int(0, 40), random.next_int(0, 100'000)});
    return Interval{origin, origin + random.next_int(4, max_length)};
  };
  siz = {};
  siz.area = {draw_interval(random.one_in(8) ? 1100 : max_size), draw_interval(max_size)};
  const bool has_identical_components = random.one_in(2);
  const Content content = random.pick(std::span(kContents));
  parameters.irreversible = random.one_in(2) ? 1 : 0;
  // OpenJPEG's 9/7 high-pass gain has a relative error of 3e-5. On full-scale 16-bit detail, its samples therefore
  // differ by up to 6 from FFmpeg's too, so such content is limited to 14 bits.
  const u8 max_depth =
      parameters.irreversible != 0 && (content == Content::noise || content == Content::extreme) ? 14 : 16;
  source.clear();
  for (u32 remaining = random.pick({1U, 2U, 3U, 3U, 4U, 6U}); remaining > 0; --remaining) {
    const auto draw_subsampling = [&] { return random.pick<u8>({1, 1, 1, 2, 2, 3, 4}); };
    const ComponentParameters drawn{random.pick<u8>({1, 5, 8, 8, 10, 12, max_depth}), random.one_in(5),
                                    draw_subsampling(), draw_subsampling()};
    const ComponentParameters c = siz.components.emplace_back(
        has_identical_components && !source.empty() ? ComponentParameters(siz.components[0]) : drawn);
    const Rect area = siz.area.subsample(c.sub_x, c.sub_y);
    source.push_back(make_component(area.x.size(), area.y.size(), c.depth, content, random));
  }
  parameters.tcp_mct = has_identical_components && source.size() >= 3 && !random.one_in(4) ? 1 : 0;
  const auto draw_tile_interval = [&](Interval image) {
    const i64 length = random.next_int(image.size() / 4 + 4, image.size() + 8);
    const i64 origin = std::max<i64>(image.lo - random.next_int(0, length - 1), 0);
    return Interval{origin, origin + length};
  };
  parameters.tile_size_on = random.one_in(3) ? OPJ_FALSE : OPJ_TRUE;
  siz.first_tile = parameters.tile_size_on == OPJ_TRUE
                       ? Rect{draw_tile_interval(siz.area.x), draw_tile_interval(siz.area.y)}
                       : siz.area;
  parameters.cp_tx0 = static_cast<int>(siz.first_tile.x.lo);
  parameters.cp_ty0 = static_cast<int>(siz.first_tile.y.lo);
  parameters.cp_tdx = static_cast<int>(siz.first_tile.x.size());
  parameters.cp_tdy = static_cast<int>(siz.first_tile.y.size());
}

void Part1Stream::choose_coding_style(Random& random) {
  parameters.numresolution = static_cast<int>(random.next_int(1, 6));
  const u32 width_log2 = random.pick({5U, 6U, random.next_int(2, 10)});
  parameters.cblockw_init = 1 << width_log2;
  parameters.cblockh_init = 1 << random.next_int(2, 12 - width_log2);
  if (random.one_in(2)) {
    parameters.csty |= 1;
    parameters.res_spec = parameters.numresolution;
    for (int r = 0; r < parameters.res_spec; ++r) {
      parameters.prcw_init[r] = 1 << random.next_int(2, 7);
      parameters.prch_init[r] = 1 << random.next_int(2, 7);
    }
  }
  parameters.cp_disto_alloc = 1;
  parameters.tcp_numlayers = random.pick({1, 1, 2, 5});
  for (int layer = 0; layer < parameters.tcp_numlayers; ++layer) {
    parameters.tcp_rates[layer] = static_cast<float>(2 << (parameters.tcp_numlayers - 1 - layer));
  }
  if (!random.one_in(3)) parameters.tcp_rates[parameters.tcp_numlayers - 1] = 0;
}

void Part1Stream::choose_progression(Random& random) {
  // RPCL and PCRL need subsampling by powers of two (T.800 B.12.1.3 and B.12.1.4), which OpenJPEG does not check.
  const bool has_subsampling_by_3 =
      std::ranges::any_of(siz.components, [](const ComponentParameters& c) { return c.sub_x == 3 || c.sub_y == 3; });
  const auto draw_progression = [&] {
    return has_subsampling_by_3 ? random.pick({OPJ_LRCP, OPJ_RLCP, OPJ_CPRL})
                                : static_cast<OPJ_PROG_ORDER>(random.next_int(0, 4));
  };
  parameters.prog_order = draw_progression();
  parameters.csty |= random.pick({0, 0, 2, 4, 6});  // SOP and EPH.
  if (parameters.numresolution > 1 && parameters.tile_size_on == OPJ_FALSE && random.one_in(2)) {
    const u32 resolution_bounds[] = {0, random.next_int(1, parameters.numresolution - 1),
                                     static_cast<u32>(parameters.numresolution)};
    for (parameters.numpocs = 0; parameters.numpocs < 2; ++parameters.numpocs) {
      opj_poc_t& poc_entry = parameters.POC[parameters.numpocs];
      poc_entry.tile = 1;
      poc_entry.resno0 = resolution_bounds[parameters.numpocs];
      poc_entry.resno1 = resolution_bounds[parameters.numpocs + 1];
      poc_entry.compno1 = source.size();
      poc_entry.layno1 = parameters.tcp_numlayers;
      poc_entry.prg1 = draw_progression();
    }
  } else if (random.one_in(3) && parameters.prog_order <= OPJ_RLCP) {
    parameters.tp_on = 1;
    parameters.tp_flag = random.pick({'R', 'L', 'C'});
  }
}

}  // namespace j2k::test
