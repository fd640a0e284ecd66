#include "frontend/syntax/syntax.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace heddle::frontend::syntax {
namespace {

template <typename T>
uint64_t load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// A multiplicative hash. Most names are short, so it loads whole words and has no loop over bytes:
// six bytes are read as bytes 0-3 and 2-5.
uint32_t hashOf(std::string_view text) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const char* at = text.data();
  const size_t size = text.size();
  uint64_t hash = size;
  if (size >= 8) {
    for (size_t i = 0; i + 8 < size; i += 8) {
      hash = std::rotl((hash ^ load<uint64_t>(at + i)) * kOdd, 32);
    }
    hash ^= load<uint64_t>(at + size - 8);
  } else if (size >= 4) {
    hash ^= load<uint32_t>(at) << 32 | load<uint32_t>(at + size - 4);
  } else if (size > 0) {
    hash ^= load<uint8_t>(at) << 8 | load<uint8_t>(at + size / 2) << 16 |
            load<uint8_t>(at + size - 1) << 24;
  }
  hash *= kOdd;
  return ((hash ^ hash >> 32) * kOdd) >> 32;
}

// A register's name mostly has 4 to 8 bytes, and two overlapping loads compare it faster than
// memcmp.
bool sameText(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size() || size < 4 || size > 8) return a == b;
  return load<uint32_t>(&a[0]) == load<uint32_t>(&b[0]) &&
         load<uint32_t>(a.data() + size - 4) == load<uint32_t>(b.data() + size - 4);
}

constexpr uint64_t bit(Kind kind) { return uint64_t{1} << static_cast<unsigned>(kind); }

template <typename... Kinds>
constexpr uint64_t anyOf(Kinds... kinds) {
  return (bit(kinds) | ...);
}

// A run of children: at least `least` and at most `most` of these kinds.
struct Run {
  uint64_t kinds;
  uint32_t least = 1;
  uint32_t most = 1;
};

// The children that a node of this kind must have, in order.
std::vector<Run> shapeOf(Kind kind) {
  using enum Kind;
  constexpr uint32_t kMany = UINT32_MAX;
  constexpr uint64_t kTerm =
      anyOf(Name, Integer, Float32, Float64, Unary, Binary, Conditional, Apply, Member, Index,
            Offset, Pair, Address, Braces, List, Chain);
  constexpr Run kWords{anyOf(Word, Pragma), 0, kMany};
  switch (kind) {
    case Target:
      return {{bit(Name), 1, kMany}};
    case AddressSize:
      return {{bit(Integer)}};
    case File:
      return {{bit(Integer)}, {bit(String)}, {bit(Integer), 0, 2}};
    case Loc:
      return {{bit(Integer), 3, 3}, {bit(Name), 0}, {bit(Integer), 0, 4}};
    case Pragma:
      return {{bit(String), 1, kMany}};
    case LineMarker:
      return {{bit(Integer)}, {bit(String), 0}};
    case Declaration:
      return {{bit(Word), 0, kMany}, {bit(Declarator), 1, kMany}};
    case Function:
      return {kWords, {bit(Results), 0}, {bit(Name)}, {bit(Parameters), 0}, kWords};
    case CallPrototype:
      return {{bit(Name)}, {bit(Results), 0}, {bit(Parameters), 0}, kWords};
    case Alias:
      return {{bit(Name), 2, 2}};
    case BranchTargets:
    case CallTargets:
      return {{bit(Name)}, {bit(Declarator), 1, kMany}};
    case Instruction:
      return {{bit(Guard), 0}, {bit(Mnemonic)}, {kTerm, 0, kMany}};
    case Word:
      return {{bit(Word), 0, kMany}, {bit(Integer), 0, kMany}};
    case Declarator:
      return {{bit(Count), 0}, {bit(Dimension), 0, kMany}, {bit(Initializer), 0}};
    case Results:
    case Parameters:
      return {{bit(Declaration), 0, kMany}};
    case Dimension:
      return {{kTerm, 0}};
    case Initializer:
    case Field:
    case Unary:
    case Member:
    case Step:
      return {{kTerm}};
    case Chain:
      return {{kTerm}, {bit(Step), 1, kMany}};
    case Binary:
    case Apply:
    case Index:
    case Offset:
    case Pair:
      return {{kTerm, 2, 2}};
    case Conditional:
      return {{kTerm, 3, 3}};
    case SectionData:
    case Address:
      return {{kTerm, 1, kMany}};
    case List:
      return {{kTerm, 0, kMany}};
    case Braces:
      return {{kTerm | anyOf(Bytes, Field), 0, kMany}};
    default:
      return {};
  }
}

class ShapeChecker {
 public:
  explicit ShapeChecker(const Module& module) : module_(module) {
    for (size_t i = 0; i < std::size(kKinds); ++i) shapes_.push_back(shapeOf(static_cast<Kind>(i)));
  }

  // Statements must also open and close their functions, scopes and sections in order.
  const Node* checkStatements() const {
    const Node* end = module_.nodes.data() + module_.nodes.size();
    const Node* open = nullptr;
    size_t scopes = 0;
    for (const Node* node = module_.nodes.data(); node != end; node += node->size) {
      if (const Node* malformed = checkTree(*node, end, 0)) return malformed;
      if (!belongsIn(node->kind, open)) return node;
      if (node->kind == Kind::OpenScope) ++scopes;
      if (node->kind == Kind::CloseScope && scopes-- == 0) return node;
      if (node->kind == Kind::Section || (node->kind == Kind::Function && node->has(kHasBody))) {
        if (open) return node;
        open = node;
      } else if (node->kind == Kind::SectionEnd || node->kind == Kind::FunctionEnd) {
        if (scopes != 0) return node;
        open = nullptr;
      }
    }
    return open;
  }

