#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>

#include "sim/execute/warps/processor.h"
#include "sim/timing/clock.h"

namespace heddle::sim {

// A warp's scoreboard, which tracks results whose latency is long or varies. As on NVIDIA's GPUs,
// it has a few counters, called slots, and not a bit for each register. The issue plan gives each
// such result a slot, and says which slots a micro-op must wait for.
//
// A slot holds the time at which its last operation ends. That time is "known" unless the slot has
// requests to the L2 whose replies have yet to be scheduled.
class Scoreboard {
 public:
  using Slots = uint64_t;                    // Each slot has a bit.
  static constexpr unsigned kStoreSlot = 0;  // Stores count here, and a fence waits for them.
  // These spare the host a branch. A micro-op with no slow operand waits for the first, which is
  // always ready. One with no slow result writes to the second, which nothing waits for.
  static constexpr unsigned kEmptySlot = 1;
  static constexpr unsigned kIgnoredSlot = 2;
  static constexpr unsigned kFirstResultSlot = 3;
  static constexpr unsigned kResultSlotsEnd = kFirstResultSlot + kMaxScoreboardSlots;
  static constexpr Slots bit(unsigned slot) { return Slots{1} << slot; }

  // Records an operation that ends at a known time.
  void note(unsigned slot, Cycle at) {
    Cycle& done = slot < kResultSlotsEnd ? doneAt_[slot] : groups().doneAt[slot - kResultSlotsEnd];
    done = std::max(done, at);
  }
  // Does the same for a result that does not come from memory.
  void noteResult(unsigned slot, Cycle at) {
    doneAt_[slot] = std::max(doneAt_[slot], at);
    inMemory &= ~bit(slot);
  }
  // Records a request whose reply has yet to be scheduled.
  void expect(unsigned slot) {
    ++unanswered(slot);
    unknown_ |= bit(slot);
  }
  // Records that reply. Returns true if it was the last one that the warp was blocked on.
  bool complete(unsigned slot, Cycle at) {
    note(slot, at);
    if (slot != kStoreSlot) lastResult_ = std::max(lastResult_, at);
    if (--unanswered(slot) != 0) return false;
    unknown_ &= ~bit(slot);
    return (awaited & bit(slot)) != 0 && isKnown(awaited);
  }

  // Keeps the warp from retiring before then.
  void holdUntil(Cycle at) { lastResult_ = std::max(lastResult_, at); }

  bool isKnown(Slots slots) const { return (slots & unknown_) == 0; }
  Slots unknown() const { return unknown_; }
  // Returns when the last reply with data has come, and the warp's last request has left the SM.
  Cycle lastResult() const { return lastResult_; }
  Cycle resultReadyAt(unsigned slot) const { return doneAt_[slot]; }
  Cycle slotReadyAt(unsigned slot) const {
    if (slot < kResultSlotsEnd) return doneAt_[slot];
    return groups_ ? groups_->doneAt[slot - kResultSlotsEnd] : 0;
  }
  Cycle readyAt(Slots slots) const {
    Cycle latest = 0;
    for (; slots != 0; slots &= slots - 1)
      latest = std::max(latest, slotReadyAt(std::countr_zero(slots)));
    return latest;
  }

  // Each kind of asynchronous instruction has a ring of slots, one for each commit group.
  unsigned openSlot(AsyncKind kind) const {
    return ringOf(kind).first + open_[static_cast<unsigned>(kind)];
  }
  void commit(AsyncKind kind) {
    uint8_t& open = open_[static_cast<unsigned>(kind)];
    open = (open + 1) % ringOf(kind).size;
  }
  // Returns the slots of the committed groups, except for the `newest` most recent ones.
  Slots groupsBefore(AsyncKind kind, unsigned newest) const {
    const Ring ring = ringOf(kind);
    Slots slots = 0;
    for (unsigned age = std::min(newest, ring.size - 2) + 1; age < ring.size; ++age) {
      slots |= bit(ring.first + (open_[static_cast<unsigned>(kind)] + ring.size - age) % ring.size);
    }
    return slots;
  }

  // Records when the bulk stores in this slot have left the SM, and so have read their sources.
  void noteSent(unsigned slot) {
    groups().sentAt[slot - ringOf(AsyncKind::Bulk).first] =
        std::max(lastResult_, slotReadyAt(slot));
  }
  Cycle sentAt(Slots slots) const {
    Cycle latest = 0;
    if (!groups_) return latest;
    for (slots >>= ringOf(AsyncKind::Bulk).first; slots != 0; slots &= slots - 1)
      latest = std::max(latest, groups_->sentAt[std::countr_zero(slots)]);
    return latest;
  }

  Slots awaited = 0;   // The warp is blocked until the times of these are known.
  Slots inMemory = 0;  // The latest use of each of these went to global or local memory.

 private:
  struct Ring {
    unsigned first;
    unsigned size;
  };
  static constexpr Ring ringOf(AsyncKind kind) {
    constexpr Ring kCopies{16, 16};
    constexpr Ring kBulkCopies{32, 8};
    constexpr Ring kMatrixProducts{40, 8};
    constexpr Ring kSignalledCopies{48, 16};
    constexpr std::array kRings{kCopies, kBulkCopies, kMatrixProducts, kSignalledCopies};
    return kRings[static_cast<unsigned>(kind)];
  }

  // The slots of the rings. Most warps use none, which spares the host's cache.
  struct Groups {
    std::array<Cycle, 64 - kResultSlotsEnd> doneAt{};
    std::array<uint32_t, 64 - kResultSlotsEnd> unanswered{};
    std::array<Cycle, 8> sentAt{};  // There is one for each slot of the bulk ring.
  };
  Groups& groups() {
    if (!groups_) [[unlikely]]
      groups_ = std::make_unique<Groups>();
    return *groups_;
  }
  // Counts the slot's requests whose replies have yet to be scheduled.
  uint32_t& unanswered(unsigned slot) {
    return slot < kResultSlotsEnd ? unanswered_[slot] : groups().unanswered[slot - kResultSlotsEnd];
  }

  Slots unknown_ = 0;
  Cycle lastResult_ = 0;
  std::array<uint32_t, kResultSlotsEnd> unanswered_{};
  std::array<Cycle, kResultSlotsEnd> doneAt_{};
  std::array<uint8_t, 4> open_{};  // This is each ring's uncommitted group.
  std::unique_ptr<Groups> groups_;
};

}  // namespace heddle::sim
