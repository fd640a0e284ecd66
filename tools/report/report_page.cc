#include "tools/report/report_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "isa/error.h"
#include "sim/config/keys.h"
#include "sim/model/kernel_name.h"
#include "sim/results/model/metrics.h"
#include "sim/results/model/sums.h"
#include "sim/results/text/wording.h"
#include "tools/report/access_size.h"
#include "tools/report/diagnosis.h"
#include "tools/report/loads.h"
#include "tools/report/page.h"
#include "tools/report/timeline.h"

namespace heddle::sim::report {
namespace {

using Json = nlohmann::json;

// These limits keep a page small. What is left out belongs to the shortest kernels.
constexpr size_t kMostKernels = 500;
constexpr size_t kMostInstructions = 60'000;
constexpr size_t kMostSentences = 10;
constexpr size_t kLongestName = 56;

Json toJson(const results::Metrics& metrics) {
  Json object = Json::object();
  for (const auto& [name, value] : metrics.entries) object[name] = value;
  return object;
}

// Puts the warp states under "states", and the other metrics under "counts".
void addCounts(Json& entry, const results::Metrics& metrics) {
  entry["counts"] = entry["states"] = Json::object();
  for (const auto& [name, value] : metrics.entries) {
    if (value == 0) continue;
    const std::optional<std::string> state = results::warpStateIn(name);
    (state ? entry["states"][*state] : entry["counts"][name]) = value;
  }
}

Json toJson(const Finding& finding) {
  return {{"cause", finding.cause},
          {"evidence", finding.evidence},
          {"advice", finding.advice},
          {"place", finding.place},
          {"instruction", finding.instruction ? Json(*finding.instruction) : Json()}};
}

Json toJson(const results::SavedConfig& config, const Peaks& peaks) {
  auto settings = config.settings.entries;
  std::erase_if(settings, [](const auto& setting) {
    const std::string& key = setting.first;
    return key == "format" || key.starts_with("instructions.") || key.starts_with("machine_ops.");
  });
  std::ranges::sort(settings);
  Json gpu{{"name", config.name},
           {"peaks", toJson(metricsOf(peaks))},
           {"maxBlocks", config.blocksPerSm},
           {"registers", config.registersPerSm},
           {"registerGranule", config.registerGranule},
           {"sharedBytes", config.sharedBytesPerSm}};
  gpu["settings"] = settings;
  return gpu;
}

Json toJson(const Dim3& extents) { return {extents.x, extents.y, extents.z}; }

Json toJson(const results::LaunchShape& shape) {
  return {{"grid", toJson(shape.grid)},
          {"block", toJson(shape.block)},
          {"registersPerThread", shape.registersPerThread},
          {"registersAreExact", shape.registersFrom != results::LaunchShape::kFromDecoder},
          {"sharedBytesPerBlock", shape.sharedBytesPerBlock},
          {"blocksPerSm", shape.blocksPerSm},
          {"maxOccupancy", shape.maxOccupancy},
          {"limit", shape.occupancyLimit}};
}

Json toJson(const results::ActivitySeries& activity) {
  Json json{{"interval_ns", activity.intervalNs}, {"start_ns", activity.startNs}};
  for (size_t i = 0; i < kActivityNames.size(); ++i) {
    if (activity.amounts[i]) json[std::string(kActivityNames[i].key)] = *activity.amounts[i];
  }
  return json;
}

Json toJson(const Bar& bar) {
  return {{"kernel", bar.first.kernel}, {"launch", bar.first.number},
          {"launches", bar.launches},   {"overhead", bar.first.overheadNs},
          {"start", bar.first.startNs}, {"end", bar.endNs},
          {"busy", bar.busyNs}};
}

template <class Names>
Json meaningsOf(const Names& names) {
  Json list = Json::array();
  for (const auto& [key, meaning] : names) list.push_back(Json::array({key, meaning}));
  return list;
}

Json counterMeanings(const results::Total& total) {
  Json list = meaningsOf(kCounterNames);
  for (const auto& [key, count] : total.others) {
    if (policyKeyAbove(key)) list.push_back(Json::array({key, "a policy's counter"}));
  }
  return list;
}

// The kernel's name without its namespace or template arguments.
std::string bareName(const KernelSum& kernel) { return kernelNames(kernel.name).back(); }

// The name of a library's kernel can run to many lines, so a long one is cut to its bare name.
std::string displayName(const KernelSum& kernel) {
  std::string name = shortKernelName(kernel.name);
  if (name.size() <= kLongestName || name == kernel.name) return name;
  return bareName(kernel) + (name.ends_with('>') ? "<…>" : "");
}

std::string sentenceFor(const KernelSum& kernel, const Diagnosis& diagnosis) {
  const std::string name = displayName(kernel);
  if (!diagnosis.bound) return name + " ran without timing.\n";
  const Finding& bound = *diagnosis.bound;
  return fmt::format("{} is bound by {}{}{}.\n  {}\n", name, bound.cause,
                     bound.place.empty() ? "" : ", most of all at ", bound.place, bound.evidence);
}

// Writes the data that web/report.js draws.
class ReportWriter {
 public:
  explicit ReportWriter(const SavedRun& run) : run_(run) {}

