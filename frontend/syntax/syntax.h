#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/source.h"

// X(enumerator, name, whether `value` is a NameId). Packed modules store these by number, so new
// ones go at the end. Each comment gives the text and then the children.
// clang-format off
#define HEDDLE_SYNTAX_KINDS(X) \
  X(Version, "version", true)              /* .version 8.0 */ \
  X(Target, "target", false)               /* Name... */ \
  X(AddressSize, "address_size", false)    /* Integer */ \
  X(File, "file", false)                   /* Integer String [Integer Integer] */ \
  X(Loc, "loc", false)                     /* 3 Integers [Name Integer, 3 Integers] */ \
  X(Pragma, "pragma", false)               /* String... */ \
  X(LineMarker, "line_marker", false)      /* #line: Integer [String] */ \
  X(Dwarf, "dwarf", true)                  /* a whole @@DWARF line */ \
  X(Comment, "comment", true) \
  X(Declaration, "declaration", false)     /* Word... Declarator... */ \
  X(Function, "function", false)           /* Word... [Results] Name [Parameters] Word... */ \
  X(FunctionEnd, "function_end", false) \
  X(Alias, "alias", false)                 /* Name Name */ \
  X(Section, "section", true) \
  X(SectionData, "section_data", true)     /* .b8: expressions */ \
  X(SectionEnd, "section_end", false) \
  X(Label, "label", true) \
  X(OpenScope, "open_scope", false) \
  X(CloseScope, "close_scope", false) \
  X(BranchTargets, "branch_targets", false) /* Name Declarator... */ \
  X(CallTargets, "call_targets", false)    /* Name Declarator... */ \
  X(CallPrototype, "call_prototype", false) /* Name [Results] [Parameters] Word... */ \
  X(Instruction, "instruction", false)     /* [Guard] Mnemonic operands */ \
  X(Word, "word", true)                    /* .align: its arguments */ \
  X(Declarator, "declarator", true)        /* [Count] Dimension... [Initializer] */ \
  X(Count, "count", false)                 /* <8>, in `value` */ \
  X(Dimension, "dimension", false)         /* [expression] */ \
  X(Initializer, "initializer", false)     /* an expression or Braces */ \
  X(Field, "field", true)                  /* filter_mode = expression */ \
  X(Results, "results", false)             /* Declaration... */ \
  X(Parameters, "parameters", false)       /* Declaration... */ \
  X(Guard, "guard", true) \
  X(Mnemonic, "mnemonic", true) \
  X(Name, "name", true) \
  X(String, "string", true)                /* without its quotes */ \
  X(Integer, "integer", false) \
  X(Float32, "float32", false)             /* the bits, in `value` */ \
  X(Float64, "float64", false) \
  X(Bytes, "bytes", false)                 /* up to 8 small numbers of an initialiser */ \
  X(Unary, "unary", false) \
  X(Binary, "binary", false) \
  X(Conditional, "conditional", false) \
  X(Apply, "apply", false)                 /* generic(x), 0xff(x): the operator, then x */ \
  X(Member, "member", true)                /* v.x, a.b0, [a].unified: what precedes the dot */ \
  X(Index, "index", false)                 /* Name, operand */ \
  X(Offset, "offset", false)               /* Name + expression */ \
  X(Pair, "pair", false) \
  X(Address, "address", false) \
  X(Braces, "braces", false) \
  X(List, "list", false) \
  X(Chain, "chain", false)                 /* a long run of operators: an operand, Step... */ \
  X(Step, "step", false)                   /* an operator's right operand */

#define HEDDLE_SYNTAX_OPERATORS(X) \
  X(None, "") X(Add, "+") X(Subtract, "-") X(Multiply, "*") X(Divide, "/") X(Remainder, "%") \
  X(ShiftLeft, "<<") X(ShiftRight, ">>") X(Less, "<") X(Greater, ">") X(LessEqual, "<=") \
  X(GreaterEqual, ">=") X(Equal, "==") X(NotEqual, "!=") X(And, "&") X(Xor, "xor") X(Or, "|") \
  X(LogicalAnd, "&&") X(LogicalOr, "||") X(Not, "!") X(Complement, "~") X(ToSigned, "(.s64)") \
  X(ToUnsigned, "(.u64)") X(FloorDivide, "floordiv") X(CeilDivide, "ceildiv") X(Modulo, "mod")
// clang-format on

// Syntax records: the shape of the text, with no name resolved and no rule checked.
namespace heddle::frontend::syntax {

using NameId = uint32_t;

// Interns names: each distinct spelling gets a number, so that later stages can index arrays by it.
class Names {
 public:
  // Both give the spelling's number. add() copies the text; for borrow(), it must outlive the
  // table.
  NameId borrow(std::string_view text);
  NameId add(std::string_view text);
  std::string_view operator[](uint64_t id) const { return texts_[id]; }
  size_t size() const { return texts_.size(); }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t idPlusOne = 0;
  };
  void grow();

