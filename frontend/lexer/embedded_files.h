#pragma once

#include <string_view>

namespace heddle::frontend {

// Returns a file that the build put into the library, by its name without folders: a shipped spec,
// the kernels' PTX, or a source that lexgen copies. The text is null-terminated, and is empty if
// there is no such file.
std::string_view embeddedFile(std::string_view name);

}  // namespace heddle::frontend
