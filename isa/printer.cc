#include "isa/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/dialect.h"
#include "isa/spelling.h"

namespace heddle::isa {
namespace {

using Kind = Statement::Kind;

template <typename Items, typename Spell>
std::string join(const Items& items, Spell spell, std::string_view separator = ", ") {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(spell(item));
  return text;
}

std::string spellPragma(const std::vector<std::string>& texts) {
  return fmt::format(".pragma {};",
                     join(texts, [](const std::string& text) { return '"' + text + '"'; }));
}

std::string spellLinkage(Linkage linkage) {
  return linkage == Linkage::Internal ? "" : fmt::format(".{} ", name(linkage));
}

std::vector<std::string> spellDirectives(const FunctionDirectives& directives) {
  std::vector<std::string> lines;
  const auto extent = [&](std::string_view word, const std::vector<uint32_t>& numbers) {
    if (numbers.empty()) return;
    lines.push_back(
        fmt::format("{} {}", word, join(numbers, [](uint32_t n) { return std::to_string(n); })));
  };
  const auto number = [&](std::string_view word, std::optional<uint32_t> value) {
    if (value) extent(word, {*value});
  };
  if (directives.noReturn) lines.emplace_back(".noreturn");
  number(".abi_preserve", directives.abiPreserve);
  number(".abi_preserve_control", directives.abiPreserveControl);
  extent(".maxntid", directives.maxntid);
  extent(".reqntid", directives.reqntid);
  number(".minnctapersm", directives.minnctapersm);
  number(".maxnctapersm", directives.maxnctapersm);
  number(".maxnreg", directives.maxnreg);
  if (directives.explicitCluster) lines.emplace_back(".explicitcluster");
  extent(".reqnctapercluster", directives.reqnctapercluster);
  number(".maxclusterrank", directives.maxclusterrank);
  if (directives.blocksAreClusters) lines.emplace_back(".blocksareclusters");
  if (!directives.pragmas.empty()) lines.push_back(spellPragma(directives.pragmas));
  return lines;
}

std::string spellLineInfo(const LineInfo& info) {
  const auto place = [](const DebugLocation& at) {
    return fmt::format("{} {} {}", at.file, at.line, at.column);
  };
  std::string text = ".loc " + place(info.location);
  if (info.functionName.empty()) return text;
  text += ", function_name " + info.functionName;
  if (info.functionNameOffset != 0) text += fmt::format("+{}", info.functionNameOffset);
  return text + ", inlined_at " + place(info.inlinedAt);
}

// "write r4:s32", "read [r7+16]"
std::string annotate(const Operand& operand) {
  const std::string type = operand.type == Type::None ? "" : fmt::format(":{}", name(operand.type));
  switch (operand.kind) {
    case OperandKind::Register:
      return fmt::format("r{}{}", operand.id, type);
    case OperandKind::Immediate:
      return fmt::format("{:#x}{}", operand.value, type);
    case OperandKind::Label:
      return fmt::format("#{}", operand.id);
    case OperandKind::Address:
      if (operand.base != OperandKind::Register) return fmt::format("[{}]", name(operand.base));
      return fmt::format("[r{}{:+}]", operand.id, operand.offset());
    case OperandKind::Vector:
    case OperandKind::Pair:
    case OperandKind::List:
      return fmt::format("{{{}}}", join(operand.elements, annotate, " "));
    default:
      return fmt::format("{}{}", name(operand.kind), type);
  }
}

class Printer {
 public:
  Printer(const Module& module, PrintStyle style) : module_(module), style_(style) {}

  std::string print() {
    const Speller speller(module_, nullptr);
    for (const Statement& statement : module_.statements)
      printStatement(statement, module_, speller);
    return std::move(out_);
  }

 private:
  static std::string indent(unsigned depth) {
    constexpr unsigned kDeepest = 32;
    return std::string(std::min(depth, kDeepest), '\t');
  }

  void line(std::string_view text, unsigned outdent = 0) {
    // The blank line goes above the comments that lead up to this line, so that they stay with it.
    if (std::exchange(wantsBlankLine_, false) && leadStart_ > 0 && !out_.ends_with("\n\n")) {
      if (out_.compare(leadStart_, 1, "\n") != 0) out_.insert(leadStart_, "\n");
    }
    out_.append(indent(depth_ - outdent)).append(text) += '\n';
    leadStart_ = out_.size();
  }

  void printComment(const Comment& comment) {
    if (style_ == PrintStyle::Annotated) return;
    if (comment.parameter != kNoId) {
      parameterComments_.push_back(&comment);
    } else if (comment.trailing && !out_.empty()) {
      const bool followsStatement = leadStart_ == out_.size();
      out_.pop_back();
      out_.append("  ").append(comment.text) += '\n';
      if (followsStatement) leadStart_ = out_.size();
    } else {
      out_.append(indent(depth_)).append(comment.text) += '\n';
    }
  }

