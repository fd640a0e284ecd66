#include "tools/experiments/run/simulation_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

using sim::results::Statistics;

// What follows "--" is the program's own.
bool hasOption(const Task& task, std::string_view option) {
  const auto end = std::ranges::find(task.command, "--");
  return std::find(task.command.begin(), end, option) != end;
}

std::string findRefusal(const Statistics& run, const Check& check) {
  for (const std::string& refusal : run.refusals) {
    const auto allows = [&](const std::string& text) {
      return refusal.find(text) != std::string::npos;
    };
    if (std::ranges::none_of(check.refusals, allows)) return "refused: " + printable(refusal);
  }
  return "";
}

std::string findIdleness(const Statistics& run, const Task& task) {
  const uint64_t launches = run.total.launches.all;
  // A step that never starts the GPU, and is there for its output, is not meant to launch anything.
  const bool isHostStep = run.devices == 0U && task.check.checksOutput();
  if (launches == 0 && !task.check.launches && !isHostStep) {
    return "it launched no kernel; if it is not meant to, give its 'expect' 'launches: 0'";
  }
  if (launches > 0 && run.total.launches.timed == 0 && !hasOption(task, "--functional")) {
    return "it timed none of its launches; to time none, give it the option --functional";
  }
  return "";
}

}  // namespace

std::string findFlaw(const Statistics& run, const Task& task) {
  const Check& check = task.check;
  // No expected status stands for a policy's failure.
  if (run.partial && run.partialReason.find(": the policy '") != std::string::npos)
    return "it ended early: " + printable(run.partialReason);
  // Any other status than 0 says that the run is meant to go wrong.
  if (check.status == 0) {
    if (std::string refusal = findRefusal(run, check); !refusal.empty()) return refusal;
    // After a fault, only --expect-faults gives a status of 0.
    const bool isExpectedFault = std::ranges::count(run.faults, run.partialReason) > 0;
    if (run.partial && !isExpectedFault) return "it ended early: " + printable(run.partialReason);
    if (std::string idleness = findIdleness(run, task); !idleness.empty()) return idleness;
  }
  const uint64_t launches = run.total.launches.all;
  if (!check.launches || launches == *check.launches) return "";
  if (run.stoppedAfter && launches < *check.launches) return "";
  return fmt::format("it made {}, where 'expect' says {}", counted(launches, "launch"),
                     *check.launches);
}

}  // namespace heddle::experiments
