#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frontend/syntax/syntax.h"
#include "isa/ir.h"

namespace heddle::frontend {

struct Symbol {
  enum class Kind : uint8_t {
    Register,
    Variable,
    Function,
    Label,
    BranchTargets,
    CallTargets,
    Prototype,
    Broken,  // Its declaration had a mistake, so its uses are not checked.
  };
  Kind kind = Kind::Broken;
  isa::VariableScope scope = isa::VariableScope::Module;
  isa::Type type = isa::Type::None;  // of a register
  uint8_t vectorWidth = 1;
  // `%r<8>` is one symbol, named %r, with a count of 8.
  bool isRange = false;
  uint32_t count = 0;
  uint32_t id = 0;  // Its id in the IR. A range has that of its first register.
  syntax::NameId name = 0;
  isa::SourceRange range;
  // Symbols::declare sets these: the depth of its scope, and what to restore when that closes.
  uint32_t depth = 0;
  uint32_t shadowed = isa::kNoId;
  uint32_t shadowedLowest = isa::kNoId;
};

// The symbol table, with nested scopes. A lookup indexes an array by the name's id, and hashes
// nothing. A range such as `%r<1000>` is one symbol, which %r12 finds through its stem, %r.
class Symbols {
 public:
  struct Found {
    const Symbol* symbol = nullptr;
    uint32_t index = 0;  // Which member of a range the name is: 12 for %r12.
  };

  explicit Symbols(syntax::Names& names) : names_(names) {}

  void openScope() { scopeStarts_.push_back(symbols_.size()); }
  void closeScope();
  // 0 is the module, and 1 a function.
  uint32_t depth() const { return scopeStarts_.size(); }

  // The result is valid until the next declaration.
  Found find(syntax::NameId name);
  // The symbol of the innermost scope that this one would collide with, or null.
  const Symbol* findClash(const Symbol& symbol);
  void declare(Symbol symbol);
  void setId(const Symbol& symbol, uint32_t id) { symbols_[&symbol - symbols_.data()].id = id; }

  // A body that is read late sees only the module's symbols that came before it.
  size_t size() const { return symbols_.size(); }
  void hideModuleSymbolsFrom(size_t first) { firstHidden_ = first; }

  // For an undeclared name such as %r9, gives a range that ends before it, such as `%r<8>`, or
  // null.
  const Symbol* findShortRange(syntax::NameId name);
  std::string nearestName(syntax::NameId name, bool amongLabels);

 private:
  // What one name means now. `symbol`, `range` and `lowest` are indices into symbols_.
  struct Binding {
    uint32_t symbol = isa::kNoId;
    uint32_t range = isa::kNoId;  // the innermost range that this name is the stem of
    // %r12 has the stem %r and the number 12. A name without a number is its own stem.
    syntax::NameId stem = isa::kNoId;
    uint32_t number = 0;
    // The lowest-numbered symbol with this stem, in the innermost scope that has one. It shows at
    // once that `%r<8>` clashes with an earlier %r3.
    uint32_t lowest = isa::kNoId;
  };
  const Binding& bindingOf(syntax::NameId name) {
    if (name >= bindings_.size() || bindings_[name].stem == isa::kNoId) [[unlikely]] {
      splitName(name);
    }
    return bindings_[name];
  }
  void splitName(syntax::NameId name);
  bool isInnermost(uint32_t symbol) const {
    return symbol != isa::kNoId && symbols_[symbol].depth == depth();
  }
  uint32_t numberOf(uint32_t symbol) const { return bindings_[symbols_[symbol].name].number; }

  syntax::Names& names_;
  std::vector<Binding> bindings_;
  std::vector<Symbol> symbols_;
  std::vector<size_t> scopeStarts_;
  size_t firstHidden_ = SIZE_MAX;
  size_t comparisons_ = 0;
};

}  // namespace heddle::frontend
