#include "tools/experiments/plan/point_planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "sim/cuda/run_program.h"
#include "sim/io/environment.h"
#include "sim/io/installation.h"
#include "sim/io/quantity.h"
#include "sim/timing/policies/registry.h"
#include "sim/workload/manifest.h"
#include "sim/workload/nvcc.h"
#include "sim/workload/params.h"
#include "tools/experiments/files.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

namespace fs = std::filesystem;

// Options that a suite or a sweep gives each run itself, and what to write in their place.
const std::map<std::string, std::string> kReservedOptions = {
    {"--config", "use 'configs'"},
    {"--set", "use 'set' in an entry of 'configs'"},
    {"--plugin", "use 'plugins'"},
    {"--param", "use 'params'"},
    {"--threads", "use --jobs"},
    {"--stats", "each run's statistics are in the store"},
    {"--save-in", "each run's files are in the store"},
    {"--engine", "the lexer runs on the simulated GPU"},
    {"--", "use 'args'"}};

// What follows an option's '=', or else the whole word.
std::string valueIn(const std::string& word) { return word.substr(word.find('=') + 1); }

std::vector<std::string> includeFolders(const std::vector<std::string>& flags,
                                        const fs::path& base) {
  std::vector<std::string> folders;
  for (size_t i = 0; i < flags.size(); ++i) {
    for (const std::string_view option : {"-I", "--include-path", "-isystem", "--system-include"}) {
      if (!flags[i].starts_with(option)) continue;
      std::string listed = valueIn(flags[i].substr(option.size()));
      if (listed.empty() && i + 1 < flags.size()) listed = flags[i + 1];
      std::ranges::replace(listed, ',', '\n');
      for (const std::string& folder : linesOf(listed)) folders.push_back(base / folder);
    }
  }
  return folders;
}

std::vector<std::string> filesIn(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return files;
}

bool staysInside(const fs::path& path) {
  return path.is_relative() && std::find(path.begin(), path.end(), "..") == path.end();
}

// A shipped spec's name comes before a file's, as for `heddle lex`.
bool isSpecFile(const std::string& spec) {
  return std::ranges::count(sim::shippedYamlFiles("specs"), spec) == 0;
}

void addCompiler(Fingerprint& hash, const std::string& compiler) {
  hash.addFile(compiler);
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH"}) {
    hash.add(sim::environmentValue(name));
  }
}

