// Checks the packet header bit reader against a reference writer that writes one bit at a time.
#include "codec/tier2/header_bits.h"

#include <glib.h>

#include <vector>

#include "tests/support/backend.h"
#include "tests/unit/reference/packet_reference.h"

namespace j2k::test {
namespace {

using packet_reference::StuffingWriter;

struct HeaderField {
  enum class Kind : u8 { number, zeros, ones };

  Kind kind;
  u32 bit_count;  // The bit count of a number, or the maximum length of a run.
  u32 value;

  static HeaderField make_random(Random& random) {
    const Kind kind = random.pick({Kind::number, Kind::zeros, Kind::ones});
    const u32 bit_count = random.next_int(1, kind == Kind::number ? 32 : random.pick({3U, 20U, 200U}));
    if (kind != Kind::number) return {kind, bit_count, random.next_int(0, bit_count)};
    return {kind, bit_count, (random.one_in(2) ? ~0U : random.next_int(0, ~0U - 1)) >> (32 - bit_count)};
  }

  void write(StuffingWriter& writer) const {
    if (kind == Kind::number) return writer.write_bits(value, bit_count);
    for (u32 bit = 0; bit < value; ++bit) writer.write_bits(kind == Kind::ones ? 1 : 0, 1);
    if (value < bit_count) writer.write_bits(kind == Kind::ones ? 0 : 1, 1);
  }
  u32 read(HeaderBitReader& bits) const {
    return kind == Kind::number ? bits.read(bit_count)
           : kind == Kind::ones ? bits.read_run<true>(bit_count)
                                : bits.read_run<false>(bit_count);
  }
};

// The reader loads bytes past the end of the header, and those need not follow the stuffing rule.
const TestCase kHeaderBitsArbitraryTrailingBytes("/header-bits/arbitrary-trailing-bytes", [] {
  for (const u32 seed : get_seeds(0, 20'000)) {
    Random random(seed);
    std::vector<HeaderField> fields(random.next_int(1, 12));
    StuffingWriter writer;
    for (HeaderField& field : fields) (field = HeaderField::make_random(random)).write(writer);
    Bytes bytes = writer.finish();
    const size_t header_bytes = bytes.size();
    for (u32 trailing_byte_count = random.next_int(0, 20); trailing_byte_count > 0; --trailing_byte_count)
      bytes.push_back(random.one_in(2) ? 0xFF : random.next_int(0, 255));

    HeaderBitReader bits(bytes);
    for (const HeaderField& field : fields) {
      if (random.one_in(2)) bits.refill();
      g_assert_cmpuint(field.read(bits), ==, field.value);
    }
    g_assert_false(bits.has_overrun());
    g_assert_cmpuint(bits.finish(), ==, header_bytes);
  }
});

}  // namespace
}  // namespace j2k::test
