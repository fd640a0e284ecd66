#include "sim/results/profile_json.h"

#include <algorithm>
#include <filesystem>

#include "isa/error.h"
#include "isa/source.h"
#include "sim/model/kernel_name.h"
#include "sim/results/json_object.h"

namespace heddle::sim {
namespace {

constexpr uintmax_t kMaxSourceBytes = 4 << 20;

std::string sourceJson(const std::string& path) {
  JsonObject source;
  source.addText("path", path);
  // PTX may have been built on another machine, and then its profile is still of use.
  std::error_code notAFile;
  if (std::filesystem::file_size(path, notAFile) > kMaxSourceBytes) return source.text();
  try {
    return source.addText("text", isa::readFile(std::filesystem::absolute(path))).text();
  } catch (const InputError&) {
    return source.text();
  }
}

}  // namespace

size_t ProfileJson::sourceIndex(const std::string& path) {
  const size_t index = std::ranges::find(sources_, path) - sources_.begin();
  if (index == sources_.size()) sources_.push_back(path);
  return index;
}

std::string ProfileJson::kernel(const KernelListing& listing,
                                const std::vector<InstructionProfile>& profile, uint64_t launches) {
  auto cost = profile.begin();
  const auto instructionJson = [&](const KernelListing::Instruction& instruction) {
    const InstructionProfile& own = *cost++;
    JsonObject object;
    object.addText("function", instruction.function)
        .add("ptx_line", own.ptxLine)
        .addText("ptx", instruction.text);
    if (!instruction.labels.empty()) object.add("labels", jsonList(instruction.labels, jsonString));
    if (own.sourceLine != 0) {
      object.add("source", sourceIndex(listing.sourceFiles[own.sourceFile]))
          .add("source_line", own.sourceLine);
    }
    return object.addCounts(own.counters, own.states, false).text();
  };
  return JsonObject()
      .addText("name", listing.name)
      .addText("demangled_name", demangle(listing.name))
      .addText("ptx_file", listing.ptxFile)
      .add("launches", launches)
      .add("instructions", jsonList(listing.instructions, instructionJson, ",\n    "))
      .text();
}

std::string ProfileJson::sources() const { return jsonList(sources_, sourceJson, ",\n  "); }

std::string ProfileJson::activity(const ActivityTimeline& timeline) {
  const uint64_t nanoseconds = timeline.interval() / 1000;
  JsonObject object;
  object.add("interval_ns", nanoseconds)
      .add("start_ns", jsonList(timeline.intervals(),
                                [&](const auto& entry) { return entry.first * nanoseconds; }));
  for (size_t i = 0; i < kActivityNames.size(); ++i) {
    object.add(kActivityNames[i].key, jsonList(timeline.intervals(), [&](const auto& entry) {
                 return entry.second.values[i];
               }));
  }
  return object.text();
}

}  // namespace heddle::sim
