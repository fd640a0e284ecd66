#include "sim/results/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/io/quantity.h"
#include "sim/model/kernel_name.h"
#include "sim/results/peaks.h"
#include "sim/results/wording.h"

namespace heddle::sim {
namespace {

constexpr size_t kMostKernels = 10;
constexpr size_t kWidestName = 40;
constexpr size_t kMostStalls = 3;
constexpr size_t kMostIncidents = 5;

std::string duration(Picoseconds time) { return roughQuantity(time, Dimension::Time); }
std::string size(uint64_t bytes) { return roughQuantity(bytes, Dimension::Size); }

class Summary {
 public:
  Summary(const RunTotals& run, const GpuConfig& config)
      : run_(run), all_(run.all), config_(config) {
    for (const auto& kernel : run.kernels) kernels_.push_back(&kernel);
    std::ranges::stable_sort(kernels_, std::greater(), [](const Kernel* kernel) {
      const LaunchTotals& totals = kernel->second.totals;
      return std::pair(totals.cycles, totals.counters[Counter::WarpInstructions]);
    });
  }

  std::string write() {
    addHeading();
    if (all_.launches > 0) addFigures();
    addIncidents();
    return text_;
  }

 private:
  using Kernel = std::pair<const std::string, KernelTotals>;

  void addFigures() {
    if (kernels_.size() > 1) addKernelTable();
    if (kernels_.size() == 1) line("kernel", nameOf(*kernels_.front(), 2 * kWidestName));
    if (all_.timedLaunches > 0) addTime();
    addInstructions();
    if (all_.timedLaunches > 0) {
      addOccupancy();
      addMemory();
      addStalls();
    }
    addHost();
  }

