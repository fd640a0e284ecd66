#pragma once

#include <exception>
#include <ranges>
#include <vector>

#include "sim/execute/host/thread_team.h"
#include "sim/timing/host/host_times.h"

namespace heddle::sim {

// The host threads whose work a call must do: its own, or that of several.
struct ThreadRange {
  unsigned first = 0;
  unsigned end = 0;

  bool contains(unsigned thread) const { return thread - first < end - first; }
  auto each() const { return std::views::iota(first, end); }
};

// Shares one step of a window among the host's threads. Each SM and each memory partition belongs
// to one thread, which keeps it in that core's cache.
class StepSharing {
 public:
  // With fewer SMs or partitions at work, threads cost more than they save.
  static constexpr unsigned kLeastParts = 8;

  explicit StepSharing(unsigned threads) : team_(threads), faults_(threads) {}

  unsigned threads() const { return team_.size(); }

  // Calls job(ThreadRange) on each thread, or only on the caller's if `parts` are too few to be
  // worth sharing. If `together` threads' work must stay on one, the first of them does it.
  template <class Job>
  void run(size_t parts, Job job, unsigned together = 1) {
    if (parts < kLeastParts) return job(ThreadRange{0, threads()});
    const Stopwatch stopwatch(hostTimes.parallel);
    if (threads() == 1) return job(ThreadRange{0, 1});
    team_.run([&](unsigned thread) {
      if (thread % together == 0) job(ThreadRange{thread, thread + together});
    });
  }

  // A job does the work of each SM or partition through this, in order of their numbers. What the
  // first of them throws is kept.
  template <class Work>
  void attempt(ThreadRange threads, unsigned part, Work work) {
    try {
      work();
    } catch (...) {
      if (!faults_[threads.first].thrown) faults_[threads.first] = {std::current_exception(), part};
    }
  }
  // Throws what the part with the lowest number threw, if any did.
  void throwFirstFault() const {
    const Fault* first = nullptr;
    for (const Fault& fault : faults_) {
      if (fault.thrown && (first == nullptr || fault.part < first->part)) first = &fault;
    }
    if (first != nullptr) std::rethrow_exception(first->thrown);
  }

 private:
  struct Fault {
    std::exception_ptr thrown;
    unsigned part = 0;
  };

  ThreadTeam team_;
  std::vector<Fault> faults_;  // There is one for each thread.
};

}  // namespace heddle::sim
