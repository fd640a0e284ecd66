#include "frontend/read/reader_state.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "frontend/syntax/input_limits.h"
#include "isa/text.h"

namespace heddle::frontend {
namespace {

using isa::DiagnosticCode;

template <typename T, typename Base>
std::errc convertAll(std::string_view text, T& value, Base base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

// Converts an integer as ptxas does. It notices an overflow only if a digit follows when the top
// bit is already set, so a number a little over 64 bits wraps.
std::errc convertWrapping(std::string_view digits, uint64_t& value, int base) {
  value = 0;
  for (const char& digit : digits) {
    uint64_t last = 0;
    if (value > INT64_MAX || convertAll({&digit, 1}, last, base) != std::errc{})
      return std::errc::result_out_of_range;
    value = value * base + last;
  }
  return {};
}

}  // namespace

Failure ReaderState::fail(isa::SourceRange range, std::string message, DiagnosticCode code) {
  // Recovery can trip over the same token again.
  if (diagnostics_.empty() || diagnostics_.back().range.offset != range.offset) {
    if (diagnostics_.size() > limits::kDiagnostics) diagnostics_.pop_back();
    diagnostics_.push_back({code, range, std::move(message)});
  }
  return {};
}

Failure ReaderState::expected(std::string_view what) {
  constexpr size_t kLongestShown = 40;
  switch (kind()) {
    case Tok::End:
      return fail(here(), fmt::format("expected {}, but the text ends", what));
    case Tok::OpenComment:
      return fail({here().offset, 2}, "this comment is never closed");
    case Tok::OpenString:
      return fail(here(), "this string has no closing quote on its line");
    case Tok::NonAscii:
      if (spelling().starts_with("\u00A0"))
        return fail(here(), "this is a no-break space: use an ordinary one");
      return fail(here(), "only comments and strings may hold text that is not ASCII");
    case Tok::Error:
      if (const auto byte = static_cast<uint8_t>(spelling()[0]); byte < ' ' || byte > '~') {
        return fail(here(), fmt::format("expected {}, but found the byte {:#04x}", what, byte));
      }
      break;
    default:
      break;
  }
  return fail(here(), fmt::format("expected {}, but found '{}{}'", what,
                                  spelling().substr(0, kLongestShown),
                                  here().length > kLongestShown ? "..." : ""));
}

Result<> ReaderState::missingSemicolon(std::string_view what) {
  const bool endsBlock = at(Tok::RBrace) && cursor.next().kind != Tok::Semicolon;
  if (!cursor.startsLine() && !endsBlock) return expected(what);
  fail({cursor.previousEnd(), 0}, "expected ';' at the end of the statement");
  return Done{};
}

Result<> ReaderState::readString(std::string_view what) {
  if (!at(Tok::String)) return expected(what);
  open(Kind::String, names.borrow(spelling().substr(1, here().length - 2)));
  cursor.advance();
  return Done{};
}

Result<> ReaderState::readInteger(std::string_view what) {
  if (at(Tok::Name) && atWord("WARP_SZ")) {
    open(Kind::Integer, syntax::kWarpSize);
    cursor.advance();
    return Done{};
  }
  if (!at(Tok::Number)) return expected(what);
  TRY(readNumber());
  if (nodes.back().kind == Kind::Integer) return Done{};
  return fail(nodes.back().range, fmt::format("expected {}, but found a fraction", what));
}

Result<> ReaderState::readNumber() {
  constexpr size_t kSafeDigits = 18;
  const std::string_view text = spelling();
  syntax::Node& node = nodes[open(Kind::Integer)];
  bool isPlain = text.size() <= kSafeDigits && (text[0] != '0' || text.size() == 1);
  uint64_t value = 0;
  for (size_t i = 0; isPlain && i < text.size(); ++i) {
    const unsigned digit = text[i] - '0';
    isPlain = digit < 10;
    value = 10 * value + digit;
  }
  node.value = value;
  if (!isPlain) TRY(readUnusualNumber(node));
  cursor.advance();
  return Done{};
}

// PTX ISA, "Integer Constants" and "Floating-Point Constants"
Result<> ReaderState::readUnusualNumber(syntax::Node& node) {
  std::string_view text = spelling();
  const char prefix = text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
  std::errc error{};
  if (prefix == 'f' || prefix == 'd') {
    const size_t digits = prefix == 'f' ? 8 : 16;
    node.kind = prefix == 'f' ? Kind::Float32 : Kind::Float64;
    if (text.size() != 2 + digits || convertAll(text.substr(2), node.value, 16) != std::errc{}) {
      return fail(here(), fmt::format("'0{}' needs exactly {} hexadecimal digits", prefix, digits),
                  DiagnosticCode::InvalidConstant);
    }
  } else if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    error = convertAll(text, value, std::chars_format::general);
    if (std::fpclassify(value) == FP_SUBNORMAL) error = std::errc::result_out_of_range;
    node.kind = Kind::Float64;
    node.value = std::bit_cast<uint64_t>(value);
  } else {
    const bool saysUnsigned = text.ends_with('U');
    text.remove_suffix(saysUnsigned);
    const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
    text.remove_prefix(base == 16 || base == 2 ? 2 : 0);
    error = convertAll(text, node.value, base);
    if (error == std::errc::result_out_of_range) {
      error = convertWrapping(text, node.value, base);
      node.flags |= syntax::kWrapped;
    }
    if (saysUnsigned || node.value > INT64_MAX) node.flags |= syntax::kUnsigned;
    if (base == 16 || base == 2) node.flags |= syntax::kHex;
  }
  if (error == std::errc{}) return Done{};
  return fail(here(),
              fmt::format("'{}' {}", spelling(),
                          error == std::errc::result_out_of_range ? "does not fit in 64 bits"
                                                                  : "is not a number"),
              DiagnosticCode::InvalidConstant);
}

}  // namespace heddle::frontend
