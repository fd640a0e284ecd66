#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/words.h"

// Every instruction of a carry chain adds two terms and a carry. As in the code that ptxas emits,
// a subtraction adds the complement, so its flag is set when it does not borrow.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

template <class T>
Flagged<T> addWithCarry(T a, T b, bool carry) {
  const T partial = a + b;
  const T sum = partial + static_cast<T>(carry);
  return {sum, (maskOf(partial < a) | maskOf(sum < partial)) != 0};
}
template <class T>
Flagged<T> subtractWithCarry(T a, T b, bool carry) {
  return addWithCarry<T>(a, ~b, carry);
}
template <class T>
Flagged<T> multiplyLowWithCarry(T a, T b, T c, bool carry) {
  return addWithCarry<T>(a * b, c, carry);
}
template <class T, class Factor>
Flagged<T> multiplyHighWithCarry(T a, T b, T c, bool carry) {
  return addWithCarry<T>(multiplyHigh<Factor>(a, b), c, carry);
}

// A chain's first instruction reads no flag, and its last need not write one.
template <auto kStep, bool kFirstCarry, class T, class... Terms>
struct Chain {
  static Flagged<T> first(Terms... terms) { return kStep(terms..., kFirstCarry); }
  static T last(Terms... terms, bool carry) { return kStep(terms..., carry).value; }

  static MaybeBinding bind(const BindRequest& request, bool readsFlag) {
    if (!readsFlag) return bindStep<first>(request);
    return request.operation.has(Modifier::Cc) ? bindStep<kStep>(request) : bindStep<last>(request);
  }

  template <auto kFunction>
  static MaybeBinding bindStep(const BindRequest& request) {
    if constexpr (sizeof(T) == 4) {
      return vectorized<kFunction>(request);
    } else {
      return laneByLane<kFunction>(request);
    }
  }
};

template <class T>
MaybeBinding bindTyped(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const Opcode opcode = operation.opcode;
  const bool readsFlag = opcode == Opcode::Addc || opcode == Opcode::Subc || opcode == Opcode::Madc;
  if (opcode == Opcode::Add || opcode == Opcode::Addc) {
    return Chain<addWithCarry<T>, false, T, T, T>::bind(request, readsFlag);
  }
  if (opcode == Opcode::Sub || opcode == Opcode::Subc) {
    return Chain<subtractWithCarry<T>, true, T, T, T>::bind(request, readsFlag);
  }
  if (!operation.has(Modifier::Hi)) {
    return Chain<multiplyLowWithCarry<T>, false, T, T, T, T>::bind(request, readsFlag);
  }
  if (isSigned(operation.type())) {
    using Signed = std::make_signed_t<T>;
    return Chain<multiplyHighWithCarry<T, Signed>, false, T, T, T, T>::bind(request, readsFlag);
  }
  return Chain<multiplyHighWithCarry<T, T>, false, T, T, T, T>::bind(request, readsFlag);
}

}  // namespace

MaybeBinding bindCarryChain(const BindRequest& request) {
  return bitsOf(request.operation.type()) == 64 ? bindTyped<uint64_t>(request)
                                                : bindTyped<uint32_t>(request);
}

}  // namespace heddle::sim
