#include "frontend/read/cursor.h"

#include <algorithm>
#include <utility>

#include "frontend/lexer/cpu/cpu_engine.h"

namespace heddle::frontend {

Cursor::Cursor(std::string_view text, isa::SourceRange part, TokenSupply& supply,
               bool keepsComments)
    : text_(text),
      lexed_(part.offset),
      end_(part.end()),
      keepsComments_(keepsComments),
      supply_(supply) {
  if (supply.isReadyMade) {
    const Column<uint32_t>& offsets = supply.tokens.offset;
    useSupply();
    index_ = std::ranges::lower_bound(offsets, part.offset) - offsets.begin();
    count_ = std::ranges::lower_bound(offsets, end_) - offsets.begin();
    lexed_ = end_;
  }
  current_.range.offset = part.offset;
  fetch();
  advance();
}

void Cursor::useSupply() {
  const Tokens& tokens = supply_.tokens;
  kinds_ = tokens.kind.data();
  offsets_ = tokens.offset.data();
  lengths_ = tokens.length.data();
}

// Lexes the next window of text. Every prefix of a PTX token is a token, so only the last token can
// be cut short by the window's end. The next window starts with that token.
bool Cursor::lexWindow() {
  constexpr size_t kWindowBytes = 64 << 10;
  if (lexed_ == end_) return false;
  if (!supply_.engine) supply_.engine = makeCpuEngine(ptxTables());
  base_ = lexed_;
  for (size_t bytes = kWindowBytes; lexed_ == base_; bytes *= 2) {
    const bool isLast = bytes >= end_ - base_;
    lexText(*supply_.engine, text_.substr(base_, isLast ? end_ - base_ : bytes), supply_.tokens);
    count_ = supply_.tokens.size();
    if (isLast) {
      lexed_ = end_;
    } else if (count_ > 0) {
      lexed_ = base_ + supply_.tokens.offset[--count_];
    }
  }
  useSupply();
  index_ = 0;
  return true;
}

void Cursor::fetchSlowly() {
  do {
    for (; index_ < count_; ++index_) {
      if (Tok{kinds_[index_]} != Tok::Comment) return fetch();
      if (keepsComments_) comments_.push_back({base_ + offsets_[index_], lengths_[index_]});
    }
  } while (lexWindow());
  next_ = {Tok::End, {current_.range.end(), 0}};
}

bool Cursor::startsLine() const {
  const std::string_view gap = text_.substr(previousEnd_, current_.range.offset - previousEnd_);
  return current_.kind == Tok::End || gap.find_first_of("\r\n") != std::string_view::npos;
}

bool Cursor::jumpToPartner() {
  const Column<uint32_t>& partners = supply_.structure.partner;
  if (partners.empty()) return false;
  const size_t opener = std::lower_bound(offsets_, offsets_ + count_, previousEnd_ - 1) - offsets_;
  const uint32_t closer = partners[opener];
  if (closer >= count_ || Tok{kinds_[closer]} != Tok::RBrace) return false;
  index_ = closer;
  fetch();
  advance();
  return true;
}

void Cursor::skipToClosingBrace() {
  if (jumpToPartner()) return;
  const bool keptComments = std::exchange(keepsComments_, false);
  const auto isBrace = [](Tok kind) { return kind == Tok::LBrace || kind == Tok::RBrace; };
  for (size_t depth = 1; current_.kind != Tok::End; advance()) {
    depth += (current_.kind == Tok::LBrace) - (current_.kind == Tok::RBrace);
    if (depth == 0) break;
    if (isBrace(next_.kind)) continue;
    while (index_ < count_ && !isBrace(Tok{kinds_[index_]})) ++index_;
  }
  comments_.clear();
  keepsComments_ = keptComments;
}

}  // namespace heddle::frontend
