// Writes RGB masters, and reads them independently of cudaimagesrc. The functions throw Error on failure.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "bench/inputs/samples.h"

namespace j2k::bench {

// The extension selects the format: `.dpx` is big-endian with 10 bits, `.tif` is uncompressed with 16 bits, and `.png`
// has 8 bits. `samples` must have that depth.
void write_image_file(const std::filesystem::path& path, const Samples& samples, FrameSize size);

// Reuses its buffers, so that reading causes no page faults.
class ImageFileReader {
 public:
  // Reads a whole file, and decompresses it if it is a PNG file. Returns the file's size.
  size_t read_file(const std::filesystem::path& path);

 private:
  std::vector<uint8_t> file_bytes_, pixels_;
};

}  // namespace j2k::bench
