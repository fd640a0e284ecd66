#include "sim/timing/index_hash.h"

#include <algorithm>
#include <bit>
#include <string>

#include "isa/error.h"

namespace heddle::sim {
namespace {

bool isComposite(unsigned number) {
  for (unsigned factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return true;
  }
  return false;
}

}  // namespace

HashKind hashNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kHashNames, name);
  if (found == kHashNames.end())
    throw InputError("there is no hash named '" + std::string(name) + "'");
  return static_cast<HashKind>(found - kHashNames.begin());
}

IndexHash::IndexHash(HashKind kind, uint32_t count, uint64_t multiplier) : count_(count) {
  while (kind == HashKind::PrimeModulo && isComposite(count_)) --count_;
  if (kind == HashKind::Xor && count_ > 1) digitBits_ = std::bit_width(count_ - 1);
  step_ = kind == HashKind::Multiplicative ? multiplier : ~uint64_t{0} / count_ + 1;
}

}  // namespace heddle::sim
