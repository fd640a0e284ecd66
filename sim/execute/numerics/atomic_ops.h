#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "isa/operation.h"
#include "sim/model/uop.h"

namespace heddle::sim {

inline constexpr unsigned kMaxAtomicWords = 8;

// The arithmetic of one kind of atomic, or none. A location may be unaligned on the host. Operands
// are 32-bit words laid out as a micro-op's rows: a 16-bit element takes a word of its own. Only
// `cas` has the operand c.
class AtomicFunction {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a pointer.
  constexpr AtomicFunction(std::nullptr_t /*none*/ = nullptr) {}
  // kUpdate does one lane's part. Its b has kWords words, and so does its c if kHasC.
  template <auto kUpdate, unsigned kWords, bool kHasC = false>
  static constexpr AtomicFunction of() {
    return AtomicFunction(&kCodeOf<kUpdate, kWords, kHasC>);
  }
  bool operator==(const AtomicFunction&) const = default;

  // Does one lane's part. `old` is always written, so it needs room for kMaxAtomicWords.
  void operator()(std::byte* location, const uint32_t* b, const uint32_t* c, uint32_t* old) const {
    code_->forOneLane(location, b, c, old);
  }
  // Does the parts of these lanes, lowest first. The first of the `inputs` has their offsets from
  // `base`, and the rows of b and c follow it. The `results`, if any, get the old values.
  void forLanes(std::byte* base, LaneMask lanes, const Row* inputs,
                std::span<Row* const> results) const {
    code_->forLanes(base, lanes, inputs, results);
  }

 private:
  struct Code {
    void (*forOneLane)(std::byte*, const uint32_t*, const uint32_t*, uint32_t*);
    void (*forLanes)(std::byte*, LaneMask, const Row*, std::span<Row* const>);
  };
  constexpr explicit AtomicFunction(const Code* code) : code_(code) {}

  template <auto kUpdate, unsigned kWords, bool kHasC>
  [[gnu::flatten]] static void updateLanes(std::byte* base, LaneMask lanes, const Row* inputs,
                                           std::span<Row* const> results) {
    Row ignored;
    std::array<Row*, kWords> to;
    for (unsigned word = 0; word < kWords; ++word)
      to[word] = word < results.size() ? results[word] : &ignored;
    for (; lanes != 0; lanes &= lanes - 1) {
      const size_t lane = firstLane(lanes);
      std::array<uint32_t, kHasC ? 2 * kWords : kWords> operands;
      for (size_t word = 0; word < operands.size(); ++word) operands[word] = inputs[1 + word][lane];
      std::array<uint32_t, kWords> old;
      kUpdate(base + inputs[0][lane], operands.data(), operands.data() + kWords, old.data());
      for (unsigned word = 0; word < kWords; ++word) (*to[word])[lane] = old[word];
    }
  }
  template <auto kUpdate, unsigned kWords, bool kHasC>
  static constexpr Code kCodeOf{kUpdate, updateLanes<kUpdate, kWords, kHasC>};

  const Code* code_ = nullptr;
};

// For atom, red and the other reductions, by the modifier that names the operation, and its type
// and vector width. `space` is where the address turned out to lie. Null if there is no such
// operation.
AtomicFunction atomicFunctionFor(isa::Modifier name, isa::Type type, unsigned width,
                                 isa::StateSpace space);
AtomicFunction atomicFunctionFor(const isa::Operation& operation, isa::StateSpace space);

}  // namespace heddle::sim
