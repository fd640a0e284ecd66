#include <gmock/gmock.h>

#include "sim/timing/policies.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

struct PastTheSet : ReplacementPolicy {
  unsigned victim(CacheSet set, const MemoryAccess& /*access*/) override { return set.ways.size(); }
};
template <unsigned kWarp>
struct Always : WarpScheduler {
  unsigned choose(uint32_t, uint32_t, const SubCoreView&) override { return kWarp; }
};
struct LooksTooFar : WarpScheduler {
  unsigned choose(uint32_t, uint32_t, const SubCoreView& subCore) override {
    return subCore.slotOf(subCore.warps());
  }
};
struct Throws : WarpScheduler {
  unsigned choose(uint32_t, uint32_t, const SubCoreView&) override {
    throw std::runtime_error("out of ideas");
  }
};
struct PastTheQueue : DramPolicy {
  size_t choose(std::span<const DramCandidate> requests, uint64_t) override {
    return requests.size();
  }
};

const PolicyRegistration<ReplacementPolicy, PastTheSet> kPastTheSet{"past_the_set"};
const PolicyRegistration<WarpScheduler, Always<0>> kAlwaysFirst{"always_first"};
const PolicyRegistration<WarpScheduler, Always<~0U>> kNoWarp{"no_warp"};
const PolicyRegistration<WarpScheduler, LooksTooFar> kLooksTooFar{"looks_too_far"};
const PolicyRegistration<WarpScheduler, Throws> kThrows{"throws"};
const PolicyRegistration<DramPolicy, PastTheQueue> kPastTheQueue{"past_the_queue"};

TEST(Policies, AnImpossibleChoiceIsAnErrorThatNamesThePolicy) {
  const std::pair<std::string, std::string> cases[] = {
      {"l1.replacement=past_the_set", "'past_the_set' chose way 4, but had to choose from 0 to 3"},
      {"l2.replacement=past_the_set", "'past_the_set' chose way 16"},
      {"sm.scheduler=always_first", "'always_first' chose warp 0, which is not among"},
      {"sm.scheduler=no_warp", "'no_warp' chose warp 4294967295"},
      {"sm.scheduler=looks_too_far", "'looks_too_far' failed: it asked about warp 16 of 16"},
      {"sm.scheduler=throws", "sm.scheduler: the policy 'throws' failed: out of ideas"},
      {"dram.policy=past_the_queue", "'past_the_queue' chose request"}};
  for (const auto& [setting, message] : cases) {
    for (const unsigned threads : {1U, 2U}) {
      TestGpu gpu({.threads = threads},
                  {"sm.count=16", "l1.size=1 KiB", "shared.carveouts=[0]",
                   "shared.reserved_per_block=0", "l2.size=160 KiB", setting});
      const TestKernel kernel{"ld.global.u32 %r2, [%out]; st.global.u32 [%out], %r2;",
                              {64},
                              {1024},
                              {gpu.zeros(64 * 1024)}};
      EXPECT_THAT([&] { gpu.run(kernel); },
                  testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
      EXPECT_TRUE(gpu.device.idle());
    }
  }
}

}  // namespace
}  // namespace heddle::sim
