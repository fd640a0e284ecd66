#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <string>

#include "frontend/parse.h"
#include "frontend/passes.h"
#include "isa/dialect.h"
#include "tools/heddle/commands.h"

// What check, dump, fmt and pack share.
namespace heddle::cli {

inline std::string displayName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

// Text may hold any byte.
inline void writeTo(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
}

// [--target sm_NN] [--ptx-version N.N]
class RetargetOptions {
 public:
  void declare(Options& options) {
    options.value("--target", target_, "Use this architecture in place of the module's")
        .shownAs("sm_NN");
    options.value("--ptx-version", version_, "Use this version in place of the module's")
        .shownAs("N.N");
  }

  frontend::ParseOptions parseOptions() const {
    if (!target_.empty() && !isa::findTarget(target_)) {
      throw UsageError(fmt::format("--target: '{}' is not an architecture such as sm_90", target_));
    }
    if (!version_.empty() &&
        !isa::isKnownVersion(isa::parseVersion(version_).value_or(isa::PtxVersion{}))) {
      throw UsageError(fmt::format("--ptx-version: '{}' is not a version of PTX, from 1.0 to {}",
                                   version_, toString(isa::kNewestVersion)));
    }
    if (target_.empty() && version_.empty()) return {};
    return {.syntaxPasses = {frontend::retarget(target_, version_)}};
  }

 private:
  std::string target_;
  std::string version_;
};

}  // namespace heddle::cli
