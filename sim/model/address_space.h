#pragma once

#include <cstdint>

// The simulated GPU's generic address space. It lies where Linux puts nothing, so that a CUDA
// program's device and host pointers can be told apart.
namespace heddle::sim {

using Address = uint64_t;

// The windows and the first allocations share one high word, which a module with 32-bit addresses
// leaves out.
inline constexpr Address kDeviceBase = 0x2000'0000'0000;
inline constexpr Address kWindowBytes = 0x100'0000;
inline constexpr Address kSharedWindow = kDeviceBase + 1 * kWindowBytes;
inline constexpr Address kLocalWindow = kDeviceBase + 2 * kWindowBytes;
inline constexpr Address kParameterWindow = kDeviceBase + 3 * kWindowBytes;
inline constexpr Address kFirstAllocation = kDeviceBase + 4 * kWindowBytes;

// A shared address may name its block of the cluster, by the rank plus one in the bits from here
// up. Without that, it is in the block that uses it.
inline constexpr unsigned kClusterRankShift = 19;
// Asks `mapa` for the block that the address is in already.
inline constexpr uint32_t kOwnersRank = ~uint32_t{0};

}  // namespace heddle::sim