  void printStatement(Statement statement, const StatementList& list, const Speller& speller) {
    const uint32_t index = statement.index;
    switch (statement.kind) {
      case Kind::Version:
        return line(".version " + toString(module_.version));
      case Kind::Target: {
        std::string text = ".target " + targetName(module_.target.sm, module_.target.suffix);
        for (const std::string& option : module_.target.options) text += ", " + option;
        return line(text);
      }
      case Kind::AddressSize:
        line(fmt::format(".address_size {}", unsigned{module_.addressBits}));
        wantsBlankLine_ = true;
        return;
      case Kind::Variable: {
        const Variable& variable = (body_ ? body_->variables : module_.variables)[index];
        return line(spellLinkage(variable.linkage) + speller.spell(variable) + ";");
      }
      case Kind::ExternVariable: {
        Variable declaration = module_.variables[index];
        declaration.hasInitializer = false;
        return line(".extern " + speller.spell(declaration) + ";");
      }
      case Kind::Function:
      case Kind::FunctionPrototype:
        return printFunction(module_.functions[index], statement.kind == Kind::Function, speller);
      case Kind::Alias: {
        const Function& alias = module_.functions[index];
        return line(
            fmt::format(".alias {}, {};", alias.name, module_.functions[alias.aliasOf].name));
      }
      case Kind::File:
        return printFile(module_.files[index]);
      case Kind::Section:
        return printSection(module_.sections[index]);
      case Kind::Instruction:
        return printInstruction(index, speller);
      case Kind::Label:
        return line(body_->labels[index].name + ":", 1);
      case Kind::OpenScope:
        line("{");
        ++depth_;
        return;
      case Kind::CloseScope:
        --depth_;
        return line("}");
      case Kind::BranchTargets:
        return printTargets(body_->branchTargets[index], ".branchtargets", body_->labels);
      case Kind::CallTargets:
        return printTargets(body_->callTargets[index], ".calltargets", module_.functions);
      case Kind::CallPrototype:
        return printPrototype(body_->prototypes[index], speller);
      case Kind::LineInfo:
        return line(spellLineInfo(body_->lineInfos[index]));
      case Kind::Pragma:
        return line(spellPragma(list.pragmas[index]));
      case Kind::LineMarker: {
        const LineMarker& marker = list.lineMarkers[index];
        return line(fmt::format("#line {}{}", marker.line,
                                marker.file.empty() ? "" : " \"" + marker.file + '"'),
                    depth_);
      }
      case Kind::Dwarf:
        return line(list.verbatim[index]);
      case Kind::Comment:
        return printComment(list.comments[index]);
    }
  }

  static std::string spellList(const std::vector<Variable>& variables, const Speller& speller) {
    return fmt::format("({})",
                       join(variables, [&](const Variable& v) { return speller.spell(v); }));
  }

  // Writes one parameter a line, each with its comments.
  std::string spellParameters(const std::vector<Variable>& params, const Speller& speller) {
    const std::vector<const Comment*> comments = std::exchange(parameterComments_, {});
    const std::string newLine = "\n" + indent(depth_ + 1);
    std::string text;
    auto next = comments.begin();
    for (size_t i = 0; i < params.size(); ++i) {
      for (; next != comments.end() && (*next)->parameter <= i && !(*next)->trailing; ++next) {
        text += newLine + (*next)->text;
      }
      text += newLine + speller.spell(params[i]) + (i + 1 < params.size() ? "," : "");
      bool lineGoesOn = true;
      for (; next != comments.end() && (*next)->parameter <= i; ++next) {
        text += (lineGoesOn ? "  " : newLine) + (*next)->text;
        lineGoesOn = lineGoesOn && (*next)->text.starts_with("/*");
      }
    }
    for (; next != comments.end(); ++next) text += newLine + (*next)->text;
    return text.empty() ? "()" : fmt::format("({}\n{})", text, indent(depth_));
  }

  void printFunction(const Function& function, bool withBody, const Speller& outer) {
    std::string head = spellLinkage(function.linkage) + (function.isKernel ? ".entry " : ".func ");
    if (const auto& id = function.unifiedId) {
      head += fmt::format(".attribute(.unified({}, {})) ", (*id)[0], (*id)[1]);
    }
    if (!function.returns.empty()) head += spellList(function.returns, outer) + " ";
    head += function.name;
    const bool paramsInBody = function.isKernel && module_.version < PtxVersion{1, 4};
    if (!paramsInBody) head += spellParameters(function.params, outer);
    FunctionDirectives directives = function.directives;
    if (!withBody && function.hasBody()) {
      directives = {.abiPreserve = directives.abiPreserve,
                    .abiPreserveControl = directives.abiPreserveControl,
                    .noReturn = directives.noReturn};
    }
    for (const std::string& directive : spellDirectives(directives))
      head += "\n" + indent(depth_) + directive;
    wantsBlankLine_ = true;
    line(head + (withBody ? "\n{" : head.ends_with(';') ? "" : ";"));
    if (withBody) printBody(function, paramsInBody);
    wantsBlankLine_ = true;
  }

