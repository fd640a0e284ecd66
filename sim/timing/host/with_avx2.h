#pragma once

#include "sim/execute/warps/lanes.h"

// Compiles a function, and all that it inlines, for a host whose vector level is not Portable.
#ifdef __x86_64__
#define HEDDLE_WITH_AVX2 [[HEDDLE_AVX2, gnu::flatten, gnu::noinline]]
#else
#define HEDDLE_WITH_AVX2
#endif
