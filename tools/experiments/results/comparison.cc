#include "tools/experiments/results/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "sim/config/keys.h"
#include "sim/io/quantity.h"
#include "sim/model/kernel_name.h"
#include "sim/results/model/metrics.h"
#include "tools/experiments/results/kernel_pairs.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

namespace key = sim::results::key;
using sim::Counter;
using sim::results::Figures;
using sim::results::Metrics;
using sim::results::warpStateIn;
using Texts = sim::results::Named<std::string>;

constexpr size_t kMostKernels = 10;
constexpr size_t kMostSettings = 20;
constexpr size_t kMostCounters = 6;
constexpr size_t kMostStalls = 3;
constexpr double kSmallestShown = 0.01;

std::string duration(double nanoseconds) {
  return sim::roughQuantity(1000 * nanoseconds, sim::Dimension::Time);
}

std::string describeSpeed(const Figures& a, const Figures& b) {
  const double before = a.time.nanoseconds();
  const double after = b.time.nanoseconds();
  if (before == after) return "the same time, " + duration(before);
  const double factor = std::max(before / after, after / before);
  const std::string size = factor >= 1.1     ? fmt::format("{:.2f}x", factor)
                           : factor >= 1.001 ? fmt::format("{:.1f}%", 100 * (factor - 1))
                                             : "under 0.1%";
  return fmt::format("{} {}, {} -> {}", size, after < before ? "faster" : "slower",
                     duration(before), duration(after));
}

bool isShare(const std::string& name) { return name.ends_with("_rate") || name == key::kOccupancy; }

// Says whether a count is the same in a timed and a functional run.
bool needsNoTiming(const std::string& name) {
  return name == key::of(Counter::WarpInstructions) ||
         name == key::of(Counter::ThreadInstructions) || name == key::of(Counter::Blocks) ||
         name == key::of(Counter::Warps);
}

bool isUnchanged(const KernelPair& pair) {
  return pair.a && pair.b && pair.a->name == pair.b->name &&
         pair.a->launches.all == pair.b->launches.all &&
         textsOf(pair.a->longest) == textsOf(pair.b->longest) &&
         metricsOf(pair.a->all) == metricsOf(pair.b->all);
}

// Gives how far the kernel's time moved, if that counts, and how far its instruction count moved.
std::pair<double, double> changeIn(const KernelPair& pair, bool timeCounts) {
  const Figures absent;
  const Figures& a = pair.a ? pair.a->all : absent;
  const Figures& b = pair.b ? pair.b->all : absent;
  return {timeCounts ? std::abs(b.time.nanoseconds() - a.time.nanoseconds()) : 0,
          std::abs(b[Counter::WarpInstructions] - a[Counter::WarpInstructions])};
}

// A policy's name has the same key here whether or not the policy has parameters.
Texts settingsOf(const Statistics& run) {
  Texts settings = run.config ? run.config->settings : Texts();
  for (auto& [name, value] : settings.entries) {
    const sim::ConfigKey* policy = sim::policyKeyAbove(name);
    if (policy && name.ends_with(".name")) name = policy->name;
  }
  return settings;
}

// A run without a policy had none of the events that the policy counts. A sampled run counts none
// in any case, so there is nothing to compare.
Figures withCountersOf(Figures figures, const Figures& other, bool isSampled) {
  for (const auto& [name, count] : other.others) {
    if (sim::policyKeyAbove(name) && !isSampled) figures.others.try_emplace(name, 0);
  }
  return figures;
}

class Comparison {
 public:
  Comparison(const Statistics& a, const Statistics& b, bool inFull)
      : a_(a), b_(b), inFull_(inFull) {
    for (const Statistics* run : {&a, &b}) {
      std::set<std::string> seen;
      for (const KernelSum& kernel : run->kernels) {
        const std::string name = sim::shortKernelName(kernel.name);
        if (!seen.insert(name).second) overloadedNames_.insert(name);
      }
    }
  }

  std::string write() {
    addVerdict();
    addCaveats("A", a_);
    addCaveats("B", b_);
    addConfig();
    addKernels();
    addHostWork();
    if (hidden_ > 0) text_ += fmt::format("\n--all shows {}.\n", counted(hidden_, "more change"));
    return printable(text_);
  }

 private:
  using Row = std::array<std::string, 4>;  // name, A, B, change
  struct RankedRow {
    double weight = 0;
    Row row;
  };

  static bool isTimed(const Figures& figures) { return figures.time.picoseconds > 0; }

  static Row countRow(std::string_view metric, double before, double after) {
    const std::string name(metric);
    if (isShare(name)) {
      return {name, fmt::format("{:.1f}%", 100 * before), fmt::format("{:.1f}%", 100 * after),
              fmt::format("{:+.1f} points", 100 * (after - before))};
    }
    return {name, readableNumber(before), readableNumber(after), relativeChange(before, after)};
  }

