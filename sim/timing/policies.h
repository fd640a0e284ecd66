#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// The decisions that a config chooses by name: warp scheduling, cache replacement and DRAM
// scheduling. A policy is a plain function, and the hardware that it serves keeps its state. So
// host threads can call it at the same time. Its own file gives it its name:
//
//   const PolicyRegistration<WarpScheduler> kOldestFirst{"oldest_first", oldest};
namespace heddle::sim {

class SubCore;

// What a scheduler may know of its sub-core's warps. Warp 0 is the oldest.
class SubCoreView {
 public:
  explicit SubCoreView(SubCore& subCore) : subCore_(subCore) {}

  unsigned warps() const;
  uint64_t blockOf(unsigned warp) const;     // This is the block's linear index in its grid.
  uint64_t readySince(unsigned warp) const;  // Its operands were ready at this cycle.
  bool nextAccessesMemory(unsigned warp) const;
  // The scheduler may keep what it likes in this word. Each sub-core has one, which starts at 0.
  uint64_t& state() const;

 private:
  SubCore& subCore_;
};

// Chooses among the warps that can issue, of which there is at least one. Bit i is warp i, and
// `last` is the bit of the one that issued last, or 0 if it has ended.
using WarpScheduler = unsigned (*)(uint32_t candidates, uint32_t last, SubCoreView subCore);

// Each set keeps a byte of state for each way, which starts at 0. The array is padded to a multiple
// of 16 bytes. A policy may read the padding, but must leave it at 0.
struct ReplacementPolicy {
  void (*onHit)(uint8_t* state, unsigned ways, unsigned way);
  // Chooses the way for a new line, and notes that it is now used.
  unsigned (*replace)(uint8_t* state, unsigned ways, uint32_t line);
};

struct DramRequest;
class DramBanks;
// Returns the index of the request that a channel serves next. `requests` have all arrived, and are
// listed oldest first. The data bus is free at `now`, which counts ticks.
using DramPolicy = size_t (*)(std::span<const DramRequest> requests, const DramBanks& banks,
                              uint64_t now);

// Define one outside any function, so that the list of policies is complete before `main` starts.
template <class Policy>
struct PolicyRegistration {
  PolicyRegistration(const char* name, Policy policy) noexcept;
};

// Throws InputError if there is none.
template <class Policy>
Policy policyNamed(std::string_view name);

template <class Policy>
std::vector<std::string_view> policyNames();

// Throws InputError: the policy with this name chose a `thing` outside the first `count`.
[[noreturn]] void refuseChoice(std::string_view policy, std::string_view thing, uint64_t choice,
                               uint64_t count);

}  // namespace heddle::sim
