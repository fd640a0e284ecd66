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
struct NeverStops : Prefetcher {
  void missed(const MemoryAccess& access, Cache& cache) override {
    for (uint64_t line = access.line;; ++line) cache.prefetch(line);
  }
};
struct Forever : AddressTranslation {
  uint64_t translate(const MemoryAccess&) override { return ~uint64_t{0}; }
};
template <unsigned kSm>
struct OneSm : BlockScheduler {
  unsigned choose(const NextBlock&, const SmsView&) override { return kSm; }
};

const PolicyRegistration<Prefetcher, NeverStops> kNeverStops{"never_stops"};
const PolicyRegistration<AddressTranslation, Forever> kTakesForever{"forever"};
const PolicyRegistration<BlockScheduler, OneSm<0>> kFirstSm{"first_sm"};
const PolicyRegistration<BlockScheduler, OneSm<16>> kPastTheSms{"past_the_sms"};
const PolicyRegistration<BlockScheduler, OneSm<BlockScheduler::kWait>> kWaits{"waits"};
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
      {"l1.prefetcher=never_stops", "'never_stops' failed: it asked for over 1024 lines"},
      {"l2.prefetcher=never_stops", "l2.prefetcher: the policy 'never_stops' failed"},
      {"sm.translation=forever", "'forever' held up a request for 18446744073709551615 cycles"},
      {"launch.block_scheduler=first_sm", "'first_sm' chose SM 0, which has no room"},
      {"launch.block_scheduler=past_the_sms", "chose SM 16, but had to choose from 0 to 15"},
      {"launch.block_scheduler=waits", "'waits' chose to wait while the GPU is empty"},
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
