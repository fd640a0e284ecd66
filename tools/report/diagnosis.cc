#include "tools/report/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/quantity.h"
#include "sim/results/model/sums.h"
#include "sim/results/text/wording.h"
#include "tools/report/access_size.h"
#include "tools/report/hot_lines.h"
#include "tools/report/loads.h"

namespace heddle::sim::report {
namespace {

constexpr double kSaturated = 0.6;      // of a resource's peak, while blocks run
constexpr double kManyConflicts = 0.3;  // of the load-store pipe's passes
constexpr double kSomeConflicts = 0.1;  // of the shared-memory passes
constexpr double kManySectors = 2;      // times those needed
constexpr double kWidestRequest = 16;   // sectors, for 16 bytes a thread
constexpr double kManyBlocks = 0.7;     // of the time in which blocks run, to start them
constexpr double kLowOccupancy = 0.4;
constexpr double kFewThreads = 20;        // of a warp's 32
constexpr double kNotableStartUp = 0.35;  // of the time

std::string duration(double ns) { return roughQuantity(1000 * ns, Dimension::Time); }

Cost countOf(Counter counter) {
  return [counter](const ProfiledInstruction& each) { return each[counter]; };
}

class Diagnoser {
 public:
  Diagnoser(const SavedRun& run, const KernelSum& kernel)
      : run_(run),
        kernel_(kernel),
        counts_(kernel.timedOrAll()),
        loads_(loadsOf(run, kernel)),
        launches_(static_cast<double>(kernel.launches.timed)),
        sms_(run.peaks.smCount),
        gridBlocks_(static_cast<double>(kernel.longest.grid.volume())),
        timeNs_(counts_.time.nanoseconds()),
        blockIntervalNs_(run.config->blockInterval.nanoseconds()) {
    const double configuredNs = run.config->launchSetup.nanoseconds() +
                                1e9 * share(run.config->launchStartCycles, run.peaks.smClockHz);
    const double busyNs = 1e9 * share(counts_[Counter::ActiveSmCycles],
                                      std::min(sms_, gridBlocks_) * run.peaks.smClockHz);
    // Launches from a graph start sooner than the config says, so the idle time is a bound too.
    startUpNs_ = std::min(launches_ * configuredNs, std::max(0.0, timeNs_ - busyNs));
    runningNs_ = timeNs_ - startUpNs_;
  }

  Diagnosis diagnose() const {
    Diagnosis diagnosis;
    const auto note = [&](Finding finding) {
      if (!diagnosis.bound || finding.cause != diagnosis.bound->cause) {
        diagnosis.others.push_back(std::move(finding));
      }
    };
    if (kernel_.launches.timed > 0) {
      diagnosis.bound = bound();
      if (share(counts_[Counter::SharedBankConflicts], counts_[Counter::SharedPasses]) >=
          kSomeConflicts) {
        note(bankConflicts());
      }
      if (isUncoalesced()) note(uncoalescedAccesses());
      if (hasFewBlocks()) note(fewBlocks());
      if (launchShare() >= kNotableStartUp) note(launchCost());
    }
    if (counts_[Counter::WarpInstructions] > 0 && counts_.threadsPerWarp() < kFewThreads)
      note(idleThreads());
    return diagnosis;
  }

 private:
  Finding bound() const {
    const Load& heaviest = loads_.front();
    const bool saturated = whileRunning(heaviest.ofPeak) >= kSaturated;
    if (launchShare() >= (saturated ? 0.75 : 0.5)) return launchCost();
    if (saturated) return saturation(heaviest);
    if (hasFewBlocks()) return fewBlocks();
    if (counts_[Counter::Blocks] * blockIntervalNs_ >= kManyBlocks * runningNs_) return blockRate();
    if (whileRunning(activeShare()) < 0.5)
      return mayQueueAtomics() ? queuedAtomics() : unevenBlocks();
    return commonestStall();
  }

