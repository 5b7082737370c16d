// A device that fails the test if it is used. A test overrides the calls that it expects.
#pragma once

#include <glib.h>

#include "codec/runtime/device.h"

namespace j2k::test {

class StubDevice : public Device {
 public:
  bool is_host() const override { return false; }
  unsigned get_optimal_stream_count() const override { return 1; }
  Allocation allocate(size_t /*bytes*/) override { g_error("unexpected call to allocate()"); }
  Allocation allocate_pinned(size_t /*bytes*/) override { g_error("unexpected call to allocate_pinned()"); }
  std::unique_ptr<Stream> make_stream(Stats& /*stats*/) override { g_error("unexpected call to make_stream()"); }
};

}  // namespace j2k::test
