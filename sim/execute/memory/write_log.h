#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "sim/execute/numerics/atomic_ops.h"
#include "sim/model/fibonacci_hash.h"
#include "sim/model/prefetch.h"
#include "sim/model/sectors.h"

namespace heddle::sim {

// An SM's stores and atomics to global memory in the current window. Other SMs see them only after
// they commit at its end, so that results do not depend on the order in which SMs are simulated.
// Each entry is one instruction's effect on one line, which is the unit that commits.
class WriteLog {
 public:
  using Entry = uint32_t;
  static constexpr Entry kNone = 0;

  // A warp's atomic, or its load that has to follow one, as the log keeps it.
  struct Atomic {
    AtomicFunction function;
    uint32_t inputs = 0;   // Its rows start here. The first has each lane's offset in its line.
    uint32_t results = 0;  // The rows that get the old values are listed from here.
    uint16_t resultCount = 0;
    uint16_t bytes = 0;  // Each lane touches so many.
  };

  bool empty() const { return used_ == 1; }
  // Starts a new window.
  void clear() {
    ++window_;
    if (!empty()) forgetEntries();
  }
  // Changes with each window.
  uint32_t window() const { return window_; }

  // `host` is where the line starts, which may be before its allocation. An entry then takes either
  // stores or updates.
  Entry open(uint64_t line, std::byte* host);
  void store(Entry entry, unsigned offset, const void* from, unsigned bytes) {
    Line& line = lines_[entry];
    if (line.rows == 0) line.rows = takeRows(1);
    std::byte* const to = reinterpret_cast<std::byte*>(&rows_[line.rows]) + offset;
    if (bytes != 4 || offset % 4 != 0) return storeAny(line, to, offset, from, bytes);
    std::memcpy(to, from, 4);
    line.touched[offset / 64] |= uint64_t{0xf} << offset % 64;
  }
  // Keeps the inputs and the result rows of an atomic, which are as for AtomicFunction::forLanes.
  Atomic keep(AtomicFunction function, unsigned bytes, std::span<const Row> inputs,
              std::span<Row* const> results);
  // Adds some of its lanes to the entry for their line.
  void update(Entry entry, const Atomic& atomic, LaneMask lanes);

  bool holds(uint64_t line) const {
    Entry entry = latest_[bucketOf(line)];
    while (entry != kNone && lines_[entry].line != line) entry = lines_[entry].earlier;
    return entry != kNone;
  }
  bool holdsAtomics() const { return holdsAtomics_; }
  // Whether an atomic to any of the bytes has yet to get its value.
  bool awaitsAtomic(uint64_t line, unsigned offset, unsigned bytes);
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

  // These only tune the host. They bring into its cache an entry, and then what `commit` touches.
  void prefetch(Entry entry) const { prefetchObject(lines_[entry]); }
  void prefetchContents(Entry entry) const {
    const Line& line = lines_[entry];
    prefetchOnHost<kLineBytes>(line.host);
    prefetchOnHost<sizeof(Row)>(rows_.data() + line.rows);
    if (line.firstUpdate != 0) prefetchObject(updates_[line.firstUpdate]);
  }

 private:
  struct alignas(kHostLineBytes) Line {
    uint64_t line = 0;
    std::byte* host = nullptr;
    // This has a bit for each byte. For updates, it is filled in only when a load asks.
    std::array<uint64_t, 2> touched{};
    Entry earlier = kNone;     // This is the one before it in the same bucket.
    uint32_t rows = 0;         // A store's data is in this row, or an update's offsets are.
    uint32_t firstUpdate = 0;  // This is 0 for a store.
    uint32_t lastUpdate = 0;
    bool isCommitted = false;  // commitUnsent has done so.
  };
  struct Update {
    Atomic atomic;
    LaneMask lanes = 0;
    uint32_t next = 0;
  };
  static constexpr unsigned kLeastBucketBits = 4;

  size_t bucketOf(uint64_t line) const { return line * kGoldenRatio >> (64 - bucketBits_); }
  void link(Entry entry);
  void forgetEntries();
  uint32_t takeRows(size_t count);
  static void touch(Line& line, unsigned offset, unsigned bytes);
  static void storeAny(Line& line, std::byte* to, unsigned offset, const void* from,
                       unsigned bytes);
  void apply(const Line& line, std::byte* bytes, bool deliversResults) const;
  void replay(Entry entry, uint64_t line, std::byte* bytes) const;

  // Index 0 of the lines, rows and updates stands for none. They only grow, so that the host need
  // not initialise them again.
  uint32_t used_ = 1;
  uint32_t usedRows_ = 1;
  uint32_t usedUpdates_ = 1;
  uint32_t window_ = 1;
  uint8_t bucketBits_ = kLeastBucketBits;
  bool holdsAtomics_ = false;
  std::vector<Line> lines_;
  std::vector<Row> rows_;
  std::vector<Entry> unsent_;
  // This is a hash table of the entries, which is kept about as large as they are many.
  std::vector<Entry> latest_ = std::vector<Entry>(1 << kLeastBucketBits);
  std::vector<Update> updates_;
  std::vector<Row*> results_;
};

}  // namespace heddle::sim
