// Part 1 codestreams from OpenJPEG, with seeded random options.
#pragma once

#include "tests/support/reference/openjpeg.h"

namespace j2k::test {

struct Part1Stream {
  // The low six bits of `seed` select the code-block style.
  explicit Part1Stream(u32 seed);

  SizParameters siz;
  Image source;
  opj_cparameters_t parameters{};
  Bytes bytes;

  bool is_lossless() const {
    return parameters.irreversible == 0 && parameters.tcp_rates[parameters.tcp_numlayers - 1] == 0;
  }

 private:
  bool is_supported_by_openjpeg() const;
  void choose_image(Random& random);
  void choose_coding_style(Random& random);
  void choose_progression(Random& random);
};

}  // namespace j2k::test
