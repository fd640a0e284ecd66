#include "sim/cuda/binary/cubin.h"
#include "sim/cuda/binary/fat_binary.h"
#include "sim/cuda/binary/ptx_linker.h"
#include "tests/fuzz/fuzzer.h"

namespace heddle::fuzz {

void tryInput(const std::string& input) {
  using namespace sim::cuda;
  // Without a string's terminator, which would hide an overrun by one byte.
  const std::vector<char> image(input.begin(), input.end());
  const ByteSpan bytes = std::as_bytes(std::span(image));
  compiledKernelsIn(bytes);  // the input may be a bare cubin
  ptxKeptIn(bytes);

  const FatBinary binary(bytes);
  require(FatBinary::sizeOf(image.data()) <= image.size(), "an accepted image is whole");
  binary.ptxFor(90);
  binary.cubinFor(90);
  std::vector<PtxUnit> modules;
  for (const FatBinary::Entry& entry : binary.entries()) {
    const std::string contents = entry.contents();
    if (entry.kind == FatBinary::Entry::Kind::Ptx) modules.push_back({contents});
    compiledKernelsIn(std::as_bytes(std::span(contents)));
    ptxKeptIn(std::as_bytes(std::span(contents)));
    sourceArchitectureOf(std::as_bytes(std::span(contents)));
    ptxasOptionsIn(std::as_bytes(std::span(contents)));
  }
  if (!modules.empty()) linkPtx(modules);
}

}  // namespace heddle::fuzz
