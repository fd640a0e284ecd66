#pragma once

#include <fmt/core.h>

#include <memory>
#include <string>
#include <vector>

#include "frontend/parse.h"
#include "sim/config/load.h"
#include "sim/decode/loaded_module.h"

// Decodes a few PTX statements, and lists the machine instructions that they become.
namespace heddle::sim {

// %a is a pointer, %n a parameter and %t the thread's index.
inline std::shared_ptr<isa::Module> moduleOf(const std::string& body,
                                             const std::string& directives = "",
                                             const std::string& after = "") {
  return frontend::parseOrThrow(fmt::format(R"(.version 9.0
    .target sm_90a .address_size 64
    .entry k(.param .u64 pa, .param .u32 pn) {} {{
      .reg .b32 %r<80>, %t, %n; .reg .b64 %rd<8>, %a; .reg .f32 %f<8>; .reg .pred %p<4>;
      ld.param.u64 %a, [pa]; cvta.to.global.u64 %a, %a; ld.param.u32 %n, [pn]; mov.u32 %t, %tid.x;
      {}
      ret; }} {})",
                                            directives, body, after),
                                "k.ptx");
}

struct Decoded {
  std::string ops;  // without slow paths and the loads of constants
  size_t constantLoads = 0;
  std::shared_ptr<const Program> program;

  size_t count(const std::string& op) const {
    size_t found = 0;
    for (size_t at = 0; (at = ops.find(op + " ", at)) != std::string::npos; ++at) ++found;
    return found;
  }
};

inline Decoded decodeModule(std::shared_ptr<isa::Module> module,
                            const std::vector<std::string>& overrides = {},
                            const LoadOptions& options = {}) {
  const GpuConfig config = loadConfig("h100", overrides);
  DeviceMemory memory(1 << 20);
  Decoded decoded{
      .program = LoadedModule(std::move(module), config, memory, VectorLevel::Portable, options)
                     .kernel("k")};
  for (size_t i = 0; i < decoded.program->uops.size(); ++i) {
    const UopInfo& info = decoded.program->info[i];
    if (info.machineOp == UopInfo::kFree || info.isOnSlowPath) continue;
    const std::string& name = config.machineOps[info.machineOp].name;
    const Uop& uop = decoded.program->uops[i];
    if (name == "ULDC") {
      ++decoded.constantLoads;
    } else {
      decoded.ops += (uop.guard == Operand::always() ? "" : "@") + name + " ";
    }
  }
  return decoded;
}

inline Decoded decode(const std::string& body, const std::vector<std::string>& overrides = {},
                      const std::string& directives = "", const std::string& after = "") {
  return decodeModule(moduleOf(body, directives, after), overrides);
}

inline const std::string kStore = "st.global.u32 [%a], %r0;";

}  // namespace heddle::sim
