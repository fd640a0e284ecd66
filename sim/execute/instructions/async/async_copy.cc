#include <fmt/core.h>

#include <cstring>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/async/signalled_copies.h"
#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/instructions/memory/ranges.h"
#include "sim/execute/instructions/memory/reduction.h"
#include "sim/execute/warps/pending_copies.h"

// Asynchronous copies other than tensor copies. Each is checked and timed as it issues, and leaves
// a Transfer that moves its data when the program waits for it.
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

// The data of a cp.async, which each lane copies from global to shared memory.
class LaneCopies final : public Transfer {
 public:
  LaneCopies(const Uop& uop, Block& block, uint32_t size) : uop_(uop), block_(block), size_(size) {}

  Address from(unsigned lane) const {
    return (Address{high[lane]} << 32 | low[lane]) + uop_.offsets[1];
  }

  // What the source lacks is filled with zeros.
  [[gnu::noinline]] void read(Warp& warp, unsigned lane, std::byte* data) const {
    const uint32_t bytes = sourceBytes[lane];
    std::memset(data + bytes, 0, size_ - bytes);
    if (bytes == 0) return;
    RangeAccess{warp, uop_, lane}.peek(
        requirePlace(warp, uop_, lane, StateSpace::Global, from(lane), bytes, size_, Verb::Reads),
        data, bytes);
  }

  void land(Warp& warp, LaneMask lanes) override {
    std::byte* shared = block_.sharedMemory();
    const LaneMask plain = lanes & whole;
    // The host may have released the source meanwhile, so it is found again.
    const Allocation* source =
        plain == 0 ? nullptr
                   : warp.processor->allocationAt(from(firstLane(plain)), warp.indexOf(uop_));
    if (source != nullptr && source->size >= size_) {
      lanes &= ~plain;
      lanes |= size_ == 16  ? copyFrom<16>(*source, *warp.processor, plain)
               : size_ == 8 ? copyFrom<8>(*source, *warp.processor, plain)
                            : copyFrom<4>(*source, *warp.processor, plain);
    }
    forEachLane(lanes, [&](unsigned lane) { read(warp, lane, shared + to[lane]); });
  }

  // These are the two words of each lane's address in global memory.
  std::array<uint32_t, kWarpSize> low;
  std::array<uint32_t, kWarpSize> high;
  std::array<uint32_t, kWarpSize> to;
  std::array<uint8_t, kWarpSize> sourceBytes;
  LaneMask whole = 0;  // These lanes copy the whole size.

 private:
  // Returns the lanes that it has left out: those in another allocation, and those in a line to
  // which the SM has yet to commit a write.
  template <size_t kBytes>
  LaneMask copyFrom(const Allocation& allocation, const Processor& processor,
                    LaneMask lanes) const {
    const Allocation source = allocation;
    std::byte* shared = block_.sharedMemory();
    const Address origin = source.address - uop_.offsets[1];
    const bool isWatched = processor.tracker != nullptr || !processor.log.empty();
    LaneMask left = 0;
    forEachLane(lanes, [&](unsigned lane) {
      const uint64_t offset = (Address{high[lane]} << 32 | low[lane]) - origin;
      if (offset > source.size - kBytes ||
          (isWatched && processor.log.holds((source.physical + offset) / kLineBytes))) {
        left |= 1U << lane;
        return;
      }
      if (isWatched) processor.noteRead(source.host + offset, kBytes);
      std::memcpy(shared + to[lane], source.host + offset, kBytes);
    });
    return left;
  }

  const Uop& uop_;
  Block& block_;
  uint32_t size_;
};

// cp.async [to], [from], size {, size of the source, or a predicate that makes it 0}
struct ThreadCopy {
  static constexpr unsigned kFrom = 1;
  static constexpr unsigned kSize = 3;
  static constexpr unsigned kSourceSize = 4;

  template <class Lanes>
  static void findSourceSizes(Row& sizes, const Warp& warp, const Uop& uop, uint32_t size) {
    const Operand limit =
        uop.sourceCount > kSourceSize ? uop.source(kSourceSize) : Operand::predicate(0, true);
    if (!limit.isPredicate()) return Lanes::copy(sizes, warp.row(limit));
    Lanes::expand(sizes, ~warp.predicate(limit));
    for (uint32_t& word : sizes.lane) word &= size;
  }

  // For a lane that copies less than the whole size, or asks for more.
  [[gnu::noinline]] static void startPart(const Site& site, const LaneCopies& copies,
                                          uint32_t asked, const Stamp& stamp) {
    const auto& [warp, uop, lane] = site;
    const uint32_t size = sourceWord(warp, uop, kSize, 0);
    if (asked > size && warp.processor->checks) {
      Checker::of(warp).report(
          site, FindingKind::Misuse,
          fmt::format("copies {} bytes from a source of {}, which must not be more", size, asked));
    }
    const uint32_t bytes = copies.sourceBytes[lane];
    RangeAccess{warp, uop, lane, detailOf<CopyDetail>(uop).skipsL1}.start(
        requirePlace(warp, uop, lane, StateSpace::Global, copies.from(lane), bytes, size,
                     Verb::Reads),
        bytes, {.use = Use::Read, .stamp = stamp});
  }

