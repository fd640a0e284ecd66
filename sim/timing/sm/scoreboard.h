#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "sim/execute/warps/processor.h"
#include "sim/timing/clock.h"

namespace heddle::sim {

// A warp's operations in flight, counted in slots as on the hardware. The issue plan gives each
// slow result a slot, and says which slots an instruction must wait for.
class Scoreboard {
 public:
  using Slots = uint64_t;
  static constexpr unsigned kStoreSlot = 0;
  // With these two, a micro-op that has no slow operand or result needs no branch to say so.
  static constexpr unsigned kEmptySlot = 1;
  static constexpr unsigned kIgnoredSlot = 2;
  static constexpr unsigned kFirstResultSlot = 3;
  static constexpr unsigned kResultSlotsEnd = kFirstResultSlot + kMaxScoreboardSlots;
  static constexpr Slots bit(unsigned slot) { return Slots{1} << slot; }

  // The slot has something that ends at a known time.
  void note(unsigned slot, Cycle at) {
    slots_[slot] = std::max(slots_[slot], at << kCountBits | (slots_[slot] & kCountMask));
  }
  // The slot has a request whose reply has yet to be scheduled.
  void expect(unsigned slot) {
    ++slots_[slot];
    unknown_ |= bit(slot);
  }
  // Returns true if that was the last thing in `awaited`.
  bool complete(unsigned slot, Cycle at) {
    note(slot, at);
    if (slot != kStoreSlot) lastResult_ = std::max(lastResult_, at);
    if ((--slots_[slot] & kCountMask) != 0) return false;
    unknown_ &= ~bit(slot);
    return (awaited & bit(slot)) != 0 && isKnown(awaited);
  }

  // The warp cannot end before then.
  void holdUntil(Cycle at) { lastResult_ = std::max(lastResult_, at); }

  bool isKnown(Slots slots) const { return (slots & unknown_) == 0; }
  Slots unknown() const { return unknown_; }
  // The latest of the replies that bring something back, and of the warp's data leaving the SM.
  Cycle lastResult() const { return lastResult_; }
  Cycle slotReadyAt(unsigned slot) const { return slots_[slot] >> kCountBits; }
  Cycle readyAt(Slots slots) const {
    Cycle latest = 0;
    for (; slots != 0; slots &= slots - 1)
      latest = std::max(latest, slotReadyAt(std::countr_zero(slots)));
    return latest;
  }

  // Each kind of asynchronous instruction uses a ring of slots, one for each group.
  unsigned openSlot(AsyncKind kind) const {
    return ringOf(kind).first + open_[static_cast<unsigned>(kind)];
  }
  void commit(AsyncKind kind) {
    uint8_t& open = open_[static_cast<unsigned>(kind)];
    open = (open + 1) % ringOf(kind).size;
  }
  // The committed groups, but for the `newest`.
  Slots groupsBefore(AsyncKind kind, unsigned newest) const {
    const Ring ring = ringOf(kind);
    Slots slots = 0;
    for (unsigned age = std::min(newest, ring.size - 2) + 1; age < ring.size; ++age) {
      slots |= bit(ring.first + (open_[static_cast<unsigned>(kind)] + ring.size - age) % ring.size);
    }
    return slots;
  }

  // The bulk stores in this slot have just been sent, so their sources have been read.
  void noteSent(unsigned slot) {
    sentAt_[slot - ringOf(AsyncKind::Bulk).first] = std::max(lastResult_, slotReadyAt(slot));
  }
  Cycle sentAt(Slots slots) const {
    Cycle latest = 0;
    for (slots >>= ringOf(AsyncKind::Bulk).first; slots != 0; slots &= slots - 1)
      latest = std::max(latest, sentAt_[std::countr_zero(slots)]);
    return latest;
  }

  Slots awaited = 0;   // that the warp is blocked on, until their times are known
  Slots inMemory = 0;  // whose latest use went to global or local memory

 private:
  struct Ring {
    unsigned first;
    unsigned size;
  };
  static constexpr Ring ringOf(AsyncKind kind) {
    constexpr std::array<Ring, 4> kRings{{{16, 16}, {32, 8}, {40, 8}, {48, 16}}};
    return kRings[static_cast<unsigned>(kind)];
  }

  static constexpr unsigned kCountBits = 20;
  static constexpr uint64_t kCountMask = (1U << kCountBits) - 1;

  Slots unknown_ = 0;
  Cycle lastResult_ = 0;
  std::array<uint64_t, 64> slots_{};  // the time, above the count of requests
  std::array<uint8_t, 4> open_{};
  std::array<Cycle, 8> sentAt_{};  // by slot of the bulk ring
};

}  // namespace heddle::sim
