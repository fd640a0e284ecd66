#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace heddle::sim {

// Linux shows this as the name of a team's threads.
inline constexpr const char* kTeamThreadName = "heddle-worker";

// Host threads that do one job together, thousands of times a second. They start on first use.
class ThreadTeam {
 public:
  explicit ThreadTeam(unsigned size) : size_(size) {}
  ~ThreadTeam();

  unsigned size() const { return size_; }
  // Calls job(thread) for each thread, the caller being 0, and waits for all. It must not throw.
  void run(const std::function<void(unsigned)>& job);

 private:
  void work(unsigned thread);

  unsigned size_;
  const std::function<void(unsigned)>* job_ = nullptr;  // Null tells the threads to end.
  std::vector<std::thread> threads_;
  alignas(64) std::atomic<uint32_t> round_ = 0;
  alignas(64) std::atomic<uint32_t> finished_ = 0;  // This counts jobs over all rounds.
};

}  // namespace heddle::sim
