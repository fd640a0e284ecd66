#include "sim/results/recording/progress_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "sim/model/kernel_name.h"

namespace heddle::sim {

using Clock = std::chrono::steady_clock;

ProgressLine::ProgressLine()
    : onTerminal_(isatty(STDERR_FILENO) != 0),
      start_(Clock::now()),
      due_(start_ + std::chrono::seconds(1)) {}

void ProgressLine::show(const Progress& progress, uint64_t launchesDone) {
  const Clock::time_point now = Clock::now();
  if (!onTerminal_ || now < due_) return;
  due_ = now + std::chrono::milliseconds(100);
  // The program may have redirected standard error since the run began.
  if (isatty(STDERR_FILENO) == 0) return;
  std::string line =
      fmt::format("[{} s] launch {}: {} of {} blocks",
                  std::chrono::duration_cast<std::chrono::seconds>(now - start_).count(),
                  launchesDone, progress.blocksDone, progress.blocks);
  if (progress.cycles != 0) line += fmt::format(", {} cycles", progress.cycles);
  line += ", " + shortKernelName(std::string(progress.kernel));
  // A line that wraps could not be erased.
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  line.resize(std::min<size_t>(line.size(), (window.ws_col == 0 ? 80 : window.ws_col) - 1));
  std::fputs(("\r" + line + "\033[K").c_str(), stderr);
  visible_ = true;
}

void ProgressLine::clear() {
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

}  // namespace heddle::sim
