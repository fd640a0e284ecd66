#include "sim/decode/listing.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "sim/decode/decode_kernel.h"
#include "sim/decode/linking/kernel_info.h"

namespace heddle::sim {
namespace {

using Json = nlohmann::ordered_json;

struct ListedUop {
  std::string op;
  std::string guard;
  std::vector<std::string> destinations;
  std::vector<std::string> sources;
  std::optional<uint32_t> target;  // an index in the listing
  bool endsBlock = false;          // Unless it is guarded, the next micro-op does not follow it.
  Json access;
  std::vector<std::string> units;
  std::string ptx;
  std::vector<uint32_t> lines;
};

std::string describe(const Program& program, Operand operand) {
  if (operand.isRow()) return fmt::format("r{}", operand.index());
  if (operand.isPredicate()) {
    const char* sign = operand.isNegated() ? "!" : "";
    return operand.index() == 0 ? fmt::format("{}true", sign)
                                : fmt::format("{}p{}", sign, operand.index());
  }
  const auto [kind, value] = program.constants[operand.index()];
  if (kind == Constant::Kind::Immediate) return fmt::format("{:#x}", value);
  if (kind == Constant::Kind::ParameterWord) return fmt::format("param[{}]", value);
  if (kind == Constant::Kind::ConstWord) return fmt::format("const[{}]", value);
  return fmt::format("{}.{}", kind == Constant::Kind::BlockSize ? "ntid" : "nctaid", "xyz"[value]);
}

bool hasTarget(const Uop& uop) { return uop.is(Intrinsic::Branch) || uop.is(Intrinsic::Call); }

// Slow paths are left out.
bool isListed(const UopInfo& info) {
  return info.machineOp != UopInfo::kFree && !info.isOnSlowPath;
}

// Returns null unless the micro-op loads, stores or updates memory that kernels can write.
Json describeAccess(const Program& program, size_t index) {
  const Uop& uop = program.uops[index];
  const auto access = [](std::string_view kind, std::string_view space, unsigned bytes) {
    return Json{{"kind", kind}, {"space", space}, {"bytes", bytes}};
  };
  if (uop.is(Intrinsic::SpillLoad)) return access("load", "local", 4);
  if (uop.is(Intrinsic::SpillStore)) return access("store", "local", 4);
  if (!uop.is(isa::Family::LoadStore) && !uop.is(isa::Family::Atomic)) return {};
  const isa::Operation& operation = program.operationOf(index);
  if (operation.space() == isa::StateSpace::Const || operation.space() == isa::StateSpace::Param)
    return {};
  return access(uop.is(isa::Family::Atomic) ? "atomic"
                : uop.is(isa::Opcode::St)   ? "store"
                                            : "load",
                isa::name(operation.space()),
                isa::bytesOf(operation.type()) * operation.vectorWidth);
}

// `places` has each micro-op's index in the listing.
ListedUop list(const isa::Module& module, const GpuConfig& config, const Program& program,
               const std::vector<uint32_t>& places, size_t index) {
  const Uop& uop = program.uops[index];
  const UopInfo& info = program.info[index];
  const MachineOp& op = config.machineOps[info.machineOp];
  ListedUop entry{.op = op.name};
  if (uop.guard != Operand::always() && !uop.is(Intrinsic::SlowPath))
    entry.guard = describe(program, uop.guard);
  for (size_t j = 0; j < uop.destinationCount; ++j) {
    entry.destinations.push_back(describe(program, uop.destination(j)));
  }
  for (size_t j = 0; j < uop.sourceCount; ++j) {
    entry.sources.push_back(describe(program, uop.source(j)));
  }
  if (hasTarget(uop)) entry.target = places[uop.offsets[0]];
  entry.endsBlock =
      uop.is(Intrinsic::Branch) || uop.is(Intrinsic::Exit) || uop.is(Intrinsic::Return);
  entry.access = describeAccess(program, index);
  for (const MachineOp::Use& use : op.busy) entry.units.push_back(config.sm.units[use.unit]);
  for (size_t j = 0; j < info.originCount; ++j) {
    entry.lines.push_back(program.origins[info.firstOrigin + j].ptxLine);
  }
  const Origin& origin = program.origins[info.firstOrigin];
  const auto& instructions = module.functions[origin.function].body().instructions;
  if (origin.instruction < instructions.size()) {
    entry.ptx = isa::toString(instructions[origin.instruction].operation);
  }
  return entry;
}

std::string asText(const ListedUop& uop, uint32_t place) {
  std::string operands;
  for (const std::string& destination : uop.destinations) operands += destination + " ";
  if (!operands.empty()) operands += "= ";
  for (const std::string& source : uop.sources) operands += source + " ";
  if (uop.target) operands += fmt::format("-> {}", *uop.target);
  return fmt::format("{:5} {:>5} {:10} {:44} // line {}: {}\n", place,
                     uop.guard.empty() ? "" : "@" + uop.guard, uop.op, operands, uop.lines.front(),
                     uop.ptx);
}

std::string asJson(const ListedUop& uop, uint32_t place) {
  Json entry;
  entry["op"] = uop.op;
  entry["units"] = uop.units;
  if (!uop.guard.empty()) entry["guard"] = uop.guard;
  entry["destinations"] = uop.destinations;
  entry["sources"] = uop.sources;
  if (uop.target) entry["target"] = *uop.target;
  if (uop.endsBlock) entry["ends_block"] = true;
  if (!uop.access.is_null()) entry["access"] = uop.access;
  entry["ptx"] = uop.ptx;
  entry["lines"] = uop.lines;
  return (place == 0 ? "" : ",") + entry.dump();
}

void listKernel(const isa::Module& module, const GpuConfig& config, const Program& program,
                bool json, std::ostream& out) {
  std::vector<uint32_t> places{0};
  for (const UopInfo& info : program.info) {
    places.push_back(places.back() + (isListed(info) ? 1 : 0));
  }
  out << (json ? fmt::format(R"({{"name":{},"registers":{},"spill_bytes":{},"entry":{},"uops":[)",
                             Json(program.name).dump(), program.estimatedRegisters,
                             program.spillBytes, places[program.entry])
               : fmt::format("{}: {} micro-ops, {} registers\n", program.name, places.back(),
                             program.estimatedRegisters));
  for (size_t index = 0; index < program.uops.size(); ++index) {
    if (!isListed(program.info[index])) continue;
    const ListedUop uop = list(module, config, program, places, index);
    out << (json ? asJson(uop, places[index]) : asText(uop, places[index]));
  }
  if (json) out << "]}";
}

}  // namespace

void listUops(const isa::Module& module, const GpuConfig& config, ListingFormat format,
              std::ostream& out) {
  DeviceMemory memory(config.dram.size);
  const decode::InstructionRules rules(config);
  decode::LinkedModule linked{{module, memory, {}}};
  const bool json = format == ListingFormat::Json;
  constexpr std::string_view kJsonStart = R"({"kernels":[)";
  bool isFirst = true;
  for (uint32_t index = 0; index < module.functions.size(); ++index) {
    const isa::Function& function = module.functions[index];
    if (!function.isKernel || !function.hasBody()) continue;
    const KernelInfo info = decode::describeKernel(function);
    decode::Context context(module, info, config, rules);
    const Program program =
        decodeKernel(context, index, linked, VectorLevel::Portable, decode::Purpose::List);
    if (!std::exchange(isFirst, false)) {
      out << (json ? ',' : '\n');
    } else if (json) {
      out << kJsonStart;
    }
    listKernel(module, config, program, json, out);
  }
  if (json) out << (isFirst ? kJsonStart : "") << "]}\n";
}

}  // namespace heddle::sim
