#include "bench/parallel.h"

#include <future>
#include <vector>

namespace j2k::bench {

void run_in_parallel(size_t thread_count, const std::function<void(size_t)>& function) {
  std::vector<std::future<void>> futures(thread_count);
  for (size_t i = 0; i < thread_count; ++i) futures[i] = std::async(std::launch::async, std::cref(function), i);
  for (auto& future : futures) future.get();
}

}  // namespace j2k::bench
