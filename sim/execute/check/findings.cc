#include "sim/execute/check/findings.h"

#include "sim/model/fault.h"

namespace heddle::sim {

bool Findings::addLine(FindingKind kind, std::string kernelAndLine) {
  return lines_.emplace(kind, std::move(kernelAndLine)).second || !listener_;
}

void Findings::report(const std::string& message) const {
  if (!listener_) throw KernelFault(FaultKind::CheckFailed, message);
  listener_(message);
}

}  // namespace heddle::sim
