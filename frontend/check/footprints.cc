#include "frontend/check/footprints.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "frontend/check/check_state.h"

namespace heddle::frontend {
namespace {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMostConstant = 64 * kKiB;
constexpr uint64_t kMostPortableShared = 48 * kKiB;

// Only an architecture-specific target, such as sm_90a, may have over 48 KiB of static shared
// memory.
uint64_t mostShared(const isa::Dialect& dialect) {
  if (dialect.suffix != 'a') return kMostPortableShared;
  return (dialect.sm / 10 == 12 ? 99 : 227) * kKiB;
}

// Both sizes are below 2^63, so their sum cannot wrap.
uint64_t saturatingSum(uint64_t a, uint64_t b) { return std::min<uint64_t>(a + b, INT64_MAX); }

void dropRepeats(std::vector<uint32_t>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  ids.shrink_to_fit();
}

}  // namespace

void Footprints::noteDeclaration(CheckState& state, const isa::Variable& variable) {
  if (state.dialect.allowsAnyStaticMemorySize()) return;
  if (variable.space == isa::StateSpace::Shared && state.function) {
    body_.ownBytes = saturatingSum(body_.ownBytes, variable.size);
  }
  if (variable.space != isa::StateSpace::Const || variable.linkage == isa::Linkage::Extern ||
      constantBytes_ > kMostConstant) {
    return;
  }
  // An alignment is a power of two, so this is the distance up to its next multiple.
  const uint64_t padding = (0 - constantBytes_) % variable.alignment;
  constantBytes_ += padding + variable.size;
  if (constantBytes_ <= kMostConstant) return;
  state.fail(
      isa::DiagnosticCode::InvalidDeclaration, variable.range,
      fmt::format("'{}' brings the module to {} bytes of constant memory, and the limit is {}",
                  variable.name, constantBytes_, kMostConstant));
}

void Footprints::endBody(const isa::Function& function, uint32_t id, syntax::NameId name) {
  Footprint body = std::exchange(body_, {});
  const bool isAlone = body.variables.empty() && body.functions.empty();
  if (isAlone && body.ownBytes <= (function.isKernel ? kMostPortableShared : 0)) return;
  dropRepeats(body.variables);
  dropRepeats(body.functions);
  if (function.isKernel) {
    kernels_.push_back({name, function.range, std::move(body)});
  } else {
    sharesOutsideKernels_ = sharesOutsideKernels_ || body.ownBytes > 0 || !body.variables.empty();
    functions_[id] = std::move(body);
  }
}

uint64_t Footprints::sharedBytes(const Footprint& kernel, const isa::Module& module) const {
  uint64_t bytes = 0;
  std::unordered_set<uint32_t> variables;
  std::unordered_set<uint32_t> functions;
  for (std::vector<const Footprint*> pending{&kernel}; !pending.empty();) {
    const Footprint& next = *pending.back();
    pending.pop_back();
    bytes = saturatingSum(bytes, next.ownBytes);
    for (const uint32_t id : next.variables) {
      if (variables.insert(id).second) bytes = saturatingSum(bytes, module.variables[id].size);
    }
    if (!sharesOutsideKernels_) break;
    for (const uint32_t id : next.functions) {
      const auto callee = functions_.find(id);
      if (callee != functions_.end() && functions.insert(id).second)
        pending.push_back(&callee->second);
    }
  }
  return bytes;
}

void Footprints::finish(CheckState& state) const {
  if (state.dialect.allowsAnyStaticMemorySize()) return;
  const uint64_t most = mostShared(state.dialect);
  for (const Kernel& kernel : kernels_) {
    const uint64_t bytes = sharedBytes(kernel.footprint, state.module);
    if (bytes <= most) continue;
    state.fail(isa::DiagnosticCode::InvalidDeclaration, kernel.range,
               fmt::format("'{}' has {} bytes of static shared memory, and the limit is {}",
                           state.names[kernel.name], bytes, most));
    state.note(kernel.range,
               "an '.extern .shared' array gets its size at launch, and can be larger");
  }
}

}  // namespace heddle::frontend
