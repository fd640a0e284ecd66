#include "sim/cuda/binary/ptx_linker.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "frontend/lexer/specs/ptx_tokens.h"
#include "isa/error.h"
#include "isa/word.h"

namespace heddle::sim::cuda {
namespace {

using frontend::Tok;

constexpr std::string_view kOptionsStart = "/* heddle: ptxas had ";
constexpr std::string_view kOptionsEnd = " */ ";

std::string commentFor(std::string options) {
  std::ranges::replace_if(options, [](char c) { return c == '*' || c < ' '; }, ' ');
  return std::string(kOptionsStart).append(options).append(kOptionsEnd);
}

// In the order in which one definition overrides another.
enum class Linkage : uint8_t { Private, Extern, Weak, Visible };

// A statement outside any function.
struct Item {
  enum class Kind : uint8_t {
    Version,
    Target,
    AddressSize,
    File,
    Section,
    Function,
    Variable,
    Other
  };
  Kind kind = Kind::Other;
  Linkage linkage = Linkage::Private;
  size_t first = 0;  // tokens
  size_t end = 0;
  size_t body = 0;  // a function's opening brace, or 0
  std::string_view name;
  // Of several .common variables, the one with an initialiser is kept, or else the largest.
  uint64_t commonRank = 0;

  bool declaresName() const { return kind == Kind::Function || kind == Kind::Variable; }
  bool defines() const { return kind == Kind::Function ? body != 0 : linkage != Linkage::Extern; }
};

// One module, split into items.
class Unit {
 public:
  Unit(const PtxUnit& unit, uint64_t firstFile)
      : text_(unit.text),
        options_(unit.text, unit.ptxasOptions),
        tokens_(frontend::lexPtx(unit.text)),
        partner_(frontend::ptxStructure(tokens_).partner),
        firstFile_(firstFile) {
    for (size_t at = 0; at < tokens_.size();) {
      at = kind(at) == Tok::Comment ? at + 1 : items_.emplace_back(readItem(at)).end;
    }
    for (const Item& item : items_) {
      for (size_t at = item.first; item.kind == Item::Kind::Target && at < item.end; ++at) {
        isForDebugging_ |= spelling(at) == "debug";
      }
    }
  }

  // The linked `.target` cannot say `debug` for some functions only, so the option says it.
  std::string optionsOf(const Item& item) const {
    return std::string(options_.at(tokens_.offset[item.first])) + (isForDebugging_ ? " -g" : "");
  }

  const std::vector<Item>& items() const { return items_; }
  std::string_view spelling(size_t token) const {
    return token < tokens_.size() ? tokens_.spelling(token, text_) : std::string_view();
  }
  uint64_t fileNumber(size_t token) const {
    const std::string_view digits = spelling(token);
    uint32_t written = 0;
    std::from_chars(digits.begin(), digits.end(), written);
    return firstFile_ + written;
  }
  void rename(std::string_view name, std::string to) { renamed_[name] = std::move(to); }

  // Appends tokens with the space between them, under their new names and file numbers.
  void print(size_t first, size_t end, std::string& out) const {
    size_t copied = tokens_.offset[first];
    for (size_t at = first; at < end; ++at) {
      const std::string replacement = replacementFor(at);
      if (replacement.empty()) continue;
      out.append(text_.substr(copied, tokens_.offset[at] - copied)).append(replacement);
      copied = endOffset(at);
    }
    out.append(text_.substr(copied, endOffset(end - 1) - copied));
  }

 private:
  Tok kind(size_t token) const { return frontend::ptxKind(tokens_, token); }
  size_t endOffset(size_t token) const { return tokens_.offset[token] + tokens_.length[token]; }

  std::string replacementFor(size_t token) const {
    if (kind(token) == Tok::Name) {
      const auto found = renamed_.find(spelling(token));
      return found == renamed_.end() ? "" : found->second;
    }
    const std::string_view before = spelling(token - 1);
    const bool isFile = kind(token) == Tok::Number &&
                        (before == ".loc" || before == ".file" || before == "inlined_at");
    return isFile ? std::to_string(fileNumber(token)) : "";
  }

