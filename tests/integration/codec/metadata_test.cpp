// Tests the text of the COM segment, and the order in which the sources of metadata are believed.
#include <glib.h>

#include "codec/syntax/metadata_segment.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/random_metadata.h"

namespace j2k::test {
namespace {

const TestCase kMetadataTextRoundTrip("/metadata/text/round-trip", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_Y444, 8, 8);
  for (const u32 seed : get_seeds(0, 200)) {
    Random random(seed);
    EncoderSettings settings;
    settings.metadata = make_random_metadata(random);
    const std::string text = format_metadata_text(settings.metadata);
    for (const char character : text) g_assert_true(g_ascii_isprint(character));
    g_assert_true(parse_metadata_text(text).value_or(PictureMetadata{}) == settings.metadata);
    if (seed % 10 != 0) continue;
    g_assert_true(read_image_info(encode(make_flat_image(format, 0), format, settings)).labels.segment ==
                  settings.metadata);
  }
});

// Stored files contain this text, so it must not change.
const TestCase kMetadataTextFormat("/metadata/text/format", [] {
  const PictureMetadata metadata{ColorModel::yuv,
                                 9,
                                 16,
                                 9,
                                 ColorRange::limited,
                                 ChromaSite::top_left,
                                 Scan::bottom_field_first,
                                 PictureUnit::field,
                                 MasteringDisplay{{1, 2, 3, 4, 5, 6, 7, 8}, 10'000'000, 50},
                                 ContentLightLevel{1000, 400}};
  g_assert_true(format_metadata_text(metadata) ==
                "cudaj2k:1 model=ycbcr primaries=9 transfer=16 matrix=9 range=limited chroma=top-left scan=bff "
                "unit=field mastering=1:2:3:4:5:6:7:8:10000000:50 light=1000:400");
  g_assert_true(format_metadata_text({}).empty());
});

const TestCase kMetadataTextForeignAndInvalid("/metadata/text/foreign-and-invalid", [] {
  for (const char* text : {"", "Created by OpenJPEG", "cudaj2k:2 model=rgb", "cudaj2k:10 model=rgb", " cudaj2k:1"})
    g_assert_false(parse_metadata_text(text).has_value());
  for (const char* field :
       {"model=RGB", "model", "future=1", "=", "", "primaries=", "primaries=65536", "primaries=-1", "transfer=1x",
        "matrix=1:2", "light=1", "light=1:2:3", "mastering=1:2:3:4:5:6:7:8:9", "scan=\xFF"}) {
    g_assert_true(parse_metadata_text(std::string("cudaj2k:1 ") + field + " range=full") ==
                  PictureMetadata{.range = ColorRange::full});
  }
});

const TestCase kMetadataResolveOrder("/metadata/resolve/order", [] {
  ImageLabels image;
  ExternalLabels external;
  const std::array sources{&external.overrides, &image.segment, &external.container, &image.boxes, &image.profile};
  for (u16 code = 100; PictureMetadata* source : sources) source->primaries = code++;
  image.profile.transfer = kTransferBt709;
  for (PictureMetadata* source : sources) {
    const PictureMetadata result = resolve_metadata(image, external);
    g_assert_cmpuint(result.primaries, ==, source->primaries);
    g_assert_cmpuint(result.transfer, ==, kTransferBt709);  // Each field is resolved separately.
    source->primaries = kUnspecifiedCode;
  }
  g_assert_true(resolve_metadata({}) == PictureMetadata{});
});

const TestCase kMetadataResolveMovieIgnoresBoxes("/metadata/resolve/movie-ignores-boxes", [] {
  const PictureMetadata sycc{ColorModel::yuv, kPrimariesBt709, kTransferSrgb, kMatrixBt601, ColorRange::full};
  ImageLabels image;
  image.boxes = sycc;
  g_assert_true(resolve_metadata(image) == sycc);
  g_assert_true(resolve_metadata(image, {{}, {}, false}) == PictureMetadata{ColorModel::yuv});
});

const TestCase kMetadataResolveContradictions("/metadata/resolve/contradictions", [] {
  using enum ColorModel;
  const PictureMetadata bt709{yuv, kPrimariesBt709, kTransferBt709, kMatrixBt709, ColorRange::limited};
  const auto resolve_model = [](ColorModel coded, ColorModel segment, ColorModel container, ColorModel requested) {
    return resolve_metadata({coded, {segment}, {}, {}}, {{requested}, {container}}).model;
  };
  g_assert_true(resolve_model(unknown, yuv, rgb, unknown) == yuv);
  g_assert_true(resolve_model(unknown, yuv, unknown, rgb) == rgb);
  g_assert_true(resolve_model(unknown, unknown, yuv, unknown) == yuv);
  g_assert_true(resolve_model(gray, rgb, rgb, rgb) == gray);
  g_assert_true(resolve_model(yuv, rgb, rgb, xyz) == yuv);
  g_assert_true(resolve_model(rgb, unknown, yuv, yuv) == rgb);
  // A container that names another model gives no colour fields, but its scan still counts.
  PictureMetadata container = bt709;
  container.scan = Scan::top_field_first;
  g_assert_true(resolve_metadata({rgb, {}, {}, {}}, {{}, container}) ==
                PictureMetadata({.model = rgb, .scan = container.scan}));
  g_assert_true(resolve_metadata({rgb, {}, {rgb}, kXyzMetadata}, {{}, bt709}) == kXyzMetadata);
});

}  // namespace
}  // namespace j2k::test
