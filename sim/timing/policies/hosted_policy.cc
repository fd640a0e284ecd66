#include "sim/timing/policies/hosted_policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/timing/policies/policy_instance.h"
#include "sim/timing/policies/registry.h"

namespace heddle::sim {

PolicyHolder::PolicyHolder() = default;
PolicyHolder::PolicyHolder(PolicyKind kind, std::string_view key, const PolicyConfig& config) {
  if (config.name != builtInPolicy(kind))
    instance_ = std::make_unique<PolicyInstance>(kind, key, config);
}
PolicyHolder::PolicyHolder(PolicyHolder&&) noexcept = default;
PolicyHolder& PolicyHolder::operator=(PolicyHolder&&) noexcept = default;
PolicyHolder::~PolicyHolder() = default;

Policy& PolicyHolder::policy() const { return *instance_->policy(); }

void PolicyHolder::count(PrefetchCount what, uint64_t events) {
  std::next(instance_->counts().begin(), static_cast<int>(what))->value += events;
}

void PolicyHolder::takeCounts(std::vector<PolicyCount>& counts) {
  if (!instance_) return;
  for (PolicyCount& own : instance_->counts()) {
    auto sum = std::ranges::find(counts, own.key, &PolicyCount::key);
    if (sum == counts.end()) sum = counts.insert(sum, {own.key});
    sum->value += std::exchange(own.value, 0);
  }
}

void PolicyHolder::refuse(std::string_view what) const {
  throw InputError(fmt::format("{} {}", instance_->describe(), what));
}

void PolicyHolder::refuseChoice(std::string_view thing, uint64_t choice, uint64_t count) const {
  refuse(fmt::format("chose {} {}, but had to choose from 0 to {}", thing, choice, count - 1));
}

void PolicyHolder::blame() const { refuse("failed: " + describeCurrentException()); }

}  // namespace heddle::sim
