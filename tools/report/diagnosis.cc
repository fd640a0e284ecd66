#include "tools/report/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/quantity.h"
#include "sim/results/model/sums.h"
#include "sim/results/text/wording.h"
#include "tools/report/access_size.h"
#include "tools/report/bottleneck.h"
#include "tools/report/hot_lines.h"

namespace heddle::sim::report {
namespace {

constexpr double kManyConflicts = 0.3;    // of the load-store pipe's passes
constexpr double kSomeConflicts = 0.1;    // of the shared-memory passes
constexpr double kManyAtomics = 1 / 3.0;  // of the L2's sectors
constexpr double kManySectors = 2;        // times those needed
constexpr double kWidestRequest = 16;     // sectors, for 16 bytes a thread
constexpr double kUneven = 3;             // times the mean slice's share of its peak
constexpr double kMuchIdle = 0.5;         // of the SMs, or of the warps at barriers
constexpr double kMostlyIdle = 0.8;
constexpr double kLowOccupancy = 0.4;
constexpr double kFewThreads = 20;        // of a warp's 32
constexpr double kNotableStartUp = 0.35;  // of the time
constexpr double kMostlyStartUp = 0.75;

constexpr char kSharedAtomics[] = "shared-memory atomics";

std::string duration(double ns) { return roughQuantity(1000 * ns, Dimension::Time); }

Cost countOf(Counter counter) {
  return [counter](const ProfiledInstruction& each) { return each[counter]; };
}

// Gives the part of a cost that falls on atomics in shared memory.
Cost inSharedAtomics(Cost cost) {
  return [cost = std::move(cost)](const ProfiledInstruction& each) {
    const bool isAtomic = each.ptx.find("atom.") != std::string::npos ||
                          each.ptx.find("red.shared") != std::string::npos;
    return isAtomic && each[Counter::SharedRequests] > 0 ? cost(each) : 0;
  };
}

class Diagnoser {
 public:
  Diagnoser(const SavedRun& run, const KernelSum& kernel)
      : run_(run),
        kernel_(kernel),
        counts_(kernel.timedOrAll()),
        loads_(loadsOf(run, kernel)),
        sms_(run.peaks.smCount),
        gridBlocks_(static_cast<double>(kernel.longest.grid.volume())),
        timeNs_(counts_.time.nanoseconds()),
        runningNs_(runningNs(run, kernel)) {}

  Diagnosis diagnose() const {
    Diagnosis diagnosis;
    const auto note = [&](Finding finding) {
      const auto covers = [&](const Finding& earlier) {
        return earlier.cause.find(finding.cause) != std::string::npos;
      };
      if ((diagnosis.bound && covers(*diagnosis.bound)) ||
          std::ranges::any_of(diagnosis.others, covers))
        return;
      diagnosis.others.push_back(std::move(finding));
    };
    if (kernel_.launches.timed > 0) {
      const Bottleneck bottleneck = bottleneckOf(run_, kernel_);
      diagnosis.bound = bottleneck.launchCostsMore ? launchCost() : explain(bottleneck);
      if (launchShare(run_, kernel_) < kMostlyStartUp) note(explain(bottleneck));
      if (share(counts_[Counter::SharedBankConflicts], counts_[Counter::SharedPasses]) >=
          kSomeConflicts) {
        note(bankConflicts());
      }
      if (isUncoalesced()) note(uncoalescedAccesses());
      if (hasFewBlocks()) note(fewBlocks());
      if (launchShare(run_, kernel_) >= kNotableStartUp) note(launchCost());
    }
    if (counts_[Counter::WarpInstructions] > 0 && counts_.threadsPerWarp() < kFewThreads)
      note(idleThreads());
    return diagnosis;
  }

