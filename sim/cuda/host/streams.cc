#include "sim/cuda/host/streams.h"

#include <algorithm>
#include <unordered_set>

#include "sim/cuda/host/thread_state.h"

namespace heddle::sim::cuda {
namespace {

[[noreturn]] void invalidate(Capture& capture, cudaError_t error) {
  capture.invalidated = true;
  fail(error);
}

// Adds the nodes and all that they depend on.
void addAncestry(std::vector<cudaGraphNode_t> nodes,
                 std::unordered_set<cudaGraphNode_t>& ancestry) {
  while (!nodes.empty()) {
    cudaGraphNode_t node = nodes.back();
    nodes.pop_back();
    if (!ancestry.insert(node).second) continue;
    for (const Edge& edge : Node::from(node).dependencies) nodes.push_back(edge.from->handle());
  }
}

void addConditions(const Graph& graph, std::vector<std::shared_ptr<Condition>>& conditions) {
  conditions.insert(conditions.end(), graph.conditions.begin(), graph.conditions.end());
  for (const auto& node : graph.nodes) {
    for (const auto& inner : node->innerGraphs()) addConditions(*inner, conditions);
  }
}

}  // namespace

cudaStream_t Streams::create(unsigned flags, int priority) {
  auto stream = std::make_shared<Stream>(
      Stream{nextId_++, flags, std::clamp(priority, kGreatestPriority, kLeastPriority)});
  byId_[stream->id] = stream.get();
  return created_.add(std::move(stream));
}

void Streams::destroy(cudaStream_t handle) {
  Stream& stream = created_[handle];
  if (stream.capture != nullptr && stream.capture->origin == &stream) {
    stream.capture->invalidated = true;
    stream.capture->ended = true;
    const std::shared_ptr<Capture> capture = stream.capture;
    for (const auto& [id, other] : byId_) {
      if (other->capture == capture) other->capture = nullptr;
    }
    std::erase(captures_, capture);
    capture->graph->isBeingCaptured = false;
    if (capture->ownsGraph) delete capture->graph;
  }
  destroyed_.push_back({.flags = stream.flags, .last = stream.last});
  std::erase_if(destroyed_, [](const Stream& gone) { return allDone({gone.last}); });
  byId_.erase(stream.id);
  created_.remove(handle);
}

void Streams::clear() {
  events.clear();
  created_.clear();
  perThread_.clear();
  byId_.clear();
  captures_.clear();
}

Stream& Streams::operator[](cudaStream_t handle) {
  if (handle == nullptr) {
    handle = threadState().perThreadDefaultStream ? cudaStreamPerThread : cudaStreamLegacy;
  }
  if (handle == cudaStreamLegacy) return legacy_;
  if (handle != cudaStreamPerThread) return created_[handle];
  cudaStream_t& own = perThread_[std::this_thread::get_id()];
  if (own == nullptr) own = create(cudaStreamDefault, kLeastPriority);
  return created_[own];
}

bool Streams::isOrderedWithLegacy(const Stream& stream) const {
  return (stream.flags & cudaStreamNonBlocking) == 0;
}

Operations Streams::frontier(Stream& stream) {
  if (stream.capture != nullptr) invalidate(*stream.capture, cudaErrorStreamCaptureUnsupported);
  Operations after{stream.last, fence_};
  if (&stream != &legacy_) {
    if (isOrderedWithLegacy(stream)) after.push_back(legacy_.last);
    return after;
  }
  for (const Stream& gone : destroyed_) {
    if (isOrderedWithLegacy(gone)) after.push_back(gone.last);
  }
  for (const auto& [id, other] : byId_) {
    if (!isOrderedWithLegacy(*other)) continue;
    if (other->capture != nullptr) invalidate(*other->capture, cudaErrorStreamCaptureImplicit);
    after.push_back(other->last);
  }
  return after;
}

Operations Streams::allWork() const {
  Operations work{legacy_.last, fence_};
  for (const Stream& gone : destroyed_) work.push_back(gone.last);
  for (const auto& [id, stream] : byId_) work.push_back(stream->last);
  return work;
}

void Streams::fence() { fence_ = scheduler_.submit(EmptyTask{}, allWork()); }

OperationPtr Streams::enqueue(Stream& stream, Task task) {
  if (stream.capture != nullptr) {
    capture(stream, std::move(task));
    return nullptr;
  }
  OperationPtr operation = submit(std::move(task), frontier(stream), std::nullopt);
  stream.last = operation;
  scheduler_.limitQueue();
  return operation;
}

void Streams::takeTurn(Stream& stream, const OperationPtr& alsoAfter) {
  if (stream.capture != nullptr) return;
  Operations after = frontier(stream);
  after.push_back(alsoAfter);
  stream.last = scheduler_.submit(EmptyTask{}, after);
}

void Streams::launch(Stream& stream, GraphExec& exec) {
  if (stream.capture != nullptr) return capture(stream, ChildGraphTask{exec.graph->clone()});
  Operations after = frontier(stream);
  after.push_back(exec.lastLaunch);
  // Listed now, since an update of the executable is for its next launch only.
  std::vector<std::shared_ptr<Condition>> conditions;
  addConditions(*exec.graph, conditions);
  const auto setDefaults = [conditions](Picoseconds) -> OperationPtr {
    for (const auto& condition : conditions) {
      if (condition->valueAtLaunch) condition->value() = *condition->valueAtLaunch;
    }
    return nullptr;
  };
  after = {scheduler_.submit(DeferredTask{setDefaults}, after)};
  const bool nodesDecide = (exec.flags & cudaGraphInstantiateFlagUseNodePriority) != 0;
  const OperationPtr end =
      submitGraph(*exec.graph, after, nodesDecide ? Priority() : stream.priority);
  // The graph's user objects have to last until it has run.
  stream.last = exec.lastLaunch = scheduler_.submit(ChildGraphTask{exec.graph}, {end});
  scheduler_.limitQueue();
}

OperationPtr Streams::submit(Task task, const Operations& after, Priority priority) {
  if (auto* kernel = std::get_if<KernelTask>(&task)) {
    if (priority) kernel->launch.priority = *priority;
  } else if (const auto* child = std::get_if<ChildGraphTask>(&task)) {
    return submitGraph(*child->graph, after, priority);
  } else if (const auto* conditional = std::get_if<ConditionalTask>(&task)) {
    return submitConditional(*conditional, after, priority);
  } else if (const auto* record = std::get_if<RecordTask>(&task)) {
    record->event->capture = nullptr;
    return record->event->recorded = scheduler_.submit(EmptyTask{}, after);
  } else if (const auto* wait = std::get_if<WaitTask>(&task)) {
    Operations withEvent = after;
    withEvent.push_back(wait->event->recorded);
    return scheduler_.submit(EmptyTask{}, withEvent);
  } else if (const auto* allocate = std::get_if<AllocateTask>(&task)) {
    allocate->allocation->beginUse();
  } else if (const auto* free = std::get_if<FreeTask>(&task)) {
    free->allocation->endUse();
  }
  return scheduler_.submit(std::move(task), after);
}

OperationPtr Streams::submitConditional(ConditionalTask task, const Operations& after,
                                        Priority priority) {
  // The bodies are read later, and a change to the executable is for its next launch only.
  for (std::shared_ptr<Graph>& body : task.bodies) body = body->clone();
  auto next = [this, task, priority, hasRun = false](Picoseconds now) mutable -> OperationPtr {
    if (std::exchange(hasRun, true) && task.type != cudaGraphCondTypeWhile) return nullptr;
    const uint32_t value = task.condition->value();
    const size_t body = task.type == cudaGraphCondTypeSwitch ? value : value != 0 ? 0 : 1;
    if (body >= task.bodies.size()) return nullptr;
    const auto start = std::make_shared<Operation>(Operation{.done = true, .time = now});
    return submitGraph(*task.bodies[body], {start}, priority);
  };
  return scheduler_.submit(DeferredTask{std::move(next)}, after);
}

OperationPtr Streams::submitGraph(const Graph& graph, const Operations& after, Priority priority) {
  Operations submitted(graph.nodes.size());
  for (const Node* node : graph.inDependencyOrder()) {
    Operations before = node->dependencies.empty() ? after : Operations();
    for (const Edge& edge : node->dependencies) before.push_back(submitted[edge.from->index]);
    Task task = node->enabled ? node->task : EmptyTask{};
    if (auto* kernel = std::get_if<KernelTask>(&task)) kernel->launch.fromGraph = true;
    submitted[node->index] = submit(std::move(task), before, priority);
  }
  return scheduler_.submit(EmptyTask{}, submitted.empty() ? after : submitted);
}

void Streams::record(Event& event, Stream& stream) {
  if (stream.capture == nullptr) {
    event.recorded = stream.last = scheduler_.submit(EmptyTask{}, frontier(stream));
  } else {
    require(!stream.capture->invalidated, cudaErrorStreamCaptureInvalidated);
    event.recorded = nullptr;
  }
  event.capture = stream.capture;
  event.captureTail = stream.captureTail;
}

void Streams::wait(Stream& stream, const Event& event) {
  if (event.capture == nullptr) {
    if (stream.capture != nullptr && event.recorded != nullptr) {
      invalidate(*stream.capture, cudaErrorStreamCaptureIsolation);
    }
    return takeTurn(stream, event.recorded);
  }
  require(!event.capture->ended);
  if (&stream == &legacy_) invalidate(*event.capture, cudaErrorStreamCaptureImplicit);
  if (stream.capture == nullptr) {
    stream.capture = event.capture;
    stream.captureTail.clear();
  } else if (stream.capture != event.capture) {
    event.capture->invalidated = true;
    invalidate(*stream.capture, cudaErrorStreamCaptureMerge);
  }
  for (cudaGraphNode_t node : event.captureTail) {
    if (std::ranges::count(stream.captureTail, node) == 0) stream.captureTail.push_back(node);
  }
}

OperationPtr Streams::operationOf(const Event& event) {
  if (event.capture != nullptr) {
    require(!event.capture->ended);
    invalidate(*event.capture, cudaErrorCapturedEvent);
  }
  return event.recorded;
}

void Streams::beginCapture(Stream& stream, cudaStreamCaptureMode mode, Graph* graph) {
  require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed);
  require(&stream != &legacy_, cudaErrorStreamCaptureUnsupported);
  require(stream.capture == nullptr, cudaErrorIllegalState);
  stream.capture = captures_.emplace_back(std::make_shared<Capture>(
      Capture{nextId_++, graph != nullptr ? graph : new Graph, graph == nullptr, &stream, mode,
              std::this_thread::get_id()}));
  stream.capture->graph->isBeingCaptured = true;
  stream.captureTail.clear();
}

