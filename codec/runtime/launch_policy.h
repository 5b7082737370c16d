// Selects the thread that processes a submitted frame, as std::launch does.
#pragma once

#include <cstdint>

namespace j2k {

enum class LaunchPolicy : uint8_t {
  // One of the codec's worker threads processes the frame.
  async,
  // As `async`, but the frame waits for the codec's present scratch memory instead of adding to it. An allocation
  // stalls every stream of the process, which takes longer than a short backlog.
  queued,
  // The thread that waits for the frame processes it. That avoids two wake-ups, of a worker and then of the waiter.
  // The future is deferred, so it cannot be polled, and no wait may overlap the codec's destructor.
  deferred,
};

}  // namespace j2k
