#pragma once

#include <string>

#include "tools/experiments/profile/profile_errors.h"

namespace heddle::experiments {

// Words the errors for a terminal. Unless `inFull`, long lists are cut, and a launch shows only
// its time.
std::string describeErrors(const ProfileErrors& errors, bool inFull);

}  // namespace heddle::experiments
