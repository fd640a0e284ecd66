#pragma once

#include <string>
#include <string_view>

// How summaries, reports and comparisons word things for people.
namespace heddle::sim {

// Gives "1,048,576" or "0.251".
std::string readableNumber(double value);

// Gives "1 run" or "2,000 launches".
std::string counted(double number, std::string_view noun);

// Gives "25%" for 0.251.
std::string percent(double share);

// Makes text safe for a terminal. U+FFFD replaces each byte that is not UTF-8, and each control
// character other than a tab or a line feed.
std::string printable(std::string_view text);

}  // namespace heddle::sim
