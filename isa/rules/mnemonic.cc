// Matches a mnemonic's words to the forms of its opcode, and explains a failure.

#include <fmt/core.h>

#include <algorithm>

#include "isa/rules/restrictions.h"
#include "isa/rules/rules.h"
#include "isa/rules/tolerance.h"
#include "isa/text.h"

namespace heddle::isa {
namespace {

using Kind = Word::Kind;

// Whether a written word matches a choice of the table. A shape whose N is 0 is wgmma's m64nNk16 or
// the like, and matches any multiple of 8 up to 256.
bool stands(const Word& choice, const Word& word) {
  if (choice.kind == Kind::Shape && word.kind == Kind::Shape && choice.shape.n == 0) {
    return choice.shape.m == word.shape.m && choice.shape.k == word.shape.k &&
           word.shape.n % 8 == 0 && word.shape.n <= 256;
  }
  return choice == word;
}

const Choice* choiceFor(const Slot& slot, const Word& word) {
  for (const Choice& choice : slot.choices) {
    if (stands(choice.word, word)) return &choice;
  }
  return nullptr;
}

bool takesWord(const std::vector<Form>& forms, const Word& word) {
  return std::ranges::any_of(forms, [&](const Form& form) {
    return std::ranges::any_of(form.slots, [&](const Slot& slot) { return choiceFor(slot, word); });
  });
}

// Which word went into which slot of a form.
struct Fit {
  const Form* form = nullptr;
  std::vector<int> wordInSlot;  // -1 if empty
  std::vector<size_t> strayWords;
  std::vector<size_t> missingSlots;

  bool exact() const { return strayWords.empty() && missingSlots.empty(); }
};

// Puts each word in the first free slot that takes it. Words of an ordered kind, such as types,
// fill their slots from left to right.
Fit fitWords(const Form& form, std::span<const Word> words) {
  Fit fit{&form, std::vector<int>(form.slots.size(), -1)};
  std::array<size_t, Word::kOrderedKinds> firstOpenSlot{};
  // A bit for each group of slots that has to be complete. Group 0 is the required slots.
  uint32_t usedGroups = 1;
  for (size_t w = 0; w < words.size(); ++w) {
    const auto kind = static_cast<size_t>(words[w].kind);
    const bool ordered = kind < Word::kOrderedKinds;
    size_t s = ordered ? firstOpenSlot[kind] : 0;
    while (s < form.slots.size() &&
           (fit.wordInSlot[s] >= 0 || !choiceFor(form.slots[s], words[w]))) {
      ++s;
    }
    if (s == form.slots.size()) {
      fit.strayWords.push_back(w);
      continue;
    }
    fit.wordInSlot[s] = static_cast<int>(w);
    usedGroups |= 1U << form.slots[s].group;
    if (ordered) firstOpenSlot[kind] = s + 1;
  }
  for (size_t s = 0; s < form.slots.size(); ++s) {
    if (fit.wordInSlot[s] < 0 && (usedGroups >> form.slots[s].group & 1)) {
      fit.missingSlots.push_back(s);
    }
  }
  return fit;
}

std::string describeChoices(const Slot& slot) {
  std::vector<std::string> names;
  names.reserve(slot.choices.size());
  for (const Choice& choice : slot.choices) names.push_back("." + toString(choice.word));
  return listOfChoices(names);
}

class MnemonicResolver {
 public:
  using Table = const std::vector<Form>&(Opcode);

  MnemonicResolver(std::string_view text, const Dialect& dialect, Table& table)
      : text_(text), dialect_(dialect), table_(table) {}

  Mnemonic resolve() {
    result_.text = text_;
    std::erase(result_.text, ' ');
    result_.fault = readOpcode();
    if (!result_.fault) result_.fault = readWords();
    if (!result_.fault) result_.fault = findForms();
    return std::move(result_);
  }

 private:
  const std::vector<Form>& forms() const { return table_(result_.operation.opcode); }
  std::string_view opcodeName() const { return name(result_.operation.opcode); }
  std::string_view spelling(size_t word) const {
    return text_.substr(places_[word].offset, places_[word].length);
  }

  std::optional<Fault> readOpcode() {
    size_t longest = 0;
    for (size_t i = 0; i < kOpcodeCount; ++i) {
      const std::string_view name = kOpcodeNames[i];
      if (name.size() <= longest || !text_.starts_with(name)) continue;
      if (text_.size() > name.size() && text_[name.size()] != '.' && text_[name.size()] != ' ') {
        continue;
      }
      longest = name.size();
      result_.operation.opcode = static_cast<Opcode>(i);
    }
    if (longest > 0) return std::nullopt;
    return unknownOpcode();
  }

