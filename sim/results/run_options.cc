#include "sim/results/run_options.h"

#include <fnmatch.h>
#include <sched.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "isa/error.h"
#include "sim/config/keys.h"
#include "sim/model/kernel_name.h"

namespace heddle::sim {
namespace {

// Going through YAML's text would take longer than simulating a small kernel.
void putTree(std::ostream& out, const YamlNode& node) {
  out << std::quoted(node.key) << std::quoted(node.text) << static_cast<int>(node.kind) << ' '
      << node.children.size();
  for (const YamlNode& child : node.children) putTree(out, child);
}

YamlNode takeTree(std::istream& in, const std::shared_ptr<const std::string>& name) {
  YamlNode node{.file = name};
  int kind = 0;
  size_t children = 0;
  in >> std::quoted(node.key) >> std::quoted(node.text) >> kind >> children;
  node.kind = static_cast<YamlNode::Kind>(kind);
  while (in && node.children.size() < children) node.children.push_back(takeTree(in, name));
  return node;
}

}  // namespace

unsigned usableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

bool contains(const std::vector<NumberRange>& ranges, uint64_t number) {
  return std::ranges::any_of(ranges, [&](const NumberRange& range) {
    return number >= range.first && number <= range.last;
  });
}

std::vector<std::string> RunOptions::outputPaths() const {
  std::vector<std::string> paths{statsPath, reportPath, trace.path};
  std::erase(paths, "");
  return paths;
}

bool RunOptions::times(const std::string& kernel, uint64_t number) const {
  if (functional) return false;
  if (timedKernels.empty() && timedLaunches.empty()) return true;
  if (contains(timedLaunches, number)) return true;
  if (timedKernels.empty()) return false;
  for (const std::string& name : kernelNames(kernel)) {
    for (const std::string& pattern : timedKernels) {
      if (pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
    }
  }
  return false;
}

std::string serialize(const RunOptions& options) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << std::quoted(HEDDLE_VERSION);
  putTree(out, configToTree(options.config));
  out << std::quoted(options.statsPath) << std::quoted(options.journal)
      << std::quoted(options.incidentLog) << std::quoted(options.trace.path);
  const auto put = [&](uint64_t number) { out << ' ' << number; };
  put(options.functional);
  put(options.threads);
  put(static_cast<uint64_t>(options.lexer));
  put(options.flushCaches);
  put(options.check);
  put(options.sample);
  put(options.anyPtx);
  put(options.maxCycles.has_value());
  put(options.maxCycles.value_or(0));
  put(options.profile);
  put(static_cast<uint64_t>(options.trace.detail));
  put(options.trace.maxEvents);
  for (const auto* ranges : {&options.timedLaunches, &options.trace.sms, &options.trace.launches}) {
    put(ranges->size());
    for (const NumberRange& range : *ranges) {
      put(range.first);
      put(range.last);
    }
  }
  put(options.timedKernels.size());
  for (const std::string& pattern : options.timedKernels) out << std::quoted(pattern);
  return out.str();
}

RunOptions deserializeRunOptions(const std::string& text) {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  const auto check = [](bool holds) {
    if (!holds) throw InputError("the run's options did not come from heddle " HEDDLE_VERSION);
  };
  const auto takeText = [&] {
    std::string value;
    check(static_cast<bool>(in >> std::quoted(value)));
    return value;
  };
  const auto take = [&] {
    uint64_t value = 0;
    check(static_cast<bool>(in >> value));
    return value;
  };
  check(takeText() == HEDDLE_VERSION);
  RunOptions options;
  options.config = configFromTree(takeTree(in, std::make_shared<const std::string>("config")));
  options.statsPath = takeText();
  options.journal = takeText();
  options.incidentLog = takeText();
  options.trace.path = takeText();
  options.functional = take() != 0;
  options.threads = static_cast<unsigned>(take());
  options.lexer = static_cast<LexerChoice>(take());
  options.flushCaches = take() != 0;
  options.check = take() != 0;
  options.sample = take() != 0;
  options.anyPtx = take() != 0;
  const bool limitsCycles = take() != 0;
  if (const uint64_t limit = take(); limitsCycles) options.maxCycles = limit;
  options.profile = take() != 0;
  options.trace.detail = static_cast<TraceDetail>(take());
  options.trace.maxEvents = take();
  for (auto* ranges : {&options.timedLaunches, &options.trace.sms, &options.trace.launches}) {
    for (uint64_t left = take(); left > 0; --left) ranges->push_back({take(), take()});
  }
  for (uint64_t left = take(); left > 0; --left) options.timedKernels.push_back(takeText());
  return options;
}

}  // namespace heddle::sim
