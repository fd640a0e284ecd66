#include "tools/report/hot_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace heddle::sim::report {
namespace {

// The cause of a stall is looked for among this many instructions before it.
constexpr size_t kFurthestCause = 300;

// The words of "ld.global.v2.f32 {%f1, %f2}, [%rd1];", split at spaces and punctuation.
std::vector<std::string_view> wordsOf(std::string_view ptx) {
  constexpr std::string_view kBetween = " \t,;{}[]+|";
  std::vector<std::string_view> words;
  for (size_t start, end = 0;
       (start = ptx.find_first_not_of(kBetween, end)) != std::string_view::npos;) {
    end = ptx.find_first_of(kBetween, start);
    words.push_back(ptx.substr(start, end - start));
  }
  if (!words.empty() && words.front().starts_with('@')) words.erase(words.begin());
  return words;
}

// These two look back from an instruction that waits, for the barrier or the load that it waits
// for. If they find none, they give the waiting instruction itself.
size_t barrierBefore(const std::vector<ProfiledInstruction>& instructions, size_t waiting) {
  for (size_t back = 1; back <= std::min(waiting, kFurthestCause); ++back) {
    const size_t i = waiting - back;
    const auto words = wordsOf(instructions[i].ptx);
    if (words.empty()) continue;
    if (words.front().starts_with("bar") || words.front().starts_with("mbarrier")) return i;
  }
  return waiting;
}

size_t loadBefore(const std::vector<ProfiledInstruction>& instructions, size_t waiting) {
  std::vector<std::string_view> used = wordsOf(instructions[waiting].ptx);
  const auto isUsed = [&](std::string_view word) { return std::ranges::count(used, word) > 0; };
  for (size_t back = 1; back <= std::min(waiting, kFurthestCause); ++back) {
    const size_t i = waiting - back;
    const Counts& counts = instructions[i];
    const std::string_view ptx = instructions[i].ptx;
    const auto words = wordsOf(ptx.substr(0, ptx.find('[')));
    if (words.size() < 2) continue;
    if (counts[Counter::LoadRequests] + counts[Counter::AtomicRequests] > 0) {
      if (std::any_of(words.begin() + 1, words.end(), isUsed)) return i;
    } else if (counts[Counter::IssuedUops] == 0 && isUsed(words[1])) {
      // This one was fused into a later instruction, so that one waits for these operands too.
      used.insert(used.end(), words.begin() + 2, words.end());
    }
  }
  return waiting;
}

std::string place(const std::string& path, uint64_t line) {
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), line);
}

}  // namespace

std::optional<HotLine> hottestLine(const SavedRun& run, const KernelSum& kernel, const Cost& cost) {
  if (!kernel.profile) return std::nullopt;
  const results::Profile& profile = run.profiles[*kernel.profile];
  std::map<std::pair<std::optional<size_t>, uint64_t>, HotLine> lines;
  double total = 0;
  for (size_t i = 0; i < profile.instructions.size(); ++i) {
    const ProfiledInstruction& instruction = profile.instructions[i];
    const double own = cost(instruction);
    if (own <= 0) continue;
    HotLine& line = lines[{instruction.source, instruction.source ? instruction.sourceLine : i}];
    if (line.cost == 0 || own > cost(profile.instructions[line.instruction])) {
      line.instruction = i;
    }
    line.cost += own;
    line.counts += instruction;
    total += own;
  }
  if (lines.empty()) return std::nullopt;

  HotLine hottest = std::ranges::max_element(lines, {}, [](const auto& entry) {
                      return entry.second.cost;
                    })->second;
  hottest.ofCost = hottest.cost / total;
  const ProfiledInstruction& instruction = profile.instructions[hottest.instruction];
  hottest.place = instruction.source
                      ? place(run.sources[*instruction.source].path, instruction.sourceLine)
                      : fmt::format("line {} of the PTX", instruction.ptxLine);
  return hottest;
}

Cost cyclesCausedIn(const SavedRun& run, const KernelSum& kernel, WarpState state) {
  if (!kernel.profile || (state != WarpState::Barrier && state != WarpState::LongScoreboard)) {
    return [state](const ProfiledInstruction& each) { return each[state]; };
  }
  const std::vector<ProfiledInstruction>& instructions = run.profiles[*kernel.profile].instructions;
  std::vector<double> caused(instructions.size());
  for (size_t i = 0; i < instructions.size(); ++i) {
    const double cycles = instructions[i][state];
    if (cycles == 0) continue;
    caused[state == WarpState::Barrier ? barrierBefore(instructions, i)
                                       : loadBefore(instructions, i)] += cycles;
  }
  return [caused, first = instructions.data()](const ProfiledInstruction& each) {
    return caused[&each - first];
  };
}

}  // namespace heddle::sim::report
