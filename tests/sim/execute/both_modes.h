#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/test_gpu.h"

namespace heddle::sim {

// Runs a test with and without timing, and with fewer of the host's vector instructions.
class BothModes : public testing::TestWithParam<const char*> {
 protected:
  static DeviceOptions options() {
    const std::string_view mode = GetParam();
    return {.functional = mode == "functional",
            .maxCycles = 20'000'000,
            .vectorLevel = mode == "portable" ? VectorLevel::Portable
                           : mode == "avx2"   ? std::min(VectorLevel::Avx2, hostVectorLevel())
                                              : hostVectorLevel()};
  }

  TestGpu gpu{options()};
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class name
#define TEST_IN_BOTH_MODES(Suite)                                                               \
  class Suite : public BothModes {};                                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("timed", "functional", "avx2", "portable"), \
                           [](const auto& mode) { return mode.param; })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace heddle::sim
