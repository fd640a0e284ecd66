#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace heddle::sim {

// A file that is written whole or not at all: its path changes only in `commit`. Devices and pipes
// are written directly. Failures are InputErrors that name the path.
class OutputFile {
 public:
  // Throws what the constructor would, and leaves nothing behind.
  static void checkWritable(const std::string& path);

  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  static constexpr size_t kBufferBytes = 64 << 10;

  std::string path_;
  std::string target_;     // behind any symbolic link
  std::string temporary_;  // empty if the path is written directly
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  FILE* file_ = nullptr;
};

// The one name of the file that a path leads to, which need not exist yet.
std::string resolvePath(const std::string& path);
bool isSameFile(const std::string& first, const std::string& second);

}  // namespace heddle::sim
