#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "frontend/expression/expression.h"

namespace heddle::frontend {

// A linear sum: `constant` plus each coefficient times its column. The columns are the expression's
// inputs, and then its locals.
struct FlatRow {
  std::map<uint32_t, int64_t> coefficients;  // none is 0
  int64_t constant = 0;

  bool isConstant() const { return coefficients.empty(); }
  bool operator==(const FlatRow&) const = default;
};

// An intermediate value that is not linear, such as `a floordiv 8`. Its two rows use only the
// columns before it.
struct FlatLocal {
  enum class Kind : uint8_t { FloorDivision, Xor, Product };
  Kind kind;
  FlatRow left;
  FlatRow right;  // a constant divisor is above 1

  bool operator==(const FlatLocal&) const = default;
};

std::string_view name(FlatLocal::Kind kind);

// An expression as a linear sum over inputs and locals: `a mod 8` becomes `a - 8 * %0`, where the
// local %0 is `a floordiv 8`. Divisions are in lowest terms, and equal locals are shared.
struct FlatExpression {
  std::vector<std::string> inputs;
  std::vector<FlatLocal> locals;
  FlatRow result;
};

// A variable is one of `inputs`, or else one of `constants`. Throws InputError.
FlatExpression flatten(const Expression& expression, const std::vector<std::string>& inputs,
                       const Variables& constants = {});

// One line for each local, then the result and its coefficients.
std::string toString(const FlatExpression& flat);

}  // namespace heddle::frontend
