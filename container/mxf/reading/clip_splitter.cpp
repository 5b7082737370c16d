#include "container/mxf/reading/clip_splitter.h"

namespace j2k::mxf {

std::optional<StreamSplitter::Frame> ClipSplitter::read_codestream(Input& input) {
  constexpr u64 kClipBlockBytes = 1 << 20;
  while (true) {
    while (std::optional<StreamSplitter::Frame> frame = splitter_.read_frame()) {
      frame->offset += packet_.value_offset;
      const bool is_cut = has_ended_ && frame->offset + frame->bytes.size() == offset_ && !ends_with_eoc(frame->bytes);
      if (frame->kind == RangeKind::frame && !is_cut) return frame;
    }
    if (has_ended_) return std::nullopt;
    input.release(offset_);
    const size_t byte_count = std::min(kClipBlockBytes, packet_.get_end_offset() - offset_);
    std::optional<Essence> block = input.take(offset_, byte_count);
    if (!block) return std::nullopt;
    block_ = std::move(*block);
    offset_ += block_.bytes.size();
    has_ended_ = block_.bytes.size() < byte_count || offset_ == packet_.get_end_offset();
    splitter_.push(block_.bytes, has_ended_);
  }
}

}  // namespace j2k::mxf
