#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sim/execute/host/checkpoint.h"
#include "sim/execute/warps/access_tracker.h"
#include "sim/model/fibonacci_hash.h"

namespace heddle::sim {

// The bytes of global memory that one host thread reads and writes in a batch.
//
// Warps mostly go on where others left off, so it keeps an open run of bytes for each page that was
// touched lately. An access that lies in its page's run, or extends it, costs a few instructions.
class Footprint final : public AccessTracker {
 public:
  Footprint(Checkpoint& checkpoint, size_t mostBytes)
      : checkpoint_(checkpoint), mostBytes_(mostBytes) {}

  void noteRead(const std::byte* host, size_t bytes) override;
  bool readsAllAround(const std::byte* host) override;
  void noteWrite(std::byte* host, size_t bytes) override;
  void noteReads(const Spread& spread) override;
  void noteWrites(const Spread& spread) override;
  void deferReduction(const Spread& spread, AtomicFunction function,
                      std::span<const Row> inputs) override;

  // Call this whenever the checkpoint forgets its own.
  void forgetRegions();
  void beginBatch();
  // Sorts the runs, as `overlap` needs them.
  void endBatch();
  // What it holds for this batch. Beyond `mostBytes`, an access throws OutOfTurn.
  size_t bytes() const;

  // Whether any thread wrote bytes that another touched, or touched bytes that await a reduction.
  static bool overlap(std::span<const Footprint* const> footprints);
  void undoWrites() const { saved_.restore(); }
  size_t reductionCount() const { return reductions_.size(); }
  void applyReductions(size_t first, size_t end) const;

 private:
  struct Run {
    uintptr_t begin = 0;
    uintptr_t end = 0;
  };

  class Runs {
   public:
    struct Open : Run {
      uintptr_t limit = 0;  // It may grow so far, and 0 marks an empty one.
      bool isListed = false;
    };

    // False unless the bytes lie in their page's run or just behind it.
    bool extend(uintptr_t begin, size_t bytes) {
      Open& run = at(begin);
      if (begin - run.begin > run.end - run.begin || begin + bytes > run.limit) return false;
      run.end = std::max(run.end, begin + bytes);
      return true;
    }
    // Makes the bytes their page's run, together with an open run that they touch.
    Open& open(const Run& run);
    // Replaces the run of the address's page.
    Open& replace(uintptr_t address, const Open& run);
    void closeAll();
    void clear();

    std::vector<Run> listed;

   private:
    Open& at(uintptr_t address) {
      return open_[fibonacciHash<8>(address / Checkpoint::kPageBytes)];
    }

    std::array<Open, 256> open_{};
  };

  struct KnownRegion {
    Run bytes;
    Checkpoint::Region* region = nullptr;
    uint64_t reads = 0;        // in this launch, of those that extended no run
    uint32_t readWholeIn = 0;  // These two are numbers of batches.
    uint32_t preparedIn = 0;
    Run reduced;  // from the first such byte to the last
  };

  struct DeferredReduction {
    std::byte* host;
    AtomicFunction function;
    LaneMask lanes;
    uint32_t firstInput;
  };

  KnownRegion* regionAt(const std::byte* host);
  KnownRegion& regionToWrite(const std::byte* host);
  bool readsWhole(KnownRegion& known);
  void openRead(const std::byte* host, size_t bytes);
  void openWrite(std::byte* host, size_t bytes);

  Runs reads_;
  Runs writes_;
  Checkpoint& checkpoint_;
  size_t mostBytes_;
  Checkpoint::Share saved_;
  std::map<uintptr_t, KnownRegion> regions_;  // by their ends
  KnownRegion* lastRegion_ = nullptr;
  std::vector<KnownRegion*> reducedRegions_;
  std::vector<DeferredReduction> reductions_;
  std::vector<Row> reductionInputs_;
};

}  // namespace heddle::sim
