#include "tools/report/page.h"

#include <fmt/core.h>

#include <set>

namespace heddle::sim::report {
namespace {

std::string asHtmlText(std::string_view text) {
  std::string html;
  for (const char c : text) html += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return html;
}

// JSON has '<' only in strings. Without it, nothing can end the element or open a comment in it.
std::string asScriptData(std::string_view json) {
  std::string data;
  for (const char c : json) data += c == '<' ? "\\u003c" : std::string(1, c);
  return data;
}

// Appends a module after those that it imports, without the imports: all then share one scope.
void bundle(std::string_view name, std::set<std::string_view>& seen, std::string& script) {
  if (!seen.insert(name).second) return;
  constexpr std::string_view kFrom = "from \"./";
  std::string_view text = webFile(name);
  std::string own;
  for (size_t start; (start = text.find("\nimport ")) != std::string_view::npos;) {
    const size_t first = text.find(kFrom, start) + kFrom.size();
    const size_t end = text.find("\";", first);
    bundle(text.substr(first, end - first), seen, script);
    own += text.substr(0, start);
    text.remove_prefix(end + 2);
  }
  script.append(own).append(text).append("\n");
}

}  // namespace

std::string assemblePage(std::string_view title, std::string_view script, std::string_view dataJson,
                         std::string_view plainText) {
  std::set<std::string_view> seen;
  std::string bundled;
  bundle(script, seen, bundled);
  return fmt::format(
      fmt::runtime(webFile("page.html")), fmt::arg("title", asHtmlText(title)),
      fmt::arg("style", std::string(webFile("page.css")).append(webFile("report.css"))),
      fmt::arg("plain_text", asHtmlText(plainText)), fmt::arg("data", asScriptData(dataJson)),
      fmt::arg("script", bundled));
}

}  // namespace heddle::sim::report
