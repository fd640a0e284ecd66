#include "sim/cuda/binary/cubin.h"

#include <algorithm>

namespace heddle::sim::cuda {
namespace {

// From version 8 of the format, notes hold what the header's flags held before.
bool hasNotes(const ElfFile& file) { return file.header().e_ident[EI_ABIVERSION] >= 8; }

// The contents of each note in a section.
std::vector<ByteSpan> notesIn(ByteSpan section) {
  const auto padded = [](uint64_t bytes) { return (bytes + 3) / 4 * 4; };
  std::vector<ByteSpan> notes;
  uint64_t offset = 0;
  while (const auto header = readAt<Elf64_Nhdr>(section, offset)) {
    offset += sizeof(Elf64_Nhdr) + padded(header->n_namesz);
    notes.push_back(slice(section, offset, header->n_descsz));
    offset += padded(header->n_descsz);
  }
  return notes;
}

}  // namespace

CompiledKernels compiledKernelsIn(ByteSpan cubin) {
  // .nv.info is a list of attributes. In the sized format, `value` counts the bytes that follow.
  struct Attribute {
    uint8_t format;
    uint8_t name;
    uint16_t value;
  };
  struct FunctionValue {
    uint32_t symbol;
    uint32_t value;
  };
  constexpr uint8_t kSizedFormat = 4;
  constexpr uint8_t kFrameSize = 0x11;
  constexpr uint8_t kStackSize = 0x12;  // With recursion, this is all ones.
  constexpr uint8_t kRegisterCount = 0x2f;

  const ElfFile file(cubin);
  const ElfFile::SymbolTable symbols = file.symbols();
  const ByteSpan info = file.section(".nv.info");
  CompiledKernels kernels;
  uint64_t offset = 0;
  while (const auto attribute = readAt<Attribute>(info, offset)) {
    offset += sizeof(Attribute);
    if (attribute->format != kSizedFormat) continue;
    const auto entry = readAt<FunctionValue>(info, offset);
    offset += attribute->value;
    const bool isFrame = attribute->name == kFrameSize || attribute->name == kStackSize;
    if (!entry || (!isFrame && attribute->name != kRegisterCount)) continue;
    const ElfFile::Symbol symbol = symbols[entry->symbol];
    CompiledKernel& kernel = kernels[std::string(symbol.name)];
    kernel.codeBytes = symbol.st_size;
    uint32_t& field = isFrame ? kernel.frameBytes : kernel.registers;
    field = std::max(field, entry->value);
  }
  std::erase_if(kernels, [](const auto& entry) { return entry.second.registers == 0; });
  return kernels;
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

uint32_t architectureOf(ByteSpan cubin) {
  const ElfFile file(cubin);
  return file.header().e_flags >> (hasNotes(file) ? 8 : 0) & 0xff;
}

uint32_t sourceArchitectureOf(ByteSpan cubin) {
  const ElfFile file(cubin);
  if (!hasNotes(file)) return file.header().e_flags >> 16 & 0xff;
  // CUDA 13 and CUDA 12 name the note differently. It starts with its own 16-bit version.
  for (const char* name : {".note.nv.cuinfo", ".note.nv.cuver"}) {
    const std::vector<ByteSpan> notes = notesIn(file.section(name));
    if (!notes.empty()) return readAt<uint16_t>(notes.front(), sizeof(uint16_t)).value_or(0);
  }
  return 0;
}

std::vector<std::string> ptxasOptionsIn(ByteSpan cubin) {
  // Each tool that had a hand in the cubin leaves one. The members after the first are offsets into
  // the text that follows.
  struct ToolNote {
    uint32_t version;
    uint32_t objectName;
    uint32_t toolName;
    uint32_t toolVersion;
    uint32_t toolBranch;
    uint32_t commandLine;
  };
  std::vector<std::string> commandLines;
  for (const ByteSpan bytes : notesIn(ElfFile(cubin).section(".note.nv.tkinfo"))) {
    const auto note = readAt<ToolNote>(bytes, 0);
    if (note && textAt(bytes, sizeof(ToolNote) + note->toolName) == "ptxas") {
      commandLines.emplace_back(textAt(bytes, sizeof(ToolNote) + note->commandLine));
    }
  }
  return commandLines;
}

}  // namespace heddle::sim::cuda
