#pragma once

#include <string>
#include <string_view>

// How summaries, reports and comparisons word things for people.
namespace heddle::sim {

// "1,048,576", "0.251".
std::string readableNumber(double value);

// "1 run", "2,000 launches".
std::string counted(double number, std::string_view noun);

// "25%" for 0.251.
std::string percent(double share);

// With U+FFFD for each byte that is not UTF-8, and for control characters but tabs and line feeds.
std::string printable(std::string_view text);

}  // namespace heddle::sim
