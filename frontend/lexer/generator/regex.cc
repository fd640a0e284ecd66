#include "frontend/lexer/generator/regex.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <utility>

#include "frontend/lexer/generator/foreign_syntax.h"

namespace heddle::frontend {
namespace {

constexpr int kMaxNesting = 200;
constexpr uint32_t kMaxCount = 10'000;

// Each pair of characters is an inclusive range.
ByteSet ranges(std::string_view pairs) {
  ByteSet set;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    for (int byte = uint8_t(pairs[i]); byte <= uint8_t(pairs[i + 1]); ++byte) set.set(byte);
  }
  return set;
}

std::optional<ByteSet> namedClass(std::string_view name) {
  using namespace std::string_view_literals;
  static constexpr std::pair<std::string_view, std::string_view> kClasses[] = {
      {"alnum", "09AZaz"},   {"alpha", "AZaz"},
      {"blank", "\t\t  "},   {"cntrl", "\0\x1f\x7f\x7f"sv},
      {"digit", "09"},       {"graph", "!~"},
      {"lower", "az"},       {"print", " ~"},
      {"punct", "!/:@[`{~"}, {"space", "\t\r  "},
      {"upper", "AZ"},       {"word", "09AZ__az"},
      {"xdigit", "09AFaf"}};
  for (const auto& [known, pairs] : kClasses) {
    if (known == name) return ranges(pairs);
  }
  return std::nullopt;
}

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isAscii(char c) { return uint8_t(c) < 0x80; }
ByteSet only(char c) { return ByteSet().set(uint8_t(c)); }
Regex oneOf(const ByteSet& bytes) { return {.form = Regex::Form::Bytes, .bytes = bytes}; }

size_t lowest(const ByteSet& set) {
  size_t byte = 0;
  while (!set[byte]) ++byte;
  return byte;
}

// A recursive-descent parser. Each function has its rule of the grammar above it.
class RegexParser {
 public:
  explicit RegexParser(std::string_view pattern) : pattern_(pattern) {}

  Regex parse(std::vector<std::string>& warnings) {
    Regex regex = readChoice(0);
    if (!atEnd()) failAt(at_, "')' closes no group; write \\) for the character");
    refuseForeignSyntax(pattern_, atoms_, warnings);
    return regex;
  }

 private:
  bool atEnd() const { return at_ >= pattern_.size(); }
  char peek(size_t ahead = 0) const {
    return at_ + ahead < pattern_.size() ? pattern_[at_ + ahead] : '\0';
  }
  bool accept(std::string_view text) {
    if (!pattern_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }
  bool atCount() const {
    return peek() == '{' && (isDigit(peek(1)) || (peek(1) == ',' && isDigit(peek(2))));
  }
  bool atRepeat() const { return peek() == '*' || peek() == '+' || peek() == '?' || atCount(); }

  // choice := sequence ('|' sequence)*
  Regex readChoice(int nesting) {
    Regex choice{.form = Regex::Form::Choice};
    do {
      Regex& sequence = choice.parts.emplace_back();
      while (!atEnd() && peek() != '|' && peek() != ')') {
        sequence.parts.push_back(readRepeats(nesting));
      }
    } while (accept("|"));
    return choice;
  }

  // repeats := atom ('*' | '+' | '?' | count)*
  Regex readRepeats(int nesting) {
    Regex regex = readAtom(nesting);
    while (atRepeat()) {
      if (++nesting > kMaxNesting) failAt(at_, "repeats are nested too deeply");
      Regex repeat{.form = Regex::Form::Repeat, .most = Regex::kUnlimited};
      if (accept("+")) {
        repeat.least = 1;
      } else if (accept("?")) {
        repeat.most = 1;
      } else if (!accept("*")) {
        readCount(repeat);
      }
      if (peek() == '?') {
        failAt(at_,
               "there are no lazy repeats, as the longest match wins; exclude the closing "
               "text instead, as in \"[^\"]*\"");
      }
      if (peek() == '+')
        failAt(at_, "there are no possessive repeats; to repeat a repeat, group it");
      repeat.parts.push_back(std::move(regex));
      regex = std::move(repeat);
    }
    return regex;
  }

  // count := '{' number '}' | '{' number? ',' number? '}'
  void readCount(Regex& repeat) {
    const size_t open = at_++;
    repeat.least = readNumber().value_or(0);
    repeat.most = accept(",") ? readNumber().value_or(Regex::kUnlimited) : repeat.least;
    if (!accept("}")) failAt(open, "the count must look like {3}, {3,} or {3,5}");
    if (repeat.least > repeat.most) failAt(open, "the count's minimum exceeds its maximum");
  }

  std::optional<uint32_t> readNumber() {
    if (!isDigit(peek())) return std::nullopt;
    const size_t start = at_;
    uint32_t value = 0;
    while (isDigit(peek())) {
      value = value * 10 + (pattern_[at_++] - '0');
      if (value > kMaxCount) failAt(start, "a count may be at most " + std::to_string(kMaxCount));
    }
    return value;
  }

  // atom := '(' choice ')' | class | '.' | escape | character
  Regex readAtom(int nesting) {
    const size_t start = at_;
    const std::string first(1, peek());
    if (atRepeat()) {
      failAt(start,
             "'" + first + "' has nothing to repeat; write \\" + first + " for the character");
    }
    if (peek() == '^' || peek() == '$') {
      failAt(start, "there are no anchors; write \\" + first + " for the character");
    }
    if (accept("(")) {
      if (nesting >= kMaxNesting) failAt(start, "groups are nested too deeply");
      if (!accept("?:") && peek() == '?') {
        failAt(start,
               "there are no flags, named groups, definitions or look-around, only (...) and "
               "(?:...); write [Aa] for either case, and (.|\\n) for any byte");
      }
      Regex group = readChoice(nesting + 1);
      if (!accept(")")) failAt(start, "'(' is never closed; write \\( for the character");
      return group;
    }
    const ByteSet bytes = accept("[")    ? readClass(start)
                          : accept(".")  ? ~only('\n')
                          : accept("\\") ? readEscape()
                                         : only(pattern_[at_++]);
    // A UTF-8 character is one atom, so that a repeat covers all of it. Its continuation bytes have
    // the form 10xxxxxx.
    Regex atom{.parts = {oneOf(bytes)}};
    while (!isAscii(pattern_[start]) && (uint8_t(peek()) & 0xc0) == 0x80) {
      atom.parts.push_back(oneOf(only(pattern_[at_++])));
    }
    atoms_.push_back({start, pattern_.substr(start, at_ - start), bytes, nesting > 0});
    if (atom.parts.size() == 1) return oneOf(bytes);
    return atom;
  }

  // class := '[' '^'? (member ('-' member)?)+ ']'
  ByteSet readClass(size_t open) {
    const bool negated = accept("^");
    ByteSet set;
    bool followsSet = false;
    do {
      const size_t start = at_;
      if (set.any()) refuseSetOperator(followsSet);
      const ByteSet from = readMember(open);
      set |= from;
      followsSet = from.count() != 1;
      if (from.count() != 1 || peek() != '-' || peek(1) == ']') continue;
      ++at_;
      const ByteSet to = readMember(open);
      if (to.count() != 1) failAt(start, "a range must end in one character");
      if (lowest(from) > lowest(to)) failAt(start, "the range runs backwards");
      set |= ranges(std::string{char(lowest(from)), char(lowest(to))});
      followsSet = true;
    } while (!accept("]"));
    return negated ? ~set : set;
  }

  // Refuses the operators that other tools allow inside a class: &&, ~~, || and --. After a single
  // character, though, "--" is a range that ends in '-'.
  void refuseSetOperator(bool followsSet) const {
    const std::string sign(1, peek());
    const bool isOperator =
        sign == "&" || sign == "~" || sign == "|" || (sign == "-" && followsSet);
    if (!isOperator || peek(1) != peek() || peek(2) == ']') return;
    failAt(at_, "a class has no operator " + sign + sign +
                    "; list the characters that remain, as in [b-df-h], or write \\" + sign +
                    " for the character");
  }

  ByteSet readMember(size_t open) {
    if (atEnd()) failAt(open, "'[' is never closed; write \\[ for the character");
    if (!isAscii(peek())) {
      failAt(at_,
             "a class holds single bytes, and this character has several; list such characters "
             "with |, or give bytes as in [\\x80-\\xff] within single quotes");
    }
    if (accept("\\")) return readEscape();
    if (pattern_.substr(at_).starts_with("[:")) {
      const size_t end = pattern_.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at_ + 2);
      if (end != std::string_view::npos && end > at_ + 2 && pattern_.substr(end, 2) == ":]") {
        const std::string name(pattern_.substr(at_ + 2, end - at_ - 2));
        const std::optional<ByteSet> set = namedClass(name);
        if (!set) failAt(at_, "there is no class [:" + name + ":]");
        at_ = end + 2;
        return *set;
      }
    }
    return only(pattern_[at_++]);
  }