 private:
  static bool belongsIn(Kind kind, const Node* open) {
    using enum Kind;
    constexpr uint64_t kShared =
        anyOf(Comment, LineMarker, Declaration, Pragma, Dwarf, File, Loc, Target);
    uint64_t allowed = kShared | anyOf(Version, AddressSize, Function, Alias, Section);
    if (open && open->kind == Section) allowed = anyOf(Comment, SectionData, Label, SectionEnd);
    if (open && open->kind == Function) {
      allowed = kShared | anyOf(FunctionEnd, Label, OpenScope, CloseScope, BranchTargets,
                                CallTargets, CallPrototype, Instruction, Function);
    }
    return (allowed & bit(kind)) != 0;
  }

  const Node* checkTree(const Node& node, const Node* limit, unsigned depth) const {
    if (static_cast<size_t>(node.kind) >= std::size(kKinds) ||
        static_cast<size_t>(node.op) >= std::size(kOperatorNames) || node.size == 0 ||
        node.size > static_cast<size_t>(limit - &node) || node.count > 8 ||
        depth > 2 * kDeepestTree || (holdsName(node.kind) && node.value >= module_.names.size())) {
      return &node;
    }
    const Node* end = &node + node.size;
    const Node* child = &node + 1;
    for (const Run& run : shapes_[static_cast<size_t>(node.kind)]) {
      uint32_t count = 0;
      for (; child != end && count < run.most; child += child->size, ++count) {
        if (static_cast<size_t>(child->kind) >= 64 || !(run.kinds & bit(child->kind))) break;
        if (const Node* malformed = checkTree(*child, end, depth + 1)) return malformed;
      }
      if (count < run.least) return &node;
    }
    return child == end ? nullptr : child;
  }

  const Module& module_;
  std::vector<std::vector<Run>> shapes_;
};

void dumpTree(const Node& node, const Names& names, const isa::SourceFile* source, size_t depth,
              std::string& out) {
  constexpr std::pair<Flag, std::string_view> kShownFlags[] = {{kBroken, " broken"},
                                                               {kHasBody, " with_body"},
                                                               {kTrailing, " trailing"},
                                                               {kNegated, " negated"}};
  out.append(2 * depth, ' ').append(name(node.kind));
  if (const std::string value = valueText(node, names); !value.empty()) {
    out.append(" ").append(value);
  }
  for (const auto& [flag, text] : kShownFlags) {
    if (node.has(flag)) out += text;
  }
  if (source) {
    const isa::SourcePosition at = source->position(node.range.offset);
    out += fmt::format(" @{}:{}", at.line, at.column);
  }
  out += '\n';
  for (const Node& child : childrenOf(node)) dumpTree(child, names, source, depth + 1, out);
}

}  // namespace

NameId Names::borrow(std::string_view text) {
  const uint32_t hash = hashOf(text);
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  for (; slots_[at].idPlusOne != 0; at = (at + 1) & mask) {
    const Slot slot = slots_[at];
    if (slot.hash == hash && sameText(texts_[slot.idPlusOne - 1], text)) return slot.idPlusOne - 1;
  }
  texts_.push_back(text);
  slots_[at] = {hash, static_cast<uint32_t>(texts_.size())};
  if (2 * texts_.size() > slots_.size()) grow();
  return texts_.size() - 1;
}

NameId Names::add(std::string_view text) {
  const size_t before = size();
  const NameId id = borrow(text);
  if (size() != before) texts_[id] = owned_.emplace_back(text);
  return id;
}

void Names::grow() {
  std::vector<Slot> slots(2 * slots_.size());
  for (const Slot slot : slots_) {
    if (slot.idPlusOne == 0) continue;
    size_t at = slot.hash & (slots.size() - 1);
    while (slots[at].idPlusOne != 0) at = (at + 1) & (slots.size() - 1);
    slots[at] = slot;
  }
  slots_ = std::move(slots);
}

size_t Siblings::count() const {
  size_t count = 0;
  for (const Node* node = begin_; node != end_; node += node->size) ++count;
  return count;
}

const Node* Siblings::at(size_t index) const {
  for (const Node& node : *this) {
    if (index-- == 0) return &node;
  }
  return nullptr;
}

const Node* Siblings::find(Kind kind) const {
  for (const Node& node : *this) {
    if (node.kind == kind) return &node;
  }
  return nullptr;
}

const Node* findMalformed(const Module& module) { return ShapeChecker(module).checkStatements(); }

std::string valueText(const Node& node, const Names& names) {
  if (holdsName(node.kind)) return std::string(names[node.value]);
  switch (node.kind) {
    case Kind::Integer:
    case Kind::Count:
      return node.has(kHex) ? fmt::format("{:#x}", node.value) : std::to_string(node.value);
    case Kind::Float32:
      return fmt::format("0f{:08X}", node.value);
    case Kind::Float64:
      return fmt::format("0d{:016X}", node.value);
    case Kind::Bytes: {
      std::string text;
      for (unsigned i = 0; i < node.count; ++i) {
        text += fmt::format("{}{}", i == 0 ? "" : ", ", node.value >> (8 * i) & 0xFF);
      }
      return text;
    }
    default:
      return std::string(name(node.op));
  }
}

std::string dump(std::span<const Node> nodes, const Names& names, const isa::SourceFile* source) {
  std::string out;
  for (const Node& node : Siblings(nodes)) dumpTree(node, names, source, 0, out);
  return out;
}

}  // namespace heddle::frontend::syntax
