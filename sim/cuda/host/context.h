#pragma once

#include <driver_types.h>

#include <atomic>
#include <map>
#include <memory>

#include "sim/cuda/host/api_error.h"
#include "sim/cuda/host/memory.h"
#include "sim/cuda/host/streams.h"
#include "sim/cuda/host/textures.h"
#include "sim/cuda/host/thread_state.h"
#include "sim/device/device.h"
#include "sim/results/run_options.h"
#include "sim/results/run_record.h"

namespace heddle::sim::cuda {

class Modules;

// A CUcontext. All of them share the one device, and can reach each other's memory.
struct DriverContext {
  uint64_t id = 0;
  unsigned flags = 0;
  unsigned users = 1;
  std::atomic<bool> isDestroyed = false;  // it may still be current to other threads
};

// Where stream-ordered memory of one kind comes from.
struct Pools {
  std::shared_ptr<MemoryPool> byDefault;
  std::shared_ptr<MemoryPool> current;
};

// The process's simulated GPU, and all that the program has made on it.
struct Context {
  Context(RunOptions runOptions, ApiLock& lock);

  const GpuConfig& config() const { return options.config; }
  // Waits for the device, then drops any sticky error and all that was made on it, apart from
  // memory pools and their memory.
  void reset();
  // The same for what one context has made, if others are in use.
  void reset(const DriverContext& owner);
  // For calls that wait for the whole device.
  void synchronize();
  // Waits for queued frees, if an allocation needs their memory. A real pool would reuse it.
  void makeRoomFor(uint64_t bytes);
  // As a synchronisation does, trims each pool to its release threshold.
  void releaseSpareMemory();
  // Without what pools have reserved.
  uint64_t freeMemory();
  // The calling thread's current context, or else the primary one.
  DriverContext& current();

  const RunOptions options;
  RunRecorder recorder;
  Device device;
  Memory memory;
  Scheduler scheduler;
  Streams streams;
  Textures textures;
  HandleTable<GraphExec, cudaGraphExec_t, cudaErrorInvalidValue> graphExecs;
  HandleTable<MemoryPool, cudaMemPool_t, cudaErrorInvalidValue> pools;
  std::map<MemoryKind, Pools> poolsByKind;
  std::shared_ptr<MemoryPool> graphPool;
  std::map<Address, std::weak_ptr<Condition>> conditions;
  std::map<cudaLimit, size_t> limits;
  cudaFuncCache cachePreference = cudaFuncCachePreferNone;

  DriverContext primary{.id = 1};
  unsigned primaryRetains = 0;
  bool runtimeIsActive = false;
  unsigned createdContexts = 0;  // and not destroyed
};

// These need the lock. The context is made on first need.
Context& context();
bool contextExists();
Modules& modules();

bool isExiting();

// The body of an API call, by reference.
class CallBody {
 public:
  template <class Body>
  CallBody(const Body& body)
      : body_(&body), call_([](const void* untyped) { (*static_cast<const Body*>(untyped))(); }) {}
  void operator()() const { call_(body_); }

 private:
  const void* body_;
  void (*call_)(const void*);
};

// Runs the body under the lock and in the default floating-point environment, and turns what it
// throws into the call's result and the thread's last error.
cudaError_t hostCall(CallBody body);
// The same for a call that uses the device, which fails after a fault.
cudaError_t deviceCall(CallBody body);

// There is one device.
inline void requireDevice(int device) { require(device == 0, cudaErrorInvalidDevice); }

// The runtime's device flags are the driver's context flags. At most one says how to wait.
inline unsigned checkedFlags(unsigned flags, unsigned allowed = cudaDeviceMask) {
  const unsigned scheduling = flags & cudaDeviceScheduleMask;
  require((flags & ~allowed) == 0 && (scheduling & (scheduling - 1)) == 0);
  return flags;
}

// The device's number, or cudaCpuDeviceId.
inline int deviceIdOf(cudaMemLocation location) {
  require(location.type >= cudaMemLocationTypeDevice &&
          location.type <= cudaMemLocationTypeHostNumaCurrent);
  if (location.type != cudaMemLocationTypeDevice) return cudaCpuDeviceId;
  requireDevice(location.id);
  return location.id;
}

}  // namespace heddle::sim::cuda
