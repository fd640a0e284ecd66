#include "sim/decode/linking/module_variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/error.h"
#include "sim/decode/ir/ptx.h"
#include "sim/model/texture.h"

namespace heddle::sim::decode {
namespace {

using isa::StateSpace;

constexpr uint64_t kConstantBankBytes = 64 << 10;
// A .texref, .samplerref or .surfref gets this much memory, and its address is its handle.
constexpr uint64_t kOpaqueVariableBytes = 256;

bool isOpaque(const isa::Variable& variable) {
  return variable.space == StateSpace::Tex || isa::kindOf(variable.type) == isa::TypeKind::Opaque;
}

}  // namespace

ModuleVariables::Allocations::~Allocations() {
  for (const Address address : addresses) memory.release(address);
}

ModuleVariables::ModuleVariables(const isa::Module& module, DeviceMemory& memory,
                                 const LoadOptions& options)
    : module_(module), options_(options), allocations_(memory) {
  load(module.variables, nullptr);
  // The caller's function may refer to objects that do not outlive this constructor.
  options_.provideVariable = nullptr;
}

void ModuleVariables::loadFunction(const isa::Function& function) {
  load(function.body().variables, &function);
}

std::optional<VariableInfo> ModuleVariables::find(const isa::Variable& variable) const {
  const auto found = placed_.find(&variable);
  return found == placed_.end() ? std::nullopt : std::optional(found->second);
}

void ModuleVariables::load(const std::vector<isa::Variable>& variables,
                           const isa::Function* owner) {
  std::vector<const isa::Variable*> added;
  for (const isa::Variable& variable : variables) {
    const StateSpace space = variable.space;
    if (space != StateSpace::Global && space != StateSpace::Const && space != StateSpace::Tex) {
      continue;
    }
    if (placed_.contains(&variable)) continue;
    place(variable);
    added.push_back(&variable);
  }
  for (const isa::Variable* variable : added) initialize(*variable, owner);
  noteUndefined(added, owner);
}

const isa::Variable* ModuleVariables::findUndefined(const isa::Variable& variable) const {
  if (!placed_.contains(&variable)) return &variable;
  const auto found = leadsToUndefined_.find(&variable);
  return found == leadsToUndefined_.end() ? nullptr : found->second;
}

// Finds the variables whose initialisers lead, through any chain of pointers, to an undefined one.
void ModuleVariables::noteUndefined(const std::vector<const isa::Variable*>& added,
                                    const isa::Function* owner) {
  std::unordered_map<const isa::Variable*, std::vector<const isa::Variable*>> pointersTo;
  std::vector<const isa::Variable*> pending;
  const auto note = [&](const isa::Variable* pointer, const isa::Variable* target) {
    const isa::Variable* missing = findUndefined(*target);
    if (missing && leadsToUndefined_.try_emplace(pointer, missing).second)
      pending.push_back(pointer);
  };
  for (const isa::Variable* variable : added) {
    for (const isa::Relocation& relocation : variable->relocations) {
      if (relocation.kind != isa::OperandKind::Variable) continue;
      pointersTo[&targetOf(relocation, owner)].push_back(variable);
      note(variable, &targetOf(relocation, owner));
    }
  }
  while (!pending.empty()) {
    const isa::Variable* target = pending.back();
    pending.pop_back();
    for (const isa::Variable* pointer : pointersTo[target]) note(pointer, target);
  }
}

const isa::Variable& ModuleVariables::targetOf(const isa::Relocation& relocation,
                                               const isa::Function* owner) const {
  return owner ? module_.variable(*owner, relocation.scope, relocation.id)
               : module_.variables[relocation.id];
}

void ModuleVariables::place(const isa::Variable& variable) {
  const uint64_t size = isOpaque(variable) ? kOpaqueVariableBytes : variable.size;
  if (variable.space == StateSpace::Global && options_.provideVariable) {
    if (const auto address = options_.provideVariable(variable)) {
      placed_[&variable] = {*address, size};
      return;
    }
  }
  if (variable.linkage == isa::Linkage::Extern) return;
  if (variable.space != StateSpace::Const) {
    placed_[&variable] = {allocate(variable, size), size};
    return;
  }
  if (bank_ == 0) {
    bank_ = allocate(variable, kConstantBankBytes);
    allocations_.memory.setWritable(bank_, false);
  }
  const uint64_t offset = alignUp(constantBytes_, variable.alignment);
  if (size > kConstantBankBytes || offset + size > kConstantBankBytes) {
    refuse(variable, "does not fit in the 64 KiB of constant memory");
  }
  placed_[&variable] = {bank_ + offset, size};
  constantBytes_ = offset + size;
}

Address ModuleVariables::allocate(const isa::Variable& variable, uint64_t bytes) {
  constexpr uint64_t kLeastAlignment = 256;
  const auto address = allocations_.memory.allocate(
      std::max<uint64_t>(bytes, 1), std::max<uint64_t>(variable.alignment, kLeastAlignment));
  if (!address) refuse(variable, fmt::format("does not fit in device memory ({} bytes)", bytes));
  return allocations_.addresses.emplace_back(*address);
}

void ModuleVariables::initialize(const isa::Variable& variable, const isa::Function* owner) {
  const auto info = find(variable);
  if (!info ||
      (variable.initializer.empty() && variable.relocations.empty() && !isOpaque(variable)))
    return;
  const auto bytes = allocations_.memory.bytes(info->address, info->size);
  if (!bytes) refuse(variable, "was given memory that the device cannot reach");
  if (isOpaque(variable)) {
    const uint64_t tag =
        referenceTag(variable.space == StateSpace::Tex ? isa::Type::TexRef : variable.type);
    std::memcpy(bytes->data(), &tag, sizeof tag);
  }
  std::ranges::copy(std::as_bytes(std::span(variable.initializer)), bytes->begin());
  for (const isa::Relocation& relocation : variable.relocations) {
    uint64_t value = valueOf(relocation, owner) + relocation.addend;
    // An initialiser such as `0xff00(x)` takes one byte of an address.
    if (relocation.maskedByte >= 0) value = value >> (8 * relocation.maskedByte) & 0xff;
    std::memcpy(bytes->data() + relocation.offset, &value, relocation.size);
  }
}

uint64_t ModuleVariables::valueOf(const isa::Relocation& relocation,
                                  const isa::Function* owner) const {
  if (relocation.kind == isa::OperandKind::Function) {
    return functionAddress(resolveAlias(module_, relocation.id));
  }
  if (relocation.kind == isa::OperandKind::Label) return relocation.id;
  const isa::Variable& target = targetOf(relocation, owner);
  const auto info = find(target);
  if (!info) return 0;  // an unresolved extern, which refuses the kernels that name this variable
  return info->address - (target.space == StateSpace::Const && !relocation.generic ? bank_ : 0);
}

void ModuleVariables::refuse(const isa::Variable& variable, std::string_view reason) const {
  throw InputError(fmt::format("{}: variable '{}' {}", module_.source->describe(variable.range),
                               variable.name, reason));
}

}  // namespace heddle::sim::decode
