#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "frontend/expression/expression.h"

namespace heddle::frontend {

// constant + the sum of coefficient * column. The columns are the inputs and then the locals.
struct FlatRow {
  std::map<uint32_t, int64_t> coefficients;  // none is 0
  int64_t constant = 0;

  bool isConstant() const { return coefficients.empty(); }
  bool operator==(const FlatRow&) const = default;
};

// What a row cannot say. Its own rows use only the columns before it.
struct FlatLocal {
  enum class Kind : uint8_t { FloorDivision, Xor, Product };
  Kind kind;
  FlatRow left;
  FlatRow right;  // a constant divisor is above 1

  bool operator==(const FlatLocal&) const = default;
};

std::string_view name(FlatLocal::Kind kind);

// ceildiv and mod become floor divisions, in lowest terms; equal locals are shared.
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
