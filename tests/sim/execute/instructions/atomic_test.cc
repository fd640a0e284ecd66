#include <gtest/gtest.h>

#include <cstring>

#include "sim/execute/numerics/atomic_ops.h"
#include "tests/sim/execute/instructions/harness.h"

namespace heddle::sim::testing {
namespace {

using isa::StateSpace;
using Words = std::vector<uint32_t>;

struct Example {
  const char* mnemonic;
  Words before;
  Words b;
  Words after;
  Words c = {};
  StateSpace space = StateSpace::Global;
};

TEST(Atomics, UpdateMemoryAndGiveTheOldValue) {
  const Example examples[] = {
      {"atom.add.u32", {0xffffffff}, {2}, {1}},
      {"red.add.u64", {0xffffffff, 1}, {1, 0}, {0, 2}},
      {"atom.and.b32", {12}, {10}, {8}},
      {"atom.or.b64", {12, 1}, {10, 2}, {14, 3}},
      {"atom.xor.b32", {12}, {10}, {6}},
      {"atom.min.s32", {0xffffffff}, {1}, {0xffffffff}},
      {"atom.min.u32", {0xffffffff}, {1}, {1}},
      {"atom.max.s64", {0, 0x80000000}, {1, 0}, {1, 0}},
      {"atom.max.u64", {0, 0x80000000}, {1, 0}, {0, 0x80000000}},
      {"atom.inc.u32", {4}, {5}, {5}},
      {"atom.inc.u32", {5}, {5}, {0}},
      {"atom.dec.u32", {5}, {5}, {4}},
      {"atom.dec.u32", {0}, {5}, {5}},
      {"atom.dec.u32", {6}, {5}, {5}},
      {"atom.exch.b128", {1, 2, 3, 4}, {5, 6, 7, 8}, {5, 6, 7, 8}},
      {"atom.cas.b32", {1}, {1}, {9}, {9}},
      {"atom.cas.b64", {1, 2}, {1, 3}, {1, 2}, {9, 9}},
      {"atom.cas.b128", {1, 2, 3, 4}, {1, 2, 3, 4}, {5, 6, 7, 8}, {5, 6, 7, 8}},
      {"atom.cas.b16", {0x1234}, {0xffff1234}, {0x5678}, {0xffff5678}},
      // Subnormal floats survive only in shared memory.
      {"atom.add.f32", {1}, {2}, {0}},
      {"atom.add.f32", {0x80800001}, {0x00800000}, {0x80000000}},
      {"atom.add.f32", {1}, {2}, {3}, {}, StateSpace::Shared},
      {"atom.add.f32", {0x7f800000}, {0xff800000}, {0x7fffffff}},
      {"atom.add.f64", {1, 0}, {2, 0}, {3, 0}},
      {"atom.add.noftz.f16", {1}, {0xffff0002}, {3}},
      {"atom.add.noftz.f16x2", {0x3c006800}, {0x40003c00}, {0x42006800}},
      {"atom.add.noftz.bf16x2", {0x3f804381}, {0x40003f80}, {0x40404382}},
      {"atom.global.add.v2.f32",
       {0x3f800000, 0x40000000},
       {0x3f800000, 0x40000000},
       {0x40000000, 0x40800000}},
      {"atom.global.max.noftz.v4.f16",
       {0x3c00, 0x7fff, 0x8000, 0xc000},
       {0x4000, 0x3c00, 0, 0xbc00},
       {0x4000, 0x3c00, 0, 0xbc00}},
      {"atom.global.min.noftz.v2.bf16x2",
       {0x3f804000, 0},
       {0x40003f80, 0x80000001},
       {0x3f803f80, 0x80000000}},
  };
  for (const Example& example : examples) {
    SCOPED_TRACE(example.mnemonic);
    const isa::Operation operation = operationOf(example.mnemonic);
    const size_t wordBytes = std::min(bytesOf(operation.type()), 4U);
    // At an odd address, and between bytes that must not change.
    const auto inMemory = [&](const Words& words) {
      std::vector<std::byte> bytes(words.size() * wordBytes + 2, std::byte{0xa5});
      for (size_t i = 0; i < words.size(); ++i)
        std::memcpy(&bytes[1 + i * wordBytes], &words[i], wordBytes);
      return bytes;
    };
    std::vector<std::byte> memory = inMemory(example.before);
    Words old(example.before.size(), ~0U);
    const AtomicFunction function = atomicFunctionFor(operation, example.space);
    ASSERT_NE(function, nullptr);
    function(&memory[1], example.b.data(), example.c.data(), old.data());
    EXPECT_EQ(memory, inMemory(example.after));
    EXPECT_EQ(old, example.before);
  }
}

}  // namespace
}  // namespace heddle::sim::testing
