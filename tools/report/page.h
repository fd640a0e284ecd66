// Puts a page together from the files in web/, which the build embeds.
#pragma once

#include <string>
#include <string_view>

namespace heddle::sim::report {

// `script` is the module that draws the page from `dataJson`. `plainText` is shown without scripts.
std::string assemblePage(std::string_view title, std::string_view script, std::string_view dataJson,
                         std::string_view plainText);

// Empty if there is none of that name.
std::string_view webFile(std::string_view name);

}  // namespace heddle::sim::report
