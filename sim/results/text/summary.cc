#include "sim/results/text/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/io/quantity.h"
#include "sim/model/kernel_name.h"
#include "sim/results/model/sums.h"
#include "sim/results/text/wording.h"

namespace heddle::sim {
namespace {

using results::KernelSum;
using results::share;

constexpr size_t kMostKernels = 10;
constexpr size_t kWidestName = 40;
constexpr size_t kMostStalls = 3;
constexpr size_t kMostIncidents = 5;

std::string duration(results::Time time) {
  return roughQuantity(time.picoseconds, Dimension::Time);
}
std::string size(double bytes) { return roughQuantity(bytes, Dimension::Size); }

class Summary {
 public:
  explicit Summary(const results::Statistics& run)
      : run_(run), total_(run.total), launches_(run.total.launches), kernels_(run.kernels) {
    for (const KernelSum& kernel : kernels_) timed_ += kernel.timed;
  }

  std::string write(const std::string& gpuName, const Incidents& incidents) {
    addHeading(gpuName);
    if (launches_.all > 0) addFigures();
    addOptions();
    addIncidents(incidents);
    return text_;
  }

 private:
  void addFigures() {
    if (kernels_.size() > 1) addKernelTable();
    if (kernels_.size() == 1) line("kernel", nameOf(kernels_.front(), 2 * kWidestName));
    if (launches_.timed > 0) addTime();
    addInstructions();
    if (launches_.timed > 0) {
      addOccupancy();
      addMemory();
      addStalls();
      addPolicyCounts();
      addDoubts();
    }
    addHost();
  }

  // These options let a run pass that might otherwise have failed.
  void addOptions() {
    if (run_.stoppedAfter) {
      line("stopped", fmt::format("after {}, so the results were not checked",
                                  counted(*run_.stoppedAfter, "timed launch")));
    }
    if (run_.skippedTensorMath)
      line("results", "are NOT VALID, since --skip-tensor-math computes no tensor products");
    if (run_.allowedOverrunBytes > 0) {
      line("overruns", fmt::format("were allowed, up to {} past an allocation",
                                   formatQuantity(run_.allowedOverrunBytes, Dimension::Size)));
    }
  }

  // Faults, findings and refusals were printed in full as they came, so this only counts them.
  void addIncidents(const Incidents& incidents) {
    addList("PTX", incidents[Incident::SubstitutePtx]);
    std::vector<std::string> refused;
    if (const size_t count = incidents[Incident::RefusedCode].size())
      refused.push_back("device code, for " + counted(count, "reason"));
    for (const std::string& message : incidents[Incident::RefusedCall]) {
      const std::string call = message.substr(0, message.find(':'));
      if (std::ranges::count(refused, call) == 0) refused.push_back(call);
    }
    addList("refused", refused);
    if (const size_t count = incidents[Incident::Fault].size())
      line("faults", readableNumber(count));
    if (const size_t count = incidents[Incident::Finding].size())
      line("findings", readableNumber(count) + " by --check");
  }

  void addList(std::string_view label, const std::vector<std::string>& items) {
    const size_t shown = std::min(items.size(), kMostIncidents);
    for (size_t i = 0; i < shown; ++i) line(i == 0 ? label : "", items[i]);
    if (shown < items.size()) line("", fmt::format("and {} more", items.size() - shown));
  }

  void line(std::string_view label, const std::string& content) {
    text_ += fmt::format("  {:<13} {}\n", label, content);
  }

  static std::string nameOf(const KernelSum& kernel, size_t width) {
    const std::string name = shortKernelName(kernel.name);
    return name.size() <= width ? name : name.substr(0, width - 3) + "...";
  }

  void addHeading(const std::string& gpuName) {
    text_ += fmt::format("Simulated {} ({} at {}): {}", gpuName, counted(run_.peaks.smCount, "SM"),
                         formatQuantity(run_.peaks.smClockHz, Dimension::Frequency),
                         counted(launches_.all, "launch"));
    if (launches_.timed < launches_.all) {
      text_ += launches_.timed == 0 ? ", not timed"
                                    : fmt::format(", {} timed", readableNumber(launches_.timed));
    }
    if (launches_.estimated > 0)
      text_ += fmt::format(", {} ESTIMATED from samples", readableNumber(launches_.estimated));
    text_ += run_.partial ? "; PARTIAL, the run ended early\n" : "\n";
  }

  void addKernelTable() {
    const size_t shown = std::min(kernels_.size(), kMostKernels);
    size_t width = 13;
    for (size_t i = 0; i < shown; ++i) {
      width = std::max(width, nameOf(kernels_[i], kWidestName).size());
    }
    const auto row = [&](const std::array<std::string, 7>& cell) {
      text_ += fmt::format("  {:<{}} {:>8} {:>13}", cell[0], width, cell[1], cell[2]);
      if (launches_.timed > 0) {
        text_ += fmt::format(" {:>11} {:>8} {:>5} {:>9}", cell[3], cell[4], cell[5], cell[6]);
      }
      text_ += '\n';
    };
    row({"kernel", "launches", "instructions", "cycles", "time", "IPC", "occupancy"});
    for (size_t i = 0; i < shown; ++i) {
      const KernelSum& kernel = kernels_[i];
      const auto ifTimed = [&](const std::string& cell) {
        return kernel.launches.timed > 0 ? cell : "-";
      };
      row({nameOf(kernel, kWidestName), readableNumber(kernel.launches.all),
           readableNumber(kernel.all[Counter::WarpInstructions]),
           ifTimed(readableNumber(kernel.all.cycles)), ifTimed(duration(kernel.all.time)),
           ifTimed(fmt::format("{:.2f}", kernel.all.ratios.ipc)),
           ifTimed(percent(kernel.all.ratios.occupancy))});
    }
    if (shown < kernels_.size()) text_ += fmt::format("  and {} more\n", kernels_.size() - shown);
    text_ += '\n';
  }

