#include "sim/decode/optimizing/simplify.h"

#include <algorithm>

#include "sim/decode/optimizing/evaluate.h"

namespace heddle::sim::decode {
namespace {

using Result = std::optional<Operands>;

class Simplifier {
 public:
  Simplifier(Builder& builder, const Values& values, Node& node)
      : builder_(builder),
        context_(builder.context),
        values_(values),
        node_(node),
        in_(node.uses) {}

  Result run() {
    if (Result result = evaluated()) return result;
    putConstantSecond();
    switch (node_.form()) {
      case Form::Add:
        return simplifyAdd();
      case Form::Sub:
        if (in_[0] == in_[1]) return Operands{immediate(0)};
        if (const auto value = valueOf(1))
          return become(Form::Add, {in_[0], immediate(0U - *value)});
        return {};
      case Form::Mul:
        if (is(1, 0)) return Operands{in_[1]};
        return is(1, 1) ? Result(Operands{in_[0]}) : std::nullopt;
      case Form::Mad:
        if (is(1, 0)) return Operands{in_[2]};
        if (is(1, 1)) return become(Form::Add, {in_[0], in_[2]});
        return is(2, 0) ? become(Form::Mul, {in_[0], in_[1]}) : std::nullopt;
      case Form::And:
      case Form::Or:
      case Form::Xor:
        return simplifyLogic();
      case Form::Shl:
      case Form::ShrU:
      case Form::ShrS:
        return simplifyShift();
      case Form::Prmt:
        return simplifyPermute();
      case Form::Select:
        if (in_[2] == kTrue || in_[0] == in_[1]) return Operands{in_[0]};
        return in_[2] == kFalse ? Result(Operands{in_[1]}) : std::nullopt;
      case Form::SignExtend8:
        return firstIf(values_.fitsSigned(in_[0], 8));
      case Form::SignExtend16:
        return firstIf(values_.fitsSigned(in_[0], 16));
      case Form::Add64:
        return is(2, 0) && is(3, 0) ? Result(Operands{in_[0], in_[1]}) : std::nullopt;
      case Form::Sub64:
        if (const auto value = context_.valueOf(in_[2], in_[3])) {
          return become(Form::Add64, joined({in_[0], in_[1]}, context_.immediate64(0 - *value)));
        }
        return {};
      case Form::Mul64:
      case Form::Mad64:
        return simplifyMultiply64();
      case Form::Shl64:
      case Form::ShrU64:
      case Form::ShrS64:
        return simplifyShift64();
      case Form::PredicateAnd:
      case Form::PredicateOr:
      case Form::PredicateXor:
        return simplifyPredicateLogic();
      default:
        return node_.is(isa::Opcode::Ld) ? readConstantBank() : std::nullopt;
    }
  }

 private:
  Operand immediate(uint32_t value) { return context_.immediate(value); }
  std::optional<uint32_t> valueOf(size_t use) const { return context_.valueOf(in_[use]); }
  bool is(size_t use, uint32_t value) const { return valueOf(use) == value; }
  Result firstIf(bool holds) const { return holds ? Result(Operands{in_[0]}) : std::nullopt; }

  Result become(Form form, Operands uses) {
    node_.op = context_.operations.of(form);
    in_ = std::move(uses);
    return run();
  }

  Result evaluated() {
    std::array<uint32_t, 6> words{};
    if (in_.size() > words.size()) return {};
    for (size_t i = 0; i < in_.size(); ++i) {
      const auto value = valueOf(i);
      if (!value) return {};
      words[i] = *value;
    }
    if (node_.is(isa::Opcode::Setp) && node_.defs.size() == 1) {
      const auto holds = evaluateComparison(node_.op->operation, words);
      return holds ? Result(Operands{*holds ? kTrue : kFalse}) : std::nullopt;
    }
    const auto value = evaluate(node_.form(), words);
    if (!value) return {};
    Operands rows = context_.immediate64(*value);
    rows.resize(node_.defs.size());
    return rows;
  }

  void putConstantSecond() {
    switch (node_.form()) {
      case Form::Add:
      case Form::Mul:
      case Form::Mad:
      case Form::And:
      case Form::Or:
      case Form::Xor:
      case Form::MulWideU:
      case Form::MulWideS:
      case Form::MadWideU:
      case Form::MadWideS:
        if (valueOf(0)) std::swap(in_[0], in_[1]);
        break;
      case Form::Add64:
      case Form::Mul64:
      case Form::Mad64:
        if (valueOf(0) && valueOf(1))
          std::swap_ranges(in_.begin(), in_.begin() + 2, in_.begin() + 2);
        break;
      case Form::PredicateAnd:
      case Form::PredicateOr:
      case Form::PredicateXor:
        if (!isRegister(in_[0])) std::swap(in_[0], in_[1]);
        break;
      default:
        break;
    }
  }

  // Turns (x + c) - c into x. Other sums of constants are left alone, since joining them would keep
  // x alive for longer.
  Result simplifyAdd() {
    const auto inner = values_.asSum(in_[0]);
    if (inner && is(1, 0U - inner->addend)) return Operands{inner->base};
    return firstIf(is(1, 0));
  }

