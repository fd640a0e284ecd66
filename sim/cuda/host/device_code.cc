#include "sim/cuda/host/device_code.h"

#include <dlfcn.h>
#include <fatbinary_section.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "sim/config/load.h"
#include "sim/cuda/binary/device_runtime.h"
#include "sim/cuda/binary/fat_binary.h"
#include "sim/cuda/host/context.h"
#include "sim/workload/ptxas_options.h"

namespace heddle::sim::cuda {
namespace {

using Entry = FatBinary::Entry;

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

ByteSpan asBytes(const std::string& text) { return std::as_bytes(std::span(text)); }

// The options for each of a cubin's units.
std::vector<std::string> optionsOfUnits(ByteSpan cubin, size_t units,
                                        std::string_view unrecorded = "") {
  std::vector<std::string> recorded = ptxasOptionsIn(cubin);
  if (recorded.size() == units) return recorded;
  for (const std::string& options : recorded) {
    if (PtxasOptions::parse(options).contracts == PtxasOptions::parse(recorded[0]).contracts)
      continue;
    refuse(cudaErrorNoKernelImageForDevice,
           "a cubin was linked from units that differ in whether they fuse multiply-adds, and does "
           "not say which is which. Compile each unit with '-lineinfo'.");
  }
  return {units, recorded.empty() ? std::string(unrecorded) : recorded[0]};
}

// Returns false if the cubin's PTX is not known.
bool addPtxOfCubin(DeviceCode& code, ByteSpan cubin) {
  const auto known = ptxOfCubins().find(asText(cubin));
  std::vector<std::string> units =
      known != ptxOfCubins().end() ? std::vector{known->second} : ptxKeptIn(cubin);
  if (units.empty()) return false;
  const std::vector<std::string> options = optionsOfUnits(cubin, units.size());
  for (size_t i = 0; i < units.size(); ++i) code.ptx.push_back({std::move(units[i]), options[i]});
  return true;
}

// For a cubin that the GPU cannot load.
Substitution substitutionBy(ByteSpan cubin) {
  return {.ptx = fmt::format("compute_{}", sourceArchitectureOf(cubin))};
}

void addCubin(DeviceCode& code, ByteSpan cubin, uint32_t architecture) {
  const Entry entry{.kind = Entry::Kind::Cubin, .architecture = architectureOf(cubin)};
  if (!addPtxOfCubin(code, cubin)) {
    code.otherTargets.emplace_back(kCubin);
  } else if (entry.runsOn(architecture)) {
    code.compiled.merge(compiledKernelsIn(cubin));
  } else {
    code.substitutions.push_back(substitutionBy(cubin));
  }
}

// Whether the binary has the PTX of what a GPU of this architecture would run.
bool hasPtxFor(const FatBinary& binary, uint32_t architecture) {
  const Entry* cubin = binary.cubinFor(architecture);
  if (const Entry* ir = binary.ltoIrFor(architecture); ir != nullptr && cubin == nullptr)
    return binary.sourceOf(*ir, ir->architecture) != nullptr;
  if (cubin == nullptr) return binary.ptxFor(architecture)->runsOn(architecture);
  return binary.sourceOf(*cubin, sourceArchitectureOf(asBytes(cubin->contents()))) != nullptr;
}

// Of the shipped configs that would do, one of the PTX's own architecture with the plainest name.
// Empty if no GPU would load that PTX.
std::string configMatching(const FatBinary& binary, const Entry& ptx) {
  static const auto& shipped = *new std::map([] {
    std::map<uint32_t, std::string> byArchitecture;
    for (const std::string& name : shippedConfigs()) {
      std::string& plainest = byArchitecture[loadConfig(name).architecture];
      if (plainest.empty() || name.size() < plainest.size()) plainest = name;
    }
    return byArchitecture;
  }());
  for (const auto& [architecture, name] : shipped) {
    if (ptx.runsOn(architecture) && hasPtxFor(binary, architecture)) return "--config " + name;
  }
  return hasPtxFor(binary, ptx.architecture)
             ? fmt::format("--set architecture={}", ptx.architecture)
             : "";
}

// Returns false if the PTX that the cubin came from is neither in the binary nor in the cubin.
bool addSourceOf(const Entry& entry, const FatBinary& binary, DeviceCode& code) {
  const std::string contents = entry.contents();
  const ByteSpan cubin = asBytes(contents);
  const Entry* source = binary.sourceOf(entry, sourceArchitectureOf(cubin));
  if (source != nullptr) {
    code.ptx.push_back(
        {source->contents(), optionsOfUnits(cubin, 1, source->ptxasOptions).front()});
  }
  if (source == nullptr && !addPtxOfCubin(code, cubin)) return false;
  code.compiled.merge(compiledKernelsIn(cubin));
  return true;
}

void addWithoutPtx(DeviceCode& code, const FatBinary& binary, bool hasCodeForGpu) {
  for (const Entry& entry : binary.entries()) {
    if (entry.kind == Entry::Kind::Cubin && !hasCodeForGpu) {
      const std::string cubin = entry.contents();
      if (addPtxOfCubin(code, asBytes(cubin)))
        return code.substitutions.push_back(substitutionBy(asBytes(cubin)));
    }
    if (std::ranges::count(code.otherTargets, entry.target()) == 0) {
      code.otherTargets.push_back(entry.target());
    }
  }
}

void addFatBinary(DeviceCode& code, ByteSpan image, const CodeRequest& request) {
  const FatBinary binary(image);
  const Entry* cubin = binary.cubinFor(request.architecture);
  const Entry* ptx = binary.ptxFor(request.architecture);
  const bool driverCanCompile = ptx != nullptr && ptx->runsOn(request.architecture);
  if (request.prefersPtx && driverCanCompile && cubin != nullptr &&
      cubin->architecture != request.architecture) {
    cubin = nullptr;
  }
  if (cubin != nullptr && addSourceOf(*cubin, binary, code)) return;
  if (ptx == nullptr) return addWithoutPtx(code, binary, cubin != nullptr);

  std::string machineCode = cubin != nullptr ? cubin->target() : "";
  if (const Entry* ir = binary.ltoIrFor(request.architecture);
      ir && !cubin && !request.linkedInto.empty()) {
    const Entry* source = binary.sourceOf(*ir, ir->architecture);
    if (source != nullptr) ptx = source;
    if (source == nullptr) machineCode = request.linkedInto;
  }
  const PtxUnit& unit = code.ptx.emplace_back(
      PtxUnit{ptx->contents(), fmt::format("{} {}", ptx->ptxasOptions, request.ptxasOptions)});
  // The toolkit's device runtime has PTX for the newest GPU only. It is no part of the user's code,
  // and the kernels that call it are refused on their own.
  if ((machineCode.empty() && driverCanCompile) || isDeviceRuntime(unit.text)) return;
  code.substitutions.push_back(
      {ptx->target(), machineCode, machineCode.empty() ? "" : configMatching(binary, *ptx)});
}

std::string whyNoPtx(const std::vector<std::string>& otherTargets, const std::string& name,
                     uint32_t architecture) {
  if (std::ranges::count(otherTargets, kCubin) != 0) {
    return name +
           " is a cubin without PTX, and Heddle runs PTX. Compile it with '-lineinfo', which "
           "keeps the PTX in it, or load its PTX or a fat binary. If the program cached it in a "
           "run "
           "without Heddle, empty that cache.";
  }
  return fmt::format(
      "{0} holds machine code{1} but no PTX, and Heddle runs PTX. Rebuild it with 'nvcc "
      "-arch=sm_{2}', or add '-gencode arch=compute_{2},code=compute_{2}'. With clang, add "
      "'--cuda-include-ptx=all'.",
      name, otherTargets.empty() ? "" : fmt::format(" ({})", fmt::join(otherTargets, ", ")),
      std::max(architecture, 75U));
}

}  // namespace

void DeviceCode::add(ByteSpan image, const CodeRequest& request) {
  const std::string_view text = asText(image);
  const std::string head(text.substr(0, sizeof(uint32_t)));
  if (FatBinary::hasMagic(head.c_str())) return addFatBinary(*this, image, request);
  if (!ElfFile::hasMagic(head.c_str())) {
    const bool isText = text.find('\0') > text.find_last_not_of('\0');
    ptx.push_back({std::string(isText ? textAt(image) : text), request.ptxasOptions});
    isUnchecked = true;
    return;
  }
  // An object file or a library of the host's carries its device code in one of these.
  for (const char* section : {FATBIN_PRELINK_DATA_SECTION_NAME, FATBIN_DATA_SECTION_NAME}) {
    const ByteSpan fatBinary = ElfFile(image).section(section);
    if (!fatBinary.empty()) return addFatBinary(*this, fatBinary, request);
  }
  addCubin(*this, image, request.architecture);
}

void DeviceCode::requireRunnable(const std::string& name) const {
  const RunOptions& options = context().options;
  const uint32_t architecture = options.config.architecture;
  if (ptx.empty())
    refuse(cudaErrorNoKernelImageForDevice, whyNoPtx(otherTargets, name, architecture));
  for (const auto& [other, machineCode, config] : substitutions) {
    if (machineCode.empty() || options.anyPtx) continue;
    refuse(cudaErrorNoKernelImageForDevice,
           fmt::format(
               "{0} holds the {1} machine code that this GPU would load, but not the PTX that "
               "it came from, and Heddle runs PTX. Its {2} PTX may compute something else. "
               "Use {3}'--any-ptx' to run it on this "
               "GPU all the same. Or rebuild it with 'nvcc -arch={1}', which keeps the PTX.",
               name, machineCode, other,
               config.empty() ? "" : "a config that matches that PTX ('" + config + "'), or "));
  }
  for (const Substitution& substitution : substitutions) substitution.note(name);
}

void Substitution::note(const std::string& name) const {
  noteSubstitutePtx(machineCode.empty() ? fmt::format("{} from {}, which has no code for sm_{}",
                                                      ptx, name, context().config().architecture)
                                        : fmt::format("{} from {}, in place of its {} machine code",
                                                      ptx, name, machineCode));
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
