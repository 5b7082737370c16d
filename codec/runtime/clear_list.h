// The arrays that must be zero before the kernels of a round accumulate into them.
#pragma once

#include <algorithm>

#include "codec/runtime/clear_kernel.h"
#include "codec/runtime/kernel.h"
#include "codec/runtime/table_uploader.h"

namespace j2k {

class ClearList {
 public:
  template <class T>
  void add(T* device_array, size_t count) {
    static_assert(sizeof(T) % sizeof(u32) == 0);
    const auto word_count = static_cast<u32>(count * sizeof(T) / sizeof(u32));
    ranges_.push_back({reinterpret_cast<u32*>(device_array), word_count});
    max_word_count_ = std::max(max_word_count_, word_count);
  }

  void add_tables(TableUploader& tables) { ranges_.add_to(tables); }

  // Launches the kernel, and empties the list.
  void enqueue(Stream& stream) {
    launch(stream, ClearKernel{{}, ranges_.get_device_frames()}, ceil_div(max_word_count_, ClearKernel::kWordsPerWarp),
           ranges_.size());
    ranges_.clear();
    max_word_count_ = 0;
  }

 private:
  FrameTable<WordRange> ranges_;
  u32 max_word_count_ = 0;
};

}  // namespace j2k