  Result simplifyLogic() {
    const Form form = node_.form();
    if (in_[0] == in_[1]) return Operands{form == Form::Xor ? immediate(0) : in_[0]};
    const auto mask = valueOf(1);
    if (!mask) return {};
    if (form == Form::Or && *mask == ~0U) return Operands{in_[1]};
    if (form != Form::And) return firstIf(*mask == 0);
    const uint32_t bits = values_.possibleBits(in_[0]);
    if ((bits & *mask) == 0) return Operands{immediate(0)};
    if ((bits & ~*mask) == 0) return Operands{in_[0]};
    const Node* inner = values_.definition(in_[0], Form::And);
    const auto innerMask = inner ? context_.valueOf(inner->uses[1]) : std::nullopt;
    return innerMask ? become(Form::And, {inner->uses[0], immediate(*mask & *innerMask)})
                     : std::nullopt;
  }

  Result simplifyShift() {
    const bool emptied = node_.form() != Form::ShrS && valueOf(1) >= 32U;
    return emptied || is(0, 0) ? Result(Operands{immediate(0)}) : firstIf(is(1, 0));
  }

  // Repacking a word's two halves gives the word. The selector 0x5410 takes the low two bytes of
  // each source, and here the second source is the first shifted right by 16.
  Result simplifyPermute() {
    const Node* high = values_.definition(in_[1], Form::ShrU);
    return firstIf(is(2, 0x5410) && high && high->uses[0] == in_[0] &&
                   values_.is(high->uses[1], 16));
  }

  // A 64-bit product of two extended 32-bit values is one wide multiply.
  Result simplifyMultiply64() {
    const bool adds = node_.form() == Form::Mad64;
    for (const bool isSigned : {false, true}) {
      if (!values_.isExtension(in_[0], in_[1], isSigned) ||
          !values_.isExtension(in_[2], in_[3], isSigned)) {
        continue;
      }
      if (!adds) return become(isSigned ? Form::MulWideS : Form::MulWideU, {in_[0], in_[2]});
      return become(isSigned ? Form::MadWideS : Form::MadWideU, {in_[0], in_[2], in_[4], in_[5]});
    }
    return {};
  }

  // A shift by 32 or more needs only 32-bit shifts. An extended value that is shifted left becomes
  // a wide multiply, if the factor is a positive 32-bit number.
  Result simplifyShift64() {
    const auto count = valueOf(2);
    if (!count || *count >= 64) return {};
    if (*count == 0) return Operands{in_[0], in_[1]};
    const auto shifted = [&](Form form, Operand value, uint32_t by) {
      return by == 0 ? value : builder_.row(form, {value, immediate(by)});
    };
    if (node_.form() == Form::Shl64) {
      if (*count >= 32) return Operands{immediate(0), shifted(Form::Shl, in_[0], *count - 32)};
      for (const bool isSigned : {false, true}) {
        if (*count < 31 && values_.isExtension(in_[0], in_[1], isSigned)) {
          // The machine still shifts both words.
          node_.timedAs = context_.rules.named("shift_add64");
          return become(isSigned ? Form::MulWideS : Form::MulWideU,
                        {in_[0], immediate(1U << *count)});
        }
      }
      return {};
    }
    if (*count < 32) {
      return is(1, 0) ? Result(Operands{shifted(Form::ShrU, in_[0], *count), in_[1]})
                      : std::nullopt;
    }
    if (node_.form() == Form::ShrU64) {
      return Operands{shifted(Form::ShrU, in_[1], *count - 32), immediate(0)};
    }
    return Operands{shifted(Form::ShrS, in_[1], *count - 32), shifted(Form::ShrS, in_[1], 31)};
  }

  Result simplifyPredicateLogic() {
    if (isRegister(in_[1])) return {};
    const bool holds = in_[1] == kTrue;
    if (node_.form() == Form::PredicateXor) return Operands{holds ? negated(in_[0]) : in_[0]};
    return Operands{holds == (node_.form() == Form::PredicateAnd) ? in_[0] : in_[1]};
  }

  // Replaces a load of a kernel parameter or a .const variable at a constant address by constant
  // operands, as the machine reads those from its constant banks. An access that would fault stays
  // a load.
  Result readConstantBank() {
    if (!node_.op->isInConstantBank() || !valueOf(0)) return {};
    const bool isParameter = node_.op->operation.space() == isa::StateSpace::Param;
    const uint32_t start = *valueOf(0) + node_.offsets[0];
    const uint32_t pieceBytes = std::min(isa::bytesOf(node_.op->type()), 4U);
    const uint32_t bytes = pieceBytes * node_.defs.size();
    const uint32_t bankBytes =
        isParameter ? context_.kernel.parameterBytes : context_.constantBankBytes / 4 * 4;
    const uint64_t end = uint64_t{start} + bytes;
    if (start % (isParameter ? pieceBytes : bytes) != 0 || end > bankBytes) return {};
    const auto kind = isParameter ? Constant::Kind::ParameterWord : Constant::Kind::ConstWord;
    Operands pieces;
    for (uint32_t at = start; at < end; at += pieceBytes) {
      const Operand word = context_.constant(kind, at / 4 * 4);
      pieces.push_back(pieceBytes == 4 ? word : builder_.extract({word}, at % 4, node_.op->type()));
    }
    return pieces;
  }

  Builder& builder_;
  Context& context_;
  const Values& values_;
  Node& node_;
  Operands& in_;
};

}  // namespace

std::optional<Operands> simplify(Builder& builder, const Values& values, Node& node) {
  return Simplifier(builder, values, node).run();
}

}  // namespace heddle::sim::decode
