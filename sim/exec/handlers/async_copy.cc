#include <fmt/core.h>

#include <cstring>

#include "sim/exec/handlers/coalescing.h"
#include "sim/exec/handlers/ranges.h"
#include "sim/exec/handlers/reduction.h"

// The data of an asynchronous copy moves as it issues, which is one of the orders that the manual
// allows. Its completion is what takes time.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

constexpr unsigned kBulkAlignment = 16;

struct CopyDetail {
  Reduction reduction;  // its type and width also describe what st.async stores
  uint8_t to : 4 = 0;
  uint8_t from : 4 = 0;
  bool skipsL1 : 1 = false;
  bool signals : 1 = false;
  bool multicasts : 1 = false;
  uint8_t unused : 5 = 0;

  StateSpace toSpace() const { return static_cast<StateSpace>(to); }
  StateSpace fromSpace() const { return static_cast<StateSpace>(from); }
};

// cp.async [to], [from], size {, size of the source, or a predicate that makes it 0}
struct ThreadCopy {
  static constexpr unsigned kFrom = 1;
  static constexpr unsigned kSize = 3;
  static constexpr unsigned kSourceSize = 4;

  static uint32_t sourceBytes(const Warp& warp, const Uop& uop, unsigned lane, uint32_t size) {
    if (uop.sourceCount <= kSourceSize) return size;
    const Operand limit = uop.source(kSourceSize);
    if (limit.isPredicate()) return (warp.predicate(limit) >> lane & 1) != 0 ? 0 : size;
    return std::min(warp.row(limit)[lane], size);
  }

  static void copy(void* to, const void* from, uint32_t size) {
    if (size == 16) {
      std::memcpy(to, from, 16);
    } else {
      std::memcpy(to, from, size);
    }
  }

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    Processor& processor = *warp.processor;
    const bool skipsL1 = detailOf<CopyDetail>(uop).skipsL1;
    const uint32_t size = sourceWord(warp, uop, kSize, 0);
    std::array<std::array<std::byte, 16>, kWarpSize> data{};
    LaneMask whole = 0;
    forEachLane(lanes, [&](unsigned lane) {
      const uint32_t bytes = sourceBytes(warp, uop, lane, size);
      whole |= LaneMask{bytes == size} << lane;
      if (bytes == size || bytes == 0) return;
      const uint64_t address =
          addressOf(warp, uop, lane, StateSpace::Global, kFrom, uop.offsets[1]);
      const Place place =
          requirePlace(warp, uop, lane, StateSpace::Global, address, bytes, size, Verb::Reads);
      RangeAccess{warp, uop, lane, skipsL1}.read(place, data[lane].data(), bytes);
    });

    const auto gather = [&](const Spread& spread) {
      if (processor.listsLines) {
        LineIndices unused;
        chargeGlobal(processor, spread,
                     skipsL1 ? LineAccess::Kind::UncachedLoad : LineAccess::Kind::Load, unused);
      }
      forEachLane(spread.lanes, [&](unsigned lane) {
        const uint32_t offset = spread.offsets[lane];
        if (processor.log.empty()) {
          copy(data[lane].data(), spread.place.host + offset, size);
        } else {
          const Place place{StateSpace::Global, spread.place.host + offset,
                            spread.place.address + offset};
          RangeAccess{warp, uop, lane}.peek(place, data[lane].data(), size);
        }
      });
    };
    if (whole != 0)
      forEachSpread<Lanes>(
          warp, uop, {StateSpace::Global, size, Verb::Reads, kFrom, uop.offsets[1]}, whole, gather);

    forEachSpread<Lanes>(warp, uop, {StateSpace::Shared, size, Verb::Writes, 0, uop.offsets[0]},
                         lanes, [&](const Spread& spread) {
                           if (processor.checks)
                             checkAccess(warp, uop, spread, BlockChecker::Use::Write);
                           if (processor.timed)
                             chargeShared(warp, spread, bankPasses(spread, processor.banks));
                           forEachLane(spread.lanes, [&](unsigned lane) {
                             copy(spread.place.host + spread.offsets[lane], data[lane].data(),
                                  size);
                           });
                         });
    // The data goes straight to shared memory, without a pass of its own through the L1.
    processor.demand.l1Passes = 0;
    processor.demand.group = AsyncKind::Copy;
  }
};

void put(const RangeAccess& access, const Place& place, const void* data, size_t bytes,
         const Reduction& reduction) {
  if (reduction.exists()) {
    access.reduce(place, data, bytes, reduction.bytes(), reduction.functionFor(place.space));
  } else {
    access.write(place, data, bytes);
  }
}

