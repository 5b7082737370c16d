// Tests the metadata, the file labels and the memory limit of the C API.
#include <cstring>

#include "codec/api/file_header.h"
#include "tests/integration/library/c_api_wrappers.h"
#include "tests/support/boxes.h"

namespace j2k::test::c {
namespace {

Bytes encode_flat_frame(const CFormat& format, const cudaj2k_encoder_options& options = {}, double level = 0.25) {
  return encode(make_flat_image(format.to_picture_format(), level), format, options);
}

Bytes wrap_in_jp2_file(const Bytes& header_boxes, const Bytes& stream) {
  return join({make_jp2_box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}), make_jp2_box("jp2h", header_boxes),
               make_jp2_box("jp2c", stream)});
}

const TestCase kLibraryMetadataColorModel("/library/metadata/color-model", [] {
  for (const u32 color : {CUDAJ2K_COLOR_UNKNOWN, CUDAJ2K_COLOR_RGB, CUDAJ2K_COLOR_YCBCR, CUDAJ2K_COLOR_XYZ}) {
    const CFormat format = make_planar_c_format(16, 8, 3, 10, color);
    const Bytes stream = encode_flat_frame(format, {.mct = CUDAJ2K_MCT_OFF});
    const auto image = read_image_info(stream);
    g_assert_true(image->format->color == color && image->metadata->color == color);
    g_assert_cmpint(compute_peak_error(decode(stream, format), make_flat_image(format.to_picture_format(), 0.25)), ==,
                    0);
  }
});

const TestCase kLibraryMetadataRoundTrip("/library/metadata/round-trip-and-overrides", [] {
  cudaj2k_metadata metadata{sizeof metadata,
                            CUDAJ2K_COLOR_YCBCR,
                            9,
                            16,
                            9,
                            CUDAJ2K_RANGE_LIMITED,
                            CUDAJ2K_CHROMA_TOP_LEFT,
                            CUDAJ2K_SCAN_BOTTOM_FIELD_FIRST,
                            CUDAJ2K_UNIT_FIELD,
                            {1, 2, 3, 4, 5, 6, 7, 8},
                            10'000'000,
                            50,
                            1000,
                            400};
  const Bytes stream = encode_flat_frame(make_planar_c_format(16, 8, 3, 8), {.metadata = &metadata}, 1);
  g_assert_cmpmem(read_image_info(stream)->metadata, sizeof metadata, &metadata, sizeof metadata);
  const cudaj2k_metadata overrides{.struct_size = sizeof overrides,
                                   .transfer = 18,
                                   .range = CUDAJ2K_RANGE_FULL,
                                   .scan = CUDAJ2K_SCAN_TOP_FIELD_FIRST};
  metadata.transfer = overrides.transfer, metadata.range = overrides.range, metadata.scan = overrides.scan;
  g_assert_cmpmem(read_image_info(stream, {.overrides = &overrides})->metadata, sizeof metadata, &metadata,
                  sizeof metadata);
});

const TestCase kLibraryMetadataRangeSetsScaling("/library/metadata/range-sets-scaling", [] {
  const Bytes white = encode_flat_frame(make_planar_c_format(16, 8, 3, 8, CUDAJ2K_COLOR_YCBCR), {}, 1);
  const CFormat deeper = make_planar_c_format(16, 8, 3, 10, CUDAJ2K_COLOR_YCBCR);
  const cudaj2k_metadata full_range{.struct_size = sizeof full_range, .range = CUDAJ2K_RANGE_FULL};
  g_assert_cmpint(decode(white, deeper)[0].samples[0], ==, 1020);
  g_assert_cmpint(decode(white, deeper, {}, {.overrides = &full_range})[0].samples[0], ==, 1023);
});

const TestCase kLibraryMetadataCinemaInput("/library/metadata/cinema-input", [] {
  const CFormat format = make_planar_c_format(32, 32, 3, 12, CUDAJ2K_COLOR_RGB);
  const cudaj2k_metadata p3{.struct_size = sizeof p3, .primaries = 11, .transfer = CUDAJ2K_TRANSFER_GAMMA_2_6};
  const Bytes stream = encode_flat_frame(format, {.profile = CUDAJ2K_PROFILE_DCI, .frames = 24, .metadata = &p3}, 1);
  const Image white = decode(stream);
  for (size_t c = 0; const i32 code : {3794, 3960, 3890})  // The reference white of SMPTE RP 431-2.
    g_assert_cmpint(std::abs(white[c++].samples[0] - code), <=, 1);
  const cudaj2k_metadata rgb{.struct_size = sizeof rgb, .color = CUDAJ2K_COLOR_RGB};
  g_assert_cmpuint(read_image_info(stream, {.overrides = &rgb})->format->color, ==, CUDAJ2K_COLOR_RGB);
  g_assert_cmpint(compute_peak_error(decode(stream, format, {}, {.overrides = &rgb}), white), ==, 0);
});

