#include "sim/results/recording/journal_statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "isa/error.h"
#include "isa/source.h"
#include "sim/model/kernel_name.h"
#include "sim/results/recording/activity.h"

namespace heddle::sim {
namespace {

constexpr uintmax_t kMaxSourceBytes = 4 << 20;

void addCopy(results::Copies& copies, const CopyRecord& copy) {
  ++copies.count;
  copies.time += {copy.time};
  (copy.kind == CopyKind::HostToDevice     ? copies.hostToDeviceBytes
   : copy.kind == CopyKind::DeviceToHost   ? copies.deviceToHostBytes
   : copy.kind == CopyKind::DeviceToDevice ? copies.deviceToDeviceBytes
                                           : copies.filledBytes) += copy.bytes;
}

// The PTX may have been built on another machine. Its profile is of use without the text too.
std::optional<std::string> sourceText(const std::string& path) {
  std::error_code notAFile;
  if (std::filesystem::file_size(path, notAFile) > kMaxSourceBytes) return std::nullopt;
  try {
    return isa::readFile(std::filesystem::absolute(path));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

size_t sourceIndex(std::vector<results::SourceFile>& sources, const std::string& path) {
  const size_t index =
      std::ranges::find(sources, path, &results::SourceFile::path) - sources.begin();
  if (index == sources.size()) sources.push_back({path, sourceText(path)});
  return index;
}

// Lists the kernel's instructions, with all their counts at 0.
results::Profile emptyProfile(KernelListing listing, const std::vector<InstructionProfile>& costs,
                              std::vector<results::SourceFile>& sources) {
  results::Profile profile{listing.name, demangle(listing.name), listing.ptxFile};
  profile.instructions.resize(costs.size());
  for (size_t i = 0; i < costs.size(); ++i) {
    results::ProfiledInstruction& instruction = profile.instructions[i];
    instruction.function = std::move(listing.instructions[i].function);
    instruction.ptx = std::move(listing.instructions[i].text);
    instruction.labels = std::move(listing.instructions[i].labels);
    instruction.ptxLine = costs[i].ptxLine;
    instruction.sourceLine = costs[i].sourceLine;
    if (instruction.sourceLine != 0)
      instruction.source = sourceIndex(sources, listing.sourceFiles[costs[i].sourceFile]);
  }
  return profile;
}

results::ActivitySeries seriesOf(const ActivityTimeline& timeline) {
  results::ActivitySeries series{.intervalNs = timeline.interval() / 1000};
  series.amounts.fill(std::vector<uint64_t>());
  for (const auto& [number, done] : timeline.intervals()) {
    series.startNs.push_back(number * series.intervalNs);
    for (size_t i = 0; i < done.values.size(); ++i) series.amounts[i]->push_back(done.values[i]);
  }
  return series;
}

}  // namespace

results::LaunchEntry JournalStatistics::entryOf(const LaunchRecord& record,
                                                const std::string& text) const {
  using Shape = results::LaunchShape;
  results::LaunchEntry launch;
  launch.number = record.number;
  unpackLaunchText(text, launch);
  launch.timed = record.timed;
  launch.estimated = record.estimated;
  launch.shape = {
      .grid = record.grid,
      .block = record.block,
      .cluster = record.cluster,
      .registersPerThread = record.registersPerThread,
      .registersFrom = record.registersAreExact ? Shape::kFromCubin : Shape::kFromDecoder,
      .sharedBytesPerBlock = record.sharedPerBlock,
      .blocksPerSm = record.blocksPerSm,
      .maxOccupancy = results::share(record.warpsPerSm, peaks_.warpsPerSm),
      .occupancyLimit = record.occupancyLimit.data(),
      .cubin = record.cubin};
  launch.start = {record.start};
  launch.cycles = record.cycles;
  launch.time = {record.duration};
  launch.overhead = {record.overhead};
  launch.counters = {record.counters};
  launch.warpStates = {record.warpStates};
  if (launch.timed) launch.ratios = results::ratiosOf(launch, peaks_);
  return launch;
}

results::Statistics JournalStatistics::addUp() {
  results::Statistics run{.peaks = peaks_, .devices = 0};
  results::LaunchSum whole;
  results::KernelSums kernels(results::Grouping::ByName);
  journal_.forEach([&](const JournalEntry& entry, const std::string& text, uint64_t /*end*/) {
    run.host.simulationCpuSeconds += static_cast<double>(entry.simulationNanoseconds) / 1e9;
    run.host.timingSeconds += static_cast<double>(entry.timingNanoseconds) / 1e9;
    run.host.parallelSeconds += static_cast<double>(entry.parallelNanoseconds) / 1e9;
    run.host.peakMemoryBytes = std::max(run.host.peakMemoryBytes, entry.peakMemoryBytes);
    if (const auto* record = std::get_if<LaunchRecord>(&entry.record)) {
      const results::LaunchEntry launch = entryOf(*record, text);
      whole.add(launch);
      kernels.add(launch);
    } else if (const auto* copy = std::get_if<CopyRecord>(&entry.record)) {
      addCopy(run.total.copies, *copy);
    } else if (std::holds_alternative<DeviceRecord>(entry.record)) {
      ++*run.devices;
    }
  });
  whole.deriveRatios(peaks_);
  run.total = {whole.all, whole.launches, run.total.copies};
  run.kernels = std::move(kernels).finish(peaks_);
  return run;
}

void JournalStatistics::addProfiles(results::Statistics& run) {
  // Each process, and each load of a module, records a kernel anew. Equal listings share a profile.
  std::map<std::string, size_t> profileOfListing;
  const auto addCosts = [&](std::string_view text) {
    std::string_view rest = text;
    KernelListing listing = takeListing(rest);
    text.remove_suffix(rest.size());
    const auto costs = valuesIn<InstructionProfile>(rest);
    const auto [found, isNew] = profileOfListing.emplace(text, run.profiles.size());
    if (isNew) run.profiles.push_back(emptyProfile(std::move(listing), costs, run.sources));
    auto& instructions = run.profiles[found->second].instructions;
    for (size_t i = 0; i < costs.size(); ++i) {
      instructions[i].counters += {costs[i].counters};
      instructions[i].warpStates += {costs[i].states};
    }
    return found->second;
  };
  ActivityTimeline timeline;
  journal_.forEach([&](const JournalEntry& entry, const std::string& text, uint64_t end) {
    if (std::holds_alternative<ProfileRecord>(entry.record)) {
      profileAt_[end] = addCosts(text);
    } else if (const auto* span = std::get_if<ActivityRecord>(&entry.record)) {
      timeline.add(span->start, span->duration, valuesIn<ActivitySample>(text));
    } else if (const auto* launch = std::get_if<LaunchRecord>(&entry.record)) {
      const auto found = profileAt_.find(launch->profile);
      if (found != profileAt_.end()) ++run.profiles[found->second].launches;
    }
  });
  run.activity = seriesOf(timeline);
}

void JournalStatistics::forEachLaunch(const results::LaunchVisitor& visit) {
  std::map<std::string, std::string> demangled;
  journal_.forEach([&](const JournalEntry& entry, const std::string& text, uint64_t /*end*/) {
    const auto* record = std::get_if<LaunchRecord>(&entry.record);
    if (!record) return;
    results::LaunchEntry launch = entryOf(*record, text);
    const auto [name, isNew] = demangled.try_emplace(launch.name);
    if (isNew) name->second = demangle(launch.name);
    launch.demangledName = name->second;
    launch.ptxTarget = "compute_" + std::to_string(record->ptxArchitecture);
    if (record->ptxSuffix != 0) launch.ptxTarget += record->ptxSuffix;
    if (const auto found = profileAt_.find(record->profile); found != profileAt_.end())
      launch.profile = found->second;
    if (launch.profile && !launch.estimated) {
      auto& units = launch.unitCycles.emplace().entries;
      for (size_t i = 0; i < config_.sm.units.size(); ++i)
        units.emplace_back(config_.sm.units[i], record->unitCycles[i]);
    }
    visit(launch);
  });
}

}  // namespace heddle::sim
