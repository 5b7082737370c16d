// The boxes around a transcoded codestream. A file keeps its own, with the file type changed between JP2 and JPH.
#pragma once

#include <span>
#include <vector>

#include "codec/api/transcoding/transcoder.h"
#include "codec/layout/output_description.h"

namespace j2k {

class FileBoxes {
 public:
  FileBoxes() = default;
  // `container` and `description` are those of `source`, which must outlive the object. Throws Error if `settings` drop
  // boxes that the picture depends on.
  FileBoxes(std::span<const u8> source, const Jp2Container& container, const OutputDescription& description,
            const TranscoderSettings& settings);

  bool drops_source_boxes() const { return drops_source_boxes_; }
  size_t get_codestream_offset() const { return leading_boxes_.size(); }
  size_t get_file_size(size_t codestream_bytes) const {
    return leading_boxes_.size() + codestream_bytes + trailing_boxes_.size();
  }
  // Writes all of the file but the codestream.
  void write_boxes(u8* file, size_t codestream_bytes) const;

 private:
  void copy_file_boxes(std::span<const u8> source, const ByteReader& codestream, ColorModel color, BlockCoder coder);

  bool drops_source_boxes_ = false;
  std::vector<u8> leading_boxes_;  // Unless it is empty, it ends with space for the header of the jp2c box.
  std::span<const u8> trailing_boxes_;
};

}  // namespace j2k