  [[gnu::noinline]] static void checkWrite(Warp& warp, const Uop& uop, const Spread& spread,
                                           const LaneCopies& copies, const Stamp& stamp) {
    std::array<std::byte, kWarpSize * 16> values;
    forEachLane(spread.lanes,
                [&](unsigned lane) { copies.read(warp, lane, &values[lane * spread.bytes]); });
    Checker::of(warp).access(warp, uop, spread,
                             {.use = Use::Write, .values = values.data(), .stamp = stamp});
  }

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    Processor& processor = *warp.processor;
    const uint32_t size = sourceWord(warp, uop, kSize, 0);
    const Stamp stamp =
        processor.checks ? Checker::of(warp).issue(warp, Checker::Queue::Copies) : Stamp{};
    auto copies = std::make_unique<LaneCopies>(uop, *warp.block, size);
    Row asked;
    Row isWhole;
    findSourceSizes<Lanes>(asked, warp, uop, size);
    const Row& low = warp.row(uop.source(kFrom));
    const Row& high = warp.row(uop.source(kFrom + 1));
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      isWhole[lane] = asked[lane] == size ? kAllLanes : 0;
    std::memcpy(copies->low.data(), &low, sizeof low);
    std::memcpy(copies->high.data(), &high, sizeof high);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      copies->sourceBytes[lane] = std::min(asked[lane], size);
    const LaneMask whole = copies->whole = lanes & Lanes::signs(isWhole);
    forEachLane(lanes & ~whole, [&](unsigned lane) {
      if (asked[lane] != 0) startPart({warp, uop, lane}, *copies, asked[lane], stamp);
    });

    const auto startReads = [&](const Spread& spread) {
      if (processor.checks)
        Checker::of(warp).access(warp, uop, spread, {.use = Use::Read, .stamp = stamp});
      if (!processor.listsLines) return;
      const bool skipsL1 = detailOf<CopyDetail>(uop).skipsL1;
      LineIndices unused;
      chargeGlobal(processor, spread,
                   skipsL1 ? LineAccess::Kind::UncachedLoad : LineAccess::Kind::Load, unused);
    };
    if (whole != 0) {
      forEachSpread<Lanes>(warp, uop,
                           {StateSpace::Global, size, Verb::Reads, kFrom, uop.offsets[1]}, whole,
                           startReads);
    }

    const auto startWrites = [&](const Spread& spread) {
      if (spread.place.owner != warp.block) {
        warp.fault(uop, firstLane(spread.lanes), FaultKind::IllegalAddress,
                   "cp.async cannot write to another block's shared memory");
      }
      if (processor.checks) checkWrite(warp, uop, spread, *copies, stamp);
      if (processor.timed) chargeShared(warp, spread, bankPasses(spread, processor.banks));
      const auto start = static_cast<uint32_t>(spread.place.address);
      if (spread.lanes == lanes) {
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
          copies->to[lane] = start + spread.offsets[lane];
      } else {
        forEachLane(spread.lanes,
                    [&](unsigned lane) { copies->to[lane] = start + spread.offsets[lane]; });
      }
    };
    forEachSpread<Lanes>(warp, uop, {StateSpace::Shared, size, Verb::Writes, 0, uop.offsets[0]},
                         lanes, startWrites);
    // The data goes straight to shared memory, without a pass of its own through the L1.
    processor.request.l1Passes = 0;
    processor.request.group = AsyncKind::Copy;
    PendingCopies::of(*warp.block).add(warp, AsyncKind::Copy, lanes, std::move(copies));
  }
};

// The data of a bulk copy, or of st.async or red.async, which have it from the start.
class RangeCopy final : public Transfer {
 public:
  // The host may release global memory meanwhile, so that end is found again by its address.
  struct End {
    Place place;
    Address address = 0;
  };
  // The receivers of a multicast share `data`, since the source is read only once.
  RangeCopy(const Site& site, const End& from, const End& to, uint32_t bytes, SharedBytes data)
      : uop_(site.uop),
        lane_(site.lane),
        from_(from),
        to_(to),
        bytes_(bytes),
        data_(std::move(data)) {}

  void readSource(Warp& warp) override {
    if (!data_->empty()) return;
    data_->resize(bytes_);
    RangeAccess{warp, uop_, lane_}.peek(find(warp, from_, Verb::Reads), data_->data(), bytes_);
  }

  void land(Warp& warp, LaneMask /*lanes*/) override {
    readSource(warp);
    const Reduction reduction = detailOf<CopyDetail>(uop_).reduction;
    landBytes(warp, find(warp, to_, Verb::Writes), *data_,
              reduction.exists() ? reduction.functionFor(to_.place.space) : nullptr,
              reduction.bytes());
  }

