#pragma once

#include <numeric>
#include <vector>

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// Def-use chains: the nodes that read each register. With them a sparse dataflow analysis follows a
// change to all that it affects.
class Users {
 public:
  struct User {
    Node* node;
    uint32_t block;
  };

  // This is a counting sort by id. Filling each id's part from its end leaves `firsts_` at its
  // start.
  explicit Users(const Routine& routine) : firsts_(routine.useCounts()) {
    firsts_.push_back(0);
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    users_.resize(firsts_.back());
    for (uint32_t block = 0; block < routine.blocks.size(); ++block) {
      for (Node* node : routine.blocks[block].nodes) {
        node->forEachRead([&](Operand use) { users_[--firsts_[use.index()]] = {node, block}; });
      }
    }
  }

  // Takes values from `pending` until it is empty, and visits their users. A visit may add more.
  template <typename Visit>
  void follow(Operands& pending, Visit visit) const {
    while (!pending.empty()) {
      const Operand value = pending.back();
      pending.pop_back();
      for (uint32_t i = firsts_[value.index()]; i < firsts_[value.index() + 1]; ++i) {
        visit(users_[i], value);
      }
    }
  }

 private:
  std::vector<uint32_t> firsts_;
  std::vector<User> users_;
};

}  // namespace heddle::sim::decode