  Finding saturation(const Load& load) const {
    const std::string ofPeak = describe(load);
    const Cost sectorsTaken = [](const ProfiledInstruction& each) { return each.sectors(); };
    switch (load.resource) {
      case Resource::Dram:
        return at(
            {"DRAM bandwidth", ofPeak,
             "Move fewer bytes: use smaller types, fuse kernels, or reuse data while it is in "
             "the L2 or in shared memory."},
            "the sectors", sectorsTaken);
      case Resource::L2:
        if (isUncoalesced()) return after(ofPeak, uncoalescedAccesses());
        if (hasManyAtomics()) return after(ofPeak, atomics());
        return at(
            {"L2 bandwidth", ofPeak,
             "Move fewer bytes, or reuse them within a block, in registers or shared memory."},
            "the sectors", sectorsTaken);
      case Resource::LoadStore:
        if (hasManyConflicts()) return bankConflicts();
        if (isUncoalesced()) return after(ofPeak, uncoalescedAccesses());
        return at({"L1 and shared-memory bandwidth", ofPeak,
                   "Keep more values in registers, so that each load feeds more arithmetic."},
                  "the traffic",
                  [this](const ProfiledInstruction& each) { return loadStorePasses(run_, each); });
      case Resource::Issue:
        return issueRate();
      case Resource::Unit:
        break;
    }
    return at({"the " + load.name, ofPeak,
               "Use fewer of its instructions, or do some of the work with another unit or type."},
              "the waits for a unit", cyclesCausedIn(run_, kernel_, WarpState::UnitBusy));
  }

  Finding commonestStall() const {
    using enum WarpState;
    const auto& cycles = counts_.warpStates.values;
    const auto state = static_cast<WarpState>(std::ranges::max_element(cycles) - cycles.begin());
    const bool isThrottled = state == MemoryThrottle;
    if ((isThrottled || state == ShortScoreboard) && hasManyConflicts()) return bankConflicts();
    if (isThrottled || state == LongScoreboard) {
      if (hasManyAtomics()) return atomics();
      // On an idle GPU, a scattered load takes hardly longer than any other.
      const bool isBusy = isThrottled || whileRunning(loads_.front().ofPeak) >= kSaturated / 2;
      if (isBusy && isUncoalesced()) return uncoalescedAccesses();
    }
    return timeSpentIn(state);
  }

  Finding timeSpentIn(WarpState state) const {
    using enum WarpState;
    const StatisticName& name = kWarpStateNames[static_cast<size_t>(state)];
    switch (state) {
      case Issuing:
      case NotSelected:
        return issueRate();
      case LongScoreboard:
        return latency(state, "memory latency", name.meaning,
                       "Have more loads in flight: give each thread several independent ones, or "
                       "wider ones.");
      case ShortScoreboard:
        return latency(state, "the latency of shared memory and slow units",
                       "waiting for shared memory, shuffles or special functions",
                       "Start such instructions earlier, or use fewer.");
      case Dependency:
        return latency(
            state, "arithmetic latency", "waiting for the result of an earlier instruction",
            "Break long chains of dependent instructions, as with several accumulators.");
      case MemoryThrottle:
        return stall(state, "full memory queues", name.meaning, "Make fewer and wider requests.");
      case Barrier:
        return stall(state, "barriers", "waiting for other warps at a barrier",
                     "Even out the warps' work between barriers, or use smaller blocks.");
      case UnitBusy:
        return stall(state, "a busy execution unit", "waiting for a unit that other warps hold",
                     adviceOnUnits());
      case Branch:
        return stall(state, "branches", "resolving branches or fetching code",
                     "Unroll short loops, and keep a warp's threads on one path.");
      case Fence:
        return stall(state, "fences", "waiting for their stores to become visible",
                     "Use fewer fences, or a narrower scope.");
      case Sleeping:
        return stall(state, "sleep", name.meaning, "");
      default:  // A state that has no advice here is still reported, in the words of its row.
        return stall(state, fmt::format("{} stalls", name.key), name.meaning, "");
    }
  }

  // Without a profile only the floating-point and tensor units are known, and another may be
  // busier.
  std::string adviceOnUnits() const {
    const auto unit = std::ranges::find(loads_, Resource::Unit, &Load::resource);
    if (unit == loads_.end() || kernel_.unitCycles.empty())
      return "Run with --profile to see which.";
    return "Use fewer instructions of the busiest, the " + unit->name + ".";
  }

  Finding stall(WarpState state, std::string cause, std::string_view doing,
                std::string advice) const {
    return at(
        {std::move(cause),
         fmt::format("Warps spend {} of their cycles {}. No resource is above {} of its peak.",
                     percent(share(counts_[state], counts_[Counter::WarpCycles])), doing,
                     percent(loads_.front().ofPeak)),
         std::move(advice)},
        "that wait", cyclesCausedIn(run_, kernel_, state));
  }

