// Synthetic essence, and helpers that write, edit and read MXF files in memory.
#pragma once

#include <glib.h>

#include "container/mxf/reader.h"
#include "container/mxf/writer.h"
#include "tests/support/backend.h"

namespace j2k::test {

struct CodestreamFormat {
  u32 width = 64, height = 32;
  u16 rsiz = 0;
  u8 depth = 10, sub_x = 2, level_count = 5;
  u8 first_exponent = 12, magnitude_bound = 4;  // They vary QCD and CAP.
};
inline constexpr CodestreamFormat kCinema2k{.width = 2048, .height = 858, .rsiz = 3, .depth = 12, .sub_x = 1};
inline constexpr CodestreamFormat kImfHd{.width = 1920, .height = 1080, .rsiz = 0x0414};

// Returns valid headers around `payload_bytes` random bytes, which do not decode.
Bytes make_codestream(const CodestreamFormat& format, u32 seed, size_t payload_bytes);
Bytes from_hex(std::string_view text);

// For each track, the parts of each frame. A lost frame has none.
using TrackFrames = std::vector<std::vector<Bytes>>;
using FileContent = std::vector<TrackFrames>;

struct TestFile {
  Bytes bytes;
  FileContent content;
};

mxf::WriterSettings make_picture_settings(mxf::Flavor flavor, const PictureMetadata& metadata = {});
mxf::SoundTrack make_51_track();
mxf::SoundTrack make_stereo_track();
TestFile write_test_file(const mxf::WriterSettings& settings, const CodestreamFormat& format, u32 frame_count);
// Writes `file` to $CUDAJ2K_SEEDS/../mxf-seeds, if that variable is set and the file is small.
void save_fuzz_seed(const Bytes& file);

struct KlvPacket {
  std::string key;  // In hexadecimal.
  Bytes value;
  size_t offset = 0;
};
std::vector<KlvPacket> split_packets(const Bytes& file);
Bytes join_packets(const std::vector<KlvPacket>& packets);  // It does not update any offset in the file.
// Returns the packets whose key contains `key_part`.
std::vector<KlvPacket> find_packets(const Bytes& file, std::string_view key_part);
inline constexpr std::string_view kPictureKeyPart = "0d01030115", kSoundKeyPart = "0d01030116";
// Replaces every occurrence, of which there must be at least one. Both arguments are hexadecimal and of equal size.
void replace_bytes(Bytes& file, std::string_view pattern, std::string_view replacement);

mxf::Reader open_bytes(const Bytes& file, const mxf::KeyMap& keys = {});
FileContent read_content(const mxf::Reader& reader);
// Asserts that Reader, and StreamReader with several chunk sizes, return `expected` and report truncation as given.
void assert_content(const Bytes& file, const FileContent& expected, bool is_truncated = false,
                    const mxf::KeyMap& keys = {});

}  // namespace j2k::test
