#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/execute/numerics/atomic_ops.h"
#include "sim/model/fibonacci_hash.h"
#include "sim/model/sectors.h"
#include "sim/model/uop.h"

namespace heddle::sim {

// An SM's stores and atomics to global memory in the current window. Other SMs see them only after
// they commit at its end, so that results do not depend on the order in which SMs are simulated.
// Each entry is one instruction's effect on one line, which is the unit that commits.
class WriteLog {
 public:
  using Entry = uint32_t;
  static constexpr Entry kNone = 0;

  // One lane's part in an atomic, or in a load that has to follow one.
  struct Update {
    AtomicFunction function = nullptr;
    uint8_t offset = 0;  // in the line
    uint8_t bytes = 0;
    uint8_t lane = 0;
    uint8_t resultWords = 0;
    uint32_t next = 0;
    uint32_t operands = 0;  // index of b, which c follows
    uint32_t operandWords = 0;
    uint32_t results = 0;  // index of the rows that get the old value
  };

  WriteLog() { clear(); }
  bool empty() const { return used_ == 1; }
  void clear();
  // Changes with each window.
  uint32_t window() const { return window_; }

  // `host` is where the line starts, which may be before its allocation.
  Entry open(uint64_t line, std::byte* host);
  void store(Entry entry, unsigned offset, const void* from, unsigned bytes);
  // Keeps words or result rows for updates, and returns the index of the first.
  uint32_t keepOperands(const uint32_t* words, unsigned count);
  uint32_t keepResults(const WarpRegisters& registers, const Uop& uop);
  void update(Entry entry, const Update& update);

  bool holds(uint64_t line) const {
    Entry entry = latest_[bucketOf(line)];
    while (entry != kNone && lines_[entry].line != line) entry = lines_[entry].earlier;
    return entry != kNone;
  }
  bool holdsAtomics() const { return updates_.size() > 1; }
  // Whether an atomic to any of the bytes has yet to get its value.
  bool awaitsAtomic(uint64_t line, unsigned offset, unsigned bytes) const;
  // Applies the SM's own writes to a copy of a line.
  void overlay(uint64_t line, std::byte* copy) const {
    replay(latest_[bucketOf(line)], line, copy);
  }

  // Writes the entry to memory, and its old values to their registers. Entries for different lines
  // can commit at the same time.
  void commit(Entry entry) const;
  // No request will carry this entry to the L2: it holds the data of a bulk store, whose requests
  // went out as it issued.
  void markUnsent(Entry entry) { unsent_.push_back(entry); }
  bool hasUnsent() const { return !unsent_.empty(); }
  // Commits those entries, each after the earlier ones for its line. Call it before `commit`.
  void commitUnsent();
  void prefetch(Entry entry) const {
    for (size_t offset = 0; offset < sizeof(Line); offset += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(&lines_[entry]) + offset);
  }
  void prefetchTarget(Entry entry) const {
    __builtin_prefetch(lines_[entry].host);
    __builtin_prefetch(lines_[entry].host + 64);
    asm volatile("");
  }

 private:
  struct Line {
    uint64_t line = 0;
    std::byte* host = nullptr;
    std::array<uint64_t, 2> touched{};  // one bit for each byte
    Entry earlier = kNone;              // in the same bucket
    uint32_t firstUpdate = 0;           // 0 for a store
    uint32_t lastUpdate = 0;
    bool isCommitted = false;  // by commitUnsent
    std::array<std::byte, kLineBytes> data;
  };
  static constexpr unsigned kBuckets = 512;
  static unsigned bucketOf(uint64_t line) { return fibonacciHash<9>(line); }
  static void touch(Line& line, unsigned offset, unsigned bytes);
  void apply(const Line& line, std::byte* bytes, bool deliversResults) const;
  void replay(Entry entry, uint64_t line, std::byte* bytes) const;

  std::vector<Line> lines_;
  uint32_t used_ = 0;
  uint32_t window_ = 0;
  std::vector<Entry> unsent_;
  std::vector<Update> updates_;
  std::vector<uint32_t> operands_;
  std::vector<Row*> results_;
  std::array<Entry, kBuckets> latest_{};
};

}  // namespace heddle::sim
