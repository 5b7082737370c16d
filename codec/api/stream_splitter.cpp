#include "codec/api/stream_splitter.h"

#include <utility>
#include <vector>

#include "codec/syntax/byte_reader.h"
#include "codec/syntax/frame_boundary_parser.h"
#include "codec/syntax/markers.h"

namespace j2k {

bool starts_with_soc(std::span<const u8> bytes) { return ByteReader(bytes).starts_with(static_cast<u16>(Marker::soc)); }

class StreamSplitter::State {
 public:
  explicit State(size_t max_bytes) : parser_(max_bytes) {}
  void push(std::span<const u8> chunk, bool is_last);
  std::optional<Frame> read_frame();
  size_t get_buffered_bytes() const { return window_.get_end_offset() - parser_.get_first_needed_offset(); }

 private:
  void buffer_unconsumed_bytes();

  FrameBoundaryParser parser_;
  FrameBoundaryParser::Window window_;
  // The caller's chunk, while the buffered bytes before it are consumed.
  std::optional<FrameBoundaryParser::Window> pending_window_;
  std::vector<u8> buffer_;  // The bytes of `window_`, or empty if `window_` is the caller's chunk.
};

StreamSplitter::StreamSplitter(size_t max_bytes) : state_(std::make_unique<State>(max_bytes)) {}
StreamSplitter::~StreamSplitter() = default;
StreamSplitter::StreamSplitter(StreamSplitter&&) noexcept = default;
StreamSplitter& StreamSplitter::operator=(StreamSplitter&&) noexcept = default;
void StreamSplitter::push(std::span<const u8> chunk, bool is_last) { state_->push(chunk, is_last); }
std::optional<StreamSplitter::Frame> StreamSplitter::read_frame() { return state_->read_frame(); }
size_t StreamSplitter::get_buffered_bytes() const { return state_->get_buffered_bytes(); }

void StreamSplitter::State::push(std::span<const u8> chunk, bool is_last) {
  const FrameBoundaryParser::Window chunk_window{window_.get_end_offset(), chunk, is_last};
  if (buffer_.empty()) {
    window_ = chunk_window;
  } else if (starts_frame(chunk) && parser_.can_end_at_window_boundary(window_)) {
    window_.is_last = true;
    pending_window_ = chunk_window;
  } else {
    buffer_.insert(buffer_.end(), chunk.begin(), chunk.end());
    window_ = {window_.offset, buffer_, is_last};
  }
}

std::optional<StreamSplitter::Frame> StreamSplitter::State::read_frame() {
  while (true) {
    if (const auto range = parser_.find_next_range(window_)) {
      return Frame{range->begin, window_.get_bytes_from(range->begin).first(range->end - range->begin), range->kind,
                   range->file_header};
    }
    buffer_unconsumed_bytes();
    if (!pending_window_) return std::nullopt;
    window_ = *std::exchange(pending_window_, std::nullopt);
  }
}

void StreamSplitter::State::buffer_unconsumed_bytes() {
  const u64 first_offset = parser_.get_first_needed_offset();
  const std::span<const u8> unconsumed = window_.get_bytes_from(first_offset);
  if (buffer_.empty()) {
    buffer_.assign(unconsumed.begin(), unconsumed.end());
  } else if (unconsumed.size() <= buffer_.size() / 2) {  // Compaction moves no more bytes than it discards.
    buffer_.erase(buffer_.begin(), buffer_.end() - unconsumed.size());
  } else {
    return;
  }
  window_ = {first_offset, buffer_, false};
}

}  // namespace j2k
