#include "tests/integration/library/c_api_wrappers.h"

namespace j2k::test::c {

void expect_ok(cudaj2k_status status) {
  if (status != CUDAJ2K_OK) g_error("status %d: %s", status, cudaj2k_last_error());
}

void expect_status(cudaj2k_status expected, const std::string& substring, cudaj2k_status actual) {
  if (actual == expected && std::string(cudaj2k_last_error()).contains(substring)) return;
  g_error("expected %d with '%s', got %d with '%s'", expected, substring.c_str(), actual, cudaj2k_last_error());
}

CFormat::CFormat(u32 width, u32 height, std::vector<cudaj2k_component> components, u32 color)
    : components(std::move(components)),
      c{sizeof c, width, height, this->components.data(), this->components.size(), color} {}

CFormat::CFormat(const cudaj2k_format& other)
    : components(other.components, other.components + other.component_count), c(other) {
  c.components = components.data();
}

PictureFormat CFormat::to_picture_format() const {
  PictureFormat format{c.width, c.height, {}, {}, {}, {static_cast<u8>(c.slots_per_word), c.big_endian != 0}};
  for (const cudaj2k_component& component : components) {
    const u8 bytes = component.bytes != 0 ? component.bytes : ceil_div(component.depth + component.shift, 8);
    format.components.emplace_back(
        component.plane, component.offset, std::max<u32>(component.step, format.is_packed() ? 1 : bytes), bytes,
        component.depth, component.shift, std::max(component.sub_x, 1U), std::max(component.sub_y, 1U),
        component.is_signed != 0 || component.is_float != 0, component.is_float != 0);
  }
  return format;
}

CFormat make_planar_c_format(u32 width, u32 height, u32 component_count, u32 depth, u32 color) {
  std::vector<cudaj2k_component> components(component_count);
  for (u32 plane = 0; plane < component_count; ++plane) components[plane] = {.plane = plane, .depth = depth};
  return {width, height, components, color};
}

CPicture::CPicture(const CFormat& format, const PlaneLayout& plane_layout)
    : storage(*get_test_device(), format.to_picture_format(), plane_layout) {
  for (const Plane& plane : storage.get_picture().planes)
    planes.push_back({plane.data, static_cast<size_t>(plane.pitch), plane.size});
  c = {sizeof c, planes.data(), static_cast<u32>(planes.size())};
  if (storage.get_picture().memory == Memory::device) c.memory = CUDAJ2K_MEMORY_DEVICE;
}

CPicture::CPicture(const CFormat& format, const Image& image, const PlaneLayout& plane_layout)
    : CPicture(format, plane_layout) {
  storage.write_image(image);
}

Handle<cudaj2k_device> open_device() {
  cudaj2k_device* device = nullptr;
  expect_ok(get_test_device()->is_host() ? cudaj2k_device_new_cpu(&device) : cudaj2k_device_new_cuda(nullptr, &device));
  return {device, cudaj2k_device_free};
}

Handle<cudaj2k_encoder> make_encoder(const CFormat& format, cudaj2k_encoder_options options, cudaj2k_device* device) {
  options.struct_size = sizeof options;
  cudaj2k_encoder* encoder = nullptr;
  expect_ok(cudaj2k_encoder_new(device, &format.c, &options, &encoder));
  return {encoder, cudaj2k_encoder_free};
}

Handle<const cudaj2k_image> read_image_info(const Bytes& stream, cudaj2k_decoder_options options) {
  options.struct_size = sizeof options;
  const cudaj2k_image* image = nullptr;
  expect_ok(cudaj2k_inspect(stream.data(), stream.size(), &options, &image));
  return {image, cudaj2k_image_free};
}

Handle<cudaj2k_decoder> make_decoder(const cudaj2k_image* image, const cudaj2k_format* format) {
  cudaj2k_decoder* decoder = nullptr;
  expect_ok(cudaj2k_decoder_new(open_device().get(), image, format, &decoder));
  return {decoder, cudaj2k_decoder_free};
}

FrameHandle submit_frame(cudaj2k_encoder* encoder, const cudaj2k_picture& picture, const cudaj2k_rate* rate) {
  cudaj2k_frame* frame = nullptr;
  expect_ok(cudaj2k_encoder_submit(encoder, &picture, rate, &frame));
  return {frame, cudaj2k_frame_free};
}

FrameHandle submit_frame(cudaj2k_decoder* decoder, const Bytes& stream, const cudaj2k_picture& picture) {
  cudaj2k_frame* frame = nullptr;
  expect_ok(cudaj2k_decoder_submit(decoder, stream.data(), stream.size(), &picture, &frame));
  return {frame, cudaj2k_frame_free};
}

FrameHandle transcode_frame(const Bytes& stream, cudaj2k_transcoder_options options) {
  options.struct_size = sizeof options;
  cudaj2k_transcoder* transcoder = nullptr;
  expect_ok(cudaj2k_transcoder_new(open_device().get(), c::read_image_info(stream, {.half_floats = 1}).get(), &options,
                                   &transcoder));
  const Handle<cudaj2k_transcoder> owner(transcoder, cudaj2k_transcoder_free);
  g_assert_cmpuint(cudaj2k_transcoder_depth(transcoder), >, 0);
  cudaj2k_frame* frame = nullptr;
  expect_ok(cudaj2k_transcoder_submit(transcoder, stream.data(), stream.size(), &frame));
  return {frame, cudaj2k_frame_free};
}

Bytes collect_frame(const FrameHandle& frame) {
  const u8* bytes = nullptr;
  size_t size = 0;
  expect_ok(cudaj2k_frame_collect(frame.get(), &bytes, &size));
  return {bytes, bytes + size};
}

Bytes encode(const Image& image, const CFormat& format, const cudaj2k_encoder_options& options,
             const PlaneLayout& plane_layout) {
  const CPicture input(format, image, plane_layout);
  return collect_frame(submit_frame(make_encoder(format, options).get(), input.c));
}

Image decode(const Bytes& stream, const CFormat& format, const PlaneLayout& plane_layout,
             const cudaj2k_decoder_options& options) {
  CPicture output(format, plane_layout);
  collect_frame(
      submit_frame(make_decoder(c::read_image_info(stream, options).get(), &format.c).get(), stream, output.c));
  return output.storage.read_image();
}

Image decode(const Bytes& stream, const cudaj2k_decoder_options& options) {
  const auto info = c::read_image_info(stream, options);
  Image image = decode(stream, CFormat(*info->format), {}, options);
  for (size_t i = 0; i < image.size(); ++i) {
    image[i] = crop_component(image[i], {{0, info->sizes[i].width}, {0, info->sizes[i].height}});
  }
  return image;
}

}  // namespace j2k::test::c
