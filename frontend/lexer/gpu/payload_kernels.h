#pragma once

#include "frontend/lexer/engine.h"
#include "frontend/lexer/gpu/launcher.h"
#include "frontend/lexer/kernels/payload_arguments.h"
#include "frontend/lexer/payloads/host_payloads.h"

namespace heddle::frontend {

// Launches the kernels of payloads.cu, and does the host's part between them.
class PayloadKernels {
 public:
  PayloadKernels(Launcher& launcher, const Tables& tables);

  // Does the work of Engine::fillPayloads. `text` is the window's text on the device, and `columns`
  // are the tokens there, from `first` on.
  void fill(const Window& window, const char* text, TokenColumns columns, size_t first,
            Tokens& tokens, NameTable& names);

 private:
  Launcher& launcher_;
  HostPayloads host_;
  bool interns_ = false;
  DeviceBuffer kinds_, keywords_, keywordText_;
  PayloadRules rules_{};
  DeviceBuffer payloads_, tags_, buckets_, listedCount_, listedTokens_, listedIds_;
};

}  // namespace heddle::frontend
