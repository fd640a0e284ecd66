#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::frontend {

// A spec's token names are numbered from 1, in order of first appearance.
using TokenKind = uint16_t;
// The kind of a byte that starts no match.
inline constexpr TokenKind kErrorKind = 0;

// With this allocator, a vector grows without being zeroed. Engines overwrite all that they add.
template <class T>
struct UninitializedAllocator : std::allocator<T> {
  template <class U>
  struct rebind {
    using other = UninitializedAllocator<U>;
  };
  template <class U, class... Args>
  void construct(U* place, Args&&... args) {
    if constexpr (sizeof...(Args) == 0) {
      ::new (static_cast<void*>(place)) U;
    } else {
      ::new (static_cast<void*>(place)) U(std::forward<Args>(args)...);
    }
  }
};

template <class T>
using Column = std::vector<T, UninitializedAllocator<T>>;

// What a token's 64-bit payload holds.
enum class PayloadTag : uint8_t {
  None,
  Name,     // An id in a NameTable.
  Keyword,  // An index into the rule's keywords.
  Unsigned,
  Negative,  // An integer in two's complement.
  Float,     // The bits of a double.
  OutOfRange,
  Malformed,
};

// The tokens of a text under 4 GiB, as a structure of arrays. The text itself is never copied.
struct Tokens {
  Column<TokenKind> kind;
  Column<uint32_t> offset;
  Column<uint32_t> length;
  // Both are empty unless payloads were asked for.
  Column<uint64_t> payload;
  Column<PayloadTag> tag;

  size_t size() const { return kind.size(); }
  std::string_view spelling(size_t index, std::string_view text) const {
    return {text.data() + offset[index], length[index]};
  }
  bool operator==(const Tokens& other) const {
    return kind == other.kind && offset == other.offset && length == other.length &&
           payload == other.payload && tag == other.tag;
  }
};

inline constexpr uint32_t kNoToken = UINT32_MAX;

// How a text's brackets and statements nest. All values are token or statement indices.
struct Structure {
  // For each token: the bracket that pairs with it, or kNoToken. Brackets pair by depth alone, so
  // in broken text the two may be of different shapes.
  Column<uint32_t> partner;
  // For each statement: its last token, which is a terminator or a block's bracket.
  Column<uint32_t> statementEnd;
  // For each statement: the statement that opens the block around it, or kNoToken.
  Column<uint32_t> parent;

  bool operator==(const Structure& other) const {
    return partner == other.partner && statementEnd == other.statementEnd && parent == other.parent;
  }
};

}  // namespace heddle::frontend
