// The kernel launches of one CUDA stream. Consecutive launches are submitted together, as one CUDA graph.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace j2k {

inline constexpr int kHighPriority = -2, kMediumPriority = -1, kLowPriority = 0;

inline std::vector<std::byte> copy_object_bytes(const void* object, size_t bytes) {
  return {static_cast<const std::byte*>(object), static_cast<const std::byte*>(object) + bytes};
}

// The function's parameters are an object, of which `arguments` has the bytes, and `count`.
struct KernelLaunch {
  const char* name;
  const void* function;
  int priority;
  uint32_t threads_per_block;
  uint32_t block_count_x, block_count_y;
  std::vector<std::byte> arguments;
  uint32_t count;

  bool operator==(const KernelLaunch&) const = default;
};

// A graph takes one driver call instead of one for each kernel, and shortens the gaps between its kernels. There is a
// graph for each sequence of functions. Its grids and arguments are updated as they change.
// The caller makes the context current. Failures throw Error.
class LaunchQueue {
 public:
  explicit LaunchQueue(cudaStream_t stream) : stream_(stream) {}

  void add_launch(KernelLaunch launch) { pending_launches_.push_back(std::move(launch)); }
  // Submits the pending launches. Returns the stream, to which other work may then be added.
  cudaStream_t flush();

 private:
  struct Graph {
    explicit Graph(std::vector<KernelLaunch> initial_launches);

    std::vector<KernelLaunch> launches;  // Those that `executable` has.
    std::vector<cudaGraphNode_t> nodes;
    std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph{nullptr, cudaGraphDestroy};
    std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> executable{nullptr, cudaGraphExecDestroy};
  };

  // Returns the graph of the pending launches' functions, or null if the device has no memory for it.
  Graph* acquire_graph();
  void launch_graph(Graph& graph);

  cudaStream_t stream_;
  std::vector<KernelLaunch> pending_launches_;
  std::vector<Graph> graphs_;  // The oldest is first.
};

}  // namespace j2k
