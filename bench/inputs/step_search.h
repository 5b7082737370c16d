// Quantiser step search, which substitutes for the rate control that nvJPEG2000 lacks.
#pragma once

#include <cstddef>
#include <functional>

namespace j2k::bench {

// Returns a quantiser step for which `get_size_for_step` is at most 1% below `target_bytes`, starting from
// `quant_step`. If the search finds none, returns the tested step with the largest size within `target_bytes`.
double find_quant_step(const std::function<size_t(double)>& get_size_for_step, size_t target_bytes, double quant_step);

}  // namespace j2k::bench