  // Describes a stall that more warps would hide.
  Finding latency(WarpState state, std::string cause, std::string_view doing,
                  std::string advice) const {
    Finding finding = stall(state, std::move(cause), doing, std::move(advice));
    const auto [reachable, isLimitedByGrid] = reachableOccupancy(kernel_.longest, run_.peaks);
    if (reachable >= kLowOccupancy) return finding;
    std::string limit = kernel_.longest.occupancyLimit;
    if (limit == "blocks") limit = "its small blocks";
    if (isLimitedByGrid) limit = "its grid of " + counted(gridBlocks_, "block");
    finding.cause += ", at low occupancy";
    finding.advice = "More warps on each SM would hide the wait. " + finding.advice;
    return after(
        fmt::format("Occupancy is {}, limited by {}.", percent(counts_.ratios.occupancy), limit),
        finding);
  }

  Finding issueRate() const {
    return at({"instruction issue",
               describe(*std::ranges::find(loads_, Resource::Issue, &Load::resource)),
               "Execute fewer instructions: hoist work out of loops, unroll, or use wider loads."},
              "the instructions", countOf(Counter::IssuedUops));
  }

  Finding bankConflicts() const {
    Finding finding{
        "shared-memory bank conflicts",
        fmt::format(
            "Conflicts cause {} of the passes over the banks.",
            percent(share(counts_[Counter::SharedBankConflicts], counts_[Counter::SharedPasses]))),
        "Make a warp's threads use different banks: pad each row of the array by one element, or "
        "swizzle the index."};
    if (const auto line = hottestLine(run_, kernel_, countOf(Counter::SharedBankConflicts))) {
      const double passes = line->counts[Counter::SharedPasses];
      const double requests = line->counts[Counter::SharedRequests];
      finding.evidence += fmt::format(
          " This line has {} of the conflicts: a request takes {:.3g} passes where {:.3g} would "
          "do.",
          percent(line->ofCost), share(passes, requests),
          share(passes - line->counts[Counter::SharedBankConflicts], requests));
      blame(*line, finding);
    }
    return finding;
  }

  Finding uncoalescedAccesses() const {
    Finding finding{"uncoalesced accesses",
                    fmt::format("A load or store touches {:.3g} sectors on average.",
                                share(counts_.sectors(), counts_.requests())),
                    "Have neighbouring threads use neighbouring addresses, or reorder the data in "
                    "shared memory."};
    const auto line = hottestLine(run_, kernel_, [](const ProfiledInstruction& each) {
      return each.sectors() - neededSectors(each);
    });
    if (line) {
      const Counts& own = line->counts;
      finding.evidence += fmt::format(" On this line it touches {:.3g} where {:.3g} would do.",
                                      share(own.sectors(), own.requests()),
                                      share(own.sectors() - line->cost, own.requests()));
      blame(*line, finding);
    }
    return finding;
  }

  Finding atomics() const {
    const double all = counts_.requests() + counts_[Counter::AtomicRequests];
    const double waiting = counts_[WarpState::LongScoreboard] + counts_[WarpState::MemoryThrottle];
    return at({"global atomics",
               fmt::format("Atomics are {} of the requests to global memory, for which warps wait "
                           "in {} of their cycles.",
                           percent(share(counts_[Counter::AtomicRequests], all)),
                           percent(share(waiting, counts_[Counter::WarpCycles]))),
               "Combine values within a warp or in shared memory first."},
              "the atomics", countOf(Counter::AtomicRequests));
  }

  // A warp does not wait for an atomic whose result it ignores, but its launch does.
  Finding queuedAtomics() const {
    Finding finding = atomics();
    finding.evidence =
        unevenBlocks().evidence +
        " Atomics on one address take turns in the L2, and can outlast the warps that sent them.";
    return finding;
  }

  Finding launchCost() const {
    return {
        "launch cost",
        fmt::format("A launch takes {} to reach its first block, and the blocks then run for {}.",
                    duration((startUpNs_ + counts_.overhead.nanoseconds()) / launches_),
                    duration(runningNs_ / launches_)),
        "Give each launch more work, fuse kernels, or launch them from a graph."};
  }

  Finding fewBlocks() const {
    return {"too few blocks",
            fmt::format("Its {} can use only {} of the {} SMs.", counted(gridBlocks_, "block"),
                        percent(gridBlocks_ / sms_), sms_),
            "Split the work into more blocks, or run other kernels beside it."};
  }

