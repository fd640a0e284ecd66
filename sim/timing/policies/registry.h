#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/timing/policies/policy.h"

// The policies that this process knows: Heddle's own, its program's, and those of plugins.
namespace heddle::sim {

// Returns the name of the policy that is built into the hardware, and so has no class.
std::string_view builtInPolicy(PolicyKind kind);

// Returns the sorted names, with the built-in one.
std::vector<std::string_view> policyNames(PolicyKind kind);

// Throws InputError unless exactly one policy has the name.
const PolicyType& policyNamed(PolicyKind kind, std::string_view name);

// Returns whether a policy, a parameter or a counter may have this name.
bool isPolicyWord(std::string_view name);

// Adds the policies of a shared library, which stays loaded. Loading it again does nothing. Throws
// InputError.
void loadPlugin(const std::string& path);

// Returns the absolute paths of the plugins that are loaded, so that another process can load them.
std::vector<std::string> loadedPlugins();

// Adds the policies of a program that links with Heddle, even those that it has yet to register.
bool addPolicies(const PolicyType* const& lastRegistered) noexcept;

}  // namespace heddle::sim
