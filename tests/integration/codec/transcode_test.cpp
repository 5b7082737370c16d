// Transcoding changes no sample, which OpenJPEG and OpenJPH confirm, and keeps the labels, the profile and the boxes.
#include <glib.h>

#include <algorithm>
#include <vector>

#include "codec/api/profile_check.h"
#include "codec/runtime/cpu/cpu_device.h"
#include "codec/transcoder/transcode_worker.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/boxes.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/openjph.h"
#include "tests/support/reference/part1_streams.h"

namespace j2k::test {
namespace {

Bytes transcode(const Bytes& stream, const TranscoderSettings& settings) {
  const auto transcode_on = [&](const std::shared_ptr<Device>& device) {
    return to_bytes(Transcoder(device, read_image_info(stream), settings).submit(stream).get());
  };
  Bytes result = transcode_on(get_test_device());
  if (!get_test_device()->is_host()) g_assert_true(transcode_on(make_cpu_device()) == result);
  return result;
}

Bytes transcode_to_ht(const Bytes& stream) { return transcode(stream, {.coder = BlockCoder::ht}); }
Bytes transcode_to_part1(const Bytes& stream) { return transcode(stream, {.coder = BlockCoder::part1}); }

void expect_equal_images(const Image& actual, const Image& expected) {
  g_assert_cmpint(compute_peak_error(actual, expected), ==, 0);
}

struct TranscodedPair {
  Bytes ht, part1;
};

// Transcodes to HT and back, and checks both results with the codec's own decoder.
TranscodedPair check_transcoding(const Bytes& source) {
  TranscodedPair pair{transcode_to_ht(source), {}};
  pair.part1 = transcode_to_part1(pair.ht);
  g_assert_false(read_image_info(pair.ht).has_part1_blocks);
  g_assert_true(read_image_info(pair.part1).has_part1_blocks);
  const Image expected = decode(source);
  expect_equal_images(decode(pair.ht), expected);
  expect_equal_images(decode(pair.part1), expected);
  return pair;
}

void check_transcoding_with_openjpeg(const Bytes& source, const TranscodedPair& pair) {
  const Image expected = openjpeg_decode(source);
  expect_equal_images(openjpeg_decode(pair.ht), expected);
  expect_equal_images(openjpeg_decode(pair.part1), expected);
}

void check_transcoding_with_openjph(const Bytes& ht, bool is_reversible) {
  const Image actual = openjph_decode(ht), expected = decode(ht);
  for (size_t c = 0; c < expected.size(); ++c)
    g_assert_cmpint(compute_peak_error({actual[c]}, {expected[c]}), <=,
                    is_reversible ? 0 : get_lossy_tolerance(expected[c].depth));
}

Bytes encode_part1_picture(GstVideoFormat video_format, u32 width, u32 height, Content content,
                           EncoderSettings settings, RateTarget rate = {}) {
  Random random(width + height);
  const PictureFormat format = to_picture_format(video_format, width, height);
  settings.coder = BlockCoder::part1;
  return encode(make_image(format, content, random), format, settings, rate);
}

// The seeds cover every code-block style twice, with layers, truncation after any pass, POC, SOP, EPH and tile-parts.
const TestCase kTranscodeOpenjpegStreams("/transcode/openjpeg-streams", [] {
  for (const u32 seed : get_seeds(0, 128)) {
    const Part1Stream stream(seed);
    const TranscodedPair pair = check_transcoding(stream.bytes);
    check_transcoding_with_openjpeg(stream.bytes, pair);
    if (stream.parameters.numpocs == 0) check_transcoding_with_openjph(pair.ht, stream.parameters.irreversible == 0);
  }
});

const TestCase kTranscodeEncoderStreams("/transcode/encoder-streams", [] {
  for (const u32 seed : get_seeds(0, 60)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    const PictureFormat format = to_picture_format(random.pick(std::span(kNativeVideoFormats)),
                                                   random.next_int(40, 150), random.next_int(40, 100));
    EncoderSettings settings;
    settings.coder = seed % 3 == 0 ? BlockCoder::ht : BlockCoder::part1;
    settings.wavelet = random.pick({Wavelet::reversible_5_3, Wavelet::irreversible_9_7});
    settings.level_count = random.next_int(0, 4);
    const u32 width_log2 = random.next_int(2, 7);
    settings.block_width = 1U << width_log2;
    settings.block_height = 1U << random.next_int(2, 12 - width_log2);
    settings.progression = static_cast<Progression>(random.next_int(0, 4));
    settings.tile_width = random.pick({0U, 0U, 64U});
    settings.tlm = random.one_in(2);
    settings.plt = random.one_in(2);
    const Image image = make_image(format, random.pick(std::span(kContents)), random);
    const Bytes source =
        encode(image, format, settings, {0, 1500 + format.get_sample_count() / random.next_int(1, 12)});
    const TranscodedPair pair = check_transcoding(source);
    check_transcoding_with_openjpeg(source, pair);
    check_transcoding_with_openjph(pair.ht, settings.wavelet == Wavelet::reversible_5_3);
    for (const Bytes& stream : {pair.ht, pair.part1}) {
      const CodestreamMarkers markers(stream);
      g_assert_cmpuint(markers.segments.count(kTlm), ==, settings.tlm ? 1 : 0);
      g_assert_cmpint(markers.tile_parts[0].packet_lengths.empty(), !=, settings.plt);
    }
    if (settings.coder == BlockCoder::part1) g_assert_cmpuint(pair.part1.size(), <=, source.size());
    g_assert_true(transcode_to_ht(pair.part1) == pair.ht || settings.coder == BlockCoder::ht);
  }
});

const TestCase kTranscodeLossless("/transcode/lossless-frames-return-unchanged", [] {
  for (const Content content : kContents) {
    const Bytes source = encode_part1_picture(GST_VIDEO_FORMAT_GBR_16LE, 130, 70, content, {});
    g_assert_true(check_transcoding(source).part1 == source);
  }
});

// The black frame's LL coefficients are at the top of the range that one guard bit gives.
const TestCase kTranscodeGuardBit("/transcode/top-bit-plane-gets-a-guard-bit", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 64, 64);
  EncoderSettings settings;
  settings.coder = BlockCoder::part1;
  settings.wavelet = Wavelet::irreversible_9_7;
  const auto get_guard_bits = [](const Bytes& stream) {
    return CodestreamMarkers(stream).segments.find(kQcd)->second[0] >> 5;
  };
  settings.level_count = 0;
  for (const double level : {0.0, 0.6}) {
    const Bytes source = encode(make_flat_image(format, level), format, settings, 1.0 / 256);
    const TranscodedPair pair = check_transcoding(source);
    check_transcoding_with_openjpeg(source, pair);
    g_assert_cmpint(get_guard_bits(pair.ht), ==, get_guard_bits(source) + (level == 0 ? 1 : 0));
    g_assert_true(transcode_to_ht(pair.ht) == pair.ht);
    g_assert_true(pair.part1 == source);
  }
});

