#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "sim/cuda/host/api_lock.h"
#include "sim/cuda/host/copy_engine.h"
#include "sim/cuda/host/host_effects.h"
#include "sim/cuda/host/host_functions.h"
#include "sim/cuda/host/host_watch.h"
#include "sim/cuda/host/operation.h"
#include "sim/cuda/host/value_waits.h"
#include "sim/results/launch_chooser.h"

namespace heddle::sim::cuda {

// Runs operations in the order of their dependencies. Simulated time passes only while the program
// waits or polls. Every call needs the lock, which waiting gives up now and then.
class Scheduler {
 public:
  // Where a run of the device stops.
  using Goal = std::function<bool()>;

  Scheduler(ApiLock& lock, const RunOptions& options, Device& device, Memory& memory,
            RunRecorder& recorder);

  // Kernels, copies, fills, host functions and waits for a value take time. Any other task only
  // holds on to what it refers to until its turn. Null dependencies are ignored.
  OperationPtr submit(Task task, const Operations& after);

  // These fail with the error of a kernel's fault.
  void waitFor(const Operations& operations);
  void waitForAll();
  // Returns when the goal holds, or nothing is left to do.
  void waitUntil(const Goal& goal);
  // Lets some time pass, unless the operations are done, and says whether they are. The time
  // grows while the program keeps asking the same.
  bool poll(const Operations& operations);
  // As a driver's full queue does, makes the program wait while it is far ahead.
  void limitQueue();

  // Waits for everything, whether or not a kernel faults.
  void drain();
  // Runs what is left when the program exits, without its host functions.
  void finishAtExit();

  // A fault leaves an error that sticks until the device is reset.
  void clearStickyError() { stickyError_ = cudaSuccess; }
  void failAfterFault() const;

  static bool isInHostFunction() { return HostFunctions::isCallingThread(); }

  // Whether anything on the host can act before the running call to the device returns.
  bool hostMayWrite() const;

  const CopyEngine& copyEngine() const { return copies_; }

 private:
  void startReady();
  void start(const OperationPtr& operation);
  void startKernels();
  void finish(const OperationPtr& operation, Picoseconds time);
  // `awaited` are the operations that the goal cannot do without. Null stands for all.
  void runUntil(const Goal& goal, const Operations* awaited,
                Picoseconds deadline = Device::kForever);
  bool hasTimedWork() const { return !kernels_.empty() || !timers_.empty(); }
  void advance(Picoseconds deadline, const Goal& shouldStop = {});
  void collectHostWork(const Operations* awaited);
  bool waitsForHostFunctions(const Operations& operations) const;
  void stopProgram();
  void fault(const KernelFault& fault);
  void abandonWork(cudaError_t error);

  // These serve a host that waits without a call, in run_ahead.cc.
  void showToHost(Operation& operation);
  std::vector<Address> flagsOfKernels(bool onlyPollers) const;
  void updateWatcher();
  [[noreturn]] void watchHost();
  void runAhead();

  ApiLock& lock_;
  LaunchChooser chooser_;
  Device& device_;
  Memory& memory_;
  RunRecorder& recorder_;
  CopyEngine copies_;

  Picoseconds hostTime_ = 0;
  Picoseconds lastEnd_ = 0;
  cudaError_t stickyError_ = cudaSuccess;
  uint64_t pending_ = 0;
  bool exiting_ = false;
  bool isStarting_ = false;  // so what is submitted comes from a task, not from the program
  std::deque<OperationPtr> ready_;
  std::multimap<int, OperationPtr> readyKernels_;  // by priority, until the device has room
  struct RunningKernel {
    OperationPtr operation;
    bool mayPollMemory = false;
  };
  std::map<uint64_t, RunningKernel> kernels_;
  std::multimap<Picoseconds, OperationPtr> timers_;
  ValueWaits valueWaits_;

  HostFunctions hostFunctions_;
  Picoseconds blockedUntil_ = 0;  // how far the device has run beside a blocked host function

  unsigned repeatedPolls_ = 0;
  bool polledOperationEnded_ = false;

  unsigned waiters_ = 0;
  HostWatch hostWatch_;
  bool hasWatcher_ = false;
  std::atomic<bool> needsWatching_ = false;
  bool hasSignalled_ = false;
  std::optional<FlagSnapshot> flagsAtPause_;
};

}  // namespace heddle::sim::cuda
