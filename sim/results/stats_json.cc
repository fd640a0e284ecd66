#include "sim/results/stats_json.h"

#include "sim/config/keys.h"
#include "sim/model/kernel_name.h"
#include "sim/results/json_object.h"
#include "sim/results/peaks.h"

namespace heddle::sim {
namespace {

std::string toJson(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::Scalar) return node.quoted ? jsonString(node.text) : node.text;
  const bool isMap = node.kind == YamlNode::Kind::Map;
  std::string text;
  for (const YamlNode& child : node.children) {
    text +=
        (text.empty() ? "" : ", ") + (isMap ? jsonString(child.key) + ": " : "") + toJson(child);
  }
  return isMap ? "{" + text + "}" : "[" + text + "]";
}

void addTotals(JsonObject& object, const LaunchTotals& totals, const GpuConfig& config) {
  object.add("cycles", totals.cycles)
      .addTime("time_ns", totals.time)
      .addTime("launch_overhead_ns", totals.overhead)
      .addRatio("ipc", totals.ipc())
      .addRatio("occupancy", totals.occupancy(config))
      .addRatio("l1_hit_rate", totals.l1HitRate())
      .addRatio("l2_hit_rate", totals.l2HitRate())
      .addCounts(totals.counters, totals.warpStates, true);
}

std::string peaksJson(const GpuConfig& config) {
  const Peaks peaks = peaksOf(config);
  JsonObject object;
  const auto addRate = [&](std::string_view what, double rate) {
    object.add(fmt::format("{}_per_second", what), fmt::format("{:.0f}", rate));
  };
  addRate("fp16_flop", peaks.fp16Flop);
  addRate("fp32_flop", peaks.fp32Flop);
  addRate("fp64_flop", peaks.fp64Flop);
  addRate("tensor_flop", peaks.tensorFlop);
  addRate("l1_bytes", peaks.l1Bytes);
  addRate("l2_bytes", peaks.l2Bytes);
  addRate("request_bytes", peaks.requestBytes);
  addRate("reply_bytes", peaks.replyBytes);
  addRate("dram_bytes", peaks.dramBytes);
  return object.add("issued_uops_per_sm_cycle", config.sm.subCores)
      .add("sm_count", config.sm.count)
      .add("sm_clock_hz", config.sm.clock)
      .add("warps_per_sm", config.sm.maxThreads / kWarpSize)
      .text();
}

}  // namespace

StatsJson::StatsJson(const RunOptions& options, std::function<void(std::string_view)> write)
    : options_(options), write_(std::move(write)) {
  for (const std::string& unit : options.config.sm.units) {
    const std::string quoted = jsonString(unit);
    unitKeys_.push_back(quoted.substr(1, quoted.size() - 2));
  }
  write_(fmt::format("{{\n\"format\": {},\n\"config\": {},\n\"peaks\": {},\n\"kernels\": [",
                     kStatsFormat, toJson(configToTree(options.config)),
                     peaksJson(options.config)));
}

void StatsJson::add(const JournalEntry& entry, const std::string& text, uint64_t end) {
  if (const auto* launch = std::get_if<LaunchRecord>(&entry.record)) {
    addLaunch(text, *launch);
  } else if (const auto* span = std::get_if<ActivityRecord>(&entry.record)) {
    activity_.add(span->start, span->duration, valuesIn<ActivitySample>(text));
  } else if (std::holds_alternative<ProfileRecord>(entry.record)) {
    addProfile(text, end);
  }
}

void StatsJson::addProfile(std::string_view packed, uint64_t end) {
  std::string_view rest = packed;
  KernelListing listing = takeListing(rest);
  packed.remove_suffix(rest.size());
  const std::vector<InstructionProfile> costs = valuesIn<InstructionProfile>(rest);
  const auto [found, isNew] = byListing_.emplace(packed, profiles_.size());
  byPlaceInJournal_[end] = found->second;
  if (isNew) return profiles_.push_back({std::move(listing), costs});
  for (size_t i = 0; i < costs.size(); ++i) {
    profiles_[found->second].costs[i].counters += costs[i].counters;
    profiles_[found->second].costs[i].states += costs[i].states;
  }
}

