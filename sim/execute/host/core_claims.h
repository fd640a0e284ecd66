#pragma once

#include <sched.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace heddle::sim {

// Keeps the threads of a batch on cores of their own. In a virtual machine, Linux often wakes a
// thread on the core of its waker, and leaves it there for longer than a launch takes.
class CoreClaims {
 public:
  // Claims the calling thread's core. If another has that, the thread moves to a free one, if it
  // may use any. It is not bound there.
  void claim(uint32_t batch) {
    if (claimOwn(batch)) return;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    cpu_set_t free = allowed;
    for (size_t core = 0; core < claimedIn_.size(); ++core) {
      if (claimedIn_[core].load(std::memory_order_relaxed) == batch) CPU_CLR(core, &free);
    }
    if (sched_setaffinity(0, sizeof free, &free) != 0) return;
    sched_setaffinity(0, sizeof allowed, &allowed);
    claimOwn(batch);
  }

 private:
  bool claimOwn(uint32_t batch) {
    const size_t core = static_cast<size_t>(sched_getcpu()) % claimedIn_.size();
    return claimedIn_[core].exchange(batch, std::memory_order_relaxed) != batch;
  }

  std::array<std::atomic<uint32_t>, CPU_SETSIZE> claimedIn_{};  // the last batch, for each core
};

}  // namespace heddle::sim
