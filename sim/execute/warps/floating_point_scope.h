#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace heddle::sim {

// Gives handlers IEEE arithmetic, whatever the program that shares the process has chosen.
class FloatingPointScope {
 public:
  FloatingPointScope(const FloatingPointScope&) = delete;
  FloatingPointScope& operator=(const FloatingPointScope&) = delete;

#ifdef __x86_64__
  FloatingPointScope() { _mm_setcsr(kDefault); }
  ~FloatingPointScope() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kDefault = 0x1f80;  // nearest, no flushing, no traps
  unsigned saved_ = _mm_getcsr();
#else
  FloatingPointScope() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~FloatingPointScope() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace heddle::sim
