#pragma once

// The interface of a stand-alone engine. A failure throws std::runtime_error.

#include <memory>
#include <stdexcept>
#include <string_view>

#include "frontend/lexer/gpu/gpu_engine.h"
#include "frontend/lexer/gpu/lexing_kernels.h"
#include "frontend/lexer/stream.h"
#include "frontend/lexer/tables/name_table.h"

namespace heddle::frontend {

Tables makeTables();

// Lexes text that is in host memory or in a file.
class Lexer {
 public:
  explicit Lexer(const GpuOptions& options = {})
      : engine_(makeGpuEngine(tables_, device_, options)) {}

  const KindInfo& kind(TokenKind kind) const { return tables_.kinds[kind]; }

  // Lexes a text under 4 GiB. If `names` is given, the tokens get payloads too.
  Tokens lex(std::string_view text, NameTable* names = nullptr) {
    return lexText(*engine_, text, names);
  }
  // Lexes input of any length, and passes each window's tokens to `consume`.
  void lex(std::FILE* file, const std::function<void(TokenBatch&)>& consume,
           NameTable* names = nullptr) {
    lexStream(*engine_, file, "input", names, consume);
  }
  Structure structure(const Tokens& tokens) { return engine_->findStructure(tokens); }

 private:
  Tables tables_ = makeTables();
  ComputeDevice device_;
  std::unique_ptr<Engine> engine_;
};

// Lexes text that is already in device memory, and leaves the tokens there.
class DeviceLexer {
 public:
  explicit DeviceLexer(const GpuOptions& options = {})
      : launcher_(device_, options.blockThreads), kernels_(launcher_, tables_, options) {}

  // The text must be aligned to 16 bytes, and shorter than the options' window.
  DeviceTokens lex(const char* deviceText, size_t size) {
    if (size >= kernels_.windowBytes())
      throw std::runtime_error("the text is too long for the window");
    Window window;
    window.text = {deviceText, size};
    window.isLast = true;
    return kernels_.lex(window);
  }

 private:
  Tables tables_ = makeTables();
  ComputeDevice device_;
  Launcher launcher_;
  LexingKernels kernels_;
};

}  // namespace heddle::frontend
