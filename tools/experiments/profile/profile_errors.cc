#include "tools/experiments/profile/profile_errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "sim/io/quantity.h"
#include "sim/model/kernel_name.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

using enum NcuMetric;

// A profile gives a clock to three digits, and that of a short kernel reads a little low.
constexpr double kSameClock = 0.02;

std::optional<ErrorSummary> summarize(NcuMetric metric,
                                      const std::vector<ComparedLaunch>& launches) {
  std::vector<double> errors;
  double measured = 0;
  double simulated = 0;
  for (const ComparedLaunch& launch : launches) {
    const std::optional<double> error = launch.error(metric);
    if (!error) continue;
    errors.push_back(std::abs(*error));
    measured += *launch.measured[metric];
    simulated += *launch.simulated[metric];
  }
  if (errors.empty()) return std::nullopt;
  std::ranges::sort(errors);
  const size_t count = errors.size();
  return ErrorSummary{metric,
                      count,
                      std::reduce(errors.begin(), errors.end()) / static_cast<double>(count),
                      std::midpoint(errors[(count - 1) / 2], errors[count / 2]),
                      errors.back(),
                      simulated / measured - 1};
}

std::optional<double> dramClockOf(const SimulatedRun& run) {
  const std::optional<std::string> text = run.config->settings.find("dram.clock");
  if (!text) return std::nullopt;
  return static_cast<double>(sim::parseQuantity(*text, sim::Dimension::Frequency));
}

// The longest launch measures the clocks best.
void noteOtherGpu(const SimulatedRun& run, const MetricValues& longest,
                  std::vector<std::string>& notes) {
  const auto compareClock = [&](const char* part, const char* key, std::optional<double> measured,
                                std::optional<double> simulated) {
    if (!(measured > 0) || !simulated || std::abs(*simulated / *measured - 1) <= kSameClock) return;
    notes.push_back(
        fmt::format("The {0} ran at {2:.0f} MHz in the profile, and at {3:.0f} MHz in the run. "
                    "Simulate with --set {1}={2:.0f}MHz.",
                    part, key, *measured / 1e6, *simulated / 1e6));
  };
  std::optional<double> smClock = longest[SmClock];
  if (!smClock && longest[Cycles] && longest[Duration] > 0)
    smClock = 1e9 * *longest[Cycles] / *longest[Duration];
  compareClock("SMs", "sm.clock", smClock, run.peaks.smClockHz);
  compareClock("DRAM", "dram.clock", longest[DramClock], dramClockOf(run));
  if (!smClock) {
    notes.emplace_back(
        "The profile does not give its SM clock. By default Nsight Compute lowers that, which "
        "makes "
        "its times longer.");
  }
  if (longest[SmCount] && *longest[SmCount] != run.peaks.smCount) {
    notes.push_back(fmt::format("The profiled GPU has {}, and the simulated one {}.",
                                counted(*longest[SmCount], "SM"), run.peaks.smCount));
  }
}

class UnmatchedList {
 public:
  void add(const std::string& kernel, const std::string& reason) {
    const auto [entry, isNew] = indexOf_.try_emplace({kernel, reason}, list_.size());
    if (isNew) list_.push_back({kernel, reason});
    ++list_[entry->second].count;
  }
  const std::vector<UnmatchedLaunches>& list() const { return list_; }

 private:
  std::vector<UnmatchedLaunches> list_;
  std::map<std::pair<std::string, std::string>, size_t> indexOf_;
};

}  // namespace

std::optional<double> ComparedLaunch::error(NcuMetric metric) const {
  if (!(measured[metric] > 0)) return std::nullopt;
  return *simulated[metric] / *measured[metric] - 1;
}

ProfileErrors compareWithProfile(const SimulatedRun& run,
                                 const std::vector<ProfiledLaunch>& profile) {
  ProfileErrors errors{.gpuName = run.config->name, .profiledLaunches = profile.size()};
  const auto hasTime = [](const ProfiledLaunch& launch) { return launch.measured[Duration] > 0; };
  if (std::ranges::none_of(profile, hasTime)) errors.headline = Cycles;

  std::vector<std::string> names(run.kernelNames.size());
  std::ranges::transform(run.kernelNames, names.begin(), sim::shortKernelName);
  const auto [pairs, assumesFirstLaunches] = pairLaunches(run, profile);
  UnmatchedList unmatched;
  std::set<const SimulatedLaunch*> paired;
  for (const auto& [profiled, simulated, whyUnmatched] : pairs) {
    paired.insert(simulated);
    if (simulated == nullptr) {
      unmatched.add(sim::shortKernelName(profiled->name), whyUnmatched);
    } else if (profiled->measured[errors.headline] > 0) {
      errors.launches.push_back({profiled->id, simulated->number, names[simulated->kernel],
                                 profiled->measured, simulated->simulated});
    } else {
      unmatched.add(names[simulated->kernel], "no duration in the profile");
    }
  }
  for (const SimulatedLaunch& launch : run.launches) {
    if (launch.timed && !paired.contains(&launch))
      unmatched.add(names[launch.kernel], "not in the profile");
  }
  errors.unmatched = unmatched.list();
  for (const NcuMetric metric : kComparedMetrics) {
    if (const auto summary = summarize(metric, errors.launches))
      errors.summaries.push_back(*summary);
  }

  const auto lengthOf = [&](const ProfiledLaunch& each) { return each.measured[errors.headline]; };
  noteOtherGpu(run, std::ranges::max_element(profile, {}, lengthOf)->measured, errors.notes);
  if (assumesFirstLaunches) {
    errors.notes.emplace_back(
        "The profile has only some launches of a kernel, which were paired with its first timed "
        "ones. If the profile skipped launches, time the same ones with --time-launch.");
  }
  if (run.total.launches.estimated > 0)
    errors.notes.emplace_back("Some of the run's times are estimated from samples.");
  if (run.partial) errors.notes.push_back("The run ended early: " + onOneLine(run.partialReason));
  return errors;
}

}  // namespace heddle::experiments
