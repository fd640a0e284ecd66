#pragma once

#include <cstdint>

// The simulated GPU's generic address space. It lies where Linux puts nothing, so that a CUDA
// program's device and host pointers can be told apart.
namespace heddle::sim {

using Address = uint64_t;

// Shared memory, local memory and the kernel's parameters each appear in a window of 16 MiB. The
// windows and the first allocations have the same high word, so a module with 32-bit addresses can
// leave that word out.
inline constexpr Address kDeviceBase = 0x2000'0000'0000;
inline constexpr Address kWindowBytes = 0x100'0000;
inline constexpr Address kSharedWindow = kDeviceBase + 1 * kWindowBytes;
inline constexpr Address kLocalWindow = kDeviceBase + 2 * kWindowBytes;
inline constexpr Address kParameterWindow = kDeviceBase + 3 * kWindowBytes;
inline constexpr Address kFirstAllocation = kDeviceBase + 4 * kWindowBytes;

// The low 19 bits of a shared address are an offset in one block's memory. The bits above hold that
// block's rank in the cluster plus one, or 0 for the block that makes the access.
inline constexpr unsigned kClusterRankShift = 19;
// Given this rank, `mapa` keeps an address in the block that it already points into, and spells
// that block's rank out.
inline constexpr uint32_t kOwnersRank = ~uint32_t{0};

}  // namespace heddle::sim