 private:
  Place find(Warp& warp, const End& end, Verb verb) const {
    if (end.place.space != StateSpace::Global) return end.place;
    return requirePlace(warp, uop_, lane_, StateSpace::Global, end.address, bytes_, 1, verb);
  }

  const Uop& uop_;
  unsigned lane_;
  End from_;
  End to_;
  uint32_t bytes_;
  SharedBytes data_;
};

Touch arrivalOf(const Uop& uop, const Stamp& stamp) {
  return {.use = detailOf<CopyDetail>(uop).reduction.exists() ? Use::Accumulation : Use::Write,
          .stamp = stamp};
}

RangeCopy::End bulkEnd(const Site& site, StateSpace space, unsigned source, int32_t offset,
                       uint32_t bytes, Verb verb) {
  const auto& [warp, uop, lane] = site;
  const Address address = addressOf(warp, uop, lane, space, source, offset);
  const auto require = space == StateSpace::Global ? requirePlace : requireShared;
  return {require(warp, uop, lane, space, address, bytes, kBulkAlignment, verb), address};
}

// cp{.reduce}.async.bulk [to], [from], size {, [mbarrier]} {, multicast mask}
void bulkCopy(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<CopyDetail>(uop);
  const unsigned fromSource = ThreadAccess::addressWidth(detail.toSpace());
  const unsigned sizeSource = fromSource + ThreadAccess::addressWidth(detail.fromSpace());
  warp.processor->request.group = AsyncKind::Bulk;
  forEachLane(lanes, [&](unsigned lane) {
    const Site site{warp, uop, lane};
    const uint32_t bytes = sourceWord(warp, uop, sizeSource, lane);
    if (bytes % kBulkAlignment != 0) {
      warp.fault(uop, lane, FaultKind::IllegalInstruction,
                 fmt::format("a bulk copy's size must be a multiple of 16 bytes, not {}", bytes));
    }
    if (bytes == 0) return;
    const RangeCopy::End to =
        bulkEnd(site, detail.toSpace(), 0, uop.offsets[0], bytes, Verb::Writes);
    const RangeCopy::End from =
        bulkEnd(site, detail.fromSpace(), fromSource, uop.offsets[1], bytes, Verb::Reads);
    const RangeAccess access{warp, uop, lane, true};
    const auto data = std::make_shared<std::vector<std::byte>>();
    if (!detail.signals) {
      const auto [read, write] = bulkStoreTouches(warp, detail.reduction.exists());
      access.start(from.place, bytes, read);
      access.start(to.place, bytes, write);
      PendingCopies::of(*warp.block)
          .add(warp, AsyncKind::Bulk, 1U << lane,
               std::make_unique<RangeCopy>(site, from, to, bytes, data));
      return;
    }
    const Place barrier =
        requireShared(warp, uop, lane, detail.toSpace(),
                      sourceWord(warp, uop, sizeSource + 1, lane), 8, 8, Verb::Updates);
    const std::optional<uint32_t> mask =
        detail.multicasts ? std::optional(sourceWord(warp, uop, sizeSource + 2, lane))
                          : std::nullopt;
    const Stamp stamp = sendToReceivers(
        site, {to.place, barrier, mask, bytes}, [&](const Place& place, const Stamp& arrival) {
          access.start(place, bytes, arrivalOf(uop, arrival));
          return std::make_unique<RangeCopy>(site, from, RangeCopy::End{place}, bytes, data);
        });
    access.start(from.place, bytes, {.use = Use::Read, .stamp = stamp});
  });
}

// st.async and red.async [to], value, [mbarrier]
void remoteWrite(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<CopyDetail>(uop);
  const StateSpace space = detail.toSpace();
  const unsigned valueSource = ThreadAccess::addressWidth(space);
  const uint32_t bytes = detail.reduction.bytes();
  forEachLane(lanes, [&](unsigned lane) {
    const Site site{warp, uop, lane};
    const auto data = std::make_shared<std::vector<std::byte>>(bytes);
    for (unsigned word = 0; word < bytes / 4; ++word)
      std::memcpy(&(*data)[4 * word], &warp.row(uop.source(valueSource + word))[lane], 4);
    const Place to =
        requireShared(warp, uop, lane, space, addressOf(warp, uop, lane, space, 0, uop.offsets[0]),
                      bytes, bytes, Verb::Writes);
    const Place barrier =
        requireShared(warp, uop, lane, space,
                      addressOf(warp, uop, lane, space, valueSource + bytes / 4, uop.offsets[1]), 8,
                      8, Verb::Updates);
    sendToReceivers(site, {to, barrier, std::nullopt, bytes},
                    [&](const Place& place, const Stamp& arrival) {
                      RangeAccess{warp, uop, lane}.start(place, bytes, arrivalOf(uop, arrival));
                      return std::make_unique<RangeCopy>(site, RangeCopy::End{},
                                                         RangeCopy::End{place}, bytes, data);
                    });
  });
}

}  // namespace

MaybeBinding bindAsyncCopy(const BindRequest& request) {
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