void Streams::capture(Stream& stream, Task task) {
  require(!stream.capture->invalidated, cudaErrorStreamCaptureInvalidated);
  stream.capture->graph->checkNew(task);
  stream.captureTail = {stream.capture->graph->add(std::move(task), stream.captureTail).handle()};
}

Graph& Streams::endCapture(Stream& stream) {
  require(stream.capture != nullptr, cudaErrorIllegalState);
  const std::shared_ptr<Capture> capture = stream.capture;
  if (capture->origin != &stream) invalidate(*capture, cudaErrorStreamCaptureUnmatched);
  require(capture->mode == cudaStreamCaptureModeRelaxed ||
              capture->thread == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread);

  std::unordered_set<cudaGraphNode_t> joined;
  addAncestry(stream.captureTail, joined);
  cudaError_t error = cudaSuccess;
  for (const auto& [id, member] : byId_) {
    if (member->capture != capture) continue;
    member->capture = nullptr;
    for (cudaGraphNode_t node : std::exchange(member->captureTail, {})) {
      if (!joined.contains(node)) error = cudaErrorStreamCaptureUnjoined;
    }
  }
  if (capture->invalidated) error = cudaErrorStreamCaptureInvalidated;
  capture->ended = true;
  capture->graph->isBeingCaptured = false;
  std::erase(captures_, capture);
  if (error != cudaSuccess) {
    if (capture->ownsGraph) delete capture->graph;
    fail(error);
  }
  return *capture->graph;
}

cudaStreamCaptureStatus Streams::captureStatus(const Stream& stream) const {
  if (&stream == &legacy_) {
    for (const auto& [id, other] : byId_) {
      require(other->capture == nullptr || !isOrderedWithLegacy(*other),
              cudaErrorStreamCaptureImplicit);
    }
  }
  if (stream.capture == nullptr) return cudaStreamCaptureStatusNone;
  return stream.capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                     : cudaStreamCaptureStatusActive;
}

void Streams::forbidDuringCapture(cudaStreamCaptureMode threadMode) {
  if (threadMode == cudaStreamCaptureModeRelaxed) return;
  for (const std::shared_ptr<Capture>& capture : captures_) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != cudaStreamCaptureModeRelaxed
                             : capture->mode == cudaStreamCaptureModeGlobal &&
                                   threadMode == cudaStreamCaptureModeGlobal;
    if (forbids) invalidate(*capture, cudaErrorStreamCaptureUnsupported);
  }
}

void Streams::forbidDuringAnyCapture() {
  for (const std::shared_ptr<Capture>& capture : captures_) capture->invalidated = true;
  require(captures_.empty(), cudaErrorStreamCaptureUnsupported);
}

}  // namespace heddle::sim::cuda
