#include "sim/workload/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "isa/source.h"

namespace heddle::sim {
namespace {

// Vigna's SplitMix64. Manifests rely on its sequence, so it must never change.
class SplitMix64 {
 public:
  explicit SplitMix64(uint64_t seed) : state_(seed) {}
  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

 private:
  uint64_t state_;
};

template <class ValueAt>
void storeEach(const ElementType& type, std::span<std::byte> to, ValueAt valueAt) {
  for (size_t i = 0; i < to.size() / type.bytes; ++i) type.store(valueAt(i), &to[i * type.bytes]);
}

const std::byte* bytesOf(const std::string& text) {
  return reinterpret_cast<const std::byte*>(text.data());
}

}  // namespace

Contents::Contents(const YamlNode& owner, const Params& params) : params_(params) {
  for (const char* key : {"values", "fill", "random", "file"}) {
    const YamlNode* source = owner.find(key);
    if (source && source_) {
      source->fail(fmt::format("'{}' has both '{}' and '{}'", owner.key, source_->key, key));
    }
    if (source) source_ = source;
  }
  if (!source_ || source_->key != "file") return;
  path_ = besideFile(*source_->file, source_->scalar());
  std::string bytes = at(*source_, "", [&] { return isa::readFile(path_); });
  file_ = at(*source_, fmt::format("cannot use '{}': ", path_),
             [&] { return parseNpy(std::move(bytes)); });
}

std::optional<std::vector<uint64_t>> Contents::shape() const {
  if (file_.type) return file_.shape;
  if (source_ && source_->key == "values") return std::vector<uint64_t>{source_->list().size()};
  return std::nullopt;
}

void Contents::write(const ElementType& type, std::span<std::byte> to) const {
  const uint64_t count = to.size() / type.bytes;
  if (const auto own = shape(); own && elementCount(*own) != count) {
    source_->fail(fmt::format("'{}' has {} elements, but the buffer has {}",
                              path_.empty() ? source_->key : path_, elementCount(*own), count));
  }
  if (source_->key == "values") {
    storeEach(type, to, [&](size_t i) { return params_.valueAs(source_->children[i], type); });
  } else if (source_->key == "fill") {
    writeFill(type, to);
  } else if (source_->key == "random") {
    writeRandom(type, to);
  } else {
    writeFile(type, to);
  }
}

void Contents::writeFill(const ElementType& type, std::span<std::byte> to) const {
  if (!params_.isExpression(*source_)) {
    const Number value = params_.valueAs(*source_, type);
    storeEach(type, to, [&](size_t /*index*/) { return value; });
    return;
  }
  const frontend::Expression expression = params_.expression(*source_, Params::kIndex);
  frontend::Variables variables = params_.integers();
  int64_t& index = variables[Params::kIndex];
  try {
    storeEach(type, to, [&](size_t position) {
      index = static_cast<int64_t>(position);
      const int64_t value = expression.evaluate(variables);
      if (!type.holds(value))
        throw InputError(fmt::format("{} does not fit in {}", value, type.name));
      return static_cast<Number>(value);
    });
  } catch (const InputError& error) {
    source_->fail(fmt::format("at index {}: {}", index, error.what()));
  }
}

void Contents::writeRandom(const ElementType& type, std::span<std::byte> to) const {
  source_->allowOnly({"seed", "min", "max"});
  SplitMix64 random(
      params_.whole(source_->require("seed", "'random'"), 0, std::numeric_limits<uint64_t>::max()));
  const auto bound = [&](const char* key, Number otherwise) {
    const YamlNode* node = source_->find(key);
    return node ? params_.valueAs(*node, type) : otherwise;
  };
  const Number least = bound("min", type.isFloat() ? 0 : type.least());
  const Number most = bound("max", type.isFloat() ? 1 : type.most());
  if (!std::isfinite(most - least) || least > most) {
    source_->fail(fmt::format("'random' needs a finite range, but min is {} and max is {}",
                              type.describe(least), type.describe(most)));
  }
  if (type.isFloat()) {
    // In doubles, which every host rounds alike. Only as many bits as the type keeps, so that
    // [0, 1) never rounds to 1.
    const unsigned bits = type.fractionBits + 1;
    const double step = std::ldexp(1.0, -static_cast<int>(bits));
    storeEach(type, to, [&](size_t /*index*/) {
      const double share = static_cast<double>(random.next() >> (64 - bits)) * step;
      const double value =
          static_cast<double>(least) * (1 - share) + static_cast<double>(most) * share;
      return std::clamp<Number>(value, least, most);
    });
  } else {
    const __uint128_t choices = __uint128_t{static_cast<uint64_t>(most - least)} + 1;
    storeEach(type, to, [&](size_t /*index*/) {
      return least + static_cast<Number>(static_cast<uint64_t>(random.next() * choices >> 64));
    });
  }
}

void Contents::writeFile(const ElementType& type, std::span<std::byte> to) const {
  const ElementType& stored = *file_.type;
  if (&stored == &type) {
    std::copy_n(bytesOf(file_.data), to.size(), to.data());
    return;
  }
  storeEach(type, to, [&](size_t i) {
    const Number value = stored.load(bytesOf(file_.data) + i * stored.bytes);
    if (!type.holds(value)) {
      source_->fail(fmt::format("element {} of '{}' is {}, which does not fit in {}", i, path_,
                                stored.describe(value), type.name));
    }
    return value;
  });
}

}  // namespace heddle::sim
