#include <fmt/core.h>

#include <cstring>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/async/signalled_copies.h"
#include "sim/execute/instructions/async/tensor_box.h"
#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/instructions/memory/reduction.h"
#include "sim/execute/numerics/float_formats.h"
#include "sim/execute/warps/pending_copies.h"

// The TMA's copies between a box of a tensor in global memory and a tile in shared memory.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Type;
using Element = TensorMap::Element;

constexpr unsigned kChunkBytes = TensorBox::kChunkBytes;
constexpr unsigned kTileAlignment = 128;

struct TensorDetail {
  Reduction reduction;
  uint8_t rank = 0;
  bool multicasts : 1 = false;
  bool im2col : 1 = false;
  bool toOwnBlock : 1 = false;
  uint8_t unused : 5 = 0;
};

// Finds the parts of a box's rows in global memory. They nearly always lie in one allocation.
class RowFinder {
 public:
  RowFinder(const Site& site, const TensorBox& box, Verb verb)
      : site_(site), alignment_(box.map().elementBytes()), verb_(verb) {}

  // Faults unless the bytes exist.
  Place find(Address address, size_t bytes) {
    if (!known_.contains(address, bytes)) [[unlikely]]
      return findElsewhere(address, bytes);
    const uint64_t offset = address - known_.address;
    const Place place{StateSpace::Global, known_.host + offset, known_.physical + offset};
    if (verb_ == Verb::Reads) {
      site_.warp.processor->noteRead(place.host, bytes);
    } else {
      site_.warp.processor->noteWrite(place.host, bytes);
    }
    return place;
  }

 private:
  [[gnu::noinline]] Place findElsewhere(Address address, size_t bytes) {
    const auto& [warp, uop, lane] = site_;
    const Place place =
        requirePlace(warp, uop, lane, StateSpace::Global, address, bytes, alignment_, verb_);
    // The checker needs all of a Place.
    if (!warp.processor->checks) known_ = *warp.processor->allocationAt(address, warp.indexOf(uop));
    return place;
  }

  Site site_;
  Allocation known_{};
  unsigned alignment_;
  Verb verb_;
};

// Calls visit(place, offset in the box's rows, bytes) for the part of each row that is in the
// tensor, or faults.
template <class Visit>
void forEachPart(const Site& site, const TensorBox& box, Verb verb, Visit visit) {
  RowFinder finder(site, box, verb);
  box.forEachRow([&](uint64_t row, uint32_t first, uint32_t end, Address address) {
    if (first != end)
      visit(finder.find(address, end - first), row * box.rowBytes() + first, end - first);
  });
}

void startRows(const Site& site, const TensorBox& box, const Touch& touch) {
  Processor& processor = *site.warp.processor;
  TimingRequest& request = processor.request;
  const RangeAccess access{site.warp, site.uop, site.lane, true};
  const bool isPlainLoad = isRead(touch.use) && !processor.checks;
  // A row that lies past all the lines so far shares none of them, so the host need not search.
  uint64_t endLine = 0;
  for (size_t back = 1; back <= std::min(request.lines.size(), kRecentLines); ++back)
    endLine = std::max(endLine, request.lines[request.lines.size() - back].line + 1);
  forEachPart(site, box, isRead(touch.use) ? Verb::Reads : Verb::Writes,
              [&](const Place& place, size_t /*at*/, size_t bytes) {
                if (isPlainLoad && !processor.listsLines) return;
                if (isPlainLoad && place.address / kLineBytes >= endLine) {
                  chargeRange(request, place.address, bytes, {.kind = AccessKind::UncachedLoad});
                } else {
                  access.start(place, bytes, touch);
                }
                endLine = std::max(endLine, (place.address + bytes - 1) / kLineBytes + 1);
              });
  if (!processor.timed) return;
  request.sharedBytes = box.bytes();
  request.l1Passes = box.rowCount();
}

