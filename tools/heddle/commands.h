#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/model/config.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

// A subcommand is one file with a Command and its Registration:
//
//   class Count : public Command {
//     void declare(Options& options) override { options.value("FILE", file_, "PTX").required(); }
//     int run() override { ...; return kSuccess; }
//     std::string file_;
//   };
//   const Registration<Count> kCount{"count", "Count a module's kernels"};
//
// Only command_line.cc includes CLI11, which is slow to compile.
namespace heddle::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kRejected = 1;    // also from a thrown InputError
inline constexpr int kWrongUsage = 2;  // also from a thrown UsageError
inline constexpr int kFault = 3;       // also from a thrown sim::KernelFault

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}
  Option& required();
  Option& oneOf(const std::vector<std::string>& choices);
  Option& between(uint64_t least, uint64_t most);
  // What the help calls the value, such as "FILE.json".
  Option& shownAs(const std::string& placeholder);

 private:
  CLI::Option* option_;
};

// `names` is "--stats", "-o,--output", or "FILE" for a positional argument. A target keeps its
// initial value unless the option is given.
class Options {
 public:
  Options(CLI::App& app, std::optional<std::vector<std::string>>*& afterDashes)
      : app_(app), afterDashes_(afterDashes) {}

  void flag(const std::string& names, bool& target, const std::string& help);
  Option value(const std::string& names, std::string& target, const std::string& help);
  Option value(const std::string& names, uint64_t& target, const std::string& help);
  // An option that may be repeated, or any number of positional arguments.
  Option values(const std::string& names, std::vector<std::string>& target,
                const std::string& help);
  // Takes all that follows "--", unparsed.
  void afterDashes(std::optional<std::vector<std::string>>& target) { afterDashes_ = &target; }
  // Shown at the end of the help.
  void footer(const std::string& text);

 private:
  CLI::App& app_;
  std::optional<std::vector<std::string>>*& afterDashes_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  // Returns the exit status. Standard output is flushed and checked afterwards.
  virtual int run() = 0;
};

struct CommandEntry {
  std::string name;  // "config show" is a subcommand of "config"
  std::string summary;
  std::function<std::unique_ptr<Command>()> make;  // empty for a group of subcommands
};

void registerCommand(CommandEntry entry);

template <class CommandType>
struct Registration {
  Registration(const char* name, const char* summary) {
    registerCommand({name, summary, [] { return std::make_unique<CommandType>(); }});
  }
};

struct GroupRegistration {
  GroupRegistration(const char* name, const char* summary) { registerCommand({name, summary, {}}); }
};

// [--plugin FILE.so]...
class PluginOptions {
 public:
  void declare(Options& options);
  void load() const;
  bool empty() const { return paths_.empty(); }

 private:
  std::vector<std::string> paths_;
};

// CONFIG: [--config NAME|FILE.yaml] [--set KEY=VALUE]... [--plugin FILE.so]...
class ConfigOptions {
 public:
  void declare(Options& options);
  sim::GpuConfig load() const;
  bool areDefault() const {
    return nameOrFile_ == "h100" && overrides_.empty() && plugins_.empty();
  }
  // Gives the config and the plugins, which no output may overwrite. Call `load` first.
  std::vector<std::string> inputs() const;

 private:
  std::string nameOrFile_ = "h100";
  std::vector<std::string> overrides_;
  PluginOptions plugins_;
};

// On standard error, as for an exception that ends the command.
void printError(const std::string& message);

// Parses the arguments and runs the chosen command. Wrong usage is a UsageError.
int runCommandLine(std::vector<std::string> arguments, bool onlyParse = false);

}  // namespace heddle::cli