  void addTable(const std::vector<Row>& rows) {
    constexpr size_t kWidestAligned = 40;
    std::array<size_t, 4> widths{};
    for (const Row& row : rows) {
      for (size_t i = 0; i < row.size(); ++i) {
        if (row[i].size() <= kWidestAligned) widths[i] = std::max(widths[i], row[i].size());
      }
    }
    for (const auto& [name, before, after, change] : rows) {
      std::string line = fmt::format("  {:<{}}  {:>{}} -> {:<{}}  {}", name, widths[0], before,
                                     widths[1], after, widths[2], change);
      line.erase(line.find_last_not_of(' ') + 1);
      text_ += line + "\n";
    }
  }

  void takeLargest(std::vector<RankedRow> ranked, size_t most, std::vector<Row>& rows) {
    std::ranges::stable_sort(ranked, std::greater(), &RankedRow::weight);
    for (size_t i = 0; i < ranked.size(); ++i) {
      if (inFull_ || (i < most && ranked[i].weight >= kSmallestShown)) {
        rows.push_back(ranked[i].row);
      } else {
        ++hidden_;
      }
    }
  }

  void addVerdict() {
    if (isTimed(a_.total) && isTimed(b_.total)) {
      text_ += fmt::format("B {} {} of simulated kernel time.\n",
                           a_.total.time == b_.total.time ? "takes" : "is",
                           describeSpeed(a_.total, b_.total));
    } else {
      text_ += fmt::format("{} timed, so only counts of instructions are compared.\n",
                           isTimed(a_.total)   ? "B was not"
                           : isTimed(b_.total) ? "A was not"
                                               : "Neither run was");
    }
  }

  void addCaveats(const char* name, const Statistics& run) {
    if (run.partial) {
      text_ += fmt::format("Warning: {} ended early: {}\n", name, onOneLine(run.partialReason));
    }
    const sim::results::LaunchCount& launches = run.total.launches;
    if (launches.timed > 0 && launches.timed < launches.all) {
      text_ += fmt::format("Warning: {} timed only {} of its {} launches.\n", name,
                           readableNumber(launches.timed), readableNumber(launches.all));
    }
    if (run.skippedTensorMath) {
      text_ += fmt::format(
          "Warning: {} computed no tensor products, so its results are not valid.\n", name);
    }
    if (launches.estimated > 0) {
      text_ += fmt::format("Warning: the times of {} are estimated from samples.\n", name);
    }
  }

  static std::vector<Row> differences(const Texts& a, const Texts& b) {
    constexpr const char* kAbsent = "(none)";
    std::vector<Row> rows;
    for (const auto& [name, before] : a.entries) {
      const std::string after = b.find(name).value_or(kAbsent);
      if (before != after) rows.push_back({name, before, after});
    }
    for (const auto& [name, after] : b.entries) {
      if (!a.find(name)) rows.push_back({name, kAbsent, after});
    }
    return rows;
  }

  void addConfig() {
    std::vector<Row> rows = differences(settingsOf(a_), settingsOf(b_));
    if (rows.empty()) {
      text_ += "The configs are the same.\n";
      return;
    }
    text_ += fmt::format("\nThe configs differ in {}\n", counted(rows.size(), "value"));
    if (!inFull_ && rows.size() > kMostSettings) {
      hidden_ += rows.size() - kMostSettings;
      rows.resize(kMostSettings);
    }
    addTable(rows);
  }

  void addKernels() {
    std::vector<KernelPair> pairs = pairKernels(a_, b_);
    const size_t unchanged = std::erase_if(pairs, isUnchanged);
    const bool timed = isTimed(a_.total) && isTimed(b_.total);
    std::ranges::stable_sort(pairs, std::greater(),
                             [&](const KernelPair& pair) { return changeIn(pair, timed); });
    if (!inFull_ && pairs.size() > kMostKernels) {
      hidden_ += pairs.size() - kMostKernels;
      pairs.resize(kMostKernels);
    }
    for (const KernelPair& pair : pairs) {
      if (pair.a && pair.b) {
        addKernel(*pair.a, *pair.b);
      } else {
        addLoneKernel(pair.a ? "A" : "B", pair.a ? *pair.a : *pair.b);
      }
    }
    if (unchanged > 0) {
      text_ += fmt::format("\n{} the same in every statistic.\n",
                           counted(unchanged, "kernel") + (unchanged == 1 ? " is" : " are"));
    }
  }

  // Overloads share a short name, so they are shown with their parameters.
  std::string nameOf(const KernelSum& kernel) const {
    const std::string name = sim::shortKernelName(kernel.name);
    return onOneLine(overloadedNames_.contains(name) ? sim::demangle(kernel.name) : name);
  }

  void addLoneKernel(const char* run, const KernelSum& kernel) {
    text_ += fmt::format("\n{}: only in {}, {}{}\n", nameOf(kernel), run,
                         counted(kernel.launches.all, "launch"),
                         isTimed(kernel.all) ? ", " + duration(kernel.all.time.nanoseconds()) : "");
  }

