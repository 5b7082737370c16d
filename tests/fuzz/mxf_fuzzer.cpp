// Reads an MXF file with random access, from one chunk, and from small chunks. The chunk size must not affect the
// frames.
#include <cstdlib>
#include <tuple>

#include "container/mxf/probe.h"
#include "container/mxf/reader.h"
#include "container/mxf/stream_reader.h"

namespace j2k::fuzz {
namespace {

// The key of the encrypted seeds, for any key ID.
const mxf::KeyMap& get_mxf_keys() {
  static const mxf::KeyMap keys = mxf::parse_keys("000102030405060708090a0b0c0d0e0f");
  return keys;
}

class CheckedSource final : public mxf::ByteSource {
 public:
  explicit CheckedSource(std::span<const u8> bytes) : bytes_(bytes) {}

  u64 get_size() const override { return bytes_.size(); }
  void read(u64 offset, std::span<u8> output) const override {
    if (offset > bytes_.size() || output.size() > bytes_.size() - offset) std::abort();
    std::ranges::copy(bytes_.subspan(offset, output.size()), output.begin());
  }

 private:
  std::span<const u8> bytes_;
};

void check_frame(const mxf::FileDescription& description, const mxf::Frame& frame) {
  const mxf::Track& track = description.tracks.at(frame.track_index);
  if (track.picture.has_value() == track.sound.has_value() || !track.frame_rate.is_positive()) std::abort();
  const size_t part_count = track.picture ? track.picture->get_codestreams_per_frame() : 1;
  if (frame.parts.empty() ? !frame.error : frame.parts.size() != part_count) std::abort();
  if (track.sound && !frame.parts.empty() && frame.parts[0].bytes.size() % track.sound->get_block_bytes() != 0)
    std::abort();
}

void read_with_random_access(std::span<const u8> file) {
  try {
    const mxf::Reader reader(std::make_shared<CheckedSource>(file), get_mxf_keys());
    for (size_t track_index = 0; track_index < reader.get_description().tracks.size(); ++track_index) {
      reader.check_key(track_index);
      reader.get_sample_count(track_index);
      for (u64 index = reader.get_frame_count(track_index); index-- > 0;) {
        check_frame(reader.get_description(), reader.read_frame(track_index, index));
      }
    }
  } catch (const Error& error) {
    if (error.get_code() == ErrorCode::internal) std::abort();
  }
}

// Returns the track index, frame index and bytes of each part.
std::vector<std::tuple<size_t, u64, mxf::Bytes>> read_in_chunks(std::span<const u8> file, size_t chunk_bytes) {
  std::vector<std::tuple<size_t, u64, mxf::Bytes>> parts;
  mxf::StreamReader reader(get_mxf_keys());
  try {
    do {
      const std::span<const u8> chunk = file.first(std::min(chunk_bytes, file.size()));
      file = file.subspan(chunk.size());
      reader.push(chunk, file.empty());
      while (const std::optional<mxf::Frame> frame = reader.read_frame()) {
        check_frame(*reader.get_description(), *frame);
        for (const mxf::Essence& part : frame->parts) {
          parts.emplace_back(frame->track_index, frame->index, mxf::Bytes(part.bytes.begin(), part.bytes.end()));
        }
      }
    } while (!file.empty());
  } catch (const Error& error) {
    if (error.get_code() == ErrorCode::internal) std::abort();
  }
  return parts;
}

}  // namespace
}  // namespace j2k::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::span<const uint8_t> file(data, size);
  j2k::mxf::probe(file);
  j2k::fuzz::read_with_random_access(file);
  if (j2k::fuzz::read_in_chunks(file, size) != j2k::fuzz::read_in_chunks(file, 1 + size % 251)) std::abort();
  return 0;
}
