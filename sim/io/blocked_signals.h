#pragma once

#include <csignal>
#include <vector>

namespace heddle::sim {

// While this lives, the signals wait, for this thread and for any that it starts.
class BlockedSignals {
 public:
  explicit BlockedSignals(const std::vector<int>& signals) {
    sigemptyset(&blocked_);
    for (const int signal : signals) sigaddset(&blocked_, signal);
    pthread_sigmask(SIG_BLOCK, &blocked_, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  const sigset_t& blocked() const { return blocked_; }
  const sigset_t& before() const { return before_; }

 private:
  sigset_t blocked_{};
  sigset_t before_{};
};

// `own`, and those of `others` that this process does not ignore, as nohup has it do.
inline std::vector<int> withThoseHeeded(int own, const std::vector<int>& others) {
  std::vector<int> signals{own};
  for (const int signal : others) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) signals.push_back(signal);
  }
  return signals;
}

}  // namespace heddle::sim
