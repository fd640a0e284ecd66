#include <algorithm>

#include "sim/timing/policies.h"

namespace heddle::sim {
namespace {

// Gives each group of adjacent blocks to one SM, so that they share what they load in its L1. The
// idea is the block CTA scheduling of Lee and others (2014). Groups go to the SMs in turn.
struct AdjacentBlocks : BlockScheduler {
  unsigned group = parameter("group", 2, 1, 128);
  PolicyCounter splits = counter("splits");
  unsigned last = 0;

  unsigned choose(const NextBlock& block, const SmsView& sms) override {
    if (block.index == 0) last = sms.count() - 1;
    const unsigned size = std::min(group, block.blocksPerSm);
    const unsigned left = size - block.index % size;
    if (left != size && sms.room(last) != 0) return last;
    // The first wave never waits, since a kernel may count on all of it being resident.
    const bool mayWait = block.index >= uint64_t{block.blocksPerSm} * sms.count();
    for (const unsigned wanted : {left, mayWait ? left : 1}) {
      for (unsigned step = 1; step <= sms.count(); ++step) {
        const unsigned sm = (last + step) % sms.count();
        if (sms.room(sm) < wanted) continue;
        if (left != size) ++splits;
        return last = sm;
      }
    }
    return kWait;
  }
};

const PolicyRegistration<BlockScheduler, AdjacentBlocks> kAdjacentBlocks{"adjacent_blocks"};

}  // namespace
}  // namespace heddle::sim
