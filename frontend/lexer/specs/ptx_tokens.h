#pragma once

#include <string_view>

#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {

// PTX's token kinds, in the order of specs/ptx.yaml. Blanks and a byte-order mark are skipped.
enum class Tok : TokenKind {
  Error,    // one byte that starts no token
  Percent,  // '%' alone
  Name,     // add  %r1  $L__BB0_2  _
  // 1  0x1F  0f3F800000  7.8  1e-3  .5  5U, and malformed ones such as 0xZ: the reader checks.
  Number,
  DotWord,      // .u32  .x  .2d  .shared::cta  .L2::128B
  String,       // with its quotes; there are no escapes
  Comment,      // either style, without the newline
  OpenString,   // no closing quote on its line
  OpenComment,  // runs to the end of the text
  NonAscii,     // a run of bytes above 127
  Hash,         // '#line 3 "a.cu"' is Hash, Name, Number, String
  Dot,
  Comma,
  Semicolon,
  Colon,
  At,
  LParen,
  RParen,
  LBracket,
  RBracket,
  LBrace,
  RBrace,
  Plus,
  Minus,
  Star,
  Slash,
  Tilde,
  Bang,
  Amp,
  Pipe,
  Caret,
  Question,
  Equal,
  Less,
  Greater,
  LessEqual,
  GreaterEqual,
  EqualEqual,
  BangEqual,
  LessLess,
  GreaterGreater,
  AmpAmp,
  PipePipe,
  End,  // Never lexed: for a reader's cursor past the last token.
};

inline Tok ptxKind(const Tokens& tokens, size_t index) { return Tok{tokens.kind[index]}; }

struct Tables;
// Returns PTX's compiled spec, which any engine can run.
const Tables& ptxTables();

// The spec's name for a kind, such as "dot_word".
std::string_view ptxKindName(Tok kind);

// Lexes with the CPU engine, without payloads. Bad text gives error tokens, never an exception.
Tokens lexPtx(std::string_view text);

// Pairs (), [] and {}, and finds the statements, which end at ';', '{' and '}'.
Structure ptxStructure(const Tokens& tokens);

}  // namespace heddle::frontend
