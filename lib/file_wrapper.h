// Makes an encoder's codestreams JP2 or JPH files, in the headroom before each.
#pragma once

#include <cstdint>
#include <vector>

#include "codec/api/encoder.h"

namespace j2k::lib {

class FileWrapper {
 public:
  // `format` is that of the encoder's input, and `settings.coder` is set. Throws Error if a file cannot describe the
  // picture.
  FileWrapper(const PictureFormat& format, const EncoderSettings& settings);

  // Returns the size of all that precedes the codestream.
  uint32_t get_size() const;
  // Returns the codestream's part of a file's size limit. 0 means no limit.
  uint64_t get_codestream_limit(uint64_t max_file_bytes) const;
  EncodedFrame wrap_codestream(const EncodedFrame& codestream) const;

 private:
  std::vector<uint8_t> header_;
};

}  // namespace j2k::lib
