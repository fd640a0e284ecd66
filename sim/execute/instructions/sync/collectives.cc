#include <algorithm>

#include "sim/execute/instructions/handlers.h"
#include "sim/execute/instructions/sync/exits.h"
#include "sim/execute/instructions/word_table.h"

namespace heddle::sim {

// What the lanes of a warp-level instruction bring to it. They may have come by different
// instructions, with their values in different registers.
struct Exchange {
  const Row* low = nullptr;
  const Row* high = nullptr;
  LaneMask votes = 0;
  LaneMask present = 0;
};

namespace {

using isa::Modifier;
using isa::Opcode;

struct CollectiveDetail {
  uint8_t valueRows = 0;  // 0 if the value is a predicate, or if there is none
  bool votes = false;
  bool hasMembers = false;  // before Volta, the active lanes take part
  bool unused = false;
};

LaneMask membersOf(const Warp& warp, const Uop& uop, unsigned lane) {
  if (!detailOf<CollectiveDetail>(uop).hasMembers) return kAllLanes;
  return sourceWord(warp, uop, uop.sourceCount - 1, lane);
}

// Calls visit(group, members) for each group of `lanes` with one member mask.
template <class Visit>
void forEachGroup(const Warp& warp, const Uop& uop, LaneMask lanes, Visit visit) {
  if (!detailOf<CollectiveDetail>(uop).hasMembers || uop.source(uop.sourceCount - 1).isConstant()) {
    visit(lanes, membersOf(warp, uop, 0));
    return;
  }
  const Row masks = warp.row(uop.source(uop.sourceCount - 1));
  while (lanes != 0) {
    const LaneMask members = masks[firstLane(lanes)];
    LaneMask group = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      group |= LaneMask{masks[lane] == members} << lane;
    visit(group & lanes, members);
    lanes &= ~group;
  }
}

template <class Lanes>
void broadcast(Warp& warp, Operand destination, uint32_t value, LaneMask lanes) {
  Row row;
  std::ranges::fill(row.lane, value);
  writeLanes<Lanes>(warp.row(destination), row, lanes);
}

// Writes the row and the predicate of `d|p`, either of which may be missing.
template <class Lanes>
void writePair(Warp& warp, const Uop& uop, uint32_t value, LaneMask holds, LaneMask lanes) {
  for (unsigned i = 0; i < uop.destinationCount; ++i) {
    if (uop.destination(i).isPredicate()) {
      warp.setPredicate(uop.destination(i), holds, lanes);
    } else {
      broadcast<Lanes>(warp, uop.destination(i), value, lanes);
    }
  }
}

template <Modifier kMode>
struct Shuffle {
  template <class Lanes>
  static void finish(Warp& warp, const Uop& uop, const Exchange& exchange, LaneMask lanes) {
    const Row& b = warp.row(uop.source(1));
    const Row& c = warp.row(uop.source(2));
    Row from;
    Row inRange;
    for (int lane = 0; lane < 32; ++lane) {
      const auto distance = static_cast<int>(b[lane] & 31);
      const auto segment = static_cast<int>(c[lane] >> 8 & 31);
      const int bound = (lane & segment) | (static_cast<int>(c[lane] & 31) & ~segment);
      const int source = kMode == Modifier::Up     ? lane - distance
                         : kMode == Modifier::Down ? lane + distance
                         : kMode == Modifier::Bfly ? lane ^ distance
                                                   : (lane & segment) | (distance & ~segment);
      const bool valid = kMode == Modifier::Up ? source >= bound : source <= bound;
      inRange[lane] = valid ? kAllLanes : 0;
      from[lane] = valid ? source : lane;
    }
    // The manual leaves an absent lane's value open. Zero keeps it the same on every config.
    const Row* values = exchange.low;
    Row masked;
    if (exchange.present != kAllLanes) {
      Lanes::expand(masked, exchange.present);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) masked[lane] &= (*values)[lane];
      values = &masked;
    }
    Row result;
    WordTable<Lanes>(values->lane, kWarpSize).lookUp(result, from);
    writeLanes<Lanes>(warp.row(uop.destination(0)), result, lanes);
    if (uop.destinationCount > 1)
      warp.setPredicate(uop.destination(1), Lanes::signs(inRange), lanes);
  }
};

template <Modifier kMode>
struct Vote {
  template <class Lanes>
  static void finish(Warp& warp, const Uop& uop, const Exchange& exchange, LaneMask lanes) {
    forEachGroup(warp, uop, lanes, [&](LaneMask group, LaneMask members) {
      members &= exchange.present;
      const LaneMask yes = exchange.votes & members;
      const bool holds = kMode == Modifier::All   ? yes == members
                         : kMode == Modifier::Any ? yes != 0
                                                  : yes == 0 || yes == members;
      writePair<Lanes>(warp, uop, yes, holds ? kAllLanes : 0, group);
    });
  }
};

template <Modifier kMode>
struct Match {
  template <class Lanes>
  static void finish(Warp& warp, const Uop& uop, const Exchange& exchange, LaneMask lanes) {
    const Row low = *exchange.low;
    const Row high = exchange.high != nullptr ? *exchange.high : Row{};
    forEachGroup(warp, uop, lanes, [&](LaneMask group, LaneMask members) {
      members &= exchange.present;
      while (group != 0) {
        const unsigned leader = firstLane(group);
        Row equal;
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          equal[lane] =
              ((low[lane] ^ low[leader]) | (high[lane] ^ high[leader])) == 0 ? kAllLanes : 0;
        }
        const LaneMask same = Lanes::signs(equal);
        const bool all = (members & ~same) == 0;
        const LaneMask result = kMode == Modifier::Any || all ? same & members : 0;
        writePair<Lanes>(warp, uop, result, all ? kAllLanes : 0, group & same);
        group &= ~same;
      }
    });
  }
};

