// Codestreams and files that cudaj2kenc does not write, encoded with OpenJPEG or assembled directly.
#pragma once

#include <openjpeg.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/boxes.h"
#include "tests/support/gst/frames.h"

namespace j2k::test {

struct ComponentSpec {
  int depth = 8;
  int sub_x = 1, sub_y = 1;
  bool is_signed = false;
};

// An image in which signed samples are offset to be non-negative.
struct PlainImage {
  int width = 0, height = 0;
  std::vector<ComponentSpec> component_specs;
  Samples samples;

  // Returns the samples expected in the format of `info`: upsampled by replication and scaled to its bit depth, with
  // grey copied to R, G and B.
  Samples convert_to_format(const GstVideoInfo& info) const;
};

// Converts an unlabelled sample of `depth` bits to component `component_index` of `info`. YCbCr is shifted, and the
// bits of other samples are repeated.
int scale_to_format(int sample, int depth, const GstVideoInfo& info, size_t component_index);

PlainImage make_noise_image(const std::vector<ComponentSpec>& component_specs, int frame_index = 0, int width = 67,
                            int height = 35);

// Returns a Part 1 codestream, which is lossless unless `adjust_parameters` changes that.
Bytes encode_with_openjpeg(const PlainImage& image,
                           const std::function<void(opj_cparameters_t&)>& adjust_parameters = {});
// Applies the palette and the channel order of a JP2 file. A `max_layers` of 0 decodes all layers.
PlainImage decode_file_with_openjpeg(const std::string& path, unsigned reduce = 0, unsigned max_layers = 0);

// Bodies of the colr box (T.800 table I.10).
inline const Bytes kSrgbColrBody = {1, 0, 0, 0, 0, 0, 16}, kSyccColrBody = {1, 0, 0, 0, 0, 0, 18};
// Returns the boxes that precede the codestream in a JP2 or JPH file.
Bytes make_file_header(std::string_view brand = "jp2 ", const Bytes& colr = kSrgbColrBody);

// Returns the byte offset of the first SOT marker.
size_t find_sot(const Bytes& codestream);

}  // namespace j2k::test
