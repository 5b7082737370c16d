// The interface of the reader of each file format.
#pragma once

#include <memory>

#include "image/image_header.h"
#include "image/input_file.h"
#include "image/orientation.h"

namespace j2k {

// Its constructor reads the header and calls check_image_size. Failures are thrown as Error.
class FormatReader {
 public:
  FormatReader() = default;
  virtual ~FormatReader() = default;
  FormatReader(const FormatReader&) = delete;
  FormatReader& operator=(const FormatReader&) = delete;

  // Describes the image as it is stored, before the orientation is applied.
  const ImageHeader& get_header() const { return header_; }
  Orientation get_orientation() const { return orientation_; }
  // `target` is in host memory, and valid for the header's format. It may be called once.
  virtual Clipping read_samples(const Picture& target) = 0;

 protected:
  ImageHeader header_;
  Orientation orientation_;
};

// `file` must outlive the reader.
std::unique_ptr<FormatReader> make_dpx_reader(InputFile& file);
std::unique_ptr<FormatReader> make_exr_reader(InputFile& file);
std::unique_ptr<FormatReader> make_png_reader(InputFile& file);
std::unique_ptr<FormatReader> make_tiff_reader(InputFile& file);

}  // namespace j2k
