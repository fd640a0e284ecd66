#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/workload/buffers.h"
#include "sim/workload/workload.h"

namespace heddle::sim {

struct Tolerance {
  Number relative = 0;
  Number absolute = 0;
};

// Nothing if every element is within the tolerance; else how many are not, and the first few.
// NaN matches NaN.
std::optional<std::string> findDifferences(const std::string& name, const ElementType& type,
                                           std::span<const std::byte> found,
                                           std::span<const std::byte> wanted, Tolerance tolerance);

// An entry of `expect`. The node and the buffers must outlive it.
class Expectation {
 public:
  Expectation(const YamlNode& node, const Params& params, const std::vector<Buffer>& buffers);

  bool isOf(const Buffer& buffer) const { return buffer_ == &buffer; }
  // Empty unless the expected values come from a file.
  const std::string& path() const { return path_; }
  ExpectationResult check() const;

 private:
  const YamlNode* node_;
  const Buffer* buffer_ = nullptr;
  const Buffer* other_ = nullptr;  // to compare with, in place of `wanted_`
  std::vector<std::byte> wanted_;
  std::string path_;
  Tolerance tolerance_;
};

}  // namespace heddle::sim