  ByteSet readEscape() {
    const size_t start = at_ - 1;
    if (atEnd()) failAt(start, "the backslash escapes nothing; write \\\\ for the character");
    const char letter = pattern_[at_++];
    constexpr std::string_view kControlLetters = "atnvfre";
    if (const size_t i = kControlLetters.find(letter); i != std::string_view::npos) {
      return only("\a\t\n\v\f\r\x1b"[i]);
    }
    switch (letter) {
      case 'd':
        return *namedClass("digit");
      case 'D':
        return ~*namedClass("digit");
      case 's':
        return *namedClass("space");
      case 'S':
        return ~*namedClass("space");
      case 'w':
        return *namedClass("word");
      case 'W':
        return ~*namedClass("word");
      case 'x':
        return only(readHexByte(start));
      default:
        break;
    }
    if (letter == '0' && !isDigit(peek())) return only('\0');
    if (letter == '0') failAt(start, "there are no octal escapes; any byte can be given as \\xHH");
    if (!isAscii(letter)) failAt(start, "only ASCII characters can be escaped");
    if ((*namedClass("alnum"))[uint8_t(letter)]) {
      failAt(start, std::string("there is no escape \\") + letter + "; " + insteadOfEscape(letter));
    }
    return only(letter);
  }

  char readHexByte(size_t start) {
    const std::string_view digits = pattern_.substr(at_, 2);
    uint8_t byte = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
    if (read.ptr - digits.data() != 2)
      failAt(start, "\\x needs two hexadecimal digits, without braces");
    at_ += 2;
    return char(byte);
  }

  std::string_view pattern_;
  size_t at_ = 0;
  std::vector<Atom> atoms_;
};

}  // namespace

bool Regex::matchesEmpty() const {
  switch (form) {
    case Form::Bytes:
      return false;
    case Form::Sequence:
      return std::ranges::all_of(parts, &Regex::matchesEmpty);
    case Form::Choice:
      return std::ranges::any_of(parts, &Regex::matchesEmpty);
    case Form::Repeat:
      break;
  }
  return least == 0 || parts[0].matchesEmpty();
}

Regex parseRegex(std::string_view pattern, std::vector<std::string>& warnings) {
  return RegexParser(pattern).parse(warnings);
}

}  // namespace heddle::frontend
