// Adding graph nodes of each kind, and reading and changing their parameters.

#include <algorithm>
#include <climits>
#include <set>

#include "sim/cuda/host/graph_update.h"
#include "sim/cuda/host/kernels.h"
#include "sim/cuda/host/transfers.h"
#include "sim/cuda/runtime/api.h"
#include "sim/model/blocks_as_clusters.h"

namespace {

using MakeTask = std::function<Task()>;

struct NewNode {
  cudaGraphNode_t* handle;
  cudaGraph_t graph;
  const cudaGraphNode_t* dependencies;
  size_t count;
  const cudaGraphEdgeData* edgeData = nullptr;
};

cudaError_t addNode(const NewNode& node, const MakeTask& make) {
  return deviceCall([&] {
    require(node.handle != nullptr && (node.count == 0 || node.dependencies != nullptr));
    Graph& graph = Graph::from(node.graph);
    const std::span dependencies(node.dependencies, node.count);
    // Making the task may take a child graph from the program, so these are checked first.
    std::set<const Node*> earlier;
    for (cudaGraphNode_t one : dependencies) require(earlier.insert(&graph.own(one)).second);
    Task task = make();
    graph.checkNew(task);
    *node.handle = graph.add(std::move(task), dependencies, node.edgeData).handle();
  });
}

void copyAttributes(KernelTask& to, const KernelTask& from) {
  for (const cudaLaunchAttribute& attribute : std::vector(from.attributes)) {
    setLaunchAttribute(to, attribute);
  }
  to.launch.priority = from.launch.priority;  // which may be a captured stream's
}

void replaceTask(Node& node, Task task) {
  require(task.index() == node.task.index());
  require(node.type() < cudaGraphNodeTypeMemAlloc, cudaErrorNotSupported);
  if (auto* kernel = std::get_if<KernelTask>(&task)) copyAttributes(*kernel, node.as<KernelTask>());
  node.task = std::move(task);
}

cudaError_t setNode(cudaGraphNode_t node, const MakeTask& make) {
  return deviceCall([&] { replaceTask(Node::from(node), make()); });
}

bool isOneRow(const CopyTask& copy) { return copy.box.height == 1 && copy.box.depth == 1; }

cudaError_t setNode(cudaGraphExec_t exec, cudaGraphNode_t node, const MakeTask& make) {
  return deviceCall([&] {
    Node& held = context().graphExecs[exec].nodeFor(node);
    Task task = make();
    if (const auto* child = std::get_if<ChildGraphTask>(&task)) {
      const unsigned long long flags = context().graphExecs[exec].flags;
      return require(update(*held.as<ChildGraphTask>().graph, *child->graph, flags).result ==
                     cudaGraphExecUpdateSuccess);
    }
    if (const auto* copy = std::get_if<CopyTask>(&task)) {
      require(isOneRow(*copy) && isOneRow(held.as<CopyTask>()));
    } else if (const auto* fill = std::get_if<FillTask>(&task)) {
      require(fill->box.bytes() > 0);
    }
    require(task.index() == held.task.index());
    require(mayReplace(held.task, task));
    replaceTask(held, std::move(task));
  });
}

// Each kind's parameters come in two versions, with the same members.
template <class Parameters>
Task kernelOf(const Parameters& p) {
  return kernelTask(modules().kernel(p.func), {p.gridDim, p.blockDim, p.sharedMemBytes},
                    p.kernelParams, p.extra);
}

template <class Parameters>
Task hostFunctionOf(const Parameters& p) {
  require(p.fn != nullptr);
  return HostTask{p.fn, p.userData};
}

template <class Parameters>
Task allocationOf(Parameters& p) {
  require(p.bytesize > 0 && deviceIdOf(p.poolProps.location) == 0);
  require(p.poolProps.handleTypes == cudaMemHandleTypeNone);
  require(p.accessDescCount == 0 || p.accessDescs != nullptr);
  for (const cudaMemAccessDesc& access : std::span(p.accessDescs, p.accessDescCount)) {
    require(deviceIdOf(access.location) == 0 && access.flags == cudaMemAccessFlagsProtReadWrite);
  }
  auto allocation = OrderedAllocation::forGraph(context().memory, p.bytesize, context().graphPool);
  p.dptr = pointerTo(allocation->address());
  return AllocateTask{std::move(allocation)};
}

Task freeOf(void* pointer) {
  auto allocation = required(context().memory.startingAt(addressOf(pointer))).ordered.lock();
  require(allocation != nullptr && &allocation->pool() == context().graphPool.get());
  return FreeTask{std::move(allocation)};
}

Task childOf(cudaGraph_t handle) {
  require(Graph::from(handle).isCopyable(), cudaErrorNotSupported);
  return ChildGraphTask{Graph::from(handle).clone()};
}

Task movedChildOf(cudaGraph_t handle) {
  Graph& graph = Graph::from(handle);
  require(!graph.isBeingCaptured && std::exchange(graph.isOwnedByProgram, false));
  return ChildGraphTask{std::shared_ptr<Graph>(&graph)};
}

Task conditionalOf(cudaConditionalNodeParams& p) {
  const unsigned most = p.type == cudaGraphCondTypeIf      ? 2
                        : p.type == cudaGraphCondTypeWhile ? 1
                                                           : UINT_MAX;
  require(p.type <= cudaGraphCondTypeSwitch && p.size >= 1 && p.size <= most);
  ConditionalTask task{p.type, context().conditions[p.handle].lock()};
  require(task.condition != nullptr);
  while (task.bodies.size() < p.size)
    task.bodyHandles->push_back(task.bodies.emplace_back(Graph().clone())->handle());
  p.phGraph_out = task.bodyHandles->data();
  return task;
}

cudaKernelNodeAttrID checkedForNodes(cudaKernelNodeAttrID id) {
  require(id != cudaLaunchAttributeIgnore && id != cudaLaunchAttributeSynchronizationPolicy &&
          id <= cudaLaunchAttributeNvlinkUtilCentricScheduling);
  return id;
}

Task recordOf(cudaEvent_t event) { return RecordTask{context().streams.events.share(event)}; }
Task waitOf(cudaEvent_t event) { return WaitTask{context().streams.events.share(event)}; }

Task taskOf(cudaGraphNodeParams& p) {
  switch (p.type) {
    case cudaGraphNodeTypeKernel:
      return kernelOf(p.kernel);
    case cudaGraphNodeTypeMemcpy:
      return copyOf(p.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return fillOf({p.memset.dst, p.memset.pitch, p.memset.value, p.memset.elementSize,
                     p.memset.width, p.memset.height});
    case cudaGraphNodeTypeHost:
      return hostFunctionOf(p.host);
    case cudaGraphNodeTypeGraph:
      return p.graph.ownership == cudaGraphChildGraphOwnershipMove ? movedChildOf(p.graph.graph)
                                                                   : childOf(p.graph.graph);
    case cudaGraphNodeTypeEmpty:
      return EmptyTask{};
    case cudaGraphNodeTypeWaitEvent:
      return waitOf(p.eventWait.event);
    case cudaGraphNodeTypeEventRecord:
      return recordOf(p.eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
      return allocationOf(p.alloc);
    case cudaGraphNodeTypeMemFree:
      return freeOf(p.free.dptr);
    case cudaGraphNodeTypeConditional:
      return conditionalOf(p.conditional);
    default:
      require(p.type < cudaGraphNodeTypeCount);
      fail(cudaErrorNotSupported, "external semaphores are not supported");
  }
}

cudaEvent_t handleOf(const std::shared_ptr<Event>& event) {
  return context().streams.events.handleOf(*event);
}

}  // namespace

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* edgeData, size_t count,
                             cudaGraphNodeParams* p) {
  return addNode({node, graph, after, count, edgeData}, [&] { return taskOf(required(p)); });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned value, unsigned flags) {
  return deviceCall([&] {
    Context& gpu = context();
    require(handle != nullptr && flags <= cudaGraphCondAssignDefault);
    const auto condition = std::make_shared<Condition>(
        Condition{OrderedAllocation::create(gpu.memory, sizeof(uint32_t), gpu.graphPool)});
    if (flags == cudaGraphCondAssignDefault) condition->valueAtLaunch = value;
    Graph::from(graph).conditions.push_back(condition);
    *handle = condition->word->address();
    gpu.conditions[*handle] = condition;
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return addNode({node, graph, after, count}, [] { return EmptyTask{}; });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* p) {
  return setNode(node, [&] { return taskOf(required(p)); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                       cudaGraphNodeParams* p) {
  return setNode(exec, node, [&] { return taskOf(required(p)); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* p) {
  return addNode({node, graph, after, count}, [&] { return kernelOf(required(p)); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* p) {
  return setNode(node, [&] { return kernelOf(required(p)); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* p) {
  return setNode(exec, node, [&] { return kernelOf(required(p)); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* p) {
  return addNode({node, graph, after, count}, [&] { return copyOf(required(p)); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* p) {
  return setNode(node, [&] { return copyOf(required(p)); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* p) {
  return setNode(exec, node, [&] { return copyOf(required(p)); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind kind) {
  return addNode({node, graph, after, count}, [&] { return copyOf(to, from, bytes, kind); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from,
                                           size_t bytes, cudaMemcpyKind kind) {
  return setNode(node, [&] { return copyOf(to, from, bytes, kind); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t exec, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes,
                                               cudaMemcpyKind kind) {
  return setNode(exec, node, [&] { return copyOf(to, from, bytes, kind); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* after, size_t count,
                                           const void* symbol, const void* from, size_t bytes,
                                           size_t offset, cudaMemcpyKind kind) {
  return addNode({node, graph, after, count},
                 [&] { return copyToSymbol(symbol, from, bytes, offset, kind); });
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol,
                                                 const void* from, size_t bytes, size_t offset,
                                                 cudaMemcpyKind kind) {
  return setNode(node, [&] { return copyToSymbol(symbol, from, bytes, offset, kind); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                     const void* symbol, const void* from,
                                                     size_t bytes, size_t offset,
                                                     cudaMemcpyKind kind) {
  return setNode(exec, node, [&] { return copyToSymbol(symbol, from, bytes, offset, kind); });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                             const cudaGraphNode_t* after, size_t count, void* to,
                                             const void* symbol, size_t bytes, size_t offset,
                                             cudaMemcpyKind kind) {
  return addNode({node, graph, after, count},
                 [&] { return copyFromSymbol(to, symbol, bytes, offset, kind); });
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to,
                                                   const void* symbol, size_t bytes, size_t offset,
                                                   cudaMemcpyKind kind) {
  return setNode(node, [&] { return copyFromSymbol(to, symbol, bytes, offset, kind); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                       void* to, const void* symbol, size_t bytes,
                                                       size_t offset, cudaMemcpyKind kind) {
  return setNode(exec, node, [&] { return copyFromSymbol(to, symbol, bytes, offset, kind); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* p) {
  return addNode({node, graph, after, count}, [&] { return fillOf(required(p)); });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* p) {
  return setNode(node, [&] { return fillOf(required(p)); });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const cudaMemsetParams* p) {
  return setNode(exec, node, [&] { return fillOf(required(p)); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* p) {
  return addNode({node, graph, after, count}, [&] { return hostFunctionOf(required(p)); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* p) {
  return setNode(node, [&] { return hostFunctionOf(required(p)); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                           const cudaHostNodeParams* p) {
  return setNode(exec, node, [&] { return hostFunctionOf(required(p)); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t child) {
  return addNode({node, graph, after, count}, [&] { return childOf(child); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return setNode(exec, node, [&] { return childOf(child); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, size_t count,
                                        cudaEvent_t event) {
  return addNode({node, graph, after, count}, [&] { return recordOf(event); });
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return setNode(node, [&] { return recordOf(event); });
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                 cudaEvent_t event) {
  return setNode(exec, node, [&] { return recordOf(event); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                      const cudaGraphNode_t* after, size_t count,
                                      cudaEvent_t event) {
  return addNode({node, graph, after, count}, [&] { return waitOf(event); });
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return setNode(node, [&] { return waitOf(event); });
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               cudaEvent_t event) {
  return setNode(exec, node, [&] { return waitOf(event); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count,
                                     cudaMemAllocNodeParams* p) {
  return addNode({node, graph, after, count}, [&] { return allocationOf(required(p)); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count, void* pointer) {
  return addNode({node, graph, after, count}, [&] { return freeOf(pointer); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* p) {
  return deviceCall([&] {
    Node& node = Node::from(handle);
    Launch& launch = node.as<KernelTask>().launch;
    Kernel& kernel = modules().kernel(node.as<KernelTask>().kernel.get());
    node.arguments.clear();
    for (const KernelParameter& parameter : kernel.info().parameters) {
      node.arguments.push_back(&launch.parameters[parameter.offset]);
    }
    const Dim3 grid = givenGrid(kernel.info(), launch);
    const bool wantsStub = kernel.hostStub != nullptr && !threadState().inDriverCall;
    required(p) = {wantsStub ? const_cast<void*>(kernel.hostStub) : &kernel,
                   {grid.x, grid.y, grid.z},
                   {launch.block.x, launch.block.y, launch.block.z},
                   launch.dynamicSharedBytes,
                   node.arguments.data()};
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  return deviceCall([&] {
    const KernelTask& task = Node::from(node).as<KernelTask>();
    const auto found =
        std::ranges::find(task.attributes, checkedForNodes(id), &cudaLaunchAttribute::id);
    required(value) = found != task.attributes.end() ? found->val : cudaKernelNodeAttrValue{};
    if (const auto& cluster = task.launch.cluster;
        id == cudaLaunchAttributeClusterDimension && cluster) {
      value->clusterDim = {cluster->x, cluster->y, cluster->z};
    }
    if (id == cudaLaunchAttributePriority) value->priority = task.launch.priority;
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return deviceCall([&] {
    const cudaLaunchAttribute attribute{.id = checkedForNodes(id), .val = required(value)};
    checkNodeAttribute(attribute);
    setLaunchAttribute(Node::from(node).as<KernelTask>(), attribute);
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return deviceCall(
      [&] { copyAttributes(Node::from(to).as<KernelTask>(), Node::from(from).as<KernelTask>()); });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* p) {
  return deviceCall([&] { required(p) = Node::from(node).as<CopyTask>().request; });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* p) {
  return deviceCall([&] {
    const FillTask& fill = Node::from(node).as<FillTask>();
    required(p) = {pointerTo(fill.to.address),       fill.to.pitch,  fill.value, fill.valueBytes,
                   fill.box.width / fill.valueBytes, fill.box.height};
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* p) {
  return deviceCall([&] {
    const HostTask& host = Node::from(node).as<HostTask>();
    required(p) = {host.function, host.argument};
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return deviceCall(
      [&] { required(graph) = Node::from(node).as<ChildGraphTask>().graph->handle(); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return deviceCall([&] { required(event) = handleOf(Node::from(node).as<RecordTask>().event); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return deviceCall([&] { required(event) = handleOf(Node::from(node).as<WaitTask>().event); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* p) {
  return deviceCall([&] {
    const OrderedAllocation& allocation = *Node::from(node).as<AllocateTask>().allocation;
    required(p) = {allocation.pool().properties, nullptr, 0, allocation.size(),
                   pointerTo(allocation.address())};
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return deviceCall([&] {
    required(static_cast<void**>(pointer)) =
        pointerTo(Node::from(node).as<FreeTask>().allocation->address());
  });
}
