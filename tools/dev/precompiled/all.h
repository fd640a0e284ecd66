#pragma once

// The library headers that tools/sanitize reads once for all files, and tools/lint for the tests.

#include "usual.h"

#define GTEST_HAS_PTHREAD 1  // as its pkg-config file says
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <bitset>
#include <charconv>
#include <chrono>
#include <cmath>
#include <deque>
#include <filesystem>
#include <fstream>
#include <memory_resource>
#include <mutex>
#include <numeric>
#include <random>
#include <ranges>
#include <set>
#include <sstream>
#include <thread>
#include <unordered_set>
#include <variant>
