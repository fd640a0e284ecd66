#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/modifier.h"

namespace heddle::sim {

struct Uop;
class Warp;

// What an access does to memory, as far as races go. A strong access is one that is meant to meet
// others: an atomic, or a load or store that is volatile, has a scope, or bypasses the L1.
enum class Use : uint8_t {
  Read,
  StrongRead,
  MbarrierWait,
  Write,
  // A write of the value that another warp may be writing, as when each raises a flag, or that
  // global memory had before the launch. No reader can tell when it happens.
  RepeatedWrite,
  MbarrierInit,
  StrongWrite,
  // An atomic whose location programs often read first: exch, cas, min, max, and, or.
  Update,
  Accumulation,  // any other atomic, whose location holds only a partial result meanwhile
  MbarrierUpdate,
};

// The atomics of Use::Accumulation.
inline constexpr isa::Modifier kAccumulating[] = {isa::Modifier::Add, isa::Modifier::Inc,
                                                  isa::Modifier::Dec, isa::Modifier::Xor};

inline bool isRead(Use use) { return use <= Use::MbarrierWait; }
// Whether it races with every access that is not ordered with it.
inline bool isExclusive(Use use) { return use >= Use::Write && use <= Use::MbarrierInit; }
inline bool isStrongWrite(Use use) { return use >= Use::StrongWrite; }
inline bool isAtomic(Use use) { return use == Use::Update || use == Use::Accumulation; }

// Who makes an access, and when. Each agent of a cluster counts its own time: each warp, each of a
// warp's queues of asynchronous copies, each warpgroup's tensor cores, and each mbarrier, which
// stands for the copies that signal it.
struct Stamp {
  enum class By : uint8_t { Thread, Copy, Matrix };
  uint32_t time = 0;  // 0 for none
  uint16_t agent = 0;
  By by = By::Thread;
};

// One thread at one instruction.
struct Site {
  Warp& warp;
  const Uop& uop;
  unsigned lane;
};

// How memory is accessed.
struct Touch {
  Use use = Use::Read;
  // The bytes that a write stores, lane after lane, if they are known.
  const std::byte* values = nullptr;
  Stamp stamp;  // of an asynchronous access
  bool isBlockScoped = false;
  // The checker sets these two.
  bool isMark = false;
  bool isConsecutive = false;
  // False for a matrix, which may have rows that nobody has written and nobody uses, and for an
  // exchange.
  bool needsDefined = true;
};

}  // namespace heddle::sim