  Finding blockRate() const {
    return {
        "the rate at which blocks start",
        fmt::format("The GPU starts a block every {}, so starting them all takes {} of the time.",
                    duration(blockIntervalNs_),
                    percent(share(counts_[Counter::Blocks] * blockIntervalNs_, timeNs_))),
        "Use fewer blocks that each do more."};
  }

  Finding unevenBlocks() const {
    return {"idle SMs",
            fmt::format("SMs hold a block for only {} of the time.", percent(activeShare())),
            "Even out the blocks' work, or make them shorter and more numerous."};
  }

  Finding idleThreads() const {
    return at({"idle threads",
               fmt::format("An instruction has {:.1f} of 32 threads active on average.",
                           counts_.threadsPerWarp()),
               "Keep a warp's threads on one path, and make blocks a multiple of 32 threads."},
              "the idle threads", [](const ProfiledInstruction& each) {
                return 32 * each[Counter::WarpInstructions] - each[Counter::ThreadInstructions];
              });
  }

  std::string describe(const Load& load) const {
    const std::string subject = load.resource == Resource::Issue  ? "The issue rate"
                                : load.resource == Resource::Unit ? "The " + load.name
                                                                  : load.name + " traffic";
    std::string text = fmt::format("{} is at {} of its peak", subject, percent(load.ofPeak));
    if (const double running = std::min(1.0, whileRunning(load.ofPeak));
        running >= load.ofPeak + 0.05) {
      text += fmt::format(", or {} once blocks are running", percent(running));
    }
    return text + ".";
  }

  static void blame(const HotLine& line, Finding& finding) {
    finding.place = line.place;
    finding.instruction = line.instruction;
  }
  // Blames the line that has the most of a cost, which the evidence calls `what`.
  Finding at(Finding finding, std::string_view what, const Cost& cost) const {
    if (const auto line = hottestLine(run_, kernel_, cost)) {
      finding.evidence +=
          fmt::format(" This line accounts for {} of {}.", percent(line->ofCost), what);
      blame(*line, finding);
    }
    return finding;
  }
  static Finding after(const std::string& sentence, Finding finding) {
    finding.evidence = sentence + " " + finding.evidence;
    return finding;
  }

  // Turns a share of the kernel's whole time into a share of the time after its start-up.
  double whileRunning(double ofTime) const { return ofTime * share(timeNs_, runningNs_); }
  double activeShare() const { return activeShareOf(counts_, run_.peaks); }
  double launchShare() const {
    const double overhead = counts_.overhead.nanoseconds();
    return share(startUpNs_ + overhead, timeNs_ + overhead);
  }
  bool hasFewBlocks() const { return gridBlocks_ <= 0.6 * sms_; }
  bool hasManyConflicts() const {
    return share(counts_[Counter::SharedBankConflicts], loadStorePasses(run_, counts_)) >=
           kManyConflicts;
  }
  bool hasManyAtomics() const {
    return counts_[Counter::AtomicRequests] > 0 &&
           counts_[Counter::AtomicRequests] >= counts_.requests() / 2;
  }
  // Atomics can queue if they are many or go to few addresses. To explain the kernel's time, they
  // must fill half of it at one cycle for each thread.
  bool mayQueueAtomics() const {
    const double atomics = counts_[Counter::AtomicRequests];
    return (hasManyAtomics() || counts_[Counter::L2AtomicSectors] <= 4 * atomics) &&
           32 * atomics >= counts_.cycles / 2.0;
  }
  bool isUncoalesced() const {
    if (!kernel_.profile) return counts_.sectors() > kWidestRequest * counts_.requests();
    double taken = 0;
    double needed = 0;
    for (const ProfiledInstruction& instruction : run_.profiles[*kernel_.profile].instructions) {
      taken += instruction.sectors();
      needed += neededSectors(instruction);
    }
    return share(taken, needed) >= kManySectors;
  }

  const SavedRun& run_;
  const KernelSum& kernel_;
  const Figures& counts_;
  const std::vector<Load> loads_;
  const double launches_;
  const double sms_;
  const double gridBlocks_;  // of the longest launch
  const double timeNs_;
  const double blockIntervalNs_;
  // The kernel's time is split into the start-up before each launch's first block, and the rest.
  double startUpNs_ = 0;
  double runningNs_ = 0;
};

}  // namespace

Diagnosis diagnose(const SavedRun& run, const KernelSum& kernel) {
  return Diagnoser(run, kernel).diagnose();
}

}  // namespace heddle::sim::report
