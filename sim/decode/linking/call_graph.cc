#include "sim/decode/linking/call_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

using isa::OperandKind;

constexpr uint64_t kMostParameterBytes = 4 << 20;

// Each word of a parameter becomes a register, so a short declaration could ask for all memory.
void limitParameters(const Context& context, uint32_t index) {
  const isa::Function& function = context.module.functions[index];
  uint64_t total = 0;
  const auto count = [&](const std::vector<isa::Variable>& variables) {
    for (const isa::Variable& variable : variables) {
      if (variable.space != isa::StateSpace::Param) continue;
      if (variable.size > kMostParameterBytes - total) {
        context.refuse({index, kNone},
                       fmt::format("'{}' brings the parameters in '{}' to over {} MiB",
                                   variable.name, function.name, kMostParameterBytes >> 20));
      }
      total += variable.size;
    }
  };
  count(function.params);
  count(function.returns);
  count(function.body().variables);
  for (const isa::Signature& prototype : function.body().prototypes) {
    count(prototype.params);
    count(prototype.returns);
  }
}

}  // namespace

std::optional<Intrinsic> intrinsicFor(const isa::Function& function) {
  if (function.hasBody()) return std::nullopt;
  if (function.name == "vprintf") return Intrinsic::Printf;
  if (function.name == "malloc") return Intrinsic::Malloc;
  if (function.name == "free") return Intrinsic::Free;
  if (function.name == "__assertfail") return Intrinsic::AssertFail;
  return std::nullopt;
}

CallGraph::CallGraph(const Context& context, uint32_t kernel,
                     std::optional<FunctionPointers>& addressTaken,
                     const CalleeSummaries& summaries)
    : context_(context), summaries_(summaries) {
  if (!followPointers(kernel)) {
    traced_.reset();
    if (!addressTaken) addressTaken.emplace(context.module, findAddressTaken(context.module));
    build(kernel, *addressTaken);
  }
  findComponents();
}

// Builds the graph with only the function pointers that this kernel can be shown to call. Kernels
// that each pass their own function to one dispatcher then do not contain each other's. The
// functions that one round finds may pass on further pointers, so it repeats until nothing changes.
// Returns false if a pointer cannot be traced, or if the rounds run out.
bool CallGraph::followPointers(uint32_t kernel) {
  constexpr unsigned kMostRounds = 4;
  std::vector<uint32_t> known;
  for (unsigned round = 0; round < kMostRounds; ++round) {
    build(kernel, traced_.emplace(context_.module, known));
    if (std::ranges::none_of(vertices_, &Vertex::usesPrototypes)) return true;
    std::vector<Reached> reached;
    for (const Vertex& vertex : vertices_) {
      if (vertex.function != kNone) reached.push_back({vertex.function, vertex.isIndirectTarget});
    }
    auto found = traceCalledPointers(context_.module, reached);
    if (!found || *found == known) return found.has_value();
    known = std::move(*found);
  }
  return false;
}

void CallGraph::build(uint32_t kernel, const FunctionPointers& pointers) {
  pointers_ = &pointers;
  vertices_.clear();
  edges_.clear();
  indices_.clear();
  addVertex(&context_.module.functions[kernel], kernel);
  for (uint32_t vertex = 0; vertex < vertices_.size(); ++vertex) {
    if (vertices_[vertex].function != kNone) scan(vertex);
  }
}

void CallGraph::scan(uint32_t vertex) {
  const uint32_t caller = vertices_[vertex].function;
  const isa::Function& function = context_.module.functions[caller];
  const auto& instructions = function.body().instructions;
  const auto makeRoom = [&](const isa::Signature& signature) {
    const uint32_t rows = std::max(totalRows(signature.params), totalRows(signature.returns));
    fixedRows_ = std::max(fixedRows_, kFirstArgumentId - 1 + rows);
  };

  limitParameters(context_, caller);
  if (!function.isKernel) makeRoom(function);
  for (const isa::Signature& prototype : function.body().prototypes) makeRoom(prototype);
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    if (const uint32_t id = instructions[i].irregularity; id != isa::kNoId) {
      const auto& [mnemonic, reason] = function.body().irregularities[id];
      context_.refuse({caller, i},
                      fmt::format("ptxas compiles this '{}', but PTX gives it no meaning: {}",
                                  mnemonic, reason));
    }
    if (instructions[i].operation.opcode != isa::Opcode::Call) continue;
    const isa::Operand& named = instructions[i].operands[1];
    const bool indirect = named.kind != OperandKind::Function;
    if (!indirect &&
        intrinsicFor(context_.module.functions[resolveAlias(context_.module, named.id)])) {
      continue;
    }
    const uint32_t callee = indirect ? addTargets({caller, i}) : addFunction({caller, i}, named.id);
    edges_[vertex].push_back(callee);
    if (vertices_[callee].signature) makeRoom(*vertices_[callee].signature);
    vertices_[vertex].usesPrototypes |=
        instructions[i].operands.back().kind == OperandKind::Prototype;
  }
}

