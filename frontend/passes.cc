#include "frontend/passes.h"

#include "frontend/syntax/syntax.h"

namespace heddle::frontend {

SyntaxPass retarget(std::string architecture, std::string version) {
  return [architecture = std::move(architecture),
          version = std::move(version)](syntax::Module& module) {
    for (size_t at = 0; at < module.nodes.size(); at += module.nodes[at].size) {
      syntax::Node& statement = module.nodes[at];
      if (statement.kind == syntax::Kind::Version && !version.empty()) {
        statement.value = module.names.add(version);
      }
      if (statement.kind != syntax::Kind::Target || architecture.empty()) continue;
      for (syntax::Node& name : std::span(&statement, statement.size).subspan(1)) {
        const std::string_view text = module.names[name.value];
        if (text.starts_with("sm_") || text.starts_with("compute_")) {
          name.value = module.names.add(architecture);
        }
      }
    }
  };
}

void stripDebugInformation(isa::Module& module) {
  const auto strip = [](isa::StatementList& list) {
    using Kind = isa::Statement::Kind;
    std::erase_if(list.statements, [&](isa::Statement statement) {
      const Kind kind = statement.kind;
      return kind == Kind::LineInfo || kind == Kind::File || kind == Kind::Section ||
             (kind == Kind::Dwarf && list.verbatim[statement.index].starts_with("@@"));
    });
  };
  strip(module);
  module.files.clear();
  module.sections.clear();
  std::erase(module.target.options, "debug");
  for (isa::Function& function : module.functions) {
    if (!function.hasBody()) continue;
    isa::Body& body = function.body();
    strip(body);
    body.lineInfos.clear();
    for (isa::Instruction& instruction : body.instructions) instruction.debugLocation = {};
  }
}

}  // namespace heddle::frontend
