#include "lib/splitter.h"

#include <functional>
#include <optional>

#include "codec/api/runtime.h"

namespace j2k::lib {

Splitter::Splitter(size_t max_bytes) : splitter_(max_bytes != 0 ? max_bytes : kMaxCodestreamBytes) {}

void Splitter::push(std::span<const uint8_t> chunk, bool is_last) {
  if (has_unread_chunk_) {
    throw Error(ErrorCode::invalid_argument,
                "the previous chunk is not consumed: call cudaj2k_splitter_read until the range is null");
  }
  splitter_.push(chunk, is_last);
  chunk_ = chunk;
  has_unread_chunk_ = true;
}

const cudaj2k_range* Splitter::read_range() {
  while (has_unread_chunk_) {
    const std::optional<StreamSplitter::Frame> frame = splitter_.read_frame();
    has_unread_chunk_ = frame.has_value();
    if (!frame || frame->kind == RangeKind::mxf) continue;
    std::span<const uint8_t> bytes = frame->bytes;
    if (!frame->file_header.empty()) {
      joined_bytes_.assign(frame->file_header.begin(), frame->file_header.end());
      joined_bytes_.insert(joined_bytes_.end(), bytes.begin(), bytes.end());
      bytes = joined_bytes_;
    }
    const bool is_in_chunk =
        std::less_equal()(chunk_.data(), bytes.data()) && std::less()(bytes.data(), chunk_.data() + chunk_.size());
    range_ = {bytes.data(), bytes.size(), frame->offset, frame->kind == RangeKind::frame, is_in_chunk};
    return &range_;
  }
  return nullptr;
}

}  // namespace j2k::lib
