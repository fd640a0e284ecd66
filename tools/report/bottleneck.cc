#include "tools/report/bottleneck.h"

#include <algorithm>
#include <array>

namespace heddle::sim::report {
namespace {

using enum Bottleneck::Kind;
using enum WarpState;

// The L2 serves a request in a cycle or two, so its queues delay warps less than those of an
// equally busy part with longer jobs, such as DRAM or a tensor core. This weight is fitted to
// experiments.
constexpr double kWeightOfL2 = 0.75;

// These all wait for a round trip to memory, and so count together.
constexpr std::array kWaitsForMemory{LongScoreboard, Fence};

struct Candidate {
  Bottleneck resource;
  double share = 0;  // of the time in which blocks run
};

// Gives each rate with the share of the time for which it is busy, the busiest first.
std::vector<Candidate> ratesOf(const SavedRun& run, const KernelSum& kernel) {
  std::vector<Candidate> rates;
  for (const Load& load : loadsOf(run, kernel)) {
    const double weight = load.resource == Resource::L2 ? kWeightOfL2 : 1;
    rates.push_back({{Rate, load}, weight * load.whileRunning});
  }
  const double startingNs = kernel.timed[Counter::Blocks] * run.config->blockInterval.nanoseconds();
  rates.push_back({{BlockRate}, std::min(1.0, share(startingNs, runningNs(run, kernel)))});
  std::ranges::stable_sort(rates, std::greater(), &Candidate::share);
  return rates;
}

// Gives each latency with its share of the cycles of the warps that hold their blocks up.
std::vector<Candidate> latenciesOf(const Figures& work) {
  // A warp at a barrier waits for whatever the block's other warps wait for. But on average fewer
  // than one of them may be running, and then the rest of the time is the barrier's own.
  const double running = work[Counter::WarpCycles] - work[Barrier];
  const double ofBlocks =
      work[Counter::WarpCycles] * share(work[Counter::Blocks], work[Counter::Warps]);
  const double whole = std::max(running, ofBlocks);
  std::vector<Candidate> latencies;
  const auto add = [&](WarpState state, double cycles) {
    latencies.push_back({{.kind = Latency, .state = state}, share(cycles, whole)});
  };
  add(Barrier, whole - running);
  // While the L1's pipeline has time to spare, a full queue holds requests that await replies.
  const double l1Load = share(work[Counter::LoadStorePasses], work[Counter::ActiveSmCycles]);
  double forMemory = work[MemoryThrottle] * (1 - l1Load);
  for (const WarpState state : kWaitsForMemory) forMemory += work[state];
  add(std::ranges::max(kWaitsForMemory, {}, [&](WarpState state) { return work[state]; }),
      forMemory);
  for (size_t i = 0; i < kWarpStateNames.size(); ++i) {
    const auto state = static_cast<WarpState>(i);
    const bool waitsForRate =
        state == Issuing || state == NotSelected || state == UnitBusy || state == MemoryThrottle;
    if (!waitsForRate && state != Barrier) add(state, work[state]);
  }
  return latencies;
}

}  // namespace

double launchShare(const SavedRun& run, const KernelSum& kernel) {
  const double wholeNs = kernel.timed.time.nanoseconds() + kernel.timed.overhead.nanoseconds();
  return 1 - share(runningNs(run, kernel), wholeNs);
}

Bottleneck bottleneckOf(const SavedRun& run, const KernelSum& kernel) {
  const std::vector<Candidate> rates = ratesOf(run, kernel);
  const std::vector<Candidate> latencies = latenciesOf(kernel.timed);
  const Candidate longest = std::ranges::max(latencies, {}, &Candidate::share);
  const double busy = rates[0].share;
  const double second = rates[1].share;
  // With random arrivals, a server that is busy for a share u of the time has a queue for u
  // squared. The busiest rate accounts for that time, and the latencies share the rest.
  const double queued = busy * busy;
  const bool isRate = queued >= longest.share * (1 - queued);
  // A faster rate saves time only while the second busiest is idle, unless it is far busier than
  // that one. A shorter latency saves time only while the busiest rate is idle.
  const double saved = std::max(queued * (1 - second), busy * std::min(busy, 2 * (busy - second)));
  Candidate tightest = isRate ? Candidate{rates[0].resource, saved}
                              : Candidate{longest.resource, longest.share * (1 - busy)};
  const double launch = launchShare(run, kernel);
  tightest.resource.launchCostsMore = launch >= (1 - launch) * tightest.share;
  return tightest.resource;
}

}  // namespace heddle::sim::report
