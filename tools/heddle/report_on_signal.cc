#include "tools/heddle/report_on_signal.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "tools/heddle/commands.h"

namespace heddle::cli {
namespace {

// This signal wakes the watcher. If another process sends it, it is ignored, as it is by default.
constexpr int kWake = SIGURG;

}  // namespace

ReportOnSignal::ReportOnSignal(sim::RunReport& report)
    : watched_(sim::withThoseHeeded(kWake, {SIGINT, SIGTERM, SIGHUP, SIGXCPU})),
      // A reader that leaves, as `head` does, ends the run only if no file is waiting for its end.
      brokenPipe_(report.options().outputPaths().empty() ? std::vector<int>()
                                                         : std::vector{SIGPIPE}),
      watcher_([this, &report] { watch(report); }) {}

ReportOnSignal::~ReportOnSignal() {
  leaving_ = true;
  pthread_kill(watcher_.native_handle(), kWake);
  watcher_.join();
}

void ReportOnSignal::watch(sim::RunReport& report) const {
  int signal = kWake;
  while (signal == kWake && !leaving_) sigwait(&watched_.blocked(), &signal);
  if (signal == kWake) return;
  try {
    std::fputc('\n', stderr);
    if (started_) report.finish(fmt::format("stopped by a signal ({})", strsignal(signal)));
  } catch (const std::exception& error) {
    printError(error.what());
  }
  pthread_sigmask(SIG_UNBLOCK, &watched_.blocked(), nullptr);
  std::raise(signal);
}

}  // namespace heddle::cli
