#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "isa/error.h"
#include "sim/model/config.h"
#include "sim/model/counters.h"
#include "sim/timing/policies/policy.h"

namespace heddle::sim {

// A mistake in a policy's config. `key` is the policy's key, or that of one of its parameters.
struct PolicyConfigError : InputError {
  PolicyConfigError(std::string key, const std::string& message)
      : InputError(message), key(std::move(key)) {}
  std::string key;
};

// One object of a policy, with its parameters and counters. A built-in policy has none of these.
class PolicyInstance final : PolicyHost {
 public:
  // Throws PolicyConfigError.
  PolicyInstance(PolicyKind kind, std::string_view key, const PolicyConfig& config);

  Policy* policy() const { return policy_.get(); }
  // Returns the config with every parameter that the policy declares, each in its plain form.
  PolicyConfig resolvedConfig() const {
    return {given_.name, {declared_.begin(), declared_.end()}};
  }
  std::list<PolicyCount>& counts() { return counts_; }
  // Returns words such as "l1.prefetcher: the policy 'stride'".
  std::string describe() const;

 private:
  int64_t integer(std::string_view name, int64_t fallback, int64_t least, int64_t most) override;
  uint64_t size(std::string_view name, uint64_t fallback, uint64_t least, uint64_t most) override;
  double real(std::string_view name, double fallback, double least, double most) override;
  bool flag(std::string_view name, bool fallback) override;
  std::string_view text(std::string_view name, std::string_view fallback) override;
  uint64_t& counter(std::string_view name) override;

  // Takes the parameter's value from the config, or else from `fallback`, and notes it.
  template <class Value, class Parse, class Format>
  Value declare(std::string_view name, Value fallback, Value least, Value most, Parse parse,
                Format format);
  void checkDeclaration(std::string_view thing, std::string_view name) const;
  void refuseUndeclared() const;
  std::string keyOf(std::string_view name) const { return key_ + "." + std::string(name); }

  std::string key_;
  PolicyConfig given_;
  // These are lists because the policy keeps references into them.
  std::list<PolicyConfig::Parameter> declared_;
  std::list<PolicyCount> counts_;
  std::unique_ptr<Policy> policy_;
};

// Returns the keys that a loaded config's policy has in the statistics.
std::vector<std::string> counterKeysOf(PolicyKind kind, std::string_view key,
                                       const PolicyConfig& config);

// Returns the message of the exception that is being handled.
std::string describeCurrentException();

}  // namespace heddle::sim
