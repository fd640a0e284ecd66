// The functions that `--default-stream per-thread` selects. Each calls its namesake.

#include "sim/cuda/driver/api.h"

extern "C" {
#include "sim/cuda/per_thread_functions.inc"
}
