#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "frontend/lexer/cpu/cpu_engine.h"

namespace heddle::frontend {

// The two stacks are linked lists inside the results, with `bracket` and `block` as their tops.
// While a bracket is open, its `partner` holds the bracket around it. A block's `parent` is the
// block around it anyway.
Structure findStructureOnCpu(const Tables& tables, const Tokens& tokens) {
  std::vector<uint8_t> roles;
  roles.reserve(tables.kinds.size());
  for (const KindInfo& kind : tables.kinds) roles.push_back(kind.role);
  const std::span kinds = tokens.kind;
  const size_t statements =
      std::ranges::count_if(kinds, [&](TokenKind kind) { return roles[kind] & kEndsStatement; });
  Structure structure;
  structure.partner.resize(kinds.size());
  structure.statementEnd.resize(statements);
  structure.parent.resize(statements);
  const std::span partner = structure.partner;
  const std::span statementEnd = structure.statementEnd;
  const std::span parent = structure.parent;

  uint32_t bracket = kNoToken;
  uint32_t block = kNoToken;
  for (uint32_t token = 0, statement = 0; token < kinds.size(); ++token) {
    partner[token] = kNoToken;
    const uint8_t role = roles[kinds[token]];
    if (role == 0) continue;
    if (role & kOpens) partner[token] = std::exchange(bracket, token);
    if ((role & kCloses) && bracket != kNoToken) {
      partner[token] = bracket;
      bracket = std::exchange(partner[bracket], token);
    }
    if (!(role & kEndsStatement)) continue;
    statementEnd[statement] = token;
    parent[statement] = block;
    if (role & kOpens) block = statement;
    if ((role & kCloses) && block != kNoToken) block = parent[block];
    ++statement;
  }
  // The brackets that are still open have no partner.
  while (bracket != kNoToken) bracket = std::exchange(partner[bracket], kNoToken);
  return structure;
}

}  // namespace heddle::frontend
