// A set of code-block indices that can be enumerated 64 at a time.
#pragma once

#include <bit>
#include <vector>

#include "codec/runtime/int_math.h"

namespace j2k {

class BlockIndexSet {
 public:
  static constexpr u32 kWordBits = 64;

  // Makes the set empty, for indices below `block_count`.
  void reset(size_t block_count) {
    words_.assign(block_count / kWordBits + 1, 0);
    nonzero_words_.assign(words_.size() / kWordBits + 1, 0);
  }

  void insert(u32 index) {
    const u32 word_index = index / kWordBits;
    words_[word_index] |= u64{1} << index % kWordBits;
    nonzero_words_[word_index / kWordBits] |= u64{1} << word_index % kWordBits;
  }

  u64 get_word(u32 word_index) const { return words_[word_index]; }

  // Returns the index of the first non-zero word from `word_index` to `last_word_index`, or a higher index if there is
  // none.
  u32 find_nonzero_word(u32 word_index, u32 last_word_index) const {
    for (; word_index <= last_word_index; word_index = (word_index | (kWordBits - 1)) + 1) {
      const u64 flags = nonzero_words_[word_index / kWordBits] >> word_index % kWordBits;
      if (flags != 0) return word_index + std::countr_zero(flags);
    }
    return word_index;
  }

 private:
  std::vector<u64> words_;
  std::vector<u64> nonzero_words_;  // A flag for each element of `words_`.
};

}  // namespace j2k
