#include "tools/report/saved_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "isa/error.h"
#include "sim/io/quantity.h"
#include "sim/model/counters.h"
#include "sim/results/wording.h"
#include "tools/report/access_size.h"
#include "tools/report/stats_file.h"

namespace heddle::sim::report {
namespace {

// The numbers of a launch or an instruction that mean nothing once they are added up.
constexpr std::string_view kNotSums[] = {"launch",
                                         "profile",
                                         "start_ns",
                                         "registers_per_thread",
                                         "shared_bytes_per_block",
                                         "blocks_per_sm",
                                         "max_occupancy",
                                         "ipc",
                                         "occupancy",
                                         "l1_hit_rate",
                                         "l2_hit_rate",
                                         "ptx_line",
                                         "source",
                                         "source_line"};

// Adds those of the object's numbers that can be added up. The `required` ones must be there.
void addSums(Figures& sums, const Fields& object,
             std::initializer_list<std::string_view> required = {}) {
  for (const std::string_view key : required) object.number(key);
  for (const StatsValue& member : object.members()) {
    if (std::ranges::count(kNotSums, member.key) > 0) continue;
    if (member.isNumber()) {
      sums.values[member.key] += member.number;
    } else if (std::ranges::count(kCounterNames, member.key, &StatisticName::key) > 0) {
      object.fail(member.key, " is not a number");
    }
  }
}

double quantityIn(const Fields& section, const char* key, const std::string& text,
                  Dimension dimension) {
  try {
    return static_cast<double>(parseQuantity(text, dimension));
  } catch (const InputError& error) {
    section.fail(key, fmt::format(": {}", error.what()));
  }
}

Gpu readGpu(const Fields& config, const Fields& peaks) {
  const Fields sm = config.object("sm");
  const Fields shared = config.object("shared");
  const Fields launch = config.object("launch");
  const auto nanoseconds = [&](const char* key) {
    return quantityIn(launch, key, launch.text(key), Dimension::Time) / 1000;
  };
  Gpu gpu{.name = config.text("name"),
          .maxBlocks = sm.number("max_blocks"),
          .registers = sm.number("registers"),
          .registerGranule = sm.number("register_granule"),
          .startUpNs = nanoseconds("setup") +
                       1e9 * share(launch.number("start_cycles"), peaks.number("sm_clock_hz")),
          .blockIntervalNs = nanoseconds("block_interval")};
  addSums(gpu.peaks, peaks,
          {"sm_count", "warps_per_sm", "issued_uops_per_sm_cycle", "l1_bytes_per_second",
           "l2_bytes_per_second", "dram_bytes_per_second"});
  for (const std::string& carveout : shared.texts("carveouts")) {
    gpu.sharedBytes = quantityIn(shared, "carveouts", carveout, Dimension::Size);
  }
  for (const auto& [key, value] : config.flattened()) {
    if (key == "format" || key.starts_with("instructions.") || key.starts_with("machine_ops."))
      continue;
    gpu.settings.push_back({key, value->shown()});
  }
  std::ranges::sort(gpu.settings);
  return gpu;
}

LaunchShape readShape(const Fields& launch) {
  LaunchShape shape{.registersPerThread = launch.number("registers_per_thread"),
                    .registersAreExact = launch.text("registers_from") != "decoder",
                    .sharedBytesPerBlock = launch.number("shared_bytes_per_block"),
                    .blocksPerSm = launch.number("blocks_per_sm"),
                    .maxOccupancy = launch.number("max_occupancy"),
                    .occupancyLimit = launch.text("occupancy_limit"),
                    .timeNs = launch.number("time_ns")};
  std::ranges::copy(launch.numbers("grid", 3), shape.grid.begin());
  std::ranges::copy(launch.numbers("block", 3), shape.block.begin());
  return shape;
}

Instruction readInstruction(const Fields& entry, size_t sourceCount) {
  Instruction instruction{.function = entry.text("function"),
                          .ptx = entry.text("ptx"),
                          .ptxLine = entry.whole("ptx_line")};
  addSums(instruction.counts, entry);
  if (entry.has("warp_states")) addSums(instruction.warpStates, entry.object("warp_states"));
  if (entry.has("labels")) instruction.labels = entry.texts("labels");
  if (entry.has("source")) {
    instruction.source = entry.whole("source");
    instruction.sourceLine = entry.whole("source_line");
    if (instruction.source >= sourceCount) entry.fail("source", " is not one of the sources");
  }
  if (const double needed = neededSectors(instruction)) {
    instruction.counts.values["needed_sectors"] = needed;
  }
  return instruction;
}

Activity readActivity(const Fields& fields) {
  Activity activity{.intervalNs = fields.number("interval_ns")};
  const size_t count = fields.list("start_ns").size();
  activity.columns["start_ns"] = fields.numbers("start_ns", count);
  for (const StatisticName& name : kActivityNames) {
    if (name.key == "load_store_passes" && !fields.has(name.key)) continue;
    activity.columns[std::string(name.key)] = fields.numbers(name.key, count);
  }
  return activity;
}

class RunReader {
 public:
  SavedRun read(const std::string& path) {
    const StatsFile file(path, [this](const Fields& launch) { addLaunch(launch); });
    const Fields top = file.top();
    if (!top.has("config") && run_.kernels.empty()) {
      throw InputError(file.name() + ": error: these statistics are not of a simulated GPU");
    }
    run_.gpu = readGpu(top.object("config"), top.object("peaks"));
    addSums(run_.total, top.object("total"),
            {"launches", "timed_launches", "cycles", "time_ns", "launch_overhead_ns",
             "warp_instructions", "thread_instructions"});
    if (top.flag("partial")) run_.partialReason = top.text("partial_reason");
    if (top.has("activity")) run_.activity = readActivity(top.object("activity"));
    readProfiles(top);
    sortKernels();
    return std::move(run_);
  }

