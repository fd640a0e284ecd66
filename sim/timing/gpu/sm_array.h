#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/timing/gpu/gpc_links.h"
#include "sim/timing/host/step_sharing.h"
#include "sim/timing/sm/sm.h"

namespace heddle::sim {

// All the SMs of the GPU, with the links of their GPCs. In each window it runs only those that can
// do something. An SM whose warps all wait sleeps until its next event, or until a reply comes.
class SmArray {
 public:
  // No SM sleeps if its warps may be changed from outside at any time, as sampling does.
  SmArray(const DeviceResources& device, Interconnect& interconnect, StepSharing& sharing,
          Arena& arena, bool maySleep);

  std::span<const std::unique_ptr<Sm>> all() const { return sms_; }

  // These pass the dispatcher's orders on to an SM. It carries them out as it next runs, on its own
  // host thread, unless it is told to do so at once.
  void resetCaches(unsigned sm, Bytes carveout, Cycle coldMissLatency) {
    orders_[sm].reset = {carveout, coldMissLatency};
  }
  void release(unsigned sm, Block& block) { orders_[sm].released.push_back(&block); }
  void admit(unsigned sm, Placement& placement, unsigned rank) {
    orders_[sm].admitted.emplace_back(&placement, rank);
    working_.add(sm);
    states_[sm].wakeAt = 0;
    states_[sm].hasOrders = true;
  }
  void carryOutOrders(unsigned sm);
  // This only tunes the host.
  void prefetchOrders(unsigned sm) const { prefetchObject(orders_[sm]); }

  // Call this before anything but an SM changes warps between two windows.
  void wakeAll(Cycle now);

  // Says which SMs can affect each other within a window, and so must run on one host thread. Those
  // of a cluster can, and all can if a kernel uses the heap.
  enum class Ties : uint8_t { None, WithinGpcs, Everywhere };

  // Simulates one window. Appends the clusters whose last warps end in it, and what kernels print,
  // even if it then throws what an SM threw.
  void run(Cycle start, Cycle end, Ties ties, std::vector<Placement*>& finished,
           std::string& printed);

 private:
  // What is asked of an SM between windows. It is kept apart so that asking reads little of the
  // host's memory.
  struct alignas(kHostLineBytes) State {
    Cycle wakeAt = 0;  // It runs in each window that ends after this.
    ReplyPortUse replies;
    uint16_t gpc = 0;
    bool isIssuing = false;  // It has begun this window, and has yet to finish it.
    bool hasOrders = false;
    bool hasRun = false;
    bool hasWork = false;
    bool hasOutput = false;  // It may have finished a block, printed, or left writes unsent.
  };

  struct alignas(kHostLineBytes) Orders {
    std::vector<Block*> released;
    std::vector<std::pair<Placement*, unsigned>> admitted;
    std::optional<std::pair<Bytes, Cycle>> reset;
  };

  void runOwn(ThreadRange threads, Cycle start, Cycle end);
  void begin(Sm& sm, Cycle start, Cycle end);
  void finish(Sm& sm, Sm& next, Cycle end);

  Interconnect& interconnect_;
  StepSharing& sharing_;
  const bool maySleep_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<State> states_;
  std::vector<Orders> orders_;
  IndexSet working_;  // These have blocks, or requests on their way.
  GpcLinks gpcLinks_;
};

}  // namespace heddle::sim
