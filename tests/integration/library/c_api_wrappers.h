// Wraps the C API on the backend under test, using the image and picture types of tests/support.
#pragma once

#include <glib.h>

#include <memory>
#include <string>

#include "lib/cudaj2k.h"
#include "tests/support/backend.h"

namespace j2k::test::c {

template <class T>
using Handle = std::unique_ptr<T, void (*)(T*)>;
using FrameHandle = Handle<cudaj2k_frame>;

void expect_ok(cudaj2k_status status);
// Fails the test unless `actual` equals `expected` and the last error message contains `substring`.
void expect_status(cudaj2k_status expected, const std::string& substring, cudaj2k_status actual);

struct CFormat {
  CFormat(u32 width, u32 height, std::vector<cudaj2k_component> components, u32 color = CUDAJ2K_COLOR_UNKNOWN);
  explicit CFormat(const cudaj2k_format& other);
  CFormat(const CFormat& other) : CFormat(other.c) {}

  // Returns the equivalent PictureFormat, with the defaults of cudaj2k.h applied.
  PictureFormat to_picture_format() const;

  std::vector<cudaj2k_component> components;
  cudaj2k_format c{};
};

CFormat make_planar_c_format(u32 width, u32 height, u32 component_count, u32 depth, u32 color = CUDAJ2K_COLOR_UNKNOWN);

class CPicture {
 public:
  explicit CPicture(const CFormat& format, const PlaneLayout& plane_layout = {});
  CPicture(const CFormat& format, const Image& image, const PlaneLayout& plane_layout = {});

  TestPicture storage;
  std::vector<cudaj2k_plane> planes;
  cudaj2k_picture c{};
};

Handle<cudaj2k_device> open_device();
Handle<cudaj2k_encoder> make_encoder(const CFormat& format, cudaj2k_encoder_options options = {},
                                     cudaj2k_device* device = open_device().get());
Handle<const cudaj2k_image> read_image_info(const Bytes& stream, cudaj2k_decoder_options options = {});
Handle<cudaj2k_decoder> make_decoder(const cudaj2k_image* image, const cudaj2k_format* format = nullptr);

FrameHandle submit_frame(cudaj2k_encoder* encoder, const cudaj2k_picture& picture, const cudaj2k_rate* rate = nullptr);
FrameHandle submit_frame(cudaj2k_decoder* decoder, const Bytes& stream, const cudaj2k_picture& picture);
// Returns a finished frame, whose transcoder is already freed.
FrameHandle transcode_frame(const Bytes& stream, cudaj2k_transcoder_options options = {});
// Waits for `frame` and returns its bytes. Fails the test if the frame failed.
Bytes collect_frame(const FrameHandle& frame);

Bytes encode(const Image& image, const CFormat& format, const cudaj2k_encoder_options& options = {},
             const PlaneLayout& plane_layout = {});
Image decode(const Bytes& stream, const CFormat& format, const PlaneLayout& plane_layout = {},
             const cudaj2k_decoder_options& options = {});
// Decodes to the format that cudaj2k_inspect reports, and crops each component to its reported size.
Image decode(const Bytes& stream, const cudaj2k_decoder_options& options = {});

}  // namespace j2k::test::c
