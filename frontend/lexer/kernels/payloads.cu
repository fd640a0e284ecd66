// Computes the tokens' payloads, with a thread for each token. Keywords and numbers need only the
// token's own text. A name's id depends on all the names before it, which takes more steps:
//
// 1. `convertTokens` enters each name in a hash table, which keeps its first occurrence. For now,
//    the token's payload is the index of that bucket.
// 2. `listNames` lists those first occurrences.
// 3. The host gives them ids in the order of the text. It remembers names from window to window.
// 4. `numberNames` copies each id to all the tokens with that name.
//
// Races decide which bucket a name gets and how the list is ordered, but no result depends on that.

#include <cstdint>

#include "frontend/lexer/kernels/payload_arguments.h"
#include "frontend/lexer/kernels/scan.cuh"

namespace heddle::frontend {

// Once a name is listed, its bucket holds this bit and its place in the list.
constexpr uint32_t kListed = 0x80000000;

__device__ inline Spelling spellingOf(const PayloadArguments& arguments, uint32_t token) {
  const char* start = arguments.text + (arguments.tokens.offset[token] - arguments.origin);
  return {start, start + arguments.tokens.length[token]};
}

// A multiplicative hash, by a prime near 2^32 over the golden ratio. The shift folds the well-mixed
// high bits into the low ones, which pick the bucket.
__device__ inline uint32_t hashOf(Spelling text) {
  uint32_t hash = 0;
  for (; !text.empty(); ++text.at) {
    hash = (hash + uint8_t(*text.at) + 1) * 0x9e3779b1;
    hash ^= hash >> 15;
  }
  return hash;
}

// Inserts a name without locks, by open addressing with linear probing, and returns its bucket.
// atomicCAS claims an empty bucket, and atomicMin keeps the earliest token with the name.
__device__ inline uint32_t enterName(const PayloadArguments& arguments, uint32_t token,
                                     Spelling name) {
  for (uint32_t probe = hashOf(name);; ++probe) {
    uint32_t* bucket = &arguments.buckets[probe & arguments.bucketMask];
    // A plain load spares most tokens an atomic. A stale value is harmless, because a claimed
    // bucket only ever changes to an earlier token with the same name.
    uint32_t holder = *bucket;
    if (holder == kNoToken) holder = atomicCAS(bucket, kNoToken, token);
    if (holder != kNoToken) {
      if (name.compare(spellingOf(arguments, holder)) != 0) continue;
      if (token < holder) atomicMin(bucket, token);
    }
    return probe & arguments.bucketMask;
  }
}

// Appends a token to the list for the host, and returns its place there.
__device__ inline uint32_t listForHost(const PayloadArguments& arguments, uint32_t token) {
  const uint32_t place = atomicAdd(arguments.listedCount, 1);
  arguments.listedTokens[place] = token;
  return place;
}

HEDDLE_KERNEL convertTokens(PayloadArguments arguments) {
  const uint32_t token = threadIndex();
  if (token >= arguments.count) return;
  const Spelling text = spellingOf(arguments, token);
  Payload payload;
  if (text.size() > kLongestDeviceToken) {
    listForHost(arguments, token);
  } else {
    payload = arguments.rules.payloadOf(arguments.tokens.kind[token], text);
  }
  if (payload.tag == PayloadTag::Name) payload.value = enterName(arguments, token, text);
  arguments.tags[token] = payload.tag;
  arguments.payloads[token] = payload.value;
}

HEDDLE_KERNEL listNames(PayloadArguments arguments) {
  const uint32_t token = threadIndex();
  if (token >= arguments.count || arguments.tags[token] != PayloadTag::Name) return;
  uint32_t& bucket = arguments.buckets[arguments.payloads[token]];
  if (bucket == token) bucket = kListed | listForHost(arguments, token);
}

HEDDLE_KERNEL numberNames(PayloadArguments arguments) {
  const uint32_t token = threadIndex();
  if (token >= arguments.count || arguments.tags[token] != PayloadTag::Name) return;
  uint64_t& payload = arguments.payloads[token];
  payload = arguments.listedIds[arguments.buckets[payload] & ~kListed];
}

}  // namespace heddle::frontend
