#include <algorithm>

#include "sim/execute/instructions/handlers.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/out_of_turn.h"

namespace heddle::sim {
namespace {

using isa::SpecialRegister;

struct SpecialDetail {
  SpecialRegister which = SpecialRegister::Tid;
  uint8_t index = 0;
  uint16_t unused = 0;
};

// Where cooperative groups keep the state of tiles that span warps.
constexpr uint32_t kReservedScratchOffset = 0x100;

uint32_t along(const Dim3& extent, unsigned axis) { return axis < 3 ? extent[axis] : 0; }

uint64_t roundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

uint64_t nanoseconds(const Warp& warp) {
  return static_cast<uint64_t>(static_cast<double>(warp.processor->now) * 1e9 /
                               static_cast<double>(warp.block->grid->config().sm.clock));
}

uint64_t sharedSize(const Grid& grid) {
  const SharedMemoryConfig& shared = grid.config().shared;
  return roundUp(grid.sharedBytes - shared.reservedPerBlock, shared.granule);
}

[[gnu::noinline]] uint64_t uniformValue(const Warp& warp, SpecialRegister which, unsigned index) {
  const Block& block = *warp.block;
  const Grid& grid = *block.grid;
  const GpuConfig& config = grid.config();
  switch (which) {
    case SpecialRegister::Ntid:
      return along(grid.launch().block, index);
    case SpecialRegister::Warpid:
      return warp.index;
    case SpecialRegister::Nwarpid:
      return config.sm.maxThreads / kWarpSize;
    case SpecialRegister::Ctaid:
      return along(block.index, index);
    case SpecialRegister::Nctaid:
      return along(grid.launch().grid, index);
    case SpecialRegister::Smid:
      return block.smIndex;
    case SpecialRegister::Nsmid:
      return config.sm.count;
    case SpecialRegister::Gridid:
      return grid.result.id + 1;
    case SpecialRegister::IsExplicitCluster:
      return grid.launch().cluster.has_value();
    case SpecialRegister::Clusterid:
      return along(block.cluster->index, index);
    case SpecialRegister::Nclusterid:
      return along(grid.clusters, index);
    case SpecialRegister::ClusterCtaid:
      return along(positionIn(grid.clusterShape, block.rank), index);
    case SpecialRegister::ClusterNctaid:
      return along(grid.clusterShape, index);
    case SpecialRegister::ClusterCtarank:
      return block.rank;
    case SpecialRegister::ClusterNctarank:
      return grid.blocksPerCluster;
    case SpecialRegister::Clock:
    case SpecialRegister::Clock64:
      return warp.processor->now;
    case SpecialRegister::ClockHi:
      return warp.processor->now >> 32;
    case SpecialRegister::Globaltimer:
    case SpecialRegister::GlobaltimerLo:
      return nanoseconds(warp);
    case SpecialRegister::GlobaltimerHi:
      return nanoseconds(warp) >> 32;
    case SpecialRegister::Envreg:
      // Cooperative groups find the grid's workspace here, high word first.
      return index == 1 ? grid.workspace >> 32 : index == 2 ? grid.workspace : 0;
    case SpecialRegister::ReservedSmemOffsetEnd:
    case SpecialRegister::ReservedSmemOffsetCap:
      return config.shared.reservedPerBlock;
    case SpecialRegister::ReservedSmemOffset:
      return index * kReservedScratchOffset;
    case SpecialRegister::TotalSmemSize:
      return sharedSize(grid);
    case SpecialRegister::AggrSmemSize:
      return sharedSize(grid) + config.shared.reservedPerBlock;
    case SpecialRegister::DynamicSmemSize:
      return grid.launch().dynamicSharedBytes;
    default:
      return 0;  // performance counters, which are off, and the fourth element of %tid
  }
}

struct ReadUniform {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    const auto detail = detailOf<SpecialDetail>(uop);
    if (uop.effect == Effect::Control) {
      // The clock counts the work of all the blocks before this one.
      if (warp.processor->tracker != nullptr) throw OutOfTurn();
      // A wait that watches the clock may give up.
      warp.spin.noteClock(warp.processor->now);
    }
    uint64_t value = uniformValue(warp, detail.which, detail.index);
    if (uop.destination(0).isPredicate()) {
      warp.setPredicate(uop.destination(0), value != 0 ? kAllLanes : 0, lanes);
      return;
    }
    for (unsigned word = 0; word < uop.destinationCount; ++word, value >>= 32) {
      Row row;
      std::ranges::fill(row.lane, static_cast<uint32_t>(value));
      writeLanes<Lanes>(warp.row(uop.destination(word)), row, lanes);
    }
  }

