#pragma once

#include <cstdint>
#include <string_view>

#include "frontend/lexer/tables/tables.h"
#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {

class NameTable;

// All that one window passes to the next.
struct Carry {
  uint32_t state = 0;       // The forward transducer's.
  uint32_t tokenStart = 0;  // The offset of the unfinished token.
};

// A stretch of input. It yields the tokens whose ends it reveals, so one that reaches the end of a
// window comes out of the next. Offsets and lengths wrap around at 2^32.
struct Window {
  std::string_view text;  // Engine::windowBytes() long, except that the last is shorter.
  bool isLast = false;
  uint32_t origin = 0;  // The offset to report for text[0].
  Carry carry;
  uint32_t backwardState = 0;  // The backward transducer's, at the window's right edge.

  // For a token that lies wholly inside.
  std::string_view spelling(const Tokens& tokens, size_t index) const {
    return text.substr(tokens.offset[index] - origin, tokens.length[index]);
  }
};

// Runs one spec's tables on one processor. All engines give the same results.
class Engine {
 public:
  // The tables must outlive the engine.
  explicit Engine(const Tables& tables) : tables_(tables) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  const Tables& tables() const { return tables_; }
  virtual size_t windowBytes() const = 0;

  // The backward transducer's state at the window's left edge.
  virtual uint32_t sweepBackward(const Window& window) = 0;
  // Appends the kinds, offsets and lengths of the window's tokens.
  virtual Carry lexWindow(const Window& window, Tokens& tokens) = 0;
  // Fills in the payloads from token `first` on. These lie wholly inside the window just lexed.
  virtual void fillPayloads(const Window& window, size_t first, Tokens& tokens,
                            NameTable& names) = 0;
  virtual Structure findStructure(const Tokens& tokens) = 0;

 private:
  const Tables& tables_;
};

// Lexes a text under 4 GiB into `tokens`, reusing their memory. Given `names`, with payloads.
void lexText(Engine& engine, std::string_view text, Tokens& tokens, NameTable* names = nullptr);

inline Tokens lexText(Engine& engine, std::string_view text, NameTable* names = nullptr) {
  Tokens tokens;
  lexText(engine, text, tokens, names);
  return tokens;
}

// The backward transducer's state before `following`, the text after a window. It needs
// Tables::lookahead bytes of that, or all there is.
uint32_t backwardStateBefore(const Tables& tables, std::string_view following);

}  // namespace heddle::frontend
