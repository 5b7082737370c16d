// Chooses the colorimetry and the chroma site of the decoder's output.
#pragma once

#include <gst/gst.h>

#include <optional>
#include <string>

#include "gst/decoder/output/source_video.h"

namespace j2k {

struct OutputColor {
  PictureMetadata source, target;  // Their colour fields and chroma sites are all specified.
  // The values that downstream's caps require, or empty.
  std::string colorimetry_name, chroma_site_name;

  bool changes_color_space() const {
    return source.primaries != target.primaries || source.transfer != target.transfer;
  }
  // Returns whether a sample has another meaning in the target.
  bool changes_samples() const {
    return changes_color_space() || source.model != target.model || source.matrix != target.matrix ||
           source.range != target.range || source.chroma_site != target.chroma_site;
  }

  bool operator==(const OutputColor&) const = default;
};

// Returns the colours for a format with `model`, or nullopt if `colorimetry_name` does not apply to that model. The
// name is one that `fields` lists, or empty if it lists none. X'Y'Z' stays unconverted only in a format that
// `is_lossless`, unless `video` or the name requires it.
std::optional<OutputColor> choose_output_color(const SourceVideo& video, ColorModel model, bool is_lossless,
                                               const GstStructure* fields, const std::string& colorimetry_name);

}  // namespace j2k
