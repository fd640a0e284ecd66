#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "sim/execute/warps/use.h"
#include "sim/model/program.h"

namespace heddle::sim {

struct Spread;
class Warp;

// Follows through one warp's registers the values that a program may not rely on: those read from
// memory that nobody has written, and a wgmma's results before the wait for them.
//
// Libraries read past their data and drop what they get, so the read alone is no finding. There is
// one when such a value decides a branch or an address, or is stored to global memory. To learn
// which bits of a result depend on undefined ones, an instruction is tried with those bits set in
// several ways. So there is no rule for each instruction, and a select that drops one is exact.
class UndefinedValues {
 public:
  // A read of memory that nobody has written.
  struct Read {
    uint64_t address = 0;
    uint32_t uop = 0;
    uint16_t bytes = 0;
    uint8_t lane = 0;
    bool isShared = false;
    // It is just past data in shared memory. A merge compares such a key before it checks the
    // bounds, so the result of a comparison counts as defined.
    bool followsData = false;
  };

  // The program's micro-ops, each with a handler that runs its own and follows these values.
  static std::vector<Uop> instrument(const Program& program);
  // `use` is the micro-op that depends on the value, if that is another.
  static void report(Warp& warp, const Read& read, const Uop* use);

  // The running micro-op has made this read, or has started this wgmma.
  void noteRead(unsigned lane, const Read& read);
  void noteProduct(const Stamp& stamp) { startedProduct_ = stamp; }
  // The running micro-op has loaded or stored. Local and shared memory keep undefined values.
  void transfer(Warp& warp, const Uop& uop, const Spread& spread, Use use);
  void finishProducts(const std::function<bool(const Stamp&)>& isFinished);

 private:
  // The undefined bits of a register in each lane. A predicate has them all, or none.
  struct Bits {
    Row bits{};
    Read cause;
    bool isComputed = false;  // and not only moved or masked
  };
  struct Product {
    Stamp stamp;
    uint32_t uop = 0;
  };

  static void step(WarpRegisters& registers, const Uop& uop, LaneMask lanes);
  static uint32_t keyOf(Operand operand) {
    return 2 * operand.index() + (operand.isPredicate() ? 1 : 0);
  }
  const Bits* find(Operand operand) const;
  // The cause of the operand's undefined bits in these lanes, if it has any.
  const Read* causeIn(Operand operand, LaneMask lanes) const;
  void set(Operand operand, const Bits& value, LaneMask lanes);

  void store(Warp& warp, const Uop& uop, const Spread& spread);
  void loadLocal(const Spread& spread);
  void compute(Warp& warp, const Uop& uop, Handler handler, LaneMask lanes);
  void act(Warp& warp, const Uop& uop, Handler handler, LaneMask lanes);
  std::vector<Bits> tryOut(Warp& warp, const Uop& uop, Handler handler, LaneMask lanes) const;
  void followProducts(Warp& warp, const Uop& uop, LaneMask lanes, const std::function<void()>& run);

  std::map<uint32_t, Bits> registers_;  // those with any undefined bits
  std::map<uint32_t, Bits> local_;      // likewise, by word of local memory
  std::vector<Product> products_;       // by row; the wgmma that has yet to deliver it
  // Of the running micro-op:
  Bits loaded_;
  bool hasLoaded_ = false;
  unsigned storedSources_ = 0;  // its last ones, whose undefined bits memory now keeps
  std::optional<Stamp> startedProduct_;
};

}  // namespace heddle::sim