  Report write(const std::string& title) {
    Json data{{"title", title},
              {"gpu", toJson(*run_.config, run_.peaks)},
              {"total", toJson(metricsOf(run_.total))},
              {"partialReason", run_.partial ? Json(run_.partialReason) : Json()},
              {"counters", counterMeanings(run_.total)},
              {"skippedTensorMath", run_.skippedTensorMath},
              {"warpStates", meaningsOf(kWarpStateNames)},
              {"kernelCount", run_.kernels.size()},
              {"kernels", Json::array()},
              {"timeline", Json::array()},
              {"sources", Json::object()}};
    std::string bounds;
    for (size_t i = 0; i < std::min(run_.kernels.size(), kMostKernels); ++i) {
      const Diagnosis diagnosis = diagnose(run_, run_.kernels[i]);
      data["kernels"].push_back(describe(run_.kernels[i], diagnosis));
      if (i < kMostSentences) bounds += sentenceFor(run_.kernels[i], diagnosis);
    }
    for (const std::vector<Bar>& lane : timelineOf(run_)) {
      Json& bars = data["timeline"].emplace_back(Json::array());
      for (const Bar& bar : lane) bars.push_back(toJson(bar));
    }
    if (run_.activity) data["activity"] = toJson(*run_.activity);
    for (const size_t index : sourcesShown_) {
      const results::SourceFile& source = run_.sources[index];
      data["sources"][std::to_string(index)] = {
          {"path", source.path}, {"text", source.text ? Json(*source.text) : Json()}};
    }
    const std::string json = data.dump(-1, ' ', false, Json::error_handler_t::replace);
    return {assemblePage(title, "report.js", json, bounds), printable(bounds)};
  }

 private:
  Json describe(const KernelSum& kernel, const Diagnosis& diagnosis) {
    const Figures& figures = kernel.timedOrAll();
    const auto [reachable, isLimitedByGrid] = reachableOccupancy(kernel.longest, run_.peaks);
    Json entry{{"name", displayName(kernel)},
               {"bareName", bareName(kernel)},
               {"signature", demangle(kernel.name)},
               {"launches", kernel.launches.all},
               {"timedLaunches", kernel.launches.timed},
               {"estimatedLaunches", kernel.launches.estimated},
               {"shape", toJson(kernel.longest)},
               {"occupancy",
                {{"achieved", figures.ratios.occupancy},
                 {"reachable", reachable},
                 {"limit", isLimitedByGrid ? "grid" : kernel.longest.occupancyLimit}}},
               {"bound", diagnosis.bound ? toJson(*diagnosis.bound) : Json()},
               {"others", Json::array()},
               {"tensorPeak", tensorPeak(figures, run_.peaks)},
               {"wasProfiled", kernel.profile.has_value()}};
    addCounts(entry, metricsOf(figures));
    // The scripts do arithmetic on a kernel's counts, so there each must be present.
    for (const auto& [name, zero] : metricsOf(Figures()).entries) {
      if (!results::warpStateIn(name)) entry["counts"].emplace(name, zero);
    }
    for (const Finding& finding : diagnosis.others) entry["others"].push_back(toJson(finding));
    for (const Load& load : loadsOf(run_, kernel)) {
      entry["loads"].push_back({{"name", load.name}, {"ofPeak", load.ofPeak}});
    }
    if (kernel.profile && instructionsShown_ < kMostInstructions) {
      entry["code"] = describe(run_.profiles[*kernel.profile]);
    }
    return entry;
  }

  Json describe(const results::Profile& profile) {
    Json instructions = Json::array();
    const std::string* function = nullptr;
    for (const ProfiledInstruction& instruction : profile.instructions) {
      Json& entry = instructions.emplace_back(Json::object());
      entry["line"] = instruction.ptxLine;
      entry["ptx"] = instruction.ptx;
      if (!function || *function != instruction.function) {
        entry["function"] = demangle(instruction.function);
      }
      function = &instruction.function;
      if (!instruction.labels.empty()) entry["labels"] = instruction.labels;
      if (instruction.source) {
        entry["source"] = *instruction.source;
        entry["sourceLine"] = instruction.sourceLine;
        sourcesShown_.insert(*instruction.source);
      }
      addCounts(entry, metricsOf(instruction));
      if (instruction.sectors() > 0) entry["counts"]["needed_sectors"] = neededSectors(instruction);
    }
    instructionsShown_ += instructions.size();
    return {{"ptxFile", profile.ptxFile}, {"instructions", std::move(instructions)}};
  }

  const SavedRun& run_;
  std::set<size_t> sourcesShown_;
  size_t instructionsShown_ = 0;
};

}  // namespace
}  // namespace heddle::sim::report

namespace heddle::sim {

Report makeReport(const std::string& statsPath, const std::string& title) {
  const report::SavedRun run = report::readSavedRun(statsPath);
  if (!run.config) throw InputError(title + ": error: these statistics are not of a simulated GPU");
  return report::ReportWriter(run).write(title);
}

}  // namespace heddle::sim
