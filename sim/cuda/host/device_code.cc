#include "sim/cuda/host/device_code.h"

#include <dlfcn.h>
#include <fatbinary_section.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "sim/cuda/binary/fat_binary.h"

namespace heddle::sim::cuda {
namespace {

constexpr std::string_view kCubin = "a cubin";

std::string_view asText(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::map<std::string, std::string, std::less<>>& ptxOfCubins() {
  static auto& sources = *new std::map<std::string, std::string, std::less<>>;
  return sources;
}

bool isWrapper(const void* start) {
  const int magic = FATBINC_MAGIC;
  return std::strncmp(static_cast<const char*>(start), reinterpret_cast<const char*>(&magic),
                      sizeof magic) == 0;
}

bool addKeptPtx(DeviceCode& code, ByteSpan cubin) {
  std::vector<std::string> units = ptxKeptIn(cubin);
  std::ranges::move(units, std::back_inserter(code.ptx));
  return !units.empty();
}

void addFatBinary(DeviceCode& code, ByteSpan image, uint32_t architecture) {
  const FatBinary binary(image);
  const FatBinary::Entry* matching = binary.cubinFor(architecture);
  const std::string cubin = matching != nullptr ? matching->contents() : "";
  code.registers.merge(registerCounts(std::as_bytes(std::span(cubin))));
  if (const FatBinary::Entry* ptx = binary.ptxFor(architecture)) {
    code.ptx.push_back(ptx->contents());
    return;
  }
  if (addKeptPtx(code, std::as_bytes(std::span(cubin)))) return;
  for (const FatBinary::Entry& entry : binary.entries()) {
    if (std::ranges::count(code.otherTargets, entry.target()) == 0) {
      code.otherTargets.push_back(entry.target());
    }
  }
}

}  // namespace

void DeviceCode::add(ByteSpan image, uint32_t architecture) {
  const std::string_view text = asText(image);
  const std::string head(text.substr(0, sizeof(uint32_t)));
  if (FatBinary::hasMagic(head.c_str())) return addFatBinary(*this, image, architecture);
  if (!ElfFile::hasMagic(head.c_str())) {
    const bool isText = text.find('\0') > text.find_last_not_of('\0');
    ptx.emplace_back(isText ? textAt(image) : text);
    isUnchecked = true;
    return;
  }
  // An object file or a library of the host's carries its device code in one of these.
  for (const char* section : {FATBIN_PRELINK_DATA_SECTION_NAME, FATBIN_DATA_SECTION_NAME}) {
    const ByteSpan fatBinary = ElfFile(image).section(section);
    if (!fatBinary.empty()) return addFatBinary(*this, fatBinary, architecture);
  }
  const auto source = ptxOfCubins().find(text);
  if (source != ptxOfCubins().end()) {
    ptx.push_back(source->second);
  } else if (!addKeptPtx(*this, image)) {
    otherTargets.emplace_back(kCubin);
  }
  registers.merge(registerCounts(image));
}

std::string DeviceCode::whyNoPtx(const std::string& name, uint32_t architecture) const {
  if (std::ranges::count(otherTargets, kCubin) != 0) {
    return name +
           " is a cubin without PTX, and Heddle runs PTX. Compile it with '-lineinfo', which "
           "keeps the PTX in it, or load its PTX or a fat binary.";
  }
  std::string targets;
  for (const std::string& target : otherTargets) {
    targets += (targets.empty() ? " (" : ", ") + target;
  }
  if (!targets.empty()) targets += ")";
  const uint32_t suggested = std::max(architecture, 75U);
  return fmt::format(
      "{0} holds machine code{1} but no PTX, and Heddle runs PTX. Rebuild it with 'nvcc "
      "-arch=sm_{2}', or add '-gencode arch=compute_{2},code=compute_{2}'.",
      name, targets, suggested);
}

ByteSpan imageAt(const void* start) {
  if (isWrapper(start)) start = static_cast<const __fatBinC_Wrapper_t*>(start)->data;
  const size_t size = FatBinary::hasMagic(start) ? FatBinary::sizeOf(start)
                      : ElfFile::hasMagic(start) ? ElfFile::sizeOf(start)
                                                 : std::strlen(static_cast<const char*>(start));
  return {static_cast<const std::byte*>(start), size};
}

void noteSourceOfCubin(ByteSpan cubin, std::string ptx) {
  ptxOfCubins()[std::string(asText(cubin))] = std::move(ptx);
}

std::string fileHolding(const void* address) {
  Dl_info info{};
  const bool known = dladdr(address, &info) != 0 && info.dli_fname[0] != '\0';
  const std::string_view path = known ? info.dli_fname : program_invocation_name;
  return std::string(path.substr(path.rfind('/') + 1));
}

}  // namespace heddle::sim::cuda
