// Tests conversion and scaling through the C API.
#include "tests/support/reference/conversion.h"
#include "tests/integration/library/c_api_wrappers.h"

namespace j2k::test::c {
namespace {

constexpr PictureMetadata kBt709Video{ColorModel::yuv,     kPrimariesBt709,  kTransferBt709,   kMatrixBt709,
                                      ColorRange::limited, ChromaSite::left, Scan::progressive};

CFormat make_ycbcr_format(u32 width, u32 height, u32 sub_y) {
  return {width,
          height,
          {{.plane = 0, .depth = 8},
           {.plane = 1, .depth = 8, .sub_x = 2, .sub_y = sub_y},
           {.plane = 2, .depth = 8, .sub_x = 2, .sub_y = sub_y}},
          CUDAJ2K_COLOR_YCBCR};
}

const TestCase kLibraryEncoderConversion("/library/conversion/encoder", [] {
  Random random(0);
  const CFormat input = make_ycbcr_format(32, 18, 2), coded = make_ycbcr_format(48, 36, 1);
  const PictureDescription source{input.to_picture_format(), kBt709Video},
      target{coded.to_picture_format(), kBt709Video};
  const Image image = make_image(source.format, Content::scene, random);
  cudaj2k_encoder_options options{.profile = CUDAJ2K_PROFILE_IMF, .frames = 24, .coded_size = {48, 36}};
  g_assert_cmpint(compute_peak_error(decode(encode(image, input, options)),
                                     convert_by_reference(image, source, target, {0, 5, 48, 26})),
                  <=, 1);
  options.picture_area = {2, 0, 40, 36};
  g_assert_cmpint(compute_peak_error(decode(encode(image, input, options)),
                                     convert_by_reference(image, source, target, {2, 0, 40, 36})),
                  <=, 1);

  const Bytes cinema = encode(image, input, {.profile = CUDAJ2K_PROFILE_DCI, .frames = 24, .coded_size = {64, 36}});
  const PictureDescription xyz{make_planar_c_format(64, 36, 3, 12).to_picture_format(), kXyzMetadata};
  g_assert_cmpuint(read_image_info(cinema)->metadata->color, ==, CUDAJ2K_COLOR_XYZ);
  g_assert_cmpfloat(compute_psnr(decode(cinema), convert_by_reference(image, source, xyz, {0, 0, 64, 36})), >, 70);
});

const TestCase kLibraryDecoderConversion("/library/conversion/decoder", [] {
  Random random(0);
  const CFormat input = make_ycbcr_format(32, 18, 2), output = make_planar_c_format(40, 18, 3, 10, CUDAJ2K_COLOR_RGB);
  const PictureDescription source{input.to_picture_format(), kBt709Video};
  const Image image = make_image(source.format, Content::scene, random);
  const Bytes stream = encode(image, input);
  PictureDescription target{output.to_picture_format(),
                            {ColorModel::rgb, kPrimariesBt709, kTransferBt709, kMatrixIdentity, ColorRange::full}};
  g_assert_cmpint(
      compute_peak_error(decode(stream, output), convert_by_reference(image, source, target, {4, 0, 32, 18})), <=, 1);

  const cudaj2k_metadata wide_gamut{.struct_size = sizeof wide_gamut, .primaries = kPrimariesBt2020};
  target.metadata.primaries = kPrimariesBt2020;
  const Image result = decode(stream, output, {}, {.output_metadata = &wide_gamut, .picture_area = {0, 0, 40, 18}});
  g_assert_cmpint(compute_peak_error(result, convert_by_reference(image, source, target, {0, 0, 40, 18})), <=, 1);
});

}  // namespace
}  // namespace j2k::test::c
