#include "tools/experiments/results/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "sim/io/quantity.h"
#include "sim/model/kernel_name.h"
#include "tools/experiments/results/kernel_pairs.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

constexpr size_t kMostKernels = 10;
constexpr size_t kMostSettings = 20;
constexpr size_t kMostCounters = 6;
constexpr size_t kMostStalls = 3;
constexpr double kSmallestShown = 0.01;
constexpr std::string_view kStatePrefix = "warp_states.";

std::string duration(double nanoseconds) {
  return sim::roughQuantity(1000 * nanoseconds, sim::Dimension::Time);
}

std::string describeSpeed(const Statistics& a, const Statistics& b) {
  const double before = a["time_ns"];
  const double after = b["time_ns"];
  if (before == after) return "the same time, " + duration(before);
  const double factor = std::max(before / after, after / before);
  const std::string size = factor >= 1.1     ? fmt::format("{:.2f}x", factor)
                           : factor >= 1.001 ? fmt::format("{:.1f}%", 100 * (factor - 1))
                                             : "under 0.1%";
  return fmt::format("{} {}, {} -> {}", size, after < before ? "faster" : "slower",
                     duration(before), duration(after));
}

bool isShare(const std::string& name) { return name.ends_with("_rate") || name == "occupancy"; }

class Comparison {
 public:
  Comparison(const RunStatistics& a, const RunStatistics& b, bool inFull)
      : a_(a), b_(b), inFull_(inFull) {}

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

  static bool isTimed(const Statistics& statistics) { return statistics["time_ns"] > 0; }

