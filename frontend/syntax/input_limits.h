#pragma once

#include <cstddef>
#include <cstdint>

// These limits bound the memory and time that a short text can ask for. All are far above what
// compilers write.
namespace heddle::frontend::limits {

// Offsets have 32 bits.
inline constexpr uint64_t kModuleBytes = UINT32_MAX - 1;
// What a packed module's frame may expand to.
inline constexpr uint64_t kPackedBytes = uint64_t{1} << 29;
// ptxas's own limit is lower than this.
inline constexpr size_t kScopeDepth = 2000;
inline constexpr size_t kAliasDepth = 100;
inline constexpr uint64_t kFunctionRegisters = 1 << 26;
inline constexpr uint64_t kModuleRegisters = 1 << 29;
// How many names a module's ranges, such as `a<8>`, may declare, apart from its functions'
// registers.
inline constexpr uint64_t kRangeNames = 1 << 20;
// How many zeros may pad the short rows of a module's initialisers, in early PTX.
inline constexpr uint64_t kPaddingBytes = 1 << 28;
inline constexpr size_t kDiagnostics = 100'000;

}  // namespace heddle::frontend::limits