std::vector<std::string> cudaLibraries() {
  std::vector<std::string> found;
  for (const auto& entry : fs::directory_iterator(sim::cudaLibraryFolder())) {
    const bool isLibrary = entry.path().filename().native().find(".so") != std::string::npos;
    if (isLibrary && entry.is_regular_file()) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

// A program that is missing from a folder where Ninja builds has most likely not been built yet.
std::string whyMissing(const fs::path& program) {
  for (fs::path folder = program.lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (!isFile(folder / "build.ninja")) continue;
    return fmt::format("there is no such program; build it with: {}",
                       shellCommand({"ninja", "-C", fs::proximate(folder)}));
  }
  return "there is no such program";
}

// Works out a point's command and, in step with that, its hash.
class Planner {
 public:
  Planner(const Workload& workload, Params params, const Store& store, Fingerprint::Cache& cache)
      : root_(workload.root()),
        node_(workload.node()),
        kind_(workload.kind()),
        params_(std::move(params)),
        folder_(fs::absolute(*node_.file).parent_path()),
        store_(store),
        cache_(cache),
        hash_(cache) {}

  Point plan() {
    hash_.addFile(heddlePath());
    hash_.add(kind_);
    const bool readsText = kind_ == "lex" || kind_ == "parse";
    task_.command = {readsText ? kind_ : "run"};
    for (const std::string& plugin : sim::loadedPlugins()) {
      hash_.addFile(plugin);
      task_.command.insert(task_.command.end(), {"--plugin", plugin});
    }
    if (!readsText) addOptions(root_);
    addOptions(node_);
    if (kind_ == "manifest") addManifest();
    if (kind_ == "program" || kind_ == "source") addProgram();
    if (readsText) addText();
    addSurroundings();
    addCheck();
    // A listing would also compute the payloads, which no one asked to time.
    if (readsText && !task_.check.checksOutput()) task_.command.emplace_back("--count");
    task_.inputs = hash_.files();
    point_.id = hash_.id();
    return std::move(point_);
  }

 private:
  std::string text(const YamlNode& node) const { return substitute(node, params_); }
  std::string beside(const std::string& path) const { return folder_ / path; }

  std::vector<std::string> texts(const YamlNode& node, const char* key) const {
    std::vector<std::string> found;
    for (const YamlNode& item : itemsOf(node, key)) found.push_back(text(item));
    return found;
  }

  // This is for a command line, where "1 2" could mean one word or two.
  std::vector<std::string> words(const YamlNode& node, const char* key) const {
    const YamlNode* given = node.find(key);
    if (given && given->text.find(' ') != std::string::npos) {
      given->fail(fmt::format("'{}' needs a list with an item for each word, such as [a, b]", key));
    }
    return texts(node, key);
  }

  // Returns its absolute path.
  std::string addFile(const YamlNode& where, const std::string& written) {
    sim::at(where, "", [&] { hash_.addFile(beside(written)); });
    return beside(written);
  }

  void addOptions(const YamlNode& owner) {
    hash_.add(words(owner, "options"));
    for (const YamlNode& option : itemsOf(owner, "options")) {
      std::string word = text(option);
      const std::string name = word.substr(0, word.find('='));
      if (const auto reserved = kReservedOptions.find(name); reserved != kReservedOptions.end()) {
        option.fail(fmt::format("'{}' cannot be among the options: {}", name, reserved->second));
      }
      if (name == "--spec" && name != word) {
        task_.command.push_back(name);
        word = valueIn(word);
      }
      if (task_.command.back() == "--spec" && isSpecFile(word)) word = addFile(option, word);
      task_.command.push_back(word);
    }
  }

  void addManifest() {
    const YamlNode& node = *node_.find("manifest");
    const std::string path = addFile(node, node.scalar());
    std::vector<YamlNode> overrides;
    for (const auto& [name, value] : params_) {
      overrides.push_back(value);
      task_.command.insert(task_.command.end(), {"--param", name + "=" + value.scalar()});
    }
    task_.command.insert(task_.command.end(), {"--save-in", ".", path});
    const sim::ManifestInputs inputs = sim::inspectManifest(path, overrides);
    // The value is hashed, so a new axis reuses the results that were made with its default.
    for (const auto& [name, value] : inputs.params) hash_.add(fmt::format("{}={}", name, value));
    for (const std::string& array : inputs.arrays) addFile(node, array);
    addFile(node, inputs.module);
    if (!sim::lowerCase(inputs.module).ends_with(".cu")) return;
    hash_.addSource(inputs.module);
    addCompiler(hash_, sim::at(node, "", [&] { return sim::findNvcc(inputs.module); }));
  }

  void addProgram() {
    for (const std::string& library : cudaLibraries()) hash_.addFile(library);

    task_.command.insert(task_.command.end(), {"--", kind_ == "source" ? build() : findProgram()});
    hash_.add(words(node_, "args"));
    for (const YamlNode& argument : itemsOf(node_, "args")) {
      const std::string word = text(argument);
      const std::string path = isFile(beside(word)) ? word : valueIn(word);
      const std::string lead = word.substr(0, word.size() - path.size());
      task_.command.push_back(isFile(beside(path)) ? lead + addInput(argument, path) : word);
    }
  }

  std::string findProgram() {
    const YamlNode& node = *node_.find("program");
    const std::string name = text(node);
    std::optional<std::string> path = sim::findExecutable(beside(name));
    if (!path && name.find('/') == std::string::npos) path = sim::findExecutable(name);
    if (!path) {
      node.fail(fmt::format("cannot run '{}': {}", name,
                            name.ends_with(".cu")      ? "give a source file as 'source'"
                            : pathExists(beside(name)) ? "it is not an executable file"
                                                       : whyMissing(beside(name))));
    }
    return addFile(node, *path);
  }

  // Returns where the program will be.
  std::string build() {
    const YamlNode& node = *node_.find("source");
    const std::vector<std::string> flags = words(node_, "nvcc");
    const std::vector<std::string> folders = includeFolders(flags, folder_);
    Build build{.folder = folder_, .flags = {"-O2", "-cudart", "shared"}};
    build.flags.insert(build.flags.end(), flags.begin(), flags.end());
    Fingerprint hash(cache_);
    hash.add(build.flags);
    for (const YamlNode& source : itemsOf(node_, "source")) {
      build.sources.push_back(beside(text(source)));
      sim::at(source, "", [&] { hash.addSource(build.sources.back(), folders); });
      sim::at(source, "", [&] { sim::includeLine(build.sources.back()); });
    }
    if (build.sources.empty()) node.fail("'source' needs a file");
    for (const std::string& flag : flags) {
      if (isFile(beside(valueIn(flag)))) hash.addSource(beside(valueIn(flag)), folders);
    }
    for (const YamlNode& input : itemsOf(node_, "inputs")) {
      for (const std::string& file : filesOf(input)) {
        sim::at(input, "", [&] { hash.addFile(beside(file)); });
      }
    }
    build.compiler = sim::at(node, "", [&] { return sim::findNvcc(build.sources.front()); });
    addCompiler(hash, build.compiler);
    build.id = hash.id();
    build.inputs = hash.files();
    hash_.add(build.id);
    point_.build = std::make_shared<const Build>(std::move(build));
    return store_.program(point_.build->id) + "/program";
  }

  void addText() {
    const YamlNode& node = *node_.find(kind_);
    std::string path = addFile(node, text(node));
    const YamlNode* repeat = node_.find("repeat");
    const uint64_t times = repeat ? readWhole(*repeat, text(*repeat), 1, uint64_t{1} << 32) : 1;
    hash_.add(std::to_string(times));
    point_.textBytes = fs::file_size(path) * times;
    if (times > 1) {
      task_.copies.push_back({path, fs::path(path).filename(), times});
      path = "./" + task_.copies.back().to;
    }
    task_.command.insert(task_.command.end(), {"--engine", "sim", path});
  }

  std::vector<std::string> filesOf(const YamlNode& input) const {
    const std::string path = text(input);
    std::error_code reportedOnReading;
    if (!fs::is_directory(beside(path), reportedOnReading)) return {path};
    if ((store_.folder() + "/").starts_with((fs::canonical(beside(path)) / "").native())) {
      input.fail(fmt::format("'{}' cannot be an input, since the store is in it", path));
    }
    std::vector<std::string> files = filesIn(beside(path));
    for (std::string& file : files) file = fs::path(path) / file;
    return files;
  }

  // Returns the path by which the run finds it. A copy keeps a program that writes to the file from
  // spoiling it for the user and for other points.
  std::string addInput(const YamlNode& where, const std::string& written) {
    hash_.add(written);
    std::string path = addFile(where, written);
    if (!staysInside(written)) return path;
    task_.copies.push_back({path, written});
    return written;
  }

  void addSurroundings() {
    for (const YamlNode& input : itemsOf(node_, "inputs")) {
      for (const std::string& file : filesOf(input)) addInput(input, file);
    }
    for (const YamlNode& variable : entriesOf(node_, "env")) {
      task_.environment.push_back(variable.key + "=" + text(variable));
    }
    hash_.add(task_.environment);
    for (const YamlNode* owner : {&root_, &node_}) {
      if (const YamlNode* timeout = owner->find("timeout")) task_.timeout = readDuration(*timeout);
    }
  }

  void addCheck() {
    Check& check = task_.check;
    if (const YamlNode* expect = node_.find("expect")) {
      if (const YamlNode* status = expect->find("status")) {
        check.status = static_cast<int>(readWhole(*status, text(*status), 0, 255));
      }
      check.outputHas = texts(*expect, "output_has");
      if (const YamlNode* file = expect->find("output_is")) {
        check.outputIs = addFile(*file, text(*file));
      }
      check.refusals = texts(*expect, "refusals");
      if (const YamlNode* launches = expect->find("launches")) {
        check.launches = readWhole(*launches, text(*launches), 0, UINT64_MAX);
      }
    }
    hash_.add(std::to_string(check.status));
    hash_.add(check.outputHas);
    hash_.add(check.refusals);
    hash_.add(check.launches ? std::to_string(*check.launches) : "");
  }

  const YamlNode& root_;
  const YamlNode& node_;
  const std::string& kind_;
  Params params_;
  fs::path folder_;
  const Store& store_;
  Fingerprint::Cache& cache_;
  Fingerprint hash_;
  Point point_;
  Task& task_ = point_.task;
};

}  // namespace

Point planWorkload(const Workload& workload, Params params, const Store& store,
                   Fingerprint::Cache& cache) {
  return Planner(workload, std::move(params), store, cache).plan();
}

Point placeOnGpu(Point point, std::shared_ptr<const Gpu> gpu) {
  point.id = digestOfText(point.id + gpu->digest);
  point.gpu = std::move(gpu);
  return point;
}

}  // namespace heddle::experiments
