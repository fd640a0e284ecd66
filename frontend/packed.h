#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "frontend/syntax/result.h"
#include "frontend/syntax/syntax.h"
#include "isa/diagnostic.h"

// A packed module is a module's syntax records in binary, so it goes through check and emit like
// text. docs/frontend.md has the layout.
namespace heddle::frontend {

bool isPacked(std::string_view contents);

std::string pack(const syntax::Module& module, const isa::SourceFile& source);

// Fills `module`, and gives a source with the lines of the original text. `fileName` is the packed
// file's.
Result<std::shared_ptr<isa::SourceFile>> unpack(std::string_view bytes, const std::string& fileName,
                                                syntax::Module& module,
                                                std::vector<isa::Diagnostic>& diagnostics);

}  // namespace heddle::frontend
