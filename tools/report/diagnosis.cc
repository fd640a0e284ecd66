#include "tools/report/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/quantity.h"
#include "sim/results/wording.h"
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

double sectors(const Figures& counts) { return counts["load_sectors"] + counts["store_sectors"]; }
double requests(const Figures& counts) {
  return counts["load_requests"] + counts["store_requests"];
}

Cost countOf(const char* key) {
  return [key](const Instruction& instruction) { return instruction.counts[key]; };
}

class Diagnoser {
 public:
  Diagnoser(const SavedRun& run, const Kernel& kernel)
      : run_(run),
        gpu_(run.gpu),
        kernel_(kernel),
        counts_(kernel.counts),
        loads_(loadsOf(kernel, run.gpu)),
        occupancy_(occupancyOf(kernel, run.gpu)),
        launches_(static_cast<double>(kernel.timedLaunches)),
        sms_(run.gpu.peaks["sm_count"]) {
    const double smsUsed = std::min(sms_, kernel.longest.blocks());
    const double busyNs =
        1e9 * share(counts_["active_sm_cycles"], smsUsed * gpu_.peaks["sm_clock_hz"]);
    // Launches from a graph start sooner than the config says.
    startUpNs_ = std::min(launches_ * gpu_.startUpNs, std::max(0.0, counts_["time_ns"] - busyNs));
    runningNs_ = counts_["time_ns"] - startUpNs_;
  }

  Diagnosis diagnose() const {
    Diagnosis diagnosis;
    const auto note = [&](Finding finding) {
      if (!diagnosis.bound || finding.cause != diagnosis.bound->cause) {
        diagnosis.others.push_back(std::move(finding));
      }
    };
    if (kernel_.timedLaunches > 0) {
      diagnosis.bound = bound();
      if (share(counts_["shared_bank_conflicts"], counts_["shared_passes"]) >= kSomeConflicts) {
        note(bankConflicts());
      }
      if (isUncoalesced()) note(uncoalescedAccesses());
      if (hasFewBlocks()) note(fewBlocks());
      if (launchShare() >= kNotableStartUp) note(launchCost());
    }
    if (counts_["warp_instructions"] > 0 && threadsPerWarp() < kFewThreads) note(idleThreads());
    return diagnosis;
  }

 private:
  Finding bound() const {
    const Load& heaviest = loads_.front();
    const bool saturated = whileRunning(heaviest.ofPeak) >= kSaturated;
    if (launchShare() >= (saturated ? 0.75 : 0.5)) return launchCost();
    if (saturated) return saturation(heaviest);
    if (hasFewBlocks()) return fewBlocks();
    if (counts_["blocks"] * gpu_.blockIntervalNs >= kManyBlocks * runningNs_) return blockRate();
    if (whileRunning(activeShare()) < 0.5)
      return mayQueueAtomics() ? queuedAtomics() : unevenBlocks();
    return commonestStall();
  }

