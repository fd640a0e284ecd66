#include "sim/execute/instructions/memory/addressing.h"

#include <fmt/core.h>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/memory/untimed_accesses.h"

namespace heddle::sim {
namespace {

constexpr uint64_t kNearby = 1 << 20;

const char* textOf(Verb verb) {
  return verb == Verb::Reads ? "reads" : verb == Verb::Writes ? "writes" : "atomically updates";
}

std::string adviceOnOverrun(const Allocation& allocation, Address end) {
  const uint64_t overrun = end - (allocation.address + allocation.size);
  if (!allocation.isPadded || overrun > kMostPaddingBytes) return "";
  return fmt::format(
      " (to run it anyway, give --allow-overrun at least {} bytes, or more for later accesses, "
      "such as 1MiB)",
      overrun);
}

std::string whyNotGlobal(const DeviceMemory& memory, Address address, uint64_t bytes) {
  const Allocation* freed = memory.findReleased(address);
  if (freed != nullptr && memory.find(address) == nullptr) {
    return fmt::format("out of bounds: offset {} of an allocation of {} bytes that has been freed",
                       address - freed->address, freed->size);
  }
  const Allocation* before = memory.findBefore(address);
  if (before != nullptr && address - before->address < before->size + kNearby) {
    return fmt::format("out of bounds: offset {} of the allocation of {} bytes at {:#x}{}",
                       address - before->address, before->size, before->address,
                       adviceOnOverrun(*before, address + bytes));
  }
  if (address < kNearby) return "out of bounds: a null pointer";
  return "out of bounds: outside any allocation";
}

std::string whyMissing(const Warp& warp, StateSpace space, uint64_t address, uint64_t bytes) {
  const Grid& grid = *warp.block->grid;
  switch (space) {
    case StateSpace::Global:
      return whyNotGlobal(grid.device.memory, address, bytes);
    case StateSpace::Local:
      return fmt::format("{}: a thread has {} bytes of local memory",
                         grid.program().growsStack ? "a stack overflow" : "out of bounds",
                         grid.localBytes);
    case StateSpace::Const:
      return fmt::format("out of bounds: the module has {} bytes of constants",
                         grid.program().constantBankBytes);
    case StateSpace::Param:
      return fmt::format("out of bounds: the kernel has {} bytes of parameters",
                         grid.launch().parameters.size());
    default:
      return fmt::format("out of bounds: a block's {} bytes of shared memory start at {:#x}",
                         grid.sharedBytes - grid.config().shared.reservedPerBlock,
                         grid.config().shared.reservedPerBlock);
  }
}

[[noreturn]] void refuse(const Warp& warp, const Uop& uop, unsigned lane, FaultKind kind, Verb verb,
                         StateSpace space, uint64_t address, uint64_t bytes,
                         const std::string& why) {
  warp.fault(uop, lane, kind,
             fmt::format("{} {} bytes at {} address {:#x}, which is {}", textOf(verb), bytes,
                         isa::name(space), address, why));
}

// Addresses with the same value here can share a Spread.
uint64_t regionOf(const Warp& warp, StateSpace space, uint64_t address) {
  narrow(space, address);
  if (space != StateSpace::Global) {
    return static_cast<uint64_t>(space) << 32 | address >> kClusterRankShift;
  }
  const Allocation* allocation = warp.processor->allocationAt(address, 0);
  return allocation == nullptr ? 0 : allocation->address;
}

}  // namespace

bool findRarePlace(Warp& warp, StateSpace space, uint64_t address, uint64_t bytes, Place& place) {
  Grid& grid = *warp.block->grid;
  place = {.space = space, .address = address};
  switch (space) {
    case StateSpace::Local: {
      if (address + bytes > grid.localBytes) return false;
      const size_t words = (address + bytes + 3) / 4;
      if (warp.local.size() < words) warp.local.resize(words);
      return true;
    }
    case StateSpace::Param: {
      std::vector<std::byte>& parameters = grid.result.launch.parameters;
      if (address + bytes > parameters.size()) return false;
      place.host = parameters.data() + address;
      place.isWritable = false;
      return true;
    }
    case StateSpace::Const: {
      const Address bank = grid.program().constantBank;
      const Allocation* allocation = warp.processor->allocationAt(bank, 0);
      if (address + bytes > grid.program().constantBankBytes || allocation == nullptr) return false;
      place.host = allocation->hostAt(bank + address);
      place.isWritable = false;
      return true;
    }
    default: {
      const std::vector<Block*>& blocks = warp.block->cluster->blocks;
      const uint64_t rankPlusOne = address >> kClusterRankShift;
      address &= (1U << kClusterRankShift) - 1;
      if (rankPlusOne > blocks.size() || address + bytes > grid.sharedBytes) return false;
      Block* owner = rankPlusOne == 0 ? warp.block : blocks[rankPlusOne - 1];
      place = {StateSpace::Shared, owner->sharedMemory() + address, address, owner};
      return true;
    }
  }
}

Place requirePlace(Warp& warp, const Uop& uop, unsigned lane, StateSpace space, uint64_t address,
                   uint64_t bytes, uint64_t alignment, Verb verb) {
  narrow(space, address);
  const auto fail = [&](FaultKind kind, const std::string& why) {
    refuse(warp, uop, lane, kind, verb, space, address, bytes, why);
  };
  Place place;
  if (!findPlace(warp, uop, space, address,
                 alignment == 4 ? bytesThatMustExist(bytes, verb) : bytes, place)) {
    const bool overflows = space == StateSpace::Local && warp.block->grid->program().growsStack;
    fail(overflows ? FaultKind::StackOverflow : FaultKind::IllegalAddress,
         whyMissing(warp, space, address, bytes));
  }
  if ((address & (alignment - 1)) != 0) {
    fail(FaultKind::MisalignedAddress, fmt::format("misaligned: not a multiple of {}", alignment));
  }
  if (verb != Verb::Reads && !place.isWritable) fail(FaultKind::IllegalAddress, "read-only");
  if (verb == Verb::Updates && space == StateSpace::Local) {
    fail(FaultKind::IllegalAddress, "not global or shared memory");
  }
  if (space == StateSpace::Global || space == StateSpace::Const) {
    if (verb == Verb::Reads) warp.processor->noteRead(place.host, bytes);
    if (verb != Verb::Reads) warp.processor->noteWrite(place.host, bytes);
  }
  return place;
}

Place requireShared(Warp& warp, const Uop& uop, unsigned lane, StateSpace space, uint64_t address,
                    uint64_t bytes, uint64_t alignment, Verb verb) {
  const bool isOwnOnly = space == StateSpace::Shared;
  narrow(space, address);
  if (space != StateSpace::Shared && space != StateSpace::SharedCluster) {
    refuse(warp, uop, lane, FaultKind::IllegalAddress, verb, space, address, bytes,
           "not shared memory");
  }
  const Place place = requirePlace(warp, uop, lane, space, address, bytes, alignment, verb);
  if (isOwnOnly && place.owner != warp.block) {
    refuse(warp, uop, lane, FaultKind::IllegalAddress, verb, space, address, bytes,
           "in another block, and needs .shared::cluster");
  }
  return place;
}

void locateSome(Warp& warp, const Uop& uop, const AddressUse& use, LaneMask lanes, Spread& spread) {
  const auto keyOf = [&](unsigned lane) {
    const uint64_t address = addressOf(warp, uop, lane, use.space, use.source, use.offset);
    requirePlace(warp, uop, lane, use.space, address, use.bytes, use.bytes, use.verb);
    const bool wide = ThreadAccess::addressWidth(use.space) == 2;
    return std::pair(regionOf(warp, use.space, address),
                     wide ? sourceWord(warp, uop, use.source + 1, lane) : 0);
  };
  const auto first = keyOf(firstLane(lanes));
  LaneMask together = 0;
  forEachLane(lanes, [&](unsigned lane) { together |= LaneMask{keyOf(lane) == first} << lane; });
  locateAll<PortableLanes>(warp, uop, use, together, spread);
}

void watchAccess(Warp& warp, const Uop& uop, const Spread& spread, const Touch& touch) {
  Processor& processor = *warp.processor;
  if (processor.checks) Checker::of(warp).access(warp, uop, spread, touch);
  if (warp.spin.wantsAccesses() && uop.destinationCount != 0)
    warp.spin.noteRead(warp, spread, touch.use != Use::Read);
  // An atomic notes its own lines, with their passes.
  if (notesUntimedAccesses(processor) && !isAtomic(touch.use)) {
    noteUntimedAccess(warp, spread, isRead(touch.use) ? AccessKind::Load : AccessKind::Store,
                      isStrongWrite(touch.use));
  }
  if (!processor.recordsLanes) return;
  forEachLane(spread.lanes, [&](unsigned lane) {
    processor.laneAccesses.push_back({spread.place.address + spread.offsets[lane],
                                      static_cast<uint8_t>(lane),
                                      static_cast<uint8_t>(spread.bytes), spread.place.space});
  });
}

}  // namespace heddle::sim