 private:
  // Two modules may each have a kernel of one name; their profiles tell them apart.
  size_t kernelFor(const Fields& launch) {
    std::optional<size_t> profile;
    if (launch.has("profile")) profile = launch.whole("profile");
    const std::string& name = launch.text("name");
    std::vector<size_t>& namesakes = kernelsByName_[name];
    for (const size_t index : namesakes) {
      Kernel& kernel = run_.kernels[index];
      if (!kernel.profile) kernel.profile = profile;
      if (!profile || kernel.profile == profile) return index;
    }
    run_.kernels.push_back({.name = name, .profile = profile});
    return namesakes.emplace_back(run_.kernels.size() - 1);
  }

  void addLaunch(const Fields& launch) {
    const size_t index = kernelFor(launch);
    Kernel& kernel = run_.kernels[index];
    const bool timed = launch.flag("timed");
    ++kernel.launches;
    if (!timed && kernel.timedLaunches > 0) return;

    const double timeNs = launch.number("time_ns");
    if (timed) {
      if (kernel.timedLaunches++ == 0) kernel.counts = {};
      kernel.estimatedLaunches += launch.flag("estimated") ? 1 : 0;
      run_.timedLaunches.push_back({index, launch.whole("launch"), launch.number("start_ns"),
                                    timeNs, launch.number("launch_overhead_ns")});
    }
    addSums(kernel.counts, launch, {"cycles", "warp_instructions"});
    addSums(kernel.warpStates, launch.object("warp_states"));
    if (launch.has("unit_cycles")) addSums(kernel.unitCycles, launch.object("unit_cycles"));
    if (kernel.launches == 1 || timeNs > kernel.longest.timeNs) kernel.longest = readShape(launch);
  }

  void readProfiles(const Fields& top) {
    for (const Fields& entry : top.objects("sources")) {
      Source& source = run_.sources.emplace_back(Source{.path = entry.text("path")});
      if (entry.has("text")) source.text = entry.text("text");
    }
    for (const Fields& entry : top.objects("profiles")) {
      Profile& profile = run_.profiles.emplace_back(Profile{.ptxFile = entry.text("ptx_file")});
      for (const Fields& instruction : entry.objects("instructions")) {
        profile.instructions.push_back(readInstruction(instruction, run_.sources.size()));
      }
    }
    for (Kernel& kernel : run_.kernels) {
      if (!kernel.profile || kernel.profile < run_.profiles.size()) continue;
      if (!run_.partialReason) top.fail("profiles", " lacks that of " + printable(kernel.name));
      kernel.profile.reset();
    }
  }

  void sortKernels() {
    std::vector<size_t> order(run_.kernels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
      const Figures& counts = run_.kernels[index].counts;
      return std::pair(counts["time_ns"], counts["warp_instructions"]);
    });
    std::vector<Kernel> sorted;
    std::vector<size_t> newIndex(order.size());
    for (const size_t index : order) {
      newIndex[index] = sorted.size();
      sorted.push_back(std::move(run_.kernels[index]));
    }
    run_.kernels = std::move(sorted);
    for (TimedLaunch& launch : run_.timedLaunches) launch.kernel = newIndex[launch.kernel];
  }

  SavedRun run_;
  std::map<std::string, std::vector<size_t>> kernelsByName_;
};

}  // namespace

SavedRun readSavedRun(const std::string& path) { return RunReader().read(path); }

}  // namespace heddle::sim::report
