#pragma once

#include <cstdint>
// After <cstdint>, so that it declares its functions on intmax_t.
#include <mpfr.h>

#include "tests/sim/execute/instructions/harness.h"

// Floating-point formats for tests, with MPFR to round. Nothing here is shared with the product.
namespace heddle::sim::testing {

struct Format {
  std::string name;
  int exponentBits;
  int fractionBits;

  unsigned bits() const { return 1 + exponentBits + fractionBits; }
  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t signBit() const { return uint64_t{1} << (bits() - 1); }
  uint64_t infinity() const { return signBit() - (uint64_t{1} << fractionBits); }

  double value(uint64_t bits) const;
  // Of a value that the format holds. A NaN has every bit but the sign.
  uint64_t bitsOf(double value) const;
  double flushed(double value) const;
  // `compute` sets its first argument, as MPFR's functions do, and returns their ternary value.
  double round(mpfr_rnd_t mode, const std::function<int(mpfr_ptr)>& compute) const;
  double round(mpfr_rnd_t mode, double value) const;
};

inline const Format kHalf{".f16", 5, 10};
inline const Format kBfloat{".bf16", 8, 7};
inline const Format kSingle{".f32", 8, 23};
inline const Format kDouble{".f64", 11, 52};

struct RoundingMode {
  std::string name;
  mpfr_rnd_t mode;
};
inline const RoundingMode kRoundingModes[] = {
    {".rn", MPFR_RNDN}, {".rz", MPFR_RNDZ}, {".rm", MPFR_RNDD}, {".rp", MPFR_RNDU}};

class Real {
 public:
  explicit Real(double value = 0, mpfr_prec_t precision = 64) {
    mpfr_init2(value_, precision);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }
  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

// Many have few bits set or lie near 1, so that sums tie and cancel.
Input floats(const Format& format);
// Two in a word.
Input pairsOf(const Input& input);

}  // namespace heddle::sim::testing
