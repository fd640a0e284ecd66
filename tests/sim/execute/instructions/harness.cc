#include "tests/sim/execute/instructions/harness.h"

#include <gtest/gtest.h>

#include <sstream>

#include "isa/rules/rules.h"
#include "sim/execute/bind.h"

namespace heddle::sim::testing {
namespace {

constexpr size_t kMaxEdgeCases = 1536;
constexpr size_t kRandomCases = 512;

// The registers of one value.
struct Slot {
  unsigned bits;
  std::vector<Operand> operands;
};

Slot newSlot(Bench& bench, unsigned bits) {
  if (bits == 1) return {bits, {bench.addPredicate()}};
  if (bits == 64) return {bits, {bench.addRow(), bench.addRow()}};
  return {bits, {bench.addRow()}};
}

uint64_t valueIn(Bench& bench, const Slot& slot, unsigned lane) {
  if (slot.bits == 1) return bench.predicate(slot.operands[0]) >> lane & 1;
  const uint64_t high = slot.bits == 64 ? bench.row(slot.operands[1])[lane] : 0;
  return lowBits(high << 32 | bench.row(slot.operands[0])[lane], slot.bits);
}

// Readers must ignore the bits above a narrow value, so those are noise.
void fill(Bench& bench, const Slot& slot, const Values* cases, size_t operand, Random& random) {
  const Operand first = slot.operands[0];
  if (first.isPredicate()) {
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) mask |= cases[lane][operand] << lane;
    bench.predicate(first) = first.isNegated() ? ~mask : mask;
    return;
  }
  const uint32_t noise = slot.bits < 32 ? random() << slot.bits : 0;
  for (size_t i = 0; i < slot.operands.size() && first.isRow(); ++i) {
    uint32_t* words = bench.row(slot.operands[i]).lane;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      words[lane] = cases[lane][operand] >> (32 * i) | noise;
  }
}

class Runner {
 public:
  Runner(const Instruction& instruction, const isa::Operation& operation, VectorLevel level,
         bool inPlace) {
    std::vector<Operand> sources;
    for (const Input& input : instruction.inputs) {
      Slot slot = input.isImmediate ? Slot{32, {bench_.addConstant(input.edges[0])}}
                                    : newSlot(bench_, input.bits);
      if (input.isNegated) slot.operands[0] = Operand::predicate(slot.operands[0].index(), true);
      sources.insert(sources.end(), slot.operands.begin(), slot.operands.end());
      inputs_.push_back(slot);
    }
    std::vector<Operand> unshared = inPlace ? sources : std::vector<Operand>();
    std::vector<Operand> destinations;
    for (const unsigned bits : instruction.resultBits) {
      Slot slot = newSlot(bench_, bits);
      for (Operand& operand : slot.operands) {
        const auto shared = std::find_if(unshared.begin(), unshared.end(), [&](Operand source) {
          return bits == 1 ? source.isPredicate() && !source.isNegated() : source.isRow();
        });
        if (shared != unshared.end()) {
          operand = *shared;
          unshared.erase(shared);
        }
        destinations.push_back(operand);
      }
      results_.push_back(slot);
    }
    isBound = bench_.bind(operation, destinations, sources, level, instruction.written);
  }

  // Appends each lane's results, and says whether the inactive lanes kept their values.
  bool run(const Values* cases, LaneMask lanes, Values& out, Random& random) {
    for (size_t i = 0; i < inputs_.size(); ++i) fill(bench_, inputs_[i], cases, i, random);
    Values before;
    if (lanes != kAllLanes) read(before);
    bench_.run(lanes);
    out.clear();
    read(out);
    for (size_t i = 0; i < before.size(); ++i) {
      if ((lanes >> (i / results_.size()) & 1) == 0 && before[i] != out[i]) return false;
    }
    return true;
  }

  bool isBound;

 private:
  void read(Values& out) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      for (const Slot& slot : results_) out.push_back(valueIn(bench_, slot, lane));
    }
  }

  Bench bench_;
  std::vector<Slot> inputs_;
  std::vector<Slot> results_;
};

// `judge` says what is wrong, if anything.
void check(const Instruction& instruction,
           const std::function<std::string(const Values&, const Values&)>& judge) {
  SCOPED_TRACE(instruction.mnemonic);
  const isa::Operation operation = operationOf(instruction.mnemonic);
  Random random(1);
  const std::vector<Values> cases = casesOf(instruction.inputs, random);
  std::vector<Runner> runners;
  runners.reserve(2 * hostLevels().size());
  for (const VectorLevel level : hostLevels()) {
    for (const bool inPlace : {false, true}) {
      ASSERT_TRUE(runners.emplace_back(instruction, operation, level, inPlace).isBound);
    }
  }
  const size_t count = instruction.resultBits.size();
  Values reference;
  Values other;
  for (size_t first = 0; first < cases.size(); first += kWarpSize) {
    runners[0].run(&cases[first], kAllLanes, reference, random);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Values out(&reference[lane * count], &reference[lane * count] + count);
      const std::string fault = judge(cases[first + lane], out);
      if (!fault.empty())
        FAIL() << "of" << inHex(cases[first + lane]) << " gave" << inHex(out) << fault;
    }
    for (size_t i = 1; i < runners.size(); ++i) {
      const bool inPlace = i % 2 == 1;
      if (inPlace && first % (4 * kWarpSize) != 0) continue;
      const LaneMask lanes = inPlace && first != 0 ? random() | 1 : kAllLanes;
      ASSERT_TRUE(runners[i].run(&cases[first], lanes, other, random)) << "wrote an inactive lane";
      for (size_t j = 0; j < other.size(); ++j) {
        if ((lanes >> (j / count) & 1) == 0 || other[j] == reference[j]) continue;
        FAIL() << "of" << inHex(cases[first + j / count]) << " gave" << inHex({other[j]})
               << " at level " << i / 2 << (inPlace ? " in place" : "") << ", not"
               << inHex({reference[j]});
      }
    }
  }
}

}  // namespace

