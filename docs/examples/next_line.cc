// A prefetcher, as a plugin. docs/extending.md says how to build and load it.
#include "sim/timing/policies.h"

using namespace heddle::sim;

// Fetches the `degree` lines after each one that misses.
struct NextLine : Prefetcher {
  unsigned degree = parameter("degree", 1, 1, 64);
  PolicyCounter triggers = counter("triggers");

  void missed(const MemoryAccess& access, Cache& cache) override {
    ++triggers;
    for (unsigned ahead = 1; ahead <= degree; ++ahead) cache.prefetch(access.line + ahead);
  }
};

const PolicyRegistration<Prefetcher, NextLine> kNextLine{"next_line"};
