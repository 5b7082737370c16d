// The order in which a GPU schedules the pending kernels of different batches.
#pragma once

#include <cstdint>

namespace j2k {

enum class KernelPriority : uint8_t {
  // A small launch would queue behind other batches' large ones and delay its batch, although it needs few resources.
  // So it has `high` priority, and a large launch lies between the other two.
  by_size,
  high,  // The kernel's input is still in the cache.
  low,   // The kernel runs for milliseconds, and would delay the short kernels that prepare other batches.
};

}  // namespace j2k
