#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/parse.h"
#include "frontend/syntax/syntax.h"

// For a tool that stands between read and check.
namespace heddle::frontend {

struct ReadResult {
  std::shared_ptr<isa::SourceFile> source;  // holds the text that the names are in
  syntax::Module syntax;                    // all that could be read
  std::vector<isa::Diagnostic> diagnostics;
};

// Why this cannot be PTX text at all: it is UTF-16, binary or too large. Read asks this first.
std::optional<isa::Diagnostic> refuseText(std::string_view text);

// Reads text or a packed module whole, and runs the options' syntax passes.
ReadResult read(std::string contents, std::string fileName, const ParseOptions& options = {});

// Checks and emits, and runs the options' IR passes. The result has read's diagnostics too.
ParseResult checkAndEmit(ReadResult& read, const ParseOptions& options = {});

}  // namespace heddle::frontend