void StatsJson::writeProfiles() {
  ProfileJson json;
  write_("\"profiles\": [");
  for (const Profiled& profiled : profiles_) {
    write_((&profiled == profiles_.data() ? "\n  " : ",\n  ") +
           json.kernel(profiled.listing, profiled.costs, profiled.launches));
  }
  write_(fmt::format("\n],\n\"sources\": {},\n\"activity\": {},\n", json.sources(),
                     ProfileJson::activity(activity_)));
}

void StatsJson::addLaunch(const std::string& kernel, const LaunchRecord& launch) {
  JsonObject entry;
  entry.add("launch", launch.number)
      .addText("name", kernel)
      .addText("demangled_name", demangle(kernel))
      .addText("ptx_target",
               fmt::format("compute_{}{}", launch.ptxArchitecture,
                           launch.ptxSuffix != 0 ? std::string(1, launch.ptxSuffix) : ""))
      .add("timed", launch.timed)
      .add("estimated", launch.estimated)
      .addShape("grid", launch.grid)
      .addShape("block", launch.block)
      .addShape("cluster", launch.cluster)
      .add("registers_per_thread", launch.registersPerThread)
      .addText("registers_from", launch.registersAreExact ? "cubin" : "decoder")
      .add("shared_bytes_per_block", launch.sharedPerBlock)
      .add("blocks_per_sm", launch.blocksPerSm)
      .addRatio("max_occupancy", ratio(launch.warpsPerSm, options_.config.sm.maxThreads / 32))
      .addText("occupancy_limit", launch.occupancyLimit.data())
      .addTime("start_ns", launch.start);
  if (const auto found = byPlaceInJournal_.find(launch.profile); found != byPlaceInJournal_.end()) {
    JsonObject units;
    for (size_t i = 0; i < unitKeys_.size(); ++i) units.add(unitKeys_[i], launch.unitCycles[i]);
    entry.add("profile", found->second);
    if (!launch.estimated) entry.add("unit_cycles", units.text());
    ++profiles_[found->second].launches;
  }
  LaunchTotals alone;
  alone.add(launch);
  addTotals(entry, alone, options_.config);
  write_((empty_ ? "\n  " : ",\n  ") + entry.text());
  empty_ = false;
}

void StatsJson::finish(const RunTotals& run) {
  JsonObject total;
  total.add("launches", run.all.launches)
      .add("timed_launches", run.all.timedLaunches)
      .add("estimated_launches", run.all.estimatedLaunches);
  addTotals(total, run.all, options_.config);
  const auto copied = [&](CopyKind kind) { return run.copiedBytes[static_cast<size_t>(kind)]; };
  total.add("copies", run.copies)
      .addTime("copy_time_ns", run.copyTime)
      .add("host_to_device_bytes", copied(CopyKind::HostToDevice))
      .add("device_to_host_bytes", copied(CopyKind::DeviceToHost))
      .add("device_to_device_bytes", copied(CopyKind::DeviceToDevice))
      .add("filled_bytes", copied(CopyKind::Fill));
  JsonObject host;
  host.addText("heddle_version", HEDDLE_VERSION)
      .add("threads", run.host.threads)
      .addRatio("simulation_cpu_seconds", run.host.simulationCpuSeconds)
      .addRatio("cpu_seconds", run.host.cpuSeconds)
      .addRatio("wall_seconds", run.host.wallSeconds)
      .add("peak_memory_bytes", run.host.peakMemoryBytes);
  const bool partial = !run.endedEarly.empty();
  write_(fmt::format("\n],\n\"total\": {},\n\"devices\": {},\n\"partial\": {},\n", total.text(),
                     run.devices, partial));
  if (partial) write_(fmt::format("\"partial_reason\": {},\n", jsonString(run.endedEarly)));
  for (const auto& [key, messages] : {std::pair("faults", run.incidents[Incident::Fault]),
                                      {"findings", run.incidents[Incident::Finding]},
                                      {"refusals", run.incidents.refusals()},
                                      {"substitute_ptx", run.incidents[Incident::SubstitutePtx]}}) {
    write_(fmt::format("\"{}\": {},\n", key, jsonList(messages, jsonString, ",\n  ")));
  }
  if (options_.profile) writeProfiles();
  write_(fmt::format("\"host\": {}\n}}\n", host.text()));
}

}  // namespace heddle::sim