template <Modifier kOperator, class T>
struct Reduce {
  static T combine(T a, T b) {
    if constexpr (kOperator == Modifier::Add) return a + b;
    if constexpr (kOperator == Modifier::Min) return std::min(a, b);
    if constexpr (kOperator == Modifier::Max) return std::max(a, b);
    if constexpr (kOperator == Modifier::And) return a & b;
    if constexpr (kOperator == Modifier::Or) return a | b;
    return a ^ b;
  }
  template <class Lanes>
  static void finish(Warp& warp, const Uop& uop, const Exchange& exchange, LaneMask lanes) {
    const Row values = *exchange.low;
    forEachGroup(warp, uop, lanes, [&](LaneMask group, LaneMask members) {
      members = (members & exchange.present) | group;
      auto total = static_cast<T>(values[firstLane(members)]);
      forEachLane(members & (members - 1),
                  [&](unsigned lane) { total = combine(total, static_cast<T>(values[lane])); });
      broadcast<Lanes>(warp, uop.destination(0), total, group);
    });
  }
};

struct Elect {
  template <class Lanes>
  static void finish(Warp& warp, const Uop& uop, const Exchange& exchange, LaneMask lanes) {
    forEachGroup(warp, uop, lanes, [&](LaneMask group, LaneMask members) {
      const unsigned leader = firstLane((members & exchange.present) | group);
      writePair<Lanes>(warp, uop, leader, 1U << leader, group);
    });
  }
};

struct SyncWarp {
  template <class Lanes>
  static void finish(Warp& /*warp*/, const Uop& /*uop*/, const Exchange& /*exchange*/,
                     LaneMask /*lanes*/) {}
};

Exchange exchangeOf(const Warp& warp, const Uop& uop, LaneMask lanes) {
  const auto detail = detailOf<CollectiveDetail>(uop);
  return {.low = detail.valueRows > 0 ? &warp.row(uop.source(0)) : nullptr,
          .high = detail.valueRows > 1 ? &warp.row(uop.source(1)) : nullptr,
          .votes = detail.votes ? warp.predicate(uop.source(0)) & lanes : 0,
          .present = lanes};
}

// The live lanes that `lanes` name, but that are not among them.
[[gnu::noinline]] LaneMask absentMembers(const Warp& warp, const Uop& uop, LaneMask lanes) {
  if (!detailOf<CollectiveDetail>(uop).hasMembers) return 0;
  LaneMask named = 0;
  forEachGroup(warp, uop, lanes, [&](LaneMask /*group*/, LaneMask members) { named |= members; });
  return named & warp.live & ~lanes;
}

[[gnu::noinline]] void awaitMembers(Warp& warp, LaneMask lanes, CollectiveStep finish) {
  warp.park({.pc = warp.pc - 1, .lanes = lanes, .wait = Path::Wait::Collective, .finish = finish});
  finishCollectives(warp);
  warp.reschedule();
}

template <class Step>
struct Collective {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    if (lanes == warp.live || absentMembers(warp, uop, lanes) == 0) {
      Step::template finish<Lanes>(warp, uop, exchangeOf(warp, uop, lanes), lanes);
    } else {
      awaitMembers(warp, lanes, Step::template finish<PortableLanes>);
    }
  }
};

void activeMask(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  broadcast<PortableLanes>(Warp::of(registers), uop.destination(0), lanes, lanes);
}

// Of the lanes that wait in instructions of one kind, those whose members have all come.
LaneMask readyLanes(const Warp& warp, CollectiveStep kind) {
  Row masks{};
  LaneMask waiting = 0;
  for (const Path& path : warp.paths) {
    if (path.wait != Path::Wait::Collective || path.finish != kind) continue;
    waiting |= path.lanes;
    forEachLane(path.lanes,
                [&](unsigned lane) { masks[lane] = membersOf(warp, warp.uops[path.pc], lane); });
  }
  LaneMask ready = 0;
  forEachLane(waiting, [&](unsigned lane) {
    LaneMask agreeing = 0;
    forEachLane(waiting, [&](unsigned other) {
      agreeing |= LaneMask{masks[other] == masks[lane]} << other;
    });
    ready |= LaneMask{(masks[lane] & warp.live & ~agreeing) == 0} << lane;
  });
  return ready;
}

