// The front end's stages on a PTX file: parser_benchmark [benchmark options] FILE.ptx

#include <benchmark/benchmark.h>

#include <cstdio>

#include "frontend/expression/expression.h"
#include "frontend/packed.h"
#include "frontend/stages.h"
#include "isa/error.h"
#include "isa/printer.h"

namespace heddle::frontend {
namespace {

void addStage(const char* name, size_t bytes, const std::function<void()>& stage) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) stage();
    state.SetBytesProcessed(static_cast<int64_t>(state.iterations() * bytes));
  })->Unit(benchmark::kMillisecond);
}

void sliceOfAddress(benchmark::State& state) {
  const CompiledExpression slice(
      Expression::parse("(address floordiv 4096 xor address floordiv 128) mod 80"), {"address"});
  int64_t address = 0;
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(slice(address += 32));
}
BENCHMARK(sliceOfAddress);

void measure(const std::string& path) {
  const std::string text = isa::readFile(path);
  const auto module = parseOrThrow(text, path);
  const ReadResult records = read(text, path);
  const std::string packed = pack(records.syntax, *records.source);
  addStage("check", text.size(), [&] { check(text, path); });
  addStage("parse", text.size(), [&] { parse(text, path); });
  addStage("parseLazily", text.size(), [&] { parse(text, path, {.lazyBodies = true}); });
  addStage("parsePacked", text.size(), [&] { parse(packed, path); });
  addStage("print", text.size(), [&] { print(*module); });
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace heddle::frontend

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    std::fputs("usage: parser_benchmark [benchmark options] FILE.ptx\n", stderr);
    return 2;
  }
  try {
    heddle::frontend::measure(argv[1]);
  } catch (const heddle::InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
