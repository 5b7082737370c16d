// Tests tile-parts that are misordered, missing, overwritten or padded, and tile-part headers that are invalid.
#include <glib.h>

#include <algorithm>

#include "codec/syntax/codestream.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/boxes.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/openjpeg.h"

namespace j2k::test {
namespace {

constexpr size_t kTpsotOffset = 10, kTnsotOffset = 11, kSotSegmentBytes = 12, kSodEndOffset = 14;

// A codestream whose main header and tile-parts can be edited separately.
struct SplitCodestream {
  SplitCodestream(GstVideoFormat video_format, const EncoderSettings& settings, RateTarget rate = {})
      : format(to_picture_format(video_format, 96, 64)) {
    Random random(1);
    const Bytes stream = encode(make_image(format, Content::scene, random), format, settings, rate);
    intact_image = decode(stream);
    const CodestreamMarkers markers(stream);
    main_header.assign(stream.data(), &stream[markers.tile_parts[0].start_offset]);
    for (const CodestreamMarkers::TilePart& tile_part : markers.tile_parts)
      tile_parts.emplace_back(&stream[tile_part.start_offset], &stream[tile_part.start_offset + tile_part.length]);
  }

  Bytes assemble() const { return join({main_header, join(tile_parts), {0xFF, 0xD9}}); }

  void remove_tlm() {
    const auto tlm = std::ranges::search(main_header, Bytes{0xFF, 0x55}).begin();
    main_header.erase(tlm, tlm + 2 + (tlm[2] << 8 | tlm[3]));
  }
  void set_tnsot(u8 count) {
    for (Bytes& tile_part : tile_parts) tile_part[kTnsotOffset] = count;
  }
  void insert_bytes(size_t index, size_t offset, const Bytes& bytes) {
    Bytes& tile_part = tile_parts[index];
    tile_part.insert(tile_part.begin() + offset, bytes.begin(), bytes.end());
    std::ranges::copy(to_big_endian_bytes(tile_part.size(), 4), &tile_part[6]);
  }

  void expect_intact() const { g_assert_cmpint(compute_peak_error(decode(assemble()), intact_image), ==, 0); }
  Image expect_damage(const char* substring) const {
    const DecodedImage result = decode(assemble(), format);
    g_assert_true(result.codestream_error.has_value());
    expect_error(result.codestream_error->get_code(), substring, [&] { throw Error(*result.codestream_error); });
    return result.image;
  }

