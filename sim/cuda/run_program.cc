#include "sim/cuda/run_program.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "isa/error.h"
#include "sim/cuda/binary/mapped_file.h"
#include "sim/cuda/environment.h"
#include "sim/io/blocked_signals.h"
#include "sim/io/memory_file.h"

namespace heddle::sim {
namespace {

// Holds back the signals that the wait loop handles.
class HeldSignals {
 public:
  // Were SIGCHLD ignored, the program's status would be lost.
  HeldSignals() : onChild_(std::signal(SIGCHLD, SIG_DFL)) {}
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    const timespec none{};
    while (sigtimedwait(&held_.blocked(), nullptr, &none) > 0) {
    }
    std::signal(SIGCHLD, onChild_);
  }

  const sigset_t& before() const { return held_.before(); }

  ProgramEnd waitFor(pid_t program) const {
    ProgramEnd end;
    int status = 0;
    while (waitpid(program, &status, WNOHANG) == 0) {
      siginfo_t info{};
      const timespec patience{.tv_sec = 1};
      const int signal = sigtimedwait(&held_.blocked(), &info, &patience);
      if (signal <= 0 || signal == SIGCHLD) continue;
      end.interruption = signal;
      // The terminal has sent its own signals to the program already.
      if (info.si_code != SI_KERNEL) kill(program, signal);
    }
    end.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    end.status = end.signal != 0 ? 128 + end.signal : WEXITSTATUS(status);
    return end;
  }

 private:
  BlockedSignals held_{withThoseHeeded(SIGCHLD, {SIGINT, SIGQUIT, SIGTERM, SIGHUP})};
  void (*onChild_)(int);
};

std::string loaderHook() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* libraries : {HEDDLE_BUILT_LIBRARIES, HEDDLE_INSTALLED_LIBRARIES}) {
    const auto hook = (folder / libraries / "libheddle-loader.so").lexically_normal();
    if (!std::filesystem::exists(hook)) continue;
    if (hook.native().find(':') != std::string::npos) {
      throw InputError(
          fmt::format("{}: the dynamic linker cannot take a path with ':' in it", hook.native()));
    }
    return hook;
  }
  throw InputError(fmt::format("Heddle's CUDA libraries are in neither {0}/{1} nor {0}/{2}",
                               folder.native(), HEDDLE_BUILT_LIBRARIES,
                               HEDDLE_INSTALLED_LIBRARIES));
}

// Without the dynamic linker, nothing loads Heddle's libraries.
void refuseIfFullyStatic(const std::string& path) {
  const cuda::MappedFile image(path.c_str());
  const cuda::ElfFile file(image.bytes());
  if (file.section(".interp").empty() && !file.section(".nv_fatbin").empty()) {
    throw InputError(path +
                     " cannot run: it is not a dynamically linked program, so its CUDA calls "
                     "cannot be redirected. Link it as a program, without '-static'.");
  }
}

// This process's environment, in which `settings` replace their namesakes.
std::vector<std::string> environmentWith(std::vector<std::string> settings) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    bool replaced = false;
    for (const std::string& setting : settings) {
      replaced |= variable.starts_with(setting.substr(0, setting.find('=') + 1));
    }
    if (!replaced) variables.emplace_back(variable);
  }
  variables.insert(variables.end(), settings.begin(), settings.end());
  return variables;
}

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const std::vector<std::string>& command, const std::vector<std::string>& environment,
            const sigset_t& mask) {
  const std::string& name = command.front();
  const std::vector<char*> arguments = pointersTo(command);
  const std::vector<char*> variables = pointersTo(environment);
  // The child shares this process's memory until it has started the program, which spares a copy
  // and lets it leave its error here. posix_spawn could not set its signal for the parent's death.
  volatile int error = 0;
  // NOLINTBEGIN(bugprone-unsafe-functions, clang-analyzer-*)
  const pid_t program = vfork();
  if (program == 0) {
    // A test runner that kills heddle must not leave the simulation running.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execvpe(name.c_str(), arguments.data(), variables.data());
    error = errno;
    _exit(1);
  }
  // NOLINTEND(bugprone-unsafe-functions, clang-analyzer-*)
  if (program < 0) throw InputError(fmt::format("cannot start a process: {}", strerror(errno)));
  if (error == 0) return program;
  waitpid(program, nullptr, 0);
  const bool isHere = name.find('/') == std::string::npos && access(name.c_str(), X_OK) == 0;
  throw InputError(fmt::format("cannot run '{}': {}{}", name, strerror(error),
                               isHere ? fmt::format("; did you mean './{}'?", name) : ""));
}

}  // namespace

std::string cudaLibraryFolder() { return std::filesystem::path(loaderHook()).parent_path(); }

ProgramEnd runProgram(const RunOptions& options, const std::vector<std::string>& command) {
  if (command.empty()) throw InputError("there is no program to run");
  if (command.front().find('/') != std::string::npos) refuseIfFullyStatic(command.front());
  const MemoryFile optionsFile(serialize(options));
  std::string hooks = loaderHook();
  if (const char* others = std::getenv("LD_AUDIT")) {
    hooks = std::strstr(others, hooks.c_str()) != nullptr ? others : hooks + ":" + others;
  }
  // PyCUDA compiles to cubins, which keep their PTX if they have line information.
  const char* pycudaFlags = std::getenv("PYCUDA_DEFAULT_NVCC_FLAGS");
  const std::vector<std::string> environment =
      environmentWith({"LD_AUDIT=" + hooks,
                       fmt::format("PYCUDA_DEFAULT_NVCC_FLAGS={} -lineinfo",
                                   pycudaFlags != nullptr ? pycudaFlags : ""),
                       fmt::format("{}={}", cuda::kOptionsVariable, optionsFile.path()),
                       fmt::format("{}={}", cuda::kIncidentsVariable, options.incidentLog)});

  const HeldSignals signals;
  return signals.waitFor(spawn(command, environment, signals.before()));
}

}  // namespace heddle::sim
