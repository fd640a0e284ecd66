// A build step: prints PTX's tables as C++, so that no run has to compile the spec.

#include <fmt/core.h>

#include "frontend/lexer/generator/compile.h"
#include "frontend/lexer/generator/table_source.h"
#include "isa/error.h"

int main(int argc, char** argv) {
  using namespace heddle::frontend;
  if (argc != 2) {
    fmt::print(stderr, "usage: bake_ptx_tables SPEC.yaml\n");
    return 2;
  }
  try {
    const CompiledSpec compiled = compileSpec(readSpecFile(argv[1]));
    for (const std::string& warning : compiled.warnings) fmt::print(stderr, "{}\n", warning);
    fmt::print("#include \"frontend/lexer/tables/tables.h\"\nnamespace heddle::frontend {{\n{}}}\n",
               tablesAsSource(compiled.tables, "makePtxTables"));
    return compiled.warnings.empty() ? 0 : 1;
  } catch (const heddle::InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
