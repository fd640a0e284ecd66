#include "sim/io/output_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>

#include "isa/error.h"
#include "sim/io/output_file.h"

namespace heddle::sim {

void checkOutputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  for (auto path = outputs.begin(); path != outputs.end(); ++path) {
    if (path->empty()) continue;
    if (*path == "-") throw InputError("cannot write '-'; for standard output, give /dev/stdout");
    OutputFile::checkWritable(*path);
    if (std::error_code absent; std::filesystem::is_other(*path, absent)) continue;
    const auto isIt = std::bind_front(isSameFile, *path);
    if (std::any_of(outputs.begin(), path, isIt))
      throw InputError(fmt::format("two results would be written to '{}'", *path));
    if (std::ranges::any_of(inputs, isIt)) {
      throw InputError(
          fmt::format("the results would replace '{}', which this command also uses", *path));
    }
  }
}

void refuseInputSuffix(const std::string& output) {
  constexpr std::array kSuffixes{".yaml", ".yml", ".ptx", ".npy", ".cu", ".cuh",
                                 ".c",    ".cc",  ".cpp", ".h",   ".hpp"};
  const std::string suffix = std::filesystem::path(output).extension();
  if (std::ranges::count(kSuffixes, suffix) == 0) return;
  throw InputError(fmt::format(
      "a {} file could be an input, so results will not be written to '{}'", suffix, output));
}

}  // namespace heddle::sim