  // An opcode may have several words, as cp.async.bulk does. So this looks for a near miss to each
  // prefix of the mnemonic, from the longest to the shortest.
  Fault unknownOpcode() const {
    constexpr int kMostWords = 5;
    std::vector<std::string_view> prefixes;
    for (size_t end = 0; end != std::string_view::npos && prefixes.size() < kMostWords;) {
      end = text_.find_first_of(". ", end + 1);
      prefixes.push_back(text_.substr(0, end));
    }
    std::string_view shown = prefixes[0];
    const auto startsOpcode = [&](std::string_view name) {
      return name.starts_with(shown) && name.size() > shown.size() && name[shown.size()] == '.';
    };
    for (size_t i = 1; i < prefixes.size() && std::ranges::any_of(kOpcodeNames, startsOpcode);
         ++i) {
      shown = prefixes[i];
    }
    std::string suggestion;
    for (size_t dots = prefixes.size(); dots-- > 0 && suggestion.empty();) {
      if (prefixes[dots].size() < shown.size()) break;
      NearMiss near(prefixes[dots]);
      for (const std::string_view name : kOpcodeNames) {
        if (static_cast<size_t>(std::ranges::count(name, '.')) == dots) near.consider(name);
      }
      suggestion = near.best();
      if (!suggestion.empty()) shown = prefixes[dots];
    }
    return {.code = DiagnosticCode::InvalidOpcode,
            .message = fmt::format("'{}' is not an instruction", shown),
            .suggestion = suggestion,
            .inMnemonic = {0, static_cast<uint32_t>(shown.size())}};
  }

  std::optional<Fault> readWords() {
    for (size_t at = text_.find('.', opcodeName().size()); at != std::string_view::npos;) {
      const size_t end = std::min(text_.find_first_of(". ", at + 1), text_.size());
      places_.push_back({static_cast<uint32_t>(at), static_cast<uint32_t>(end - at)});
      const std::optional<Word> word = findWord(text_.substr(at + 1, end - at - 1));
      if (!word || !takesWord(forms(), *word)) return foreignWord(word);
      words_.push_back(*word);
      // tensormap's .b1024 may stand before or after the other type, so it is moved to the front.
      if (*word == Word{Kind::Type, static_cast<uint16_t>(Type::B1024)}) {
        std::ranges::rotate(words_, words_.end() - 1);
        std::ranges::rotate(places_, places_.end() - 1);
      }
      at = text_.find('.', end);
    }
    return std::nullopt;
  }

  template <typename Visit>
  void forEachChoice(Visit visit) const {
    for (const Form& form : forms()) {
      for (const Slot& slot : form.slots) {
        for (const Choice& choice : slot.choices) visit(choice.word);
      }
    }
  }

  static DiagnosticCode codeFor(Kind kind) {
    if (kind == Kind::Type) return DiagnosticCode::InvalidDataType;
    return kind == Kind::Vector ? DiagnosticCode::InvalidVectorType
                                : DiagnosticCode::InvalidInstruction;
  }

  // Explains the last word read, which no form of the opcode has.
  Fault foreignWord(const std::optional<Word>& word) const {
    const std::string_view written = spelling(places_.size() - 1);
    const bool looksLikeType = written.size() > 2 && written.find_first_of("bsuf") == 1 &&
                               written.find_first_not_of("0123456789", 2) == std::string_view::npos;
    const Kind kind = word ? word->kind : looksLikeType ? Kind::Type : Kind::Modifier;
    NearMiss near(written);
    std::vector<std::string> ofThatKind;
    forEachChoice([&](const Word& choice) {
      const std::string name = "." + toString(choice);
      if (!word || choice.kind == kind) near.consider(name);
      if (choice.kind == kind && std::ranges::count(ofThatKind, name) == 0) {
        ofThatKind.push_back(name);
      }
    });
    Fault fault{.code = codeFor(kind),
                .message = fmt::format("'{}' does not take '{}'", opcodeName(), written),
                .suggestion = near.best(),
                .inMnemonic = places_.back()};
    if (kind != Kind::Modifier && !ofThatKind.empty()) {
      fault.note = fmt::format("it takes {}", listOfChoices(ofThatKind));
    }
    return fault;
  }

  std::optional<Fault> findForms() {
    std::optional<Fit> nearest;
    std::optional<Fault> misplaced;
    for (const Form& form : forms()) {
      Fit fit = fitWords(form, words_);
      const bool removed =
          form.needs.removedIn.major != 0 && dialect_.version >= form.needs.removedIn;
      if (removed) continue;
      if (!fit.exact()) {
        if (!nearest || distance(fit) < distance(*nearest)) nearest = std::move(fit);
      } else if (std::optional<Fault> fault = checkLeadingWords(fit)) {
        misplaced = std::move(fault);
      } else {
        addOverloads(fit);
      }
    }
    if (!result_.overloads.empty()) return restrictOperation(result_.operation, dialect_);
    return misplaced ? misplaced : explain(*nearest);
  }

