#pragma once

#include <cstdint>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "frontend/lexer/engine.h"
#include "frontend/lexer/tables/name_table.h"

namespace heddle::frontend {

struct PlainToken {
  uint64_t offset = 0;
  uint64_t length = 0;
  std::string kind;

  bool operator==(const PlainToken&) const = default;
};
std::ostream& operator<<(std::ostream& out, const PlainToken& token);

std::vector<PlainToken> plainTokens(const Tables& tables, const Tokens& tokens);
// "kind:text" for each token, with spaces between.
std::string describeTokens(const Tables& tables, const std::string& text);
// Empty if they are equal.
std::string firstDifference(const std::vector<PlainToken>& actual,
                            const std::vector<PlainToken>& expected);

Tables tablesOf(const std::string& yaml);
std::string repeated(const std::string& unit, size_t times);

// Rules whose regexes mean the same to Heddle and to POSIX.
struct RandomSpec {
  struct Rule {
    std::string regex;
    bool skip = false;
  };
  std::vector<Rule> rules;

  std::string yaml() const;
  // The oracle: tries every rule at every token with the C library's longest-match regexec.
  std::vector<PlainToken> lexNaively(const std::string& text) const;
};

RandomSpec randomSpec(std::mt19937& random);
// Noise mixed with long repeats, so that tokens and lookahead reach across hundreds of bytes.
std::string randomText(std::mt19937& random, size_t size);
// Brackets and terminators of PTX, nested deeply and not always matched.
std::string randomNesting(std::mt19937& random, size_t size);

}  // namespace heddle::frontend
