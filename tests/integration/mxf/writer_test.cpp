// The writer's structure, descriptors and errors.
#include <fstream>
#include <utility>

#include "codec/syntax/byte_reader.h"
#include "container/mxf/probe.h"
#include "tests/integration/mxf/mxf_support.h"

namespace j2k::test {
namespace {

using mxf::Flavor;
using mxf::ItemId;

constexpr PictureMetadata kHdr10{
    .primaries = kPrimariesBt2020,
    .transfer = 16,
    .mastering_display = MasteringDisplay{{34000, 16000, 13250, 34500, 7500, 3000, 15635, 16450}, 10000000, 50}};

struct WriterCase {
  const char* name;
  mxf::WriterSettings settings;
  CodestreamFormat format = {};
};

std::vector<WriterCase> list_writer_cases() {
  mxf::WriterSettings stereoscopic = make_picture_settings(Flavor::dcp);
  stereoscopic.picture->is_stereoscopic = true;
  mxf::WriterSettings archive = make_picture_settings(
      Flavor::op1a, {ColorModel::yuv, kPrimariesBt601, kTransferBt709, kMatrixBt601, {}, {}, Scan::bottom_field_first});
  archive.frame_rate = {30000, 1001};
  archive.picture->aspect_ratio = {4, 3};
  archive.sounds = {make_stereo_track(), {.bit_depth = 16, .channels = {mxf::Channel::mono}}};
  archive.timecode = {107892, 30, true};
  return {
      {"dcp-2k", make_picture_settings(Flavor::dcp), kCinema2k},
      {"dcp-4k", make_picture_settings(Flavor::dcp), {4096, 1716, 4, 12, 1, 6}},
      {"dcp-stereoscopic", stereoscopic, kCinema2k},
      {"dcp-sound", {.flavor = Flavor::dcp, .frame_rate = {24, 1}, .sounds = {make_51_track()}}},
      {"imf-part1", make_picture_settings(Flavor::imf), kImfHd},
      {"imf-fields",
       make_picture_settings(Flavor::imf, {.scan = Scan::top_field_first, .unit = PictureUnit::field}),
       {1920, 540, 0x0414}},
      {"imf-ht-hdr", make_picture_settings(Flavor::imf, kHdr10), {3840, 2160, 0x4000, 12, 1}},
      {"imf-sound",
       {.flavor = Flavor::imf, .frame_rate = {}, .sounds = {make_stereo_track()}, .title = "Tést <&> 映画"}},
      {"op1a", archive, {720, 486}},
  };
}

void print_set(std::ostream& output, const mxf::MetadataSet& set, const std::string& indent) {
  output << indent << mxf::get_definition(set.id).symbol << "\n";
  for (const mxf::Item& item : set.items) {
    const mxf::ItemDefinition& definition = mxf::get_definition(item.id);
    if (definition.type == mxf::ItemType::uuid) continue;
    output << indent << "  " << mxf::to_hex(std::span(definition.label.bytes).subspan(7)) << " " << definition.symbol;
    output << (item.children.empty() ? " " + mxf::to_hex(item.value) : "") << "\n";
    for (const mxf::MetadataSet& child : item.children) print_set(output, child, indent + "    ");
  }
}

// The files that descriptors.txt describes passed asdcplib (DCP), Photon (IMF), and bmx, which cannot read two packets
// per frame. Check any change with those programs.
const TestCase kPinnedDescriptors("/mxf/writer/pinned-descriptors", [] {
  std::stringstream actual;
  for (const WriterCase& test : list_writer_cases()) {
    const TestFile file = write_test_file(test.settings, test.format, 3);
    assert_content(file.bytes, file.content);
    const mxf::Reader reader = open_bytes(file.bytes);
    g_assert_true(reader.get_warnings().empty());
    g_assert_true(reader.get_description().asset_id == test.settings.asset_id);
    g_assert_true(mxf::probe(std::span(file.bytes).first(1024)) ==
                  (test.settings.picture ? mxf::ProbeResult::jpeg2000 : mxf::ProbeResult::other));
    actual << "# " << test.name << " " << reader.get_description().operational_pattern.to_urn() << "\n";
    for (const mxf::Track& track : reader.get_description().tracks) print_set(actual, track.descriptor, "");
  }
  std::ofstream(g_test_get_filename(G_TEST_BUILT, "actual_descriptors.txt", nullptr)) << actual.str();
  std::ifstream expected(g_test_get_filename(G_TEST_DIST, "descriptors.txt", nullptr));
  for (std::string actual_line, expected_line; actual || expected; actual_line.clear(), expected_line.clear()) {
    std::getline(actual, actual_line);
    std::getline(expected, expected_line);
    g_assert_cmpstr(actual_line.c_str(), ==, expected_line.c_str());
  }
});

const TestCase kPartitions("/mxf/writer/partitions", [] {
  for (const WriterCase& test : list_writer_cases()) {
    const Bytes file = write_test_file(test.settings, test.format, 2).bytes;
    std::vector<KlvPacket> partitions = find_packets(file, "060e2b34020501010d01020101");
    const KlvPacket random_index = partitions.back();
    std::erase_if(partitions, [](const KlvPacket& packet) { return !packet.key.ends_with("0400"); });
    g_assert_cmpuint(partitions.size(), ==, test.settings.flavor == Flavor::imf ? 4 : 3);
    ByteReader entries(random_index.value);
    for (u64 previous_offset = 0; const KlvPacket& partition : partitions) {
      ByteReader fields(std::span(partition.value).subspan(8));
      g_assert_cmpuint(fields.read_uint(8), ==, partition.offset);
      g_assert_cmpuint(fields.read_uint(8), ==, std::exchange(previous_offset, partition.offset));
      g_assert_cmpuint(fields.read_uint(8), ==, partitions.back().offset);
      g_assert_cmpuint(entries.read_u32(), ==, partition.offset == 16384 ? 1 : 0);
      g_assert_cmpuint(entries.read_uint(8), ==, partition.offset);
    }
    g_assert_cmpuint(entries.read_u32(), ==, file.size() - random_index.offset);
  }
});

const TestCase kLabelsRoundTrip("/mxf/writer/labels-round-trip", [] {
  const auto describe = [](const WriterCase& test) {
    return open_bytes(write_test_file(test.settings, test.format, 5).bytes).get_description();
  };
  const std::vector<WriterCase> cases = list_writer_cases();
  const mxf::FileDescription archive = describe(cases[8]);
  const mxf::PictureTrack& picture = *archive.tracks[0].picture;
  const PictureMetadata expected{ColorModel::yuv,     kPrimariesBt601,  kTransferBt709,           kMatrixBt601,
                                 ColorRange::limited, ChromaSite::left, Scan::bottom_field_first, PictureUnit::frame};
  g_assert_true(picture.metadata == expected);
  g_assert_true(picture.width == 720 && picture.height == 486 && (picture.aspect_ratio == mxf::Rational{4, 3}));
  g_assert_true(archive.timecode == cases[8].settings.timecode);
  g_assert_true(archive.tracks[1].sound->channels == make_stereo_track().channels);
  g_assert_true(archive.tracks[2].sound->channels == std::vector{mxf::Channel::mono});
  g_assert_true(describe(cases[6]).tracks[0].picture->metadata.mastering_display == kHdr10.mastering_display);
  g_assert_cmpuint(describe(cases[5]).tracks[0].picture->height, ==, 1080);
  g_assert_true(describe(cases[0]).tracks[0].picture->metadata.model == ColorModel::xyz);
  g_assert_true(describe(cases[3]).tracks[0].sound->language == "en");
  const mxf::MetadataSet sound = describe(cases[7]).tracks[0].descriptor;
  g_assert_true(sound.get_children(ItemId::sub_descriptors)[0].get_string(ItemId::mca_title) ==
                cases[7].settings.title);

  const TestFile file = write_test_file(cases[8].settings, {}, 5);
  for (size_t frame = 0; const size_t sample_count : {1602, 1601, 1602, 1601, 1602}) {
    g_assert_cmpuint(file.content[2][frame++][0].size(), ==, 2 * sample_count);
  }
  g_assert_cmpuint(open_bytes(file.bytes).get_sample_count(1), ==, 8008);
});

const TestCase kChangingMainHeader("/mxf/writer/changing-main-header", [] {
  CodestreamFormat format{.rsiz = 0x4000};
  mxf::Writer writer(make_picture_settings(Flavor::imf));
  const size_t header_bytes = writer.begin_picture(make_codestream(format, 0, 10)).size() - 20;
  format.first_exponent = 13;
  for (const u8 magnitude_bound : {9, 6}) {
    format.magnitude_bound = magnitude_bound;
    g_assert_cmpuint(writer.begin_picture(make_codestream(format, 0, 10)).size(), ==, 20);
  }
  format.width = 66;
  expect_error(ErrorCode::format_mismatch, "to 66x32", [&] { writer.begin_picture(make_codestream(format, 0, 10)); });
  g_assert_cmpuint(writer.finish().header.size(), ==, header_bytes);
  const mxf::Track& track = writer.get_description().tracks[0];
  g_assert_true(track.duration == 3);
  const mxf::MetadataSet& j2k = track.descriptor.get_children(ItemId::sub_descriptors)[0];
  g_assert_null(j2k.find_item(ItemId::quantisation));
  g_assert_nonnull(j2k.find_item(ItemId::coding_style));
  g_assert_true(mxf::to_hex(j2k.get_bytes(ItemId::extended_capabilities)) == "0002000000000001000000020029");
});

// The sound ends early, and the header is not rewritten.
const TestCase kUnseekableOutput("/mxf/writer/short-sound-and-open-header", [] {
  mxf::WriterSettings settings = make_picture_settings(Flavor::op1a);
  settings.sounds = {make_stereo_track()};
  mxf::Writer writer(settings);
  TestFile file{{}, FileContent(2)};
  for (u32 seed = 0; const size_t sample_count : {1920, 700, 0}) {
    const Bytes codestream = make_codestream({}, seed++, 100), samples(6 * sample_count, 1);
    file.bytes.append_range(writer.begin_picture(codestream));
    file.bytes.append_range(codestream);
    if (sample_count == 0) expect_error(ErrorCode::invalid_argument, "expected 0", [&] { writer.begin_sound(0, 6); });
    file.bytes.append_range(writer.begin_sound(0, samples.size()));
    file.bytes.append_range(samples);
    file.content[0].push_back({codestream});
    if (sample_count > 0) file.content[1].push_back({samples});
  }
  file.bytes.append_range(writer.finish().footer);
  assert_content(file.bytes, file.content);
  const mxf::Reader reader = open_bytes(file.bytes);
  g_assert_true(reader.get_warnings().empty() && reader.get_description().tracks[0].declared_frame_count == 3);
  g_assert_cmpuint(reader.get_sample_count(1), ==, 2620);
});

const TestCase kFlavorErrors("/mxf/writer/errors", [] {
  const auto expect_refusal = [](const char* message, const mxf::WriterSettings& settings,
                                 const CodestreamFormat& format = {}) {
    expect_error(ErrorCode::invalid_argument, message, [&] { write_test_file(settings, format, 1); });
  };
  expect_refusal("cinema profile", make_picture_settings(Flavor::dcp));
  expect_refusal("progressive", make_picture_settings(Flavor::dcp, {.scan = Scan::top_field_first}), kCinema2k);
  expect_refusal("Rsiz is 0x0003", make_picture_settings(Flavor::imf), kCinema2k);
  expect_refusal("each field", make_picture_settings(Flavor::imf, {.scan = Scan::top_field_first}), kImfHd);
  expect_refusal("limited range", make_picture_settings(Flavor::imf, {.range = ColorRange::full}), kImfHd);
  expect_refusal("transfer 8", make_picture_settings(Flavor::imf, {.transfer = kTransferLinear}), kImfHd);
  expect_refusal("picture has 8", make_picture_settings(Flavor::imf, kHdr10), {.rsiz = 0x4000, .depth = 8, .sub_x = 1});
  expect_refusal("integer frame rate", {Flavor::dcp, {24000, 1001}, std::nullopt, {make_stereo_track()}});
  expect_refusal("even number", {Flavor::dcp, {24, 1}, std::nullopt, {{.channels = {mxf::Channel::mono}}}});
  expect_refusal("44100", {Flavor::imf, {}, std::nullopt, {{44100, 24, {mxf::Channel::mono}}}});
  expect_refusal("exactly one", {Flavor::imf, {}, std::nullopt, {make_51_track(), make_51_track()}});
  expect_refusal("constant frame rate", {Flavor::op1a, {0, 1}, mxf::PictureTrack{}});
  expect_refusal("not valid UTF-8", {Flavor::op1a, {25, 1}, mxf::PictureTrack{}, {}, {}, "\xFF"});

  mxf::Writer writer(list_writer_cases()[2].settings);
  expect_error(ErrorCode::invalid_argument, "at least one frame", [&] { writer.finish(); });
  expect_error(ErrorCode::malformed, "SOC", [&] { writer.begin_picture(Bytes(100)); });
  writer.begin_picture(make_codestream(kCinema2k, 0, 10));
  expect_error(ErrorCode::invalid_argument, "right eye", [&] { writer.finish(); });
});

}  // namespace
}  // namespace j2k::test