  // How far the words are from a form. A wrong type counts most, since types show best which form
  // was meant.
  size_t distance(const Fit& fit) const {
    size_t total = 2 * fit.missingSlots.size();
    for (const size_t word : fit.strayWords) total += words_[word].kind == Kind::Type ? 6 : 3;
    return total;
  }

  std::optional<Fault> checkLeadingWords(const Fit& fit) const {
    size_t end = opcodeName().size();
    for (size_t s = 0; s < fit.wordInSlot.size(); ++s) {
      const int word = fit.wordInSlot[s];
      if (word < 0 || !fit.form->slots[s].followsOpcode) continue;
      if (places_[word].offset != end) {
        return Fault{.message = fmt::format("'{}' has to follow '{}' directly", spelling(word),
                                            text_.substr(0, end)),
                     .inMnemonic = places_[word]};
      }
      end = places_[word].end();
    }
    return std::nullopt;
  }

  Fault explain(const Fit& fit) const {
    if (fit.strayWords.empty()) {
      const Slot& slot = fit.form->slots[fit.missingSlots[0]];
      // The message offers the missing word of every form that lacks just one.
      Slot wanted = slot;
      for (const Form& form : forms()) {
        const Fit other = fitWords(form, words_);
        if (!other.strayWords.empty() || other.missingSlots.size() != 1) continue;
        for (const Choice& choice : form.slots[other.missingSlots[0]].choices) {
          if (!choiceFor(wanted, choice.word)) wanted.choices.push_back(choice);
        }
      }
      return {codeFor(slot.choices[0].word.kind),
              fmt::format("'{}' needs {}", result_.text, describeChoices(wanted))};
    }
    const size_t stray = fit.strayWords[0];
    Fault fault{.code = codeFor(words_[stray].kind), .inMnemonic = places_[stray]};
    std::string rest(opcodeName());
    for (const int word : fit.wordInSlot) {
      if (word >= 0) rest += spelling(word);
    }
    fault.message = fmt::format("'{}' does not go with '{}'", spelling(stray), rest);
    if (words_[stray].kind != Kind::Type && std::ranges::count(words_, words_[stray]) > 1) {
      fault.message = fmt::format("'{}' is written twice", spelling(stray));
    } else if (!fit.missingSlots.empty()) {
      fault.note =
          fmt::format("that form needs {}", describeChoices(fit.form->slots[fit.missingSlots[0]]));
    }
    return fault;
  }

  std::optional<Fault> unmetNeeds(const Fit& fit) const {
    if (!fit.form->needs.metBy(dialect_)) {
      const bool wholeOpcode = std::ranges::none_of(
          forms(), [&](const Form& form) { return form.needs.metBy(dialect_); });
      return fit.form->needs.check(dialect_,
                                   fmt::format("'{}'", wholeOpcode ? opcodeName() : result_.text));
    }
    for (size_t s = 0; s < fit.wordInSlot.size(); ++s) {
      const int word = fit.wordInSlot[s];
      if (word < 0) continue;
      const Needs& needs = choiceFor(fit.form->slots[s], words_[word])->needs;
      if (needs.metBy(dialect_)) continue;
      std::optional<Fault> fault =
          needs.check(dialect_, fmt::format("'{}' on '{}'", spelling(word), opcodeName()));
      fault->inMnemonic = places_[word];
      return fault;
    }
    return std::nullopt;
  }

  // One overload for each choice among the optional operands.
  void addOverloads(const Fit& fit) {
    const Operation& operation = result_.operation = operationOf(result_.operation.opcode, words_);
    std::vector<Overload> overloads{{.unmet = unmetNeeds(fit)}};
    for (const OperandPattern& pattern : fit.form->operands) {
      if (!pattern.presentWith.empty() && !operation.modifiers.hasAny(pattern.presentWith))
        continue;
      OperandRule rule = ruleFor(pattern, operation, dialect_);
      rule.ignoresKind =
          isListed(table::kUntypedOperands, operation.opcode, result_.text, pattern.name);
      size_t first = 0;
      if (pattern.has(Trait::Optional)) {
        first = overloads.size();
        overloads.reserve(2 * first);
        for (size_t i = 0; i < first; ++i) overloads.push_back(overloads[i]);
      }
      for (Overload& overload : std::span(overloads).subspan(first)) {
        overload.operands.push_back(rule);
        if (overload.unmet || pattern.needs.metBy(dialect_)) continue;
        overload.unmet = pattern.needs.check(
            dialect_, fmt::format("the '{}' operand of '{}'", pattern.name, opcodeName()));
        overload.unmet->operand = static_cast<int>(overload.operands.size()) - 1;
      }
    }
    std::ranges::move(overloads, std::back_inserter(result_.overloads));
  }