  static Row countRow(const std::string& name, double before, double after) {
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
                           a_.total["time_ns"] == b_.total["time_ns"] ? "takes" : "is",
                           describeSpeed(a_.total, b_.total));
    } else {
      text_ += fmt::format("{} timed, so only counts of instructions are compared.\n",
                           isTimed(a_.total)   ? "B was not"
                           : isTimed(b_.total) ? "A was not"
                                               : "Neither run was");
    }
  }

  void addCaveats(const char* name, const RunStatistics& run) {
    if (!run.partialReason.empty()) {
      text_ += fmt::format("Warning: {} ended early: {}\n", name, onOneLine(run.partialReason));
    }
    const auto timed = run.total.find("timed_launches");
    if (timed && *timed > 0 && *timed < run.total["launches"]) {
      text_ += fmt::format("Warning: {} timed only {} of its {} launches.\n", name,
                           readableNumber(*timed), readableNumber(run.total["launches"]));
    }
    if (run.total["estimated_launches"] > 0) {
      text_ += fmt::format("Warning: the times of {} are estimated from samples.\n", name);
    }
  }

  static std::vector<Row> differences(const Named<std::string>& a, const Named<std::string>& b) {
    constexpr const char* kAbsent = "(none)";
    std::vector<Row> rows;
    for (const auto& [key, before] : a.entries) {
      const std::string after = b.find(key).value_or(kAbsent);
      if (before != after) rows.push_back({key, before, after});
    }
    for (const auto& [key, after] : b.entries) {
      if (!a.find(key)) rows.push_back({key, kAbsent, after});
    }
    return rows;
  }

  void addConfig() {
    std::vector<Row> rows = differences(a_.config, b_.config);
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
    const size_t unchanged = std::erase_if(pairs, [](const KernelPair& pair) {
      return pair.a && pair.b && pair.a->name == pair.b->name &&
             pair.a->launches == pair.b->launches &&
             pair.a->shape.entries == pair.b->shape.entries &&
             pair.a->statistics.entries == pair.b->statistics.entries;
    });
    const bool timed = isTimed(a_.total) && isTimed(b_.total);
    std::ranges::stable_sort(pairs, std::greater(), [&](const KernelPair& pair) {
      return std::pair(timed ? pair.change("time_ns") : 0, pair.change("warp_instructions"));
    });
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

  // Overloads share a short name.
  std::string nameOf(const KernelStatistics& kernel) const {
    const std::string name = sim::shortKernelName(kernel.name);
    const auto isNamesake = [&](const KernelStatistics& other) {
      return sim::shortKernelName(other.name) == name;
    };
    const bool isShared = std::ranges::count_if(a_.kernels, isNamesake) > 1 ||
                          std::ranges::count_if(b_.kernels, isNamesake) > 1;
    return onOneLine(isShared ? sim::demangle(kernel.name) : name);
  }

  void addLoneKernel(const char* run, const KernelStatistics& kernel) {
    text_ += fmt::format(
        "\n{}: only in {}, {}{}\n", nameOf(kernel), run, counted(kernel.launches, "launch"),
        isTimed(kernel.statistics) ? ", " + duration(kernel.statistics["time_ns"]) : "");
  }

  void addKernel(const KernelStatistics& a, const KernelStatistics& b) {
    const bool timed = isTimed(a.statistics) && isTimed(b.statistics);
    text_ +=
        fmt::format("\n{}{}: {}\n", nameOf(a), nameOf(a) == nameOf(b) ? "" : " -> " + nameOf(b),
                    timed ? describeSpeed(a.statistics, b.statistics) : "not timed in both");
    std::vector<Row> rows;
    if (a.launches != b.launches) rows.push_back(countRow("launches", a.launches, b.launches));
    if (timed && a.statistics["cycles"] != b.statistics["cycles"]) {
      rows.push_back(countRow("cycles", a.statistics["cycles"], b.statistics["cycles"]));
    }
    for (const Row& row : differences(a.shape, b.shape)) rows.push_back(row);
    takeLargest(rankCounters(a.statistics, b.statistics, timed), kMostCounters, rows);
    addTable(rows);
    if (!timed) return;
    std::vector<Row> stalls;
    takeLargest(rankStalls(a.statistics, b.statistics), kMostStalls, stalls);
    if (stalls.empty()) return;
    text_ += "  Cycles that a warp stalls for each instruction:\n";
    addTable(stalls);
  }

  static std::vector<RankedRow> rankCounters(const Statistics& a, const Statistics& b, bool timed) {
    // A count that is tiny beside the kernel's work matters little, even if it doubles.
    const double tiny = std::max(a["warp_instructions"], b["warp_instructions"]) / 100;
    std::vector<RankedRow> ranked;
    for (const auto& [name, before] : a.entries) {
      const double after = b.find(name).value_or(before);
      const bool isExact = name.ends_with("_instructions") || name == "blocks" || name == "warps";
      if (after == before || name == "cycles" || name == "time_ns" ||
          name.starts_with(kStatePrefix) || !(timed || isExact)) {
        continue;
      }
      const bool isRatio = before != std::floor(before) || after != std::floor(after);
      const double floor = isRatio ? 0 : name.ends_with("_bytes") ? 32 * tiny : tiny;
      double weight =
          std::abs(after - before) / (isShare(name) ? 1 : std::max(before, after) + floor);
      // These follow from the time, and so explain nothing about it.
      if (name.ends_with("_cycles") || name == "ipc") weight /= 4;
      ranked.push_back({weight, countRow(name, before, after)});
    }
    return ranked;
  }

  static std::vector<RankedRow> rankStalls(const Statistics& a, const Statistics& b) {
    std::vector<RankedRow> ranked;
    if (a["issued_uops"] == 0 || b["issued_uops"] == 0) return ranked;
    const double whole =
        std::max(a["warp_cycles"] / a["issued_uops"], b["warp_cycles"] / b["issued_uops"]);
    for (const auto& [name, cycles] : a.entries) {
      if (!name.starts_with(kStatePrefix) || name.ends_with(".issuing")) continue;
      const double before = cycles / a["issued_uops"];
      const double after = b[name] / b["issued_uops"];
      if (before == after) continue;
      ranked.push_back({std::abs(after - before) / whole,
                        {"  " + name.substr(kStatePrefix.size()), fmt::format("{:.2f}", before),
                         fmt::format("{:.2f}", after), fmt::format("{:+.2f}", after - before)}});
    }
    return ranked;
  }

  void addHostWork() {
    std::vector<Row> rows;
    for (const char* name :
         {"launches", "launch_overhead_ns", "copies", "copy_time_ns", "host_to_device_bytes",
          "device_to_host_bytes", "device_to_device_bytes", "filled_bytes"}) {
      if (a_.total[name] == b_.total[name] || isTimed(a_.total) != isTimed(b_.total)) continue;
      rows.push_back(countRow(name, a_.total[name], b_.total[name]));
    }
    if (rows.empty()) return;
    text_ += "\nOutside the kernels\n";
    addTable(rows);
  }

  const RunStatistics& a_;
  const RunStatistics& b_;
  bool inFull_;
  std::string text_;
  size_t hidden_ = 0;
};

}  // namespace

std::string compareRuns(const RunStatistics& a, const RunStatistics& b, bool inFull) {
  return Comparison(a, b, inFull).write();
}

}  // namespace heddle::experiments
