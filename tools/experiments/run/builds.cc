#include "tools/experiments/run/builds.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "sim/io/temporary_folder.h"
#include "sim/workload/nvcc.h"
#include "tools/experiments/files.h"
#include "tools/experiments/run/excerpts.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

namespace fs = std::filesystem;

// nvcc hands paths to a shell, so it sees only those of a scratch folder.
Process compilation(const Build& build, const sim::TemporaryFolder& scratch) {
  Process process{.command = {build.compiler, "-o", scratch / "program"},
                  .folder = build.folder,
                  .output = scratch / "log"};
  for (size_t i = 0; i < build.sources.size(); ++i) {
    const std::string& source = build.sources[i];
    const char* suffix = source.ends_with(".cu") ? "cu" : source.ends_with(".c") ? "c" : "cc";
    process.command.push_back(scratch / fmt::format("source{}.{}", i, suffix));
    writeFile(process.command.back(), sim::includeLine(source));
  }
  process.command.insert(process.command.end(), build.flags.begin(), build.flags.end());
  return process;
}

// Returns why the build failed, or nothing.
std::string keep(const Build& build, ProcessEnd end, const sim::TemporaryFolder& scratch,
                 const Store& store) {
  if (end.status != 0 || !isFile(scratch / "program")) {
    std::vector<std::string> lines = linesOf(excerptOf(scratch / "log"));
    std::erase_if(lines, [&](const std::string& line) {
      return line.find(scratch.path()) != std::string::npos;
    });
    return fmt::format("nvcc could not build '{}'{}", build.sources.front(), joined(lines, "\n"));
  }
  if (std::string changed = findChangedFile(build.inputs); !changed.empty()) return changed;
  const sim::TemporaryFolder copy(store.program("attempt-"));
  fs::copy_file(scratch / "program", copy / "program");
  Store::publish(copy.path(), store.program(build.id));
  return "";
}

}  // namespace

std::map<std::string, std::string> buildPrograms(const std::vector<const Build*>& builds,
                                                 const Store& store, unsigned jobs,
                                                 ProcessPool& pool) {
  std::map<std::string, std::string> failures;
  std::set<std::string> started;
  for (const Build* build : builds) {
    if (pathExists(store.program(build->id)) || !started.insert(build->id).second) continue;
    pool.waitUntilFewerThan(jobs);
    fmt::print(stderr, "Building {}\n", printable(build->sources.front()));
    const auto scratch = std::make_shared<const sim::TemporaryFolder>();
    pool.start(compilation(*build, *scratch), [&, build, scratch](ProcessEnd end) {
      const std::string failure = keep(*build, end, *scratch, store);
      if (!failure.empty()) failures[build->id] = failure;
    });
  }
  pool.waitForAll();
  return failures;
}

}  // namespace heddle::experiments