  size_t endOfLine(size_t token) const {
    const size_t newline = text_.find('\n', tokens_.offset[token]);
    while (token < tokens_.size() && tokens_.offset[token] < newline) ++token;
    return token;
  }

  Item readItem(size_t first) const {
    static const std::unordered_map<std::string_view, Item::Kind> kOneLine = {
        {".version", Item::Kind::Version},
        {".target", Item::Kind::Target},
        {".address_size", Item::Kind::AddressSize},
        {".file", Item::Kind::File}};
    if (const auto found = kOneLine.find(spelling(first)); found != kOneLine.end()) {
      return {.kind = found->second, .first = first, .end = endOfLine(first)};
    }
    Item item{.first = first, .end = tokens_.size()};
    for (size_t at = first; at < tokens_.size(); ++at) {
      const Tok token = kind(at);
      if (item.name.empty()) noteBeforeName(at, item);
      const bool isBlock = token == Tok::LBrace && item.kind != Item::Kind::Variable;
      if (isBlock) item.body = at;
      if (partner_[at] != frontend::kNoToken) at = std::max<size_t>(at, partner_[at]);
      if (isBlock || token == Tok::Semicolon) {
        item.end = at + 1;
        break;
      }
    }
    if (spelling(first) == ".common") item.commonRank = rankOfCommon(item);
    return item;
  }

  uint64_t rankOfCommon(const Item& item) const {
    uint64_t bytes = 1;
    for (size_t at = item.first; at < item.end; ++at) {
      const std::string word(spelling(at));
      if (kind(at) == Tok::Equal) return UINT64_MAX;
      if (word == ".v2" || word == ".v4") bytes *= word[2] - '0';
      if (spelling(at - 1) == "[") bytes *= std::strtoull(word.c_str(), nullptr, 0);
      const auto type = kind(at) == Tok::DotWord ? isa::findType(word.substr(1)) : std::nullopt;
      if (type) bytes *= isa::bytesOf(*type);
    }
    return bytes;
  }

  void noteBeforeName(size_t token, Item& item) const {
    const std::string_view word = spelling(token);
    if (kind(token) == Tok::Name) item.name = word;
    if (word == ".extern") item.linkage = Linkage::Extern;
    if (word == ".weak" || word == ".common") item.linkage = Linkage::Weak;
    if (word == ".visible") item.linkage = Linkage::Visible;
    if (word == ".section") item.kind = Item::Kind::Section;
    if (word == ".func" || word == ".entry") item.kind = Item::Kind::Function;
    for (const char* space : {".global", ".const", ".shared", ".local", ".tex"}) {
      if (word == space) item.kind = Item::Kind::Variable;
    }
  }

  std::string_view text_;
  OptionsByPlace options_;
  bool isForDebugging_ = false;
  frontend::Tokens tokens_;
  frontend::Column<uint32_t> partner_;
  uint64_t firstFile_;
  std::vector<Item> items_;
  std::unordered_map<std::string_view, std::string> renamed_;
};

struct Placed {
  const Unit* unit = nullptr;
  const Item* item = nullptr;
};

class Linker {
 public:
  explicit Linker(const std::vector<PtxUnit>& modules) {
    units_.reserve(modules.size());
    uint64_t lastFile = 0;
    for (const PtxUnit& module : modules) {
      const Unit& unit = units_.emplace_back(module, lastFile);
      for (const Item& item : unit.items()) {
        if (item.kind == Item::Kind::File) {
          lastFile = std::max(lastFile, unit.fileNumber(item.first + 1));
        }
        if (item.declaresName() && item.linkage != Linkage::Private) offer({&unit, &item});
      }
    }
    renamePrivateClashes();
  }

  std::string link() {
    printNewest(Item::Kind::Version);
    printNewest(Item::Kind::Target);
    printNewest(Item::Kind::AddressSize);
    for (const Unit& unit : units_) {
      for (const Item& item : unit.items()) printItem(unit, item);
    }
    return std::move(out_);
  }

 private:
  void offer(Placed candidate) {
    const auto strength = [](const Item& item) {
      return std::tuple(item.defines(), item.linkage, item.commonRank);
    };
    const auto [found, isFirst] = shared_.try_emplace(candidate.item->name, candidate);
    if (isFirst) return;
    const auto held = strength(*found->second.item);
    if (held == std::tuple(true, Linkage::Visible, 0U) && held == strength(*candidate.item)) {
      throw InputError("'" + std::string(candidate.item->name) +
                       "' is defined in two of the linked modules");
    }
    if (strength(*candidate.item) > held) found->second = candidate;
  }

