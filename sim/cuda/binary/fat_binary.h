#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/cuda/binary/elf_file.h"

namespace heddle::sim::cuda {

// The container in which nvcc stores one unit of device code, for several targets. This is a view:
// the bytes must outlive it.
class FatBinary {
 public:
  struct Entry {
    enum class Kind : uint8_t { Ptx, Cubin, Other };
    enum class Compression : uint8_t { None, Lz4, Zstd };

    Kind kind = Kind::Other;
    uint32_t architecture = 0;  // 90 for compute_90a
    char suffix = 0;            // 'a', 'f' or 0
    Compression compression = Compression::None;
    ByteSpan stored;
    uint64_t size = 0;  // once decompressed

    // PTX comes without its padding. Throws InputError if it is damaged.
    std::string contents() const;
    // "compute_90a" or "sm_90".
    std::string target() const;
  };

  static bool hasMagic(const void* image);
  // How long the fat binary at `image` is, going by its own header.
  static size_t sizeOf(const void* image);

  // Throws InputError if it is damaged.
  explicit FatBinary(ByteSpan image);

  const std::vector<Entry>& entries() const { return entries_; }
  // The newest PTX that a driver would compile for the architecture, or else the oldest. Null if
  // there is none.
  const Entry* ptxFor(uint32_t architecture) const;
  // The cubin for just this architecture, or null.
  const Entry* cubinFor(uint32_t architecture) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace heddle::sim::cuda
