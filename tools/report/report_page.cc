#include "tools/report/report_page.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "sim/model/counters.h"
#include "sim/model/kernel_name.h"
#include "sim/results/wording.h"
#include "tools/report/diagnosis.h"
#include "tools/report/loads.h"
#include "tools/report/page.h"
#include "tools/report/timeline.h"

namespace heddle::sim::report {
namespace {

using Json = nlohmann::json;

// What keeps a page small. The longest kernels come first.
constexpr size_t kMostKernels = 500;
constexpr size_t kMostInstructions = 60'000;
constexpr size_t kMostSentences = 10;
constexpr size_t kLongestName = 56;

Json toJson(const Figures& figures) {
  Json object = Json::object();
  for (const auto& [key, value] : figures.values) object[key] = value;
  return object;
}

Json toJson(const Finding& finding) {
  return {{"cause", finding.cause},
          {"evidence", finding.evidence},
          {"advice", finding.advice},
          {"place", finding.place},
          {"instruction", finding.instruction ? Json(*finding.instruction) : Json()}};
}

Json toJson(const Gpu& gpu) {
  return {{"name", gpu.name},
          {"peaks", toJson(gpu.peaks)},
          {"maxBlocks", gpu.maxBlocks},
          {"registers", gpu.registers},
          {"registerGranule", gpu.registerGranule},
          {"sharedBytes", gpu.sharedBytes},
          {"settings", gpu.settings}};
}

Json toJson(const LaunchShape& shape) {
  return {{"grid", shape.grid},
          {"block", shape.block},
          {"registersPerThread", shape.registersPerThread},
          {"registersAreExact", shape.registersAreExact},
          {"sharedBytesPerBlock", shape.sharedBytesPerBlock},
          {"blocksPerSm", shape.blocksPerSm},
          {"maxOccupancy", shape.maxOccupancy},
          {"limit", shape.occupancyLimit}};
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

// Without namespace or template arguments.
std::string bareName(const Kernel& kernel) { return kernelNames(kernel.name).back(); }

// Libraries' kernels have names of many lines.
std::string displayName(const Kernel& kernel) {
  std::string name = shortKernelName(kernel.name);
  if (name.size() <= kLongestName || name == kernel.name) return name;
  return bareName(kernel) + (name.ends_with('>') ? "<…>" : "");
}

std::string sentenceFor(const Kernel& kernel, const Diagnosis& diagnosis) {
  const std::string name = displayName(kernel);
  if (!diagnosis.bound) return name + " ran without timing.\n";
  const Finding& bound = *diagnosis.bound;
  return fmt::format("{} is bound by {}{}{}.\n  {}\n", name, bound.cause,
                     bound.place.empty() ? "" : ", most of all at ", bound.place, bound.evidence);
}

// The data that web/report.js draws.
class ReportWriter {
 public:
  explicit ReportWriter(const SavedRun& run) : run_(run) {}

  Report write(const std::string& title) {
    Json data{{"title", title},
              {"gpu", toJson(run_.gpu)},
              {"total", toJson(run_.total)},
              {"partialReason", run_.partialReason ? Json(*run_.partialReason) : Json()},
              {"counters", meaningsOf(kCounterNames)},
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
    if (run_.activity) {
      data["activity"] = run_.activity->columns;
      data["activity"]["interval_ns"] = run_.activity->intervalNs;
    }
    for (const size_t index : sourcesShown_) {
      const Source& source = run_.sources[index];
      data["sources"][std::to_string(index)] = {
          {"path", source.path}, {"text", source.text ? Json(*source.text) : Json()}};
    }
    const std::string json = data.dump(-1, ' ', false, Json::error_handler_t::replace);
    return {assemblePage(title, "report.js", json, bounds), printable(bounds)};
  }

 private:
  Json describe(const Kernel& kernel, const Diagnosis& diagnosis) {
    const Occupancy occupancy = occupancyOf(kernel, run_.gpu);
    Json entry{{"name", displayName(kernel)},
               {"bareName", bareName(kernel)},
               {"signature", demangle(kernel.name)},
               {"launches", kernel.launches},
               {"timedLaunches", kernel.timedLaunches},
               {"estimatedLaunches", kernel.estimatedLaunches},
               {"counts", toJson(kernel.counts)},
               {"states", toJson(kernel.warpStates)},
               {"shape", toJson(kernel.longest)},
               {"occupancy",
                {{"achieved", occupancy.achieved},
                 {"reachable", occupancy.reachable},
                 {"limit", occupancy.limit}}},
               {"bound", diagnosis.bound ? toJson(*diagnosis.bound) : Json()},
               {"others", Json::array()},
               {"tensorPeak", flopPeak(kernel, run_.gpu, "tensor_flop")},
               {"wasProfiled", kernel.profile.has_value()}};
    for (const StatisticName& counter : kCounterNames) {
      entry["counts"][std::string(counter.key)] = kernel.counts[counter.key];
    }
    for (const Finding& finding : diagnosis.others) entry["others"].push_back(toJson(finding));
    for (const Load& load : loadsOf(kernel, run_.gpu)) {
      entry["loads"].push_back({{"name", load.name}, {"ofPeak", load.ofPeak}});
    }
    if (kernel.profile && instructionsShown_ < kMostInstructions) {
      entry["code"] = describe(run_.profiles[*kernel.profile]);
    }
    return entry;
  }

  Json describe(const Profile& profile) {
    Json instructions = Json::array();
    const std::string* function = nullptr;
    for (const Instruction& instruction : profile.instructions) {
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
      entry["counts"] = toJson(instruction.counts);
      entry["states"] = toJson(instruction.warpStates);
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
  return report::ReportWriter(run).write(title);
}

}  // namespace heddle::sim