void finishTogether(Warp& warp, CollectiveStep kind, LaneMask ready) {
  Row low{};
  Row high{};
  Exchange all{.low = &low, .high = &high, .present = ready};
  const std::vector<Path> paths = std::exchange(warp.paths, {});
  for (const Path& path : paths) {
    if ((path.lanes & ready) == 0) continue;
    const Exchange own = exchangeOf(warp, warp.uops[path.pc], path.lanes & ready);
    if (own.low != nullptr) PortableLanes::blend(low, *own.low, own.present);
    if (own.high != nullptr) PortableLanes::blend(high, *own.high, own.present);
    all.votes |= own.votes;
  }
  for (Path path : paths) {
    if (const LaneMask lanes = path.lanes & ready) {
      kind(warp, warp.uops[path.pc], all, lanes);
      warp.park({.pc = path.pc + 1, .lanes = lanes});
    }
    path.lanes &= ~ready;
    if (path.lanes != 0) warp.park(path);
  }
}

template <class Step>
HandlerPair vectorised(const BindRequest& request) {
  return handlersFor<Collective<Step>>(request.level);
}

template <class Step>
Handler plain() {
  return Handlers<Collective<Step>>::portable;
}

Handler reduceHandler(const isa::Operation& operation) {
  const bool isSigned = operation.type() == isa::Type::S32;
  if (isa::isFloat(operation.type())) return nullptr;
  if (operation.has(Modifier::Add)) return plain<Reduce<Modifier::Add, uint32_t>>();
  if (operation.has(Modifier::And)) return plain<Reduce<Modifier::And, uint32_t>>();
  if (operation.has(Modifier::Or)) return plain<Reduce<Modifier::Or, uint32_t>>();
  if (operation.has(Modifier::Xor)) return plain<Reduce<Modifier::Xor, uint32_t>>();
  if (operation.has(Modifier::Min)) {
    return isSigned ? plain<Reduce<Modifier::Min, int32_t>>()
                    : plain<Reduce<Modifier::Min, uint32_t>>();
  }
  return isSigned ? plain<Reduce<Modifier::Max, int32_t>>()
                  : plain<Reduce<Modifier::Max, uint32_t>>();
}

HandlerPair collectiveHandlers(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  switch (operation.opcode) {
    case Opcode::Shfl:
      if (operation.has(Modifier::Up)) return vectorised<Shuffle<Modifier::Up>>(request);
      if (operation.has(Modifier::Down)) return vectorised<Shuffle<Modifier::Down>>(request);
      if (operation.has(Modifier::Bfly)) return vectorised<Shuffle<Modifier::Bfly>>(request);
      return vectorised<Shuffle<Modifier::Idx>>(request);
    case Opcode::Vote:
      if (operation.has(Modifier::All)) return plain<Vote<Modifier::All>>();
      if (operation.has(Modifier::Uni)) return plain<Vote<Modifier::Uni>>();
      return vectorised<Vote<Modifier::Any>>(request);  // a ballot too, which has a row
    case Opcode::Match:
      return operation.has(Modifier::All) ? plain<Match<Modifier::All>>()
                                          : vectorised<Match<Modifier::Any>>(request);
    case Opcode::Redux:
      return reduceHandler(operation);
    case Opcode::Activemask:
      return activeMask;
    case Opcode::Elect:
      return plain<Elect>();
    default:
      return plain<SyncWarp>();
  }
}

}  // namespace

void finishCollectives(Warp& warp) {
  for (size_t i = 0; i < warp.paths.size(); ++i) {
    const Path path = warp.paths[i];
    if (path.wait != Path::Wait::Collective) continue;
    if (const LaneMask ready = readyLanes(warp, path.finish)) {
      finishTogether(warp, path.finish, ready);
      finishCollectives(warp);
      return;
    }
  }
}

MaybeBinding bindCollective(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const HandlerPair handlers = collectiveHandlers(request);
  if (handlers.single == nullptr) return std::nullopt;
  const Opcode opcode = operation.opcode;
  CollectiveDetail detail;
  detail.votes = opcode == Opcode::Vote;
  detail.hasMembers =
      (opcode != Opcode::Shfl && opcode != Opcode::Vote) || operation.has(Modifier::Sync);
  if (opcode == Opcode::Shfl || opcode == Opcode::Match || opcode == Opcode::Redux) {
    detail.valueRows = isa::bitsOf(operation.type()) / 32;
  }
  return bindPair(handlers, Effect::Collective, packDetail(detail));
}

}  // namespace heddle::sim