  void addTime() {
    line("cycles", readableNumber(total_.cycles));
    std::string time = fmt::format("{} in kernels; {} to launch", duration(total_.time),
                                   duration(total_.overhead));
    if (const results::Copies& copies = total_.copies; copies.count > 0)
      time += fmt::format(", {} to copy {}", duration(copies.time), size(copies.bytes()));
    line("time", time);
  }

  void addInstructions() {
    line("instructions",
         fmt::format("{} PTX warp instructions, with {:.1f} of 32 threads active",
                     readableNumber(total_[Counter::WarpInstructions]), total_.threadsPerWarp()));
    if (launches_.timed == 0) return;
    line("IPC", fmt::format("{:.2f} of {} on an active SM; SMs were active {} of the time",
                            total_.ratios.ipc, run_.peaks.issuesPerSmCycle,
                            percent(activeShareOf(timed_, run_.peaks))));
  }

  void addOccupancy() {
    const KernelSum& kernel = kernels_.front();
    const auto [most, isLimitedByGrid] = reachableOccupancy(kernel.longest, run_.peaks);
    const std::string limit = isLimitedByGrid
                                  ? "its grid of " + counted(kernel.longest.grid.volume(), "block")
                                  : kernel.longest.occupancyLimit;
    line("occupancy", fmt::format("{}; {} could reach {}{}", percent(total_.ratios.occupancy),
                                  nameOf(kernel, kWidestName), percent(most),
                                  most < 1 ? ", limited by " + limit : ""));
  }

  void addMemory() {
    if (const double requests = timed_[Counter::SharedRequests]; requests > 0) {
      line("shared memory",
           fmt::format("{}, {}", counted(requests, "request"),
                       counted(timed_[Counter::SharedBankConflicts], "bank conflict")));
    }
    const auto hits = [](double rate, double sectors) -> std::string {
      if (sectors == 0) return "no reads";
      return fmt::format("{} of {} read", percent(rate), size(results::kBytesPerSector * sectors));
    };
    line("hit rates", fmt::format("L1 {}, L2 {}", hits(total_.ratios.l1HitRate, timed_.l1Lookups()),
                                  hits(total_.ratios.l2HitRate, timed_[Counter::L2ReadSectors])));
    const double bandwidth = share(timed_.dramBytesMoved(), timed_.time.seconds());
    line("DRAM",
         fmt::format("{} read, {} written; {}, {} of peak", size(timed_[Counter::DramReadBytes]),
                     size(timed_[Counter::DramWriteBytes]),
                     roughQuantity(bandwidth, Dimension::Bandwidth),
                     percent(bandwidth / run_.peaks.dramBytes)));
  }

  void addStalls() {
    const auto& cycles = total_.warpStates.values;
    const uint64_t total = std::accumulate(cycles.begin(), cycles.end(), uint64_t{0});
    std::vector<size_t> states(cycles.size());
    std::iota(states.begin(), states.end(), 0);
    std::erase(states, static_cast<size_t>(WarpState::Issuing));
    std::ranges::stable_sort(states, std::greater(), [&](size_t state) { return cycles[state]; });
    for (size_t i = 0; i < kMostStalls && cycles[states[i]] > 0; ++i) {
      line(i == 0 ? "stalls" : "", fmt::format("{} {}", percent(share(cycles[states[i]], total)),
                                               kWarpStateNames[states[i]].meaning));
    }
  }

  void addPolicyCounts() {
    for (const auto& [key, count] : total_.others) {
      line(key == total_.others.begin()->first ? "policies" : "",
           fmt::format("{} {}", key, readableNumber(count)));
    }
  }

  void addDoubts() {
    std::vector<std::string> doubts;
    for (const KernelSum& kernel : kernels_) {
      const std::optional<results::CubinComparison>& cubin = kernel.longest.cubin;
      if (kernel.launches.timed == 0 || !cubin || !cubin->differs) continue;
      doubts.push_back(fmt::format(
          "the time of {}: it has {} of code and a frame of {}, but its cubin has {} and {}",
          nameOf(kernel, kWidestName), size(cubin->decodedCodeBytes),
          size(cubin->decodedFrameBytes), size(cubin->codeBytes), size(cubin->frameBytes)));
    }
    addList("distrust", doubts);
  }

  void addHost() {
    const double seconds = run_.host.simulationCpuSeconds;
    std::string host = fmt::format("{:.3f} CPU seconds to simulate", seconds);
    if (seconds > 0) {
      host += fmt::format(", {:.2f} million warp instructions a second",
                          total_[Counter::WarpInstructions] / 1e6 / seconds);
    }
    line("host", host + ", " + size(run_.host.peakMemoryBytes));
  }

  const results::Statistics& run_;
  const results::Total& total_;
  const results::LaunchCount& launches_;
  const std::vector<KernelSum>& kernels_;
  results::Figures timed_;
  std::string text_;
};

}  // namespace

std::string summarize(const results::Statistics& run, const std::string& gpuName,
                      const Incidents& incidents) {
  return printable(Summary(run).write(gpuName, incidents));
}

}  // namespace heddle::sim
