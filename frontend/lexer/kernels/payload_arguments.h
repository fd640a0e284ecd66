#pragma once

// The argument of the kernels in payloads.cu, shared with the host code.

#include <cstdint>

#include "frontend/lexer/kernels/arguments.h"
#include "frontend/lexer/payloads/payload.h"

namespace heddle::frontend {

// One thread reads a whole token, and its kernel would have to wait for it. So a token longer than
// this is left to the host.
inline constexpr uint32_t kLongestDeviceToken = 2048;

struct PayloadArguments {
  PayloadRules rules;
  const char* text;
  TokenColumns tokens;
  uint64_t* payloads;
  PayloadTag* tags;
  uint32_t count;
  uint32_t origin;  // The offset of text[0].

  // A hash table of the distinct names. A bucket holds the index of the first token with its name,
  // or kNoToken. The number of buckets is a power of two.
  uint32_t* buckets;
  uint32_t bucketMask;
  // The list for the host has those first tokens and the overlong ones, in no particular order. The
  // host answers with an id for each place in the list.
  uint32_t* listedCount;
  uint32_t* listedTokens;
  const uint64_t* listedIds;
};

}  // namespace heddle::frontend
