#include "tools/experiments/profile/launch_pairs.h"

#include <algorithm>
#include <map>
#include <set>

#include "sim/results/json/statistics_file.h"
#include "tools/experiments/profile/kernel_finder.h"

namespace heddle::experiments {
namespace {

using Launches = std::vector<const SimulatedLaunch*>;

// A grid's or a block's three extents, or only its size, or nothing if the profile has neither.
using Extents = std::vector<double>;
using Shape = std::pair<Extents, Extents>;

Extents extentsOf(const sim::Dim3& all, size_t count) {
  if (count == 3) return {1.0 * all.x, 1.0 * all.y, 1.0 * all.z};
  return Extents(count, static_cast<double>(all.volume()));
}

Shape shapeOf(const ProfiledLaunch& launch) {
  const auto known = [&](const std::optional<sim::Dim3>& all, NcuMetric size) {
    if (all) return extentsOf(*all, 3);
    return launch.measured[size] ? Extents{*launch.measured[size]} : Extents();
  };
  return {known(launch.grid, NcuMetric::GridSize), known(launch.block, NcuMetric::BlockSize)};
}

class Pairer {
 public:
  explicit Pairer(const SimulatedRun& run) : run_(run) {}

  // The pairs have one name and one shape, and are in the profile's order.
  void pair(const std::vector<size_t>& kernels, const Shape& shape,
            const std::vector<LaunchPair*>& pairs, bool& assumesFirstLaunches) {
    const Launches all = launchesOf(kernels, shape);
    Launches timed = all;
    std::erase_if(timed, [](const SimulatedLaunch* launch) { return !launch->timed; });
    // If the run timed enough of them, those are the ones that the user chose to compare.
    const Launches& candidates = timed.size() >= pairs.size() ? timed : all;
    assumesFirstLaunches |= timed.size() > pairs.size();
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (i < candidates.size() && candidates[i]->timed) {
        taken_.insert(pairs[i]->simulated = candidates[i]);
      } else {
        pairs[i]->whyUnmatched = kernels.empty() ? "the run has no such kernel"
                                 : all.empty()   ? "the run has it with another grid or block"
                                 : i < candidates.size() ? "not timed in the run"
                                                         : "the run has fewer launches of it";
      }
    }
  }

 private:
  using Index = std::map<std::pair<size_t, Shape>, Launches>;

  Launches launchesOf(const std::vector<size_t>& kernels, const Shape& shape) {
    const Index& index = indexFor(shape.first.size(), shape.second.size());
    Launches launches;
    for (const size_t kernel : kernels) {
      const auto found = index.find({kernel, shape});
      if (found == index.end()) continue;
      std::ranges::copy_if(found->second, std::back_inserter(launches),
                           [&](const SimulatedLaunch* launch) { return !taken_.contains(launch); });
    }
    std::ranges::sort(launches);
    return launches;
  }

  // Files the launches under as many extents as the profile gives.
  const Index& indexFor(size_t ofGrid, size_t ofBlock) {
    const auto [entry, isNew] = indices_.try_emplace({ofGrid, ofBlock});
    if (!isNew) return entry->second;
    for (const SimulatedLaunch& launch : run_.launches) {
      const Shape shape{extentsOf(launch.grid, ofGrid), extentsOf(launch.block, ofBlock)};
      entry->second[{launch.kernel, shape}].push_back(&launch);
    }
    return entry->second;
  }

  const SimulatedRun& run_;
  std::map<std::pair<size_t, size_t>, Index> indices_;
  std::set<const SimulatedLaunch*> taken_;
};

}  // namespace

SimulatedRun readSimulatedRun(const std::string& path) {
  std::vector<std::string> names;
  std::vector<SimulatedLaunch> launches;
  const auto keep = [&](const sim::results::LaunchEntry& launch, size_t kernel) {
    if (kernel == names.size()) names.push_back(launch.name);
    launches.push_back({launch.number, kernel, launch.timed, launch.shape.grid, launch.shape.block,
                        simulatedValues(launch)});
  };
  SimulatedRun run{readStatistics(path, sim::results::Grouping::ByName, keep)};
  // Each process counts its launches from 0, so the numbers give an order only if there was one.
  if (run.devices <= 1U) std::ranges::stable_sort(launches, {}, &SimulatedLaunch::number);
  run.kernelNames = std::move(names);
  run.launches = std::move(launches);
  return run;
}

LaunchPairs pairLaunches(const SimulatedRun& run, const std::vector<ProfiledLaunch>& profile) {
  LaunchPairs result{std::vector<LaunchPair>(profile.size())};
  std::map<std::string, std::map<Shape, std::vector<LaunchPair*>>> alike;
  for (size_t i = 0; i < profile.size(); ++i) {
    result.pairs[i].profiled = &profile[i];
    alike[profile[i].name][shapeOf(profile[i])].push_back(&result.pairs[i]);
  }
  KernelFinder finder;
  for (const std::string& name : run.kernelNames) finder.add(name);
  Pairer pairer(run);
  for (const auto& [name, shapes] : alike) {
    const std::vector<size_t> kernels = finder.find(name);
    for (const auto& [shape, pairs] : shapes)
      pairer.pair(kernels, shape, pairs, result.assumesFirstLaunches);
  }
  return result;
}

}  // namespace heddle::experiments
