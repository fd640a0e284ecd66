// specs/ptx.yaml for re2c, writing the same columns. It is spared bounds checks: the text must end
// in a null byte and have no other, and the columns must have room.

#include "tools/benchmarks/ptx_re2c.h"

#include "frontend/lexer/specs/ptx_tokens.h"

namespace heddle::frontend {

size_t FUNCTION_NAME(const char* text, TokenKind* kinds, uint32_t* offsets, uint32_t* lengths) {
  const auto* const begin = reinterpret_cast<const unsigned char*>(text);
  const unsigned char* YYCURSOR = begin;
  size_t count = 0;
  for (;;) {
    const unsigned char* const start = YYCURSOR;
    Tok kind;
    /*!re2c
      re2c:define:YYCTYPE = "unsigned char";
      re2c:yyfill:enable = 0;

      tail = [0-9A-Za-z_.]*;
      block = "/" "*" ([^*\x00] | "*"+ [^*/\x00])*;

      [\x00] { return count; }
      [ \t\r\n\f\v]+ | "\xEF\xBB\xBF" { continue; }
      "%" { kind = Tok::Percent; goto found; }
      [A-Za-z_$%] [A-Za-z0-9_$]* { kind = Tok::Name; goto found; }
      [0-9] tail | [0-9] [0-9.]* [eE] [+-] tail | "." [0-9]+ ([eE] [+-]? tail)? {
        kind = Tok::Number; goto found;
      }
      "." ([eE] | [0-9]* [A-DF-Za-df-z_$]) [A-Za-z0-9_$:]* { kind = Tok::DotWord; goto found; }
      ["] [^"\n\x00]* ["] { kind = Tok::String; goto found; }
      "//" [^\r\n\x00]* | block "*"+ "/" { kind = Tok::Comment; goto found; }
      ["] [^"\n\x00]* { kind = Tok::OpenString; goto found; }
      block "*"* { kind = Tok::OpenComment; goto found; }
      [\x80-\xff]+ { kind = Tok::NonAscii; goto found; }
      "#" { kind = Tok::Hash; goto found; }
      "." { kind = Tok::Dot; goto found; }
      "," { kind = Tok::Comma; goto found; }
      ";" { kind = Tok::Semicolon; goto found; }
      ":" { kind = Tok::Colon; goto found; }
      "@" { kind = Tok::At; goto found; }
      "(" { kind = Tok::LParen; goto found; }
      ")" { kind = Tok::RParen; goto found; }
      "[" { kind = Tok::LBracket; goto found; }
      "]" { kind = Tok::RBracket; goto found; }
      "{" { kind = Tok::LBrace; goto found; }
      "}" { kind = Tok::RBrace; goto found; }
      "+" { kind = Tok::Plus; goto found; }
      "-" { kind = Tok::Minus; goto found; }
      "*" { kind = Tok::Star; goto found; }
      "/" { kind = Tok::Slash; goto found; }
      "~" { kind = Tok::Tilde; goto found; }
      "!" { kind = Tok::Bang; goto found; }
      "&" { kind = Tok::Amp; goto found; }
      "|" { kind = Tok::Pipe; goto found; }
      "^" { kind = Tok::Caret; goto found; }
      "?" { kind = Tok::Question; goto found; }
      "=" { kind = Tok::Equal; goto found; }
      "<" { kind = Tok::Less; goto found; }
      ">" { kind = Tok::Greater; goto found; }
      "<=" { kind = Tok::LessEqual; goto found; }
      ">=" { kind = Tok::GreaterEqual; goto found; }
      "==" { kind = Tok::EqualEqual; goto found; }
      "!=" { kind = Tok::BangEqual; goto found; }
      "<<" { kind = Tok::LessLess; goto found; }
      ">>" { kind = Tok::GreaterGreater; goto found; }
      "&&" { kind = Tok::AmpAmp; goto found; }
      "||" { kind = Tok::PipePipe; goto found; }
      * { kind = Tok::Error; goto found; }
    */
  found:
    kinds[count] = static_cast<TokenKind>(kind);
    offsets[count] = start - begin;
    lengths[count++] = YYCURSOR - start;
  }
}

}  // namespace heddle::frontend
