// Other writers' wrappings and oddities, truncation and damage, in both readers.
#include <thread>

#include "codec/syntax/field_writer.h"
#include "container/mxf/probe.h"
#include "container/mxf/stream_reader.h"
#include "tests/integration/mxf/mxf_support.h"

namespace j2k::test {
namespace {

TestFile write_cinema_file() { return write_test_file(make_picture_settings(mxf::Flavor::dcp), kCinema2k, 8); }

TestFile write_interleaved_file() {
  mxf::WriterSettings settings = make_picture_settings(mxf::Flavor::op1a);
  settings.sounds = {{.sample_rate = 2000, .channels = {mxf::Channel::mono}}};
  return write_test_file(settings, {}, 8);
}

TestFile write_field_file(mxf::Rational rate) {
  mxf::WriterSettings settings =
      make_picture_settings(mxf::Flavor::op1a, {.scan = Scan::top_field_first, .unit = PictureUnit::field});
  settings.frame_rate = rate;
  return write_test_file(settings, {}, 4);
}

// Joins the values of each `group_size` picture packets.
Bytes merge_picture_packets(const Bytes& file, size_t group_size) {
  std::vector<KlvPacket> packets;
  for (size_t picture_count = 0; const KlvPacket& packet : split_packets(file)) {
    if (packet.key.contains(kPictureKeyPart) && picture_count++ % group_size != 0) {
      packets.back().value.append_range(packet.value);
    } else {
      packets.push_back(packet);
    }
  }
  return join_packets(packets);
}

bool has_warning(const mxf::Reader& reader, std::string_view part) {
  return std::ranges::any_of(reader.get_warnings(), [&](const std::string& warning) { return warning.contains(part); });
}

const TestCase kNotMxf("/mxf/reader/other-files", [] {
  for (const Bytes& file : {Bytes(), Bytes(70000, 6)}) {
    g_assert_true(mxf::probe(file) == mxf::ProbeResult::not_mxf);
    expect_error(ErrorCode::malformed, "not MXF", [&] { open_bytes(file); });
    mxf::StreamReader stream;
    stream.push(file, true);
    expect_error(ErrorCode::malformed, "not MXF", [&] { stream.read_frame(); });
  }
  Bytes file = write_cinema_file().bytes;
  replace_bytes(file, "0d01010101012900", "0d01010101015100");  // An MPEG descriptor.
  expect_error(ErrorCode::unsupported, "no JPEG 2000 or PCM", [&] { open_bytes(file); });
  file.resize(1500);
  expect_error(ErrorCode::truncated, "header metadata", [&] { open_bytes(file); });
});

const TestCase kOddities("/mxf/reader/oddities", [] {
  const TestFile file = write_cinema_file();
  const auto assert_same_content = [&](const Bytes& edited) {
    assert_content(edited, file.content);
    g_assert_true(open_bytes(edited).get_warnings().empty());
  };
  Bytes edited(60000, 0xAA);  // A run-in.
  edited.append_range(file.bytes);
  assert_same_content(edited);
  g_assert_true(mxf::probe(edited) == mxf::ProbeResult::jpeg2000);

  edited = file.bytes;
  edited.resize(split_packets(edited).back().offset);  // No random index pack.
  replace_bytes(edited, "0d01030115010801", "0d01030115010800");
  replace_bytes(edited, "060e2b34040101020d01020110", "060e2b34040101010d01020110");
  assert_same_content(edited);
  g_assert_true(open_bytes(edited).get_description().is_interop);

  // Unknown packets and fill move the frames away from where the index says.
  std::vector<KlvPacket> packets;
  for (const KlvPacket& packet : split_packets(file.bytes)) {
    packets.push_back(packet);
    if (!packet.key.contains(kPictureKeyPart)) continue;
    packets.push_back({"060e2b34010201050e09060701000100", Bytes(33, 'x')});
    packets.push_back({"060e2b34010101010301021001000000", Bytes(5)});
  }
  assert_content(join_packets(packets), file.content);
  g_assert_true(has_warning(open_bytes(join_packets(packets)), "index"));
});

const TestCase kInteropStereo("/mxf/reader/stereoscopic-without-sub-descriptor", [] {
  mxf::WriterSettings settings = make_picture_settings(mxf::Flavor::dcp);
  settings.picture->is_stereoscopic = true;
  TestFile file = write_test_file(settings, kCinema2k, 3);
  replace_bytes(file.bytes, "0d01010101016300", "0d0101010101ff00");
  assert_content(file.bytes, file.content);
});

const TestCase kFieldWrappings("/mxf/reader/field-wrappings", [] {
  const auto assert_fields = [](const Bytes& bytes, const FileContent& content, Scan scan = Scan::top_field_first) {
    assert_content(bytes, content);
    const mxf::Track track = open_bytes(bytes).get_description().tracks[0];
    g_assert_true(track.picture->metadata.unit == PictureUnit::field && track.picture->metadata.scan == scan);
    g_assert_true(track.picture->height == 64 && (track.frame_rate == mxf::Rational{25, 1}));
  };
  for (const char* label : {"020c0100", "020c0400"}) {
    TestFile file = write_field_file({25, 1});
    replace_bytes(file.bytes, "020c0300", label);
    assert_fields(merge_picture_packets(file.bytes, 2), file.content);
  }
  for (const char* label : {"020c0100", "020c0500"}) {
    TestFile file = write_field_file({50, 1});
    replace_bytes(file.bytes, "020c0300", label);
    assert_fields(file.bytes, file.content);
  }
  TestFile file = write_field_file({25, 1});
  replace_bytes(file.bytes, "3212000101", "3212000102");  // FieldDominance.
  for (std::vector<Bytes>& fields : file.content[0]) std::swap(fields[0], fields[1]);
  assert_fields(file.bytes, file.content, Scan::bottom_field_first);
});

const TestCase kClipWrapping("/mxf/reader/clip-wrapped-pictures", [] {
  TestFile file = write_cinema_file();
  Bytes clip = merge_picture_packets(file.bytes, 8);
  assert_content(clip, file.content);
  clip.resize(find_packets(clip, kPictureKeyPart)[0].offset + 2000);
  file.content[0].resize(2);
  assert_content(clip, file.content, true);
});

const TestCase kMislabelledClip("/mxf/reader/sound-clip-with-frame-label", [] {
  TestFile file = write_test_file({mxf::Flavor::imf, {}, std::nullopt, {make_stereo_track()}}, {}, 3);
  replace_bytes(file.bytes, "060e2b34040101010d01020101010100", "060e2b34040101020d01020110030000");
  replace_bytes(file.bytes, "0d01030102060200", "0d01030102060100");
  replace_bytes(file.bytes, "16010201", "16010101");
  assert_content(file.bytes, file.content);
});

const TestCase kTruncation("/mxf/reader/truncation", [] {
  const TestFile file = write_interleaved_file();
  const std::vector<KlvPacket> pictures = find_packets(file.bytes, kPictureKeyPart);
  for (const size_t extra_bytes : {0, 3, 18, 20, 300}) {
    Bytes cut = file.bytes;
    cut.resize(pictures[5].offset + extra_bytes);
    FileContent content = file.content;
    for (TrackFrames& frames : content) frames.resize(5);
    assert_content(cut, content, true);
    g_assert_true(has_warning(open_bytes(cut), "truncated") && !has_warning(open_bytes(cut), "index"));
  }
  assert_content(Bytes(file.bytes.begin(), file.bytes.end() - 9), file.content, true);

  TestFile sound = write_test_file({mxf::Flavor::imf, {}, std::nullopt, {make_stereo_track()}}, {}, 3);
  sound.bytes.resize(find_packets(sound.bytes, kSoundKeyPart)[0].offset + 24 + size_t{2000} * 6 + 5);
  sound.content[0].resize(2);
  sound.content[0][1][0].resize(size_t{80} * 6);
  assert_content(sound.bytes, sound.content, true);
  g_assert_cmpuint(open_bytes(sound.bytes).get_sample_count(0), ==, 2000);
});

const TestCase kDamage("/mxf/reader/damage", [] {
  for (const TestFile& file : {write_cinema_file(), write_interleaved_file()}) {
    const std::vector<KlvPacket> pictures = find_packets(file.bytes, kPictureKeyPart);
    const auto get_position = [&](Bytes& bytes, size_t frame) {
      return bytes.begin() + static_cast<ptrdiff_t>(pictures[frame].offset);
    };
    // A zeroed key loses one frame, and the others keep their indices.
    for (const size_t frame : {0, 3}) {
      TestFile damaged = file;
      std::fill_n(get_position(damaged.bytes, frame), 512, 0);
      damaged.content[0][frame].clear();
      assert_content(damaged.bytes, damaged.content);
      g_assert_false(has_warning(open_bytes(damaged.bytes), "index"));
    }
    // Bytes between packets lose nothing.
    TestFile damaged = file;
    damaged.bytes.insert(get_position(damaged.bytes, 4), 300, 0x06);
    assert_content(damaged.bytes, file.content);
    g_assert_true(has_warning(open_bytes(damaged.bytes), concatenate("300 bytes at offset ", pictures[4].offset)));
    // Nor does a length that is too long.
    for (const size_t frame : {0, 2}) {
      damaged = file;
      get_position(damaged.bytes, frame)[17] = 0x7F;
      assert_content(damaged.bytes, file.content);
    }
    // Bytes missing from a frame affect only that frame.
    damaged = file;
    damaged.bytes.erase(get_position(damaged.bytes, 2) + 220, get_position(damaged.bytes, 2) + 320);
    Bytes& codestream = damaged.content[0][2][0];
    codestream.erase(codestream.begin() + 200, codestream.begin() + 300);
    assert_content(damaged.bytes, damaged.content);
  }
});

const TestCase kWrongIndexEntry("/mxf/reader/wrong-index-entry", [] {
  const TestFile file = write_cinema_file();
  const std::vector<KlvPacket> pictures = find_packets(file.bytes, kPictureKeyPart);
  const auto make_entry = [&](size_t offset) {
    return mxf::to_hex(write_fields({{0x80, 3}, {offset - pictures[0].offset, 8}}));
  };
  for (const size_t wrong_offset : {pictures[4].offset - 9, pictures[4].offset + 9, pictures[1].offset}) {
    Bytes edited = file.bytes;
    replace_bytes(edited, make_entry(pictures[4].offset), make_entry(wrong_offset));
    const mxf::Reader reader = open_bytes(edited);
    g_assert_true(read_content(reader) == file.content);
    g_assert_true(has_warning(reader, "index"));
  }
});

const TestCase kDamagedHeader("/mxf/reader/metadata-from-footer", [] {
  TestFile file = write_interleaved_file();
  std::fill_n(file.bytes.begin() + 200, 4000, 0);
  g_assert_true(read_content(open_bytes(file.bytes)) == file.content);
});

const TestCase kParallelReads("/mxf/reader/parallel-reads", [] {
  const TestFile file = write_interleaved_file();
  const mxf::Reader reader = open_bytes(file.bytes);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] { g_assert_true(read_content(reader) == file.content); });
  expect_error(ErrorCode::invalid_argument, "frame_index is 8", [&] { reader.read_frame(0, 8); });
});

}  // namespace
}  // namespace j2k::test