  // Faults, findings and the reasons for refusals were printed as they came.
  void addIncidents() {
    const Incidents& incidents = run_.incidents;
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

  static std::string nameOf(const Kernel& kernel, size_t width) {
    const std::string name = shortKernelName(kernel.first);
    return name.size() <= width ? name : name.substr(0, width - 3) + "...";
  }

  void addHeading() {
    text_ += fmt::format(
        "Simulated {} ({} at {}): {}", config_.name, counted(config_.sm.count, "SM"),
        formatQuantity(config_.sm.clock, Dimension::Frequency), counted(all_.launches, "launch"));
    if (all_.timedLaunches < all_.launches) {
      text_ += all_.timedLaunches == 0
                   ? ", not timed"
                   : fmt::format(", {} timed", readableNumber(all_.timedLaunches));
    }
    if (all_.estimatedLaunches > 0)
      text_ += fmt::format(", {} ESTIMATED from samples", readableNumber(all_.estimatedLaunches));
    text_ += run_.endedEarly.empty() ? "\n" : "; PARTIAL, the run ended early\n";
  }

  void addKernelTable() {
    const size_t shown = std::min(kernels_.size(), kMostKernels);
    size_t width = 13;
    for (size_t i = 0; i < shown; ++i) {
      width = std::max(width, nameOf(*kernels_[i], kWidestName).size());
    }
    const auto row = [&](const std::array<std::string, 7>& cell) {
      text_ += fmt::format("  {:<{}} {:>8} {:>13}", cell[0], width, cell[1], cell[2]);
      if (all_.timedLaunches > 0) {
        text_ += fmt::format(" {:>11} {:>8} {:>5} {:>9}", cell[3], cell[4], cell[5], cell[6]);
      }
      text_ += '\n';
    };
    row({"kernel", "launches", "instructions", "cycles", "time", "IPC", "occupancy"});
    for (size_t i = 0; i < shown; ++i) {
      const LaunchTotals& totals = kernels_[i]->second.totals;
      const auto ifTimed = [&](const std::string& cell) {
        return totals.timedLaunches > 0 ? cell : "-";
      };
      row({nameOf(*kernels_[i], kWidestName), readableNumber(totals.launches),
           readableNumber(totals.counters[Counter::WarpInstructions]),
           ifTimed(readableNumber(totals.cycles)), ifTimed(duration(totals.time)),
           ifTimed(fmt::format("{:.2f}", totals.ipc())),
           ifTimed(percent(totals.occupancy(config_)))});
    }
    if (shown < kernels_.size()) text_ += fmt::format("  and {} more\n", kernels_.size() - shown);
    text_ += '\n';
  }

  void addTime() {
    line("cycles", readableNumber(all_.cycles));
    std::string time =
        fmt::format("{} in kernels; {} to launch", duration(all_.time), duration(all_.overhead));
    if (run_.copies > 0) {
      const auto& bytes = run_.copiedBytes;
      time += fmt::format(", {} to copy {}", duration(run_.copyTime),
                          size(std::accumulate(bytes.begin(), bytes.end(), uint64_t{0})));
    }
    line("time", time);
  }

  void addInstructions() {
    const uint64_t instructions = all_.counters[Counter::WarpInstructions];
    line("instructions",
         fmt::format("{} PTX warp instructions, with {:.1f} of 32 threads active",
                     readableNumber(instructions),
                     ratio(all_.counters[Counter::ThreadInstructions], instructions)));
    if (all_.timedLaunches == 0) return;
    line("IPC", fmt::format("{:.2f} of {} on an active SM; SMs were active {} of the time",
                            all_.ipc(), config_.sm.subCores,
                            percent(ratio(all_.timed[Counter::ActiveSmCycles],
                                          all_.cycles * config_.sm.count))));
  }

  void addOccupancy() {
    const Kernel& kernel = *kernels_.front();
    const LaunchRecord& launch = kernel.second.longest;
    const uint64_t gridPerSm = (launch.grid.volume() + config_.sm.count - 1) / config_.sm.count;
    const uint64_t blocks = std::min<uint64_t>(gridPerSm, launch.blocksPerSm);
    const double most = ratio(launch.warpsPerSm * blocks,
                              uint64_t{launch.blocksPerSm} * (config_.sm.maxThreads / 32));
    const std::string limit = blocks < launch.blocksPerSm
                                  ? "its grid of " + counted(launch.grid.volume(), "block")
                                  : launch.occupancyLimit.data();
    line("occupancy", fmt::format("{}; {} could reach {}{}", percent(all_.occupancy(config_)),
                                  nameOf(kernel, kWidestName), percent(most),
                                  most < 1 ? ", limited by " + limit : ""));
  }

  void addMemory() {
    const Counters& counters = all_.timed;
    if (const uint64_t requests = counters[Counter::SharedRequests]) {
      line("shared memory",
           fmt::format("{}, {}", counted(requests, "request"),
                       counted(counters[Counter::SharedBankConflicts], "bank conflict")));
    }
    const auto hits = [](double rate, uint64_t sectors) {
      return sectors == 0 ? "no reads"
                          : fmt::format("{} of {} read", percent(rate), size(32 * sectors));
    };
    line("hit rates", fmt::format("L1 {}, L2 {}", hits(all_.l1HitRate(), all_.l1Sectors()),
                                  hits(all_.l2HitRate(), counters[Counter::L2ReadSectors])));
    line("DRAM",
         fmt::format("{} read, {} written; {}, {} of peak", size(counters[Counter::DramReadBytes]),
                     size(counters[Counter::DramWriteBytes]),
                     roughQuantity(all_.dramBytesPerSecond(), Dimension::Bandwidth),
                     percent(all_.dramBytesPerSecond() / peaksOf(config_).dramBytes)));
  }

  void addStalls() {
    const auto& cycles = all_.warpStates.values;
    const uint64_t total = std::accumulate(cycles.begin(), cycles.end(), uint64_t{0});
    std::vector<size_t> states(cycles.size());
    std::iota(states.begin(), states.end(), 0);
    std::erase(states, static_cast<size_t>(WarpState::Issuing));
    std::ranges::stable_sort(states, std::greater(), [&](size_t state) { return cycles[state]; });
    for (size_t i = 0; i < kMostStalls && cycles[states[i]] > 0; ++i) {
      line(i == 0 ? "stalls" : "", fmt::format("{} {}", percent(ratio(cycles[states[i]], total)),
                                               kWarpStateNames[states[i]].meaning));
    }
  }

  void addHost() {
    const double seconds = run_.host.simulationCpuSeconds;
    std::string host = fmt::format("{:.3f} CPU seconds to simulate", seconds);
    if (seconds > 0) {
      host += fmt::format(
          ", {:.2f} million warp instructions a second",
          static_cast<double>(all_.counters[Counter::WarpInstructions]) / 1e6 / seconds);
    }
    line("host", host + ", " + size(run_.host.peakMemoryBytes));
  }

  const RunTotals& run_;
  const LaunchTotals& all_;
  const GpuConfig& config_;
  std::vector<const Kernel*> kernels_;  // the longest first
  std::string text_;
};

}  // namespace

std::string summarize(const RunTotals& run, const GpuConfig& config) {
  return printable(Summary(run, config).write());
}

}  // namespace heddle::sim
