#pragma once

#include <cstdint>

#include "sim/execute/warps/loop_inputs.h"

namespace heddle::sim {

struct Spread;
class Warp;

// Finds out whether a warp spins: whether it comes round a loop again and again with the same
// registers, and reads the same values. It costs nothing until DeadlockWatch starts it, and stops
// at the first trip that differs.
class SpinWatch {
 public:
  // The furthest memory that the warp reads. Each further one has more possible writers.
  enum class Reach : uint8_t { None, Shared, Device, Host };

  // For a warp that begins a program.
  void reset() {
    stop();
    loop_.head = kNoHead;
  }
  void start();
  void stop() { stage_ = Stage::Off; }
  bool isOn() const { return stage_ != Stage::Off; }
  // True while it is off, or when the warp has left its loop or changed in it.
  bool isLost(const Warp& warp) const;
  bool wantsAccesses() const { return stage_ >= Stage::RegistersRepeat; }

  // The warp has branched back to `head`.
  void noteTrip(Warp& warp, uint32_t head);
  // Loops in the functions that it calls are part of a trip. A return ends the loop.
  void noteCall() { ++callDepth_; }
  void noteReturn();
  void noteRead(const Warp& warp, const Spread& spread, bool isStrong);
  void noteClock(uint64_t now) { seen_ += loop_.inputs ? 0 : now + 1; }

  Reach reach = Reach::None;
  bool polls = false;    // by a strong read or at an mbarrier, so that it is no mere endless loop
  uint32_t repeats = 0;  // of whole trips, since DeadlockWatch last cleared it
  bool isConfirming = false;  // set by DeadlockWatch, and cleared by a trip that differs
  uint64_t executed = 0;      // the warp's count at DeadlockWatch's last look

 private:
  // It first compares only registers, and looks at what the warp reads once those repeat.
  enum class Stage : uint8_t { Off, Searching, Started, Sampled, RegistersRepeat, ReadsSampled };

  static constexpr uint32_t kNoHead = ~uint32_t{0};

  void forgetLoop();
  void chooseLoop(const Warp& warp, uint32_t head);
  uint64_t hashOfRegisters(const Warp& warp) const;

  Stage stage_ = Stage::Off;
  uint32_t head_ = kNoHead;
  uint32_t callDepth_ = 0;
  uint32_t innerTrips_ = 0;
  uint32_t loopsTried_ = 0;
  uint64_t registers_ = 0;
  uint64_t seen_ = 0;
  uint64_t lastSeen_ = 0;
  Loop loop_;  // the last that was watched, which takes long to analyse
};

}  // namespace heddle::sim
