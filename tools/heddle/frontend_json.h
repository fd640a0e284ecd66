#pragma once

#include <string_view>
#include <vector>

#include "frontend/expression/flat.h"
#include "frontend/lexer/tables/tokens.h"
#include "frontend/stages.h"

// What `check --json` and `dump --json` print to standard output. docs/frontend.md lists the
// fields.
namespace heddle::cli {

void printDiagnosticsJson(const std::vector<frontend::ParseResult>& files);
void printTokensJson(const frontend::Tokens& tokens, std::string_view text);
void printSyntaxJson(const frontend::ReadResult& read);
void printIrJson(const isa::Module& module);
void printExpressionJson(const frontend::Expression& expression,
                         const frontend::FlatExpression& flat);

}  // namespace heddle::cli
