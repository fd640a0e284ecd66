#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "isa/type.h"
#include "sim/execute/numerics/atomic_ops.h"
#include "sim/execute/warps/use.h"
#include "sim/model/address_space.h"
#include "sim/model/fault.h"
#include "sim/model/uop.h"

namespace heddle::sim {

// Memory as one micro-op sees it, for instructions whose accesses are not one to a lane. Every
// access is checked, and counts towards the micro-op's time. Addresses are generic, and `lane` is
// the thread that a fault names.
class ThreadAccess {
 public:
  ThreadAccess(WarpRegisters& registers, const Uop& uop) : registers_(registers), uop_(uop) {}

  // How many sources an address in the space takes.
  static unsigned addressWidth(isa::StateSpace space) {
    return space == isa::StateSpace::Generic || space == isa::StateSpace::Global ? 2 : 1;
  }
  // The address that starts at source `source`, with Uop::offsets[offset] added.
  Address address(unsigned lane, isa::StateSpace space, unsigned source, unsigned offset = 0) const;

  void read(unsigned lane, Address address, void* to, size_t bytes) const;
  void write(unsigned lane, Address address, const void* from, size_t bytes) const;
  // Applies `update` to each element of the range, with the matching element of `from`.
  void reduce(unsigned lane, Address address, const void* from, size_t bytes, size_t elementBytes,
              AtomicFunction update) const;
  // A read that takes no time, for descriptors.
  void peek(unsigned lane, Address address, void* to, size_t bytes) const;

  // A range of shared memory, to use in place. It takes no time: see chargeShared.
  std::span<std::byte> shared(unsigned lane, Address address, size_t bytes,
                              bool writes = false) const;
  // A wgmma begins with the first, and reads lines of its operands with the second. That returns
  // the start of the block's shared memory, and takes no time either.
  Stamp startProduct() const;
  const std::byte* operandLines(unsigned lane, std::span<const uint32_t> addresses,
                                size_t lineBytes, const Stamp& product) const;
  // Charges passes over the banks, of which `ideal` would be needed without conflicts.
  void chargeShared(uint32_t passes, uint32_t ideal) const;
  // Charges the lanes' accesses of `bytes` each, at these shared addresses, as `ld` would.
  void chargeShared(const Row& addresses, LaneMask lanes, unsigned bytes) const;

  void requireAlignment(unsigned lane, Address address, size_t alignment) const;
  // Ends the launch. The message says what happened, and the place is added to it.
  [[noreturn]] void fault(unsigned lane, FaultKind kind, const std::string& message) const;

  unsigned warpInBlock() const;

 private:
  WarpRegisters& registers_;
  const Uop& uop_;
};

}  // namespace heddle::sim
