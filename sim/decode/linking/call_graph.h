#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/decode/analyses/components.h"
#include "sim/decode/ir/context.h"
#include "sim/decode/linking/callee_summary.h"
#include "sim/decode/linking/function_pointers.h"

namespace heddle::sim::decode {

// Returns the intrinsic that stands for a function without a body, such as vprintf.
std::optional<Intrinsic> intrinsicFor(const isa::Function& function);

// The functions that a kernel can reach.
class CallGraph {
 public:
  // A strongly connected component: functions that can reach each other. One without functions
  // stands for the targets of an indirect call, or for what its summary describes.
  struct Component {
    std::vector<uint32_t> functions;
    std::vector<uint32_t> callees;  // earlier components
    const CalleeSummary* summary = nullptr;
  };

  // Refuses a kernel that calls a function without a body. `addressTaken` belongs to the module,
  // and is filled on first need. The graph does not go into callees that have `summaries`.
  CallGraph(const Context& context, uint32_t kernel, std::optional<FunctionPointers>& addressTaken,
            const CalleeSummaries& summaries);

  // Callees come before their callers, so the kernel is last.
  const std::vector<Component>& components() const { return components_; }
  bool isIndirectTarget(uint32_t function) const { return vertexOf(function).isIndirectTarget; }
  // Returns the signature that an indirect call's operands must fit, or null if it can reach
  // nothing.
  const isa::Signature* signatureOf(PtxLocation call) const;
  // Whether the call can lead back into the function that makes it.
  bool reenters(PtxLocation call) const;
  bool hasRecursion() const { return hasRecursion_; }
  // How many rows the calling convention needs for the widest call.
  uint32_t fixedRows() const { return fixedRows_; }
  bool hasSummaries() const;
  bool hasIndirectCalls() const;
  // Adds to the module's `summaries` those that hold for every kernel. `ofComponents` has one for
  // each component, or is empty.
  void share(std::vector<CalleeSummary> ofComponents, CalleeSummaries& summaries) const;

 private:
  // A vertex is a function, or a set of targets that indirect calls share. With the latter, n calls
  // with m targets take n + m edges and not n * m.
  struct Vertex {
    const void* key = nullptr;  // what `calleeOf` returns
    uint32_t function = kNone;
    const isa::Signature* signature = nullptr;
    const CalleeSummary* summary = nullptr;
    bool usesPrototypes =
        false;  // It makes an indirect call by prototype, or stands for one's targets.
    bool isIndirectTarget = false;
    uint32_t component = 0;
  };

  void build(uint32_t kernel, const FunctionPointers& pointers);
  bool followPointers(uint32_t kernel);
  void scan(uint32_t vertex);
  uint32_t addVertex(const void* key, uint32_t function);
  uint32_t addFunction(PtxLocation call, uint32_t function);
  uint32_t addTargets(PtxLocation call);
  const void* calleeOf(PtxLocation call) const;
  const Vertex& vertexOf(uint32_t function) const;
  void findComponents();

  const Context& context_;
  const CalleeSummaries& summaries_;
  std::optional<FunctionPointers> traced_;      // empty if pointers may come from anywhere
  const FunctionPointers* pointers_ = nullptr;  // where calls with a prototype lead
  std::vector<Vertex> vertices_;
  Graph edges_;
  std::unordered_map<const void*, uint32_t> indices_;  // by key
  std::vector<Component> components_;
  bool hasRecursion_ = false;
  uint32_t fixedRows_ = 0;
};

}  // namespace heddle::sim::decode