  Finding saturation(const Load& load) const {
    const std::string ofPeak = describe(load);
    const Cost sectorsTaken = [](const Instruction& each) { return sectors(each.counts); };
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
                  [](const Instruction& each) { return loadStorePasses(each.counts); });
      case Resource::Issue:
        return issueRate();
      case Resource::Unit:
        break;
    }
    return at({"the " + load.name, ofPeak,
               "Use fewer of its instructions, or do some of the work with another unit or type."},
              "the waits for a unit", cyclesCausedIn(run_, kernel_, "unit_busy"));
  }

  Finding commonestStall() const {
    std::string_view state = "issuing";
    for (const auto& [other, cycles] : kernel_.warpStates.values) {
      if (cycles > kernel_.warpStates[state]) state = other;
    }
    const bool isThrottled = state == "memory_throttle";
    if ((isThrottled || state == "short_scoreboard") && hasManyConflicts()) return bankConflicts();
    if (isThrottled || state == "long_scoreboard") {
      if (hasManyAtomics()) return atomics();
      // On an idle GPU, a scattered load takes hardly longer than any other.
      const bool isBusy = isThrottled || whileRunning(loads_.front().ofPeak) >= kSaturated / 2;
      if (isBusy && isUncoalesced()) return uncoalescedAccesses();
    }
    if (state == "long_scoreboard") {
      return latency(state, "memory latency", "waiting for global or local memory",
                     "Have more loads in flight: give each thread several independent ones, or "
                     "wider ones.");
    }
    if (state == "short_scoreboard") {
      return latency(state, "the latency of shared memory and slow units",
                     "waiting for shared memory, shuffles or special functions",
                     "Start such instructions earlier, or use fewer.");
    }
    if (state == "dependency") {
      return latency(state, "arithmetic latency",
                     "waiting for the result of an earlier instruction",
                     "Break long chains of dependent instructions, as with several accumulators.");
    }
    if (isThrottled) {
      return stall(state, "full memory queues", "waiting for room in a load-store or miss queue",
                   "Make fewer and wider requests.");
    }
    if (state == "barrier") {
      return stall(state, "barriers", "waiting for other warps at a barrier",
                   "Even out the warps' work between barriers, or use smaller blocks.");
    }
    if (state == "unit_busy") {
      // Without unit_cycles, a busier unit may be unknown.
      const auto unit = std::ranges::find(loads_, Resource::Unit, &Load::resource);
      const bool isKnown = unit != loads_.end() && !kernel_.unitCycles.values.empty();
      return stall(state, "a busy execution unit", "waiting for a unit that other warps hold",
                   isKnown ? "Use fewer instructions of the busiest, the " + unit->name + "."
                           : "Run with --profile to see which.");
    }
    if (state == "branch") {
      return stall(state, "branches", "resolving branches or fetching code",
                   "Unroll short loops, and keep a warp's threads on one path.");
    }
    if (state == "fence") {
      return stall(state, "fences", "waiting for their stores to become visible",
                   "Use fewer fences, or a narrower scope.");
    }
    if (state == "sleeping") return stall(state, "sleep", "in nanosleep", "");
    return issueRate();
  }

  Finding stall(std::string_view state, std::string cause, std::string_view doing,
                std::string advice) const {
    return at(
        {std::move(cause),
         fmt::format("Warps spend {} of their cycles {}. No resource is above {} of its peak.",
                     percent(share(kernel_.warpStates[state], counts_["warp_cycles"])), doing,
                     percent(loads_.front().ofPeak)),
         std::move(advice)},
        "that wait", cyclesCausedIn(run_, kernel_, state));
  }

  // A stall that more warps would hide.
  Finding latency(std::string_view state, std::string cause, std::string_view doing,
                  std::string advice) const {
    Finding finding = stall(state, std::move(cause), doing, std::move(advice));
    if (occupancy_.reachable >= kLowOccupancy) return finding;
    finding.cause += ", at low occupancy";
    finding.advice = "More warps on each SM would hide the wait. " + finding.advice;
    return after(fmt::format("Occupancy is {}, limited by {}.", percent(occupancy_.achieved),
                             occupancyLimit()),
                 finding);
  }

  Finding issueRate() const {
    return at({"instruction issue",
               describe(*std::ranges::find(loads_, Resource::Issue, &Load::resource)),
               "Execute fewer instructions: hoist work out of loops, unroll, or use wider loads."},
              "the instructions", countOf("issued_uops"));
  }

  Finding bankConflicts() const {
    Finding finding{
        "shared-memory bank conflicts",
        fmt::format("Conflicts cause {} of the passes over the banks.",
                    percent(share(counts_["shared_bank_conflicts"], counts_["shared_passes"]))),
        "Make a warp's threads use different banks: pad each row of the array by one element, or "
        "swizzle the index."};
    if (const auto line = hottestLine(run_, kernel_, countOf("shared_bank_conflicts"))) {
      const double passes = line->counts["shared_passes"];
      const double requests = line->counts["shared_requests"];
      finding.evidence += fmt::format(
          " This line has {} of the conflicts: a request takes {:.3g} passes where {:.3g} would "
          "do.",
          percent(line->ofCost), share(passes, requests),
          share(passes - line->counts["shared_bank_conflicts"], requests));
      blame(*line, finding);
    }
    return finding;
  }

  Finding uncoalescedAccesses() const {
    Finding finding{"uncoalesced accesses",
                    fmt::format("A load or store touches {:.3g} sectors on average.",
                                share(sectors(counts_), requests(counts_))),
                    "Have neighbouring threads use neighbouring addresses, or reorder the data in "
                    "shared memory."};
    const auto line = hottestLine(run_, kernel_, [](const Instruction& each) {
      return sectors(each.counts) - each.counts["needed_sectors"];
    });
    if (line) {
      finding.evidence +=
          fmt::format(" On this line it touches {:.3g} where {:.3g} would do.",
                      share(sectors(line->counts), requests(line->counts)),
                      share(line->counts["needed_sectors"], requests(line->counts)));
      blame(*line, finding);
    }
    return finding;
  }

  Finding atomics() const {
    const double all = requests(counts_) + counts_["atomic_requests"];
    const double waiting =
        kernel_.warpStates["long_scoreboard"] + kernel_.warpStates["memory_throttle"];
    return at({"global atomics",
               fmt::format("Atomics are {} of the requests to global memory, for which warps wait "
                           "in {} of their cycles.",
                           percent(share(counts_["atomic_requests"], all)),
                           percent(share(waiting, counts_["warp_cycles"]))),
               "Combine values within a warp or in shared memory first."},
              "the atomics", countOf("atomic_requests"));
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
                    duration((startUpNs_ + counts_["launch_overhead_ns"]) / launches_),
                    duration(runningNs_ / launches_)),
        "Give each launch more work, fuse kernels, or launch them from a graph."};
  }

  Finding fewBlocks() const {
    return {"too few blocks",
            fmt::format("Its {} can use only {} of the {} SMs.",
                        counted(kernel_.longest.blocks(), "block"),
                        percent(kernel_.longest.blocks() / sms_), sms_),
            "Split the work into more blocks, or run other kernels beside it."};
  }

  Finding blockRate() const {
    return {
        "the rate at which blocks start",
        fmt::format("The GPU starts a block every {}, so starting them all takes {} of the time.",
                    duration(gpu_.blockIntervalNs),
                    percent(share(counts_["blocks"] * gpu_.blockIntervalNs, counts_["time_ns"]))),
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
                           threadsPerWarp()),
               "Keep a warp's threads on one path, and make blocks a multiple of 32 threads."},
              "the idle threads", [](const Instruction& each) {
                return 32 * each.counts["warp_instructions"] - each.counts["thread_instructions"];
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

  std::string occupancyLimit() const {
    if (occupancy_.limit == "grid")
      return "its grid of " + counted(kernel_.longest.blocks(), "block");
    return occupancy_.limit == "blocks" ? "its small blocks" : occupancy_.limit;
  }

  static void blame(const HotLine& line, Finding& finding) {
    finding.place = line.place;
    finding.instruction = line.instruction;
  }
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

  double whileRunning(double ofTime) const {
    return ofTime * share(counts_["time_ns"], runningNs_);
  }
  double activeShare() const {
    return share(counts_["active_sm_cycles"], counts_["cycles"] * sms_);
  }
  double launchShare() const {
    const double overhead = counts_["launch_overhead_ns"];
    return share(startUpNs_ + overhead, counts_["time_ns"] + overhead);
  }
  double threadsPerWarp() const {
    return share(counts_["thread_instructions"], counts_["warp_instructions"]);
  }
  bool hasFewBlocks() const { return kernel_.longest.blocks() <= 0.6 * sms_; }
  bool hasManyConflicts() const {
    return share(counts_["shared_bank_conflicts"], loadStorePasses(counts_)) >= kManyConflicts;
  }
  bool hasManyAtomics() const {
    return counts_["atomic_requests"] > 0 && counts_["atomic_requests"] >= requests(counts_) / 2;
  }
  // They are many or go to few addresses, and would fill the time at a cycle for each thread.
  bool mayQueueAtomics() const {
    const double atomics = counts_["atomic_requests"];
    return (hasManyAtomics() || counts_["l2_atomic_sectors"] <= 4 * atomics) &&
           32 * atomics >= counts_["cycles"] / 2;
  }
  bool isUncoalesced() const {
    if (!kernel_.profile) return sectors(counts_) > kWidestRequest * requests(counts_);
    double taken = 0;
    double needed = 0;
    for (const Instruction& instruction : run_.profiles[*kernel_.profile].instructions) {
      taken += sectors(instruction.counts);
      needed += instruction.counts["needed_sectors"];
    }
    return share(taken, needed) >= kManySectors;
  }

  const SavedRun& run_;
  const Gpu& gpu_;
  const Kernel& kernel_;
  const Figures& counts_;
  const std::vector<Load> loads_;
  const Occupancy occupancy_;
  const double launches_;
  const double sms_;
  double startUpNs_ = 0;
  double runningNs_ = 0;
};

}  // namespace

Diagnosis diagnose(const SavedRun& run, const Kernel& kernel) {
  return Diagnoser(run, kernel).diagnose();
}

}  // namespace heddle::sim::report