  void addKernel(const KernelSum& a, const KernelSum& b) {
    const bool timed = isTimed(a.all) && isTimed(b.all);
    text_ +=
        fmt::format("\n{}{}: {}\n", nameOf(a), nameOf(a) == nameOf(b) ? "" : " -> " + nameOf(b),
                    timed ? describeSpeed(a.all, b.all) : "not timed in both");
    std::vector<Row> rows;
    if (a.launches.all != b.launches.all)
      rows.push_back(countRow(key::kLaunches, a.launches.all, b.launches.all));
    if (timed && a.all.cycles != b.all.cycles) {
      rows.push_back(countRow(key::kCycles, a.all.cycles, b.all.cycles));
    }
    for (const Row& row : differences(textsOf(a.longest), textsOf(b.longest))) rows.push_back(row);
    takeLargest(rankCounters(a.all, b.all, timed), kMostCounters, rows);
    addTable(rows);
    if (!timed) return;
    std::vector<Row> stalls;
    takeLargest(rankStalls(a.all, b.all), kMostStalls, stalls);
    if (stalls.empty()) return;
    text_ += "  Cycles that a warp stalls for each instruction:\n";
    addTable(stalls);
  }

  std::vector<RankedRow> rankCounters(const Figures& a, const Figures& b, bool timed) const {
    // A count that is tiny beside the kernel's work matters little, even if it doubles.
    const double tiny = std::max(a[Counter::WarpInstructions], b[Counter::WarpInstructions]) / 100;
    std::vector<RankedRow> ranked;
    const Metrics later = metricsOf(withCountersOf(b, a, b_.total.launches.estimated != 0));
    for (const auto& [name, before] :
         metricsOf(withCountersOf(a, b, a_.total.launches.estimated != 0)).entries) {
      // A statistic that one of the files lacks has not changed, as far as we can tell.
      const double after = later.find(name).value_or(before);
      const bool isShownElsewhere = name == key::kCycles || name == key::kTime || warpStateIn(name);
      if (after == before || isShownElsewhere || !(timed || needsNoTiming(name))) continue;
      const bool isRatio = before != std::floor(before) || after != std::floor(after);
      const double floor = isRatio ? 0 : name.ends_with("_bytes") ? 32 * tiny : tiny;
      double weight =
          std::abs(after - before) / (isShare(name) ? 1 : std::max(before, after) + floor);
      // These follow from the time, and so explain nothing about it.
      if (name.ends_with("_cycles") || name == key::kIpc) weight /= 4;
      ranked.push_back({weight, countRow(name, before, after)});
    }
    return ranked;
  }

  static std::vector<RankedRow> rankStalls(const Figures& a, const Figures& b) {
    std::vector<RankedRow> ranked;
    const double issuedInA = a[Counter::IssuedUops];
    const double issuedInB = b[Counter::IssuedUops];
    if (issuedInA == 0 || issuedInB == 0) return ranked;
    const double whole =
        std::max(a[Counter::WarpCycles] / issuedInA, b[Counter::WarpCycles] / issuedInB);
    // Each run's states add up to its warp cycles, so a state that a file lacks took no cycles
    // there.
    std::map<std::string, std::array<double, 2>> states;
    for (const Figures* side : {&a, &b}) {
      for (const auto& [name, cycles] : metricsOf(*side).entries) {
        const std::optional<std::string> state = warpStateIn(name);
        if (state && state != key::of(sim::WarpState::Issuing))
          states[*state][side == &b ? 1 : 0] = cycles / (*side)[Counter::IssuedUops];
      }
    }
    for (const auto& [state, perInstruction] : states) {
      const auto [before, after] = perInstruction;
      if (before == after) continue;
      ranked.push_back({std::abs(after - before) / whole,
                        {"  " + state, fmt::format("{:.2f}", before), fmt::format("{:.2f}", after),
                         fmt::format("{:+.2f}", after - before)}});
    }
    return ranked;
  }

  void addHostWork() {
    if (isTimed(a_.total) != isTimed(b_.total)) return;
    std::vector<Row> rows;
    const auto compare = [&](std::string_view name, double before, double after) {
      if (before != after) rows.push_back(countRow(name, before, after));
    };
    compare(key::kLaunches, a_.total.launches.all, b_.total.launches.all);
    compare(key::kOverhead, a_.total.overhead.nanoseconds(), b_.total.overhead.nanoseconds());
    const Metrics later = metricsOf(b_.total.copies);
    for (const auto& [name, before] : metricsOf(a_.total.copies).entries)
      compare(name, before, *later.find(name));
    if (rows.empty()) return;
    text_ += "\nOutside the kernels\n";
    addTable(rows);
  }

  const Statistics& a_;
  const Statistics& b_;
  bool inFull_;
  std::set<std::string> overloadedNames_;
  std::string text_;
  size_t hidden_ = 0;
};

}  // namespace

std::string compareRuns(const Statistics& a, const Statistics& b, bool inFull) {
  return Comparison(a, b, inFull).write();
}

}  // namespace heddle::experiments
