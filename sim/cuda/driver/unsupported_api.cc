// Every function of both APIs, as a weak definition that says it is missing. The linker prefers
// the real ones, so no program dies on an undefined symbol.

// The toolkit's declarations would clash with these, so its headers stay out.
extern "C" int heddleUnsupported(const char* name);

#define HEDDLE_CUDA_FUNCTION(name) \
  extern "C" __attribute__((weak)) int name() { return heddleUnsupported(#name); }
#include "sim/cuda/every_function.inc"
