#include <benchmark/benchmark.h>

#include <string>

#include "isa/rules/rules.h"
#include "sim/execute/bind.h"

// The CPU time of one instruction's handler on a full warp, at each vector level of this host.
namespace heddle::sim {
namespace {

struct Case {
  const char* mnemonic;
  // A letter for each operand: r for a row, p for a predicate, and a digit for that immediate.
  std::string destinations;
  std::string sources;
};

void runHandler(benchmark::State& state, const Case& instruction, VectorLevel level) {
  constexpr unsigned kRows = 32;
  static std::array<Row, kRows> rows;
  static std::array<Row, 10> constantRows;
  std::array<Constant, 10> constants;
  std::array<LaneMask, kRows> predicates{kAllLanes};
  // As a float, a double's upper word or two halves, each word is an ordinary number.
  for (unsigned i = 0; i < kRows * kWarpSize; ++i)
    rows[i / kWarpSize][i % kWarpSize] = 0x3c003c00 + (i * 2654435761U & 0x03ff03ff);
  for (uint32_t value = 0; value < constants.size(); ++value) {
    constants[value].value = value;
    std::fill_n(constantRows[value].lane, kWarpSize, value);
  }
  std::vector<Operand> operands;
  for (const char kind : instruction.destinations + instruction.sources) {
    const auto next = static_cast<uint32_t>(operands.size() + 1);
    operands.push_back(
        kind == 'r' ? Operand::row(next)
                    : (kind == 'p' ? Operand::predicate(next) : Operand::constant(kind - '0')));
  }
  const isa::Operation operation = isa::resolveMnemonic(instruction.mnemonic, {.sm = 90}).operation;
  const size_t written = instruction.destinations.size();
  const auto binding = bindInstruction({operation,
                                        std::span(operands).first(written),
                                        std::span(operands).subspan(written),
                                        {},
                                        constants,
                                        level});
  if (!binding) return state.SkipWithError("the instruction was refused");
  const Uop uop{.handler = binding->handler,
                .operands = operands.data(),
                .detail = binding->detail,
                .destinationCount = static_cast<uint8_t>(written),
                .sourceCount = static_cast<uint8_t>(instruction.sources.size())};
  WarpRegisters registers{{rows.data(), constantRows.data()}, predicates.data()};
  for ([[maybe_unused]] auto iteration : state) uop.handler(registers, uop, kAllLanes);
}

void registerCases() {
  const Case cases[] = {
      {"mov.b32", "r", "r"},
      {"add.s32", "r", "rr"},
      {"add.s64", "rr", "rrrr"},
      {"mad.lo.s32", "r", "rrr"},
      {"mad.wide.s32", "rr", "rrrr"},
      {"div.u32", "r", "rr"},
      {"shl.b32", "r", "r2"},
      {"shl.b64", "rr", "rr2"},
      {"bfe.u32", "r", "r48"},
      {"lop3.b32", "r", "rrr8"},
      {"prmt.b32", "r", "rrr"},
      {"popc.b32", "r", "r"},
      {"setp.lt.s32", "p", "rr"},
      {"setp.lt.f32", "p", "rr"},
      {"setp.lt.f64", "p", "rrrr"},
      {"selp.b32", "r", "rrp"},
      {"cvt.s32.s16", "r", "r"},
      {"cvt.rn.f32.s32", "r", "r"},
      {"cvt.rzi.s32.f32", "r", "r"},
      {"cvt.rn.f16.f32", "r", "r"},
      {"cvt.f64.f32", "rr", "r"},
      {"cvt.rn.f32.u64", "r", "rr"},
      {"cvt.rn.satfinite.e4m3x2.f32", "r", "rr"},
      {"fma.rn.f32", "r", "rrr"},
      {"fma.rn.ftz.f32", "r", "rrr"},
      {"fma.rm.f32", "r", "rrr"},
      {"fma.rn.f64", "rr", "rrrrrr"},
      {"fma.rn.f16x2", "r", "rrr"},
      {"fma.rn.bf16x2", "r", "rrr"},
      {"max.bf16x2", "r", "rr"},
      {"div.rn.f32", "r", "rr"},
      {"ex2.approx.ftz.f32", "r", "r"},
      {"sin.approx.f32", "r", "r"},
      {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "rrrr", "rrrrrrrrrr"},
      {"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", "rrrr", "rrrrrrrrrr"},
      {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", "rrrr", "rrrrrrrrrr"},
      {"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", "rrrr", "rrrrrrrrrr"},
      {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", "rrrr", "rrrrrrrr"},
  };
  constexpr const char* kLevelNames[] = {"portable/", "avx2/", "avx512/"};
  for (int level = 0; level <= static_cast<int>(hostVectorLevel()); ++level) {
    for (const Case& instruction : cases) {
      benchmark::RegisterBenchmark((std::string(kLevelNames[level]) + instruction.mnemonic).c_str(),
                                   runHandler, instruction, static_cast<VectorLevel>(level));
    }
  }
}

}  // namespace
}  // namespace heddle::sim

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  heddle::sim::registerCases();
  benchmark::RunSpecifiedBenchmarks();
}
