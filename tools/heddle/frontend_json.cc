#include "tools/heddle/frontend_json.h"

#include <ranges>

#include "frontend/expression/tree.h"
#include "frontend/lexer/specs/ptx_tokens.h"
#include "isa/dialect.h"
#include "isa/printer.h"
#include "isa/spelling.h"
#include "tools/heddle/json_stream.h"

namespace heddle::cli {
namespace {

namespace syntax = frontend::syntax;

void addPlace(JsonStream& json, isa::SourceRange range, const isa::SourceFile& source) {
  const isa::SourcePosition start = source.position(range.offset);
  const isa::SourcePosition end = source.position(range.end());
  json.field("file", start.file).field("line", start.line).field("column", start.column);
  json.field("end_line", end.line).field("end_column", end.column);
  json.field("offset", range.offset).field("length", range.length);
}

void addDiagnostic(JsonStream& json, const isa::Diagnostic& diagnostic,
                   const isa::SourceFile& source) {
  json.field("code", name(diagnostic.code)).field("message", diagnostic.message);
  addPlace(json, diagnostic.range, source);
  if (diagnostic.suggestion.empty()) {
    json.null("suggestion");
  } else {
    json.field("suggestion", diagnostic.suggestion);
  }
  json.objects("notes", diagnostic.notes, [&](const isa::Note& note) {
    addPlace(json.field("message", note.message), note.range, source);
  });
}

void addNode(JsonStream& json, const syntax::Node& node, const syntax::Names& names) {
  json.field("kind", name(node.kind));
  json.field("offset", node.range.offset).field("length", node.range.length);
  if (const std::string value = valueText(node, names); !value.empty()) json.field("value", value);
  if (node.has(syntax::kNegated)) json.field("negated", true);
  if (node.has(syntax::kBroken)) json.field("broken", true);
  if (node.size > 1) {
    json.objects("children", childrenOf(node),
                 [&](const syntax::Node& child) { addNode(json, child, names); });
  }
}

void addVariables(JsonStream& json, std::string_view key, const auto& variables) {
  json.objects(key, variables, [&](const isa::Variable& variable) {
    json.field("name", variable.name).field("space", name(variable.space));
    json.field("linkage", name(variable.linkage)).field("type", name(variable.type));
    json.field("vector", variable.vectorWidth).values("dimensions", variable.dimensions);
    json.field("size", variable.size).field("alignment", variable.alignment);
    if (variable.rangeCount) json.field("count", *variable.rangeCount);
    if (variable.firstRegister != isa::kNoId) json.field("first_register", variable.firstRegister);
    if (variable.hasInitializer) json.values("initializer", variable.initializer);
  });
}

void addOperand(JsonStream& json, const isa::Operand& operand, const isa::Speller& speller) {
  using Kind = isa::OperandKind;
  json.field("kind", name(operand.kind)).field("text", speller.spell(operand));
  json.field("access", name(operand.access));
  if (operand.type != isa::Type::None) json.field("type", name(operand.type));
  const Kind base = operand.kind == Kind::Address ? operand.base : operand.kind;
  if (base == Kind::Register) json.field("register", operand.id);
  if (base == Kind::Label) json.field("instruction", operand.id);
  if (operand.kind == Kind::Immediate) json.field("bits", operand.value);
  if (operand.kind == Kind::Address || operand.kind == Kind::Variable)
    json.field("offset", operand.offset());
  if (!operand.elements.empty()) {
    json.objects("elements", operand.elements,
                 [&](const isa::Operand& element) { addOperand(json, element, speller); });
  }
}

void addGuard(JsonStream& json, isa::Guard guard) {
  if (guard.isSpecial) {
    json.field("register", name(isa::SpecialRegister::IsExplicitCluster));
  } else {
    json.field("register", guard.predicate);
  }
  json.field("negated", guard.negated);
}

void addFunction(JsonStream& json, const isa::Function& function, const isa::Module& module) {
  json.field("name", function.name).field("kernel", function.isKernel);
  json.field("linkage", name(function.linkage));
  addVariables(json, "returns", function.returns);
  addVariables(json, "params", function.params);
  if (function.aliasOf != isa::kNoId)
    json.field("alias_of", module.functions[function.aliasOf].name);
  if (!function.hasBody()) return;
  const isa::Body& body = function.body();
  const isa::Speller speller(module, &function);
  addVariables(json, "variables", body.variables);
  json.objects("labels", body.labels, [&](const isa::Label& label) {
    json.field("name", label.name).field("instruction", label.instruction);
  });
  json.objects("instructions", body.instructions, [&](const isa::Instruction& instruction) {
    json.field("opcode", name(instruction.operation.opcode));
    json.field("mnemonic", spellMnemonic(instruction, body));
    json.field("line", module.source->position(instruction.range.offset).line);
    json.objects("operands", instruction.operands,
                 [&](const isa::Operand& operand) { addOperand(json, operand, speller); });
    if (instruction.irregularity != isa::kNoId)
      json.field("irregular", body.irregularities[instruction.irregularity].reason);
    if (instruction.guard) json.object("guard", [&] { addGuard(json, instruction.guard); });
  });
}

}  // namespace

void printDiagnosticsJson(const std::vector<frontend::ParseResult>& files) {
  std::vector<std::pair<const isa::Diagnostic*, const isa::SourceFile*>> all;
  for (const frontend::ParseResult& file : files) {
    for (const isa::Diagnostic& diagnostic : file.diagnostics)
      all.emplace_back(&diagnostic, file.source.get());
  }
  JsonStream json;
  json.objects("diagnostics", all,
               [&](const auto& one) { addDiagnostic(json, *one.first, *one.second); });
}

void printTokensJson(const frontend::Tokens& tokens, std::string_view text) {
  JsonStream json;
  json.objects("tokens", std::views::iota(size_t{0}, tokens.size()), [&](size_t i) {
    json.field("offset", tokens.offset[i]).field("length", tokens.length[i]);
    json.field("kind", ptxKindName(ptxKind(tokens, i))).field("text", tokens.spelling(i, text));
  });
}

void printSyntaxJson(const frontend::ReadResult& read) {
  JsonStream json;
  json.objects("statements", read.syntax.statements(),
               [&](const syntax::Node& node) { addNode(json, node, read.syntax.names); });
}

void printIrJson(const isa::Module& module) {
  JsonStream json;
  json.field("version", toString(module.version));
  json.field("target", isa::targetName(module.target.sm, module.target.suffix));
  json.values("options", module.target.options).field("address_size", module.addressBits);
  addVariables(json, "variables", module.variables);
  json.objects("functions", module.functions,
               [&](const isa::Function& function) { addFunction(json, function, module); });
}

void printExpressionJson(const frontend::Expression& expression,
                         const frontend::FlatExpression& flat) {
  const auto denseRow = [&](const frontend::FlatRow& row) {
    std::vector<int64_t> dense(flat.inputs.size() + flat.locals.size());
    for (const auto& [column, coefficient] : row.coefficients) dense[column] = coefficient;
    dense.push_back(row.constant);
    return dense;
  };
  const frontend::ExpressionTree& tree = expression.tree();
  JsonStream json;
  json.object("tree", [&] { addNode(json, tree.root(), tree.syntax.names); });
  json.values("inputs", flat.inputs);
  json.objects("locals", flat.locals, [&](const frontend::FlatLocal& local) {
    json.field("operator", name(local.kind));
    json.values("left", denseRow(local.left)).values("right", denseRow(local.right));
  });
  json.values("result", denseRow(flat.result));
}

}  // namespace heddle::cli
