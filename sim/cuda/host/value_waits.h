#pragma once

#include <map>
#include <optional>

#include "sim/cuda/host/operation.h"
#include "sim/execute/memory/device_memory.h"

namespace heddle::sim::cuda {

// The streams that wait for a word of memory to take a value. A look costs one read for each word,
// however many streams wait for it.
class ValueWaits {
 public:
  explicit ValueWaits(const DeviceMemory& memory) : memory_(memory) {}

  void add(OperationPtr wait);
  bool empty() const { return words_.empty(); }
  bool haveWordsChanged() const;
  // In the order of their adding. A wait for memory that has been freed is satisfied.
  Operations takeSatisfied() { return take(false); }
  Operations takeAll() { return take(true); }

 private:
  using Word = WaitValueTask::Word;
  struct Waiters {
    std::optional<uint64_t> seen;  // a value that satisfies none of them
    std::map<std::pair<uint64_t, uint64_t>, OperationPtr> byValueAndAge;
  };

  std::optional<uint64_t> read(const Word& word) const;
  Operations take(bool all);

  const DeviceMemory& memory_;
  std::map<Word, Waiters> words_;
  uint64_t added_ = 0;
};

}  // namespace heddle::sim::cuda
