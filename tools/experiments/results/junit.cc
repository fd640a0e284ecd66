#include "tools/experiments/results/junit.h"

#include <fmt/core.h>

#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char c : printable(text)) {
    const bool isMarkup = std::string_view("<>&\"'\t").find(c) != std::string_view::npos;
    xml += isMarkup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return xml;
}

}  // namespace

std::string junitReport(const std::string& suite, const std::vector<TestCase>& cases) {
  std::string body;
  size_t failures = 0;
  double seconds = 0;
  for (const TestCase& test : cases) {
    seconds += test.seconds;
    body += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n",
                        escaped(test.group), escaped(test.name), test.seconds);
    if (!test.failure.empty()) {
      ++failures;
      body += fmt::format("      <failure message=\"{}\">{}</failure>\n",
                          escaped(onOneLine(test.failure)), escaped(test.failure));
    }
    if (!test.output.empty()) {
      body += fmt::format("      <system-out>{}</system-out>\n", escaped(test.output));
    }
    body += "    </testcase>\n";
  }
  const std::string counts =
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="0" time="{:.3f}")", escaped(suite),
                  cases.size(), failures, seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites {0}>\n  <testsuite {0} skipped=\"0\">\n{1}  </testsuite>\n</testsuites>\n",
      counts, body);
}

}  // namespace heddle::experiments
