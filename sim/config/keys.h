#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "frontend/yaml/yaml.h"
#include "sim/io/quantity.h"
#include "sim/model/config.h"
#include "sim/timing/policies/policy.h"

// What loading, showing and validating a config share.
namespace heddle::sim {

inline constexpr unsigned kConfigFormat = 1;
inline constexpr uint64_t kMaxLatency = 100'000;
inline constexpr size_t kMaxOpsPerRule = 256;

using ConfigField = std::variant<uint32_t*, uint64_t*, bool*, std::string*, std::vector<uint64_t>*,
                                 std::vector<std::string>*, PolicyConfig*>;

struct ConfigKey {
  std::string_view name;
  ConfigField (*field)(GpuConfig&);
  // The dimension and range apply to a number, or to each number in a list.
  Dimension dimension = Dimension::Count;
  uint64_t least = 0;
  uint64_t most = 0;
  // This is the value, in YAML, for a config that lacks the key. A key that is added after a
  // release needs one that keeps the cycles of older configs as they were.
  std::string_view fallback;
  std::optional<PolicyKind> policy;  // The key chooses a policy of this kind.
};

// Lists every key but those under machine_ops and instructions.
std::span<const ConfigKey> configKeys();

// Returns the policy's key that `name` lies under, as "l1.prefetcher.degree" does, or else null.
const ConfigKey* policyKeyAbove(std::string_view name);

struct ConfigProblem {
  std::vector<std::string> keys;  // The values of these keys cause it.
  std::string message;
};

// If it finds none, it gives each policy all its parameters.
std::optional<ConfigProblem> findProblem(GpuConfig& config);

// Every value, nested as in a file.
YamlNode configToTree(GpuConfig config);
GpuConfig configFromTree(const YamlNode& tree);

}  // namespace heddle::sim