// To nearest even. Infinities and NaNs stay as they are.
void roundToTf32(std::span<std::byte> data) {
  for (size_t at = 0; at < data.size(); at += 4) {
    uint32_t bits = 0;
    std::memcpy(&bits, &data[at], 4);
    if ((bits >> 23 & 0xff) != 0xff) bits = (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
    std::memcpy(&data[at], &bits, 4);
  }
}

class TileLoad final : public Transfer {
 public:
  // The receivers of a multicast share `rows`, since the source is read only once.
  TileLoad(const Site& site, const TensorBox& box, const Place& tile, SharedBytes rows)
      : uop_(site.uop), lane_(site.lane), box_(box), tile_(tile), rows_(std::move(rows)) {}

  void land(Warp& warp, LaneMask /*lanes*/) override {
    const auto write = [&](uint64_t row, const std::byte* bytes) {
      box_.forEachChunk(tile_, row, [&](size_t at, std::byte* chunk) {
        std::memcpy(chunk, bytes + at, kChunkBytes);
      });
    };
    if (!rows_) return read(warp, write);
    const size_t rowBytes = box_.rowBytes();
    if (rows_->empty()) {
      rows_->reserve(box_.bytes());
      read(warp, [&](uint64_t /*row*/, const std::byte* bytes) {
        rows_->insert(rows_->end(), bytes, bytes + rowBytes);
      });
    }
    for (uint64_t row = 0; row < box_.rowCount(); ++row) write(row, &(*rows_)[row * rowBytes]);
  }

 private:
  // Calls visit(row, its bytes) for each row of the box.
  template <class Visit>
  void read(Warp& warp, Visit visit) const {
    const TensorMap& map = box_.map();
    const bool rounds = map.element == Element::TF32 || map.element == Element::TF32Ftz;
    const bool isAsInMemory = !rounds && warp.processor->log.empty();
    std::vector<std::byte>& copy = warp.processor->scratch;
    copy.resize(box_.rowBytes());
    RowFinder finder({warp, uop_, lane_}, box_, Verb::Reads);
    box_.forEachRow([&](uint64_t row, uint32_t first, uint32_t end, Address address) {
      if (isAsInMemory && end - first == copy.size())
        return visit(row, finder.find(address, end - first).host);
      const uint16_t fill = map.fillsWithNan ? kOutOfBoundsNan : 0;
      for (size_t at = 0; end - first != copy.size() && at < copy.size(); at += sizeof fill)
        std::memcpy(&copy[at], &fill, sizeof fill);
      if (first != end) {
        RangeAccess{warp, uop_, lane_}.peek(finder.find(address, end - first), &copy[first],
                                            end - first);
        if (rounds) roundToTf32({&copy[first], end - first});
      }
      visit(row, copy.data());
    });
  }

  const Uop& uop_;
  unsigned lane_;
  TensorBox box_;
  Place tile_;
  SharedBytes rows_;
};

class TileStore final : public Transfer {
 public:
  TileStore(const Site& site, const TensorBox& box, const Place& tile, AtomicFunction reduction)
      : uop_(site.uop), lane_(site.lane), box_(box), tile_(tile), reduction_(reduction) {}

  void readSource(Warp& /*warp*/) override {
    if (!rows_.empty()) return;
    rows_.resize(box_.bytes());
    for (uint64_t row = 0; row < box_.rowCount(); ++row) {
      std::byte* bytes = &rows_[row * box_.rowBytes()];
      box_.forEachChunk(tile_, row, [&](size_t at, const std::byte* chunk) {
        std::memcpy(bytes + at, chunk, kChunkBytes);
      });
    }
  }

  void land(Warp& warp, LaneMask /*lanes*/) override {
    readSource(warp);
    forEachPart(
        {warp, uop_, lane_}, box_, Verb::Writes, [&](const Place& place, size_t at, size_t bytes) {
          landBytes(warp, place, {&rows_[at], bytes}, reduction_, box_.map().elementBytes());
        });
  }

 private:
  const Uop& uop_;
  unsigned lane_;
  TensorBox box_;
  Place tile_;
  AtomicFunction reduction_;  // null for a plain store
  std::vector<std::byte> rows_;
};

AtomicFunction reductionFor(const Site& site, const TensorMap& map) {
  Reduction reduction = detailOf<TensorDetail>(site.uop).reduction;
  if (!reduction.exists()) return nullptr;
  constexpr std::array kTypes{Type::U8,   Type::U16, Type::U32, Type::S32, Type::U64,
                              Type::S64,  Type::F16, Type::F32, Type::F32, Type::F64,
                              Type::BF16, Type::F32, Type::F32};
  reduction.type = kTypes[static_cast<unsigned>(map.element)];
  const AtomicFunction function = reduction.functionFor(StateSpace::Global);
  if (function == nullptr) {
    site.warp.fault(
        site.uop, site.lane, FaultKind::IllegalInstruction,
        fmt::format("cannot use the tensor map: this reduction does not take {} elements",
                    isa::name(reduction.type)));
  }
  return function;
}

// [tile], [map, coordinates], [mbarrier] {, im2col offsets} {, multicast mask}
void loadTile(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<TensorDetail>(uop);
  const unsigned barrierSource = 3 + detail.rank;
  const TensorBox::Operands operands{
      .mapSource = 1,
      .mapOffset = uop.offsets[1],
      .rank = detail.rank,
      .im2col = detail.im2col,
      .firstFilterOffset = barrierSource + 1,
      .filterOffsets = uop.sourceCount - barrierSource - (detail.multicasts ? 2 : 1)};
  const StateSpace space = detail.toOwnBlock ? StateSpace::Shared : StateSpace::SharedCluster;
  forEachLane(lanes, [&](unsigned lane) {
    const Site site{warp, uop, lane};
    const TensorBox box(site, operands);
    const Place tile =
        requireShared(warp, uop, lane, space, addressOf(warp, uop, lane, space, 0, uop.offsets[0]),
                      box.tileBytes(), kTileAlignment, Verb::Writes);
    const Place barrier = requireShared(
        warp, uop, lane, space, sourceWord(warp, uop, barrierSource, lane), 8, 8, Verb::Updates);
    const std::optional<uint32_t> mask =
        detail.multicasts ? std::optional(sourceWord(warp, uop, uop.sourceCount - 1, lane))
                          : std::nullopt;
    const SharedBytes rows = mask ? std::make_shared<std::vector<std::byte>>() : nullptr;
    const Stamp stamp =
        sendToReceivers(site, {tile, barrier, mask, static_cast<uint32_t>(box.bytes())},
                        [&](const Place& to, const Stamp& arrival) {
                          if (warp.processor->checks)
                            Checker::of(warp).access(site, to, 0, box.tileBytes(),
                                                     {.use = Use::Write, .stamp = arrival});
                          return std::make_unique<TileLoad>(site, box, to, rows);
                        });
    startRows(site, box, {.use = Use::Read, .stamp = stamp});
  });
}

// Returns those of `lanes` whose operands are all the same as one lane's.
LaneMask lanesLike(const Warp& warp, const Uop& uop, LaneMask lanes, unsigned lane) {
  for (unsigned source = 0; source < uop.sourceCount; ++source) {
    const Row& row = warp.row(uop.source(source));
    forEachLane(lanes,
                [&](unsigned other) { lanes ^= LaneMask{row[other] != row[lane]} << other; });
  }
  return lanes;
}

// [map, coordinates], [tile]
void storeTile(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<TensorDetail>(uop);
  warp.processor->request.group = AsyncKind::Bulk;
  while (lanes != 0) {
    const unsigned lane = firstLane(lanes);
    // The machine makes a store once for all the lanes that have its operands, and a reduction once
    // for each, as in the code that ptxas emits.
    const LaneMask together =
        detail.reduction.exists() ? 1U << lane : lanesLike(warp, uop, lanes, lane);
    lanes &= ~together;
    const Site site{warp, uop, lane};
    const TensorBox box(site, {.mapOffset = uop.offsets[0],
                               .rank = detail.rank,
                               .im2col = detail.im2col,
                               .stores = true});
    const uint64_t address =
        addressOf(warp, uop, lane, StateSpace::Shared, uop.sourceCount - 1, uop.offsets[1]);
    const Place tile = requireShared(warp, uop, lane, StateSpace::Shared, address, box.tileBytes(),
                                     kTileAlignment, Verb::Reads);
    const AtomicFunction reduction = reductionFor(site, box.map());
    const auto [read, write] = bulkStoreTouches(warp, reduction != nullptr);
    if (warp.processor->checks) Checker::of(warp).access(site, tile, 0, box.tileBytes(), read);
    startRows(site, box, write);
    PendingCopies::of(*warp.block)
        .add(warp, AsyncKind::Bulk, together,
             std::make_unique<TileStore>(site, box, tile, reduction));
  }
}

}  // namespace

MaybeBinding bindTensorCopy(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  // These came after Hopper.
  if (operation.modifiers.hasAny({Modifier::TileGather4, Modifier::TileScatter4, Modifier::Im2colW,
                                  Modifier::Im2colW128, Modifier::CtaGroup2})) {
    return std::nullopt;
  }
  const Modifier dimensions = operation.modifiers.firstOf(
      {Modifier::Dim1d, Modifier::Dim2d, Modifier::Dim3d, Modifier::Dim4d, Modifier::Dim5d});
  TensorDetail detail{.reduction = Reduction::of(operation)};
  detail.rank = static_cast<unsigned>(dimensions) - static_cast<unsigned>(Modifier::Dim1d) + 1;
  detail.multicasts = operation.has(Modifier::MulticastCluster);
  detail.im2col = operation.modifiers.hasAny({Modifier::Im2col, Modifier::Im2colNoOffs});
  detail.toOwnBlock = operation.space() == StateSpace::Shared;
  return Binding{operation.space() == StateSpace::Global ? storeTile : loadTile, Effect::Memory,
                 packDetail(detail)};
}

}  // namespace heddle::sim
