// Positional reads from a file or any other range of bytes.
#pragma once

#include <filesystem>
#include <memory>

#include "container/mxf/types.h"

namespace j2k::mxf {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual u64 get_size() const = 0;
  // Fills `output`, or throws. The range is within get_size(). It must be thread-safe if the Reader is shared between
  // threads. The Reader passes on every exception that is not an Error.
  virtual void read(u64 offset, std::span<u8> output) const = 0;
};

// Throws std::system_error, as does the source's `read`. The message names `path`.
std::shared_ptr<const ByteSource> open_file(const std::filesystem::path& path);

}  // namespace j2k::mxf
