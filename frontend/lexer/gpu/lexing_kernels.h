#pragma once

#include <cstdint>

#include "frontend/lexer/engine.h"
#include "frontend/lexer/gpu/gpu_options.h"
#include "frontend/lexer/gpu/launcher.h"

namespace heddle::frontend {

// Whether the kernels of narrow.cu can run these tables. Those of wide.cu run any.
bool fitsNarrowKernels(const Tables& tables);

// A window's tokens in device memory, valid until the next window.
struct DeviceTokens {
  TokenColumns columns{};
  uint32_t count = 0;
  Carry carry;
};

// Launches the kernels that turn a window into tokens, both in device memory. That takes a backward
// pass if the spec has lookahead, a forward pass, and then the kernels of write.cu. Here a Window's
// text is a device address, aligned to 16 bytes.
class LexingKernels {
 public:
  LexingKernels(Launcher& launcher, const Tables& tables, const GpuOptions& options);

  size_t windowBytes() const { return windowBytes_; }
  uint32_t sweepBackward(const Window& window);
  DeviceTokens lex(const Window& window);

 private:
  // One direction's tables on the device, and room for its output.
  struct Machine {
    Machine(ComputeDevice& device, const Transducer& tables, bool narrow);

    const Transducer& tables;
    UploadedTransducer uploaded;
    DeviceBuffer pairBuffer, stepBuffer, output;
    SharedTable pairs{}, steps{};  // The two tables of NarrowArguments.
  };

  Pass preparePass(Machine& machine, const Window& window, const void* input, uint32_t state);
  Pass runBackward(const Window& window);
  // These run the forward pass and fill in `index`, or the backward pass if `index` is null.
  void runNarrow(const Machine& machine, const Pass& pass, const MarkIndex* index);
  void runWide(const Pass& pass, const MarkIndex* index);
  void findEntrySlots(const Pass& pass, uint16_t* summaries, uint16_t* entrySlots, size_t count);

  Launcher& launcher_;
  const Tables& tables_;
  bool narrow_;
  uint32_t chunkBytes_;
  size_t windowBytes_;
  Machine backward_, forward_;
  DeviceBuffer chunkSummaries_, tileSummaries_, entrySlots_, exitState_;
  DeviceBuffer rowBits_, chunkTallies_, tileTallies_;
  DeviceBuffer kinds_, offsets_, lengths_;
};

}  // namespace heddle::frontend
