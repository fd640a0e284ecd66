#include "sim/execute/host/thread_team.h"

#include <csignal>

#include "sim/execute/warps/floating_point_scope.h"

namespace heddle::sim {
namespace {

// A thread polls this often before it sleeps, since waking it would take about as long.
constexpr unsigned kSpins = 1 << 11;

void awaitValue(const std::atomic<uint32_t>& counter, uint32_t wanted) {
  for (unsigned spins = 0;; ++spins) {
    const uint32_t seen = counter.load(std::memory_order_acquire);
    if (seen == wanted) return;
    if (spins >= kSpins) counter.wait(seen, std::memory_order_acquire);
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

}  // namespace

ThreadTeam::~ThreadTeam() {
  job_ = nullptr;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadTeam::work(unsigned thread) {
  // Signals are for the program's own threads.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const FloatingPointScope arithmetic;
  for (uint32_t round = 1;; ++round) {
    awaitValue(round_, round);
    if (job_ == nullptr) return;
    (*job_)(thread);
    ++finished_;
    finished_.notify_one();
  }
}

void ThreadTeam::run(const std::function<void(unsigned)>& job) {
  while (threads_.size() + 1 < size_) {
    threads_.emplace_back(&ThreadTeam::work, this, threads_.size() + 1);
    pthread_setname_np(threads_.back().native_handle(), kTeamThreadName);
  }
  job_ = &job;
  const uint32_t round = ++round_;
  round_.notify_all();
  job(0);
  awaitValue(finished_, round * (size_ - 1));
}

}  // namespace heddle::sim
