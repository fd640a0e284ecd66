#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "sim/cuda/host/api_lock.h"
#include "sim/cuda/host/copy_engine.h"
#include "sim/cuda/host/task.h"

namespace heddle::sim::cuda {

struct Operation;
using OperationPtr = std::shared_ptr<Operation>;
using Operations = std::vector<OperationPtr>;

// A task that has been submitted.
struct Operation {
  Task task;
  uint32_t waitingFor = 0;
  Operations successors;
  bool done = false;
  Picoseconds time = 0;  // when it may start, and then when it ended
};

// Null ones count as done.
bool allDone(const Operations& operations);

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
  // Lets a fixed time pass, unless the operations are done, and says whether they are.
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

  // Tells the scheduler that the program is making calls, and from which thread.
  void noteCall();
  static bool isInHostFunction();

  const CopyEngine& copyEngine() const { return copies_; }

 private:
  void startReady();
  void start(const OperationPtr& operation);
  void finish(const OperationPtr& operation, Picoseconds time);
  void runUntil(const Goal& goal, Picoseconds deadline = Device::kForever);
  bool hasTimedWork() const { return !kernels_.empty() || !timers_.empty(); }
  void advance(Picoseconds deadline);
  void collectHostWork();
  void fault(const KernelFault& fault);
  void abandonWork(cudaError_t error);

  void startAttendant();
  [[noreturn]] void attend();
  void callHostFunction();
  void runForStuckHost();

  ApiLock& lock_;
  const RunOptions& options_;
  Device& device_;
  Memory& memory_;
  RunRecorder& recorder_;
  CopyEngine copies_;

  Picoseconds hostTime_ = 0;
  cudaError_t stickyError_ = cudaSuccess;
  uint64_t pending_ = 0;
  uint64_t launches_ = 0;
  bool exiting_ = false;
  std::deque<OperationPtr> ready_;
  std::map<uint64_t, OperationPtr> kernels_;
  std::multimap<Picoseconds, OperationPtr> timers_;
  Operations valueWaits_;

  // A second thread, the attendant, calls host functions and looks out for a host that is stuck.
  bool hasAttendant_ = false;
  std::condition_variable_any attendantWork_;
  std::condition_variable_any hostFunctionEnded_;
  std::deque<OperationPtr> hostFunctionsDue_;  // the first may be running
  Operations hostFunctionsEnded_;
  uint64_t hostFunctionsPending_ = 0;
  bool hostFunctionBlocks_ = false;

  uint64_t calls_ = 0;
  unsigned waiters_ = 0;
  std::thread::id firstCaller_;
  bool hasSeveralCallers_ = false;
};

}  // namespace heddle::sim::cuda
