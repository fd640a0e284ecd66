#pragma once

#include <string>

namespace heddle::experiments {

bool pathExists(const std::string& path);
bool isFile(const std::string& path);

// These throw an InputError that names the path. A file is written whole or not at all.
void makeFolder(const std::string& path);
void writeFile(const std::string& path, const std::string& contents);

}  // namespace heddle::experiments
