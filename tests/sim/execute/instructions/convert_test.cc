#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "tests/sim/execute/instructions/reals.h"

namespace heddle::sim::testing {
namespace {

using In = const Values&;

const Format kFormats[] = {kHalf, kBfloat, kSingle, kDouble};

float floatOf(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
double saturated(double value) { return value > 0 ? std::min(value, 1.0) : 0; }

// Also the numbers on both sides of each of these.
Input floatsAround(const Format& format, const std::vector<double>& values) {
  Input input = floats(format);
  for (const double value : values) {
    const uint64_t bits = format.bitsOf(format.round(MPFR_RNDN, value));
    for (const uint64_t near : {bits - 1, bits, bits + 1})
      input.edges.insert(input.edges.end(), {near, near ^ format.signBit()});
  }
  return input;
}

// Where rounding to `to` underflows and overflows.
Input floatsAtLimitsOf(const Format& to, const Format& from) {
  const double least = to.value(1);
  const double largest = to.value(to.infinity() - 1);
  return floatsAround(from, {least / 2, least, least * 1.5, largest,
                             largest + std::ldexp(1, to.bias() - to.fractionBits - 1)});
}

double wholeNumber(double value, mpfr_rnd_t mode) {
  Real real(value);
  mpfr_rint(real.get(), real.get(), mode);
  return mpfr_get_d(real.get(), MPFR_RNDN);
}

// NaNs have tests of their own.
void expectNumber(const std::string& name, const Format& to, const Format& from,
                  const std::function<double(double)>& reference) {
  expectResults(
      {name + to.name + from.name, {to.bits()}, {floatsAtLimitsOf(to, from)}}, [&](In in, In out) {
        const double expected = reference(from.value(in[0]));
        return std::isnan(expected) ? std::isnan(to.value(out[0])) : out[0] == to.bitsOf(expected);
      });
}

TEST(FloatConversions, RoundInEveryDirection) {
  for (const Format& to : kFormats) {
    for (const Format& from : kFormats) {
      if (to.bits() > from.bits()) expectNumber("cvt", to, from, [](double x) { return x; });
      for (const RoundingMode& r : kRoundingModes) {
        if (to.name == from.name) {
          expectNumber("cvt" + r.name + "i", to, from,
                       [&](double x) { return wholeNumber(x, r.mode); });
        } else if (to.bits() <= from.bits()) {
          expectNumber("cvt" + r.name, to, from, [&](double x) { return to.round(r.mode, x); });
        }
      }
    }
  }
}

TEST(FloatConversions, FlushSaturateAndRectify) {
  const Format& f = kSingle;
  expectNumber("cvt.sat", f, f, saturated);
  expectNumber("cvt.sat", kDouble, kDouble, saturated);
  expectNumber("cvt.sat", f, kHalf, saturated);
  expectNumber("cvt.rp.sat", kHalf, f,
               [](double x) { return saturated(kHalf.round(MPFR_RNDU, x)); });
  expectNumber("cvt.ftz", f, f, [&](double x) { return f.flushed(x); });
  expectNumber("cvt.ftz", kDouble, f, [&](double x) { return f.flushed(x); });
  expectNumber("cvt.rpi.ftz", f, f, [&](double x) { return std::ceil(f.flushed(x)); });
  expectNumber("cvt.rp.ftz", kHalf, f,
               [&](double x) { return kHalf.round(MPFR_RNDU, f.flushed(x)); });
  expectNumber("cvt.rm.ftz", f, kDouble,
               [&](double x) { return f.flushed(f.round(MPFR_RNDD, x)); });
  for (const Format& to : {kHalf, kBfloat}) {
    const double largest = to.value(to.infinity() - 1);
    expectNumber("cvt.rz.relu", to, f,
                 [&](double x) { return x <= 0 ? 0 : to.round(MPFR_RNDZ, x); });
    expectNumber("cvt.rn.satfinite", to, f,
                 [&](double x) { return std::clamp(to.round(MPFR_RNDN, x), -largest, largest); });
    for (const RoundingMode& r : std::span(kRoundingModes).first(2)) {
      const auto one = [&](uint64_t bits) { return to.bitsOf(to.round(r.mode, f.value(bits))); };
      expectValue({"cvt" + r.name + to.name + "x2.f32", {32}, {floats(f), floats(f)}},
                  [&](In v) { return one(v[0]) << 16 | one(v[1]); });
    }
  }
}

TEST(FloatConversions, KeepPayloadsOnlyWithDoubles) {
  const auto expect = [](const std::string& mnemonic, unsigned fromBits, uint64_t from,
                         unsigned toBits, uint64_t to) {
    expectValue({mnemonic, {toBits}, {oneOf(fromBits, {from})}}, [&](In) { return to; });
  };
  for (const char* mnemonic : {"cvt.f64.f32", "cvt.ftz.f64.f32"})
    expect(mnemonic, 32, 0xff800001, 64, 0xfff8000020000000);
  for (const char* mnemonic : {"cvt.rz.f32.f64", "cvt.rn.ftz.f32.f64"})
    expect(mnemonic, 64, 0xfff0000020000000, 32, 0xffc00001);
  expect("cvt.rni.f32.f32", 32, 0xffc00001, 32, 0x7fffffff);
  expect("cvt.rz.f16.f32", 32, 0xffc00001, 32, 0x7fff);
}

TEST(FloatConversions, ToTf32) {
  const Format tf32{".tf32", 8, 10};
  const Input x = floatsAtLimitsOf(tf32, kSingle);
  for (const RoundingMode& r : std::span(kRoundingModes).first(2)) {
    expectValue({"cvt" + r.name + ".tf32.f32", {32}, {x}},
                [&](In v) { return tf32.bitsOf(tf32.round(r.mode, kSingle.value(v[0]))) << 13; });
  }
  for (const bool satfinite : {false, true}) {
    const double limit = tf32.value(tf32.infinity() - (satfinite ? 1 : 0));
    expectResults({satfinite ? "cvt.rna.satfinite.tf32.f32" : "cvt.rna.tf32.f32", {32}, {x}},
                  [&](In in, In out) {
                    const double value = kSingle.value(in[0]);
                    // A nudge outward settles ties.
                    const double rounded = tf32.round(MPFR_RNDN, value * (1 + 0x1p-40));
                    return std::isnan(value) ||
                           out[0] == tf32.bitsOf(std::clamp(rounded, -limit, limit)) << 13;
                  });
  }
}

TEST(FloatConversions, FromAndToEveryInteger) {
  for (const Format& f : kFormats) {
    const Input x = floatsAround(f, {0x1p7, 255.5, 0x1p15, 0x1p16, 0x1p23, 0x1p31 - 0.5, 0x1p31,
                                     0x1p32, 0x1p52, 0x1p63, 0x1p64});
    for (const IntegerType& t : integerTypes({8, 16, 32, 64})) {
      if (f.name == ".bf16" && t.bits == 8) continue;
      for (const RoundingMode& r : kRoundingModes) {
        expectValue({"cvt" + r.name + f.name + t.name, {f.bits()}, {integers(t.bits)}}, [&](In v) {
          return f.bitsOf(f.round(r.mode, [&](mpfr_ptr result) {
            return t.isSigned ? mpfr_set_sj(result, t.of(v[0]), r.mode)
                              : mpfr_set_uj(result, v[0], r.mode);
          }));
        });
        expectValue(
            {"cvt" + r.name + "i" + t.name + f.name, {std::max(t.bits, 32U)}, {x}},
            [&](In v) -> Wide {
              const double value = f.value(v[0]);
              if (std::isnan(value))
                return f.bits() == 64 || t.bits == 64 ? t.of(uint64_t{1} << (t.bits - 1)) : 0;
              return clamped(static_cast<Wide>(std::clamp(wholeNumber(value, r.mode), -1e30, 1e30)),
                             t.bits, t.isSigned);
            });
      }
    }
  }
  expectValue({"cvt.rpi.ftz.s32.f32", {32}, {oneOf(32, {1, 0x00800000})}},
              [](In v) { return v[0] != 1; });
}

TEST(ToolkitConversions, AgreeOnHalves) {
  const auto expect = [](const std::string& mnemonic, const Format& to, auto convert) {
    expectValue({mnemonic, {32}, {floatsAtLimitsOf(to, kSingle)}},
                [&](In v) { return std::bit_cast<uint16_t>(convert(floatOf(v[0]))); });
  };
  expect("cvt.rn.f16.f32", kHalf, __float2half_rn);
  expect("cvt.rz.f16.f32", kHalf, __float2half_rz);
  expect("cvt.rm.f16.f32", kHalf, __float2half_rd);
  expect("cvt.rp.f16.f32", kHalf, __float2half_ru);
  expect("cvt.rn.bf16.f32", kBfloat, __float2bfloat16_rn);
  expect("cvt.rz.bf16.f32", kBfloat, __float2bfloat16_rz);
  expect("cvt.rm.bf16.f32", kBfloat, __float2bfloat16_rd);
  expect("cvt.rp.bf16.f32", kBfloat, __float2bfloat16_ru);
  expectValue({"cvt.f32.f16", {32}, {floats(kHalf)}}, [](In v) {
    return std::bit_cast<uint32_t>(__half2float(__half_raw{static_cast<uint16_t>(v[0])}));
  });
}

TEST(ToolkitConversions, AgreeOnEightBitFloats) {
  for (const __nv_fp8_interpretation_t kind : {__NV_E4M3, __NV_E5M2}) {
    const std::string type = kind == __NV_E4M3 ? ".e4m3x2" : ".e5m2x2";
    const auto widen = [&](uint64_t bits) { return __nv_cvt_fp8_to_halfraw(bits, kind); };
    const auto narrow = [&](float value) {
      return uint64_t{__nv_cvt_float_to_fp8(value, __NV_SATFINITE, kind)};
    };
    Values pairs;
    std::vector<double> midpoints;
    for (uint64_t bits = 0; bits < 256; ++bits) {
      pairs.push_back(bits << 8 | (255 - bits));
      if (bits < 127)
        midpoints.push_back((kHalf.value(widen(bits).x) + kHalf.value(widen(bits + 1).x)) / 2);
    }
    expectValue({"cvt.rn.f16x2" + type, {32}, {oneOf(16, pairs)}},
                [&](In v) { return uint64_t{widen(v[0] >> 8).x} << 16 | widen(v[0]).x; });
    const Input x = floatsAround(kSingle, midpoints);
    expectValue({"cvt.rn.satfinite" + type + ".f32", {32}, {x, immediate(0x3f800000)}},
                [&](In v) { return narrow(floatOf(v[0])) << 8 | narrow(1); });
    expectValue({"cvt.rn.satfinite.relu" + type + ".f32", {32}, {immediate(0), x}},
                [&](In v) { return floatOf(v[1]) <= 0 ? 0 : narrow(floatOf(v[1])); });
    expectValue(
        {"cvt.rn.satfinite" + type + ".f16x2", {32}, {pairsOf(floatsAround(kHalf, midpoints))}},
        [&](In v) { return narrow(kHalf.value(v[0] >> 16)) << 8 | narrow(kHalf.value(v[0])); });
  }
}

}  // namespace
}  // namespace heddle::sim::testing
