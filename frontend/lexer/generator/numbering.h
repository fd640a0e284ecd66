#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace heddle::frontend {

// Interns lists of numbers: each distinct list gets an id, counting from 0. In a subset
// construction the lists are sets of states, and the ids are the new states.
class Numbering {
 public:
  using List = std::vector<uint32_t>;

  uint32_t idOf(const List& list) {
    const auto [entry, added] = ids_.try_emplace(list, lists_.size());
    if (added) {
      lists_.push_back(&entry->first);
      elements_ += list.size();
    }
    return entry->second;
  }
  const List& operator[](uint32_t id) const { return *lists_[id]; }
  uint32_t size() const { return lists_.size(); }
  size_t elements() const { return elements_; }

  // Finds the rule to blame when there are too many lists. Each element belongs to an owner, and
  // this returns the owner whose elements occur in the most distinct combinations.
  uint32_t mostVariedOwner(const std::vector<uint32_t>& ownerOf, uint32_t owners) const;

 private:
  struct Hash {
    size_t operator()(const List& list) const {
      return std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(uint32_t)});
    }
  };

  std::unordered_map<List, uint32_t, Hash> ids_;
  std::vector<const List*> lists_;
  size_t elements_ = 0;
};

inline uint32_t Numbering::mostVariedOwner(const std::vector<uint32_t>& ownerOf,
                                           uint32_t owners) const {
  std::vector<Numbering> combinations(owners);
  for (const List* list : lists_) {
    std::unordered_map<uint32_t, List> parts;
    for (const uint32_t element : *list) parts[ownerOf[element]].push_back(element);
    for (const auto& [owner, part] : parts) {
      if (owner < owners) combinations[owner].idOf(part);
    }
  }
  uint32_t most = 0;
  for (uint32_t owner = 1; owner < owners; ++owner) {
    if (combinations[owner].size() > combinations[most].size()) most = owner;
  }
  return most;
}

}  // namespace heddle::frontend
