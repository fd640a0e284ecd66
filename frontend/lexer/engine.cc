#include "frontend/lexer/engine.h"

#include <algorithm>
#include <vector>

#include "frontend/lexer/payloads/host_payloads.h"
#include "isa/error.h"

namespace heddle::frontend {

uint32_t backwardStateBefore(const Tables& tables, std::string_view following) {
  const Transducer& machine = tables.backward;
  uint32_t state = 0;
  for (size_t i = std::min<size_t>(following.size(), tables.lookahead); i-- > 0;) {
    state = nextOf(machine.step(machine.symbolOf[uint8_t(following[i])], state));
  }
  return state;
}

void lexText(Engine& engine, std::string_view text, Tokens& tokens, NameTable* names) {
  if (text.size() >= UINT32_MAX)
    throw InputError("a text of 4 GiB or more must be lexed as a stream");
  const Tables& tables = engine.tables();
  const size_t step = engine.windowBytes();
  // The windows are set up from right to left, since each one's backward state depends on the text
  // after it. The last is never full, and may be empty.
  std::vector<Window> windows(text.size() / step + 1);
  for (size_t i = windows.size(); i-- > 0;) {
    Window& window = windows[i];
    window.text = text.substr(i * step, step);
    window.origin = uint32_t(i * step);
    window.isLast = i + 1 == windows.size();
    if (window.isLast) continue;
    window.backwardState = tables.lookahead == kUnboundedLookahead
                               ? engine.sweepBackward(windows[i + 1])
                               : backwardStateBefore(tables, text.substr((i + 1) * step));
  }

  tokens.kind.clear();
  tokens.offset.clear();
  tokens.length.clear();
  tokens.payload.clear();
  tokens.tag.clear();
  const HostPayloads payloads(tables);
  Carry carry;
  for (Window& window : windows) {
    size_t first = tokens.size();
    window.carry = carry;
    carry = engine.lexWindow(window, tokens);
    if (window.origin == 0 && !window.isLast) {
      // Growing later costs a copy, so expect the other windows to be a little denser than this.
      const size_t expected =
          std::max(text.size() / 4, (tokens.size() + step / 16) * windows.size());
      tokens.kind.reserve(expected);
      tokens.offset.reserve(expected);
      tokens.length.reserve(expected);
    }
    if (names == nullptr) continue;
    tokens.payload.resize(tokens.size());
    tokens.tag.resize(tokens.size());
    // The engine sees only this window's text, so a token that began earlier is converted here.
    if (first < tokens.size() && tokens.offset[first] < window.origin) {
      payloads.fill(tokens, first, tokens.spelling(first, text), *names);
      ++first;
    }
    engine.fillPayloads(window, first, tokens, *names);
  }
}

}  // namespace heddle::frontend
