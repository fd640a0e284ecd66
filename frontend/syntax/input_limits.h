#pragma once

#include <cstddef>
#include <cstdint>

// All far above what compilers write. They bound the memory and time that a short text can ask for.
namespace heddle::frontend::limits {

// Offsets have 32 bits.
inline constexpr uint64_t kModuleBytes = UINT32_MAX - 1;
// What a packed module's frame may expand to.
inline constexpr uint64_t kPackedBytes = uint64_t{1} << 29;
// ptxas stops short of this.
inline constexpr size_t kScopeDepth = 2000;
inline constexpr size_t kAliasDepth = 100;
inline constexpr uint64_t kFunctionRegisters = 1 << 26;
inline constexpr uint64_t kModuleRegisters = 1 << 29;
// Over a module: the names that ranges such as `a<8>` stand for, apart from a body's registers.
inline constexpr uint64_t kRangeNames = 1 << 20;
// Over a module: the zeros that pad the short rows of early PTX's initialisers.
inline constexpr uint64_t kPaddingBytes = 1 << 28;
inline constexpr size_t kDiagnostics = 100'000;

}  // namespace heddle::frontend::limits
