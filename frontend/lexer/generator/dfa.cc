// The textbook path from regular expressions to a minimal DFA: Thompson's construction, the subset
// construction, and Hopcroft's minimisation.

#include "frontend/lexer/generator/dfa.h"

#include <algorithm>
#include <string>
#include <utility>

#include "frontend/lexer/generator/numbering.h"
#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {
namespace {

constexpr size_t kMaxNfaWork = 1'000'000;
constexpr size_t kMaxSubsetElements = size_t{1} << 24;
constexpr size_t kMaxSubsetWork = size_t{1} << 27;
constexpr uint32_t kNone = UINT32_MAX;

// Thompson's construction. Each rule is built from its end towards its start, so a node's successor
// exists when the node is made.
class Nfa {
 public:
  // A node reads one of `bytes` and goes on to `next[0]`. A fork instead has an epsilon transition
  // to each node of `next`. A node with no successor accepts.
  struct Node {
    bool isFork = false;
    ByteSet bytes;
    std::vector<uint32_t> next;
  };

  explicit Nfa(const Spec& spec) : spec_(spec) {
    for (; rule_ < spec.rules.size(); ++rule_) {
      starts.push_back(build(spec.rules[rule_].regex, add({})));
    }
    // The implicit last rule matches any one byte.
    starts.push_back(add({.bytes = ~ByteSet(), .next = {add({})}}));
    visited_.resize(nodes.size());
  }

  // Returns the epsilon closure of `pending`, sorted and without the forks.
  Numbering::List closure(std::vector<uint32_t> pending) {
    ++visit_;
    Numbering::List reached;
    while (!pending.empty()) {
      const uint32_t id = pending.back();
      pending.pop_back();
      ++closureWork;
      if (std::exchange(visited_[id], visit_) == visit_) continue;
      if (nodes[id].isFork) {
        pending.insert(pending.end(), nodes[id].next.begin(), nodes[id].next.end());
      } else {
        reached.push_back(id);
      }
    }
    std::ranges::sort(reached);
    return reached;
  }

  std::vector<Node> nodes;  // Those of earlier rules come first.
  std::vector<uint32_t> ruleOf;
  std::vector<uint32_t> starts;
  size_t closureWork = 0;

 private:
  uint32_t add(Node node) {
    nodes.push_back(std::move(node));
    ruleOf.push_back(rule_);
    return nodes.size() - 1;
  }
  uint32_t fork(std::vector<uint32_t> next) {
    return add({.isFork = true, .next = std::move(next)});
  }

  // Adds nodes that match `regex` and then go on to the node `then`, and returns the first.
  uint32_t build(const Regex& regex, uint32_t then) {
    if (++work_ > kMaxNfaWork) {
      spec_.rules[rule_].reject("its tables would explode: its counts multiply to too many copies");
    }
    switch (regex.form) {
      case Regex::Form::Bytes:
        return add({.bytes = regex.bytes, .next = {then}});
      case Regex::Form::Sequence:
        for (size_t i = regex.parts.size(); i-- > 0;) then = build(regex.parts[i], then);
        return then;
      case Regex::Form::Choice: {
        std::vector<uint32_t> branches;
        branches.reserve(regex.parts.size());
        for (const Regex& part : regex.parts) branches.push_back(build(part, then));
        return fork(std::move(branches));
      }
      case Regex::Form::Repeat:
        break;
    }
    return buildRepeat(regex, then);
  }

  // Counts are expanded into copies: a{2,4} becomes aa(a(a)?)?, and a{2,} becomes aa+.
  uint32_t buildRepeat(const Regex& regex, uint32_t then) {
    const Regex& body = regex.parts[0];
    uint32_t start = then;
    uint32_t copies = regex.least;
    if (regex.most == Regex::kUnlimited) {
      const uint32_t loop = fork({then});
      const uint32_t again = build(body, loop);
      nodes[loop].next.push_back(again);
      start = copies == 0 ? loop : again;
      copies -= copies != 0;
    } else {
      for (uint32_t i = regex.least; i < regex.most; ++i) start = fork({build(body, start), then});
    }
    while (copies-- > 0) start = build(body, start);
    return start;
  }

