#include "tools/experiments/profile/kernel_finder.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "sim/model/kernel_name.h"

namespace heddle::experiments {
namespace {

using Tokens = std::vector<std::string>;

bool isInWord(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80; }

// Relocatable device code gives a static kernel a prefix that depends on the build.
std::string withoutStaticPrefix(const std::string& name) {
  const size_t mangled = name.starts_with("__nv_static_") ? name.find("__Z") : std::string::npos;
  return mangled == std::string::npos ? name : name.substr(mangled + 1);
}

// Splits a signature into words and marks, without what the two demanglers write differently.
Tokens tokensOf(std::string text) {
  for (const std::string_view scope : {"(anonymous namespace)::", "<unnamed>::"}) {
    for (size_t at = 0; (at = text.find(scope, at)) != std::string::npos;)
      text.erase(at, scope.size());
  }
  Tokens tokens;
  for (auto next = text.begin(); next != text.end();) {
    const auto end = isInWord(*next) ? std::find_if_not(next, text.end(), isInWord) : next + 1;
    std::string token(std::exchange(next, end), end);
    if (token == " " || token == "const" || (token == "void" && tokens.empty())) continue;
    if (token == "true" || token == "false") token = token == "true" ? "1" : "0";
    const bool isNumber = std::isdigit(static_cast<unsigned char>(token.front())) != 0;
    if (isNumber) token.erase(token.find_last_not_of("ul") + 1);
    if ((isNumber || token == "-") && !tokens.empty() && tokens.back() == ")") {
      // What came before was a cast.
      while (!tokens.empty() && tokens.back() != "(") tokens.pop_back();
      if (!tokens.empty()) tokens.pop_back();
    }
    tokens.push_back(std::move(token));
  }
  return tokens;
}

// Takes the bracketed part from the end of the tokens, and gives it without namespaces.
std::string takeBracketed(Tokens& tokens, const char* open, const char* close) {
  if (tokens.empty() || tokens.back() != close) return "";
  std::string text;
  bool isScope = false;
  int depth = 0;
  do {
    const std::string& token = tokens.back();
    depth += (token == close) - (token == open);
    if (token != ":" && !(isScope && isInWord(token.front()))) text += token + " ";
    isScope = token == ":";
    tokens.pop_back();
  } while (depth > 0 && !tokens.empty());
  return text;
}

// Gives ever looser forms of a name. The last has no template arguments.
std::array<std::string, 6> formsOf(const std::string& name) {
  const std::string own = withoutStaticPrefix(name);
  Tokens tokens = tokensOf(sim::demangle(own));
  const std::string parameters = takeBracketed(tokens, "(", ")");
  const std::string arguments = takeBracketed(tokens, "<", ">");
  const std::string bare = tokens.empty() ? "" : tokens.back() + " ";
  std::string scoped;
  for (const std::string& token : tokens) scoped += token + " ";
  return {"exact " + own,
          "scoped signature " + scoped + arguments + parameters,
          "signature " + bare + arguments + parameters,
          "scoped instance " + scoped + arguments,
          "instance " + bare + arguments,
          "bare " + bare};
}

}  // namespace

void KernelFinder::add(const std::string& ptxName) {
  for (const std::string& form : formsOf(ptxName)) byForm_[form].push_back(count_);
  ++count_;
}

std::vector<size_t> KernelFinder::find(const std::string& name) const {
  const auto forms = formsOf(name);
  // Other template arguments make another kernel. Only lambdas are written too differently to tell.
  const bool hasArguments = forms[4].find('<') != std::string::npos;
  const bool isBareEnough = !hasArguments || forms[4].find("lambda") != std::string::npos;
  for (size_t i = 0; i < forms.size() - (isBareEnough ? 0 : 1); ++i) {
    if (const auto found = byForm_.find(forms[i]); found != byForm_.end()) return found->second;
  }
  return {};
}

}  // namespace heddle::experiments
