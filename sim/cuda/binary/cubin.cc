#include "sim/cuda/binary/cubin.h"

#include <algorithm>

namespace heddle::sim::cuda {

RegisterCounts registerCounts(ByteSpan cubin) {
  // .nv.info is a list of attributes. In the sized format, `value` counts the bytes that follow.
  struct Attribute {
    uint8_t format;
    uint8_t name;
    uint16_t value;
  };
  struct RegisterCount {
    uint32_t symbol;
    uint32_t registers;
  };
  constexpr uint8_t kSizedFormat = 4;
  constexpr uint8_t kRegisterCountName = 0x2f;

  const ElfFile file(cubin);
  const ElfFile::SymbolTable symbols = file.symbols();
  const ByteSpan info = file.section(".nv.info");
  RegisterCounts counts;
  uint64_t offset = 0;
  while (const auto attribute = readAt<Attribute>(info, offset)) {
    offset += sizeof(Attribute);
    if (attribute->format != kSizedFormat) continue;
    const auto count = readAt<RegisterCount>(info, offset);
    if (count && attribute->name == kRegisterCountName) {
      counts[std::string(symbols[count->symbol].name)] = count->registers;
    }
    offset += attribute->value;
  }
  return counts;
}

std::vector<std::string> ptxKeptIn(ByteSpan cubin) {
  std::vector<std::string> units;
  size_t left = cubin.size();  // damaged sections may all claim the same bytes
  ElfFile(cubin).eachSection([&](std::string_view name, ByteSpan lines) {
    if (!name.starts_with(".nv_debug_ptx_txt") || lines.empty() || lines.size() > left) return;
    left -= lines.size();
    std::ranges::replace(
        units.emplace_back(reinterpret_cast<const char*>(lines.data()), lines.size()), '\0', '\n');
  });
  return units;
}

}  // namespace heddle::sim::cuda
