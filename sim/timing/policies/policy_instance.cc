#include "sim/timing/policies/policy_instance.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "frontend/yaml/yaml.h"
#include "sim/io/quantity.h"
#include "sim/timing/policies/registry.h"

namespace heddle::sim {
namespace {

using Parameter = PolicyConfig::Parameter;

int64_t parseInteger(const std::string& text) {
  const bool isNegative = text.starts_with('-');
  const uint64_t magnitude = parseQuantity(text.substr(isNegative ? 1 : 0), Dimension::Count);
  if (magnitude > INT64_MAX) throw InputError(fmt::format("'{}' is too large", text));
  return static_cast<int64_t>(magnitude) * (isNegative ? -1 : 1);
}

double parseReal(const std::string& text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end || error != std::errc())
    throw InputError(fmt::format("'{}' is not a number such as 0.25", text));
  return value;
}

bool parseSwitch(const std::string& text) {
  try {
    return YamlNode{
        .kind = YamlNode::Kind::Scalar, .file = std::make_shared<std::string>(), .text = text}
        .boolean();
  } catch (const InputError&) {
    throw InputError(fmt::format("'{}' is neither true nor false", text));
  }
}

constexpr auto kPlainly = [](auto value) { return Parameter{.value = fmt::format("{}", value)}; };

}  // namespace

std::string describeCurrentException() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw something other than a std::exception";
  }
}

PolicyInstance::PolicyInstance(PolicyKind kind, std::string_view key, const PolicyConfig& config)
    : key_(key), given_(config) {
  if (config.name != builtInPolicy(kind)) {
    const PolicyType* type = nullptr;
    try {
      type = &policyNamed(kind, config.name);
    } catch (const InputError& error) {
      throw PolicyConfigError(key_, fmt::format("{}: {}", key_, error.what()));
    }
    // These come first, in the order of PrefetchCount.
    if (kind == PolicyKind::Prefetcher)
      counts_ = {{keyOf("issued")}, {keyOf("useful")}, {keyOf("dropped")}};
    try {
      policy_.reset(type->make(*this));
    } catch (const PolicyConfigError&) {
      throw;
    } catch (...) {
      throw PolicyConfigError(key_,
                              fmt::format("{} failed: {}", describe(), describeCurrentException()));
    }
  }
  refuseUndeclared();
}

std::vector<std::string> counterKeysOf(PolicyKind kind, std::string_view key,
                                       const PolicyConfig& config) {
  PolicyInstance instance(kind, key, config);
  std::vector<std::string> keys;
  for (const PolicyCount& count : instance.counts()) keys.push_back(count.key);
  return keys;
}

std::string PolicyInstance::describe() const {
  return fmt::format("{}: the policy '{}'", key_, given_.name);
}

void PolicyInstance::refuseUndeclared() const {
  std::vector<std::string_view> known;
  for (const Parameter& parameter : declared_) known.push_back(parameter.name);
  for (const Parameter& parameter : given_.parameters) {
    if (std::ranges::count(known, parameter.name) != 0) continue;
    throw PolicyConfigError(
        keyOf(parameter.name),
        fmt::format("{} has no parameter '{}'; it has {}", describe(), parameter.name,
                    known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", "))));
  }
}

// Names become parts of keys, in configs, statistics and the expressions of suites.
void PolicyInstance::checkDeclaration(std::string_view thing, std::string_view name) const {
  if (policy_) {
    throw InputError(
        fmt::format("the {} '{}' must be declared while the policy is constructed", thing, name));
  }
  if (!isPolicyWord(name) || name == "name") {
    throw InputError(fmt::format(
        "a {} cannot be called '{}'; use lower-case letters, digits and '_', and not 'name'", thing,
        name));
  }
  if (std::ranges::count(declared_, name, &Parameter::name) != 0 ||
      std::ranges::count(counts_, keyOf(name), &PolicyCount::key) != 0) {
    throw InputError(fmt::format("it already has a parameter or a counter called '{}'", name));
  }
}

template <class Value, class Parse, class Format>
Value PolicyInstance::declare(std::string_view name, Value fallback, Value least, Value most,
                              Parse parse, Format format) {
  checkDeclaration("parameter", name);
  const std::string key = keyOf(name);
  Value value = fallback;
  const auto given = std::ranges::find(given_.parameters, name, &Parameter::name);
  try {
    if (given != given_.parameters.end()) value = parse(given->value);
  } catch (const InputError& error) {
    throw PolicyConfigError(key, fmt::format("{}: {}", key, error.what()));
  }
  // This form also refuses a NaN.
  if (!(value >= least && value <= most)) {
    throw PolicyConfigError(
        key, fmt::format("{} is {}, but must be from {} to {}", key, format(value).value,
                         format(least).value, format(most).value));
  }
  declared_.emplace_back(format(value)).name = name;
  return value;
}

int64_t PolicyInstance::integer(std::string_view name, int64_t fallback, int64_t least,
                                int64_t most) {
  return declare(name, fallback, least, most, parseInteger, kPlainly);
}

uint64_t PolicyInstance::size(std::string_view name, uint64_t fallback, uint64_t least,
                              uint64_t most) {
  return declare(
      name, fallback, least, most,
      [](const std::string& text) { return parseQuantity(text, Dimension::Size); },
      [](Bytes bytes) {
        return Parameter{.value = formatQuantity(bytes, Dimension::Size), .isText = true};
      });
}

double PolicyInstance::real(std::string_view name, double fallback, double least, double most) {
  return declare(name, fallback, least, most, parseReal, kPlainly);
}

bool PolicyInstance::flag(std::string_view name, bool fallback) {
  return declare(name, fallback, false, true, parseSwitch, kPlainly);
}

std::string_view PolicyInstance::text(std::string_view name, std::string_view fallback) {
  checkDeclaration("parameter", name);
  const auto given = std::ranges::find(given_.parameters, name, &Parameter::name);
  declared_.push_back({std::string(name),
                       given == given_.parameters.end() ? std::string(fallback) : given->value,
                       true});
  return declared_.back().value;
}

uint64_t& PolicyInstance::counter(std::string_view name) {
  checkDeclaration("counter", name);
  counts_.push_back({keyOf(name)});
  return counts_.back().value;
}

}  // namespace heddle::sim
