#include <gmock/gmock.h>

#include "sim/timing/memory/dram_channel.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

const PolicyRegistration<ReplacementPolicy> kPastTheSet{
    "past_the_set",
    {[](uint8_t*, unsigned, unsigned) {}, [](uint8_t*, unsigned ways, uint32_t) { return ways; }}};
const PolicyRegistration<WarpScheduler> kAlwaysFirst{
    "always_first", [](uint32_t, uint32_t, SubCoreView) { return 0U; }};
const PolicyRegistration<WarpScheduler> kNoWarp{
    "no_warp", [](uint32_t, uint32_t, SubCoreView) { return ~0U; }};
const PolicyRegistration<WarpScheduler> kLooksTooFar{
    "looks_too_far", [](uint32_t, uint32_t, SubCoreView subCore) {
      return static_cast<unsigned>(subCore.blockOf(subCore.warps()));
    }};
const PolicyRegistration<DramPolicy> kPastTheQueue{
    "past_the_queue", [](std::span<const DramRequest> requests, const DramBanks&, uint64_t) {
      return requests.size();
    }};

TEST(Policies, AnImpossibleChoiceIsAnErrorThatNamesThePolicy) {
  const std::pair<std::string, std::string> cases[] = {
      {"l1.replacement=past_the_set", "'past_the_set' chose way 4, but had to choose from 0 to 3"},
      {"l2.replacement=past_the_set", "'past_the_set' chose way 16"},
      {"sm.scheduler=always_first", "'always_first' chose warp 0, which is not among"},
      {"sm.scheduler=no_warp", "'no_warp' chose warp 4294967295"},
      {"sm.scheduler=looks_too_far", "'looks_too_far' chose warp 8"},
      {"dram.policy=past_the_queue", "'past_the_queue' chose request"}};
  for (const auto& [setting, message] : cases) {
    for (const unsigned threads : {1U, 2U}) {
      TestGpu gpu({.threads = threads}, {"sm.count=16", setting});
      const TestKernel kernel{"ld.global.u32 %r2, [%out]; st.global.u32 [%out], %r2;",
                              {16},
                              {1024},
                              {gpu.zeros(16 * 1024)}};
      EXPECT_THAT([&] { gpu.run(kernel); },
                  testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
      EXPECT_TRUE(gpu.device.idle());
    }
  }
}

}  // namespace
}  // namespace heddle::sim