  // This is only for a word that all the warps of a block share.
  template <class Lanes>
  static void runGroup(WarpGroup group, const Uop& uop) {
    const auto detail = detailOf<SpecialDetail>(uop);
    const uint64_t value = uniformValue(Warp::of(*group.front()), detail.which, detail.index);
    Row row;
    std::ranges::fill(row.lane, static_cast<uint32_t>(value));
    forEachWarp(group, uop.guard, [&](WarpRegisters& registers, LaneMask lanes) {
      writeLanes<Lanes>(registers.ownRow(uop.destination(0)), row, lanes);
    });
  }
};

struct ReadThreadIndex {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    const Row& row =
        warp.block->grid->threadIndices[warp.index * 3 + detailOf<SpecialDetail>(uop).index];
    writeLanes<Lanes>(warp.row(uop.destination(0)), row, lanes);
  }
};

template <class ValueOf>
constexpr Row rowOf(ValueOf valueOf) {
  Row row{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row.lane[lane] = valueOf(lane);
  return row;
}

// %laneid, and then the lane masks in the order of their enumerators.
constexpr std::array kLaneRows{
    rowOf([](unsigned lane) { return lane; }),
    rowOf([](unsigned lane) { return 1U << lane; }),
    rowOf([](unsigned lane) { return ~(~1U << lane); }),
    rowOf([](unsigned lane) { return ~(~0U << lane); }),
    rowOf([](unsigned lane) { return ~0U << lane; }),
    rowOf([](unsigned lane) { return ~1U << lane; }),
};

struct ReadLaneRow {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    writeLanes<Lanes>(registers.row(uop.destination(0)), kLaneRows[uop.detail], lanes);
  }
};

bool readsTime(SpecialRegister which) {
  return which == SpecialRegister::Clock || which == SpecialRegister::ClockHi ||
         which == SpecialRegister::Clock64 || which == SpecialRegister::Globaltimer ||
         which == SpecialRegister::GlobaltimerLo || which == SpecialRegister::GlobaltimerHi;
}

}  // namespace

Binding bindSpecialRead(SpecialRegister which, unsigned index, VectorLevel level) {
  const uint32_t detail = packDetail(SpecialDetail{which, static_cast<uint8_t>(index)});
  if (which == SpecialRegister::Tid && index < 3) {
    return bindPair(handlersFor<ReadThreadIndex>(level), Effect::Compute, detail);
  }
  if (which == SpecialRegister::Ctaid)
    return bindPair(handlersFor<ReadUniform>(level), Effect::Compute, detail);
  if (which == SpecialRegister::Laneid)
    return Binding{handlerFor<ReadLaneRow>(level), Effect::Compute, 0};
  if (which >= SpecialRegister::LanemaskEq && which <= SpecialRegister::LanemaskGt) {
    const uint32_t row =
        1 + static_cast<uint32_t>(which) - static_cast<uint32_t>(SpecialRegister::LanemaskEq);
    return Binding{handlerFor<ReadLaneRow>(level), Effect::Compute, row};
  }
  return Binding{handlerFor<ReadUniform>(level),
                 readsTime(which) ? Effect::Control : Effect::Compute, detail};
}

}  // namespace heddle::sim
