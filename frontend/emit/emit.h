#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "isa/ir.h"
#include "isa/rules/rules.h"

namespace heddle::frontend {

// Builds the IR from what check has accepted. Nothing here can fail.
class Emitter {
 public:
  // How much IR to build. The check stage looks names up in the declarations, so it always needs
  // them.
  enum class Detail : uint8_t { Declarations, Everything };

  Emitter(isa::Module& module, Detail detail)
      : module_(module), everything_(detail == Detail::Everything) {}

  isa::Body& body() { return body_; }
  bool buildsEverything() const { return everything_; }

  // Numbers the registers among a function's results and parameters.
  void numberParameters(isa::Function& function) const;
  void beginBody(const isa::Function& function);
  isa::Body endBody();

  // These add an item to the open body, or to the module if none is open. Some return the item's
  // id.
  void addStatement(isa::Statement::Kind kind, size_t index = 0);
  uint32_t addVariable(isa::Variable variable);
  uint32_t addLabel(std::string_view name);
  uint32_t addBranchTargets(isa::TargetList list);
  uint32_t addCallTargets(isa::TargetList list);
  uint32_t addPrototype(isa::Signature prototype);
  void addPragma(std::vector<std::string> texts);
  void addComment(std::string_view text, bool trailing);
  // Attaches a comment to a parameter of the next function. An `age` of 0 is the latest comment.
  void attachComment(size_t age, uint32_t parameter, bool trailing);
  void addLineMarker(isa::LineMarker marker);
  void addVerbatim(std::string text);
  void addLineInfo(isa::LineInfo info);
  void addFile(isa::SourceName file);

  // Moves from the operands. Gives the instruction's index, or kNoId if only declarations are
  // built.
  uint32_t addInstruction(const isa::Operation& operation, const isa::Overload& overload,
                          isa::Guard guard, std::span<isa::Operand> operands,
                          isa::SourceRange range, const isa::Surroundings& around);
  void addIrregularInstruction(const isa::Mnemonic& mnemonic, isa::Guard guard,
                               std::span<isa::Operand> operands, isa::SourceRange range,
                               std::string reason);
  void resolveBranch(uint32_t instruction, uint32_t label);

  void beginSection(std::string_view name);
  // The symbols may be empty.
  void addSectionEntry(isa::SectionEntry entry, std::string_view symbol,
                       std::string_view subtracted);
  void endSection() { inSection_ = false; }

 private:
  isa::StatementList& list();
  template <typename T>
  uint32_t append(std::vector<T>& items, T item, isa::Statement::Kind kind);

  isa::Module& module_;
  bool everything_;
  isa::Body body_;
  // Early PTX has registers outside functions. Each function numbers those first.
  std::vector<isa::Type> moduleRegisters_;
  bool inBody_ = false;
  bool inSection_ = false;
  isa::DebugLocation debugLocation_;
};

}  // namespace heddle::frontend
