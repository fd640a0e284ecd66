#include "sim/execute/instructions/memory/thread_access.h"

#include <fmt/core.h>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/instructions/memory/ranges.h"
#include "sim/execute/warps/pending_copies.h"

namespace heddle::sim {
namespace {

Place placeOf(WarpRegisters& registers, const Uop& uop, unsigned lane, Address address,
              size_t bytes, Verb verb) {
  return requirePlace(Warp::of(registers), uop, lane, StateSpace::Generic, address, bytes, 1, verb);
}

}  // namespace

Address ThreadAccess::address(unsigned lane, StateSpace space, unsigned source,
                              unsigned offset) const {
  const Warp& warp = Warp::of(registers_);
  const uint64_t address = addressOf(warp, uop_, lane, space, source, uop_.offsets[offset]);
  // An address past its window must not land in the next.
  const uint64_t inWindow = std::min(address, kWindowBytes - 1);
  switch (space) {
    case StateSpace::Shared:
    case StateSpace::SharedCluster:
      return kSharedWindow + inWindow;
    case StateSpace::Local:
      return kLocalWindow + inWindow;
    case StateSpace::Param:
      return kParameterWindow + inWindow;
    case StateSpace::Const:
      return warp.block->grid->program().constantBank + address;
    default:
      return address;
  }
}

void ThreadAccess::read(unsigned lane, Address address, void* to, size_t bytes) const {
  RangeAccess{Warp::of(registers_), uop_, lane}.read(
      placeOf(registers_, uop_, lane, address, bytes, Verb::Reads), to, bytes);
}

void ThreadAccess::peek(unsigned lane, Address address, void* to, size_t bytes) const {
  RangeAccess{Warp::of(registers_), uop_, lane}.peek(
      placeOf(registers_, uop_, lane, address, bytes, Verb::Reads), to, bytes);
}

void ThreadAccess::write(unsigned lane, Address address, const void* from, size_t bytes) const {
  RangeAccess{Warp::of(registers_), uop_, lane}.write(
      placeOf(registers_, uop_, lane, address, bytes, Verb::Writes), from, bytes);
}

void ThreadAccess::reduce(unsigned lane, Address address, const void* from, size_t bytes,
                          size_t elementBytes, AtomicFunction update) const {
  requireAlignment(lane, address, elementBytes);
  const Place place = placeOf(registers_, uop_, lane, address, bytes, Verb::Updates);
  RangeAccess{Warp::of(registers_), uop_, lane}.reduce(place, from, bytes, elementBytes, update);
}

std::span<std::byte> ThreadAccess::shared(unsigned lane, Address address, size_t bytes,
                                          bool writes) const {
  Warp& warp = Warp::of(registers_);
  const Place place = requireShared(warp, uop_, lane, StateSpace::Generic, address, bytes, 1,
                                    writes ? Verb::Writes : Verb::Reads);
  if (warp.processor->checks) {
    Checker::of(warp).access({warp, uop_, lane}, place, 0, bytes,
                             {.use = writes ? Use::Write : Use::Read, .needsDefined = false});
  }
  return {place.host, bytes};
}

Stamp ThreadAccess::startProduct() const {
  const Warp& warp = Warp::of(registers_);
  return warp.processor->checks ? Checker::of(warp).issue(warp, Checker::Queue::Matrices) : Stamp{};
}

const std::byte* ThreadAccess::operandLines(unsigned lane, std::span<const uint32_t> addresses,
                                            size_t lineBytes, const Stamp& product) const {
  Warp& warp = Warp::of(registers_);
  const auto [lowest, highest] = std::ranges::minmax(addresses);
  const Place place = requireShared(warp, uop_, lane, StateSpace::Shared, lowest,
                                    highest - lowest + lineBytes, 1, Verb::Reads);
  for (const uint32_t address : addresses.first(warp.processor->checks ? addresses.size() : 0)) {
    Checker::of(warp).access({warp, uop_, lane}, place, address - lowest, lineBytes,
                             {.use = Use::Read, .stamp = product});
  }
  return warp.block->sharedMemory();
}

void ThreadAccess::chargeShared(uint32_t passes, uint32_t ideal) const {
  TimingRequest& request = Warp::of(registers_).processor->request;
  request.sharedPasses += passes;
  request.idealSharedPasses += ideal;
}

void ThreadAccess::chargeShared(const Row& addresses, LaneMask lanes, unsigned bytes) const {
  Warp& warp = Warp::of(registers_);
  if (!warp.processor->timed) return;
  Spread spread;
  spread.lanes = lanes;
  spread.bytes = bytes;
  uint32_t lowest = 0;
  if (!measure<PortableLanes>(addresses, 0, spread, lowest)) return;
  spread.place = {.address = lowest, .owner = warp.block};
  sim::chargeShared(warp, spread, bankPasses(spread, warp.processor->banks));
}

void ThreadAccess::requireAlignment(unsigned lane, Address address, size_t alignment) const {
  if (address % alignment == 0) return;
  StateSpace space = StateSpace::Generic;
  narrow(space, address);
  fault(lane, FaultKind::MisalignedAddress,
        fmt::format("uses {} address {:#x}, which is misaligned: not a multiple of {}",
                    isa::name(space), address, alignment));
}

void ThreadAccess::fault(unsigned lane, FaultKind kind, const std::string& message) const {
  Warp::of(registers_).fault(uop_, lane, kind, message);
}

unsigned ThreadAccess::warpInBlock() const { return Warp::of(registers_).index; }

}  // namespace heddle::sim
