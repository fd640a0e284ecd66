#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/workload/npy.h"
#include "sim/workload/params.h"

namespace heddle::sim {

// What a buffer starts with or should end with: a map's `values`, `fill`, `random` or `file`.
class Contents {
 public:
  // Reads the file, if there is one. The node and the params must outlive this.
  Contents(const YamlNode& owner, const Params& params);

  bool given() const { return source_ != nullptr; }
  // Empty unless it is a file.
  const std::string& path() const { return path_; }
  // What a file says of itself, or null.
  const ElementType* type() const { return file_.type; }
  // Of a file or a list of values.
  std::optional<std::vector<uint64_t>> shape() const;

  // Refuses a file or a list of another length. A file's elements are converted to the type.
  void write(const ElementType& type, std::span<std::byte> to) const;

 private:
  void writeFill(const ElementType& type, std::span<std::byte> to) const;
  void writeRandom(const ElementType& type, std::span<std::byte> to) const;
  void writeFile(const ElementType& type, std::span<std::byte> to) const;

  const Params& params_;
  const YamlNode* source_ = nullptr;
  std::string path_;
  NpyArray file_;
};

}  // namespace heddle::sim
