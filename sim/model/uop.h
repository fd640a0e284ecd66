#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "isa/opcode.h"

namespace heddle::sim {

inline constexpr unsigned kWarpSize = 32;

// One bit for each lane of a warp.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

inline unsigned firstLane(LaneMask lanes) { return std::countr_zero(lanes); }

// One 32-bit register of a whole warp, with a word for each lane. As in hardware, a wider value
// takes several rows, low word first. A narrower one takes the low bits of a row, and readers
// ignore the rest.
struct alignas(64) Row {
  uint32_t lane[kWarpSize];
  uint32_t& operator[](size_t index) { return lane[index]; }
  const uint32_t& operator[](size_t index) const { return lane[index]; }
};

// Names a register row, a row of the launch's constants, or a predicate. Bit 1 marks a predicate,
// bit 0 a constant or a negation, and the index starts at bit 7. A row has 128 bytes, so a
// register's bits are also its byte offset.
class Operand {
 public:
  // Predicate 0 is true in every lane and is never written.
  constexpr Operand() = default;
  static constexpr Operand row(uint32_t index) { return Operand(index << kIndexShift); }
  static constexpr Operand constant(uint32_t index) { return Operand(index << kIndexShift | kAlt); }
  static constexpr Operand predicate(uint32_t index, bool negated = false) {
    return Operand(index << kIndexShift | kPredicate | (negated ? kAlt : 0));
  }
  static constexpr Operand always() { return predicate(0); }

  constexpr bool isRow() const { return (bits_ & (kPredicate | kAlt)) == 0; }
  constexpr bool isConstant() const { return (bits_ & (kPredicate | kAlt)) == kAlt; }
  constexpr bool isPredicate() const { return (bits_ & kPredicate) != 0; }
  constexpr bool isNegated() const { return (bits_ & (kPredicate | kAlt)) == (kPredicate | kAlt); }
  constexpr uint32_t index() const { return bits_ >> kIndexShift; }
  constexpr bool operator==(const Operand&) const = default;

 private:
  friend struct WarpRegisters;
  static constexpr uint32_t kAlt = 1;  // marks a constant row, or a negated predicate
  static constexpr uint32_t kPredicate = 2;
  static constexpr uint32_t kIndexShift = 7;
  explicit constexpr Operand(uint32_t bits) : bits_(bits) {}
  uint32_t bits_ = kPredicate;
};

// The part of a warp's state that an arithmetic instruction can see.
struct WarpRegisters {
  std::array<Row*, 2> banks{};  // the warp's rows, then the launch's constants
  LaneMask* predicates = nullptr;
  LaneMask active = 0;  // These lanes are on the path that is running.