const TestCase kTranscodeRoi("/transcode/region-of-interest", [] {
  Random random(0);
  const SizParameters siz{0, {{0, 90}, {0, 70}}, {}, {{}}};
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.tcp_numlayers = parameters.cp_disto_alloc = 1;
  parameters.tcp_rates[0] = 3;
  parameters.roi_compno = 0;
  parameters.roi_shift = 3;
  const Bytes source = openjpeg_encode({make_component(90, 70, 8, Content::noise, random)}, siz, parameters).value();
  const TranscodedPair pair = check_transcoding(source);
  expect_equal_images(openjpeg_decode(pair.part1), openjpeg_decode(source));  // It refuses HT with RGN.
  constexpr u32 kCcapRoi = 0x1000;
  g_assert_cmphex(CodestreamMarkers(pair.ht).get_field(kCap, 4, 2) & kCcapRoi, ==, kCcapRoi);
});

// The second tile comes from another stream, with that stream's COD and QCD in its tile-part header.
const TestCase kTranscodeDifferingTiles("/transcode/differing-tiles", [] {
  EncoderSettings settings;
  settings.tile_width = 64;
  const Bytes first = encode_part1_picture(GST_VIDEO_FORMAT_GRAY8, 120, 70, Content::scene, settings);
  settings.wavelet = Wavelet::irreversible_9_7;
  settings.level_count = 2;
  settings.block_width = 16;
  const Bytes second = encode_part1_picture(GST_VIDEO_FORMAT_GRAY8, 120, 70, Content::noise, settings, {0, 3000});
  const CodestreamMarkers markers(second);
  Bytes overrides;
  for (const MarkerCode code : {kCod, kQcd}) {
    const Bytes& body = markers.get_segment_body(code);
    overrides = join({overrides, to_big_endian_bytes(code, 2), to_big_endian_bytes(body.size() + 2, 2), body});
  }
  const auto sot = second.begin() + markers.tile_parts[1].start_offset;
  const Bytes source = join({{first.begin(), first.begin() + CodestreamMarkers(first).tile_parts[1].start_offset},
                             {sot, sot + 6},
                             to_big_endian_bytes(markers.tile_parts[1].length + overrides.size(), 4),
                             {sot + 10, sot + 12},
                             overrides,
                             {sot + 12, second.end()}});
  check_transcoding_with_openjpeg(source, check_transcoding(source));
});

