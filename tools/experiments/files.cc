#include "tools/experiments/files.h"

#include <fmt/core.h>

#include <filesystem>

#include "isa/error.h"
#include "sim/io/output_file.h"

namespace heddle::experiments {

namespace fs = std::filesystem;

bool pathExists(const std::string& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

bool isFile(const std::string& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

void makeFolder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError(fmt::format("cannot make '{}': {}", path, error.message()));
}

void writeFile(const std::string& path, const std::string& contents) {
  sim::OutputFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace heddle::experiments
