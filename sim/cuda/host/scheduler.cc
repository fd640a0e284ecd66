#include "sim/cuda/host/scheduler.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <unordered_set>
#include <utility>

#include "sim/cuda/host/api_error.h"

namespace heddle::sim::cuda {
namespace {

// A query lets this much time pass. When it has been repeated a few times, the time doubles with
// each further one, up to 1.28 ms.
constexpr Picoseconds kPollTime = 5'000'000;
constexpr unsigned kShortPolls = 4;
constexpr unsigned kMostPollDoublings = 8;

constexpr uint64_t kQueueDepth = 1024;
// The CUDA Programming Guide's limit on concurrent kernels, for all the GPUs that Heddle models.
constexpr size_t kMostResidentGrids = 128;

constexpr int kFaultStatus = 3;

bool takesTime(const Task& task) {
  return std::holds_alternative<KernelTask>(task) || std::holds_alternative<CopyTask>(task) ||
         std::holds_alternative<FillTask>(task) || std::holds_alternative<HostTask>(task) ||
         std::holds_alternative<DeferredTask>(task);
}

// Holds when all the operations are done. It looks at each finished one only once.
Scheduler::Goal endOf(const Operations& operations) {
  return [next = operations.begin(), end = operations.end()]() mutable {
    next = std::find_if_not(next, end, isDone);
    return next == end;
  };
}

// Empty for a fault that CUDA has no error for: on a GPU, the program would hang or go on.
std::optional<cudaError_t> errorOf(FaultKind kind) {
  switch (kind) {
    case FaultKind::IllegalAddress:
    case FaultKind::StackOverflow:
      return cudaErrorIllegalAddress;
    case FaultKind::MisalignedAddress:
      return cudaErrorMisalignedAddress;
    case FaultKind::IllegalInstruction:
      return cudaErrorIllegalInstruction;
    case FaultKind::Trap:
      return cudaErrorLaunchFailure;
    case FaultKind::Assertion:
      return cudaErrorAssert;
    case FaultKind::Deadlock:
    case FaultKind::CycleLimit:
    case FaultKind::CheckFailed:
      break;
  }
  return std::nullopt;
}

}  // namespace

Scheduler::Scheduler(ApiLock& lock, const RunOptions& options, Device& device, Memory& memory,
                     RunRecorder& recorder)
    : lock_(lock),
      chooser_(options),
      device_(device),
      memory_(memory),
      recorder_(recorder),
      copies_(device, memory, recorder),
      valueWaits_(device.memory()),
      hostFunctions_(lock, stickyError_) {}

OperationPtr Scheduler::submit(Task task, const Operations& after) {
  auto operation =
      std::make_shared<Operation>(Operation{.task = std::move(task), .time = hostTime_});
  for (const OperationPtr& earlier : after) {
    if (earlier == nullptr) continue;
    if (earlier->done) {
      operation->time = std::max(operation->time, earlier->time);
    } else {
      earlier->successors.push_back(operation);
      ++operation->waitingFor;
    }
  }
  if (pending_++ == 0) repeatedPolls_ = 0;
  // What has no place in a stream, such as a destructor, is not the calling thread's work.
  if (!isStarting_ && !after.empty() && takesTime(operation->task)) {
    hostWatch_.noteQueued(operation);
    if (std::holds_alternative<KernelTask>(operation->task)) repeatedPolls_ = 0;
  }
  operation->hostEffect = hostEffectOf(operation->task, memory_);
  if (operation->hostEffect.isSignal) hostWatch_.addSignal();
  if (operation->waitingFor == 0) {
    ready_.push_back(operation);
    startReady();
  }
  updateWatcher();
  return operation;
}

// Starting an operation may submit others, which then wait their turn here.
void Scheduler::startReady() {
  if (std::exchange(isStarting_, true)) return;
  const std::unique_ptr<bool, void (*)(bool*)> done(&isStarting_, [](bool* is) { *is = false; });
  for (startKernels(); !ready_.empty(); startKernels()) {
    const OperationPtr operation = std::move(ready_.front());
    ready_.pop_front();
    try {
      start(operation);
    } catch (const ApiError& error) {
      sayOnce(error.reason);
      recorder_.addFault(error.reason);
      stickyError_ = error.code;
      finish(operation, operation->time);
    }
  }
}

void Scheduler::startKernels() {
  while (!readyKernels_.empty() && kernels_.size() < kMostResidentGrids) {
    const OperationPtr operation = readyKernels_.extract(readyKernels_.begin()).mapped();
    if (stickyError_ != cudaSuccess) {
      finish(operation, operation->time);
      continue;
    }
    Launch& launch = std::get<KernelTask>(operation->task).launch;
    launch.functional = !chooser_.timesNext(launch.program->name);
    const RunningKernel running{operation, launch.program->mayPollMemory};
    kernels_[device_.start(std::move(launch))] = running;
  }
}

void Scheduler::start(const OperationPtr& operation) {
  Task& task = operation->task;
  const auto* host = std::get_if<HostTask>(&task);
  const bool failed = stickyError_ != cudaSuccess;
  if (host != nullptr && !exiting_ && (!failed || host->callback)) {
    showToHost(*operation);
    return hostFunctions_.call(operation);
  }
  if (failed) return finish(operation, operation->time);

  if (const auto* kernel = std::get_if<KernelTask>(&task)) {
    readyKernels_.emplace(kernel->launch.priority, operation);
  } else if (const auto* copy = std::get_if<CopyTask>(&task)) {
    timers_.emplace(copies_.run(*copy, operation->time), operation);
    showToHost(*operation);
  } else if (const auto* fill = std::get_if<FillTask>(&task)) {
    timers_.emplace(copies_.run(*fill, operation->time), operation);
    showToHost(*operation);
  } else if (auto* deferred = std::get_if<DeferredTask>(&task)) {
    const OperationPtr part = deferred->next(operation->time);
    if (part == nullptr) return finish(operation, operation->time);
    if (part->done) return ready_.push_back(operation);
    part->successors.push_back(operation);
    operation->waitingFor = 1;
  } else if (std::holds_alternative<WaitValueTask>(task)) {
    valueWaits_.add(operation);
  } else {
    if (const auto* allocate = std::get_if<AllocateTask>(&task))
      allocate->allocation->noteAllocated();
    if (const auto* free = std::get_if<FreeTask>(&task)) free->allocation->noteFreed();
    finish(operation, operation->time);
  }
}

void Scheduler::finish(const OperationPtr& operation, Picoseconds time) {
  operation->done = true;
  operation->time = std::max(operation->time, time);
  lastEnd_ = std::max(lastEnd_, operation->time);
  polledOperationEnded_ |= operation->isPolled;
  showToHost(*operation);
  operation->task = EmptyTask{};
  --pending_;
  for (OperationPtr& next : operation->successors) {
    next->time = std::max(next->time, operation->time);
    if (--next->waitingFor == 0) ready_.push_back(std::move(next));
  }
  operation->successors = {};
}

void Scheduler::waitFor(const Operations& operations) {
  runUntil(endOf(operations), &operations);
  failAfterFault();
}

void Scheduler::waitForAll() {
  drain();
  failAfterFault();
}

void Scheduler::waitUntil(const Goal& goal) {
  runUntil([&] { return pending_ == 0 || goal(); }, nullptr);
  failAfterFault();
}

void Scheduler::drain() {
  runUntil([&] { return pending_ == 0; }, nullptr);
}

void Scheduler::failAfterFault() const { require(stickyError_ == cudaSuccess, stickyError_); }

// A long query ends early when the program has something new to see, so that it does not react
// late: other work that it has asked about has ended, or a kernel that polls has set a flag.
bool Scheduler::poll(const Operations& operations) {
  const Goal goal = endOf(operations);
  if (goal()) return true;
  bool isRepeated = true;
  for (const OperationPtr& operation : operations) {
    if (!isDone(operation)) isRepeated &= std::exchange(operation->isPolled, true);
  }
  if (isRepeated) repeatedPolls_ = std::min(repeatedPolls_ + 1, kShortPolls + kMostPollDoublings);
  unsigned steps = isRepeated ? 1U << (std::max(repeatedPolls_, kShortPolls) - kShortPolls) : 1;
  const FlagSnapshot flags(memory_, flagsOfKernels(true));
  polledOperationEnded_ = false;
  do {
    runUntil(goal, &operations, device_.now() + kPollTime);
    if (flags.hasChanged()) repeatedPolls_ = 0;
  } while (--steps > 0 && repeatedPolls_ > 0 && !polledOperationEnded_ && hasTimedWork());
  failAfterFault();
  return goal();
}

void Scheduler::limitQueue() {
  if (pending_ <= kQueueDepth) return;
  const Operations none;
  runUntil([&] { return pending_ <= kQueueDepth || (!hasTimedWork() && !valueWaits_.empty()); },
           &none);
}

bool Scheduler::hostMayWrite() const {
  return !exiting_ && (waiters_ == 0 || hostFunctions_.isBlocked() || programThreads() != 1);
}

void Scheduler::finishAtExit() {
  exiting_ = true;
  while (hasTimedWork() && !chooser_.hasEnough()) advance(Device::kForever);
}

void Scheduler::runUntil(const Goal& goal, const Operations* awaited, Picoseconds deadline) {
  const bool isQuery = deadline != Device::kForever;
  const Operations none;
  const Picoseconds start = device_.now();
  ++waiters_;
  needsWatching_ = false;
  while (!goal() && device_.now() < deadline) {
    // A query must return even if a host function that it asks about blocks.
    collectHostWork(isQuery ? &none : awaited);
    if (goal()) break;
    if (hasTimedWork()) {
      advance(deadline);
      lock_.giveWay();
    } else if (isQuery) {
      break;
    } else {
      // Only the host can move things on: a function that is running, or a write to memory.
      hostFunctions_.pause();
    }
  }
  --waiters_;
  if (device_.now() != start) hostWatch_.noteSynchronized();
  hostTime_ = device_.now();
  updateWatcher();
}

void Scheduler::collectHostWork(const Operations* awaited) {
  do {
    hostFunctions_.await([&] { return awaited == nullptr || waitsForHostFunctions(*awaited); });
    for (const OperationPtr& ended : hostFunctions_.takeEnded()) finish(ended, blockedUntil_);
    for (const OperationPtr& wait : valueWaits_.takeSatisfied()) finish(wait, device_.now());
    startReady();
  } while ((!hostFunctions_.due().empty() && !hostFunctions_.isBlocked()) ||
           valueWaits_.haveWordsChanged());
}

bool Scheduler::waitsForHostFunctions(const Operations& operations) const {
  std::unordered_set<const Operation*> behind;
  Operations next(hostFunctions_.due().begin(), hostFunctions_.due().end());
  while (!next.empty()) {
    const OperationPtr operation = std::move(next.back());
    next.pop_back();
    if (!behind.insert(operation.get()).second) continue;
    next.insert(next.end(), operation->successors.begin(), operation->successors.end());
  }
  return std::ranges::any_of(operations, [&](auto& one) { return behind.contains(one.get()); });
}

// It also stops for a thread that wants to make a call, and for a stream whose value may have come.
void Scheduler::advance(Picoseconds deadline, const Goal& shouldStop) {
  const Goal stops = [&] {
    return lock_.isWanted() || valueWaits_.haveWordsChanged() || (shouldStop && shouldStop());
  };
  if (!timers_.empty()) deadline = std::min(deadline, timers_.begin()->first);
  try {
    const RunRecorder::Simulating simulating(recorder_);
    for (const LaunchResult& result : device_.advance(deadline, stops, !valueWaits_.empty())) {
      recorder_.addLaunch(result);
      finish(kernels_.extract(result.id).mapped().operation, result.start + result.duration);
      chooser_.noteEnded(result.timed);
      if (chooser_.hasEnough()) stopProgram();
    }
  } catch (const KernelFault& kernelFault) {
    fault(kernelFault);
  } catch (const std::exception& error) {
    sayOnce(error.what());
    recorder_.addFailure(error.what());
    abandonWork(cudaErrorLaunchFailure);
  }
  if (hostFunctions_.isBlocked()) {
    sayOnce(
        "note: a host function blocks, so the device goes on without it. When its stream goes on "
        "in simulated time may differ from run to run.");
    blockedUntil_ = device_.now();
  }
  while (!timers_.empty() && timers_.begin()->first <= device_.now()) {
    auto timer = timers_.extract(timers_.begin());
    finish(timer.mapped(), timer.key());
  }
  startReady();
}

// The program's exit handlers do not run, since they may wait for the work that is left out. A
// program that is exiting already goes on, so that it keeps its own status.
void Scheduler::stopProgram() {
  recorder_.addStop();
  if (exiting_) return;
  std::fflush(nullptr);
  _exit(EXIT_SUCCESS);
}

void Scheduler::fault(const KernelFault& fault) {
  recorder_.addFault(fault.what());
  const std::optional<cudaError_t> error = errorOf(fault.kind());
  if (!error) std::fflush(nullptr);
  if (fault.kind() == FaultKind::Assertion) {
    // A driver prints every assertion that fails, even the same one again after a reset.
    std::fprintf(stderr, "heddle: %s\n", fault.what());
  } else {
    sayOnce(fault.what());
  }
  if (!error) _exit(kFaultStatus);
  abandonWork(*error);
}

void Scheduler::abandonWork(cudaError_t error) {
  stickyError_ = error;
  for (const auto& [id, kernel] : std::exchange(kernels_, {})) {
    finish(kernel.operation, device_.now());
  }
  for (const OperationPtr& wait : valueWaits_.takeAll()) finish(wait, device_.now());
}

}  // namespace heddle::sim::cuda
