#pragma once

#include <string>

#include "isa/ir.h"

namespace heddle::isa {

enum class PrintStyle : uint8_t {
  Canonical,
  // In place of the source's comments, each instruction's index and how its operands resolved.
  Annotated,
};

// Gives PTX with the module's meaning. Reading that and printing it again gives the same text.
std::string print(const Module& module, PrintStyle style = PrintStyle::Canonical);

// "@%p1 add.s32 %r1, %r2, 1", for an instruction of that function.
std::string print(const Instruction& instruction, const Function& function, const Module& module);

// "register", "immediate" and so on.
std::string_view name(OperandKind kind);
std::string_view name(Access access);
std::string_view name(Linkage linkage);

}  // namespace heddle::isa