  void printBody(const Function& function, bool withParams) {
    const Speller speller(module_, &function);
    body_ = &function.body();
    ++depth_;
    for (const Variable& param : function.params) {
      if (withParams) line(speller.spell(param) + ";");
    }
    for (const Statement& statement : body_->statements) printStatement(statement, *body_, speller);
    --depth_;
    body_ = nullptr;
    line("}");
  }

  void printInstruction(uint32_t index, const Speller& speller) {
    const Instruction& instruction = body_->instructions[index];
    std::string text = speller.spell(instruction) + ";";
    if (style_ == PrintStyle::Annotated) {
      const auto withAccess = [](const Operand& operand) {
        return fmt::format("{} {}", name(operand.access), annotate(operand));
      };
      text = fmt::format("{:<46}  // #{}{}{}", text, index, instruction.operands.empty() ? "" : " ",
                         join(instruction.operands, withAccess));
      if (instruction.irregularity != kNoId) {
        text += "; irregular: " + body_->irregularities[instruction.irregularity].reason;
      }
    }
    line(text);
  }

  template <typename Named>
  void printTargets(const TargetList& list, std::string_view word,
                    const std::vector<Named>& named) {
    line(fmt::format("{}: {} {};", list.name, word,
                     join(list.targets, [&](uint32_t id) { return named[id].name; })));
  }

  void printPrototype(const Signature& prototype, const Speller& speller) {
    std::string text = prototype.name + ": .callprototype ";
    if (!prototype.returns.empty()) text += spellList(prototype.returns, speller) + " ";
    text += "_ " + spellList(prototype.params, speller);
    for (const std::string& directive : spellDirectives(prototype.directives))
      text += " " + directive;
    line(text + ";");
  }

  void printFile(const SourceName& file) {
    std::string text = fmt::format(".file {} \"{}\"", file.index, file.path);
    if (const auto& stamp = file.timestampAndSize)
      text += fmt::format(", {}, {}", (*stamp)[0], (*stamp)[1]);
    line(text);
  }

  static std::string spellEntry(const Section& section, const SectionEntry& entry) {
    if (entry.symbol == kNoId) {
      return entry.type == Type::B64 && entry.addend == INT64_MIN ? "0x8000000000000000"
                                                                  : std::to_string(entry.addend);
    }
    std::string text = section.symbols[entry.symbol];
    if (entry.subtracted != kNoId) text += "-" + section.symbols[entry.subtracted];
    return entry.addend == 0 ? text : fmt::format("{}+{}", text, entry.addend);
  }

  void printSection(const Section& section) {
    wantsBlankLine_ = true;
    line(fmt::format(".section {}\n{{", section.name));
    ++depth_;
    auto comment = section.comments.begin();
    for (size_t i = 0;;) {
      for (; comment != section.comments.end() && comment->first <= i; ++comment) {
        printComment(comment->second);
      }
      if (i == section.entries.size()) break;
      const SectionEntry& first = section.entries[i++];
      if (first.type == Type::None) {
        line(section.symbols[first.symbol] + ":", 1);
        continue;
      }
      std::string text = fmt::format(".{} {}", name(first.type), spellEntry(section, first));
      for (; i < section.entries.size() && !section.entries[i].startsLine; ++i) {
        text += ", " + spellEntry(section, section.entries[i]);
      }
      line(text);
    }
    --depth_;
    line("}");
  }

  const Module& module_;
  PrintStyle style_;
  const Body* body_ = nullptr;
  std::vector<const Comment*> parameterComments_;  // of the next function
  std::string out_;
  unsigned depth_ = 0;
  // Where the comments that follow the last statement's line begin.
  size_t leadStart_ = 0;
  bool wantsBlankLine_ = false;
};

}  // namespace

std::string print(const Module& module, PrintStyle style) { return Printer(module, style).print(); }

std::string print(const Instruction& instruction, const Function& function, const Module& module) {
  return Speller(module, &function).spell(instruction);
}

std::string_view name(OperandKind kind) {
  constexpr std::string_view kNames[] = {"register",     "immediate", "special", "variable",
                                         "function",     "label",     "address", "vector",
                                         "pair",         "list",      "sink",    "branch_targets",
                                         "call_targets", "prototype"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view name(Access access) {
  constexpr std::string_view kNames[] = {"read", "write", "read_write"};
  return kNames[static_cast<size_t>(access)];
}

std::string_view name(Linkage linkage) {
  constexpr std::string_view kNames[] = {"internal", "visible", "extern", "weak", "common"};
  return kNames[static_cast<size_t>(linkage)];
}

}  // namespace heddle::isa