  const Spec& spec_;
  uint32_t rule_ = 0;
  size_t work_ = 0;
  std::vector<uint32_t> visited_;  // For each node, the last call of `closure` that reached it.
  uint32_t visit_ = 0;
};

// Puts bytes in the same equivalence class if every node of the NFA treats them alike. Returns one
// byte of each class.
std::vector<uint8_t> classifyBytes(const Nfa& nfa, Dfa& dfa) {
  std::unordered_map<ByteSet, uint32_t> sets;
  for (const Nfa::Node& node : nfa.nodes) sets.try_emplace(node.bytes, sets.size());
  Numbering classes;
  std::vector<uint8_t> representatives;
  for (int byte = 0; byte < 256; ++byte) {
    Numbering::List memberships;
    for (const auto& [set, id] : sets) {
      if (set[byte]) memberships.push_back(id);
    }
    dfa.classOf[byte] = classes.idOf(memberships);
    if (classes.size() > representatives.size()) representatives.push_back(byte);
  }
  dfa.classes = classes.size();
  return representatives;
}

// Records what the state for `subset` accepts. The subset is sorted, so its first accepting node
// belongs to the earliest rule, which wins a tie.
void addState(const Spec& spec, const Nfa& nfa, const Numbering::List& subset, Dfa& dfa) {
  const auto winner =
      std::ranges::find_if(subset, [&](uint32_t node) { return nfa.nodes[node].next.empty(); });
  const uint32_t rule = nfa.ruleOf[winner == subset.end() ? subset[0] : *winner];
  dfa.rule.push_back(rule);
  if (winner == subset.end()) {
    dfa.mark.push_back(kMarkNothing);
  } else if (rule == spec.rules.size()) {
    dfa.mark.push_back(kMarkFirstKind + kErrorKind);
  } else {
    dfa.mark.push_back(spec.rules[rule].mark);
    dfa.ruleWins[rule] = true;
  }
}

// The subset construction. Each state of the DFA is a set of the NFA's nodes.
Dfa determinise(const Spec& spec) {
  Nfa nfa(spec);
  Dfa dfa;
  dfa.ruleWins.resize(spec.rules.size());
  const std::vector<uint8_t> representatives = classifyBytes(nfa, dfa);
  Numbering subsets;
  subsets.idOf(nfa.closure(nfa.starts));
  for (uint32_t state = 0; state < subsets.size(); ++state) {
    addState(spec, nfa, subsets[state], dfa);
    for (const uint8_t byte : representatives) {
      std::vector<uint32_t> moved;
      for (const uint32_t node : subsets[state]) {
        if (nfa.nodes[node].bytes[byte]) moved.push_back(nfa.nodes[node].next[0]);
      }
      dfa.transitions.push_back(moved.empty() ? Dfa::kDead : subsets.idOf(nfa.closure(moved)));
    }
    if (subsets.size() > kMaxStates || subsets.elements() > kMaxSubsetElements ||
        nfa.closureWork > kMaxSubsetWork) {
      spec.rules[subsets.mostVariedOwner(nfa.ruleOf, spec.rules.size())].reject(
          "its tables would explode: matching it takes over " +
          std::to_string(std::min(subsets.size() - 1, kMaxStates)) +
          " states; a long count after a repeat, as in [ab]*a[ab]{20}, is the usual cause");
    }
  }
  return dfa;
}

// Removes the transitions into states that can never lead to a match.
void removeDeadTransitions(Dfa& dfa) {
  std::vector<uint8_t> accepting(dfa.states());
  for (uint32_t state = 0; state < dfa.states(); ++state) accepting[state] = dfa.accepts(state);
  const std::vector<uint8_t> canAccept = dfa.reaching(accepting);
  for (uint32_t& target : dfa.transitions) {
    if (target != Dfa::kDead && !canAccept[target]) target = Dfa::kDead;
  }
}

// The partition refinement structure of Hopcroft's algorithm. It holds the states in groups, which
// can only be split.
class Partition {
 public:
  // States start together if they have the same key.
  explicit Partition(const std::vector<uint32_t>& keys) : places_(keys.size()) {
    Numbering numbering;
    for (uint32_t state = 0; state < keys.size(); ++state) {
      groupOf.push_back(numbering.idOf({keys[state]}));
      groups.resize(numbering.size());
      places_[state] = groups[groupOf[state]].size();
      groups[groupOf[state]].push_back(state);
    }
    chosen_.resize(keys.size());
  }

  // Splits each group into its members that are among `states` and the others, in time proportional
  // to the number of `states`, which must be distinct. The smaller part becomes a new group.
  void refine(const std::vector<uint32_t>& states) {
    for (const uint32_t state : states) {
      std::vector<uint32_t>& group = groups[groupOf[state]];
      const uint32_t other = group[chosen_[groupOf[state]]++];
      std::swap(group[places_[state]], group[places_[other]]);
      std::swap(places_[state], places_[other]);
    }
    for (const uint32_t state : states) {
      const uint32_t count = std::exchange(chosen_[groupOf[state]], 0);
      if (count != 0 && count != groups[groupOf[state]].size()) splitOff(groupOf[state], count);
    }
  }

