#include "sim/results/incidents.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <unordered_set>

#include "isa/source.h"
#include "sim/io/guarded_file.h"

// An entry is a word for its process's standard error, a space, a digit for its kind, its message,
// and a null byte.
namespace heddle::sim {
namespace {

std::string standardErrorIdentity() {
  struct stat status{};
  ::fstat(STDERR_FILENO, &status);
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

}  // namespace

void logIncident(const std::string& logPath, Incident kind, std::string_view message) {
  if (logPath.empty()) return;
  while (message.ends_with('\n')) message.remove_suffix(1);
  std::string entry =
      fmt::format("{} {}{}", standardErrorIdentity(), static_cast<int>(kind), message);
  std::ranges::replace(entry, '\0', ' ');
  entry += '\0';
  GuardedFile log(logPath, O_WRONLY | O_APPEND);
  const int descriptor = log.descriptor();
  if (descriptor >= 0 && ::write(descriptor, entry.data(), entry.size()) == std::ssize(entry))
    return;
  std::fprintf(stderr, "heddle: cannot report to 'heddle run' (%s): %s\n", std::strerror(errno),
               std::string(message).c_str());
  std::fflush(stdout);
  ::_exit(1);
}

Incidents::Incidents(const std::string& logPath) {
  std::istringstream log(isa::readFile(logPath));
  const std::string ownStream = standardErrorIdentity();
  std::unordered_set<std::string> seen;
  for (std::string stream, entry;
       std::getline(log, stream, ' ') && std::getline(log, entry, '\0');) {
    if (!seen.insert(entry).second) continue;
    const int kind = entry[0] - '0';
    messages_.at(kind).push_back(entry.substr(1));
    if (stream != ownStream && static_cast<Incident>(kind) <= Incident::RefusedCode)
      printedElsewhere_.push_back(entry.substr(1));
  }
}

std::vector<std::string> Incidents::refusals() const {
  std::vector<std::string> all = (*this)[Incident::RefusedCode];
  std::ranges::copy((*this)[Incident::RefusedCall], std::back_inserter(all));
  return all;
}

}  // namespace heddle::sim
