#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sim/model/config.h"
#include "sim/model/counters.h"
#include "sim/timing/policies/policy.h"

namespace heddle::sim {

class PolicyInstance;

// The cache counts these for any prefetcher, and they are reported with its own counters.
enum class PrefetchCount : uint8_t { Issued, Useful, Dropped };

// Owns the policy of one piece of hardware. It is empty if the config names the policy that is
// built into that hardware, so the shipped configs pay one branch and no call.
class PolicyHolder {
 public:
  PolicyHolder();
  // `key` is the config's, such as "l1.replacement". Throws InputError.
  PolicyHolder(PolicyKind kind, std::string_view key, const PolicyConfig& config);
  PolicyHolder(PolicyHolder&&) noexcept;
  PolicyHolder& operator=(PolicyHolder&&) noexcept;
  ~PolicyHolder();

  explicit operator bool() const { return instance_ != nullptr; }

  // Adds what the policy has counted to `counts`, and lets it count from 0 again.
  void takeCounts(std::vector<PolicyCount>& counts);
  void count(PrefetchCount what, uint64_t events);

  // These throw an InputError that names the policy. `what` follows its name, as in "chose way 9".
  [[noreturn]] void refuse(std::string_view what) const;
  [[noreturn]] void refuseChoice(std::string_view thing, uint64_t choice, uint64_t count) const;

 protected:
  Policy& policy() const;
  // Call this while handling an exception, which it throws again in the policy's name.
  [[noreturn]] void blame() const;

 private:
  std::unique_ptr<PolicyInstance> instance_;
};

template <class Kind>
class HostedPolicy : public PolicyHolder {
 public:
  HostedPolicy() = default;
  HostedPolicy(std::string_view key, const PolicyConfig& config)
      : PolicyHolder(Kind::kKind, key, config) {}

  // Calls one of the policy's functions.
  template <class Function, class... Arguments>
  auto ask(Function function, Arguments&&... arguments) const {
    try {
      return (static_cast<Kind&>(policy()).*function)(arguments...);
    } catch (...) {
      blame();
    }
  }
};

}  // namespace heddle::sim
