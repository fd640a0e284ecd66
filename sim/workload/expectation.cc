#include "sim/workload/expectation.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace heddle::sim {
namespace {

Number readTolerance(const YamlNode* node, const Params& params) {
  if (!node) return 0;
  const Number value = params.value(*node).number;
  if (!std::isfinite(value) || value < 0) {
    node->fail(fmt::format("'{}' must be finite, and not negative", node->key));
  }
  return value;
}

}  // namespace

std::optional<std::string> findDifferences(const std::string& name, const ElementType& type,
                                           std::span<const std::byte> found,
                                           std::span<const std::byte> wanted, Tolerance tolerance) {
  constexpr size_t kMostListed = 5;
  if (found.empty() || std::memcmp(found.data(), wanted.data(), found.size()) == 0) {
    return std::nullopt;
  }
  const size_t count = found.size() / type.bytes;
  size_t differences = 0;
  std::string listed;
  for (size_t i = 0; i < count; ++i) {
    const Number is = type.load(&found[i * type.bytes]);
    const Number want = type.load(&wanted[i * type.bytes]);
    if (is == want || (std::isnan(is) && std::isnan(want))) continue;
    const Number allowed = tolerance.absolute + tolerance.relative * std::fabs(want);
    if (std::isfinite(want) && std::fabs(is - want) <= allowed) continue;
    if (++differences > kMostListed) continue;
    listed +=
        fmt::format("\n  {}[{}] is {}, not {}", name, i, type.describe(is), type.describe(want));
  }
  if (differences == 0) return std::nullopt;
  return fmt::format("'{}' is not as expected in {} of {} elements{}", name, differences, count,
                     listed);
}

Expectation::Expectation(const YamlNode& node, const Params& params,
                         const std::vector<Buffer>& buffers)
    : node_(&node) {
  node.allowOnly({"values", "fill", "random", "file", "buffer", "rtol", "atol"});
  buffer_ = &findBuffer(buffers, node.key, node);
  tolerance_ = {readTolerance(node.find("rtol"), params), readTolerance(node.find("atol"), params)};
  const Contents contents(node, params);
  const YamlNode* other = node.find("buffer");
  if (contents.given() == (other != nullptr)) {
    node.fail("an expectation needs one of 'values', 'fill', 'random', 'file' and 'buffer'");
  }
  if (other) {
    other_ = &findBuffer(buffers, other->scalar(), *other);
    if (other_ == buffer_ || other_->type != buffer_->type ||
        other_->bytes.size() != buffer_->bytes.size()) {
      other->fail("expected another buffer of the same type and length");
    }
    return;
  }
  path_ = contents.path();
  at(node, "", [&] { wanted_.resize(buffer_->bytes.size()); });
  contents.write(*buffer_->type, wanted_);
}

ExpectationResult Expectation::check() const {
  const auto differences =
      findDifferences(buffer_->name(), *buffer_->type, buffer_->bytes,
                      other_ ? std::span<const std::byte>(other_->bytes) : wanted_, tolerance_);
  if (differences) return {false, node_->place() + ": error: " + *differences};
  return {true, buffer_->name() + ": as expected"};
}

}  // namespace heddle::sim
