#include "tools/report/access_size.h"

#include <algorithm>

#include "sim/io/quantity.h"

namespace heddle::sim::report {
namespace {

// Gives 16 for "@%p1 ld.global.v4.f32 ...", and 0 for anything but a plain load or store.
double bytesPerThread(std::string_view ptx) {
  constexpr std::string_view kSpace = " \t";
  if (ptx.starts_with('@')) {
    ptx.remove_prefix(
        std::min(ptx.find_first_not_of(kSpace, ptx.find_first_of(kSpace)), ptx.size()));
  }
  std::string_view rest = ptx.substr(0, ptx.find_first_of(kSpace));
  if (!rest.starts_with("ld.") && !rest.starts_with("ldu.") && !rest.starts_with("st.")) return 0;
  uint64_t elements = 1;
  uint64_t bits = 0;
  for (size_t dot; (dot = rest.find('.')) != std::string_view::npos && dot + 1 < rest.size();) {
    rest.remove_prefix(dot + 1);
    const std::string_view word = rest.substr(0, rest.find('.'));
    if (word.empty()) continue;
    if (const auto number = wholeNumber(word.substr(1))) {
      (word.front() == 'v' ? elements : bits) = *number;
    }
  }
  return static_cast<double>(elements * bits) / 8;
}

}  // namespace

double neededSectors(const ProfiledInstruction& instruction) {
  const double bytes = bytesPerThread(instruction.ptx);
  if (bytes == 0) return instruction.sectors();
  const double perRequest = instruction.threadsPerWarp() * bytes / results::kBytesPerSector;
  return std::min(instruction.sectors(), instruction.requests() * std::max(1.0, perRequest));
}

}  // namespace heddle::sim::report
