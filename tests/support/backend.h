// Runs the codec on the backend under test. On CUDA, every result is also compared with the CPU backend's.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codec/api/decoder.h"
#include "codec/api/encoder.h"
#include "tests/support/image.h"

namespace j2k::test {

// The device under test. main() assigns it once, before the tests run.
std::shared_ptr<Device>& get_test_device();

// Returns the seeds in [first, end), or every Nth of them if CUDAJ2K_SEED_STEP=N is set.
std::vector<u32> get_seeds(u32 first, u32 end);

// The memory layout of a picture's planes. All padding bytes hold a poison value.
struct PlaneLayout {
  u32 offset = 0;         // Bytes from an aligned address to the start of each plane.
  u32 padding = 0;        // Minimum bytes after each row.
  u32 alignment = 64;     // The pitch is a multiple of this.
  bool on_device = true;  // Use device memory, if the backend has any.

  static PlaneLayout make_random(Random& random);
};

// A picture that owns its memory. Each plane is a separate allocation that ends with its last row, so that an
// out-of-bounds access is detected.
class TestPicture {
 public:
  TestPicture(Device& device, const PictureFormat& format, const PlaneLayout& plane_layout);

  const Picture& get_picture() const { return picture_; }
  // Each sample fills its word or slot from `shift` up, so it may exceed the depth. The bits below keep the poison.
  void write_image(const Image& image);
  // Also checks that the padding bytes are unmodified and that the padding component, if any, is 255.
  Image read_image();

 private:
  // The 8-, 16- or 32-bit word that contains a sample.
  struct SampleWord {
    u8* address;
    u32 byte_count, shift;
    bool is_big_endian;

    u8& get_byte(u32 index) const { return address[is_big_endian ? byte_count - 1 - index : index]; }
    u32 get_value() const;
  };
  SampleWord locate_word(const ComponentFormat& component, u32 x, u32 y);
  void copy_planes(CopyKind direction);

  Device& device_;
  PictureFormat format_;
  u32 offset_;
  std::vector<Bytes> host_planes_;
  std::vector<Allocation> device_planes_;
  Picture picture_;
};

inline Bytes to_bytes(const EncodedFrame& frame) { return {frame.data.get(), frame.data.get() + frame.size}; }

Bytes encode(const Image& image, const PictureFormat& format, const EncoderSettings& settings = {},
             RateTarget rate = {}, const PlaneLayout& plane_layout = {});

struct LoggedEncoding {
  Bytes stream;
  u32 whole_encoding_count = 0;  // The rounds in which rate control logged that it encodes all blocks.
};

LoggedEncoding encode_with_log(const std::shared_ptr<Device>& device, const Image& image, const PictureFormat& format,
                               const EncoderSettings& settings, RateTarget rate, const PlaneLayout& plane_layout = {});

struct DecodedImage {
  Image image;
  std::optional<Error> codestream_error;
};

DecodedImage decode_on_device(const std::shared_ptr<Device>& device, const Bytes& stream, const PictureFormat& format,
                              const PlaneLayout& plane_layout, const DecoderSettings& settings);
DecodedImage decode(const Bytes& stream, const PictureFormat& format, const PlaneLayout& plane_layout = {},
                    const DecoderSettings& settings = {});
// Decodes to the planar format. A codestream error fails the test.
Image decode(const Bytes& stream, const DecoderSettings& settings = {});

// Decodes lossless `streams` as a single batch and compares them with `images`. It calls the worker directly, because
// the batches that a queue forms depend on timing.
void expect_batch_decodes(const std::vector<Image>& images, const std::vector<Bytes>& streams, size_t sub_batch_frames);

// Fails the test unless `action` throws an Error that has `code` and whose message contains `substring`.
void expect_error(ErrorCode code, const std::string& substring, const std::function<void()>& action);

// Registers a test before main runs.
struct TestCase {
  TestCase(const char* path, void (*body)());
};

}  // namespace j2k::test
