// Generates picture metadata in which each field is specified or not at random.
#pragma once

#include "codec/api/picture_metadata.h"
#include "tests/support/image.h"

namespace j2k::test {

inline PictureMetadata make_random_metadata(Random& random) {
  const auto draw_enum = [&]<class Enum>(Enum last) {
    return static_cast<Enum>(random.next_int(0, static_cast<u32>(last)));
  };
  const auto draw_u16 = [&] {
    return random.pick<u16>({0, kUnspecifiedCode, 65535, static_cast<u16>(random.next_int(0, 65535))});
  };
  PictureMetadata metadata{draw_enum(ColorModel::cielab),
                           draw_u16(),
                           draw_u16(),
                           draw_u16(),
                           draw_enum(ColorRange::full),
                           draw_enum(ChromaSite::alternate),
                           draw_enum(Scan::mixed),
                           draw_enum(PictureUnit::field)};
  if (random.one_in(2)) {
    metadata.mastering_display = {{}, UINT32_MAX - draw_u16(), draw_u16()};
    for (u16& coordinate : metadata.mastering_display->chromaticities) coordinate = draw_u16();
  }
  if (random.one_in(2)) metadata.content_light_level = {draw_u16(), draw_u16()};
  return metadata;
}

}  // namespace j2k::test
