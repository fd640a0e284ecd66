#include "tools/heddle/frontend_json.h"

#include <fmt/core.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "frontend/expression/tree.h"
#include "frontend/lexer/specs/ptx_tokens.h"
#include "isa/dialect.h"
#include "isa/printer.h"
#include "isa/spelling.h"

namespace heddle::cli {
namespace {

using Json = nlohmann::ordered_json;
namespace syntax = frontend::syntax;

std::string textOf(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}
void put(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

// An object whose lists are printed an element at a time, so that memory never holds a long one.
class StreamedObject {
 public:
  // There must be a first field.
  explicit StreamedObject(const Json& firstFields, std::string_view end = "}") : end_(end) {
    std::string text = textOf(firstFields);
    text.pop_back();
    put(text);
  }
  StreamedObject(const StreamedObject&) = delete;
  ~StreamedObject() { put(end_); }

  void startField(std::string_view key) const { put(fmt::format(",\"{}\":", key)); }
  void field(std::string_view key, const Json& value) const {
    startField(key);
    put(textOf(value));
  }

  // `write` either prints an item, or returns its JSON.
  template <typename Items, typename Write>
  void list(std::string_view key, const Items& items, Write write) const {
    startField(key);
    put("[");
    bool isFirst = true;
    for (const auto& item : items) {
      if (!std::exchange(isFirst, false)) put(",");
      if constexpr (std::is_void_v<decltype(write(item))>) {
        write(item);
      } else {
        put(textOf(write(item)));
      }
    }
    put("]");
  }

 private:
  std::string_view end_;
};

StreamedObject document() { return StreamedObject({{"format", 1}}, "}\n"); }

template <typename Items, typename Convert>
Json listOf(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json placeJson(isa::SourceRange range, const isa::SourceFile& source) {
  const isa::SourcePosition start = source.position(range.offset);
  const isa::SourcePosition end = source.position(range.end());
  return {{"file", start.file},    {"line", start.line},       {"column", start.column},
          {"end_line", end.line},  {"end_column", end.column}, {"offset", range.offset},
          {"length", range.length}};
}

Json diagnosticJson(const isa::Diagnostic& diagnostic, const isa::SourceFile& source) {
  Json json{{"code", name(diagnostic.code)}, {"message", diagnostic.message}};
  json.update(placeJson(diagnostic.range, source));
  json["suggestion"] = diagnostic.suggestion.empty() ? Json() : Json(diagnostic.suggestion);
  json["notes"] = listOf(diagnostic.notes, [&](const isa::Note& note) {
    Json noteJson{{"message", note.message}};
    noteJson.update(placeJson(note.range, source));
    return noteJson;
  });
  return json;
}

void printNode(const syntax::Node& node, const syntax::Names& names) {
  Json json{
      {"kind", name(node.kind)}, {"offset", node.range.offset}, {"length", node.range.length}};
  if (const std::string value = valueText(node, names); !value.empty()) json["value"] = value;
  if (node.has(syntax::kNegated)) json["negated"] = true;
  if (node.has(syntax::kBroken)) json["broken"] = true;
  const StreamedObject object(json);
  if (node.size > 1) {
    object.list("children", childrenOf(node),
                [&](const syntax::Node& child) { printNode(child, names); });
  }
}

void printVariable(const isa::Variable& variable) {
  Json json{{"name", variable.name},
            {"space", name(variable.space)},
            {"linkage", name(variable.linkage)},
            {"type", name(variable.type)},
            {"vector", variable.vectorWidth},
            {"dimensions", variable.dimensions},
            {"size", variable.size},
            {"alignment", variable.alignment}};
  if (variable.rangeCount) json["count"] = *variable.rangeCount;
  if (variable.firstRegister != isa::kNoId) json["first_register"] = variable.firstRegister;
  const StreamedObject object(json);
  if (variable.hasInitializer) {
    object.list("initializer", variable.initializer,
                [](uint8_t byte) { put(std::to_string(byte)); });
  }
}

Json operandJson(const isa::Operand& operand, const isa::Speller& speller) {
  using Kind = isa::OperandKind;
  Json json{{"kind", name(operand.kind)},
            {"text", speller.spell(operand)},
            {"access", name(operand.access)}};
  if (operand.type != isa::Type::None) json["type"] = name(operand.type);
  const Kind base = operand.kind == Kind::Address ? operand.base : operand.kind;
  if (base == Kind::Register) json["register"] = operand.id;
  if (base == Kind::Label) json["instruction"] = operand.id;
  if (operand.kind == Kind::Immediate) json["bits"] = operand.value;
  if (operand.kind == Kind::Address || operand.kind == Kind::Variable)
    json["offset"] = operand.offset();
  if (!operand.elements.empty()) {
    json["elements"] =
        listOf(operand.elements, [&](const auto& e) { return operandJson(e, speller); });
  }
  return json;
}

void printFunction(const isa::Function& function, const isa::Module& module) {
  const StreamedObject object({{"name", function.name},
                               {"kernel", function.isKernel},
                               {"linkage", name(function.linkage)}});
  object.list("returns", function.returns, printVariable);
  object.list("params", function.params, printVariable);
  if (function.aliasOf != isa::kNoId)
    object.field("alias_of", module.functions[function.aliasOf].name);
  if (!function.hasBody()) return;
  const isa::Body& body = function.body();
  const isa::Speller speller(module, &function);
  object.list("variables", body.variables, printVariable);
  object.list("labels", body.labels, [](const isa::Label& label) {
    return Json{{"name", label.name}, {"instruction", label.instruction}};
  });
  object.list("instructions", body.instructions, [&](const isa::Instruction& instruction) {
    Json entry{{"opcode", name(instruction.operation.opcode)},
               {"mnemonic", spellMnemonic(instruction, body)},
               {"line", module.source->position(instruction.range.offset).line},
               {"operands", listOf(instruction.operands,
                                   [&](const auto& o) { return operandJson(o, speller); })}};
    if (instruction.irregularity != isa::kNoId) {
      entry["irregular"] = body.irregularities[instruction.irregularity].reason;
    }
    if (const isa::Guard guard = instruction.guard) {
      entry["guard"] = {
          {"register", guard.isSpecial ? Json(name(isa::SpecialRegister::IsExplicitCluster))
                                       : Json(guard.predicate)},
          {"negated", guard.negated}};
    }
    return entry;
  });
}

}  // namespace

void printDiagnosticsJson(const std::vector<frontend::ParseResult>& files) {
  std::vector<std::pair<const isa::Diagnostic*, const isa::SourceFile*>> all;
  for (const frontend::ParseResult& file : files) {
    for (const isa::Diagnostic& diagnostic : file.diagnostics)
      all.emplace_back(&diagnostic, file.source.get());
  }
  document().list("diagnostics", all,
                  [](const auto& one) { return diagnosticJson(*one.first, *one.second); });
}

void printTokensJson(const frontend::Tokens& tokens, std::string_view text) {
  document().list("tokens", std::views::iota(size_t{0}, tokens.size()), [&](size_t i) {
    return Json{{"offset", tokens.offset[i]},
                {"length", tokens.length[i]},
                {"kind", ptxKindName(ptxKind(tokens, i))},
                {"text", tokens.spelling(i, text)}};
  });
}

void printSyntaxJson(const frontend::ReadResult& read) {
  document().list("statements", read.syntax.statements(),
                  [&](const syntax::Node& node) { printNode(node, read.syntax.names); });
}

void printIrJson(const isa::Module& module) {
  const StreamedObject object = document();
  object.field("version", toString(module.version));
  object.field("target", isa::targetName(module.target.sm, module.target.suffix));
  object.field("options", module.target.options);
  object.field("address_size", module.addressBits);
  object.list("variables", module.variables, printVariable);
  object.list("functions", module.functions,
              [&](const isa::Function& function) { printFunction(function, module); });
}

void printExpressionJson(const frontend::Expression& expression,
                         const frontend::FlatExpression& flat) {
  const auto rowJson = [&](const frontend::FlatRow& row) {
    std::vector<int64_t> dense(flat.inputs.size() + flat.locals.size());
    for (const auto& [column, coefficient] : row.coefficients) dense[column] = coefficient;
    dense.push_back(row.constant);
    return dense;
  };
  const auto localJson = [&](const frontend::FlatLocal& local) {
    return Json{{"operator", name(local.kind)},
                {"left", rowJson(local.left)},
                {"right", rowJson(local.right)}};
  };
  const frontend::ExpressionTree& tree = expression.tree();
  const StreamedObject object = document();
  object.startField("tree");
  printNode(tree.root(), tree.syntax.names);
  object.field("inputs", flat.inputs);
  object.list("locals", flat.locals, localJson);
  object.field("result", rowJson(flat.result));
}

}  // namespace heddle::cli
