#include "tools/experiments/results/kernel_pairs.h"

#include <map>
#include <set>

#include "sim/model/kernel_name.h"

namespace heddle::experiments {

std::vector<KernelPair> pairKernels(const Statistics& a, const Statistics& b) {
  std::vector<KernelPair> pairs;
  std::vector<const KernelSum*> unpaired;
  pairs.reserve(a.kernels.size() + b.kernels.size());
  unpaired.reserve(b.kernels.size());
  for (const KernelSum& kernel : a.kernels) pairs.push_back({&kernel});
  for (const KernelSum& kernel : b.kernels) unpaired.push_back(&kernel);
  std::string (*const likenesses[])(const std::string&) = {
      [](const std::string& name) { return name; }, sim::demangle, sim::shortKernelName,
      [](const std::string& name) { return sim::kernelNames(name).back(); },
      [](const std::string&) { return std::string(); }};
  for (const auto& likeness : likenesses) {
    std::map<std::string, std::pair<std::vector<KernelPair*>, std::vector<const KernelSum*>>> alike;
    for (KernelPair& pair : pairs) {
      if (!pair.b) alike[likeness(pair.a->name)].first.push_back(&pair);
    }
    for (const KernelSum* kernel : unpaired) alike[likeness(kernel->name)].second.push_back(kernel);
    std::set<const KernelSum*> paired;
    for (const auto& [unused, group] : alike) {
      // With more than one on a side, any pairing would be a guess.
      if (group.first.size() != 1 || group.second.size() != 1) continue;
      group.first.front()->b = group.second.front();
      paired.insert(group.second.front());
    }
    std::erase_if(unpaired, [&](const KernelSum* kernel) { return paired.contains(kernel); });
  }
  for (const KernelSum* kernel : unpaired) pairs.push_back({nullptr, kernel});
  return pairs;
}

}  // namespace heddle::experiments