  void renamePrivateClashes() {
    std::unordered_map<std::string_view, size_t> owners;
    for (size_t index = 0; index < units_.size(); ++index) {
      for (const Item& item : units_[index].items()) {
        if (!item.declaresName() || item.linkage != Linkage::Private) continue;
        if (shared_.contains(item.name) ||
            owners.emplace(item.name, index).first->second != index) {
          units_[index].rename(item.name,
                               std::string(item.name) + "$in_module_" + std::to_string(index));
        }
      }
    }
  }

  // Its digits order a version or a target, and then a suffix does.
  void printNewest(Item::Kind kind) {
    Placed newest;
    std::pair<uint64_t, size_t> newestRank;
    for (const Unit& unit : units_) {
      for (const Item& item : unit.items()) {
        if (item.kind != kind) continue;
        const std::string_view word = unit.spelling(item.first + 1);
        uint64_t number = 0;
        for (const char letter : word) {
          if (letter >= '0' && letter <= '9') number = number * 10 + (letter - '0');
        }
        if (newest.item == nullptr || std::pair(number, word.size()) > newestRank) {
          newest = {&unit, &item};
          newestRank = {number, word.size()};
        }
      }
    }
    if (newest.item == nullptr) return;
    // Options after the target, such as `debug`, call for the sections that are left out.
    newest.unit->print(newest.item->first, std::min(newest.item->first + 2, newest.item->end),
                       out_);
    out_ += '\n';
  }

  void noteOptions(Placed function) {
    const std::string options = function.unit->optionsOf(*function.item);
    if (options_ != options) out_ += commentFor(*(options_ = options));
  }

  void printWhole(Placed placed) {
    if (placed.item->kind == Item::Kind::Function) noteOptions(placed);
    placed.unit->print(placed.item->first, placed.item->end, out_);
    out_ += '\n';
  }

  // What lets earlier code name something that another module defines.
  void printDeclaration(Placed definition) {
    const Item& item = *definition.item;
    noteOptions(definition);
    definition.unit->print(item.first, item.body, out_);
    out_ += ";\n";
  }

  void printItem(const Unit& unit, const Item& item) {
    if (item.kind == Item::Kind::File || item.kind == Item::Kind::Other) printWhole({&unit, &item});
    if (!item.declaresName()) return;
    if (item.linkage == Linkage::Private) return printWhole({&unit, &item});

    const Placed chosen = shared_.at(item.name);
    const bool isFirstMention = declared_.insert(item.name).second;
    if (chosen.item == &item) {
      if (item.defines() || isFirstMention) printWhole(chosen);
    } else if (isFirstMention && chosen.item->body != 0) {
      printDeclaration(chosen);
    } else if (isFirstMention && item.linkage == Linkage::Extern) {
      printWhole({&unit, &item});
    } else if (isFirstMention) {
      // A weak variable that a later one overrides: the later one moves here.
      printWhole(chosen);
      shared_[item.name] = {&unit, &item};
    }
  }

  std::vector<Unit> units_;
  std::unordered_map<std::string_view, Placed> shared_;
  std::unordered_set<std::string_view> declared_;
  std::optional<std::string> options_;  // that the last comment gave
  std::string out_;
};

}  // namespace

std::string linkPtx(const std::vector<PtxUnit>& units) {
  if (units.size() > 1) return Linker(units).link();
  // No line moves, so messages keep their places.
  return commentFor(units.front().ptxasOptions) + units.front().text;
}

OptionsByPlace::OptionsByPlace(std::string_view text, std::string_view options)
    : from_{{0, options}} {
  for (size_t at = 0; (at = text.find(kOptionsStart, at)) != std::string_view::npos;) {
    const size_t start = at + kOptionsStart.size();
    const size_t end = text.find(kOptionsEnd, start);
    from_[at] = text.substr(start, end - start);
    at = end;
  }
}

}  // namespace heddle::sim::cuda