  PictureFormat format;
  Image intact_image;
  Bytes main_header;
  std::vector<Bytes> tile_parts;
};

// Each tile has one tile-part per component.
SplitCodestream make_profile_codestream(Profile profile, u32 tile_height = 0) {
  EncoderSettings settings;
  settings.profile = profile;
  settings.wavelet = Wavelet::irreversible_9_7;
  settings.frame_rate = {24};
  settings.tile_height = tile_height;
  return {GST_VIDEO_FORMAT_GBR_12LE, settings, 0.002};
}

SplitCodestream make_two_tile_codestream() {
  EncoderSettings settings;
  settings.tile_width = 48;
  return {GST_VIDEO_FORMAT_GRAY8, settings};
}

const TestCase kTilePartAnyOrder("/tile-part/any-order", [] {
  SplitCodestream codestream = make_profile_codestream(Profile::broadcast, 16);
  Random random(1);
  for (u32 iteration = 0; iteration < 8; ++iteration) {
    for (u32 index = 1; index < codestream.tile_parts.size(); ++index)
      std::swap(codestream.tile_parts[index], codestream.tile_parts[random.next_int(0, index)]);
    codestream.expect_intact();
  }
});

const TestCase kTilePartMissing("/tile-part/missing", [] {
  enum class Evidence : u8 { tnsot, tlm, cinema_profile };
  for (const Evidence evidence : {Evidence::tnsot, Evidence::tlm, Evidence::cinema_profile}) {
    SplitCodestream intact =
        make_profile_codestream(evidence == Evidence::cinema_profile ? Profile::dci : Profile::broadcast);
    if (evidence != Evidence::tlm) intact.remove_tlm();
    if (evidence != Evidence::tnsot) intact.set_tnsot(0);
    intact.expect_intact();
    for (const size_t index : {0, 1, 2}) {
      SplitCodestream damaged = intact;
      damaged.tile_parts.erase(damaged.tile_parts.begin() + index);
      const Image image = damaged.expect_damage(index == 2 ? "is missing" : "TPsot");
      // The tile-parts after a gap are not decoded as some other component's.
      damaged.tile_parts.resize(std::max<size_t>(index, 1));
      if (index != 0) g_assert_cmpint(compute_peak_error(image, damaged.expect_damage("is missing")), ==, 0);
    }
  }
});

const TestCase kTilePartRepeated("/tile-part/repeated", [] {
  SplitCodestream codestream = make_profile_codestream(Profile::dci);
  codestream.tile_parts[2] = codestream.tile_parts[1];
  codestream.expect_damage("TPsot");
});

const TestCase kTilePartZeroed("/tile-part/zeroed", [] {
  for (const SplitCodestream& intact : {make_profile_codestream(Profile::dci), make_two_tile_codestream()}) {
    for (size_t index = 0; index < intact.tile_parts.size(); ++index) {
      SplitCodestream damaged = intact;
      std::ranges::fill(std::span(damaged.tile_parts[index]).subspan(kSodEndOffset), 0);
      damaged.expect_damage("after SOD are zero");
      for (Bytes& tile_part : std::span(damaged.tile_parts).subspan(index + 1)) std::ranges::fill(tile_part, 0);
      damaged.expect_damage("after SOD are zero");
    }
  }
  SplitCodestream codestream = make_profile_codestream(Profile::broadcast);
  codestream.remove_tlm();
  codestream.set_tnsot(0);
  std::ranges::fill(codestream.tile_parts[2], 0);
  codestream.expect_damage("is missing");
});

const TestCase kTilePartHarmlessDeviations("/tile-part/harmless-deviations", [] {
  SplitCodestream codestream = make_profile_codestream(Profile::broadcast);
  for (const u8 tnsot : {2, 4, 0}) {
    codestream.set_tnsot(tnsot);
    codestream.expect_intact();
  }
  for (Bytes& tile_part : codestream.tile_parts) tile_part[kTpsotOffset] = 0;
  codestream.expect_intact();
  // With nothing to declare a third tile-part, its packets count as omitted.
  codestream.remove_tlm();
  codestream.tile_parts.pop_back();
  decode(codestream.assemble());
});

const TestCase kTilePartOpenjpegPoc("/tile-part/openjpeg-poc", [] {
  Random random(1);
  const Image image = make_image(to_picture_format(GST_VIDEO_FORMAT_RGB, 96, 64), Content::scene, random);
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.tcp_numlayers = parameters.cp_disto_alloc = parameters.tp_on = 1;
  parameters.tcp_mct = 0;
  parameters.tp_flag = 'C';
  for (parameters.numpocs = 0; parameters.numpocs < 2; ++parameters.numpocs) {
    opj_poc_t& poc_entry = parameters.POC[parameters.numpocs];
    poc_entry.tile = poc_entry.layno1 = 1;
    poc_entry.resno0 = 3 * parameters.numpocs;
    poc_entry.resno1 = poc_entry.resno0 + 3;
    poc_entry.compno1 = 3;
    poc_entry.prg1 = OPJ_CPRL;
  }
  const Bytes stream = openjpeg_encode(image, {0, {{0, 96}, {0, 64}}, {}, {{}, {}, {}}}, parameters).value();
  g_assert_cmpint(compute_peak_error(decode(stream), image), ==, 0);
});

const TestCase kTilePartFiller("/tile-part/filler", [] {
  const SplitCodestream intact = make_two_tile_codestream();
  for (const Bytes& filler : {Bytes{0xFF, 0x64, 0, 7, 0, 1, 'a', 'b', 'c'}, Bytes(1), Bytes(300), Bytes(5, 0xFF)}) {
    for (const size_t index : {0, 1}) {
      SplitCodestream padded = intact;
      padded.tile_parts.insert(padded.tile_parts.begin() + index + 1, filler);
      padded.expect_intact();
      padded = intact;
      padded.insert_bytes(index, padded.tile_parts[index].size(), filler);
      padded.expect_intact();
    }
  }
  SplitCodestream damaged = intact;
  damaged.tile_parts.push_back({1, 2, 3});
  damaged.expect_damage("expected an SOT marker");
});

const TestCase kTilePartTooFewSteps("/tile-part/too-few-steps", [] {
  const Bytes short_qcd{0xFF, 0x5C, 0, 5, 0x40, 0x40, 0x48};
  const Bytes deeper_cod{0xFF, 0x52, 0, 12, 0, 2, 0, 1, 0, 6, 4, 4, 0x40, 1};
  for (const Bytes& segment : {short_qcd, deeper_cod}) {
    SplitCodestream codestream = make_two_tile_codestream();
    codestream.insert_bytes(0, kSotSegmentBytes, segment);
    const Image image = codestream.expect_damage("has no step for resolution");
    const Rect left_tile{{0, 48}, {0, 64}}, right_tile{{48, 96}, {0, 64}};
    g_assert_true(crop_component(image[0], left_tile).samples == std::vector<i32>(48 * 64, 128));
    g_assert_true(crop_component(image[0], right_tile).samples ==
                  crop_component(codestream.intact_image[0], right_tile).samples);
  }
});

const TestCase kTilePartNoPartialOverride("/tile-part/no-partial-override", [] {
  const Bytes valid_qcd_and_poc{0xFF, 0x5C, 0, 5, 0x41, 0x40, 0, 0xFF, 0x5F, 0, 9, 0, 0, 0, 1, 6, 1, 0};
  const Bytes cod_without_layers{0xFF, 0x52, 0, 12, 0, 2, 0, 0, 0, 5, 4, 4, 0x40, 1};
  const Bytes empty_ppt{0xFF, 0x61, 0, 2};
  for (const Bytes& invalid_segment : {cod_without_layers, empty_ppt}) {
    SplitCodestream damaged = make_two_tile_codestream();
    damaged.insert_bytes(0, kSotSegmentBytes, join({valid_qcd_and_poc, invalid_segment}));
    const Bytes bytes = damaged.assemble();
    const Codestream codestream = read_codestream(ByteReader(bytes), kDefaultMaxPixels);
    g_assert_true(codestream.error && codestream.quantisation.overrides.empty() &&
                  codestream.parameters.progression_changes.overrides.empty() && !codestream.tiles[0].packed_headers);
  }
});

}  // namespace
}  // namespace j2k::test
