#include "sim/model/vector_level.h"

namespace heddle::sim {

VectorLevel hostVectorLevel() {
#ifdef __x86_64__
  // Every processor with these three also has F16C, BMI1, LZCNT and POPCNT.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return VectorLevel::Portable;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return avx512 ? VectorLevel::Avx512 : VectorLevel::Avx2;
#else
  return VectorLevel::Portable;
#endif
}

}  // namespace heddle::sim