  std::vector<std::string_view> texts_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::deque<std::string> owned_;
};

enum class Kind : uint8_t {
#define HEDDLE_ENUMERATOR(id, text, named) id,
  HEDDLE_SYNTAX_KINDS(HEDDLE_ENUMERATOR)
#undef HEDDLE_ENUMERATOR
};

struct KindInfo {
  std::string_view name;
  bool holdsName;
};

inline constexpr KindInfo kKinds[] = {
#define HEDDLE_INFO(id, text, named) {text, named},
    HEDDLE_SYNTAX_KINDS(HEDDLE_INFO)
#undef HEDDLE_INFO
};

enum class Operator : uint8_t {
#define HEDDLE_ENUMERATOR(id, text) id,
  HEDDLE_SYNTAX_OPERATORS(HEDDLE_ENUMERATOR)
#undef HEDDLE_ENUMERATOR
};

inline constexpr std::string_view kOperatorNames[] = {
#define HEDDLE_NAME(id, text) text,
    HEDDLE_SYNTAX_OPERATORS(HEDDLE_NAME)
#undef HEDDLE_NAME
};

constexpr std::string_view name(Kind kind) { return kKinds[static_cast<size_t>(kind)].name; }
constexpr bool holdsName(Kind kind) { return kKinds[static_cast<size_t>(kind)].holdsName; }
constexpr std::string_view name(Operator op) { return kOperatorNames[static_cast<size_t>(op)]; }

// The value of WARP_SZ.
inline constexpr uint64_t kWarpSize = 32;

// How deep a tree may be. Every stage recurses over it.
inline constexpr unsigned kDeepestTree = 1000;

enum Flag : uint8_t {
  kBroken = 1,     // read reported a mistake here, and kept what it had
  kHasBody = 2,    // Function: its statements follow, up to a FunctionEnd
  kTrailing = 4,   // Comment: on the line of the statement before it
  kNegated = 8,    // Guard
  kUnsigned = 16,  // Integer
  kHex = 32,       // Integer
  kFollows = 64,   // Comment: inside a statement, after the part that it describes
  kWrapped = 128,  // Integer: written with more than 64 bits
};

// One syntax record. A tree is stored in preorder in one array, so a node's first child is the next
// element, and its next sibling is `size` elements on.
struct Node {
  Kind kind = Kind::Name;
  Operator op = Operator::None;  // of a Unary, Binary, Step or Offset
  uint8_t flags = 0;
  uint8_t count = 0;  // How many bytes a Bytes node has in `value`, lowest first.
  uint32_t size = 1;  // the nodes in this tree, itself included
  isa::SourceRange range;
  uint64_t value = 0;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  // Call these two only if the tree is known to have such a node.
  const Node& firstChild() const { return this[1]; }
  const Node& nextSibling() const { return this[size]; }
  bool operator==(const Node&) const = default;
};

// Trees that stand side by side, for a range-based for.
class Siblings {
 public:
  class Iterator {
   public:
    explicit Iterator(const Node* node) : node_(node) {}
    const Node& operator*() const { return *node_; }
    Iterator& operator++() {
      node_ += node_->size;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Node* node_;
  };

  Siblings(const Node* begin, const Node* end) : begin_(begin), end_(end) {}
  explicit Siblings(std::span<const Node> nodes)
      : Siblings(nodes.data(), nodes.data() + nodes.size()) {}
  Iterator begin() const { return Iterator(begin_); }
  Iterator end() const { return Iterator(end_); }
  bool empty() const { return begin_ == end_; }
  size_t count() const;
  // Null past the last one.
  const Node* at(size_t index) const;
  const Node* find(Kind kind) const;
  Siblings withoutFirst() const { return {empty() ? end_ : begin_ + begin_->size, end_}; }

 private:
  const Node* begin_;
  const Node* end_;
};

inline Siblings childrenOf(const Node& node) { return {&node + 1, &node + node.size}; }

// A module's statements, one tree each. Functions, scopes and sections are bracketed by statements
// of their own and not nested, so that check can take each statement as soon as it is read.
struct Module {
  Names names;
  std::vector<Node> nodes;

  Siblings statements() const { return Siblings(nodes); }
};

// The first node that does not have the children its kind calls for, or null. Whatever read makes
// is well formed; a packed module or a pass might not be.
const Node* findMalformed(const Module& module);

// A node's name or number, as it would be written.
std::string valueText(const Node& node, const Names& names);

// One node a line, indented by depth, with its line and column if `source` is given.
std::string dump(std::span<const Node> nodes, const Names& names, const isa::SourceFile* source);

}  // namespace heddle::frontend::syntax
