#include "sim/timing/policies.h"

// `row_hits_first` is built into DramChannel.
namespace heddle::sim {
namespace {

// First come, first served (FCFS).
struct InOrder : DramPolicy {
  size_t choose(std::span<const DramCandidate> /*requests*/, uint64_t /*now*/) override {
    return 0;
  }
};

const PolicyRegistration<DramPolicy, InOrder> kInOrder{"in_order"};

}  // namespace
}  // namespace heddle::sim
