#include "tests/integration/mxf/mxf_support.h"

#include <fstream>
#include <random>

#include "codec/api/rsiz.h"
#include "codec/syntax/byte_reader.h"
#include "codec/syntax/field_writer.h"
#include "container/mxf/stream_reader.h"

namespace j2k::test {
namespace {

class MemorySource final : public mxf::ByteSource {
 public:
  explicit MemorySource(Bytes bytes) : bytes_(std::move(bytes)) {}

  u64 get_size() const override { return bytes_.size(); }
  void read(u64 offset, std::span<u8> output) const override {
    g_assert_cmpuint(offset + output.size(), <=, bytes_.size());
    std::ranges::copy(std::span(bytes_).subspan(offset, output.size()), output.begin());
  }

 private:
  Bytes bytes_;
};

Bytes make_random_bytes(u32 seed, size_t byte_count) {
  std::minstd_rand generator(seed + 1);
  Bytes bytes(byte_count);
  for (u8& byte : bytes) byte = static_cast<u8>(generator() % 255);  // No marker starts here.
  return bytes;
}

std::vector<Bytes> copy_parts(const mxf::Frame& frame) {
  g_assert_true(!frame.parts.empty() || frame.error);
  std::vector<Bytes> parts;
  parts.reserve(frame.parts.size());
  for (const mxf::Essence& part : frame.parts) parts.emplace_back(part.bytes.begin(), part.bytes.end());
  return parts;
}

void assert_equal_content(const FileContent& actual, const FileContent& expected) {
  g_assert_cmpuint(actual.size(), ==, expected.size());
  for (size_t track = 0; track < actual.size(); ++track) {
    g_assert_cmpuint(actual[track].size(), ==, expected[track].size());
    const auto mismatch = std::ranges::mismatch(actual[track], expected[track]).in1;
    g_assert_cmpuint(mismatch - actual[track].begin(), ==, actual[track].size());
  }
}

}  // namespace

Bytes make_codestream(const CodestreamFormat& format, u32 seed, size_t payload_bytes) {
  const bool is_ht = RsizFields(format.rsiz).is_ht;
  const size_t ssiz = format.depth - 1U, level_count = format.level_count, subband_count = 3 * level_count + 1;
  Bytes bytes = write_fields({{0xFF4FFF51, 4}, {47, 2}, {format.rsiz, 2}});
  for (int repeat = 0; repeat < 2; ++repeat) append_fields(bytes, {{format.width, 4}, {format.height, 4}, {0, 8}});
  append_fields(bytes, {{3, 2}, {ssiz, 1}, {0x0101, 2}});
  for (int repeat = 0; repeat < 2; ++repeat) append_fields(bytes, {{ssiz, 1}, {format.sub_x, 1}, {1, 1}});
  if (is_ht) append_fields(bytes, {{0xFF500008, 4}, {0x00020000, 4}, {0x20U + format.magnitude_bound, 2}});
  append_fields(bytes, {{0xFF52, 2}, {13 + level_count, 2}, {1, 1}, {is_ht ? 2U : 4U, 1}, {1, 2}});
  append_fields(
      bytes, {{format.sub_x == 1 ? 1U : 0U, 1}, {level_count, 1}, {0x0303, 2}, {is_ht ? 0x4000U : 0U, 2}, {0x77, 1}});
  bytes.insert(bytes.end(), level_count, 0x88);
  append_fields(bytes, {{0xFF5C, 2}, {3 + 2 * subband_count, 2}, {0x22, 1}, {size_t{format.first_exponent} << 11, 2}});
  for (size_t subband = 1; subband < subband_count; ++subband) append_fields(bytes, {{0x5000, 2}});
  append_fields(bytes, {{0xFF90000A0000, 6}, {14 + payload_bytes, 4}, {0x0001FF93, 4}});
  bytes.append_range(make_random_bytes(seed, payload_bytes));
  append_fields(bytes, {{0xFFD9, 2}});
  return bytes;
}

Bytes from_hex(std::string_view text) {
  Bytes bytes;
  for (size_t index = 0; index < text.size(); index += 2) {
    bytes.push_back(static_cast<u8>(g_ascii_xdigit_value(text[index]) << 4 | g_ascii_xdigit_value(text[index + 1])));
  }
  return bytes;
}

mxf::WriterSettings make_picture_settings(mxf::Flavor flavor, const PictureMetadata& metadata) {
  return {.flavor = flavor,
          .frame_rate = {flavor == mxf::Flavor::dcp ? 24 : 25, 1},
          .picture = mxf::PictureTrack{.metadata = metadata, .aspect_ratio = {}}};
}

mxf::SoundTrack make_51_track() {
  using enum mxf::Channel;
  return {.channels = {left, right, center, lfe, left_surround, right_surround}, .language = "en"};
}

mxf::SoundTrack make_stereo_track() { return {.channels = {mxf::Channel::left, mxf::Channel::right}}; }

void save_fuzz_seed(const Bytes& file) {
  const char* seed_directory = g_getenv("CUDAJ2K_SEEDS");
  if (!seed_directory || file.size() > 65536) return;
  static u32 seed_count = 0;
  const std::filesystem::path directory = std::filesystem::path(seed_directory) / ".." / "mxf-seeds";
  std::filesystem::create_directories(directory);
  std::ofstream(directory / concatenate(seed_count++, ".mxf")) << std::string(file.begin(), file.end());
}

TestFile write_test_file(const mxf::WriterSettings& settings, const CodestreamFormat& format, u32 frame_count) {
  mxf::Writer writer(settings);
  const size_t first_sound = settings.picture ? 1 : 0;
  TestFile file{{}, FileContent(first_sound + settings.sounds.size(), TrackFrames(frame_count))};
  u32 seed = 0;
  const auto add_packet = [&](const Bytes& header, const Bytes& essence, std::vector<Bytes>& parts) {
    file.bytes.append_range(header);
    file.bytes.append_range(essence);
    parts.push_back(essence);
    ++seed;
  };
  for (u32 frame = 0; frame < frame_count; ++frame) {
    for (u32 part = 0; settings.picture && part < settings.picture->get_codestreams_per_frame(); ++part) {
      const Bytes codestream = make_codestream(format, seed, 600 + seed * 37 % 100);
      add_packet(writer.begin_picture(codestream), codestream, file.content[0][frame]);
    }
    for (size_t index = 0; index < settings.sounds.size(); ++index) {
      const mxf::SoundTrack& sound = settings.sounds[index];
      const size_t sample_count =
          settings.flavor == mxf::Flavor::imf ? sound.sample_rate / 25 : writer.get_sample_count(index);
      const Bytes samples = make_random_bytes(seed, sample_count * sound.get_block_bytes());
      add_packet(writer.begin_sound(index, samples.size()), samples, file.content[first_sound + index][frame]);
    }
  }
  const mxf::Writer::Ending ending = writer.finish();
  file.bytes.append_range(ending.footer);
  std::ranges::copy(ending.header, file.bytes.begin());
  return file;
}

std::vector<KlvPacket> split_packets(const Bytes& file) {
  std::vector<KlvPacket> packets;
  for (ByteReader reader(file); reader.get_remaining_bytes() > 0;) {
    const size_t offset = reader.get_offset();
    std::string key = mxf::to_hex(reader.read_bytes(16));
    const u8 first_byte = reader.read_u8();
    const auto value = reader.read_bytes(first_byte < 0x80 ? first_byte : reader.read_uint(first_byte - 0x80));
    packets.push_back({std::move(key), {value.begin(), value.end()}, offset});
  }
  return packets;
}

Bytes join_packets(const std::vector<KlvPacket>& packets) {
  Bytes file;
  for (const KlvPacket& packet : packets) {
    file.append_range(from_hex(packet.key));
    append_fields(file, {{0x83, 1}, {packet.value.size(), 3}});
    file.append_range(packet.value);
  }
  return file;
}

std::vector<KlvPacket> find_packets(const Bytes& file, std::string_view key_part) {
  std::vector<KlvPacket> packets = split_packets(file);
  std::erase_if(packets, [&](const KlvPacket& packet) { return !packet.key.contains(key_part); });
  return packets;
}

void replace_bytes(Bytes& file, std::string_view pattern, std::string_view replacement) {
  const Bytes old_bytes = from_hex(pattern), new_bytes = from_hex(replacement);
  auto match = std::ranges::search(file, old_bytes);
  g_assert_false(match.empty());
  for (; !match.empty(); match = std::ranges::search(std::ranges::subrange(match.end(), file.end()), old_bytes)) {
    std::ranges::copy(new_bytes, match.begin());
  }
}

mxf::Reader open_bytes(const Bytes& file, const mxf::KeyMap& keys) {
  return mxf::Reader(std::make_shared<MemorySource>(file), keys);
}

FileContent read_content(const mxf::Reader& reader) {
  FileContent content(reader.get_description().tracks.size());
  for (size_t track = 0; track < content.size(); ++track) {
    content[track].resize(reader.get_frame_count(track));
    for (size_t frame = content[track].size(); frame-- > 0;)
      content[track][frame] = copy_parts(reader.read_frame(track, frame));
  }
  return content;
}

void assert_content(const Bytes& file, const FileContent& expected, bool is_truncated, const mxf::KeyMap& keys) {
  save_fuzz_seed(file);
  const mxf::Reader reader = open_bytes(file, keys);
  assert_equal_content(read_content(reader), expected);
  g_assert_cmpint(reader.is_truncated(), ==, is_truncated);
  for (const size_t chunk_bytes : {size_t{7}, size_t{4096}, file.size()}) {
    mxf::StreamReader stream(keys);
    std::vector<mxf::Frame> frames;  // They must outlive their chunks.
    for (size_t offset = 0; offset < file.size(); offset += chunk_bytes) {
      const Bytes chunk(std::from_range, std::span(file).subspan(offset, std::min(chunk_bytes, file.size() - offset)));
      stream.push(chunk, offset + chunk.size() == file.size());
      while (std::optional<mxf::Frame> frame = stream.read_frame()) frames.push_back(std::move(*frame));
    }
    FileContent content(stream.get_description()->tracks.size());
    for (const mxf::Frame& frame : frames) {
      g_assert_cmpuint(frame.index, ==, content[frame.track_index].size());
      content[frame.track_index].push_back(copy_parts(frame));
    }
    assert_equal_content(content, expected);
    g_assert_cmpint(stream.is_truncated(), ==, is_truncated);
  }
}

}  // namespace j2k::test
