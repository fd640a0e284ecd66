#include "sim/io/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "isa/error.h"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;  // as Linux has it

[[noreturn]] void cannotWrite(const std::string& path, int error = errno) {
  throw InputError("cannot write '" + path + "': " + std::strerror(error));
}

// Throws if the path holds something that must not be replaced.
bool isStream(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || path.empty() || path.ends_with('/')) cannotWrite(path);
    return false;
  }
  if (S_ISDIR(status.st_mode)) cannotWrite(path, EISDIR);
  if (::access(path.c_str(), W_OK) != 0) cannotWrite(path);
  // A descriptor's name may lead to a file that the shell is appending to.
  return !S_ISREG(status.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

}  // namespace

void OutputFile::checkWritable(const std::string& path) {
  if (!isStream(path)) const OutputFile trial(path);
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (isStream(path_)) {
    file_ = std::fopen(path_.c_str(), "ae");
  } else {
    target_ = resolvePath(path_);
    for (unsigned attempt = 0; attempt == 0 || (!file_ && errno == EEXIST); ++attempt) {
      temporary_ = fs::path(target_).replace_filename(".heddle-" + std::to_string(::getpid()) +
                                                      "-" + std::to_string(attempt));
      file_ = std::fopen(temporary_.c_str(), "wxe");
    }
    struct stat replaced{};
    if (file_ && ::stat(target_.c_str(), &replaced) == 0) ::fchmod(fileno(file_), replaced.st_mode);
  }
  if (!file_) cannotWrite(path_);
  std::setvbuf(file_, buffer_.get(), _IOFBF, kBufferBytes);
}

OutputFile::~OutputFile() {
  if (file_) std::fclose(file_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) cannotWrite(path_);
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) cannotWrite(path_);
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) cannotWrite(path_);
  temporary_.clear();
}

std::string resolvePath(const std::string& path) {
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  // weakly_canonical stops at a link to a file that is yet to be written.
  for (int links = 0; links < kMostLinks && fs::is_symlink(resolved, error); ++links) {
    resolved = resolved.parent_path() / fs::read_symlink(resolved, error);
  }
  resolved = fs::weakly_canonical(resolved, error);
  return error ? path : resolved.string();
}

bool isSameFile(const std::string& first, const std::string& second) {
  return resolvePath(first) == resolvePath(second);
}

}  // namespace heddle::sim
