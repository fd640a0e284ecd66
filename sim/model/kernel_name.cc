#include "sim/model/kernel_name.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace heddle::sim {
namespace {

// Without the bracketed part that the text ends with, if it does.
std::string withoutLast(const std::string& text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    depth += (text[at] == close) - (text[at] == open);
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

}  // namespace

std::string demangle(const std::string& name) {
  // Without this, a kernel called "f" would come back as "float".
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

std::string shortKernelName(const std::string& name) {
  const std::string text = withoutLast(demangle(name), '(', ')');
  return text.starts_with("void ") ? text.substr(5) : text;
}

std::vector<std::string> kernelNames(const std::string& name) {
  const std::string shortName = shortKernelName(name);
  const std::string qualified = withoutLast(shortName, '<', '>');
  return {name, demangle(name), shortName, qualified, qualified.substr(qualified.rfind(':') + 1)};
}

}  // namespace heddle::sim
