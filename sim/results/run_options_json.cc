// RunOptions as JSON, which `heddle run` hands to the CUDA libraries in the program that it starts.
#include <charconv>
#include <nlohmann/json.hpp>

#include "isa/error.h"
#include "sim/config/keys.h"
#include "sim/results/run_options.h"
#include "sim/timing/policies/registry.h"

namespace heddle::sim {
namespace {

using Json = nlohmann::ordered_json;

// The report's path and the observers are of no use to another process.
void forEachOption(auto& options, const auto& visit) {
  visit("config", options.config);
  visit("functional", options.functional);
  visit("threads", options.threads);
  visit("lexer", options.lexer);
  visit("flush_caches", options.flushCaches);
  visit("check", options.check);
  visit("sample", options.sample);
  visit("skip_tensor_math", options.skipTensorMath);
  visit("max_cycles", options.maxCycles);
  visit("any_ptx", options.anyPtx);
  visit("overrun_bytes", options.overrunBytes);
  visit("timed_kernels", options.timedKernels);
  visit("timed_launches", options.timedLaunches);
  visit("time_first", options.timeFirst);
  visit("stop_after", options.stopAfter);
  visit("stats", options.statsPath);
  visit("profile", options.profile);
  visit("trace", options.trace.path);
  visit("trace_detail", options.trace.detail);
  visit("trace_sms", options.trace.sms);
  visit("trace_launches", options.trace.launches);
  visit("trace_events", options.trace.maxEvents);
  visit("journal", options.journal);
  visit("incident_log", options.incidentLog);
}

// JSON's strings must be UTF-8, but a path or a pattern may hold any bytes. So each byte travels as
// the character of the same number, which takes two bytes of UTF-8 from 0x80 on.
std::string bytesAsCharacters(const std::string& bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xc0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return text;
}

std::string charactersAsBytes(const std::string& text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const unsigned char first = text[i];
    bytes += static_cast<char>(first >= 0x80 ? first << 6 | (text[++i] & 0x3f) : first);
  }
  return bytes;
}

Json toJson(const auto& number) { return number; }
void fromJson(const Json& json, auto& number) { json.get_to(number); }

Json toJson(const std::string& bytes) { return bytesAsCharacters(bytes); }
void fromJson(const Json& json, std::string& bytes) { bytes = charactersAsBytes(json); }

Json toJson(const std::optional<uint64_t>& number) { return number ? Json(*number) : Json(); }
void fromJson(const Json& json, std::optional<uint64_t>& number) {
  if (!json.is_null()) number = json.get<uint64_t>();
}

Json toJson(const NumberRange& range) { return {{"first", range.first}, {"last", range.last}}; }
void fromJson(const Json& json, NumberRange& range) { range = {json.at("first"), json.at("last")}; }

template <class T>
Json toJson(const std::vector<T>& list) {
  Json json = Json::array();
  for (const T& item : list) json.push_back(toJson(item));
  return json;
}
template <class T>
void fromJson(const Json& json, std::vector<T>& list) {
  for (const Json& item : json) fromJson(item, list.emplace_back());
}

// The config travels as its tree, packed into one string, since parsing it as YAML or as JSON takes
// longer than simulating a small kernel. A node is its kind, key and text, and then its children.
void pack(const YamlNode& node, std::string& packed) {
  const auto addNumber = [&](size_t number) { packed.append(std::to_string(number)) += ' '; };
  addNumber(static_cast<size_t>(node.kind));
  for (const std::string* word : {&node.key, &node.text}) {
    addNumber(word->size());
    packed += *word;
  }
  addNumber(node.children.size());
  for (const YamlNode& child : node.children) pack(child, packed);
}
void unpack(std::string_view& packed, YamlNode& node) {
  const auto takeNumber = [&] {
    size_t number = 0;
    const char* end = std::from_chars(packed.begin(), packed.end(), number).ptr;
    packed = packed.substr(end - packed.begin() + 1);
    return number;
  };
  node.kind = static_cast<YamlNode::Kind>(takeNumber());
  for (std::string* word : {&node.key, &node.text}) {
    const size_t size = takeNumber();
    *word = packed.substr(0, size);
    packed = packed.substr(size);
  }
  node.children.resize(takeNumber(), {.file = node.file});
  for (YamlNode& child : node.children) unpack(packed, child);
}

Json toJson(const GpuConfig& config) {
  std::string packed;
  pack(configToTree(config), packed);
  return toJson(packed);
}
void fromJson(const Json& json, GpuConfig& config) {
  const std::string packed = charactersAsBytes(json);
  std::string_view rest = packed;
  YamlNode tree{.file = std::make_shared<const std::string>("config")};
  unpack(rest, tree);
  config = configFromTree(tree);
}

}  // namespace

std::string serialize(const RunOptions& options) {
  Json json{{"version", HEDDLE_VERSION}, {"plugins", toJson(loadedPlugins())}};
  forEachOption(options, [&](const char* key, const auto& value) { json[key] = toJson(value); });
  return json.dump();
}

RunOptions deserializeRunOptions(const std::string& text) {
  constexpr const char* kForeign = "the run's options did not come from heddle " HEDDLE_VERSION;
  try {
    const Json json = Json::parse(text);
    if (json.at("version") != HEDDLE_VERSION) throw InputError(kForeign);
    std::vector<std::string> plugins;
    fromJson(json.at("plugins"), plugins);
    for (const std::string& plugin : plugins) loadPlugin(plugin);
    RunOptions options;
    forEachOption(options, [&](const char* key, auto& value) { fromJson(json.at(key), value); });
    return options;
  } catch (const Json::exception&) {
    throw InputError(kForeign);
  }
}

}  // namespace heddle::sim
