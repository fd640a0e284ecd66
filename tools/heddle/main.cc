#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "sim/model/fault.h"
#include "tools/heddle/commands.h"

namespace heddle::cli {

void printError(const std::string& message) {
  std::fflush(stdout);
  // A message with a place and a severity keeps the form that editors know.
  if (message.find(": error") == std::string::npos) std::fputs("heddle: ", stderr);
  std::fwrite(message.data(), 1, message.size(), stderr);
  if (!message.ends_with('\n')) std::fputc('\n', stderr);
}

namespace {

int fail(int status, const std::string& message) {
  printError(message);
  return status;
}

// If a standard stream is closed, the next file to be opened would take its place and its output.
// These stand-ins fail just as a closed stream does, and programs do not inherit them.
void reserveStandardDescriptors() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_PATH | O_CLOEXEC);
  }
}

int run(std::vector<std::string> arguments) {
  reserveStandardDescriptors();
  try {
    const int status = runCommandLine(std::move(arguments));
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return fail(kRejected, std::string("cannot write standard output: ") + std::strerror(errno));
  } catch (const UsageError& error) {
    return fail(kWrongUsage, error.what());
  } catch (const sim::KernelFault& fault) {
    return fail(kFault, fault.what());
  } catch (const std::bad_alloc&) {
    return fail(kRejected, "out of memory");
  } catch (const std::exception& error) {
    return fail(kRejected, error.what());
  }
}

}  // namespace
}  // namespace heddle::cli

int main(int argc, char** argv) { return heddle::cli::run({argv + 1, argv + argc}); }
