#include "sim/model/source_lines.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace heddle::sim {
namespace {

// A path that has one of these in it is that of a header of NVIDIA's. nvcc finds some relative to
// its own folder, as in cuda/bin/../include. Then come the places where toolkits are installed, and
// the template libraries, which a project may have its own copy of.
constexpr std::string_view kToolkitPaths[] = {
    "/bin/../",        "/usr/local/cuda", "/opt/cuda",     "/usr/include/",
    "-linux/include/", "/nvidia/cu",      "include/cccl/", "include/cuda/",
    "/cub/cub/",       "/thrust/thrust/", "include/cute/", "include/cutlass/"};

bool isInToolkit(const isa::Module& module, const isa::DebugLocation& location) {
  const auto file = std::ranges::find(module.files, location.file, &isa::SourceName::index);
  return file != module.files.end() &&
         std::ranges::any_of(kToolkitPaths, [&](std::string_view part) {
           return file->path.find(part) != std::string::npos;
         });
}

}  // namespace

std::string pathOf(const isa::SourceName& file) {
  std::string path;
  for (std::string_view rest = file.path; !rest.empty();) {
    const std::string_view digits = rest.substr(1, 3);
    uint8_t byte = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, 8);
    const bool isOctal = rest[0] == '\\' && error == std::errc() && end == digits.begin() + 3;
    path += isOctal ? static_cast<char>(byte) : rest[0];
    rest.remove_prefix(isOctal ? 4 : rest.starts_with("\\\\") ? 2 : 1);
  }
  return path;
}

std::vector<isa::DebugLocation> sourceLines(const isa::Module& module, const isa::Body& body) {
  const auto keyOf = [](const isa::DebugLocation& at) {
    return std::array{at.file, at.line, at.column};
  };
  // The line that is shown for each location seen so far. An `inlined_at` names an earlier `.loc`,
  // so this follows a chain of inlined calls out to the user's code in one step.
  std::map<std::array<uint32_t, 3>, isa::DebugLocation> shownAs;
  std::vector<isa::DebugLocation> lines(body.instructions.size());
  isa::DebugLocation current;
  for (const auto [kind, index] : body.statements) {
    if (kind == isa::Statement::Kind::Instruction) lines[index] = current;
    if (kind != isa::Statement::Kind::LineInfo) continue;
    const isa::LineInfo& info = body.lineInfos[index];
    current = info.location;
    if (info.inlinedAt.line != 0 && isInToolkit(module, current)) {
      const isa::DebugLocation caller =
          shownAs.try_emplace(keyOf(info.inlinedAt), info.inlinedAt).first->second;
      if (!isInToolkit(module, caller)) current = caller;
    }
    shownAs[keyOf(info.location)] = current;
  }
  return lines;
}

}  // namespace heddle::sim
