#pragma once

#include <string>
#include <vector>

namespace heddle::experiments {

struct TestCase {
  std::string group;
  std::string name;
  double seconds = 0;
  std::string failure;  // empty if it passed
  std::string output;
};

// JUnit's XML, as CI services read it. Any bytes may be in the texts.
std::string junitReport(const std::string& suite, const std::vector<TestCase>& cases);

}  // namespace heddle::experiments
