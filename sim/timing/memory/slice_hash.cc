#include "sim/timing/memory/slice_hash.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <vector>

#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

// Allocations start at low addresses, so a hash has to spread the first GiB.
constexpr int64_t kLinesSampledFrom = (int64_t{1} << 30) / kLineBytes;
// The chance that a slice of an even hash gets too few is less than one in a trillion.
constexpr unsigned kSamplesPerSlice = 64;
constexpr unsigned kTooFewSamples = 12;

}  // namespace

frontend::CompiledExpression compileSliceHash(const L2Config& l2) {
  const frontend::Variables geometry{{"slices", l2.slices}, {"halves", l2.halves}};
  // Only `evaluate` refuses a division by zero, and its messages quote the user's own text.
  frontend::Variables atZero = geometry;
  atZero["address"] = 0;
  frontend::Expression::parse(l2.sliceOf).evaluate(atZero);
  return {frontend::Expression::parse(fmt::format("({}) mod slices", l2.sliceOf)),
          {"address"},
          geometry};
}

std::optional<std::string> findIdleSlices(const L2Config& l2) {
  std::vector<int64_t> samples(size_t{kSamplesPerSlice} * l2.slices);
  std::mt19937 random;  // NOLINT(cert-msc32-c, cert-msc51-cpp): the verdict must not vary
  for (int64_t& address : samples)
    address = static_cast<int64_t>(random() % kLinesSampledFrom) * kLineBytes;
  compileSliceHash(l2).evaluateEach(samples);

  std::vector<unsigned> hits(l2.slices);
  for (const int64_t slice : samples) ++hits[slice];
  const auto isIdle = [](unsigned count) { return count <= kTooFewSamples; };
  const auto first = std::ranges::find_if(hits, isIdle);
  if (first == hits.end()) return std::nullopt;
  return fmt::format(
      "it leaves {} of the {} slices idle or nearly so, such as slice {}; spread lines over them "
      "all, as 'address floordiv 512 mod slices' does",
      std::ranges::count_if(hits, isIdle), l2.slices, first - hits.begin());
}

}  // namespace heddle::sim