const TestCase kLibraryMetadataInvalid("/library/metadata/invalid", [] {
  const std::pair<const char*, cudaj2k_metadata> cases[] = {{"value of metadata.color", {.color = 8}},
                                                            {"value of metadata.scan", {.scan = 6}},
                                                            {"metadata.primaries of 65536", {.primaries = 65536}},
                                                            {"must be equal", {.color = CUDAJ2K_COLOR_YCBCR}},
                                                            {"metadata.matrix is 1", {.matrix = 1}},
                                                            {"transfer code 16", {.transfer = 16}}};
  const CFormat format = make_planar_c_format(32, 32, 3, 12, CUDAJ2K_COLOR_RGB);
  for (auto [substring, metadata] : cases) {
    metadata.struct_size = sizeof metadata;
    const cudaj2k_encoder_options options{
        .struct_size = sizeof options, .profile = CUDAJ2K_PROFILE_DCI, .frames = 24, .metadata = &metadata};
    cudaj2k_encoder* encoder = nullptr;
    expect_status(CUDAJ2K_INVALID_ARGUMENT, substring,
                  cudaj2k_encoder_new(open_device().get(), &format.c, &options, &encoder));
  }
});

const TestCase kLibraryFileLabels("/library/file-labels", [] {
  const Bytes stream = encode_flat_frame(make_planar_c_format(16, 8, 4, 8));
  const auto inspect_file = [&](u8 color_space, const Bytes& other_boxes = {}) {
    return read_image_info(
        wrap_in_jp2_file(join({make_jp2_box("colr", {1, 0, 0, 0, 0, 0, color_space}), other_boxes}), stream));
  };
  const auto cmyk = inspect_file(12);
  g_assert_true(cmyk->metadata->color == CUDAJ2K_COLOR_CMYK && cmyk->format->color == CUDAJ2K_COLOR_UNKNOWN);
  g_assert_true(cmyk->format->component_count == 4 && cmyk->alpha == CUDAJ2K_ALPHA_NONE &&
                cmyk->icc_profile == nullptr);
  g_assert_cmpstr(inspect_file(11)->other_color_space, ==, "CMY");
  const auto romm = inspect_file(21, make_jp2_box("cdef", {0, 1, 0, 3, 0, 2, 0, 0}));
  g_assert_true(romm->alpha == CUDAJ2K_ALPHA_PREMULTIPLIED && romm->metadata->primaries == 0 && !romm->color_from_file);
  g_assert_true(romm->icc_profile_size > 128 && std::memcmp(romm->icc_profile + 36, "acsp", 4) == 0);
  g_assert_true(inspect_file(16)->color_from_file);
});

const TestCase kLibraryBareCodestreamOfFile("/library/bare-codestream-of-file", [] {
  const CFormat format = make_planar_c_format(16, 8, 3, 8);
  const Image source = make_flat_image(format.to_picture_format(), 0.25);
  const Bytes stream = encode(source, format);
  PictureFormat ycbcr = format.to_picture_format();
  ycbcr.color = ColorModel::yuv;
  const PictureMetadata bt709{ColorModel::yuv, kPrimariesBt709, kTransferBt709, kMatrixBt709, ColorRange::limited};
  const auto image = read_image_info(join({write_file_header({ycbcr, bt709}, true), make_jp2_box("jp2c", stream)}));
  g_assert_cmpuint(image->format->color, ==, CUDAJ2K_COLOR_YCBCR);
  CPicture output(format);
  collect_frame(submit_frame(make_decoder(image.get(), &format.c).get(), stream, output.c));
  g_assert_cmpint(compute_peak_error(output.storage.read_image(), source), ==, 0);
});

const TestCase kLibraryMaxDeviceMemory("/library/max-device-memory", [] {
  const CFormat format = make_planar_c_format(64, 64, 1, 8);
  CPicture picture(format, make_flat_image(format.to_picture_format(), 0.25));
  const Bytes stream = encode_flat_frame(format, {.max_device_memory = 64 << 20});
  decode(stream, {.max_device_memory = 64 << 20});
  for (const FrameHandle& frame :
       {submit_frame(make_encoder(format, {.max_device_memory = 1000}).get(), picture.c),
        submit_frame(make_decoder(read_image_info(stream, {.max_device_memory = 1000}).get(), &format.c).get(), stream,
                     picture.c)}) {
    expect_status(CUDAJ2K_DEVICE_FAILED, "memory", cudaj2k_frame_collect(frame.get(), nullptr, nullptr));
  }
});

}  // namespace
}  // namespace j2k::test::c
