#include "sim/cuda/host/context.h"

#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <cstdlib>

#include "isa/source.h"
#include "sim/config/load.h"
#include "sim/cuda/environment.h"
#include "sim/cuda/host/modules.h"
#include "sim/execute/warps/floating_point_scope.h"
#include "sim/io/environment.h"

namespace heddle::sim::cuda {
namespace {

struct Process {
  ApiLock lock;
  Modules modules;
  std::unique_ptr<Context> context;
  // A child has only a copy of its parent's queue, and none of its threads.
  bool isForked = false;
  std::atomic<bool> exiting = false;
};

// Never destroyed: the program's own static destructors may still make calls.
Process& process() {
  static Process& instance = *new Process;
  return instance;
}

// The program's rounding mode and flush-to-zero must not reach the front end or the simulator.
// Beyond FloatingPointScope, this sets the x87 unit, whose mode the C library reads numbers in.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    fegetmode(&saved_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { fesetmode(&saved_); }

 private:
  FloatingPointScope scope_;
  femode_t saved_{};
};

// Taken as the library loads, since the program may go on to clear its environment.
const std::string& optionsPath = *new std::string(environmentValue(kOptionsVariable));

RunOptions readOptions() {
  if (optionsPath.empty()) return {.config = loadConfig("h100")};
  if (access(optionsPath.c_str(), R_OK) != 0) {
    throw InputError("the 'heddle run' that started this program has ended");
  }
  return deserializeRunOptions(isa::readFile(optionsPath));
}

void finishAtExit() {
  process().exiting = true;
  if (process().isForked || Scheduler::isInHostFunction()) return;
  hostCall([] { context().scheduler.finishAtExit(); });
}

std::shared_ptr<MemoryPool> newPool(cudaMemAllocationType type, cudaMemLocationType location) {
  return std::make_shared<MemoryPool>(
      MemoryPool{.properties = {.allocType = type, .location = {.type = location}}});
}

void startAfresh(Context& gpu) {
  gpu.graphPool = newPool(cudaMemAllocationTypePinned, cudaMemLocationTypeDevice);
  gpu.limits = {{cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
                {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
                {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0}};
  if (gpu.config().architecture < 90) gpu.limits[cudaLimitDevRuntimeSyncDepth] = 2;
  gpu.cachePreference = cudaFuncCachePreferNone;
}

cudaError_t resultOf(CallBody body) {
  if (Scheduler::isInHostFunction()) {
    noteFailedCall(
        cudaErrorNotPermitted,
        "a host function that a stream called made a CUDA call, which CUDA does not permit");
    return cudaErrorNotPermitted;
  }
  if (process().isForked) {
    noteFailedCall(
        cudaErrorInitializationError,
        "a process that was forked after CUDA had started made a CUDA call, which CUDA does "
        "not permit");
    return cudaErrorInitializationError;
  }
  const DefaultFloatingPoint floatingPoint;
  const std::lock_guard lock(process().lock);
  try {
    body();
    return cudaSuccess;
  } catch (const ApiError& error) {
    noteFailedCall(error.code, error.reason);
    return error.code;
  } catch (const std::bad_alloc&) {
    noteFailedCall(cudaErrorMemoryAllocation, "the host is out of memory");
    return cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    noteRefusal(error.what());
    return cudaErrorUnknown;
  }
}

}  // namespace

ThreadState& threadState() {
  thread_local ThreadState state;
  return state;
}

namespace {

DeviceOptions deviceOptionsOf(Context& context) {
  DeviceOptions options = context.recorder.deviceOptions();
  options.hostMayWrite = [&context] { return context.scheduler.hostMayWrite(); };
  return options;
}

}  // namespace

Context::Context(RunOptions runOptions, ApiLock& lock)
    : options(std::move(runOptions)),
      recorder(options, RunRecorder::IfUnwritable::Exit),
      device(options.config, deviceOptionsOf(*this)),
      memory(device.memory(), options.check),
      scheduler(lock, options, device, memory, recorder),
      streams(scheduler),
      textures(device.memory()) {
  for (const auto& pool : {newPool(cudaMemAllocationTypePinned, cudaMemLocationTypeDevice),
                           newPool(cudaMemAllocationTypePinned, cudaMemLocationTypeHost),
                           newPool(cudaMemAllocationTypeManaged, cudaMemLocationTypeNone)}) {
    poolsByKind[pool->kind()] = {pool, pool};
    pools.add(pool);
  }
  startAfresh(*this);
}

void Context::synchronize() {
  streams.forbidDuringCapture(threadState().captureMode);
  scheduler.waitForAll();
}

void Context::makeRoomFor(uint64_t bytes) {
  const auto left = [&] { return device.memory().capacity() - device.memory().used(); };
  if (bytes > left() && bytes - left() <= memory.bytesAwaitingFree(*graphPool)) {
    scheduler.waitUntil([&] { return bytes <= left(); });
  }
}

void Context::releaseSpareMemory() {
  for (const auto& [handle, pool] : pools) pool->trimTo(pool->releaseThreshold);
}

uint64_t Context::freeMemory() {
  uint64_t taken = device.memory().used();
  taken += graphPool->reserved - graphPool->held;
  for (const auto& [handle, pool] : pools) {
    if (pool->kind() == MemoryKind::Device) taken += pool->reserved - pool->held;
  }
  return device.memory().capacity() - std::min(taken, device.memory().capacity());
}

DriverContext& Context::current() {
  SmallStack<DriverContext*>& contexts = threadState().contexts;
  return contexts.empty() ? primary : *contexts.top();
}

void Context::reset() {
  scheduler.drain();
  scheduler.clearStickyError();
  graphExecs.clear();
  streams.clear();
  textures.clear();
  modules().unloadAll();
  memory.reset(*graphPool);
  startAfresh(*this);
  device.setHeapSize(limits[cudaLimitMallocHeapSize]);
  modules().loadManagedVariables();
}

void Context::reset(const DriverContext& owner) {
  const bool isPrimary = &owner == &primary;
  if (createdContexts == 0 && (isPrimary || (primaryRetains == 0 && !runtimeIsActive))) {
    return reset();
  }
  scheduler.drain();
  if (isPrimary) scheduler.clearStickyError();
  streams.clear(owner);
  textures.clear(owner);
  modules().unloadAll(owner);
  memory.reset(owner);
  if (isPrimary) modules().loadManagedVariables();
}

Context& context() {
  Process& state = process();
  if (state.context == nullptr) {
    state.context = std::make_unique<Context>(readOptions(), state.lock);
    pthread_atfork(nullptr, nullptr, [] { process().isForked = true; });
    std::atexit(finishAtExit);
  }
  return *state.context;
}

bool contextExists() { return process().context != nullptr; }
Modules& modules() { return process().modules; }
bool isExiting() { return process().exiting; }

cudaError_t hostCall(CallBody body) {
  const cudaError_t result = resultOf(body);
  ThreadState& thread = threadState();
  if (result != cudaSuccess && !thread.inDriverCall) thread.lastError = result;
  return result;
}

cudaError_t deviceCall(CallBody body) {
  return hostCall([&] {
    Context& gpu = context();
    ThreadState& thread = threadState();
    if (!thread.inDriverCall) {
      gpu.runtimeIsActive = true;
      if (thread.contexts.empty()) thread.contexts.push(&gpu.primary);
      require(!thread.contexts.top()->isDestroyed, cudaErrorContextIsDestroyed);
    }
    gpu.scheduler.failAfterFault();
    body();
  });
}

}  // namespace heddle::sim::cuda