  std::string_view text_;
  const Dialect& dialect_;
  Table& table_;
  Mnemonic result_;
  std::vector<Word> words_;
  std::vector<SourceRange> places_;
};

// What ptxas does with an extra word: it refuses it, ignores it, or compiles an instruction that
// has no defined meaning.
enum class Drop : uint8_t { Never, Ignored, Stray };

// `before` and `after` are the rest of the mnemonic.
Drop classifyExtraWord(std::string_view word, std::string_view before, std::string_view after,
                       const Mnemonic& whole) {
  const Opcode opcode = whole.operation.opcode;
  const std::optional<Word> known = findWord(word);
  if (!known) return Drop::Never;
  if ((isAmong(word, table::kWordsIgnoredEverywhere) && !takesWord(formsOf(opcode), *known)) ||
      (isAmong(word, table::kRepeatableWords) && isAmong(word, before, '.')) ||
      isListed(table::kIgnoredWords, opcode, whole.text, word)) {
    return Drop::Ignored;
  }
  if (!isListed(table::kStrayWords, opcode, whole.text, word)) return Drop::Never;
  // A matrix product ignores a further type that comes last.
  return opcode == Opcode::Mma && known->kind == Kind::Type && after.empty() ? Drop::Ignored
                                                                             : Drop::Stray;
}

Mnemonic resolveAsWritten(std::string_view text, const Dialect& dialect) {
  Mnemonic mnemonic = MnemonicResolver(text, dialect, formsOf).resolve();
  const bool hasOpcode = !mnemonic.fault || mnemonic.fault->code != DiagnosticCode::InvalidOpcode;
  if (!hasOpcode || irregularFormsOf(mnemonic.operation.opcode).empty()) return mnemonic;
  if (Mnemonic irregular = MnemonicResolver(text, dialect, irregularFormsOf).resolve();
      !irregular.fault) {
    if (mnemonic.fault) mnemonic.operation = irregular.operation;
    mnemonic.irregularOverloads = std::move(irregular.overloads);
  }
  return mnemonic;
}

// If the mnemonic is not valid as written, tries again without up to `mostDropped` of the extra
// words that table/tolerated.h lists.
Mnemonic resolveTolerantly(std::string_view text, const Dialect& dialect, int mostDropped) {
  constexpr size_t kLongestMnemonic = 256;
  Mnemonic strict = resolveAsWritten(text, dialect);
  if (!strict.fault || strict.fault->code == DiagnosticCode::InvalidOpcode || mostDropped == 0 ||
      text.size() > kLongestMnemonic) {
    return strict;
  }
  const size_t firstDot = name(strict.operation.opcode).size();
  for (size_t dot = text.rfind('.'); dot != std::string_view::npos && dot >= firstDot;
       dot = text.rfind('.', dot - 1)) {
    const std::string_view word = text.substr(dot + 1, text.find_first_of(". ", dot + 1) - dot - 1);
    const Drop drop =
        classifyExtraWord(word, text.substr(0, dot), text.substr(dot + 1 + word.size()), strict);
    if (drop == Drop::Never) continue;
    // The word is blanked out, so that the others keep their offsets for messages.
    std::string rest(text);
    rest.replace(dot, word.size() + 1, word.size() + 1, ' ');
    Mnemonic loose = resolveTolerantly(rest, dialect, mostDropped - 1);
    if (!loose.fault && drop == Drop::Ignored) return loose;
    if (!strict.irregularOverloads.empty()) continue;
    strict.irregularOverloads = std::move(loose.fault ? loose.irregularOverloads : loose.overloads);
    if (!strict.irregularOverloads.empty()) strict.operation = loose.operation;
  }
  return strict;
}

}  // namespace

Mnemonic resolveMnemonic(std::string_view text, const Dialect& dialect) {
  return resolveTolerantly(text, dialect, 2);
}

std::string toString(const Operation& operation) {
  const std::vector<Word> words = wordsOf(operation);
  std::string text(name(operation.opcode));
  const auto append = [&](const Word& word) { text.append(".").append(toString(word)); };
  for (const Form& form : formsOf(operation.opcode)) {
    const Fit fit = fitWords(form, words);
    if (!fit.exact()) continue;
    for (const int word : fit.wordInSlot) {
      if (word >= 0) append(words[word]);
    }
    return text;
  }
  std::ranges::for_each(words, append);
  return text;
}

}  // namespace heddle::isa
