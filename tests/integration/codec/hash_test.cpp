// Regression hashes of codestreams and decoded frames. Both backends must reproduce them.
//
// After an intended change of the output, regenerate the table:
//   CUDAJ2K_WRITE_HASHES=$PWD/tests/integration/codec/expected_hashes.inc ./run exec codec-test -p /hashes
#include <glib.h>

#include <fstream>
#include <map>
#include <string>

#include "codec/api/dxt_encoder.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"

namespace j2k::test {
namespace {

// The first 64 bits of the SHA-256 of all the data that was added.
class Digest {
 public:
  void add(std::span<const u8> bytes) { g_checksum_update(checksum_.get(), bytes.data(), std::ssize(bytes)); }
  void add(const Image& image) {
    for (const Component& component : image) {
      add({reinterpret_cast<const u8*>(component.samples.data()), component.samples.size() * sizeof(i32)});
    }
  }
  std::string get_hex() const { return std::string(g_checksum_get_string(checksum_.get()), 16); }

 private:
  std::unique_ptr<GChecksum, decltype(&g_checksum_free)> checksum_{g_checksum_new(G_CHECKSUM_SHA256), g_checksum_free};
};

struct HashPair {
  std::string encoded, decoded;
};
using HashTable = std::map<std::string, HashPair>;

// Encodes `image` and decodes it twice: completely into `format`, and a region at half resolution into planes.
HashPair hash_round_trip(const Image& image, const PictureFormat& format, const EncoderSettings& settings,
                         RateTarget rate) {
  const Bytes codestream = encode(image, format, settings, rate);
  Digest encoded;
  encoded.add(codestream);
  DecoderSettings decoder_settings;
  decoder_settings.xyz_to = settings.xyz_from;
  Digest decoded;
  decoded.add(decode(codestream, format, {}, decoder_settings).image);
  if (settings.level_count != 0) decoded.add(decode(codestream, {.reduce = 1, .region = Region{3, 2, 4000, 4000}}));
  return {encoded.get_hex(), decoded.get_hex()};
}

void hash_formats(HashTable& table) {
  for (u32 index = 0; const GstVideoFormat video_format : kVideoFormats) {
    Random random(1);
    const PictureFormat format = to_picture_format(video_format, 102, 38);
    EncoderSettings settings;
    settings.coder = index % 2 == 0 ? BlockCoder::ht : BlockCoder::part1;
    const RateTarget rate{index++ % 4 < 2 ? 0 : 0.01};
    settings.wavelet = get_default_wavelet(Profile::none, rate);
    table[std::string("format/") + gst_video_format_to_string(video_format)] =
        hash_round_trip(make_image(format, Content::scene, random), format, settings, rate);
  }
}

EncoderSettings make_random_geometry(Random& random) {
  EncoderSettings settings;
  if (random.one_in(2)) settings.level_count = random.next_int(0, 6);
  settings.block_width = random.pick({16U, 32U, 64U, 128U});
  settings.block_height = random.pick({8U, 32U, settings.block_width == 128 ? 32U : 64U});
  settings.progression = static_cast<Progression>(random.next_int(0, 4));
  if (random.one_in(3)) settings.precincts = {{128, 64}, {64, 64}};
  if (random.one_in(4)) {
    settings.tile_width = random.next_int(90, 200);
    settings.tile_height = random.next_int(60, 120);
  }
  settings.visual = random.one_in(4);
  settings.tlm = random.one_in(3);
  settings.plt = random.one_in(3);
  return settings;
}

// The seed's low bits select the block coder, the wavelet and the kind of rate control.
void hash_settings(HashTable& table) {
  for (u32 seed = 0; seed < 128; ++seed) {
    Random random(seed);
    const GstVideoFormat video_format = random.pick(
        {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_GBR_16LE, GST_VIDEO_FORMAT_GRAY8});
    const u32 width = random.next_int(200, 400);
    const PictureFormat format = to_picture_format(video_format, width, random.next_int(120, 260));
    EncoderSettings settings = make_random_geometry(random);
    settings.coder = (seed & 1) == 0 ? BlockCoder::ht : BlockCoder::part1;
    settings.wavelet = (seed & 6) == 0 ? Wavelet::reversible_5_3 : Wavelet::irreversible_9_7;
    RateTarget rate;
    if ((seed & 6) == 2 || (seed & 6) == 4) rate.quant_step = random.pick({0.0005, 0.004, 0.03});
    if ((seed & 6) >= 4 || (seed & 14) == 8)
      rate.max_bytes = 2500 + format.get_sample_count() / random.pick({2U, 8U, 40U});
    const Content content = random.one_in(2) ? Content::scene : random.pick(std::span(kContents));
    table["settings/" + std::to_string(seed)] =
        hash_round_trip(make_image(format, content, random), format, settings, rate);
  }
}

void hash_profiles(HashTable& table) {
  const auto add = [&](const std::string& name, Profile profile, BlockCoder coder, const PictureFormat& format,
                       RateTarget rate = {}) {
    Random random(2);
    EncoderSettings settings;
    settings.profile = profile;
    settings.coder = coder;
    settings.frame_rate = {24};
    settings.wavelet = get_default_wavelet(profile, rate);
    if (profile == Profile::dci && format.components[0].depth == 8) settings.xyz_from.emplace();
    table["profile/" + name] = hash_round_trip(make_image(format, Content::scene, random), format, settings, rate);
  };
  const PictureFormat ycbcr = to_picture_format(GST_VIDEO_FORMAT_I422_10LE, 720, 288);
  add("dci-2k", Profile::dci, BlockCoder::part1, to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 2048, 858));
  add("dci-4k-from-rgb", Profile::dci, BlockCoder::part1, to_picture_format(GST_VIDEO_FORMAT_RGB, 3996, 96),
      {0, 60'000});
  add("broadcast", Profile::broadcast, BlockCoder::part1, ycbcr, {0, 40'000});
  add("imf", Profile::imf, BlockCoder::part1, ycbcr);
  add("imf-ht", Profile::imf, BlockCoder::ht, ycbcr, {0, 40'000});
  add("none-uhd", Profile::none, BlockCoder::ht, to_picture_format(GST_VIDEO_FORMAT_I420, 3840, 2160), {0, 600'000});
}

void hash_textures(HashTable& table) {
  Random random(3);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_RGBA, 70, 38);
  TestPicture picture(*get_test_device(), format, {});
  picture.write_image(make_image(format, Content::scene, random));
  DxtEncoder encoder(get_test_device(), format);
  for (u32 index = 0; index < 6; ++index) {
    DxtSettings settings;
    settings.format = std::array{DxtFormat::dxt1, DxtFormat::dxt3, DxtFormat::dxt5}[index / 2];
    settings.effort = index % 2 == 0 ? DxtEffort::fast : DxtEffort::best;
    Digest digest;
    digest.add(to_bytes(encoder.submit(picture.get_picture(), settings).get()));
    table["dxt/" + std::to_string(index)] = {digest.get_hex(), ""};
  }
}

const TestCase kHashes("/hashes", [] {
  HashTable actual;
  hash_formats(actual);
  hash_settings(actual);
  hash_profiles(actual);
  hash_textures(actual);
  if (const char* output_path = g_getenv("CUDAJ2K_WRITE_HASHES")) {
    std::ofstream output(output_path);
    for (const auto& [name, hashes] : actual) {
      output << "{\"" << name << "\", {\"" << hashes.encoded << "\", \"" << hashes.decoded << "\"}},\n";
    }
    return g_test_skip("the hashes were written, not checked");
  }
  const HashTable expected{
#include "tests/integration/codec/expected_hashes.inc"
  };
  g_assert_cmpuint(actual.size(), ==, expected.size());
  for (const auto& [name, hashes] : expected) {
    const HashPair& actual_hashes = actual.at(name);
    if (actual_hashes.encoded != hashes.encoded) g_test_fail_printf("%s: the encoded bytes differ", name.c_str());
    if (actual_hashes.decoded != hashes.decoded) g_test_fail_printf("%s: the decoded samples differ", name.c_str());
  }
});

}  // namespace
}  // namespace j2k::test
