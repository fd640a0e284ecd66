#include "tools/experiments/run/store.h"

#include <fmt/core.h>

#include <filesystem>

#include "frontend/yaml/yaml.h"
#include "isa/error.h"
#include "sim/io/output_file.h"
#include "tools/experiments/files.h"

namespace heddle::experiments {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kStoreFormat = 1;

// Another process may be writing the marker at this moment.
bool holdsOtherFiles(const std::string& folder) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (!entry.path().filename().native().starts_with(".heddle-")) return true;
  }
  return false;
}

}  // namespace

Store::Store(const std::string& folder) {
  std::error_code unreadable;
  folder_ = fs::weakly_canonical(fs::absolute(folder), unreadable);
  if (unreadable)
    throw InputError(fmt::format("cannot use '{}': {}", folder, unreadable.message()));
  if (folder_.size() > 1 && folder_.ends_with('/')) folder_.pop_back();
  if (holdsOtherFiles(folder_) && !pathExists(marker())) {
    throw InputError(fmt::format(
        "'{}' holds other files than Heddle's results; give --store a new or empty folder",
        folder));
  }
  if (pathExists(marker())) readYamlFile(marker()).checkFormat(kStoreFormat);
}

void Store::create() const {
  makeFolder(folder_);
  if (!pathExists(marker())) {
    writeFile(marker(),
              fmt::format("# Results of heddle suite and sweep. Deleting them costs only time.\n"
                          "format: {}\n",
                          kStoreFormat));
    writeFile(folder_ + "/.gitignore", "*\n");
  }
  for (const std::string& part :
       {point(""), result(""), failure(""), program(""), slurmBatches()}) {
    makeFolder(part);
    sim::OutputFile::checkWritable(fs::path(part) / "trial");
  }
}

void Store::publish(const std::string& folder, const std::string& place) {
  std::error_code error;
  fs::rename(folder, place, error);
  if (error && !pathExists(place)) {
    throw InputError(fmt::format("cannot write '{}': {}", place, error.message()));
  }
}

void Store::discard(const std::string& folder) {
  std::error_code error;
  fs::remove_all(folder, error);
  if (error && pathExists(folder)) {
    throw InputError(fmt::format("cannot remove '{}': {}", folder, error.message()));
  }
}

}  // namespace heddle::experiments