// cp{.reduce}.async.bulk [to], [from], size {, [mbarrier]} {, multicast mask}
void bulkCopy(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<CopyDetail>(uop);
  const StateSpace toSpace = detail.toSpace();
  const StateSpace fromSpace = detail.fromSpace();
  const unsigned fromSource = MemoryAccess::addressWidth(toSpace);
  const unsigned sizeSource = fromSource + MemoryAccess::addressWidth(fromSpace);
  warp.processor->demand.group = AsyncKind::Bulk;
  forEachLane(lanes, [&](unsigned lane) {
    const uint32_t bytes = sourceWord(warp, uop, sizeSource, lane);
    if (bytes % kBulkAlignment != 0) {
      warp.fault(uop, lane, FaultKind::IllegalInstruction,
                 fmt::format("a bulk copy's size must be a multiple of 16 bytes, not {}", bytes));
    }
    if (bytes == 0) return;
    const Place to = requirePlace(warp, uop, lane, toSpace,
                                  addressOf(warp, uop, lane, toSpace, 0, uop.offsets[0]), bytes,
                                  kBulkAlignment, Verb::Writes);
    const Place from =
        requirePlace(warp, uop, lane, fromSpace,
                     addressOf(warp, uop, lane, fromSpace, fromSource, uop.offsets[1]), bytes,
                     kBulkAlignment, Verb::Reads);
    const RangeAccess access{warp, uop, lane, true};
    std::vector<std::byte>& data = warp.processor->scratch;
    data.resize(bytes);
    access.read(from, data.data(), bytes);
    if (!detail.signals) {
      put(access, to, data.data(), bytes, detail.reduction);
      return;
    }
    const Place barrier = requireShared(
        warp, uop, lane, toSpace, sourceWord(warp, uop, sizeSource + 1, lane), 8, 8, Verb::Updates);
    const uint32_t receivers = detail.multicasts
                                   ? sourceWord(warp, uop, sizeSource + 2, lane) & 0xffff
                                   : 1U << to.owner->rank;
    forEachReceiver(warp, uop, lane, receivers, [&](Block& block) {
      put(access, inBlock(to, block), data.data(), bytes, detail.reduction);
      signalWhenDone(warp, {detail.multicasts ? &block : barrier.owner,
                            static_cast<uint32_t>(barrier.address), 0, bytes});
    });
  });
}

// st.async and red.async [to], value, [mbarrier]
void remoteWrite(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<CopyDetail>(uop);
  const StateSpace space = detail.toSpace();
  const unsigned valueSource = MemoryAccess::addressWidth(space);
  const uint32_t bytes = detail.reduction.bytes();
  forEachLane(lanes, [&](unsigned lane) {
    std::array<uint32_t, 8> value{};
    for (unsigned word = 0; word < bytes / 4; ++word)
      value[word] = sourceWord(warp, uop, valueSource + word, lane);
    const Place to =
        requireShared(warp, uop, lane, space, addressOf(warp, uop, lane, space, 0, uop.offsets[0]),
                      bytes, bytes, Verb::Writes);
    const Place barrier =
        requireShared(warp, uop, lane, space,
                      addressOf(warp, uop, lane, space, valueSource + bytes / 4, uop.offsets[1]), 8,
                      8, Verb::Updates);
    put({warp, uop, lane, true}, to, value.data(), bytes, detail.reduction);
    signalWhenDone(warp, {barrier.owner, static_cast<uint32_t>(barrier.address), 0, bytes});
  });
}

}  // namespace

std::optional<Binding> bindAsyncCopy(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  CopyDetail detail{.reduction = Reduction::of(operation)};
  detail.to = static_cast<uint8_t>(operation.spaces[0]);
  detail.from = static_cast<uint8_t>(operation.spaces[1]);
  detail.skipsL1 = operation.has(Modifier::Cg);
  detail.signals = operation.has(Modifier::MbarrierCompleteTxBytes);
  detail.multicasts = operation.has(Modifier::MulticastCluster);
  // These came after Hopper.
  if (operation.modifiers.hasAny({Modifier::CpMask, Modifier::Release})) return std::nullopt;
  if (detail.reduction.exists() && detail.reduction.functionFor(StateSpace::Global) == nullptr)
    return std::nullopt;
  const bool isRemoteWrite =
      operation.opcode == Opcode::StAsync || operation.opcode == Opcode::RedAsync;
  const Handler handler = operation.opcode == Opcode::CpAsync
                              ? handlerFor<ThreadCopy>(request.level)
                          : isRemoteWrite ? remoteWrite
                                          : bulkCopy;
  return Binding{handler, Effect::Memory, packDetail(detail)};
}

}  // namespace heddle::sim
