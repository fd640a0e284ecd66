#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "frontend/parse.h"
#include "sim/cuda/binary/cubin.h"
#include "sim/cuda/binary/fat_binary.h"
#include "sim/cuda/binary/ptx_linker.h"
#include "tests/scratch_folder.h"

namespace heddle::sim::cuda {
namespace {

using Compression = FatBinary::Entry::Compression;
using testing::HasSubstr;

// Each holds compute_75, compute_90, compute_90a and sm_90 versions of programs/library.cu.
std::string fatBinary(const std::string& compression) {
  std::ostringstream bytes;
  bytes << std::ifstream(HEDDLE_BUILD_DIR "/tests/sim/cuda/" + compression + ".fatbin").rdbuf();
  return bytes.str();
}

ByteSpan bytesOf(const std::string& text) { return std::as_bytes(std::span(text)); }

TEST(FatBinary, EveryCompressionGivesTheSameCode) {
  const std::string plain = fatBinary("none");
  const std::string wanted = FatBinary(bytesOf(plain)).ptxFor(75)->contents();
  EXPECT_THAT(wanted, HasSubstr(".target sm_75"));
  for (const auto& [mode, compression] :
       {std::pair("speed", Compression::Lz4), std::pair("size", Compression::Zstd)}) {
    const std::string image = fatBinary(mode);
    const FatBinary binary(bytesOf(image));
    EXPECT_EQ(FatBinary::sizeOf(image.data()), image.size());
    EXPECT_EQ(binary.ptxFor(75)->compression, compression);
    EXPECT_EQ(binary.ptxFor(75)->contents(), wanted);
    EXPECT_EQ(compiledKernelsIn(bytesOf(binary.cubinFor(90)->contents())).size(), 1);
  }
}

TEST(FatBinary, ChoosesTheNewestPtxThatFits) {
  const std::string image = fatBinary("size");
  const FatBinary binary(bytesOf(image));
  EXPECT_EQ(binary.ptxFor(90)->target(), "compute_90a");
  EXPECT_EQ(binary.ptxFor(100)->target(), "compute_90");
  EXPECT_EQ(binary.ptxFor(86)->target(), "compute_75");
  EXPECT_EQ(binary.ptxFor(60)->target(), "compute_75");
  EXPECT_EQ(binary.cubinFor(80), nullptr);
}

TEST(FatBinary, DamageIsAnErrorAndNeverACrash) {
  for (const char* mode : {"speed", "size"}) {
    const std::string image = fatBinary(mode);
    EXPECT_THAT(test::refusal([&] { FatBinary(bytesOf(image).first(image.size() - 1)); }),
                HasSubstr("cut short"));
    size_t refused = 0;
    for (size_t at = 0; at < image.size(); ++at) {
      std::string damaged = image;
      damaged[at] = static_cast<char>(~damaged[at]);
      try {
        const FatBinary binary(bytesOf(damaged));
        for (const FatBinary::Entry& entry : binary.entries()) {
          const std::string contents = entry.contents();
          compiledKernelsIn(bytesOf(contents));
          ptxasOptionsIn(bytesOf(contents));
          sourceArchitectureOf(bytesOf(contents));
        }
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

TEST(FatBinary, AnEntryThatIsNotZstdIsRefusedBeforeItsSizeIsBelieved) {
  std::string image = fatBinary("size");
  const std::byte* frame = FatBinary(bytesOf(image)).ptxFor(75)->stored.data();
  image[frame - bytesOf(image).data()] = 0;
  EXPECT_THAT(test::refusal([&] { FatBinary(bytesOf(image)).ptxFor(75)->contents(); }),
              HasSubstr("its compute_75 entry is not zstd"));
}

PtxUnit unit(const std::string& target, const std::string& statements) {
  return {".version 8.0\n.target " + target + "\n.address_size 64\n" + statements};
}

TEST(PtxLinker, ResolvesNamesAsALinkerDoes) {
  const auto module =
      frontend::parseOrThrow(linkPtx({unit("sm_75", R"(.extern .global .u32 shared;
                                .weak .global .u32 overridden = 1;
                                .global .u32 own[2] = {1, 2};
                                .extern .func missing();
                                .weak .func inlined() { .loc 1 5 0
                                  ret; }
                                .file 1 "a.cu")"),
                                      unit("sm_90a", R"(.visible .global .u32 shared = 3;
                                 .visible .global .u32 overridden = 4;
                                 .global .u32 own = 5;
                                 .global .u32 own$1;
                                 .global .u64 pointer = generic(own);
                                 .extern .func missing();
                                 .weak .func inlined() { trap; }
                                 .visible .entry k() { .loc 1 9 0
                                   call inlined; }
                                 .file 1 "b.cu")")}),
                             "linked.ptx");
  EXPECT_EQ(module->target.sm, 90);
  EXPECT_EQ(module->target.suffix, 'a');
  EXPECT_EQ(module->findVariable("shared")->initializer.at(0), 3);
  EXPECT_EQ(module->findVariable("overridden")->initializer.at(0), 4);
  const uint32_t pointee = module->findVariable("pointer")->relocations.at(0).id;
  EXPECT_EQ(module->variables[pointee].initializer.at(0), 5);
  EXPECT_FALSE(module->findFunction("missing")->hasBody());
  EXPECT_THAT(module->describe(module->findFunction("inlined")->body().instructions.at(0)),
              HasSubstr("a.cu:5"));
  EXPECT_THAT(module->describe(module->findFunction("k")->body().instructions.at(0)),
              HasSubstr("b.cu:9"));
}

TEST(PtxLinker, KeepsTheLargestOrInitialisedCommonVariable) {
  const auto module = frontend::parseOrThrow(
      linkPtx({unit("sm_75", ".common .global .b8 a[12]; .common .global .u32 b;"),
               unit("sm_75", ".common .global .v2 .u32 a[2]; .common .global .u32 b = 7;"),
               unit("sm_75", ".common .global .u32 a; .common .global .u32 b;")}),
      "linked.ptx");
  EXPECT_EQ(module->findVariable("a")->size, 16U);
  EXPECT_EQ(module->findVariable("b")->initializer.at(0), 7);
}

TEST(PtxLinker, RefusesTwoDefinitions) {
  const PtxUnit text = unit("sm_75", ".visible .func f() { ret; }");
  EXPECT_EQ(test::refusal([&] { linkPtx({text, text}); }),
            "'f' is defined in two of the linked modules");
}

}  // namespace
}  // namespace heddle::sim::cuda