  // Bit 0 of the operand picks the bank, and the rest is the byte offset in it. The choice is
  // arithmetic, so that a loop over several warps can work out most of it once.
  Row& row(Operand operand) const {
    const auto own = reinterpret_cast<uintptr_t>(banks[0]);
    const auto constants = reinterpret_cast<uintptr_t>(banks[1]);
    const uintptr_t isOwn = uintptr_t{operand.bits_ & Operand::kAlt} - 1;
    return *reinterpret_cast<Row*>(constants + (operand.bits_ & ~Operand::kAlt) +
                                   ((own - constants) & isOwn));
  }
  // Does the same for an operand that is known to be no constant, such as a destination.
  Row& ownRow(Operand operand) const {
    return *reinterpret_cast<Row*>(reinterpret_cast<std::byte*>(banks[0]) + operand.bits_);
  }
  // Subtracting the negation bit from 0 gives all ones or all zeros, which avoids a branch.
  LaneMask predicate(Operand operand) const {
    return predicates[operand.index()] ^ (0U - (operand.bits_ & Operand::kAlt));
  }
  // This could be const, but is not, because it changes the warp.
  void setPredicate(Operand operand, LaneMask value, LaneMask lanes) {
    LaneMask& stored = predicates[operand.index()];
    stored = (stored & ~lanes) | (value & lanes);
  }
};

struct Uop;

// Executes a micro-op for `lanes`: the active lanes that pass its guard, of which there is at least
// one. Destinations may be the same rows as sources. Other lanes keep their values.
using Handler = void (*)(WarpRegisters& registers, const Uop& uop, LaneMask lanes);

// Warps of one block that have reached the same micro-op.
using WarpGroup = std::span<WarpRegisters* const>;
// Does what the Handler would for each warp of the group in turn, and applies the guard itself.
using GroupHandler = void (*)(WarpGroup group, const Uop& uop);

// What the executor and the timing model must know about a micro-op.
enum class Effect : uint8_t {
  Compute,     // It touches only the warp's own registers, so it can run at any time.
  Memory,      // It goes through the load-store path.
  Collective,  // It exchanges values between lanes, and waits for those that it names.
  Control,     // It may branch, block or end the running lanes, or it reads the clock.
  // The rest are `.sync.aligned` instructions, which first wait for the whole warp.
  WholeWarp,
  WholeWarpMemory,
  WholeWarpAsync,  // The results of a wgmma are awaited by group and not by register.
};

// What a micro-op does, if it is not a PTX operation. The comments say where its operands are.
enum class Intrinsic : uint8_t {
  None,   // It executes the PTX operation Uop::opcode.
  Delay,  // It only takes time.
  ReadSpecialRegister,
  ReadClock,  // It reads a special register that tells the time.
  // It counts one execution of the block Program::ptxBlocks[offsets[0]].
  CountBlock,
  // It goes to the micro-op offsets[0]. offsets[1] is 1 if it is the back edge of a loop that may
  // be waiting for other threads.
  Branch,
  // Its source picks one of offsets[1] entries of Program::jumpTargets, which start at offsets[0].
  BranchTable,
  // It goes to the micro-op offsets[0], and leaves the return address in its destination.
  Call,
  // It is like Call, but its two sources hold the function's address.
  CallIndirect,
  // It goes to the return address in its source.
  Return,
  Exit,
  // These two only take the time of a 32-bit local access to the spill slot offsets[0].
  SpillLoad,
  SpillStore,
  // It sets its predicate in the lanes whose operands need the slow path of a division, a
  // reciprocal or a square root. offsets[0] is a RareOperands.
  TestOperands,
  // If its guard holds in any lane, the warp issues the micro-ops of the slow path that follows.
  SlowPath,
  Printf,      // It takes the generic addresses of a format and of arguments, and gives a word.
  Malloc,      // It takes a 64-bit size, and gives an address.
  Free,        // It takes an address.
  AssertFail,  // It takes a message's address, a file name's, a line, and a function name's.
};

// One decoded instruction. A null handler means that it only takes time.
//
// Operands follow PTX's order, destinations first, with these rules:
// - A vector or an `a|b` pair is its elements, a 64-bit value two rows, and a 128-bit value four.
// - A sink is a scratch register. An immediate is a constant row, or predicate 0.
// - A result of 8 or 16 bits from `ld` or `cvt` is extended to 32 bits by its type's sign.
//   Extension to 64 bits is a further micro-op.
// - A global or generic address is two rows and any other address one; its constant part is in
//   `offsets`, in order, and a third address has none. What follows the address inside the brackets
//   follows it here.
// - `.cc` adds a last destination, and `addc`, `subc` and `madc` a last source: the carry
//   predicate.
// - A cache policy operand is dropped.
struct Uop {
  Handler handler = nullptr;
  GroupHandler groupHandler = nullptr;  // Only common micro-ops have one.
  const Operand* operands = nullptr;
  Operand guard;
  std::array<int32_t, 2> offsets{};
  uint32_t detail = 0;  // options that bindInstruction packed for the handler
  uint8_t destinationCount = 0;
  uint8_t sourceCount = 0;
  Effect effect = Effect::Compute;
  uint8_t step = 1;  // how far on the next micro-op is that has a handler, up to 255
  Intrinsic intrinsic = Intrinsic::Delay;
  isa::Opcode opcode{};  // set only with Intrinsic::None; Program::operationOf adds the modifiers

  bool is(Intrinsic which) const { return intrinsic == which; }
  bool is(isa::Opcode which) const { return intrinsic == Intrinsic::None && opcode == which; }
  bool is(isa::Family family) const {
    return intrinsic == Intrinsic::None && traitsOf(opcode).family == family;
  }
  Operand destination(size_t index) const { return operands[index]; }
  Operand source(size_t index) const { return operands[destinationCount + index]; }
};

// A handler's options are a struct of four bytes, which Uop::detail carries.
template <class Detail>
Detail detailOf(const Uop& uop) {
  return std::bit_cast<Detail>(uop.detail);
}
template <class Detail>
uint32_t packDetail(const Detail& detail) {
  return std::bit_cast<uint32_t>(detail);
}

}  // namespace heddle::sim
