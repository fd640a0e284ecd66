#include "tests/sim/execute/instructions/reals.h"

#include <cmath>

namespace heddle::sim::testing {

double Format::value(uint64_t bits) const {
  const uint64_t magnitude = bits & (signBit() - 1);
  const double sign = (bits & signBit()) != 0 ? -1 : 1;
  if (magnitude > infinity()) return std::copysign(NAN, sign);
  const auto exponent = static_cast<int>(magnitude >> fractionBits);
  const double fraction =
      std::ldexp(static_cast<double>(lowBits(bits, fractionBits)), -fractionBits);
  const double size = exponent == 0 ? std::ldexp(fraction, 1 - bias())
                                    : std::ldexp(1 + fraction, exponent - bias());
  return std::copysign(magnitude == infinity() ? INFINITY : size, sign);
}

uint64_t Format::bitsOf(double value) const {
  if (std::isnan(value)) return signBit() - 1;
  const uint64_t sign = std::signbit(value) ? signBit() : 0;
  if (std::isinf(value)) return sign | infinity();
  const int exponent = std::max(std::ilogb(value), 1 - bias());
  const auto significand =
      static_cast<uint64_t>(std::ldexp(std::fabs(value), fractionBits - exponent));
  return sign | ((static_cast<uint64_t>(exponent + bias() - 1) << fractionBits) + significand);
}

double Format::flushed(double value) const {
  return std::fabs(value) < std::ldexp(1, 1 - bias()) ? std::copysign(0, value) : value;
}

double Format::round(mpfr_rnd_t mode, const std::function<int(mpfr_ptr)>& compute) const {
  Real result(0, fractionBits + 1);
  const int ternary = compute(result.get());
  const mpfr_exp_t least = mpfr_get_emin();
  const mpfr_exp_t most = mpfr_get_emax();
  mpfr_set_emin(2 - bias() - fractionBits);
  mpfr_set_emax(bias() + 1);
  mpfr_subnormalize(result.get(), mpfr_check_range(result.get(), ternary, mode), mode);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  return mpfr_get_d(result.get(), MPFR_RNDN);
}

double Format::round(mpfr_rnd_t mode, double value) const {
  return round(mode, [&](mpfr_ptr result) { return mpfr_set_d(result, value, mode); });
}

Input floats(const Format& format) {
  const uint64_t unit = uint64_t{1} << format.fractionBits;
  const uint64_t one = format.bitsOf(1);
  const uint64_t infinity = format.infinity();
  Values edges;
  for (const uint64_t magnitude :
       {uint64_t{0}, uint64_t{1}, unit - 1, unit, unit + 1, one - unit, one - 1, one, one + 1,
        one + unit / 2, one + unit + unit / 4, one - (format.fractionBits + 1) * unit,
        infinity - unit, infinity - 1, infinity, infinity + 1, format.signBit() - 1}) {
    edges.insert(edges.end(), {magnitude, magnitude | format.signBit()});
  }
  return {format.bits(), edges, [=](Random& random) {
            uint64_t bits = random();
            const uint64_t reach = std::min(format.bias(), random() % 2 == 0 ? 3 : 66);
            if (random() % 4 != 0)
              bits = (bits & ~infinity) | (one + (random() % (2 * reach) - reach) * unit);
            if (random() % 2 == 0) bits &= ~uint64_t{0} << (random() % format.fractionBits);
            return bits;
          }};
}

Input pairsOf(const Input& input) {
  Input pairs{2 * input.bits, input.edges, [=](Random& random) {
                return input.draw(random) << input.bits | lowBits(input.draw(random), input.bits);
              }};
  for (size_t i = 0; i < input.edges.size(); ++i)
    pairs.edges[i] |= input.edges[(i + 7) % input.edges.size()] << input.bits;
  return pairs;
}

}  // namespace heddle::sim::testing
