#include "sim/timing/policies/registry.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <set>

#include "frontend/yaml/yaml.h"
#include "isa/error.h"

namespace heddle::sim {
namespace {

// These are in the order of PolicyKind.
constexpr std::array<std::string_view, 6> kBuiltIn{
    "greedy_then_youngest", "lru", "none", "none", "row_hits_first", "round_robin"};

// Each program or plugin has a list of its policies, and this has the heads of those lists.
struct Registry {
  std::mutex mutex;
  std::set<const PolicyType* const*> lists{&lastRegisteredPolicy};
  std::vector<std::string> plugins;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

std::vector<const PolicyType*> typesOf(PolicyKind kind) {
  const std::lock_guard lock(registry().mutex);
  std::vector<const PolicyType*> types;
  for (const PolicyType* const* list : registry().lists) {
    for (const PolicyType* type = *list; type != nullptr; type = type->previous) {
      if (type->kind == kind) types.push_back(type);
    }
  }
  return types;
}

bool isLoaded(const PolicyType* const* list) {
  const std::lock_guard lock(registry().mutex);
  return registry().lists.contains(list);
}

// Returns the plugin's list of policies. Throws InputError with the end of a sentence.
const PolicyType* const& policiesOf(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) throw InputError("there is no such file");
  // Given a bare name, dlopen would search the system's folders.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError(dlerror());  // NOLINT(concurrency-mt-unsafe)
  using Entry = const PolicyType* const*(unsigned* version);
  auto* entry = reinterpret_cast<Entry*>(dlsym(library, "heddle_plugin_policies"));
  if (entry == nullptr) throw InputError("it was not built with sim/timing/policies.h");
  unsigned version = 0;
  const PolicyType* const* list = entry(&version);
  if (version != kPolicyInterfaceVersion) {
    throw InputError(fmt::format(
        "it was built for version {} of the policy interface, but Heddle {} has version {}; "
        "compile it again with this Heddle's headers",
        version, HEDDLE_VERSION, kPolicyInterfaceVersion));
  }
  if (*list == nullptr) throw InputError("it has no PolicyRegistration");
  if (isLoaded(list)) return *list;
  for (const PolicyType* type = *list; type != nullptr; type = type->previous) {
    if (std::ranges::count(policyNames(type->kind), std::string_view(type->name)) != 0)
      throw InputError(fmt::format("there is already a policy named '{}'", type->name));
  }
  return *list;
}

}  // namespace

std::string_view builtInPolicy(PolicyKind kind) { return kBuiltIn[static_cast<size_t>(kind)]; }

std::vector<std::string_view> policyNames(PolicyKind kind) {
  std::vector<std::string_view> names{builtInPolicy(kind)};
  for (const PolicyType* type : typesOf(kind)) names.emplace_back(type->name);
  std::ranges::sort(names);
  return names;
}

const PolicyType& policyNamed(PolicyKind kind, std::string_view name) {
  std::vector<const PolicyType*> types = typesOf(kind);
  std::erase_if(types, [&](const PolicyType* type) { return type->name != name; });
  if (types.size() == 1) return *types.front();
  if (!types.empty()) throw InputError(fmt::format("two policies are named '{}'", name));
  const std::string hint = suggest(name, policyNames(kind));
  throw InputError(fmt::format("there is no policy '{}'{}{}", name, hint,
                               hint.ends_with('?') ? "" : "; --plugin loads others"));
}

bool isPolicyWord(std::string_view name) {
  return !name.empty() && name.front() >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

void loadPlugin(const std::string& path) {
  try {
    if (!addPolicies(policiesOf(path))) return;
    const std::lock_guard lock(registry().mutex);
    registry().plugins.push_back(std::filesystem::absolute(path));
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot load the plugin '{}': {}", path, error.what()));
  }
}

std::vector<std::string> loadedPlugins() {
  const std::lock_guard lock(registry().mutex);
  return registry().plugins;
}

bool addPolicies(const PolicyType* const& lastRegistered) noexcept {
  const std::lock_guard lock(registry().mutex);
  return registry().lists.insert(&lastRegistered).second;
}

}  // namespace heddle::sim
