#pragma once

#include <vector>

#include "sim/timing/cache_tags.h"
#include "sim/timing/policies/hosted_policy.h"
#include "sim/timing/policies/prefetcher.h"

namespace heddle::sim {

// The hardware around a Prefetcher, in an L1 or in the L2. It tells the policy of each load, and
// queues what the policy asks for until the cache takes that.
class PrefetchUnit final : Cache {
 public:
  enum class Outcome : uint8_t { Hit, HitPrefetched, Miss };
  struct Wanted {
    uint64_t line;
    uint8_t sectors;
  };

  PrefetchUnit(std::string_view key, const PolicyConfig& config) : policy(key, config) {}

  // Says how a load of these sectors fares with the line, which is null if the cache lacks it. A
  // prefetched line that the load hits is an ordinary one from then on.
  static Outcome noteLoad(CacheLine* line, unsigned sectors);
  void tell(const MemoryAccess& access, Outcome outcome);
  // Counts prefetches that the cache has sent, and those for which it had no MSHR.
  void count(uint64_t issued, uint64_t dropped);

  HostedPolicy<Prefetcher> policy;  // This is empty for `none`.
  std::vector<Wanted> wanted;

 private:
  void prefetch(uint64_t line, uint8_t sectors) override;

  unsigned requests_ = 0;  // The current access has set off so many.
};

}  // namespace heddle::sim
