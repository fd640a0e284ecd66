// Which of a run's kernels a name in a profile stands for.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace heddle::experiments {

// Nsight Compute may give a mangled name, a bare one, or a signature from a demangler of its own.
// That one drops namespaces, and writes "k<(int)4, 1>(const T1 *)" for "k<4, true>(float const*)".
class KernelFinder {
 public:
  // The kernel gets the next index, from 0.
  void add(const std::string& ptxName);

  // Gives the indices of the kernels that are most like the name. There are several if the name
  // does not tell overloads or instances of a template apart.
  std::vector<size_t> find(const std::string& name) const;

 private:
  size_t count_ = 0;
  std::map<std::string, std::vector<size_t>> byForm_;
};

}  // namespace heddle::experiments
