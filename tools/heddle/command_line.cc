#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <map>

#include "tools/heddle/commands.h"
#include "tools/heddle/syntax.h"

namespace heddle::cli {
namespace {

// Filled before main starts. Sorted by name, so a group comes before its subcommands.
std::map<std::string, CommandEntry>& commandEntries() {
  static std::map<std::string, CommandEntry> entries;
  return entries;
}

struct DeclaredCommand {
  CLI::App* app = nullptr;
  std::unique_ptr<Command> command;
  std::optional<std::vector<std::string>>* afterDashes = nullptr;
};

// Declaring every command's options takes a tenth of a short run. So if `first` names a command or
// a group, the others get none.
std::map<std::string, DeclaredCommand> declareCommands(CLI::App& root,
                                                       const std::string& first = "") {
  root.name("heddle");
  root.description("A cycle-level GPU simulator for PTX kernels and CUDA programs");
  root.set_version_flag("--version", "heddle " HEDDLE_VERSION);
  root.require_subcommand(0, 1);
  std::map<std::string, DeclaredCommand> commands;
  for (const auto& [name, entry] : commandEntries()) {
    const size_t space = name.find(' ');
    const bool isNeeded = name.substr(0, space) == first || !commandEntries().contains(first);
    CLI::App* parent = space == std::string::npos ? &root : commands.at(name.substr(0, space)).app;
    DeclaredCommand& declared = commands[name];
    declared.app = parent->add_subcommand(name.substr(space + 1), entry.summary);
    if (!entry.make || !isNeeded) continue;
    declared.command = entry.make();
    Options options(*declared.app, declared.afterDashes);
    declared.command->declare(options);
  }
  return commands;
}

CommandSyntax syntaxOf(CLI::App& app) {
  CommandSyntax syntax{.summary = app.get_description()};
  for (CLI::Option* option : app.get_options()) {
    OptionSyntax& described = syntax.options.emplace_back();
    described.help = option->get_description();
    described.takesValue = option->get_items_expected_max() > 0;
    if (option->get_positional()) described.names.push_back(option->get_name(true));
    for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
    // Option::oneOf shows its choices as a|b|c, and a placeholder has capitals.
    const std::string shown = option->get_type_name();
    if (shown == CLI::detail::to_lower(shown) && !shown.empty()) {
      described.choices = CLI::detail::split(shown, '|');
    }
  }
  return syntax;
}

// CLI11's own conversion would take "-1" for 2^64 - 1 and "010" for 8.
std::optional<uint64_t> decimal(const std::string& text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

Option& Option::required() {
  option_->required();
  return *this;
}

Option& Option::oneOf(const std::vector<std::string>& choices) {
  const std::string listed = CLI::detail::join(choices, "|");
  option_->type_name(listed)->check([=](const std::string& text) {
    const bool known = std::ranges::find(choices, text) != choices.end();
    return known ? std::string() : "'" + text + "' is not one of " + listed;
  });
  return *this;
}

Option& Option::between(uint64_t least, uint64_t most) {
  option_->check([=](const std::string& text) {
    const auto number = decimal(text);
    if (number && *number >= least && *number <= most) return std::string();
    return text + " is not from " + std::to_string(least) + " to " + std::to_string(most);
  });
  return *this;
}

Option& Option::shownAs(const std::string& placeholder) {
  option_->type_name(placeholder);
  return *this;
}

void Options::flag(const std::string& names, bool& target, const std::string& help) {
  app_.add_flag_callback(names, [&target] { target = true; }, help);
}

Option Options::value(const std::string& names, std::string& target, const std::string& help) {
  const auto store = [&target](const CLI::results_t& results) {
    target = results.front();
    return true;
  };
  // An unset shell variable would otherwise pass for an option that was left out.
  CLI::Option* option = app_.add_option(names, CLI::callback_t(store), help);
  return Option(option->check([](const std::string& text) {
    return std::string(text.empty() ? "the value is empty" : "");
  }));
}

Option Options::value(const std::string& names, uint64_t& target, const std::string& help) {
  const auto store = [&target](const CLI::results_t& results) {
    target = *decimal(results.front());
    return true;
  };
  CLI::Option* option = app_.add_option(names, CLI::callback_t(store), help);
  return Option(option->type_name("N")->check([](const std::string& text) {
    return decimal(text) ? std::string() : "'" + text + "' is not a whole number";
  }));
}

Option Options::values(const std::string& names, std::vector<std::string>& target,
                       const std::string& help) {
  const auto store = [&target](const CLI::results_t& results) {
    target = results;
    return true;
  };
  CLI::Option* option = app_.add_option(names, CLI::callback_t(store), help)->take_all();
  if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
  return Option(option);
}

void Options::footer(const std::string& text) { app_.footer(text); }

void registerCommand(CommandEntry entry) {
  std::string name = entry.name;
  commandEntries().emplace(std::move(name), std::move(entry));
}

std::map<std::string, CommandSyntax> describeCommands() {
  CLI::App root;
  std::map<std::string, CommandSyntax> described;
  for (const auto& [name, declared] : declareCommands(root)) {
    described["heddle " + name] = syntaxOf(*declared.app);
  }
  described["heddle"] = syntaxOf(root);
  return described;
}

int runCommandLine(std::vector<std::string> arguments, bool onlyParse) {
  CLI::App root;
  std::map<std::string, DeclaredCommand> commands =
      declareCommands(root, arguments.empty() ? "" : arguments.front());

  const auto first = arguments.empty() ? commands.end() : commands.find(arguments.front());
  const auto dashes = std::ranges::find(arguments, "--");
  if (first != commands.end() && first->second.afterDashes && dashes != arguments.end()) {
    first->second.afterDashes->emplace(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }

  std::string chosen = "heddle";
  const auto seeHelp = [&](const std::string& message) {
    for (const auto& [name, declared] : commands) {
      if (declared.app->parsed()) chosen = "heddle " + name;
    }
    return UsageError(message + "\nSee '" + chosen + " --help'.");
  };
  try {
    std::ranges::reverse(arguments);
    root.parse(arguments);
  } catch (const CLI::Success& helpOrVersion) {
    if (onlyParse) throw UsageError("--help runs nothing");
    return root.exit(helpOrVersion);
  } catch (const CLI::ParseError& error) {
    throw seeHelp(error.what());
  }
  if (onlyParse) return kSuccess;
  for (const auto& [name, declared] : commands) {
    if (!declared.command || !declared.app->parsed()) continue;
    try {
      return declared.command->run();
    } catch (const UsageError& error) {
      throw seeHelp(error.what());
    }
  }
  throw seeHelp("a command is needed");
}

}  // namespace heddle::cli
