// Splits the input into frames, pushing chunks of random size. The frames must be non-overlapping ranges of the input,
// in order.
#include <algorithm>
#include <cstdlib>
#include <random>

#include "codec/api/stream_splitter.h"

namespace j2k::fuzz {
namespace {

void split_into_frames(std::span<const u8> bytes, size_t max_chunk_bytes, size_t max_bytes) {
  StreamSplitter splitter(max_bytes);
  std::minstd_rand random(bytes.size());
  u64 frame_end = 0;
  for (size_t offset = 0; offset < bytes.size();) {
    const std::span<const u8> input_range =
        bytes.subspan(offset, std::min(1 + random() % max_chunk_bytes, bytes.size() - offset));
    const std::vector<u8> chunk(input_range.begin(),
                                input_range.end());  // A copy, so that ASan detects over-reads and stale pointers.
    offset += chunk.size();
    const bool is_last = offset == bytes.size() || random() % 512 == 0;
    splitter.push(chunk, is_last);
    while (const auto frame = splitter.read_frame()) {
      if (frame->bytes.empty() || frame->offset < frame_end) std::abort();
      frame_end = frame->offset + frame->bytes.size();
      if (frame_end > offset || !std::ranges::equal(frame->bytes, bytes.subspan(frame->offset, frame->bytes.size())))
        std::abort();
    }
    if (splitter.get_buffered_bytes() > (is_last ? 0 : max_bytes)) std::abort();
  }
}

}  // namespace
}  // namespace j2k::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  j2k::fuzz::split_into_frames({data, size}, 4096, j2k::kMaxCodestreamBytes);
  j2k::fuzz::split_into_frames({data, size}, 24, size % 2 == 0 ? 256 : j2k::kMaxCodestreamBytes);
  return 0;
}
