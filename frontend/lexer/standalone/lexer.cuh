#pragma once

// What a program calls in a stand-alone engine. Failures are std::runtime_error.

#include <memory>
#include <stdexcept>
#include <string_view>

#include "frontend/lexer/gpu/gpu_engine.h"
#include "frontend/lexer/gpu/lexing_kernels.h"
#include "frontend/lexer/stream.h"
#include "frontend/lexer/tables/name_table.h"

namespace heddle::frontend {

Tables makeTables();

// For text in host memory or a file.
class Lexer {
 public:
  explicit Lexer(const GpuOptions& options = {})
      : engine_(makeGpuEngine(tables_, device_, options)) {}

  const KindInfo& kind(TokenKind kind) const { return tables_.kinds[kind]; }

  // A text under 4 GiB. Given `names`, the tokens have payloads.
  Tokens lex(std::string_view text, NameTable* names = nullptr) {
    return lexText(*engine_, text, names);
  }
  // Input of any length, a window at a time.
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

// For text that is in device memory already, and tokens that stay there.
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
