#pragma once

#include <span>
#include <string_view>

#include "isa/rules/rules.h"
#include "isa/table/tolerated.h"

// Applies table/tolerated.h.
namespace heddle::isa {

bool isAmong(std::string_view word, std::string_view words, char separator = ' ');

// Whether `table` lists this word or operand for a mnemonic such as "mma.sp.sync".
bool isListed(std::span<const table::Tolerance> table, Opcode opcode, std::string_view mnemonic,
              std::string_view name);

}  // namespace heddle::isa