  std::vector<std::vector<uint32_t>> groups;
  std::vector<uint32_t> groupOf;

 private:
  // The group's first `count` states are the chosen ones. Whichever part is smaller is moved to the
  // back of the group, and cut off from there.
  void splitOff(uint32_t id, uint32_t count) {
    std::vector<uint32_t>& group = groups[id];
    const size_t moving = std::min<size_t>(count, group.size() - count);
    for (uint32_t i = 0; moving == count && i < count; ++i) {
      std::swap(group[i], group[group.size() - 1 - i]);
      places_[group[i]] = i;
    }
    std::vector<uint32_t> part(group.end() - moving, group.end());
    group.resize(group.size() - moving);
    for (uint32_t i = 0; i < part.size(); ++i) {
      groupOf[part[i]] = groups.size();
      places_[part[i]] = i;
    }
    groups.push_back(std::move(part));
  }

  std::vector<uint32_t> places_;  // By state: where it is in its group.
  std::vector<uint32_t> chosen_;  // By group: how many states `refine` has moved to its front.
};

// Hopcroft's algorithm. States start out grouped by what they accept. Each group in turn then
// splits the states that lead into it on some byte class from those that do not. New groups go to
// the end of the list, so the list is also the worklist. Moore's simpler algorithm would need a
// round for each state of a long count such as a{10000}.
std::vector<uint32_t> groupEquivalentStates(const Dfa& dfa) {
  std::vector<std::vector<uint32_t>> incoming(dfa.states());
  for (uint32_t step = 0; step < dfa.transitions.size(); ++step) {
    if (dfa.transitions[step] != Dfa::kDead) incoming[dfa.transitions[step]].push_back(step);
  }
  std::vector<uint32_t> keys = dfa.mark;
  keys[0] = kNone;  // The start stays apart: being in it means that no token has begun.
  Partition partition(keys);
  std::vector<std::vector<uint32_t>> sources(dfa.classes);
  for (uint32_t group = 0; group < partition.groups.size(); ++group) {
    for (const uint32_t state : partition.groups[group]) {
      for (const uint32_t step : incoming[state]) {
        sources[step % dfa.classes].push_back(step / dfa.classes);
      }
    }
    for (std::vector<uint32_t>& ofClass : sources) {
      partition.refine(ofClass);
      ofClass.clear();
    }
  }
  return partition.groupOf;
}

// Keeps one state of each group, and numbers them in breadth-first order from the start.
Dfa minimise(const Dfa& dfa) {
  const std::vector<uint32_t> group = groupEquivalentStates(dfa);
  Dfa result{.classes = dfa.classes, .classOf = dfa.classOf, .ruleWins = dfa.ruleWins};
  std::vector<uint32_t> numberOfGroup(dfa.states(), kNone);
  std::vector<uint32_t> kept;
  const auto numberOf = [&](uint32_t state) {
    if (state == Dfa::kDead) return state;
    if (numberOfGroup[group[state]] == kNone) {
      numberOfGroup[group[state]] = kept.size();
      kept.push_back(state);
    }
    return numberOfGroup[group[state]];
  };
  numberOf(0);
  while (result.states() < kept.size()) {
    const uint32_t state = kept[result.states()];
    result.mark.push_back(dfa.mark[state]);
    result.rule.push_back(dfa.rule[state]);
    for (uint32_t c = 0; c < dfa.classes; ++c) {
      result.transitions.push_back(numberOf(dfa.next(state, c)));
    }
  }
  return result;
}

}  // namespace

std::vector<uint8_t> Dfa::reaching(std::vector<uint8_t> goals) const {
  std::vector<std::vector<uint32_t>> sources(states());
  std::vector<uint32_t> pending;
  for (uint32_t state = 0; state < states(); ++state) {
    if (goals[state]) pending.push_back(state);
    for (uint32_t c = 0; c < classes; ++c) {
      if (next(state, c) != kDead) sources[next(state, c)].push_back(state);
    }
  }
  while (!pending.empty()) {
    const uint32_t state = pending.back();
    pending.pop_back();
    for (const uint32_t source : sources[state]) {
      if (!std::exchange(goals[source], 1)) pending.push_back(source);
    }
  }
  return goals;
}

Dfa buildDfa(const Spec& spec) {
  Dfa dfa = determinise(spec);
  removeDeadTransitions(dfa);
  return minimise(dfa);
}

}  // namespace heddle::frontend