// The last tile is one column wide, and so has no sample of the subsampled component.
const TestCase kTranscodeEmptyTile("/transcode/tile-without-packets", [] {
  EncoderSettings settings;
  settings.level_count = 0;
  Bytes source = encode_part1_picture(GST_VIDEO_FORMAT_GRAY8, 8, 8, Content::noise, settings);
  constexpr size_t kXsizEnd = 11, kXtsizEnd = 27, kXrsiz = 43;
  source[kXsizEnd] = 16;
  source[kXtsizEnd] = 15;
  source[kXrsiz] = 2;
  const Bytes expected = source;  // OpenJPEG fails on an empty tile-part.
  source.insert(source.end() - 2, {0xFF, 0x90, 0, 10, 0, 1, 0, 0, 0, 14, 0, 1, 0xFF, 0x93});
  g_assert_true(check_transcoding(source).part1 == expected);
});

const TestCase kTranscodeCinemaProfile("/transcode/cinema-profile", [] {
  EncoderSettings settings;
  settings.profile = Profile::dci;
  settings.frame_rate = {24};
  settings.wavelet = Wavelet::irreversible_9_7;
  for (const auto& [width, content] :
       {std::pair{256U, Content::flat}, {256U, Content::noise}, {2100U, Content::scene}}) {
    const Bytes source = encode_part1_picture(GST_VIDEO_FORMAT_GBR_12LE, width, 64, content, settings, {0, 40'000});
    const TranscodedPair pair = check_transcoding(source);
    check_transcoding_with_openjpeg(source, pair);
    g_assert_cmphex(check_profile(pair.ht).rsiz, ==, kRsizCapabilities);
    g_assert_true(read_image_info(pair.ht).labels == read_image_info(source).labels);
    const ProfileReport report = check_profile(pair.part1, {Profile::dci, {24}});
    g_assert_cmphex(report.rsiz, ==, width > 2048 ? kRsizCinema4k : kRsizCinema2k);
    g_assert_true(report.violations.empty());
    g_assert_cmpuint(pair.part1.size(), <=, source.size());
    g_assert_cmpuint(pair.part1.size(), >=, kMinCinemaFrameBytes);
    if (content != Content::noise) continue;
    // At this rate a frame has 500 Mbit/s / 8 / 2000 = 31250 bytes.
    expect_error(ErrorCode::over_limit, "size limit of 31250 bytes of its profile (Cinema 2K)",
                 [&] { transcode(pair.ht, {.coder = BlockCoder::part1, .frame_rate = {2000}}); });
    expect_error(ErrorCode::over_limit, "size limit of 31250 bytes", [&] {
      transcode(pair.ht, {.coder = BlockCoder::part1, .frame_rate = {1000}, .is_stereoscopic = true});
    });
  }
  // One component has all the data, and exceeds 400 Mbit/s in a frame that is within 500 Mbit/s.
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 256, 128);
  Random random(0);
  const Image gray(3, make_component(256, 128, 12, Content::noise, random));
  const Bytes ht = transcode_to_ht(encode(gray, format, settings, {0, 30'000}));
  expect_error(ErrorCode::over_limit, "a component of the 2K image",
               [&] { transcode(ht, {.coder = BlockCoder::part1, .frame_rate = {2000}}); });
});

const TestCase kTranscodeImfProfile("/transcode/imf-profile", [] {
  EncoderSettings settings;
  settings.profile = Profile::imf;
  settings.frame_rate = {25};
  settings.wavelet = Wavelet::irreversible_9_7;
  const Bytes source =
      encode_part1_picture(GST_VIDEO_FORMAT_I422_10LE, 200, 100, Content::noise, settings, {0, 20'000});
  const TranscodedPair pair = check_transcoding(source);
  const ProfileReport report = check_profile(pair.part1, {Profile::imf, {25}});
  g_assert_cmphex(report.rsiz, ==, check_profile(source).rsiz);
  g_assert_true(report.violations.empty());
  // Sub level 1 allows 200 Mbit/s.
  expect_error(ErrorCode::over_limit, "size limit of 12500 bytes",
               [&] { transcode(pair.ht, {.coder = BlockCoder::part1, .frame_rate = {2000}}); });
});

// The output has one layer, so it cannot claim the profile, and gets another label for X'Y'Z'.
const TestCase kTranscodeScalableCinema("/transcode/scalable-cinema-profile", [] {
  Bytes source = encode_part1_picture(GST_VIDEO_FORMAT_GBR_12LE, 64, 64, Content::scene, {});
  source[7] = 5;  // The low byte of Rsiz.
  const TranscodedPair pair = check_transcoding(source);
  g_assert_cmphex(check_profile(pair.part1).rsiz, ==, 0);
  g_assert_true(read_image_info(source).is_xyz && read_image_info(pair.ht).is_xyz &&
                read_image_info(pair.part1).is_xyz);
});

const TestCase kTranscodeDamage("/transcode/damage-is-an-error", [] {
  const Bytes part1 = encode_part1_picture(GST_VIDEO_FORMAT_I420, 70, 50, Content::noise, {}, {0, 3000});
  for (const Bytes& source : {part1, transcode_to_ht(part1)}) {
    const TranscoderSettings settings{.coder = source == part1 ? BlockCoder::ht : BlockCoder::part1};
    expect_error(ErrorCode::truncated, "truncated", [&] { transcode({source.begin(), source.end() - 100}, settings); });
    expect_error(ErrorCode::unsupported, "several codestreams", [&] { transcode(join({source, source}), settings); });
    const PictureFormat format = make_planar_format(read_image_info(source));
    u32 error_count = 0;
    for (u32 seed = 0; seed < 100; ++seed) {
      Random random(seed);
      Bytes damaged = source;
      damaged[random.next_int(CodestreamMarkers(source).tile_parts[0].data_offset, source.size() - 3)] ^=
          random.next_int(1, 255);
      const DecodedImage decoded = decode(damaged, format);
      try {
        const Bytes transcoded = transcode(damaged, settings);
        g_assert_false(decoded.codestream_error.has_value());
        expect_equal_images(decode(transcoded), decoded.image);
      } catch (const Error& error) {
        g_assert_true(error.get_code() == ErrorCode::malformed || error.get_code() == ErrorCode::truncated);
        ++error_count;
      }
    }
    g_assert_cmpuint(error_count, >, 10);
  }
});

// It calls the worker directly, because the batches that a queue forms depend on timing.
const TestCase kTranscodeBatch("/transcode/batch", [] {
  const auto encode_frame = [](u32 width, Content content, u64 max_bytes) {
    return encode_part1_picture(GST_VIDEO_FORMAT_RGB, width, 70, content, {}, {0, max_bytes});
  };
  std::vector<Bytes> sources = {encode_frame(90, Content::noise, 5000), encode_frame(90, Content::flat, 0),
                                encode_frame(90, Content::scene, 0),    encode_frame(90, Content::scene, 2000),
                                encode_frame(90, Content::noise, 0),    encode_frame(150, Content::scene, 3000)};
  constexpr size_t kDamagedIndex = 2;
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    std::vector<TranscodeWorker::Task> batch(sources.size());
    for (size_t i = 0; i < sources.size(); ++i)
      batch[i].request = std::span(sources[i]).first(sources[i].size() - (i == kDamagedIndex ? 50 : 0));
    Stats stats;
    const auto pool = std::make_shared<CodestreamPool>(get_test_device(), 2);
    TranscodeContext context{*get_test_device(), stats, {.coder = coder}, *pool, 1};  // A sub-batch is one frame.
    TranscodeWorker(context).run(batch, false);
    g_assert_cmpuint(stats.damaged_frame_count, ==, 1);
    for (size_t i = 0; i < sources.size(); ++i) {
      sources[i] = transcode(sources[i], context.settings);
      g_assert_true(i == kDamagedIndex ? batch[i].error != nullptr : to_bytes(batch[i].result) == sources[i]);
    }
  }
});

Bytes make_transcode_test_file(std::string_view brand, const std::vector<Bytes>& header_boxes,
                               const Bytes& codestream) {
  return join({make_jp2_box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}),
               make_jp2_box("ftyp", join({to_ascii_bytes(brand), Bytes(4), to_ascii_bytes(brand)})),
               make_jp2_box("jp2h", join(header_boxes)), make_jp2_box("uuid", Bytes(20, 7)),
               make_jp2_box("jp2c", codestream), make_jp2_box("xml ", to_ascii_bytes("<a/>"))});
}

const TestCase kTranscodeFileBoxes("/transcode/file-boxes", [] {
  const Bytes part1 = encode_part1_picture(GST_VIDEO_FORMAT_Y444, 40, 30, Content::scene, {});
  const Bytes ht = transcode_to_ht(part1);
  const Bytes ihdr = make_jp2_box("ihdr", {0, 0, 0, 30, 0, 0, 0, 40, 0, 3, 7, 7, 0, 0});
  const Bytes sycc = make_jp2_box("colr", {1, 0, 0, 0, 0, 0, 18});
  const Bytes jp2 = make_transcode_test_file("jp2 ", {ihdr, sycc}, part1);
  const TranscodedPair pair = check_transcoding(jp2);
  g_assert_true(pair.ht == make_transcode_test_file("jph ", {ihdr, sycc}, ht));
  g_assert_true(pair.part1 == jp2);
  g_assert_true(transcode_to_ht(make_jp2_box("jp2c", part1, BoxLength::extended)) == make_jp2_box("jp2c", ht));

  // JP2 needs a colour specification that JPH does not.
  const Bytes bt709 = make_jp2_box("colr", {5, 0, 0, 0, 1, 0, 1, 0, 1, 0});
  const Bytes jph = make_transcode_test_file("jph ", {ihdr, bt709}, ht);
  g_assert_true(transcode_to_part1(jph) == make_transcode_test_file("jp2 ", {ihdr, bt709, sycc}, part1));

  // The labels survive the loss of the boxes, and become boxes again.
  const PictureMetadata expected = resolve_metadata(read_image_info(jph).labels);
  g_assert_cmpuint(expected.matrix, ==, kMatrixBt709);
  const Bytes raw = transcode(jph, {.wrapping = Wrapping::none});
  g_assert_true(CodestreamMarkers(raw).segments.contains(kCom) &&
                resolve_metadata(read_image_info(raw).labels) == expected);
  g_assert_true(read_image_info(transcode(raw, {.wrapping = Wrapping::file})).labels.boxes == expected);
  g_assert_true(
      read_image_info(transcode(ht, {.wrapping = Wrapping::file, .container_metadata = expected})).labels.boxes ==
      expected);

  const Bytes reversed = make_jp2_box("cdef", {0, 3, 0, 0, 0, 0, 0, 3, 0, 1, 0, 0, 0, 2, 0, 2, 0, 0, 0, 1});
  expect_error(ErrorCode::unsupported, "reordered channels", [&] {
    transcode(make_transcode_test_file("jp2 ", {ihdr, sycc, reversed}, part1), {.wrapping = Wrapping::none});
  });
});

}  // namespace
}  // namespace j2k::test
