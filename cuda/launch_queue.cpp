#include "cuda/launch_queue.h"

#include <algorithm>
#include <array>
#include <nvtx3/nvtx3.hpp>
#include <string>
#include <utility>

#include "cuda/context.h"

namespace j2k {
namespace {

constexpr size_t kMinGraphLaunchCount = 3;
// Batches differ in their frame count, and in the kernels that their frames' rate control needs.
constexpr size_t kMaxGraphCount = 64;

// The runtime's description of a launch, into which it points.
class NodeParameters {
 public:
  explicit NodeParameters(KernelLaunch& launch)
      : pointers_{launch.arguments.data(), &launch.count},
        parameters_{.func = const_cast<void*>(launch.function),
                    .gridDim = {launch.block_count_x, launch.block_count_y},
                    .blockDim = {launch.threads_per_block},
                    .sharedMemBytes = 0,
                    .kernelParams = pointers_.data(),
                    .extra = nullptr} {}
  NodeParameters(const NodeParameters&) = delete;
  NodeParameters& operator=(const NodeParameters&) = delete;

  const cudaKernelNodeParams* get() const { return &parameters_; }

 private:
  std::array<void*, 2> pointers_;
  cudaKernelNodeParams parameters_;
};

cudaLaunchAttribute make_priority_attribute(const KernelLaunch& launch) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributePriority;
  attribute.val.priority = launch.priority;
  return attribute;
}

void launch_directly(KernelLaunch& launch, cudaStream_t stream) {
  const nvtx3::scoped_range range{launch.name};
  const NodeParameters node(launch);
  cudaLaunchAttribute priority = make_priority_attribute(launch);
  const cudaLaunchConfig_t config{node.get()->gridDim, node.get()->blockDim, 0, stream, &priority, 1};
  if (const cudaError_t status = cudaLaunchKernelExC(&config, launch.function, node.get()->kernelParams);
      status != cudaSuccess) {
    check_cuda(status, (std::string("to launch the kernel ") + launch.name).c_str());
  }
}

}  // namespace

cudaStream_t LaunchQueue::flush() try {
  if (Graph* graph = pending_launches_.size() >= kMinGraphLaunchCount ? acquire_graph() : nullptr) {
    launch_graph(*graph);
  } else {
    for (KernelLaunch& launch : pending_launches_) launch_directly(launch, stream_);
  }
  pending_launches_.clear();
  return stream_;
} catch (...) {
  pending_launches_.clear();
  graphs_.clear();
  cudaStreamSynchronize(stream_);  // The caller may release the memory of earlier launches.
  throw;
}

LaunchQueue::Graph* LaunchQueue::acquire_graph() try {
  const auto get_key = [](const KernelLaunch& launch) { return std::pair(launch.function, launch.priority); };
  for (Graph& graph : graphs_) {
    if (std::ranges::equal(graph.launches, pending_launches_, {}, get_key, get_key)) return &graph;
  }
  if (graphs_.size() == kMaxGraphCount) graphs_.erase(graphs_.begin());
  return &graphs_.emplace_back(pending_launches_);
} catch (const Error& error) {
  if (!error.is_out_of_memory()) throw;
  return nullptr;
}

void LaunchQueue::launch_graph(Graph& graph) {
  const nvtx3::scoped_range range{"graph"};
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    KernelLaunch& launch = graph.launches[index];
    if (launch == pending_launches_[index]) continue;
    launch = std::move(pending_launches_[index]);
    check_cuda(
        cudaGraphExecKernelNodeSetParams(graph.executable.get(), graph.nodes[index], NodeParameters(launch).get()),
        "to update a kernel in a graph");
  }
  check_cuda(cudaGraphLaunch(graph.executable.get(), stream_), "to launch a graph");
}

LaunchQueue::Graph::Graph(std::vector<KernelLaunch> initial_launches) : launches(std::move(initial_launches)) {
  cudaGraph_t graph_handle = nullptr;
  check_cuda(cudaGraphCreate(&graph_handle, 0), "to create a graph");
  graph.reset(graph_handle);
  cudaGraphNode_t node = nullptr;
  for (KernelLaunch& launch : launches) {
    cudaGraphNode_t previous_node = node;
    check_cuda(cudaGraphAddKernelNode(&node, graph_handle, &previous_node, previous_node != nullptr ? 1 : 0,
                                      NodeParameters(launch).get()),
               "to add a kernel to a graph");
    const cudaLaunchAttribute priority = make_priority_attribute(launch);
    check_cuda(cudaGraphKernelNodeSetAttribute(node, priority.id, &priority.val), "to set a kernel's priority");
    nodes.push_back(node);
  }
  cudaGraphExec_t executable_handle = nullptr;
  check_cuda(cudaGraphInstantiate(&executable_handle, graph_handle, cudaGraphInstantiateFlagUseNodePriority),
             "to instantiate a graph");
  executable.reset(executable_handle);
}

}  // namespace j2k
