#include "sim/decode/listing.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sim/decode/decode_kernel.h"
#include "sim/decode/linking/kernel_info.h"
#include "sim/exec/binding.h"

namespace heddle::sim {
namespace {

using Json = nlohmann::ordered_json;

struct ListedUop {
  std::string op;
  std::string guard;
  std::vector<std::string> destinations;
  std::vector<std::string> sources;
  std::optional<uint32_t> target;  // an index in the listing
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
  return fmt::format("{}.{}", kind == Constant::Kind::BlockSize ? "ntid" : "nctaid", "xyz"[value]);
}

bool hasTarget(const Uop& uop) {
  return isIntrinsic(uop, Intrinsic::Branch) || isIntrinsic(uop, Intrinsic::Call);
}

std::vector<ListedUop> list(const isa::Module& module, const GpuConfig& config,
                            const Program& program) {
  std::vector<ListedUop> listed;
  std::vector<uint32_t> places;
  for (size_t i = 0; i < program.uops.size(); ++i) {
    const Uop& uop = program.uops[i];
    const UopInfo& info = program.info[i];
    places.push_back(listed.size());
    if (info.machineOp == UopInfo::kFree) continue;
    const MachineOp& op = config.machineOps[info.machineOp];
    ListedUop& entry = listed.emplace_back(ListedUop{.op = op.name});
    if (uop.guard != Operand::always()) entry.guard = describe(program, uop.guard);
    for (size_t j = 0; j < uop.destinationCount; ++j) {
      entry.destinations.push_back(describe(program, uop.destination(j)));
    }
    for (size_t j = 0; j < uop.sourceCount; ++j) {
      entry.sources.push_back(describe(program, uop.source(j)));
    }
    if (hasTarget(uop)) entry.target = uop.offsets[0];
    for (const MachineOp::Use& use : op.busy) entry.units.push_back(config.sm.units[use.unit]);
    for (size_t j = 0; j < info.originCount; ++j) {
      entry.lines.push_back(program.origins[info.firstOrigin + j].ptxLine);
    }
    const Origin& origin = program.origins[info.firstOrigin];
    const auto& instructions = module.functions[origin.function].body().instructions;
    if (origin.instruction < instructions.size()) {
      entry.ptx = isa::toString(instructions[origin.instruction].operation);
    }
  }
  for (ListedUop& entry : listed) {
    if (entry.target) entry.target = places[*entry.target];
  }
  return listed;
}

std::string asText(const Program& program, const std::vector<ListedUop>& uops) {
  std::string text = fmt::format("{}: {} micro-ops, {} registers\n", program.name, uops.size(),
                                 program.estimatedRegisters);
  for (size_t i = 0; i < uops.size(); ++i) {
    const ListedUop& uop = uops[i];
    std::string operands;
    for (const std::string& destination : uop.destinations) operands += destination + " ";
    if (!operands.empty()) operands += "= ";
    for (const std::string& source : uop.sources) operands += source + " ";
    if (uop.target) operands += fmt::format("-> {}", *uop.target);
    text += fmt::format("{:5} {:>5} {:10} {:44} // line {}: {}\n", i,
                        uop.guard.empty() ? "" : "@" + uop.guard, uop.op, operands,
                        uop.lines.front(), uop.ptx);
  }
  return text;
}

Json asJson(const Program& program, const std::vector<ListedUop>& uops) {
  Json entries = Json::array();
  for (const ListedUop& uop : uops) {
    Json& entry = entries.emplace_back();
    entry["op"] = uop.op;
    entry["units"] = uop.units;
    if (!uop.guard.empty()) entry["guard"] = uop.guard;
    entry["destinations"] = uop.destinations;
    entry["sources"] = uop.sources;
    if (uop.target) entry["target"] = *uop.target;
    entry["ptx"] = uop.ptx;
    entry["lines"] = uop.lines;
  }
  Json kernel;
  kernel["name"] = program.name;
  kernel["registers"] = program.estimatedRegisters;
  kernel["uops"] = std::move(entries);
  return kernel;
}

}  // namespace

std::string listUops(const std::shared_ptr<const isa::Module>& module, const GpuConfig& config,
                     ListingFormat format) {
  DeviceMemory memory(config.dram.size);
  const decode::InstructionRules rules(config);
  decode::ModuleVariables variables(*module, memory, {});
  std::string text;
  Json listing;
  listing["kernels"] = Json::array();
  for (uint32_t index = 0; index < module->functions.size(); ++index) {
    const isa::Function& function = module->functions[index];
    if (!function.isKernel || !function.hasBody()) continue;
    const KernelInfo info = decode::describeKernel(function);
    decode::Context context(*module, info, config, rules);
    const Program program =
        decodeKernel(context, index, variables, VectorLevel::Portable, decode::Purpose::List);
    const std::vector<ListedUop> uops = list(*module, config, program);
    if (format == ListingFormat::Json) {
      listing["kernels"].push_back(asJson(program, uops));
    } else {
      text += (text.empty() ? "" : "\n") + asText(program, uops);
    }
  }
  return format == ListingFormat::Json ? listing.dump() + "\n" : text;
}

}  // namespace heddle::sim
