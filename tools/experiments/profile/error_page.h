#pragma once

#include <string>

#include "tools/experiments/profile/profile_errors.h"

namespace heddle::experiments {

// One self-contained HTML page, which plots the simulated values against the measured ones.
std::string errorPage(const ProfileErrors& errors, const std::string& title);

}  // namespace heddle::experiments
