#include "sim/cuda/host/graph.h"

#include <algorithm>
#include <array>

#include "sim/cuda/host/context.h"

namespace heddle::sim::cuda {
namespace {

struct TypeOf {
  cudaGraphNodeType operator()(const EmptyTask&) const { return cudaGraphNodeTypeEmpty; }
  cudaGraphNodeType operator()(const KernelTask&) const { return cudaGraphNodeTypeKernel; }
  cudaGraphNodeType operator()(const CopyTask&) const { return cudaGraphNodeTypeMemcpy; }
  cudaGraphNodeType operator()(const FillTask&) const { return cudaGraphNodeTypeMemset; }
  cudaGraphNodeType operator()(const HostTask&) const { return cudaGraphNodeTypeHost; }
  cudaGraphNodeType operator()(const RecordTask&) const { return cudaGraphNodeTypeEventRecord; }
  cudaGraphNodeType operator()(const WaitTask&) const { return cudaGraphNodeTypeWaitEvent; }
  cudaGraphNodeType operator()(const WaitValueTask&) const { return cudaGraphNodeTypeEmpty; }
  cudaGraphNodeType operator()(const AllocateTask&) const { return cudaGraphNodeTypeMemAlloc; }
  cudaGraphNodeType operator()(const FreeTask&) const { return cudaGraphNodeTypeMemFree; }
  cudaGraphNodeType operator()(const ChildGraphTask&) const { return cudaGraphNodeTypeGraph; }
  cudaGraphNodeType operator()(const ConditionalTask&) const {
    return cudaGraphNodeTypeConditional;
  }
  cudaGraphNodeType operator()(const DeferredTask&) const { return cudaGraphNodeTypeEmpty; }
};

// A fill of several rows keeps its shape, each end of a copy stays an array or a pointer, and an
// "if" does not become a loop.
bool hasSameOperands(Node& old, Node& node) {
  if (node.type() == cudaGraphNodeTypeConditional) {
    return node.as<ConditionalTask>().type == old.as<ConditionalTask>().type;
  }
  if (node.type() == cudaGraphNodeTypeMemset) {
    return node.as<FillTask>().canReplace(old.as<FillTask>());
  }
  const auto arrays = [](const CopyTask& copy) {
    return std::pair(copy.request.srcArray != nullptr, copy.request.dstArray != nullptr);
  };
  return node.type() != cudaGraphNodeTypeMemcpy ||
         arrays(old.as<CopyTask>()) == arrays(node.as<CopyTask>());
}

bool hasSameAttributes(Node& old, Node& node, unsigned long long flags) {
  if (node.type() != cudaGraphNodeTypeKernel) return true;
  const Launch& before = old.as<KernelTask>().launch;
  const Launch& after = node.as<KernelTask>().launch;
  return before.cooperative == after.cooperative &&
         (before.priority == after.priority ||
          (flags & cudaGraphInstantiateFlagUseNodePriority) == 0);
}

bool mayBeInBody(cudaGraphNodeType type) {
  constexpr std::array kAllowed{cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemcpy,
                                cudaGraphNodeTypeMemset, cudaGraphNodeTypeEmpty,
                                cudaGraphNodeTypeGraph,  cudaGraphNodeTypeConditional};
  return std::ranges::count(kAllowed, type) != 0;
}

// Nodes pair up in the order in which they were added.
cudaGraphExecUpdateResultInfo compareShapes(const Graph& held, const Graph& source,
                                            unsigned long long flags) {
  if (held.nodes.size() != source.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  for (size_t i = 0; i < held.nodes.size(); ++i) {
    Node& old = *held.nodes[i];
    Node& node = *source.nodes[i];
    if (old.dependencies.size() != node.dependencies.size()) {
      return {cudaGraphExecUpdateErrorTopologyChanged, node.handle()};
    }
    for (size_t edge = 0; edge < node.dependencies.size(); ++edge) {
      Node& from = *node.dependencies[edge].from;
      if (old.dependencies[edge].from->index != from.index) {
        return {cudaGraphExecUpdateErrorTopologyChanged, node.handle(), from.handle()};
      }
    }
    if (old.type() != node.type()) return {cudaGraphExecUpdateErrorNodeTypeChanged, node.handle()};
    if (!hasSameAttributes(old, node, flags)) {
      return {cudaGraphExecUpdateErrorAttributesChanged, node.handle()};
    }
    if (old.innerGraphs().size() != node.innerGraphs().size() || !hasSameOperands(old, node)) {
      return {cudaGraphExecUpdateErrorParametersChanged, node.handle()};
    }
    for (size_t k = 0; k < node.innerGraphs().size(); ++k) {
      const cudaGraphExecUpdateResultInfo inner =
          compareShapes(*old.innerGraphs()[k], *node.innerGraphs()[k], flags);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    }
  }
  return {cudaGraphExecUpdateSuccess};
}

void takeTasks(Graph& held, const Graph& source) {
  for (size_t i = 0; i < held.nodes.size(); ++i) {
    Node& node = *held.nodes[i];
    const std::vector inner(node.innerGraphs().begin(), node.innerGraphs().end());
    node.task = source.nodes[i]->task;
    for (size_t k = 0; k < inner.size(); ++k) {
      takeTasks(*inner[k], *node.innerGraphs()[k]);
      node.innerGraphs()[k] = inner[k];
    }
  }
  held.conditions = source.conditions;
  for (const auto& [object, count] : source.userObjects) {
    object->references += count;
    held.userObjects[object] += count;
  }
}

}  // namespace

cudaGraphNodeType Node::type() const { return std::visit(TypeOf(), task); }

std::span<std::shared_ptr<Graph>> Node::innerGraphs() {
  if (auto* child = std::get_if<ChildGraphTask>(&task)) return {&child->graph, 1};
  if (auto* conditional = std::get_if<ConditionalTask>(&task)) return conditional->bodies;
  return {};
}

uint32_t& Condition::value() const {
  std::byte* bytes = context().memory.hostView(word->address(), sizeof(uint32_t));
  if (bytes == nullptr) fail(cudaErrorIllegalAddress, "a graph's condition is from before a reset");
  return *reinterpret_cast<uint32_t*>(bytes);
}

void UserObject::release(uint64_t count) {
  references -= count;
  if (references > 0) return;
  context().scheduler.submit(HostTask{destroy, argument}, {});
  delete this;
}

Graph::~Graph() {
  for (const auto& [object, count] : userObjects) object->release(count);
}

void Graph::checkNew(const Task& task) const {
  const auto* free = std::get_if<FreeTask>(&task);
  if (free == nullptr && !std::holds_alternative<AllocateTask>(task)) return;
  require(isOwnedByProgram, cudaErrorNotSupported);
  if (free == nullptr) return;
  require(!free->allocation->isFreedByItsGraph);
  for (const auto& node : nodes) {
    const auto* other = std::get_if<FreeTask>(&node->task);
    require(other == nullptr || other->allocation != free->allocation);
  }
}

Node& Graph::add(Task task, std::span<const cudaGraphNode_t> dependencies,
                 const cudaGraphEdgeData* edgeData) {
  static uint64_t nextId = 1;
  auto node = std::make_unique<Node>();
  node->graph = this;
  node->index = nodes.size();
  node->id = nextId++;
  node->task = std::move(task);
  for (size_t i = 0; i < dependencies.size(); ++i) {
    connect(own(dependencies[i]), *node, edgeData != nullptr ? edgeData[i] : cudaGraphEdgeData{});
  }
  if (const auto* free = std::get_if<FreeTask>(&node->task)) {
    for (const auto& other : nodes) {
      const auto* allocate = std::get_if<AllocateTask>(&other->task);
      free->allocation->isFreedByItsGraph |=
          allocate != nullptr && allocate->allocation == free->allocation;
    }
  }
  return *nodes.emplace_back(std::move(node));
}

void Graph::remove(Node& node) {
  const size_t index = node.index;
  for (const auto& other : nodes) {
    std::erase_if(other->dependencies, [&](const Edge& edge) { return edge.from == &node; });
    if (other->index > index) --other->index;
  }
  nodes.erase(nodes.begin() + index);
}

Node& Graph::own(cudaGraphNode_t handle) const {
  Node& node = Node::from(handle);
  require(node.graph == this);
  return node;
}

void Graph::connect(Node& from, Node& to, cudaGraphEdgeData data) {
  require(&from != &to && std::ranges::count(to.dependencies, &from, &Edge::from) == 0);
  to.dependencies.push_back({&from, data});
}

void Graph::copyFrom(const Graph& original) {
  for (const auto& node : original.nodes) {
    Node& copy = add(node->task, {});
    copy.clonedFrom = node->id;
    copy.enabled = node->enabled;
    for (std::shared_ptr<Graph>& inner : copy.innerGraphs()) inner = inner->clone();
  }
  conditions = original.conditions;
  for (const auto& node : original.nodes) {
    for (const Edge& edge : node->dependencies) {
      nodes[node->index]->dependencies.push_back({nodes[edge.from->index].get(), edge.data});
    }
  }
  userObjects = original.userObjects;
  for (const auto& [object, count] : userObjects) object->references += count;
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  copy->isOwnedByProgram = false;
  copy->copyFrom(*this);
  return copy;
}

Node* Graph::cloneOf(const Node& original) const {
  if (original.index < nodes.size() && nodes[original.index]->clonedFrom == original.id) {
    return nodes[original.index].get();
  }
  for (const auto& node : nodes) {
    if (node->clonedFrom == original.id) return node.get();
    for (const std::shared_ptr<Graph>& inner : node->innerGraphs()) {
      if (Node* found = inner->cloneOf(original)) return found;
    }
  }
  return nullptr;
}

std::vector<const Node*> Graph::inDependencyOrder() const {
  std::vector<const Node*> order;
  std::vector<std::vector<const Node*>> dependents(nodes.size());
  std::vector<size_t> waitingFor(nodes.size());
  for (const auto& node : nodes) {
    waitingFor[node->index] = node->dependencies.size();
    if (node->dependencies.empty()) order.push_back(node.get());
    for (const Edge& edge : node->dependencies) dependents[edge.from->index].push_back(node.get());
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (const Node* next : dependents[order[i]->index]) {
      if (--waitingFor[next->index] == 0) order.push_back(next);
    }
  }
  return order;
}

std::optional<Flaw> Graph::findFlaw(bool isInBody) const {
  std::vector<bool> isReached(nodes.size());
  for (const Node* node : inDependencyOrder()) isReached[node->index] = true;
  for (const auto& node : nodes) {
    if (!isReached[node->index]) return Flaw{node.get(), "a graph's edges form a cycle"};
    if (isInBody && !mayBeInBody(node->type())) {
      return Flaw{node.get(), "a conditional node's body cannot have host, event or memory nodes"};
    }
    const bool isConditional = node->type() == cudaGraphNodeTypeConditional;
    for (const auto& inner : node->innerGraphs()) {
      if (const auto flaw = inner->findFlaw(isInBody || isConditional)) return flaw;
    }
  }
  return std::nullopt;
}

bool Graph::hasNode(cudaGraphNodeType type) const {
  return std::ranges::any_of(nodes, [&](const auto& node) {
    const auto hasOne = [&](const auto& inner) { return inner->hasNode(type); };
    return node->type() == type || std::ranges::any_of(node->innerGraphs(), hasOne);
  });
}

bool Graph::hasMemoryNodes() const {
  return hasNode(cudaGraphNodeTypeMemAlloc) || hasNode(cudaGraphNodeTypeMemFree);
}

bool Graph::isCopyable() const {
  return !hasMemoryNodes() && !hasNode(cudaGraphNodeTypeConditional);
}

cudaGraphExecUpdateResultInfo Graph::update(const Graph& source, unsigned long long flags) {
  const cudaGraphExecUpdateResultInfo outcome = compareShapes(*this, source, flags);
  if (outcome.result == cudaGraphExecUpdateSuccess) takeTasks(*this, source);
  return outcome;
}

Node& GraphExec::nodeFor(cudaGraphNode_t original) const {
  return required(graph->cloneOf(Node::from(original)));
}

}  // namespace heddle::sim::cuda