 private:
  Finding explain(const Bottleneck& bottleneck) const {
    using enum Bottleneck::Kind;
    const auto& [kind, load, state, launchCostsMore] = bottleneck;
    if (kind == BlockRate) return blockRate();
    Finding finding = kind == Rate ? saturation(load) : timeSpentIn(state);
    // More warps on more SMs would not relieve a resource that they all share.
    if (kind == Rate && (load.resource == Resource::Dram || load.resource == Resource::L2))
      return finding;
    if (hasFewBlocks()) return with(finding, fewBlocks());
    if (finding.cause == kSharedAtomics) return finding;
    // When nearly all is idle, the averages say little about the few warps that hold the rest up.
    const double idleSms = 1 - activeShare() * share(timeNs_, runningNs_);
    if (idleSms >= kMuchIdle)
      return idleSms >= kMostlyIdle ? unevenBlocks() : with(finding, unevenBlocks());
    if (kind == Rate || state == WarpState::Barrier) return finding;
    const double idleWarps = share(counts_[WarpState::Barrier], counts_[Counter::WarpCycles]);
    if (idleWarps >= kMostlyIdle)
      return at(barriers(), "that wait", cyclesCausedIn(run_, kernel_, WarpState::Barrier));
    if (idleWarps >= kMuchIdle) return with(finding, barriers());
    if (reachableOccupancy(kernel_.longest, run_.peaks).ofWarpSlots < kLowOccupancy)
      return with(finding, lowOccupancy());
    return finding;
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
        if (hasManyAtomics() || (hasHotSlice() && counts_[Counter::AtomicRequests] > 0))
          return after(ofPeak, atomics());
        if (isUncoalesced()) return after(ofPeak, uncoalescedAccesses(" to the L2"));
        return at(
            {"L2 bandwidth", ofPeak,
             "Move fewer bytes, or reuse them within a block, in registers or shared memory."},
            "the sectors", sectorsTaken);
      case Resource::LoadStore:
        if (hasManyConflicts()) return bankConflicts();
        if (isUncoalesced()) return after(ofPeak, uncoalescedAccesses(" to the L1"));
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

  Finding timeSpentIn(WarpState state) const {
    using enum WarpState;
    const StatisticName& name = kWarpStateNames[static_cast<size_t>(state)];
    switch (state) {
      case LongScoreboard:
        return stall(state, "memory latency", name.meaning,
                     "Have more loads in flight: give each thread several independent ones, or "
                     "wider ones.");
      case ShortScoreboard:
        if (isMostlySharedAtomics(countOf(Counter::SharedPasses))) return sharedAtomics();
        return stall(state, "the latency of shared memory and slow units",
                     "waiting for shared memory, shuffles or special functions",
                     "Start such instructions earlier, or use fewer.");
      case Dependency:
        return stall(state, "arithmetic latency",
                     "waiting for the result of an earlier instruction",
                     "Break long chains of dependent instructions, as with several accumulators.");
      case Barrier:
        // Only bulk copies read from the L2 without missing in the L1.
        if (counts_[Counter::L2ReadSectors] + counts_[Counter::L2MergedSectors] >
            2 * counts_[Counter::L1MissSectors]) {
          return stall(state, "memory latency", "at barriers, waiting for bulk copies",
                       "Have more copies in flight, as with more stages.");
        }
        return stall(state, "barriers", name.meaning, "Do more work between barriers.");
      case Branch:
        return stall(state, "branches", "resolving branches",
                     "Unroll short loops, and keep a warp's threads on one path.");
      case Fetch:
        return stall(state, "fetching code or constants", "waiting for code or constant operands",
                     "A short kernel starts with cold caches. In a long one, unroll less.");
      case Fence:
        return stall(state, "fences", "waiting for their stores to become visible",
                     "Use fewer fences, or a narrower scope.");
      case Sleeping:
        return stall(state, "sleep", name.meaning, "");
      default:  // A state that has no advice here is still reported, in the words of its row.
        return stall(state, fmt::format("{} stalls", name.key), name.meaning, "");
    }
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

  Finding lowOccupancy() const {
    std::string limit = kernel_.longest.occupancyLimit;
    if (limit == "blocks") limit = "its small blocks";
    if (reachableOccupancy(kernel_.longest, run_.peaks).isLimitedByGrid)
      limit = "its grid of " + counted(gridBlocks_, "block");
    return {
        "low occupancy",
        fmt::format("Occupancy is {}, limited by {}.", percent(counts_.ratios.occupancy), limit),
        "More warps on each SM would hide the wait."};
  }

  Finding barriers() const {
    return {"warps idle at barriers",
            fmt::format("Warps wait for others at a barrier in {} of their cycles.",
                        percent(share(counts_[WarpState::Barrier], counts_[Counter::WarpCycles]))),
            "Even out the warps' work between barriers, or use smaller blocks."};
  }

  Finding issueRate() const {
    return at({"instruction issue",
               describe(*std::ranges::find(loads_, Resource::Issue, &Load::resource)),
               "Execute fewer instructions: hoist work out of loops, unroll, or use wider loads."},
              "the instructions", countOf(Counter::IssuedUops));
  }

  Finding sharedAtomics() const {
    const Cost passes = inSharedAtomics(countOf(Counter::SharedPasses));
    return at({kSharedAtomics,
               fmt::format("Atomics take {} of the passes over the banks, and those on one word "
                           "take turns.",
                           percent(share(totalOf(passes), counts_[Counter::SharedPasses]))),
               "Combine values within a warp first, or give each warp its own copy."},
              "their passes", passes);
  }

  Finding bankConflicts() const {
    if (isMostlySharedAtomics(countOf(Counter::SharedBankConflicts))) return sharedAtomics();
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

  Finding uncoalescedAccesses(const std::string& where = "") const {
    Finding finding{"uncoalesced accesses" + where,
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
    return at({"global atomics",
               fmt::format("Atomics change {} of the sectors that it serves, and those on one "
                           "address take turns.",
                           percent(share(counts_[Counter::L2AtomicSectors], l2Sectors()))),
               "Combine values within a warp or in shared memory first."},
              "the atomics", countOf(Counter::AtomicRequests));
  }

  Finding launchCost() const {
    const auto launches = static_cast<double>(kernel_.launches.timed);
    return {
        "launch cost",
        fmt::format("A launch takes {} to reach its first block, of which {} is in the kernel's "
                    "time. The blocks then run for {}.",
                    duration((timeNs_ - runningNs_ + counts_.overhead.nanoseconds()) / launches),
                    duration((timeNs_ - runningNs_) / launches), duration(runningNs_ / launches)),
        "Give each launch more work, fuse kernels, or launch them from a graph."};
  }

  Finding fewBlocks() const {
    return {"too few blocks",
            fmt::format("Its {} can use only {} of the {} SMs.", counted(gridBlocks_, "block"),
                        percent(gridBlocks_ / sms_), sms_),
            "Split the work into more blocks, or run other kernels beside it."};
  }

  Finding blockRate() const {
    const double intervalNs = run_.config->blockInterval.nanoseconds();
    return {
        "the rate at which blocks start",
        fmt::format("The GPU starts a block every {}, so starting them all takes {} of the time.",
                    duration(intervalNs),
                    percent(share(counts_[Counter::Blocks] * intervalNs, timeNs_))),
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
    if (load.whileRunning >= load.ofPeak + 0.05)
      text += fmt::format(", or {} where and while blocks run", percent(load.whileRunning));
    if (load.resource == Resource::L2 && hasHotSlice()) text += ", as much of it goes to one slice";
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
  static Finding with(Finding finding, const Finding& circumstance) {
    finding.cause += ", with " + circumstance.cause;
    finding.advice = circumstance.advice + " " + finding.advice;
    return after(circumstance.evidence, finding);
  }
  static Finding after(const std::string& sentence, Finding finding) {
    finding.evidence = sentence + " " + finding.evidence;
    return finding;
  }

  double activeShare() const { return activeShareOf(counts_, run_.peaks); }
  bool hasFewBlocks() const { return gridBlocks_ <= 0.6 * sms_; }
  bool hasManyConflicts() const {
    return share(counts_[Counter::SharedBankConflicts], loadStorePasses(run_, counts_)) >=
           kManyConflicts;
  }
  double l2Sectors() const {
    return counts_[Counter::L2ReadSectors] + counts_[Counter::L2WriteSectors] +
           counts_[Counter::L2AtomicSectors];
  }
  bool hasManyAtomics() const {
    return share(counts_[Counter::L2AtomicSectors], l2Sectors()) >= kManyAtomics;
  }
  bool hasHotSlice() const {
    const double meanSeconds = share(results::kBytesPerSector * l2Sectors(), run_.peaks.l2Bytes);
    return counts_[Counter::L2BusiestCycles] > kUneven * meanSeconds * run_.peaks.smClockHz;
  }
  bool isUncoalesced() const {
    if (!kernel_.profile) return counts_.sectors() > kWidestRequest * counts_.requests();
    const double taken = totalOf([](const ProfiledInstruction& each) { return each.sectors(); });
    return share(taken, totalOf(neededSectors)) >= kManySectors;
  }
  bool isMostlySharedAtomics(const Cost& cost) const {
    return kernel_.profile && 2 * totalOf(inSharedAtomics(cost)) > totalOf(cost);
  }
  // The kernel must have a profile.
  double totalOf(const Cost& cost) const {
    double total = 0;
    for (const ProfiledInstruction& each : run_.profiles[*kernel_.profile].instructions)
      total += cost(each);
    return total;
  }

  const SavedRun& run_;
  const KernelSum& kernel_;
  const Figures& counts_;
  const std::vector<Load> loads_;
  const double sms_;
  const double gridBlocks_;  // of the longest launch
  const double timeNs_;
  const double runningNs_;
};

}  // namespace

Diagnosis diagnose(const SavedRun& run, const KernelSum& kernel) {
  return Diagnoser(run, kernel).diagnose();
}

}  // namespace heddle::sim::report
