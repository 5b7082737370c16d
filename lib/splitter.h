// Presents a StreamSplitter's frames as the ranges of the C API.
#pragma once

#include <span>
#include <vector>

#include "codec/api/stream_splitter.h"
#include "lib/cudaj2k.h"

namespace j2k::lib {

// The methods have the contracts of the functions cudaj2k_splitter_*.
class Splitter {
 public:
  explicit Splitter(size_t max_bytes);

  void push(std::span<const uint8_t> chunk, bool is_last);
  const cudaj2k_range* read_range();

 private:
  StreamSplitter splitter_;
  std::span<const uint8_t> chunk_;
  bool has_unread_chunk_ = false;
  std::vector<uint8_t> joined_bytes_;  // A later picture of a JPX file, after that file's header.
  cudaj2k_range range_{};
};

}  // namespace j2k::lib