std::vector<Values> casesOf(const std::vector<Input>& inputs, Random& random) {
  size_t combinations = 1;
  for (const Input& input : inputs) combinations *= input.edges.size();
  const size_t edgeCases = std::min(combinations, kMaxEdgeCases);
  std::vector<Values> cases((edgeCases + kRandomCases) / kWarpSize * kWarpSize,
                            Values(inputs.size()));
  for (size_t i = 0; i < cases.size(); ++i) {
    size_t combination = combinations == edgeCases ? i : random() % combinations;
    for (size_t operand = 0; operand < inputs.size(); ++operand) {
      const Input& input = inputs[operand];
      const bool isEdge = i < edgeCases || !input.draw || random() % 8 == 0;
      const uint64_t value =
          isEdge ? input.edges[combination % input.edges.size()] : input.draw(random);
      cases[i][operand] = lowBits(value, input.bits);
      combination /= input.edges.size();
    }
  }
  return cases;
}

std::string inHex(const Values& values) {
  std::ostringstream text;
  for (const uint64_t value : values) text << " 0x" << std::hex << value;
  return text.str();
}

std::vector<VectorLevel> hostLevels() {
  std::vector<VectorLevel> levels;
  for (int level = 0; level <= static_cast<int>(hostVectorLevel()); ++level)
    levels.push_back(static_cast<VectorLevel>(level));
  return levels;
}

isa::Operation operationOf(const std::string& mnemonic) {
  const isa::Mnemonic resolved = isa::resolveMnemonic(mnemonic, {.sm = 90, .suffix = 'a'});
  EXPECT_FALSE(resolved.fault) << mnemonic << " is no instruction";
  return resolved.operation;
}

Operand Bench::addRow() {
  rows_.emplace_back();
  return Operand::row(rows_.size() - 1);
}

Operand Bench::addConstant(uint32_t value) {
  constants_.push_back({Constant::Kind::Immediate, value});
  std::fill_n(constantRows_.emplace_back().lane, kWarpSize, value);
  return Operand::constant(constants_.size() - 1);
}

Operand Bench::addPredicate() {
  predicates_.push_back(0);
  return Operand::predicate(predicates_.size() - 1);
}

bool Bench::bind(const isa::Operation& operation, const std::vector<Operand>& destinations,
                 const std::vector<Operand>& sources, VectorLevel level,
                 std::span<const isa::Operand> written) {
  const std::optional<Binding> binding =
      bindInstruction({operation, destinations, sources, {}, constants_, level, written});
  if (!binding) return false;
  operands_ = destinations;
  operands_.insert(operands_.end(), sources.begin(), sources.end());
  uop_ = {.handler = binding->handler,
          .operands = operands_.data(),
          .detail = binding->detail,
          .destinationCount = static_cast<uint8_t>(destinations.size()),
          .sourceCount = static_cast<uint8_t>(sources.size())};
  return true;
}

void Bench::run(LaneMask lanes) {
  WarpRegisters warp = registers();
  uop_.handler(warp, uop_, lanes);
}

Input integers(unsigned bits) {
  const uint64_t top = uint64_t{1} << (bits - 1);
  Values edges{0, 1, 2, 3, 0x7f, 0x80, 0xff, top - 1, top, top + 1, ~uint64_t{1}, ~uint64_t{0}};
  if (bits > 16)
    edges.insert(edges.end(), {0x7fff, 0x8000, 0xffff, 0x800000, 0xffffff, 0x1000001, 0x80007fff});
  if (bits > 32)
    edges.insert(edges.end(), {0x80000000, 0xffffffff, 0x100000000, 0xffffffff00000000,
                               0x20000000000001, 0x4000004000000001});
  return {bits, edges, [bits](Random& random) {
            const uint64_t value =
                lowBits(random(), bits) >> (random() % 2 == 0 ? 0 : random() % bits);
            return random() % 2 == 0 ? value : ~value;
          }};
}

Input counts() {
  return {32,
          {0, 1, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, 0x80000000, 0xffffffff},
          [](Random& random) { return random() % 70; }};
}

Input predicates(bool negated) { return {.bits = 1, .edges = {0, 1}, .isNegated = negated}; }
Input immediate(uint32_t value) { return {.edges = {value}, .isImmediate = true}; }
Input oneOf(unsigned bits, Values values) { return {bits, std::move(values)}; }

void expectResults(const Instruction& instruction,
                   const std::function<bool(const Values&, const Values&)>& isRight) {
  check(instruction, [&](const Values& in, const Values& out) {
    return isRight(in, out) ? "" : ", which is wrong";
  });
}

void expectValues(const Instruction& instruction,
                  const std::function<Values(const Values&)>& reference) {
  check(instruction, [&](const Values& in, const Values& out) {
    Values expected = reference(in);
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] = lowBits(expected[i], instruction.resultBits[i]);
    return expected == out ? "" : ", not" + inHex(expected);
  });
}

void expectValue(const Instruction& instruction,
                 const std::function<uint64_t(const Values&)>& reference) {
  expectValues(instruction, [&](const Values& in) { return Values{reference(in)}; });
}

std::vector<IntegerType> integerTypes(std::initializer_list<unsigned> widths) {
  std::vector<IntegerType> types;
  for (const unsigned bits : widths) {
    types.push_back({".u" + std::to_string(bits), bits, false});
    types.push_back({".s" + std::to_string(bits), bits, true});
  }
  return types;
}

}  // namespace heddle::sim::testing
