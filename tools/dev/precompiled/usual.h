#pragma once

// The library headers that nearly every source includes. tools/lint reads them once. It still walks
// all of them for each source, so one that few sources need costs more than it saves.

// libstdc++ 12's stable_sort calls a function that it has deprecated, and clang 19 warns of that.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#include <memory>
#pragma clang diagnostic pop

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>
