// Reads a DPX, TIFF, PNG or OpenEXR file. The content gives the file format, not the name.
#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "image/format_reader.h"

namespace j2k {

// Returns whether a file that starts with these bytes has one of ImageFile's formats.
bool has_image_signature(std::span<const u8> file_start);

// Failures are thrown as FileError or Error, whose message starts with the path. Separate objects may be used
// concurrently.
class ImageFile {
 public:
  // Reads the header. A stop request on `stop_token` makes this call or `read_samples` throw FileError.
  explicit ImageFile(const std::string& path, std::stop_token stop_token = {});

  // Describes the upright image. Colour fields that the file does not state are those of sRGB.
  const ImageHeader& get_header() const { return header_; }
  // Writes the upright image to `target`, which is in host memory and has the header's format. It may be called once.
  Clipping read_samples(const Picture& target);

 private:
  [[noreturn]] void rethrow_with_path(const Error& error) const;

  InputFile file_;
  std::unique_ptr<FormatReader> reader_;
  ImageHeader header_;
};

}  // namespace j2k
