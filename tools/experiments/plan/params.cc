#include "tools/experiments/plan/params.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace heddle::experiments {
namespace {

constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

std::string expand(const YamlNode& node,
                   const std::function<std::string(const std::string&)>& valueOf) {
  const std::string& text = node.scalar();
  std::string result;
  for (size_t at = 0; at < text.size();) {
    if (text[at] != '$' || text[at + 1] == '$') {
      result += text[at];
      at += text[at] == '$' ? 2 : 1;
      continue;
    }
    const bool braced = text[at + 1] == '{';
    const size_t start = at + (braced ? 2 : 1);
    const size_t end = std::min(text.find_first_not_of(kNameCharacters, start), text.size());
    if (end == start || (braced && text[end] != '}')) {
      node.fail("expected $name or ${name}; write $$ for a dollar sign");
    }
    result += valueOf(text.substr(start, end - start));
    at = end + (braced ? 1 : 0);
  }
  return result;
}

}  // namespace

std::string substitute(const YamlNode& node, const Params& params) {
  return expand(node, [&](const std::string& name) {
    if (const auto param = params.find(name); param != params.end()) return param->second.scalar();
    std::vector<std::string_view> names;
    names.reserve(params.size());
    for (const auto& known : params) names.emplace_back(known.first);
    node.fail(fmt::format("'{}' is not a param{} (write $$ for a dollar sign)", name,
                          suggest(name, names)));
  });
}

void addNamesUsed(const YamlNode& node, std::vector<std::string>& names) {
  for (const YamlNode& child : node.children) addNamesUsed(child, names);
  if (node.kind != YamlNode::Kind::Scalar) return;
  expand(node, [&](const std::string& name) { return names.emplace_back(name); });
}

}  // namespace heddle::experiments
