// Three-hour tracks of over 4 GiB. Only the writer's bytes are stored; the essence is generated when it is read.
#include <malloc.h>

#include "container/mxf/stream_reader.h"
#include "tests/integration/mxf/mxf_support.h"

namespace j2k::test {
namespace {

constexpr u64 kLongFrameCount = u64{3} * 3600 * 24;

// The body repeats `period`. The bytes at kStampOffset in each repetition hold its index.
class PeriodicSource final : public mxf::ByteSource {
 public:
  u64 get_size() const override { return header.size() + kLongFrameCount * period.size() + footer.size(); }

  void read(u64 offset, std::span<u8> output) const override {
    total_read_bytes += output.size();
    const u64 footer_offset = get_size() - footer.size();
    while (!output.empty()) {
      std::span<const u8> bytes;
      if (offset < header.size()) {
        bytes = std::span(header).subspan(offset);
      } else if (offset >= footer_offset) {
        bytes = std::span(footer).subspan(offset - footer_offset);
      } else {
        const u64 index = (offset - header.size()) / period.size();
        for (size_t byte = 0; byte < kStampBytes; ++byte) period[kStampOffset + byte] = index >> 7 * byte & 0x7F;
        bytes = std::span(period).subspan((offset - header.size()) % period.size());
      }
      bytes = bytes.first(std::min(bytes.size(), output.size()));
      std::ranges::copy(bytes, output.begin());
      output = output.subspan(bytes.size());
      offset += bytes.size();
    }
  }

  // `packet_header_bytes` is the size of what precedes the frame in a period.
  static u64 read_stamp(const mxf::Frame& frame, size_t packet_header_bytes) {
    u64 index = 0;
    for (size_t byte = 0; byte < kStampBytes; ++byte) {
      index |= u64{frame.parts.at(0).bytes[kStampOffset - packet_header_bytes + byte]} << 7 * byte;
    }
    return index;
  }

  static constexpr size_t kStampOffset = 1000, kStampBytes = 4;
  Bytes header, footer;
  mutable Bytes period;
  mutable u64 total_read_bytes = 0;
};

size_t get_allocated_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

void assert_random_access(const std::shared_ptr<PeriodicSource>& source, size_t packet_header_bytes) {
  g_assert_cmpuint(source->get_size(), >, u64{1} << 32);
  const size_t initial_bytes = get_allocated_bytes();
  const mxf::Reader reader(source);
  g_assert_true(reader.get_warnings().empty());
  g_assert_cmpuint(reader.get_frame_count(0), ==, kLongFrameCount);
  for (const u64 index : {kLongFrameCount - 1, u64{0}, u64{5000}, u64{250000}}) {
    g_assert_cmpuint(PeriodicSource::read_stamp(reader.read_frame(0, index), packet_header_bytes), ==, index);
  }
  g_assert_cmpuint(get_allocated_bytes(), <, initial_bytes + (4 << 20));
  g_assert_cmpuint(source->total_read_bytes, <, 4 << 20);
}

const TestCase kLongPictureTrack("/mxf/long/picture", [] {
  for (const mxf::Flavor flavor : {mxf::Flavor::dcp, mxf::Flavor::imf}) {
    const Bytes codestream = make_codestream(flavor == mxf::Flavor::dcp ? kCinema2k : kImfHd, 0, 17000);
    const auto source = std::make_shared<PeriodicSource>();
    const size_t initial_bytes = get_allocated_bytes();
    mxf::Writer writer(make_picture_settings(flavor));
    for (u64 index = 0; index < kLongFrameCount; ++index) source->period = writer.begin_picture(codestream);
    g_assert_cmpuint(get_allocated_bytes(), <, initial_bytes + (4 << 20));
    source->period.append_range(codestream);
    auto [footer, header] = writer.finish();
    source->header = std::move(header);
    source->footer = std::move(footer);
    assert_random_access(source, 20);
    if (flavor == mxf::Flavor::imf) continue;

    // The first 100 MB show that the stream reader does not accumulate them.
    mxf::StreamReader stream;
    Bytes chunk(100000);
    const size_t bytes_before_stream = get_allocated_bytes();
    u64 frame_count = 0;
    for (u64 offset = 0; offset < 1000 * chunk.size(); offset += chunk.size()) {
      source->read(offset, chunk);
      stream.push(chunk, false);
      while (const auto frame = stream.read_frame())
        g_assert_cmpuint(PeriodicSource::read_stamp(*frame, 20), ==, frame_count++);
    }
    g_assert_cmpuint(frame_count, >, 5800);
    g_assert_cmpuint(get_allocated_bytes(), <, bytes_before_stream + (1 << 20));
  }
});

const TestCase kLongSoundClip("/mxf/long/sound-clip", [] {
  const auto source = std::make_shared<PeriodicSource>();
  const mxf::SoundTrack sound = make_51_track();
  source->period.resize(size_t{1920} * sound.get_block_bytes());
  mxf::Writer writer({mxf::Flavor::imf, {}, std::nullopt, {sound}});
  for (u64 index = 0; index < kLongFrameCount; ++index) writer.begin_sound(0, source->period.size());
  auto [footer, header] = writer.finish();
  source->header = std::move(header);
  source->footer = std::move(footer);
  assert_random_access(source, 0);
});

}  // namespace
}  // namespace j2k::test
