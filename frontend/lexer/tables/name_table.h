#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace heddle::frontend {

// Interned names. Ids count from 0 in order of first occurrence.
class NameTable {
 public:
  NameTable() = default;
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;

  uint64_t intern(std::string_view name) {
    const auto found = ids_.find(name);
    if (found != ids_.end()) return found->second;
    const uint64_t id = names_.size();
    ids_.emplace(names_.emplace_back(name), id);
    return id;
  }
  std::string_view operator[](uint64_t id) const { return names_[id]; }
  size_t size() const { return names_.size(); }

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, uint64_t> ids_;
};

}  // namespace heddle::frontend
