#include "frontend/lexer/specs/ptx_tokens.h"

#include "frontend/lexer/cpu/cpu_engine.h"

namespace heddle::frontend {

Tables makePtxTables();  // Generated from specs/ptx.yaml by the build.

const Tables& ptxTables() {
  static const Tables tables = makePtxTables();
  return tables;
}

std::string_view ptxKindName(Tok kind) {
  if (kind == Tok::End) return "end";
  return ptxTables().kinds[static_cast<TokenKind>(kind)].name;
}

Tokens lexPtx(std::string_view text) { return lexText(*makeCpuEngine(ptxTables()), text); }

Structure ptxStructure(const Tokens& tokens) { return findStructureOnCpu(ptxTables(), tokens); }

}  // namespace heddle::frontend