uint32_t CallGraph::addVertex(const void* key, uint32_t function) {
  const auto [known, added] = indices_.try_emplace(key, vertices_.size());
  if (!added) return known->second;
  edges_.emplace_back();
  const auto found = summaries_.find(key);
  // A summary assumes that a call by prototype may reach any address-taken function, so it does not
  // hold once this kernel's pointers have been traced.
  if (found != summaries_.end() && !(traced_ && found->second.usesPrototypes)) {
    vertices_.push_back({key, kNone, found->second.signature, &found->second});
  } else {
    vertices_.push_back(
        {key, function, function == kNone ? nullptr : &context_.module.functions[function]});
  }
  return known->second;
}

uint32_t CallGraph::addFunction(PtxLocation call, uint32_t function) {
  function = resolveAlias(context_.module, function);
  const isa::Function& callee = context_.module.functions[function];
  if (!callee.hasBody()) {
    context_.refuse(call,
                    fmt::format("it calls '{}', which this module does not define", callee.name));
  }
  return addVertex(&callee, function);
}

uint32_t CallGraph::addTargets(PtxLocation call) {
  const isa::Function& caller = context_.module.functions[call.function];
  const isa::Operand& last = context_.instructionAt(call)->operands.back();
  const uint32_t vertex = addVertex(calleeOf(call), kNone);
  vertices_[vertex].usesPrototypes = last.kind == OperandKind::Prototype;
  if (vertices_[vertex].signature) return vertex;
  std::vector<uint32_t> targets;
  if (last.kind == OperandKind::CallTargets) {
    targets = caller.body().callTargets[last.id].targets;
  } else if (last.kind == OperandKind::Variable) {
    for (const auto& entry : context_.module.variable(caller, last.scope, last.id).relocations) {
      if (entry.kind == OperandKind::Function) targets.push_back(entry.id);
    }
  } else {
    targets = pointers_->matching(caller.body().prototypes[last.id]);
  }
  for (const uint32_t function : targets) {
    if (context_.module.functions[function].isKernel) continue;
    const uint32_t target = addFunction(call, function);
    vertices_[target].isIndirectTarget = true;
    vertices_[vertex].signature = vertices_[target].signature;
    edges_[vertex].push_back(target);
  }
  return vertex;
}

// Returns the key of a call's vertex: the function that it names, or whatever lists its targets.
const void* CallGraph::calleeOf(PtxLocation call) const {
  const isa::Module& module = context_.module;
  const isa::Function& caller = module.functions[call.function];
  const auto& operands = context_.instructionAt(call)->operands;
  const isa::Operand& last = operands.back();
  if (operands[1].kind == OperandKind::Function) {
    return &module.functions[resolveAlias(module, operands[1].id)];
  }
  if (last.kind == OperandKind::CallTargets) return &caller.body().callTargets[last.id];
  if (last.kind == OperandKind::Variable) return &module.variable(caller, last.scope, last.id);
  return &pointers_->matching(caller.body().prototypes[last.id]);
}

const CallGraph::Vertex& CallGraph::vertexOf(uint32_t function) const {
  return vertices_[indices_.at(&context_.module.functions[function])];
}

void CallGraph::findComponents() {
  const std::vector<uint32_t> componentOf = stronglyConnectedComponents(edges_);
  // The kernel is vertex 0 and reaches all others, so its component has the highest number.
  components_.resize(componentOf[0] + 1);
  for (uint32_t vertex = 0; vertex < vertices_.size(); ++vertex) {
    vertices_[vertex].component = componentOf[vertex];
    Component& component = components_[componentOf[vertex]];
    if (vertices_[vertex].function != kNone)
      component.functions.push_back(vertices_[vertex].function);
    component.summary = vertices_[vertex].summary;
    for (const uint32_t callee : edges_[vertex]) {
      if (componentOf[callee] == componentOf[vertex]) {
        hasRecursion_ = true;
      } else {
        component.callees.push_back(componentOf[callee]);
      }
    }
  }
}

const isa::Signature* CallGraph::signatureOf(PtxLocation call) const {
  return vertices_[indices_.at(calleeOf(call))].signature;
}

bool CallGraph::reenters(PtxLocation call) const {
  return vertices_[indices_.at(calleeOf(call))].component == vertexOf(call.function).component;
}

bool CallGraph::hasSummaries() const { return std::ranges::any_of(vertices_, &Vertex::summary); }

bool CallGraph::hasIndirectCalls() const {
  return std::ranges::any_of(vertices_, &Vertex::isIndirectTarget);
}

void CallGraph::share(std::vector<CalleeSummary> ofComponents, CalleeSummaries& summaries) const {
  if (ofComponents.empty()) return;
  for (const Vertex& vertex : vertices_) {
    ofComponents[vertex.component].usesPrototypes |= vertex.usesPrototypes;
  }
  for (size_t index = 0; index < components_.size(); ++index) {
    for (const uint32_t callee : components_[index].callees) {
      ofComponents[index].usesPrototypes |= ofComponents[callee].usesPrototypes;
    }
  }
  for (const Vertex& vertex : std::span(vertices_).subspan(1)) {
    CalleeSummary& summary = ofComponents[vertex.component];
    summary.signature = vertex.signature;
    if (!traced_ || !summary.usesPrototypes) summaries.try_emplace(vertex.key, summary);
  }
}

}  // namespace heddle::sim::decode
